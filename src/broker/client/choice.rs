//! Which of a broker's devices a client means.

use std::sync::OnceLock;
use std::time::Duration;

use netproof_actors::DeviceChoice;
use serde::Deserialize;
use serde_json::{Value, json};

use super::wire::{Fault, Wire};
use crate::{DeviceError, Error};

/// Enough for a broker to take a device back from DevTools.
const SEARCH_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    device_id: String,
    name: String,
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

    /// The device's id, or `None` to leave it to a broker that has none attached.
    pub(super) async fn resolve(&self, wire: &Wire) -> Result<Option<String>, Error> {
        if let Some(id) = self.found.get() {
            return Ok(Some(id.clone()));
        }
        let mut listed: Vec<Listed> = wire.control(None, "list-targets", json!({})).await?;
        let mut name = if let DeviceChoice::Named(name) = &self.wanted { Some(name.as_str()) } else { None };
        // That list leaves out a device that is rotating or that DevTools has, which could be meant too.
        match name {
            None if listed.len() < 2 => refuse_several(wire).await?,
            Some(part) if listed.iter().all(|device| device.device_id != part) => {
                let search = json!({"type": "control", "action": "resolve-targets", "params": {"nameIncludes": part}});
                if let Ok(matches) = wire.ask::<Vec<Listed>>(None, search, SEARCH_TIMEOUT).await {
                    // The broker also looks in the app's name.
                    name = name.filter(|_| matches.len() > 1);
                    listed = matches;
                }
            }
            _ => {}
        }
        Ok(pick(name, &listed)?.map(|id| self.found.get_or_init(|| id.into()).clone()))
    }
}

/// A broker with several devices refuses any request for one that names none.
async fn refuse_several(wire: &Wire) -> Result<(), Error> {
    match wire.control::<Value>(None, "stats", json!({})).await {
        Err(Fault::Refused(problem)) => Err(Error::Broker { problem: problem.replacen("deviceId", "--device", 1) }),
        answer => Ok(answer.map(drop)?),
    }
}

/// An id comes first, then a whole name, then a part of one.
fn pick<'a>(name: Option<&str>, listed: &'a [Listed]) -> Result<Option<&'a str>, Error> {
    let part = name.unwrap_or_default().to_lowercase();
    let rank = |device: &Listed| match device.name.to_lowercase() {
        _ if name == Some(&device.device_id) => Some(2),
        whole => whole.contains(&part).then_some(u8::from(name.is_some() && whole == part)),
    };
    let best = listed.iter().filter_map(rank).max();
    let matches: Vec<_> = listed.iter().filter(|device| best.is_some() && rank(device) == best).collect();
    let candidates = listed.iter().map(|it| format!("{} [{}]", it.name, it.device_id)).collect::<Vec<_>>().join(", ");
    let absent = |reason: String| Err(DeviceError::Absent { reason }.into());
    match matches[..] {
        [only] => Ok(Some(&only.device_id)),
        [] if name.is_none() => Ok(None),
        [] if listed.is_empty() => absent("no device is attached to the broker; start a debug build of the app".into()),
        [] => absent(format!("no such device is attached to the broker; it has {candidates}")),
        _ => Err(Error::invalid_device(format!(
            "several devices could be meant; choose one with --device: {candidates}"
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn name_needs_exactly_one_best_match() {
        let listed = [("a", "Pixel"), ("b", "Pixel Tablet")]
            .map(|(id, name)| Listed { device_id: id.into(), name: name.into() });
        assert_eq!(["pixel", "TABLET", "a"].map(|name| pick(Some(name), &listed).unwrap()), ["a", "b", "a"].map(Some));
        for name in [None, Some("pix"), Some("iPhone")] {
            assert!(pick(name, &listed).unwrap_err().to_string().ends_with("Pixel [a], Pixel Tablet [b]"), "{name:?}");
        }
        assert_eq!(pick(None, &[]).unwrap(), None);
    }
}
