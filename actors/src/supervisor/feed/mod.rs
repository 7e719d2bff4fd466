//! The supervisor of a host that owns the CDP connection and feeds its frames in.

mod queue;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use actix::{Actor, ActorContext, Addr, AsyncContext, Context, Handler, Message};
use crossbeam_channel::Receiver;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

pub use queue::{Barrier, Feed, FeedSource};
use queue::{Item, Shared};

use super::{Ask, DeviceError, MAX_TARGETS, Outputs, TargetInfo};
use crate::cdp::SessionId;
use crate::cdp::dispatch::{Control, Dispatcher};
use crate::containment::contain;
use crate::coverage::{Cause, Notice, OpenGap};
use crate::session::Profile;
use crate::stats::SharedCounters;
use crate::window::DeviceClaim;
use crate::{TargetKind, clock};

pub const CLAIM: DeviceClaim = DeviceClaim::of_chromium(
    "feed",
    &["websocket_messages", "unreported_by_the_host", "webrtc_and_webtransport", "prerendered_pages"],
);

const NO_TARGET: &str = "the host has attached no target to the feed";

#[derive(Message)]
#[rtype(result = "()")]
enum Report {
    Attached(SessionId, TargetKind),
    Lost(SessionId),
    Dropped(u64),
    UnknownSession,
}

pub struct FeedSupervisor {
    source: FeedSource,
    outputs: Outputs,
    counters: SharedCounters,
    targets: BTreeMap<SessionId, TargetKind>,
    pump: Option<JoinHandle<()>>,
}

impl FeedSupervisor {
    pub fn new(source: FeedSource, outputs: Outputs, counters: SharedCounters) -> Self {
        Self { source, outputs, counters, targets: BTreeMap::new(), pump: None }
    }

    /// A feed with no target is out of reach and not empty, because nothing holds a new target until it is fed.
    fn report_presence(&self) {
        if self.targets.is_empty() {
            self.outputs.report_unreachable(NO_TARGET)
        } else {
            self.outputs.report_observed()
        }
    }

    fn barrier(&self, reply: oneshot::Sender<Vec<OpenGap>>) {
        let (barrier, passing) = self.source.feed.barrier();
        let mut causes = Vec::new();
        match &self.source.on_barrier {
            Some(on_barrier) => drop(contain("barrier", || on_barrier(barrier))),
            None => {
                causes.push(Cause::NoBarrier);
                barrier.reached();
            }
        }
        let (timeout, feed) = (self.outputs.limits.edge_timeout, self.source.feed.clone());
        let shared = self.source.shared.clone();
        let is_reached = async move {
            let is_reached = passing.await.is_ok();
            if !is_reached {
                // What the host has already fed still belongs before the edge.
                let (own, passing) = feed.barrier();
                own.reached();
                let _ = passing.await;
            }
            is_reached
        };
        actix::spawn(async move {
            if tokio::time::timeout(timeout, is_reached).await != Ok(true) {
                causes.push(Cause::NoAnswer);
            }
            if shared.missed_targets.load(SeqCst) > 0 {
                causes.push(Cause::TooManyTargets);
            }
            reply.send(causes.into_iter().map(|cause| OpenGap::new(cause, None, clock::now())).collect()).ok()
        });
    }
}

/// Moves the queue's items to the actors, in order.
async fn pump(
    queue: Receiver<Item>,
    shared: Arc<Shared>,
    mut dispatcher: Dispatcher,
    supervisor: Addr<FeedSupervisor>,
) {
    loop {
        let item = queue.try_recv().ok();
        // A drop is reported before any barrier that was queued after it.
        if shared.dropped.load(SeqCst) > 0 {
            let _ = supervisor.send(Report::Dropped(shared.dropped.swap(0, SeqCst))).await;
        }
        if !matches!(item, Some(Item::Frame(_))) {
            dispatcher.flush().await;
        }
        match item {
            Some(Item::Frame(frame)) => {
                shared.queued_bytes.fetch_sub(frame.len(), SeqCst);
                dispatcher.dispatch(&frame, None).await;
                if dispatcher.take_unrouted() {
                    let _ = supervisor.send(Report::UnknownSession).await;
                }
                tokio::task::coop::consume_budget().await;
            }
            Some(Item::Attached(session, kind)) => drop(supervisor.send(Report::Attached(session, kind)).await),
            Some(Item::Lost(session)) => drop(supervisor.send(Report::Lost(session)).await),
            Some(Item::Barrier(passed)) => drop(passed.send(())),
            None => shared.arrived.notified().await,
        }
    }
}

impl Actor for FeedSupervisor {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.report_presence();
        let dispatcher = self.outputs.dispatcher(context.address().recipient(), &[]);
        let FeedSource { queue, shared, .. } = &self.source;
        self.pump = Some(actix::spawn(pump(queue.clone(), shared.clone(), dispatcher, context.address())));
    }

    fn stopped(&mut self, _: &mut Context<Self>) {
        self.pump.iter().for_each(JoinHandle::abort);
    }
}

impl Handler<Report> for FeedSupervisor {
    type Result = ();

    fn handle(&mut self, report: Report, _: &mut Context<Self>) {
        let now = clock::now();
        match report {
            Report::Attached(..) if self.targets.len() >= MAX_TARGETS => {
                self.source.shared.missed_targets.fetch_add(1, SeqCst);
            }
            Report::Attached(session, kind) => {
                self.targets.insert(session.clone(), kind);
                self.outputs.observe(Profile::existing(session, kind, Some(now)));
                self.report_presence();
            }
            Report::Lost(session) => {
                self.outputs.forget(&session);
                self.outputs.report(Notice::Loss(OpenGap::new(
                    Cause::ReportedLost,
                    self.targets.remove(&session),
                    now,
                )));
                self.report_presence();
            }
            Report::UnknownSession => self.outputs.report(Notice::Gap(OpenGap::new(Cause::UnknownSession, None, now))),
            Report::Dropped(count) => {
                self.counters.lock().dropped_frames += count;
                self.outputs.report(Notice::Gap(OpenGap::new(Cause::QueueFull, None, now)));
            }
        }
    }
}

impl Handler<Control> for FeedSupervisor {
    type Result = ();

    fn handle(&mut self, control: Control, _: &mut Context<Self>) {
        if matches!(control, Control::Unreadable) {
            self.outputs.report_unreadable_frame();
        }
    }
}

impl Handler<Ask> for FeedSupervisor {
    type Result = ();

    fn handle(&mut self, ask: Ask, context: &mut Context<Self>) {
        match ask {
            Ask::Barrier(_, reply) => self.barrier(reply),
            Ask::Targets(reply) => {
                let info = |&kind| TargetInfo { kind, url: String::new(), devtools_url: None };
                let _ = reply.send(Ok(self.targets.values().map(info).collect()));
            }
            Ask::Link(_) => ask.refuse(&DeviceError::Absent { reason: "the host owns a feed's connection".into() }),
            Ask::Sessions(_)
            | Ask::Journal(_)
            | Ask::FollowTyping(_)
            | Ask::FollowStacks
            | Ask::ExpectStop(_)
            | Ask::FollowConsole => {}
            Ask::Shutdown(reply) => {
                context.stop();
                let _ = reply.send(());
            }
        }
    }
}
