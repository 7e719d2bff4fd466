//! What a window knows of how its visit ends: someone acts on a page again, or the visit is finished.

use std::time::{Duration, Instant};

use crate::clock::millis_between;
use crate::summary::{CutShort, Record};

/// A step of finishing a visit. Every open window hears of it.
#[derive(Clone, Copy, Debug)]
pub enum Finishing {
    Began,
    /// The pages' time is about to run until this long after the beginning.
    RunsUntil(Duration),
    /// The extension's worker has been restarted, and its alarms have gone off.
    FiredAlarms,
    /// It is whole if time ran as far as was wanted, and every page was left.
    Ended {
        ran: Duration,
        is_whole: bool,
        cut_short: Option<CutShort>,
    },
    /// In place of all the others: no page was there, or the browser did not say which were.
    Skipped(Option<CutShort>),
}

#[derive(Default)]
pub struct Finish {
    acted_at: Option<Instant>,
    /// When each slice of time began, and the moment that the pages had reached by its end.
    slices: Vec<(Instant, Instant)>,
    pub ran_ms: Option<u64>,
    pub has_fired_alarms: bool,
    is_whole: bool,
    was_wanted: bool,
    has_lost_a_tab: bool,
    cut_short: Option<CutShort>,
}

impl Finish {
    /// Leaving the pages is a navigation too, so an act counts only before the finishing begins.
    pub fn handle_act(&mut self, now: Instant) {
        if self.slices.is_empty() {
            self.acted_at.get_or_insert(now);
        }
    }

    /// Whether something at this time came before anyone acted.
    pub fn is_taken(&self, at: Instant) -> bool {
        self.acted_at.is_none_or(|acted_at| at < acted_at)
    }

    pub fn handle(&mut self, step: Finishing, now: Instant) {
        match step {
            Finishing::Began => self.slices.extend(self.slices.is_empty().then_some((now, now))),
            Finishing::RunsUntil(ran) => {
                let began = self.slices.first().map(|(began, _)| *began);
                self.slices.extend(began.map(|began| (now, began + ran)));
            }
            Finishing::FiredAlarms => self.has_fired_alarms = true,
            Finishing::Ended { ran, is_whole, cut_short } => {
                (self.ran_ms, self.is_whole) = (Some(ran.as_millis() as u64), is_whole);
                self.note_end(cut_short);
            }
            Finishing::Skipped(cut_short) => self.note_end(cut_short),
        }
    }

    fn note_end(&mut self, cut_short: Option<CutShort>) {
        // A window that stopped at an act makes no claim about the rest of the visit.
        if self.acted_at.is_none() {
            (self.was_wanted, self.cut_short) = (true, self.cut_short.or(cut_short));
        }
    }

    /// Finishing closes tabs too, so one counts only before that begins.
    pub fn handle_closed_tab(&mut self) {
        self.has_lost_a_tab |= self.slices.is_empty() && self.acted_at.is_none();
    }

    pub fn is_whole(&self) -> bool {
        self.is_whole && !self.has_lost_a_tab
    }

    pub fn cut_short(&self) -> Option<CutShort> {
        self.cut_short.or((self.was_wanted && self.has_lost_a_tab).then_some(CutShort::TabClosed))
    }

    /// Marks the record of something that was made `at` this time, if that is late.
    pub fn mark(&self, record: &mut Record, at: Instant, window_start: Instant) {
        if let Some(slice) = self.slices.partition_point(|(began, _)| *began <= at).checked_sub(1) {
            (record.late, record.due_ms) = (true, Some(millis_between(window_start, self.slices[slice].1)));
        }
    }
}
