//! What an extension does once its pages are gone: its worker idles and is stopped, and then its alarms go off.

use std::mem::take;
use std::time::Duration;

use netproof_actors::summary::CutShort;
use netproof_actors::{Finishing, Pipeline};

use super::clock::Clock;
use super::worker::{Worker, WorkerError};

/// How long Chromium lets a worker idle before it stops it.
const IDLE_TIME: Duration = Duration::from_secs(30);
/// An alarm can set another. If there are still new names after this many rounds, the visit is not finished.
const MAX_ROUNDS: usize = 8;

/// Gives the least that the time ran after an alarm, and what cut that short.
pub async fn restart_and_fire_alarms(
    pipeline: &Pipeline,
    window: &str,
    clock: &mut Clock<'_>,
    worker: &Worker<'_>,
    wanted: Duration,
) -> Result<(Duration, Option<CutShort>), WorkerError> {
    // The worker has just heard that its pages have closed, and may have set a timer.
    if let (_, Some(cut_short)) = clock.run_forward(window, wanted.min(IDLE_TIME)).await {
        return Ok((wanted, Some(cut_short)));
    }
    let mut earlier = clock.while_ticking(worker.pending_alarms()).await?;
    clock.without_workers(worker.stop()).await?;
    let (mut fired, mut least) = (Vec::new(), wanted);
    match clock.while_ticking(worker.start()).await {
        Err(WorkerError::Missing) => {}
        started => {
            started?;
            for round in 0..=MAX_ROUNDS {
                let due = clock.while_ticking(worker.fire_alarms(take(&mut earlier), &fired)).await?;
                if due.is_empty() && round > 0 {
                    break;
                } else if round == MAX_ROUNDS {
                    // An alarm that keeps setting itself is how many extensions poll, so it is only left uncovered.
                    let has_new_name = due.iter().any(|name| !fired.contains(name));
                    return Ok((least, has_new_name.then_some(CutShort::EndlessAlarms)));
                }
                fired.extend(due);
                let (ran, cut_short) = clock.run_forward(window, wanted).await;
                least = least.min(ran);
                if cut_short.is_some() {
                    return Ok((least, cut_short));
                }
            }
        }
    }
    pipeline.note_finishing(window, Finishing::FiredAlarms);
    Ok((least, None))
}
