//! A WebSocket relay to a browser, which shows the commands that its client sends.

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::task::JoinSet;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{accept_async, connect_async};

use super::{BACKGROUND, Browser, listen};

pub struct Tap {
    /// What `--cdp` takes.
    pub url: String,
    methods: Arc<Mutex<Vec<String>>>,
    _task: JoinSet<()>,
}

impl Tap {
    pub fn to(browser: &Browser) -> Self {
        Self::rewriting(browser, |_| None)
    }

    /// `rewrite` can replace any frame that the browser sends.
    pub fn rewriting(browser: &Browser, rewrite: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> Self {
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        let version = agent.get(format!("{}/json/version", browser.url())).call().unwrap().body_mut().read_to_string();
        let version: Value = serde_json::from_str(&version.unwrap()).unwrap();
        let (listener, port) = listen();
        let methods = Arc::<Mutex<Vec<String>>>::default();
        let log = methods.clone();
        let relay = async move {
            let note = |message: &Message| {
                if let Ok(command) = serde_json::from_str::<Value>(&message.to_string()) {
                    log.lock().push(command["method"].as_str().unwrap().into());
                }
            };
            let change = |message: Message| message.to_text().ok().and_then(&rewrite).map_or(message, Message::text);
            while let Ok((stream, _)) = listener.accept().await {
                stream.set_nodelay(true).unwrap();
                let (to_client, commands) = accept_async(stream).await.unwrap().split();
                let (upstream, _) = connect_async(version["webSocketDebuggerUrl"].as_str().unwrap()).await.unwrap();
                let (to_browser, answers) = upstream.split();
                tokio::select! {
                    _ = commands.inspect_ok(note).forward(to_browser) => {}
                    _ = answers.map_ok(change).forward(to_client) => {}
                }
            }
        };
        let mut task = JoinSet::new();
        task.spawn_on(relay, BACKGROUND.handle());
        Self { url: format!("ws://127.0.0.1:{port}/devtools/browser"), methods, _task: task }
    }

    /// How many commands had a method that starts with `prefix`.
    pub fn count(&self, prefix: &str) -> usize {
        self.methods.lock().iter().filter(|method| method.starts_with(prefix)).count()
    }
}
