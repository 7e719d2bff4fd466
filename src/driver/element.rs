//! Calls the driver's scripts in a document, and readies an element for input.

use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Obstacle;
use super::evaluate::result_of;
use super::frames::Frame;
use super::{DriverError, Tab, text_field};

/// The scripts as one function, which calls the export that its first argument names. Each imports the one before it.
static DOM: LazyLock<String> = LazyLock::new(|| {
    let scripts = [include_str!("dom.js"), include_str!("snapshot.js"), include_str!("query.js")];
    let exports = scripts.iter().fold("null".to_owned(), |before, script| {
        let lines: Vec<_> = script.lines().filter(|line| !line.starts_with("import dom from")).collect();
        format!("((dom) => {{ {} }})({before})", lines.join("\n").replace("export default", "return"))
    });
    format!("function (name, ...values) {{ return {exports}[name](...values); }}")
});

/// In CSS pixels from the viewport's corner.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
}

/// It lasts until its document goes, or the next query that finds one.
pub(super) struct Element {
    pub frame: Arc<Frame>,
    pub object: String,
}

impl Tab {
    pub(super) async fn run_in_document(&self, name: &str, values: &[Value]) -> Result<Value, DriverError> {
        self.run_in_frame(&self.session.target, name, values).await
    }

    pub(super) async fn run_in_frame(&self, frame: &str, name: &str, values: &[Value]) -> Result<Value, DriverError> {
        let call = json!({"executionContextId": self.world_in(frame).await?, "returnByValue": true});
        let arguments = values.iter().map(|value| json!({"value": value}));
        Ok(self.call_dom(call, name, arguments).await?["value"].take())
    }

    /// An isolated world has the page's DOM and none of its globals, which an app may have replaced or locked.
    pub(super) async fn world_in(&self, frame: &str) -> Result<Value, DriverError> {
        let params = json!({"frameId": frame, "worldName": "netproof"});
        Ok(self.session.call("Page.createIsolatedWorld", params).await?["executionContextId"].take())
    }

    pub(super) async fn call_dom(
        &self,
        mut call: Value,
        name: &str,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Result<Value, DriverError> {
        call["functionDeclaration"] = DOM.as_str().into();
        call["arguments"] = [json!({"value": name})].into_iter().chain(arguments).collect();
        call["awaitPromise"] = true.into();
        let result = result_of(self.session.call("Runtime.callFunctionOn", call).await?)?;
        match Obstacle::deserialize(&result["value"]) {
            Ok(obstacle) => Err(DriverError::Unusable(obstacle)),
            Err(_) => Ok(result),
        }
    }
}

impl Element {
    /// Scrolls the element into view, and says where in the tab a click would reach it.
    pub async fn aim(&self) -> Result<Point, DriverError> {
        let mut point = self.run("aim", Value::Null).await?;
        for (frame, parent) in self.frame.nesting() {
            point = frame.ask_owner(parent, "outOfFrame", point).await?;
        }
        Point::deserialize(point).map_err(|_| DriverError::MissingField("point"))
    }

    /// Focuses the field and selects its text. Returns false for one that is not typed into, which has `value` now.
    pub async fn begin_input(&self, value: &str) -> Result<bool, DriverError> {
        Ok(self.run("beginInput", value.into()).await? == true)
    }

    pub async fn run(&self, name: &str, value: Value) -> Result<Value, DriverError> {
        let call = json!({"objectId": self.object, "returnByValue": true});
        let arguments = [json!({"objectId": self.object}), json!({"value": value})];
        Ok(self.frame.host.call_dom(call, name, arguments).await?["value"].take())
    }
}

impl Frame {
    /// This frame and each that it is in, together with its parent. The main frame has none, and is left out.
    fn nesting(&self) -> Vec<(&Self, &Arc<Self>)> {
        let frames = std::iter::successors(Some(self), |frame| frame.parent.as_deref());
        frames.filter_map(|frame| Some((frame, frame.parent.as_ref()?))).collect()
    }

    /// A document cannot tell whether the elements that hold it are visible.
    pub async fn is_shown(&self) -> Result<bool, DriverError> {
        for (frame, parent) in self.nesting() {
            if frame.ask_owner(parent, "hasBox", Value::Null).await? != true {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Runs a function on the element of `parent` that holds this frame.
    async fn ask_owner(&self, parent: &Arc<Self>, name: &str, value: Value) -> Result<Value, DriverError> {
        let session = &parent.host.session;
        let owner = session.call("DOM.getFrameOwner", json!({"frameId": self.id})).await?;
        let world = parent.host.world_in(&parent.id).await?;
        let node = json!({"backendNodeId": owner["backendNodeId"], "executionContextId": world});
        let object = text_field(&session.call("DOM.resolveNode", node).await?["object"], "objectId")?;
        let owner = Element { frame: parent.clone(), object };
        let answer = owner.run(name, value).await;
        session.call("Runtime.releaseObject", json!({"objectId": owner.object})).await?;
        answer
    }
}
