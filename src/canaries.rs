//! The canaries that a run or a process has heard of, and hiding them in what it stores and shows.

use std::borrow::Cow;
use std::fmt;

use netproof_actors::redact::REDACTED;
use netproof_actors::{Scrubber, resolve_canaries};
use serde_json::Value;

use crate::WindowSpec;

/// Twice what one run may have. A broker, which lives on, forgets the oldest.
const MAX_VALUES: usize = 512;
/// A shorter beginning of a value tells little, and is too often the end of other text.
const MIN_CUT_BYTES: usize = 6;

/// What the command hides on its streams, and the broker in its logs and errors.
#[cfg(feature = "cli")]
pub static OF_PROCESS: std::sync::LazyLock<parking_lot::RwLock<Canaries>> = std::sync::LazyLock::new(Default::default);

#[derive(Default)]
pub struct Canaries {
    values: Vec<String>,
    scrubber: Scrubber,
}

impl Canaries {
    /// Returns whether any was new. What no window would accept is left out, since a short value is in all text.
    pub fn add(&mut self, values: impl IntoIterator<Item = impl Into<String>>) -> bool {
        let mut has_grown = false;
        for value in values.into_iter().map(Into::into) {
            if !self.values.contains(&value) && resolve_canaries(WindowSpec::new("").canaries([("_", &value)])).is_ok()
            {
                self.values.push(value);
                self.values.drain(..self.values.len().saturating_sub(MAX_VALUES));
                has_grown = true;
            }
        }
        if has_grown {
            self.scrubber = Scrubber::new(&self.values);
        }
        has_grown
    }

    pub fn values(&self) -> &[String] {
        &self.values
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.scrubber.is_in(text)
    }

    pub fn scrubbed(&self, text: &str) -> String {
        self.scrubber.scrub(text).into_owned()
    }

    /// Returns whether `text` held a canary.
    pub fn scrub(&self, text: &mut String) -> bool {
        let Cow::Owned(scrubbed) = self.scrubber.scrub(text) else { return false };
        *text = scrubbed;
        true
    }

    /// For text that may have been cut at a limit, in the middle of a value.
    pub fn scrub_cut(&self, text: &mut String) {
        self.scrub(text);
        let end = text.trim_end_matches('"').len();
        let beginnings =
            self.values.iter().flat_map(|value| (MIN_CUT_BYTES..value.len()).filter_map(|at| value.get(..at)));
        if let Some(length) = beginnings.filter(|beginning| text[..end].ends_with(beginning)).map(str::len).max() {
            text.replace_range(end - length..end, REDACTED);
        }
    }

    pub fn scrub_summary(&self, summary: &mut crate::Summary) {
        netproof_actors::hide_in_summary(summary, &self.scrubber);
    }

    /// Scrubs strings, keys and numbers, and returns whether any held a canary.
    pub fn scrub_json(&self, value: &mut Value) -> bool {
        match value {
            _ if self.values.is_empty() => false,
            Value::String(text) => self.scrub(text),
            Value::Number(number) => self.are_in(&number.to_string()).then(|| *value = REDACTED.into()).is_some(),
            Value::Array(items) => items.iter_mut().fold(false, |found, item| self.scrub_json(item) | found),
            Value::Object(members) => {
                let mut found = false;
                for (mut key, mut member) in std::mem::take(members) {
                    found |= self.scrub(&mut key) | self.scrub_json(&mut member);
                    members.insert(key, member);
                }
                found
            }
            Value::Null | Value::Bool(_) => false,
        }
    }
}

impl fmt::Debug for Canaries {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Canaries").field("count", &self.values.len()).finish()
    }
}

/// The values in a window's fields as JSON, even if the window is invalid: its refusal must hide them too.
pub fn named_in(fields: &Value) -> Vec<String> {
    let texts = |key: &str| {
        let members = fields[key].as_object().into_iter().flat_map(|members| members.values());
        members.chain(fields[key].as_array().into_iter().flatten()).filter_map(Value::as_str)
    };
    let given = ["canaries", "hidden_canaries", "hiddenCanaries"].into_iter().flat_map(texts).map(Into::into);
    let variables = ["canaries_env", "canariesEnv"].into_iter().flat_map(texts);
    given.chain(variables.filter_map(|variable| std::env::var(variable).ok())).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn canaries() -> Canaries {
        let mut canaries = Canaries::default();
        assert!(canaries.add(["jane@example.test", "5550001234567", "short"]));
        assert!(!canaries.add(["jane@example.test"]));
        canaries
    }

    #[test]
    fn keys_and_numbers_are_scrubbed_like_strings() {
        let mut value = json!({"jane@example.test": [5_550_001_234_567_u64, 7, "short"]});
        assert!(canaries().scrub_json(&mut value));
        assert_eq!(value, json!({REDACTED: [REDACTED, 7, "short"]}));
    }

    #[test]
    fn value_that_a_limit_cut_is_hidden() {
        let mut text = String::from(r#"it is "to jane@example.te""#);
        canaries().scrub_cut(&mut text);
        assert_eq!(text, r#"it is "to <redacted>""#);
    }
}
