//! Why a run could not do what its host asked.

use std::io;
use std::path::PathBuf;

use crate::canaries::Canaries;
use crate::{ArtifactError, AssertionError, Error};

/// Why a run could not begin, carry out a node or finish. An assertion that does not hold is no error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The node is not a valid network node.
    #[error("{problem}")]
    #[non_exhaustive]
    InvalidNode {
        /// What is wrong, and what would be accepted.
        problem: String,
    },
    /// An artifact's path leaves the folder, or is one that the run writes itself.
    #[error("the artifact path {path:?} {problem}")]
    #[non_exhaustive]
    InvalidPath {
        /// The path as it was given.
        path: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// A file cannot be copied into the run, or cannot stay there.
    #[error("cannot keep a copy of {path:?}: {problem}")]
    #[non_exhaustive]
    Copy {
        /// The file or folder, relative to the working folder.
        path: PathBuf,
        /// Why not.
        problem: String,
    },
    /// An assertion names a file that the manifest does not list.
    #[error("{path:?} is not in the artifact manifest. End its window first, or check artifact_path")]
    #[non_exhaustive]
    NotIndexed {
        /// The assertion's `artifact_path`.
        path: String,
    },
    /// A network node came in a run without a device.
    #[error("network actions need a device, and this run has none")]
    NoDevice,
    /// The artifact folder, or a folder in it, cannot be made.
    #[error("cannot use {path:?} as an artifact folder: {cause}. Choose a folder that you can write to")]
    #[non_exhaustive]
    Folder {
        /// The folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The manifest that is in the folder cannot be added to. It is left as it was.
    #[error("cannot add to the manifest {path:?}: {problem}")]
    #[non_exhaustive]
    Manifest {
        /// The manifest.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// A window could not be started or ended.
    #[error(transparent)]
    Observer(#[from] Error),
    /// A file could not be written.
    #[error(transparent)]
    Artifact(#[from] ArtifactError),
    /// An assertion is invalid, or its summary is.
    #[error(transparent)]
    Assertion(#[from] AssertionError),
}

impl RunError {
    /// An error that quotes a canary quotes the node, which is then what to correct.
    pub(super) fn without(self, canaries: &Canaries) -> Self {
        let mut problem = self.to_string();
        if canaries.scrub(&mut problem) { Self::InvalidNode { problem } } else { self }
    }

    pub(super) fn invalid_node(problem: impl ToString) -> Self {
        Self::InvalidNode { problem: problem.to_string() }
    }
}
