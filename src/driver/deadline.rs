//! One time limit over the several steps of an action.

use std::time::Duration;

use netproof_actors::cdp::CallError;
use tokio::time::{Instant, sleep, timeout};

use super::DriverError;
use super::error::Obstacle;

const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// A step that begins near the limit still gets this long, so that a short limit cannot fail a page that is ready.
const SHORTEST_STEP: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    began: Instant,
    pub limit: Duration,
}

impl From<Duration> for Deadline {
    fn from(limit: Duration) -> Self {
        Self::after(limit)
    }
}

impl Deadline {
    pub fn after(limit: Duration) -> Self {
        Self { began: Instant::now(), limit }
    }

    pub fn time_for_step(self) -> Duration {
        self.limit.saturating_sub(self.began.elapsed()).max(SHORTEST_STEP)
    }

    pub async fn bound<T>(self, step: impl Future<Output = Result<T, DriverError>>) -> Result<T, DriverError> {
        timeout(self.time_for_step(), step).await.unwrap_or(Err(DriverError::NoAnswer(self.limit)))
    }

    /// Repeats `attempt` while something that may pass is in its way.
    pub async fn retry<T, Attempt>(self, attempt: impl Fn() -> Attempt) -> Result<T, DriverError>
    where
        Attempt: Future<Output = Result<T, DriverError>>,
    {
        loop {
            let obstacle = match self.bound(attempt()).await {
                Err(DriverError::Unusable(obstacle)) if obstacle.may_pass() => obstacle,
                // Chromium refuses a call whose document has gone.
                Err(DriverError::Call(CallError::Refused { .. })) => Obstacle::Navigating,
                outcome => return outcome,
            };
            if self.began.elapsed() >= self.limit {
                return Err(DriverError::GaveUp { obstacle, waited: self.limit });
            }
            sleep(POLL_INTERVAL).await;
        }
    }
}
