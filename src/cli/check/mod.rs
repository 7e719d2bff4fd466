//! `netproof check`: `record` and `assert` in one step, with a window that reads what the checks need.

mod overview;

use std::path::PathBuf;
use std::time::Duration;

use super::arguments::without_secrets;
use super::check_flags::CheckFlags;
use super::record::{Recorded, RecordingFlags};
use super::verdicts::{CheckedFile, VerdictFlags};
use super::window_flags::WindowFlags;
use super::{CliError, Exit, terminal};
use crate::artifact::Destination;
use crate::{Outcome, Proof, Settings, Summary};

const AFTER_HELP: &str = "\
With no check, the claim is that nothing which was typed, and no canary, went to a third party. The window must be \
complete. It reads every known protocol and the body fields that patterns name, searches for the types that the checks \
name, and follows what is typed.

It ends when COMMAND exits, or with --url alone once the page has gone quiet. With --headed and no COMMAND, use the page \
yourself and then press Ctrl-C. The visit is then finished, so that the app sends what it has queued. A mobile \
app's timers cannot be run forward, so its window stays open for --linger-ms after COMMAND.

Examples:
  netproof check -- node signup.mjs
  netproof check --url http://localhost:3000 --headed
  netproof check --url http://localhost:3000 --allowed-hosts localhost
  netproof check --forbidden-types track --html network.html -- node decline.mjs

Exit codes:
  0  Passed
  1  Failed: the app contradicts a check, or COMMAND failed
  2  Invalid input or usage
  3  Unproven: the window neither shows nor contradicts a check";

const UNFINISHED_TABS: &str = "the app may still have had something queued, since netproof finishes no tab of an attached \
browser but the one that --url opens: keep the flow in that tab and close the others, or use --no-finish to leave out what is queued";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Also keep the summary, as JSON
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// On a mobile device, keep the window open for this long after COMMAND, for what the app's timers send
    #[arg(long, value_name = "MS", default_value_t = 5_000, conflicts_with = "no_finish")]
    #[arg(value_parser = clap::value_parser!(u64).range(..=3_600_000))]
    linger_ms: u64,

    #[command(flatten)]
    verdicts: VerdictFlags,

    #[command(flatten)]
    recording: RecordingFlags,

    #[command(flatten)]
    checks: CheckFlags,

    #[command(flatten)]
    window: WindowFlags,
}

pub async fn run(mut args: Args, settings: Settings) -> Result<Exit, CliError> {
    let Proof { window, assertion } = args.checks.into_proof(args.window.into_spec()?)?;
    let output = args.verdicts.reserve()?;
    let scratch = tempfile::tempdir()?;
    let (file, path) = match args.out {
        Some(path) => (path.display().to_string(), path),
        None => (window.id().to_owned(), scratch.path().join("summary.json")),
    };
    if args.verdicts.writes_to(&path) {
        return Err(CliError::new(Exit::Invalid, "--out names the same file as --html or --junit. Give each its own"));
    }
    let destination = Destination::reserve(&path)?;

    args.recording.wait_for_a_person_if_headed();
    args.recording.linger_on_mobile(Duration::from_millis(args.linger_ms));
    let keep = |summary: &Summary| Ok(destination.write_json(summary)?);
    let Recorded { summary, command_failure, was_interrupted, cut_off_the_command, left_tabs_unfinished } =
        args.recording.record(window, settings, keep).await?;
    for line in overview::lines(&summary) {
        if args.verdicts.json {
            terminal::note(line);
        } else {
            terminal::print_line(line)?;
        }
    }

    let mut verdict = assertion.check_file(&path).map(|verdict| args.verdicts.with_sources(verdict, true));
    // A flow that did not run to its end sent less, so no report of it may read as a pass.
    if let Ok(verdict) = &mut verdict {
        if let Some(failure) = command_failure {
            verdict.add("command", Outcome::Failed, without_secrets(&failure));
        } else if was_interrupted {
            verdict.add("flow", Outcome::Unproven, "netproof was interrupted before the flow had ended".into());
        } else if cut_off_the_command {
            verdict.add("flow", Outcome::Unproven, "the command was still running when --for-ms ran out".into());
        } else if left_tabs_unfinished && verdict.checks.iter().any(|check| !check.not_covered.is_empty()) {
            verdict.add("flow", Outcome::Unproven, UNFINISHED_TABS.into());
        }
    }
    output.write(&[CheckedFile { file, path, verdict }])
}
