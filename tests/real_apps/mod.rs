//! Real web apps behind a logging proxy, which `make real-apps` installs. Each run has a new browser.

mod check;
mod clean_windows;

use std::time::{Duration, Instant};

use netproof::{Device, Record, Summary};

use crate::support::{
    Browser, Server, Tab, Upstream, assert_complete, capture, listed_if, observe, wait_until, window,
};

const RUNS: usize = 5;
/// No app says when it has made its last request. This is longer than a service worker's update check takes to start.
const QUIET: Duration = Duration::from_secs(3);

struct App {
    /// The arguments with which Python serves it.
    args: &'static str,
    /// Each path, and the JavaScript condition that holds once it has loaded.
    visits: [(&'static str, &'static str); 2],
}

const MKDOCS: App = App {
    args: "-m http.server 0 --bind 127.0.0.1 --directory manual/site",
    visits: [
        ("/", "document.fonts.status == 'loaded'"),
        ("/search.html?q=commands", "document.querySelector('article')"),
    ],
};
const JUPYTERLITE: App = App {
    args: "-m http.server 0 --bind 127.0.0.1 --directory notebooks/site",
    visits: [("/lab/index.html", "navigator.serviceWorker.controller && document.querySelector('.jp-Launcher')"); 2],
};
const DATASETTE: App = App {
    args: "-m datasette --memory --port 0",
    visits: [("/", "document.querySelector('h1')"), ("/_memory/?sql=select+1", "document.querySelector('table')")],
};

/// Every run must have a record that `is_telling`.
fn assert_exact_runs(App { args, visits }: &App, is_telling: fn(&Record) -> bool) {
    let (_upstream, proxy) = Upstream::start(args);
    for run in 1..=RUNS {
        let summary = record_visits(&proxy, visits);
        let sent = listed_if(&summary, |record| record.sent == Some(true));
        println!(
            "run {run}: {} records, {} sent, {} in the proxy's log",
            summary.requests.len(),
            sent.len(),
            proxy.hits().len()
        );
        assert_complete(&summary);
        assert_eq!(sent, proxy.listed(), "the summary (left) against the proxy's log (right)");
        assert!(summary.requests.iter().any(is_telling), "{:#?}", summary.requests);
    }
}

fn record_visits(proxy: &Server, visits: &[(&str, &str)]) -> Summary {
    let browser = Browser::start();
    let tab = browser.cdp.open_blank();
    proxy.clear_log();
    capture(&observe(Device::attach(browser.url()).witness(true)), window(), || {
        for (path, condition) in visits {
            visit(&tab, &proxy.secure_url(&format!("app.test{path}")), condition);
            wait_for_quiet(proxy);
        }
    })
}

fn visit(tab: &Tab, url: &str, condition: &str) {
    tab.navigate(url);
    wait_until(condition, || tab.run(&format!("return Boolean({condition})")) == true);
}

fn wait_for_quiet(proxy: &Server) {
    let began = Instant::now();
    wait_until("the app to go quiet", || {
        began.elapsed() > QUIET && proxy.hits().last().is_some_and(|hit| hit.at.elapsed().is_ok_and(|age| age > QUIET))
    });
}

#[test]
#[ignore = "run `make real-apps`"]
fn mkdocs_with_web_fonts() {
    assert_exact_runs(&MKDOCS, |record| record.path.ends_with(".woff2") && record.sent == Some(true));
}

#[test]
#[ignore = "run `make real-apps`"]
fn jupyterlite_with_a_service_worker() {
    assert_exact_runs(&JUPYTERLITE, |record| record.served_by.as_deref() == Some("service_worker"));
}

#[test]
#[ignore = "run `make real-apps`"]
fn datasette_with_a_redirect() {
    assert_exact_runs(&DATASETTE, |record| record.status == Some(302));
}
