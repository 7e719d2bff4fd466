//! One device's actors, and the order in which a window's edges go through them.

mod actors;
mod chosen_files;
mod edges;
mod finishing;
mod interception;
mod journal;
mod release;
mod trace;

use std::sync::Arc;

use actix::{Actor, Addr};
use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};

use actors::Actors;
use edges::{EdgeActor, EdgeRequest};
use interception::{Interceptor, Need};
use journal::JournalCanaries;
pub use journal::JournalHandle;

use crate::cdp::{Link, Taps};
use crate::content::canary::Named;
use crate::netlog::ReportedRequests;
use crate::router::{Input, Query, Router, WindowState};
use crate::stats::SharedCounters;
use crate::summary::{DEFAULT_TYPE_FIELD, Summary};
use crate::supervisor::absent::AbsentSupervisor;
use crate::supervisor::browser::BrowserSupervisor;
use crate::supervisor::feed::{self, FeedSupervisor};
use crate::supervisor::metro::{self, MetroSource, MetroSupervisor};
use crate::supervisor::{Ask, Attachment, Edge, Outputs};
use crate::window::{DeviceClaim, Labels, Mark, resolve_canaries, window_not_open};
use crate::window_spec::canary_values;
use crate::{BrowserSource, DeviceError, FeedSource, Limits, Stats, TargetInfo, WindowError, WindowSpec, clock};

/// Where a device's frames come from.
pub enum Source {
    Browser(BrowserSource),
    Metro(MetroSource),
    Feed(FeedSource),
    /// A device that could not be set up. Its windows are `unavailable`, for this reason.
    Absent {
        device: &'static str,
        reason: String,
    },
}

impl Source {
    fn claim(&self) -> DeviceClaim {
        match self {
            Self::Browser(browser) => browser.claim(),
            Self::Metro(_) => metro::CLAIM,
            Self::Feed(_) => feed::CLAIM,
            Self::Absent { device, .. } => DeviceClaim::new(device, &[]),
        }
    }
}

/// A handle to one device's actors.
#[derive(Clone)]
pub struct Pipeline {
    actors: Actors,
    edges: Addr<EdgeActor>,
    interceptor: Option<Addr<Interceptor>>,
    attachment: watch::Receiver<Attachment>,
    /// The canaries that each journal hides: those of the windows that start while it lives, or are open.
    hidden: Arc<Mutex<JournalCanaries>>,
}

impl Pipeline {
    /// Starts the actors on the current actix thread. Nothing is connected until it is needed.
    pub fn spawn(source: Source, limits: Limits) -> Self {
        let (counters, taps, claim) = (SharedCounters::default(), Taps::default(), source.claim());
        let reported = match &source {
            Source::Browser(browser) if browser.witness => {
                Some(ReportedRequests::new(browser.extension.clone()).with_marked_extension(browser.told_apart.clone()))
            }
            _ => None,
        };
        let router = Router::new(claim, reported, limits, counters.clone());
        let (payloads_wanted, router) = (router.payloads_wanted(), router.start());
        let outputs = Outputs::new(claim.device, router.clone(), limits, taps.clone(), payloads_wanted);
        let intercepts = matches!(&source, Source::Browser(browser) if browser.witness && browser.intercept);
        let attachment = outputs.attachment();
        let supervisor = match source {
            Source::Metro(source) => MetroSupervisor::new(source, outputs).start().recipient(),
            Source::Browser(source) => BrowserSupervisor::new(source, outputs).start().recipient(),
            Source::Feed(source) => FeedSupervisor::new(source, outputs, counters.clone()).start().recipient(),
            Source::Absent { reason, .. } => AbsentSupervisor::new(reason, &outputs).start().recipient(),
        };
        let actors = Actors { router, supervisor, limits, counters, taps };
        let interceptor = intercepts.then(|| Interceptor::new(actors.clone()).start());
        Self {
            interceptor,
            edges: EdgeActor::new(claim.has_witness, actors.clone()).start(),
            actors,
            attachment,
            hidden: Arc::default(),
        }
    }

    /// Returns once every owned target reports requests, and earlier ones are out of the way.
    pub async fn start(&self, spec: WindowSpec) -> Result<(), WindowError> {
        let began = clock::now();
        let spec = resolve_canaries(spec)?;
        self.actors.limits.check(&spec)?;
        self.actors.route(|reply| Query::Reserve(Labels::of(&spec), reply)).await??;
        self.hidden.lock().add(&spec.id, canary_values(&spec));
        if spec.origins {
            self.actors.supervisor.do_send(Ask::FollowStacks);
        }
        if let Some(interceptor) = self.interceptor.as_ref().filter(|_| spec.needs_unload_bodies()) {
            let (ready, intercepting) = oneshot::channel();
            let max_duration = self.actors.limits.max_duration_of(&spec);
            interceptor.do_send(Need::Begin { id: spec.id.clone(), max_duration, ready });
            // Without interception such a body is unread, which the summary then says.
            let _ = intercepting.await;
        }
        // The pages also report the files that their fields hold, so interception must be listening by now.
        if spec.typed {
            self.actors.supervisor.do_send(Ask::FollowTyping(spec.context()));
        }
        self.pass(|opened| EdgeRequest::Start { spec: Box::new(spec), opened }).await?;
        self.actors.counters.lock().edge_latency.record(clock::now() - began);
        Ok(())
    }

    /// Starts the window over a whole run, which is as large as the limits allow and takes marks.
    /// It has the id, protocols and canaries of `spec`.
    pub async fn start_run(&self, spec: WindowSpec) -> Result<(), WindowError> {
        let spec = spec.body_json_fields([DEFAULT_TYPE_FIELD]);
        let spec =
            spec.max_requests(self.actors.limits.max_requests).max_duration_ms(self.actors.limits.max_duration_ms);
        self.start(WindowSpec { spans_a_run: true, ..spec }).await
    }

    /// Puts a node's start or end on the timeline of a run's window, after every request made before the call.
    pub async fn mark(&self, id: String, mark: Mark) {
        // A target that does not answer here has its requests stamped late. The window's end decides if any are missing.
        self.actors.barrier(Edge::Mark).await;
        self.actors.router.do_send(Input::Mark { id, mark, at: clock::now() });
    }

    /// Takes the values of a window's `canaries_later`.
    pub async fn give_canaries(&self, id: &str, given: Named) -> Result<(), WindowError> {
        self.actors.route(|reply| Query::GiveCanaries(id.into(), given.clone(), reply)).await??;
        self.hidden.lock().add(id, given.iter().map(|(_, value)| value));
        Ok(())
    }

    /// Returns once every request made before the call is in the summary.
    pub async fn end(&self, id: &str) -> Result<Summary, WindowError> {
        let began = clock::now();
        let (window, not_open) = (id, || window_not_open(id));
        let id = window.to_owned();
        let state = self.actors.route(|reply| Query::WindowState(id.clone(), reply)).await?;
        let WindowState { has_expired, awaited } = state.ok_or_else(not_open)?;
        let summary = if has_expired {
            self.actors.route(|ended| Input::End { id, gaps: Vec::new(), ended }).await?
        } else {
            self.pass(|ended| EdgeRequest::End { id, ended }).await?
        };
        let summary = summary.ok_or_else(not_open)?;
        self.hidden.lock().handle_end(window);
        self.interceptor.iter().for_each(|interceptor| interceptor.do_send(Need::End { id: window.into() }));
        let summary = summary.await.map_err(|_| WindowError::Stopped)?;
        self.actors.counters.lock().edge_latency.record(clock::now() - began);
        awaited.map_or(Ok(summary), |name| Err(WindowError::CanaryNeverCame { name }))
    }

    async fn pass<T>(&self, edge: impl FnOnce(oneshot::Sender<T>) -> EdgeRequest) -> Result<T, WindowError> {
        let (reply, answer) = oneshot::channel();
        self.edges.do_send(edge(reply));
        answer.await.map_err(|_| WindowError::Stopped)
    }

    /// What would be observed. Enables nothing.
    pub async fn targets(&self) -> Result<Vec<TargetInfo>, DeviceError> {
        self.actors.supervise(Ask::Targets).await.unwrap_or(Err(DeviceError::Closed))
    }

    /// The device's one connection, which is made now if there is none.
    pub async fn link(&self) -> Result<Link, DeviceError> {
        self.actors.link().await
    }

    /// Lets go of every target and closes the connection.
    pub async fn shutdown(&self) {
        self.actors.supervise(Ask::Shutdown).await;
    }

    /// Begins collection without a window, for a client that wants the Network events themselves.
    pub async fn collect(&self) {
        self.actors.barrier(Edge::Start).await;
    }

    /// Has a mobile runtime send the events of its Runtime domain, before any command that is sent after this call.
    pub fn follow_console(&self) {
        self.actors.supervisor.do_send(Ask::FollowConsole);
    }

    pub fn attachment(&self) -> watch::Receiver<Attachment> {
        self.attachment.clone()
    }

    pub fn taps(&self) -> Taps {
        self.actors.taps.clone()
    }

    pub fn stats(&self) -> Stats {
        self.actors.counters.snapshot()
    }
}
