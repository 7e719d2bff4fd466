//! Why a tool failed, as the model is told.

use std::fmt::Display;

use netproof_actors::cdp::CallError;
use serde_json::{Value, json};

use super::secrets::Secrets;
use super::shown;
use crate::driver::{DriverError, Obstacle};
use crate::{Error, JournalError};

const MAX_MESSAGE_CHARS: usize = 1_000;
const BROWSER_UNAVAILABLE: &str = "BROWSER_UNAVAILABLE";

pub(super) type ToolResult = Result<Value, ToolError>;

/// The message can quote the arguments, so this has no `Debug`.
pub(super) struct ToolError {
    code: &'static str,
    message: String,
    may_quote_a_page: bool,
}

impl ToolError {
    pub fn new(code: &'static str, message: impl Display) -> Self {
        Self { code, message: message.to_string(), may_quote_a_page: true }
    }

    /// For a message that quotes only the arguments. To hide a secret in those would confirm a guess at it.
    pub fn of_own_words(self) -> Self {
        Self { may_quote_a_page: false, ..self }
    }

    pub fn invalid(problem: impl Display) -> Self {
        Self::new("INVALID_ARGUMENTS", problem)
    }

    pub fn stale(problem: impl Display) -> Self {
        Self::new("STALE_SNAPSHOT", format_args!("{problem}. Call tab_snapshot, and use its snapshot_id and refs"))
    }

    pub fn browser_gone() -> Self {
        Self::new(BROWSER_UNAVAILABLE, "the browser has gone, and its sessions with it. Call tab_open for a new one")
    }

    pub fn to_json(&self, secrets: &Secrets) -> Value {
        let message = if self.may_quote_a_page { secrets.hide(&self.message) } else { self.message.clone() };
        json!({"code": self.code, "message": shown::cut(message, MAX_MESSAGE_CHARS)})
    }
}

impl From<DriverError> for ToolError {
    fn from(error: DriverError) -> Self {
        let code = match error {
            DriverError::Call(CallError::Closed) => return Self::browser_gone(),
            DriverError::Unusable(Obstacle::Removed) => return Self::stale(error),
            // A page can choose these words, and they were cut before a secret in them could be hidden.
            DriverError::Script(_) => return Self::new("ACTION_FAILED", "the page's document could not be read"),
            DriverError::Unreachable(_) => {
                return Self::new("NAVIGATION_FAILED", "the browser could not load the page");
            }
            DriverError::Observer(_) => BROWSER_UNAVAILABLE,
            DriverError::Navigation(_) | DriverError::NoHistory => "NAVIGATION_FAILED",
            DriverError::Crashed => "TAB_CRASHED",
            DriverError::Closed | DriverError::Call(CallError::Detached) => "TAB_NOT_FOUND",
            DriverError::UnknownKey => return Self::invalid(error),
            DriverError::StillLoading(_) | DriverError::NoAnswer(_) | DriverError::GaveUp { .. } => "TIMEOUT",
            DriverError::Call(CallError::TimedOut { .. }) => "TIMEOUT",
            _ => "ACTION_FAILED",
        };
        Self::new(code, error)
    }
}

impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        Self::new(BROWSER_UNAVAILABLE, error)
    }
}

impl From<JournalError> for ToolError {
    fn from(error: JournalError) -> Self {
        Self::new(error.code(), error)
    }
}
