//! From a raw request to a record: filter, redact, and read its content. Raw text goes no further than this module.

mod canaries;
mod canary_hits;
mod endpoint;
mod filter;
mod guarded_search;
mod held;
mod origin;
mod outcome;
mod raw;
mod reader;
mod record;
mod search;
mod site;
mod typed;
mod view;

pub(crate) use canaries::Canaries;
pub(crate) use canary_hits::Hits;
pub use filter::{Globs, UNKNOWN_URL};
pub use origin::{RawOrigin, RedactedOrigin};
pub(crate) use outcome::{Failure, RequestOutcome, ResponseSource, often_has_a_body};
pub use raw::{Body, RawRequest, Upload};
pub use reader::RequestReader;
pub(crate) use record::{PRECONNECT, PREFLIGHT, RedactedRequest, WEBSOCKET, resource_type};
pub(crate) use search::Header;
pub(crate) use site::{Party, raw_host};
pub use site::{TopPage, site};
pub(crate) use view::View;

pub use crate::summary::Unreadable;

/// One bit for each of a device's window slots.
pub(crate) type WindowSet = u16;
