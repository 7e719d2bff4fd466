//! Finishing a visit: the pages' time is run forward, so that their timers fire, and then each page is left.
//! An extension's worker is then restarted, its alarms go off, and its time is run forward once more.
//!
//! Chromium cannot give a renderer its real clock back. So whatever was run forward is closed afterwards, and a
//! renderer that also holds something from outside the visit is not run forward at all.

mod acts;
mod clock;
mod extension;
mod members;
mod sessions;
mod worker;

use std::time::Duration;

use netproof_actors::cdp::CallError;
use netproof_actors::summary::{CutShort, Summary};
use netproof_actors::{Finishing, Pipeline, WindowError};
use tokio::time::timeout;

pub(crate) use self::acts::stop_at_next_act;
use self::clock::Clock;
use self::members::Members;
pub(crate) use self::members::Reach;
pub(crate) use self::worker::restart_worker;
use self::worker::{Worker, WorkerError};

/// For a page to give way to a blank one.
const LEAVE_TIMEOUT: Duration = Duration::from_secs(8);

/// Finishes the visit inside the window, ends the window, and closes what took part.
///
/// A visit that cannot be finished is no error. The summary says so, and no absence then passes.
pub(crate) async fn finish(pipeline: &Pipeline, id: &str, reach: Reach) -> Result<Summary, WindowError> {
    let Some(wanted) = pipeline.fast_forward_of(id).filter(|_| !reach.is_empty()) else {
        return pipeline.end(id).await;
    };
    let extension_root = reach.extension_root.clone().filter(|_| !wanted.is_zero());
    let Ok((mut members, worker)) = gather(pipeline, reach, extension_root.as_deref()).await else {
        pipeline.note_finishing(id, Finishing::Skipped(Some(CutShort::Unresponsive)));
        return pipeline.end(id).await;
    };
    let ending = play_out(pipeline, id, &mut members, worker.as_ref(), wanted).await;
    if let Some(ending) = ending {
        pipeline.note_finishing(id, ending);
    }
    // The window ends first, so that closing leaves no gap in it.
    let summary = pipeline.end(id).await;
    if ending.is_some() {
        members.close_documents().await;
        members.stop_workers(pipeline).await;
    }
    members.sessions.close().await;
    if let Some(worker) = worker {
        worker.close().await;
    }
    summary
}

async fn gather<'a>(
    pipeline: &'a Pipeline,
    reach: Reach,
    extension_root: Option<&'a str>,
) -> Result<(Members, Option<Worker<'a>>), CallError> {
    let members = Members::find(pipeline, reach).await?;
    let Some(root) = extension_root else { return Ok((members, None)) };
    match Worker::of(pipeline, root).await {
        Ok(worker) => Ok((members, Some(worker))),
        Err(error) => {
            members.sessions.close().await;
            Err(error)
        }
    }
}

/// Gives how the finishing ended. `None` if someone acted on a page first, so that the visit goes on.
async fn play_out(
    pipeline: &Pipeline,
    id: &str,
    members: &mut Members,
    worker: Option<&Worker<'_>>,
    wanted: Duration,
) -> Option<Finishing> {
    // A worker that is asleep may still have alarms.
    if let Some(worker) = worker.filter(|_| members.is_empty()) {
        let started = worker.start().await;
        members.take_in_new().await;
        if !matches!(started, Err(WorkerError::Missing)) && (started.is_err() || members.is_empty()) {
            return Some(Finishing::Skipped(Some(CutShort::NoRestart)));
        }
    }
    if members.is_empty() {
        return Some(Finishing::Skipped(None));
    }
    members.sessions.answer_dialogs(pipeline);
    if !pipeline.begin_finishing(id).await {
        return None;
    }
    let mut clock = Clock::new(pipeline, members);
    let (mut ran, mut cut_short) = clock.run_forward(id, wanted).await;
    let has_left = timeout(LEAVE_TIMEOUT, clock.leave_pages()).await.is_ok();
    cut_short = cut_short.or((!has_left).then_some(CutShort::Unresponsive));
    if let Some(worker) = worker.filter(|_| cut_short.is_none()) {
        let again = extension::restart_and_fire_alarms(pipeline, id, &mut clock, worker, wanted).await;
        let (ran_again, why) = again.unwrap_or((ran, Some(CutShort::NoRestart)));
        (ran, cut_short) = (ran.min(ran_again), why);
    }
    let is_whole = cut_short.is_none() && !ran.is_zero() && ran >= wanted;
    Some(Finishing::Ended { ran: ran.min(wanted), is_whole, cut_short })
}
