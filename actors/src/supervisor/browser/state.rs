//! What the list of targets knows about one attached target.

use std::time::Instant;

use compact_str::CompactString;

use super::documents::Documents;
use crate::TargetKind;
use crate::cdp::SessionId;
use crate::journal::JournalBinding;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Life {
    Running,
    /// Crashed or stopped. It answers nothing until it restarts.
    Stopped,
    /// A worker that was found in the list of targets, and may or may not be running.
    Dormant,
    /// It answered `Network.enable` with an error.
    Refusing,
}

pub struct TargetState {
    pub target_id: CompactString,
    pub parent: SessionId,
    pub kind: TargetKind,
    pub life: Life,
    pub owned: bool,
    /// The journal that records it. That has no bearing on `owned`, which is about windows.
    pub binding: Option<JournalBinding>,
    /// Its parent or opener was owned when it attached.
    pub inherits: bool,
    /// The URL that the browser last listed for it, as a hash.
    pub listed_url: u64,
    pub is_new: bool,
    /// It was held at its start, and so it will be at a restart.
    pub was_held: bool,
    /// It may have run unobserved, which becomes a gap if it turns out to be owned.
    pub ran_early: bool,
    pub collecting_since: Option<Instant>,
    /// Set-up commands that it has not answered.
    pub setting_up: u8,
    pub documents: Documents,
    /// The newest barrier that it has answered, or that does not concern it.
    pub confirmed: u64,
    /// The command id of the barrier that it has been asked and has not answered.
    pub asked: Option<i64>,
    /// Errors in answer to the newest barrier.
    pub refusals: u8,
}

impl TargetState {
    pub fn has_documents(&self) -> bool {
        matches!(self.kind, TargetKind::Page | TargetKind::Frame | TargetKind::Offscreen | TargetKind::Other)
    }

    pub fn report_miss(&self) {
        self.binding.iter().for_each(JournalBinding::report_miss);
    }

    pub fn set_owned(&mut self, owned: bool, now: Instant) {
        // Its frames were dropped until now, so a response can be to a request that nobody read.
        if owned && !self.owned {
            self.collecting_since = self.collecting_since.and(Some(now));
        }
        self.owned = owned;
    }

    /// A stopped worker counts, because it sleeps by design and its restart would be seen. A crashed page does not.
    pub fn is_in_view(&self) -> bool {
        self.owned && (self.life == Life::Running || self.life == Life::Stopped && !self.has_documents())
    }

    pub fn holds_up(&self, barrier: u64) -> bool {
        self.owned && self.life == Life::Running && self.confirmed < barrier
    }
}
