//! The values of the wanted fields of a body, as far as they may be kept.

use compact_str::{CompactString, ToCompactString};
use serde_json::{Number, Value};
use smallvec::SmallVec;

use super::decode::{self, Kind};
use super::fields::FieldId;
use super::record::json_string_len;
use crate::redact::is_safe_value;

#[derive(Clone, Debug)]
pub enum FieldValue {
    Null,
    Bool(bool),
    Number(Number),
    String(CompactString),
    /// The field is there, but its value may not be kept.
    Unsafe,
}

impl FieldValue {
    pub fn of(value: decode::Value<'_>) -> Self {
        match value.kind() {
            kind @ (Kind::Null | Kind::Bool | Kind::Number | Kind::Text) => Self::of_kind(kind, &value.text()),
            _ => Self::Unsafe,
        }
    }

    #[inline(always)]
    pub fn of_kind(kind: Kind, text: &str) -> Self {
        match kind {
            Kind::Null => Self::Null,
            Kind::Bool => Self::Bool(text == "true"),
            Kind::Number => text.parse().map_or(Self::Unsafe, Self::of_number),
            Kind::Text => Self::of_text(text),
            Kind::Object | Kind::List | Kind::Event | Kind::Item | Kind::File => Self::Unsafe,
        }
    }

    #[inline(always)]
    pub fn of_text(text: &str) -> Self {
        if is_safe_value(text) { Self::String(text.into()) } else { Self::Unsafe }
    }

    /// A card number can be sent without quotes.
    #[inline]
    fn of_number(number: Number) -> Self {
        let is_unsafe = |whole: u64| whole >= 10u64.pow(12) && !is_safe_value(&whole.to_compact_string());
        if number.as_u64().is_some_and(is_unsafe) { Self::Unsafe } else { Self::Number(number) }
    }

    pub fn to_json(&self) -> Option<Value> {
        Some(match self {
            Self::Null => Value::Null,
            Self::Bool(value) => (*value).into(),
            Self::Number(value) => value.clone().into(),
            Self::String(value) => value.as_str().into(),
            Self::Unsafe => return None,
        })
    }

    pub fn json_len(&self) -> u16 {
        match self {
            Self::String(value) => json_string_len(value) as u16,
            Self::Number(_) => 24,
            _ => 5,
        }
    }
}

#[derive(Debug)]
pub struct Found {
    /// The place in a batch, and 0 otherwise.
    pub element: u32,
    pub field: FieldId,
    /// At least the length of the value as JSON.
    pub json_len: u16,
    pub value: FieldValue,
}

#[derive(Debug, Default)]
pub struct Projection {
    /// The number of elements, if the body is an array.
    pub batch: Option<u32>,
    pub found: SmallVec<[Found; 2]>,
}

impl Projection {
    /// The elements of a batch must come in order.
    #[inline(always)]
    pub fn keep(&mut self, element: u32, field: FieldId, value: FieldValue) {
        let mut this_element = self.found.iter_mut().rev().take_while(|found| found.element == element);
        match this_element.find(|found| found.field == field) {
            // Servers differ on which of two equal keys counts, so neither is evidence.
            Some(earlier) => earlier.value = FieldValue::Unsafe,
            None => self.found.push(Found { element, field, json_len: value.json_len(), value }),
        }
    }
}
