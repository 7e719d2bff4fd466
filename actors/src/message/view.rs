//! What one window shows of a record.

use std::time::Instant;

use serde_json::Map;

use super::WindowSet;
use super::canary_hits::LateSearch;
use super::record::RedactedRequest;
use super::site::Party;
use crate::content::Content;
use crate::ownership::Initiator;
use crate::summary::{Record, SharedType, UNKNOWN_PROTOCOL, Unread, Unreadable};
use crate::{TargetKind, WindowSpec};

/// The default shows no content.
#[derive(Default)]
pub struct View {
    /// Zero if the window reads no content.
    window: WindowSet,
    /// Zero if the window has no `first_party_hosts`.
    naming_window: WindowSet,
    fields: Vec<String>,
    lists_types: bool,
    is_searched: bool,
    searches_types: bool,
    /// For the summary's scope.
    pub type_paths: Vec<String>,
    pub protocols: Vec<String>,
}

impl View {
    pub fn new(spec: &WindowSpec, slot: usize) -> Self {
        let plan = spec.plan();
        Self {
            window: WindowSet::from(spec.reads_content()) << slot,
            naming_window: WindowSet::from(!spec.first_party_hosts.is_empty()) << slot,
            fields: spec.body_json_fields.clone(),
            lists_types: plan.lists_types,
            is_searched: spec.is_searched(),
            searches_types: !spec.searched_types.is_empty(),
            type_paths: plan.type_paths(),
            protocols: plan.protocols(),
        }
    }

    fn content_of<'a>(&self, record: &'a RedactedRequest) -> Option<&'a Content> {
        record.contents.iter().find(|(windows, _)| windows & self.window != 0).map(|(_, content)| content)
    }

    /// Roughly the least that the record adds to a summary. It bounds the memory of a window until its end.
    pub fn weight_of(&self, record: &RedactedRequest) -> usize {
        let mut weight = record.weight() + self.content_of(record).map_or(0, |content| content.weight as usize);
        if self.is_searched {
            record.amend_hits(|hits| weight += hits.body.weight());
        }
        weight
    }

    /// Why some of the window's fields are missing from the record.
    pub fn uninspectable(&self, record: &RedactedRequest) -> Option<Unreadable> {
        self.content_of(record)?.uninspectable
    }

    /// How the search of a socket message stands, for the values that were not known when it was sent.
    pub fn late_search_of(&self, record: &RedactedRequest) -> LateSearch {
        let mut state = LateSearch::default();
        record.amend_hits(|hits| state = hits.body.late_search(self.window));
        state
    }

    /// `None` if that is not known.
    pub fn is_third_party(&self, record: &RedactedRequest) -> Option<bool> {
        match record.outcome.lock().party {
            _ if record.named_by & self.naming_window != 0 => Some(false),
            Party::First => Some(false),
            Party::Third => Some(true),
            Party::AsNamed if self.naming_window != 0 => Some(record.initiator != Some(Initiator::Metro)),
            Party::AsNamed | Party::Unknown | Party::ThirdUnlessDriven => None,
        }
    }

    /// Its `target_number` is still a hash.
    pub fn show(&self, record: &RedactedRequest, window_start: Instant) -> Record {
        let mut shown = record.without_content(window_start);
        shown.third_party = self.is_third_party(record);
        if self.window == 0 {
            return shown;
        }
        let hides_a_body = record.may_hide_a_body();
        let parts = [("query", record.has_query), ("body", record.has_body || hides_a_body)];
        shown.carries = parts.into_iter().filter(|(_, has)| *has).map(|(part, _)| part.into()).collect();
        if let Some(content) = self.content_of(record) {
            self.show_content(content, &mut shown);
        }
        if self.is_searched {
            record.amend_hits(|hits| hits.fill_in(self.window, &mut shown));
        }
        // The name of a type can be a guess at a piece of the secret too.
        if let Some(unread) = shown.unread.as_mut().filter(|unread| unread.may_hold_secret && self.searches_types) {
            shown.types_elsewhere.clear();
            unread.body = Some(Unreadable::UnsafeValue);
        }
        if hides_a_body {
            shown.unread.get_or_insert_default().body = Some(Unreadable::Streamed);
        } else if record.lacks_a_piece() {
            shown.unread.get_or_insert_default().body = Some(Unreadable::PieceMissing);
        } else if record.has_file_from_disk {
            shown.unread.get_or_insert_default().has_file_from_disk = true;
        }
        shown
    }

    fn show_content(&self, content: &Content, shown: &mut Record) {
        if !self.fields.is_empty() {
            let mut elements = vec![Map::new(); content.elements as usize];
            for (owners, (index, value)) in &content.fields {
                for owner in owners.clone() {
                    elements[owner as usize].insert(self.fields[*index].clone(), value.to_json());
                }
            }
            (shown.body, shown.batch) = if content.is_batch { (None, Some(elements)) } else { (elements.pop(), None) };
        }
        if self.lists_types {
            shown.types = Some(content.types.iter().map(|(_, name)| name.to_string()).collect());
        }
        if self.lists_types && content.is_batch {
            let (mut by_element, mut shared) = (vec![Vec::new(); content.elements as usize], Vec::new());
            for (owners, name) in &content.types {
                if owners.len() == 1 {
                    by_element[owners.start as usize].push(name.to_string());
                } else {
                    shared.push(SharedType {
                        name: name.to_string(),
                        from: owners.start.into(),
                        to: owners.end.into(),
                    });
                }
            }
            (shown.element_types, shown.shared_types) = (Some(by_element), Some(shared));
        }
        // A mobile app's requests have no party unless hosts are named, and a top-level `type` is taken for its own.
        let is_of_mobile_app = shown.target.as_deref() == Some(TargetKind::App.name()) && shown.method != "WS";
        let is_in_doubt = content.is_guessed && shown.third_party.unwrap_or(!is_of_mobile_app);
        shown.protocol = if is_in_doubt { Some(UNKNOWN_PROTOCOL.into()) } else { content.protocol.cloned() };
        if content.unread_url.or(content.unread_body).is_some() {
            shown.unread =
                Some(Box::new(Unread { url: content.unread_url, body: content.unread_body, ..Unread::default() }));
        }
        let Some(paths) = &content.paths else { return };
        if shown.third_party != Some(false) || content.protocol.is_some() {
            shown.field_names.clone_from(&paths.field_names.by_event);
            shown.more_field_names = paths.field_names.is_cut;
        }
        shown.unread_type_paths.clone_from(&paths.unread_types);
        shown.types_elsewhere.clone_from(&paths.types_elsewhere);
    }
}
