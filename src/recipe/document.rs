//! A recipe file, read as far as its nodes.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::problem::{Problem, nearest};
use crate::text_file::read_text;

const MAX_BYTES: u64 = 4 << 20;
const MAX_NODES: usize = 10_000;

pub type Fields = Map<String, Value>;

pub struct Recipe {
    pub(super) text: String,
    pub(super) root: Value,
    pub(super) nodes: Fields,
    /// What reading found wrong without having to stop.
    pub(super) problems: Vec<Problem>,
}

impl Recipe {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        Self::parse(read_text(path, MAX_BYTES).map_err(|error| Problem::general(format!("cannot read it: {error}")))?)
    }

    pub(super) fn parse(text: String) -> Result<Self, Problem> {
        let syntax = |error| Problem::general(format!("it is not valid JSON: {error}"));
        let root: Value = serde_json::from_str(&text).map_err(syntax)?;
        if root.pointer("/validate/workflow").is_some() {
            return Err(Problem::general(
                "it has the older shape, with the graph under validate.workflow. Move \"workflow\" to the top level \
                 and remove \"validate\"",
            ));
        }
        let Some(nodes) = root.pointer("/workflow/nodes").and_then(Value::as_object) else {
            let shape = r#"{"workflow": {"entry": "ID", "nodes": {"ID": {"action": …}}}}"#;
            return Err(Problem::general(format!("it has no object at workflow.nodes. A recipe is {shape}")));
        };
        if nodes.len() > MAX_NODES {
            let count = nodes.len();
            return Err(Problem::general(format!("it has {count} nodes, and the limit is 10,000. Split the recipe")));
        }
        let mut problems = Vec::new();
        let repeats = RepeatedKeys { path: &mut Vec::new(), problems: &mut problems };
        repeats.deserialize(&mut serde_json::Deserializer::from_str(&text)).map_err(syntax)?;
        Ok(Self { nodes: nodes.clone(), text, root, problems })
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn entry(&self) -> Option<&str> {
        self.root["workflow"]["entry"].as_str()
    }

    pub(super) fn teardown(&self) -> Option<&str> {
        self.root["workflow"]["teardown"].as_str()
    }

    pub(super) fn params_schema(&self) -> Option<&Value> {
        self.root.get("paramsSchema")
    }
}

/// A message for each key of `object` that is not `known`.
pub(super) fn unknown_fields(object: &Value, known: &[&str], place: &str) -> Vec<String> {
    let unknown = object.as_object().into_iter().flat_map(Map::keys).filter(|key| !known.contains(&key.as_str()));
    unknown.map(|key| format!("unknown field {key:?} in {place}{}", nearest(key, known.iter().copied()))).collect()
}

/// Finds keys that an object has twice. A [`Value`] keeps only the last, which would silently drop a node or a check.
struct RepeatedKeys<'a> {
    path: &'a mut Vec<String>,
    problems: &'a mut Vec<Problem>,
}

impl RepeatedKeys<'_> {
    fn inner(&mut self) -> RepeatedKeys<'_> {
        RepeatedKeys { path: self.path, problems: self.problems }
    }

    fn report(&mut self, key: &str) {
        let in_nodes = matches!(&self.path[..], [first, second, ..] if first == "workflow" && second == "nodes");
        self.problems.push(match self.path.get(2) {
            None if in_nodes => Problem::at(key, "duplicate id: two nodes have it. Rename one"),
            Some(node) if in_nodes => Problem::at(node, format!("duplicate field {key:?}. Remove one")),
            _ => Problem::general(format!("duplicate field {key:?}. Remove one")),
        });
    }
}

impl<'de> DeserializeSeed<'de> for RepeatedKeys<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($method:ident($($kind:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $kind)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for RepeatedKeys<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    accept!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self.inner())?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        let mut seen = HashSet::new();
        while let Some(key) = entries.next_key::<String>()? {
            if !seen.insert(key.clone()) {
                self.report(&key);
            }
            self.path.push(key);
            entries.next_value_seed(self.inner())?;
            self.path.pop();
        }
        Ok(())
    }
}
