//! Which requests a window wants.

use std::collections::BTreeSet;

use memchr::memmem::Finder;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::WindowSpec;

pub struct Filter {
    includes: Vec<Finder<'static>>,
    excludes: Vec<Finder<'static>>,
    methods: Vec<String>,
}

impl Filter {
    /// `None` if the window wants every request.
    pub fn of(spec: &WindowSpec) -> Option<Self> {
        let finder = |part: String| Finder::new(&part).into_owned();
        // An include that could never match would prove the absence of anything, so each stands for all its spellings.
        let includes: BTreeSet<_> =
            spec.url_includes.iter().flat_map(|part| [encoded(part), encoded(&with_lower_case_host(part))]).collect();
        let includes: Vec<_> = includes
            .into_iter()
            .chain(spec.url_includes.iter().filter(|part| encoded(part) != **part).cloned())
            .map(finder)
            .collect();
        let excludes: Vec<_> = spec.url_excludes.iter().map(|part| finder(encoded(part))).collect();
        let methods = spec.methods.clone();
        (includes.len() + excludes.len() + methods.len() > 0).then_some(Self { includes, excludes, methods })
    }

    #[inline]
    pub fn matches(&self, method: &str, url: &str) -> bool {
        let found = |finder: &Finder<'_>| finder.find(url.as_bytes()).is_some();
        (self.methods.is_empty() || self.methods.iter().any(|wanted| wanted.eq_ignore_ascii_case(method)))
            && (self.includes.is_empty() || self.includes.iter().any(found))
            && !self.excludes.iter().any(found)
    }
}

/// As a browser writes it in a URL.
fn encoded(part: &str) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>');
    utf8_percent_encode(part, ESCAPED).to_string()
}

fn with_lower_case_host(part: &str) -> String {
    let host_start = part.find("://").map_or(0, |at| at + 3);
    let (front, rest) = part.split_at(part[host_start..].find(['/', '?']).map_or(part.len(), |at| host_start + at));
    if host_start > 0 || front.contains('.') { front.to_ascii_lowercase() + rest } else { part.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn include_matches_the_url_that_a_browser_makes_of_it() {
        let matches = |part| {
            Filter::of(&WindowSpec::new("w").url_includes([part]))
                .unwrap()
                .matches("GET", "https://api.test/a%20b/caf%C3%A9")
        };
        assert!(["/a b", "café", "API.test/a", "HTTPS://Api.Test"].into_iter().all(matches));
        assert!(!matches("api.test/A"));
    }
}
