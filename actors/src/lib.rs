//! The actor pipeline behind `netproof`: CDP frames in, summaries out.
//!
//! This crate is internal. Only what `netproof` exports is a promise.
//!
//! It launches no browser, writes no file and prints nothing. Everything runs on the
//! thread that calls [`Pipeline::spawn`]. Each actor is a thin shell around a plain struct that
//! has no I/O and takes `now` as an argument.

pub mod cdp;
mod clock;
mod containment;
mod content;
mod coverage;
mod device_error;
mod edges;
mod journal;
mod limits;
pub mod message;
mod netlog;
mod ownership;
mod pipeline;
mod recent_map;
pub mod redact;
mod restriction;
mod router;
mod session;
mod stats;
pub mod summary;
mod supervisor;
mod target_kind;
#[cfg(test)]
mod tests;
mod thread;
mod timing;
mod url_parts;
mod window;
mod window_spec;

pub use content::canary::{Named, Scrubber};
pub use content::{analytics_protocols, protocol_names};
pub use device_error::{DeviceError, absent_device};
pub use journal::{
    JournalError, JournalOptions, JournalPage, JournalQuery, ResponseBody, ResponseRecord, lost_journal_page,
};
pub use limits::Limits;
pub use ownership::ExtensionId;
pub use pipeline::{JournalHandle, Pipeline, Source};
pub use restriction::{ContextId, Restriction};
pub use stats::{Latency, Stats, WindowStats};
pub use supervisor::browser::BrowserSource;
pub use supervisor::feed::{Barrier, Feed, FeedSource};
pub use supervisor::metro::{DeviceChoice, MetroDevice, MetroSource, hermes, marker_in};
pub use supervisor::{Attachment, TargetInfo};
pub use target_kind::TargetKind;
pub use thread::{ActorThread, Stopped};
pub use window::{
    Finishing, Mark, NodeStatus, WindowError, add_body_fields, add_protocol, add_searched_types, hide_in_summary,
    resolve_canaries, window_not_open,
};
pub use window_spec::{WindowSpec, canary_values, hide_canaries, restrict, with_tail};
