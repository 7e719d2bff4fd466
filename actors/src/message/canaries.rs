//! The canaries of all windows. A value that is known when a window opens is looked for as each message passes. One that
//! is typed, or made by the app, is known only later, so the messages are also held, and searched for it as a window ends.

use std::sync::Arc;

use parking_lot::Mutex;

use super::WindowSet;
use super::canary_hits::Hits;
use super::guarded_search::GuardedSearch;
use super::held::{Held, Sent};
use super::search::{Header, Watcher};
use super::typed::{Followed, Typed};
use crate::WindowSpec;
use crate::cdp::json::JsonReader;
use crate::content::Decoded;
use crate::content::canary::Named;
use crate::restriction::{ContextId, SharedRestriction};

/// It holds values and raw messages, so it has no `Debug`.
#[derive(Default)]
pub struct Canaries {
    /// The windows whose messages are searched.
    pub windows: WindowSet,
    watchers: Vec<Watcher>,
    search: GuardedSearch,
    /// That of the newest window with one. A device's restricted windows all hide the same secrets.
    pub restriction: Option<SharedRestriction>,
    /// The windows that follow what is typed, each with the browser context that it is confined to.
    following: Vec<(WindowSet, Option<ContextId>)>,
    typed: Typed,
    /// Each window's `canaries_later`, with the values that have come.
    later: Vec<(WindowSet, Arc<str>, Option<String>)>,
    held: Mutex<Held>,
}

impl Canaries {
    pub fn add(&mut self, window: WindowSet, spec: &WindowSpec) {
        if spec.is_searched() {
            let canaries = spec.canaries.iter().map(|(name, value)| (name.into(), value.into())).collect();
            self.watchers.push(Watcher { window, plan: Arc::new(spec.plan()), canaries });
            self.windows |= window;
            self.search = GuardedSearch::new(self.watchers.clone(), self.restriction.as_ref());
        }
        if spec.typed {
            self.following.push((window, spec.context()));
        }
        self.later.extend(spec.canaries_later.iter().map(|name| (window, name.as_str().into(), None)));
    }

    pub fn give(&mut self, window: WindowSet, given: &Named) {
        for (_, name, value) in self.later.iter_mut().filter(|(owner, ..)| *owner == window) {
            if let Some((_, text)) = given.iter().find(|(known, _)| *known == &**name) {
                *value = Some(text.into());
            }
        }
    }

    pub fn remove(&mut self, window: WindowSet) {
        if self.windows & window != 0 {
            self.watchers.retain(|watcher| watcher.window != window);
            self.following.retain(|(following, _)| *following != window);
            self.later.retain(|(owner, ..)| *owner != window);
            self.windows &= !window;
            self.search = GuardedSearch::new(self.watchers.clone(), self.restriction.as_ref());
        }
    }

    /// Takes in what the listener in a page reported.
    pub fn handle_typing(&mut self, report: &str, context: Option<ContextId>) {
        self.typed.handle_report(report, context, self.held.get_mut(), self.restriction.as_ref());
    }

    pub fn forget_held(&mut self) {
        self.held = Mutex::default();
    }

    pub fn forget_typed(&mut self) {
        (self.typed, self.held) = Default::default();
    }

    /// Searches the held messages for all that has been typed or given so far.
    pub fn search_held(&mut self) -> Followed {
        self.search_oldest(usize::MAX)
    }

    /// Lets the oldest messages go if too many are held. A value is typed before it is sent, so no find of one is lost.
    pub fn make_room(&mut self) {
        let surplus = self.held.get_mut().surplus();
        if surplus > 0 {
            self.search_oldest(surplus);
            if self.later.iter().any(|(_, _, value)| value.is_none()) {
                self.held.get_mut().mark_unsearched(surplus);
            }
            self.held.get_mut().release(surplus);
        }
    }

    fn search_oldest(&mut self, count: usize) -> Followed {
        let held = self.held.get_mut();
        let followed = self.typed.followed(held, self.restriction.as_ref());
        let mut watchers = Vec::new();
        for watcher in &self.watchers {
            let context =
                self.following.iter().find(|(window, _)| *window == watcher.window).map(|(_, context)| *context);
            let mut canaries = context.map(|context| followed.canaries_in(context)).unwrap_or_default();
            for (_, name, value) in self.later.iter().filter(|(window, ..)| *window == watcher.window) {
                canaries.extend(value.clone().map(|value| (name.clone(), value)));
            }
            if !canaries.is_empty() {
                watchers.push(Watcher { canaries, ..watcher.clone() });
            }
        }
        if !watchers.is_empty() {
            held.search(count, &GuardedSearch::new(watchers, self.restriction.as_ref()));
        }
        followed
    }

    fn holding(&self, mut hits: Hits, sent: impl FnOnce() -> Sent) -> Hits {
        if !self.following.is_empty() || !self.later.is_empty() {
            self.held.lock().hold(sent(), hits.leave_open());
        }
        hits
    }

    pub fn in_url(&self, method: &str, url: &str) -> Hits {
        self.holding(self.search.run(|it| it.in_url(method, url)), || Sent::Url {
            method: method.into(),
            url: url.into(),
        })
    }

    /// `decoded` is what `query` and `body` gave.
    pub(super) fn in_body(&self, decoded: &Decoded, query: &str, body: Option<&[u8]>) -> Hits {
        let hits = self.search.run(|it| it.in_body(decoded));
        let Some(body) = body else { return hits };
        self.holding(hits, || Sent::Body { query: query.into(), body: body.into() })
    }

    /// `object` is the source text of CDP's headers.
    pub fn in_reported_headers(&self, object: &str) -> Hits {
        let mut headers: Vec<Header<'_>> = Vec::new();
        let read = JsonReader::new(object).object(|name, value| {
            let source = value.raw()?;
            let text = JsonReader::new(source).string().map_or(source.into(), |text| text.decode());
            headers.push((name.to_owned().into(), Some(text)));
            Ok(())
        });
        if read.is_err() {
            headers.push(("".into(), None));
        }
        self.in_headers(headers)
    }

    pub fn in_headers<'a>(&self, headers: impl IntoIterator<Item = Header<'a>>) -> Hits {
        let headers = Vec::from_iter(headers);
        let owned = |(name, value): Header<'a>| (name.into_owned().into(), value.map(|it| it.into_owned().into()));
        self.holding(self.search.run(|it| it.in_headers(&headers)), || {
            Sent::Headers(headers.into_iter().map(owned).collect())
        })
    }
}
