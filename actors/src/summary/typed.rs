//! The fields that were typed into. A summary has their names, and never what they held.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// In a pattern, the canary that stands for every typed value. A field's own name is this, a dot and a word.
pub const TYPED: &str = "typed";
pub(crate) const TYPED_PASSWORD: &str = "typed.password";
/// A field for which the page has no name that may be kept.
pub(crate) const TYPED_UNNAMED: &str = "typed.field";

/// Whether `wanted`, as a pattern or a baseline has it, names the canary `name`.
pub fn names_canary(wanted: &str, name: &str) -> bool {
    wanted == name || wanted == TYPED && is_typed(name)
}

/// Whether it is the name of a typed value, or the one that stands for all of them.
pub fn is_typed(name: &str) -> bool {
    name.split('.').next() == Some(TYPED)
}

/// A field that was typed into. It is listed again for each reason why a value of it was not followed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TypedField {
    /// Its name as a canary, such as `typed.email`.
    pub name: String,
    /// Why a value of it was not looked for. Absent for those that were.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_followed: Option<NotFollowed>,
}

/// Why a typed value was not looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NotFollowed {
    /// It would be met by chance.
    TooShort,
    /// The app's own URLs, or the names of its fields and headers, had that word before it was typed.
    WordOfTheApp,
    /// More was typed than a window holds.
    TooMuch,
    /// The field does not show its value, as in a closed shadow root.
    #[serde(other)]
    Unreadable,
}

impl NotFollowed {
    /// Whether the value may have been one that a search could have found.
    pub fn is_a_doubt(self) -> bool {
        matches!(self, Self::TooMuch | Self::Unreadable)
    }
}

/// It follows the name of the field.
impl fmt::Display for NotFollowed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::TooShort => "had a value too short to search for",
            Self::WordOfTheApp => "had a word that the app itself sends",
            Self::TooMuch => "had more typed into it than a window holds",
            Self::Unreadable => "could not be read",
        })
    }
}
