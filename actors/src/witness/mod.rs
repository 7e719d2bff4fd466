//! The witness: the browser's own network log, which has the requests that CDP does not report.
//!
//! Reading the log stops the trace, so the log is a series of segments with a blind moment between them. A barrier
//! on each side of a cut shows which gaps a segment can speak for: those noticed between its two barriers.

mod recorder;

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::netlog::{Cut, Segment};
use recorder::{Browser, Recording};

use crate::clock;
use crate::coverage::{LogFailure, OpenGap};
use crate::pipeline::Actors;
use crate::router::Input;
use crate::supervisor::Edge;

/// A segment is cut when it is this old or has this many requests, so that the browser's buffer never fills.
const MAX_SEGMENT_AGE: Duration = Duration::from_secs(30);
const MAX_SEGMENT_REQUESTS: u64 = 1_500;
const PATROL: Duration = Duration::from_millis(250);
/// An app that keeps unloading documents is waited for this many times. Its last gap then stays open.
const MAX_TAIL_WAITS: usize = 4;

#[derive(Default)]
pub struct Trace {
    recording: Option<Recording>,
    /// Why there is no recording.
    failure: Option<LogFailure>,
    /// When the first barrier of this segment was passed.
    trusted_from: Option<Instant>,
    requests_before: u64,
    is_patrolled: bool,
}

/// The browser runs one trace, so edges take turns with it.
#[derive(Clone, Default)]
pub struct Witness(Arc<Mutex<Trace>>);

/// Held until the edge has reached the router, so that no cut comes in between.
pub type Turn = OwnedMutexGuard<Trace>;

impl Witness {
    /// Has the log running before a window opens, and passes the start's barrier.
    pub async fn before_start(&self, actors: &Actors, ignore_unload: bool) -> (Vec<OpenGap>, Option<Turn>) {
        let mut gaps = actors.calm_barrier(ignore_unload).await;
        let calm_at = clock::now();
        let mut trace = self.0.clone().lock_owned().await;
        if trace.recording.as_ref().is_some_and(|recording| recording.browser.link.is_closed()) {
            trace.cut(actors, None, false).await;
        }
        // An entry is dated as late as it can be, so the window opens when no earlier one can be dated inside it.
        if let Some(recording) = &trace.recording {
            tokio::time::sleep_until((calm_at + recording.clock_error()).into()).await;
        }
        if trace.recording.is_none() && gaps.is_empty() {
            trace.record(actors, None).await;
        }
        // Without a recording too: the attempt may have made the connection that the first barrier lacked.
        if (trace.recording.is_none() || trace.trusted_from.is_none()) && gaps.is_empty() {
            gaps = trace.barrier(actors).await;
        }
        if !std::mem::replace(&mut trace.is_patrolled, true) {
            actix::spawn(self.clone().patrol(actors.clone()));
        }
        (gaps, Some(trace))
    }

    /// Passes the end's barrier, and has the log so far checked.
    pub async fn before_end(&self, actors: &Actors) -> (Vec<OpenGap>, Option<Turn>) {
        // Ends that wait for one silent target do so side by side, not one after the other.
        let (mut trace, gaps) = match self.0.clone().try_lock_owned() {
            Ok(trace) => (trace, Vec::new()),
            Err(_) => {
                let gaps = actors.barrier(Edge::End).await;
                (self.0.clone().lock_owned().await, gaps)
            }
        };
        let calm = if gaps.is_empty() { trace.await_calm(actors).await } else { Err(gaps) };
        let gaps = match calm {
            Ok(calm_at) => trace.cut(actors, Some(calm_at), actors.open_windows() > 1).await,
            Err(gaps) => {
                // The log can have requests that the silent target has yet to report, so other windows keep it for later.
                actors.testify_blind(LogFailure::NoAnswer);
                gaps
            }
        };
        (gaps, Some(trace))
    }

    /// Keeps the log running and its segments short while a window is open, and stops it when none is.
    async fn patrol(self, actors: Actors) {
        loop {
            tokio::time::sleep(PATROL).await;
            let mut trace = self.0.lock().await;
            if actors.open_windows() == 0 || !actors.is_alive() {
                trace.is_patrolled = false;
                return drop(trace.cut(&actors, None, false).await);
            }
            match &trace.recording {
                None => trace.record(&actors, None).await,
                Some(recording) if recording.browser.link.is_closed() => drop(trace.cut(&actors, None, false).await),
                Some(recording) => {
                    let is_old = clock::now() - recording.running_at > MAX_SEGMENT_AGE;
                    if is_old || actors.requests() - trace.requests_before > MAX_SEGMENT_REQUESTS {
                        let calm_at = trace.await_calm(&actors).await.ok();
                        trace.cut(&actors, calm_at, true).await;
                    }
                }
            }
            // A silent target would hold this barrier up, so edges get their turns meanwhile.
            let untrusted = trace.running_since().filter(|_| trace.trusted_from.is_none());
            drop(trace);
            if untrusted.is_some() && actors.barrier(Edge::End).await.is_empty() {
                let mut trace = self.0.lock().await;
                if trace.running_since() == untrusted {
                    trace.trusted_from.get_or_insert_with(clock::now);
                }
            }
        }
    }
}

impl Trace {
    fn running_since(&self) -> Option<Instant> {
        self.recording.as_ref().map(|recording| recording.running_at)
    }

    async fn record(&mut self, actors: &Actors, network_process: Option<u64>) {
        let starting = async {
            let link = actors.link().await.map_err(|_| LogFailure::NoAnswer)?;
            let browser = Browser { link, timeout: actors.limits.edge_timeout };
            let network_process = match network_process {
                Some(known) => known,
                None => browser.network_process().await?,
            };
            Recording::start(browser, network_process).await
        };
        let started = starting.await.inspect_err(|failure| actors.testify_blind(*failure));
        (self.failure, self.recording) = (started.as_ref().err().copied(), started.ok());
        (self.trusted_from, self.requests_before) = (None, actors.requests());
    }

    async fn barrier(&mut self, actors: &Actors) -> Vec<OpenGap> {
        let gaps = actors.barrier(Edge::End).await;
        if gaps.is_empty() {
            self.trusted_from.get_or_insert_with(clock::now);
        }
        gaps
    }

    /// Waits out the last requests of any unload. Returns a moment from before a barrier that all targets passed.
    async fn await_calm(&mut self, actors: &Actors) -> Result<Instant, Vec<OpenGap>> {
        let mut waits_left = MAX_TAIL_WAITS;
        loop {
            let began = clock::now();
            let gaps = self.barrier(actors).await;
            match actors.calm_at(false, clock::now() - began).await.filter(|calm_at| *calm_at > began) {
                _ if !gaps.is_empty() => return Err(gaps),
                Some(calm_at) if self.recording.is_some() && waits_left > 0 => {
                    waits_left -= 1;
                    tokio::time::sleep_until(calm_at.into()).await;
                }
                _ => return Ok(began),
            }
        }
    }

    /// Ends the segment and hands it to the router. Without `calm_at` it is thrown away. Returns the gaps of the
    /// barrier that follows the cut.
    async fn cut(&mut self, actors: &Actors, calm_at: Option<Instant>, go_on: bool) -> Vec<OpenGap> {
        let Some(recording) = self.recording.take() else {
            actors.testify_blind(self.failure.unwrap_or(LogFailure::NoAnswer));
            return Vec::new();
        };
        let (trusted, cut_at) = (self.trusted_from.take().zip(calm_at), clock::now());
        let (stream, network_process) = tokio::join!(recording.stop(&actors.taps), recording.browser.network_process());
        if go_on {
            self.record(actors, network_process.ok()).await;
        }
        // After this barrier CDP has reported every request in the log that it ever will.
        let barrier = async { if calm_at.is_some() { self.barrier(actors).await } else { Vec::new() } };
        let (gaps, log) = tokio::join!(barrier, async { stream?.read().await });
        let segment = log.and_then(|log| match network_process {
            _ if calm_at.is_none() || !gaps.is_empty() => Err(LogFailure::NoAnswer),
            Ok(process) if process == recording.network_process => {
                Ok(Segment { log, asked_at: recording.asked_at, running_at: recording.running_at, cut_at })
            }
            Err(LogFailure::NoAnswer) => Err(LogFailure::NoAnswer),
            _ => Err(LogFailure::Restarted),
        });
        actors.router.do_send(Input::Cut(Box::new(Cut { segment, trusted })));
        gaps
    }
}
