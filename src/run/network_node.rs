//! The two network actions of a recipe, read from a node's JSON.

use netproof_actors::Named;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::folder::ArtifactPath;
use super::{RUN_WINDOW_ID, RunError};
use crate::{Assertion, FrontEnd, WindowSpec};

pub const CAPTURE: &str = "app.network_capture";
pub const ASSERT: &str = "app.network_assert";
/// The fields that any node can have. They are its runner's business, and take no templates.
pub const ROUTING_FIELDS: [&str; 7] = ["action", "intent", "description", "proves", "next", "cases", "default"];

pub enum NetworkNode {
    Start(WindowSpec),
    /// With the values of the window's `canaries_later`.
    End {
        id: String,
        path: ArtifactPath,
        canaries: Named,
    },
    Assert {
        path: ArtifactPath,
        assertion: Assertion,
    },
}

/// Which window a node is about, and where its summary goes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Place {
    id: String,
    artifact_path: Option<String>,
}

#[derive(Deserialize)]
struct Given {
    #[serde(default)]
    canaries: Named,
}

impl Place {
    fn path(&self) -> Result<ArtifactPath, RunError> {
        self.artifact_path.as_deref().map_or_else(|| default_path(&self.id), ArtifactPath::parse)
    }
}

/// The window `run` would otherwise take the name of the automatic summary.
pub fn default_path(id: &str) -> Result<ArtifactPath, RunError> {
    ArtifactPath::parse(&format!("network/{id}{}-summary.json", if id == "run" { "-window" } else { "" }))
}

impl NetworkNode {
    pub fn parse(node: &Value) -> Result<Self, RunError> {
        let mut fields =
            node.as_object().ok_or_else(|| RunError::invalid_node("a node must be a JSON object"))?.clone();
        fields.retain(|key, _| !ROUTING_FIELDS.contains(&key.as_str()));
        match node["action"].as_str() {
            Some(CAPTURE) => match fields.remove("phase").as_ref().and_then(Value::as_str) {
                Some("start") => Self::start(read(fields)?),
                Some("end") => {
                    let given = fields.remove_entry("canaries").into_iter().collect();
                    let (place, Given { canaries }) = (read::<Place>(fields)?, read(given)?);
                    Ok(Self::End { path: place.path()?, id: place.id, canaries })
                }
                _ => Err(RunError::invalid_node(r#"phase must be "start" or "end""#)),
            },
            Some(ASSERT) => {
                let place = ["id", "artifact_path"].into_iter().filter_map(|key| fields.remove_entry(key));
                let place: Place = read(place.collect())?;
                let assertion = read::<Assertion>(fields)?.id(&place.id).worded_for(FrontEnd::Recipe);
                assertion.validate()?;
                Ok(Self::Assert { path: place.path()?, assertion })
            }
            _ => Err(RunError::invalid_node(format!("action must be {CAPTURE} or {ASSERT}"))),
        }
    }

    fn start(spec: WindowSpec) -> Result<Self, RunError> {
        if spec.id() == RUN_WINDOW_ID {
            return Err(RunError::invalid_node(format!("the id {RUN_WINDOW_ID} is the run's own; choose another")));
        }
        netproof_actors::Limits::HARD.check(&spec).map_err(RunError::invalid_node)?;
        Ok(Self::Start(spec))
    }
}

fn read<T: DeserializeOwned>(fields: Map<String, Value>) -> Result<T, RunError> {
    serde_path_to_error::deserialize(Value::Object(fields))
        .map_err(|error| RunError::invalid_node(format!("{:.500}", error.to_string())))
}
