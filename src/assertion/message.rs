//! Requests and socket messages in one form, each with the elements that it holds.

use std::borrow::Cow;
use std::cell::OnceCell;
#[cfg(feature = "cli")]
use std::collections::BTreeMap;
use std::collections::BTreeSet;

use netproof_actors::redact::REDACTED;
use netproof_actors::summary::{Record, Summary, UNKNOWN_PROTOCOL, Unread, Unreadable};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use url::Host;

use crate::artifact::upgrade::possibly_shared_types;
use crate::text::counted;

pub(super) const SOCKET_METHOD: &str = "WS";
/// The resources that a page asks for in order to get them. Any other can be a way to send a query.
const LOADED_RESOURCES: [&str; 8] =
    ["document", "script", "stylesheet", "font", "media", "manifest", "preflight", "websocket"];

/// A request, or something sent on a WebSocket.
pub(crate) struct Message<'a> {
    pub record: &'a Record,
    pub summary: &'a Summary,
    pub is_request: bool,
    /// One, unless the message is a batch. None if all that was read of it is ignored.
    pub elements: Vec<Element<'a>>,
    /// The same for a request and its repeats, and for no other message.
    pub call: usize,
    /// As a browser spells it. `None` if it is not known.
    pub host: Option<String>,
    pub hidden: Hidden,
    /// Whether an element without a type counts as `unknown`.
    pub has_unknown_type: bool,
    /// Whether it stands for the messages of a socket that the summary only counts.
    pub is_unlisted: bool,
    /// Whether it went to a third party, or may have. A mobile app's requests count as its own until hosts are named.
    pub may_be_for_a_third_party: bool,
    searched_types: &'a [String],
    segments: OnceCell<Option<Vec<Cow<'a, str>>>>,
    canaries: OnceCell<Box<[HeldCanary<'a>]>>,
}

/// The index of the element that holds a canary, and its name. One outside any element belongs to all.
pub(super) type HeldCanary<'a> = (Option<u64>, &'a str);

/// What a message may hold that its record does not show.
#[derive(Default)]
pub(crate) struct Hidden {
    pub types: bool,
    /// It was read, and may have its types where the window did not look.
    pub format: bool,
    pub fields: bool,
    pub canaries: bool,
    /// Something redacted in its URL may be any text, and not only one that is shaped like a secret.
    pub names: bool,
    pub node: bool,
    /// Its summary is an older one, whose parties do not go by the top page.
    pub party: bool,
    /// It is unlisted, and may be so because a filter left it out.
    pub content: bool,
}

/// One call or event.
pub(crate) struct Element<'a> {
    /// Its place in its batch.
    pub index: u64,
    pub types: Vec<ElementType<'a>>,
    fields: Option<&'a Map<String, Value>>,
}

#[derive(Clone)]
pub(crate) struct ElementType<'a> {
    pub name: Cow<'a, str>,
    /// The same in all the elements of a message that share this type, so that it counts once.
    pub id: usize,
    /// It is the type of an earlier element, and may be this one's too.
    pub is_guessed: bool,
}

impl<'a> Message<'a> {
    pub fn new(record: &'a Record, is_request: bool, call: usize, summary: &'a Summary) -> Self {
        let unread = record.unread.as_ref();
        let is_mobile = summary.scope.as_ref().is_some_and(|scope| scope.device == "mobile");
        let mut message = Self {
            record,
            summary,
            is_request,
            elements: elements(record, summary),
            call,
            host: host_as_recorded(&record.host),
            hidden: Hidden::default(),
            has_unknown_type: is_request && reads_types(summary),
            is_unlisted: false,
            may_be_for_a_third_party: record.third_party.unwrap_or(summary.has_parties() && !is_mobile),
            searched_types: summary.scope.as_ref().map_or(&[], |scope| &scope.searched_types),
            segments: OnceCell::new(),
            canaries: OnceCell::new(),
        };
        let is_unread = message.unread().is_some();
        message.hidden = Hidden {
            types: is_unread || !record.unread_type_paths.is_empty() || !reads_types(summary),
            fields: is_unread,
            canaries: unread.is_some_and(|unread| unread.unsearched().next().is_some()),
            names: may_hide_any_name(record, summary),
            node: !is_request || summary.dropped_node_events.is_some_and(|count| count > 0),
            party: !summary.has_parties(),
            ..Hidden::default()
        };
        message
    }

    /// The path's segments, decoded. `None` if the whole path is unknown.
    pub fn segments(&self) -> Option<&[Cow<'a, str>]> {
        let split = || Some(self.record.path.strip_prefix('/')?.split('/').map(decoded).collect());
        self.segments.get_or_init(split).as_deref()
    }

    /// Sorted and distinct, so that a large batch with many of them is quick to ask.
    pub(super) fn canaries(&self) -> &[HeldCanary<'a>] {
        let hits = || self.record.canaries.iter().map(|hit| (hit.element, hit.name.as_str()));
        self.canaries.get_or_init(|| hits().collect::<BTreeSet<_>>().into_iter().collect())
    }

    /// The element with this index, unless it is ignored. With no index, all of them.
    pub(super) fn elements_at(&self, index: Option<u64>) -> &[Element<'a>] {
        let Some(index) = index else { return &self.elements };
        self.elements.binary_search_by_key(&index, |element| element.index).map_or(&[], |at| &self.elements[at..=at])
    }

    /// Whether the record stands for any number of messages, perhaps none.
    pub fn is_conjectured(&self) -> bool {
        self.record.unread.as_ref().is_some_and(|unread| unread.body == Some(Unreadable::SocketOpenAtUnload))
    }

    /// One record stands for all equal socket messages in a row.
    pub fn times(&self) -> u64 {
        self.record.count.unwrap_or(1)
    }

    pub fn types(&self) -> impl Iterator<Item = &str> {
        self.elements.iter().flat_map(Element::types)
    }

    pub fn is_typed(&self) -> bool {
        self.types().next().is_some()
    }

    /// Whether it may have one of these types where none was read. No name at all stands for any that nobody has seen.
    pub fn may_hide_a_type(&self, names: &[String]) -> bool {
        let is_ruled_out = || !names.is_empty() && names.iter().all(|name| self.was_searched_in_vain_for(name));
        self.record.types_elsewhere.iter().any(|found| names.contains(&found.name) || found.name.contains(REDACTED))
            || self.hidden.types && !is_ruled_out()
    }

    /// The search does not say how often a type is in a message that has it, and does not look at the path.
    fn was_searched_in_vain_for(&self, name: &str) -> bool {
        let is_name =
            |segment: &str| [segment].into_iter().chain(segment.split('.')).any(|it| it.eq_ignore_ascii_case(name));
        // What was hidden in its path is a canary. A type whose name is one is not among those that were searched for.
        let of_url = |unread: &Unread| unread.url.filter(|why| *why != Unreadable::HiddenValue);
        let mut reasons = self.record.unread.iter().flat_map(|unread| [of_url(unread), unread.body]).flatten();
        self.searched_types.iter().any(|searched| searched == name)
            && reasons.all(Unreadable::hides_only_unnamed_types)
            && !self.types().any(|own| own == name)
            && self.segments().is_none_or(|segments| !segments.iter().any(|it| is_name(it)))
    }

    /// Such a message has no types but those that were read, and may have none.
    pub fn has_a_known_protocol(&self) -> bool {
        self.record.protocol.as_deref().is_some_and(|name| name != UNKNOWN_PROTOCOL)
    }

    /// Whether it may be in a protocol that its record does not name.
    pub fn may_hide_its_protocol(&self) -> bool {
        !self.has_a_known_protocol() && (self.unread().is_some() || self.record.protocol.is_some())
    }

    /// What a third party got in an unknown format may be from an SDK that nobody described.
    pub fn may_be_unknown_analytics(&self) -> bool {
        self.may_hide_its_protocol() || self.hidden.format && self.may_be_for_a_third_party
    }

    pub fn may_share_types(&self) -> bool {
        self.elements.iter().flat_map(|element| &element.types).any(|it| it.is_guessed)
    }

    /// Whether a segment of its path is redacted that could be any text.
    pub fn may_have_another_path(&self) -> bool {
        self.hidden.names && self.record.path.contains(REDACTED)
    }

    pub fn has_query_for_a_third_party(&self) -> bool {
        let is_loaded = self.record.resource_type.as_deref().is_some_and(|kind| LOADED_RESOURCES.contains(&kind));
        self.carries("query") && self.may_be_for_a_third_party && !is_loaded
    }

    /// `part` is `query` or `body`.
    pub fn carries(&self, part: &str) -> bool {
        self.record.carries.iter().any(|carried| carried == part)
    }

    /// The part that could hold a canary and was not searched, and why.
    pub fn unsearched(&self) -> Option<(&'static str, Unreadable)> {
        self.record.unread.as_ref()?.unsearched().next()
    }

    /// The part that could hold a type and was not read, and why. No type is in a header.
    pub fn unread(&self) -> Option<(&'static str, Unreadable)> {
        let unread = self.record.unread.as_ref()?;
        [("body", unread.body), ("URL", unread.url)].into_iter().find_map(|(part, why)| Some((part, why?)))
    }
}

impl<'a> Element<'a> {
    /// Those that it surely has.
    pub fn types(&self) -> impl Iterator<Item = &str> {
        self.types.iter().filter(|it| !it.is_guessed).map(|it| &*it.name)
    }

    pub fn field(&self, path: &str) -> Option<&'a Value> {
        self.fields?.get(path)
    }

    /// The captured fields, each with its value as a type would be written.
    pub fn values(&self) -> impl Iterator<Item = (&'a str, Cow<'a, str>)> {
        let fields = self.fields.into_iter().flatten().filter(|(_, value)| !value.is_null());
        fields.map(|(path, value)| (path.as_str(), as_text(value)))
    }

    /// Those whose values are none of its types.
    pub fn other_fields(&self) -> impl Iterator<Item = (&'a str, Cow<'a, str>)> {
        self.values().filter(|(_, value)| !self.types().any(|name| name == value))
    }
}

fn elements<'a>(record: &'a Record, summary: &Summary) -> Vec<Element<'a>> {
    let mut types = types_by_element(record, summary);
    let mut fields = record.batch.iter().flatten().chain(&record.body);
    types.resize(types.len().max(fields.clone().count()).max(1), Vec::new());
    // A window that only looks for canaries lists no elements, so a hit can be all that shows one.
    let mut further: BTreeSet<_> = record.canaries.iter().filter_map(|hit| hit.element).collect();
    if !further.is_empty() && record.batch.is_none() && record.element_types.is_none() {
        further.insert(u64::MAX);
    }
    let further = further.split_off(&(types.len() as u64)).into_iter().map(|index| (Vec::new(), index));
    // `collect` would make room for four, which adds up over many messages.
    let mut elements = Vec::with_capacity(types.len() + further.len());
    let all = types.into_iter().zip(0..).chain(further);
    elements.extend(all.map(|(types, index)| Element { index, types, fields: fields.next() }));
    elements
}

fn types_by_element<'a>(record: &'a Record, summary: &Summary) -> Vec<Vec<ElementType<'a>>> {
    let mut ids = 0..;
    let mut new = |name: Cow<'a, str>| ElementType { name, id: ids.next().unwrap_or_default(), is_guessed: false };
    let mut own = |names: &'a Vec<String>| names.iter().map(|name| new(name.into())).collect();
    let mut types: Vec<Vec<_>> = match (&record.element_types, &record.types) {
        (Some(by_element), _) => by_element.iter().map(own).collect(),
        (None, Some(names)) => vec![own(names)],
        (None, None) => {
            let from_fields = record.types(summary.type_field()).into_iter();
            from_fields.map(|name| name.into_iter().map(|name| new(name.into())).collect()).collect()
        }
    };
    for shared in record.shared_types.iter().flatten() {
        let outer = new((&shared.name).into());
        for types in types.iter_mut().take(shared.to as usize).skip(shared.from as usize) {
            types.push(outer.clone());
        }
    }
    for (first, later) in possibly_shared_types(record, summary) {
        let guesses: Vec<_> = types[first].iter().map(|it| ElementType { is_guessed: true, ..it.clone() }).collect();
        types[later].extend(guesses);
    }
    types
}

/// A canary is redacted whatever its shape, and how another host redacts is not known.
fn may_hide_any_name(record: &Record, summary: &Summary) -> bool {
    summary.scope.is_none()
        || record.canaries.iter().any(|hit| matches!(hit.place.as_str(), "host" | "path"))
        || record.unread.as_ref().is_some_and(|it| it.url.is_some() || it.body == Some(Unreadable::HiddenValue))
}

pub(super) fn as_text(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Into::into)
}

/// So that `/café` is the `/caf%C3%A9` that a browser sends.
pub(super) fn decoded(path: &str) -> Cow<'_, str> {
    percent_decode_str(path).decode_utf8().unwrap_or(path.into())
}

/// A host as a browser spells it, less a trailing dot. `None` for what is no host, such as `<redacted>`.
pub(super) fn canonical_host(text: &str) -> Option<String> {
    let host = Host::parse(text).ok()?.to_string();
    Some(host.trim_end_matches('.').to_owned()).filter(|host| !host.is_empty())
}

/// Like [`canonical_host`], but a host with some labels redacted is still one.
fn host_as_recorded(text: &str) -> Option<String> {
    let is_partly_redacted = text != REDACTED && text.split('.').any(|label| label == REDACTED);
    if is_partly_redacted { Some(text.trim_end_matches('.').to_ascii_lowercase()) } else { canonical_host(text) }
}

/// The parts of a script's or a page's URL in a summary. No parser of URLs takes a redacted host.
pub(super) struct ScriptAddress<'a> {
    pub host: &'a str,
    pub port: u16,
    pub path: &'a str,
}

impl<'a> ScriptAddress<'a> {
    /// `None` if all of it is redacted.
    pub fn of(url: &'a str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://")?;
        let (authority, path) = rest.split_at(rest.find('/')?);
        let with_port = authority.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
        let (host, port) = with_port.unwrap_or((authority, if scheme == "http" { 80 } else { 443 }));
        Some(Self { host: host.trim_end_matches('.'), port, path })
    }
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
        for name in record.types(summary.type_field()).into_iter().flatten() {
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
