//! The nodes of a run, on a window's time axis. It knows the window's records only by their number.

use serde::{Deserialize, Serialize};

use crate::summary::NodeEvent;

/// Later events are left out, and later records have no node.
const MAX_EVENTS: usize = 30_000;
/// A longer node id or action is cut.
const MAX_NAME_CHARS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeStatus {
    Running,
    Passed,
    Failed,
}

/// A node starting or ending.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Mark {
    pub node_id: String,
    pub action: String,
    pub status: NodeStatus,
}

pub struct Timeline {
    events: Vec<NodeEvent>,
    /// From which record on each node was running, by the index of its event.
    spans: Vec<(usize, Option<usize>)>,
    /// How much more of the summary the events may take.
    share_left: usize,
    dropped: u64,
    /// Once one event is left out all later ones are, so that the list has no hole.
    full_since_ms: Option<u64>,
}

impl Timeline {
    /// A quarter of the summary stays free for records, however many nodes there are.
    pub fn within(summary_bytes: usize) -> Self {
        let share_left = summary_bytes / 4 * 3;
        Self { events: Vec::new(), spans: Vec::new(), share_left, dropped: 0, full_since_ms: None }
    }

    /// `records` is how many the window has so far. An event that is kept is paid for from `bytes_left`.
    pub fn mark(&mut self, mark: Mark, elapsed_ms: u64, records: usize, bytes_left: &mut usize) {
        let status = match mark.status {
            NodeStatus::Running => "running",
            NodeStatus::Passed => "passed",
            NodeStatus::Failed => "failed",
        };
        let cut = |name: String| format!("{name:.MAX_NAME_CHARS$}");
        let event =
            NodeEvent { action: cut(mark.action), elapsed_ms, node_id: cut(mark.node_id), status: status.into() };
        let bytes = serde_json::to_vec(&event).map_or(usize::MAX, |json| json.len() + 1);
        let has_room =
            self.full_since_ms.is_none() && self.events.len() < MAX_EVENTS && bytes <= self.share_left.min(*bytes_left);
        let running = (has_room && mark.status == NodeStatus::Running).then_some(self.events.len());
        self.spans.pop_if(|(first, _)| *first == records);
        self.spans.push((records, running));
        if has_room {
            self.share_left -= bytes;
            *bytes_left -= bytes;
            self.events.push(event);
        } else {
            self.dropped += 1;
            self.full_since_ms.get_or_insert(elapsed_ms);
        }
    }

    /// How many events were left out, if any were.
    pub fn dropped(&self) -> Option<u64> {
        self.full_since_ms.map(|_| self.dropped)
    }

    /// The node that was running when the record with this index came.
    pub fn node_of(&self, record: usize) -> Option<&str> {
        let span = self.spans.partition_point(|(first, _)| *first <= record).checked_sub(1)?;
        Some(&self.events[self.spans[span].1?].node_id)
    }

    /// The node that was running at a time, for a record that came out of turn.
    pub fn node_at(&self, elapsed_ms: u64) -> Option<&str> {
        let event = &self.events[self.events.partition_point(|event| event.elapsed_ms <= elapsed_ms).checked_sub(1)?];
        (event.status == "running" && self.full_since_ms.is_none_or(|full| elapsed_ms < full)).then_some(&event.node_id)
    }

    pub fn into_events(self) -> Vec<NodeEvent> {
        self.events
    }
}
