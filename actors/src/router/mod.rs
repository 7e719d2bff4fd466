//! The router: the one ordered path from a device's targets to its windows. Raw text ends here.
//!
//! Its mailbox and the windows' stay short without a limit of their own. All actors share one thread and run in the
//! order in which they were woken, so a batch has passed through them before the socket is read much further.

mod backlog;
mod bodies;
mod gaps;
mod headers;
mod recent;
mod sockets;
mod tracker;
mod windows;
mod witnessed;

use std::time::{Duration, Instant};

use actix::{Actor, AsyncContext, Context, Handler, Message, SpawnHandle};
use tokio::sync::oneshot;

use backlog::Backlog;
use bodies::Bodies;
use tracker::RequestTracker;
pub use windows::WindowState;
use windows::Windows;

use crate::cdp::RequestKey;
use crate::containment::contain;
use crate::content::canary::Named;
use crate::coverage::{Cause, Notice, OpenGap};
use crate::message::Body;
use crate::netlog::{ExtensionSign, InterceptedBody, ReportedRequests, Segment};
use crate::restriction::ContextId;
use crate::session::{Event, Events, PayloadsWanted};
use crate::stats::SharedCounters;
use crate::summary::Summary;
use crate::window::{Delivery, DeviceClaim, Finishing, Labels, Mark, Update};
use crate::{Limits, WindowError, WindowSpec, clock};

/// Past this many bodies on their way, the oldest is no longer waited for.
const MAX_WANTED_BODIES: usize = 1_024;
/// How often a wait for a body is looked at again.
const BODY_TICK: Duration = Duration::from_millis(100);

/// What reaches the windows in the order in which it reached the router.
#[derive(Message)]
#[rtype(result = "()")]
pub enum Input {
    Events(Events),
    Notice(Notice),
    Open {
        spec: Box<WindowSpec>,
        gaps: Vec<OpenGap>,
        opened: oneshot::Sender<()>,
    },
    End {
        id: String,
        gaps: Vec<OpenGap>,
        ended: oneshot::Sender<Option<oneshot::Receiver<Summary>>>,
    },
    Mark {
        id: String,
        mark: Mark,
        at: Instant,
    },
    Finishing(String, Finishing, Instant),
    StopTaking(String, Instant),
    Download(String, Instant),
    Sign(ExtensionSign),
    Intercepted(Box<InterceptedBody>),
    /// The URL of an intercepted request, and its headers that the network log leaves out.
    Credentials(String, Vec<String>),
    /// What the listener in a page of this context said of a field.
    Typing(String, Option<ContextId>),
    Segment(Box<Segment>),
    Unsettled(oneshot::Sender<Unsettled>),
    Expire(Instant),
}

/// What may still put a request on the network.
#[derive(Default)]
pub struct Unsettled {
    /// The device's latest gap of each kind that the network log can close.
    pub gaps: Vec<OpenGap>,
    /// When the oldest request was reported that is likely to go out any moment now.
    pub oldest_unsent: Option<Instant>,
}

/// What is answered out of turn.
#[derive(Message)]
#[rtype(result = "()")]
pub enum Query {
    Reserve(Labels, oneshot::Sender<Result<(), WindowError>>),
    WindowState(String, oneshot::Sender<Option<WindowState>>),
    GiveCanaries(String, Named, oneshot::Sender<Result<(), WindowError>>),
    OldestWaitingUpload(oneshot::Sender<Option<Instant>>),
}

#[derive(Message)]
#[rtype(result = "()")]
struct Fetched(RequestKey, Body);

pub struct Router {
    windows: Windows,
    tracker: RequestTracker,
    bodies: Bodies,
    backlog: Backlog,
    expiry_timer: Option<SpawnHandle>,
    is_ticking: bool,
    limits: Limits,
    counters: SharedCounters,
}

impl Router {
    pub fn new(
        claim: DeviceClaim,
        reported: Option<ReportedRequests>,
        limits: Limits,
        counters: SharedCounters,
    ) -> Self {
        Self {
            windows: Windows::new(claim, limits, counters.clone()),
            tracker: RequestTracker::new(reported),
            bodies: Bodies::new(limits.max_body_bytes),
            backlog: Backlog::default(),
            expiry_timer: None,
            is_ticking: false,
            limits,
            counters,
        }
    }

    pub fn payloads_wanted(&self) -> PayloadsWanted {
        self.windows.payloads_wanted.clone()
    }

    /// Starts on the bodies that a batch needs, so that they are fetched side by side.
    fn preview(&mut self, batch: &Events) {
        for event in &batch.events {
            match event {
                Event::Request(key, request) => {
                    if let Body::Withheld(id) = &request.body
                        && self.windows.reader.wants_body(&request.method, &request.url)
                    {
                        self.bodies.want(*key, id, &batch.from, batch.at);
                    }
                }
                _ => self.bodies.preview(event),
            }
        }
    }

    /// Acts on an input, or gives back the part of it that has to wait for a body.
    fn act(&mut self, input: Input, context: &mut Context<Self>) -> Option<Input> {
        match input {
            Input::Events(mut batch) => {
                if contain("router", || self.route(&mut batch)).is_none() {
                    self.tracker.reset();
                    self.windows.notify(Notice::Gap(OpenGap::new(Cause::ActorPanicked, None, batch.at)));
                    return None;
                }
                return (!batch.events.is_empty()).then_some(Input::Events(batch));
            }
            Input::Notice(notice) => {
                if matches!(notice, Notice::Loss(_)) {
                    self.tracker.handle_loss();
                }
                let message_of_unload = match &notice {
                    Notice::Gap(gap) if gap.cause.is_unload() && self.windows.reader.reads_bodies() => {
                        self.tracker.sockets.message_of_unload(gap.from, &self.windows.reader)
                    }
                    _ => None,
                };
                let context = if let Notice::Gap(gap) = &notice { gap.context } else { None };
                self.windows.deliver(Delivery {
                    context,
                    notices: vec![notice],
                    message_of_unload,
                    ..Delivery::default()
                });
                return None;
            }
            Input::Unsettled(reply) => {
                let reported = self.tracker.reported.as_ref();
                let oldest_unsent = reported.and_then(|reported| reported.oldest_about_to_be_sent(clock::now()));
                let _ = reply.send(Unsettled { gaps: self.windows.recent_gaps.latest.clone(), oldest_unsent });
                return None;
            }
            Input::Open { spec, gaps, opened } => {
                self.windows.release(spec.id());
                self.windows.open(*spec, gaps, clock::now());
                let _ = opened.send(());
            }
            Input::End { id, gaps, ended } => drop(ended.send(self.windows.end(&id, gaps, clock::now()))),
            Input::Mark { id, mark, at } => self.windows.tell(&id, Update::Mark(mark, at)),
            Input::StopTaking(id, at) => self.windows.tell(&id, Update::StopTaking(at)),
            Input::Finishing(id, step, at) => self.windows.note_finishing(&id, step, at),
            Input::Download(url, at) => {
                self.tracker.reported.iter_mut().for_each(|seen| seen.expect_download(&url, at))
            }
            Input::Sign(sign) => {
                if let Some(reported) = &mut self.tracker.reported {
                    reported.handle_sign(sign, clock::now());
                }
            }
            Input::Intercepted(body) => {
                self.tracker.handle_intercepted(*body);
                return None;
            }
            Input::Credentials(url, values) => {
                if self.windows.reader.canaries.windows != 0 {
                    self.tracker.credentials.add(&url, values, clock::now());
                }
                return None;
            }
            Input::Typing(report, from) => {
                self.windows.handle_typing(&report, from);
                return None;
            }
            Input::Segment(segment) => {
                let gaps = self.windows.recent_gaps.take_for_segment(segment.cut_at);
                match contain("router", || {
                    witnessed::delivery(*segment, &gaps, &mut self.tracker, &self.windows.reader)
                }) {
                    Some(delivery) => self.windows.deliver(delivery),
                    None => self.windows.notify(Notice::Gap(OpenGap::new(Cause::ActorPanicked, None, clock::now()))),
                }
            }
            Input::Expire(now) => self.windows.expire(now),
        }
        self.watch_expiry(context);
        None
    }

    /// Takes events from the front of `batch` until one has to wait.
    fn route(&mut self, batch: &mut Events) {
        let records = Vec::with_capacity(batch.events.len() / 3);
        let mut delivery = Delivery { context: batch.from.context, records, ..Delivery::default() };
        let mut counters = self.counters.lock();
        let wall_clock = clock::since_epoch().as_secs_f64();
        while let Some(mut event) = batch.events.pop_front() {
            if let Event::Request(key, request) = &mut event {
                if let Body::Withheld(id) = &request.body
                    && self.windows.reader.wants_body(&request.method, &request.url)
                {
                    self.bodies.want(*key, id, &batch.from, batch.at);
                    let is_crowded = self.backlog.is_full() || self.bodies.len() > MAX_WANTED_BODIES;
                    let out_of_time = is_crowded || clock::now() >= batch.at + self.limits.edge_timeout;
                    let Some(body) = self.bodies.take(*key, out_of_time) else {
                        batch.events.push_front(event);
                        break;
                    };
                    request.body = body;
                }
                if let Some(age) =
                    request.wall_time.and_then(|made| Duration::try_from_secs_f64(wall_clock - made).ok())
                {
                    counters.request_latency.record(age);
                }
            }
            self.tracker.handle_event(event, &batch.from, batch.at, &self.windows.reader, &mut delivery);
        }
        counters.requests += delivery.requests;
        counters.unanswered_requests = self.tracker.unanswered();
        drop(counters);
        self.windows.deliver(delivery);
    }

    fn work_off_backlog(&mut self, context: &mut Context<Self>) {
        while let Some(input) = self.backlog.pop() {
            if let Some(waiting) = self.act(input, context) {
                self.backlog.push_front(waiting);
                return self.await_bodies(context);
            }
        }
        self.bodies.clear();
    }

    fn await_bodies(&mut self, context: &mut Context<Self>) {
        while let Some(fetch) = self.bodies.poll_fetch() {
            let (router, limits) = (context.address(), self.limits);
            // Asked for a body, the device leaves out its files. Interception has them.
            match self.tracker.intercepted.body_of(fetch.key) {
                Some(body) => router.do_send(Fetched(fetch.key, body.clone())),
                None => drop(actix::spawn(async move { router.do_send(Fetched(fetch.key, fetch.run(limits).await)) })),
            }
        }
        if !std::mem::replace(&mut self.is_ticking, true) {
            context.run_later(BODY_TICK, |router, context| {
                router.is_ticking = false;
                router.bodies.handle_timeout(clock::now());
                router.work_off_backlog(context);
            });
        }
    }

    fn watch_expiry(&mut self, context: &mut Context<Self>) {
        if let Some(timer) = self.expiry_timer.take() {
            context.cancel_future(timer);
        }
        self.expiry_timer = self.windows.next_expiry().map(|expires| {
            let wait = expires.saturating_duration_since(clock::now());
            context.run_later(wait, move |router, context| router.handle(Input::Expire(expires), context))
        });
    }
}

impl Actor for Router {
    type Context = Context<Self>;
}

impl Handler<Input> for Router {
    type Result = ();

    fn handle(&mut self, input: Input, context: &mut Context<Self>) {
        if let Input::Events(batch) = &input
            && self.windows.reader.reads_bodies()
        {
            self.preview(batch);
        }
        // An intercepted body may be the one that the backlog waits for.
        if !self.backlog.is_empty() && !matches!(input, Input::Intercepted(_)) {
            self.backlog.push_back(input);
            self.work_off_backlog(context);
        } else if let Some(waiting) = self.act(input, context) {
            self.backlog.push_front(waiting);
            self.await_bodies(context);
        }
    }
}

impl Handler<Events> for Router {
    type Result = ();

    fn handle(&mut self, events: Events, context: &mut Context<Self>) {
        self.handle(Input::Events(events), context);
    }
}

impl Handler<Fetched> for Router {
    type Result = ();

    fn handle(&mut self, Fetched(key, body): Fetched, context: &mut Context<Self>) {
        self.bodies.handle_fetched(key, body);
        self.work_off_backlog(context);
    }
}

impl Handler<Query> for Router {
    type Result = ();

    fn handle(&mut self, query: Query, _: &mut Context<Self>) {
        match query {
            Query::Reserve(labels, reply) => drop(reply.send(self.windows.reserve(labels))),
            Query::WindowState(id, reply) => drop(reply.send(self.windows.state_of(&id))),
            Query::GiveCanaries(id, given, reply) => drop(reply.send(self.windows.give_canaries(&id, &given))),
            Query::OldestWaitingUpload(reply) => {
                let _ = reply.send(self.tracker.reported.as_ref().and_then(ReportedRequests::oldest_waiting_upload));
            }
        }
    }
}
