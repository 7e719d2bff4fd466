//! A dotted path, and the walk along it.

use compact_str::CompactString;

use crate::message::decode::{Kind, Value, ValueId, is_word};
use crate::redact::has_unsafe_last_key;

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Each,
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
    steps: Vec<Step>,
}

/// What a walk comes across.
#[derive(Clone, Copy)]
pub enum Sight<'a> {
    /// A member that a key of the path names.
    Member(ValueId),
    /// An element of the list at the path's last `*`.
    Element(ValueId),
    /// The value at the end of the path, and the element that it is in.
    Value(Value<'a>, ValueId),
    /// Servers differ on which of two equal keys counts, so neither is evidence.
    RepeatedKey,
    /// The path goes on into a file, or into a string that may be in an encoding that is not known.
    Undecoded,
}

impl From<String> for Path {
    fn from(text: String) -> Self {
        let step = |key: &str| if key == "*" { Step::Each } else { Step::Key(key.into(), key.parse().ok()) };
        let steps = text.strip_prefix('?').unwrap_or(&text).split('.').map(step).collect();
        Self { is_in_query: text.starts_with('?'), is_unsafe: has_unsafe_last_key(&text), steps, text }
    }
}

impl Path {
    pub fn has_each(&self) -> bool {
        self.steps.contains(&Step::Each)
    }

    /// The last step that is neither an index nor `*`.
    pub fn last_key(&self) -> Option<&str> {
        self.steps.iter().rev().find_map(|step| match step {
            Step::Key(key, None) => Some(key.as_str()),
            _ => None,
        })
    }

    #[inline]
    pub fn walk<'a>(&self, start: Value<'a>, see: &mut impl FnMut(Sight<'a>)) {
        walk(&self.steps, start, start.id, see);
    }

    /// Whether any value at the path passes `test`.
    pub fn any(&self, start: Value<'_>, test: impl Fn(Value<'_>) -> bool) -> bool {
        let mut found = false;
        self.walk(start, &mut |sight| found = found || matches!(sight, Sight::Value(value, _) if test(value)));
        found
    }
}

fn walk<'a>(steps: &[Step], value: Value<'a>, element: ValueId, see: &mut impl FnMut(Sight<'a>)) {
    let Some((step, rest)) = steps.split_first() else { return see(Sight::Value(value, element)) };
    let value = value.opened();
    match (step, value.kind()) {
        (Step::Each, Kind::List | Kind::Event) => {
            let is_last = !rest.contains(&Step::Each);
            for child in value.children() {
                if is_last {
                    see(Sight::Element(child.id));
                }
                walk(rest, child, if is_last { child.id } else { element }, see);
            }
        }
        // Many SDKs send one event bare, and several as a list.
        (Step::Each, _) => walk(rest, value, element, see),
        (Step::Key(_, Some(index)), Kind::List | Kind::Event) => {
            value.children().nth(*index).into_iter().for_each(|child| walk(rest, child, element, see));
        }
        (Step::Key(key, _), Kind::Object | Kind::Item) => {
            let (key, mut found) = (key.as_str(), None);
            for member in value.children() {
                if member.has_key(key) && found.replace(member).is_some() {
                    return see(Sight::RepeatedKey);
                }
            }
            if let Some(member) = found {
                see(Sight::Member(member.id));
                walk(rest, member, element, see);
            }
        }
        (_, Kind::File) => see(Sight::Undecoded),
        (_, Kind::Text) if may_be_encoded(&value.text()) => see(Sight::Undecoded),
        _ => {}
    }
}

/// Broken JSON, or a run of characters that is no word, sentence or hex number.
fn may_be_encoded(text: &str) -> bool {
    text.starts_with(['{', '[']) || !(is_word(text.as_bytes()) || text.starts_with("0x") || text.contains(' '))
}
