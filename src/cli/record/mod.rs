//! `netproof record`: one window, from a device to a file.

mod activity;
mod command;
mod display;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use self::activity::{Activity, Plan};
use super::device_flags::DeviceFlags;
use super::interrupts::{INTERRUPTED_EARLY, Interrupts};
use super::page_url::PageUrl;
use super::window_flags::WindowFlags;
use super::{CliError, Exit, terminal};
use crate::artifact::Destination;
use crate::device::Platform;
use crate::{Error, Observer, Settings, Status, Summary, WindowSpec};

const AFTER_HELP: &str = "\
The window ends when COMMAND exits, when --for-ms passes, or on Ctrl-C, SIGTERM or SIGHUP. With --url alone it ends \
once the page has loaded and gone quiet. Before it ends, the visit is finished: the pages' time is run forward and they \
are left, so that they send what they have queued. In a browser that netproof did not launch, only the --url tab is. \
The summary is written in every case, even if the device cannot be reached.

Examples:
  netproof record --url http://localhost:3000 --out home.json
  netproof record --url http://localhost:3000 --protocols auto --out events.json
  netproof record --canary email=jane@example.test --out signup.json -- node signup.mjs
  netproof record --url-includes /api --body-json-fields type --out api.json -- node pay.mjs
  netproof record --load-extension dist/chrome --for-ms 5000 --out install.json
  netproof record --load-extension dist/chrome --scope browser --url http://localhost:3000 --out dapp.json
  netproof record --cdp http://127.0.0.1:9222 --out session.json
  netproof record --metro http://localhost:8081 --device pixel --out app.json -- maestro test login.yaml

Exit codes:
  0  The summary is complete or partial
  1  COMMAND failed
  2  Invalid input or usage
  3  The summary is unavailable";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Where to write the summary, as JSON
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    #[command(flatten)]
    recording: RecordingFlags,

    #[command(flatten)]
    window: WindowFlags,
}

/// What happens inside the window, and on which device. `check` takes these too.
#[derive(clap::Args)]
pub struct RecordingFlags {
    /// Open this page in a new tab, once the window has started. A path such as popup.html is the extension's page
    #[arg(long, conflicts_with = "metro")]
    url: Option<String>,

    /// End the window after this many milliseconds
    #[arg(long, value_name = "MS")]
    for_ms: Option<u64>,

    /// End the window without running the pages' time forward or leaving them. What they have queued is not covered
    #[arg(long)]
    no_finish: bool,

    /// Finishing the visit leaves the page, so this asks for what happens anyway
    #[arg(long, hide = true, conflicts_with = "no_finish")]
    leave: bool,

    /// The page is quiet once it has had no request for this long
    #[arg(long, value_name = "MS", requires = "url", default_value_t = 500)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3_600_000))]
    quiet_ms: u64,

    /// A program to run inside the window. It finds the browser in NETPROOF_CDP_URL
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,

    #[command(flatten)]
    device: DeviceFlags,

    /// Whether a window that would end once its page is quiet stays open until Ctrl-C.
    #[arg(skip)]
    waits_for_a_person: bool,

    /// How long a mobile app is given after the command, in place of a finished visit.
    #[arg(skip)]
    mobile_linger: Duration,
}

/// A window that has ended.
pub struct Recorded {
    pub summary: Summary,
    /// How the command failed, if it did.
    pub command_failure: Option<String>,
    /// Whether a signal ended a window that had another end.
    pub was_interrupted: bool,
    /// Whether the command was still running when the window ended.
    pub cut_off_the_command: bool,
    /// Whether the visit was to be finished, and may have been made in a tab that netproof must not touch.
    pub left_tabs_unfinished: bool,
}

pub async fn run(args: Args, settings: Settings) -> Result<Exit, CliError> {
    let window = args.window.into_spec()?;
    let destination = Destination::reserve(&args.out)?;
    let write = |summary: &Summary| {
        let written = destination.write_json(summary);
        display::table(summary).iter().for_each(terminal::note);
        written?;
        terminal::note(format_args!("wrote {}", args.out.display()));
        Ok(())
    };
    let recorded = args.recording.record(window, settings, write).await?;
    match recorded.command_failure {
        Some(failure) => Err(CliError::new(Exit::Failed, failure)),
        None if recorded.summary.status == Status::Unavailable => Ok(Exit::Unproven),
        None => Ok(Exit::Done),
    }
}

impl RecordingFlags {
    /// Leaves a page that is shown open until Ctrl-C, so that someone can use it.
    pub fn wait_for_a_person_if_headed(&mut self) {
        self.waits_for_a_person = self.device.is_headed();
    }

    pub fn linger_on_mobile(&mut self, linger: Duration) {
        self.mobile_linger = linger;
    }

    /// There is a summary even if the device cannot be reached. `keep` gets it before anything is cleaned up.
    pub async fn record(
        self,
        window: WindowSpec,
        settings: Settings,
        keep: impl FnOnce(&Summary) -> Result<(), CliError>,
    ) -> Result<Recorded, CliError> {
        let mut interrupts = Interrupts::catch()?;
        settings.limits.check(&window)?;
        let url = self.url.as_deref().map(|text| PageUrl::parse(text, &self.device)).transpose()?;
        let mut plan = Plan {
            url: None,
            duration: self.for_ms.map(Duration::from_millis),
            command: self.command,
            finishes: !self.no_finish,
            quiet_period: Duration::from_millis(self.quiet_ms),
            waits_for_a_person: self.waits_for_a_person,
            linger: Duration::ZERO,
        };

        let starting = async {
            let observer = Observer::new(self.device.device().capture_install(true), settings.clone()).await;
            let started = match observer {
                Ok(observer) => {
                    plan.url = url.map_or(Ok(None), |url| url.on(&observer))?;
                    if plan.finishes && observer.platform() == Some(Platform::Mobile) {
                        plan.linger = self.mobile_linger;
                    }
                    observer.start(window.clone()).await.map(|()| observer)
                }
                failed => failed,
            };
            Ok::<_, CliError>(started)
        };
        let reason = match interrupts.race(starting).await.transpose()? {
            Some(Ok(observer)) => return follow(&observer, window.id(), &plan, keep, &mut interrupts).await,
            Some(Err(Error::Launch(error))) => error.to_string(),
            Some(Err(error)) => return Err(error.into()),
            None => INTERRUPTED_EARLY.into(),
        };
        let observer = Observer::new(self.device.device().absent(reason), settings).await?;
        observer.start(window.clone()).await?;
        let summary = observer.end(window.id()).await?;
        keep(&summary)?;
        Ok(Recorded {
            summary,
            command_failure: None,
            was_interrupted: false,
            cut_off_the_command: false,
            left_tabs_unfinished: false,
        })
    }
}

/// Carries out the plan in a window that is open, and ends that window.
async fn follow(
    observer: &Observer,
    id: &str,
    plan: &Plan,
    keep: impl FnOnce(&Summary) -> Result<(), CliError>,
    interrupts: &mut Interrupts,
) -> Result<Recorded, CliError> {
    terminal::note(format_args!("recording {id} until {}", plan.ending()));
    let mut activity = Activity::new(observer, plan);
    let was_interrupted = !activity.run(interrupts).await && !plan.ends_on_ctrl_c();
    let cut_off_the_command = activity.is_command_running();
    let left_tabs_unfinished = activity.may_have_tabs_out_of_reach().await;
    // The window ends first, so that closing the tab and stopping the command leave no gap in it.
    let ended = observer.finish_within(id, activity.reach()).await;
    let kept = ended.map_err(CliError::from).and_then(|summary| keep(&summary).map(|()| summary));
    let command_failure = activity.clean_up().await;
    Ok(Recorded { summary: kept?, command_failure, was_interrupted, cut_off_the_command, left_tabs_unfinished })
}
