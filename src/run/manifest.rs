//! `artifact-manifest.json`, which a host may be writing too.

use std::io::ErrorKind;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::folder::{Folder, MANIFEST};
use super::{RunError, RunStatus};
use crate::canaries::Canaries;
use crate::text_file::read_text;

const MAX_BYTES: u64 = 16 << 20;

/// An entry of a run's manifest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Artifact {
    /// Relative to the artifact folder.
    pub path: String,
    /// `report` for a summary or the HTML page, and `screenshot` for a picture. Other files that a recipe copies in are
    /// `json`, `log` or `other`. The manifest calls it `type`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The node that made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node_id: Option<String>,
    /// A name for people.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// `diagnostic` for what a run writes without being asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
}

impl Artifact {
    pub(crate) fn new(path: impl Into<String>, kind: impl Into<String>) -> Self {
        Self { path: path.into(), kind: kind.into(), node_id: None, label: None, category: None }
    }

    pub(crate) fn scrub(&mut self, canaries: &Canaries) {
        for text in self.node_id.iter_mut().chain(&mut self.label) {
            canaries.scrub(text);
        }
    }
}

/// It is read again before each change, so that whatever the host has put there stays.
pub struct Manifest {
    keys: Map<String, Value>,
    entries: Vec<Value>,
}

impl Manifest {
    pub fn read(folder: &Folder) -> Result<Self, RunError> {
        let path = folder.path().join(MANIFEST);
        let unusable = |problem: &dyn ToString| RunError::Manifest { path: path.clone(), problem: problem.to_string() };
        let mut keys: Map<_, _> = match read_text(&path, MAX_BYTES) {
            Ok(text) => serde_json::from_str(&text).map_err(|error| unusable(&error))?,
            Err(error) if error.kind() == ErrorKind::NotFound => Map::new(),
            Err(error) => return Err(unusable(&error)),
        };
        keys.entry("version").or_insert(1.into());
        keys.entry("runStatus").or_insert(json!(RunStatus::Unknown));
        match keys.entry("artifacts").or_insert(json!([])).take() {
            Value::Array(entries) => Ok(Self { keys, entries }),
            _ => Err(unusable(&"its artifacts must be a list")),
        }
    }

    pub fn lists(&self, path: &str) -> bool {
        self.entries.iter().any(|entry| is_at(entry, path))
    }

    /// An entry for the same path keeps the keys that `artifact` does not set.
    pub fn add(&mut self, artifact: &Artifact) {
        match (self.entries.iter_mut().find(|entry| is_at(entry, &artifact.path)), json!(artifact)) {
            (Some(Value::Object(entry)), Value::Object(keys)) => entry.extend(keys),
            (_, entry) => self.entries.push(entry),
        }
    }

    pub fn remove(&mut self, path: &str) {
        self.entries.retain(|entry| !is_at(entry, path));
    }

    pub fn set_status(&mut self, status: RunStatus) {
        self.keys["runStatus"] = json!(status);
    }

    pub fn write(mut self, folder: &Folder) -> Result<(), RunError> {
        self.keys["artifacts"] = self.entries.into();
        Ok(folder.reserve(MANIFEST)?.write_json(&self.keys)?)
    }
}

fn is_at(entry: &Value, path: &str) -> bool {
    entry["path"].as_str().is_some_and(|listed| listed.trim_start_matches("./") == path)
}
