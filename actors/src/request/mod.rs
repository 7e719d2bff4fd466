//! From a raw request to a record: filter, redact, project. Raw text goes no further than this module.

mod fields;
mod filter;
mod projection;
mod record;
mod redact;
mod secrets;
mod sieve;

pub(crate) use fields::FieldId;
pub(crate) use projection::Unreadable;
pub(crate) use record::{BodyReading, Record, ServedBy, WEBSOCKET, error_name, json_string_len, resource_type};
pub use redact::{MAX_PATH_CHARS, REDACTED, host_and_path, redact_url};
pub(crate) use redact::{host_of, is_network_url, redact_filter};
pub(crate) use secrets::sensitive_word_in;
pub(crate) use sieve::WindowSet;
pub use sieve::{Body, RawRequest, Sieve};
