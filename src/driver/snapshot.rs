//! What a tab's documents say, and the elements in them that can be acted on.

use std::sync::Arc;
use std::time::Duration;

use netproof_actors::cdp::CallError;
use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;

use super::deadline::Deadline;
use super::element::Element;
use super::error::Obstacle;
use super::frames::{FRAME_TIMEOUT, Frame};
use super::{DriverError, FramedTab, text_field};

/// For each document, in UTF-16 units.
const MAX_TEXT_LENGTH: usize = 400_000;
const MAX_ELEMENTS: usize = 200;
const MAX_FRAMES: usize = 32;
/// The groups of the handles that a snapshot keeps, and of those that a wait is done with at once.
const KEPT: &str = "netproof-snapshot";
const PASSING: &str = "netproof-wait";

/// Nothing in it is redacted, so it has no `Debug`. Its refs last until the tab's next snapshot.
pub(crate) struct Snapshot {
    /// The main frame's is the first.
    pub documents: Vec<Document>,
    /// Frames or elements were left out.
    pub has_more: bool,
}

pub(crate) struct Document {
    pub content: Content,
    frame: Arc<Frame>,
    /// A handle in the isolated world. Unlike the id of a frame or a context, it never passes to another document.
    survey: String,
}

#[derive(Deserialize)]
pub(crate) struct Content {
    pub title: String,
    pub text: String,
    /// The text was cut, perhaps in the middle of a word.
    pub is_clipped: bool,
    pub elements: Vec<Label>,
    has_more: bool,
}

#[derive(Deserialize)]
pub(crate) struct Label {
    pub role: String,
    pub name: String,
    /// A password has none, nor has a field that was filled in place.
    pub value: Option<String>,
    /// Enter breaks a line in it.
    pub takes_lines: bool,
    pub checked: Option<bool>,
    pub disabled: bool,
    pub options: Option<Vec<SelectOption>>,
    pub has_more_options: bool,
}

#[derive(Deserialize)]
pub(crate) struct SelectOption {
    pub value: String,
    pub label: String,
    pub selected: bool,
    pub disabled: bool,
}

/// One element of a snapshot.
#[derive(Clone, Copy)]
pub(crate) struct ElementRef<'a> {
    document: &'a Document,
    index: usize,
}

impl Snapshot {
    pub fn elements(&self) -> impl Iterator<Item = (ElementRef<'_>, &Label)> {
        self.documents.iter().flat_map(|document| {
            let labels = document.content.elements.iter().enumerate();
            labels.map(move |(index, label)| (ElementRef { document, index }, label))
        })
    }
}

impl<'a> ElementRef<'a> {
    pub fn label(self) -> &'a Label {
        &self.document.content.elements[self.index]
    }

    pub(super) async fn resolve(self) -> Result<Element, DriverError> {
        let Document { frame, survey, .. } = self.document;
        let arguments = [json!({"objectId": survey}), json!({"value": self.index})];
        match frame.host.call_dom(json!({"objectId": survey}), "elementAt", arguments).await {
            Ok(found) => Ok(Element { frame: frame.clone(), object: text_field(&found, "objectId")? }),
            Err(DriverError::Closed | DriverError::Call(CallError::Refused { .. } | CallError::Detached)) => {
                Err(DriverError::Unusable(Obstacle::Removed))
            }
            Err(error) => Err(error),
        }
    }
}

impl FramedTab {
    pub async fn snapshot(&self, limit: Duration) -> Result<Snapshot, DriverError> {
        self.act(Deadline::after(limit).retry(|| self.read(KEPT, MAX_ELEMENTS))).await
    }

    /// Waits until the text of a document, in any frame, is as wanted.
    pub async fn wait_until(&self, is_wanted: impl Fn(&Content) -> bool, limit: Duration) -> Result<(), DriverError> {
        let look = || async {
            let is_there = self.read(PASSING, 0).await?.documents.iter().any(|document| is_wanted(&document.content));
            if is_there { Ok(()) } else { Err(DriverError::Unusable(Obstacle::NoText)) }
        };
        self.act(async {
            let deadline = Deadline::after(limit);
            deadline.bound(self.top.bring_to_front()).await?;
            deadline.retry(look).await
        })
        .await
    }

    async fn read(&self, group: &str, mut room: usize) -> Result<Snapshot, DriverError> {
        let frames = self.frames(MAX_FRAMES).await?;
        let mut snapshot = Snapshot { documents: Vec::new(), has_more: frames.has_more };
        for frame in frames.found {
            let document = if frame.parent.is_none() {
                Some(Document::read(frame, group, room).await?)
            } else {
                timeout(FRAME_TIMEOUT, Document::read(frame, group, room)).await.ok().and_then(Result::ok)
            };
            snapshot.has_more |= document.as_ref().is_none_or(|document| document.content.has_more);
            room = room.saturating_sub(document.as_ref().map_or(0, |document| document.content.elements.len()));
            snapshot.documents.extend(document);
        }
        Ok(snapshot)
    }
}

impl Document {
    async fn read(frame: Arc<Frame>, group: &str, max_elements: usize) -> Result<Self, DriverError> {
        let host = &frame.host;
        // Each frame has its own group, because several can share a target.
        let group = format!("{group}-{}", frame.id);
        host.session.call("Runtime.releaseObjectGroup", json!({"objectGroup": group})).await?;
        let call = json!({"executionContextId": host.world_in(&frame.id).await?, "objectGroup": group});
        let limits = [MAX_TEXT_LENGTH, max_elements].map(|limit| json!({"value": limit}));
        let survey = text_field(&host.call_dom(call, "survey", limits).await?, "objectId")?;
        let call = json!({"objectId": survey, "returnByValue": true});
        let described = host.call_dom(call, "describe", [json!({"objectId": survey})]).await?;
        let content = Content::deserialize(&described["value"]).map_err(|_| DriverError::MissingField("snapshot"))?;
        Ok(Self { content, frame, survey })
    }
}
