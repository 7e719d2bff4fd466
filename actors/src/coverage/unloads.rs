//! Whether a document may still have been sending its last requests around a window.

use std::time::Instant;

use super::{Cause, Notice, OpenGap, Presence};
use crate::timing::LONGEST_UNLOAD;

#[derive(Clone, Copy, Default)]
pub struct RecentUnloads {
    last_seen: Option<Instant>,
    /// When something last came into view that may have unloaded a document just before: the device, or a late target.
    last_unseen: Option<Instant>,
    is_in_reach: bool,
}

impl RecentUnloads {
    pub fn handle_notice(&mut self, notice: &Notice) {
        match notice {
            Notice::Gap(gap) => self.handle_gap(gap),
            Notice::Presence(presence, at) => {
                let is_in_reach = !matches!(presence, Presence::Unreachable(_));
                if !std::mem::replace(&mut self.is_in_reach, is_in_reach) {
                    self.last_unseen = Some(*at);
                }
            }
            _ => {}
        }
    }

    fn handle_gap(&mut self, gap: &OpenGap) {
        match gap.cause {
            cause if cause.is_unload() => self.last_seen = Some(gap.from),
            Cause::RanEarly => self.last_unseen = Some(gap.from),
            _ => {}
        }
    }

    /// Whether a handler can have outlasted the wait. An unbroken log has what an unseen one sent in the window.
    pub fn may_matter(&self, window_start: Instant, has_unbroken_log: bool) -> bool {
        let is_recent = |at: Instant| at + LONGEST_UNLOAD > window_start;
        self.last_seen.is_some_and(is_recent) || !has_unbroken_log && self.last_unseen.is_some_and(is_recent)
    }
}
