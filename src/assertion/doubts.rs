//! Why a pattern may match more than a summary shows, each reason with its remedy.

use std::collections::{BTreeMap, BTreeSet};

use netproof_actors::redact::REDACTED;
use netproof_actors::summary::{Record, Status, UnmatchedGlob, Unopened, Unreadable};

use super::evidence::{Evidence, described, narrowings};
use super::finding::{Doubt, Obstacle};
use super::message::{Message, reads_types, total};
use super::pattern::{Pattern, suggestion};
use super::unlisted::reads_sockets;
use crate::text::{counted, listed};

pub(super) const NO_SCOPE: &str = "the summary has no scope, so its filters are not known: record it with netproof";

type Messages<'e, 'a> = [&'e Message<'a>];

impl<'a> Evidence<'a> {
    /// Why a message that matches may have no record. `asks_whether_any` if it does not matter how many there are.
    pub(super) fn may_lack(&self, pattern: &Pattern, asks_whether_any: bool) -> Vec<Obstacle<'a>> {
        let mut doubts = vec![self.list_not_whole(), self.filters_may_hide(pattern), self.glob_matched_nothing()];
        if pattern.names_sockets() && !reads_sockets(self.summary) {
            let remedy =
                self.front_end.for_the_window("give it `protocols`, `type_fields` or `canaries`").unwrap_or_default();
            doubts.push(Some(format!("the window read no socket messages{remedy}")));
        }
        // `sockets` still has the host of every message that was dropped.
        if pattern.allows_sockets() && !(asks_whether_any && pattern.names_only_hosts()) {
            doubts.push(self.messages_dropped());
        }
        if pattern.names_types() {
            doubts.push(self.types_not_captured());
        }
        doubts.extend(pattern.canaries().map(|name| self.typed_value_missed(name)));
        doubts.into_iter().filter(Option::is_some).map(Obstacle::from).collect()
    }

    pub(super) fn list_not_whole(&self) -> Doubt {
        let status = self.summary.status;
        (status != Status::Complete).then(|| format!("the summary is {status}, so requests may be missing from it"))
    }

    fn filters_may_hide(&self, pattern: &Pattern) -> Doubt {
        let Some(scope) = &self.summary.scope else { return Some(NO_SCOPE.into()) };
        let all = scope.narrowings();
        let hiding: Vec<_> = all.iter().filter(|narrowing| !pattern.passes(narrowing)).map(described).collect();
        if hiding.is_empty() {
            return None;
        }
        let options: Vec<_> = hiding.iter().map(|(name, _)| self.front_end.option(name)).collect();
        let narrower = Pattern::start_that_passes(&all)
            .map(|start| format!(". Or ask only about what they let in, with a pattern that has '{start}'"));
        Some(format!(
            "the window's filters ({}) could hide a match: record without {}, and leave out what does not matter with {}{}",
            narrowings(scope, self.front_end).join("; "),
            options.join(" and "),
            self.front_end.option("ignore"),
            narrower.unwrap_or_default(),
        ))
    }

    /// A filter is a substring, so one that was meant as a glob keeps out the very requests that it was to let in.
    pub(super) fn glob_matched_nothing(&self) -> Doubt {
        let advice = |UnmatchedGlob { filter, substring, .. }: &UnmatchedGlob| {
            let remedy = if substring.is_empty() {
                "record without it".into()
            } else {
                format!("use the substring {substring:?}")
            };
            format!("the filter {filter:?} is read as plain text and matched nothing: {remedy}")
        };
        let advices: Vec<_> = self.summary.scope.as_ref()?.unmatched_globs.iter().map(advice).collect();
        (!advices.is_empty()).then(|| advices.join("; and "))
    }

    pub(super) fn messages_dropped(&self) -> Doubt {
        let dropped = counted(self.summary.dropped_messages.filter(|count| *count > 0)?, "socket message");
        let cap = self.front_end.option("max_requests");
        Some(format!("a cap kept {dropped} out of the list: raise {cap}, or record a shorter window"))
    }

    pub(super) fn types_not_captured(&self) -> Doubt {
        (!reads_types(self.summary)).then(|| {
            let remedy = "add it to the window's `body_json_fields`, or set its `protocols` to \"auto\"";
            let remedy = self.front_end.for_the_window(remedy).unwrap_or_default();
            format!("the type field {:?} was not captured{remedy}", self.summary.type_field())
        })
    }

    /// Why each of `open` may match, or may match more often. It is empty only if `open` is.
    pub(super) fn why_open(&self, pattern: &Pattern, open: &Messages<'_, 'a>) -> Vec<Obstacle<'a>> {
        let mut obstacles = Vec::new();
        let reads_values = pattern.names_types() || pattern.names_key("body");
        // Where a type was found, that place is all that the verdict needs to say.
        let unexplained = only(open, |message| other_places(message, pattern).is_empty());
        if reads_values {
            obstacles.push(self.parts_unread(&unexplained, Message::unread));
        }
        if pattern.names_types() {
            obstacles.extend([
                self.paths_unread(&unexplained),
                self.formats_unknown(&unexplained),
                self.in_other_fields(open, pattern),
            ]);
            let guessed = only(open, Message::may_share_types);
            obstacles.push(Obstacle::of(&guessed, |count| {
                format!("in {count}, a type of one element may belong to those after it: ask about the type alone")
            }));
        }
        if pattern.names_key("canary") {
            let others = only(open, |message| !reads_values || message.unread().is_none());
            obstacles.push(self.parts_unread(&others, Message::unsearched));
        }
        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        for &message in open {
            for key in pattern.unknown_keys(message).collect::<BTreeSet<_>>() {
                by_key.entry(key).or_default().push(message);
            }
        }
        obstacles.extend(by_key.iter().map(|(key, messages)| match *key {
            "party" => self.party_unknown(messages, pattern),
            "protocol" => self.protocol_unknown(messages),
            _ => key_unknown(key, messages, pattern),
        }));
        obstacles.retain(|obstacle| obstacle.doubt.is_some());
        if obstacles.is_empty() && !open.is_empty() {
            obstacles.push(Obstacle::of(open, |count| format!("{count} may match")));
        }
        obstacles
    }

    fn party_unknown(&self, messages: &Messages<'_, 'a>, pattern: &Pattern) -> Obstacle<'a> {
        if self.summary.has_parties() && messages.iter().all(|message| message.host.is_none()) {
            return key_unknown("host", messages, pattern);
        }
        let hosts = listed(messages.iter().map(|message| &message.record.host).collect::<BTreeSet<_>>());
        let name_them = format!("name the app's own hosts in {}", self.front_end.option("first_party_hosts"));
        let remedy = match self.summary.scope.as_ref().filter(|_| self.summary.has_parties()) {
            None => "the summary is from an older netproof or another host, so record it again".into(),
            Some(scope) if scope.device == "browser" && !scope.witnessed => format!("{name_them}, or use the witness"),
            Some(_) => name_them,
        };
        Obstacle::of(messages, |count| format!("the party of {count} to {hosts} is not known: {remedy}"))
    }

    fn protocol_unknown(&self, messages: &Messages<'_, 'a>) -> Obstacle<'a> {
        let hosts = listed(messages.iter().map(|message| &message.record.host).collect::<BTreeSet<_>>());
        let ignore = self.how_to_ignore(messages);
        Obstacle::of(messages, |count| {
            format!(
                "{count} to {hosts} had data in no known protocol: what is known to be none can be left out with {ignore}"
            )
        })
    }

    /// The messages for which `part_of` gives a part that was not read, and why.
    pub(super) fn parts_unread(
        &self,
        covered: &Messages<'_, 'a>,
        part_of: fn(&Message<'a>) -> Option<(&'static str, Unreadable)>,
    ) -> Obstacle<'a> {
        let messages = only(covered, |message| part_of(message).is_some());
        let describe = |message: &&Message<'a>| {
            let ((part, why), Record { method, host, path, .. }) = (part_of(message)?, message.record);
            let unopened =
                message.record.unread.as_ref()?.unopened.as_ref().filter(|it| it.part.eq_ignore_ascii_case(part));
            let place = match unopened {
                Some(Unopened { path, bytes, .. }) if !path.is_empty() => format!(": {bytes} bytes in {path}"),
                Some(Unopened { bytes, .. }) => format!(": {bytes} bytes"),
                None => String::new(),
            };
            Some(format!("the {part} of {method} {host}{path} ({why}{place})"))
        };
        Obstacle::of(&messages, |count| {
            let parts = listed(messages.iter().filter_map(describe).collect::<BTreeSet<_>>());
            let ignore = self.how_to_ignore(&messages);
            let remedy = match messages.iter().find_map(|it| part_of(it)) {
                Some((_, Unreadable::TooLarge)) => "Test with less data, as 1 MiB is read by default. ",
                Some((_, Unreadable::PieceMissing)) => "Have the test give a file from memory. ",
                _ => "",
            };
            format!(
                "{count} could not be inspected: {parts}. {remedy}If you know that the check is not about what is in there, leave it out with {ignore}"
            )
        })
    }

    pub(super) fn paths_unread(&self, covered: &Messages<'_, 'a>) -> Obstacle<'a> {
        let messages = only(covered, |message| !message.record.unread_type_paths.is_empty());
        Obstacle::of(&messages, |count| {
            let paths = quoted(messages.iter().flat_map(|it| &it.record.unread_type_paths).map(String::as_str));
            let other_way = if self.has_protocols() { "" } else { ", or set its `protocols` to \"auto\"" };
            let remedy =
                self.window_remedy(&format!("add {{}} to the window's `type_fields`{other_way}"), &paths, &messages);
            format!("{count} may have a type where none was read{remedy}")
        })
    }

    fn formats_unknown(&self, covered: &Messages<'_, 'a>) -> Obstacle<'a> {
        // For the others, the verdict already says where to look.
        let messages = only(covered, |it| it.hidden.format && it.unread().is_none() && reads_types(self.summary));
        Obstacle::of(&messages, |_| match self.summary.scope.as_ref().map(|scope| &scope.type_fields[..]) {
            _ if self.has_protocols() => {
                let hosts: BTreeSet<_> = messages.iter().map(|message| message.record.host.as_str()).collect();
                let hosts =
                    listed(hosts.into_iter().map(|host| if host == REDACTED { "an unknown host" } else { host }));
                let remedy = "add its type's path to the window's `type_fields`, or leave it out with {}";
                let remedy = self.window_remedy(remedy, &self.how_to_ignore(&messages), &messages);
                let had = if messages.iter().any(|it| it.is_typed()) {
                    "no more than a top-level \"type\""
                } else {
                    "no type"
                };
                format!("what was sent to {hosts} had {had}, and may be in a protocol that was not read{remedy}")
            }
            Some(paths @ [_, ..]) => {
                let remedy = self.window_remedy("check the window's `type_fields`", "", &messages);
                format!("no message had a type at {}{remedy}", quoted(paths.iter().map(String::as_str)))
            }
            _ => {
                let remedy = self.window_remedy("check the window's `type_field`", "", &messages);
                format!("no request body had the field {:?}{remedy}", self.summary.type_field())
            }
        })
    }

    /// The messages that have one of the pattern's types in a place which is not read as a type.
    fn in_other_fields(&self, covered: &Messages<'_, 'a>, pattern: &Pattern) -> Obstacle<'a> {
        let messages = only(covered, |message| !other_places(message, pattern).is_empty());
        Obstacle::of(&messages, |count| {
            let mut paths =
                messages.iter().flat_map(|it| other_places(it, pattern)).filter(|it| !it.is_empty()).peekable();
            if paths.peek().is_none() {
                let ignore = self.how_to_ignore(&messages);
                return format!("{count} had that name in a body with no fields: if it is no event, use {ignore}");
            }
            let remedy = "if that names an event, add it to the window's `type_fields`, and if not, use {}";
            let remedy = self.window_remedy(remedy, &self.how_to_ignore(&messages), &messages);
            format!("{count} had that name in another field, {}{remedy}", quoted(paths))
        })
    }

    /// A change to the window, with `value` in place of `{}`. An agent cannot make it, and is told what it can do.
    fn window_remedy(&self, change: &str, value: &str, messages: &Messages<'_, 'a>) -> String {
        match self.front_end.for_the_window(change) {
            Some(remedy) => remedy.replace("{}", value),
            None => format!(": what cannot hold it can be left out with {}", self.how_to_ignore(messages)),
        }
    }

    pub(super) fn how_to_ignore(&self, messages: &Messages<'_, 'a>) -> String {
        match messages.iter().find_map(|message| suggestion(message.record)) {
            Some(pattern) => self.front_end.list_of_one("ignore", &pattern),
            None => self.front_end.option("ignore"),
        }
    }

    /// For a pass: how much was read and had no type.
    pub(super) fn untyped_note(&self) -> Option<String> {
        let untyped =
            self.messages.iter().filter(|it| !it.is_typed() && (!it.is_request || !it.record.carries.is_empty()));
        let count = total(untyped.chain(self.read_unlisted()).map(Message::times));
        (count > 0).then(|| format!("{} had no type", counted(count, "readable message")))
    }
}

/// The paths at which the message has one of the pattern's types, and which are no type paths.
fn other_places<'a>(message: &Message<'a>, pattern: &Pattern) -> Vec<&'a str> {
    let fields = message.elements.iter().flat_map(|element| element.other_fields());
    let found = message.record.types_elsewhere.iter().map(|found| (found.path.as_str(), found.name.as_str().into()));
    fields.chain(found).filter(|(_, value)| pattern.types().any(|name| name == value)).map(|(path, _)| path).collect()
}

/// The records do not show `key` well enough to match it.
fn key_unknown<'a>(key: &str, messages: &Messages<'_, 'a>, pattern: &Pattern) -> Obstacle<'a> {
    let label = format!("{REDACTED}.");
    let below = messages.iter().find_map(|message| message.record.host.rsplit_once(&label));
    let has_sockets = messages.iter().any(|message| !message.is_request);
    Obstacle::of(messages, |count| match (key, below) {
        ("status", _) => {
            let reasons: BTreeSet<_> = messages.iter().map(|message| why_no_status(message.record)).collect();
            format!("the outcome of {count} is not known ({})", listed(reasons))
        }
        ("host", _) if messages.iter().any(|message| !message.is_request && message.host.is_none()) => {
            format!("the host of {count} is not known: open a first window before the app opens its sockets")
        }
        ("host", Some((_, domain))) => {
            format!("the host of {count} is not known: a label of it is redacted, so name it as *.{domain}")
        }
        ("from", _) => format!(
            "the scripts behind {count} are not all known, as for an image, a navigation, a socket message or a script \
             that loaded before the window: narrow the pattern, as with resource=fetch,xhr,ping"
        ),
        _ if has_sockets && !pattern.names_sockets() => {
            format!("the {key} of {count} is redacted or not known: name a method to leave socket messages out")
        }
        _ => format!("the {key} of {count} is redacted or not known"),
    })
}

fn why_no_status(record: &Record) -> String {
    match record {
        Record { error: Some(error), .. } => format!("the error {error:?} can hide a status"),
        Record { source: Some(_), .. } => "only the witness saw it".into(),
        _ => "none was recorded before the window ended".into(),
    }
}

fn only<'e, 'a>(messages: &Messages<'e, 'a>, is_wanted: impl Fn(&Message<'a>) -> bool) -> Vec<&'e Message<'a>> {
    messages.iter().copied().filter(|message| is_wanted(message)).collect()
}

fn quoted<'p>(paths: impl Iterator<Item = &'p str>) -> String {
    listed(paths.collect::<BTreeSet<_>>().iter().map(|path| format!("{path:?}")))
}
