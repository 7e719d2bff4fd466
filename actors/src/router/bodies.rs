//! Request bodies that were not in their frames: Blobs, clones and large ones.
//!
//! They all look alike in the frame, so a fetch first waits to learn the size that the request went out with.

use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use compact_str::CompactString;
use foldhash::HashMap;
use serde_json::{Value, json};

use crate::Limits;
use crate::cdp::{BASE64, RequestKey};
use crate::message::{Body, Unreadable};
use crate::session::{Event, Profile};

/// A request that has not gone out by then has its body fetched unsized.
const SIZE_WAIT: Duration = Duration::from_secs(1);
/// A size can come before its request. This many are remembered, each until another takes its place.
const EARLY_SIZES: usize = 1_024;

/// A body to ask the device for.
pub struct Fetch {
    pub key: RequestKey,
    from: Arc<Profile>,
    request_id: CompactString,
}

impl Fetch {
    pub async fn run(self, limits: Limits) -> Body {
        let Some(link) = &self.from.link else { return Body::Unreadable(Unreadable::NotRetrievable) };
        let params = json!({"requestId": self.request_id.as_str()});
        let reply = link.call(&self.from.session, "Network.getRequestPostData", params, limits.edge_timeout).await;
        let body = reply.ok().and_then(|reply| body_in(&reply, limits.max_body_bytes));
        body.unwrap_or(Body::Unreadable(Unreadable::NotRetrievable))
    }
}

fn body_in(reply: &Value, max_bytes: usize) -> Option<Body> {
    let data = reply["postData"].as_str().filter(|data| !data.is_empty())?;
    let bytes = if reply["base64Encoded"] == true { BASE64.decode(data).ok()? } else { data.into() };
    Some(Body::of_bytes(bytes, max_bytes))
}

enum State {
    Sizing(Fetch, Instant),
    Fetching,
    Ready(Body),
}

pub struct Bodies {
    wanted: HashMap<RequestKey, State>,
    early_sizes: Vec<(RequestKey, usize)>,
    fetches: Vec<Fetch>,
    max_bytes: usize,
}

impl Bodies {
    pub fn new(max_bytes: usize) -> Self {
        let early_sizes = vec![Default::default(); EARLY_SIZES];
        Self { wanted: HashMap::default(), early_sizes, fetches: Vec::new(), max_bytes }
    }

    pub fn len(&self) -> usize {
        self.wanted.len()
    }

    pub fn want(&mut self, key: RequestKey, request_id: &str, from: &Arc<Profile>, now: Instant) {
        let fetch = Fetch { key, from: from.clone(), request_id: request_id.into() };
        self.wanted.entry(key).or_insert(State::Sizing(fetch, now + SIZE_WAIT));
        match self.early_sizes[key.0 as usize % EARLY_SIZES] {
            (sized, size) if sized == key => self.stop_sizing(key, Some(size)),
            _ if from.link.is_none() => self.stop_sizing(key, None),
            _ => {}
        }
    }

    /// Looks at an event as it arrives, ahead of its turn.
    #[inline]
    pub fn preview(&mut self, event: &Event) {
        match *event {
            Event::HeadersSent(key, Some(size)) => {
                self.early_sizes[key.0 as usize % EARLY_SIZES] = (key, size);
                self.stop_sizing(key, Some(size));
            }
            Event::Response(key, _) | Event::Failed(key, _) => self.stop_sizing(key, None),
            _ => {}
        }
    }

    #[inline]
    fn stop_sizing(&mut self, key: RequestKey, size: Option<usize>) {
        let Some(state @ State::Sizing(..)) = self.wanted.get_mut(&key) else { return };
        match size {
            Some(0) => *state = State::Ready(Body::None),
            Some(size) if size > self.max_bytes => *state = State::Ready(Body::Unreadable(Unreadable::TooLarge)),
            _ => {
                if let State::Sizing(fetch, _) = std::mem::replace(state, State::Fetching) {
                    self.fetches.push(fetch);
                }
            }
        }
    }

    pub fn handle_fetched(&mut self, key: RequestKey, body: Body) {
        if let Some(state @ State::Fetching) = self.wanted.get_mut(&key) {
            *state = State::Ready(body);
        }
    }

    pub fn handle_timeout(&mut self, now: Instant) {
        let is_due = |state: &State| matches!(state, State::Sizing(_, due) if *due <= now);
        let due: Vec<_> = self.wanted.iter().filter(|(_, state)| is_due(state)).map(|(key, _)| *key).collect();
        due.into_iter().for_each(|key| self.stop_sizing(key, None));
    }

    /// The body, or `None` while it is on its way. One that is `out_of_time` is not waited for.
    pub fn take(&mut self, key: RequestKey, out_of_time: bool) -> Option<Body> {
        if !out_of_time && !matches!(self.wanted.get(&key), Some(State::Ready(_))) {
            return None;
        }
        match self.wanted.remove(&key) {
            Some(State::Ready(body)) => Some(body),
            _ => Some(Body::Unreadable(Unreadable::NotRetrievable)),
        }
    }

    pub fn clear(&mut self) {
        self.wanted.clear();
    }

    pub fn poll_fetch(&mut self) -> Option<Fetch> {
        self.fetches.pop()
    }
}
