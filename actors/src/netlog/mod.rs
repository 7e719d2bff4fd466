//! The browser's own network log: reading a trace of it, and matching it against what CDP reported.

mod entry;
mod log;
mod matching;
pub mod perfetto;
mod reported;
mod segment;
#[cfg(test)]
mod tests;

pub use entry::{Entry, WireSend};
pub use log::{Log, LogReader};
pub use matching::Match;
pub use reported::ReportedRequests;
pub use segment::{Segment, TraceStart};
