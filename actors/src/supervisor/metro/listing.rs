//! The devices that a Metro server lists, and the choice of one.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use serde_json::Value;
use url::Url;

use crate::DeviceError;
use crate::cdp::Endpoint;

/// A server that lists more has the rest ignored.
const MAX_DEVICES: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct MetroDevice {
    /// Stays the same when the app restarts.
    pub id: String,
    pub name: String,
    /// The app and the device, as in `com.example (Pixel)`.
    pub title: String,
    pub devtools_url: Option<String>,
    pub(super) socket: Endpoint,
}

/// Which of a server's devices is meant.
#[derive(Clone, Debug)]
pub enum DeviceChoice {
    TheOnlyOne,
    /// An id, or a part of a name or title in any letter case.
    Named(String),
    Id(String),
    /// An id that may be given later. Until then no device is meant.
    Assigned(Arc<OnceLock<String>>),
}

impl MetroDevice {
    /// The devices that are connected now, each with its newest JavaScript runtime.
    pub async fn list(metro: &Endpoint) -> Result<Vec<Self>, DeviceError> {
        Ok(Self::all_in(&metro.listing("/json/list").await?, metro))
    }

    fn all_in(listing: &Value, metro: &Endpoint) -> Vec<Self> {
        let mut pages: Vec<_> =
            listing.as_array().into_iter().flatten().filter_map(|page| Self::of(page, metro)).collect();
        pages.sort_by_key(|(rank, _)| *rank);
        let best: BTreeMap<_, _> = pages.into_iter().map(|(_, device)| (device.id.clone(), device)).collect();
        best.into_values().take(MAX_DEVICES).collect()
    }

    /// A page, and its rank among the pages of its device.
    fn of(page: &Value, metro: &Endpoint) -> Option<((bool, i64), Self)> {
        let text = |key: &str| page[key].as_str().unwrap_or_default();
        let socket = Url::parse(text("webSocketDebuggerUrl")).ok()?;
        let parameter =
            |name: &str| socket.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned());
        let about = format!("{} {}", text("title"), text("description")).to_lowercase();
        // Libraries add runtimes of their own, such as Reanimated's, which make none of the app's requests.
        let is_the_app = about.contains("react") || about.contains("hermes");
        let rank = (is_the_app && !about.contains("reanimated"), parameter("page")?.parse().unwrap_or(-1));
        let frontend = page["devtoolsFrontendUrl"].as_str().filter(|path| path.starts_with('/'));
        let device = Self {
            id: parameter("device")?,
            name: format!("{:.200}", page["deviceName"].as_str().unwrap_or(text("title"))),
            title: format!("{:.200}", text("title")),
            devtools_url: frontend.map(|path| format!("http://{}{path}", metro.authority())),
            socket: metro.socket_at(socket.path(), socket.query())?,
        };
        Some((rank, device))
    }
}

impl DeviceChoice {
    /// A name that is given in full is taken before one that it is only a part of.
    pub fn among(&self, devices: Vec<MetroDevice>) -> Result<MetroDevice, DeviceError> {
        let candidates = devices.iter().map(|device| format!("{} [{}]", device.title, device.id)).collect();
        let closeness = |device: &MetroDevice| match self {
            Self::TheOnlyOne => Some(0),
            Self::Id(id) | Self::Named(id) if device.id == *id => Some(2),
            Self::Id(_) => None,
            Self::Assigned(id) => (id.get() == Some(&device.id)).then_some(2),
            Self::Named(part) if device.name.to_lowercase() == part.to_lowercase() => Some(1),
            Self::Named(part) => {
                format!("{} {}", device.name, device.title).to_lowercase().contains(&part.to_lowercase()).then_some(0)
            }
        };
        let closest = devices.iter().filter_map(closeness).max();
        let mut matches = devices.iter().filter(|device| closest.is_some() && closeness(device) == closest);
        match (matches.next(), matches.next()) {
            (Some(device), None) => Ok(device.clone()),
            (Some(_), Some(_)) => Err(DeviceError::Ambiguous { candidates }),
            (None, _) => Err(DeviceError::NoSuchDevice { candidates }),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn devices() -> Vec<MetroDevice> {
        let page = |device: &str, page: i32, name: &str, description: &str| {
            let socket = format!("ws://elsewhere.test/inspector/debug?device={device}&page={page}");
            json!({"title": format!("com.shop ({name})"), "deviceName": name, "description": description, "webSocketDebuggerUrl": socket})
        };
        let pages = [
            page("a", 10, "Pixel", "React Native"),
            page("a", 9, "Pixel", "React Native"),
            page("a", 11, "Pixel", "Reanimated UI"),
            page("b", 1, "Pixel Tablet", "Hermes"),
        ];
        MetroDevice::all_in(&json!(pages), &Endpoint::parse("http://127.0.0.1:8081").unwrap())
    }

    #[test]
    fn device_is_its_highest_app_page_on_the_server_that_was_asked() {
        assert_eq!(devices()[0].socket.url().as_str(), "ws://127.0.0.1:8081/inspector/debug?device=a&page=10");
    }

    #[test]
    fn choice_needs_exactly_one_match() {
        let choose = |name: &str| DeviceChoice::Named(name.into()).among(devices()).map(|device| device.id);
        assert_eq!([choose("pixel").unwrap(), choose("TABLET").unwrap(), choose("b").unwrap()], ["a", "b", "b"]);
        assert!(matches!(choose("shop"), Err(DeviceError::Ambiguous { candidates }) if candidates.len() == 2));
        assert!(matches!(choose("iPhone"), Err(DeviceError::NoSuchDevice { .. })));
    }
}
