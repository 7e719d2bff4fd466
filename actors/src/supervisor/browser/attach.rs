//! Getting hold of a target, deciding whether it is owned, and letting it run.

use std::hash::BuildHasher;
use std::time::Instant;

use serde_json::{Value, json};

use super::documents::Documents;
use super::source::{Description, is_blank, text};
use super::state::{Life, TargetState};
use super::targets::{Purpose, Targets};
use crate::TargetKind;
use crate::coverage::Cause;
use crate::redact::is_network_url;
use crate::supervisor::MAX_TARGETS;

pub const RESUME: &str = "Runtime.runIfWaitingForDebugger";

fn auto_attach(hold: bool, excluded: &[&str]) -> Value {
    let filter = excluded.iter().map(|kind| json!({"type": kind, "exclude": true})).chain([json!({})]);
    json!({"autoAttach": true, "waitForDebuggerOnStart": hold, "flatten": true, "filter": filter.collect::<Value>()})
}

/// The browser attaches each service worker once. Every page that it serves would attach it again.
fn attach_children(hold: bool) -> Value {
    auto_attach(hold, &["service_worker"])
}

impl Targets {
    /// Attaches to every target, and has each new one held until it is observed.
    pub fn begin(&mut self) {
        self.send("", "Target.setDiscoverTargets", json!({"discover": true}), None);
        self.send("", "Target.setAutoAttach", self.attach_top_level(true), Some(Purpose::AttachAll));
    }

    /// Stops holding new targets. One that is held when the connection closes would stay frozen.
    pub fn release(&mut self) {
        self.is_releasing = true;
        let running = self.members.iter().filter(|(_, member)| member.life == Life::Running);
        for session in running.map(|(session, _)| session.clone()).collect::<Vec<_>>() {
            self.send(&session, "Target.setAutoAttach", attach_children(false), None);
        }
        self.send("", "Target.setAutoAttach", self.attach_top_level(false), Some(Purpose::Release));
    }

    fn attach_top_level(&self, hold: bool) -> Value {
        let mut params = auto_attach(hold, &["browser", "browser_ui", "tab"]);
        if !self.serves_windows {
            params["filter"] = json!([{"type": "page"}]);
        }
        params
    }

    pub(super) fn handle_attached(&mut self, parent: &str, params: &Value, now: Instant) {
        let (session, held) = (text(&params["sessionId"]), params["waitingForDebugger"] == true);
        let target = Description::of(&params["targetInfo"]);
        // A target that is attached twice has someone else's session, such as the page driver's.
        let is_known = self.session_of(target.id).or(self.bystander(target.id)).is_some();
        let kind = target.kind.filter(|_| !self.is_releasing && !is_known);
        let Some(kind) = kind else {
            if held {
                self.send(session, RESUME, json!({}), Some(Purpose::Resume));
            }
            return;
        };
        let binding = self.binding_for(parent, &target);
        if !self.serves_windows && parent.is_empty() && binding.is_none() {
            return self.stand_by(session, &params["targetInfo"], held);
        }
        let member = TargetState { binding, ..self.describe(parent, &target, kind, held) };
        self.admit(session, member, target.url, now);
    }

    pub(super) fn admit(&mut self, session: &str, member: TargetState, url: &str, now: Instant) {
        let is_foreign_worker = !member.owned && !member.has_documents() && member.binding.is_none();
        self.is_crowded |= !is_foreign_worker && self.members.len() >= MAX_TARGETS;
        if is_foreign_worker || self.members.len() >= MAX_TARGETS {
            // An attached debugger would keep a service worker alive. A child goes when its parent does.
            let purpose = if member.parent.is_empty() { Purpose::ResumeAndDetach } else { Purpose::Resume };
            self.send(session, RESUME, json!({}), Some(purpose));
            return member.report_miss();
        }
        self.has_loaded |= member.owned && is_of_an_app(url);
        if member.binding.is_some() {
            self.store_bodies(session);
        }
        self.set_up(session, member.has_documents(), member.was_held);
        self.members.insert(session.into(), member);
        self.publish(session, now);
    }

    pub(super) fn describe(
        &mut self,
        parent: &str,
        target: &Description<'_>,
        kind: TargetKind,
        held: bool,
    ) -> TargetState {
        let is_adopted = self.adopting.remove(target.id);
        let opener = target.opener.filter(|_| is_blank(target.url)).and_then(|opener| self.session_of(opener));
        let inherits = self.members.get(opener.unwrap_or(parent)).is_some_and(|member| member.owned);
        let is_attaching_existing = |member: &TargetState| !member.is_new && member.setting_up > 0;
        let was_there = self.members.get(parent).map_or(!self.has_existing, is_attaching_existing);
        let is_new = !is_adopted && (held || !was_there);
        // These two say that they are held, and have already made their first request.
        let has_begun = match kind {
            TargetKind::Page => !is_blank(target.url),
            TargetKind::ServiceWorker => is_network_url(target.url),
            _ => false,
        };
        let mut member = TargetState {
            target_id: target.id.into(),
            parent: parent.into(),
            kind,
            life: if is_adopted { Life::Dormant } else { Life::Running },
            owned: inherits || self.source.owns(target.url),
            binding: None,
            inherits,
            listed_url: self.hasher.hash_one(target.url),
            is_new,
            was_held: held,
            ran_early: is_new && (!held || has_begun),
            collecting_since: None,
            setting_up: 2,
            documents: Documents::default(),
            confirmed: if is_new && held { self.listed } else { 0 },
            asked: None,
            refusals: 0,
        };
        if member.has_documents() {
            member.setting_up += 1;
            member.documents.add(target.id, if is_new { "" } else { target.url }, member.owned);
        }
        member
    }

    /// None of these is awaited before the next is sent: a held popup answers nothing until it is resumed.
    fn set_up(&mut self, session: &str, has_documents: bool, held: bool) {
        // The buffers hold the request bodies that are not inline. The defaults would also keep 100 MB of responses.
        let network =
            json!({"maxPostDataSize": 64 << 10, "maxTotalBufferSize": 4 << 20, "maxResourceBufferSize": 128 << 10});
        self.send(session, "Network.enable", network, Some(Purpose::EnableNetwork));
        if has_documents {
            self.send(session, "Page.enable", json!({}), None);
            self.send(session, "Page.getFrameTree", json!({}), Some(Purpose::ReadDocuments));
        }
        // This makes a page that has already crashed say so.
        self.send(session, "Inspector.enable", json!({}), None);
        self.send(session, "Target.setAutoAttach", attach_children(true), Some(Purpose::AttachChildren));
        self.send(session, RESUME, json!({}), held.then_some(Purpose::Resume));
    }

    pub(super) fn handle_collecting(&mut self, session: &str, now: Instant) {
        let Some(member) = self.members.get_mut(session) else { return };
        member.collecting_since = Some(now);
        if member.life == Life::Dormant {
            (member.life, member.ran_early) = (Life::Running, true);
        }
        self.count_set_up(session);
        self.publish(session, now);
    }

    /// A dedicated worker that ends at once can answer with an error too, and its detach then follows.
    pub(super) fn handle_refusal(&mut self, session: &str, now: Instant) {
        let Some(member) = self.members.get_mut(session) else { return };
        member.life = Life::Refusing;
        let kind = member.kind;
        if kind != TargetKind::Worker {
            member.report_miss();
        }
        if member.owned && kind != TargetKind::Worker {
            self.gap(Cause::Refused, kind, now);
        }
    }

    pub(super) fn handle_frame_tree(&mut self, session: &str, tree: &Value, is_first: bool, now: Instant) {
        let Some(member) = self.members.get_mut(session) else { return };
        let url = text(&tree["frame"]["url"]);
        member.set_owned(member.owned || !is_blank(url) && self.source.owns(url), now);
        if tree.is_object() {
            member.documents.add_tree(tree, member.owned);
        }
        if is_first {
            // The tree was asked for before the resume, so a document in it was there before the target was let go.
            member.ran_early |= member.is_new && member.parent.is_empty() && !is_blank(url);
            self.count_set_up(session);
        }
        self.publish(session, now);
    }

    /// The browser's word on a target. It can be ahead of the target's own events, so it never takes ownership away.
    pub(super) fn handle_description(&mut self, target: &Description<'_>, now: Instant) {
        let Some(session) = self.session_of(target.id).map(ToOwned::to_owned) else { return };
        let Some(member) = self.members.get_mut(session.as_str()) else { return };
        let before = (member.kind, member.owned);
        let url = self.hasher.hash_one(target.url);
        member.kind = target.kind.unwrap_or(member.kind);
        if std::mem::replace(&mut member.listed_url, url) != url && self.source.owns(target.url) {
            member.set_owned(true, now);
        }
        if before != (member.kind, member.owned) {
            self.publish(&session, now);
        }
    }

    pub(super) fn count_set_up(&mut self, session: &str) {
        if let Some(member) = self.members.get_mut(session) {
            member.setting_up = member.setting_up.saturating_sub(1);
        }
    }

    pub(super) fn detach_from(&mut self, session: &str) {
        self.send("", "Target.detachFromTarget", json!({"sessionId": session}), None);
    }

    pub(super) fn session_of(&self, target_id: &str) -> Option<&str> {
        self.members.iter().find(|(_, member)| member.target_id == target_id).map(|(session, _)| session.as_str())
    }
}

/// Whether `url` shows that someone uses the browser. Its own pages and built-in extensions do not.
pub fn is_of_an_app(url: &str) -> bool {
    !is_blank(url) && !url.starts_with("chrome")
}
