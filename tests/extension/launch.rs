//! An extension that netproof loads: its install, its reload, its pages, and its requests beside a site's.

use std::fs;

use netproof::{Device, Error, GapReason, Observer, Status, Summary, WindowSpec};
use serde_json::{Value, json};

use crate::support::{
    BROWSER_ARGS, Cdp, Sandbox, Server, assert_complete, assert_partial, capture, chromium, listed, observe, record,
    wait_until, window,
};

/// A server, and a sandbox with an extension in `ext`.
pub struct Stage {
    pub server: Server,
    pub sandbox: Sandbox,
}

impl Stage {
    /// `worker` can call `at('api.test/info')` for a URL of the server.
    pub fn with_worker(worker: &str) -> Self {
        let stage = Self { server: Server::start(), sandbox: Sandbox::new() };
        fs::create_dir(stage.sandbox.path("ext")).unwrap();
        stage.write_manifest(json!({}));
        stage.write_script("worker.js", worker);
        stage
    }

    pub fn write_manifest(&self, more: Value) {
        let manifest = json!({
            "manifest_version": 3, "name": "Test", "version": "1", "background": {"service_worker": "worker.js"},
            "permissions": ["identity"], "host_permissions": ["<all_urls>"],
        });
        self.sandbox.write("ext/manifest.json", crate::support::summaries::with(manifest, more).to_string());
    }

    pub fn write_script(&self, name: &str, source: &str) {
        let origin = self.server.url("HOST/");
        let at =
            format!("var at = place => '{origin}'.replace('HOST', place.split('/')[0]) + place.replace(/.*?\\//, '');");
        self.sandbox.write(&format!("ext/{name}"), format!("{at}\n{source}"));
    }

    pub fn device(&self) -> Device {
        let device = Device::launch().browser(chromium()).load_extension(self.sandbox.path("ext"));
        BROWSER_ARGS.into_iter().fold(device, Device::browser_arg)
    }

    /// One window from before the install until the server has had each of `paths`.
    #[track_caller]
    pub fn capture_until(&self, device: Device, paths: &[&str]) -> (Summary, Observer) {
        let observer = observe(device.capture_install(true));
        (capture(&observer, window(), || paths.iter().for_each(|path| drop(self.server.wait_for(path)))), observer)
    }

    #[track_caller]
    fn record(&self, flags: &str) -> Summary {
        self.sandbox.run(&format!("record --launch --load-extension ext --out s.json {flags}")).exits(0);
        self.sandbox.summary("s.json")
    }

    #[track_caller]
    fn run(&self, flags: &str) -> crate::support::Finished {
        let recipe = crate::support::recipe::flow(json!({}));
        self.sandbox.write("r.json", recipe.to_string());
        self.sandbox.run(&format!("run r.json --launch --load-extension ext --artifacts-dir out {flags}"))
    }
}

const SENDS_AT_INSTALL: &str =
    "fetch(at('api.test/top')); chrome.runtime.onInstalled.addListener(() => fetch(at('api.test/installed')));";
const SENT_AT_INSTALL: [&str; 2] = ["GET api.test/installed", "GET api.test/top"];

#[test]
fn shortest_recording_lists_what_is_sent_at_install() {
    let stage = Stage::with_worker(SENDS_AT_INSTALL);
    let summary = stage.record("--for-ms 1");
    assert_complete(&summary);
    // Finishing restarts the worker, whose script then runs again.
    assert_eq!(listed(&summary), [&SENT_AT_INSTALL[..], &["GET api.test/top"]].concat());
    assert_eq!(listed(&summary), stage.server.listed());
    stage.sandbox.run("assert s.json --required-status complete --required-max-requests 0").exits(1);
}

#[test]
fn run_summary_lists_what_is_sent_at_install() {
    let stage = Stage::with_worker(SENDS_AT_INSTALL);
    stage.run("").exits(0);
    let summary = stage.sandbox.summary("out/network/run-summary.json");
    assert_complete(&summary);
    assert_eq!(listed(&summary), SENT_AT_INSTALL);
}

#[test]
fn library_installs_before_any_window_unless_it_is_asked() {
    let stage = Stage::with_worker("fetch(at('api.test/top'))");
    let observer = observe(stage.device());
    stage.server.wait_for("/top");
    assert_eq!(listed(&capture(&observer, window(), || ())), [""; 0]);
}

#[test]
fn extension_with_a_key_is_followed_from_its_install() {
    for key in ["bmV0cHJvb2Y=", "-----BEGIN PUBLIC KEY-----\nbmV0cH\nJvb2Y=\n-----END PUBLIC KEY-----"] {
        let stage = Stage::with_worker(SENDS_AT_INSTALL);
        stage.write_manifest(json!({"key": key}));
        assert_eq!(listed(&stage.capture_until(stage.device(), &["/installed"]).0), SENT_AT_INSTALL);
    }
}

#[test]
fn failed_install_leaves_no_window_and_an_unavailable_summary() {
    let stage = Stage::with_worker("");
    stage.write_manifest(json!({"version": "none"}));
    let observer = observe(stage.device().capture_install(true));
    assert!(matches!(observer.start_blocking(window()), Err(Error::Launch(_))));
    assert!(observer.end_blocking("test").is_err());

    stage.sandbox.run("record --launch --load-extension ext --scope browser --url a.html --out s.json").exits(3);
    stage.run("").says("the extension did not load");
    for summary in ["s.json", "out/network/run-summary.json"].map(|name| stage.sandbox.summary(name)) {
        assert_eq!(summary.status, Status::Unavailable);
        assert!(summary.unavailable_reasons[0].contains("the extension did not load"));
    }
}

#[test]
fn reload_is_a_gap_and_the_next_window_is_complete() {
    let stage = Stage::with_worker(
        "const told = async name => { while (await (await fetch(at('api.test/order'))).text() !== name); };
         chrome.runtime.onInstalled.addListener(async ({reason}) => {
           if (reason === 'install') return told('reload').then(() => chrome.runtime.reload());
           await fetch(at('api.test/back'));
           await told('send');
           fetch(at('api.test/later'));
         });",
    );
    stage.server.delay("api.test/order", std::time::Duration::from_millis(50));
    let observer = observe(stage.device());
    let order = |id: &str, name: &'static str, path| {
        capture(&observer, WindowSpec::new(id).url_excludes(["/order"]), || {
            stage.server.route("api.test/order", move |_| name);
            stage.server.wait_for(path);
        })
    };
    assert_partial(&order("reloading", "reload", "/back"), GapReason::TargetLost);
    let next = order("next", "send", "/later");
    assert_complete(&next);
    assert_eq!(listed(&next), ["GET api.test/later"]);
}

#[test]
fn url_without_a_scheme_is_the_extensions_page() {
    let stage = Stage::with_worker("");
    stage.sandbox.write("ext/popup.html", "<script src=popup.js></script>");
    stage.write_script("popup.js", "fetch(at('api.test/popup'))");
    let summary = stage.record("--url popup.html");
    assert_complete(&summary);
    assert_eq!(listed(&summary), ["GET api.test/popup"]);

    stage.server.clear_log();
    stage.run("--url popup.html").exits(0);
    assert_eq!(listed(&stage.sandbox.summary("out/network/run-summary.json")), ["GET api.test/popup"]);

    let missing = "record --launch --load-extension ext --out s.json --url missing.html";
    stage.sandbox.run(missing).says("chrome-extension://").says("/missing.html did not load");
    stage.sandbox.run("record --launch --out s.json --url popup.html").exits(2).says("whole URL");
    stage.sandbox.run("record --launch --out s.json --scope extension").exits(2).says("--load-extension");
}

#[test]
fn content_script_is_told_from_its_page_whatever_either_calls_itself() {
    let stage = Stage::with_worker("fetch(at('api.test/worker'))");
    let matches = ["http://dapp.test/*"];
    stage.write_manifest(json!({"content_scripts": [
        {"matches": matches, "js": ["content.js"], "run_at": "document_end"},
        {"matches": matches, "js": ["main.js"], "world": "MAIN"},
    ]}));
    let content = format!(
        "fetch('/redirect/content'); new Image().src = '/image';
         const socket = new WebSocket('{}'); socket.onopen = () => socket.send(JSON.stringify({{jsonrpc: '2.0', id: 1, method: 'eth_chainId'}}));
         document.dispatchEvent(new CustomEvent('wallet', {{detail: chrome.runtime.getURL('content.js')}}));
         //# sourceURL={}",
        stage.server.socket_url("api.test/socket"),
        stage.server.url("dapp.test/app.js"),
    );
    stage.write_script("content.js", &content);
    stage.write_script("main.js", "fetch('/main-world'); eval(\"fetch('/main-world-eval')\")");
    stage.server.script("dapp.test/site-worker.js", "fetch('/from-site-worker')");
    let page = stage.server.page(
        "dapp.test/index.html",
        r#"<script>debugger; fetch('/page'); new Worker('/site-worker.js');
           document.addEventListener('wallet', ({detail}) => eval("fetch('/posing')\n//# sourceURL=" + detail))</script>"#,
    );
    let initiators = [
        (Some("extension"), &["/worker"][..]),
        (Some("content_script"), &["/redirect/content", "/content", "/socket"]),
        (Some("page"), &["/page", "/posing", "/from-site-worker"]),
        (None, &["/image", "/main-world", "/main-world-eval"]),
    ];
    let flags = format!("--scope browser --protocols auto --for-ms 600000 --url {page}");
    let recording = stage.sandbox.spawn(&format!("record --launch --load-extension ext --out s.json {flags}"));
    initiators.iter().flat_map(|(_, paths)| *paths).for_each(|path| drop(stage.server.wait_for(path)));
    wait_until("the socket's message", || !stage.server.messages().is_empty());
    recording.interrupt().exits(0);

    let summary = stage.sandbox.summary("s.json");
    assert_complete(&summary);
    assert_eq!(summary.scope.as_ref().unwrap().device, "browser");
    for (initiator, paths) in initiators {
        for path in paths {
            assert_eq!(record(&summary, path).initiator.as_deref(), initiator, "{path}");
        }
    }
    let message = summary.messages.iter().find(|record| record.method == "WS").unwrap();
    assert_eq!(message.initiator.as_deref(), Some("content_script"));
    for (path, exit) in [("/content", 1), ("/page", 0), ("/image", 3)] {
        let pattern = [format!("{path} initiator=content_script")];
        stage.sandbox.run_with("assert s.json --required-status complete --forbidden-requests", &pattern).exits(exit);
    }
}

#[test]
fn debugger_statement_stops_a_page_only_for_a_client_that_wants_it() {
    let stage = Stage::with_worker("");
    let observer = observe(stage.device().whole_browser(true));
    let tab = Cdp::connect(observer.cdp_url().unwrap()).open_blank();
    let visit = |site: &str| {
        let html = "<script>debugger; eval('debugger'); Function('debugger')(); fetch('/after')</script>";
        let summary = capture(&observer, window(), || tab.navigate(&stage.server.page(&format!("{site}/"), html)));
        assert_complete(&summary);
        assert_eq!(record(&summary, "/after").initiator.as_deref(), Some("page"), "{site}");
    };
    // Another site gets another process, which has to be told again not to pause.
    ["one.test", "one.test", "two.test", "one.test"].into_iter().for_each(visit);

    // A tool that measures coverage turns the debugger on like this.
    tab.cdp.call("Debugger.enable", json!({}));
    tab.cdp.call("Debugger.setSkipAllPauses", json!({"skip": true}));
    ["one.test", "two.test"].into_iter().for_each(visit);

    tab.cdp.call("Debugger.setSkipAllPauses", json!({"skip": false}));
    tab.spawn("debugger");
    tab.cdp.wait_for_event("Debugger.paused");
    tab.cdp.call("Debugger.resume", json!({}));
}
