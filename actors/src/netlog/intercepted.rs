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

    /// Takes out the bodies from before a cut. Those of reported requests, and from before `began`, are of no use.
    pub fn take(
        &mut self,
        began: Instant,
        cut_at: Instant,
        mut is_reported: impl FnMut(RequestKey) -> bool,
    ) -> Candidates {
        let mut candidates = HashMap::<_, VecDeque<_>>::default();
        while self.kept.front().is_some_and(|oldest| oldest.at < cut_at)
            && let Some(Kept { likeness, key, body, at }) = self.pop()
        {
            if at >= began && !key.is_some_and(&mut is_reported) {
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
    /// There is none if look-alike requests and bodies are equally many, and no look-alike is another owner's.
    pub fn assign(mut self, missed: &[Entry], not_ours: &[Entry], by: &ReportedRequests) -> Vec<Option<Body>> {
        let likeness = |entry: &Entry| Some((by.hash(&entry.method, &entry.url), entry.upload_bytes?));
        let mut counts = HashMap::<_, usize>::default();
        missed.iter().filter_map(likeness).for_each(|likeness| *counts.entry(likeness).or_default() += 1);
        for likeness in not_ours.iter().filter_map(likeness) {
            counts.remove(&likeness);
        }
        self.0.retain(|likeness, bodies| counts.get(likeness) == Some(&bodies.len()));
        missed.iter().map(|entry| self.0.get_mut(&likeness(entry)?)?.pop_front()).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const URL: &str = "http://a.test/e";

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
            upload_bytes: Some(*size),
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
    fn body_that_could_be_another_requests_goes_to_none() {
        assert_eq!(assigned(&["aa", "bb"], &[2], &[]), ["unread"]);
        assert_eq!(assigned(&["aa"], &[2, 2], &[]), ["unread", "unread"]);
        assert_eq!(assigned(&["aa"], &[2], &[2]), ["unread"]);
        assert_eq!(assigned(&["!a"], &[2], &[]), ["unread"]);
    }
}
