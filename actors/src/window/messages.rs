//! What was sent on WebSockets in a window that reads content.

use std::sync::Arc;

use super::hiding::hide_in_record;
use super::size::json_len;
use crate::content::canary::Scrubber;
use crate::message::{RedactedRequest, WindowSet};
use crate::summary::{Gap, GapReason, Record};

/// One message, for the windows whose filters it passes.
#[derive(Clone)]
pub struct SocketMessage {
    pub windows: WindowSet,
    pub record: Arc<RedactedRequest>,
    pub bytes: Option<u64>,
}

#[derive(Default)]
pub struct Messages {
    kept: Vec<Record>,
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
    /// Gives the index of the entry that stands for it, if one does.
    pub fn add(&mut self, mut message: Record, room: Room) -> Option<usize> {
        if says_nothing(&message) {
            return None;
        }
        if self.dropped == 0
            && let Some(last) = self.kept.last_mut()
        {
            let own_time = std::mem::replace(&mut message.elapsed_ms, last.elapsed_ms);
            message.count = last.count;
            if message == *last {
                last.count = Some(last.count.unwrap_or(1) + 1);
                return Some(self.kept.len() - 1);
            }
            (message.elapsed_ms, message.count) = (own_time, None);
        }
        if self.kept.len() as u64 >= room.entries || self.bytes >= room.bytes {
            self.dropped += 1;
            return None;
        }
        self.bytes += json_len(&message);
        self.kept.push(message);
        Some(self.kept.len() - 1)
    }

    /// Lists `message` in place of one of those that `entry` stands for.
    pub fn replace(&mut self, entry: Option<usize>, message: Record, room: Room) {
        if let Some(kept) = entry.and_then(|index| self.kept.get_mut(index)) {
            let Some(count) = kept.count else { return *kept = message };
            kept.count = Some(count - 1).filter(|count| *count > 1);
        }
        self.add(message, room);
    }

    /// How many entries the list has, and how many bytes.
    pub fn size(&self) -> (usize, usize) {
        (self.kept.len(), self.bytes)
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
        for message in &mut self.kept {
            // The path of a socket says nothing of the type of one message.
            hide_in_record(message, scrubber, &[]);
        }
        // The witness adds its messages late.
        self.kept.sort_by_key(|message| message.elapsed_ms);
        (self.kept, (self.dropped > 0).then_some(self.dropped))
    }
}

/// Whether it was read whole and has nothing that the window asked for, like a heartbeat.
fn says_nothing(message: &Record) -> bool {
    message.unread.is_none()
        && message.canaries.is_empty()
        && message.unread_type_paths.is_empty()
        && message.types_elsewhere.is_empty()
        && message.types.as_ref().is_none_or(Vec::is_empty)
        && message.body.iter().chain(message.batch.iter().flatten()).all(|fields| fields.is_empty())
}
