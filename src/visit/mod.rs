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

use netproof_actors::summary::{CutShort, Summary};
use netproof_actors::{Finishing, Pipeline, WindowError};
use tokio::time::timeout;

pub(crate) use self::acts::stop_at_next_act;
use self::clock::Clock;
use self::members::Members;
pub(crate) use self::members::Reach;
use self::worker::Worker;
pub(crate) use self::worker::restart_worker;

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
    let Ok(mut members) = Members::find(pipeline, reach).await else {
        pipeline.note_finishing(id, Finishing::Skipped(Some(CutShort::Unresponsive)));
        return pipeline.end(id).await;
    };
    let worker = match &extension_root {
        Some(root) => Worker::of(pipeline, root).await.ok(),
        None => None,
    };
    // A worker that is asleep may still have alarms.
    if let Some(worker) = worker.as_ref().filter(|_| members.is_empty())
        && worker.start().await.is_ok()
    {
        members.take_in_new().await;
    }
    if members.is_empty() {
        pipeline.note_finishing(id, Finishing::Skipped(None));
    } else {
        members.sessions.answer_dialogs(pipeline);
        if !pipeline.begin_finishing(id).await {
            members.sessions.close().await;
            if let Some(worker) = worker {
                worker.close().await;
            }
            return pipeline.end(id).await;
        }
        let mut clock = Clock::new(pipeline, &mut members);
        let (mut ran, mut cut_short) = clock.run_forward(id, wanted).await;
        let has_left = timeout(LEAVE_TIMEOUT, clock.leave_pages()).await.is_ok();
        cut_short = cut_short.or((!has_left).then_some(CutShort::Unresponsive));
        if let Some(worker) = worker.as_ref().filter(|_| cut_short.is_none()) {
            let again = extension::restart_and_fire_alarms(pipeline, id, &mut clock, worker, wanted).await;
            let (ran_again, why) = again.unwrap_or((ran, Some(CutShort::NoRestart)));
            (ran, cut_short) = (ran.min(ran_again), why);
        }
        let is_whole = cut_short.is_none() && !ran.is_zero() && ran >= wanted;
        pipeline.note_finishing(id, Finishing::Ended { ran: ran.min(wanted), is_whole, cut_short });
    }
    // The window ends first, so that closing leaves no gap in it.
    let summary = pipeline.end(id).await;
    members.close_documents().await;
    members.stop_workers(pipeline).await;
    if let Some(worker) = worker {
        worker.close().await;
    }
    summary
}
