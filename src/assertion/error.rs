//! What an assertion refuses.

use crate::artifact::ArtifactError;

/// Why an assertion has no verdict.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AssertionError {
    /// The assertion could never fail.
    #[error(
        "the assertion has no check. Give at least one of required_status, required_min_requests, \
         required_max_requests, required_types, forbidden_types, allowed_hosts, forbidden_hosts, \
         forbidden_statuses, max_per_type, max_per_path, forbidden_requests, required_requests, counts, \
         required_order and baseline"
    )]
    NoCheck,
    /// An absence check came without `required_status: "complete"`.
    #[error(
        "{field} claims an absence, which only a whole list can prove. Set required_status to \"complete\", \
    as --required-status complete does"
    )]
    #[non_exhaustive]
    AbsenceNeedsComplete {
        /// The absence check.
        field: &'static str,
    },
    /// A check has a value that cannot be meant.
    #[error("{field} is invalid: {problem}")]
    #[non_exhaustive]
    Invalid {
        /// The check.
        field: &'static str,
        /// What is wrong with its value.
        problem: String,
    },
    /// The summary is of another window.
    #[error("the summary is of the window {found:?}, not {expected:?}. Check the file and the id")]
    #[non_exhaustive]
    OtherId {
        /// The assertion's `id`.
        expected: String,
        /// The summary's `id`.
        found: String,
    },
    /// The summary could not be read.
    #[error(transparent)]
    Artifact(#[from] ArtifactError),
}
