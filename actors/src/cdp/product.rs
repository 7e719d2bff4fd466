//! What a browser says that it is.

use std::fmt;

use serde_json::Value;

/// The oldest Chromium on which the witness was tried.
const OLDEST_SUPPORTED: u32 = 130;
const MAX_CHARS: usize = 100;

/// A product and its version, such as `Chrome/156.0.8078.73`.
#[derive(Clone, Debug, PartialEq)]
pub struct Product(String);

impl Product {
    pub fn new(name: &str) -> Self {
        Self(name.chars().filter(|character| !character.is_control()).take(MAX_CHARS).collect())
    }

    /// From the result of `Browser.getVersion`.
    pub fn in_reply(reply: &Value) -> Option<Self> {
        reply["product"].as_str().filter(|name| !name.is_empty()).map(Self::new)
    }

    /// False if the version cannot be read.
    pub fn is_older_than(&self, major: u32) -> bool {
        let own = self.0.split_once('/').and_then(|(_, version)| version.split('.').next()?.parse::<u32>().ok());
        own.is_some_and(|own| own < major)
    }

    pub fn warning(&self) -> Option<String> {
        self.is_older_than(OLDEST_SUPPORTED).then(|| {
            format!("{self} is older than {OLDEST_SUPPORTED}, the oldest supported, and may hide requests; update it")
        })
    }
}

impl fmt::Display for Product {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_version_below_the_oldest_supported_gets_a_warning() {
        for (name, warns) in
            [("HeadlessChrome/119.0.1", true), ("Chrome/99.0", true), ("Chrome/130.0.1", false), ("Other", false)]
        {
            assert_eq!(Product::new(name).warning().is_some_and(|warning| warning.contains(name)), warns, "{name}");
        }
    }
}
