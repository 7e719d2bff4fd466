//! SIGINT and SIGTERM as something to wait for, so that a command can clean up.

use std::io;

use tokio::signal::unix::{Signal, SignalKind, signal};

/// The reason in the summaries of a device that a signal kept from opening.
pub const INTERRUPTED_EARLY: &str = "netproof was interrupted before the device was ready";

pub struct Interrupts {
    interrupt: Signal,
    terminate: Signal,
}

impl Interrupts {
    /// From here on neither signal ends the process, and one that comes while nobody waits is remembered.
    pub fn catch() -> io::Result<Self> {
        Ok(Self { interrupt: signal(SignalKind::interrupt())?, terminate: signal(SignalKind::terminate())? })
    }

    /// The result of `work`, or `None` if a signal came first. Then `work` is dropped.
    pub async fn race<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            _ = self.interrupt.recv() => None,
            _ = self.terminate.recv() => None,
            result = work => Some(result),
        }
    }
}
