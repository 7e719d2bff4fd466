//! The ways in which a type could have been sent and not be in the summary, each with its remedy.

use std::collections::BTreeSet;

use netproof_actors::redact::REDACTED;
use netproof_actors::summary::Record;

use super::evidence::{Doubt, Evidence};
use super::message::{Message, reads_types};
use super::obstacle::{Obstacle, how_to_ignore};
use super::unlisted::host_of;
use crate::text::{counted, listed};

/// The resources that a page asks for in order to get them. Any other can be a way to send a query.
const LOADED_RESOURCES: [&str; 8] =
    ["document", "script", "stylesheet", "font", "media", "manifest", "preflight", "websocket"];

impl<'a> Evidence<'a> {
    /// Notes the messages whose types may be hidden for a reason that takes the whole summary to see.
    pub(super) fn mark_hidden_types(&mut self) {
        let summary = self.summary;
        let sockets: BTreeSet<_> = summary.sockets.iter().map(host_of).collect();
        // A socket message whose host is not among them was sent on one of unknown host.
        let host = |message: &Message<'a>| match message.record.host.as_str() {
            host if message.is_request || sockets.contains(host) || !sockets.contains(REDACTED) => host,
            _ => REDACTED,
        };
        let typed: BTreeSet<_> = self.messages.iter().filter(|message| message.is_typed()).map(host).collect();
        let (has_protocols, tells_bodies) = (self.has_protocols(), self.tells_bodies());
        let may_have_a_body = |message: &Message<'_>| match summary.untyped_body_requests {
            _ if tells_bodies => message.carries("body"),
            Some(count) => count > 0,
            None => may_have_had_a_body(message.record),
        };
        let (has_uninspected, reads_unlisted) = (self.bodies_uninspected().is_some(), self.read_unlisted_count() > 0);
        for message in self.messages.iter_mut().chain(self.unlisted.iter_mut().filter(|_| reads_unlisted)) {
            let has_data = !message.is_request || message.carries("body") || has_query_for_a_third_party(message);
            // With a wrong type field no message has a type, and so none would have a forbidden one.
            let is_none_typed = typed.is_empty() && (!message.is_request || may_have_a_body(message));
            message.hidden.format = is_none_typed || has_protocols && has_data && !typed.contains(host(message));
            message.hidden.fields |= has_uninspected && message.is_request;
            message.hidden.types |= message.hidden.format || message.hidden.fields;
        }
    }

    /// All the messages that a check on types alone covers.
    pub(super) fn with_types(&self) -> Vec<&Message<'a>> {
        self.messages.iter().chain(self.read_unlisted()).collect()
    }

    /// Whatever the window knows that it missed of `covered`.
    pub(super) fn types_were_missed(&self, covered: &[&Message<'a>]) -> Vec<Obstacle<'a>> {
        let whole = [self.types_not_captured(), self.bodies_uninspected()].map(Obstacle::from);
        whole.into_iter().chain([Obstacle::unread(covered, Message::unread), self.paths_unread(covered)]).collect()
    }

    /// Whatever keeps it from being shown that `covered` has none of `names`.
    pub(super) fn types_may_be_hidden(&self, covered: &[&Message<'a>], names: &[&str]) -> Vec<Obstacle<'a>> {
        let mut obstacles = self.types_were_missed(covered);
        obstacles.extend([self.formats_unknown(covered), named_in_other_fields(covered, names)]);
        obstacles
    }

    pub(super) fn types_not_captured(&self) -> Doubt {
        let field = self.summary.type_field();
        (!reads_types(self.summary)).then(|| {
            format!(
                "the type field {field:?} was not captured: add it to the window's body_json_fields, or set its \
                 protocols to \"auto\""
            )
        })
    }

    /// For a pass: how much was read and had no type.
    pub(super) fn untyped_note(&self) -> Option<String> {
        let untyped = |is_request| self.messages.iter().filter(move |it| it.is_request == is_request && !it.is_typed());
        let requests = match self.tells_bodies() {
            true => untyped(true).filter(|message| !message.record.carries.is_empty()).count() as u64,
            false => self.summary.untyped_body_requests.unwrap_or(0),
        };
        let count = untyped(false).map(Message::times).fold(requests, u64::saturating_add);
        let count = count.saturating_add(self.read_unlisted_count());
        (count > 0).then(|| format!("{} had no type", counted(count, "readable message")))
    }

    pub(super) fn messages_dropped(&self) -> Doubt {
        let count = self.summary.dropped_messages.filter(|count| *count > 0)?;
        let dropped = counted(count, "socket message");
        Some(format!("a cap kept {dropped} out of the list: raise max_requests, or record a shorter window"))
    }

    /// Older summaries only count such bodies, and a run summary can be complete in spite of them.
    pub(super) fn bodies_uninspected(&self) -> Doubt {
        let unread = self.summary.requests.iter().filter_map(|record| record.unread.as_ref());
        let named = unread.filter(|unread| unread.body.is_some() || unread.url.is_some()).count();
        let count = self.summary.uninspectable_body_requests.saturating_sub(named as u64);
        (count > 0).then(|| format!("the body of {} could not be inspected", counted(count, "request")))
    }

    fn paths_unread(&self, covered: &[&Message<'a>]) -> Obstacle<'a> {
        let messages: Vec<_> = covered.iter().copied().filter(|it| !it.record.unread_type_paths.is_empty()).collect();
        Obstacle::of(&messages, |count| {
            let paths =
                quoted(messages.iter().flat_map(|it| &it.record.unread_type_paths).map(String::as_str).collect());
            let other_way = if self.has_protocols() { "" } else { ", or set its protocols to \"auto\"" };
            format!("{count} may have a type where none was read: add {paths} to the window's type_fields{other_way}")
        })
    }

    fn formats_unknown(&self, covered: &[&Message<'a>]) -> Obstacle<'a> {
        // For the others, the verdict already says where to look.
        let is_unexplained = |it: &&Message<'a>| it.hidden.format && it.unread().is_none() && reads_types(self.summary);
        let messages: Vec<_> = covered.iter().copied().filter(is_unexplained).collect();
        Obstacle::of(&messages, |_| match self.summary.scope.as_ref().map(|scope| &scope.type_fields[..]) {
            _ if self.has_protocols() => {
                let hosts: BTreeSet<_> = messages.iter().map(|message| message.record.host.as_str()).collect();
                format!(
                    "what was sent to {} had no type, and may be in a protocol that was not read: add its type's path \
                     to the window's type_fields, or leave it out with {}",
                    listed(hosts.into_iter().map(|host| if host == REDACTED { "an unknown host" } else { host })),
                    how_to_ignore(&messages)
                )
            }
            Some(paths @ [_, ..]) => {
                let paths = quoted(paths.iter().map(String::as_str).collect());
                format!("no message had a type at {paths}: check the window's type_fields")
            }
            _ => {
                format!("no request body had the field {:?}: check the window's type_field", self.summary.type_field())
            }
        })
    }

    fn has_protocols(&self) -> bool {
        self.summary.scope.as_ref().is_some_and(|scope| !scope.protocols.is_empty())
    }

    /// Older summaries do not say which requests had a body.
    fn tells_bodies(&self) -> bool {
        self.summary.requests.iter().any(|record| !record.carries.is_empty())
    }
}

/// The messages that have one of `names` in a captured field which is not read as a type.
fn named_in_other_fields<'a>(covered: &[&Message<'a>], names: &[&str]) -> Obstacle<'a> {
    let (mut messages, mut paths) = (Vec::new(), BTreeSet::new());
    for &message in covered {
        let fields = message.elements.iter().flat_map(|element| element.other_fields());
        let found: Vec<_> = fields.filter(|(_, value)| names.contains(&&**value)).collect();
        messages.extend((!found.is_empty()).then_some(message));
        paths.extend(found.into_iter().map(|(path, _)| path));
    }
    Obstacle::of(&messages, |count| {
        format!("{count} had that name in another field: add {} to the window's type_fields", quoted(paths))
    })
}

pub(super) fn has_query_for_a_third_party(message: &Message<'_>) -> bool {
    let Record { third_party, resource_type, .. } = message.record;
    let is_loaded = resource_type.as_deref().is_some_and(|kind| LOADED_RESOURCES.contains(&kind));
    message.carries("query") && *third_party == Some(true) && !is_loaded
}

fn quoted(paths: BTreeSet<&str>) -> String {
    listed(paths.iter().map(|path| format!("{path:?}")))
}

/// Other hosts do not say which requests had a body.
fn may_have_had_a_body(record: &Record) -> bool {
    let bodiless = ["GET", "HEAD", "OPTIONS"].iter().any(|method| record.method.eq_ignore_ascii_case(method));
    !bodiless || record.batch.is_some() || record.body.as_ref().is_some_and(|fields| !fields.is_empty())
}
