//! Hides canaries in text that is about to be stored or shown.

use std::borrow::Cow;

use crate::redact::REDACTED;

/// The default hides nothing. It has no `Debug`, because it holds the values.
#[derive(Clone, Default)]
pub struct Scrubber(std::sync::Arc<[String]>);

impl Scrubber {
    pub fn new(values: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self(values.into_iter().map(|value| value.as_ref().to_owned()).filter(|value| !value.is_empty()).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `text` has a canary.
    pub fn is_in(&self, text: &str) -> bool {
        self.0.iter().any(|value| text.contains(value))
    }

    /// `text` with each canary replaced.
    pub fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let found = self.0.iter().filter(|value| text.contains(*value));
        found.fold(text.into(), |text, value| text.replace(value, REDACTED).into())
    }
}
