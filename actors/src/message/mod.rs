//! From a raw request to a record: filter, redact, project. Raw text goes no further than this module.

mod fields;
mod filter;
mod projection;
mod reader;
mod record;

pub(crate) use fields::FieldId;
pub use filter::Globs;
pub(crate) use projection::Unreadable;
pub(crate) use reader::WindowSet;
pub use reader::{Body, RawRequest, RequestReader};
pub(crate) use record::{
    BodyReading, RedactedRequest, ServedBy, WEBSOCKET, error_name, json_string_len, resource_type,
};
