//! What one window takes from a decoded message: its fields, its types, and what it could not read.

mod elements;
mod path;
mod plan;
mod protocols;
mod reading;
#[cfg(test)]
mod tests;
mod unread_types;

use compact_str::CompactString;
use smallvec::SmallVec;

pub use plan::Plan;
pub use protocols::{AUTO, protocol_names};
pub use reading::Decoded;

use super::Unreadable;
use super::decode::ValueId;
use super::projection::FieldValue;

/// All of it has passed redaction.
#[derive(Debug, Default)]
pub struct Content {
    pub is_batch: bool,
    /// Exactly one, unless it is a batch.
    pub elements: Vec<Element>,
    pub protocol: Option<&'static str>,
    pub unread_url: Option<Unreadable>,
    pub unread_body: Option<Unreadable>,
    /// Why some of the window's `body_json_fields` are missing.
    pub uninspectable: Option<Unreadable>,
    pub unread_type_paths: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Element {
    /// The value that it is, in the tree of its message.
    value: Option<ValueId>,
    pub types: SmallVec<[CompactString; 1]>,
    /// Each with its place in the window's `body_json_fields`.
    pub fields: Vec<(usize, FieldValue)>,
}
