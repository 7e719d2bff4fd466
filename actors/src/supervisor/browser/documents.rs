//! The documents in one target, followed far enough to know when one goes away.
//!
//! Chromium does not report what a document sends as it unloads, so each one that goes is a gap.

use compact_str::CompactString;
use foldhash::HashMap;
use serde_json::Value;

use super::source::text;
use crate::coverage::Cause;
use crate::ownership::is_blank;

/// Past this many frames, any frame that is not known counts as one with an owned document.
const MAX_FRAMES: usize = 1_024;

#[derive(Clone, Default)]
struct Document {
    loader: CompactString,
    blank: bool,
    owned: bool,
}

/// Whether the top frame is on its way to another document. While it is, frames that go are part of that unload.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Navigation {
    #[default]
    Idle,
    Underway,
    /// It is underway and a frame has gone. If the navigation comes to nothing, that frame simply closed.
    LostAFrame,
}

#[derive(Default)]
pub struct Documents {
    by_frame: HashMap<CompactString, Document>,
    overflowed: bool,
    pub navigation: Navigation,
}

impl Documents {
    pub fn add(&mut self, frame_id: &str, url: &str, owned: bool) {
        self.replace(frame_id, Document { loader: CompactString::default(), blank: is_blank(url), owned });
    }

    /// Takes in a CDP `FrameTree`.
    pub fn add_tree(&mut self, tree: &Value, owned: bool) {
        self.navigate(&tree["frame"], owned);
        tree["childFrames"].as_array().into_iter().flatten().for_each(|child| self.add_tree(child, owned));
    }

    /// Takes in the CDP `Frame` of a new document, and says whether an owned one made way for it.
    pub fn navigate(&mut self, frame: &Value, owned: bool) -> bool {
        let loader = CompactString::from(text(&frame["loaderId"]));
        let document = Document { loader: loader.clone(), blank: is_blank(text(&frame["url"])), owned };
        self.replace(text(&frame["id"]), document).is_some_and(|old| old.owned && !old.blank && old.loader != loader)
    }

    /// A frame was removed, or moved to another process.
    pub fn detach(&mut self, frame_id: &str, swapped: bool) -> Option<Cause> {
        let document = self.by_frame.remove(frame_id).or_else(|| self.unknown()).filter(|document| document.owned)?;
        if !swapped {
            return Some(Cause::Closed);
        }
        self.add(frame_id, "", true);
        (!document.blank).then_some(Cause::Unloaded)
    }

    pub fn keep_only(&mut self, frame_id: &str) {
        self.by_frame.retain(|id, _| id == frame_id);
        self.overflowed = false;
    }

    fn replace(&mut self, frame_id: &str, document: Document) -> Option<Document> {
        let is_known = self.by_frame.contains_key(frame_id);
        if is_known || self.by_frame.len() < MAX_FRAMES {
            return self.by_frame.insert(frame_id.into(), document).or_else(|| self.unknown());
        }
        self.overflowed = true;
        self.unknown()
    }

    fn unknown(&self) -> Option<Document> {
        self.overflowed.then(|| Document { owned: true, ..Document::default() })
    }
}
