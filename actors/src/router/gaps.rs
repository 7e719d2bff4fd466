//! A device's recent gaps that the network log can close, whichever windows they fell in.

use std::time::Instant;

use crate::coverage::{Notice, OpenGap};

/// Past this many, a new gap widens the one before.
const MAX_SINCE_CUT: usize = 64;

#[derive(Default)]
pub struct RecentGaps {
    /// The latest of each kind in each browser context. It may reach into a window that has yet to open.
    pub latest: Vec<OpenGap>,
    since_cut: Vec<OpenGap>,
}

impl RecentGaps {
    pub fn handle_notice(&mut self, notice: &Notice) {
        match notice {
            Notice::Gap(gap) if gap.cause.can_be_witnessed() => {
                let is_beside = |earlier: &OpenGap| earlier.context != gap.context && earlier.is_near(gap.from);
                self.latest.retain(|it| !it.is_like(gap) || it.deadline() > gap.deadline() || is_beside(it));
                match self.latest.iter_mut().find(|longer| longer.is_like(gap) && longer.context == gap.context) {
                    Some(longer) => longer.merge(gap),
                    None => self.latest.push(*gap),
                }
                match self.since_cut.get_mut(MAX_SINCE_CUT - 1) {
                    Some(last) => last.merge(gap),
                    None => self.since_cut.push(*gap),
                }
            }
            Notice::Slowness(slowness) => self.latest.iter_mut().for_each(|gap| gap.lengthen(*slowness)),
            _ => {}
        }
    }

    /// The gaps that concern a segment which was cut then. Those that reach past it are kept for the next too.
    pub fn take_for_segment(&mut self, cut_at: Instant) -> Vec<OpenGap> {
        let gaps = self.since_cut.clone();
        self.since_cut.retain(|gap| gap.from > cut_at || gap.is_near(cut_at));
        gaps
    }
}
