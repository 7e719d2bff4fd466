//! Keeps a device's newest HUD step on its screen.

use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;

use crate::Observer;
use crate::hud::{HudReply, apply};

/// No event tells when an app installs its HUD.
const RETRY_INTERVAL: Duration = Duration::from_millis(200);

/// The newest step of a device. Version 0 means that none was ever asked for.
#[derive(Default)]
pub(super) struct Wanted {
    pub version: u64,
    pub step: Value,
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
                Ok(HudReply::Applied) => settled = (version, now.generation),
                Ok(HudReply::Threw) => {
                    tracing::warn!(version, "the app's HUD threw an exception, so this step is not tried again");
                    settled = (version, now.generation);
                }
                Ok(HudReply::NotInstalled) | Err(_) => {}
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
