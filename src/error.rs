//! The error of an observer and its settings.

use std::io;

use netproof_actors::cdp::CallError;

use crate::{ArtifactError, AssertionError, DeviceError, JournalError, LaunchError, WindowError};

/// Why a call failed. The message says what to do next, and holds no secret.
///
/// Trouble with a device during a window is not an error. It is a gap in the window's summary.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The settings could not be read, or hold a key or value that is not allowed.
    #[error("invalid settings: {problem}")]
    #[non_exhaustive]
    Settings {
        /// What is wrong, and what would be accepted.
        problem: String,
    },
    /// The [`Device`](crate::Device) describes nothing that could be observed.
    #[error("invalid device: {problem}")]
    #[non_exhaustive]
    InvalidDevice {
        /// What is wrong, and what would be accepted.
        problem: String,
    },
    /// The browser could not be launched.
    #[error(transparent)]
    Launch(#[from] LaunchError),
    /// The device could not be reached.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// A window could not be started or ended.
    #[error(transparent)]
    Window(#[from] WindowError),
    /// An extension's service worker could not be restarted.
    #[error("cannot restart the extension's service worker: {problem}")]
    #[non_exhaustive]
    Restart {
        /// What went wrong.
        problem: String,
    },
    /// A journal refused.
    #[error(transparent)]
    Journal(#[from] JournalError),
    /// The broker refused a request.
    #[error("the broker refused: {problem}")]
    #[non_exhaustive]
    Broker {
        /// The broker's own words.
        problem: String,
    },
    /// A summary file could not be read or written.
    #[error(transparent)]
    Artifact(#[from] ArtifactError),
    /// An assertion could not be checked.
    #[error(transparent)]
    Assertion(#[from] AssertionError),
    /// The operating system refused the observer a thread.
    #[error("cannot start the observer's thread: {0}")]
    Thread(io::Error),
    /// A blocking call was made on the observer's own thread.
    #[error("a barrier callback cannot wait for its own observer. Make the call from another thread")]
    WouldDeadlock,
}

/// Why a CDP command gave no result.
#[derive(Debug, thiserror::Error)]
pub(crate) enum CommandError {
    #[error(transparent)]
    Observer(#[from] Error),
    #[error(transparent)]
    Call(#[from] CallError),
}

impl Error {
    pub(crate) fn invalid_device(problem: impl Into<String>) -> Self {
        Self::InvalidDevice { problem: problem.into() }
    }
}
