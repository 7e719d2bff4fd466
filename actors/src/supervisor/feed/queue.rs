//! The queue between a host's threads and the actors.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};

use crossbeam_channel::{Receiver, Sender};
use tokio::sync::{Notify, oneshot};

use crate::TargetKind;
use crate::cdp::network::Topic;
use crate::cdp::{Envelope, SessionId};

/// A frame that would take the queue past either bound is dropped, and opens a gap.
const MAX_FRAMES: usize = 32_768;
const MAX_BYTES: usize = 32 << 20;
/// Room that frames leave free, so that attaches, losses and barriers get through an overload.
const RESERVED: usize = 4_096;

pub(super) enum Item {
    Frame(Box<str>),
    Attached(SessionId, TargetKind),
    Lost(SessionId),
    Barrier(oneshot::Sender<()>),
}

#[derive(Default)]
pub(super) struct Shared {
    pub arrived: Notify,
    pub queued_bytes: AtomicUsize,
    /// Items refused since the pump last looked.
    pub dropped: AtomicU64,
    /// Attaches that were refused, whose targets stay unobserved for good.
    pub missed_targets: AtomicU64,
}

/// The way in for a host that owns a CDP connection. No call blocks.
#[derive(Clone)]
#[non_exhaustive]
pub struct Feed {
    queue: Sender<Item>,
    shared: Arc<Shared>,
}

impl Feed {
    /// Reports that Network events of `session` are fed from now on. Frames with no `sessionId` have the session `""`.
    pub fn target_attached(&self, session: &str, kind: TargetKind) {
        if !self.push(Item::Attached(session.into(), kind)) {
            self.shared.missed_targets.fetch_add(1, SeqCst);
        }
    }

    /// Hands over one CDP frame. If the queue is full it is dropped, and the open windows become `partial`.
    pub fn frame(&self, frame: &str) {
        // A third of the frames say nothing that a window needs, and are not worth a place in the queue.
        if Envelope::of(frame).is_ok_and(|envelope| {
            Topic::of(&envelope.method).is_none_or(|topic| matches!(topic, Topic::Data | Topic::Script))
        }) {
            return;
        }
        let bytes = self.shared.queued_bytes.fetch_add(frame.len(), SeqCst) + frame.len();
        let has_room = bytes <= MAX_BYTES && self.queue.len() < MAX_FRAMES;
        if !has_room {
            self.count_drop();
        }
        if !has_room || !self.push(Item::Frame(frame.into())) {
            self.shared.queued_bytes.fetch_sub(frame.len(), SeqCst);
        }
    }

    /// Reports that `session` crashed, closed or may have missed requests. The open windows become `partial`.
    pub fn target_lost(&self, session: &str) {
        if !self.push(Item::Lost(session.into())) {
            self.shared.missed_targets.fetch_add(1, SeqCst);
        }
    }

    fn push(&self, item: Item) -> bool {
        let queued = self.queue.try_send(item).is_ok();
        if queued {
            self.shared.arrived.notify_one()
        } else {
            self.count_drop()
        }
        queued
    }

    fn count_drop(&self) {
        self.shared.dropped.fetch_add(1, SeqCst);
        self.shared.arrived.notify_one();
    }

    pub(super) fn barrier(&self) -> (Barrier, oneshot::Receiver<()>) {
        let (passed, passing) = oneshot::channel();
        (Barrier { feed: self.clone(), passed }, passing)
    }
}

/// A window's edge, which waits for the host.
#[non_exhaustive]
pub struct Barrier {
    feed: Feed,
    passed: oneshot::Sender<()>,
}

impl Barrier {
    /// Says that every request made before this barrier was handed out has been fed.
    ///
    /// A barrier that is dropped, or not reached in time, makes the window `partial`.
    pub fn reached(self) {
        self.feed.push(Item::Barrier(self.passed));
    }
}

/// The pipeline's end of a feed.
pub struct FeedSource {
    pub(super) feed: Feed,
    pub(super) queue: Receiver<Item>,
    pub(super) shared: Arc<Shared>,
    pub(super) on_barrier: Option<Box<dyn Fn(Barrier) + Send>>,
}

impl FeedSource {
    /// `on_barrier` runs on the actor thread, and must not block.
    pub fn new(on_barrier: Option<Box<dyn Fn(Barrier) + Send>>) -> (Self, Feed) {
        let (sender, queue) = crossbeam_channel::bounded(MAX_FRAMES + RESERVED);
        let feed = Feed { queue: sender, shared: Arc::default() };
        (Self { feed: feed.clone(), queue, shared: feed.shared.clone(), on_barrier }, feed)
    }
}

impl fmt::Debug for Feed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Feed").field("queued", &self.queue.len()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Barrier {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Barrier").finish_non_exhaustive()
    }
}
