//! The supervisor of a browser: keeps one connection, and carries out what its list of targets decides.

mod attach;
mod barrier;
mod documents;
mod framed_sites;
mod journals;
mod lifecycle;
mod openers;
mod outbox;
mod replies;
mod robot;
mod source;
mod stacks;
mod state;
mod targets;
#[cfg(test)]
mod tests;
mod top_pages;
mod typing;
mod unannounced;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use actix::{Actor, ActorContext, ActorFutureExt, AsyncContext, Context, Handler, Message, SpawnHandle, WrapFuture};
use serde_json::json;
use tokio::sync::oneshot;

use outbox::Action;
pub use source::BrowserSource;
use targets::{Demand, Targets};

use super::{Ask, Backoff, DeviceError, JournalAsk, Outputs, read_until_ended};
use crate::cdp::Link;
use crate::cdp::dispatch::Control;
use crate::cdp::socket::{Ending, Socket};
use crate::clock;
use crate::containment::contain;
use crate::coverage::{Cause, Notice, OpenGap};
use crate::router::Input;
use crate::session::Profile;

/// How long a shutdown waits for held targets to be let go.
const RELEASE_TIMEOUT: Duration = Duration::from_secs(1);

enum Connection {
    Down,
    /// With the questions that wait for the outcome.
    Opening(Vec<Ask>),
    /// With a list of targets once collection has begun.
    Up(Link, Option<Box<Targets>>),
}

#[derive(Message)]
#[rtype(result = "()")]
struct Ended(Ending);

pub struct BrowserSupervisor {
    source: BrowserSource,
    outputs: Outputs,
    connection: Connection,
    /// From the first barrier on it is `Windows`, and a lost connection is made again without being asked for.
    demand: Demand,
    follows_typing: bool,
    follows_stacks: bool,
    retry: Option<SpawnHandle>,
    backoff: Backoff,
    barriers: BTreeMap<u64, (oneshot::Sender<Vec<OpenGap>>, SpawnHandle)>,
    barriers_begun: u64,
    shutdown: Option<oneshot::Sender<()>>,
}

impl BrowserSupervisor {
    pub fn new(source: BrowserSource, outputs: Outputs) -> Self {
        Self {
            source,
            outputs,
            connection: Connection::Down,
            demand: Demand::JournalsOnly,
            follows_typing: false,
            follows_stacks: false,
            retry: None,
            backoff: Backoff::default(),
            barriers: BTreeMap::default(),
            barriers_begun: 0,
            shutdown: None,
        }
    }

    fn connect(&mut self, waiting: Vec<Ask>, context: &mut Context<Self>) {
        self.retry.take().map(|retry| context.cancel_future(retry));
        self.connection = Connection::Opening(waiting);
        let endpoint = self.source.endpoint.clone();
        let opening = async move { Socket::open(&endpoint.browser_socket().await?, None).await };
        context.spawn(opening.into_actor(self).map(|opened, this, context| this.handle_opened(opened, context)));
    }

    fn handle_opened(&mut self, opened: Result<Socket, DeviceError>, context: &mut Context<Self>) {
        let Connection::Opening(waiting) = std::mem::replace(&mut self.connection, Connection::Down) else { return };
        match opened {
            Ok(socket) => {
                self.connection = Connection::Up(socket.link(), None);
                self.outputs.announce(true);
                let supervisor = context.address();
                let dispatcher = self.outputs.dispatcher(supervisor.clone().recipient(), lifecycle::EVENTS);
                actix::spawn(async move { supervisor.do_send(Ended(read_until_ended(socket, dispatcher).await)) });
                self.collect(context);
                waiting.into_iter().for_each(|ask| self.handle(ask, context));
            }
            Err(error) => {
                self.handle_outage(error.to_string(), context);
                waiting.into_iter().for_each(|ask| ask.refuse(&error));
            }
        }
    }

    fn handle_outage(&mut self, why: String, context: &mut Context<Self>) {
        self.outputs.report_unreachable(why);
        if self.demand == Demand::Windows {
            let delay = self.backoff.next(&self.outputs.limits);
            self.retry = Some(context.run_later(delay, |this, context| this.connect(Vec::new(), context)));
        }
    }

    fn collect(&mut self, context: &mut Context<Self>) {
        if self.demand == Demand::Windows {
            self.attach(context);
            self.drive(context, Targets::serve_windows);
        }
    }

    fn attach(&mut self, context: &mut Context<Self>) {
        if let Connection::Up(_, targets @ None) = &mut self.connection {
            *targets = Some(Box::new(Targets::new(self.source.clone(), self.demand)));
            if self.follows_typing {
                self.drive(context, |targets, _| targets.follow_typing(None));
            }
            if self.follows_stacks {
                self.drive(context, |targets, _| targets.follow_stacks());
            }
            self.drive(context, |targets, _| targets.begin());
        }
    }

    fn serve_journal(&mut self, ask: JournalAsk, context: &mut Context<Self>) {
        match ask {
            JournalAsk::Begin(reply) => {
                self.attach(context);
                let _ = reply.send(());
            }
            JournalAsk::Own { journal, tab, reply } => self.drive(context, |targets, now| {
                targets.bind_tab(journal, &tab, now).map(|session| reply.send(session));
            }),
            JournalAsk::Sessions(journal, reply) => {
                if let Connection::Up(link, Some(targets)) = &self.connection {
                    let _ = reply.send((link.clone(), targets.sessions_of(&journal)));
                }
            }
        }
    }

    /// Gives the list of targets an input, and carries out what comes of it.
    fn drive(&mut self, context: &mut Context<Self>, input: impl FnOnce(&mut Targets, Instant)) {
        let Connection::Up(link, Some(targets)) = &mut self.connection else { return };
        if contain("supervisor", || input(targets, clock::now())).is_none() {
            return link.close();
        }
        while let Some(action) = targets.poll_action() {
            match action {
                Action::Send(command) => link.send(command),
                Action::Observe(profile) => self.outputs.observe(Profile { link: Some(link.clone()), ..profile }),
                Action::Forget(session) => {
                    self.outputs.forget(&session);
                    link.abandon(&session);
                }
                Action::Report(notice) => {
                    if matches!(notice, Notice::Presence(..)) {
                        self.backoff = Backoff::default();
                    }
                    self.outputs.report(notice);
                }
                Action::Settle(barrier, gaps) => {
                    if let Some((reply, deadline)) = self.barriers.remove(&barrier) {
                        context.cancel_future(deadline);
                        let _ = reply.send(gaps);
                    }
                }
                Action::Download(url) => self.outputs.router.do_send(Input::Download(url, clock::now())),
                Action::Sign(sign) => self.outputs.router.do_send(Input::Sign(sign)),
                Action::Typing(report, from) => self.outputs.router.do_send(Input::Typing(report, from)),
                Action::Released => context.stop(),
                Action::Reconnect => link.close(),
            }
        }
    }

    fn begin_barrier(&mut self, reply: oneshot::Sender<Vec<OpenGap>>, context: &mut Context<Self>) {
        self.collect(context);
        self.barriers_begun += 1;
        let (barrier, began) = (self.barriers_begun, clock::now());
        let deadline = context.run_later(self.outputs.limits.edge_timeout, move |this, context| {
            this.drive(context, |targets, now| targets.expire_barrier(barrier, began, now));
        });
        self.barriers.insert(barrier, (reply, deadline));
        self.drive(context, |targets, now| targets.begin_barrier(barrier, now));
    }
}

impl Actor for BrowserSupervisor {
    type Context = Context<Self>;

    fn stopped(&mut self, _: &mut Context<Self>) {
        if let Connection::Up(link, _) = &self.connection {
            link.close();
        }
        self.outputs.report_unreachable(DeviceError::Closed);
        self.shutdown.take().map(|reply| reply.send(()));
    }
}

impl Handler<Ask> for BrowserSupervisor {
    type Result = ();

    fn handle(&mut self, ask: Ask, context: &mut Context<Self>) {
        if matches!(ask, Ask::Barrier(..)) {
            self.demand = Demand::Windows;
        }
        match (&mut self.connection, ask) {
            (Connection::Up(_, Some(_)), Ask::Shutdown(reply)) => {
                self.shutdown = Some(reply);
                context.run_later(RELEASE_TIMEOUT, |_, context| context.stop());
                self.drive(context, |targets, _| targets.release());
            }
            (_, Ask::Shutdown(reply)) => {
                self.shutdown = Some(reply);
                context.stop();
            }
            (Connection::Up(_, Some(targets)), Ask::Sessions(reply)) => drop(reply.send(targets.owned_sessions())),
            (_, Ask::Sessions(_) | Ask::FollowConsole) => {}
            (_, Ask::FollowTyping(within)) => {
                // A browser context of netproof's own does not outlive the connection.
                self.follows_typing |= within.is_none();
                self.drive(context, |targets, _| targets.follow_typing(within));
            }
            (_, Ask::FollowStacks) => {
                self.follows_stacks = true;
                self.drive(context, |targets, _| targets.follow_stacks());
            }
            (_, Ask::ExpectStop(target)) => self.drive(context, |targets, now| targets.expect_stop(&target, now)),
            (_, Ask::Journal(ask)) => self.serve_journal(ask, context),
            (Connection::Down, ask) => self.connect(vec![ask], context),
            (Connection::Opening(waiting), ask) => waiting.push(ask),
            (Connection::Up(..), Ask::Barrier(_, reply)) => self.begin_barrier(reply, context),
            (Connection::Up(link, _), Ask::Link(reply)) => drop(reply.send(Ok(link.clone()))),
            (Connection::Up(link, _), Ask::Targets(reply)) => {
                let (link, source, timeout) = (link.clone(), self.source.clone(), self.outputs.limits.edge_timeout);
                actix::spawn(async move {
                    let listed = link.call("", "Target.getTargets", json!({}), timeout).await;
                    let listing = listed.map(|listed| source.listing(&listed));
                    reply.send(listing.map_err(|error| source.endpoint.unreachable(error))).ok()
                });
            }
        }
    }
}

impl Handler<Control> for BrowserSupervisor {
    type Result = ();

    fn handle(&mut self, control: Control, context: &mut Context<Self>) {
        match control {
            Control::Event { method, session, params } => {
                self.drive(context, |targets, now| targets.handle_event(method, &session, &params, now));
            }
            Control::Reply { id, frame } => self.drive(context, |targets, now| targets.handle_reply(id, frame, now)),
            Control::Unreadable => {
                self.outputs.report_unreadable_frame();
                self.drive(context, |targets, _| targets.handle_unreadable_frame());
            }
        }
    }
}

impl Handler<Ended> for BrowserSupervisor {
    type Result = ();

    fn handle(&mut self, Ended(ending): Ended, context: &mut Context<Self>) {
        if self.shutdown.is_some() {
            return context.stop();
        }
        self.connection = Connection::Down;
        self.outputs.forget_all();
        self.outputs.announce(false);
        self.outputs.report(Notice::Loss(OpenGap::new(Cause::Disconnected, None, clock::now())));
        self.handle_outage(self.source.endpoint.unreachable(ending).to_string(), context);
        for (_, (reply, deadline)) in std::mem::take(&mut self.barriers) {
            context.cancel_future(deadline);
            let _ = reply.send(vec![OpenGap::new(Cause::Disconnected, None, clock::now())]);
        }
    }
}
