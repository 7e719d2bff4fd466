//! Which targets a journal records: the tabs it is given, and whatever those open.
//!
//! Until the first window, every other page is a bystander: attached, let go at once, and with nothing enabled.

use std::time::Instant;

use actix::Addr;
use serde_json::{Value, json};

use super::attach::RESUME;
use super::source::Description;
use super::state::Life;
use super::targets::{Purpose, Targets};
use crate::cdp::SessionId;
use crate::journal::{JournalActor, JournalBinding, Transfer};
use crate::supervisor::MAX_TARGETS;

/// What the browser may keep of response bodies, for all the journals of a connection together.
const MAX_STORED_BYTES: usize = 64 << 20;

impl Targets {
    /// Gives a tab to a journal, and returns its session. `None` if there is no such tab, or another journal has it.
    pub fn own_tab(&mut self, journal: Addr<JournalActor>, tab: &str, now: Instant) -> Option<SessionId> {
        let session = SessionId::from(self.session_of(tab).or(self.bystander(tab))?);
        if let Some(info) = self.bystanders.remove(&session) {
            self.admit_bystander(&session, &info, now);
        }
        let member = self.members.get_mut(&session)?;
        if let Some(binding) = member.binding.as_ref().filter(|binding| binding.is_open()) {
            return (binding.journal == journal).then_some(session);
        }
        member.binding = Some(JournalBinding { journal, tab: tab.into(), home: session.clone() });
        self.store_bodies(&session);
        self.publish(&session, now);
        Some(session)
    }

    pub fn sessions_of(&self, journal: &Addr<JournalActor>) -> Vec<SessionId> {
        let running = self.members.iter().filter(|(_, member)| member.life == Life::Running);
        let kept = running.filter(|(_, member)| member.binding.as_ref().is_some_and(|its| its.journal == *journal));
        kept.map(|(session, _)| session.clone()).collect()
    }

    /// Goes from what journals need to what windows need.
    pub fn widen(&mut self, now: Instant) {
        if std::mem::replace(&mut self.serves_windows, true) {
            return;
        }
        // Only the answer to the wider request says that everything has attached.
        self.pending.retain(|_, (_, purpose)| *purpose != Purpose::AttachAll);
        self.has_existing = false;
        for (session, info) in std::mem::take(&mut self.bystanders) {
            self.admit_bystander(&session, &info, now);
        }
        self.begin();
    }

    /// The journal of a new target is that of its parent, or else of its opener.
    pub(super) fn binding_for(&self, parent: &str, target: &Description<'_>) -> Option<JournalBinding> {
        let from = if parent.is_empty() { self.session_of(target.opener?)? } else { parent };
        let binding = self.members.get(from)?.binding.clone().filter(JournalBinding::is_open)?;
        Some(if parent.is_empty() { JournalBinding { tab: target.id.into(), ..binding } } else { binding })
    }

    /// Has the browser keep bodies outside the page, where they are not decoded and outlive a navigation.
    pub(super) fn store_bodies(&mut self, session: &str) {
        let sizes = json!({"maxTotalBufferSize": MAX_STORED_BYTES, "maxResourceBufferSize": Transfer::MAX_BYTES});
        self.send(session, "Network.configureDurableMessages", sizes, None);
    }

    pub(super) fn stand_by(&mut self, session: &str, info: &Value, held: bool) {
        if self.bystanders.len() >= MAX_TARGETS {
            self.is_crowded = true;
            self.send(session, RESUME, json!({}), Some(Purpose::ResumeAndDetach));
            return;
        }
        self.bystanders.insert(session.into(), info.clone());
        if held {
            self.send(session, RESUME, json!({}), Some(Purpose::Resume));
        }
    }

    pub(super) fn bystander(&self, target_id: &str) -> Option<&str> {
        self.bystanders.iter().find(|(_, info)| info["targetId"] == target_id).map(|(session, _)| session.as_str())
    }

    pub(super) fn redescribe_bystander(&mut self, info: &Value) {
        if let Some(known) = self.bystanders.values_mut().find(|known| known["targetId"] == info["targetId"]) {
            known.clone_from(info);
        }
    }

    /// It has been running all along, like a target that was there before the connection.
    fn admit_bystander(&mut self, session: &str, info: &Value, now: Instant) {
        let target = Description::of(info);
        let Some(kind) = target.kind else { return };
        let mut member = self.describe("", &target, kind, false);
        (member.is_new, member.ran_early) = (false, false);
        member.documents.add(target.id, target.url, member.owned);
        self.admit(session, member, target.url, now);
    }
}
