//! What the app can do in one move.

use super::planting::{Planting, Sender};

pub const SITES: [&str; 3] = ["one.localhost", "two.localhost", "three.localhost"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Beacon {
    None,
    Prompt,
    /// Its `pagehide` handler takes 200 ms.
    Slow,
    /// Its handler takes longer than netproof waits after an unload.
    Overdue,
    /// The page has just fetched the same URL, which only CDP's report tells apart from it.
    Repeated,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Fetches(usize),
    UnawaitedFetch,
    Redirect,
    Preflight,
    Socket,
    Navigate {
        site: &'static str,
        beacon: Beacon,
    },
    Reload(Beacon),
    Popup {
        site: &'static str,
        has_opener: bool,
    },
    TabAtUrl {
        site: &'static str,
    },
    CloseTab(Beacon),
    Frame {
        site: &'static str,
        is_removed: bool,
    },
    Worker,
    SharedWorker,
    ServiceWorker,
    Download,
    Offscreen,
    /// A tab that the extension does not own navigates, with a beacon.
    ForeignTab,
    Load(Load),
    /// A navigation whose 103 preloads a stylesheet, if the seed has HTTP/2.
    EarlyHints,
    /// To another site and back, through the back/forward cache.
    AwayAndBack(Beacon),
    Plant(Planting),
}

/// What a page loads without leaving, where the browser sends more or less than the page asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Load {
    StylesheetWithFont,
    Cached,
    Revalidated,
    Ranges,
    DroppedConnection,
    Mocked,
    Rewritten,
    LinkPrefetch,
    Authenticated,
    SpeculativePrefetch,
    ThroughServiceWorker,
}

pub const LOADS_OF_ANY_PAGE: [Load; 7] = [
    Load::StylesheetWithFont,
    Load::Cached,
    Load::Revalidated,
    Load::Ranges,
    Load::DroppedConnection,
    Load::Mocked,
    Load::Rewritten,
];
pub const LOADS_OF_A_WEB_PAGE: [Load; 4] =
    [Load::LinkPrefetch, Load::Authenticated, Load::SpeculativePrefetch, Load::ThroughServiceWorker];

impl Step {
    /// Whether it may unload a document, start a target late or download, which only the witness can vouch for.
    pub fn needs_witness(self) -> bool {
        if let Self::Plant(planting) = self {
            return planting.unloads() || planting.sender == Sender::ServiceWorker;
        }
        matches!(
            self,
            Self::Navigate { .. }
                | Self::Reload(_)
                | Self::EarlyHints
                | Self::AwayAndBack(_)
                | Self::Popup { .. }
                | Self::TabAtUrl { .. }
                | Self::CloseTab(_)
                | Self::Frame { is_removed: true, .. }
                | Self::Download
                | Self::Offscreen
                | Self::ServiceWorker
                | Self::Load(Load::ThroughServiceWorker)
        )
    }
}
