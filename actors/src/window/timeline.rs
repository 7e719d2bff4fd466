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

#[derive(Default)]
pub struct Timeline {
    events: Vec<NodeEvent>,
    /// From which record on each node was running, by the index of its event.
    spans: Vec<(usize, Option<usize>)>,
}

impl Timeline {
    /// `records` is how many the window has so far.
    pub fn mark(&mut self, Mark { node_id, action, status }: Mark, elapsed_ms: u64, records: usize) {
        let has_room = self.events.len() < MAX_EVENTS;
        let running = (has_room && status == NodeStatus::Running).then_some(self.events.len());
        self.spans.pop_if(|(first, _)| *first == records);
        self.spans.push((records, running));
        if has_room {
            let status = match status {
                NodeStatus::Running => "running",
                NodeStatus::Passed => "passed",
                NodeStatus::Failed => "failed",
            };
            let (node_id, action) = (format!("{node_id:.MAX_NAME_CHARS$}"), format!("{action:.MAX_NAME_CHARS$}"));
            self.events.push(NodeEvent { action, elapsed_ms, node_id, status: status.into() });
        }
    }

    /// The node that was running when the record with this index came.
    pub fn node_of(&self, record: usize) -> Option<&str> {
        let span = self.spans.partition_point(|(first, _)| *first <= record).checked_sub(1)?;
        Some(&self.events[self.spans[span].1?].node_id)
    }

    /// The node that was running at a time, for a record that came out of turn.
    pub fn node_at(&self, elapsed_ms: u64) -> Option<&str> {
        let event = &self.events[self.events.partition_point(|event| event.elapsed_ms <= elapsed_ms).checked_sub(1)?];
        (event.status == "running").then_some(&event.node_id)
    }

    pub fn into_events(self) -> Vec<NodeEvent> {
        self.events
    }
}
