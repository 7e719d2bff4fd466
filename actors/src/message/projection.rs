//! Reads the wanted fields of a JSON body in one pass, and builds nothing else of it.

use std::fmt;

use compact_str::{CompactString, ToCompactString};
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Number, Value};
use smallvec::SmallVec;

use super::decode::{self, Kind};
use super::fields::{FieldId, Node};
use super::record::json_string_len;
use super::unreadable::Unreadable;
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
            Kind::Null => Self::Null,
            Kind::Bool => Self::Bool(value.text() == "true"),
            Kind::Number => value.text().parse().map_or(Self::Unsafe, Self::of_number),
            Kind::Text => Self::of_text(&value.text()),
            Kind::Object | Kind::List | Kind::Event | Kind::Item | Kind::File => Self::Unsafe,
        }
    }

    #[inline]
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
    /// A path goes on into a string, which only the decoder can follow.
    pub enters_a_string: bool,
}

impl Projection {
    #[inline]
    pub fn of(body: &str, root: &Node) -> Result<Self, Unreadable> {
        let mut projection = Self::default();
        let mut json = serde_json::Deserializer::from_str(body.strip_prefix('\u{feff}').unwrap_or(body));
        let reading = Reading { node: root, projection: &mut projection, element: None };
        reading.deserialize(&mut json).and_then(|()| json.end()).map_err(|_| Unreadable::UnknownText)?;
        Ok(projection)
    }
}

/// Reads the value that `node` stands for.
struct Reading<'a> {
    node: &'a Node,
    projection: &'a mut Projection,
    /// `None` at the top of the body, where an array is a batch.
    element: Option<u32>,
}

impl Reading<'_> {
    fn below<'b>(&'b mut self, node: &'b Node) -> Reading<'b> {
        Reading { node, projection: self.projection, element: self.element.or(Some(0)) }
    }

    #[inline]
    fn keep<E>(&mut self, value: impl FnOnce() -> FieldValue) -> Result<(), E> {
        let Some(field) = self.node.field else { return Ok(()) };
        let element = self.element.unwrap_or_default();
        let this_element = self.projection.found.iter_mut().rev().take_while(|found| found.element == element);
        match this_element.into_iter().find(|found| found.field == field) {
            // Servers differ on which of two equal keys counts, so neither is evidence.
            Some(earlier) => earlier.value = FieldValue::Unsafe,
            None => {
                let value = value();
                self.projection.found.push(Found { element, field, json_len: value.json_len(), value });
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Reading<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reading<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E: Error>(mut self) -> Result<(), E> {
        self.keep(|| FieldValue::Null)
    }

    fn visit_bool<E: Error>(mut self, value: bool) -> Result<(), E> {
        self.keep(|| FieldValue::Bool(value))
    }

    fn visit_u64<E: Error>(mut self, value: u64) -> Result<(), E> {
        self.keep(|| FieldValue::of_number(value.into()))
    }

    fn visit_i64<E: Error>(mut self, value: i64) -> Result<(), E> {
        self.keep(|| FieldValue::Number(value.into()))
    }

    fn visit_f64<E: Error>(mut self, value: f64) -> Result<(), E> {
        self.keep(|| Number::from_f64(value).map_or(FieldValue::Unsafe, FieldValue::Number))
    }

    fn visit_str<E: Error>(mut self, value: &str) -> Result<(), E> {
        self.projection.enters_a_string |= !self.node.children.is_empty();
        self.keep(|| FieldValue::of_text(value))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<(), A::Error> {
        self.keep(|| FieldValue::Unsafe)?;
        while let Some(child) = members.next_key_seed(Key(self.node))? {
            match child {
                Some(child) => members.next_value_seed(self.below(child))?,
                None => drop(members.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut elements: A) -> Result<(), A::Error> {
        self.keep(|| FieldValue::Unsafe)?;
        let (node, is_batch) = (self.node, self.element.is_none());
        for index in 0.. {
            let read = if is_batch {
                self.projection.batch = Some(index);
                elements.next_element_seed(Reading { node, projection: self.projection, element: Some(index) })?
            } else if let Some(child) = node.child(&index.to_compact_string()) {
                elements.next_element_seed(self.below(child))?
            } else {
                elements.next_element::<IgnoredAny>()?.map(drop)
            };
            if read.is_none() {
                break;
            }
        }
        Ok(())
    }
}

/// Looks a key up among a node's children without keeping it.
struct Key<'a>(&'a Node);

impl<'de, 'a> DeserializeSeed<'de> for Key<'a> {
    type Value = Option<&'a Node>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        json.deserialize_str(self)
    }
}

impl<'a> Visitor<'_> for Key<'a> {
    type Value = Option<&'a Node>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<Self::Value, E> {
        Ok(self.0.child(key))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::message::fields::Fields;

    type Row = (u32, String, Option<Value>);

    fn project(body: &str, paths: &[&str]) -> Result<Vec<Row>, Unreadable> {
        let mut fields = Fields::default();
        fields.acquire(&paths.iter().map(|path| path.to_string()).collect::<Vec<_>>());
        let found = Projection::of(body, fields.root())?.found;
        let mut rows: Vec<Row> = found
            .iter()
            .map(|found| (found.element, paths[usize::from(found.field)].into(), found.value.to_json()))
            .collect();
        rows.sort_by_key(|(element, path, _)| (*element, path.clone()));
        Ok(rows)
    }

    #[test]
    fn placeholder_and_trailing_text_are_not_json() {
        for body in ["[Preview unavailable]", r#"{"type":"a"} x"#, r#"{"type":"a""#, "type=a"] {
            assert_eq!(project(body, &["type"]), Err(Unreadable::UnknownText), "{body}");
        }
    }

    #[test]
    fn repeated_key_is_no_evidence() {
        assert_eq!(project(r#"{"type":"a","type":"b"}"#, &["type"]), Ok(vec![(0, "type".into(), None)]));
    }

    #[test]
    fn lone_surrogate_in_an_unwanted_value_is_passed_over() {
        assert_eq!(project(r#"{"x":"\ud800","type":1}"#, &["type"]), Ok(vec![(0, "type".into(), Some(json!(1)))]));
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(json!(null)),
            any::<bool>().prop_map(Value::from),
            any::<i32>().prop_map(Value::from),
            "[a-f\"é@.]{0,40}".prop_map(Value::from)
        ];
        leaf.prop_recursive(4, 24, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::btree_map("[ab1]", inner, 0..4).prop_map(|map| json!(map)),
            ]
        })
    }

    proptest! {
        #[test]
        fn projection_agrees_with_a_json_pointer(body in any_json()) {
            let paths = ["1", "a", "a.1", "a.b", "b.1.a"];
            let elements = body.as_array().cloned().unwrap_or_else(|| vec![body.clone()]);
            let mut expected = Vec::new();
            for (index, element) in elements.iter().enumerate() {
                for path in paths {
                    if let Some(value) = element.pointer(&format!("/{}", path.replace('.', "/"))) {
                        let safe = !value.is_array() && !value.is_object() && value.as_str().is_none_or(is_safe_value);
                        expected.push((index as u32, path.to_string(), safe.then(|| value.clone())));
                    }
                }
            }
            prop_assert_eq!(project(&body.to_string(), &paths), Ok(expected));
        }

        #[test]
        fn body_is_json_exactly_when_serde_json_says_so(body in "[\\[\\]{}\":,a1 ]{0,12}") {
            prop_assert_eq!(project(&body, &["a"]).is_ok(), serde_json::from_str::<Value>(&body).is_ok());
        }
    }
}
