//! Raw parts of messages, which are kept in memory until the values to search them for are known.

use std::collections::VecDeque;
use std::sync::Weak;

use parking_lot::Mutex;

use super::canary_hits::Hits;
use super::guarded_search::GuardedSearch;
use super::search::Header;
use crate::content::Decoded;
use crate::restriction::ContextId;
use crate::summary::Unreadable;

const MAX_HELD_BYTES: usize = 32 << 20;
/// What a part is charged beyond its text, for itself and for the record that waits for it.
const PART_BYTES: usize = 512;

/// Nothing here has a `Debug`.
pub enum Sent {
    Url {
        method: String,
        url: String,
    },
    /// A URL that a page of this context says it has had. It only shows which words are the app's own.
    OfPage {
        url: String,
        context: Option<ContextId>,
    },
    Headers(Vec<Header<'static>>),
    Body {
        query: String,
        body: Vec<u8>,
    },
}

impl Sent {
    fn weight(&self) -> usize {
        let header_bytes = |(name, value): &Header<'_>| 48 + name.len() + value.as_deref().map_or(0, str::len);
        PART_BYTES
            + match self {
                Self::Url { method, url } => method.len() + url.len(),
                Self::OfPage { url, .. } => url.len(),
                Self::Headers(headers) => headers.iter().map(header_bytes).sum(),
                Self::Body { query, body } => query.len() + body.len(),
            }
    }
}

#[derive(Default)]
pub struct Held {
    /// Oldest first. Each has the place for its finds, which is gone if no window kept its record.
    parts: VecDeque<(Sent, Weak<Mutex<Hits>>)>,
    bytes: usize,
    released: usize,
}

impl Held {
    pub fn hold(&mut self, sent: Sent, finds: Weak<Mutex<Hits>>) {
        self.bytes += sent.weight();
        self.parts.push_back((sent, finds));
    }

    /// The number of the next part. They are counted from the first that was ever held.
    pub fn next_number(&self) -> usize {
        self.released + self.parts.len()
    }

    pub fn numbered(&self) -> impl Iterator<Item = (usize, &Sent)> {
        (self.released..).zip(self.parts.iter().map(|(sent, _)| sent))
    }

    /// How many of the oldest parts have to go. Preparing a search takes time, so then half of the bytes go at once.
    pub fn surplus(&self) -> usize {
        if self.bytes <= MAX_HELD_BYTES {
            return 0;
        }
        let (mut count, mut bytes) = (0, self.bytes);
        while bytes > MAX_HELD_BYTES / 2 {
            bytes -= self.parts[count].0.weight();
            count += 1;
        }
        count
    }

    pub fn release(&mut self, count: usize) {
        for (sent, _) in self.parts.drain(..count) {
            self.bytes -= sent.weight();
        }
        self.released += count;
    }

    /// The oldest parts go before a value that they may hold is known.
    pub fn mark_unsearched(&self, count: usize) {
        for finds in self.parts.iter().take(count).filter_map(|(_, finds)| finds.upgrade()) {
            finds.lock().unread.get_or_insert(Unreadable::NoLongerHeld);
        }
    }

    /// Adds to the finds of the oldest parts.
    pub fn search(&self, count: usize, search: &GuardedSearch) {
        for (sent, finds) in self.parts.iter().take(count) {
            let Some(finds) = finds.upgrade() else { continue };
            finds.lock().absorb(&match sent {
                Sent::Url { method, url } => search.run(|it| it.in_url(method, url)),
                Sent::OfPage { .. } => continue,
                Sent::Headers(headers) => search.run(|it| it.in_headers(headers)),
                Sent::Body { query, body } => {
                    let decoded = Decoded::of(query, Some(Ok(body)), true);
                    search.run(|it| it.in_body(&decoded))
                }
            });
        }
    }
}
