//! Whose a target or a request is. Only what is owned goes into a window, and only what is owned can open a gap.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::redact::is_network_url;
use crate::target_kind::TargetKind;

/// The initiator that the network log gives a request which no document or worker made.
pub const NO_ORIGIN: &str = "not an origin";

/// The 32 letters that name a Chromium extension.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExtensionId(String);

impl ExtensionId {
    pub fn parse(text: &str) -> Option<Self> {
        (text.len() == 32 && text.bytes().all(|letter| (b'a'..=b'p').contains(&letter))).then(|| Self(text.into()))
    }

    /// The id that Chromium gives an unpacked extension: from its manifest's `key`, or else from its canonical path.
    pub fn of_unpacked(directory: &str, key: Option<&str>) -> Option<Self> {
        // A key can be wrapped in the lines that begin and end a PEM file.
        let base64 = key.map(|key| key.split("-----").nth(2).unwrap_or(key).split_whitespace().collect::<String>());
        let seed = base64.map_or(Some(directory.into()), |text| BASE64_STANDARD.decode(text).ok())?;
        let digest = Sha256::digest(seed);
        let halves = digest[..16].iter().flat_map(|byte| [byte >> 4, byte & 15]);
        Some(Self(halves.map(|half| char::from(b'a' + half)).collect()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn is_host_of(&self, url: &str) -> bool {
        url.strip_prefix("chrome-extension://").is_some_and(|host| host.starts_with(self.as_str()))
    }
}

/// Whose code made a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Initiator {
    Extension,
    ContentScript,
    Page,
    App,
    /// React Native, in a call to its own development server.
    Metro,
}

impl Initiator {
    /// The name that a summary uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Extension => "extension",
            Self::ContentScript => "content_script",
            Self::Page => "page",
            Self::App => "app",
            Self::Metro => "metro",
        }
    }
}

/// Whether a target is owned, and why.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ownership {
    Foreign,
    ByUrl,
    /// Its parent or opener was owned when it attached.
    Inherited,
}

impl Ownership {
    pub fn is_owned(self) -> bool {
        self != Self::Foreign
    }
}

/// What the browser's network log says about where a request came from.
pub struct LoggedRequest<'a> {
    pub url: &'a str,
    pub initiator: &'a str,
    pub request_type: &'a str,
    pub isolation_key: &'a str,
}

/// Whose a request in the network log is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    Ours,
    Other,
    Unknown,
}

/// The part of a browser that is owned.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    WholeBrowser,
    Extension(&'a ExtensionId),
}

impl<'a> Scope<'a> {
    pub fn of(extension: Option<&'a ExtensionId>) -> Self {
        extension.map_or(Self::WholeBrowser, Self::Extension)
    }

    /// Whether a target at `url` is owned, whoever its parent is.
    pub fn owns_url(self, url: &str) -> bool {
        match self {
            Self::WholeBrowser => !url.starts_with("devtools://"),
            Self::Extension(extension) => extension.is_host_of(url.trim_start_matches("blob:")),
        }
    }

    /// A popup has its opener's origin for as long as it is blank.
    pub fn at_attach(self, url: &str, parent: Option<Ownership>, opener: Option<Ownership>) -> Ownership {
        let creator = opener.filter(|_| is_blank(url)).or(parent);
        if creator.is_some_and(Ownership::is_owned) { Ownership::Inherited } else { self.by_url(url) }
    }

    /// A frame in an owned page stays owned wherever it goes, and a blank document keeps the origin before it.
    pub fn after_navigation(self, before: Ownership, kind: TargetKind, url: &str) -> Ownership {
        let is_in_owned_page = before == Ownership::Inherited && kind == TargetKind::Frame;
        if is_in_owned_page || before.is_owned() && is_blank(url) { before } else { self.by_url(url) }
    }

    /// A URL in a listing or a reply can be ahead of the target's own events, so it never takes ownership away.
    pub fn after_report(self, before: Ownership, url: &str) -> Ownership {
        if before.is_owned() || is_blank(url) { before } else { self.by_url(url) }
    }

    pub fn owner_of(self, request: &LoggedRequest<'_>) -> Owner {
        let LoggedRequest { url, initiator, request_type, isolation_key } = *request;
        if !is_network_url(url) || initiator.starts_with("devtools://") {
            return Owner::Other;
        }
        match (self, initiator) {
            (Self::WholeBrowser, "") => Owner::Unknown,
            // These are the browser's own calls.
            (Self::WholeBrowser, NO_ORIGIN) if request_type == "other" => Owner::Other,
            (Self::WholeBrowser, _) => Owner::Ours,
            // The isolation key begins with the site of the top frame, which shows a web frame in an extension's page.
            (Self::Extension(id), _) if id.is_host_of(initiator) || id.is_host_of(isolation_key) => Owner::Ours,
            // A sandboxed page has no origin of its own, and may be the extension's.
            (Self::Extension(_), "" | "null") if !isolation_key.starts_with("http") => Owner::Unknown,
            (Self::Extension(_), _) => Owner::Other,
        }
    }

    fn by_url(self, url: &str) -> Ownership {
        if self.owns_url(url) { Ownership::ByUrl } else { Ownership::Foreign }
    }
}

/// Whether a document at `url` has nothing of its own to run. A frame that has not loaded has the URL `:`.
pub fn is_blank(url: &str) -> bool {
    matches!(url, "" | ":") || url.starts_with("about:blank")
}
