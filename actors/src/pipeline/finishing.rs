//! What the finishing of a visit asks of a device's windows, and tells them.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::Pipeline;
use crate::clock;
use crate::router::{Input, Query};
use crate::supervisor::{Ask, Edge};
use crate::window::Finishing;

impl Pipeline {
    /// How far this window wants the pages' time run forward. `None` if it is not open, or has stopped taking requests.
    pub fn fast_forward_of(&self, id: &str) -> Option<Duration> {
        let counters = self.actors.counters.lock();
        let (_, progress) = counters.open_windows.iter().find(|(open, _)| open == id)?;
        (!progress.has_stopped.load(Relaxed)).then_some(progress.fast_forward)
    }

    /// The window keeps nothing that happens from now on, unless its visit is being finished. It still has to be ended.
    pub fn stop_taking(&self, id: &str) {
        self.actors.router.do_send(Input::StopTaking(id.into(), clock::now()));
    }

    /// Begins after every request made before the call. It says no if an act that was still on its way has stopped the window.
    pub async fn begin_finishing(&self, id: &str) -> bool {
        self.actors.barrier(Edge::Mark).await;
        self.let_router_catch_up().await;
        let is_wanted = self.fast_forward_of(id).is_some();
        if is_wanted {
            self.note_finishing(id, Finishing::Began);
        }
        is_wanted
    }

    /// Tells the window with this id and those beside it.
    pub fn note_finishing(&self, id: &str, step: Finishing) {
        self.actors.router.do_send(Input::Finishing(id.into(), step, clock::now()));
    }

    /// Call it before stopping a service worker, so that the witness may close the gap.
    pub async fn expect_stop(&self, target_id: &str) {
        if !self.actors.counters.lock().open_windows.is_empty() {
            self.actors.supervisor.do_send(Ask::ExpectStop(target_id.into()));
            self.actors.barrier(Edge::Mark).await;
        }
    }

    /// How near the fullest open window is to a cap, from 0 to 1.
    pub async fn fullness(&self) -> f64 {
        self.let_router_catch_up().await;
        let counters = self.actors.counters.lock();
        counters
            .open_windows
            .iter()
            .map(|(_, progress)| progress.fullness(clock::now()))
            .max_by(f64::total_cmp)
            .unwrap_or(1.0)
    }

    /// How many recent requests have neither a response nor an error.
    pub async fn unanswered(&self) -> u64 {
        self.let_router_catch_up().await;
        self.actors.counters.lock().unanswered_requests
    }

    /// Any question will do, since the router takes its messages in order.
    async fn let_router_catch_up(&self) {
        let _ = self.actors.route(|reply| Query::WindowState(String::new(), reply)).await;
    }
}
