//! The `netproof` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    netproof::cli::main()
}
