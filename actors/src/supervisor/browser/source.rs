//! Which browser to observe, and how it describes its targets.

use serde_json::Value;

use crate::cdp::Endpoint;
use crate::ownership::{ExtensionId, Scope};
use crate::redact::redact_url;
use crate::restriction::ContextId;
use crate::window::DeviceClaim;
use crate::{TargetInfo, TargetKind};

#[derive(Clone, Debug)]
pub struct BrowserSource {
    pub endpoint: Endpoint,
    /// Only this extension's targets are owned. Without one, all are.
    pub extension: Option<ExtensionId>,
    /// With all targets owned, records say whether this extension, its content script or a page made them.
    pub told_apart: Option<ExtensionId>,
    /// Whether netproof started the browser.
    pub launched: bool,
    /// Whether windows are checked against the browser's network log.
    pub witness: bool,
    /// Whether requests may be intercepted, to read the bodies that a page sends as it unloads.
    pub intercept: bool,
}

impl BrowserSource {
    /// The whole of a running browser, with no witness.
    pub fn attached(endpoint: Endpoint) -> Self {
        Self { endpoint, extension: None, told_apart: None, launched: false, witness: false, intercept: false }
    }

    pub(crate) fn claim(&self) -> DeviceClaim {
        let claim = match self.extension {
            Some(_) => DeviceClaim::of_chromium(
                "extension",
                &["websocket_messages", "webrtc_and_webtransport", "content_scripts", "idle_worker_restarts"],
            ),
            // A content script's requests are its host page's, and here every page is owned.
            None => DeviceClaim::of_chromium(
                "browser",
                &["websocket_messages", "webrtc_and_webtransport", "prerendered_pages"],
            ),
        };
        DeviceClaim {
            has_witness: self.witness,
            has_documents: true,
            has_extension: self.any_extension().is_some(),
            ..claim
        }
    }

    pub(super) fn scope(&self) -> Scope<'_> {
        Scope::of(self.extension.as_ref())
    }

    pub fn any_extension(&self) -> Option<&ExtensionId> {
        self.extension.as_ref().or(self.told_apart.as_ref())
    }

    /// The part of the browser that is the extension's, if records tell it from the rest.
    pub(super) fn scope_told_apart(&self) -> Option<Scope<'_>> {
        self.told_apart.as_ref().map(Scope::Extension)
    }

    /// The owned targets in a reply to `Target.getTargets`.
    pub(super) fn listing(&self, reply: &Value) -> Vec<TargetInfo> {
        let address = self.endpoint.authority();
        let owned = Description::all_in(reply).filter(|target| self.scope().owns_url(target.url));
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
    pub context: Option<ContextId>,
    pub url: &'a str,
    pub opener: Option<&'a str>,
    pub can_access_opener: bool,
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
        Self {
            id: text(&info["targetId"]),
            kind,
            context: info["browserContextId"].as_str().map(ContextId::of),
            url: text(&info["url"]),
            opener: info["openerId"].as_str(),
            can_access_opener: info["canAccessOpener"] == true,
        }
    }

    pub fn all_in(reply: &'a Value) -> impl Iterator<Item = Self> {
        reply["targetInfos"].as_array().into_iter().flatten().map(Self::of)
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
