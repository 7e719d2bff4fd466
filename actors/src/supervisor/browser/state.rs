//! What is known about one attached target.

use std::time::Instant;

use compact_str::CompactString;

use super::documents::Documents;
use super::outbox::SetUpStep;
use crate::TargetKind;
use crate::cdp::SessionId;
use crate::journal::JournalBinding;
use crate::message::TopPage;
use crate::ownership::{ExtensionId, Initiator, Ownership, is_blank};
use crate::restriction::ContextId;
use crate::session::Code;

/// The navigation with which a tab was born, until its opener is decided. It holds a full URL, so it has no `Debug`.
pub struct FirstLoad {
    pub url: String,
    pub began: Instant,
    pub is_asked_about: bool,
    /// It has ended, so an empty history means that it brought no document.
    pub has_stopped: bool,
    /// A barrier has waited for it in vain, and later ones do not.
    pub is_overdue: bool,
}

impl FirstLoad {
    pub fn of(url: &str, began: Instant) -> Self {
        Self { url: url.into(), began, is_asked_about: false, has_stopped: false, is_overdue: false }
    }
}

/// How a target came to be attached.
#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    /// It was running before collection began.
    Existing,
    /// It is new and waits to be resumed, as it will at a restart.
    Held,
    /// It is new and already running.
    NotHeld,
    /// It is a worker that only the browser's listing showed.
    Unannounced,
}

impl Arrival {
    pub fn is_new(self) -> bool {
        matches!(self, Self::Held | Self::NotHeld)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    Running,
    /// It crashed or stopped, and answers nothing until it says that it has restarted.
    Stopped,
    /// An unannounced worker that has not answered yet. The browser lists it, so it runs.
    Listed,
    /// An unannounced worker that stopped before it was attached. It will not say when it restarts.
    Dormant,
}

/// Whether a target agreed to report its requests and its children.
#[derive(Clone, Copy, PartialEq)]
pub enum Collection {
    Requested,
    Since(Instant),
    Refused,
}

/// What a target has been asked and has not answered.
#[derive(PartialEq)]
pub enum Awaiting {
    SetUp(Vec<SetUpStep>),
    /// With the id of the command.
    Ping(i64),
    Nothing,
}

/// Whether a target may have made requests before it was observed.
#[derive(Clone, Copy, PartialEq)]
pub enum EarlyRun {
    NoneToReport,
    /// It becomes a gap as soon as the target is known to be owned.
    Unreported,
    Reported,
}

/// What a target runs. An absence means something only if an app does.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// A blank tab, or something of the browser's own.
    Nothing,
    /// What the browser shows in place of a page that did not load.
    ErrorPage,
    App,
}

impl Content {
    pub fn at(url: &str, kind: TargetKind) -> Self {
        match url.split_once("://").map(|(scheme, _)| scheme) {
            Some("chrome-error") => Self::ErrorPage,
            // The extensions that are built into a browser have workers and hidden pages, and no tabs.
            Some("chrome-extension") if kind == TargetKind::Page => Self::App,
            _ if is_blank(url) || url.starts_with("chrome") => Self::Nothing,
            _ => Self::App,
        }
    }
}

pub struct TargetState {
    pub target_id: CompactString,
    pub parent: SessionId,
    pub kind: TargetKind,
    pub context: Option<ContextId>,
    pub arrival: Arrival,
    pub activity: Activity,
    pub content: Content,
    /// Whether it is a tab that no page opened, and that has had no document yet.
    pub is_unused_tab: bool,
    pub top_page: TopPage,
    /// For a shared worker or a service worker, a hash of its site.
    pub worker_site: Option<u64>,
    pub has_opener: bool,
    pub was_asked_if_robot: bool,
    pub reports_typing: bool,
    /// The hash of the text that its last `prompt()` came with.
    pub suggested_answer: u64,
    pub has_deep_stacks: bool,
    /// Set while netproof itself is about to stop it.
    pub stop_expected_until: Option<Instant>,
    pub collection: Collection,
    pub awaiting: Awaiting,
    pub early_run: EarlyRun,
    pub ownership: Ownership,
    /// Whether it belongs to the extension that records tell from the rest of the browser.
    pub in_extension: Ownership,
    /// Whether it began at a site that the extension has not framed. A worker from a `blob:` may be a page's or a content script's.
    pub is_from_a_site: bool,
    /// The journal that records it. That has no bearing on `ownership`, which is about windows.
    pub binding: Option<JournalBinding>,
    /// The URL that the browser last listed for it, as a hash.
    pub listed_url: u64,
    pub documents: Documents,
    pub first_load: Option<FirstLoad>,
    /// The newest barrier that it has answered, or that does not concern it.
    pub passed_barrier: u64,
    /// Errors in answer to the newest barrier.
    pub failed_pings: u8,
}

impl TargetState {
    pub fn is_owned(&self) -> bool {
        self.ownership.is_owned()
    }

    pub fn has_documents(&self) -> bool {
        matches!(self.kind, TargetKind::Page | TargetKind::Frame | TargetKind::Offscreen | TargetKind::Other)
    }

    pub fn code(&self, told_apart: Option<&ExtensionId>) -> Code {
        match told_apart {
            Some(_) if self.in_extension.is_owned() => Code::AllOf(Initiator::Extension),
            Some(extension) if self.has_documents() => Code::PageAnd(extension.clone()),
            Some(_) if self.is_from_a_site => Code::AllOf(Initiator::Page),
            _ => Code::Unknown,
        }
    }

    /// Whether it runs and has not refused to report its requests.
    pub fn is_reporting(&self) -> bool {
        matches!(self.activity, Activity::Running | Activity::Listed) && self.collection != Collection::Refused
    }

    pub fn is_refusing(&self) -> bool {
        self.activity != Activity::Stopped && self.collection == Collection::Refused
    }

    /// A stopped worker counts, because it sleeps by design and its restart would be seen. A crashed page does not.
    pub fn is_in_view(&self) -> bool {
        self.is_owned()
            && match self.activity {
                Activity::Running => self.is_reporting(),
                Activity::Stopped => !self.has_documents(),
                Activity::Listed | Activity::Dormant => false,
            }
    }

    pub fn must_answer(&self, barrier: u64) -> bool {
        self.is_owned() && self.is_reporting() && self.passed_barrier < barrier
    }

    /// A service worker's script cannot be redirected, so the gap at its attach already covers that request. The response
    /// can come long after, when a second gap might fall where the network log is blind.
    pub fn may_have_unseen_first_load(&self) -> bool {
        self.arrival.is_new() && !(self.kind == TargetKind::ServiceWorker && self.early_run == EarlyRun::Reported)
    }

    pub fn collecting_since(&self) -> Option<Instant> {
        match self.collection {
            Collection::Since(since) => Some(since),
            Collection::Requested | Collection::Refused => None,
        }
    }

    pub fn set_ownership(&mut self, ownership: Ownership, now: Instant) {
        // Its frames were dropped until now, so a response can be to a request that nobody read.
        if let Collection::Since(since) = &mut self.collection
            && ownership.is_owned()
            && !self.ownership.is_owned()
        {
            *since = now;
        }
        self.ownership = ownership;
    }

    pub fn finish_step(&mut self, step: SetUpStep) {
        let Awaiting::SetUp(steps) = &mut self.awaiting else { return };
        steps.retain(|awaited| *awaited != step);
        if steps.is_empty() {
            self.awaiting = Awaiting::Nothing;
        }
    }

    /// Tells its journal that responses may have gone unrecorded.
    pub fn report_miss(&self) {
        self.binding.iter().for_each(JournalBinding::report_miss);
    }
}
