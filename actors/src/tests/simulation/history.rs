//! What really happened in a simulation, to hold the summaries against.

use super::script::Millis;
use crate::summary::Summary;

/// A time, and a count that orders what happens within one millisecond.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Moment(pub Millis, pub u64);

#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub from: Millis,
    pub until: Millis,
}

impl Span {
    pub fn overlaps(self, other: Self) -> bool {
        self.from <= other.until && other.from <= self.until
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Ordinary,
    /// Sent by a document as it, or the page around it, navigated away.
    Unload,
    /// The last request of a document that went before its target was observed, which nothing can wait for.
    UnseenUnload {
        is_navigation: bool,
    },
    Download {
        answered: Option<Moment>,
    },
}

#[derive(Debug)]
pub struct Sent {
    pub path: String,
    pub at: Moment,
    pub is_owned: bool,
    pub purpose: Purpose,
}

/// One call of `start` or `end`.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub made: Moment,
    pub returned: Moment,
}

impl Call {
    pub fn span(self) -> Span {
        Span { from: self.made.0, until: self.returned.0 }
    }
}

pub struct PlayedWindow {
    pub start: Call,
    pub end: Call,
    pub summary: Summary,
}

#[derive(Default)]
pub struct History {
    pub sent: Vec<Sent>,
    pub windows: Vec<PlayedWindow>,
    pub faults: Vec<Span>,
    /// When CDP may have missed a request of an owned target, so that only the witness can give a proof.
    pub needs_witness: Vec<Span>,
    /// Every frame in both directions, and every step, each with its time.
    pub transcript: Vec<(Millis, &'static str, String)>,
}
