//! The browser's own network log: reading a trace of it, and matching it against what CDP reported.

mod log;
pub mod perfetto;
mod reported;
mod segment;
#[cfg(test)]
mod tests;

pub use log::{Log, LogReader};
pub use reported::ReportedRequests;
pub use segment::{Cut, Segment, TraceStart};
