//! Which targets a journal records: the tabs it is given, and whatever those open.
//!
//! Until the first window, every other page is idle: attached, let go at once, and with nothing enabled.

use std::time::Instant;

use actix::Addr;
use serde_json::{Value, json};

use super::outbox::Purpose;
use super::source::Description;
use super::state::Arrival;
use super::targets::{Capacity, Demand, Phase, Targets};
use crate::cdp::SessionId;
use crate::journal::{JournalActor, JournalBinding, Transfer};
use crate::supervisor::MAX_TARGETS;

/// What the browser may keep of response bodies, for all the journals of a connection together.
const MAX_STORED_BYTES: usize = 64 << 20;

impl Targets {
    /// Gives a tab to a journal, and returns its session. `None` if there is no such tab, or another journal has it.
    pub fn bind_tab(&mut self, journal: Addr<JournalActor>, tab: &str, now: Instant) -> Option<SessionId> {
        let session = self.session_of(tab).or(self.idle_session_of(tab))?.clone();
        if let Some(info) = self.idle_pages.remove(&session) {
            self.observe(&session, "", &Description::of(&info), Arrival::Existing, now);
        }
        let target = self.observed.get_mut(&session)?;
        if let Some(binding) = target.binding.as_ref().filter(|binding| binding.is_open()) {
            return (binding.journal == journal).then_some(session);
        }
        target.binding = Some(JournalBinding { journal, tab: tab.into(), home: session.clone() });
        self.store_bodies(&session);
        self.publish(&session, now);
        Some(session)
    }

    pub fn sessions_of(&self, journal: &Addr<JournalActor>) -> Vec<SessionId> {
        let running = self.observed.iter().filter(|(_, target)| target.is_reporting());
        let bound = running.filter(|(_, target)| target.binding.as_ref().is_some_and(|its| its.journal == *journal));
        bound.map(|(session, _)| session.clone()).collect()
    }

    /// Goes from what journals need to what windows need.
    pub fn serve_windows(&mut self, now: Instant) {
        if self.demand == Demand::Windows || self.phase == Phase::Releasing {
            return;
        }
        (self.demand, self.phase) = (Demand::Windows, Phase::Attaching);
        // Only the answer to the wider request says that everything has attached.
        self.outbox.ignore_replies(|_, purpose| purpose == Purpose::AttachAll);
        for (session, info) in std::mem::take(&mut self.idle_pages) {
            self.observe(&session, "", &Description::of(&info), Arrival::Existing, now);
        }
        self.begin();
    }

    /// The journal of a target is that of its parent, or else of its opener.
    pub(super) fn binding_for(&self, parent: &str, described: &Description<'_>) -> Option<JournalBinding> {
        let from = if parent.is_empty() { self.session_of(described.opener?)?.as_str() } else { parent };
        let binding = self.observed.get(from)?.binding.clone().filter(JournalBinding::is_open)?;
        Some(if parent.is_empty() { JournalBinding { tab: described.id.into(), ..binding } } else { binding })
    }

    /// Has the browser keep bodies outside the page, where they are not decoded and outlive a navigation.
    pub(super) fn store_bodies(&mut self, session: &str) {
        let sizes = json!({"maxTotalBufferSize": MAX_STORED_BYTES, "maxResourceBufferSize": Transfer::MAX_BYTES});
        self.outbox.tell(session, "Network.configureDurableMessages", sizes);
    }

    pub(super) fn keep_idle(&mut self, session: &str, info: &Value, held: bool) {
        if self.idle_pages.len() >= MAX_TARGETS {
            self.capacity = Capacity::Exceeded;
            return self.leave_unobserved(session, "");
        }
        self.idle_pages.insert(session.into(), info.clone());
        self.resume_if_held(session, held);
    }

    pub(super) fn idle_session_of(&self, target_id: &str) -> Option<&SessionId> {
        self.idle_pages.iter().find(|(_, info)| info["targetId"] == target_id).map(|(session, _)| session)
    }

    pub(super) fn update_idle_page(&mut self, info: &Value) {
        if let Some(known) = self.idle_pages.values_mut().find(|known| known["targetId"] == info["targetId"]) {
            known.clone_from(info);
        }
    }
}
