//! What happens while the window is open, and when that is over.

use std::ffi::OsString;
use std::future::pending;
use std::time::Duration;

use netproof_actors::redact::redact_url;
use tokio::time::{Instant, sleep, timeout};
use url::Url;

use super::command::UserCommand;
use super::display::LiveCount;
use crate::cli::interrupts::Interrupts;
use crate::device::Platform;
use crate::driver::{Driver, DriverError, Tab};
use crate::text::counted;
use crate::visit::Reach;
use crate::{Observer, TargetKind};

const LOAD_LIMIT: Duration = Duration::from_secs(30);
/// A page that polls is never quiet. It gets this long to fall silent.
const QUIET_LIMIT: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(25);

pub struct Plan {
    pub url: Option<Url>,
    pub duration: Option<Duration>,
    pub command: Vec<OsString>,
    /// Whether the visit is finished before the window ends.
    pub finishes: bool,
    /// A page is quiet when no request has begun, or been waiting for its answer, for this long.
    pub quiet_period: Duration,
    /// Whether the window stays open once the page is quiet.
    pub waits_for_a_person: bool,
    /// How long the window stays open after the command.
    pub linger: Duration,
}

impl Plan {
    pub fn ends_on_ctrl_c(&self) -> bool {
        self.command.is_empty() && self.duration.is_none() && (self.url.is_none() || self.waits_for_a_person)
    }

    /// What ends the window, to follow "until".
    pub fn ending(&self) -> String {
        let exit = match self.linger.as_millis() {
            0 => "the command exits".into(),
            millis => format!("{millis} ms after the command exits"),
        };
        match (self.command.is_empty(), self.duration) {
            (false, Some(duration)) => format!("{exit} or {} ms pass", duration.as_millis()),
            (false, None) => exit,
            (true, Some(duration)) => format!("{} ms pass", duration.as_millis()),
            (true, None) if self.ends_on_ctrl_c() => "you press Ctrl-C".into(),
            (true, None) => "the page has loaded and gone quiet".into(),
        }
    }
}

/// Owns the tab and the command, so that both can be cleaned up however the window ends.
pub struct Activity<'a> {
    observer: &'a Observer,
    plan: &'a Plan,
    live: LiveCount,
    tab: Option<Tab>,
    command: UserCommand,
}

impl<'a> Activity<'a> {
    pub fn new(observer: &'a Observer, plan: &'a Plan) -> Self {
        // A command shares the terminal, and a line that redraws itself would garble its output.
        let live = LiveCount::new(plan.command.is_empty());
        Self { observer, plan, live, tab: None, command: UserCommand::default() }
    }

    /// Returns when the window should end. Gives false if that is because of a signal.
    pub async fn run(&mut self, interrupts: &mut Interrupts) -> bool {
        let (observer, plan, live) = (self.observer, self.plan, self.live.clone());
        let time_is_up = sleep(plan.duration.unwrap_or(Duration::MAX));
        // This is not interrupted, because a tab whose id never arrived could not be closed.
        if plan.url.is_some() {
            let opened = async { Driver::connect(observer).await?.open_tab().await }.await;
            self.tab = opened.map_err(|error| self.warn_of_page(&error)).ok();
        }
        let over = async {
            tokio::select! {
                () = time_is_up => {}
                () = self.carry_out_plan() => {}
                // A command is not cut short just because the window reached its duration cap.
                () = follow_window(observer, &live), if plan.command.is_empty() => {}
            }
        };
        let is_over = interrupts.race(over).await.is_some();
        live.clear();
        is_over
    }

    pub fn is_command_running(&self) -> bool {
        self.command.is_running()
    }

    /// What is finished before the window ends.
    pub fn reach(&self) -> Reach {
        let tabs = self.tab.iter().map(|tab| tab.target_id().to_owned()).collect();
        if self.plan.finishes { self.observer.own_reach(tabs) } else { Reach::default() }
    }

    /// In an attached browser only the `--url` tab is finished, while a command can have used any.
    pub async fn may_have_tabs_out_of_reach(&self) -> bool {
        let reach = self.reach();
        if !self.plan.finishes || reach.is_open_ended() || self.observer.platform() == Some(Platform::Mobile) {
            return false;
        }
        if reach.is_empty() || self.plan.command.is_empty() {
            return reach.is_empty();
        }
        let Ok(targets) = self.observer.targets().await else { return true };
        let has_a_site = |url: &str| url.starts_with("http") || url.starts_with("file:");
        targets.iter().filter(|it| it.kind == TargetKind::Page && has_a_site(&it.url)).count() > reach.tabs.len()
    }

    async fn wait_until_quiet(&self) {
        let period = self.plan.quiet_period;
        if timeout(QUIET_LIMIT + period, quiet(self.observer, period)).await.is_err() {
            let waited = counted(QUIET_LIMIT.as_secs(), "second");
            self.live
                .note(format_args!("warning: the page was still busy after {waited}. Use --for-ms to choose the end"));
        }
    }

    /// Stops the command and closes the tab. Says how the command failed, if it did so by itself.
    pub async fn clean_up(self) -> Option<String> {
        let failure = self.command.finish().await;
        if let Some(tab) = self.tab {
            tab.close().await;
        }
        failure
    }

    async fn carry_out_plan(&mut self) {
        if let (Some(tab), Some(url)) = (&self.tab, &self.plan.url)
            && let Err(error) = tab.navigate(url.as_str(), LOAD_LIMIT).await
        {
            self.warn_of_page(&error);
        }
        if let Some((program, arguments)) = self.plan.command.split_first() {
            self.command.run(program, arguments, self.observer.cdp_url().unwrap_or_default()).await;
            self.linger().await;
        } else if self.plan.duration.is_some() || self.plan.ends_on_ctrl_c() {
            pending().await
        } else if self.tab.is_some() {
            self.wait_until_quiet().await;
        }
    }

    async fn linger(&self) {
        if !self.plan.linger.is_zero() {
            sleep(self.plan.linger).await;
            let millis = self.plan.linger.as_millis();
            self.live.note(format_args!(
                "the window stayed open for {millis} ms after the command. Raise --linger-ms if the app's timers are longer"
            ));
        }
    }

    fn warn_of_page(&self, error: &DriverError) {
        let url = self.plan.url.as_ref().map(|url| redact_url(url.as_str())).unwrap_or_default();
        self.live.note(format_args!("warning: {url} did not load: {error}"));
    }
}

/// Keeps the count up to date, and returns if the window closes itself.
async fn follow_window(observer: &Observer, live: &LiveCount) {
    while let Some(window) = observer.stats().open_windows.first() {
        live.show(window);
        sleep(POLL_INTERVAL).await;
    }
}

async fn quiet(observer: &Observer, period: Duration) {
    let (mut requests, mut last_busy) = (observer.stats().requests, Instant::now());
    loop {
        sleep(POLL_INTERVAL).await;
        let stats = observer.stats();
        if stats.requests != requests || stats.unanswered_requests > 0 {
            (requests, last_busy) = (stats.requests, Instant::now());
        } else if last_busy.elapsed() >= period {
            return;
        }
    }
}
