//! What it means for the windows when a target navigates, stops, restarts or goes.

use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::documents::{Documents, Navigation};
use super::outbox::{Action, Purpose};
use super::source::{Description, text};
use super::state::{Activity, Arrival, Awaiting, Collection, Content, EarlyRun};
use super::targets::Targets;
use crate::TargetKind;
use crate::cdp::SessionId;
use crate::coverage::{Cause, Notice};
use crate::ownership::is_blank;
use crate::redact::is_network_url;

/// The events that `handle_event` acts on.
pub const EVENTS: &[&str] = &[
    "Target.attachedToTarget",
    "Target.detachedFromTarget",
    "Target.targetInfoChanged",
    "Inspector.targetCrashed",
    "Inspector.targetReloadedAfterCrash",
    "Page.documentOpened",
    "Page.frameAttached",
    "Page.frameDetached",
    "Page.frameStartedNavigating",
    "Page.frameNavigated",
    "Page.frameStoppedLoading",
    "Page.downloadWillBegin",
    "Page.fileChooserOpened",
    "Page.javascriptDialogOpening",
    "Page.javascriptDialogClosed",
    // It also ends a batch of frames, so that those after an input have a later time.
    "Runtime.bindingCalled",
];

/// A worker that stops later than this after netproof asked it to has stopped for a reason of its own.
const MAX_STOP_WAIT: Duration = Duration::from_secs(10);

impl Targets {
    pub fn handle_event(&mut self, method: &str, session: &str, params: &Value, now: Instant) {
        if !session.is_empty() && !self.observed.contains_key(session) {
            return;
        }
        match method {
            "Target.attachedToTarget" => self.handle_attached(session, params, now),
            "Target.detachedFromTarget" => self.handle_detached(text(&params["sessionId"]), now),
            "Target.targetInfoChanged" => {
                self.update_idle_page(&params["targetInfo"]);
                self.handle_description(&Description::of(&params["targetInfo"]), now);
            }
            "Inspector.targetCrashed" => self.handle_stopped(session, now),
            "Inspector.targetReloadedAfterCrash" => self.handle_restarted(session, now),
            "Page.frameNavigated" => self.handle_navigated(session, params, now),
            "Page.fileChooserOpened" => self.handle_file_chooser(session, params),
            "Page.javascriptDialogOpening" => self.handle_dialog_opening(session, params),
            "Page.javascriptDialogClosed" => self.handle_dialog_closed(session, params),
            "Runtime.bindingCalled" => self.handle_binding_call(session, params),
            _ => self.handle_frame_event(method, session, params, now),
        }
        self.conclude(now);
    }

    /// Takes in what the browser says about a target.
    pub(super) fn handle_description(&mut self, described: &Description<'_>, now: Instant) {
        self.note_other_extension(described.url);
        let Some(session) = self.session_of(described.id).cloned() else { return };
        self.ask_for_opener(&session);
        let Some(target) = self.observed.get_mut(&session) else { return };
        let before = (target.kind, target.is_owned());
        let url = self.hasher.hash_one(described.url);
        target.kind = described.kind.unwrap_or(target.kind);
        if std::mem::replace(&mut target.listed_url, url) != url {
            target.set_ownership(self.source.scope().after_report(target.ownership, described.url), now);
        }
        if before != (target.kind, target.is_owned()) {
            self.publish(&session, now);
        }
    }

    /// Takes in the result of `Page.getFrameTree`.
    pub(super) fn handle_frame_tree(&mut self, session: &str, result: &Value, now: Instant) {
        let Some(target) = self.observed.get_mut(session) else { return };
        let tree = &result["frameTree"];
        let url = text(&tree["frame"]["url"]);
        target.set_ownership(self.source.scope().after_report(target.ownership, url), now);
        if let Some(scope) = self.source.scope_told_apart() {
            target.in_extension = scope.after_report(target.in_extension, url);
        }
        if !is_blank(url) {
            (target.content, target.is_unused_tab) = (Content::at(url, target.kind), false);
        }
        if tree.is_object() {
            target.documents.add_tree(tree, target.is_owned(), true);
        }
        self.note_sites(session, tree);
        self.note_top_url(session, url);
        self.hand_down_top_page(session, now);
        self.note_top_page_of_sites(session, tree, now);
        self.ask_for_opener(session);
        self.publish(session, now);
    }

    fn handle_detached(&mut self, session: &str, now: Instant) {
        if session.is_empty() {
            return;
        }
        self.outbox.ignore_replies(|on, _| on == session);
        self.idle_pages.remove(session);
        let children = self.observed.iter().filter(|(_, target)| target.parent == session);
        for child in children.map(|(child, _)| child.clone()).collect::<Vec<_>>() {
            self.handle_detached(&child, now);
        }
        self.give_up_on_opener(session, now);
        self.outbox.push(Action::Forget(session.into()));
        let Some(target) = self.observed.remove(session) else { return };
        // An app closes its own popups, and an extension its own pages. Only the test closes any other tab.
        let is_of_a_site = self.source.extension.is_none() && !target.in_extension.is_owned();
        if target.kind == TargetKind::Page && target.content == Content::App && is_of_a_site && !target.has_opener {
            self.outbox.push(Action::Report(Notice::TabClosed(target.context)));
        }
        match target.kind {
            _ if !target.is_owned() || !target.is_reporting() => {}
            TargetKind::Worker => {}
            TargetKind::ServiceWorker => self.outbox.gap(Cause::Stopped, target.kind, target.context, now),
            TargetKind::Frame if target.documents.navigation == Navigation::Idle => {
                self.report_frame_closed(&target.parent, now);
            }
            // It goes on in its parent's process. Were it removed, its parent would say so.
            TargetKind::Frame => self.outbox.gap(Cause::Unloaded, target.kind, target.context, now),
            kind => self.outbox.gap(Cause::Closed, kind, target.context, now),
        }
    }

    /// A frame that goes while a document around it navigates is part of that unload.
    fn report_frame_closed(&mut self, within: &str, now: Instant) {
        let mut session = SessionId::from(within);
        while let Some(target) = self.observed.get_mut(&session) {
            if target.documents.navigation != Navigation::Idle {
                target.documents.navigation = Navigation::LostAFrame;
                return self.outbox.gap(Cause::Unloaded, TargetKind::Frame, target.context, now);
            }
            session = target.parent.clone();
        }
        let context = self.observed.get(within).and_then(|target| target.context);
        self.outbox.gap(Cause::Closed, TargetKind::Frame, context, now);
    }

    pub fn expect_stop(&mut self, target_id: &str, now: Instant) {
        if let Some(target) = self.observed.values_mut().find(|target| target.target_id == target_id) {
            target.stop_expected_until = Some(now + MAX_STOP_WAIT);
        }
    }

    fn handle_stopped(&mut self, session: &str, now: Instant) {
        let Some(target) = self.observed.get_mut(session) else { return };
        // A dormant worker that says this has run in between.
        let has_run = std::mem::replace(&mut target.activity, Activity::Stopped) != Activity::Stopped;
        target.report_miss();
        if let Awaiting::Ping(ping) = target.awaiting {
            target.awaiting = Awaiting::Nothing;
            self.outbox.take_unanswered(ping);
        }
        let cause = match target.kind {
            // It answered a barrier just before, so only its last moment is in doubt, as that of a page that closes is.
            TargetKind::ServiceWorker if target.stop_expected_until.take().is_some_and(|until| now < until) => {
                Cause::Closed
            }
            TargetKind::ServiceWorker => Cause::Stopped,
            // It says that it crashed when its last page lets go of it.
            TargetKind::SharedWorker => Cause::Closed,
            _ => Cause::Crashed,
        };
        if has_run && target.is_owned() && target.collection != Collection::Refused {
            self.outbox.gap(cause, target.kind, target.context, now);
        }
    }

    fn handle_restarted(&mut self, session: &str, now: Instant) {
        let Some(target) = self.observed.get_mut(session) else { return };
        target.activity = Activity::Running;
        target.documents = Documents::default();
        let is_held_again = target.arrival == Arrival::Held && target.kind != TargetKind::SharedWorker;
        let had_refused = target.collection == Collection::Refused;
        if had_refused || !target.has_documents() && !is_held_again {
            target.early_run = EarlyRun::Unreported;
            // Until it has answered again, a response can be to a request that it made unobserved. That gap stands for those.
            self.set_up(session);
        }
        self.outbox.resume(session, Some(Purpose::Resume));
        self.publish(session, now);
    }

    fn handle_navigated(&mut self, session: &str, params: &Value, now: Instant) {
        let Some(target) = self.observed.get_mut(session) else { return };
        let (frame, url) = (&params["frame"], text(&params["frame"]["url"]));
        let is_top = frame["id"] == target.target_id.as_str() || frame["parentId"].is_null();
        if is_top {
            target.set_ownership(self.source.scope().after_navigation(target.ownership, target.kind, url), now);
            if let Some(scope) = self.source.scope_told_apart() {
                target.in_extension = scope.after_navigation(target.in_extension, target.kind, url);
            }
            if !target.is_owned() && !is_blank(url) {
                target.early_run = EarlyRun::NoneToReport;
            }
            target.documents.keep_only(text(&frame["id"]));
            target.documents.navigation = Navigation::Idle;
            target.content = Content::at(url, target.kind);
            let is_first_page = !is_blank(url) && std::mem::take(&mut target.is_unused_tab);
            // An extension runs whatever becomes of a page.
            if is_first_page
                && (is_network_url(url) || target.content == Content::ErrorPage)
                && self.source.any_extension().is_none()
            {
                self.outbox.push(Action::Report(Notice::VisitBegan(target.context)));
            }
        }
        if target.documents.navigate(frame, target.is_owned(), is_top) {
            self.outbox.gap(Cause::Unloaded, if is_top { target.kind } else { TargetKind::Frame }, target.context, now);
        }
        if params["type"] == "BackForwardCacheRestore" {
            // The page now gets the responses to what it sent as it left. The gap of that unload stands for those.
            if let Collection::Since(since) = &mut target.collection {
                *since = now;
            }
            self.outbox.ask(session, "Page.getFrameTree", json!({}), Purpose::RereadDocuments);
        }
        self.note_sites(session, params);
        if is_top {
            self.note_top_url(session, url);
            self.ask_for_opener(session);
            self.publish(session, now);
        }
        self.note_top_page_of_sites(session, params, now);
    }

    fn handle_frame_event(&mut self, method: &str, session: &str, params: &Value, now: Instant) {
        let Some(target) = self.observed.get_mut(session) else { return };
        let (frame_id, is_owned) = (text(&params["frameId"]), target.is_owned());
        let (is_top, documents) = (frame_id == target.target_id, &mut target.documents);
        match method {
            "Page.frameAttached" => {
                documents.note_written(text(&params["parentFrameId"]));
                documents.add_empty(frame_id, is_owned);
            }
            "Page.documentOpened" => {
                documents.note_written(text(&params["frame"]["id"]));
                (target.content, target.is_unused_tab) = (Content::App, false);
                self.publish(session, now);
            }
            "Page.frameDetached" => match documents.detach(frame_id, params["reason"] == "swap") {
                Some(Cause::Closed) => self.report_frame_closed(session, now),
                Some(cause) => self.outbox.gap(cause, TargetKind::Frame, target.context, now),
                None => {}
            },
            "Page.frameStartedNavigating" if is_top => {
                let keeps_document = matches!(text(&params["navigationType"]), "sameDocument" | "historySameDocument");
                if !keeps_document && documents.navigation == Navigation::Idle {
                    documents.navigation = Navigation::Underway;
                }
            }
            "Page.frameStoppedLoading" if is_top => {
                let ended = std::mem::take(&mut documents.navigation);
                if ended == Navigation::LostAFrame {
                    self.outbox.gap(Cause::Closed, TargetKind::Frame, target.context, now);
                }
                target.first_load.iter_mut().for_each(|load| load.has_stopped = true);
                self.ask_for_opener(session);
            }
            "Page.downloadWillBegin" if is_owned && is_network_url(text(&params["url"])) => {
                self.outbox.gap(Cause::Download, target.kind, target.context, now);
                self.outbox.push(Action::Download(text(&params["url"]).into()));
            }
            _ => {}
        }
    }
}
