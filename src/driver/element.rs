//! Finds elements and readies them for input, by calling the functions of `dom.js`.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::error::Obstacle;
use super::evaluate::result_of;
use super::{DriverError, Tab, text_field};

/// `dom.js` and `snapshot.js` as one function, which calls the export that its first argument names.
static DOM: LazyLock<String> = LazyLock::new(|| {
    let dom = format!("const dom = (() => {{ {} }})();", include_str!("dom.js").replace("export default", "return"));
    let module = include_str!("snapshot.js").replace("export default", "return");
    let module = module.replace(r#"import dom from "./dom.js";"#, &dom);
    format!("function (name, ...values) {{ return (() => {{ {module} }})()[name](...values); }}")
});

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "by", content = "value")]
pub(crate) enum Locator {
    Selector(String),
    TestId(String),
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) enum Expected {
    Present,
    Visible,
    Hidden,
    Absent,
}

/// In CSS pixels from the viewport's corner.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
}

/// It lasts until its document goes, or the tab's next [`find`](Tab::find).
pub(super) struct Element<'a> {
    pub tab: &'a Tab,
    pub object: String,
}

/// The group of the handles that `dom.js` returns.
const HANDLES: &str = "netproof-elements";

impl Tab {
    /// The best visible match.
    pub(super) async fn find(&self, locator: &Locator) -> Result<Element<'_>, DriverError> {
        self.session.call("Runtime.releaseObjectGroup", json!({"objectGroup": HANDLES})).await?;
        let call = json!({"executionContextId": self.world().await?, "objectGroup": HANDLES});
        let found = self.call_dom(call, "find", [json!({"value": locator})]).await?;
        Ok(Element { tab: self, object: text_field(&found, "objectId")? })
    }

    pub(super) async fn check(&self, locator: &Locator, expected: Expected) -> Result<(), DriverError> {
        self.run_in_document("check", &[json!(locator), json!(expected)]).await.map(drop)
    }

    pub(super) async fn run_in_document(&self, name: &str, values: &[Value]) -> Result<Value, DriverError> {
        let call = json!({"executionContextId": self.world().await?, "returnByValue": true});
        let arguments = values.iter().map(|value| json!({"value": value}));
        Ok(self.call_dom(call, name, arguments).await?["value"].take())
    }

    async fn world(&self) -> Result<Value, DriverError> {
        self.world_in(&self.session.target).await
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

impl Element<'_> {
    /// Scrolls the element into view, and says where a click would reach it.
    pub async fn aim(&self) -> Result<Point, DriverError> {
        Point::deserialize(self.run("aim", Value::Null).await?).map_err(|_| DriverError::MissingField("point"))
    }

    /// Focuses the field and selects its text. Returns false for one that is not typed into, which has `value` now.
    pub async fn begin_input(&self, value: &str) -> Result<bool, DriverError> {
        Ok(self.run("beginInput", value.into()).await? == true)
    }

    pub async fn run(&self, name: &str, value: Value) -> Result<Value, DriverError> {
        let call = json!({"objectId": self.object, "returnByValue": true});
        let arguments = [json!({"objectId": self.object}), json!({"value": value})];
        Ok(self.tab.call_dom(call, name, arguments).await?["value"].take())
    }
}
