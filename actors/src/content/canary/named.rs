//! Canaries as a window names them, and what is accepted. Nothing here quotes a value.

use std::env::VarError;
use std::fmt;

use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

const MAX_CANARIES: usize = 32;
const MAX_HIDDEN: usize = 256;
const MAX_NAME_CHARS: usize = 40;
const MIN_CHARS: usize = 8;
const MAX_CHARS: usize = 4_096;
/// A social security number has this many. With one fewer, a date would be met by chance.
pub const MIN_DIGITS: usize = 9;

/// A value that has no `Debug`, and that a parser's error does not quote.
#[derive(Clone, PartialEq, Serialize)]
pub struct Secret(pub String);

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match Value::deserialize(input)? {
            Value::String(text) => Ok(Self(text)),
            _ => Err(D::Error::custom("a canary must be a string; put it in quotes")),
        }
    }
}

/// Names with their values or variables, in the order given. In JSON it is an object.
#[derive(Clone, Default, PartialEq)]
pub struct Named(pub Vec<(String, Secret)>);

impl Named {
    pub fn of(pairs: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), Secret(value.into()))).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.0.as_str()))
    }
}

impl Serialize for Named {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Named {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(NamedVisitor)
    }
}

struct NamedVisitor;

/// By default serde would quote a string or a number that stands in place of the object.
macro_rules! refuse_unquoted {
    ($($visit:ident: $kind:ty),*) => {$(
        fn $visit<E: Error>(self, _: $kind) -> Result<Named, E> {
            Err(E::invalid_type(serde::de::Unexpected::Other("a value with no name"), &self))
        }
    )*};
}

impl<'de> Visitor<'de> for NamedVisitor {
    type Value = Named;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(r#"canaries by name, as in {"email": "…"}"#)
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Named, M::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Named)
    }

    refuse_unquoted!(visit_str: &str, visit_u64: u64, visit_i64: i64, visit_f64: f64);
}

/// The field at fault, and what is wrong with it.
pub type Refusal = (&'static str, String);

/// The digits of a value that has nothing else but spaces and dashes.
fn digits_of(value: &str) -> Option<String> {
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit() || b" -".contains(&byte));
    is_number.then(|| value.chars().filter(char::is_ascii_digit).collect())
}

/// Whether it is looked for only by its digits.
pub fn is_number(value: &str) -> bool {
    digits_of(value.strip_prefix('+').unwrap_or(value)).is_some_and(|digits| digits.len() >= MIN_DIGITS)
}

/// What a value must have, if it does not.
fn lack_of(value: &str) -> Option<String> {
    let trimmed = value.trim();
    if trimmed.chars().count() < MIN_CHARS || value.chars().count() > MAX_CHARS {
        return Some(format!("must have {MIN_CHARS} to {MAX_CHARS} characters, not counting spaces around it"));
    }
    let is_short = digits_of(trimmed).is_some_and(|digits| digits.len() < MIN_DIGITS);
    is_short.then(|| format!("is a number, and so must have at least {MIN_DIGITS} digits"))
}

/// Whether a search for it would not find it by chance.
pub fn is_searchable(value: &str) -> bool {
    lack_of(value).is_none()
}

fn is_word(text: &str, others: &[u8]) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || others.contains(&byte))
}

/// Checks all that can be checked without the environment.
pub fn check_all(values: &Named, variables: &Named, later: &[String], hidden: &[Secret]) -> Result<(), Refusal> {
    let count = values.0.len() + variables.0.len() + later.len();
    if count > MAX_CANARIES {
        return Err(("canaries", format!("has {count} entries; the limit is {MAX_CANARIES}")));
    }
    if hidden.len() > MAX_HIDDEN {
        return Err(("canaries", format!("has {} values in one run; the limit is {MAX_HIDDEN}", hidden.len())));
    }
    let mut names = Vec::new();
    let later = Named::of(later.iter().map(|name| (name, "")));
    for (field, named) in [("canaries", values), ("canaries_env", variables), ("canaries_later", &later)] {
        for (index, (name, _)) in named.iter().enumerate() {
            // A bad name may be a value in the wrong place, so it is not quoted.
            if name.len() > MAX_NAME_CHARS || !is_word(name, b"._-") {
                let form = "of A-Z, a-z, 0-9, '.', '_' and '-', and begin with a letter";
                return Err((field, format!("entry {} must have a name of 1 to {MAX_NAME_CHARS} {form}", index + 1)));
            }
            let is_in_name = |value: &str| name.to_lowercase().contains(&value.trim().to_lowercase());
            if values.iter().any(|(_, value)| lack_of(value).is_none() && is_in_name(value)) {
                let problem = "has a name that holds a canary's value; names are shown, so choose another";
                return Err((field, format!("entry {} {problem}", index + 1)));
            }
            if names.contains(&name) {
                return Err((field, format!("has the name {name} twice; give each canary its own")));
            }
            names.push(name);
        }
    }
    if let Some((name, lack)) = values.iter().find_map(|(name, value)| Some((name, lack_of(value)?))) {
        return Err(("canaries", format!("has {name}, whose value {lack}")));
    }
    if let Some(lack) = hidden.iter().find_map(|value| lack_of(&value.0)) {
        return Err(("canaries", format!("has a value that {lack}")));
    }
    check_variables(variables)
}

fn check_variables(variables: &Named) -> Result<(), Refusal> {
    match variables.iter().find(|(_, variable)| variable.len() > 256 || !is_word(variable, b"_")) {
        Some((name, _)) => {
            Err(("canaries_env", format!("has {name}, which must name an environment variable, such as TEST_EMAIL")))
        }
        None => Ok(()),
    }
}

/// The values of the variables. An error does not name the variable, since a value may have been put in its place.
pub fn read_variables(variables: &Named) -> Result<Named, Refusal> {
    let read = |(name, variable): (&str, &str)| {
        let problem = match std::env::var(variable) {
            Ok(value) if value.is_empty() => "is empty; set it to the value to look for".into(),
            Ok(value) => match lack_of(&value) {
                Some(lack) => format!("holds a value that {lack}"),
                None => return Ok((name.to_owned(), Secret(value))),
            },
            Err(VarError::NotPresent) => "is not set; set it to the value to look for".into(),
            Err(VarError::NotUnicode(_)) => "is not UTF-8 text".into(),
        };
        Err(("canaries_env", format!("has {name}, whose environment variable {problem}")))
    };
    variables.iter().map(read).collect::<Result<_, _>>().map(Named)
}
