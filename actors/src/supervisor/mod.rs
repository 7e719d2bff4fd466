//! Supervisors: each finds one device's targets, decides which are owned, answers the barrier and reports loss.

pub mod absent;
pub mod browser;
pub mod feed;
pub mod metro;

use std::time::Duration;

use actix::{Actor, Addr, Message, Recipient};
use serde::{Deserialize, Serialize};
use tokio::sync::{oneshot, watch};

use crate::cdp::dispatch::{Control, Dispatcher, Route, Routes};
use crate::cdp::{Link, SessionId, Taps};
use crate::coverage::{Doubt, Notice, Presence};
use crate::journal::JournalActor;
use crate::router::{Input, Router};
use crate::target::{Profile, Target};
use crate::{Limits, TargetKind, clock};

/// A session past this many is not observed, and opens a gap.
const MAX_TARGETS: usize = 1_024;

/// Why a device cannot be talked to.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceError {
    /// Nothing usable answers at the address.
    #[error("cannot reach a debugger at {address}: {cause}; check that it is running and that the address is right")]
    #[non_exhaustive]
    Unreachable {
        /// The host and port.
        address: String,
        /// What went wrong.
        cause: String,
    },
    /// There is no connection to make.
    #[error("{reason}")]
    #[non_exhaustive]
    Absent {
        /// Why there is none.
        reason: String,
    },
    /// No connected device is the one that was asked for.
    #[error("{}", no_such_device(.candidates))]
    #[non_exhaustive]
    NoSuchDevice {
        /// The devices that are connected.
        candidates: Vec<String>,
    },
    /// More than one device could be meant.
    #[error("several devices could be meant; choose one with --device: {}", .candidates.join(", "))]
    #[non_exhaustive]
    Ambiguous {
        /// The devices that are connected.
        candidates: Vec<String>,
    },
    /// The observer was closed.
    #[error("the observer was closed")]
    Closed,
}

/// A function, since a constructor would be part of the public surface.
pub fn absent_device(reason: String) -> DeviceError {
    DeviceError::Absent { reason }
}

fn no_such_device(candidates: &[String]) -> String {
    match candidates {
        [] => "no device is connected to Metro; start a debug build of the app".into(),
        _ => format!("no such device is connected to Metro; it has {}", candidates.join(", ")),
    }
}

/// Whether a device has a connection, and how many it has had.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Attachment {
    pub generation: u64,
    pub ready: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edge {
    Start,
    /// Between two nodes of a run.
    Mark,
    End,
}

/// The pauses between attempts to reconnect.
#[derive(Default)]
struct Backoff(Duration);

impl Backoff {
    fn next(&mut self, limits: &Limits) -> Duration {
        self.0 = (self.0 * 2).max(Duration::from_millis(25)).min(limits.max_reconnect_delay);
        self.0
    }
}

/// A target that windows would observe.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TargetInfo {
    /// What kind of target it is.
    pub kind: TargetKind,
    /// Its URL, redacted as in a summary.
    pub url: String,
    /// A link that opens DevTools on it.
    pub devtools_url: Option<String>,
}

/// What every kind of supervisor answers.
#[derive(Message)]
#[rtype(result = "()")]
pub enum Ask {
    /// Answered once every request made so far is with the router, with a doubt for each target that cannot say so.
    /// The first one begins collection.
    Barrier(Edge, oneshot::Sender<Vec<Doubt>>),
    Targets(oneshot::Sender<Result<Vec<TargetInfo>, DeviceError>>),
    Link(oneshot::Sender<Result<Link, DeviceError>>),
    Journal(JournalAsk),
    Shutdown(oneshot::Sender<()>),
}

/// Only a browser answers these. Any other supervisor drops them.
pub enum JournalAsk {
    Begin(oneshot::Sender<()>),
    /// Answered with the tab's session.
    Own {
        journal: Addr<JournalActor>,
        tab: String,
        reply: oneshot::Sender<SessionId>,
    },
    Sessions(Addr<JournalActor>, oneshot::Sender<(Link, Vec<SessionId>)>),
}

impl Ask {
    /// The answer of a device that is out of reach. Its presence says why, so a barrier has nothing to add.
    fn refuse(self, error: &DeviceError) {
        match self {
            Self::Barrier(_, reply) => drop(reply.send(Vec::new())),
            Self::Targets(reply) => drop(reply.send(Err(error.clone()))),
            Self::Link(reply) => drop(reply.send(Err(error.clone()))),
            Self::Journal(_) => {}
            Self::Shutdown(reply) => drop(reply.send(())),
        }
    }
}

/// A supervisor's ties to the rest of its pipeline.
pub struct Wiring {
    router: Addr<Router>,
    routes: Routes,
    taps: Taps,
    limits: Limits,
    attachment: watch::Sender<Attachment>,
    span: tracing::Span,
}

impl Wiring {
    pub fn new(device: &'static str, router: Addr<Router>, limits: Limits, taps: Taps) -> Self {
        Self {
            router,
            routes: Routes::default(),
            taps,
            limits,
            attachment: watch::Sender::default(),
            span: tracing::debug_span!("device", kind = device),
        }
    }

    pub fn attachment(&self) -> watch::Receiver<Attachment> {
        self.attachment.subscribe()
    }

    fn announce(&self, ready: bool) {
        self.attachment.send_modify(|now| *now = Attachment { generation: now.generation + u64::from(ready), ready });
    }

    fn report_observed(&self) {
        self.report(Notice::Presence(Presence::Observed, clock::now()));
    }

    fn report_unreachable(&self, why: impl ToString) {
        self.report(Notice::Presence(Presence::Unreachable(why.to_string().into()), clock::now()));
    }

    fn dispatcher(&self, supervisor: Recipient<Control>, lifecycle: &'static [&'static str]) -> Dispatcher {
        Dispatcher::new(self.routes.clone(), supervisor, lifecycle, self.taps.clone())
    }

    fn report(&self, notice: Notice) {
        tracing::debug!(parent: &self.span, notice = ?notice, "coverage");
        self.router.do_send(Input::Notice(notice));
    }

    /// Starts a target actor for the session, or tells the one that there is.
    fn observe(&self, profile: Profile) {
        let _entered = self.span.enter();
        let mut routes = self.routes.borrow_mut();
        let wants_data = profile.keeper.is_some();
        if let Some(route) = routes.get_mut(&profile.session) {
            route.wants_data = wants_data;
            return route.target.do_send(profile);
        }
        let session = profile.session.clone();
        let target = Target::new(profile, self.limits.max_body_bytes, self.router.clone()).start();
        routes.insert(session, Route { target, wants_data });
    }

    fn forget(&self, session: &str) {
        self.routes.borrow_mut().remove(session);
    }

    fn forget_all(&self) {
        self.routes.borrow_mut().clear();
    }
}
