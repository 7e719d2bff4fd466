//! The headers of a send. The log has only the length of cookies and credentials, and interception has their text.

use std::collections::VecDeque;
use std::time::Instant;

use serde::Deserialize;

use crate::cdp::hash;
use crate::message::Header;

/// Past either bound the oldest is forgotten, and the headers of its request are unread.
const MAX_VALUES: usize = 8_192;
const MAX_BYTES: usize = 8 << 20;

/// It holds cookies, so it has no `Debug`.
#[derive(Default)]
pub struct InterceptedCredentials {
    /// Each with the hash of its URL.
    kept: VecDeque<(u64, String, Instant)>,
    bytes: usize,
}

impl InterceptedCredentials {
    pub fn add(&mut self, url: &str, values: Vec<String>, at: Instant) {
        for value in values {
            self.bytes += value.len();
            self.kept.push_back((hash(url), value, at));
        }
        while self.kept.len() > MAX_VALUES || self.bytes > MAX_BYTES {
            self.pop();
        }
    }

    pub fn forget_before(&mut self, cut_at: Instant) {
        while self.kept.front().is_some_and(|(.., at)| *at < cut_at) {
            self.pop();
        }
    }

    fn pop(&mut self) {
        self.bytes -= self.kept.pop_front().map_or(0, |(_, value, _)| value.len());
    }

    /// The headers in the parameters of a send to `url`.
    pub fn headers_of(&self, params: &str, url: &str) -> Vec<Header<'static>> {
        #[derive(Deserialize)]
        struct Params {
            headers: Vec<String>,
        }
        let Ok(Params { headers }) = serde_json::from_str(params) else { return vec![("".into(), None)] };
        let header = |line: &String| {
            let (name, value) = line.split_once(": ").unwrap_or(("", line));
            (name.to_owned().into(), self.restored(value, url).map(Into::into))
        };
        headers.iter().map(header).collect()
    }

    /// `None` if some of it was left out, and there is any doubt what.
    fn restored(&self, value: &str, url: &str) -> Option<String> {
        let Some(stripped) = value.strip_suffix(" bytes were stripped]") else { return Some(value.into()) };
        let (start, length) = stripped.rsplit_once('[')?;
        let (length, url) = (start.len() + length.parse::<usize>().ok()?, hash(url.split('#').next()?));
        let mut fitting = self.kept.iter().filter(|(own, value, _)| *own == url && value.len() == length);
        let (_, first, _) = fitting.next()?;
        fitting.all(|(_, value, _)| value == first).then(|| first.clone())
    }
}
