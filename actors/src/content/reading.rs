//! Follows a window's plan through a decoded message.

use std::ops::Range;

use compact_str::CompactString;
use smallvec::SmallVec;

use super::address::Address;
use super::decoder::Decoder;
use super::field_list::{Events, FieldList};
use super::field_value::FieldValue;
use super::formats::Query;
use super::model::{Tree, Value, ValueId, ValueKind};
use super::paths::{Encounter, Path, is_word};
use super::plan::Plan;
use super::protocols::{Part, Take};
use super::type_search::{Understanding, find_type};
use super::unopened::largest_packed;
use super::unread_types::UnreadTypes;
use crate::summary::{DEFAULT_TYPE_FIELD, TypeElsewhere, Unreadable};

/// The elements, types and fields that one record may hold.
const MAX_KEPT: usize = 40_000;

/// What one window takes from a message. All of it has passed redaction. Each record has one, so it is kept small.
#[derive(Debug, Default)]
pub struct Content {
    pub is_batch: bool,
    /// One, unless it is a batch.
    pub elements: u32,
    pub types: SmallVec<[Owned<CompactString>; 1]>,
    /// Each with its place in the window's `body_json_fields`.
    pub fields: SmallVec<[Owned<(usize, FieldValue)>; 2]>,
    pub protocol: Option<&'static String>,
    /// Whether its only type is a top-level `type` that `auto` took by guess.
    pub is_guessed: bool,
    pub unread_url: Option<Unreadable>,
    pub unread_body: Option<Unreadable>,
    /// Why some of the window's `body_json_fields` are missing.
    pub uninspectable: Option<Unreadable>,
    /// Most messages have none, and a window holds many.
    pub paths: Option<Box<Paths>>,
    /// Roughly the bytes that it takes, in memory and in a summary.
    pub weight: u32,
}

/// The places in a message that its record names.
#[derive(Debug, Default)]
pub struct Paths {
    pub unread_types: Vec<String>,
    pub types_elsewhere: Vec<TypeElsewhere>,
    pub field_names: FieldList,
}

/// A type or a field, and the indexes of the elements that it belongs to. One from outside a list belongs to all in it.
pub type Owned<T> = (Range<u32>, T);

/// The root of a query or a body, or why it has none. `None` if the message has no such part.
pub type Root = Option<Result<ValueId, Unreadable>>;

/// A message, decoded once for all windows.
pub struct Decoded {
    pub tree: Tree,
    query: Root,
    pub body: Root,
    /// The values of the query come before this one.
    pub first_of_body: ValueId,
    /// If the body lacks files from disk: the message with those that were likely sent.
    pub with_files: Option<Box<Decoded>>,
}

impl Decoded {
    pub fn of(query: &str, body: Option<Result<&[u8], Unreadable>>, has_canaries: bool) -> Self {
        let mut decoder = if has_canaries { Decoder::for_canaries() } else { Decoder::default() };
        let query = (!query.is_empty())
            .then(|| decoder.decode_with(|leaf, decoder| decoder.offer(leaf, Query), query.as_bytes()));
        let first_of_body = decoder.tree.nodes.len() as ValueId;
        let body = body.map(|bytes| decoder.decode(bytes?));
        Self { tree: decoder.tree, query, body, first_of_body, with_files: None }
    }

    pub fn read(&self, plan: &Plan, address: Address<'_>) -> Content {
        let mut content = self.follow(plan, address).finish();
        let searched = self.with_files.as_deref().unwrap_or(self);
        if let Some(Err(why)) = searched.body {
            why.note_in(&mut content.unread_body);
        }
        for name in &plan.searched_types {
            if content.types.iter().all(|(_, known)| known != name)
                && let Some(path) = searched.place_of_type(name, &content)
            {
                content.weight += (name.len() + path.len()) as u32;
                content.paths.get_or_insert_default().types_elsewhere.push(TypeElsewhere { name: name.clone(), path });
            }
        }
        content
    }

    pub fn field_names(&self, plan: &Plan, address: Address<'_>) -> FieldList {
        let reading = self.follow(plan, address);
        let starts: Vec<_> = reading.starts.iter().map(|start| (start.value, start.is_query)).collect();
        FieldList::of(&starts, &reading.events, reading.content.protocol.map(String::as_str))
    }

    fn place_of_type(&self, name: &str, content: &Content) -> Option<String> {
        let find_in = |root: Root, unread: Option<Unreadable>| {
            let understanding = match unread {
                Some(why) if why.hides_only_unnamed_types() => Understanding::None,
                _ if content.types.is_empty() => Understanding::Fields,
                _ if content.is_guessed => Understanding::Guessed,
                _ => Understanding::Typed,
            };
            find_type(&self.tree, root?.ok()?, name, understanding)
        };
        find_in(self.body, content.unread_body)
            .or_else(|| Some(format!("?{}", find_in(self.query, content.unread_url)?)))
    }

    /// For each element of a batch, the ids of the values in it. It is empty if the plan does not make a batch.
    pub fn elements(&self, plan: &Plan) -> Vec<Range<ValueId>> {
        // No shape that asks about the address goes into a list.
        let reading = self.follow(plan, Address::default());
        if reading.content.is_batch { reading.elements.into_vec() } else { Vec::new() }
    }

    fn follow<'a>(&'a self, plan: &'a Plan, address: Address<'a>) -> Reading<'a> {
        let mut reading = Reading::new(plan, address, self.body.is_some());
        reading.lacks_files = self.with_files.is_some();
        reading.query = reading.start_of(&self.tree, self.query, true).map(Part::of);
        let body = reading.start_of(&self.tree, self.body, false).map(Part::of);
        reading.find_calls(body);
        if let Some(query) = reading.query {
            reading.read(query, true);
        }
        match body {
            Some(list) if list.value.kind() == ValueKind::List => {
                reading.content.is_batch = true;
                for element in list.value.children() {
                    reading.read(Part::of(element.opened()), false);
                }
            }
            Some(body) => reading.read(body, false),
            None => {}
        }
        reading
    }
}

/// Where paths start: the query, or the body, or an element of a body that is a batch.
struct Start<'a> {
    value: Value<'a>,
    is_query: bool,
    has_type: bool,
    fits_a_protocol: bool,
}

struct Reading<'a> {
    plan: &'a Plan,
    address: Address<'a>,
    query: Option<Part<'a>>,
    has_body: bool,
    lacks_files: bool,
    /// The types that the URL's path names.
    calls: Vec<CompactString>,
    /// Whether a path of the window's own found a type.
    has_own_type: bool,
    /// Whether the part at hand is a call that does not say its name.
    is_nameless: bool,
    /// Until `finish`, each of its types and fields is owned by a range of values, and not yet of elements.
    content: Content,
    /// The values in each element, in their order.
    elements: SmallVec<[Range<ValueId>; 2]>,
    starts: SmallVec<[Start<'a>; 2]>,
    /// Only for a plan that lists the names of fields.
    events: Events,
    /// The members that type paths went through.
    read: SmallVec<[ValueId; 8]>,
    kept: usize,
}

impl<'a> Reading<'a> {
    fn new(plan: &'a Plan, address: Address<'a>, has_body: bool) -> Self {
        let (content, calls, elements, starts, events, read) = Default::default();
        let (query, lacks_files, has_own_type, is_nameless, kept) = Default::default();
        Self {
            plan,
            address,
            query,
            has_body,
            lacks_files,
            calls,
            has_own_type,
            is_nameless,
            content,
            elements,
            starts,
            events,
            read,
            kept,
        }
    }

    /// The value that a part is, once unwrapped. One that is in no known form is noted as unread.
    fn start_of(&mut self, tree: &'a Tree, root: Root, is_query: bool) -> Option<Value<'a>> {
        let start = root?.and_then(|root| {
            let root = tree.value(root);
            let is_read = |value: &Value<'_>| match value.kind() {
                ValueKind::Text => !is_query && is_word(value.written().trim_ascii()),
                kind => !matches!(kind, ValueKind::Bytes | ValueKind::Pieces),
            };
            let why = match root.unwrapped().last().map(Value::kind) {
                _ if root.unwrapped().any(|value| value.kind() == ValueKind::Text) => Unreadable::UnknownText,
                Some(ValueKind::Bytes) if largest_packed(tree, root.id, "").is_some() => Unreadable::UnknownBytes,
                _ => Unreadable::NoKnownType,
            };
            root.opened().unwrapped().find(is_read).ok_or(why)
        });
        if let Err(why) = start {
            self.note_unread(is_query, why, self.plan.fields.iter().any(|path| path.is_in_query == is_query));
        }
        start.ok()
    }

    fn note_unread(&mut self, is_query: bool, why: Unreadable, is_field: bool) {
        why.note_in(if is_query { &mut self.content.unread_url } else { &mut self.content.unread_body });
        if is_field {
            self.content.uninspectable.get_or_insert(why);
        }
    }

    /// Counts what is kept, and says whether there is room for it.
    fn has_room(&mut self, count: usize, is_query: bool) -> bool {
        self.kept += count;
        if self.kept > MAX_KEPT {
            self.note_unread(is_query, Unreadable::TooLargeDecoded, !self.plan.fields.is_empty());
        }
        self.kept <= MAX_KEPT
    }

    fn find_calls(&mut self, body: Option<Part<'a>>) {
        let shape = self.plan.url_shapes.iter().find(|shape| shape.holds(body, self.query, &self.address));
        let Some(shape) = shape.filter(|_| self.address.is_call) else { return };
        self.content.protocol = Some(&shape.protocol);
        match self.address.calls() {
            Some(calls) if self.has_room(2 * calls.len(), true) => self.calls = calls,
            Some(_) => {}
            None => self.note_unread(true, Unreadable::UnsafeValue, false),
        }
    }

    /// Reads the types of each shape that holds, and says whether the part fits a protocol.
    fn try_shapes(&mut self, part: Part<'a>, is_query: bool, elements: &mut Vec<Range<ValueId>>) -> bool {
        let (plan, query, address) = (self.plan, self.query, self.address);
        let shapes = if is_query { &plan.query_shapes } else { &plan.body_shapes };
        let mut fits = !self.calls.is_empty();
        for shape in shapes.iter().filter(|shape| shape.holds(Some(part), query, &address)) {
            let before = self.content.types.len();
            for path in shape.types.iter().filter(|path| path.may_start_in(part.keys)) {
                self.find_types(path, shape.take, part.value, elements);
            }
            self.is_nameless |= shape.is_nameless;
            // A query that has no type says nothing about a body beside it.
            let has_no_type = shape.types.is_empty() && !shape.is_nameless && !(is_query && self.has_body);
            if !shape.is_ambiguous && (has_no_type || self.content.types.len() > before) {
                fits = true;
                self.content.protocol.get_or_insert(&shape.protocol);
            }
        }
        fits
    }

    fn read(&mut self, part: Part<'a>, is_query: bool) {
        if !self.has_room(1, is_query) {
            return;
        }
        let (plan, start, types_before) = (self.plan, part.value, self.content.types.len());
        let (mut elements, mut is_named) = (Vec::new(), false);
        for (index, path) in plan.fields.iter().enumerate().filter(|(_, path)| path.is_in_query == is_query) {
            self.find_field(path, index, start, &mut elements);
        }
        for path in plan.types.iter().filter(|path| path.is_in_query == is_query) {
            let before = self.content.types.len();
            self.find_types(path, None, start, &mut elements);
            // On a socket, the `type` around an operation is `subscribe`, whichever operation it is.
            is_named |= self.content.types.len() > before && path.text != DEFAULT_TYPE_FIELD;
        }
        self.has_own_type |= self.content.types.len() > types_before;
        let fits_a_protocol = self.try_shapes(part, is_query, &mut elements);
        if std::mem::take(&mut self.is_nameless) && !fits_a_protocol && !is_named {
            self.note_unread(is_query, Unreadable::NamelessCall, false);
        }
        let has_type = self.content.types.len() > types_before;
        // Its fields have no names, so no key could show that a type was missed.
        if start.kind() == ValueKind::Protobuf && !has_type {
            self.note_unread(is_query, Unreadable::NoKnownType, false);
        }
        self.starts.push(Start { value: start, is_query, has_type, fits_a_protocol });
        elements.sort_unstable_by_key(|ids| ids.start);
        elements.dedup();
        if elements.is_empty() && !is_query {
            self.elements.push(start.ids());
        } else if !elements.is_empty() && self.has_room(elements.len(), is_query) {
            self.content.is_batch = true;
            self.elements.extend(elements);
        }
    }

    fn find_field(&mut self, path: &Path, index: usize, start: Value<'a>, elements: &mut Vec<Range<ValueId>>) {
        path.walk(start, &mut |encounter| match encounter {
            Encounter::Element(element) => elements.push(element.ids()),
            Encounter::Value { value, within } => match FieldValue::of(value) {
                Some(value) if !path.is_unsafe => {
                    if self.has_room(1, path.is_in_query) {
                        self.content.fields.push((within.ids(), (index, value)));
                    }
                }
                _ => self.note_unread(path.is_in_query, Unreadable::UnsafeValue, true),
            },
            Encounter::RepeatedKey => self.note_unread(path.is_in_query, Unreadable::UnsafeValue, true),
            Encounter::Undecoded if self.lacks_files => self.note_unread(false, Unreadable::PieceMissing, true),
            Encounter::Member(_) | Encounter::Lone(_) | Encounter::Undecoded => {}
        });
    }

    fn find_types(&mut self, path: &Path, take: Option<Take>, start: Value<'a>, elements: &mut Vec<Range<ValueId>>) {
        let mut event = start.id;
        path.walk(start, &mut |encounter| match (encounter, take) {
            (Encounter::Member(id), _) => self.read.push(id),
            (Encounter::Element(element), _) => {
                event = element.id;
                elements.push(element.ids());
            }
            (Encounter::Lone(id), _) => event = id,
            (Encounter::Value { value, within }, None) => self.keep_type(FieldValue::of(value), within, event, path),
            (Encounter::Value { value, within }, Some(take)) => {
                let text = value.text();
                let names = take.names_in(&text);
                self.is_nameless |= names.is_none();
                for name in names.into_iter().flatten() {
                    self.keep_type(FieldValue::of_text(name), within, event, path);
                }
            }
            (Encounter::RepeatedKey, _) => self.note_unread(path.is_in_query, Unreadable::UnsafeValue, false),
            (Encounter::Undecoded, _) if self.lacks_files => self.note_unread(false, Unreadable::PieceMissing, false),
            // The header of an item says what its attachment is.
            (Encounter::Undecoded, _) if start.kind() == ValueKind::Item => {}
            (Encounter::Undecoded, _) => self.note_unread(path.is_in_query, Unreadable::UnknownValue, false),
        });
    }

    fn keep_type(&mut self, value: Option<FieldValue>, within: Value<'_>, event: ValueId, path: &Path) {
        let name = match value {
            Some(FieldValue::Null) => return,
            Some(FieldValue::String(name)) if !path.is_unsafe => name,
            Some(other) if !path.is_unsafe => other.to_json().to_string().into(),
            _ => return self.note_unread(path.is_in_query, Unreadable::UnsafeValue, false),
        };
        if self.has_room(1, path.is_in_query) {
            // Of an event's types the last is the most telling, as in Segment's `track` and then `order_completed`.
            if self.plan.lists_field_names {
                self.events.insert(event, name.clone());
            }
            self.content.types.push((within.ids(), name));
        }
    }

    fn finish(mut self) -> Content {
        self.find_unread_types();
        // An empty batch has no element, unless the query gave something that needs one.
        let has_findings = !(self.content.types.is_empty() && self.content.fields.is_empty() && self.calls.is_empty());
        let count = self.elements.len().max(usize::from(has_findings || !self.content.is_batch));
        let owners = |ids: &Range<ValueId>| {
            let index = |id| self.elements.partition_point(|element| element.start < id) as u32;
            // A query without a list of its own has no element in it, and is around those of the body.
            Some(index(ids.start)..index(ids.end)).filter(|owners| !owners.is_empty()).unwrap_or(0..count as u32)
        };
        let Content { types, fields, .. } = &mut self.content;
        for range in types.iter_mut().map(|(range, _)| range).chain(fields.iter_mut().map(|(range, _)| range)) {
            *range = owners(range);
        }
        // Several paths can lead to the same type.
        types.sort_by_key(|(owners, _)| (owners.start, u32::MAX - owners.end));
        if types.len() > 1 {
            let mut seen = foldhash::HashSet::default();
            types.retain(|found| seen.insert(found.clone()));
        }
        let count = self.add_calls(count);
        // A summary repeats a field in each element that it belongs to.
        let copies = self.content.fields.iter().map(|(owners, _)| owners.len() - 1).sum();
        if copies > 0 && !self.has_room(copies, false) {
            self.content.fields.clear();
        }
        let Content { types, fields, paths, .. } = &self.content;
        let weight = 16 * (count + types.len() + fields.len())
            + types.iter().map(|(_, name)| name.len()).sum::<usize>()
            + fields.iter().map(|(owners, (_, value))| owners.len() * (8 + value.text_len())).sum::<usize>()
            + paths.iter().flat_map(|paths| &paths.unread_types).map(String::len).sum::<usize>();
        let is_guessed =
            self.plan.is_guessing && !types.is_empty() && !self.has_own_type && self.content.protocol.is_none();
        Content { elements: count as u32, weight: weight as u32, is_guessed, ..self.content }
    }

    /// Adds the types that the URL's path names to `count` elements, and gives how many elements there are then.
    fn add_calls(&mut self, count: usize) -> usize {
        let (calls, content) = (std::mem::take(&mut self.calls), &mut self.content);
        if calls.len() < 2 || content.is_batch {
            content.types.insert_many(0, calls.into_iter().map(|name| (0..count as u32, name)));
            return count;
        }
        // Each call is an element, and whatever else was found belongs to all of them.
        let count = calls.len();
        for owners in content.types.iter_mut().map(|it| &mut it.0).chain(content.fields.iter_mut().map(|it| &mut it.0))
        {
            *owners = 0..count as u32;
        }
        content.types.extend(calls.into_iter().zip(0..).map(|(name, index)| (index..index + 1, name)));
        content.is_batch = true;
        count
    }

    fn find_unread_types(&mut self) {
        let any_has_type = self.starts.iter().any(|start| start.has_type);
        self.read.sort_unstable();
        let mut unread = UnreadTypes::new(&self.plan.type_keys, &self.read);
        for start in &self.starts {
            let is_known = start.fits_a_protocol || start.is_query && self.content.protocol.is_some();
            if !is_known {
                unread.look_at(start.value, start.is_query, if start.is_query { any_has_type } else { start.has_type });
            }
        }
        if !unread.paths.is_empty() {
            self.content.paths.get_or_insert_default().unread_types = unread.paths;
        }
    }
}
