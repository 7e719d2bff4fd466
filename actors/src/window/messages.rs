//! What was sent on WebSockets in a window that reads content.

use std::sync::Arc;

use super::hiding::hide_in_record;
use crate::canary::Scrubber;
use crate::message::{RedactedRequest, WindowSet};
use crate::summary::{Gap, GapReason, Record};

/// Room for the `count` that an entry may come to have.
const COUNT_BYTES: usize = r#","count":18446744073709551615,"#.len();

/// One message, for the windows whose filters it passes.
pub struct SocketMessage {
    pub windows: WindowSet,
    pub record: Arc<RedactedRequest>,
    pub bytes: Option<u64>,
}

#[derive(Default)]
pub struct Messages {
    /// Each with its share of a summary.
    kept: Vec<(Record, usize)>,
    bytes: usize,
    dropped: u64,
    /// What a document with an open socket may have sent at the first unload.
    of_unload: Option<Record>,
}

/// How much the list may hold.
#[derive(Clone, Copy)]
pub struct Room {
    pub entries: u64,
    pub bytes: usize,
}

impl Messages {
    pub fn add(&mut self, mut message: Record, room: Room) {
        if says_nothing(&message) {
            return;
        }
        if let Some((last, _)) = self.kept.last_mut().filter(|_| self.dropped == 0) {
            let own_time = std::mem::replace(&mut message.elapsed_ms, last.elapsed_ms);
            message.count = last.count;
            if message == *last {
                last.count = Some(last.count.unwrap_or(1) + 1);
                return;
            }
            (message.elapsed_ms, message.count) = (own_time, None);
        }
        let size = || serde_json::to_vec(&message).ok().map(|json| json.len() + COUNT_BYTES);
        let bytes = ((self.kept.len() as u64) < room.entries).then(size).flatten();
        match bytes.filter(|bytes| self.bytes + bytes <= room.bytes) {
            Some(bytes) => {
                self.bytes += bytes;
                self.kept.push((message, bytes));
            }
            None => self.dropped += 1,
        }
    }

    pub fn note_unload(&mut self, message: Record) {
        self.of_unload.get_or_insert(Record { source: None, ..message });
    }

    /// The list, and how many messages did not fit. `gaps` are those that the network log left open.
    pub fn finish(mut self, gaps: &[Gap], room: Room, scrubber: &Scrubber) -> (Vec<Record>, Option<u64>) {
        let unload =
            gaps.iter().find(|gap| matches!(gap.reason, GapReason::DocumentUnloaded | GapReason::TargetClosed));
        if let Some((message, gap)) = self.of_unload.take().zip(unload) {
            self.add(Record { elapsed_ms: gap.from_ms, ..message }, room);
        }
        for (message, bytes) in self.kept.iter_mut().filter(|_| !scrubber.is_empty()) {
            let more = hide_in_record(message, scrubber).bytes;
            (*bytes, self.bytes) = (*bytes + more, self.bytes + more);
        }
        while let Some((last, bytes)) = self.kept.pop_if(|_| self.bytes > room.bytes) {
            self.bytes -= bytes;
            self.dropped += last.count.unwrap_or(1);
        }
        let mut messages: Vec<_> = self.kept.into_iter().map(|(message, _)| message).collect();
        // The witness adds its messages late.
        messages.sort_by_key(|message| message.elapsed_ms);
        (messages, (self.dropped > 0).then_some(self.dropped))
    }
}

/// Whether it was read whole and has nothing that the window asked for, like a heartbeat.
fn says_nothing(message: &Record) -> bool {
    message.unread.is_none()
        && message.canaries.is_empty()
        && message.unread_type_paths.is_empty()
        && message.types.as_ref().is_none_or(Vec::is_empty)
        && message.body.iter().chain(message.batch.iter().flatten()).all(|fields| fields.is_empty())
}
