//! Starts and ends that finish whatever becomes of the request for them.

use std::sync::Arc;

use netproof_actors::Named;
use serde_json::json;
use tokio::sync::oneshot;

use super::protocol::{Refusal, Reply, RequestDeadline};
use super::served::Served;
use crate::visit::Reach;
use crate::{Error, Summary, WindowError, WindowSpec};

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

/// Finishes the visit of what is within `reach`, if anything is, and ends the window.
///
/// An end that times out still ends the window, and the next end with its id gets the summary. `canaries` are the
/// values of its `canaries_later`.
pub async fn end(device: Arc<Served>, id: String, canaries: Named, reach: Reach, deadline: RequestDeadline) -> Reply {
    let (reply, answer) = oneshot::channel();
    let mut answer = PendingSummary { answer, device: device.clone() };
    tokio::spawn(async move {
        device.windows.take_turn_to_end(&id).await;
        // A window whose values are refused still ends, so that no client is left with one that it cannot end.
        let given = device.observer.give_canaries(&id, canaries.iter()).await;
        let reach = if given.is_ok() { reach } else { Reach::default() };
        let ended = given.and(device.observer.finish_within(&id, reach).await);
        device.windows.note_end(&id);
        if let Err(Ok(summary)) = reply.send(ended.or_else(|error| device.windows.take_unclaimed(&id).ok_or(error))) {
            device.windows.keep_unclaimed(summary);
        }
        device.windows.give_up_turn(&id);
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
            self.device.windows.keep_unclaimed(summary);
        }
    }
}
