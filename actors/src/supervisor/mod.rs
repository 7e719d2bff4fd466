//! Supervisors: each finds one device's targets, answers the barrier and reports loss.

pub mod absent;
pub mod browser;
pub mod feed;
pub mod metro;
mod outputs;

use std::time::Duration;

use actix::{Addr, Message};
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use crate::device_error::DeviceError;
pub use outputs::{Attachment, Outputs};

use crate::cdp::dispatch::Dispatcher;
use crate::cdp::socket::{Ending, Socket};
use crate::cdp::{Link, SessionId};
use crate::containment::contain_task;
use crate::coverage::OpenGap;
use crate::journal::JournalActor;
use crate::{Limits, TargetKind};

/// A session past this many is not observed, and opens a gap.
const MAX_TARGETS: usize = 1_024;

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

/// Reads a connection to its end. A panic on the way ends it like any other loss, so that it is made again.
async fn read_until_ended(socket: Socket, dispatcher: Dispatcher) -> Ending {
    let link = socket.link();
    let ending = contain_task("socket", socket.run(dispatcher)).await;
    link.close();
    ending.unwrap_or(Ending::Dropped)
}

/// A target that windows would observe.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TargetInfo {
    /// What kind of target it is.
    pub kind: TargetKind,
    /// Its URL, redacted as in a summary. A mobile app has its title here, and a feed's target has nothing.
    pub url: String,
    /// A link that opens DevTools on it.
    pub devtools_url: Option<String>,
}

/// What every kind of supervisor answers.
#[derive(Message)]
#[rtype(result = "()")]
pub enum Ask {
    /// Answered once every request made so far is with the router, with a gap for each target that cannot say so.
    /// The first one begins collection.
    Barrier(Edge, oneshot::Sender<Vec<OpenGap>>),
    Targets(oneshot::Sender<Result<Vec<TargetInfo>, DeviceError>>),
    Link(oneshot::Sender<Result<Link, DeviceError>>),
    /// The sessions of the owned targets that run. Only a connected browser answers.
    Sessions(oneshot::Sender<Vec<SessionId>>),
    Journal(JournalAsk),
    /// From now on a browser's pages report what is typed. They have reported what their fields hold by the next barrier.
    /// With a browser context, only its pages do.
    FollowTyping(Option<crate::restriction::ContextId>),
    /// From now on a browser's targets report the whole stack of each request.
    FollowStacks,
    /// netproof itself is about to stop the service worker with this target id.
    ExpectStop(String),
    /// From now on a mobile runtime sends the events of its Runtime domain.
    FollowConsole,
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
            Self::Sessions(_)
            | Self::Journal(_)
            | Self::FollowTyping(_)
            | Self::FollowStacks
            | Self::ExpectStop(_)
            | Self::FollowConsole => {}
            Self::Shutdown(reply) => drop(reply.send(())),
        }
    }
}
