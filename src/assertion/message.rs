//! Requests and socket messages in one form, each with the elements that it holds.

#[cfg(feature = "cli")]
use std::collections::BTreeMap;

use netproof_actors::summary::{Record, Summary};
use serde_json::{Map, Value};

use crate::text::counted;

/// A request, or something sent on a WebSocket.
pub(super) struct Message<'a> {
    pub record: &'a Record,
    pub is_request: bool,
    /// One, unless the message is a batch.
    pub elements: Vec<Element<'a>>,
}

/// One call or event.
pub(super) struct Element<'a> {
    pub types: Vec<String>,
    fields: Option<&'a Map<String, Value>>,
}

impl<'a> Message<'a> {
    /// The requests in their order, and then the socket messages.
    pub fn all_of(summary: &'a Summary) -> Vec<Self> {
        let read = |is_request| move |record| Self { record, is_request, elements: elements(record, summary) };
        summary.requests.iter().map(read(true)).chain(summary.messages.iter().map(read(false))).collect()
    }

    /// One record stands for all equal socket messages in a row.
    pub fn times(&self) -> u64 {
        self.record.count.unwrap_or(1)
    }

    pub fn types(&self) -> impl Iterator<Item = &str> {
        self.elements.iter().flat_map(|element| &element.types).map(String::as_str)
    }

    pub fn is_typed(&self) -> bool {
        self.types().next().is_some()
    }

    /// `part` is `query` or `body`.
    pub fn carries(&self, part: &str) -> bool {
        self.record.carries.iter().any(|carried| carried == part)
    }

    /// The part that could hold a type and was not read, and why. No type is in a header.
    pub fn unread(&self) -> Option<(&'static str, &'a str)> {
        let unread = self.record.unread.as_ref()?;
        [("body", &unread.body), ("URL", &unread.url)].into_iter().find_map(|(part, why)| Some((part, why.as_deref()?)))
    }
}

impl<'a> Element<'a> {
    /// The captured fields whose values are none of its types, each with its value as a type would be written.
    pub fn other_fields(&self) -> impl Iterator<Item = (&'a str, String)> {
        let fields = self.fields.into_iter().flatten().filter(|(_, value)| !value.is_null());
        let written =
            fields.map(|(path, value)| (path.as_str(), value.as_str().map_or_else(|| value.to_string(), Into::into)));
        written.filter(|(_, value)| !self.types.contains(value))
    }
}

fn elements<'a>(record: &'a Record, summary: &Summary) -> Vec<Element<'a>> {
    let mut types = match (&record.element_types, &record.types) {
        (Some(by_element), _) => by_element.clone(),
        (None, Some(types)) => vec![types.clone()],
        (None, None) => record.types(summary.type_field()).into_iter().map(Vec::from_iter).collect(),
    };
    let mut fields = record.batch.iter().flatten().chain(&record.body);
    types.resize(types.len().max(fields.clone().count()).max(1), Vec::new());
    types.into_iter().map(|types| Element { types, fields: fields.next() }).collect()
}

/// A file can state any count.
pub(super) fn total(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}

/// Such as "1 request and 2 socket messages".
pub(super) fn counted_messages(messages: &[&Message<'_>]) -> String {
    let count = |is_request| total(messages.iter().filter(|it| it.is_request == is_request).map(|it| it.times()));
    let kinds =
        [(count(true), "request"), (count(false), "socket message")].into_iter().filter(|(count, _)| *count > 0);
    kinds.map(|(count, noun)| counted(count, noun)).collect::<Vec<_>>().join(" and ")
}

/// The summary's `requestsByType`, with the types of its socket messages added.
#[cfg(feature = "cli")]
pub(crate) fn counts_by_type(summary: &Summary) -> BTreeMap<String, u64> {
    let mut counts = summary.requests_by_type.clone();
    for record in &summary.messages {
        for name in elements(record, summary).into_iter().flat_map(|element| element.types) {
            let count = counts.entry(name).or_default();
            *count = count.saturating_add(record.count.unwrap_or(1));
        }
    }
    counts
}

/// Whether the window was told where types are.
pub(crate) fn reads_types(summary: &Summary) -> bool {
    summary.scope.as_ref().is_some_and(|scope| !(scope.type_fields.is_empty() && scope.protocols.is_empty()))
        || summary.projected_body_fields.iter().any(|field| field == summary.type_field())
}
