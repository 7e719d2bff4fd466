//! The step that a mobile app shows over its screen.

use std::time::Duration;

use netproof_actors::cdp::{CallError, Link};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::Observer;
use crate::observer::CommandError;

const MAX_STEP_BYTES: usize = 16 << 10;
const HANDLES: &str = "netproof-hud";
const CALL_TIMEOUT: Duration = Duration::from_secs(3);
/// No event tells when an app installs its HUD.
const RETRY_INTERVAL: Duration = Duration::from_millis(200);

/// What the app made of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    Applied,
    NotInstalled,
    Threw,
}

/// The newest step of a device. Version 0 means that none was ever asked for.
#[derive(Default)]
pub(super) struct Wanted {
    pub version: u64,
    pub step: Value,
}

/// Says what is wrong with a step, if anything is.
pub(crate) fn check(step: &Value) -> Result<(), &'static str> {
    let fits = step.is_null() || step.is_object() && step.to_string().len() <= MAX_STEP_BYTES;
    fits.then_some(()).ok_or("step must be an object of at most 16 KiB, or null")
}

/// Tries once to show `step`, or with `None` to hide the HUD, on a device that the observer itself is attached to.
pub(crate) async fn apply(observer: &Observer, step: Option<&Value>) -> Result<Outcome, CommandError> {
    Ok(call_app(&observer.connection().await?, step).await?)
}

async fn call_app(link: &Link, step: Option<&Value>) -> Result<Outcome, CallError> {
    let call = |method, params| link.call("", method, params, CALL_TIMEOUT);
    let global = call("Runtime.evaluate", json!({"expression": "globalThis", "objectGroup": HANDLES})).await?;
    let params = json!({
        "objectId": global["result"]["objectId"],
        "functionDeclaration": include_str!("hud.js").replace("export default", ""),
        "arguments": [{"value": step}],
        "returnByValue": true,
    });
    let reply = call("Runtime.callFunctionOn", params).await;
    let _ = call("Runtime.releaseObjectGroup", json!({"objectGroup": HANDLES})).await;
    Ok(match reply? {
        reply if reply.get("exceptionDetails").is_some() => Outcome::Threw,
        reply if reply["result"]["value"] == true => Outcome::Applied,
        _ => Outcome::NotInstalled,
    })
}

/// Keeps the newest step on the screen, through rotations, for as long as `wanted` has a sender.
pub(super) async fn keep_applied(observer: Observer, mut wanted: watch::Receiver<Wanted>) {
    let mut attachment = observer.attachment();
    let mut settled = (0, 0);
    loop {
        let (version, step) = {
            let wanted = wanted.borrow_and_update();
            (wanted.version, wanted.step.clone())
        };
        let now = *attachment.borrow_and_update();
        // Asking for a device that is not ready would take it back from DevTools.
        let is_due = version > 0 && now.ready && settled != (version, now.generation);
        if is_due {
            match apply(&observer, Some(&step).filter(|step| !step.is_null())).await {
                Ok(Outcome::Applied) => settled = (version, now.generation),
                Ok(Outcome::Threw) => {
                    tracing::warn!(version, "the app's HUD threw an exception, so this step is not tried again");
                    settled = (version, now.generation);
                }
                Ok(Outcome::NotInstalled) | Err(_) => {}
            }
        }
        let changed = tokio::select! {
            changed = wanted.changed() => changed,
            changed = attachment.changed() => changed,
            () = tokio::time::sleep(RETRY_INTERVAL), if is_due => Ok(()),
        };
        if changed.is_err() {
            return;
        }
    }
}
