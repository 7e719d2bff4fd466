//! A harness that embeds netproof, with no async runtime.
//!
//! It launches Chromium, runs a test command that finds the browser in `NETPROOF_CDP_URL`, and proves that the test
//! sent no request of type `track`:
//!
//! ```sh
//! cargo run --example embed -- node my-test.js
//! ```

use std::error::Error;
use std::process::{Command, ExitCode};

use netproof::{Assertion, Device, Observer, Outcome, Settings, Status, WindowSpec, write_summary};

const SUMMARY: &str = "summary.json";

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut words = std::env::args_os().skip(1);
    let program = words.next().ok_or("usage: embed COMMAND [ARGUMENT]...")?;

    // Dropping the observer closes the browser, on an early return too.
    let observer = Observer::new_blocking(Device::launch(), Settings::default())?;
    let cdp_url = observer.cdp_url().ok_or("the browser has no CDP URL")?;

    observer.start_blocking(WindowSpec::new("test").body_json_fields(["type"]))?;
    let test = Command::new(program).args(words).env("NETPROOF_CDP_URL", cdp_url).status()?;
    let summary = observer.end_blocking("test")?;

    // The evidence goes to disk first, so that it is there whatever fails next.
    write_summary(SUMMARY, &summary)?;
    let verdict = Assertion::new().required_status(Status::Complete).forbidden_types(["track"]).check_file(SUMMARY)?;
    println!("{verdict}");

    Ok(if test.success() && verdict.outcome == Outcome::Passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
