//! Sessions for commands, apart from the ones that observe.

use std::time::Duration;

use netproof_actors::cdp::{CallError, Link};
use serde_json::{Value, json};

/// Opens a session on the browser itself, and gives its id. Sessions opened through it never mix with any others.
pub(crate) async fn attach_to_browser(link: &Link, timeout: Duration) -> Result<String, CallError> {
    session_id(&link.call("", "Target.attachToBrowserTarget", json!({}), timeout).await?)
}

/// Opens a session on a target, and gives its id. `parent` is a browser session, or empty for the connection's own.
pub(crate) async fn attach_to_target(
    link: &Link,
    parent: &str,
    target: &str,
    timeout: Duration,
) -> Result<String, CallError> {
    let params = json!({"targetId": target, "flatten": true});
    session_id(&link.call(parent, "Target.attachToTarget", params, timeout).await?)
}

fn session_id(attached: &Value) -> Result<String, CallError> {
    attached["sessionId"].as_str().map(str::to_owned).ok_or(CallError::Detached)
}
