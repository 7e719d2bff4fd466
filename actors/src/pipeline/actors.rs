//! The addresses of one device's actors, and the questions that an edge asks them.

use std::time::{Duration, Instant};

use actix::{Actor, Addr, Recipient};
use tokio::sync::oneshot;

use crate::cdp::{Link, Taps};
use crate::coverage::{Cause, LogFailure, Notice, OpenGap};
use crate::router::{Input, Query, Router};
use crate::stats::SharedCounters;
use crate::supervisor::{Ask, Edge};
use crate::{DeviceError, Limits, WindowError, clock};

/// On a busy machine a page unloads late. Chromium gives no sign of when it has, so the wait for its last request grows
/// by this many times what a barrier took, which is about a millisecond on an idle one.
const TAIL_PER_BARRIER: u32 = 10;
const MAX_EXTRA_TAIL: Duration = Duration::from_millis(1_500);

#[derive(Clone)]
pub struct Actors {
    pub router: Addr<Router>,
    pub supervisor: Recipient<Ask>,
    pub limits: Limits,
    pub counters: SharedCounters,
    pub taps: Taps,
}

impl Actors {
    pub fn is_alive(&self) -> bool {
        self.supervisor.connected()
    }

    pub fn open_windows(&self) -> usize {
        self.counters.lock().open_windows.len()
    }

    pub fn requests(&self) -> u64 {
        self.counters.lock().requests
    }

    pub fn testify_blind(&self, failure: LogFailure) {
        self.router.do_send(Input::Notice(Notice::LogCoverage(Err(failure))));
    }

    pub async fn link(&self) -> Result<Link, DeviceError> {
        self.supervise(Ask::Link).await.unwrap_or(Err(DeviceError::Closed))
    }

    /// When the last request of the latest unload is, or was, out of the way.
    pub async fn calm_at(&self, ignore_unload: bool, barrier_took: Duration) -> Option<Instant> {
        let when_idle = self.route(|reply| Query::CalmAt { ignore_unload, reply }).await.ok()??;
        Some(when_idle + (barrier_took * TAIL_PER_BARRIER).min(MAX_EXTRA_TAIL))
    }

    /// The barrier of a start, which also waits out the last requests of an earlier unload.
    pub async fn calm_barrier(&self, ignore_unload: bool) -> Vec<OpenGap> {
        let began = clock::now();
        let gaps = self.barrier(Edge::Start).await;
        match self.calm_at(ignore_unload, clock::now() - began).await {
            Some(calm_at) if calm_at > clock::now() && gaps.is_empty() => {
                tokio::time::sleep_until(calm_at.into()).await;
                self.barrier(Edge::Start).await
            }
            _ => gaps,
        }
    }

    pub async fn barrier(&self, edge: Edge) -> Vec<OpenGap> {
        let gaps = self.supervise(|reply| Ask::Barrier(edge, reply)).await;
        gaps.unwrap_or_else(|| vec![OpenGap::new(Cause::Disconnected, None, clock::now())])
    }

    pub async fn supervise<T>(&self, ask: impl FnOnce(oneshot::Sender<T>) -> Ask) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        self.supervisor.do_send(ask(reply));
        answer.await.ok()
    }

    pub async fn route<T, M>(&self, message: impl FnOnce(oneshot::Sender<T>) -> M) -> Result<T, WindowError>
    where
        M: actix::Message<Result = ()> + Send + 'static,
        Router: actix::Handler<M> + Actor<Context = actix::Context<Router>>,
    {
        let (reply, answer) = oneshot::channel();
        self.router.do_send(message(reply));
        answer.await.map_err(|_| WindowError::Stopped)
    }
}
