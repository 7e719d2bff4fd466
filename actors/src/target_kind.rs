//! The kinds of target.

use serde::{Deserialize, Serialize};

/// The kinds of thing in a device that make requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TargetKind {
    /// A tab, a popup or an extension's page.
    Page,
    /// A frame that runs in a process of its own.
    Frame,
    /// A dedicated worker or a worklet.
    Worker,
    /// A shared worker.
    SharedWorker,
    /// The service worker of a site or an extension.
    ServiceWorker,
    /// An extension's offscreen document.
    Offscreen,
    /// The JavaScript runtime of a React Native app.
    App,
    /// Anything else.
    Other,
}

impl TargetKind {
    /// The name that a summary uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Page => "page",
            Self::Frame => "frame",
            Self::Worker => "worker",
            Self::SharedWorker => "shared_worker",
            Self::ServiceWorker => "service_worker",
            Self::Offscreen => "offscreen",
            Self::App => "app",
            Self::Other => "other",
        }
    }
}
