//! Assertions on a summary file.
//!
//! A kind of check is a field of [`Assertion`], an entry in [`Assertion::rules`] and a [`Rule`].

mod ending;
mod evidence;
mod hidden_types;
mod hosts;
mod message;
mod not_covered;
mod repeats;
mod rules;
mod statuses;
#[cfg(test)]
mod tests;
mod types;
mod verdict;

use std::path::Path;

use netproof_actors::summary::{Status, Summary};
use serde::{Deserialize, Serialize};

use self::evidence::Evidence;
use self::hosts::Hosts;
#[cfg(feature = "cli")]
pub(crate) use self::message::{counts_by_type, reads_types};
pub use self::repeats::MaxCount;
use self::repeats::{MaxPerPath, MaxPerType};
use self::rules::{MaxRequests, MinRequests, RequiredStatus, Rule};
use self::statuses::ForbiddenStatuses;
use self::types::{ForbiddenTypes, RequiredTypes};
pub use self::verdict::{Check, Outcome, Verdict};
#[cfg(feature = "report")]
pub(crate) use self::{
    ending::{delivery, describe_record, has_failed},
    not_covered::explained,
};
use crate::artifact::{ArtifactError, read_summary};

/// What a summary must show. Build it here, or deserialize it from the fields of a recipe node.
///
/// ```no_run
/// use netproof::{Assertion, Outcome, Status};
///
/// let assertion = Assertion::new().required_status(Status::Complete).forbidden_types(["track"]);
/// let verdict = assertion.check_file("summary.json")?;
/// assert_eq!(verdict.outcome, Outcome::Passed, "{verdict}");
/// # Ok::<(), netproof::AssertionError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[must_use]
pub struct Assertion {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(alias = "requiredStatus", skip_serializing_if = "Option::is_none")]
    required_status: Option<Status>,
    #[serde(alias = "requiredMinRequests", skip_serializing_if = "Option::is_none")]
    required_min_requests: Option<u64>,
    #[serde(alias = "requiredMaxRequests", skip_serializing_if = "Option::is_none")]
    required_max_requests: Option<u64>,
    #[serde(alias = "requiredTypes", skip_serializing_if = "Vec::is_empty")]
    required_types: Vec<String>,
    #[serde(alias = "forbiddenTypes", skip_serializing_if = "Vec::is_empty")]
    forbidden_types: Vec<String>,
    #[serde(alias = "allowedHosts", skip_serializing_if = "Option::is_none")]
    allowed_hosts: Option<Vec<String>>,
    #[serde(alias = "forbiddenHosts", skip_serializing_if = "Vec::is_empty")]
    forbidden_hosts: Vec<String>,
    #[serde(alias = "forbiddenStatuses", skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "statuses::numbers_or_strings")]
    forbidden_statuses: Vec<String>,
    #[serde(alias = "maxPerType", skip_serializing_if = "Option::is_none")]
    max_per_type: Option<MaxCount>,
    #[serde(alias = "maxPerPath", skip_serializing_if = "Option::is_none")]
    max_per_path: Option<MaxCount>,
}

/// Why an assertion has no verdict.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AssertionError {
    /// The assertion could never fail.
    #[error(
        "the assertion has no check. Give at least one of required_status, required_min_requests, \
         required_max_requests, required_types, forbidden_types, allowed_hosts, forbidden_hosts, \
         forbidden_statuses, max_per_type and max_per_path"
    )]
    NoCheck,
    /// An absence check came without `required_status: "complete"`.
    #[error("{field} claims an absence, which only a whole list can prove. Set required_status to \"complete\"")]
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

impl Assertion {
    /// An assertion with no check yet. It needs at least one.
    pub fn new() -> Self {
        Self::default()
    }

    /// Refuses a summary of any other window.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.id = Some(id.into());
        self
    }

    /// The summary has this status. Every absence check needs [`Status::Complete`] here.
    pub fn required_status(mut self, status: Status) -> Self {
        self.required_status = Some(status);
        self
    }

    /// At least this many requests were made. Here and in every count, a record that repeats another is left out.
    pub fn required_min_requests(mut self, count: u64) -> Self {
        self.required_min_requests = Some(count);
        self
    }

    /// At most this many requests were made. This is an absence check.
    pub fn required_max_requests(mut self, count: u64) -> Self {
        self.required_max_requests = Some(count);
        self
    }

    /// A request or socket message of each of these types was sent. The window must have read types.
    pub fn required_types(mut self, types: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.required_types.extend(types.into_iter().map(Into::into));
        self
    }

    /// No request or socket message of any of these types was sent. The window must have read types, and whatever it
    /// could not read leaves this unproven. This is an absence check.
    pub fn forbidden_types(mut self, types: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.forbidden_types.extend(types.into_iter().map(Into::into));
        self
    }

    /// Every request and socket went to one of these hosts, so an empty list allows none. `*.example.test` matches
    /// every host below `example.test`, and not that one. The window must have had no filter. This is an absence check.
    pub fn allowed_hosts(mut self, hosts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allowed_hosts.get_or_insert_default().extend(hosts.into_iter().map(Into::into));
        self
    }

    /// No request or socket went to any of these hosts, written as for [`allowed_hosts`](Self::allowed_hosts). The
    /// window must have had no filter. This is an absence check.
    pub fn forbidden_hosts(mut self, hosts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.forbidden_hosts.extend(hosts.into_iter().map(Into::into));
        self
    }

    /// No request ended with any of these: a code such as `500`, a class such as `"5xx"`, or `"failed"`. A request
    /// with no known outcome leaves it unproven. This is an absence check.
    pub fn forbidden_statuses(mut self, statuses: impl IntoIterator<Item = impl ToString>) -> Self {
        self.forbidden_statuses.extend(statuses.into_iter().map(|status| status.to_string()));
        self
    }

    /// No type was requested more often than this. Requests without a type count only under the name `unknown`. The
    /// window must have read types. This is an absence check.
    pub fn max_per_type(mut self, max: impl Into<MaxCount>) -> Self {
        self.max_per_type = Some(max.into());
        self
    }

    /// No path was requested more often than this, over all hosts and methods. This is an absence check.
    pub fn max_per_path(mut self, max: impl Into<MaxCount>) -> Self {
        self.max_per_path = Some(max.into());
        self
    }

    /// Finds what is wrong with the assertion itself, before there is a summary.
    pub fn validate(&self) -> Result<(), AssertionError> {
        let rules = self.rules();
        if rules.is_empty() {
            return Err(AssertionError::NoCheck);
        }
        for rule in rules {
            let field = rule.field();
            rule.validate().map_err(|problem| AssertionError::Invalid { field, problem })?;
            if rule.claims_absence() && self.required_status != Some(Status::Complete) {
                return Err(AssertionError::AbsenceNeedsComplete { field });
            }
        }
        Ok(())
    }

    /// Runs every check on the summary at `path`.
    ///
    /// It takes a file so that the evidence is on disk before a test can fail. A check that does not hold is no error:
    /// look at [`Verdict::outcome`].
    pub fn check_file(&self, path: impl AsRef<Path>) -> Result<Verdict, AssertionError> {
        self.validate()?;
        self.judge(&read_summary(path)?)
    }

    fn judge(&self, summary: &Summary) -> Result<Verdict, AssertionError> {
        if let Some(expected) = self.id.as_ref().filter(|id| **id != summary.id) {
            return Err(AssertionError::OtherId { expected: expected.clone(), found: summary.id.clone() });
        }
        let evidence = Evidence::new(summary);
        let checks = self.rules().into_iter().map(|rule| rule.check(&evidence)).collect();
        Ok(Verdict::new(summary, checks))
    }

    /// The checks that were asked for, in the order that they are reported.
    fn rules(&self) -> Vec<Box<dyn Rule + '_>> {
        fn boxed<'a>(rule: Option<impl Rule + 'a>) -> Option<Box<dyn Rule + 'a>> {
            Some(Box::new(rule?))
        }
        fn given<T>(list: &[T]) -> Option<&[T]> {
            (!list.is_empty()).then_some(list)
        }
        let rules = [
            boxed(self.required_status.map(RequiredStatus)),
            boxed(self.required_min_requests.map(MinRequests)),
            boxed(self.required_max_requests.map(MaxRequests)),
            boxed(given(&self.required_types).map(RequiredTypes)),
            boxed(given(&self.forbidden_types).map(ForbiddenTypes)),
            boxed(self.allowed_hosts.as_deref().map(Hosts::Allowed)),
            boxed(given(&self.forbidden_hosts).map(Hosts::Forbidden)),
            boxed(given(&self.forbidden_statuses).map(ForbiddenStatuses)),
            boxed(self.max_per_type.as_ref().map(MaxPerType)),
            boxed(self.max_per_path.as_ref().map(MaxPerPath)),
        ];
        rules.into_iter().flatten().collect()
    }
}
