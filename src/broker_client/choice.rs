//! Which of a broker's devices a client means.

use std::sync::OnceLock;

use netproof_actors::{DeviceChoice, absent_device};
use serde::Deserialize;
use serde_json::json;

use super::AWAITED_NAME_PREFIX;
use super::wire::Wire;
use crate::Error;

#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Chosen {
    Device { device_id: String },
    Nothing { reason: String },
}

/// It keeps to the first device that it finds, because a name could come to match another.
pub(crate) struct Choice {
    wanted: DeviceChoice,
    found: OnceLock<String>,
}

impl Choice {
    pub fn new(wanted: DeviceChoice) -> Self {
        let found = if let DeviceChoice::Id(id) = &wanted { id.clone().into() } else { OnceLock::new() };
        Self { wanted, found }
    }

    /// The id under which a broker keeps windows for a named device that has not come yet.
    pub(super) fn stand_in(&self) -> Option<String> {
        let DeviceChoice::Named(name) = &self.wanted else { return None };
        Some(format!("{AWAITED_NAME_PREFIX}{name}"))
    }

    /// The device's id, or `None` to leave it to a broker that has none yet.
    pub(super) async fn resolve(&self, wire: &Wire) -> Result<Option<String>, Error> {
        if let Some(id) = self.found.get() {
            return Ok(Some(id.clone()));
        }
        let name = if let DeviceChoice::Named(name) = &self.wanted { Some(name) } else { None };
        match wire.control(None, "choose-device", json!({"name": name})).await? {
            Chosen::Device { device_id } => Ok(Some(self.found.get_or_init(|| device_id).clone())),
            Chosen::Nothing { .. } if name.is_none() => Ok(None),
            Chosen::Nothing { reason } => Err(absent_device(reason).into()),
        }
    }
}
