//! Ends a device's windows, and checks that each request sent was kept, filtered out or counted as dropped.

use netproof::{GapReason, Stats, Status, Summary, WindowStats};
use serde::{Deserialize, Serialize};

use crate::Fallible;
use crate::rig::Rig;
use crate::scenario::Scenario;

/// Sums over all devices. A request counts once for each window in `kept`, `filtered` and `capped`.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Books {
    pub requests_sent: u64,
    pub events_sent: u64,
    pub requests_read: u64,
    pub dropped_frames: u64,
    pub kept: u64,
    pub filtered: u64,
    pub capped: u64,
    pub windows: u64,
    pub full_windows: u64,
    pub windows_that_lost_events: u64,
    pub windows_with_gaps_besides_caps: u64,
}

impl Books {
    /// Adds one device, and gives its last counters.
    pub fn close(&mut self, scenario: &Scenario, rig: &Rig) -> Fallible<Stats> {
        if scenario.windows == 0 {
            return Ok(rig.observer.stats());
        }
        // An end comes behind every frame, so the counters are final after the first one.
        let mut first = Some(rig.observer.end_blocking("w0")?);
        let counted = |window: &WindowStats| window.kept + window.filtered + window.dropped;
        let stats = rig.wait_for(|stats| stats.open_windows.iter().all(|window| counted(window) == stats.requests))?;
        let missing = rig.requests.checked_sub(stats.requests).ok_or("more requests were read than sent")?;
        // A feed counts frames, not requests. The two bounds meet if each request is one frame.
        let explained = stats.dropped_frames.saturating_sub(rig.frames - rig.requests)..=stats.dropped_frames;
        if !explained.contains(&missing) {
            return Err(format!("{missing} requests are missing, but dropped frames explain {explained:?}").into());
        }
        for index in 0..scenario.windows {
            let id = format!("w{index}");
            let summary = first.take().map_or_else(|| rig.observer.end_blocking(&id), Ok)?;
            let (matched, expected) =
                (summary.total_requests + summary.dropped_requests, scenario.matching(index, rig.requests));
            if !(expected.saturating_sub(missing)..=expected).contains(&matched) {
                return Err(format!("{id} kept or dropped {matched} requests, but {expected} passed its filter").into());
            }
            let filtered = stats.requests - matched;
            if stats.open_windows.iter().any(|window| window.id == id && window.filtered != filtered) {
                return Err(format!("the summary of {id} disagrees with its counters: {stats:?}").into());
            }
            self.filtered += filtered;
            self.add_window(&summary, stats.dropped_frames > 0, rig.losses > 0)?;
        }
        self.requests_sent += rig.requests;
        self.events_sent += rig.frames;
        self.requests_read += stats.requests;
        self.dropped_frames += stats.dropped_frames;
        Ok(stats)
    }

    fn add_window(&mut self, summary: &Summary, dropped_frames: bool, lost_target: bool) -> Fallible<()> {
        let is_cap = |reason| matches!(reason, GapReason::MaxRequests | GapReason::MaxBytes);
        let reasons = || summary.gaps.iter().map(|gap| gap.reason);
        let is_full = reasons().any(is_cap);
        let lost_events = reasons().any(|reason| reason == GapReason::EventsLost);
        for (what, happened, has_gap) in [
            ("passed a cap", summary.dropped_requests > 0, is_full),
            ("lost frames", dropped_frames, lost_events),
            ("lost a target", lost_target, reasons().any(|reason| reason == GapReason::TargetLost)),
        ] {
            if happened && !(has_gap && summary.status == Status::Partial) {
                let Summary { id, status, gaps, .. } = summary;
                return Err(format!("{id} {what}, but is {status} with the gaps {gaps:?}").into());
            }
        }
        self.kept += summary.total_requests;
        self.capped += summary.dropped_requests;
        self.windows += 1;
        self.full_windows += u64::from(is_full);
        self.windows_that_lost_events += u64::from(lost_events);
        self.windows_with_gaps_besides_caps += u64::from(!reasons().all(is_cap));
        Ok(())
    }
}
