//! Holds a segment of the network log against what CDP reported, in both directions.
//!
//! The log has no request ids. Requests are told apart by a keyed hash of method and URL, and equal ones by time.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Weak;
use std::time::{Duration, Instant};

use super::entry::{Entry, Stage};
use super::reported::{Evidence, ReportedRequest};
use super::{ReportedRequests, Segment};
use crate::coverage::{LogFailure, OpenGap};
use crate::message::RedactedRequest;
use crate::ownership::{Owner, Scope};
use crate::timing::{BEGIN_TO_ENTRY, CLOCK_ROUNDING, PROMPT_ENTRY, REPORT_TO_ENTRY};

/// What a segment says beyond what CDP did.
#[derive(Default)]
pub struct Comparison {
    pub reported: Vec<(Weak<RedactedRequest>, Match)>,
    /// Owned requests that CDP did not report, oldest first.
    pub missed: Vec<Entry>,
    /// The connections that the app had opened and did not use.
    pub preconnects: Vec<Entry>,
    /// The other unreported requests that have a body.
    pub foreign_uploads: Vec<Entry>,
    /// When each owned entry was made.
    pub checked: Vec<Instant>,
    /// When something happened that may have been a missed request.
    pub unexplained: Vec<Instant>,
}

/// What the log has for a request that CDP reported.
pub enum Match {
    Same(Entry),
    /// A driver changed its URL or method on the way, which CDP does not show.
    Rewritten(Entry),
    /// It was over inside the segment, and has no entry.
    NeverBegun,
    /// Nothing shows that it went out. An entry like it may be an unreported request's, and is listed as one.
    EntryInDoubt,
}

/// The hash, the time, and the place in the log.
type Key = (u64, u64, usize);

struct Matching<'a> {
    segment: &'a Segment,
    gaps: &'a [OpenGap],
    unmatched: BTreeMap<Key, (Entry, Owner)>,
    comparison: Comparison,
}

impl ReportedRequests {
    /// `gaps` are those of the segment's time in which a request can have gone unreported.
    pub fn compare(&mut self, segment: &mut Segment, gaps: &[OpenGap]) -> Result<Comparison, LogFailure> {
        for request in &mut self.recent {
            request.made.take_if(|made| segment.is_ahead(*made, request.seen_at));
        }
        let mut entries = std::mem::take(&mut segment.log.entries);
        let mut unexplained = self.downloads_without_entry(&entries, segment);
        unexplained.extend(segment.log.stray_sends.iter().map(|timestamp| segment.moment(*timestamp)));
        unexplained.extend(self.mark_opened_tabs(&mut entries, segment));
        let preconnects = self.take_preconnects(&mut entries);
        let attempts = entries.into_iter().enumerate().filter(|(_, entry)| !entry.stays_in_the_browser());
        let keyed = attempts.map(|(index, mut entry)| {
            let owner = self.attribute(&mut entry);
            ((self.hash(&entry.method, &entry.url), entry.timestamp, index), (entry, owner))
        });
        let comparison = Comparison { preconnects, unexplained, ..Comparison::default() };
        let mut matching = Matching { segment, gaps, unmatched: keyed.collect(), comparison };
        let agreement = matching.match_all(self.recent.iter_mut().filter(|request| request.awaits_entry).collect());
        self.is_log_in_doubt = agreement.map_or(self.is_log_in_doubt, |agrees| !agrees);
        let comparison = matching.finish();
        self.forget_before(segment.cut_at);
        match self.pushed_out_at {
            Some(at) if at + REPORT_TO_ENTRY >= segment.start.asked_at => Err(LogFailure::Lossy),
            _ if agreement == Some(false) || self.is_log_in_doubt && !segment.log.has_events => {
                Err(LogFailure::Disagrees)
            }
            _ => Ok(comparison),
        }
    }

    fn downloads_without_entry(&mut self, entries: &[Entry], segment: &Segment) -> Vec<Instant> {
        let (later, due): (Vec<_>, _) = self.downloads.drain(..).partition(|(_, at)| *at > segment.cut_at);
        self.downloads = later;
        let scope = Scope::of(self.extension.as_ref());
        let has_entry = |url| {
            entries
                .iter()
                .any(|entry| self.hash("", &entry.url) == url && scope.owner_of(&entry.origin()) == Owner::Ours)
        };
        // This segment cannot close the gap of a download from before it, and need not explain one.
        due.into_iter()
            .filter(|(url, at)| *at >= segment.start.asked_at && !has_entry(*url))
            .map(|(_, at)| at)
            .collect()
    }
}

impl Matching<'_> {
    /// Returns whether the log has every send that CDP is sure of, or `None` if CDP is sure of none.
    fn match_all(&mut self, mut waiting: Vec<&mut ReportedRequest>) -> Option<bool> {
        waiting.retain(|request| request.answered_at.is_none_or(|at| at >= self.segment.start.asked_at));
        // Among equal requests, the one that was answered first has the fewest entries to choose from.
        // One that may have begun before the log chooses after those. If it has no entry of its own, it would take the
        // next request's, and so would each that follows.
        waiting.sort_by_key(|request| {
            let may_be_from_before = request.began.is_some() && !self.began_inside(request);
            // Entries are in the order in which their requests were made, whichever was aborted first.
            let was_cut_off = request.evidence == Evidence::HeadersSent && request.aborted_at.is_some();
            let turn = if was_cut_off { Some(request.seen_at) } else { request.answered_at };
            (request.evidence, may_be_from_before, turn.is_none(), turn)
        });
        let sure = waiting.partition_point(|request| request.evidence <= Evidence::HeadersSent);
        let (sent, others) = waiting.split_at_mut(sure);
        sent.iter_mut().for_each(|request| self.match_one(request));
        let mut agreement = None;
        for request in sent {
            if request.awaits_entry {
                self.match_under_another_name(request);
            }
            if self.must_have_a_send(request) {
                agreement = Some(agreement.unwrap_or(true) && !request.awaits_entry);
            }
        }
        others.iter_mut().for_each(|request| self.match_one(request));
        agreement
    }

    fn match_one(&mut self, request: &mut ReportedRequest) {
        let Some(key) = self.choose(request) else {
            let is_over = request.answered_at.is_some_and(|at| at < self.segment.cut_at);
            let is_unsure = matches!(request.evidence, Evidence::None | Evidence::Answered);
            if is_unsure && is_over && self.began_inside(request) {
                self.settle(request, Match::NeverBegun);
            }
            return;
        };
        let at = self.segment.moment(key.1);
        let is_sent = self.unmatched.get(&key).is_some_and(|(entry, _)| !entry.sends.is_empty());
        let follows_abort = request.aborted_at.is_some_and(|aborted_at| key.1 > self.latest_timestamp(aborted_at));
        let is_near_a_gap = || self.gaps.iter().any(|gap| gap.is_near(at));
        let may_be_anothers = || is_sent && follows_abort || (is_sent || follows_abort) && is_near_a_gap();
        if request.evidence == Evidence::None && may_be_anothers() {
            return self.settle(request, Match::EntryInDoubt);
        }
        // Its own entry may lie before the segment, or may not exist, and then this one is another request's.
        let is_from_before = match request.began.or(request.made) {
            Some(began) if request.began.is_some() && !self.began_inside(request) => {
                key.1 > later(began, CLOCK_ROUNDING)
            }
            Some(began) => began < self.segment.log.began,
            None => request.seen_at < self.segment.start.running_at,
        };
        let is_far_behind = request.made.is_some_and(|made| key.1.saturating_sub(made) > nanos(PROMPT_ENTRY));
        if is_from_before || request.evidence == Evidence::None && request.answered_at.is_none() && is_far_behind {
            self.comparison.unexplained.push(at);
        }
        self.take(request, key, Match::Same);
    }

    /// The first entry after the request began, among those before it was answered.
    fn choose(&self, request: &ReportedRequest) -> Option<Key> {
        let needs_a_send = !matches!(request.evidence, Evidence::None | Evidence::Answered);
        // Its entry may still have been queued at the cut, though its answer has come since.
        let sent_by = request.headers_sent_at.into_iter().chain(request.answered_at).min();
        let may_be_queued = sent_by.is_some_and(|at| at > self.segment.cut_at);
        let between = |Range { start, end }| {
            let like_it = self.unmatched.range((request.hash, u64::min(start, end), 0)..(request.hash, end, 0));
            let fits = move |(entry, owner): &(Entry, Owner)| {
                let may_send = !entry.sends.is_empty() || may_be_queued && entry.stage != Stage::Over;
                let was_withdrawn = entry.has_withdrawn_send && request.evidence == Evidence::HeadersSent;
                *owner != Owner::Other && (may_send || was_withdrawn || !needs_a_send)
            };
            like_it.filter(move |(_, candidate)| fits(candidate)).map(|(key, _)| *key)
        };
        let latest = self.latest_entry_of(request);
        match (request.began, request.made) {
            (Some(began), _) if request.evidence == Evidence::AnsweredFromCache => between(just_after(began)).next(),
            (Some(began), _) => between(just_after(began).start..later(began, PROMPT_ENTRY).min(latest)).next(),
            (None, Some(made)) => between(just_after(made).start..latest).next(),
            (None, None) => {
                let seen = self.segment.timestamp(request.seen_at);
                let before = between(seen.saturating_sub(nanos(REPORT_TO_ENTRY))..seen).next_back();
                before.into_iter().chain(between(seen..latest).next()).min_by_key(|key| key.1.abs_diff(seen))
            }
        }
    }

    /// A busy network process can begin a request long after its page aborted it.
    fn latest_entry_of(&self, request: &ReportedRequest) -> u64 {
        let is_open_ended = request.aborted_at.is_some() && request.evidence == Evidence::None;
        request.answered_at.filter(|_| !is_open_ended).map_or(u64::MAX, |at| self.latest_timestamp(at))
    }

    fn latest_timestamp(&self, moment: Instant) -> u64 {
        later(self.segment.timestamp(moment), CLOCK_ROUNDING)
    }

    fn must_have_a_send(&self, request: &ReportedRequest) -> bool {
        request.evidence == Evidence::AnsweredFromNetwork
            && request.began.is_some()
            && self.began_inside(request)
            && request.answered_at.is_some_and(|at| at < self.segment.cut_at)
    }

    fn began_inside(&self, request: &ReportedRequest) -> bool {
        let Segment { start, trusted, log, .. } = self.segment;
        let is_after_barrier = trusted.is_some_and(|(from, _)| request.seen_at > from);
        match request.began.or(request.made) {
            Some(began) => began >= if is_after_barrier { log.began } else { self.segment.timestamp(start.running_at) },
            None => is_after_barrier,
        }
    }

    /// Finds the send of a request whose initiator does not show its owner, or whose URL was changed on the way.
    fn match_under_another_name(&mut self, request: &mut ReportedRequest) {
        let sends = self.unmatched.iter().filter(|(_, (entry, _))| !entry.sends.is_empty());
        let mut sends = sends.filter(|(key, (_, owner))| key.0 == request.hash || *owner != Owner::Other);
        let Some(began) = request.began else {
            // Without a response, nothing shows which send is this request's, so each send is listed by itself.
            let went_out_inside = request.headers_sent_at.is_some_and(|at| at < self.segment.cut_at);
            let earliest = just_after(request.made.unwrap_or_default()).start;
            let is_candidate = |(key, (_, owner)): (&Key, &(Entry, Owner))| key.1 >= earliest && *owner == Owner::Ours;
            if went_out_inside && self.began_inside(request) && sends.any(is_candidate) {
                self.settle(request, Match::EntryInDoubt);
            }
            return;
        };
        let fits = |(hash, timestamp, _): &Key| {
            let latest = later(began, if *hash == request.hash { PROMPT_ENTRY } else { BEGIN_TO_ENTRY });
            (just_after(began).start..latest.min(self.latest_entry_of(request))).contains(timestamp)
        };
        let candidates = sends.map(|(key, _)| *key).filter(fits);
        if let Some(key) = candidates.min_by_key(|key| (key.0 != request.hash, key.1.abs_diff(began), key.2)) {
            // Its own entry may lie before the segment, and then this one is another request's.
            if !self.began_inside(request) {
                self.comparison.unexplained.push(self.segment.moment(key.1));
                // To call it rewritten would say that it was not sent as it was reported. So each is listed by itself.
                if key.0 != request.hash {
                    return;
                }
            }
            self.take(request, key, if key.0 == request.hash { Match::Same } else { Match::Rewritten });
        }
    }

    fn take(&mut self, request: &mut ReportedRequest, key: Key, as_match: fn(Entry) -> Match) {
        if let Some((entry, _)) = self.unmatched.remove(&key) {
            self.comparison.checked.push(self.segment.moment(entry.timestamp));
            self.settle(request, as_match(entry));
        }
    }

    fn settle(&mut self, request: &mut ReportedRequest, found: Match) {
        request.awaits_entry = false;
        self.comparison.reported.push((request.record.clone(), found));
    }

    fn finish(mut self) -> Comparison {
        // The keys begin with a random hash, which must not decide the order of entries of the same time.
        let mut unmatched = Vec::from_iter(self.unmatched);
        unmatched.sort_by_key(|((_, _, index), (entry, _))| (entry.sent_or_begun(), *index));
        for (_, (entry, owner)) in unmatched {
            let at = self.segment.moment(entry.sent_or_begun());
            match owner {
                Owner::Ours => {
                    self.comparison.checked.push(at);
                    self.comparison.missed.push(entry);
                }
                Owner::Unknown | Owner::Other => {
                    self.comparison.unexplained.extend((owner == Owner::Unknown).then_some(at));
                    self.comparison.foreign_uploads.extend(entry.upload_id.is_some().then_some(entry));
                }
            }
        }
        self.comparison
    }
}

/// Where the entry of a request lies that the network process began at this time.
fn just_after(began: u64) -> Range<u64> {
    began.saturating_sub(nanos(CLOCK_ROUNDING))..later(began, BEGIN_TO_ENTRY)
}

fn later(timestamp: u64, by: Duration) -> u64 {
    timestamp.saturating_add(nanos(by))
}

fn nanos(duration: Duration) -> u64 {
    duration.as_nanos() as u64
}
