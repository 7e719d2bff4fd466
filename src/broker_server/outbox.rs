//! The lines that wait to be written to one client. Adding one never waits.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::{Notify, SetOnce};
use tokio::time::timeout;

pub const MAX_QUEUED_BYTES: usize = 16 << 20;
/// What a line costs in the queue beyond its text.
const LINE_OVERHEAD_BYTES: usize = 64;
const STALL_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Outbox {
    queue: Mutex<Queue>,
    changed: Notify,
    overflowed: SetOnce<()>,
}

#[derive(Default)]
struct Queue {
    lines: VecDeque<Arc<str>>,
    bytes: usize,
    closed: bool,
}

/// The client has fallen too far behind. Skipping lines would mislead it, so it must go.
pub struct NotReading;

impl Outbox {
    pub fn push(&self, line: Arc<str>) {
        let mut queue = self.queue.lock();
        if queue.bytes > MAX_QUEUED_BYTES || line.len() > MAX_QUEUED_BYTES {
            *queue = Queue { closed: true, ..Queue::default() };
            let _ = self.overflowed.set(());
        } else if !queue.closed {
            queue.bytes += line.len() + LINE_OVERHEAD_BYTES;
            queue.lines.push_back(line);
            self.changed.notify_one();
        }
    }

    /// Takes no more lines. Those that it has are still written.
    pub fn close(&self) {
        self.queue.lock().closed = true;
        self.changed.notify_one();
    }

    /// Returns once the outbox is closed and empty, or the client has hung up.
    pub async fn write_to(&self, client: impl AsyncWrite + Unpin) -> Result<(), NotReading> {
        tokio::select! {
            biased;
            _ = self.overflowed.wait() => Err(NotReading),
            written = self.write_lines(client) => written,
        }
    }

    async fn write_lines(&self, mut client: impl AsyncWrite + Unpin) -> Result<(), NotReading> {
        while let Some(line) = self.next().await {
            let mut rest = line.as_bytes();
            while !rest.is_empty() {
                match timeout(STALL_TIMEOUT, client.write(rest)).await.map_err(|_| NotReading)? {
                    Ok(written @ 1..) => rest = &rest[written..],
                    _ => {
                        self.close();
                        return Ok(());
                    }
                }
            }
        }
        let _ = client.shutdown().await;
        Ok(())
    }

    async fn next(&self) -> Option<Arc<str>> {
        loop {
            {
                let mut queue = self.queue.lock();
                if let Some(line) = queue.lines.pop_front() {
                    queue.bytes -= line.len() + LINE_OVERHEAD_BYTES;
                    return Some(line);
                } else if queue.closed {
                    return None;
                }
            }
            self.changed.notified().await;
        }
    }
}
