//! The edge of a window in a browser.
//!
//! A renderer keeps its events until its task ends or its session answers a command, so every owned session is asked
//! one. The browser is asked for its list of targets, which shows any worker that came without an attach event.

use std::time::Instant;

use serde_json::{Value, json};

use super::source::Description;
use super::state::{Life, TargetState};
use super::targets::{Action, Purpose, Targets};
use crate::TargetKind;
use crate::cdp::PING;
use crate::coverage::{Cause, OpenGap};
use crate::supervisor::MAX_TARGETS;

/// A ping can fail because the page is between two documents, so it is tried again, this many times.
const MAX_REFUSALS: u8 = 8;

impl Targets {
    /// `barrier` is higher than any before it.
    pub fn begin_barrier(&mut self, barrier: u64, now: Instant) {
        self.barriers.push_back(barrier);
        self.newest_barrier = barrier;
        self.members.values_mut().for_each(|member| member.refusals = 0);
        // The pings go first, so that the browser makes its list while the renderers answer.
        self.advance_barriers(now);
        self.send("", "Target.getTargets", json!({}), Some(Purpose::ListTargets(barrier)));
    }

    /// The barrier's time is up. Whoever has not answered is a gap.
    pub fn expire_barrier(&mut self, barrier: u64, began: Instant, now: Instant) {
        if !self.barriers.contains(&barrier) {
            return;
        }
        self.barriers.retain(|waiting| *waiting != barrier);
        let is_browser_silent = self.listed < barrier || !self.has_existing;
        let cause =
            |member: &TargetState| if member.documents.navigating { Cause::Navigating } else { Cause::NoAnswer };
        let silent = self.members.values().filter(|member| member.holds_up(barrier));
        let silent = silent.map(|member| (cause(member), Some(member.kind)));
        let silent = silent.chain(is_browser_silent.then_some((Cause::NoAnswer, None)));
        let gaps = silent.map(|(cause, target)| OpenGap::between(cause, target, began, now)).collect();
        self.act(Action::Settle(barrier, gaps));
        if is_browser_silent {
            self.act(Action::Reconnect);
        }
    }

    pub(super) fn handle_listing(&mut self, barrier: u64, reply: &Value, now: Instant) {
        self.listed = self.listed.max(barrier);
        for target in Description::all_in(reply) {
            self.handle_description(&target, now);
            // A stopped worker that another debugger holds on to restarts with no attach event.
            if let Some(kind @ (TargetKind::ServiceWorker | TargetKind::SharedWorker)) = target.kind
                && self.has_existing
                && self.source.owns(target.url)
                && self.session_of(target.id).is_none()
                && self.members.len() + self.adopting.len() < MAX_TARGETS
            {
                self.gap(Cause::RanEarly, kind, now);
                if self.adopting.insert(target.id.into()) {
                    self.send("", "Target.attachToTarget", json!({"targetId": target.id, "flatten": true}), None);
                }
            }
        }
    }

    pub(super) fn handle_ping(&mut self, session: &str, barrier: u64, answered: bool) {
        let Some(member) = self.members.get_mut(session) else { return };
        member.asked = None;
        if answered { member.confirmed = barrier } else { member.refusals += 1 }
    }

    /// Asks the targets that are ready to be asked, and settles the barriers that all have answered.
    pub(super) fn advance_barriers(&mut self, now: Instant) {
        if self.barriers.is_empty() {
            return;
        }
        let newest = self.newest_barrier;
        let to_ask = self.members.iter().filter(|(_, member)| {
            member.holds_up(newest)
                && member.setting_up == 0
                && member.asked.is_none()
                && member.refusals < MAX_REFUSALS
        });
        for session in to_ask.map(|(session, _)| session.clone()).collect::<Vec<_>>() {
            let ping = self.send(&session, PING, json!({}), Some(Purpose::Ping(newest)));
            self.members.entry(session).and_modify(|member| member.asked = Some(ping));
        }
        while let Some(&barrier) = self.barriers.front()
            && self.has_existing
            && self.listed >= barrier
            && !self.members.values().any(|member| member.holds_up(barrier))
        {
            self.barriers.pop_front();
            let crowded = self.is_crowded.then(|| OpenGap::new(Cause::TooManyTargets, None, now));
            let refusing = self.members.values().filter(|member| member.owned && member.life == Life::Refusing);
            let gaps =
                refusing.map(|member| OpenGap::new(Cause::Refused, Some(member.kind), now)).chain(crowded).collect();
            self.act(Action::Settle(barrier, gaps));
        }
    }
}
