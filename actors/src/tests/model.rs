//! Random runs of the pipeline against a model that keeps a plain list for each window.
//!
//! `PROPTEST_CASES` sets the number of runs, and `PROPTEST_RNG_SEED` repeats them.

mod steps;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use proptest::prelude::*;

use self::steps::{Answer, Call, Payload, SECRETS, Step, Wish};
use super::*;
use crate::WindowError;
use crate::summary::Status;

/// No record of these runs is charged more, and no window has less room than the rest of this envelope leaves.
const MAX_RECORD_BYTES: usize = 400;
const MAX_ENVELOPE_BYTES: usize = 33 << 10;

/// An event of a session that nobody observes, which leaves the feed's 32 MiB no room for another.
static FILLER: LazyLock<String> = LazyLock::new(|| {
    format!(r#"{{"method":"Network.loadingFinished",{}"params":{{}},"sessionId":"none"}}"#, " ".repeat((32 << 20) - 73))
});

/// Method, host, path and type.
type Row = (String, String, String, Option<String>);

/// What the model knows about a window.
struct Expected {
    wish: Wish,
    expires_ms: u64,
    rows: Vec<Row>,
    statuses: Vec<Option<u16>>,
    has_unreadable_body: bool,
    had_fault: bool,
}

impl Expected {
    fn note(&mut self, call: &Call, serial: usize) {
        let name = match call.payload {
            Payload::Typed(name) if self.wish.reads_type => Some(name.into()),
            _ => None,
        };
        self.has_unreadable_body |= self.wish.reads_type && name.is_none() && call.payload != Payload::None;
        self.rows.push((call.method().into(), call.host.into(), format!("/{}/<redacted>", call.name(serial)), name));
        self.statuses.push(call.status);
    }

    fn check(&self, summary: &Summary, now_ms: u64, limits: &Limits) {
        let text = serde_json::to_string(summary).unwrap();
        assert!(!SECRETS.iter().any(|secret| text.contains(secret)), "{text}");
        assert!(text.len() <= limits.max_summary_bytes && summary.total_requests <= self.wish.max_requests, "{text}");
        assert!(summary.ended_at_epoch_ms - summary.started_at_epoch_ms <= self.wish.max_duration_ms, "{text}");

        let row = |record: &crate::summary::Record| {
            (record.method.clone(), record.host.clone(), record.path.clone(), record.types("type").remove(0))
        };
        let rows: Vec<Row> = summary.requests.iter().map(row).collect();
        let mut made = self.rows.iter();
        assert!(rows.iter().all(|row| made.any(|made| made == row)), "listed but not made, or out of order: {text}");

        let has = |reason| reasons(summary).contains(&reason);
        let may_be_full = MAX_ENVELOPE_BYTES + self.rows.len() * MAX_RECORD_BYTES > limits.max_summary_bytes;
        assert!(may_be_full || !has(GapReason::MaxBytes), "{text}");
        assert_eq!(has(GapReason::MaxDuration), now_ms > self.expires_ms, "{text}");
        let is_capped = self.rows.len() as u64 > self.wish.max_requests || has(GapReason::MaxBytes);
        let is_whole = !(self.had_fault || self.has_unreadable_body || is_capped || now_ms > self.expires_ms);
        assert_eq!(summary.status == Status::Complete, is_whole, "{text}");
        if !self.had_fault {
            assert_eq!(summary.total_requests + summary.dropped_requests, self.rows.len() as u64, "{text}");
        }
        if is_whole {
            assert_eq!(rows, self.rows);
            assert!(summary.requests.iter().map(|record| record.status).eq(self.statuses.iter().copied()), "{text}");
        }
    }
}

/// Like a renderer, the host holds frames back until it is asked for a barrier or time passes.
#[derive(Default)]
struct Host {
    feed: Option<Feed>,
    held: Vec<String>,
    drops_barriers: bool,
}

impl Host {
    fn flush(&mut self) {
        self.held.drain(..).for_each(|frame| self.feed.as_ref().unwrap().frame(&frame));
    }

    fn answer(&mut self, barrier: Barrier) {
        if !self.drops_barriers {
            self.flush();
            barrier.reached();
        }
    }
}

struct Run {
    pipeline: Pipeline,
    feed: Feed,
    host: Arc<Mutex<Host>>,
    limits: Limits,
    sessions: Vec<String>,
    windows: Vec<Expected>,
    now_ms: u64,
}

impl Run {
    fn new(limits: Limits) -> Self {
        let host = Arc::new(Mutex::new(Host::default()));
        let asked = Arc::downgrade(&host);
        let (source, feed) = FeedSource::new(Some(Box::new(move |edge| asked.upgrade().unwrap().lock().answer(edge))));
        host.lock().feed = Some(feed.clone());
        feed.target_attached(SESSION, TargetKind::Page);
        let pipeline = Pipeline::spawn(Source::Feed(source), limits);
        Self { pipeline, feed, host, limits, sessions: vec![SESSION.into()], windows: Vec::new(), now_ms: 0 }
    }

    fn open_windows(&mut self) -> impl Iterator<Item = &mut Expected> {
        self.windows.iter_mut().filter(|window| window.expires_ms > self.now_ms)
    }

    fn note_fault(&mut self) {
        self.open_windows().for_each(|window| window.had_fault = true);
    }

    async fn take(&mut self, step: Step, serial: usize) {
        match step {
            Step::Start(wish, answer) => self.start(wish, answer).await,
            Step::End(window, answer) if !self.windows.is_empty() => {
                let mut window = self.windows.remove(window.index(self.windows.len()));
                window.had_fault |= answer == Answer::Dropped;
                self.host.lock().drops_barriers = answer == Answer::Dropped;
                self.end(&window).await;
            }
            Step::End(..) => assert!(matches!(self.pipeline.end("w0").await, Err(WindowError::NotOpen { .. }))),
            Step::Attach => {
                self.sessions.push(format!("s{serial}"));
                self.feed.target_attached(&format!("s{serial}"), TargetKind::Worker);
            }
            Step::Wait(millis) => {
                self.host.lock().flush();
                tokio::time::sleep(Duration::from_millis(millis)).await;
                self.now_ms += millis;
            }
            _ if self.sessions.is_empty() => {}
            Step::Request(call) => self.request(&call, serial),
            Step::Lose(target) => {
                self.host.lock().held.clear();
                self.feed.target_lost(&self.sessions.remove(target.index(self.sessions.len())));
                self.note_fault();
            }
            Step::Overflow(call) => {
                self.feed.frame(&FILLER);
                self.request(&call, serial);
                self.host.lock().flush();
                self.note_fault();
            }
            Step::Garble(call, cut) => {
                let frame = call.request(call.target.get::<String>(&self.sessions), serial);
                self.host.lock().held.push(frame[..cut.index(frame.len())].into());
                self.note_fault();
            }
        }
    }

    fn request(&mut self, call: &Call, serial: usize) {
        let session: &String = call.target.get(&self.sessions);
        let echo = call.echo.map(|echo| echo.get(&self.sessions)).filter(|echo| *echo != session);
        let requests = [session].into_iter().chain(echo).map(|session| call.request(session, serial));
        self.host.lock().held.extend(requests.chain([call.outcome(session, serial)]));
        self.open_windows().filter(|window| window.wish.wants(call)).for_each(|window| window.note(call, serial));
    }

    async fn start(&mut self, wish: Wish, answer: Answer) {
        self.host.lock().drops_barriers = answer == Answer::Dropped;
        if answer == Answer::Dropped {
            // With no barrier, earlier frames could land in the window, and the model would not know which.
            self.host.lock().flush();
            tokio::time::sleep(Duration::from_millis(10)).await;
            self.now_ms += 10;
        }
        let started = self.pipeline.start(wish.spec()).await;
        if self.open_windows().any(|window| window.wish.id == wish.id) {
            return assert!(matches!(started, Err(WindowError::AlreadyOpen { .. })), "{started:?}");
        }
        if self.open_windows().count() == self.limits.max_open_windows {
            return assert!(matches!(started, Err(WindowError::TooMany { .. })), "{started:?}");
        }
        started.unwrap();
        self.windows.retain(|expired| expired.wish.id != wish.id);
        self.windows.push(Expected {
            expires_ms: self.now_ms + wish.max_duration_ms,
            wish,
            rows: Vec::new(),
            statuses: Vec::new(),
            has_unreadable_body: false,
            had_fault: answer == Answer::Dropped || self.sessions.is_empty(),
        });
    }

    async fn end(&self, window: &Expected) {
        window.check(&self.pipeline.end(&window.wish.id).await.unwrap(), self.now_ms, &self.limits);
    }

    /// Ends the remaining windows all at once.
    async fn finish(self) {
        self.host.lock().drops_barriers = false;
        join_all(self.windows.iter().map(|window| self.end(window))).await;
        assert!(self.pipeline.stats().open_windows.is_empty());
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn window_is_complete_exactly_when_it_holds_all_that_the_model_does(limits in steps::limits(), steps in steps::steps()) {
        in_virtual_time(async {
            let mut run = Run::new(limits);
            for (serial, step) in steps.into_iter().enumerate() {
                run.take(step, serial).await;
            }
            run.finish().await;
        });
    }
}
