//! What goes out to the browser and the rest of the pipeline, and which replies are waited for.

use std::collections::VecDeque;
use std::time::Instant;

use foldhash::HashMap;
use serde_json::{Value, json};

use crate::TargetKind;
use crate::cdp::{Command, CommandIds, SessionId};
use crate::coverage::{Cause, Notice, OpenGap};
use crate::netlog::ExtensionSign;
use crate::restriction::ContextId;
use crate::session::Profile;

pub enum Action {
    Send(Command),
    Observe(Profile),
    Forget(SessionId),
    Report(Notice),
    /// A download of this URL has begun.
    Download(String),
    Sign(ExtensionSign),
    /// What the listener in a page of this context said of a field.
    Typing(String, Option<ContextId>),
    /// The barrier with this number is over.
    Settle(u64, Vec<OpenGap>),
    /// Nothing is held any more, and the connection can close.
    Released,
    /// The browser does not answer or refuses to be observed, so the connection is of no use.
    Reconnect,
}

/// The commands that a target must answer before a barrier can ask it.
#[derive(Clone, Copy, PartialEq)]
pub enum SetUpStep {
    EnableNetwork,
    ReadDocuments,
    AttachChildren,
}

/// Why a command was sent.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Identify,
    AttachAll,
    AttachUnannounced,
    SetUp(SetUpStep),
    RereadDocuments,
    ReadHistory,
    LookForRobot,
    RereadFields,
    /// With the id of the field's node.
    FindWorldOfField(u64),
    FindFileField,
    Resume,
    ResumeAndDetach,
    /// With the number of the barrier.
    Ping(u64),
    /// With the number of the barrier.
    ListTargets(u64),
    Release,
}

/// The actions that have not been carried out, and the commands that have not been answered.
#[derive(Default)]
pub struct Outbox {
    actions: VecDeque<Action>,
    unanswered: HashMap<i64, (SessionId, Purpose)>,
    ids: CommandIds,
}

impl Outbox {
    pub fn push(&mut self, action: Action) {
        self.actions.push_back(action);
    }

    pub fn pop(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    /// Sends a command whose reply is ignored.
    pub fn tell(&mut self, session: &str, method: &'static str, params: Value) -> i64 {
        let id = self.ids.next();
        self.push(Action::Send(Command { id, session: session.into(), method, params }));
        id
    }

    pub fn ask(&mut self, session: &str, method: &'static str, params: Value, purpose: Purpose) -> i64 {
        let id = self.tell(session, method, params);
        self.unanswered.insert(id, (session.into(), purpose));
        id
    }

    /// Lets a target run. Without a purpose the reply is ignored.
    pub fn resume(&mut self, session: &str, purpose: Option<Purpose>) {
        let id = self.tell(session, "Runtime.runIfWaitingForDebugger", json!({}));
        self.unanswered.extend(purpose.map(|purpose| (id, (session.into(), purpose))));
    }

    pub fn gap(&mut self, cause: Cause, kind: TargetKind, context: Option<ContextId>, now: Instant) {
        let gap = OpenGap::new(cause, Some(kind), now).within(context);
        let is_loss = matches!(cause, Cause::Crashed | Cause::Stopped);
        self.push(Action::Report(if is_loss { Notice::Loss(gap) } else { Notice::Gap(gap) }));
    }

    /// Stops waiting for the reply to a command, and says what the command was for.
    pub fn take_unanswered(&mut self, id: i64) -> Option<(SessionId, Purpose)> {
        self.unanswered.remove(&id)
    }

    pub fn ignore_replies(&mut self, is_ignored: impl Fn(&str, Purpose) -> bool) {
        self.unanswered.retain(|_, (session, purpose)| !is_ignored(session, *purpose));
    }

    pub fn awaits(&self, purpose: Purpose) -> bool {
        self.unanswered.values().any(|(_, awaited)| *awaited == purpose)
    }

    pub fn may_hold_a_target(&self) -> bool {
        let mut purposes = self.unanswered.values().map(|(_, purpose)| purpose);
        purposes.any(|purpose| matches!(purpose, Purpose::Resume | Purpose::ResumeAndDetach | Purpose::Release))
    }
}
