//! A device whose runtime is a Chromium page, so that its JavaScript and its requests are real.

use std::sync::Arc;

use futures_util::{SinkExt, StreamExt};
use netproof::Summary;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_tungstenite::tungstenite::{Error, Message};

use super::app::{Debugger, Runtime};
use super::{App, Browser, Metro, Server, Tab, assert_complete, listed};

/// The page's own CDP socket. Each debugger gets a connection, and so a session, of its own.
struct Relay(String);

impl Runtime for Relay {
    fn serve(&self, mut commands: UnboundedReceiver<String>, debugger: Debugger) {
        let url = self.0.clone();
        tokio::spawn(async move {
            let (mut page, _) = tokio_tungstenite::connect_async_with_config(url, None, true).await?;
            loop {
                tokio::select! {
                    command = commands.recv() => match command {
                        Some(command) => page.send(Message::text(command)).await?,
                        None => return Ok::<_, Error>(()),
                    },
                    frame = page.next() => debugger.send(frame.ok_or(Error::ConnectionClosed)??),
                }
            }
        });
    }
}

/// Metro, a device called Pixel, and the server that its app talks to.
pub struct Phone {
    pub app: App,
    pub metro: Metro,
    /// The app's runtime, driven from outside Metro.
    pub tab: Tab,
    pub browser: Browser,
    pub server: Server,
}

impl Phone {
    pub fn new() -> Self {
        Self::behind(Metro::start())
    }

    pub fn behind(metro: Metro) -> Self {
        let (browser, server) = (Browser::start(), Server::start());
        let (app, tab) = relayed(&metro, &browser, &server, "Pixel");
        server.clear_log();
        Self { app, metro, tab, browser, server }
    }

    /// Has the app fetch a place such as `api.test/info`.
    #[track_caller]
    pub fn fetch(&self, place: &str) {
        self.tab.fetch(&self.server.url(place));
    }

    /// Replaces the JavaScript context and leaves every socket open.
    pub fn reload(&self) {
        self.tab.navigate(&self.server.url("app.test/index.html"));
    }

    /// The summary is complete and lists just what the server received since the last check: `count` requests.
    #[track_caller]
    pub fn assert_exact(&self, summary: &Summary, count: usize) {
        assert_complete(summary);
        assert_eq!(listed(summary), self.server.listed(), "the summary (left) against the server's log (right)");
        assert_eq!(summary.requests.len(), count, "{:?}", listed(summary));
        self.server.clear_log();
    }
}

fn relayed(metro: &Metro, browser: &Browser, server: &Server, name: &str) -> (App, Tab) {
    let tab = browser.cdp.open(&server.url("app.test/index.html"));
    let relay = Relay(format!("ws://127.0.0.1:{}/devtools/page/{}", browser.port, tab.id));
    (App::start(metro, name, Arc::new(relay)), tab)
}
