//! What a pattern picks out of a summary, and why it may have picked too little.

use std::collections::{BTreeMap, BTreeSet};

use super::evidence::{Doubt, Evidence, narrowings};
use super::message::Message;
use super::obstacle::Obstacle;
use super::pattern::{Match, Pattern};
use super::unlisted::reads_sockets;
use crate::text::listed;

/// A message that matches, or may.
pub(super) struct Hit<'e, 'a> {
    pub message: &'e Message<'a>,
    /// How often it surely counts: once for each element if the pattern names types, and otherwise once.
    pub sure: u64,
    /// How often it may count. `u64::MAX` if there is no telling.
    pub possible: u64,
    /// The first element that surely matches.
    pub first_sure: Option<u64>,
    /// The first that may. `None` if an unread one may, whose place is not known.
    pub first_possible: Option<u64>,
}

impl<'e, 'a> Hit<'e, 'a> {
    fn of(pattern: &Pattern, message: &'e Message<'a>, at_best: Match) -> Option<Self> {
        let envelope = Some(pattern.matches_envelope(message).min(at_best)).filter(|it| *it != Match::No)?;
        let mut hit = Self { message, sure: 0, possible: 0, first_sure: None, first_possible: None };
        for element in &message.elements {
            let matched = envelope.min(pattern.matches_element(message, element));
            if matched != Match::No {
                (hit.possible, hit.first_possible) = (hit.possible + 1, hit.first_possible.or(Some(element.index)));
            }
            if matched == Match::Yes {
                (hit.sure, hit.first_sure) = (hit.sure + 1, hit.first_sure.or(Some(element.index)));
            }
        }
        let unread = envelope.min(pattern.matches_unread(message));
        if unread != Match::No {
            (hit.sure, hit.possible, hit.first_possible) = (hit.sure + u64::from(unread == Match::Yes), u64::MAX, None);
        }
        let most = if pattern.names_types() { u64::MAX } else { 1 };
        [hit.sure, hit.possible] = [hit.sure, hit.possible].map(|it| it.min(most).saturating_mul(message.times()));
        if hit.possible > 0 && message.is_conjectured() {
            (hit.sure, hit.possible) = (0, u64::MAX);
        }
        (hit.possible > 0).then_some(hit)
    }

    /// A blocked record meets no requirement.
    pub fn is_blocked(&self) -> bool {
        self.message.record.blocked.is_some()
    }
}

/// How many calls there are among `hits`. A call counts as the one of its sends that counts most.
pub(super) fn count_calls(hits: &[Hit<'_, '_>], count: impl Fn(&Hit<'_, '_>) -> u64) -> u64 {
    let mut counts: Vec<_> = hits.iter().map(|hit| (hit.message.call, count(hit))).collect();
    counts.sort_unstable();
    counts.chunk_by(|a, b| a.0 == b.0).filter_map(<[_]>::last).fold(0, |sum, (_, most)| sum.saturating_add(*most))
}

impl<'a> Evidence<'a> {
    /// Every attempt that matches or may.
    pub(super) fn attempts(&self, pattern: &Pattern) -> Vec<Hit<'_, 'a>> {
        self.select(pattern, |_| Match::Yes)
    }

    /// The same without the preflights, unless the pattern names them.
    pub(super) fn calls_matching(&self, pattern: &Pattern) -> Vec<Hit<'_, 'a>> {
        let names_preflights = pattern.names_preflights();
        self.select(pattern, |message| match message.record.resource_type.as_deref() {
            _ if names_preflights || message.record.method != "OPTIONS" => Match::Yes,
            Some(resource) => (resource != "preflight").into(),
            None => Match::Maybe,
        })
    }

    fn select(&self, pattern: &Pattern, at_best: impl Fn(&Message<'a>) -> Match) -> Vec<Hit<'_, 'a>> {
        // Unread sockets are outside the claim, except for what the count of their messages shows, as in a host check.
        let covers_unlisted = reads_sockets(self.summary)
            || pattern.names_sockets()
            || pattern.names_key("canary")
            || !(pattern.reads_content() || pattern.names_key("path"));
        let messages = self.messages.iter().chain(self.unlisted.iter().filter(|_| covers_unlisted));
        messages.filter_map(|message| Hit::of(pattern, message, at_best(message))).collect()
    }

    /// Why a message that matches may have no record.
    pub(super) fn may_lack(&self, pattern: &Pattern) -> Vec<Obstacle<'a>> {
        let sockets_unread = (pattern.names_sockets() && !reads_sockets(self.summary))
            .then(|| "the window read no socket messages: give it protocols, type_fields or canaries".into());
        let dropped = self.messages_dropped().filter(|_| pattern.allows_sockets());
        let types = self.types_not_captured().filter(|_| pattern.names_types());
        let doubts = [self.list_not_whole(), self.filters_may_hide(pattern), sockets_unread, dropped, types];
        doubts.into_iter().filter(Option::is_some).map(Obstacle::from).collect()
    }

    fn filters_may_hide(&self, pattern: &Pattern) -> Doubt {
        let Some(scope) = &self.summary.scope else {
            return Some("the summary has no scope, so its filters are not known".into());
        };
        let remedy = if !scope.url_excludes.is_empty() || scope.ignore_unload {
            "record without url_excludes and ignore_unload, and use ignore"
        } else if !pattern.passes_methods(scope) {
            "name one of its methods in the pattern, or record without them"
        } else if !pattern.passes_url_includes(scope) {
            "record without url_includes, or write one so that every match holds it (/api/** also matches /api, and a \
             host without a port matches any port)"
        } else {
            return None;
        };
        Some(format!("the window's filters ({}) could hide a match: {remedy}", narrowings(scope).join("; ")))
    }

    /// Why each of `open` may match, or may match more often. It is empty only if `open` is.
    pub(super) fn why_open(&self, pattern: &Pattern, open: &[&Message<'a>]) -> Vec<Obstacle<'a>> {
        if open.is_empty() {
            return Vec::new();
        }
        let mut obstacles = Vec::new();
        if pattern.names_types() {
            // That the window read no types at all is among the reasons of `may_lack`.
            let names: Vec<_> = pattern.types().collect();
            obstacles.extend(self.types_may_be_hidden(open, &names).into_iter().skip(1));
        } else if pattern.names_key("body") {
            obstacles.extend([self.bodies_uninspected().into(), Obstacle::unread(open, Message::unread)]);
        }
        if pattern.names_key("canary") {
            let is_named = |it: &&Message<'a>| !obstacles.is_empty() && it.unread().is_some();
            let others: Vec<_> = open.iter().copied().filter(|message| !is_named(message)).collect();
            obstacles.push(Obstacle::unread(&others, Message::unsearched));
        }
        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        for &message in open {
            let keys: BTreeSet<_> = pattern.unknown_keys(message).collect();
            keys.into_iter().for_each(|key| by_key.entry(key).or_default().push(message));
        }
        obstacles.extend(by_key.into_iter().map(|(key, messages)| {
            let remedy = match messages.iter().any(|message| !message.is_request) && !pattern.names_sockets() {
                true => ": name a method to leave socket messages out",
                false => "",
            };
            Obstacle::of(&messages, |count| format!("the {key} of {count} is redacted or not known{remedy}"))
        }));
        obstacles.retain(|obstacle| obstacle.doubt.is_some());
        if obstacles.is_empty() {
            obstacles.push(Obstacle::of(open, |count| format!("{count} may match")));
        }
        obstacles
    }

    /// A mistyped canary would pass everything, so a pass says where each one went. Ignored messages count here.
    pub(super) fn canary_notes<'n>(&self, names: impl Iterator<Item = &'n str>) -> Vec<String> {
        let note = |name: &str| {
            let records = self.summary.requests.iter().chain(&self.summary.messages);
            let hits = records.flat_map(|record| record.canaries.iter().map(move |hit| (&record.host, hit)));
            let places: BTreeSet<_> =
                hits.filter(|(_, hit)| hit.name == name).map(|(to, hit)| (to, &hit.place)).collect();
            if places.is_empty() {
                return format!(
                    "the canary {name} was never seen anywhere: to show that the test used it, add \
                     --required-requests 'canary={name}'"
                );
            }
            let places = listed(places.iter().map(|(host, place)| format!("a {place} to {host}")));
            format!("the canary {name} was seen in {places}")
        };
        names.collect::<BTreeSet<_>>().into_iter().map(note).collect()
    }
}
