//! The tabs of one browser session, and its latest snapshot.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::error::ToolError;
use super::secrets::Secrets;
use super::shown;
use crate::driver::{Context, DriverError, FramedTab, OpenTab, Snapshot};

pub(super) const MAX_LISTED_TABS: usize = 32;
const SNAPSHOT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Tabs {
    session_id: String,
    context: Arc<Context>,
    /// The ids of the open tabs, in the order that they were first seen.
    order: Vec<String>,
    /// Those that have been looked at. The last is the active one, so when a popup closes its forerunner is back.
    attached: Vec<Arc<FramedTab>>,
    snapshots_taken: u64,
    latest: Option<(Arc<FramedTab>, Snapshot)>,
}

impl Tabs {
    pub fn new(session_id: String, context: Arc<Context>, first: FramedTab) -> Self {
        let (order, attached) = (vec![first.target_id().into()], vec![Arc::new(first)]);
        Self { session_id, context, order, attached, snapshots_taken: 0, latest: None }
    }

    /// Makes this tab the active one, or without an id gives the one that is.
    pub async fn activate(&mut self, tab_id: Option<&str>) -> Result<Arc<FramedTab>, ToolError> {
        let open = self.refresh().await?;
        let id = tab_id.or(self.attached.last().map(|tab| tab.target_id())).or(open.first().map(|tab| tab.id.as_str()));
        let Some(OpenTab { id, .. }) = open.iter().find(|tab| Some(tab.id.as_str()) == id) else {
            let advice = if open.is_empty() { "All its tabs have closed: call tab_close" } else { "Leave tab_id out" };
            return Err(ToolError::new("TAB_NOT_FOUND", format_args!("the session has no such tab. {advice}")));
        };
        let tab = match self.attached.iter().position(|tab| tab.target_id() == id) {
            Some(index) => self.attached.remove(index),
            None => Arc::new(self.context.attach(id).await?),
        };
        self.attached.push(tab.clone());
        Ok(tab)
    }

    pub async fn snapshot(&mut self, tab_id: Option<&str>, secrets: &Secrets) -> Result<Value, ToolError> {
        let (tab, snapshot, open) = loop {
            let tab = self.activate(tab_id).await?;
            self.latest = None;
            let snapshot = tab.snapshot(SNAPSHOT_TIMEOUT).await;
            let open = self.refresh().await?;
            // A popup can close itself at any moment.
            if open.iter().any(|each| each.id == tab.target_id()) {
                break (tab, snapshot?, open);
            }
        };
        self.snapshots_taken += 1;
        let is_active = |each: &OpenTab| each.id == tab.target_id();
        let listed = open.iter().enumerate().filter(|(index, each)| *index < MAX_LISTED_TABS || is_active(each));
        let listed = listed.map(
            |(_, each)| json!({"tab_id": each.id, "url": shown::url(&each.url, secrets), "active": is_active(each)}),
        );
        let place = json!({
            "session_id": self.session_id,
            "snapshot_id": self.snapshot_id(),
            "tab_id": tab.target_id(),
            "tabs": listed.collect::<Value>(),
            "url": open.iter().find(|each| is_active(each)).map(|each| shown::url(&each.url, secrets)),
        });
        let mut result = super::joined(place, shown::page(&snapshot, secrets));
        if open.len() > MAX_LISTED_TABS {
            result["truncated"] = true.into();
        }
        self.latest = Some((tab, snapshot));
        Ok(result)
    }

    /// A snapshot is acted on once, so that a call that is repeated cannot submit a form twice.
    pub fn take_snapshot(&mut self, snapshot_id: &str) -> Result<(Arc<FramedTab>, Snapshot), ToolError> {
        let is_latest = snapshot_id == self.snapshot_id();
        self.latest.take_if(|_| is_latest).ok_or_else(|| ToolError::stale("that is not the session's latest snapshot"))
    }

    fn snapshot_id(&self) -> String {
        format!("{}:{}", self.session_id, self.snapshots_taken)
    }

    async fn refresh(&mut self) -> Result<Vec<OpenTab>, DriverError> {
        let mut open = self.context.tabs().await?;
        open.sort_by_cached_key(|tab| self.order.iter().position(|id| *id == tab.id).unwrap_or(usize::MAX));
        self.order = open.iter().map(|tab| tab.id.clone()).collect();
        self.attached.retain(|tab| self.order.iter().any(|id| id == tab.target_id()));
        Ok(open)
    }
}
