//! Why a page could not be driven. No message holds a typed value, or a URL that is not redacted.

use std::time::Duration;

use netproof_actors::cdp::CallError;
use serde::Deserialize;

use super::evaluate::MAX_RESULT_BYTES;
use super::keys::key_names;
use crate::Error;

#[derive(Debug, thiserror::Error)]
pub(crate) enum DriverError {
    #[error(transparent)]
    Observer(#[from] Error),
    #[error(transparent)]
    Call(#[from] CallError),
    #[error("the browser's answer has no {0}")]
    MissingField(&'static str),
    #[error("the browser reported {0}")]
    Navigation(String),
    #[error("the browser could not load {0}")]
    Unreachable(String),
    #[error("the URL is not valid: {0}")]
    InvalidUrl(url::ParseError),
    #[error("the URL is relative, and no page is open that it could be relative to. Go to a whole URL first")]
    NoBaseUrl,
    #[error("the tab's history has no page in that direction")]
    NoHistory,
    #[error("the page was still loading after {} ms", .0.as_millis())]
    StillLoading(Duration),
    #[error("there was no answer within {} ms", .0.as_millis())]
    NoAnswer(Duration),
    #[error("the page is waiting in a dialog, such as alert()")]
    Dialog,
    #[error("the element was clicked, but no dialog opened")]
    NoDialog,
    #[error("there is no extension whose popup could be opened. Pass --load-extension or --extension-id")]
    NoExtension,
    #[error("the page crashed")]
    Crashed,
    #[error("the app reloaded before the result was in")]
    Reloaded,
    #[error("the tab was closed")]
    Closed,
    #[error("after {} ms, {obstacle}", .waited.as_millis())]
    GaveUp { obstacle: Obstacle, waited: Duration },
    #[error(transparent)]
    Unusable(Obstacle),
    #[error("unknown key. Give one character or one of {}, with modifiers as in Control+a", key_names())]
    UnknownKey,
    #[error("the script threw {0}")]
    Script(String),
    #[error("the result is over {} KiB as JSON. Return only the part that you need", MAX_RESULT_BYTES >> 10)]
    ResultTooLarge,
    #[error("the result is nested too deeply. Return only the part that you need")]
    ResultTooDeep,
}

impl DriverError {
    /// Whether the tab or frame that was asked is no longer there.
    pub(super) fn is_closed(&self) -> bool {
        matches!(self, Self::Closed | Self::Call(CallError::Detached))
    }

    /// Whether the browser or the network is at fault, and not the app.
    pub fn is_environment(&self) -> bool {
        match self {
            Self::Call(error) => matches!(error, CallError::Closed | CallError::Busy | CallError::TimedOut { .. }),
            Self::Observer(_) | Self::MissingField(_) | Self::Navigation(_) | Self::Unreachable(_) => true,
            Self::Crashed => true,
            _ => false,
        }
    }
}

/// What keeps an action from going ahead. The scripts report these by name.
#[derive(Clone, Copy, Debug, Deserialize, thiserror::Error)]
pub(crate) enum Obstacle {
    #[error("no element matches")]
    Missing,
    #[error("the element is no longer in the page")]
    Removed,
    #[error("the page does not show that text")]
    NoText,
    #[error("the element does not show that text")]
    OtherText,
    #[error("several elements match, and enabled needs exactly one")]
    Several,
    #[error("the page has a frame that could not be searched")]
    UnreadFrame,
    #[error("no tab or window matches")]
    NoTab,
    #[error("several tabs or windows match. Give a text that only one has")]
    SeveralTabs,
    #[error("the tab or window is still loading")]
    Loading,
    #[error("no popup has opened. Check that the extension's action has one")]
    NoPopup,
    #[error("the element is still enabled")]
    Enabled,
    #[error("the element is not visible")]
    Hidden,
    #[error("the element is still there")]
    Present,
    #[error("the element is still visible")]
    Visible,
    #[error("the element is disabled")]
    Disabled,
    #[error("the element is read-only")]
    ReadOnly,
    #[error("the element is covered by another, or cannot be scrolled into view")]
    Covered,
    #[error("the element is still moving")]
    Moving,
    #[error("the element does not take the focus")]
    Unfocused,
    #[error("the select has no enabled option with that value or label")]
    NoOption,
    #[error("the page is still changing documents")]
    Navigating,
    #[error("no service worker is running. Do something first that wakes it")]
    NoServiceWorker,
    #[error("no offscreen document is open. Do something first that makes the extension create it")]
    NoOffscreen,
    #[error("the selector is not valid CSS")]
    InvalidSelector,
    #[error("the element takes no text. Name an input, a textarea, a select or a contenteditable element")]
    NotAField,
    #[error("the value does not fit the input's type")]
    WrongFormat,
}

impl Obstacle {
    pub(super) fn may_pass(self) -> bool {
        !matches!(self, Self::InvalidSelector | Self::Removed | Self::NotAField | Self::WrongFormat)
    }
}
