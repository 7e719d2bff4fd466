//! Runs the time of a visit's renderers forward, in slices between which replies can arrive.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

use futures_util::future::join_all;
use netproof_actors::cdp::CallError;
use netproof_actors::summary::CutShort;
use netproof_actors::{Finishing, Pipeline};
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use super::members::{Members, have_one_origin};
use super::sessions::{ANSWER_TIMEOUT, Session};

/// Slices start small and double, so that a page that polls fast shows its pace before it fills a window.
const FIRST_SLICE: Duration = Duration::from_millis(50);
/// To the page, a request can seem to take this much longer than it did. More would make requests time out.
const LONGEST_SLICE: Duration = Duration::from_secs(1);
/// A request that has no response after this long is taken for a long poll.
const PATIENCE: Duration = Duration::from_secs(1);
/// A renderer whose time stands still handles no reply. So while it waits, it is given this much at a time.
const TICK: Duration = Duration::from_millis(4);
/// In real time, for all runs together.
const LONGEST_RUN: Duration = Duration::from_secs(20);
/// Most SDKs send their queue within this time.
const USUAL_QUEUE: Duration = Duration::from_secs(10);
/// After this many tasks in a row time moves on, though the page always has another.
const MAX_TASKS_AT_ONE_TIME: u32 = 1_000;
/// The share of a window that is kept for what the pages send as they are left.
const ROOM_TO_LEAVE: f64 = 0.05;
/// A new renderer gives its first answer before it has loaded its page, and its second afterwards.
const ANSWERS_WHILE_STARTING: usize = 2;

pub struct Clock<'a> {
    pipeline: &'a Pipeline,
    members: &'a mut Members,
    /// One session for each thread that is run forward. A second budget on a thread would stop the first one short.
    driven: Vec<String>,
    /// The ids of the targets outside the visit whose threads are known, and those threads.
    others: HashSet<String>,
    threads_of_others: HashSet<String>,
    /// Why a thread had to be left at its own pace, if one had to.
    spared: Option<CutShort>,
    /// How many requests are no longer waited for.
    long_polls: u64,
    /// How far all runs together have gone.
    total: Duration,
    deadline: Instant,
}

impl<'a> Clock<'a> {
    pub fn new(pipeline: &'a Pipeline, members: &'a mut Members) -> Self {
        let (driven, others, threads_of_others) = Default::default();
        Self {
            pipeline,
            members,
            driven,
            others,
            threads_of_others,
            spared: None,
            long_polls: 0,
            total: Duration::ZERO,
            deadline: Instant::now() + LONGEST_RUN,
        }
    }

    /// Gives how far every member's time ran, and what cut that short.
    ///
    /// It also stops early if a window would otherwise reach a cap. That is by design, so that a page may poll.
    pub async fn run_forward(&mut self, window: &str, wanted: Duration) -> (Duration, Option<CutShort>) {
        let (mut ran, mut slice) = (Duration::ZERO, FIRST_SLICE);
        let mut fastest_filling: f64 = 0.0;
        let mut cut_short = None;
        self.wait_for_replies().await;
        while ran < wanted {
            let before = self.pipeline.fullness().await;
            // The next slice can be twice as long as the last, and the count can lag by one.
            if before + 3.0 * fastest_filling + ROOM_TO_LEAVE > 1.0 {
                cut_short = (ran < USUAL_QUEUE).then_some(CutShort::WindowFull);
                break;
            }
            if Instant::now() >= self.deadline {
                cut_short = Some(CutShort::TimeLimit);
                break;
            }
            self.choose_threads().await;
            let step = slice.min(wanted - ran);
            self.total += step;
            self.pipeline.note_finishing(window, Finishing::RunsUntil(self.total));
            if self.driven.is_empty() {
                break;
            }
            if !self.grant(step).await {
                cut_short = Some(CutShort::Unresponsive);
                break;
            }
            self.wake_dedicated_workers().await;
            self.wait_for_replies().await;
            fastest_filling = fastest_filling.max(self.pipeline.fullness().await - before);
            (ran, slice) = (ran + step, LONGEST_SLICE.min(slice * 2));
        }
        if self.spared.is_some() { (Duration::ZERO, self.spared) } else { (ran, cut_short) }
    }

    /// Waits for `work` while a little time passes, since a renderer whose time stands still handles no reply.
    pub async fn while_ticking<T>(&mut self, work: impl Future<Output = T>) -> T {
        let is_over = Cell::new(false);
        let working = async {
            let result = work.await;
            is_over.set(true);
            result
        };
        let ticking = async {
            while !is_over.get() {
                self.choose_threads().await;
                self.tick().await;
            }
        };
        tokio::join!(working, ticking).0
    }

    /// Waits for `stopping`, and lets the workers that it stops join the visit anew when they run again.
    pub async fn without_workers<T>(&mut self, stopping: impl Future<Output = T>) -> T {
        let mut workers = self.members.sessions.all();
        workers.retain(|session| session.target.is_worker());
        let result = stopping.await;
        // The answer comes after this visit's own sessions have heard of the stop.
        let _ = self.members.sessions.targets().await;
        self.members.forget_stopped(&workers);
        result
    }

    /// Returns once each tab shows a blank page, and is idle.
    pub async fn leave_pages(&self) {
        let sessions = &self.members.sessions;
        let leave = async |tab: Session| {
            let _ = sessions.call(&tab.id, "Page.navigate", json!({"url": "about:blank"})).await;
            sessions.wait_until(|now| now.get(&tab.id).is_none_or(|it| it.new_documents > tab.new_documents)).await;
        };
        let ticking = async {
            loop {
                self.tick().await;
            }
        };
        tokio::select! {
            _ = join_all(sessions.all().into_iter().filter(|it| it.target.is_tab()).map(leave)) => {}
            () = ticking => {}
        }
        // A blank page's renderer is still starting. The window's end would take its slow answer for a sign of a busy
        // machine, and wait ten times as long again for the unload.
        for _ in 0..ANSWERS_WHILE_STARTING {
            join_all(sessions.all().iter().filter(|it| it.target.is_tab()).map(|tab| sessions.thread_of(&tab.id)))
                .await;
        }
    }

    /// A navigation can move a target to another thread, so this is asked before each slice.
    async fn choose_threads(&mut self) {
        let mut others = self.members.take_in_new().await;
        others.retain(|target| self.others.insert(target.target_id.clone()));
        self.threads_of_others.extend(self.members.threads_of(&others).await);
        let (sessions, mut members) = (&self.members.sessions, self.members.sessions.all());
        members.retain(|member| !member.target.is_dedicated_worker());
        // The session that has driven a thread so far goes on driving it.
        members.sort_by_key(|member| !self.driven.contains(&member.id));
        let threads = join_all(members.iter().map(|member| sessions.thread_of(&member.id))).await;
        let mut drivers = HashMap::new();
        for (member, thread) in members.into_iter().zip(threads) {
            match thread {
                Ok(thread) if !self.threads_of_others.contains(&thread) => {
                    drivers.entry(thread).or_insert(member.id);
                }
                Ok(_) => self.spared = Some(CutShort::SharedProcess),
                Err(CallError::TimedOut { .. }) => self.spared = Some(CutShort::Unresponsive),
                // It has gone.
                Err(_) => {}
            }
        }
        self.driven = drivers.into_values().collect();
    }

    /// Lets this much time pass on every driven thread. Gives false if one of them did not get through it.
    async fn grant(&self, time: Duration) -> bool {
        let sessions = &self.members.sessions;
        let policy = json!({
            "policy": "advance",
            "budget": time.as_millis(),
            "maxVirtualTimeTaskStarvationCount": MAX_TASKS_AT_ONE_TIME,
        });
        let send = async |session: &Session| {
            sessions.call(&session.id, "Emulation.setVirtualTimePolicy", policy.clone()).await.is_ok()
        };
        let spend = async |before: &Session| {
            // A site's worker spends its budget and does not say so.
            let reports = before.target.has_document() || before.target.url.starts_with("chrome-extension:");
            if send(before).await && reports {
                let is_over = |now: &Session| {
                    now.spent_budgets > before.spent_budgets || now.new_documents > before.new_documents
                };
                sessions.wait_until(|attached| attached.get(&before.id).is_none_or(is_over)).await;
            }
        };
        let all = sessions.all();
        let shares_a_clock = |worker: &&Session| {
            worker.target.is_worker()
                && all.iter().any(|it| it.target.has_document() && have_one_origin(&it.target, &worker.target))
        };
        let driven = all.iter().filter(|session| self.driven.contains(&session.id));
        let (followers, leaders): (Vec<_>, Vec<_>) = driven.partition(shares_a_clock);
        // A renderer has one clock, which stops with the first of its threads to spend its budget. So a worker beside a
        // document is given more until that document is through.
        let follow = async {
            loop {
                join_all(followers.iter().copied().map(&send)).await;
                sleep(TICK).await;
            }
        };
        tokio::select! {
            biased;
            () = follow => false,
            spent = timeout(ANSWER_TIMEOUT, join_all(leaders.into_iter().map(spend))) => spent.is_ok(),
        }
    }

    /// Such a worker sleeps in real time, and sees that a timer is due only when something wakes it.
    async fn wake_dedicated_workers(&self) {
        let sessions = &self.members.sessions;
        let wake = async |worker: Session| {
            // The first answer can come before the timer has run.
            sessions.thread_of(&worker.id).await?;
            sessions.thread_of(&worker.id).await
        };
        join_all(sessions.all().into_iter().filter(|it| it.target.is_dedicated_worker()).map(wake)).await;
    }

    async fn tick(&self) {
        tokio::join!(self.grant(TICK), sleep(TICK));
    }

    /// What follows a reply is sent only once that reply is there. An event stream has its response at once.
    async fn wait_for_replies(&mut self) {
        let all_answered = async {
            while self.pipeline.unanswered().await > self.long_polls {
                self.tick().await;
            }
        };
        let _ = timeout(PATIENCE, all_answered).await;
        self.long_polls = self.pipeline.unanswered().await;
    }
}
