//! Pairs the headers that went out with the hops of their request. Each comes in order, but in none with the other.

use std::sync::{Arc, Weak};

use foldhash::HashMap;

use crate::TargetKind;
use crate::cdp::RequestKey;
use crate::message::{Answerer, Part, RedactedRequest, RequestReader};
use crate::session::Request;

/// A request is remembered until between one and two times this many have come after it. Then its headers are unread.
const GENERATION: usize = 14_000;
/// Chromium follows 20 redirects. What comes past this many counts with the last.
const MAX_HOPS: usize = 32;

#[derive(Default)]
struct Chain {
    /// Those that have an event for their headers, or may have.
    hops: Vec<Weak<RedactedRequest>>,
    headers: Vec<Part>,
}

#[derive(Default)]
pub struct SentHeaders {
    newer: HashMap<RequestKey, Chain>,
    older: HashMap<RequestKey, Chain>,
}

impl SentHeaders {
    pub fn handle_request(
        &mut self,
        key: RequestKey,
        (request, target): (&Request, TargetKind),
        record: Option<&Arc<RedactedRequest>>,
        reader: &RequestReader,
    ) {
        record.iter().for_each(|record| {
            record.amend_findings(|findings| {
                let Some(headers) = &request.headers else { return };
                findings.given_headers = reader.canaries.in_reported_headers(headers);
                // A preflight has no cookies. Those of React Native are added by the system, outside the claim.
                findings.needs_sent_headers = target != TargetKind::App && request.resource_type != Some("preflight");
            })
        });
        let chain = self.chain(key);
        match request.redirected_by {
            Some(response) if !request.redirect_has_headers.unwrap_or(response.answerer == Answerer::Network) => {
                let hop = chain.hops.pop().and_then(|hop| hop.upgrade());
                hop.iter().for_each(|hop| hop.amend_findings(|findings| findings.sent_headers = None));
            }
            Some(_) => {}
            // A runtime that has restarted gives out the same ids again.
            None if !chain.hops.is_empty() => *chain = Chain::default(),
            None => {}
        }
        if chain.hops.len() < MAX_HOPS {
            chain.hops.push(record.map(Arc::downgrade).unwrap_or_default());
        }
        chain.pair();
    }

    pub fn handle_headers(&mut self, key: RequestKey, found: Part) {
        let chain = self.chain(key);
        match chain.headers.get_mut(MAX_HOPS) {
            Some(last) => last.absorb(&found),
            None => chain.headers.push(found),
        }
        chain.pair();
    }

    fn chain(&mut self, key: RequestKey) -> &mut Chain {
        if self.newer.len() >= GENERATION {
            self.older = std::mem::take(&mut self.newer);
        }
        self.newer.entry(key).or_insert_with(|| self.older.remove(&key).unwrap_or_default())
    }
}

impl Chain {
    /// A hop that went out twice has two events, and nothing says which hop it was. So each gets all that can be its own.
    fn pair(&self) {
        let surplus = self.headers.len().saturating_sub(self.hops.len());
        for (index, hop) in self.hops.iter().enumerate().filter_map(|(index, hop)| Some((index, hop.upgrade()?))) {
            let all = self.headers.iter().skip(index).take(1 + surplus).cloned().reduce(|mut all, more| {
                all.absorb(&more);
                all
            });
            hop.amend_findings(|findings| findings.sent_headers = all);
        }
    }
}
