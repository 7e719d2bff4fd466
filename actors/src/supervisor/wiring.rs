//! How a supervisor reaches the router, its target actors and those who watch its connection.

use actix::{Actor, Addr, Recipient};
use tokio::sync::watch;

use crate::cdp::Taps;
use crate::cdp::dispatch::{Control, Dispatcher, Route, Routes};
use crate::coverage::{Cause, Doubt, Notice, Presence};
use crate::router::{Input, Router};
use crate::target::{Profile, Target};
use crate::{Limits, clock};

/// Whether a device has a connection, and how many it has had.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Attachment {
    pub generation: u64,
    pub ready: bool,
}

/// A supervisor's ties to the rest of its pipeline.
pub struct Wiring {
    pub(super) router: Addr<Router>,
    routes: Routes,
    taps: Taps,
    pub(super) limits: Limits,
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

    pub(super) fn announce(&self, ready: bool) {
        self.attachment.send_modify(|now| *now = Attachment { generation: now.generation + u64::from(ready), ready });
    }

    pub(super) fn report_observed(&self) {
        self.report(Notice::Presence(Presence::Observed, clock::now()));
    }

    pub(super) fn report_unreachable(&self, why: impl ToString) {
        self.report(Notice::Presence(Presence::Unreachable(why.to_string().into()), clock::now()));
    }

    pub(super) fn report_unreadable_frame(&self) {
        self.report(Notice::Doubt(Doubt::new(Cause::UnreadableFrame, None, clock::now())));
    }

    pub(super) fn dispatcher(&self, supervisor: Recipient<Control>, lifecycle: &'static [&'static str]) -> Dispatcher {
        Dispatcher::new(self.routes.clone(), supervisor, lifecycle, self.taps.clone())
    }

    pub(super) fn report(&self, notice: Notice) {
        tracing::debug!(parent: &self.span, notice = ?notice, "coverage");
        self.router.do_send(Input::Notice(notice));
    }

    /// Starts a target actor for the session, or tells the one that there is.
    pub(super) fn observe(&self, profile: Profile) {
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

    pub(super) fn forget(&self, session: &str) {
        self.routes.borrow_mut().remove(session);
    }

    pub(super) fn forget_all(&self) {
        self.routes.borrow_mut().clear();
    }
}
