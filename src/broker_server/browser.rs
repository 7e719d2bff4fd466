//! Sessions in a browser for clients and for its console. None of them is a session that windows depend on.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use netproof_actors::cdp::{CallError, Link};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::protocol::{Code, Refusal, Reply};
use crate::Observer;
use crate::attach::{attach_to_browser, attach_to_target};

/// A command of any other domain goes to a page.
const BROWSER_DOMAINS: [&str; 5] = ["Browser.", "Extensions.", "Storage.", "SystemInfo.", "Target."];
/// These reach past the session that sends them: they hold new targets, or take the browser's one trace.
const REFUSED: [&str; 4] = ["Target.setAutoAttach", "Target.autoAttachRelated", "Target.exposeDevTools", "Tracing."];
const CONSOLE_TARGETS: [&str; 6] = ["page", "iframe", "background_page", "service_worker", "shared_worker", "worker"];
const SESSION_NOT_FOUND: i64 = -32001;
const TIMEOUT: Duration = Duration::from_secs(3);
/// A target's console is replayed when it is attached, so this delays a line but does not lose it.
const CONSOLE_SCAN_INTERVAL: Duration = Duration::from_millis(200);

/// One client's sessions. What it enables there ends when it disconnects.
#[derive(Default)]
pub struct ClientSessions {
    attaching: tokio::sync::Mutex<()>,
    current: Mutex<Option<Attached>>,
}

#[derive(Clone)]
struct Attached {
    link: Link,
    browser: String,
    page: Option<String>,
}

impl ClientSessions {
    pub fn has(&self, session: &str) -> bool {
        self.current.lock().as_ref().is_some_and(|own| own.browser == session || own.page.as_deref() == Some(session))
    }

    pub async fn call(&self, observer: &Observer, link: &Link, method: &str, params: Value) -> Reply {
        if REFUSED.iter().any(|refused| method.starts_with(refused)) {
            let message = format!("{method} could disturb open windows; send it on a connection of your own to cdpUrl");
            return Err(Refusal::new(Code::Refused, message));
        }
        let on_page = !BROWSER_DOMAINS.iter().any(|domain| method.starts_with(domain));
        let session = self.session(observer, link, on_page).await?;
        match link.call(&session, method, params.clone(), Duration::MAX).await {
            // The page has closed since the last command, so this one has not run.
            Err(CallError::Refused { code: SESSION_NOT_FOUND, .. }) if on_page => {
                self.current.lock().as_mut().and_then(|own| own.page.take_if(|page| *page == session));
                Ok(link.call(&self.session(observer, link, true).await?, method, params, Duration::MAX).await?)
            }
            reply => Ok(reply?),
        }
    }

    async fn session(&self, observer: &Observer, link: &Link, on_page: bool) -> Reply<String> {
        let _one_at_a_time = self.attaching.lock().await;
        let known = self.current.lock().clone().filter(|own| !own.link.is_closed());
        let mut own = match known {
            Some(own) => own,
            None => Attached { link: link.clone(), browser: attach_to_browser(link, TIMEOUT).await?, page: None },
        };
        *self.current.lock() = Some(own.clone());
        if on_page && own.page.is_none() {
            let no_page = || Refusal::new(Code::Unreachable, "no page is open; open one with Target.createTarget");
            let page = targets(observer, link, &["page"]).await?.into_iter().next().ok_or_else(no_page)?;
            own.page = Some(attach_to_target(link, &own.browser, &page, TIMEOUT).await?);
            *self.current.lock() = Some(own.clone());
        }
        Ok(own.page.filter(|_| on_page).unwrap_or(own.browser))
    }

    /// The page's session goes with the one that it hangs under.
    pub async fn detach(&self) {
        let Some(own) = self.current.lock().take() else { return };
        let _ = own.link.call("", "Target.detachFromTarget", json!({"sessionId": own.browser}), TIMEOUT).await;
    }
}

/// Once `wanted` is notified, has every observed target report its console. Never returns.
pub async fn follow_consoles(observer: Observer, wanted: Arc<Notify>) {
    wanted.notified().await;
    loop {
        if let Ok(link) = observer.connection().await {
            let _ = follow_consoles_on(&observer, &link).await;
        }
        tokio::time::sleep(CONSOLE_SCAN_INTERVAL).await;
    }
}

async fn follow_consoles_on(observer: &Observer, link: &Link) -> Result<(), CallError> {
    let browser = attach_to_browser(link, TIMEOUT).await?;
    let mut followed = HashSet::new();
    while !link.is_closed() {
        if let Ok(targets) = targets(observer, link, &CONSOLE_TARGETS).await {
            for target in targets.iter().filter(|target| !followed.contains(*target)) {
                // A target that is busy still acts on the command later.
                if let Ok(session) = attach_to_target(link, &browser, target, TIMEOUT).await {
                    let _ = link.call(&session, "Runtime.enable", json!({}), CONSOLE_SCAN_INTERVAL).await;
                }
            }
            followed = targets.into_iter().collect();
        }
        tokio::time::sleep(CONSOLE_SCAN_INTERVAL).await;
    }
    Ok(())
}

/// The ids of the device's targets of these CDP types, without the browser's own pages and other extensions'.
async fn targets(observer: &Observer, link: &Link, kinds: &[&str]) -> Result<Vec<String>, CallError> {
    let filter: Vec<_> = kinds.iter().map(|kind| json!({"type": kind})).collect();
    let listing = link.call("", "Target.getTargets", json!({"filter": filter}), TIMEOUT).await?;
    let extension_root = observer.extension_root();
    let counts = |url: &str| match &extension_root {
        Some(root) if url.starts_with(root) => true,
        _ => !observer.is_only_extension() && !url.starts_with("chrome") && !url.starts_with("devtools:"),
    };
    let listed = listing["targetInfos"].as_array().into_iter().flatten();
    let owned = listed.filter(|target| target["subtype"].is_null() && target["url"].as_str().is_some_and(counts));
    Ok(owned.filter_map(|target| target["targetId"].as_str().map(str::to_owned)).collect())
}
