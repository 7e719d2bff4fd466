//! `netproof assert`: checks on a summary file.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{CliError, Exit, terminal};
use crate::{Assertion, Outcome, Status};

const AFTER_HELP: &str = "\
--required-max-requests and --forbidden-types claim an absence, so they need --required-status complete. The type \
checks need a summary that was recorded with its type field in --body-json-fields.

Examples:
  netproof assert home.json --required-min-requests 1
  netproof assert home.json --required-status complete --required-types catalog --forbidden-types track
  netproof assert idle.json --required-status complete --required-max-requests 0 --json

Exit codes:
  0  Passed
  1  Failed: the summary contradicts a check
  2  Invalid input or usage
  3  Unproven: the summary neither shows nor contradicts a check";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The summary, as netproof record wrote it
    file: PathBuf,

    /// Refuse a summary of any other window
    #[arg(long)]
    id: Option<String>,

    /// Print the verdict as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    checks: CheckFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Checks")]
struct CheckFlags {
    /// The summary has this status
    #[arg(long, value_name = "STATUS", value_parser = statuses())]
    required_status: Option<Status>,

    /// At least this many requests were made
    #[arg(long, value_name = "N")]
    required_min_requests: Option<u64>,

    /// At most this many requests were made
    #[arg(long, value_name = "N")]
    required_max_requests: Option<u64>,

    /// A request of this type was made. Repeat it for more
    #[arg(long, value_name = "TYPE", value_parser = one_type)]
    required_types: Vec<String>,

    /// No request of this type was made. Repeat it for more
    #[arg(long, value_name = "TYPE", value_parser = one_type)]
    forbidden_types: Vec<String>,
}

pub fn run(args: Args) -> Result<Exit, CliError> {
    let assertion = args.id.into_iter().fold(args.checks.into_assertion(), Assertion::id);
    let verdict = assertion.check_file(&args.file)?;
    let report = if args.json { serde_json::to_string_pretty(&verdict)? } else { verdict.to_string() };
    terminal::print(&(report + "\n"))?;
    Ok(match verdict.outcome {
        Outcome::Passed => Exit::Done,
        Outcome::Failed => Exit::Failed,
        Outcome::Unproven => Exit::Unproven,
    })
}

impl CheckFlags {
    fn into_assertion(self) -> Assertion {
        let mut assertion = Assertion::new().required_types(self.required_types).forbidden_types(self.forbidden_types);
        assertion = self.required_status.into_iter().fold(assertion, Assertion::required_status);
        assertion = self.required_min_requests.into_iter().fold(assertion, Assertion::required_min_requests);
        self.required_max_requests.into_iter().fold(assertion, Assertion::required_max_requests)
    }
}

fn statuses() -> impl TypedValueParser<Value = Status> {
    PossibleValuesParser::new(["complete", "partial", "unavailable"])
        .try_map(|name| serde_json::from_value(name.into()))
}

/// Read as one type, `a,b` would never occur, and forbidding it would always pass.
fn one_type(text: &str) -> Result<String, &'static str> {
    if text.contains(',') { Err("give one type, and repeat the flag for more") } else { Ok(text.into()) }
}

#[cfg(test)]
mod tests {
    use clap::{Args as _, Command, FromArgMatches};

    use super::*;

    fn parse(flags: &str) -> Result<Assertion, clap::Error> {
        let command = CheckFlags::augment_args(Command::new("assert").no_binary_name(true));
        Ok(CheckFlags::from_arg_matches(&command.try_get_matches_from(flags.split_whitespace())?)?.into_assertion())
    }

    #[test]
    fn every_flag_reaches_its_check() {
        let flags = "--required-status partial --required-min-requests 1 --required-max-requests 2 \
                     --required-types a --forbidden-types b --forbidden-types c";
        let counts =
            Assertion::new().required_status(Status::Partial).required_min_requests(1).required_max_requests(2);
        assert_eq!(parse(flags).unwrap(), counts.required_types(["a"]).forbidden_types(["b", "c"]));
    }

    #[test]
    fn list_with_commas_is_refused() {
        assert!(parse("--forbidden-types a,b").unwrap_err().to_string().contains("repeat the flag"));
    }
}
