//! Which requests a window wants.

mod globs;
mod part;
#[cfg(test)]
mod tests;

pub use globs::Globs;
use part::{Role, UrlPieces};

use crate::WindowSpec;

/// Stands for the URL of a socket that opened before collection began. It passes every URL filter.
pub const UNKNOWN_URL: &str = "";

pub struct Filter {
    includes: UrlPieces,
    excludes: UrlPieces,
    methods: Vec<String>,
    pub globs: Globs,
}

/// Globs note what they have matched since their own window began, so a filter that has any is like no other.
impl PartialEq for Filter {
    fn eq(&self, other: &Self) -> bool {
        (&self.includes.texts, &self.excludes.texts, &self.methods)
            == (&other.includes.texts, &other.excludes.texts, &other.methods)
            && self.globs.is_empty()
    }
}

impl Filter {
    /// `None` if the window wants every request.
    pub fn of(spec: &WindowSpec) -> Option<Self> {
        (spec.url_includes.len() + spec.url_excludes.len() + spec.methods.len() > 0).then(|| Self {
            includes: UrlPieces::of(&spec.url_includes, Role::Include),
            excludes: UrlPieces::of(&spec.url_excludes, Role::Exclude),
            methods: spec.methods.clone(),
            globs: Globs::among(&spec.url_includes),
        })
    }

    #[inline]
    pub fn matches(&self, method: &str, url: &str) -> bool {
        self.globs.note_matches(url);
        (self.methods.is_empty() || self.methods.iter().any(|wanted| wanted.eq_ignore_ascii_case(method)))
            && (url == UNKNOWN_URL
                || (self.includes.is_empty() || self.includes.any_in(url))
                    && (self.excludes.is_empty() || !self.excludes.any_in(url)))
    }
}
