//! The target actor: one session's Network frames in, typed events out.

mod event;
mod reader;

use std::sync::Arc;
use std::time::Instant;

use actix::{Actor, Addr, Context, Handler, Message};
use serde::{Deserialize, Serialize};

pub use event::{Event, Events, Request, RequestKey, Response, hash};
use reader::Reader;

use crate::cdp::{Frames, Link, SessionId};
use crate::containment::contain;
use crate::coverage::Cause;
use crate::journal::{self, Keeper, Origin};
use crate::router::{Input, Router};

/// The kinds of thing in a device that make requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TargetKind {
    /// A tab, a popup or an extension's page.
    Page,
    /// A frame that runs in a process of its own.
    Frame,
    /// A dedicated worker or a worklet.
    Worker,
    /// A shared worker.
    SharedWorker,
    /// The service worker of a site or an extension.
    ServiceWorker,
    /// An extension's offscreen document.
    Offscreen,
    /// The JavaScript runtime of a React Native app.
    App,
    /// Anything else.
    Other,
}

impl TargetKind {
    /// The name that a summary uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Page => "page",
            Self::Frame => "frame",
            Self::Worker => "worker",
            Self::SharedWorker => "shared_worker",
            Self::ServiceWorker => "service_worker",
            Self::Offscreen => "offscreen",
            Self::App => "app",
            Self::Other => "other",
        }
    }
}

/// What the supervisor knows about a target. It sends a new one whenever that changes.
#[derive(Clone, Message)]
#[rtype(result = "()")]
pub struct Profile {
    pub session: SessionId,
    pub kind: TargetKind,
    /// The frames of a target that is not owned, and has no keeper, are dropped unread.
    pub owned: bool,
    /// Whether the target came into being after collection began on its device.
    pub is_new: bool,
    /// From when every request of the target is reported.
    pub collecting_since: Option<Instant>,
    /// Where a body that is not in its frame can be fetched.
    pub link: Option<Link>,
    /// The journal that records its responses.
    pub keeper: Option<Keeper>,
}

impl Profile {
    /// An owned target that was running before it was observed, and that no journal records.
    pub fn existing(session: SessionId, kind: TargetKind, collecting_since: Option<Instant>) -> Self {
        Self { session, kind, owned: true, is_new: false, collecting_since, link: None, keeper: None }
    }
}

pub struct Target {
    reader: Reader,
    router: Addr<Router>,
    span: tracing::Span,
}

impl Target {
    pub fn new(profile: Profile, max_body_bytes: usize, router: Addr<Router>) -> Self {
        let span = tracing::debug_span!("target", kind = profile.kind.name());
        Self { reader: Reader::new(Arc::new(profile), max_body_bytes), router, span }
    }

    fn tell_journal(&mut self, events: &[Event]) {
        let Profile { keeper: Some(keeper), session, .. } = &*self.reader.profile else { return };
        let origin = Origin { tab: keeper.tab.clone(), sessions: [session.clone(), keeper.home.clone()] };
        keeper.journal.do_send(journal::Input::Notes(origin, std::mem::take(&mut self.reader.notes)));
        if events.iter().any(|event| matches!(event, Event::Doubt(_))) {
            keeper.report_miss();
        }
    }
}

impl Actor for Target {
    type Context = Context<Self>;
}

impl Handler<Profile> for Target {
    type Result = ();

    fn handle(&mut self, profile: Profile, _: &mut Context<Self>) {
        self.reader.profile = Arc::new(profile);
    }
}

impl Handler<Frames> for Target {
    type Result = ();

    fn handle(&mut self, frames: Frames, _: &mut Context<Self>) {
        if !self.reader.profile.owned && self.reader.profile.keeper.is_none() {
            return;
        }
        let events = self.span.in_scope(|| contain("target", || self.reader.read(&frames)));
        let events = events.unwrap_or_else(|| vec![Event::Doubt(Cause::ActorPanicked)]);
        self.tell_journal(&events);
        if self.reader.profile.owned && !events.is_empty() {
            self.router.do_send(Input::Events(Events {
                from: self.reader.profile.clone(),
                at: frames.at,
                events: events.into(),
            }));
        }
    }
}
