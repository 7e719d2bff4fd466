//! Pairs the headers that went out with the hops of their request.
//!
//! Chromium sends hops in order and headers in order, but either can come first.

use std::sync::{Arc, Weak};

use super::recent::REMEMBERED;
use crate::TargetKind;
use crate::cdp::RequestKey;
use crate::message::{Hits, PREFLIGHT, RedactedRequest, RequestReader, ResponseSource};
use crate::recent_map::RecentMap;
use crate::session::Request;

/// Chromium follows 20 redirects. What comes past this many counts with the last.
const MAX_HOPS: usize = 32;

#[derive(Default)]
struct Chain {
    /// The hops for which Chromium has reported sent headers, or still may.
    hops: Vec<Weak<RedactedRequest>>,
    headers: Vec<Hits>,
    /// The length that went out. A redirect keeps the whole body or none of it, so it is that of each hop with a body.
    body_size: Option<u64>,
}

#[derive(Default)]
pub struct SentHeaders {
    /// The headers of a request that has been forgotten stay unread.
    chains: RecentMap<Chain, REMEMBERED>,
}

impl SentHeaders {
    pub fn handle_request(
        &mut self,
        key: RequestKey,
        (request, target): (&Request, TargetKind),
        record: Option<&Arc<RedactedRequest>>,
        reader: &RequestReader,
    ) {
        if let (Some(record), Some(headers)) = (record, &request.headers) {
            record.amend_hits(|hits| {
                hits.given_headers = reader.canaries.in_reported_headers(headers);
                // A preflight has no cookies. Those of React Native are added by the system, outside the claim.
                hits.needs_sent_headers = target != TargetKind::App && request.resource_type != Some(PREFLIGHT);
            });
        }
        let mut chain = self.chains.remove(key).unwrap_or_default();
        match request.redirected_by {
            Some(response) if !request.redirect_has_headers.unwrap_or(response.source == ResponseSource::Network) => {
                if let Some(hop) = chain.hops.pop().and_then(|hop| hop.upgrade()) {
                    hop.amend_hits(|hits| hits.sent_headers = None);
                }
            }
            Some(_) => {}
            // A runtime that has restarted gives out the same ids again.
            None if !chain.hops.is_empty() => chain = Chain::default(),
            None => {}
        }
        if chain.hops.len() < MAX_HOPS {
            chain.hops.push(record.map(Arc::downgrade).unwrap_or_default());
        }
        chain.pair();
        self.chains.insert(key, chain, drop);
    }

    pub fn handle_body_size(&mut self, key: RequestKey, size: usize) {
        let mut chain = self.chains.remove(key).unwrap_or_default();
        chain.body_size = chain.body_size.max(Some(size as u64));
        chain.pair();
        self.chains.insert(key, chain, drop);
    }

    pub fn handle_headers(&mut self, key: RequestKey, found: Hits) {
        let mut chain = self.chains.remove(key).unwrap_or_default();
        match chain.headers.get_mut(MAX_HOPS) {
            Some(last) => last.absorb(&found),
            None => chain.headers.push(found),
        }
        chain.pair();
        self.chains.insert(key, chain, drop);
    }
}

impl Chain {
    /// A hop that went out twice has two header events, and nothing says which hop that was. So each hop gets the
    /// headers of every event that could be its own.
    fn pair(&self) {
        let surplus = self.headers.len().saturating_sub(self.hops.len());
        for (index, hop) in self.hops.iter().enumerate().filter_map(|(index, hop)| Some((index, hop.upgrade()?))) {
            let all = self.headers.iter().skip(index).take(1 + surplus).cloned().reduce(|mut all, more| {
                all.absorb(&more);
                all
            });
            hop.amend_hits(|hits| hits.sent_headers = all);
            if hop.has_body || self.body_size == Some(0) && hop.often_has_a_body() {
                let mut outcome = hop.outcome.lock();
                outcome.request_bytes = outcome.request_bytes.or(self.body_size);
            }
        }
    }
}
