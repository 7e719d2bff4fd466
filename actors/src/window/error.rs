//! Why a window is refused.

use super::bounds::MAX_ID_CHARS;

/// Why a window could not be started or ended. No open window is affected.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WindowError {
    /// A field is out of bounds.
    #[error("{field} {problem}")]
    #[non_exhaustive]
    Invalid {
        /// The field's name.
        field: &'static str,
        /// What is wrong with it, and what is accepted.
        problem: String,
    },
    /// The id is in use.
    #[error("a window with the id {id:?} is already open; end it first, or choose another id")]
    #[non_exhaustive]
    AlreadyOpen {
        /// The window's id.
        id: String,
    },
    /// Every slot of the device is in use.
    #[error("{limit} windows are already open on this device, which is the limit; end one first")]
    #[non_exhaustive]
    TooMany {
        /// The number of slots.
        limit: usize,
    },
    /// No window has the id.
    #[error("no window with the id {id:?} is open; start it first")]
    #[non_exhaustive]
    NotOpen {
        /// The id that was asked for.
        id: String,
    },
    /// A window was ended before one of its `canaries_later` had a value. It has no summary, since that could hold the value.
    #[error("canaries_later names {name}, whose value never came; give it in canaries when the window ends")]
    #[non_exhaustive]
    CanaryNeverCame {
        /// The canary's name.
        name: String,
    },
    /// The observer was closed, or the window had an internal fault.
    #[error("the window stopped before it could answer; the observer was closed, or had an internal fault")]
    Stopped,
}

/// A function, since a constructor would be part of the public surface. An id that no window could have is cut.
pub fn window_not_open(id: &str) -> WindowError {
    WindowError::NotOpen { id: format!("{id:.MAX_ID_CHARS$}") }
}
