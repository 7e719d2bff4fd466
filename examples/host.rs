//! A host with its own runner: it runs `command` nodes itself, and hands the network nodes to netproof.
//!
//! ```sh
//! cargo run --example host -- evidence 'node my-test.js'
//! ```

use std::error::Error;
use std::process::{Command, ExitCode};

use netproof::{Device, Observer, Outcome, Run, RunOptions, RunStatus, Settings};
use serde_json::{Value, json};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [folder, test] = &arguments[..] else { return Err("usage: host FOLDER SHELL_COMMAND".into()) };
    let nodes = [
        ("watch", json!({"action": "app.network_capture", "phase": "start", "id": "test"})),
        ("test", json!({"action": "command", "cmd": test})),
        ("save", json!({"action": "app.network_capture", "phase": "end", "id": "test"})),
        ("check", json!({"action": "app.network_assert", "id": "test", "required_status": "complete"})),
    ];

    let observer = Observer::new_blocking(Device::launch(), Settings::default())?;
    let mut run = Run::begin_blocking(folder, Some(&observer), RunOptions::default())?;
    let passed = nodes.iter().all(|(id, node)| {
        run.node_started_blocking(id, node["action"].as_str().unwrap_or_default());
        let result = run_node(&mut run, &observer, id, node).inspect_err(|error| eprintln!("{id}: {error}"));
        run.node_ended_blocking(result.is_ok());
        result.is_ok()
    });

    // Finishing writes the evidence, so it follows a failed node too.
    for artifact in run.finish_blocking(if passed { RunStatus::Pass } else { RunStatus::Fail })? {
        println!("{folder}/{}", artifact.path);
    }
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn run_node(run: &mut Run, observer: &Observer, id: &str, node: &Value) -> Result<(), Box<dyn Error>> {
    if let Some(cmd) = node["cmd"].as_str() {
        let cdp_url = observer.cdp_url().ok_or("the browser has no CDP URL")?;
        let status = Command::new("sh").args(["-c", cmd]).env("NETPROOF_CDP_URL", cdp_url).status()?;
        return if status.success() { Ok(()) } else { Err(status.to_string().into()) };
    }
    let result = run.network_node_blocking(id, node)?;
    if result.outcome == Outcome::Passed { Ok(()) } else { Err(result.message.unwrap_or_default().into()) }
}
