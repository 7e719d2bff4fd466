//! The addresses of one device's actors, and the questions that an edge asks them.

use actix::{Actor, Addr, Recipient};
use tokio::sync::oneshot;

use crate::cdp::{Link, Taps};
use crate::coverage::{Cause, OpenGap};
use crate::router::Router;
use crate::stats::SharedCounters;
use crate::supervisor::{Ask, Edge};
use crate::{DeviceError, Limits, WindowError, clock};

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

    pub async fn link(&self) -> Result<Link, DeviceError> {
        self.supervise(Ask::Link).await.unwrap_or(Err(DeviceError::Closed))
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
