//! Finds the last key of a type path in places that no path read.

use smallvec::SmallVec;

use crate::message::decode::{Kind, Value, ValueId};
use crate::redact::{REDACTED, is_safe_segment, is_safe_value};
use crate::summary::DEFAULT_TYPE_FIELD;

const MAX_PATHS: usize = 8;
/// The elements of a long list all give the same path, and spelling it out takes time.
const MAX_NOTED: usize = 256;
/// A longer path is cut, and could not be added to a window anyway.
const MAX_PATH_CHARS: usize = 256;

pub struct Search<'a> {
    pub keys: &'a [String],
    /// The members that type paths went through, in order.
    pub read: &'a [ValueId],
    pub paths: &'a mut Vec<String>,
    pub is_in_query: bool,
    pub noted: usize,
    /// From the start to the value at hand. `None` is an element of a list.
    pub trail: SmallVec<[Option<Value<'a>>; 8]>,
}

impl<'a> Search<'a> {
    /// Looks inside lists, and everywhere else too if `counts`.
    pub fn look_in(&mut self, value: Value<'a>, counts: bool) {
        let value = value.opened();
        let is_list = value.is_list();
        for child in value.children() {
            self.trail.push((!is_list).then_some(child));
            if counts && !is_list && self.is_missed(child) {
                self.note_trail();
            }
            self.look_in(child, counts || is_list);
            self.trail.pop();
        }
    }

    fn is_missed(&self, member: Value<'_>) -> bool {
        // `?type=` picks a format or a filter on countless ordinary URLs.
        let is_ordinary = || self.is_in_query && self.trail.len() == 1 && member.has_key(DEFAULT_TYPE_FIELD);
        self.paths.len() < MAX_PATHS
            && self.noted < MAX_NOTED
            && self.keys.iter().any(|key| member.has_key(key))
            && member.kind() != Kind::Null
            && self.read.binary_search(&member.id).is_err()
            && !is_ordinary()
    }

    fn note_trail(&mut self) {
        self.noted += 1;
        let mut path = String::from(if self.is_in_query { "?" } else { "" });
        for (depth, step) in self.trail.iter().enumerate().take(MAX_PATH_CHARS / 2) {
            let key = step.map_or("*".into(), Value::key);
            path.push_str(if depth == 0 { "" } else { "." });
            path.push_str(if key.len() <= MAX_PATH_CHARS && is_safe_segment(&key) { &key } else { REDACTED });
        }
        // An address or a token can be split over several keys, as the name of a form's field is at its dots.
        let path = Some(format!("{path:.MAX_PATH_CHARS$}")).filter(|path| is_safe_value(path));
        let path = path.unwrap_or_else(|| REDACTED.into());
        if !self.paths.contains(&path) {
            self.paths.push(path);
        }
    }
}
