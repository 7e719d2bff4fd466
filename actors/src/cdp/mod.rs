//! The wire: finding a debugger endpoint, the WebSocket, and reading frames.

mod binary;
mod discovery;
pub(crate) mod dispatch;
mod frame;
mod frames;
pub(crate) mod json;
mod link;
#[cfg(test)]
pub(crate) mod memory;
pub(crate) mod network;
mod paused;
mod processes;
mod product;
mod request_key;
pub(crate) mod socket;
pub(crate) mod socket_message;
mod tls;

pub use binary::BASE64;
pub use discovery::Endpoint;
pub use dispatch::Taps;
pub use frame::{Envelope, parse};
pub(crate) use frames::Frames;
pub use link::{CallError, Link};
pub(crate) use link::{Command, CommandIds, reply_result};
pub(crate) use paused::{FILES_BINDING, PausedRequest};
pub use processes::network_process_in;
pub use product::Product;
pub(crate) use request_key::{RequestKey, hash, hash_bytes};
pub use socket::connect_for_calls;

/// The id of a CDP session. The empty id is the connection's own.
pub(crate) type SessionId = compact_str::CompactString;

/// A renderer hands over the events that it holds before it answers this.
pub(crate) const PING: &str = "Runtime.getIsolateId";
