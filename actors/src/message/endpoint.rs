//! The URL of a request up to its query, parsed and redacted.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;

use crate::redact::{MAX_PATH_CHARS, redact_parts};
use crate::url_parts::{Scheme, UrlParts};

/// One more than this makes it forget them all.
const MAX_RECENT: usize = 256;

/// What a record keeps of its URL.
#[derive(Clone)]
pub struct RedactedEndpoint {
    pub scheme_and_port: Option<(Scheme, u16)>,
    pub host: CompactString,
    pub path: CompactString,
}

pub struct Endpoint {
    pub raw: UrlParts,
    pub redacted: Arc<RedactedEndpoint>,
}

/// An app calls the same few again and again. Each is worked out once, and its records share what is kept of it.
#[derive(Default)]
pub struct RecentEndpoints(RefCell<HashMap<Box<str>, Rc<Endpoint>>>);

impl RecentEndpoints {
    pub fn get(&self, before_query: &str) -> Rc<Endpoint> {
        let mut recent = self.0.borrow_mut();
        if let Some(known) = recent.get(before_query) {
            return known.clone();
        }
        let raw = UrlParts::of(before_query);
        let (host, path) = redact_parts(&raw);
        let redacted = Arc::new(RedactedEndpoint { scheme_and_port: raw.scheme_and_port(), host, path });
        let endpoint = Rc::new(Endpoint { raw, redacted });
        if recent.len() >= MAX_RECENT {
            recent.clear();
        }
        if before_query.len() <= MAX_PATH_CHARS {
            recent.insert(before_query.into(), endpoint.clone());
        }
        endpoint
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_url_gets_its_own_endpoint_and_few_are_remembered() {
        let recent = RecentEndpoints::default();
        for number in (0..2 * MAX_RECENT).flat_map(|number| [number, number, number / 2]) {
            assert_eq!(recent.get(&format!("http://a.test/{number}")).redacted.path, format!("/{number}"));
            assert!(recent.0.borrow().len() <= MAX_RECENT);
        }
        let long = format!("http://a.test{}", "/a".repeat(MAX_PATH_CHARS));
        recent.get(&long);
        assert!(!recent.0.borrow().contains_key(&*long));
    }
}
