//! What a summary can and cannot show.

use std::collections::HashMap;

use netproof_actors::summary::{Record, Scope, Status, Summary};

use super::message::{Message, total};
use super::pattern::{Match, Pattern};
use super::unlisted::reads_sockets;

/// Something that a check needs and the summary lacks, in words that say what to do about it.
pub(super) type Doubt = Option<String>;

pub(crate) struct Evidence<'a> {
    pub summary: &'a Summary,
    /// The requests in their order, and then the socket messages.
    pub messages: Vec<Message<'a>>,
    /// For each host of a socket, what it was sent beyond `messages`.
    pub unlisted: Vec<Message<'a>>,
}

impl<'a> Evidence<'a> {
    /// `unlisted` is what [`unlisted_messages`](super::unlisted::unlisted_messages) gives for the summary.
    pub fn new(summary: &'a Summary, unlisted: &'a [Record]) -> Self {
        let requests = summary.requests.iter().zip(first_sends(&summary.requests));
        let mut messages: Vec<_> = requests.map(|(record, call)| Message::new(record, true, call, summary)).collect();
        let mut calls = messages.len()..;
        let mut on_socket = |record| Message::new(record, false, calls.next().unwrap_or_default(), summary);
        messages.extend(summary.messages.iter().map(&mut on_socket));
        let mut evidence = Self { summary, messages, unlisted: unlisted.iter().map(on_socket).collect() };
        let is_filtered = evidence.is_filtered();
        for message in &mut evidence.unlisted {
            (message.is_unlisted, message.hidden.content) = (true, is_filtered);
        }
        evidence.mark_hidden_types();
        evidence
    }

    /// Takes out the elements that surely match, and says how many there were.
    pub fn ignore(&mut self, patterns: &[Pattern]) -> u64 {
        let mut ignored = 0u64;
        let mut stays = |message: &mut Message<'a>| {
            let covering: Vec<_> = patterns.iter().filter(|it| it.matches_envelope(message) == Match::Yes).collect();
            if covering.is_empty() {
                return true;
            }
            let mut elements = std::mem::take(&mut message.elements);
            let before = elements.len();
            elements.retain(|element| covering.iter().all(|it| it.matches_element(message, element) != Match::Yes));
            ignored = ignored.saturating_add(((before - elements.len()) as u64).saturating_mul(message.times()));
            message.elements = elements;
            // What was not read of a message surely matches only a pattern that asks nothing of its content.
            let has_more = message.unread().is_some() || !message.record.unread_type_paths.is_empty();
            !message.elements.is_empty() || has_more && covering.iter().all(|pattern| pattern.reads_content())
        };
        self.messages.retain_mut(&mut stays);
        self.unlisted.retain_mut(stays);
        ignored
    }

    /// One record for each call of the app.
    pub fn calls(&self) -> Vec<&'a Record> {
        self.messages_by(|_, _| true).filter(|message| message.is_request).map(|message| message.record).collect()
    }

    /// The messages, less each repeat that `is_alike` to its original. Any other is all that shows its path or type.
    pub fn messages_by(
        &self,
        is_alike: impl Fn(&Message<'a>, &Message<'a>) -> bool,
    ) -> impl Iterator<Item = &Message<'a>> {
        // If the original is ignored, its first repeat takes its place.
        let mut originals = HashMap::new();
        for message in &self.messages {
            let original = originals.entry(message.call).or_insert(message);
            *original = if message.record.repeat_of.is_none() { message } else { original };
        }
        let is_repeat = move |message: &Message<'a>| {
            originals.get(&message.call).is_some_and(|it| !std::ptr::eq(*it, message) && is_alike(message, it))
        };
        self.messages.iter().filter(move |message| !is_repeat(message))
    }

    /// The unlisted socket messages that are known to have been read.
    pub fn read_unlisted(&self) -> impl Iterator<Item = &Message<'a>> {
        // `sockets` also has those that a filter left out, and does not say which they are.
        let are_read = reads_sockets(self.summary) && !self.is_filtered();
        self.unlisted.iter().filter(move |message| are_read && message.times() > 0)
    }

    pub fn read_unlisted_count(&self) -> u64 {
        total(self.read_unlisted().map(Message::times))
    }

    fn is_filtered(&self) -> bool {
        let lists = self.summary.scope.iter().flat_map(|it| [&it.url_includes, &it.url_excludes, &it.methods]);
        lists.flatten().next().is_some()
    }

    pub fn list_not_whole(&self) -> Doubt {
        let status = self.summary.status;
        (status != Status::Complete).then(|| format!("the summary is {status}, so requests may be missing from it"))
    }

    /// A filter is a substring, so one that was meant as a glob keeps out the very requests that it was to let in.
    pub fn glob_matched_nothing(&self) -> Doubt {
        let scope = self.summary.scope.as_ref()?;
        let advice = |filter: &str, substring: &str| match substring {
            "" => format!("the filter {filter:?} is read as plain text and matched nothing: record without it"),
            _ => format!(
                "the filter {filter:?} is read as plain text and matched nothing: use the substring {substring:?}"
            ),
        };
        let mut advices: Vec<_> = scope.unmatched_globs.iter().map(|it| advice(&it.filter, &it.substring)).collect();
        // Older summaries do not list such filters, and only an empty list shows that none matched.
        if advices.is_empty() && self.summary.requests.is_empty() {
            let longest_part = |glob: &'a str| glob.split('*').max_by_key(|part| part.len()).unwrap_or_default();
            let globs = scope.url_includes.iter().filter(|filter| filter.contains('*'));
            advices.extend(globs.map(|glob| advice(glob, longest_part(glob))));
        }
        (!advices.is_empty()).then(|| advices.join("; and "))
    }

    /// A filter sees whole URLs and is echoed redacted, so none can be shown to have let every host through.
    pub fn hosts_may_be_hidden(&self) -> Doubt {
        let Some(scope) = &self.summary.scope else {
            return Some("the summary has no scope, so its filters and sockets are not known".into());
        };
        let filters = narrowings(scope).join("; ");
        (!filters.is_empty())
            .then(|| format!("the window's filters ({filters}) could hide a host: record without them"))
    }
}

/// The choices of the window that make its claim smaller than "every request".
pub(super) fn narrowings(scope: &Scope) -> Vec<String> {
    let filters =
        [("url_includes", &scope.url_includes), ("url_excludes", &scope.url_excludes), ("methods", &scope.methods)];
    let used = filters.into_iter().filter(|(_, list)| !list.is_empty());
    let described = used.map(|(name, list)| format!("{name} {}", list.join(", ")));
    described.chain(scope.ignore_unload.then(|| "ignore_unload".into())).collect()
}

/// For each request, the index of the one that its `repeatOf` leads to in the end.
fn first_sends(requests: &[Record]) -> Vec<usize> {
    let original = |(index, record): (usize, &Record)| {
        record.repeat_of.and_then(|it| usize::try_from(it).ok()).filter(|it| *it < requests.len()).unwrap_or(index)
    };
    let mut firsts: Vec<_> = requests.iter().enumerate().map(original).collect();
    // Each round halves the longest chain.
    for _ in 0..=requests.len().checked_ilog2().unwrap_or_default() {
        (0..firsts.len()).for_each(|index| firsts[index] = firsts[firsts[index]]);
    }
    firsts
}
