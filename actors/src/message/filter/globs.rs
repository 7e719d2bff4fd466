//! Includes that were probably meant as patterns. Filters are plain text, so one of these tends to match nothing.

use std::slice;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::part::{Role, UrlPieces};
use crate::redact::{REDACTED, redact_filter};
use crate::summary::UnmatchedGlob;

/// Shared between the filter, which sees the URLs, and the window.
#[derive(Clone, Default)]
pub struct Globs(Vec<Arc<Glob>>);

struct Glob {
    as_text: UrlPieces,
    shown: UnmatchedGlob,
    has_matched: AtomicBool,
}

impl Globs {
    pub fn among(includes: &[String]) -> Self {
        let glob = |text: &String| {
            // A piece of a secret need not look like one, so the substring is taken from what may be shown.
            // The `?` of `https?://` would be taken for the start of a query.
            let substring = longest_plain_text(&redact_filter(&text.replacen("s?://", "*://", 1)));
            Arc::new(Glob {
                as_text: UrlPieces::of(slice::from_ref(text), Role::Include),
                shown: UnmatchedGlob { filter: redact_filter(text), substring },
                has_matched: AtomicBool::new(false),
            })
        };
        Self(includes.iter().filter(|text| looks_like_a_pattern(text)).map(glob).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn note_matches(&self, url: &str) {
        for glob in &self.0 {
            if !glob.has_matched.load(Relaxed) && glob.as_text.any_in(url) {
                glob.has_matched.store(true, Relaxed);
            }
        }
    }

    pub fn unmatched(&self) -> Vec<UnmatchedGlob> {
        self.0.iter().filter(|glob| !glob.has_matched.load(Relaxed)).map(|glob| glob.shown.clone()).collect()
    }
}

/// Brackets alone are no sign, since `ids[]=1` and `[::1]` have them.
fn looks_like_a_pattern(text: &str) -> bool {
    let is_class = |after: &str| {
        let class = after.split_once(']').map_or("", |(class, _)| class);
        class.starts_with('^') || ["0-9", "a-z", "A-Z", "a-f"].iter().any(|range| class.contains(range))
    };
    text.contains(['*', '|', '\\'])
        || text.starts_with('^')
        || text.ends_with('$')
        || [".+", "s?:", "(?"].iter().any(|sign| text.contains(sign))
        || text.contains('{') && text.contains('}') && !text.contains('"')
        || text.split('[').skip(1).any(is_class)
}

/// The longest text that every match of the pattern has. Alternatives outside a group have none in common.
fn longest_plain_text(pattern: &str) -> String {
    let pattern = [REDACTED, ".*", ".+"].iter().fold(pattern.to_owned(), |text, any| text.replace(any, "*"));
    let (mut plain, mut depth, mut characters) = (String::new(), 0_usize, pattern.chars());
    while let Some(character) = characters.next() {
        let literal = match character {
            '\\' => characters.next().filter(|escaped| !escaped.is_alphanumeric()),
            '(' | '[' | '{' => {
                depth += 1;
                None
            }
            ')' | ']' | '}' => {
                depth = depth.saturating_sub(1);
                None
            }
            '|' if depth == 0 => return String::new(),
            '*' | '^' | '$' | '+' | '?' => None,
            other => Some(other),
        };
        plain.push(literal.filter(|_| depth == 0).unwrap_or('*'));
    }
    plain.split('*').rev().max_by_key(|run| run.len()).unwrap_or_default().into()
}
