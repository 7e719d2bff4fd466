//! The journal actor: the newest responses of some tabs, and what is known of their bodies.

mod body;
mod error;
mod note;
mod ring;
mod shapes;

use std::sync::Arc;

use actix::{Actor, ActorContext, Addr, Context, Handler, Message};
use compact_str::CompactString;
use tokio::sync::{oneshot, watch};

pub(crate) use body::Transfer;
pub use error::JournalError;
pub(crate) use note::Note;
pub(crate) use ring::Entry;
use ring::Ring;
pub use shapes::{JournalOptions, JournalPage, JournalQuery, ResponseBody, ResponseRecord, lost_journal_page};

use crate::cdp::{Link, SessionId};
use crate::clock;
use crate::containment::contain;

/// Ties a target to the journal that records it.
#[derive(Clone)]
pub struct JournalBinding {
    pub journal: Addr<JournalActor>,
    /// The target id of the tab or popup that the target is part of.
    pub tab: CompactString,
    /// The session of the tab that the journal was given, which as a rule outlives its popups and workers.
    pub home: SessionId,
}

impl JournalBinding {
    pub fn is_open(&self) -> bool {
        self.journal.connected()
    }

    pub fn report_miss(&self) {
        self.journal.do_send(Input::Missed);
    }
}

/// Where responses were seen.
pub struct Origin {
    pub tab: CompactString,
    /// The sessions to ask for a body, the likeliest first.
    pub sessions: [SessionId; 2],
}

#[derive(Message)]
#[rtype(result = "()")]
pub enum Input {
    Notes(Origin, Vec<Note>),
    Missed,
    /// A tab on this connection is the journal's from now on.
    Connected(Link),
    List(JournalQuery, oneshot::Sender<JournalPage>),
    Find(u64, oneshot::Sender<Option<Found>>),
    End,
}

pub struct Found {
    pub record: ResponseRecord,
    pub request_id: CompactString,
    pub origin: Arc<Origin>,
    pub transfer: watch::Receiver<Transfer>,
    pub link: Link,
}

pub struct JournalActor {
    ring: Ring,
    link: Option<Link>,
}

impl JournalActor {
    pub fn new(options: JournalOptions) -> Self {
        Self { ring: Ring::new(options), link: None }
    }

    /// Without its connection a journal misses everything, for as long as that lasts.
    fn check_connection(&mut self) {
        if self.link.as_ref().is_some_and(Link::is_closed) {
            self.ring.miss();
        }
    }

    fn find(&self, response_id: u64) -> Option<Found> {
        let Entry { record, request_id, origin, transfer, .. } = self.ring.get(response_id)?;
        let (record, request_id, origin) = (record.clone(), request_id.clone(), origin.clone());
        Some(Found { record, request_id, origin, transfer: transfer.subscribe(), link: self.link.clone()? })
    }
}

impl Actor for JournalActor {
    type Context = Context<Self>;
}

impl Handler<Input> for JournalActor {
    type Result = ();

    fn handle(&mut self, input: Input, context: &mut Context<Self>) {
        match input {
            Input::Notes(origin, notes) => {
                let (origin, now) = (Arc::new(origin), clock::since_epoch());
                for note in notes {
                    contain("journal", || self.ring.take(note, &origin, now)).unwrap_or_else(|| self.ring.miss());
                }
            }
            Input::Missed => self.ring.miss(),
            Input::Connected(link) => {
                self.check_connection();
                self.link = Some(link);
            }
            Input::List(query, reply) => {
                self.check_connection();
                let _ = reply.send(self.ring.page(&query));
            }
            Input::Find(response_id, reply) => drop(reply.send(self.find(response_id))),
            Input::End => context.stop(),
        }
    }
}
