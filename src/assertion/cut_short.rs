//! A visit that was to be finished, and was not, may still have had something queued.

use netproof_actors::summary::CutShort;

use super::evidence::Evidence;
use super::finding::Doubt;

impl Evidence<'_> {
    pub(super) fn visit_cut_short(&self) -> Doubt {
        let scope = self.summary.scope.as_ref()?;
        let (why, remedy) = match scope.cut_short? {
            CutShort::TimeLimit => (
                format!("the pages' time had run only {} ms when the time for that was up", scope.fast_forward_ms?),
                "set `fast_forward_ms` below that, if the app queues nothing for longer",
            ),
            CutShort::SharedProcess => (
                "a page or frame shares its process with a tab outside the visit, so its timers did not fire".into(),
                "close the other tabs of that site, or set `fast_forward_ms` to 0 to only leave the pages",
            ),
            // A test that records may close its tabs and poll. Its pass says that what was queued is not covered.
            CutShort::TabClosed | CutShort::WindowFull if !self.is_of_a_proof => return None,
            CutShort::TabClosed => (
                "a tab was closed before its timers could fire".into(),
                "leave the pages open, and netproof closes them",
            ),
            CutShort::WindowFull => (
                format!("the window was nearly full when the pages' time had run {} ms", scope.fast_forward_ms?),
                "raise `max_requests`",
            ),
            CutShort::NoRestart => {
                ("the extension's worker could not be restarted".into(), "look for an error as its script starts")
            }
            CutShort::EndlessAlarms => (
                "the extension's alarms kept setting new ones".into(),
                "look for an alarm that sets another of a new name each time",
            ),
            _ => ("a page did not answer, or could not be left".into(), "look for a script that never yields"),
        };
        let remedy = self.front_end.for_the_window(remedy).unwrap_or_default();
        Some(format!("the visit was not finished, so the app may still have had it queued ({why}){remedy}"))
    }
}
