//! The requests that CDP reported, kept to be matched against the network log.
//!
//! The log has no request ids. Requests are told apart by a keyed hash of method and URL, and equal ones by time.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use super::Segment;
use super::log::Entry;
use crate::coverage::LogFailure;
use crate::ownership::{ExtensionId, LoggedRequest, Owner, Scope};
use crate::timing::{CLOCK_ROUNDING, MAX_QUEUEING, PROMPT_ENTRY, REPORT_TO_ENTRY};

/// One more pushes out the oldest, and a segment that needed it is lossy.
const MAX_REPORTED: usize = 32_768;

struct ReportedRequest {
    hash: u64,
    /// When a renderer made the request, which is before its entry. The browser's own reports can come after it.
    made: Option<u64>,
    seen_at: Instant,
    answered_at: Option<Instant>,
    /// Until it is matched, or known not to have reached the network.
    awaits_entry: bool,
}

/// What a segment says beyond what CDP did.
#[derive(Default)]
pub struct Findings {
    pub missed: Vec<(Instant, Entry)>,
    /// When each owned entry was made.
    pub checked: Vec<Instant>,
    /// When something happened that may have been a missed request.
    pub unexplained: Vec<Instant>,
}

pub struct ReportedRequests {
    extension: Option<ExtensionId>,
    key: RandomState,
    recent: VecDeque<ReportedRequest>,
    /// The number of the first of `recent`.
    first: u32,
    pushed_out_at: Option<Instant>,
    /// Downloads, whose only sign comes with their response, and whose entries are still to be found.
    downloads: Vec<(u64, Instant)>,
}

impl ReportedRequests {
    pub fn new(extension: Option<ExtensionId>) -> Self {
        let (recent, downloads) = Default::default();
        Self { extension, key: RandomState::new(), recent, first: 0, pushed_out_at: None, downloads }
    }

    /// CDP and the log differ on whether a URL keeps its fragment and credentials.
    fn hash(&self, method: &str, url: &str) -> u64 {
        let (scheme, rest) = url.split('#').next().and_then(|url| url.split_once("://")).unwrap_or_default();
        let credentials = rest.split('/').next().and_then(|authority| authority.rfind('@'));
        self.key.hash_one((method, scheme, &rest[credentials.map_or(0, |at| at + 1)..]))
    }

    /// Returns the number by which to speak of it later.
    pub fn add(&mut self, method: &str, url: &str, made: Option<f64>, seen_at: Instant) -> u32 {
        if self.recent.len() == MAX_REPORTED {
            self.pushed_out_at =
                self.pop().filter(|oldest| oldest.awaits_entry).map(|oldest| oldest.seen_at).or(self.pushed_out_at);
        }
        let (hash, made) = (self.hash(method, url), made.map(|seconds| (seconds * 1e9) as u64));
        self.recent.push_back(ReportedRequest { hash, made, seen_at, answered_at: None, awaits_entry: true });
        self.first.wrapping_add(self.recent.len() as u32 - 1)
    }

    pub fn answer(&mut self, number: u32, reached_network: bool, at: Instant) {
        if let Some(report) = self.recent.get_mut(number.wrapping_sub(self.first) as usize) {
            report.answered_at.get_or_insert(at);
            report.awaits_entry &= reached_network;
        }
    }

    pub fn expect_download(&mut self, url: &str, at: Instant) {
        match self.downloads.len() {
            MAX_REPORTED => self.pushed_out_at = Some(at),
            _ => self.downloads.push((self.hash("", url), at)),
        }
    }

    fn pop(&mut self) -> Option<ReportedRequest> {
        self.first = self.first.wrapping_add(1);
        self.recent.pop_front()
    }

    pub fn compare(&mut self, mut segment: Segment) -> Result<Findings, LogFailure> {
        let mut findings = Findings::default();
        let mut entries = std::mem::take(&mut segment.log.entries);
        entries.retain(|entry| self.owner(entry) != Owner::Other);
        // This segment cannot close the gap of a download from before it, and need not explain one.
        self.downloads.retain(|(_, at)| *at >= segment.start.asked_at);
        for (url, at) in std::mem::take(&mut self.downloads) {
            if at > segment.cut_at {
                self.downloads.push((url, at));
            } else if !entries.iter().any(|entry| self.hash("", &entry.url) == url && self.owner(entry) == Owner::Ours)
            {
                findings.unexplained.push(at);
            }
        }
        let keyed = entries
            .into_iter()
            .enumerate()
            .map(|(index, entry)| ((self.hash(&entry.method, &entry.url), entry.timestamp, index), entry));
        let mut unmatched: BTreeMap<_, _> = keyed.collect();
        // Answered requests choose first, since each of them has an entry and the others may not.
        let mut waiting: Vec<_> = self.recent.iter_mut().filter(|report| report.awaits_entry).collect();
        waiting.sort_by_key(|report| (report.answered_at.is_none(), report.answered_at));
        for report in waiting {
            let Some(entry) = report.take_entry(&mut unmatched, &segment) else { continue };
            let at = segment.moment(entry.timestamp);
            findings.checked.push(at);
            // Its own entry may lie before the segment, or may not exist, and then this one is another request's.
            let is_from_before =
                report.made.map_or(report.seen_at < segment.start.running_at, |made| made < segment.log.began);
            let is_far_behind =
                report.made.is_some_and(|made| entry.timestamp.saturating_sub(made) > nanos(PROMPT_ENTRY));
            if is_from_before || report.answered_at.is_none() && is_far_behind {
                findings.unexplained.push(at);
            }
        }
        // The keys begin with a random hash, which must not decide the order of entries of the same time.
        let mut unmatched = Vec::from_iter(unmatched);
        unmatched.sort_by_key(|((_, _, index), _)| *index);
        for (_, entry) in unmatched {
            let at = segment.moment(entry.timestamp);
            match self.owner(&entry) {
                Owner::Ours => findings.missed.push((at, entry)),
                Owner::Unknown => findings.unexplained.push(at),
                Owner::Other => {}
            }
        }
        findings.missed.sort_by_key(|(at, _)| *at);
        findings.checked.extend(findings.missed.iter().map(|(at, _)| *at));
        while self.recent.front().is_some_and(|oldest| oldest.is_spent(segment.cut_at)) {
            self.pop();
        }
        if self.pushed_out_at.is_some_and(|at| at + REPORT_TO_ENTRY >= segment.start.asked_at) {
            Err(LogFailure::Lossy)
        } else {
            Ok(findings)
        }
    }

    fn owner(&self, entry: &Entry) -> Owner {
        Scope::of(self.extension.as_ref()).owner_of(&LoggedRequest {
            url: &entry.url,
            initiator: &entry.initiator,
            request_type: &entry.request_type,
            isolation_key: &entry.network_isolation_key,
        })
    }
}

impl ReportedRequest {
    /// The browser can queue a request for long before it starts it, and so before it logs it.
    fn is_spent(&self, cut_at: Instant) -> bool {
        !self.awaits_entry || self.answered_at.unwrap_or(self.seen_at + MAX_QUEUEING) < cut_at
    }

    /// Takes the entry that is nearest to when the request was made, among those before it was answered.
    fn take_entry(&mut self, entries: &mut BTreeMap<(u64, u64, usize), Entry>, segment: &Segment) -> Option<Entry> {
        if self.answered_at.is_some_and(|at| at < segment.start.asked_at) {
            return None;
        }
        let latest =
            self.answered_at.map_or(u64::MAX, |at| segment.timestamp(at).saturating_add(nanos(CLOCK_ROUNDING)));
        let between = |from: u64, until: u64| {
            entries.range((self.hash, from.min(until), 0)..(self.hash, until, 0)).map(|(key, _)| *key)
        };
        let key = match self.made {
            Some(made) => between(made.saturating_sub(nanos(CLOCK_ROUNDING)), latest).next(),
            None => {
                let seen = segment.timestamp(self.seen_at);
                let before = between(seen.saturating_sub(nanos(REPORT_TO_ENTRY)), seen).next_back();
                before.into_iter().chain(between(seen, latest).next()).min_by_key(|key| key.1.abs_diff(seen))
            }
        };
        self.awaits_entry = key.is_none();
        entries.remove(&key?)
    }
}

fn nanos(duration: Duration) -> u64 {
    duration.as_nanos() as u64
}
