//! A device's windows, from the moment that one is asked for until its summary is taken.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use actix::{Actor, Addr};
use tokio::sync::oneshot;

use super::gaps::RecentGaps;
use crate::cdp::Product;
use crate::containment::contain;
use crate::content::canary::Named;
use crate::coverage::{Cause, Notice, OpenGap, Presence, RecentUnloads};
use crate::message::{Canaries, RequestReader};
use crate::restriction::ContextId;
use crate::session::PayloadsWanted;
use crate::stats::SharedCounters;
use crate::summary::Summary;
use crate::window::{Delivery, DeviceClaim, Finishing, Labels, Update, Window, WindowContents, window_not_open};
use crate::{Limits, WindowError, WindowSpec, clock};

/// Windows that closed themselves and wait for an end. One more pushes out the oldest.
const MAX_EXPIRED: usize = 16;

struct Open {
    labels: Labels,
    window: Addr<Window>,
    started: Instant,
    expires: Instant,
}

/// A window that has not been ended.
pub struct WindowState {
    pub has_expired: bool,
    /// One of its `canaries_later` that has no value.
    pub awaited: Option<String>,
}

pub struct Windows {
    pub reader: RequestReader,
    pub payloads_wanted: PayloadsWanted,
    /// The windows whose start is waiting for its barrier.
    reserved: Vec<Labels>,
    open: Vec<Option<Open>>,
    expired: VecDeque<Open>,
    presence: Presence,
    product: Option<Product>,
    shows_as_robot: bool,
    pub recent_gaps: RecentGaps,
    unloads: RecentUnloads,
    claim: DeviceClaim,
    limits: Limits,
    counters: SharedCounters,
}

impl Windows {
    pub fn new(claim: DeviceClaim, limits: Limits, counters: SharedCounters) -> Self {
        Self {
            reader: RequestReader::default(),
            payloads_wanted: PayloadsWanted::default(),
            reserved: Vec::new(),
            open: (0..limits.max_open_windows).map(|_| None).collect(),
            expired: VecDeque::new(),
            presence: Presence::Unreachable("the device did not answer in time".into()),
            product: None,
            shows_as_robot: false,
            recent_gaps: RecentGaps::default(),
            unloads: RecentUnloads::default(),
            claim,
            limits,
            counters,
        }
    }

    fn slot_of(&self, id: &str) -> Option<usize> {
        self.open.iter().position(|slot| slot.as_ref().is_some_and(|open| open.labels.id == id))
    }

    fn unended(&self) -> impl Iterator<Item = &Open> {
        self.open.iter().flatten().chain(&self.expired)
    }

    pub fn reserve(&mut self, labels: Labels) -> Result<(), WindowError> {
        let others: Vec<_> = self.open.iter().flatten().map(|open| &open.labels).chain(&self.reserved).collect();
        if others.iter().any(|other| other.id == labels.id) {
            return Err(WindowError::AlreadyOpen { id: labels.id });
        }
        if others.len() >= self.open.len() {
            return Err(WindowError::TooMany { limit: self.open.len() });
        }
        labels.check_beside(&others)?;
        // The pages report their fields before the window opens, and the secrets among them must be known by then.
        if labels.restriction.is_some() {
            self.reader.canaries.restriction.clone_from(&labels.restriction);
        }
        self.reserved.push(labels);
        Ok(())
    }

    pub fn release(&mut self, id: &str) {
        self.reserved.retain(|reserved| reserved.id != id);
    }

    /// Opens a window that was reserved, with the gaps from its barrier.
    pub fn open(&mut self, spec: WindowSpec, gaps: Vec<OpenGap>, now: Instant) {
        let Some(slot) = self.open.iter().position(Option::is_none) else { return };
        let labels = Labels::of(&spec);
        let Labels { id, canaries, .. } = &labels;
        self.take_expired(id);
        self.reader.add(slot, &spec);
        self.payloads_wanted.set(&self.reader);
        let mut contents = WindowContents::new(spec, slot, self.claim, &self.limits, (now, clock::since_epoch()));
        contents.hidden.add(canaries.iter());
        for open in self.open.iter().flatten() {
            contents.hidden.add(open.labels.canaries.iter());
            if !canaries.is_empty() {
                open.window.do_send(Update::Hide(canaries.clone()));
            }
        }
        contents.unloads = self.unloads;
        contents.product = self.product.clone();
        contents.shows_as_robot = self.shows_as_robot;
        contents.globs = self.reader.globs_of(slot);
        contents.coverage.handle_notice(Notice::Presence(self.presence.clone(), now));
        for gap in gaps.into_iter().chain(self.recent_gaps.latest.iter().copied().filter(|gap| gap.deadline() > now)) {
            contents.coverage.open(gap);
        }
        self.counters.lock().open_windows.push((id.clone(), contents.progress.clone()));
        let expires = now + contents.max_duration();
        self.open[slot] = Some(Open { labels, window: Window::new(contents).start(), started: now, expires });
    }

    /// A window that is starting counts too, since the pages then report what their fields hold.
    fn has_any(&self, test: impl Fn(&Labels) -> bool) -> bool {
        self.open.iter().flatten().map(|open| &open.labels).chain(&self.reserved).any(test)
    }

    /// Takes in the values of a window's `canaries_later`, which every open window then hides.
    pub fn give_canaries(&mut self, id: &str, given: &Named) -> Result<(), WindowError> {
        let slot = self.slot_of(id);
        let own = self.open.iter_mut().flatten().chain(&mut self.expired).find(|it| it.labels.id == id);
        own.ok_or_else(|| window_not_open(id))?.labels.give(given)?;
        if let Some(slot) = slot {
            self.reader.canaries.give(1 << slot, given);
        }
        let values: Arc<[String]> = given.iter().map(|(_, value)| value.into()).collect();
        for beside in self.unended() {
            beside.window.do_send(Update::Hide(values.clone()));
        }
        Ok(())
    }

    pub fn handle_typing(&mut self, report: &str, context: Option<ContextId>) {
        if self.has_any(|labels| labels.follows_typing) {
            self.with_canaries(|canaries| {
                canaries.handle_typing(report, context);
                canaries.make_room();
            });
        }
    }

    /// A search that panics is a gap in every open window, and what was held for it is given up.
    fn with_canaries<T>(&mut self, step: impl FnOnce(&mut Canaries) -> T) -> Option<T> {
        let result = contain("search", || step(&mut self.reader.canaries));
        if result.is_none() {
            self.reader.canaries.forget_held();
            self.notify(Notice::Gap(OpenGap::new(Cause::ActorPanicked, None, clock::now())));
        }
        result
    }

    pub fn state_of(&self, id: &str) -> Option<WindowState> {
        let own = self.unended().find(|it| it.labels.id == id)?;
        Some(WindowState { has_expired: self.slot_of(id).is_none(), awaited: own.labels.awaited.first().cloned() })
    }

    pub fn notify(&mut self, notice: Notice) {
        self.deliver(Delivery { notices: vec![notice], ..Delivery::default() });
    }

    pub fn deliver(&mut self, delivery: Delivery) {
        for notice in &delivery.notices {
            self.unloads.handle_notice(notice);
            self.recent_gaps.handle_notice(notice);
            match notice {
                Notice::Presence(presence, _) => self.presence = presence.clone(),
                Notice::ShowsAsRobot => self.shows_as_robot = true,
                Notice::Product(product) => self.product = Some(product.clone()),
                _ => {}
            }
        }
        self.with_canaries(Canaries::make_room);
        if !delivery.is_empty() {
            let delivery = Arc::new(delivery);
            self.open.iter().flatten().for_each(|open| open.window.do_send(Update::Deliver(delivery.clone())));
        }
    }

    pub fn tell(&self, id: &str, update: Update) {
        if let Some(open) = self.open.iter().flatten().find(|open| open.labels.id == id) {
            open.window.do_send(update);
        }
    }

    /// A visit is finished in the window with this id. That is nothing to a window of another browser context.
    pub fn note_finishing(&self, id: &str, step: Finishing, at: Instant) {
        let context = self.open.iter().flatten().find(|open| open.labels.id == id).and_then(|open| open.labels.context);
        for open in self.open.iter().flatten().filter(|open| open.labels.context == context) {
            open.window.do_send(Update::Finishing(step, at));
        }
    }

    pub fn next_expiry(&self) -> Option<Instant> {
        self.open.iter().flatten().map(|open| open.expires).min()
    }

    /// Closes the windows whose time was up at `now`.
    pub fn expire(&mut self, now: Instant) {
        for slot in 0..self.open.len() {
            if self.open[slot].as_ref().is_some_and(|open| open.expires <= now)
                && let Some(open) = self.free(slot)
            {
                open.window.do_send(Update::Expire(open.expires));
                self.expired.push_back(open);
                if self.expired.len() > MAX_EXPIRED
                    && let Some(oldest) = self.expired.pop_front()
                {
                    self.part_with(&oldest);
                }
            }
        }
    }

    /// Ends a window with the gaps from its barrier. The receiver gives the summary.
    pub fn end(&mut self, id: &str, gaps: Vec<OpenGap>, now: Instant) -> Option<oneshot::Receiver<Summary>> {
        let window = match self.slot_of(id) {
            Some(slot) => self.free(slot).inspect(|ended| self.part_with(ended))?.window,
            None => self.take_expired(id)?.window,
        };
        let notices = gaps.into_iter().map(Notice::Gap).collect();
        window.do_send(Update::Deliver(Arc::new(Delivery { notices, ..Delivery::default() })));
        let (reply, summary) = oneshot::channel();
        window.do_send(Update::End(now, reply));
        Some(summary)
    }

    fn take_expired(&mut self, id: &str) -> Option<Open> {
        let place = self.expired.iter().position(|expired| expired.labels.id == id)?;
        self.expired.remove(place).inspect(|expired| self.part_with(expired))
    }

    /// A window that goes will give no more values, and will hear of none. If it was open at the same time as another,
    /// each could hold a value that the other still awaits.
    fn part_with(&self, going: &Open) {
        for other in self.unended().filter(|other| other.started < going.expires && going.started < other.expires) {
            for (awaiting, beside) in [(going, other), (other, going)] {
                if !awaiting.labels.awaited.is_empty() {
                    beside.window.do_send(Update::HideEverything);
                }
            }
        }
    }

    fn free(&mut self, slot: usize) -> Option<Open> {
        let holds_messages = |labels: &Labels| labels.holds_messages;
        let followed = if self.has_any(holds_messages) { self.with_canaries(Canaries::search_held) } else { None };
        let open = self.open[slot].take()?;
        if let Some(followed) = followed {
            // The windows that stay open must hide these too, though they may be forgotten by then.
            let values = followed.values_to_hide();
            for beside in self.open.iter().flatten().chain([&open]) {
                beside.window.do_send(Update::Hide(values.clone()));
            }
            open.window.do_send(Update::Typed(followed.fields_in(open.labels.context)));
        }
        if !self.has_any(holds_messages) {
            self.reader.canaries.forget_typed();
        }
        self.reader.remove(slot);
        self.payloads_wanted.set(&self.reader);
        self.counters.lock().open_windows.retain(|(id, _)| *id != open.labels.id);
        Some(open)
    }
}
