//! netproof restarts an extension's worker, and has its alarms go off.

use netproof::{Assertion, CutShort, Device, Error, Observer, Outcome, Summary};
use serde_json::json;

use crate::support::{
    BROWSER_ARGS, Browser, Sandbox, Server, Tap, assert_complete, capture, listed, observe, outcome_of, wait_until,
    window,
};

/// Each start says so, at once and again after half a minute. Each alarm does the same.
fn extension(server: &Server, on_install: &str) -> Sandbox {
    let manifest = json!({"manifest_version": 3, "name": "Clock", "version": "1", "permissions": ["alarms", "offscreen"],
        "background": {"service_worker": "worker.js"}, "host_permissions": ["http://*/*"]});
    let worker = format!(
        "const say = word => {{
          const post = path => fetch({:?} + path, {{method: 'POST', body: word}});
          post(word); setTimeout(post, 30_000, 'after-' + word);
        }};
        say('start');
        chrome.alarms.onAlarm.addListener(alarm => say(alarm.name));
        chrome.runtime.onInstalled.addListener(() => {{
          chrome.alarms.create('once', {{delayInMinutes: 5}});
          chrome.alarms.create('often', {{periodInMinutes: 5}});
          {on_install}
        }})",
        server.url("api.test/")
    );
    let sandbox = Sandbox::new();
    sandbox.write("manifest.json", manifest.to_string());
    sandbox.write("worker.js", worker);
    sandbox.write("hidden.html", "<p>Hidden</p>");
    sandbox
}

fn launch(sandbox: &Sandbox, captures_install: bool) -> Observer {
    let device = BROWSER_ARGS.into_iter().fold(Device::launch(), Device::browser_arg);
    observe(device.load_extension(sandbox.path(".")).capture_install(captures_install))
}

#[track_caller]
fn assert_sent(summary: &Summary, server: &Server, words: &[&str]) {
    assert_complete(summary);
    let expected: Vec<_> = words.iter().map(|word| format!("POST api.test/{word}")).collect();
    assert_eq!((listed(summary), server.listed()), (expected.clone(), expected));
}

#[test]
fn finishing_restarts_the_worker_and_fires_each_alarm_once() {
    let offscreen =
        "chrome.offscreen.createDocument({url: 'hidden.html', reasons: ['DOM_PARSER'], justification: 'A test'})";
    for on_install in ["", offscreen, "chrome.tabs.create({url: 'hidden.html'})"] {
        let server = Server::start();
        let sandbox = extension(&server, on_install);
        let observer = launch(&sandbox, true);
        observer.start_blocking(window()).unwrap();
        let summary = observer.finish_blocking("test").unwrap();
        let later = ["after-often", "after-once", "after-start", "after-start"];
        assert_sent(&summary, &server, &[&later[..], &["often", "once", "start", "start"]].concat());
        let scope = summary.scope.unwrap();
        let is_left_out = |name: &str| scope.not_covered.iter().any(|it| it == name);
        assert!(
            !["queued_requests", "extension_alarms", "idle_worker_restarts"].into_iter().any(is_left_out),
            "{scope:?}"
        );
    }
}

#[test]
fn alarms_and_timers_that_finishing_itself_sets_off_are_covered() {
    let server = Server::start();
    let sandbox = extension(&server, "");
    let worker = format!(
        "const say = word => fetch({:?} + word);
        for (const name of ['one', 'two']) chrome.alarms.create(name, {{periodInMinutes: 5}});
        chrome.runtime.onInstalled.addListener(() => chrome.tabs.create({{url: 'page.html'}}));
        chrome.runtime.onConnect.addListener(port => {{
          say('connected');
          port.onDisconnect.addListener(() => setTimeout(say, 3_000, 'disconnected'));
        }});
        chrome.alarms.onAlarm.addListener(async ({{name}}) => {{
          if (name == 'one') setTimeout(() => chrome.alarms.create('three', {{delayInMinutes: 9}}), 10_000);
          if ((await clients.matchAll()).length == 0) say(name);
        }})",
        server.url("api.test/")
    );
    sandbox.write("worker.js", worker);
    sandbox.write("page.html", "<script src=page.js></script>");
    sandbox.write("page.js", "self.port = chrome.runtime.connect()");
    let observer = launch(&sandbox, true);
    observer.start_blocking(window()).unwrap();
    server.wait_for("/connected");
    let summary = observer.finish_blocking("test").unwrap();
    assert_complete(&summary);
    assert_eq!(
        listed(&summary),
        ["connected", "disconnected", "one", "three", "two"].map(|it| format!("GET api.test/{it}"))
    );

    // Finishing has left the worker asleep.
    observer.start_blocking(window()).unwrap();
    let summary = observer.finish_blocking("test").unwrap();
    assert_complete(&summary);
    assert_eq!(listed(&summary), ["one", "three", "two"].map(|it| format!("GET api.test/{it}")));
}

#[test]
fn extension_with_no_worker_is_finished_and_cannot_be_restarted() {
    let sandbox = Sandbox::new();
    sandbox.write("manifest.json", json!({"manifest_version": 3, "name": "Still", "version": "1"}).to_string());
    sandbox.write("page.html", "<p>Still</p>");
    sandbox.run("check --launch --load-extension . --url page.html --required-max-requests 0").exits(0);
    let refusal = launch(&sandbox, false).restart_worker_blocking().unwrap_err().to_string();
    assert!(refusal.ends_with("the extension has none"), "{refusal}");
}

#[test]
fn restart_as_a_step_leaves_the_window_complete_and_the_alarms_alone() {
    let server = Server::start();
    let sandbox = extension(&server, "");
    // The first is attached to a worker that runs already, whose restarts the browser does not hold.
    for (captures_install, expected) in [(false, 2), (true, 3)] {
        let observer = launch(&sandbox, captures_install);
        if !captures_install {
            server.wait_for("/start");
        }
        server.clear_log();
        let summary = capture(&observer, window().protocols(["auto"]), || {
            observer.restart_worker_blocking().unwrap();
            observer.restart_worker_blocking().unwrap();
            wait_until("each start", || server.hits().len() == expected);
        });
        assert_sent(&summary, &server, &vec!["start"; expected]);
    }
    let without = observe(Device::feed().0).restart_worker_blocking();
    assert!(matches!(without, Err(Error::Restart { .. })), "{without:?}");
}

/// Finishes a visit in a window of its own, and gives what cut that short and what becomes of an absence.
fn finish_idle_visit(observer: &Observer) -> (Option<CutShort>, Outcome) {
    observer.start_blocking(window()).unwrap();
    let summary = observer.finish_blocking("test").unwrap();
    (summary.scope.as_ref().unwrap().cut_short, outcome_of(&summary, Assertion::new().forbidden_hosts(["api.test"])))
}

#[test]
fn alarms_that_keep_setting_new_ones_let_no_absence_pass() {
    for (length, expected) in [(8, (None, Outcome::Passed)), (9, (Some(CutShort::EndlessAlarms), Outcome::Unproven))] {
        let sandbox = extension(&Server::start(), "");
        let worker = format!(
            "const set = number => chrome.alarms.create(String(number), {{delayInMinutes: 5}});
            chrome.runtime.onInstalled.addListener(() => set(1));
            chrome.alarms.onAlarm.addListener(({{name}}) => name < {length} && set(+name + 1))"
        );
        sandbox.write("worker.js", worker);
        assert_eq!(finish_idle_visit(&launch(&sandbox, true)), expected, "{length}");
    }
}

#[test]
fn alarm_that_is_set_again_goes_off_again() {
    for (sends_at, expected, is_left_out) in [(3, Outcome::Failed, false), (100, Outcome::Passed, true)] {
        let server = Server::start();
        let sandbox = extension(&server, "");
        let worker = format!(
            "let attempts = 0;
            const set = () => chrome.alarms.create('retry', {{delayInMinutes: 5}});
            chrome.runtime.onInstalled.addListener(set);
            chrome.alarms.onAlarm.addListener(() => ++attempts < {sends_at} ? set() : fetch({:?}))",
            server.url("api.test/order")
        );
        sandbox.write("worker.js", worker);
        let observer = launch(&sandbox, true);
        observer.start_blocking(window()).unwrap();
        let summary = observer.finish_blocking("test").unwrap();
        assert_complete(&summary);
        assert_eq!(outcome_of(&summary, Assertion::new().forbidden_hosts(["api.test"])), expected);
        assert_eq!(summary.scope.unwrap().not_covered.contains(&"extension_alarms".into()), is_left_out);
    }
}

#[test]
fn worker_that_does_not_start_lets_no_absence_pass() {
    for is_asleep in [false, true] {
        let (browser, extension) = Browser::with_extension();
        let observe_at = |url: &str| observe(Device::attach(url).extension_id(&extension.id));
        if is_asleep {
            assert_eq!(finish_idle_visit(&observe_at(&browser.url())), (None, Outcome::Passed));
        }
        let tap = Tap::rewriting(&browser, |frame| Some(frame.replace(r#"Status":"running""#, r#"Status":"stopped""#)));
        assert_eq!(finish_idle_visit(&observe_at(&tap.url)), (Some(CutShort::NoRestart), Outcome::Unproven));
    }
}

#[test]
fn socket_that_is_open_across_a_restart_has_its_messages_read() {
    let server = Server::start();
    let sandbox = extension(&server, "");
    let worker = format!(
        "const socket = new WebSocket({:?});
        socket.onopen = () => socket.send(JSON.stringify({{type: 'hello'}}));",
        server.socket_url("api.test/ws")
    );
    sandbox.write("worker.js", worker);
    let observer = launch(&sandbox, true);
    let summary = capture(&observer, window().type_fields(["type"]), || {
        wait_until("the first message", || server.messages().len() == 1);
        observer.restart_worker_blocking().unwrap();
        wait_until("the second message", || server.messages().len() == 2);
    });
    assert_complete(&summary);
    assert_eq!(summary.sockets.iter().map(|socket| socket.messages_sent).sum::<u64>(), 2);
    assert_eq!(outcome_of(&summary, Assertion::new().forbidden_types(["hello"])), Outcome::Failed);
}
