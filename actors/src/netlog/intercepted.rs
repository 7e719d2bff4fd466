//! The bodies that interception saw, kept until the log shows which of them went out unreported.

use std::collections::VecDeque;
use std::time::Instant;

use compact_str::CompactString;
use foldhash::HashMap;

use super::{Entry, ReportedRequests};
use crate::cdp::RequestKey;
use crate::message::Body;

/// Past either bound the oldest body is forgotten, and its request is listed as unread.
const MAX_BODIES: usize = 4_096;
const MAX_BYTES: u64 = 16 << 20;

/// It holds a full URL and a body, so it has no `Debug`.
pub struct InterceptedBody {
    pub method: CompactString,
    pub url: String,
    /// Set if the Network domain may report the request.
    pub key: Option<RequestKey>,
    pub size: u64,
    pub body: Body,
    pub at: Instant,
}

/// The hash of a request's method and URL, and the size of its body.
type Likeness = (u64, u64);

struct Kept {
    likeness: Likeness,
    key: Option<RequestKey>,
    body: Body,
    at: Instant,
}

#[derive(Default)]
pub struct InterceptedBodies {
    kept: VecDeque<Kept>,
    bytes: u64,
}

impl InterceptedBodies {
    pub fn add(
        &mut self,
        InterceptedBody { method, url, key, size, body, at }: InterceptedBody,
        by: &ReportedRequests,
    ) {
        self.kept.push_back(Kept { likeness: (by.hash(&method, &url), size), key, body, at });
        self.bytes += size;
        while self.kept.len() > MAX_BODIES || self.bytes > MAX_BYTES {
            self.pop();
        }
    }

    pub fn body_of(&self, key: RequestKey) -> Option<&Body> {
        self.kept.iter().rfind(|kept| kept.key == Some(key)).map(|kept| &kept.body)
    }

    /// The request has been answered as CDP reported it, so its own record has the body. Until then a redirect can need it.
    pub fn forget(&mut self, key: RequestKey) {
        while let Some(at) = self.kept.iter().rposition(|kept| kept.key == Some(key))
            && let Some(Kept { likeness: (_, size), .. }) = self.kept.remove(at)
        {
            self.bytes -= size;
        }
    }

    /// Takes out the bodies from before a cut. Those from before `began`, or whose request `is_settled`, are dropped.
    pub fn take(
        &mut self,
        began: Instant,
        cut_at: Instant,
        mut is_settled: impl FnMut(RequestKey) -> bool,
    ) -> Candidates {
        let mut candidates = HashMap::<_, VecDeque<_>>::default();
        while self.kept.front().is_some_and(|oldest| oldest.at < cut_at)
            && let Some(Kept { likeness, key, body, at }) = self.pop()
        {
            if at >= began && !key.is_some_and(&mut is_settled) {
                candidates.entry(likeness).or_default().push_back(body);
            }
        }
        Candidates(candidates)
    }

    fn pop(&mut self) -> Option<Kept> {
        self.kept.pop_front().inspect(|oldest| self.bytes -= oldest.likeness.1)
    }
}

pub struct Candidates(HashMap<Likeness, VecDeque<Body>>);

impl Candidates {
    /// The body of each of `missed`, where there is no doubt which it is.
    ///
    /// That is so if there are as many bodies as entries with one method, URL and size, and none of those entries is
    /// another owner's.
    pub fn assign(self, missed: &[Entry], not_ours: &[Entry], by: &ReportedRequests) -> Vec<Option<Body>> {
        let likeness = |entry: &Entry| Some((by.hash(&entry.method, &entry.url), entry.upload_bytes?));
        let mut counts = HashMap::<_, usize>::default();
        missed.iter().filter_map(likeness).for_each(|likeness| *counts.entry(likeness).or_default() += 1);
        for likeness in not_ours.iter().filter_map(likeness) {
            counts.remove(&likeness);
        }
        let (mut sure, spare): (HashMap<_, _>, HashMap<_, _>) =
            self.0.into_iter().partition(|(likeness, bodies)| counts.get(likeness) == Some(&bodies.len()));
        let mut bodies: Vec<_> = missed.iter().map(|entry| sure.get_mut(&likeness(entry)?)?.pop_front()).collect();
        Self(spare).assign_to_unsent(missed.iter().zip(&mut bodies), not_ours, by);
        bodies
    }

    /// The log has no size for an upload that was cancelled before it went out, as when its page is left. It gets the
    /// one body that is left with its method and URL, if no other request could claim that.
    fn assign_to_unsent<'a>(
        self,
        missed: impl Iterator<Item = (&'a Entry, &'a mut Option<Body>)>,
        not_ours: &[Entry],
        by: &ReportedRequests,
    ) {
        let hash = |entry: &Entry| by.hash(&entry.method, &entry.url);
        let mut groups = HashMap::<_, (Vec<_>, Vec<_>)>::default();
        for (entry, body) in missed.filter(|(entry, body)| entry.has_body() && body.is_none()) {
            groups.entry(hash(entry)).or_default().0.push((entry, body));
        }
        not_ours.iter().for_each(|entry| drop(groups.remove(&hash(entry))));
        for ((hash, _), bodies) in self.0 {
            groups.entry(hash).and_modify(|(_, spare)| spare.extend(bodies));
        }
        for (mut entries, mut spare) in groups.into_values() {
            if let ([(entry, body)], 1) = (&mut entries[..], spare.len())
                && entry.upload_bytes.is_none()
                && entry.was_sent() == Some(false)
            {
                **body = spare.pop();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::netlog::entry::Stage;

    const URL: &str = "http://a.test/e";
    /// In place of a size: the log has none, since the request was cancelled or has yet to go out.
    const CANCELLED: u64 = 100;
    const QUEUED: u64 = 101;

    /// A body that begins with `!` is that of a reported request. The entries are given by their sizes.
    fn assigned(bodies: &[&str], missed: &[u64], not_ours: &[u64]) -> Vec<String> {
        let (reported, mut intercepted, at) =
            (ReportedRequests::new(None), InterceptedBodies::default(), Instant::now());
        for text in bodies {
            let (key, body) = (Some(RequestKey(text.starts_with('!').into())), Body::Text(text.to_string()));
            let size = text.len() as u64;
            intercepted.add(InterceptedBody { method: "POST".into(), url: URL.into(), key, size, body, at }, &reported);
        }
        let entry = |size: &u64| Entry {
            method: "POST".into(),
            url: URL.into(),
            upload_id: Some(1.into()),
            upload_bytes: Some(*size).filter(|size| *size < CANCELLED),
            stage: if *size == CANCELLED { Stage::Over } else { Stage::default() },
            ..Entry::default()
        };
        let (missed, not_ours) = (Vec::from_iter(missed.iter().map(entry)), Vec::from_iter(not_ours.iter().map(entry)));
        let candidates = intercepted.take(at, at + Duration::from_secs(1), |key| key.0 == 1);
        let text = |body| if let Some(Body::Text(text)) = body { text } else { "unread".into() };
        candidates.assign(&missed, &not_ours, &reported).into_iter().map(text).collect()
    }

    #[test]
    fn bodies_go_to_their_entries_by_size_and_order() {
        assert_eq!(assigned(&["aa", "b", "!c", "dd"], &[1, 2, 2], &[3]), ["b", "aa", "dd"]);
    }

    #[test]
    fn cancelled_upload_gets_the_one_body_that_is_left() {
        assert_eq!(assigned(&["aa", "b"], &[CANCELLED, 1], &[]), ["aa", "b"]);
        assert_eq!(assigned(&["aa", "b"], &[CANCELLED], &[]), ["unread"]);
        assert_eq!(assigned(&["aa", "bb"], &[CANCELLED, 2], &[]), ["unread", "unread"]);
        assert_eq!(assigned(&["aa"], &[CANCELLED, CANCELLED], &[]), ["unread", "unread"]);
        assert_eq!(assigned(&["aa"], &[CANCELLED], &[CANCELLED]), ["unread"]);
        assert_eq!(assigned(&["aa"], &[QUEUED], &[]), ["unread"]);
    }

    #[test]
    fn body_that_could_be_another_requests_goes_to_none() {
        assert_eq!(assigned(&["aa", "bb"], &[2], &[]), ["unread"]);
        assert_eq!(assigned(&["aa"], &[2, 2], &[]), ["unread", "unread"]);
        assert_eq!(assigned(&["aa"], &[2], &[2]), ["unread"]);
        assert_eq!(assigned(&["!a"], &[2], &[]), ["unread"]);
    }
}
