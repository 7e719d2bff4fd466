//! The targets of one browser connection. CDP events and replies go in, and commands and notices come out.
//!
//! This file has the state and the replies. `attach`, `lifecycle`, `barrier` and `journals` each add some rules.

use std::collections::VecDeque;
use std::time::Instant;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::source::BrowserSource;
use super::state::TargetState;
use crate::TargetKind;
use crate::cdp::{CallError, Command, CommandIds, SessionId, reply_result};
use crate::coverage::{Cause, Notice, OpenGap, Presence};
use crate::session::Profile;

pub enum Action {
    Send(Command),
    Observe(Profile),
    Forget(SessionId),
    Report(Notice),
    /// A download of this URL has begun.
    Download(String),
    /// The barrier with this number is over.
    Settle(u64, Vec<OpenGap>),
    /// Nothing is held any more, and the connection can close.
    Released,
    /// The browser does not answer or refuses to be observed, so the connection is of no use.
    Reconnect,
}

/// Why a command was sent.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    AttachAll,
    EnableNetwork,
    AttachChildren,
    ReadDocuments,
    RereadDocuments,
    Resume,
    ResumeAndDetach,
    Ping(u64),
    ListTargets(u64),
    Release,
}

pub struct Targets {
    pub(super) source: BrowserSource,
    pub(super) members: HashMap<SessionId, TargetState>,
    /// False while only journals use the connection.
    pub(super) serves_windows: bool,
    /// The `TargetInfo` of each page that is attached and that nobody needs yet.
    pub(super) bystanders: HashMap<SessionId, Value>,
    /// The target ids of workers that are being attached by hand.
    pub(super) adopting: HashSet<String>,
    /// Whether the targets that were there before have all attached.
    pub(super) has_existing: bool,
    pub(super) has_loaded: bool,
    pub(super) is_crowded: bool,
    pub(super) is_releasing: bool,
    /// The barriers that are not over, oldest first.
    pub(super) barriers: VecDeque<u64>,
    pub(super) newest_barrier: u64,
    /// The newest barrier that the browser itself has answered.
    pub(super) listed: u64,
    pub(super) pending: HashMap<i64, (SessionId, Purpose)>,
    pub(super) hasher: foldhash::quality::RandomState,
    presence: Option<Presence>,
    ids: CommandIds,
    actions: VecDeque<Action>,
}

impl Targets {
    pub fn new(source: BrowserSource, serves_windows: bool) -> Self {
        Self {
            has_loaded: !source.launched,
            source,
            members: HashMap::default(),
            serves_windows,
            bystanders: HashMap::default(),
            adopting: HashSet::default(),
            has_existing: false,
            is_crowded: false,
            is_releasing: false,
            barriers: VecDeque::new(),
            newest_barrier: 0,
            listed: 0,
            pending: HashMap::default(),
            hasher: Default::default(),
            presence: None,
            ids: CommandIds::default(),
            actions: VecDeque::new(),
        }
    }

    pub fn poll_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    pub fn handle_reply(&mut self, id: i64, frame: Value, now: Instant) {
        let Some((session, purpose)) = self.pending.remove(&id) else { return };
        match (purpose, reply_result(frame)) {
            (Purpose::AttachAll, Ok(_)) => self.has_existing = true,
            (Purpose::ListTargets(barrier), Ok(reply)) => self.handle_listing(barrier, &reply, now),
            (Purpose::AttachAll | Purpose::ListTargets(_), Err(_)) => self.act(Action::Reconnect),
            (Purpose::EnableNetwork, Ok(_)) => self.handle_collecting(&session, now),
            (Purpose::EnableNetwork, Err(_)) => self.handle_refusal(&session, now),
            (Purpose::AttachChildren, _) => self.count_set_up(&session),
            (Purpose::ReadDocuments | Purpose::RereadDocuments, reply) => {
                let is_first = purpose == Purpose::ReadDocuments;
                self.handle_frame_tree(&session, &reply.unwrap_or_default()["frameTree"], is_first, now);
            }
            (Purpose::ResumeAndDetach, _) => self.detach_from(&session),
            (Purpose::Ping(barrier), reply) => {
                // Only the target itself can say that it lacks the method, and its events come before that too.
                let answered = matches!(reply, Ok(_) | Err(CallError::Refused { code: -32601, .. }));
                self.handle_ping(&session, barrier, answered);
            }
            (Purpose::Resume | Purpose::Release, _) => {}
        }
        self.conclude(now);
    }

    /// Draws the consequences of whatever has just changed.
    pub(super) fn conclude(&mut self, now: Instant) {
        if self.has_existing && self.serves_windows {
            let presence = self.presence_now();
            if self.presence.replace(presence.clone()).as_ref() != Some(&presence) {
                self.act(Action::Report(Notice::Presence(presence, now)));
            }
        }
        self.advance_barriers(now);
        let holds =
            |purpose: &Purpose| matches!(purpose, Purpose::Resume | Purpose::ResumeAndDetach | Purpose::Release);
        if self.is_releasing && !self.pending.values().any(|(_, purpose)| holds(purpose)) {
            self.act(Action::Released);
        }
    }

    fn presence_now(&self) -> Presence {
        let has_owned = self.members.values().any(TargetState::is_in_view);
        let why = match &self.source.extension {
            Some(_) if has_owned => return Presence::Observed,
            None if has_owned && self.has_loaded => return Presence::Observed,
            Some(extension) => format!(
                "the extension {} has no page or running worker in this browser; check the id, and open or wake it",
                extension.as_str()
            ),
            None if has_owned => "the browser that netproof launched never loaded anything, so the test probably used \
                another one; connect the test to NETPROOF_CDP_URL, or attach to its browser with --cdp"
                .into(),
            None => "the browser has no working tab or worker; open a tab, or reload one that crashed".into(),
        };
        Presence::Empty(why.into())
    }

    pub(super) fn act(&mut self, action: Action) {
        self.actions.push_back(action);
    }

    /// Sends a command. Its reply is ignored unless it has a purpose.
    pub(super) fn send(&mut self, session: &str, method: &'static str, params: Value, purpose: Option<Purpose>) -> i64 {
        let id = self.ids.next();
        self.pending.extend(purpose.map(|purpose| (id, (session.into(), purpose))));
        self.act(Action::Send(Command { id, session: session.into(), method, params }));
        id
    }

    pub(super) fn gap(&mut self, cause: Cause, kind: TargetKind, now: Instant) {
        let gap = OpenGap::new(cause, Some(kind), now);
        let is_loss = matches!(cause, Cause::Crashed | Cause::Stopped);
        self.act(Action::Report(if is_loss { Notice::Loss(gap) } else { Notice::Gap(gap) }));
    }

    /// Tells the target's actor what is known of it now, and reports an early run once the target is owned.
    pub(super) fn publish(&mut self, session: &str, now: Instant) {
        let Some(member) = self.members.get_mut(session) else { return };
        let TargetState { kind, owned, is_new, collecting_since, .. } = *member;
        let binding = member.binding.clone();
        if member.ran_early {
            member.report_miss();
        }
        if owned && std::mem::take(&mut member.ran_early) {
            self.gap(Cause::RanEarly, kind, now);
        }
        self.act(Action::Observe(Profile {
            session: session.into(),
            kind,
            owned,
            is_new,
            collecting_since,
            link: None,
            binding,
        }));
    }
}
