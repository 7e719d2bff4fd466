//! Filters, redacts and reads a request once, for all open windows together.

use std::sync::Arc;

use super::WindowSet;
use super::canaries::Canaries;
use super::canary_hits::MessageHits;
use super::endpoint::RecentEndpoints;
use super::filter::{Filter, Globs};
use super::raw::RawRequest;
use super::record::{PRECONNECT, RedactedRequest};
use super::site::{Party, is_within};
use crate::WindowSpec;
use crate::content::{Address, Decoded, Plan};
use crate::url_parts::{UrlParts, split_at_query};

#[derive(Default)]
pub struct RequestReader {
    unfiltered: WindowSet,
    /// The windows that have a filter, by what it lets through.
    filters: Vec<(WindowSet, Filter)>,
    reading_bodies: WindowSet,
    keeping_origins: WindowSet,
    /// The windows that read fields or types, by what they read.
    plans: Vec<(WindowSet, Plan)>,
    first_party_hosts: Vec<(WindowSet, String)>,
    endpoints: RecentEndpoints,
    pub(crate) canaries: Canaries,
}

impl RequestReader {
    pub fn add(&mut self, slot: usize, spec: &WindowSpec) {
        let window = 1 << slot;
        match Filter::of(spec) {
            Some(filter) => share(&mut self.filters, window, filter),
            None => self.unfiltered |= window,
        }
        self.first_party_hosts.extend(spec.own_hosts().map(|host| (window, host)));
        self.canaries.add(window, spec);
        if spec.reads_content() {
            self.reading_bodies |= window;
        }
        if spec.origins {
            self.keeping_origins |= window;
        }
        if spec.reads_values() {
            share(&mut self.plans, window, spec.plan());
        }
    }

    pub fn remove(&mut self, slot: usize) {
        let window = 1 << slot;
        leave(&mut self.filters, window);
        leave(&mut self.plans, window);
        leave(&mut self.first_party_hosts, window);
        self.unfiltered &= !window;
        self.reading_bodies &= !window;
        self.keeping_origins &= !window;
        self.canaries.remove(window);
        // They hold raw paths, which must not outlive the window that saw them.
        self.endpoints = RecentEndpoints::default();
    }

    pub fn globs_of(&self, slot: usize) -> Globs {
        let filter = self.filters.iter().find(|(windows, _)| windows & 1 << slot != 0);
        filter.map(|(_, filter)| filter.globs.clone()).unwrap_or_default()
    }

    pub fn reads_bodies(&self) -> bool {
        self.reading_bodies != 0
    }

    pub fn keeps_origins(&self) -> bool {
        self.keeping_origins != 0
    }

    pub fn wants_body(&self, method: &str, url: &str) -> bool {
        self.matching(method, url) & self.reading_bodies != 0
    }

    /// The request's record and the windows that want it, if any does.
    pub fn read(&self, request: &RawRequest<'_>) -> Option<(WindowSet, Arc<RedactedRequest>)> {
        let windows = self.matching(request.method, request.url);
        (windows != 0).then(|| (windows, self.redact(request, windows)))
    }

    /// For a resend or a rewritten URL, which a window wants if it has the original, whatever its filters say.
    pub(crate) fn read_even_if_unwanted(&self, request: &RawRequest<'_>) -> (WindowSet, Arc<RedactedRequest>) {
        let windows = self.matching(request.method, request.url);
        (windows, self.redact(request, windows))
    }

    fn redact(&self, request: &RawRequest<'_>, windows: WindowSet) -> Arc<RedactedRequest> {
        let (before_query, query) = split_at_query(request.url);
        let endpoint = self.endpoints.get(before_query);
        let mut record = RedactedRequest::redact(request, &endpoint, self.canaries.restriction.as_ref());
        for (window, name) in &self.first_party_hosts {
            if is_within(endpoint.raw.host(), name) {
                record.named_by |= window;
            }
        }
        if windows & self.reading_bodies != 0 {
            record.has_query = !query.is_empty();
            self.read_content(request, (&endpoint.raw, query), windows, &mut record);
        }
        Arc::new(record)
    }

    fn read_content(
        &self,
        request: &RawRequest<'_>,
        (url, query): (&UrlParts, &str),
        windows: WindowSet,
        record: &mut RedactedRequest,
    ) {
        let decode = |body| Decoded::of(query, body, windows & self.canaries.windows != 0);
        let mut decoded = decode(request.body.content());
        decoded.with_files = request.body.with_files().map(|body| decode(Some(Ok(body))).into());
        let address = Address::of(request.method, url.path().unwrap_or_default(), request.resource_type);
        let plans = self.plans.iter().filter(|(owners, _)| owners & windows != 0);
        let is_first_party = matches!(record.outcome.get_mut().party, Party::First);
        let read = |plan: &Plan| {
            let mut content = decoded.read(plan, address);
            if plan.lists_field_names && (!is_first_party || content.protocol.is_some()) {
                let names = decoded.field_names(plan, address);
                content.weight += names.weight() as u32;
                content.paths.get_or_insert_default().field_names = names;
            }
            content
        };
        // A list that is collected and then shrunk leaves a hole in the heap beside each record, which doubles the memory.
        let mut contents = Vec::with_capacity(plans.clone().count());
        contents.extend(plans.map(|(owners, plan)| (owners & windows, read(plan))));
        record.contents = contents.into();
        if windows & self.canaries.windows != 0 {
            let mut hits = MessageHits {
                body: self.canaries.in_body(&decoded, query, request.body.bytes()),
                ..MessageHits::default()
            };
            // The URL and the headers of a socket were searched with its handshake.
            if request.method != "WS" || request.url.starts_with("http") {
                hits.url = self.canaries.in_url(request.method, request.url);
                hits.needs_sent_headers = request.resource_type != Some(PRECONNECT);
            }
            record.hits = Some(Box::new(hits.into()));
        }
    }

    fn matching(&self, method: &str, url: &str) -> WindowSet {
        let mut windows = self.unfiltered;
        for (window, filter) in &self.filters {
            if filter.matches(method, url) {
                windows |= window;
            }
        }
        windows
    }
}

/// Windows that want the same thing share one entry, so that its work is done once.
fn share<T: PartialEq>(entries: &mut Vec<(WindowSet, T)>, window: WindowSet, wanted: T) {
    match entries.iter_mut().find(|(_, known)| *known == wanted) {
        Some((windows, _)) => *windows |= window,
        None => entries.push((window, wanted)),
    }
}

fn leave<T>(entries: &mut Vec<(WindowSet, T)>, window: WindowSet) {
    entries.retain_mut(|(windows, _)| {
        *windows &= !window;
        *windows != 0
    });
}
