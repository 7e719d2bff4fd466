//! Hands each frame to the actor that it concerns, in the order of arrival.
//!
//! The dispatcher waits for one actor to take its frames before it turns to the next. That keeps one order across all
//! targets, and it bounds every mailbox, which actix does not.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use actix::{Message, Recipient};
use parking_lot::Mutex;
use serde_json::Value;

use super::network::Topic;
use super::{Envelope, Frames, Link, SessionId};
use crate::clock;
use crate::containment::contain;

/// What a supervisor gets from its connection.
#[derive(Message)]
#[rtype(result = "()")]
pub enum Control {
    Event { method: &'static str, session: SessionId, params: Value },
    Reply { id: i64, frame: Value },
    Unreadable,
}

#[derive(Clone)]
pub struct Route {
    pub target: Recipient<Frames>,
    /// Only a journal needs `Network.dataReceived`.
    pub wants_data: bool,
}

/// The target actor of each session. The supervisor writes it and the dispatcher reads it.
pub type Routes = Rc<RefCell<foldhash::HashMap<SessionId, Route>>>;

type Tap = Box<dyn FnMut(&Envelope<'_>, &str) -> bool + Send>;

/// Listeners to a device's raw events, which outlive any one connection.
#[derive(Clone, Default)]
pub struct Taps(Arc<(AtomicBool, Mutex<Vec<Tap>>)>);

impl Taps {
    /// Calls `tap` with every event until it returns false or panics. It runs on the actor thread and must not block.
    pub fn add(&self, tap: impl FnMut(&Envelope<'_>, &str) -> bool + Send + 'static) {
        let (any, taps) = &*self.0;
        let mut taps = taps.lock();
        taps.push(Box::new(tap));
        any.store(true, Relaxed);
    }

    #[inline]
    fn offer(&self, envelope: &Envelope<'_>, frame: &str) {
        let (any, taps) = &*self.0;
        if any.load(Relaxed) {
            let mut taps = taps.lock();
            taps.retain_mut(|tap| contain("tap", || tap(envelope, frame)).unwrap_or(false));
            any.store(!taps.is_empty(), Relaxed);
        }
    }
}

struct Batch {
    session: SessionId,
    route: Route,
    frames: Frames,
}

impl Batch {
    #[inline]
    fn push(&mut self, topic: Topic, frame: &str) {
        if topic != Topic::Data || self.route.wants_data {
            self.frames.push(topic, frame);
        }
    }
}

pub struct Dispatcher {
    routes: Routes,
    supervisor: Recipient<Control>,
    /// The events that the supervisor wants.
    lifecycle: &'static [&'static str],
    taps: Taps,
    batch: Option<Batch>,
    has_unrouted: bool,
}

impl Dispatcher {
    pub fn new(routes: Routes, supervisor: Recipient<Control>, lifecycle: &'static [&'static str], taps: Taps) -> Self {
        Self { routes, supervisor, lifecycle, taps, batch: None, has_unrouted: false }
    }

    pub async fn dispatch(&mut self, frame: &str, link: Option<&Link>) {
        let Ok(envelope) = Envelope::of(frame) else { return self.report_unreadable().await };
        if let Some(id) = envelope.id {
            self.flush().await;
            if link.is_some_and(|link| !link.complete(id, frame)) {
                let reply = super::parse(frame).map_or(Control::Unreadable, |frame| Control::Reply { id, frame });
                self.tell_supervisor(reply).await;
            }
            return;
        }
        self.taps.offer(&envelope, frame);
        if let Some(topic) = Topic::of(&envelope.method) {
            let fits = |batch: &Batch| batch.session == envelope.session && !batch.frames.is_full();
            if !self.batch.as_ref().is_some_and(fits) {
                let follows_full = self.batch.as_ref().is_some_and(|batch| batch.frames.is_full());
                self.flush().await;
                self.batch = self.new_batch(&envelope.session, follows_full);
            }
            match &mut self.batch {
                Some(batch) => batch.push(topic, frame),
                None => self.has_unrouted |= topic != Topic::Script,
            }
        } else if let Some(&method) = self.lifecycle.iter().find(|wanted| **wanted == envelope.method) {
            let event = super::parse(frame).map_or(Control::Unreadable, |mut event| Control::Event {
                method,
                session: envelope.session.into(),
                params: event["params"].take(),
            });
            self.tell_supervisor(event).await;
        }
    }

    /// Whether a Network frame had no target actor, since this was last asked. That is a loss only for a feed: on
    /// netproof's own connection a session has its actor before it is enabled, and any other is the page driver's.
    pub fn take_unrouted(&mut self) -> bool {
        std::mem::take(&mut self.has_unrouted)
    }

    fn new_batch(&self, session: &str, follows_full: bool) -> Option<Batch> {
        let route = self.routes.borrow().get(session)?.clone();
        Some(Batch { session: session.into(), route, frames: Frames::new(clock::now(), follows_full) })
    }

    /// Returns once the target actor has passed on everything dispatched so far.
    pub async fn flush(&mut self) {
        if let Some(Batch { route, frames, .. }) = self.batch.take()
            && frames.len() > 0
            && route.target.send(frames).await.is_err()
        {
            let _ = self.supervisor.send(Control::Unreadable).await;
        }
    }

    pub async fn report_unreadable(&mut self) {
        self.tell_supervisor(Control::Unreadable).await;
    }

    async fn tell_supervisor(&mut self, control: Control) {
        self.flush().await;
        let _ = self.supervisor.send(control).await;
    }
}
