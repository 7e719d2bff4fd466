//! One window's contents: its caps, its records and its coverage.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::claim::{Circumstances, DeviceClaim};
use super::confinement::{Attribution, Confinement, has_unattributed, is_resend_of};
use super::finishing::Finish;
use super::hiding::{hide_around_records, hide_in_record};
use super::messages::{Messages, Room, SocketMessage};
use super::origins::Origins;
use super::relations::{Related, Relation, Relations, in_order_of_time, number_targets};
use super::size::shrink;
use super::sockets::Sockets;
use super::timeline::Timeline;
use super::{Delivery, Mark};
use crate::Limits;
use crate::cdp::Product;
use crate::clock::millis_between;
use crate::content::canary::{HiddenValues, Scrubber};
use crate::coverage::{Cause, Coverage, LogFailure, Notice, OpenGap, RecentUnloads};
use crate::message::{Globs, RedactedRequest, Unreadable, View, WindowSet};
use crate::stats::Progress;
use crate::summary::{Counts, Record, SCHEMA_VERSION, Scope, Summary, TypedField};
use crate::window_spec::WindowSpec;

pub struct WindowContents {
    claim: DeviceClaim,
    spec: WindowSpec,
    confinement: Option<Confinement>,
    scope: Scope,
    slot: WindowSet,
    view: View,
    start: Instant,
    started_at_epoch: Duration,
    max_requests: u64,
    max_duration_ms: u64,
    /// An estimate, which bounds its memory. The summary is cut to its exact limit at the end.
    bytes_left: usize,
    max_bytes: usize,
    records: Vec<Arc<RedactedRequest>>,
    relations: Relations,
    filtered: u64,
    dropped: u64,
    uninspectable: u64,
    sockets: Sockets,
    messages: Messages,
    /// The socket messages in which a typed value may still be found, each with the entry that stands for it.
    awaiting_search: VecDeque<(SocketMessage, Option<usize>)>,
    timeline: Timeline,
    pub visit: Finish,
    pub coverage: Coverage,
    pub unloads: RecentUnloads,
    pub product: Option<Product>,
    pub shows_as_robot: bool,
    has_intercepted_a_navigation: bool,
    has_ended_by_time: bool,
    pub globs: Globs,
    /// Its own canaries, and those of every window that was open beside it.
    pub hidden: HiddenValues,
    pub progress: Arc<Progress>,
}

impl WindowContents {
    /// `start` is now, on both clocks.
    pub fn new(spec: WindowSpec, slot: usize, claim: DeviceClaim, limits: &Limits, start: (Instant, Duration)) -> Self {
        let view = View::new(&spec, slot);
        let scope = claim.scope_of(&spec, &view.type_paths, &view.protocols);
        let confinement = spec.restriction.as_ref().and_then(Confinement::of);
        let mut coverage = Coverage::new(start.0, spec.ignore_unload, claim.has_witness);
        coverage.context = confinement.as_ref().map(|confinement| confinement.context);
        Self {
            confinement,
            slot: 1 << slot,
            view,
            start: start.0,
            started_at_epoch: start.1,
            max_requests: spec.max_requests.unwrap_or(limits.default_max_requests),
            max_duration_ms: spec.max_duration_ms.unwrap_or(limits.default_max_duration_ms),
            bytes_left: limits.max_summary_bytes,
            max_bytes: limits.max_summary_bytes,
            records: Vec::new(),
            relations: Relations::default(),
            filtered: 0,
            dropped: 0,
            uninspectable: 0,
            sockets: Sockets::default(),
            messages: Messages::default(),
            awaiting_search: VecDeque::new(),
            timeline: Timeline::within(limits.max_summary_bytes),
            visit: Finish::default(),
            coverage,
            claim,
            unloads: RecentUnloads::default(),
            product: None,
            shows_as_robot: false,
            has_intercepted_a_navigation: false,
            has_ended_by_time: false,
            globs: Globs::default(),
            hidden: HiddenValues::default(),
            progress: Arc::new(Progress::new(spec.fast_forward(), start.0 + limits.max_duration_of(&spec))),
            scope,
            spec,
        }
    }

    pub fn id(&self) -> &str {
        &self.spec.id
    }

    pub fn max_duration(&self) -> Duration {
        Duration::from_millis(self.max_duration_ms)
    }

    pub fn handle_delivery(&mut self, delivery: &Delivery) {
        match self.confinement.as_mut().map(|confinement| confinement.attribute(delivery, &self.coverage)) {
            None | Some(Attribution::Own) => self.admit_all(delivery),
            Some(Attribution::Foreign) => return,
            Some(Attribution::Unknown) => self.admit_what_is_surely_own(delivery),
        }
        for notice in &delivery.notices {
            if matches!(notice, Notice::Gap(gap) | Notice::Loss(gap) if !self.visit.is_taken(gap.from)) {
                continue;
            }
            if let Notice::TabClosed(context) = notice
                && self.confinement.as_ref().is_none_or(|own| *context == Some(own.context))
            {
                self.visit.handle_closed_tab();
            }
            if let Notice::Product(product) = notice {
                self.product = Some(product.clone());
            }
            self.has_intercepted_a_navigation |= matches!(notice, Notice::NavigationIntercepted);
            self.has_ended_by_time |= matches!(notice, Notice::EndedByTime);
            self.shows_as_robot |= matches!(notice, Notice::ShowsAsRobot);
            self.unloads.handle_notice(notice);
            self.coverage.handle_notice(notice.clone());
        }
        self.progress.kept.store(self.records.len() as u64, Relaxed);
        self.progress.filtered.store(self.filtered, Relaxed);
        self.progress.dropped.store(self.dropped, Relaxed);
        self.progress.set_fullness(self.fullness());
    }

    /// The share that is used of the cap that is nearest. A window that is past one has nothing more to lose.
    fn fullness(&self) -> f64 {
        if self.dropped > 0 {
            return 0.0;
        }
        let (messages, message_bytes) = self.messages.size();
        let entries = self.records.len().max(messages) as f64 / self.max_requests as f64;
        entries.max((self.max_bytes - self.bytes_left + message_bytes) as f64 / self.max_bytes as f64)
    }

    fn admit_all(&mut self, delivery: &Delivery) {
        if delivery.requests > 0 {
            self.coverage.handle_activity();
        }
        self.filtered += delivery.requests;
        for (windows, record) in &delivery.records {
            if windows & self.slot != 0 && (!record.is_witnessed() || self.coverage.claims(record.at)) {
                self.filtered -= 1;
                self.admit(record, record);
            }
        }
        for related in &delivery.related {
            self.admit_related(related);
        }
        for (key, host) in &delivery.socket_messages {
            self.sockets.count_message(*key, host.as_ref());
        }
        if self.spec.reads_content() {
            self.admit_messages(delivery);
        }
    }

    /// The gap spans the window, so that it tells neither when nor how often another context may have sent.
    fn admit_what_is_surely_own(&mut self, delivery: &Delivery) {
        if has_unattributed(delivery, &self.records, &self.coverage) {
            self.coverage.open(OpenGap::between(
                Cause::Unattributed,
                None,
                self.start,
                self.start + self.max_duration(),
            ));
        }
        for related in &delivery.related {
            if is_resend_of(&self.records, related) {
                self.admit_related(related);
            }
        }
    }

    fn admit_messages(&mut self, delivery: &Delivery) {
        let room = Room { entries: self.max_requests, bytes: self.bytes_left };
        for message in &delivery.messages {
            if message.windows & self.slot != 0
                && self.visit.is_taken(message.record.at)
                && (!message.record.is_witnessed() || self.coverage.claims(message.record.at))
            {
                let entry = self.messages.add(self.show_message(message), room);
                // Only what is held can change, so the bound on that is also the bound on this queue.
                let search = self.view.late_search_of(&message.record);
                if search.is_pending || search.changes_the_record {
                    self.awaiting_search.push_back((message.clone(), entry));
                }
            }
        }
        self.take_in_late_finds(false);
        if let Some(message) = delivery.message_of_unload.as_ref().filter(|message| message.windows & self.slot != 0) {
            self.messages.note_unload(self.show_message(message));
        }
    }

    /// Lists a socket message anew if more was found in it. Until the end, that waits until it is no longer held.
    fn take_in_late_finds(&mut self, is_ending: bool) {
        let room = Room { entries: self.max_requests, bytes: self.bytes_left };
        while let Some((message, entry)) = self.awaiting_search.front() {
            let search = self.view.late_search_of(&message.record);
            if search.is_pending && !is_ending {
                return;
            }
            if search.changes_the_record {
                self.messages.replace(*entry, self.show_message(message), room);
            }
            self.awaiting_search.pop_front();
        }
    }

    /// A restricted window hides only secrets, since a value that came back hidden would confirm a guess at it.
    pub fn hide(&mut self, values: &[String]) {
        if self.spec.restriction.is_none() {
            self.hidden.add(values);
        }
    }

    pub fn note_typed(&mut self, fields: Vec<TypedField>) {
        if let Some(typed) = &mut self.scope.typed {
            *typed = fields;
        }
    }

    fn show_message(&self, SocketMessage { record, bytes, .. }: &SocketMessage) -> Record {
        let mut shown = self.view.show(record, self.start);
        self.visit.mark(&mut shown, record.at, self.start);
        let node = self.timeline.node_at(shown.elapsed_ms).map(Into::into);
        // Sizes decide which messages are folded into one, and would so tell the length of a secret.
        Record { bytes: bytes.filter(|_| self.spec.restriction.is_none()), node, ..shown }
    }

    fn admit_related(&mut self, Related { windows, record, relation, original }: &Related) {
        let place = self.records.len();
        match (self.records.iter().rposition(|kept| Arc::ptr_eq(kept, original)), relation) {
            (Some(index), Relation::Repeats) => {
                self.admit(record, original);
                self.relations.repeats.extend((self.records.len() > place).then_some((place, index)));
            }
            (Some(index), Relation::Rewrites) => match self.bytes_left.checked_sub(View::default().weight_of(record)) {
                Some(bytes_left) => {
                    self.bytes_left = bytes_left;
                    let third_party = self.view.is_third_party(record);
                    self.relations
                        .rewrites
                        .push((index, Record { third_party, ..View::default().show(record, self.start) }));
                }
                None => self.refuse(Cause::MaxBytes, record.at),
            },
            (None, _) if windows & self.slot != 0 && self.coverage.claims(record.at) => self.admit(record, record),
            (None, _) => {}
        }
    }

    /// Keeps `record`, which has the body of `with_body`, if every cap allows it. A refused record is counted and opens
    /// a gap.
    fn admit(&mut self, record: &Arc<RedactedRequest>, with_body: &RedactedRequest) {
        if !self.visit.is_taken(record.at) {
            return;
        }
        if self.records.len() as u64 >= self.max_requests {
            return self.refuse(Cause::MaxRequests, record.at);
        }
        let Some(bytes_left) = self.bytes_left.checked_sub(self.view.weight_of(with_body)) else {
            return self.refuse(Cause::MaxBytes, record.at);
        };
        self.bytes_left = bytes_left;
        self.records.push(record.clone());
        if record.is_witnessed()
            && let Some(log) = &mut self.coverage.log
        {
            log.added += 1;
        }
        if let Some(why) = self.view.uninspectable(with_body) {
            self.count_uninspectable(why, record.at);
        }
    }

    fn count_uninspectable(&mut self, why: Unreadable, at: Instant) {
        self.uninspectable += 1;
        if !self.spec.spans_a_run && !self.spec.fields_are_implied {
            self.coverage.open(OpenGap::new(Cause::Body(why), None, at));
        }
    }

    /// Only a request's outcome tells that it had a body which the device kept quiet about.
    fn count_hidden_bodies(&mut self) {
        if !self.spec.body_json_fields.is_empty() {
            let hidden: Vec<_> =
                self.records.iter().filter(|kept| kept.may_hide_a_body()).map(|kept| kept.at).collect();
            for at in hidden {
                self.count_uninspectable(Unreadable::Streamed, at);
            }
        }
    }

    fn refuse(&mut self, cap: Cause, at: Instant) {
        self.dropped += 1;
        self.coverage.open(OpenGap::new(cap, None, at));
    }

    pub fn mark(&mut self, mark: Mark, now: Instant) {
        if self.spec.spans_a_run {
            self.timeline.mark(mark, millis_between(self.start, now), self.records.len(), &mut self.bytes_left);
        }
    }

    pub fn stop_taking(&mut self, now: Instant) {
        self.visit.handle_act(now);
        self.progress.has_stopped.store(!self.visit.is_taken(now), Relaxed);
    }

    pub fn expire(mut self, now: Instant) -> Summary {
        self.coverage.open(OpenGap::new(Cause::MaxDuration, None, now));
        if let Some(log) = &mut self.coverage.log {
            log.fail(LogFailure::Expired);
        }
        self.finish(now)
    }

    fn hide_canaries(&mut self, requests: &mut [Record], scrubber: &Scrubber) {
        for (index, request) in requests.iter_mut().enumerate() {
            let kept = &self.records[index];
            if hide_in_record(request, scrubber, &self.spec.searched_types).lost_a_field
                && self.view.uninspectable(kept).is_none()
            {
                self.count_uninspectable(Unreadable::UnsafeValue, kept.at);
            }
        }
    }

    pub fn finish(mut self, now: Instant) -> Summary {
        self.take_in_late_finds(true);
        let mut requests: Vec<_> = self.records.iter().map(|record| self.view.show(record, self.start)).collect();
        for (index, request) in requests.iter_mut().enumerate() {
            let node = if request.source.is_some() {
                self.timeline.node_at(request.elapsed_ms)
            } else {
                self.timeline.node_of(index)
            };
            request.node = node.map(Into::into);
            self.visit.mark(request, self.records[index].at, self.start);
        }
        let origins = if self.spec.origins { Origins::of(&self.records, &mut requests) } else { Origins::default() };
        std::mem::take(&mut self.relations).apply(&self.records, &mut requests);
        self.count_hidden_bodies();
        let scrubber = self.hidden.scrubber();
        self.hide_canaries(&mut requests, &scrubber);
        let type_field = &scrubber.scrub(self.spec.type_path());
        let with_body = self.records.iter().zip(&requests).filter(|(kept, _)| kept.has_body);
        let untyped = with_body.filter(|(_, shown)| shown.types(type_field).contains(&None)).count();
        // The witness adds its records late.
        let requests = in_order_of_time(requests);
        let counts = Counts::of(&requests, type_field);
        self.scope.began_a_visit = self.coverage.has_begun_a_visit;
        let verdict = self.coverage.finish(now);
        self.scope.browser = self.product.as_ref().map(Product::to_string);
        self.scope.unmatched_globs = self.globs.unmatched();
        self.scope.witnessed = verdict.is_witnessed;
        self.scope.fast_forward_ms = self.visit.ran_ms;
        self.scope.cut_short = self.visit.cut_short();
        let has_unbroken_log =
            verdict.is_witnessed && verdict.witness.as_ref().is_some_and(|witness| witness.blind_intervals.is_empty());
        self.scope.not_covered = self.claim.not_covered_in(&Circumstances {
            has_unbroken_log,
            is_finished: self.visit.is_whole(),
            has_fired_alarms: self.visit.has_fired_alarms,
            ignores_unloads: self.spec.ignore_unload,
            reads_content: self.spec.reads_content(),
            shows_as_robot: self.shows_as_robot,
            has_canaries: self.spec.has_canaries(),
            reads_socket_messages: self.spec.reads_socket_messages(),
            has_intercepted_a_navigation: self.has_intercepted_a_navigation,
            has_ended_by_time: self.has_ended_by_time,
            // Another context's unload must make no difference.
            is_near_an_unload: self.confinement.is_some() || self.unloads.may_matter(self.start, has_unbroken_log),
        });
        let room = Room { entries: self.max_requests, bytes: self.bytes_left };
        let (messages, dropped_messages) = self.messages.finish(&verdict.gaps, room, &scrubber);
        let started_at_epoch_ms = self.started_at_epoch.as_millis() as u64;
        let mut summary = Summary {
            schema_version: SCHEMA_VERSION,
            id: self.spec.id,
            status: verdict.status,
            started_at_epoch_ms,
            ended_at_epoch_ms: started_at_epoch_ms + millis_between(self.start, now),
            max_duration_ms: self.max_duration_ms,
            reconnects: verdict.losses,
            dropped_requests: self.dropped,
            unavailable_reasons: verdict.unavailable_reasons,
            coverage_gap_reasons: verdict.gap_reasons,
            uninspectable_body_requests: self.uninspectable,
            projected_body_fields: self.spec.body_json_fields,
            total_requests: requests.len() as u64,
            requests_by_method: counts.by_method,
            requests_by_host: counts.by_host,
            requests_by_type: counts.by_type,
            requests,
            messages,
            dropped_messages,
            untyped_body_requests: Some(untyped as u64),
            gaps: verdict.gaps,
            sockets: self.sockets.into_list(),
            origins: origins.origins,
            scripts: origins.scripts,
            scope: Some(self.scope),
            witness: verdict.witness,
            dropped_node_events: self.timeline.dropped(),
            node_events: self.spec.spans_a_run.then(|| self.timeline.into_events()),
        };
        number_targets(summary.requests.iter_mut().chain(&mut summary.messages));
        hide_around_records(&mut summary, &scrubber);
        shrink(summary, self.max_bytes)
    }
}
