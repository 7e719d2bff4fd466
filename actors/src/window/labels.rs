//! What a summary shows just as it was given. A window and its canaries are found again by these, so they cannot be
//! redacted, and none may hold a canary.

use std::sync::Arc;

use super::WindowError;
use crate::content::canary::{Named, Scrubber, check_all};
use crate::restriction::{ContextId, SharedRestriction};
use crate::window_spec::{WindowSpec, canary_values};

/// It holds the values of canaries, so it has no `Debug`.
pub struct Labels {
    pub id: String,
    canary_names: Vec<String>,
    /// The values that the window has all windows hide.
    pub canaries: Arc<[String]>,
    pub follows_typing: bool,
    /// Whether it has values that are known only after they may have been sent.
    pub holds_messages: bool,
    /// Those of its `canaries_later` that have no value yet.
    pub awaited: Vec<String>,
    /// The browser context that it is confined to.
    pub context: Option<ContextId>,
    pub restriction: Option<SharedRestriction>,
}

impl Labels {
    pub fn of(spec: &WindowSpec) -> Self {
        let canaries = canary_values(spec).map(Into::into).collect();
        Self {
            id: spec.id.clone(),
            canary_names: spec.canary_names(),
            canaries,
            follows_typing: spec.typed,
            holds_messages: spec.typed || !spec.canaries_later.is_empty(),
            awaited: spec.canaries_later.clone(),
            context: spec.context(),
            restriction: spec.restriction.clone(),
        }
    }

    /// Refuses a window that would show a canary of its own.
    pub fn check(&self) -> Result<(), WindowError> {
        self.check_against(&Scrubber::new(self.canaries.iter()), "a canary's value")
    }

    /// Refuses a window that would show a canary of `others`, or have them show one of its own.
    pub fn check_beside(&self, others: &[&Self]) -> Result<(), WindowError> {
        let theirs = Scrubber::new(others.iter().flat_map(|other| other.canaries.iter()));
        self.check_against(&theirs, "a canary of another open window")?;
        if others.is_empty() {
            return Ok(());
        }
        let own = Scrubber::new(self.canaries.iter());
        if others.iter().flat_map(|other| other.canary_names.iter().chain([&other.id])).any(|text| own.is_in(text)) {
            let problem = "has a value that another open window shows, in its id or a canary's name; choose another";
            return Err(WindowError::Invalid { field: "canaries", problem: problem.into() });
        }
        Ok(())
    }

    /// Takes in values that were awaited, or refuses them all.
    pub fn give(&mut self, given: &Named) -> Result<(), WindowError> {
        let invalid = |(field, problem)| WindowError::Invalid { field, problem };
        check_all(given, &Named::default(), &[], &[]).map_err(invalid)?;
        if let Some(index) = given.iter().position(|(name, _)| !self.awaited.iter().any(|awaited| awaited == name)) {
            let problem = "has a name that is not in the window's canaries_later, or whose value has come already";
            return Err(invalid(("canaries", format!("entry {} {problem}", index + 1))));
        }
        let values = || given.iter().map(|(_, value)| value);
        self.check_against(&Scrubber::new(values()), "a canary's value")?;
        self.canaries = self.canaries.iter().cloned().chain(values().map(Into::into)).collect();
        self.awaited.retain(|awaited| given.iter().all(|(name, _)| name != awaited));
        Ok(())
    }

    fn check_against(&self, canaries: &Scrubber, what: &str) -> Result<(), WindowError> {
        let (field, problem) = if canaries.is_in(&self.id) {
            ("id", format!("holds {what}; ids are shown, so choose another"))
        } else if self.canary_names.iter().any(|name| canaries.is_in(name)) {
            ("canaries", format!("has a name that holds {what}; names are shown, so choose another"))
        } else {
            return Ok(());
        };
        Err(WindowError::Invalid { field, problem })
    }
}
