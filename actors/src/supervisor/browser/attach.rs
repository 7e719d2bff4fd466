//! Taking a target in: holding it, enabling its events, and letting it run.

use std::hash::BuildHasher;
use std::time::Instant;

use serde_json::{Value, json};

use super::documents::Documents;
use super::outbox::{Purpose, SetUpStep};
use super::source::{Description, text};
use super::state::{Activity, Arrival, Awaiting, Collection, Content, EarlyRun, FirstLoad, TargetState};
use super::targets::{Capacity, Demand, Phase, Targets};
use super::top_pages::site_of_worker;
use crate::TargetKind;
use crate::coverage::Cause;
use crate::ownership::{Owner, Ownership, Scope, is_blank};
use crate::redact::is_network_url;
use crate::supervisor::MAX_TARGETS;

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
        self.outbox.ask("", "Browser.getVersion", json!({}), Purpose::Identify);
        self.outbox.tell("", "Target.setDiscoverTargets", json!({"discover": true}));
        self.outbox.ask("", "Target.setAutoAttach", self.attach_top_level(true), Purpose::AttachAll);
    }

    /// Stops holding new targets. One that is held when the connection closes would stay frozen.
    pub fn release(&mut self) {
        self.phase = Phase::Releasing;
        for (session, _) in self.observed.iter().filter(|(_, target)| target.is_reporting()) {
            self.outbox.tell(session, "Target.setAutoAttach", attach_children(false));
        }
        self.outbox.ask("", "Target.setAutoAttach", self.attach_top_level(false), Purpose::Release);
    }

    fn attach_top_level(&self, hold: bool) -> Value {
        let mut params = auto_attach(hold, &["browser", "browser_ui", "tab"]);
        if self.demand == Demand::JournalsOnly {
            params["filter"] = json!([{"type": "page"}]);
        }
        params
    }

    pub(super) fn handle_attached(&mut self, parent: &str, params: &Value, now: Instant) {
        let (session, held) = (text(&params["sessionId"]), params["waitingForDebugger"] == true);
        let described = Description::of(&params["targetInfo"]);
        self.note_other_extension(described.url);
        let arrival = self.arrival_of(parent, described.id, held);
        // A target that is attached twice has someone else's session, such as the page driver's.
        let is_known = self.session_of(described.id).or(self.idle_session_of(described.id)).is_some();
        let is_idle =
            self.demand == Demand::JournalsOnly && parent.is_empty() && self.binding_for(parent, &described).is_none();
        if is_known || described.kind.is_none() || self.phase == Phase::Releasing {
            self.resume_if_held(session, held);
        } else if is_idle {
            self.keep_idle(session, &params["targetInfo"], held);
        } else {
            self.observe(session, parent, &described, arrival, now);
        }
    }

    fn arrival_of(&mut self, parent: &str, target_id: &str, held: bool) -> Arrival {
        let is_unannounced = self.unannounced.remove(target_id).is_some();
        // The children that a target already has attach before it has answered its set-up.
        let was_there = match self.observed.get(parent) {
            Some(parent) => !parent.arrival.is_new() && matches!(parent.awaiting, Awaiting::SetUp(_)),
            None => self.phase == Phase::Attaching,
        };
        match (held, is_unannounced, was_there) {
            (true, _, _) => Arrival::Held,
            (_, true, _) => Arrival::Unannounced,
            (_, _, true) => Arrival::Existing,
            _ => Arrival::NotHeld,
        }
    }

    /// Every target that is observed comes in here, however it was attached.
    pub(super) fn observe(
        &mut self,
        session: &str,
        parent: &str,
        described: &Description<'_>,
        arrival: Arrival,
        now: Instant,
    ) {
        let Some(target) = self.new_state(parent, described, arrival, now) else { return };
        let is_foreign_worker = !target.is_owned() && !target.has_documents() && target.binding.is_none();
        if is_foreign_worker {
            return self.leave_unobserved(session, parent);
        }
        if self.observed.len() >= MAX_TARGETS {
            self.capacity = Capacity::Exceeded;
            target.report_miss();
            return self.leave_unobserved(session, parent);
        }
        if target.binding.is_some() {
            self.store_bodies(session);
        }
        self.observed.insert(session.into(), target);
        self.set_up(session);
        self.outbox.resume(session, (arrival == Arrival::Held).then_some(Purpose::Resume));
        if arrival == Arrival::Unannounced {
            // It may have stopped since it was listed, and only another listing would show that.
            self.list_targets();
        }
        self.publish(session, now);
    }

    fn new_state(
        &self,
        parent: &str,
        described: &Description<'_>,
        arrival: Arrival,
        now: Instant,
    ) -> Option<TargetState> {
        let Description { id, url, .. } = *described;
        let kind = described.kind?;
        let opener = described.opener.and_then(|opener| self.observed.get(self.session_of(opener)?));
        let within = |scope: Scope<'_>, of: fn(&TargetState) -> Ownership| {
            scope.at_attach(url, self.observed.get(parent).map(of), opener.map(of))
        };
        let by_site = match kind {
            TargetKind::SharedWorker | TargetKind::ServiceWorker => self.framed_sites.owner_of_worker(url),
            _ => Owner::Other,
        };
        let ownership = match by_site {
            Owner::Ours | Owner::Unknown => Ownership::Inherited,
            Owner::Other => within(self.source.scope(), |target| target.ownership),
        };
        let in_extension = self.source.scope_told_apart().map(|scope| match by_site {
            Owner::Ours => Ownership::Inherited,
            Owner::Unknown | Owner::Other => within(scope, |target| target.in_extension),
        });
        let may_be_opened_by_extension = self.source.any_extension().is_some()
            && kind == TargetKind::Page
            && arrival.is_new()
            && opener.is_none_or(TargetState::is_owned);
        let ran_early = match (arrival, kind) {
            (Arrival::NotHeld, _) => true,
            // These two say that they are held, and have already made their first request.
            (Arrival::Held, TargetKind::Page) => !is_blank(url),
            (Arrival::Held, TargetKind::ServiceWorker) => is_network_url(url),
            _ => false,
        };
        let mut target = TargetState {
            target_id: id.into(),
            parent: parent.into(),
            kind,
            context: described.context.or_else(|| self.observed.get(parent)?.context),
            arrival,
            activity: if arrival == Arrival::Unannounced { Activity::Listed } else { Activity::Running },
            // A new tab has its URL before it has loaded anything.
            content: if arrival.is_new() && kind == TargetKind::Page {
                Content::Nothing
            } else {
                Content::at(url, kind)
            },
            is_unused_tab: kind == TargetKind::Page
                && described.opener.is_none()
                && (arrival.is_new() || is_blank(url)),
            top_page: self.top_page_at_attach(parent, described, arrival),
            worker_site: site_of_worker(described),
            has_opener: described.opener.is_some(),
            was_asked_if_robot: false,
            reports_typing: false,
            suggested_answer: 0,
            has_deep_stacks: false,
            stop_expected_until: None,
            collection: Collection::Requested,
            awaiting: Awaiting::Nothing,
            early_run: if ran_early { EarlyRun::Unreported } else { EarlyRun::NoneToReport },
            ownership,
            in_extension: in_extension.unwrap_or(Ownership::Foreign),
            is_from_a_site: is_network_url(url) && by_site == Owner::Other,
            // A popup that was open before its opener had a journal is not that journal's.
            binding: self.binding_for(parent, described).filter(|_| arrival.is_new() || !parent.is_empty()),
            listed_url: self.hasher.hash_one(url),
            documents: Documents::default(),
            first_load: (may_be_opened_by_extension && is_network_url(url)).then(|| FirstLoad::of(url, now)),
            passed_barrier: if arrival == Arrival::Held { self.barriers.listed } else { 0 },
            failed_pings: 0,
        };
        if target.has_documents() {
            // An older popup may have cut its own tie, while its opener still holds it.
            let is_in_reach = described.can_access_opener || described.opener.is_some() && !arrival.is_new();
            target.documents.add_top(id, if arrival.is_new() { "" } else { url }, target.is_owned(), is_in_reach);
            if kind == TargetKind::Page && is_network_url(url) {
                target.documents.note_born_at(id, url);
            }
        }
        Some(target)
    }

    /// None of these is awaited before the next is sent: a held popup answers nothing until it is resumed.
    pub(super) fn set_up(&mut self, session: &str) {
        let Some(target) = self.observed.get_mut(session) else { return };
        let mut steps = vec![SetUpStep::EnableNetwork, SetUpStep::AttachChildren];
        // The buffers hold the request bodies that are not inline. The defaults would also keep 100 MB of responses.
        let network =
            json!({"maxPostDataSize": 64 << 10, "maxTotalBufferSize": 4 << 20, "maxResourceBufferSize": 1 << 20});
        self.outbox.ask(session, "Network.enable", network, Purpose::SetUp(SetUpStep::EnableNetwork));
        if target.has_documents() {
            steps.push(SetUpStep::ReadDocuments);
            self.outbox.tell(session, "Page.enable", json!({}));
            self.outbox.ask(session, "Page.getFrameTree", json!({}), Purpose::SetUp(SetUpStep::ReadDocuments));
        }
        if target.has_documents() && self.source.told_apart.is_some() {
            self.outbox.tell(session, "Debugger.enable", json!({"maxScriptsCacheSize": 0}));
            // A `debugger` statement must not stop the page. A navigation can end the skipping, and the patterns count
            // only if no other client debugs, so both are set. `setBreakpointsActive` is lost with each new process.
            self.outbox.tell(session, "Debugger.setSkipAllPauses", json!({"skip": true}));
            self.outbox.tell(
                session,
                "Debugger.setBlackboxPatterns",
                json!({"patterns": [".*"], "skipAnonymous": true}),
            );
        }
        // This makes a page that has already crashed say so.
        self.outbox.tell(session, "Inspector.enable", json!({}));
        let children = attach_children(true);
        self.outbox.ask(session, "Target.setAutoAttach", children, Purpose::SetUp(SetUpStep::AttachChildren));
        (target.collection, target.awaiting) = (Collection::Requested, Awaiting::SetUp(steps));
        self.listen_to_typing(session);
        self.deepen_stacks(session);
    }

    /// `result` is `None` if the target answered with an error.
    pub(super) fn handle_set_up(&mut self, session: &str, step: SetUpStep, result: Option<Value>, now: Instant) {
        let Some(target) = self.observed.get_mut(session) else { return };
        target.finish_step(step);
        match (step, result) {
            (SetUpStep::EnableNetwork, Some(_)) if target.collection == Collection::Refused => {}
            (SetUpStep::EnableNetwork, Some(_)) => {
                target.collection = Collection::Since(now);
                if matches!(target.activity, Activity::Listed | Activity::Dormant) {
                    (target.activity, target.early_run) = (Activity::Running, EarlyRun::Unreported);
                }
                self.publish(session, now);
            }
            // Not every kind of worker has the command, and one that lacks it has no children.
            (SetUpStep::AttachChildren, None) if !target.has_documents() => {}
            (SetUpStep::EnableNetwork | SetUpStep::AttachChildren, None) => {
                target.collection = Collection::Refused;
                // A dedicated worker that ends at once can answer with an error too, and its detach then follows.
                if target.kind != TargetKind::Worker {
                    target.report_miss();
                    if target.is_owned() {
                        self.outbox.gap(Cause::Refused, target.kind, target.context, now);
                    }
                }
            }
            (SetUpStep::ReadDocuments, result) => {
                let result = result.unwrap_or_default();
                // The tree was asked for before the resume, so a document in it was there before the target was let go.
                let has_loaded = !is_blank(text(&result["frameTree"]["frame"]["url"]));
                if has_loaded && target.arrival.is_new() && target.parent.is_empty() {
                    target.early_run = EarlyRun::Unreported;
                }
                self.handle_frame_tree(session, &result, now);
            }
            (SetUpStep::AttachChildren, Some(_)) => {}
        }
    }

    pub(super) fn resume_if_held(&mut self, session: &str, held: bool) {
        if held {
            self.outbox.resume(session, Some(Purpose::Resume));
        }
    }

    /// An attached debugger would keep a service worker alive. A child goes when its parent does.
    pub(super) fn leave_unobserved(&mut self, session: &str, parent: &str) {
        self.outbox.resume(session, Some(if parent.is_empty() { Purpose::ResumeAndDetach } else { Purpose::Resume }));
    }
}
