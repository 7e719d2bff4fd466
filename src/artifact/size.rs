//! Counting a file's values before they are built, since a few bytes of JSON can take hundreds in memory.

use std::cell::Cell;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// More than fit into the largest summary that netproof writes.
pub(super) const MAX_VALUES: usize = 1_000_000;
/// How deep a record lies. Its keys are fields of a struct, and cost nothing more.
const RECORD_DEPTH: usize = 2;

pub(crate) enum SizeError {
    TooManyValues,
    Unreadable(serde_json::Error),
}

/// Stops at the first value past the limit.
pub(crate) fn check_size(json: &str) -> Result<(), SizeError> {
    let count = Cell::new(0);
    let counted = Counter { count: &count, depth: 0 }.deserialize(&mut serde_json::Deserializer::from_str(json));
    counted
        .map_err(|error| if count.get() > MAX_VALUES { SizeError::TooManyValues } else { SizeError::Unreadable(error) })
}

#[derive(Clone, Copy)]
struct Counter<'a> {
    count: &'a Cell<usize>,
    depth: usize,
}

impl Counter<'_> {
    fn inner(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    fn add<E: Error>(self, values: usize) -> Result<(), E> {
        self.count.set(self.count.get() + values);
        if self.count.get() > MAX_VALUES { Err(E::custom("too many values")) } else { Ok(()) }
    }
}

impl<'de> DeserializeSeed<'de> for Counter<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! pass_over {
    ($($visit:ident($($kind:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $kind)?) -> Result<(), E> {
            Ok(())
        })*
    };
}

impl<'de> Visitor<'de> for Counter<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    pass_over!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(self.inner())?.is_some() {
            self.add(1)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        while object.next_key::<IgnoredAny>()?.is_some() {
            object.next_value_seed(self.inner())?;
            self.add(usize::from(self.depth != RECORD_DEPTH))?;
        }
        Ok(())
    }
}
