//! What goes wrong in the scripted browser.

use serde_json::json;

use super::Browser;
use super::target::{Kind, Life, Target, TargetId};
use crate::Limits;
use crate::tests::simulation::history::Purpose;
use crate::tests::simulation::script::{Fault, Millis};

/// How long the pipeline may take to recover from a fault that is over.
const RECOVERY: Millis = 1_000;
/// A crashed tab is closed after this long.
const CRASH_SHOWN: Millis = 200;

impl Browser {
    pub fn suffer(&mut self, fault: Fault) {
        match fault {
            Fault::Crash(page) => self.with_running(
                page,
                |target| target.is_page() && !target.is_first,
                |this, page| {
                    this.halt(page, Life::Silent, CRASH_SHOWN);
                    this.remove_children(page);
                    this.after(CRASH_SHOWN, move |this| this.remove(page));
                },
            ),
            Fault::Dialog { page, lasts } => self.with_running(page, Target::is_page, |this, page| {
                this.note_fault(lasts);
                this.targets[page].life = Life::Silent;
                this.after(lasts, move |this| this.answer_again(page, Life::Running));
            }),
            Fault::StopWorker { worker, wakes_after } => {
                let is_attached_worker =
                    |target: &Target| target.kind == Kind::ServiceWorker && target.session.is_some();
                self.with_running(worker, is_attached_worker, |this, worker| this.stop_worker(worker, wakes_after));
            }
            Fault::DormantWorker { wakes_after } => {
                let Some(worker) = self.add_target(Kind::ServiceWorker, 0) else { return };
                self.targets[worker].is_dormant = true;
                self.stop_worker(worker, wakes_after);
            }
            Fault::RefuseNextAttach => self.refuses_next_attach = true,
            Fault::StopBeforeNextAttach { wakes_after } => self.stops_before_next_attach = Some(wakes_after),
            Fault::LoseReply(method) => self.loses_reply_to = Some(method),
            Fault::DropConnection => {
                self.note_fault(0);
                self.disconnect();
            }
            Fault::TakeTrace { lasts } => {
                self.note_fault(lasts);
                self.tracing.take_until(self.now() + lasts);
            }
            Fault::LoseLog { says_so_in_a_packet } => self.tracing.lose_entries(says_so_in_a_packet),
            Fault::RestartNetworkProcess => self.tracing.restart_network_process(),
        }
    }

    pub fn note_fault(&mut self, lasts: Millis) {
        self.history.faults.push(self.span(lasts + RECOVERY));
    }

    pub(super) fn note_lost_reply(&mut self) {
        self.note_fault(Limits::HARD.edge_timeout.as_millis() as Millis);
    }

    pub(super) fn stop_worker(&mut self, id: TargetId, wakes_after: Millis) {
        self.halt(id, Life::Stopped, wakes_after);
        self.after(wakes_after, move |this| this.wake(id));
    }

    /// A crash and a stop look alike: the events in the renderer are lost, and there is no detach.
    fn halt(&mut self, id: TargetId, life: Life, lasts: Millis) {
        self.note_fault(lasts);
        let target = &mut self.targets[id];
        (target.life, target.loader) = (life, target.loader + 1);
        if let Some(session) = &mut target.session {
            session.held_events.clear();
            session.saw_a_stop = true;
        }
        self.emit_on(id, "Inspector.targetCrashed", json!({}));
    }

    fn wake(&mut self, id: TargetId) {
        if self.targets[id].life != Life::Stopped {
            return;
        }
        if self.targets[id].session.as_ref().is_some_and(|session| session.saw_a_stop) {
            self.emit_on(id, "Inspector.targetReloadedAfterCrash", json!({}));
        }
        if self.targets[id].session.as_ref().is_some_and(|session| session.held_the_start) {
            return self.answer_again(id, Life::Held);
        }
        // Nothing holds it, so its first fetch is out before its session works again.
        let (request, latency) = (self.new_request(id), self.latency() + self.rng.u64(..40));
        self.send(&request, self.targets[id].is_owned, Purpose::Ordinary);
        self.targets[id].life = Life::Silent;
        self.after(latency, move |this| this.answer_again(id, Life::Running));
    }
}
