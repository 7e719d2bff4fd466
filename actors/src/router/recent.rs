//! The recent requests of a device, so that a later event finds its record.

use std::sync::Arc;

use foldhash::HashMap;

use crate::cdp::RequestKey;
use crate::message::RedactedRequest;
use crate::ownership::Initiator;
use crate::recent_map::RecentMap;

/// A request is remembered until at least this many have come after it.
pub const REMEMBERED: usize = 14_000;
/// The event for a request's headers can come before its own. Past this many, all such events are forgotten.
const MAX_EARLY_HEADERS: usize = 4_096;

pub struct RecentRequest {
    /// Set if a window wanted the request, and dropped once the request has gone out and finished.
    pub record: Option<Arc<RedactedRequest>>,
    pub loss_generation: u32,
    /// Its number among the witness's reported requests.
    pub report: u32,
    /// Hashes of the session that reported it, and of the URL and body of its first hop.
    pub session: u64,
    pub first_hop: u64,
    /// The number that its hops share.
    pub call: u32,
    /// Who made its first hop.
    pub initiator: Option<Initiator>,
    /// Whether another session reports the same request.
    pub duplicated: bool,
    pub answered: bool,
    pub is_from_memory: bool,
    /// The events for sent headers so far, less one for each earlier hop that went out. Such an event can come before
    /// or after its hop's own, so only a count above zero shows that this hop has gone out.
    pub sent_headers: i8,
}

#[derive(Default)]
pub struct RecentRequests {
    requests: RecentMap<RecentRequest, REMEMBERED>,
    early_headers: HashMap<RequestKey, Option<usize>>,
    unanswered: u64,
}

impl RecentRequests {
    pub fn get(&mut self, key: RequestKey) -> Option<&mut RecentRequest> {
        self.requests.get_mut(key)
    }

    /// Like `get`, for an event that says that the request has a response or an error.
    pub fn answer(&mut self, key: RequestKey) -> Option<&mut RecentRequest> {
        let recent = self.requests.get_mut(key)?;
        self.unanswered -= u64::from(!recent.answered);
        recent.answered = true;
        Some(recent)
    }

    pub fn insert(&mut self, key: RequestKey, recent: RecentRequest) {
        self.unanswered += 1;
        self.requests.insert(key, recent, |forgotten| self.unanswered -= u64::from(!forgotten.answered));
    }

    pub fn keep_early_headers(&mut self, key: RequestKey, body_size: Option<usize>) {
        if self.early_headers.len() >= MAX_EARLY_HEADERS {
            self.early_headers.clear();
        }
        // Those of a later hop can be early too, and the first hop's come first.
        self.early_headers.entry(key).or_insert(body_size);
    }

    /// The body's size, if known, of a request whose headers were reported before it was.
    pub fn take_early_headers(&mut self, key: RequestKey) -> Option<Option<usize>> {
        self.early_headers.remove(&key)
    }

    pub fn unanswered(&self) -> u64 {
        self.unanswered
    }
}
