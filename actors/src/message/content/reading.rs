//! Follows a window's plan through a decoded message.

use compact_str::CompactString;
use smallvec::SmallVec;

use super::path::{Path, Sight};
use super::protocols::Take;
use super::unread_types::Search;
use super::{Content, Element, Plan};
use crate::message::Unreadable;
use crate::message::decode::{Kind, Tree, Value, ValueId};
use crate::message::projection::FieldValue;

/// The elements, types and fields that one record may hold.
const MAX_KEPT: usize = 40_000;

/// `None` if the message has no such part.
type Part = Option<Result<ValueId, Unreadable>>;

/// A message, decoded once for all windows.
pub struct Decoded {
    pub(super) tree: Tree,
    query: Part,
    pub(super) body: Part,
    /// The values of the query come before this one.
    pub(super) first_of_body: ValueId,
}

impl Decoded {
    pub fn of(query: &str, body: Option<Result<&[u8], Unreadable>>) -> Self {
        let mut tree = Tree::default();
        let query = (!query.is_empty()).then(|| tree.add_query(query));
        let first_of_body = tree.values().len() as ValueId;
        let body = body.map(|bytes| tree.add_body(bytes?));
        Self { tree, query, body, first_of_body }
    }

    pub fn read(&self, plan: &Plan) -> Content {
        let root = |part: Part| Some(self.tree.value(part?.ok()?));
        let (query, body) = (root(self.query), root(self.body));
        let mut reading =
            Reading { plan, query, content: Content::default(), starts: Vec::new(), read: Vec::new(), kept: 0 };
        self.query.and_then(Result::err).into_iter().for_each(|why| reading.note_unread(true, why, false));
        self.body.and_then(Result::err).into_iter().for_each(|why| reading.note_unread(false, why, false));
        for path in &plan.fields {
            let why = (if path.is_in_query { self.query } else { self.body }).and_then(Result::err);
            reading.content.uninspectable = reading.content.uninspectable.or(why);
        }
        let of_query = query.map(|query| reading.read(query, true)).unwrap_or_default();
        let mut elements = Vec::new();
        match body {
            Some(list) if list.kind() == Kind::List => {
                reading.content.is_batch = true;
                list.children().for_each(|start| elements.append(&mut reading.read(start.opened(), false)));
            }
            Some(start) => elements = reading.read(start, false),
            None => {}
        }
        reading.finish(of_query, elements)
    }
}

/// The query, or the body, or an element of a body that is a batch.
struct Start<'a> {
    value: Value<'a>,
    is_query: bool,
    has_type: bool,
    fits_a_protocol: bool,
}

/// What the paths found from one start, each with the element that it is in.
#[derive(Default)]
struct Findings {
    elements: Vec<ValueId>,
    types: Vec<(ValueId, CompactString)>,
    fields: Vec<(ValueId, usize, FieldValue)>,
}

struct Reading<'a> {
    plan: &'a Plan,
    query: Option<Value<'a>>,
    content: Content,
    starts: Vec<Start<'a>>,
    /// The members that type paths went through.
    read: Vec<ValueId>,
    kept: usize,
}

impl<'a> Reading<'a> {
    fn note_unread(&mut self, is_query: bool, why: Unreadable, is_field: bool) {
        if is_query { &mut self.content.unread_url } else { &mut self.content.unread_body }.get_or_insert(why);
        self.content.uninspectable = self.content.uninspectable.or(is_field.then_some(why));
    }

    /// Counts what is kept, and says whether there is room for it.
    fn has_room(&mut self, count: usize, is_query: bool) -> bool {
        self.kept += count;
        if self.kept > MAX_KEPT {
            self.note_unread(is_query, Unreadable::TooLargeDecoded, !self.plan.fields.is_empty());
        }
        self.kept <= MAX_KEPT
    }

    /// The elements that `value` makes: itself, or those of its lists that a `*` stands for.
    fn read(&mut self, value: Value<'a>, is_query: bool) -> Vec<Element> {
        if !self.has_room(1, is_query) {
            return Vec::new();
        }
        let (plan, mut found, mut fits_a_protocol) = (self.plan, Findings::default(), false);
        let is_here = |path: &Path| path.is_in_query == is_query;
        for (index, path) in plan.fields.iter().enumerate().filter(|(_, path)| is_here(path)) {
            self.find_field(path, index, value, &mut found);
        }
        for path in plan.types.iter().filter(|path| is_here(path)) {
            self.find_types(path, None, value, &mut found);
        }
        let query = self.query;
        for shape in plan.shapes.iter().filter(|shape| shape.is_in_query() == is_query && shape.holds(value, query)) {
            let before = found.types.len();
            shape.types.iter().for_each(|path| self.find_types(path, shape.take, value, &mut found));
            if !shape.is_ambiguous && (shape.types.is_empty() || found.types.len() > before) {
                fits_a_protocol = true;
                self.content.protocol.get_or_insert(&shape.protocol);
            }
        }
        self.starts.push(Start { value, is_query, has_type: !found.types.is_empty(), fits_a_protocol });
        let mut elements = self.arrange(found, is_query);
        elements.iter_mut().for_each(|element| element.value = element.value.or(Some(value.id)));
        elements
    }

    fn find_field(&mut self, path: &Path, index: usize, start: Value<'a>, found: &mut Findings) {
        path.walk(start, &mut |sight| match sight {
            Sight::Element(id) => found.elements.push(id),
            Sight::Value(..) if path.is_unsafe => self.note_unread(path.is_in_query, Unreadable::UnsafeValue, true),
            Sight::Value(value, element) => match FieldValue::of(value) {
                FieldValue::Unsafe => self.note_unread(path.is_in_query, Unreadable::UnsafeValue, true),
                value if self.has_room(1, path.is_in_query) => found.fields.push((element, index, value)),
                _ => {}
            },
            Sight::RepeatedKey => self.note_unread(path.is_in_query, Unreadable::UnsafeValue, true),
            Sight::Member(_) | Sight::Undecoded => {}
        });
    }

    fn find_types(&mut self, path: &Path, take: Option<Take>, start: Value<'a>, found: &mut Findings) {
        let is_query = path.is_in_query;
        path.walk(start, &mut |sight| match (sight, take) {
            (Sight::Member(id), _) => self.read.push(id),
            (Sight::Element(id), _) => found.elements.push(id),
            (Sight::Value(..), _) if path.is_unsafe => self.note_unread(is_query, Unreadable::UnsafeValue, false),
            (Sight::Value(value, element), None) => {
                self.keep_type(FieldValue::of(value), element, is_query, found);
            }
            (Sight::Value(value, element), Some(take)) => {
                for name in take.names_in(&value.text()) {
                    self.keep_type(FieldValue::of_text(name), element, is_query, found);
                }
            }
            (Sight::RepeatedKey, _) => self.note_unread(is_query, Unreadable::UnsafeValue, false),
            // The header of an item says what its attachment is.
            (Sight::Undecoded, _) if start.kind() == Kind::Item => {}
            (Sight::Undecoded, _) => self.note_unread(is_query, Unreadable::UnknownValue, false),
        });
    }

    fn keep_type(&mut self, value: FieldValue, element: ValueId, is_query: bool, found: &mut Findings) {
        let name = match value {
            FieldValue::Null => return,
            FieldValue::Unsafe => return self.note_unread(is_query, Unreadable::UnsafeValue, false),
            FieldValue::String(name) => name,
            FieldValue::Bool(value) => value.to_string().into(),
            FieldValue::Number(value) => value.to_string().into(),
        };
        if self.has_room(1, is_query) {
            found.types.push((element, name));
        }
    }

    /// Puts each finding in its element. Of those from around the lists, each element gets the fields, and the first
    /// the types, which must count once.
    fn arrange(&mut self, Findings { elements: mut ids, types, fields }: Findings, is_query: bool) -> Vec<Element> {
        ids.sort_unstable();
        ids.dedup();
        let shared = fields.iter().filter(|(id, ..)| ids.binary_search(id).is_err()).count();
        if !self.has_room(ids.len() * (1 + shared), is_query) {
            return Vec::new();
        }
        self.content.is_batch |= !ids.is_empty();
        let mut elements: Vec<_> = (0..ids.len().max(1))
            .map(|place| Element { value: ids.get(place).copied(), ..Element::default() })
            .collect();
        for (id, name) in types {
            elements[ids.binary_search(&id).unwrap_or_default()].add_type(name);
        }
        for (id, index, value) in fields {
            let places = ids.binary_search(&id).map_or(0..elements.len(), |place| place..place + 1);
            elements[places].iter_mut().for_each(|element| element.fields.push((index, value.clone())));
        }
        elements
    }

    fn finish(mut self, mut of_query: Vec<Element>, mut elements: Vec<Element>) -> Content {
        // A query without a list of its own is around the elements of the body.
        if of_query.len() == 1
            && !elements.is_empty()
            && let Some(Element { types, fields, .. }) = of_query.pop()
            && self.has_room(elements.len() * fields.len(), true)
        {
            types.into_iter().for_each(|name| elements[0].add_type(name));
            elements.iter_mut().for_each(|element| element.fields.extend(fields.iter().cloned()));
        }
        elements.splice(0..0, of_query);
        if elements.is_empty() && !self.content.is_batch {
            elements.push(Element::default());
        }
        self.find_unread_types();
        Content { elements, ..self.content }
    }

    fn find_unread_types(&mut self) {
        let any_has_type = self.starts.iter().any(|start| start.has_type);
        let has_protocol = self.content.protocol.is_some();
        let is_known = |start: &&Start<'_>| start.fits_a_protocol || start.is_query && has_protocol;
        self.read.sort_unstable();
        let (keys, read, paths) = (&self.plan.type_keys[..], &self.read[..], &mut self.content.unread_type_paths);
        let mut search = Search { keys, read, paths, is_in_query: false, noted: 0, trail: SmallVec::new() };
        for start in self.starts.iter().filter(|start| !keys.is_empty() && !is_known(start)) {
            search.is_in_query = start.is_query;
            search.look_in(start.value, !(if start.is_query { any_has_type } else { start.has_type }));
        }
    }
}

impl Element {
    /// Several paths can lead to the same type.
    fn add_type(&mut self, name: CompactString) {
        if !self.types.contains(&name) {
            self.types.push(name);
        }
    }
}
