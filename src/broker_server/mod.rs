//! The broker's side of the socket. All of it runs on one thread, and each device's observer on its own.

mod browser;
mod client;
mod command;
mod console;
mod control;
mod devices;
mod events;
mod hud;
mod listener;
mod outbox;
mod protocol;
mod served;
mod windows;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::task::JoinSet;

pub(crate) use self::console::ConsoleLog;
use self::devices::Devices;
use self::events::Subscribers;
pub(crate) use self::listener::Listener;
use crate::{Device, Error, Settings};

const MAX_CLIENTS: usize = 128;
/// Half of what a connection takes, so that the commands of a window's edge always have room.
const MAX_COMMANDS: usize = 2_048;
/// An accept fails when the process is out of file descriptors, which lasts a while.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);

/// What a broker serves.
pub(crate) enum Subject {
    Browser(Box<Device>),
    Metro { url: String, device_name: Option<String> },
}

pub(crate) struct Broker {
    devices: Devices,
    subscribers: Subscribers,
    commands: Semaphore,
}

impl Broker {
    /// Launches the browser, or takes a first look at Metro, which need not be up.
    pub async fn open(subject: Subject, settings: Settings, log: Option<&ConsoleLog>) -> Result<Arc<Self>, Error> {
        let subscribers = Subscribers::default();
        let devices = Devices::open(subject, settings, subscribers.clone(), log.map(ConsoleLog::lines)).await?;
        Ok(Arc::new(Self { devices, subscribers, commands: Semaphore::new(MAX_COMMANDS) }))
    }

    pub fn cdp_url(&self) -> Option<&str> {
        self.devices.browser()?.observer.cdp_url()
    }

    /// Never returns. Dropping the future disconnects every client.
    pub async fn serve(self: &Arc<Self>, listener: &Listener) {
        tokio::join!(self.devices.keep_discovering(), self.keep_accepting(listener));
    }

    /// Lets go of every device, and stops a launched browser.
    pub async fn close(&self) {
        self.devices.close().await;
    }

    async fn keep_accepting(self: &Arc<Self>, listener: &Listener) {
        let mut clients = JoinSet::new();
        loop {
            let accepted = listener.accept().await;
            while clients.try_join_next().is_some() {}
            match accepted {
                Ok(stream) if clients.len() < MAX_CLIENTS => drop(clients.spawn(client::serve(self.clone(), stream))),
                Ok(stream) => client::turn_away(stream, MAX_CLIENTS),
                Err(error) => {
                    tracing::debug!(%error, "cannot accept a client");
                    tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
                }
            }
            // In a burst of short connections, those that are done make room first.
            tokio::task::yield_now().await;
        }
    }
}
