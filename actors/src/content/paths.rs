//! A dotted path, and the walk along it.

use compact_str::CompactString;

use super::model::{Value, ValueId, ValueKind};
use crate::redact::has_unsafe_last_key;

/// The step for each member of an object, whatever its key.
pub const ANY_KEY: &str = "<any>";
const MAX_WORD_BYTES: usize = 32;

#[derive(Clone, Debug, PartialEq)]
enum PathStep {
    Each,
    AnyKey,
    /// With the index that it is in a list.
    Key(CompactString, Option<usize>),
}

#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(from = "String")]
pub struct Path {
    pub text: String,
    pub is_in_query: bool,
    /// No value at it may be kept, whatever the value looks like.
    pub is_unsafe: bool,
    steps: Vec<PathStep>,
    first_key: Keys,
}

/// A rough set of keys, with one bit for each. It rules out most paths without a walk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Keys(u64);

impl Keys {
    const ALL: Self = Self(u64::MAX);

    pub(super) fn of(value: Value<'_>) -> Self {
        if value.kind() != ValueKind::Object {
            return Self::ALL;
        }
        let mut bits = 0;
        for member in value.children() {
            bits |= Self::only(&member.key_bytes()).0;
        }
        Self(bits)
    }

    fn only(key: &[u8]) -> Self {
        let ends = [key.first(), key.last()].map(|byte| usize::from(*byte.unwrap_or(&0)));
        Self(1 << ((key.len() + 5 * ends[0] + 11 * ends[1]) % 64))
    }
}

/// What a walk comes across.
#[derive(Clone, Copy)]
pub enum Encounter<'a> {
    /// A member that a key of the path names.
    Member(ValueId),
    /// An element of the list at the path's last `*`.
    Element(Value<'a>),
    /// What stands at a `*` in place of a list.
    Lone(ValueId),
    /// The value at the end of the path, within such an element or else within the start.
    Value { value: Value<'a>, within: Value<'a> },
    /// Servers differ on which of two equal keys counts, so neither is evidence.
    RepeatedKey,
    /// The path goes on into a file, or into a string that may be in an encoding that is not known.
    Undecoded,
}

impl From<String> for Path {
    fn from(text: String) -> Self {
        let step = |key: &str| match key {
            "*" => PathStep::Each,
            ANY_KEY => PathStep::AnyKey,
            _ => PathStep::Key(key.into(), key.parse().ok()),
        };
        let steps: Vec<_> = text.strip_prefix('?').unwrap_or(&text).split('.').map(step).collect();
        let first_key =
            if let Some(PathStep::Key(key, _)) = steps.first() { Keys::only(key.as_bytes()) } else { Keys::ALL };
        Self { is_in_query: text.starts_with('?'), is_unsafe: has_unsafe_last_key(&text), steps, first_key, text }
    }
}

impl Path {
    /// Whether it may lead anywhere from a value with these keys.
    pub(super) fn may_start_in(&self, keys: Keys) -> bool {
        self.first_key.0 & keys.0 != 0
    }

    pub fn has_each(&self) -> bool {
        has_each(&self.steps)
    }

    /// The last step that is neither an index nor `*`.
    pub fn last_key(&self) -> Option<&str> {
        self.steps.iter().rev().find_map(|step| match step {
            PathStep::Key(key, None) => Some(key.as_str()),
            _ => None,
        })
    }

    pub(super) fn walk<'a>(&self, start: Value<'a>, meet: &mut impl FnMut(Encounter<'a>)) {
        walk(&self.steps, start, start, meet);
    }

    /// Whether any value at the path passes `test`.
    pub(super) fn any(&self, start: Value<'_>, test: impl Fn(Value<'_>) -> bool) -> bool {
        let mut found = false;
        self.walk(start, &mut |met| found = found || matches!(met, Encounter::Value { value, .. } if test(value)));
        found
    }
}

fn has_each(steps: &[PathStep]) -> bool {
    steps.iter().any(|step| !matches!(step, PathStep::Key(..)))
}

fn walk<'a>(steps: &[PathStep], value: Value<'a>, within: Value<'a>, meet: &mut impl FnMut(Encounter<'a>)) {
    let Some((step, rest)) = steps.split_first() else { return meet(Encounter::Value { value, within }) };
    let value = value.opened();
    match (step, value.kind()) {
        (PathStep::Each, ValueKind::List | ValueKind::Event) | (PathStep::AnyKey, ValueKind::Object) => {
            let is_last = !has_each(rest);
            // A path must name the key of a value that it keeps, so that a sensitive one can be refused.
            for child in value.children().filter(|child| *step == PathStep::Each || child.opened().is_container()) {
                if is_last {
                    meet(Encounter::Element(child));
                }
                walk(rest, child, if is_last { child } else { within }, meet);
            }
        }
        // Many SDKs send one event bare, and several as a list.
        (PathStep::Each, _) => {
            meet(Encounter::Lone(value.id));
            walk(rest, value, within, meet);
        }
        (PathStep::Key(_, Some(index)), ValueKind::List | ValueKind::Event) => {
            if let Some(child) = value.children().nth(*index) {
                walk(rest, child, within, meet);
            }
        }
        (PathStep::Key(key, _), ValueKind::Object | ValueKind::Item | ValueKind::Protobuf) => {
            let mut members = value.children().filter(|member| member.has_key(key));
            match (members.next(), members.next()) {
                (Some(member), None) => {
                    meet(Encounter::Member(member.id));
                    walk(rest, member, within, meet);
                }
                (Some(_), Some(_)) => meet(Encounter::RepeatedKey),
                (None, _) => {}
            }
        }
        (_, ValueKind::Bytes) => meet(Encounter::Undecoded),
        (_, ValueKind::Text) if may_be_encoded(&value.text()) => meet(Encounter::Undecoded),
        _ => {}
    }
}

/// Broken JSON, or a run of characters that is no word, sentence or hex number.
fn may_be_encoded(text: &str) -> bool {
    text.starts_with(['{', '[']) || !(is_word(text.as_bytes()) || text.starts_with("0x") || text.contains(' '))
}

/// Whether it is at most one short word, such as `ping`.
pub fn is_word(text: &[u8]) -> bool {
    text.len() <= MAX_WORD_BYTES && text.iter().all(u8::is_ascii_alphanumeric)
}
