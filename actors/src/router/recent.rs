//! The recent requests of a device, so that a later event finds its record.

use std::sync::Arc;

use foldhash::HashMap;

use crate::cdp::RequestKey;
use crate::message::RedactedRequest;
use crate::ownership::Initiator;

/// A request is remembered until between one and two times this many have come after it.
const GENERATION: usize = 14_000;
/// The event for a request's headers can come before its own. Past this many, all such events are forgotten.
const MAX_EARLY_HEADERS: usize = 4_096;

pub struct RecentRequest {
    /// Until the request has gone out and finished, if a window wanted it.
    pub record: Option<Arc<RedactedRequest>>,
    pub loss_generation: u32,
    /// Its number among the witness's reported requests.
    pub report: u32,
    /// Hashes of the session that reported it, and of the URL and body of its first hop.
    pub session: u64,
    pub first_hop: u64,
    /// That of its first hop.
    pub initiator: Option<Initiator>,
    /// Whether another session reports the same request.
    pub duplicated: bool,
    pub answered: bool,
    pub is_from_memory: bool,
    /// The events for sent headers so far, less one for each earlier hop that went out. They come in no order with the
    /// hops, so only a count above zero shows that this hop has gone out.
    pub sent_headers: i8,
}

#[derive(Default)]
pub struct RecentRequests {
    newer: HashMap<RequestKey, RecentRequest>,
    older: HashMap<RequestKey, RecentRequest>,
    early_headers: HashMap<RequestKey, Option<usize>>,
    unanswered: u64,
}

impl RecentRequests {
    #[inline]
    pub fn get(&mut self, key: RequestKey) -> Option<&mut RecentRequest> {
        self.newer.get_mut(&key).or_else(|| self.older.get_mut(&key))
    }

    /// Like `get`, for an event that says that the request has a response or an error.
    #[inline]
    pub fn answer(&mut self, key: RequestKey) -> Option<&mut RecentRequest> {
        let recent = self.newer.get_mut(&key).or_else(|| self.older.get_mut(&key))?;
        self.unanswered -= u64::from(!recent.answered);
        recent.answered = true;
        Some(recent)
    }

    #[inline]
    pub fn insert(&mut self, key: RequestKey, recent: RecentRequest) {
        if self.newer.len() >= GENERATION {
            self.unanswered -= self.older.drain().filter(|(_, recent)| !recent.answered).count() as u64;
            std::mem::swap(&mut self.newer, &mut self.older);
        }
        let replaced = self.newer.insert(key, recent);
        self.unanswered += u64::from(replaced.is_none_or(|earlier| earlier.answered));
    }

    pub fn keep_early_headers(&mut self, key: RequestKey, body_size: Option<usize>) {
        if self.early_headers.len() >= MAX_EARLY_HEADERS {
            self.early_headers.clear();
        }
        self.early_headers.insert(key, body_size);
    }

    /// The body's size, if known, of a request whose headers were reported before it was.
    #[inline]
    pub fn take_early_headers(&mut self, key: RequestKey) -> Option<Option<usize>> {
        self.early_headers.remove(&key)
    }

    pub fn unanswered(&self) -> u64 {
        self.unanswered
    }
}
