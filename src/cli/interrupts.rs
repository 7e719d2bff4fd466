//! SIGINT, SIGTERM and SIGHUP as something to wait for, so that a command can clean up.

use std::io;

use rustix::process::{self, getpid, kill_process};
use tokio::signal::unix::{Signal, SignalKind, signal};

/// The reason in the summaries of a device that a signal kept from opening.
pub const INTERRUPTED_EARLY: &str = "netproof was interrupted before the device was ready";

pub struct Interrupts {
    interrupt: Signal,
    terminate: Signal,
    /// Gone once it has come: a terminal that closes can send it twice, and that is one request to stop.
    hangup: Option<Signal>,
}

impl Interrupts {
    /// From here on none of them ends the process, and one that comes while nobody waits is remembered.
    pub fn catch() -> io::Result<Self> {
        let hangup = (!is_hangup_ignored()).then(|| signal(SignalKind::hangup())).transpose()?;
        Ok(Self { hangup, interrupt: signal(SignalKind::interrupt())?, terminate: signal(SignalKind::terminate())? })
    }

    /// From here on the end of standard input counts as a SIGTERM.
    pub fn include_end_of_stdin(&self) -> io::Result<()> {
        let wait = || {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            kill_process(getpid(), process::Signal::TERM)
        };
        std::thread::Builder::new().name("netproof-stdin".into()).spawn(wait).map(drop)
    }

    /// The result of `work`, or `None` if a signal came first. Then `work` is dropped.
    pub async fn race<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            _ = self.interrupt.recv() => None,
            _ = self.terminate.recv() => None,
            Some(()) = async { self.hangup.as_mut()?.recv().await } => {
                self.hangup = None;
                None
            }
            result = work => Some(result),
        }
    }
}

/// Whether `nohup` started this process, which a handler would undo. Only Linux tells that to safe code.
fn is_hangup_ignored() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|signals| signals & 1 == 1)
}
