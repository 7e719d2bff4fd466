//! The `netproof` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    netproof::cli::run().unwrap_or_else(netproof::cli::CliError::report).into()
}
