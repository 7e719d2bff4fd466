//! How the targets of the scripted browser are born, navigate and close.

use serde_json::json;

use super::Browser;
use super::log_writer::LoggedRequest;
use super::requests::NO_ORIGIN;
use super::target::{Kind, Life, Target, TargetId};
use crate::tests::simulation::history::Purpose;
use crate::tests::simulation::script::{Beacon, Birth, Millis};

/// More targets would only make a script slower.
const MAX_TARGETS: usize = 7;

impl Browser {
    /// Adds a target of the same site as `by`, and does not attach it.
    pub(super) fn add_target(&mut self, kind: Kind, by: TargetId) -> Option<TargetId> {
        let service_workers = self.find(|target| target.kind == Kind::ServiceWorker).len();
        if self.find(|_| true).len() >= MAX_TARGETS || kind == Kind::ServiceWorker && service_workers >= 2 {
            return None;
        }
        let target = Target::new(self.next_number(), kind, self.targets[by].site.clone(), self.targets[by].is_owned);
        self.targets.push(Target { parent: matches!(kind, Kind::Frame | Kind::Worker).then_some(by), ..target });
        Some(self.targets.len() - 1)
    }

    pub(super) fn open(&mut self, what: Birth, by: TargetId) {
        let kind = match what {
            Birth::Popup | Birth::TabAtUrl => Kind::Page,
            Birth::Frame => Kind::Frame,
            Birth::Worker => Kind::Worker,
            Birth::SharedWorker => Kind::SharedWorker,
            Birth::ServiceWorker => Kind::ServiceWorker,
        };
        let Some(id) = self.add_target(kind, by) else { return };
        let (url, name) = (self.targets[id].url.clone(), self.targets[id].name.clone());
        let mut unreported = None;
        match what {
            Birth::Popup => {
                (self.targets[id].url, self.targets[id].opener) = (String::new(), Some(self.targets[by].name.clone()))
            }
            Birth::TabAtUrl => {
                let request = self.request_for(id, &url, "main frame");
                unreported = request.map(|request| LoggedRequest { initiator: NO_ORIGIN.into(), ..request });
            }
            Birth::ServiceWorker => unreported = self.request_for(id, &url, "other"),
            Birth::Frame => {
                self.emit_on(by, "Page.frameAttached", json!({"frameId": name}));
                self.load(by, &url, "subframe");
                self.emit_on(by, "Page.frameDetached", json!({"frameId": name, "reason": "swap"}));
            }
            Birth::Worker | Birth::SharedWorker => {}
        }
        if let Some(request) = &unreported {
            self.send(request, self.targets[id].is_owned, Purpose::Ordinary);
        }
        let is_attached = self.auto_attaches(self.targets[id].parent);
        let is_held = is_attached && what != Birth::TabAtUrl;
        if is_attached {
            self.attach(id, true);
        }
        if unreported.is_some() || !is_held {
            self.note_need_of_witness(id, 2 * self.lag);
        }
        if is_held { self.targets[id].life = Life::Held } else { self.run(id) }
    }

    /// A popup begins by navigating, and anything else with a fetch.
    pub(super) fn run(&mut self, id: TargetId) {
        self.targets[id].life = Life::Running;
        if self.targets[id].url.is_empty() {
            return self.navigate(id, None);
        }
        let delay = self.rng.u64(..4);
        self.after(delay, move |this| {
            if this.targets[id].life == Life::Running {
                this.fetch(id, 1);
            }
        });
    }

    /// The browser makes a document's request itself, so its id has no dot and no renderer holds its event.
    fn load(&mut self, by: TargetId, url: &str, request_type: &'static str) {
        if let Some(request) = self.request_for(by, url, request_type) {
            let request_id = format!("L{}", self.next_number());
            self.send_and_report(by, &request, request_id, 0);
            self.hand_over_events(by);
        }
    }

    pub(super) fn navigate(&mut self, id: TargetId, beacon: Option<Beacon>) {
        let (loader, takes) = (self.next_number(), self.latency() + self.rng.u64(..20));
        let url = format!("{}/d{loader}", self.targets[id].origin());
        self.targets[id].navigates_until = Some(self.now() + takes);
        self.unload(id, beacon, takes);
        let params = json!({"frameId": self.targets[id].name, "url": url, "navigationType": "differentDocument"});
        self.emit_on(id, "Page.frameStartedNavigating", params);
        self.load(id, &url, "main frame");
        self.after(takes, move |this| {
            this.remove_children(id);
            this.hand_over_events(id);
            (this.targets[id].url, this.targets[id].loader) = (url, loader);
            this.emit("", "Target.targetInfoChanged", json!({"targetInfo": this.targets[id].info()}));
            this.emit_on(id, "Page.frameNavigated", json!({"frame": this.targets[id].frame(), "type": "Navigation"}));
            this.emit_on(id, "Page.frameStoppedLoading", json!({"frameId": this.targets[id].name}));
            this.answer_again(id, Life::Running);
            this.run(id);
        });
    }

    pub(super) fn close(&mut self, id: TargetId, beacon: Option<Beacon>) {
        let (kind, takes) = (self.targets[id].kind, self.latency());
        match kind {
            // Even its last fetch is reported.
            Kind::Worker => return self.remove(id),
            Kind::SharedWorker => {
                self.unload(id, beacon.map(|beacon| Beacon { lateness: 0, ..beacon }), takes);
            }
            _ => self.unload(id, beacon, takes),
        }
        self.after(takes, move |this| {
            this.hand_over_events(id);
            if kind == Kind::SharedWorker {
                this.emit_on(id, "Inspector.targetCrashed", json!({}));
            }
            this.remove(id);
        });
    }

    /// Begins an unload whose sign in CDP comes in `takes`. Its last request keeps to what the manual assumes.
    fn unload(&mut self, id: TargetId, beacon: Option<Beacon>, takes: Millis) {
        self.targets[id].life = Life::Silent;
        if self.targets[id].url.is_empty() {
            return;
        }
        let longest = 500 + (10 * self.lag).min(1_500);
        self.unloads.push((self.now() + takes + longest, self.lag));
        self.note_need_of_witness(id, takes + longest);
        let Some(Beacon { lateness, repeats_a_fetch, has_initiator }) = beacon else { return };
        let mut request = if repeats_a_fetch { self.fetch(id, 0) } else { self.new_request(id) };
        if !has_initiator {
            request.initiator.clear();
            self.note_fault(takes + longest);
        }
        let began = self.now();
        self.after(takes, move |this| {
            // A frame that goes while its page navigates is part of that unload.
            let navigates = |target: TargetId| this.targets[target].navigates_until >= Some(began);
            let is_navigation = navigates(id) || this.targets[id].parent.is_some_and(navigates);
            let is_observed = this.targets[id].session.as_ref().is_some_and(|session| session.reports_page);
            let purpose = match (is_navigation, is_observed || lateness == 0) {
                (is_navigation, false) => Purpose::UnseenUnload { is_navigation },
                (true, true) => Purpose::Unload,
                (false, true) => Purpose::Ordinary,
            };
            let send = move |this: &mut Self| this.send(&request, this.targets[id].is_owned, purpose);
            if lateness > 0 { this.after(longest * lateness / 100, send) } else { send(this) }
        });
    }

    pub(super) fn remove_children(&mut self, id: TargetId) {
        self.find(|target| target.parent == Some(id)).into_iter().for_each(|child| self.remove(child));
    }

    pub(super) fn remove(&mut self, id: TargetId) {
        self.remove_children(id);
        self.hand_over_events(id);
        self.detach(id);
        let target = &mut self.targets[id];
        target.loader += 1;
        if std::mem::replace(&mut target.life, Life::Gone) != Life::Gone
            && let (Kind::Frame, Some(parent)) = (target.kind, target.parent)
        {
            let params = json!({"frameId": target.name, "reason": "remove"});
            self.emit_on(parent, "Page.frameDetached", params);
        }
    }
}
