//! A reason to refuse a recipe.

use std::fmt;

/// Longer names are no typing slips, and comparing them is slow.
const MAX_NAME_BYTES: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    node: Option<String>,
    cause: String,
}

impl Problem {
    pub(super) fn general(cause: impl Into<String>) -> Self {
        Self { node: None, cause: cause.into() }
    }

    pub(super) fn at(node: &str, cause: impl Into<String>) -> Self {
        Self { node: Some(format!("{node:.200}")), cause: cause.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.node {
            Some(node) => write!(formatter, "node {node:?}: {}", self.cause),
            None => formatter.write_str(&self.cause),
        }
    }
}

/// The end of a message about an unknown `name`: the nearest known one, if any is close enough to have been meant.
pub(super) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let comparable = known.into_iter().filter(|other| name.len().max(other.len()) <= MAX_NAME_BYTES);
    let distance = |other: &&str| (!other.contains(name), strsim::osa_distance(name, other));
    let is_close = |other: &&str| {
        other.contains(name) || strsim::osa_distance(name, other) <= name.len().max(other.len()).div_ceil(3)
    };
    comparable
        .filter(is_close)
        .min_by_key(distance)
        .map(|other| format!("; the nearest is {other:?}"))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn only_a_close_name_is_suggested() {
        let hint = |name| nearest(name, ["wait", "ui.press"]);
        assert_eq!(hint("wiat"), r#"; the nearest is "wait""#);
        assert_eq!(hint("press"), r#"; the nearest is "ui.press""#);
        assert_eq!(hint("deploy"), "");
    }
}
