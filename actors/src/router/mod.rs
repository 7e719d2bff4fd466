//! The router: the one ordered path from a device's targets to its windows. Raw text ends here.
//!
//! Its mailbox and the windows' stay short without a limit of their own. All actors share one thread and run in the
//! order in which they were woken, so a batch has passed through them before the socket is read much further.

mod backlog;
mod bodies;
mod flights;
mod slots;
mod traffic;
mod witnessed;

use std::time::{Duration, Instant};

use actix::{Actor, AsyncContext, Context, Handler, Message, SpawnHandle};
use tokio::sync::oneshot;

use backlog::Backlog;
use bodies::Bodies;
use slots::Slots;
pub use slots::Standing;
use traffic::Traffic;

use crate::containment::contain;
use crate::coverage::{Cause, Doubt, Notice};
use crate::request::Body;
use crate::stats::Meter;
use crate::summary::Summary;
use crate::target::{Event, Events, RequestKey};
use crate::window::{Claim, Delivery, Mark};
use crate::witness::{Cut, Sightings};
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
    Open { spec: WindowSpec, doubts: Vec<Doubt>, opened: oneshot::Sender<()> },
    End { id: String, doubts: Vec<Doubt>, ended: oneshot::Sender<Option<oneshot::Receiver<Summary>>> },
    Mark { id: String, mark: Mark, at: Instant },
    Download(String, Instant),
    Cut(Box<Cut>),
    Expire(Instant),
}

/// What is answered out of turn.
#[derive(Message)]
#[rtype(result = "()")]
pub enum Query {
    Reserve(String, oneshot::Sender<Result<(), WindowError>>),
    CalmAt { ignore_unload: bool, reply: oneshot::Sender<Option<Instant>> },
    Standing(String, oneshot::Sender<Option<Standing>>),
}

#[derive(Message)]
#[rtype(result = "()")]
struct Fetched(RequestKey, Body);

pub struct Router {
    slots: Slots,
    traffic: Traffic,
    bodies: Bodies,
    backlog: Backlog,
    expiry_timer: Option<SpawnHandle>,
    is_ticking: bool,
    limits: Limits,
    meter: Meter,
}

impl Router {
    pub fn new(claim: Claim, sightings: Option<Sightings>, limits: Limits, meter: Meter) -> Self {
        Self {
            slots: Slots::new(claim, limits, meter.clone()),
            traffic: Traffic::new(sightings),
            bodies: Bodies::new(limits.max_body_bytes),
            backlog: Backlog::default(),
            expiry_timer: None,
            is_ticking: false,
            limits,
            meter,
        }
    }

    /// Starts on the bodies that a batch needs, so that they are fetched side by side.
    fn preview(&mut self, batch: &Events) {
        for event in &batch.events {
            match event {
                Event::Request(key, request) => {
                    if let Body::Withheld(id) = &request.body
                        && self.slots.sieve.wants_body(&request.method, &request.url)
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
                    self.traffic.reset();
                    self.slots.notify(Notice::Doubt(Doubt::new(Cause::ActorPanicked, None, batch.at)));
                    return None;
                }
                return (!batch.events.is_empty()).then_some(Input::Events(batch));
            }
            Input::Notice(notice) => {
                if matches!(notice, Notice::Loss(_)) {
                    self.traffic.handle_loss();
                }
                self.slots.notify(notice);
                return None;
            }
            Input::Open { spec, doubts, opened } => {
                self.slots.release(spec.id());
                self.slots.open(spec, doubts, clock::now());
                let _ = opened.send(());
            }
            Input::End { id, doubts, ended } => drop(ended.send(self.slots.end(&id, doubts, clock::now()))),
            Input::Mark { id, mark, at } => self.slots.mark(&id, mark, at),
            Input::Download(url, at) => {
                self.traffic.sightings.iter_mut().for_each(|seen| seen.expect_download(&url, at))
            }
            Input::Cut(cut) => {
                let sightings = self.traffic.sightings.as_mut()?;
                match contain("router", || witnessed::delivery(*cut, sightings, &self.slots.sieve)) {
                    Some(delivery) => self.slots.deliver(delivery),
                    None => self.slots.notify(Notice::Doubt(Doubt::new(Cause::ActorPanicked, None, clock::now()))),
                }
            }
            Input::Expire(now) => self.slots.expire(now),
        }
        self.watch_expiry(context);
        None
    }

    /// Takes events from the front of `batch` until one has to wait.
    fn route(&mut self, batch: &mut Events) {
        let mut delivery = Delivery { records: Vec::with_capacity(batch.events.len() / 3), ..Delivery::default() };
        let mut counters = self.meter.lock();
        let wall_clock = clock::since_epoch().as_secs_f64();
        while let Some(mut event) = batch.events.pop_front() {
            if let Event::Request(key, request) = &mut event {
                if let Body::Withheld(id) = &request.body
                    && self.slots.sieve.wants_body(&request.method, &request.url)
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
            self.traffic.handle_event(event, &batch.from, batch.at, &self.slots.sieve, &mut delivery);
        }
        counters.requests += delivery.requests;
        counters.unanswered_requests = self.traffic.unanswered();
        drop(counters);
        self.slots.deliver(delivery);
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
            actix::spawn(async move { router.do_send(Fetched(fetch.key, fetch.run(limits).await)) });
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
        self.expiry_timer = self.slots.next_expiry().map(|expires| {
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
            && self.slots.sieve.reads_bodies()
        {
            self.preview(batch);
        }
        if !self.backlog.is_empty() {
            self.backlog.push_back(input);
            self.work_off_backlog(context);
        } else if let Some(waiting) = self.act(input, context) {
            self.backlog.push_front(waiting);
            self.await_bodies(context);
        }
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
            Query::Reserve(id, reply) => drop(reply.send(self.slots.reserve(id))),
            Query::CalmAt { ignore_unload, reply } => drop(reply.send(self.slots.calm_at(ignore_unload))),
            Query::Standing(id, reply) => drop(reply.send(self.slots.standing(&id))),
        }
    }
}
