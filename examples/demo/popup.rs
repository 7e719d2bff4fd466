//! Drives the shop's popup over a CDP connection of its own, where a real test would use Playwright or Puppeteer.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, timeout};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

use crate::Result;

const PATIENCE: Duration = Duration::from_secs(30);

pub struct Popup {
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    last_id: u64,
    /// Commands go to the browser until the popup is open.
    session: Option<Value>,
}

impl Popup {
    /// Opens the popup's page in a tab, pointed at `api_url`.
    pub async fn open(cdp_url: &str, api_url: &str) -> Result<Self> {
        let mut popup = Self { socket: connect_async(socket_url(cdp_url)?).await?.0, last_id: 0, session: None };
        let origin = popup.poll("the extension to load", "Target.getTargets", json!({}), extension_origin).await?;
        let tab = popup.call("Target.createTarget", json!({"url": "about:blank"})).await?;
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        popup.session = Some(popup.call("Target.attachToTarget", attach).await?["sessionId"].take());
        popup.call("Page.navigate", json!({"url": format!("{origin}/popup.html?api={api_url}")})).await?;
        popup.wait_for_status("Ready").await?;
        Ok(popup)
    }

    /// Clicks a button, and waits until the popup shows `status`.
    pub async fn press(&mut self, test_id: &str, status: &str) -> Result<()> {
        self.call("Runtime.evaluate", json!({"expression": format!("{}.click()", element(test_id))})).await?;
        self.wait_for_status(status).await
    }

    pub async fn stop_service_worker(&mut self) -> Result<()> {
        self.call("ServiceWorker.enable", json!({})).await?;
        self.call("ServiceWorker.stopAllWorkers", json!({})).await?;
        Ok(())
    }

    async fn wait_for_status(&mut self, status: &str) -> Result<()> {
        let read = json!({"expression": format!("{}?.textContent", element("status"))});
        let shown = |reply: &Value| (reply["result"]["value"] == status).then_some(());
        self.poll(&format!("the popup to show {status:?}"), "Runtime.evaluate", read, shown).await
    }

    /// Repeats a command until `pick` finds something in its result.
    async fn poll<T>(
        &mut self,
        what: &str,
        method: &str,
        params: Value,
        pick: impl Fn(&Value) -> Option<T>,
    ) -> Result<T> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let result = self.call(method, params.clone()).await?;
            match pick(&result) {
                Some(found) => return Ok(found),
                None if Instant::now() > deadline => return Err(format!("gave up waiting for {what}: {result}").into()),
                None => sleep(Duration::from_millis(20)).await,
            }
        }
    }

    async fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        let mut command = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        self.socket.send(Message::text(command.to_string())).await?;
        let mut reply = timeout(PATIENCE, self.reply()).await.map_err(|_| format!("{method} got no reply"))??;
        match reply.get("error") {
            Some(error) => Err(format!("{method} failed: {error}").into()),
            None => Ok(reply["result"].take()),
        }
    }

    async fn reply(&mut self) -> Result<Value> {
        while let Some(message) = self.socket.next().await {
            let frame: Value = serde_json::from_str(message?.to_text()?)?;
            if frame["id"] == self.last_id {
                return Ok(frame);
            }
        }
        Err("the browser closed the connection".into())
    }
}

fn socket_url(cdp_url: &str) -> Result<String> {
    let agent = ureq::Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE)).build().new_agent();
    let version = agent.get(format!("{cdp_url}/json/version")).call()?.body_mut().read_to_string()?;
    let version: Value = serde_json::from_str(&version)?;
    Ok(version["webSocketDebuggerUrl"].as_str().ok_or("the browser names no WebSocket")?.into())
}

fn extension_origin(targets: &Value) -> Option<String> {
    let mut targets = targets["targetInfos"].as_array()?.iter();
    targets.find_map(|target| Some(target["url"].as_str()?.strip_suffix("/shop-worker.js")?.into()))
}

fn element(test_id: &str) -> String {
    format!("document.querySelector({})", json!(format!("[data-testid={}]", json!(test_id))))
}
