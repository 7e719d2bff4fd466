//! Searches each message once for the canaries of all windows.

mod findings;
mod headers;

use std::sync::Arc;

use findings::Hit;
pub use findings::{Findings, Part, late_bytes};
pub use headers::Header;

use super::content::{Decoded, Plan};
use super::decode::{Tree, from_base64};
use super::{RawRequest, Unreadable, WindowSet};
use crate::WindowSpec;
use crate::canary::{Finder, Found, Overrun, Search};
use crate::compression::Compression;

const MAX_WRAPPINGS: u8 = 4;
/// A canary that is in more elements than this is listed once, for the message as a whole.
const MAX_ELEMENTS: usize = 256;

struct Watcher {
    window: WindowSet,
    plan: Plan,
    /// Names and values.
    canaries: Vec<(Arc<str>, String)>,
}

/// It holds the values, so it has no `Debug`.
#[derive(Default)]
pub struct Canaries {
    pub windows: WindowSet,
    watchers: Vec<Watcher>,
    /// Sorted, and each only once.
    values: Vec<String>,
    finder: Option<Finder>,
}

impl Canaries {
    pub fn add(&mut self, window: WindowSet, spec: &WindowSpec) {
        if !spec.canaries.is_empty() {
            let canaries = spec.canaries.iter().map(|(name, value)| (name.into(), value.into())).collect();
            self.watchers.push(Watcher { window, plan: Plan::of(spec), canaries });
            self.prepare();
        }
    }

    pub fn remove(&mut self, window: WindowSet) {
        if self.windows & window != 0 {
            self.watchers.retain(|watcher| watcher.window != window);
            self.prepare();
        }
    }

    fn prepare(&mut self) {
        self.windows = self.watchers.iter().fold(0, |all, watcher| all | watcher.window);
        self.values = self.watchers.iter().flat_map(|it| &it.canaries).map(|(_, value)| value.clone()).collect();
        self.values.sort();
        self.values.dedup();
        self.finder = (self.windows != 0).then(|| Finder::of(&self.values));
    }

    /// Searches all of a message but its headers.
    pub(super) fn in_message(&self, request: &RawRequest<'_>, query: &str) -> Findings {
        let is_socket_message = request.method == "WS" && !request.url.starts_with("http");
        let mut findings = Findings::new(!is_socket_message);
        if !is_socket_message {
            findings.url = self.in_url(request.method, request.url);
        }
        findings.body = match request.body.content() {
            Some(Ok(bytes)) => self.part(|search, hits| {
                let (found, unread) = in_body(search, bytes, 0);
                self.name(&found, |_| "body", hits);
                if !found.is_empty() {
                    self.find_elements(&Decoded::of(query, Some(Ok(bytes))), hits);
                }
                unread
            }),
            other => Part { unread: other.and_then(Result::err), ..Part::default() },
        };
        findings
    }

    pub fn in_url(&self, method: &str, url: &str) -> Part {
        let sent = url.split('#').next().unwrap_or_default();
        let host = sent.find("://").map_or(0, |at| at + 3);
        let query = sent.find('?').unwrap_or(sent.len());
        let path = sent[..query].get(host..).and_then(|rest| rest.find('/')).map_or(query, |at| host + at);
        self.part(|search, hits| {
            let place = |found: &Found| match found.range.start {
                start if start < path => "host",
                start if start < query => "path",
                _ => "query",
            };
            self.name(&search.find(sent.as_bytes()), place, hits);
            self.name(&search.find(method.as_bytes()), |_| "header", hits);
            None
        })
    }

    /// Runs one search, which may say why it could not read everything.
    fn part(&self, look: impl FnOnce(&mut Search<'_>, &mut Vec<Hit>) -> Option<Unreadable>) -> Part {
        let Some(mut search) = self.finder.as_ref().map(Finder::search) else { return Part::default() };
        let mut hits = Vec::new();
        let unread = look(&mut search, &mut hits);
        let overrun = search.overrun.map(|overrun| match overrun {
            Overrun::Size => Unreadable::TooLargeDecoded,
            Overrun::Depth => Unreadable::TooManyLayers,
        });
        Part { windows: self.windows, hits, unread: overrun.or(unread) }
    }

    /// Gives each find the name that each window has for it. A canary is listed once for each place.
    fn name(&self, found: &[Found], place_of: impl Fn(&Found) -> &'static str, hits: &mut Vec<Hit>) {
        let mut named = Vec::new();
        for (found, place) in found.iter().map(|found| (found, place_of(found))) {
            if named.contains(&(found.canary, place)) {
                continue;
            }
            named.push((found.canary, place));
            for Watcher { window, canaries, .. } in &self.watchers {
                for (name, _) in canaries.iter().filter(|(_, value)| *value == self.values[found.canary]) {
                    let hit = Hit::new(*window, name.clone(), place, found);
                    if !hits.iter().any(|known| known.is_at(&hit)) {
                        hits.push(hit);
                    }
                }
            }
        }
    }

    /// Replaces the hit of a body with one for each element of a batch, if the canary is nowhere else in it.
    fn find_elements(&self, decoded: &Decoded, hits: &mut Vec<Hit>) {
        let Some(mut search) = self.finder.as_ref().map(Finder::search) else { return };
        let Some(texts) = decoded.texts_of_body() else { return };
        let found: Vec<_> =
            texts.flat_map(|(id, text)| search.find(text.as_bytes()).into_iter().map(move |it| (id, it))).collect();
        for Watcher { window, plan, canaries } in self.watchers.iter().filter(|_| search.overrun.is_none()) {
            let Some(elements) = decoded.elements_of_values(plan) else { continue };
            for (name, value) in canaries {
                let own = found.iter().filter(|(_, found)| self.values[found.canary] == *value);
                let mut own: Vec<_> = own.map(|(id, found)| (elements[*id as usize], found)).collect();
                own.sort_by_key(|(element, _)| *element);
                own.dedup_by_key(|(element, _)| *element);
                if own.first().is_some_and(|(element, _)| element.is_some()) && own.len() <= MAX_ELEMENTS {
                    hits.retain(|hit| (hit.window, &hit.name) != (*window, name));
                    let hit = |(element, found)| Hit { element, ..Hit::new(*window, name.clone(), "body", found) };
                    hits.extend(own.into_iter().map(hit));
                }
            }
        }
    }
}

/// What a body has, and why it may have more. Any text is read, but other bytes only in a form that is known.
fn in_body(search: &mut Search<'_>, bytes: &[u8], wrappings: u8) -> (Vec<Found>, Option<Unreadable>) {
    if wrappings > MAX_WRAPPINGS {
        return (search.find(bytes), Some(Unreadable::TooManyLayers));
    }
    let mut unwrap = |compression| match search.inflate(compression, bytes) {
        (inflated, true) => Some(in_body(search, &inflated, wrappings + 1)),
        (_, false) => None,
    };
    if let Some(inside) = Compression::marked_in(bytes).and_then(&mut unwrap) {
        return inside;
    }
    // Text in UTF-16 would pass for UTF-8 but for its zeros.
    let text = str::from_utf8(bytes).ok().filter(|_| memchr::memchr(0, bytes).is_none());
    let may_be_compressed =
        text.is_none() || bytes.iter().take(64).any(|byte| *byte < b'\t' || (14..30).contains(byte));
    let inside = Compression::UNMARKED.into_iter().filter(|_| may_be_compressed).find_map(unwrap);
    let mut found = search.find(bytes);
    if let Some((inner, unread)) = inside {
        found.extend(inner);
        return (found, unread.filter(|_| text.is_none()));
    }
    let Some(text) = text else {
        let why = |why| if why == Unreadable::UnknownText { Unreadable::UnknownBytes } else { why };
        return (found, Tree::default().add_body(bytes).err().map(why));
    };
    // Deflate and Brotli have no mark, so in Base64 they are only found if they are the whole body.
    let bare = text.trim_ascii().trim_matches('"');
    let decoded = Some(bare).filter(|it| !it.starts_with(['{', '['])).and_then(from_base64);
    let inside = decoded.map(|decoded| in_body(search, &decoded, wrappings + 1));
    let (inner, unread) = inside.unwrap_or_default();
    found.extend(inner.into_iter().map(|mut inner| {
        inner.encodings.push("base64");
        inner
    }));
    (found, unread.filter(|why| *why != Unreadable::UnknownBytes))
}
