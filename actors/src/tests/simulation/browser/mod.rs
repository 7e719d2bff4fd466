//! A browser that speaks CDP as Chromium does. This file has its state, its clock and its end of the connection.

mod commands;
mod faults;
mod lifecycle;
mod log_writer;
mod requests;
mod target;
mod tracing;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep_until};

use super::history::{History, Moment, Span};
use super::script::{Action, Millis, Pick, Script};
use crate::cdp::memory::Connection;
use target::{Kind, Life, Target, TargetId};

pub const EXTENSION: &str = "abcdefghijklmnopabcdefghijklmnop";
/// The browser's monotonic clock began this long before the script.
const UPTIME: Millis = 1_000_000;

type Task = Box<dyn FnOnce(&mut Browser)>;

pub struct Browser {
    pub history: History,
    rng: Rng,
    began: Instant,
    /// It numbers moments, tasks, sessions and requests.
    counter: u64,
    tasks: BTreeMap<(Millis, u64), Task>,
    has_new_task: Rc<Notify>,
    client: Option<Client>,
    targets: Vec<Target>,
    tracing: tracing::Tracing,
    /// The least that a reply takes.
    lag: Millis,
    /// A machine stays as busy as it was at an unload until that is over. This has the end and the lag of each.
    unloads: Vec<(Millis, Millis)>,
    refuses_next_attach: bool,
    stops_before_next_attach: Option<Millis>,
    loses_reply_to: Option<&'static str>,
}

struct Client {
    connection: Connection,
    number: u64,
    auto_attaches: bool,
    /// When the last command of each session is answered. A session answers in order, whatever the others do.
    answers_at: BTreeMap<String, Millis>,
}

impl Browser {
    /// It has one owned tab, which never closes, and beside an extension a foreign one.
    pub fn new(script: &Script) -> Self {
        let mut targets = vec![Target::first(0, "https://app.test".into(), !script.extension)];
        if script.extension {
            targets.insert(0, Target::first(1, format!("chrome-extension://{EXTENSION}"), true));
        }
        Self {
            history: History::default(),
            rng: Rng::with_seed(!script.seed),
            began: Instant::now(),
            counter: 1,
            tasks: BTreeMap::new(),
            has_new_task: Rc::default(),
            client: None,
            targets,
            tracing: tracing::Tracing::default(),
            lag: 1,
            unloads: Vec::new(),
            refuses_next_attach: false,
            stops_before_next_attach: None,
            loses_reply_to: None,
        }
    }

    pub fn act(&mut self, action: Action) {
        let any = |_: &Target| true;
        match action {
            Action::Fetch { by, task } => self.with_running(by, any, |this, by| drop(this.fetch(by, task))),
            Action::Open { what, by } => self.with_running(by, Target::is_page, |this, by| this.open(what, by)),
            Action::Navigate { page, beacon } => {
                self.with_running(page, Target::is_page, |this, page| this.navigate(page, beacon));
            }
            Action::Close { target, beacon } => {
                let can_close = |target: &Target| !target.is_first && target.kind != Kind::ServiceWorker;
                self.with_running(target, can_close, |this, target| this.close(target, beacon));
            }
            Action::Download { by, response_after } => {
                self.with_running(by, Target::is_page, |this, by| this.download(by, response_after));
            }
            Action::BrowserCall => self.call_home(),
            Action::Lag(lag) => self.lag = lag,
            Action::TraceLag(lag) => self.tracing.start_lag = lag,
        }
    }

    /// Does nothing if no running target `fits`.
    fn with_running(&mut self, pick: Pick, fits: impl Fn(&Target) -> bool, act: impl FnOnce(&mut Self, TargetId)) {
        let fitting = self.find(|target| target.life == Life::Running && fits(target));
        if let Some(&target) = fitting.iter().rev().cycle().nth(pick) {
            act(self, target);
        }
    }

    fn find(&self, fits: impl Fn(&Target) -> bool) -> Vec<TargetId> {
        (0..self.targets.len()).filter(|&id| self.targets[id].life != Life::Gone && fits(&self.targets[id])).collect()
    }

    fn now(&self) -> Millis {
        self.began.elapsed().as_millis() as Millis
    }

    fn next_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    pub fn moment(&mut self) -> Moment {
        Moment(self.now(), self.next_number())
    }

    fn span(&self, lasts: Millis) -> Span {
        Span { from: self.now(), until: self.now() + lasts }
    }

    pub fn note(&mut self, kind: &'static str, line: String) {
        self.history.transcript.push((self.now(), kind, line));
    }

    pub fn take_history(&mut self) -> History {
        std::mem::take(&mut self.history)
    }

    /// How long one piece of work takes. Now and then one is late.
    fn latency(&mut self) -> Millis {
        let now = self.now();
        self.unloads.retain(|(until, _)| *until >= now);
        let lag = self.unloads.iter().map(|(_, lag)| *lag).fold(self.lag, Millis::max);
        lag + self.rng.u64(..=lag / 2) + if self.rng.u8(..20) == 0 { self.rng.u64(..30) } else { 0 }
    }

    fn after(&mut self, delay: Millis, task: impl FnOnce(&mut Self) + 'static) {
        let key = (self.now() + delay, self.next_number());
        self.tasks.insert(key, Box::new(task));
        self.has_new_task.notify_one();
    }

    /// Like `after`, for a task that comes to nothing if the client has gone by then.
    fn for_client_after(&mut self, delay: Millis, task: impl FnOnce(&mut Self) + 'static) {
        let client = |this: &Self| this.client.as_ref().map(|client| client.number);
        let asker = client(self);
        self.after(delay, move |this| {
            if client(this) == asker {
                task(this);
            }
        });
    }

    fn write(&mut self, session: &str, mut frame: Value) {
        let Some(client) = &self.client else { return };
        if !session.is_empty() {
            frame["sessionId"] = session.into();
        }
        let frame = frame.to_string();
        let _ = client.connection.outgoing.send(frame.clone());
        self.note("<-", frame);
    }

    fn emit(&mut self, session: &str, method: &str, params: Value) {
        let mut frame = json!({"method": method});
        frame["params"] = params;
        self.write(session, frame);
    }

    fn connect(&mut self, connection: Connection) {
        self.disconnect();
        let number = self.next_number();
        self.client = Some(Client { connection, number, auto_attaches: false, answers_at: BTreeMap::new() });
    }

    fn disconnect(&mut self) {
        self.client = None;
        self.tracing.forget_client();
        self.targets.iter_mut().for_each(Target::lose_session);
    }
}

/// Runs the browser for as long as the runtime lasts.
pub async fn serve(browser: Rc<RefCell<Browser>>, mut connections: UnboundedReceiver<Connection>) {
    let (began, has_new_task) = (browser.borrow().began, browser.borrow().has_new_task.clone());
    loop {
        let due = browser.borrow().tasks.first_key_value().map(|((due, _), _)| began + Duration::from_millis(*due));
        let command = std::future::poll_fn(|context| match &mut browser.borrow_mut().client {
            Some(client) => client.connection.incoming.poll_recv(context),
            None => Poll::Pending,
        });
        tokio::select! {
            biased;
            command = command => match command {
                Some(command) => browser.borrow_mut().receive(command),
                None => browser.borrow_mut().disconnect(),
            },
            Some(connection) = connections.recv() => browser.borrow_mut().connect(connection),
            () = has_new_task.notified() => {}
            () = sleep_until(due.unwrap_or(began)), if due.is_some() => {
                let browser = &mut *browser.borrow_mut();
                browser.tasks.pop_first().into_iter().for_each(|(_, task)| task(browser));
            }
        }
    }
}
