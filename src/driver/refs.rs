//! Whole actions on the elements of a snapshot.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::deadline::Deadline;
use super::element::{Element, Point};
use super::frames::Frame;
use super::keys::Key;
use super::{DriverError, ElementRef, FramedTab, text_field};

/// As the browser has them. A page's scripts have no say.
pub(crate) struct Origins {
    pub frame: String,
    pub top: String,
}

impl FramedTab {
    /// Clicks once the element is visible, enabled, still and uncovered, and waits for a navigation that this starts.
    pub async fn click(&self, target: ElementRef<'_>, limit: Duration) -> Result<(), DriverError> {
        let deadline = Deadline::after(limit);
        let hover = || async {
            let element = self.reach(target).await?;
            if target.frame().parent.is_some() {
                element.run("reveal", Value::Null).await?;
            }
            self.top.move_mouse(target.frame().in_tab(element.aim().await?).await?).await?;
            // The pointer's arrival can move the element, or bring up another over it.
            target.frame().in_tab(element.aim().await?).await
        };
        self.act(async {
            let point = deadline.retry(hover).await?;
            self.top.follow(self.top.navigations(), self.top.click(point), deadline).await
        })
        .await
    }

    /// Replaces a field's text, or chooses a select's option by value or label.
    pub async fn fill(&self, target: ElementRef<'_>, value: &str, limit: Duration) -> Result<(), DriverError> {
        let (deadline, before) = (Deadline::after(limit), self.top.navigations());
        self.act(async {
            let is_typed = deadline.retry(|| async { self.reach(target).await?.begin_input(value).await }).await?;
            let typing = async { if is_typed { self.top.replace_selection(value).await } else { Ok(()) } };
            self.top.follow(before, typing, deadline).await
        })
        .await
    }

    /// Like [`fill`](Self::fill), but the value can reach no other document than the one that has the element.
    pub async fn fill_in_place(&self, target: ElementRef<'_>, value: &str, limit: Duration) -> Result<(), DriverError> {
        let (deadline, before) = (Deadline::after(limit), self.top.navigations());
        self.act(async {
            deadline.retry(|| async { self.reach(target).await?.run("fillInPlace", value.into()).await }).await?;
            self.top.follow(before, async { Ok(()) }, deadline).await
        })
        .await
    }

    /// Focuses the element and strikes a key such as `Enter` or `Control+a`.
    pub async fn press(&self, target: ElementRef<'_>, key: &str, limit: Duration) -> Result<(), DriverError> {
        let (key, deadline) = (Key::parse(key)?, Deadline::after(limit));
        self.act(async {
            deadline.retry(|| async { self.reach(target).await?.run("takeFocus", Value::Null).await }).await?;
            self.top.follow(self.top.navigations(), self.top.strike(&key), deadline).await
        })
        .await
    }

    /// They hold for as long as the ref does: when either document goes, so does the element.
    pub async fn origins(&self, target: ElementRef<'_>, limit: Duration) -> Result<Origins, DriverError> {
        let ask = || async {
            let top = self.top.run_in_document("ownOrigin", &[]).await?;
            let frame = target.resolve().await?.run("ownOrigin", Value::Null).await?;
            Ok(Origins { frame: text_field(&frame, "origin")?, top: text_field(&top, "origin")? })
        };
        self.act(Deadline::after(limit).retry(ask)).await
    }

    async fn reach<'a>(&self, target: ElementRef<'a>) -> Result<Element<'a>, DriverError> {
        self.top.bring_to_front().await?;
        target.resolve().await
    }
}

impl Frame {
    /// Where a point of this frame's viewport is in the tab's.
    async fn in_tab(&self, mut point: Point) -> Result<Point, DriverError> {
        let mut frame = self;
        while let Some(parent) = &frame.parent {
            let session = &parent.host.session;
            let owner = session.call("DOM.getFrameOwner", json!({"frameId": frame.id})).await?;
            let world = parent.host.world_in(&parent.id).await?;
            let node = json!({"backendNodeId": owner["backendNodeId"], "executionContextId": world});
            let object = text_field(&session.call("DOM.resolveNode", node).await?["object"], "objectId")?;
            let owner = Element { tab: &parent.host, object };
            let outside = owner.run("outOfFrame", json!({"x": point.x, "y": point.y})).await;
            session.call("Runtime.releaseObject", json!({"objectId": owner.object})).await?;
            point = Point::deserialize(outside?).map_err(|_| DriverError::MissingField("point"))?;
            frame = parent;
        }
        Ok(point)
    }
}
