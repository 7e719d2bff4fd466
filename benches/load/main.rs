//! Synthetic requests through the real pipeline, as the files in `config/load` describe.

mod audit;
mod exchange;
mod generator;
#[path = "../support/memory.rs"]
mod memory;
mod report;
mod rig;
mod run;
mod scenario;
#[path = "../support/stand_in.rs"]
mod stand_in;
mod targets;
#[allow(unused, reason = "a bench is built with the helpers of this file's tests, but without the tests")]
#[path = "../../src/text_file.rs"]
mod text_file;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use clap::Parser;
use serde_json::json;

use report::Outcome;
use run::Figures;
use scenario::Scenario;

type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const SCENARIOS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/config/load");

/// Sends synthetic requests through the real pipeline.
#[derive(Parser)]
struct Options {
    /// Scenario files [default: all in config/load]
    files: Vec<PathBuf>,
    /// Multiplies the requests, rate and burst of each scenario, but not its targets
    #[arg(long, default_value_t = 1.0, value_parser = parse_scale)]
    scale: f64,
    /// Where to write the results
    #[arg(long, default_value = concat!(env!("CARGO_TARGET_TMPDIR"), "/load.json"))]
    json: PathBuf,
    /// Runs this one file in this process and prints its figures, as a profiler needs it
    #[arg(long, value_name = "FILE", conflicts_with = "files")]
    in_process: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

fn parse_scale(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|scale| (0.0001..=1.0).contains(scale)).ok_or("it must be 0.0001 to 1")
}

fn main() -> ExitCode {
    let options = Options::parse();
    let result = match &options.in_process {
        Some(file) => run_here(file, options.scale),
        None => run_all(&options),
    };
    result.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run_here(file: &Path, scale: f64) -> Fallible<()> {
    let figures = run::run(Scenario::read(file)?.scaled(scale))?;
    println!("{}", serde_json::to_string(&figures)?);
    Ok(())
}

fn run_all(options: &Options) -> Fallible<()> {
    let files = if options.files.is_empty() { default_files()? } else { options.files.clone() };
    let scenarios = files.iter().map(|file| Scenario::read(file)).collect::<Result<Vec<_>, _>>()?;
    let mut outcomes = Vec::new();
    for (file, scenario) in files.iter().zip(scenarios) {
        let name = file.file_stem().unwrap_or_default().to_string_lossy().escape_debug().to_string();
        eprintln!("[{}/{}] {name}", outcomes.len() + 1, files.len());
        let figures = run_apart(file, options.scale).inspect_err(|error| eprintln!("{name} failed: {error}")).ok();
        let targets = figures.iter().flat_map(|figures| scenario.targets.judge(figures)).collect();
        outcomes.push(Outcome { scenario: name, figures, targets });
    }
    report::print(&outcomes);
    let results = json!({"scale": options.scale, "debugBuild": cfg!(debug_assertions), "scenarios": outcomes});
    let path = options.json.display();
    std::fs::write(&options.json, format!("{results:#}\n")).map_err(|error| format!("cannot write {path}: {error}"))?;
    println!("\nAs JSON: {path}");
    let failed: Vec<_> = outcomes.iter().filter(|it| it.figures.is_none()).map(|it| it.scenario.as_str()).collect();
    if failed.is_empty() { Ok(()) } else { Err(format!("these scenarios failed: {}", failed.join(", ")).into()) }
}

fn default_files() -> Fallible<Vec<PathBuf>> {
    let mut files = std::fs::read_dir(SCENARIOS)?.map(|entry| Ok(entry?.path())).collect::<Fallible<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "toml"));
    files.sort();
    Ok(files)
}

/// In a process of its own, so that the peak memory is the scenario's.
fn run_apart(file: &Path, scale: f64) -> Fallible<Figures> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("--in-process").arg(file).args(["--scale", &scale.to_string()]).stderr(Stdio::inherit());
    let output = command.output()?;
    if !output.status.success() {
        return Err(output.status.to_string().into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}
