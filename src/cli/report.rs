//! `netproof report` and `netproof har`: evidence in other forms.

use std::path::PathBuf;

use super::{CliError, Exit, terminal};
use crate::report;

const PAGE_HELP: &str = "\
Examples:
  netproof report home.json --out home.html
  netproof report evidence --out run.html";

const HAR_HELP: &str = "\
The file holds only what the summary does: no queries, headers or response bodies.

Examples:
  netproof har home.json --out home.har";

#[derive(clap::Args)]
#[command(after_help = PAGE_HELP)]
pub struct PageArgs {
    /// A summary file, or the --artifacts-dir of a run
    #[arg(value_name = "SUMMARY_OR_RUN_FOLDER")]
    input: PathBuf,

    /// The HTML file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

#[derive(clap::Args)]
#[command(after_help = HAR_HELP)]
pub struct HarArgs {
    /// A summary file
    summary: PathBuf,

    /// The HAR file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

pub fn page(args: PageArgs) -> Result<Exit, CliError> {
    report::write_page(&args.input, &args.out)?;
    terminal::note(format_args!("wrote {}", args.out.display()));
    Ok(Exit::Done)
}

pub fn har(args: HarArgs) -> Result<Exit, CliError> {
    report::write_har(&args.summary, &args.out)?;
    terminal::note(format_args!("wrote {}", args.out.display()));
    Ok(Exit::Done)
}
