//! The documents in one target, followed far enough to know when one goes away.
//!
//! Chromium does not report what a document sends as it unloads, so each one that goes is a gap.

use compact_str::CompactString;
use foldhash::HashMap;
use serde_json::Value;

use super::source::text;
use crate::cdp::hash;
use crate::coverage::Cause;
use crate::ownership::is_blank;

/// Past this many frames, any frame that is not known counts as one with an owned document.
const MAX_FRAMES: usize = 1_024;

/// Whether a script can have given a document something to send as it goes.
#[derive(Clone, Copy, Default, PartialEq)]
enum Scripts {
    /// A fresh tab, or a frame that waits for its `src`. What the latter sends on its way out is reported.
    None,
    /// A new popup's first document, which its opener can write to. `open('')` replaces it at once with a blank one.
    OfOpener,
    /// A tab that was born at the URL with this hash, and is not held. If another commits first, that one may have run.
    BornAt(u64),
    #[default]
    Possible,
}

#[derive(Clone, Default)]
struct Document {
    loader: CompactString,
    scripts: Scripts,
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
    is_in_reach_of_opener: bool,
    pub navigation: Navigation,
}

impl Documents {
    /// The first document of a target. `url` is empty if the target is new.
    pub fn add_top(&mut self, frame_id: &str, url: &str, owned: bool, is_in_reach_of_opener: bool) {
        self.is_in_reach_of_opener = is_in_reach_of_opener;
        let scripts =
            if is_in_reach_of_opener && url.is_empty() { Scripts::OfOpener } else { self.scripts_at(url, true) };
        self.replace(frame_id, Document { loader: CompactString::default(), scripts, owned });
    }

    pub fn note_born_at(&mut self, frame_id: &str, url: &str) {
        if let Some(document) = self.by_frame.get_mut(frame_id).filter(|document| document.scripts == Scripts::None) {
            document.scripts = Scripts::BornAt(hash_without_fragment(url));
        }
    }

    /// A frame that has no document of its own yet.
    pub fn add_empty(&mut self, frame_id: &str, owned: bool) {
        self.replace(frame_id, Document { loader: CompactString::default(), scripts: Scripts::None, owned });
    }

    /// The document was written to, or was given a frame.
    pub fn note_written(&mut self, frame_id: &str) {
        if let Some(document) = self.by_frame.get_mut(frame_id) {
            document.scripts = Scripts::Possible;
        }
    }

    /// Takes in a CDP `FrameTree`.
    pub fn add_tree(&mut self, tree: &Value, owned: bool, is_top: bool) {
        let (id, url) = (text(&tree["frame"]["id"]), text(&tree["frame"]["url"]));
        let children = tree["childFrames"].as_array().map_or(&[][..], Vec::as_slice);
        let scripts = match self.by_frame.get(id) {
            _ if !children.is_empty() => Scripts::Possible,
            // It is still blank, so no document has run before the one that commits next.
            Some(Document { scripts: Scripts::BornAt(_), .. }) if is_blank(url) => Scripts::None,
            Some(known) if is_top && is_blank(url) => known.scripts,
            _ => self.scripts_at(url, is_top),
        };
        self.replace(id, Document { loader: text(&tree["frame"]["loaderId"]).into(), scripts, owned });
        children.iter().for_each(|child| self.add_tree(child, owned, false));
    }

    /// Takes in the CDP `Frame` of a new document, and says whether an owned one with scripts made way for it.
    pub fn navigate(&mut self, frame: &Value, owned: bool, is_top: bool) -> bool {
        let (loader, url) = (CompactString::from(text(&frame["loaderId"])), text(&frame["url"]));
        let document = Document { loader: loader.clone(), scripts: self.scripts_at(url, is_top), owned };
        let had_scripts = |old: &Document| match old.scripts {
            Scripts::None => false,
            Scripts::OfOpener => !is_blank(url),
            Scripts::BornAt(first) => first != hash_without_fragment(url),
            Scripts::Possible => old.loader != loader,
        };
        self.replace(text(&frame["id"]), document).is_some_and(|old| old.owned && had_scripts(&old))
    }

    /// A blank document is in reach of its parent or its opener.
    fn scripts_at(&self, url: &str, is_top: bool) -> Scripts {
        let is_in_reach = if is_top { self.is_in_reach_of_opener } else { url.starts_with("about:") };
        if is_in_reach || !is_blank(url) { Scripts::Possible } else { Scripts::None }
    }

    /// A frame was removed, or moved to another process.
    pub fn detach(&mut self, frame_id: &str, swapped: bool) -> Option<Cause> {
        let document = self.by_frame.remove(frame_id).or_else(|| self.unknown()).filter(|document| document.owned)?;
        if !swapped {
            return Some(Cause::Closed);
        }
        self.add_empty(frame_id, true);
        (document.scripts != Scripts::None).then_some(Cause::Unloaded)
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

fn hash_without_fragment(url: &str) -> u64 {
    hash(url.split('#').next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn tab_born_at_one_url_has_unloaded_it_if_another_commits_first() {
        for (committed, has_unloaded) in [("https://a.test/", false), ("https://a.test/next", true)] {
            let mut documents = Documents::default();
            documents.add_top("T", "", true, false);
            documents.note_born_at("T", "https://a.test/#top");
            let frame = json!({"id": "T", "loaderId": "L", "url": committed});
            assert_eq!(documents.navigate(&frame, true, true), has_unloaded);
        }
    }
}
