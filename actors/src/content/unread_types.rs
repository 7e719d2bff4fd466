//! Finds the last key of a type path in places that no path read. A type may have been missed there.

use smallvec::SmallVec;

use super::field_names::shown_path;
use super::model::{Value, ValueId, ValueKind};
use crate::summary::DEFAULT_TYPE_FIELD;

const MAX_PATHS: usize = 8;
/// The elements of a long list all give the same path, and spelling it out takes time.
const MAX_NOTED: usize = 256;

pub struct UnreadTypes<'a> {
    keys: &'a [String],
    /// The members that type paths went through, in order.
    read: &'a [ValueId],
    pub paths: Vec<String>,
    is_in_query: bool,
    noted: usize,
    /// From the start to the value at hand. `None` is an element of a list.
    trail: SmallVec<[Option<Value<'a>>; 8]>,
}

impl<'a> UnreadTypes<'a> {
    pub fn new(keys: &'a [String], read: &'a [ValueId]) -> Self {
        Self { keys, read, paths: Vec::new(), is_in_query: false, noted: 0, trail: SmallVec::new() }
    }

    /// In a message that has a type already, only the keys inside its lists count.
    pub fn look_at(&mut self, start: Value<'a>, is_in_query: bool, has_type: bool) {
        self.is_in_query = is_in_query;
        if !self.keys.is_empty() {
            self.look_in(start, !has_type);
        }
    }

    fn look_in(&mut self, value: Value<'a>, counts: bool) {
        let value = value.opened();
        let is_list = value.is_list();
        for child in value.children() {
            self.trail.push((!is_list).then_some(child));
            if counts && !is_list && self.is_missed(child) {
                self.note_trail();
            }
            if child.parts().next().is_some() {
                self.look_in(child, counts || is_list);
            }
            self.trail.pop();
        }
    }

    fn is_missed(&self, member: Value<'_>) -> bool {
        // `?type=` picks a format or a filter on countless ordinary URLs.
        let is_ordinary = || self.is_in_query && self.trail.len() == 1 && member.has_key(DEFAULT_TYPE_FIELD);
        self.paths.len() < MAX_PATHS
            && self.noted < MAX_NOTED
            && self.keys.iter().any(|key| member.has_key(key))
            && member.kind() != ValueKind::Null
            && self.read.binary_search(&member.id).is_err()
            && !is_ordinary()
    }

    fn note_trail(&mut self) {
        self.noted += 1;
        let path =
            format!("{}{}", if self.is_in_query { "?" } else { "" }, shown_path(self.trail.iter().copied(), self.keys));
        if !self.paths.contains(&path) {
            self.paths.push(path);
        }
    }
}
