//! Checks on which types were sent, in requests and in socket messages.

use std::collections::BTreeSet;

use netproof_actors::summary::UNKNOWN_TYPE;

use super::evidence::Evidence;
use super::message::{Message, counted_messages};
use super::obstacle::Obstacle;
use super::pattern::{Match, Pattern, Test};
use super::rules::{Finding, Rule};
use super::verdict::Outcome;

pub(super) struct RequiredTypes<'t>(pub &'t [String]);

impl Rule for RequiredTypes<'_> {
    fn field(&self) -> &'static str {
        "required_types"
    }

    fn validate(&self) -> Result<(), String> {
        validate_types(self.0)
    }

    fn find<'a>(&self, evidence: &Evidence<'a>) -> Finding<'a> {
        let (messages, seen) = evidence.having(self.0);
        let missing: Vec<_> = self.0.iter().filter(|name| !seen.contains(name.as_str())).collect();
        if missing.is_empty() {
            return Finding::new(Outcome::Passed, format!("saw {}", quoted(self.0, " and ")))
                .decided_by(messages.iter().map(|message| message.record))
                .unless([evidence.types_not_captured()]);
        }
        Finding::new(Outcome::Failed, format!("saw no request of type {}", quoted(missing, " or ")))
            .despite(evidence.list_may_lack_types().chain(evidence.types_were_missed(&evidence.with_types())))
    }
}

pub(super) struct ForbiddenTypes<'t>(pub &'t [String]);

impl Rule for ForbiddenTypes<'_> {
    fn field(&self) -> &'static str {
        "forbidden_types"
    }

    fn claims_absence(&self) -> bool {
        true
    }

    fn validate(&self) -> Result<(), String> {
        validate_types(self.0)
    }

    fn find<'a>(&self, evidence: &Evidence<'a>) -> Finding<'a> {
        let (offenders, seen) = evidence.having(self.0);
        if !offenders.is_empty() {
            let seen = quoted(self.0.iter().filter(|name| seen.contains(name.as_str())), " or ");
            return Finding::new(Outcome::Failed, format!("saw {} of type {seen}", counted_messages(&offenders)))
                .decided_by(offenders.iter().map(|message| message.record));
        }
        let names: Vec<_> = self.0.iter().map(String::as_str).collect();
        let finding = Finding::new(Outcome::Passed, format!("saw no request of type {}", quoted(self.0, " or ")));
        evidence.bound_on_types(finding, &names)
    }
}

impl<'a> Evidence<'a> {
    /// Each type of each element. An element of a request that has none is `unknown`, if types were read at all.
    pub(super) fn names_in<'m>(&self, message: &'m Message<'a>) -> impl Iterator<Item = &'m str> + use<'m, 'a> {
        let untyped = message.elements.iter().filter(|element| element.types.is_empty());
        message.types().chain(untyped.filter(|_| message.has_unknown_type).map(|_| UNKNOWN_TYPE))
    }

    /// A pass of an upper bound stands only if no type can be hidden, and none of `names` is in another field.
    pub(super) fn bound_on_types(&self, finding: Finding<'a>, names: &[&str]) -> Finding<'a> {
        if !finding.is_passed() {
            return finding;
        }
        let obstacles = self.list_may_lack_types().chain(self.types_may_be_hidden(&self.with_types(), names));
        finding.despite(obstacles).noting(self.untyped_note())
    }

    fn list_may_lack_types(&self) -> impl Iterator<Item = Obstacle<'a>> {
        [self.list_not_whole(), self.messages_dropped()].into_iter().map(Obstacle::from)
    }

    /// The messages that have one of `names` in any element, and which of the names they have.
    fn having(&self, names: &[String]) -> (Vec<&Message<'a>>, BTreeSet<&str>) {
        let is_wanted = |name: &&str| names.iter().any(|wanted| wanted == name);
        let pattern = Pattern::of(Test::Type(names.into()));
        let messages: Vec<_> = self.messages.iter().filter(|it| pattern.matches(it) == Match::Yes).collect();
        let seen = messages.iter().flat_map(|message| self.names_in(message)).filter(is_wanted).collect();
        (messages, seen)
    }
}

/// A blank type is usually a variable that was not set, and forbidding it would prove nothing.
pub(super) fn validate_types(types: &[String]) -> Result<(), String> {
    if types.iter().any(|name| name.trim().is_empty()) {
        return Err("a type is blank. Give a value of the type field, such as \"checkout\"".into());
    }
    Ok(())
}

fn quoted<'a>(types: impl IntoIterator<Item = &'a String>, separator: &str) -> String {
    types.into_iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(separator)
}
