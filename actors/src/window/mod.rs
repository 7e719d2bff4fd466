//! The window actor: keeps one window's records and gaps, and gives its summary.

mod beginnings;
mod bounds;
mod claim;
mod confinement;
mod contents;
mod error;
mod finishing;
mod hiding;
mod labels;
mod messages;
mod needs;
mod origins;
mod relations;
mod size;
mod sockets;
mod timeline;

use std::sync::Arc;
use std::time::Instant;

use actix::{Actor, ActorContext, Context, Handler, Message};
use compact_str::CompactString;
use tokio::sync::oneshot;

pub use bounds::resolve_canaries;
pub use claim::DeviceClaim;
pub use contents::WindowContents;
pub use error::{WindowError, window_not_open};
pub use finishing::Finishing;
pub use hiding::hide_in_summary;
pub use labels::Labels;
pub use messages::SocketMessage;
pub use needs::{add_body_fields, add_protocol, add_searched_types};
pub use relations::{Related, Relation};
pub use timeline::{Mark, NodeStatus};

use crate::cdp::RequestKey;
use crate::containment::contain;
use crate::content::canary::Scrubber;
use crate::coverage::Notice;
use crate::message::{RedactedRequest, WindowSet};
use crate::restriction::ContextId;
use crate::summary::{Summary, TypedField};

/// What one batch of events means for the windows. They all share it, and each takes its own part.
#[derive(Default)]
pub struct Delivery {
    /// That of the target that it is about. `None` if that is not known, as for the network log.
    pub context: Option<ContextId>,
    /// Requests in the batch, whether or not any window wants them.
    pub requests: u64,
    pub records: Vec<(WindowSet, Arc<RedactedRequest>)>,
    pub related: Vec<Related>,
    /// One entry for each WebSocket message, with the socket's host if that is known.
    pub socket_messages: Vec<(RequestKey, Option<CompactString>)>,
    /// Those messages, and any that only the network log has, as far as a window may want to read them.
    pub messages: Vec<SocketMessage>,
    /// What a document that unloads with this delivery may send on an open socket.
    pub message_of_unload: Option<SocketMessage>,
    pub notices: Vec<Notice>,
}

impl Delivery {
    pub fn is_empty(&self) -> bool {
        self.requests == 0 && self.socket_messages.is_empty() && self.notices.is_empty()
    }
}

#[derive(Message)]
#[rtype(result = "()")]
pub enum Update {
    Deliver(Arc<Delivery>),
    Mark(Mark, Instant),
    Finishing(Finishing, Instant),
    /// Someone has acted on a page, and what follows is no part of this window.
    StopTaking(Instant),
    /// The canaries of a window beside it, or its own that have come late.
    Hide(Arc<[String]>),
    /// It will never learn a value that a window beside it awaits, so nothing that the app sent may be shown.
    HideEverything,
    /// The fields that were typed into. It comes just before the end.
    Typed(Vec<TypedField>),
    /// The window ran out of time. It keeps its summary for an `End`.
    Expire(Instant),
    End(Instant, oneshot::Sender<Summary>),
}

pub struct Window {
    contents: Option<WindowContents>,
    summary: Option<Summary>,
    span: tracing::Span,
}

impl Window {
    pub fn new(contents: WindowContents) -> Self {
        Self { span: tracing::debug_span!("window", id = contents.id()), contents: Some(contents), summary: None }
    }

    fn update(&mut self, update: Update) {
        match update {
            Update::Deliver(delivery) => {
                self.contents.iter_mut().for_each(|contents| contents.handle_delivery(&delivery))
            }
            Update::Mark(mark, now) => {
                if let Some(contents) = &mut self.contents {
                    contents.mark(mark, now);
                }
            }
            Update::Finishing(step, now) => {
                if let Some(contents) = &mut self.contents {
                    contents.visit.handle(step, now);
                }
            }
            Update::StopTaking(now) => {
                if let Some(contents) = &mut self.contents {
                    contents.stop_taking(now);
                }
            }
            Update::Hide(values) => match (&mut self.contents, &mut self.summary) {
                (Some(contents), _) => contents.hide(&values),
                (None, Some(summary)) => hide_in_summary(summary, &Scrubber::new(values.iter())),
                (None, None) => {}
            },
            Update::HideEverything => match (&mut self.contents, &mut self.summary) {
                (Some(contents), _) => contents.hidden.add_unknown(),
                (None, Some(summary)) => hide_in_summary(summary, &Scrubber::of_everything()),
                (None, None) => {}
            },
            Update::Typed(fields) => {
                if let Some(contents) = &mut self.contents {
                    contents.note_typed(fields);
                }
            }
            Update::Expire(now) => self.summary = self.contents.take().map(|contents| contents.expire(now)),
            Update::End(now, reply) => {
                if let Some(summary) = self.contents.take().map(|contents| contents.finish(now)).or(self.summary.take())
                {
                    tracing::debug!(status = %summary.status, requests = summary.total_requests, "ended");
                    let _ = reply.send(summary);
                }
            }
        }
    }
}

impl Actor for Window {
    type Context = Context<Self>;
}

impl Handler<Update> for Window {
    type Result = ();

    fn handle(&mut self, update: Update, context: &mut Context<Self>) {
        let _entered = self.span.clone().entered();
        if contain("window", || self.update(update)).is_none() {
            // Its contents cannot be trusted now, so its end is an error.
            context.stop();
        }
    }
}
