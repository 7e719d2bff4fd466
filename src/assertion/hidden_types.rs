//! The ways in which a type could have been sent and not be in the summary, each with its remedy.

use std::collections::BTreeSet;

use netproof_actors::redact::REDACTED;
use netproof_actors::summary::{Record, Scope};

use super::evidence::{Doubt, Evidence};
use super::message::{Message, counted_messages, reads_types, total};
use super::rules::listed;
use crate::text::counted;

/// The resources that a page asks for in order to get them. Any other can be a way to send a query.
const LOADED_RESOURCES: [&str; 8] =
    ["document", "script", "stylesheet", "font", "media", "manifest", "preflight", "websocket"];

/// A doubt, and the records that raise it.
#[derive(Default)]
pub(super) struct Obstacle<'a> {
    pub doubt: Doubt,
    pub records: Vec<&'a Record>,
}

impl<'a> Obstacle<'a> {
    /// No obstacle if there are no `messages`. `words` is given their number.
    fn of(messages: &[&Message<'a>], words: impl FnOnce(String) -> String) -> Self {
        let doubt = (!messages.is_empty()).then(|| words(counted_messages(messages)));
        Self { doubt, records: messages.iter().map(|message| message.record).collect() }
    }
}

impl From<Doubt> for Obstacle<'_> {
    fn from(doubt: Doubt) -> Self {
        Self { doubt, records: Vec::new() }
    }
}

impl<'a> Evidence<'a> {
    /// Whatever the window knows that it missed.
    pub fn types_were_missed(&self) -> Vec<Obstacle<'a>> {
        let whole =
            [self.list_not_whole(), self.types_not_captured(), self.messages_dropped(), self.bodies_uninspected()];
        whole.into_iter().map(Obstacle::from).chain([self.parts_unread(), self.paths_unread()]).collect()
    }

    /// Whatever keeps the absence of a type from being shown.
    pub fn types_may_be_hidden(&self) -> Vec<Obstacle<'a>> {
        let mut obstacles = self.types_were_missed();
        let hosts = self.hosts_without_types();
        // The others already say where to look.
        let is_explained = hosts.doubt.is_some() || !reads_types(self.summary);
        obstacles.push(if is_explained { hosts } else { self.no_type_read().into() });
        obstacles
    }

    pub fn types_not_captured(&self) -> Doubt {
        let field = self.summary.type_field();
        (!reads_types(self.summary)).then(|| {
            format!(
                "the type field {field:?} was not captured: add it to the window's body_json_fields, or set its \
                 protocols to \"auto\""
            )
        })
    }

    /// The messages that have one of `names` in a captured field which is not read as a type.
    pub fn named_in_other_fields(&self, names: &[&str]) -> Obstacle<'a> {
        let (mut messages, mut paths) = (Vec::new(), BTreeSet::new());
        for message in &self.messages {
            let fields = message.elements.iter().flat_map(|element| element.other_fields());
            let found: Vec<_> = fields.filter(|(_, value)| names.contains(&value.as_str())).collect();
            messages.extend((!found.is_empty()).then_some(message));
            paths.extend(found.into_iter().map(|(path, _)| path));
        }
        Obstacle::of(&messages, |count| {
            format!("{count} had that name in another field: add {} to the window's type_fields", quoted(paths))
        })
    }

    /// For a pass: how much was read and had no type.
    pub fn untyped_note(&self) -> Option<String> {
        let requests = || self.messages.iter().filter(|message| message.is_request);
        let untyped_requests = match requests().any(|message| !message.record.carries.is_empty()) {
            true => requests().filter(|it| !it.is_typed() && !it.record.carries.is_empty()).count() as u64,
            false => self.summary.untyped_body_requests.unwrap_or(0),
        };
        let typed = self.messages.iter().filter(|it| !it.is_request && it.is_typed()).map(Message::times);
        let untyped_on_sockets = total(self.read_sockets().map(|(_, sent)| sent)).saturating_sub(total(typed));
        let count = untyped_requests.saturating_add(untyped_on_sockets);
        (count > 0).then(|| format!("{} had no type", counted(count, "readable message")))
    }

    fn messages_dropped(&self) -> Doubt {
        let count = self.summary.dropped_messages.filter(|count| *count > 0)?;
        let dropped = counted(count, "socket message");
        Some(format!("a cap kept {dropped} out of the list: raise max_requests, or record a shorter window"))
    }

    /// Older summaries only count such bodies, and a run summary can be complete in spite of them.
    fn bodies_uninspected(&self) -> Doubt {
        let named = self.messages.iter().filter(|message| message.is_request && message.unread().is_some()).count();
        let count = self.summary.uninspectable_body_requests.saturating_sub(named as u64);
        (count > 0).then(|| format!("the body of {} could not be inspected", counted(count, "request")))
    }

    fn parts_unread(&self) -> Obstacle<'a> {
        let messages: Vec<_> = self.messages.iter().filter(|message| message.unread().is_some()).collect();
        let describe = |message: &&Message<'_>| {
            let ((part, why), Record { method, host, path, .. }) = (message.unread()?, message.record);
            Some(format!("the {part} of {method} {host}{path} ({why})"))
        };
        Obstacle::of(&messages, |count| {
            let parts = listed(messages.iter().filter_map(describe).collect::<BTreeSet<_>>());
            let example = messages.iter().map(|it| &it.record.path).find(|it| it.len() > 1 && !it.contains(REDACTED));
            let example = example.map(|path| format!(", such as {path:?}")).unwrap_or_default();
            format!(
                "{count} could not be inspected: {parts}. What cannot hold the type can be left out with the window's \
                 url_excludes{example}"
            )
        })
    }

    fn paths_unread(&self) -> Obstacle<'a> {
        let messages: Vec<_> = self.messages.iter().filter(|it| !it.record.unread_type_paths.is_empty()).collect();
        Obstacle::of(&messages, |count| {
            let paths =
                quoted(messages.iter().flat_map(|it| &it.record.unread_type_paths).map(String::as_str).collect());
            let other_way = if self.has_protocols() { "" } else { ", or set its protocols to \"auto\"" };
            format!("{count} may have a type where none was read: add {paths} to the window's type_fields{other_way}")
        })
    }

    /// Such a host may speak a protocol that netproof does not know.
    fn hosts_without_types(&self) -> Obstacle<'a> {
        if !self.has_protocols() {
            return Obstacle::default();
        }
        let sockets: BTreeSet<_> = self.read_sockets().map(|(host, _)| host).collect();
        // A socket message whose host is not among them was sent on one of unknown host.
        let host_of = |message: &Message<'a>| {
            Some(message.record.host.as_str())
                .filter(|host| message.is_request || sockets.contains(&Some(*host)) || !sockets.contains(&None))
        };
        let typed: BTreeSet<_> = self.messages.iter().filter(|message| message.is_typed()).map(host_of).collect();
        let has_data = |message: &&Message<'a>| {
            let Record { third_party, resource_type, .. } = message.record;
            let is_loaded = resource_type.as_deref().is_some_and(|kind| LOADED_RESOURCES.contains(&kind));
            message.carries("body") || message.carries("query") && *third_party == Some(true) && !is_loaded
        };
        let readable = self.messages.iter().filter(|message| message.unread().is_none());
        let messages: Vec<_> = readable.filter(has_data).filter(|message| !typed.contains(&host_of(message))).collect();
        let hosts = messages.iter().map(|message| host_of(message)).chain(sockets.iter().copied());
        let hosts: BTreeSet<_> = hosts.filter(|host| !typed.contains(host)).collect();
        let doubt = (!hosts.is_empty()).then(|| {
            format!(
                "what was sent to {} had no type, and may be in a protocol that was not read: add its type's path to \
                 the window's type_fields, or leave it out with url_excludes",
                listed(hosts.iter().map(|host| host.unwrap_or("a socket of unknown host")))
            )
        });
        Obstacle { doubt, records: messages.iter().map(|message| message.record).collect() }
    }

    /// With a wrong type field no message has a type, and so none would have a forbidden one.
    fn no_type_read(&self) -> Doubt {
        let summary = self.summary;
        let any_body = match summary.untyped_body_requests {
            Some(count) => count > 0,
            None => summary.requests.iter().any(may_have_had_a_body),
        };
        if self.messages.iter().any(Message::is_typed) || !any_body && self.read_sockets().next().is_none() {
            return None;
        }
        Some(match summary.scope.as_ref().map(|scope| &scope.type_fields[..]) {
            Some(paths @ [_, ..]) => {
                let paths = quoted(paths.iter().map(String::as_str).collect());
                format!("no message had a type at {paths}: check the window's type_fields")
            }
            _ => format!("no request body had the field {:?}: check the window's type_field", summary.type_field()),
        })
    }

    fn has_protocols(&self) -> bool {
        self.summary.scope.as_ref().is_some_and(|scope| !scope.protocols.is_empty())
    }

    /// The host of each socket whose messages the window read, and how many it sent.
    fn read_sockets(&self) -> impl Iterator<Item = (Option<&'a str>, u64)> {
        // The list also has the sockets that a filter left out, and does not say which they are.
        let is_unfiltered =
            |it: &&Scope| [&it.url_includes, &it.url_excludes, &it.methods].iter().all(|it| it.is_empty());
        let scope = self.summary.scope.as_ref().filter(is_unfiltered);
        let are_read = scope.is_some_and(|scope| !scope.not_covered.iter().any(|name| name == "websocket_messages"));
        let sockets = self.summary.sockets.iter().filter(move |socket| are_read && socket.messages_sent > 0);
        sockets.map(|socket| (socket.host.as_deref(), socket.messages_sent))
    }
}

fn quoted(paths: BTreeSet<&str>) -> String {
    listed(paths.iter().map(|path| format!("{path:?}")))
}

/// Other hosts do not say which requests had a body.
fn may_have_had_a_body(record: &Record) -> bool {
    let bodiless = ["GET", "HEAD", "OPTIONS"].iter().any(|method| record.method.eq_ignore_ascii_case(method));
    !bodiless || record.batch.is_some() || record.body.as_ref().is_some_and(|fields| !fields.is_empty())
}
