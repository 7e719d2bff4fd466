//! What it means for the windows when a target navigates, stops, restarts or goes.

use std::time::Instant;

use serde_json::{Value, json};

use super::attach::{RESUME, is_of_an_app};
use super::source::{Description, is_blank, text};
use super::state::Life;
use super::targets::{Action, Purpose, Targets};
use crate::TargetKind;
use crate::cdp::SessionId;
use crate::coverage::Cause;
use crate::redact::is_network_url;

/// The events that `handle_event` acts on.
pub const EVENTS: &[&str] = &[
    "Target.attachedToTarget",
    "Target.detachedFromTarget",
    "Target.targetInfoChanged",
    "Inspector.targetCrashed",
    "Inspector.targetReloadedAfterCrash",
    "Page.frameAttached",
    "Page.frameDetached",
    "Page.frameStartedNavigating",
    "Page.frameNavigated",
    "Page.frameStoppedLoading",
    "Page.downloadWillBegin",
];

impl Targets {
    pub fn handle_event(&mut self, method: &str, session: &str, params: &Value, now: Instant) {
        if !session.is_empty() && !self.members.contains_key(session) {
            return;
        }
        match method {
            "Target.attachedToTarget" => self.handle_attached(session, params, now),
            "Target.detachedFromTarget" => self.handle_detached(text(&params["sessionId"]), now),
            "Target.targetInfoChanged" => {
                self.redescribe_bystander(&params["targetInfo"]);
                self.handle_description(&Description::of(&params["targetInfo"]), now);
            }
            "Inspector.targetCrashed" => self.handle_stopped(session, now),
            "Inspector.targetReloadedAfterCrash" => self.handle_restarted(session, now),
            "Page.frameNavigated" => self.handle_navigated(session, params, now),
            _ => self.handle_frame_event(method, session, params, now),
        }
        self.conclude(now);
    }

    fn handle_detached(&mut self, session: &str, now: Instant) {
        self.pending.retain(|_, (on, _)| on != session);
        self.bystanders.remove(session);
        let children = self.members.iter().filter(|(_, member)| !session.is_empty() && member.parent == session);
        for child in children.map(|(child, _)| child.clone()).collect::<Vec<_>>() {
            self.handle_detached(&child, now);
        }
        self.act(Action::Forget(session.into()));
        let Some(member) = self.members.remove(session) else { return };
        match member.kind {
            _ if !member.owned || member.life != Life::Running => {}
            TargetKind::Worker => {}
            TargetKind::ServiceWorker => self.gap(Cause::Stopped, member.kind, now),
            // It goes on in its parent's process. Were it removed, its parent would say so.
            TargetKind::Frame if member.documents.navigating => self.gap(Cause::Unloaded, member.kind, now),
            TargetKind::Frame => self.report_frame_closed(&member.parent, now),
            kind => self.gap(Cause::Closed, kind, now),
        }
    }

    /// A frame that goes while a document around it navigates is part of that unload.
    fn report_frame_closed(&mut self, within: &str, now: Instant) {
        let mut session = SessionId::from(within);
        while let Some(member) = self.members.get_mut(&session) {
            if member.documents.navigating {
                member.documents.lost_a_frame = true;
                return self.gap(Cause::Unloaded, TargetKind::Frame, now);
            }
            session = member.parent.clone();
        }
        self.gap(Cause::Closed, TargetKind::Frame, now);
    }

    fn handle_stopped(&mut self, session: &str, now: Instant) {
        let Some(member) = self.members.get_mut(session) else { return };
        let was_running = std::mem::replace(&mut member.life, Life::Stopped) == Life::Running;
        member.report_miss();
        if let Some(ping) = member.asked.take() {
            self.pending.remove(&ping);
        }
        let cause = match member.kind {
            TargetKind::ServiceWorker => Cause::Stopped,
            // It says that it crashed when its last page lets go of it.
            TargetKind::SharedWorker => Cause::Closed,
            _ => Cause::Crashed,
        };
        if was_running && member.owned {
            let kind = member.kind;
            self.gap(cause, kind, now);
        }
    }

    fn handle_restarted(&mut self, session: &str, now: Instant) {
        let Some(member) = self.members.get_mut(session) else { return };
        member.life = Life::Running;
        member.documents = Default::default();
        member.ran_early |= !member.has_documents() && (!member.was_held || member.kind == TargetKind::SharedWorker);
        self.send(session, RESUME, json!({}), Some(Purpose::Resume));
        self.publish(session, now);
    }

    fn handle_navigated(&mut self, session: &str, params: &Value, now: Instant) {
        let Some(member) = self.members.get_mut(session) else { return };
        let (frame, url) = (&params["frame"], text(&params["frame"]["url"]));
        let is_top = frame["id"] == member.target_id.as_str() || frame["parentId"].is_null();
        if is_top {
            let keeps_its_origin = member.owned && is_blank(url);
            let is_in_owned_page = member.inherits && member.kind == TargetKind::Frame;
            member.set_owned(keeps_its_origin || is_in_owned_page || self.source.owns(url), now);
            member.ran_early &= member.owned || is_blank(url);
            member.documents.keep_only(text(&frame["id"]));
            (member.documents.navigating, member.documents.lost_a_frame) = (false, false);
        }
        self.has_loaded |= member.owned && (is_of_an_app(url) || url.starts_with("chrome-"));
        let kind = if is_top { member.kind } else { TargetKind::Frame };
        if member.documents.navigate(frame, member.owned) {
            self.gap(Cause::Unloaded, kind, now);
        }
        if params["type"] == "BackForwardCacheRestore" {
            self.send(session, "Page.getFrameTree", json!({}), Some(Purpose::RereadDocuments));
        }
        if is_top {
            self.publish(session, now);
        }
    }

    fn handle_frame_event(&mut self, method: &str, session: &str, params: &Value, now: Instant) {
        let Some(member) = self.members.get_mut(session) else { return };
        let (frame_id, kind) = (text(&params["frameId"]), member.kind);
        let (is_top, documents) = (frame_id == member.target_id, &mut member.documents);
        match method {
            "Page.frameAttached" => documents.add(frame_id, "", member.owned),
            "Page.frameDetached" => match documents.detach(frame_id, params["reason"] == "swap") {
                Some(Cause::Closed) => self.report_frame_closed(session, now),
                Some(cause) => self.gap(cause, TargetKind::Frame, now),
                None => {}
            },
            "Page.frameStartedNavigating" if is_top => {
                documents.navigating |=
                    !matches!(text(&params["navigationType"]), "sameDocument" | "historySameDocument");
            }
            "Page.frameStoppedLoading" if is_top => {
                documents.navigating = false;
                if std::mem::take(&mut documents.lost_a_frame) {
                    self.gap(Cause::Closed, TargetKind::Frame, now);
                }
            }
            "Page.downloadWillBegin" if member.owned && is_network_url(text(&params["url"])) => {
                self.gap(Cause::Download, kind, now);
                self.act(Action::Download(text(&params["url"]).into()));
            }
            _ => {}
        }
    }
}
