//! Starts and ends that finish whatever becomes of the request for them.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::{oneshot, watch};

use super::protocol::{Refusal, Reply, RequestDeadline};
use super::served::Served;
use crate::{Error, Summary, WindowError, WindowSpec};

/// As many as an observer keeps: 16 that are open, and 16 that closed themselves.
const MAX_UNENDED: usize = 32;
const MAX_UNCLAIMED: usize = 16;

/// The windows of one device whose summaries no client has had yet.
#[derive(Default)]
pub struct Windows {
    unended: Mutex<VecDeque<String>>,
    /// Summaries that were ready only after their request had timed out or its client had left.
    unclaimed: Mutex<VecDeque<Summary>>,
    ending: watch::Sender<HashSet<String>>,
}

impl Windows {
    pub fn is_empty(&self) -> bool {
        self.unended.lock().is_empty() && self.unclaimed.lock().is_empty()
    }

    pub fn has(&self, id: &str) -> bool {
        self.unended.lock().iter().any(|known| known == id) || self.unclaimed.lock().iter().any(|kept| kept.id == id)
    }

    fn note_start(&self, id: &str) {
        self.pending(id);
        self.note_end(id);
        push_bounded(&mut self.unended.lock(), id.to_owned(), MAX_UNENDED);
    }

    fn note_end(&self, id: &str) {
        self.unended.lock().retain(|known| known != id);
    }

    /// Ends of one id take turns. A repeated one could otherwise find the window gone and its summary not yet kept.
    async fn take_turn_to_end(&self, id: &str) {
        while !self.ending.send_if_modified(|ending| ending.insert(id.into())) {
            let _ = self.ending.subscribe().wait_for(|ending| !ending.contains(id)).await;
        }
    }

    fn pending(&self, id: &str) -> Option<Summary> {
        let mut unclaimed = self.unclaimed.lock();
        let position = unclaimed.iter().position(|summary| summary.id == id)?;
        unclaimed.remove(position)
    }
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, limit: usize) {
    queue.push_back(item);
    queue.drain(..queue.len().saturating_sub(limit));
}

/// What a start opens.
pub enum Opening {
    Window(Box<WindowSpec>),
    Run(Box<WindowSpec>),
}

/// A start that is reported as timed out leaves no window behind.
pub async fn start(device: Arc<Served>, id: String, opening: Opening, deadline: RequestDeadline) -> Reply {
    let (reply, answer) = oneshot::channel();
    tokio::spawn(async move {
        let mut starting = std::pin::pin!(async {
            match opening {
                Opening::Window(spec) => device.observer.start(*spec).await,
                Opening::Run(spec) => device.observer.start_run(*spec).await,
            }
        });
        if let Some(started) = deadline.wait(&mut starting).await {
            let started = started.inspect(|()| device.windows.note_start(&id));
            let _ = reply.send(started.map(|()| json!({"id": id, "status": "started"})).map_err(Refusal::from));
        } else {
            let _ = reply.send(Err(deadline.missed("the device did not answer, so the window was not started")));
            if starting.await.is_ok() {
                let _ = device.observer.end(&id).await;
            }
        }
    });
    answer.await.map_err(|_| Error::from(WindowError::Stopped))?
}

/// An end that times out still ends the window, and the next end with its id gets the summary.
pub async fn end(device: Arc<Served>, id: String, deadline: RequestDeadline) -> Reply {
    let (reply, answer) = oneshot::channel();
    let mut answer = PendingSummary { answer, device: device.clone() };
    tokio::spawn(async move {
        device.windows.take_turn_to_end(&id).await;
        let ended = device.observer.end(&id).await;
        device.windows.note_end(&id);
        if let Err(Ok(summary)) = reply.send(ended.or_else(|error| device.windows.pending(&id).ok_or(error))) {
            push_bounded(&mut device.windows.unclaimed.lock(), summary, MAX_UNCLAIMED);
        }
        device.windows.ending.send_if_modified(|ending| ending.remove(&id));
    });
    let late = || deadline.missed("the window is still ending; send capture-end again for its summary");
    let ended = deadline.wait(&mut answer.answer).await.ok_or_else(late)?;
    Ok(json!(ended.unwrap_or(Err(WindowError::Stopped.into()))?))
}

/// Keeps a summary that arrives just as its request is dropped.
struct PendingSummary {
    answer: oneshot::Receiver<Result<Summary, Error>>,
    device: Arc<Served>,
}

impl Drop for PendingSummary {
    fn drop(&mut self) {
        if let Ok(Ok(summary)) = self.answer.try_recv() {
            push_bounded(&mut self.device.windows.unclaimed.lock(), summary, MAX_UNCLAIMED);
        }
    }
}
