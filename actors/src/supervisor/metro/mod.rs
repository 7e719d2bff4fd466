//! The supervisor of a React Native app behind Metro.
//!
//! A reload is reported, and keeps its session. After any other loss the socket is closed and attached afresh.

mod attach;
mod barrier;
mod expo;
pub mod hermes;
mod listing;
mod marker;
mod question;
mod session;
mod stamps;

use std::sync::Arc;
use std::time::Instant;

use actix::{Actor, ActorContext, ActorFutureExt, AsyncContext, Context, Handler, Message, SpawnHandle, WrapFuture};
use tokio::sync::oneshot;

pub use listing::{DeviceChoice, MetroDevice};
pub use marker::marker_in;
use session::{Session, explain_refusal};

use super::{Ask, Backoff, DeviceError, Edge, Outputs, TargetInfo};
use crate::cdp::dispatch::Control;
use crate::cdp::socket::Ending;
use crate::cdp::{Endpoint, Link, SessionId};
use crate::coverage::{Cause, Notice, OpenGap};
use crate::session::{Code, Profile, ReactNative};
use crate::window::DeviceClaim;
use crate::{TargetKind, clock};

const EVICTION_CODE: &str = "[NEW_DEBUGGER_OPENED]";
const EVICTED: &str = "another debugger, such as React Native DevTools, took the device's one connection; close it";

pub const CLAIM: DeviceClaim = DeviceClaim::new(
    "mobile",
    &[
        "native_sdks",
        "webviews",
        "images",
        "redirect_hops",
        "websocket_messages",
        "websockets_before_react_native_0_89",
        "connection_retries",
        "body_downloads",
    ],
);

#[derive(Clone, Debug)]
pub struct MetroSource {
    pub endpoint: Endpoint,
    pub choice: DeviceChoice,
}

/// Someone who needs the session, and is dropped if there is none to be had.
enum Waiter {
    Barrier(Edge, oneshot::Sender<Arc<Session>>),
    Link(oneshot::Sender<Result<Link, DeviceError>>),
}

impl Waiter {
    fn refuse(self, error: &DeviceError) {
        if let Self::Link(reply) = self {
            let _ = reply.send(Err(error.clone()));
        }
    }
}

#[derive(Message)]
#[rtype(result = "()")]
enum Report {
    Wanted(Waiter),
    Collecting(Arc<Session>),
    Refused(Arc<Session>, i64),
    Probed(Arc<Session>, expo::Fetch),
    /// An end has waited for a time, since no marker could show that the native queue was empty.
    EndedByTime,
    Reloaded(Arc<Session>),
    /// Says nothing. Once it is handled, so are the reports of the edge that sent it.
    Passed,
    Rotated(Arc<Session>),
    Ended(Arc<Session>, Ending),
}

enum State {
    /// Never asked for, or giving way to another debugger.
    Away,
    /// With the timer of the next attempt.
    Down(SpawnHandle),
    Attaching,
    Attached(Arc<Session>),
}

pub struct MetroSupervisor {
    source: MetroSource,
    outputs: Outputs,
    state: State,
    waiting: Vec<Waiter>,
    collecting: bool,
    /// Whether anyone has asked for the events of the Runtime domain.
    has_console: bool,
    markers: marker::Reports,
    /// These two are of the current session.
    app: ReactNative,
    collecting_since: Option<Instant>,
    backoff: Backoff,
    /// When the runtime was last lost. For a while after, its successor is waited for.
    lost_at: Option<Instant>,
}

impl MetroSupervisor {
    pub fn new(source: MetroSource, outputs: Outputs) -> Self {
        let (backoff, markers) = (Backoff::default(), marker::Reports::among(&outputs.taps));
        Self {
            source,
            outputs,
            state: State::Away,
            waiting: Vec::new(),
            collecting: false,
            has_console: false,
            markers,
            app: ReactNative::UNKNOWN,
            collecting_since: None,
            backoff,
            lost_at: None,
        }
    }

    fn serve(&mut self, waiter: Waiter, context: &mut Context<Self>) {
        match (&self.state, waiter) {
            (State::Attached(session), Waiter::Barrier(_, reply)) => drop(reply.send(session.clone())),
            (State::Attached(session), Waiter::Link(reply)) => drop(reply.send(Ok(session.link.clone()))),
            // Neither is a reason to wait, or to take the device back from DevTools.
            (_, Waiter::Barrier(Edge::End | Edge::Mark, _)) => {}
            (State::Attaching, waiter) => self.waiting.push(waiter),
            (State::Away | State::Down(_), waiter) => {
                self.waiting.push(waiter);
                self.attach(context);
            }
        }
    }

    fn observe(&mut self, session: &Session) {
        let profile = Profile::existing(SessionId::default(), TargetKind::App, self.collecting_since);
        let code = Code::OfApp(self.app.clone());
        self.outputs.observe(Profile { link: Some(session.link.clone()), code, ..profile });
    }

    /// Network events belong to the app and not to its runtime, so they go on. A new session would miss some.
    fn handle_reload(&self) {
        self.outputs.report(Notice::Loss(OpenGap::new(Cause::Rotated, Some(TargetKind::App), clock::now())));
        self.outputs.announce(true);
    }

    fn is_current(&self, session: &Arc<Session>) -> bool {
        matches!(&self.state, State::Attached(current) if Arc::ptr_eq(current, session))
    }

    /// Lets go of the session, and stays away.
    fn lose(&mut self, cause: Cause, why: &str) {
        if let State::Attached(session) = std::mem::replace(&mut self.state, State::Away) {
            session.link.close();
            self.lost_at = Some(clock::now());
            self.outputs.forget_all();
            self.outputs.announce(false);
            self.outputs.report(Notice::Loss(OpenGap::new(cause, Some(TargetKind::App), clock::now())));
            self.outputs.report_unreachable(why);
        }
    }

    fn rotate(&mut self, context: &mut Context<Self>) {
        self.lose(Cause::Rotated, "the app restarted, reloaded or disconnected, and did not come back");
        let delay = self.backoff.next(&self.outputs.limits);
        self.state = State::Down(context.run_later(delay, Self::attach));
    }

    fn handle_ended(&mut self, session: Arc<Session>, ending: Ending, context: &mut Context<Self>) {
        match ending {
            Ending::Closed(reason) if reason.starts_with(EVICTION_CODE) => self.lose(Cause::Evicted, EVICTED),
            // An old proxy gives no reason. If the page is still there, another debugger has it.
            Ending::Closed(reason) if reason.is_empty() => {
                self.lose(Cause::Rotated, EVICTED);
                let metro = self.source.endpoint.clone();
                let listed =
                    async move { MetroDevice::list(&metro).await.is_ok_and(|now| now.contains(&session.device)) };
                context.spawn(listed.into_actor(self).map(|is_listed, this, context| {
                    if !is_listed && matches!(this.state, State::Away) {
                        this.attach(context);
                    }
                }));
            }
            _ => self.rotate(context),
        }
    }
}

impl Actor for MetroSupervisor {
    type Context = Context<Self>;

    fn stopped(&mut self, _: &mut Context<Self>) {
        self.lose(Cause::Disconnected, &DeviceError::Closed.to_string());
    }
}

impl Handler<Report> for MetroSupervisor {
    type Result = ();

    fn handle(&mut self, report: Report, context: &mut Context<Self>) {
        match report {
            Report::Wanted(waiter) => self.serve(waiter, context),
            Report::Collecting(session) if self.is_current(&session) => {
                self.collecting_since = Some(clock::now());
                self.observe(&session);
                self.outputs.report_observed();
            }
            Report::Probed(session, fetch) if self.is_current(&session) && fetch.rules_out_expos_reporter() => {
                self.app.has_one_reporter = true;
                self.observe(&session);
            }
            Report::EndedByTime => self.outputs.report(Notice::EndedByTime),
            Report::Reloaded(session) if self.is_current(&session) => self.handle_reload(),
            Report::Refused(session, code) if self.is_current(&session) => {
                self.outputs.report_unreachable(explain_refusal(code))
            }
            Report::Rotated(session) if self.is_current(&session) => match session.ended.get().cloned() {
                // The socket's own report came before the session was current.
                Some(ending) => self.handle_ended(session, ending, context),
                None => self.rotate(context),
            },
            Report::Ended(session, ending) if self.is_current(&session) => self.handle_ended(session, ending, context),
            _ => {}
        }
    }
}

impl Handler<Ask> for MetroSupervisor {
    type Result = ();

    fn handle(&mut self, ask: Ask, context: &mut Context<Self>) {
        match ask {
            Ask::Barrier(edge, reply) => {
                self.collecting = true;
                let passing = barrier::pass(edge, context.address(), self.outputs.limits);
                actix::spawn(async move { reply.send(passing.await).ok() });
            }
            Ask::Link(reply) => self.serve(Waiter::Link(reply), context),
            Ask::Targets(reply) => {
                let MetroSource { endpoint, choice } = self.source.clone();
                actix::spawn(async move {
                    let device = MetroDevice::list(&endpoint).await.and_then(|devices| choice.among(devices));
                    let info = |device: MetroDevice| TargetInfo {
                        kind: TargetKind::App,
                        url: device.title,
                        devtools_url: device.devtools_url,
                    };
                    reply.send(device.map(|device| vec![info(device)])).ok()
                });
            }
            Ask::FollowConsole => self.follow_console(context),
            Ask::Sessions(_) | Ask::Journal(_) | Ask::FollowTyping(_) | Ask::FollowStacks | Ask::ExpectStop(_) => {}
            Ask::Shutdown(reply) => {
                context.stop();
                let _ = reply.send(());
            }
        }
    }
}

impl Handler<Control> for MetroSupervisor {
    type Result = ();

    fn handle(&mut self, control: Control, _: &mut Context<Self>) {
        match control {
            Control::Event { params, .. } => {
                let platform = params["platform"].as_str().unwrap_or_default();
                self.app.is_android = platform == "android";
                if let State::Attached(session) = &self.state {
                    let _ = session.platform.set(platform.into());
                }
            }
            Control::Unreadable => self.outputs.report_unreadable_frame(),
            Control::Reply { .. } => {}
        }
    }
}
