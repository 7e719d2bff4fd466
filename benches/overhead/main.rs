//! What observing costs a test: the time that a window's edges take, and the slowdown of a page that fetches.
//!
//! `--quick` runs a few rounds, to check the benchmark itself.

mod discarding;
mod edges;
mod playwright;
mod real_app;
mod report;
mod samples;
mod slowdown;
#[path = "../../tests/support/mod.rs"]
mod support;
mod workload;

use std::process::ExitCode;
use std::time::Instant;

use netproof::Device;
use serde_json::json;

use edges::Edges;
use playwright::Playwright;
use report::Target;
use slowdown::{FETCHES, Slowdown, under_netproof};
use support::{Broker, Browser, Phone, Server, observe, window};
use workload::Workload;

const MAX_ROUND_TRIPS: f64 = 5.0;
const MAX_WITNESS_MS: f64 = 25.0;
const MAX_FINISH_MS: f64 = 1_000.0;
const MAX_APP_PERCENT: f64 = 10.0;

struct Rounds {
    /// For what takes microseconds.
    many: usize,
    /// For what takes milliseconds.
    few: usize,
    fetch_loops: usize,
}

const FULL: Rounds = Rounds { many: 1_001, few: 21, fetch_loops: 12 };
const QUICK: Rounds = Rounds { many: 21, few: 3, fetch_loops: 2 };

#[derive(Default)]
struct Results {
    cold: Vec<Edges>,
    warm: Vec<Edges>,
    ten_requests: Vec<Edges>,
    finishing: Vec<Edges>,
    slowdowns: Vec<Slowdown>,
    targets: Vec<Target>,
}

impl Results {
    fn add_warm_with_target(&mut self, warm: Edges) {
        let round_trips = warm.in_round_trips().expect("a warm window is timed beside a round trip");
        let name = format!("Warm window in round trips: {}", warm.name);
        self.targets.push(Target::at_most(name, round_trips, MAX_ROUND_TRIPS));
        self.warm.push(warm);
    }
}

fn on_chromium(rounds: &Rounds, results: &mut Results) {
    let (browser, server) = (Browser::start(), Server::start());
    // The only tab, because an edge waits for every target and the round trip is to one.
    let tab = browser.cdp.attach(browser.cdp.wait_for_target("about:blank")["targetId"].as_str().unwrap());
    tab.navigate(&server.url("app.test/index.html"));
    let workload = Workload { tab: &tab, server: &server };
    let plain = || observe(Device::attach(browser.url()).witness(false));
    let witnessed = || observe(Device::attach(browser.url()).witness(true));

    let mut playwright = Playwright::start(browser.url(), "listen");
    let mut routing = Playwright::start(browser.url(), "route");
    let slowdowns = slowdown::compare(
        rounds.fetch_loops,
        [
            ("Chromium, no observer", &mut || workload.fetch(FETCHES)),
            ("Chromium, Network.enable, discarded", &mut || {
                discarding::time_loop(browser.port, &["Network"], workload)
            }),
            ("Chromium, netproof", &mut || under_netproof(workload, plain(), window())),
            ("Chromium, netproof with origins", &mut || under_netproof(workload, plain(), window().origins(true))),
            ("Chromium, netproof with the witness", &mut || under_netproof(workload, witnessed(), window())),
            ("Chromium, Fetch.enable too, let go", &mut || {
                discarding::time_loop(browser.port, &["Network", "Fetch"], workload)
            }),
            ("Chromium, netproof reading content", &mut || {
                under_netproof(workload, witnessed(), window().protocols(["auto"]))
            }),
            ("Chromium, Playwright's request listener", &mut || playwright.time_loop(workload)),
            ("Chromium, Playwright's page.route", &mut || routing.time_loop(workload)),
        ],
    );
    drop((playwright, routing));
    let [_, floor, ours, _, _, _, intercepting, theirs, _] = &slowdowns;
    results.targets.push(Target::below("Page slowdown in %, against Playwright's", ours.percent, theirs.percent));
    results.targets.push(Target::at_most(
        "Page slowdown in points above the floor",
        ours.percent - floor.percent,
        10.0,
    ));
    results.targets.push(Target::below(
        "Reading content in %, against the listener",
        intercepting.percent,
        theirs.percent,
    ));
    results.slowdowns.extend(slowdowns);

    results.cold.push(edges::cold("Chromium", rounds.few, plain));
    results.cold.push(edges::cold("Chromium, witness", rounds.few, witnessed));
    // Here and on Metro, the round trip is the command with which netproof itself pings a target.
    let round_trip = || tab.cdp.call("Runtime.getIsolateId", json!({}));
    results.add_warm_with_target(edges::warm("Chromium", rounds.many, plain(), round_trip));
    results.warm.push(edges::warm("Chromium, witness", rounds.few, witnessed(), round_trip));

    let pair = [("Chromium", plain()), ("Chromium, witness", witnessed())];
    let [without, with] = edges::around_requests(workload, rounds.few, pair);
    let added = with.end.median() - without.end.median();
    results.targets.push(Target::at_most("The witness adds to the end of ten requests, in ms", added, MAX_WITNESS_MS));
    results.ten_requests.extend([without, with]);

    let finishing = edges::finishing("Chromium, witness", rounds.few, witnessed(), &browser, &server);
    results.targets.push(Target::at_most("Finishing a visit, in ms", finishing.end.median(), MAX_FINISH_MS));
    results.finishing.push(finishing);
}

/// Neither the witness nor Playwright works through Metro.
fn on_metro(rounds: &Rounds, results: &mut Results) {
    let Phone { app, metro, tab, server, .. } = &Phone::new();
    app.allow_several_debuggers();
    let standard = || observe(Device::metro(metro.url()));

    let workload = Workload { tab, server };
    results.slowdowns.extend(slowdown::compare(
        rounds.fetch_loops,
        [
            ("Metro, no observer", &mut || workload.fetch(FETCHES)),
            ("Metro, netproof", &mut || under_netproof(workload, standard(), window())),
        ],
    ));

    results.cold.push(edges::cold("Metro", rounds.few, standard));
    let session = metro.devtools(app);
    let round_trip = || session.call("Runtime.evaluate", json!({"expression": "0"}));
    results.warm.push(edges::warm("Metro", rounds.many, standard(), round_trip));

    let broker = Broker::on(metro);
    let client = broker.client_of(&app.id);
    results.warm.push(edges::warm("Metro, broker", rounds.many, client, round_trip));
}

fn main() -> ExitCode {
    let rounds = if std::env::args().any(|argument| argument == "--quick") { QUICK } else { FULL };
    let (began, mut results) = (Instant::now(), Results::default());
    eprintln!("Measuring on Chromium");
    on_chromium(&rounds, &mut results);
    eprintln!("Measuring on a Chromium page behind Metro's proxy");
    on_metro(&rounds, &mut results);
    eprintln!("Measuring on a real app");
    let real_app = real_app::compare(rounds.fetch_loops);
    let [_, _, _, under_check, _] = &real_app;
    results.targets.push(Target::at_most("A real app under check, in %", under_check.percent, MAX_APP_PERCENT));

    report::edges("Cold: a new observer connects and runs one empty window", &results.cold);
    report::edges("Warm: an empty window, in turn with a bare CDP round trip on the page's session", &results.warm);
    report::edges("A window of ten requests, with no recent unload", &results.ten_requests);
    report::edges("A window that ends by finishing the visit, with a minute of page time", &results.finishing);
    report::slowdowns(
        &format!("A page makes {FETCHES} fetches in a row, and each observer sees them all"),
        &results.slowdowns,
    );
    report::slowdowns("JupyterLite starts", &real_app);
    report::targets(&results.targets);
    println!("\nThe run took {:.0} s.", began.elapsed().as_secs_f64());
    if cfg!(debug_assertions) {
        println!("This build is not optimized, so a missed target is no failure.");
        return ExitCode::SUCCESS;
    }
    if results.targets.iter().all(|target| target.is_met) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
