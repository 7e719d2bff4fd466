//! From a raw request to a record: filter, redact, project. Raw text goes no further than this module.

mod fields;
mod filter;
mod outcome;
mod projection;
mod reader;
mod record;
mod scheme;
mod unreadable;

pub(crate) use fields::FieldId;
pub use filter::Globs;
pub(crate) use outcome::{Answerer, Failure, RequestOutcome};
pub(crate) use reader::WindowSet;
pub use reader::{Body, RawRequest, RequestReader};
pub(crate) use record::{
    BodyReading, OUTCOME_BYTES, RedactedRequest, WEBSOCKET, json_string_len, outcome_bytes, resource_type,
};
pub use unreadable::Unreadable;
