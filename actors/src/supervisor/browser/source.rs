//! Which browser to observe, and which of its targets are owned.

use serde_json::Value;

use crate::cdp::Endpoint;
use crate::redact::redact_url;
use crate::window::DeviceClaim;
use crate::{TargetInfo, TargetKind};

/// The 32 letters that name a Chromium extension.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExtensionId(String);

impl ExtensionId {
    pub fn parse(text: &str) -> Option<Self> {
        (text.len() == 32 && text.bytes().all(|letter| (b'a'..=b'p').contains(&letter))).then(|| Self(text.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[derive(Clone, Debug)]
pub struct BrowserSource {
    pub endpoint: Endpoint,
    /// Only this extension's targets are owned. Without one, all are.
    pub extension: Option<ExtensionId>,
    /// Whether netproof started the browser.
    pub launched: bool,
    /// Whether windows are checked against the browser's network log.
    pub witness: bool,
}

impl BrowserSource {
    pub(crate) fn claim(&self) -> DeviceClaim {
        const NOT_COVERED: &[&str] =
            &["websocket_messages", "webrtc_and_webtransport", "connection_retries", "content_scripts"];
        const SIGNLESS: &[&str] =
            &["service_worker_update_checks", "popups_released_by_another_debugger", "downloads_awaiting_a_response"];
        let claim = match self.extension {
            Some(_) => DeviceClaim::new("extension", NOT_COVERED),
            // A content script's requests are its host page's, and here every page is owned.
            None => DeviceClaim::new("browser", &NOT_COVERED[..NOT_COVERED.len() - 1]),
        };
        DeviceClaim { not_covered_unwitnessed: SIGNLESS, has_witness: self.witness, ..claim }
    }

    /// Whether a target at `url` is owned, whoever its parent is.
    pub(super) fn owns(&self, url: &str) -> bool {
        let Some(extension) = &self.extension else { return !url.starts_with("devtools://") };
        let host = url.trim_start_matches("blob:").strip_prefix("chrome-extension://");
        host.is_some_and(|host| host.starts_with(extension.as_str()))
    }

    /// The owned targets in a reply to `Target.getTargets`.
    pub(super) fn listing(&self, reply: &Value) -> Vec<TargetInfo> {
        let address = self.endpoint.authority();
        let owned = Description::all_in(reply).filter(|target| self.owns(target.url));
        let info = |Description { id, kind, url, .. }| {
            let devtools_url = format!("http://{address}/devtools/inspector.html?ws={address}/devtools/page/{id}");
            Some(TargetInfo { kind: kind?, url: redact_url(url), devtools_url: Some(devtools_url) })
        };
        owned.filter_map(info).collect()
    }
}

/// A CDP `TargetInfo`.
pub struct Description<'a> {
    pub id: &'a str,
    /// `None` for what makes no requests of the app's: the browser and its own interface.
    pub kind: Option<TargetKind>,
    pub url: &'a str,
    pub opener: Option<&'a str>,
}

impl<'a> Description<'a> {
    pub fn of(info: &'a Value) -> Self {
        let kind = match text(&info["type"]) {
            "page" | "webview" | "app" => Some(TargetKind::Page),
            "iframe" => Some(TargetKind::Frame),
            "worker" | "worklet" | "shared_storage_worklet" | "auction_worklet" => Some(TargetKind::Worker),
            "shared_worker" => Some(TargetKind::SharedWorker),
            "service_worker" => Some(TargetKind::ServiceWorker),
            "background_page" => Some(TargetKind::Offscreen),
            "browser" | "browser_ui" | "tab" => None,
            _ => Some(TargetKind::Other),
        };
        Self { id: text(&info["targetId"]), kind, url: text(&info["url"]), opener: info["openerId"].as_str() }
    }

    pub fn all_in(reply: &'a Value) -> impl Iterator<Item = Self> {
        reply["targetInfos"].as_array().into_iter().flatten().map(Self::of)
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Whether a document at `url` has nothing of its own to run. A frame that has not loaded has the URL `:`.
pub fn is_blank(url: &str) -> bool {
    matches!(url, "" | ":") || url.starts_with("about:blank")
}
