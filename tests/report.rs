//! The page of `netproof report` and `netproof run`, opened in a real browser.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::recipe::flow;
use crate::support::summaries::{plain_summary, request, with};
use crate::support::{Browser, Sandbox, Server, Tab};

const VISIBLE_ROWS: &str = "return document.querySelectorAll('.row:not([hidden])').length";

fn open(sandbox: &Sandbox, name: &str) -> (Browser, Tab) {
    let browser = Browser::start();
    let tab = browser.cdp.open(&format!("file://{}", sandbox.path(name).display()));
    (browser, tab)
}

fn page_of(summary: &Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.json", summary.to_string());
    sandbox.run("report in.json --out out.html").exits(0);
    sandbox
}

fn texts(tab: &Tab, selector: &str) -> Vec<String> {
    let script = format!("return [...document.querySelectorAll({selector:?})].map(it => it.textContent)");
    serde_json::from_value(tab.run(&script)).unwrap()
}

/// Types over what the filter box holds, and counts the rows that are left.
fn filter(tab: &Tab, text: &str) -> Value {
    tab.run("const box = document.querySelector('input'); box.focus(); box.select()");
    tab.cdp.call("Input.insertText", json!({"text": text}));
    tab.run(VISIBLE_ROWS)
}

fn node(id: &str, from_ms: u64, to_ms: u64) -> [Value; 2] {
    [(from_ms, "running"), (to_ms, "passed")]
        .map(|(at, status)| json!({"action": "wait", "elapsedMs": at, "nodeId": id, "status": status}))
}

#[test]
fn socket_messages_are_rows_among_the_requests() {
    let message = with(request(5, "rpc.test", "/ws"), json!({"method": "WS", "types": ["quote"], "count": 3}));
    let unread = with(request(9, "a.test", "/up"), json!({"unread": {"body": "a streamed upload"}}));
    let summary = with(plain_summary(vec![request(1, "a.test", "/"), unread]), json!({"messages": [message]}));
    let sandbox = page_of(&summary);
    let (_browser, tab) = open(&sandbox, "out.html");
    assert_eq!(texts(&tab, ".row > :nth-child(3)"), ["a.test/", "×3 rpc.test/ws", "a.test/up"]);
    assert_eq!(texts(&tab, ".row > :nth-child(4)"), ["", "quote", "unread "]);
    assert_eq!(filter(&tab, "streamed"), 1);
    sandbox.run("har in.json --out out.har").exits(0);
    assert!(sandbox.read("out.har").contains("Socket messages are only in the summary"));
}

#[test]
fn hostile_text_stays_text_and_nothing_loads() {
    let server = Server::start();
    let url = server.url("app.test/loaded");
    let text = format!("\"'></title></script><img src={url}><script>document.title = 'ran'</script>{{{{ 7 * 7 }}}}");
    let fields = json!({"method": text, "body": {"type": text}, "node": text, "error": text, "target": text});
    let keys = json!({
        "id": text, "status": "partial", "coverageGapReasons": [text], "nodeEvents": node(&text, 0, 30_000),
        "gaps": [{"reason": "target_lost", "target": text, "fromMs": 1, "toMs": 2}],
        "sockets": [{"host": text, "messagesSent": 1}],
    });
    let sandbox = page_of(&with(plain_summary(vec![with(request(1, &text, "/\u{202e}gpj"), fields)]), keys));
    let (_browser, tab) = open(&sandbox, "out.html");

    assert_eq!(tab.run("return document.title"), format!("Partial: {text}"));
    assert_eq!(tab.run("return document.querySelectorAll('script, [src], link').length"), 1);
    assert_eq!(texts(&tab, ".row > :nth-child(3)"), [format!("{text}/\\u{{202e}}gpj")]);
    assert_eq!(texts(&tab, ".band"), [text]);
    let refused = format!("return fetch({url:?}, {{mode: 'no-cors'}}).then(() => false, () => true)");
    assert_eq!(tab.run(&refused), true);
    tab.run(&format!("await Object.assign(new Image(), {{src: {url:?}}}).decode().catch(() => {{}})"));
    assert_eq!(server.listed(), [""; 0]);
}

#[test]
fn summary_of_another_host_can_be_read_and_filtered() {
    let order = with(request(9, "api.test", "/info"), json!({"method": "POST", "body": {"type": "order"}}));
    let sandbox = page_of(&plain_summary(vec![request(1, "cdn.test", "/a.js"), request(5, "api.test", "/b"), order]));
    let (_browser, tab) = open(&sandbox, "out.html");

    assert_eq!(texts(&tab, "h1"), ["Complete"]);
    assert_eq!(texts(&tab, ".counts li"), ["api.test2", "cdn.test1", "unknown2", "order1"]);
    assert_eq!(["API.test", "order post", "nothing", " "].map(|text| filter(&tab, text)), [2, 1, 0, 3]);
}

#[test]
fn requests_nodes_and_gaps_share_one_axis() {
    let keys = json!({
        "status": "partial", "nodeEvents": node("pay", 15_000, 45_000),
        "gaps": [{"reason": "target_lost", "fromMs": 15_000, "toMs": 45_000}],
    });
    let slow = with(request(15_000, "api.test", "/"), json!({"durationMs": 30_000}));
    let sandbox = page_of(&with(plain_summary(vec![slow; 100]), keys));
    let (_browser, tab) = open(&sandbox, "out.html");
    for selector in [".row i", ".band", ".gap"] {
        let edges = tab.run(&format!(
            "const [axis, it] = ['.backdrop .track', '{selector}'].map(s => document.querySelector(s).getBoundingClientRect());
             return [it.left, it.right].map(x => Math.round(100 * (x - axis.left) / axis.width))"
        ));
        assert_eq!(edges, json!([25, 75]), "{selector}");
    }
}

#[test]
fn largest_run_keeps_every_request_and_lays_out_few() {
    let requests = (0..10_000).map(|n| request(n * 6, "api.test", &format!("/items/{n}/"))).collect();
    let events: Vec<_> = (0..15_000).flat_map(|n| node(&format!("n{n}"), n * 4, n * 4 + 4)).collect();
    let sandbox = page_of(&with(plain_summary(requests), json!({"nodeEvents": events})));
    let (_browser, tab) = open(&sandbox, "out.html");

    assert_eq!(tab.run(VISIBLE_ROWS), 10_000);
    let drawn = "return [...document.querySelectorAll('.row, .band')].filter(it => it.checkVisibility({contentVisibilityAuto: true})).length";
    assert!(tab.run(drawn).as_u64().unwrap() < 1_000);
    assert_eq!(filter(&tab, "/9999/"), 1);
    assert_eq!(texts(&tab, "output"), ["1 of 10000"]);
    assert_eq!(tab.run("return document.querySelector('.rows').scrollHeight < 50"), true);
}

#[test]
fn run_writes_and_indexes_a_page_with_its_windows_and_assertions() {
    let (server, sandbox) = (Server::start(), Sandbox::new());
    let track = "fetch('/collect', {method: 'POST', body: JSON.stringify({type: 'track'})}).then(it => it.text())";
    let recipe = flow(json!({
        "start": {"action": "app.network_capture", "phase": "start", "id": "cart", "body_json_fields": ["type"]},
        "buy": {"action": "app.evaluate", "expression": track},
        "stop": {"action": "app.network_capture", "phase": "end", "id": "cart", "artifact_path": "cart"},
        "check": {"action": "app.network_assert", "id": "cart", "artifact_path": "cart",
            "required_status": "complete", "forbidden_types": ["track"]},
    }));
    let flags = format!("--launch --url {}", server.page("app.test/index.html", "shop"));
    sandbox.run_recipe(&recipe, &flags).exits(1).says("report: out/report.html");
    assert_eq!(sandbox.evidence().indexed("report.html")["type"], "report");

    let (_browser, tab) = open(&sandbox, "out/report.html");
    assert_eq!(texts(&tab, "h1"), ["Failed"]);
    assert!(texts(&tab, "header li")[0].contains("forbidden_types"));
    assert_eq!(texts(&tab, ".window h2"), ["run-network", "cart"]);
    assert!(texts(&tab, "#assertions code")[0].contains("POST app.test/collect"));

    sandbox.run("report out --out again.html").exits(0);
    assert_eq!(sandbox.read("again.html"), sandbox.read("out/report.html"));
    sandbox.run("report out --out out/report.html").exits(0);
    for evidence in ["cart", "trace.json", "summary.json", "artifact-manifest.json"] {
        sandbox.run(&format!("report out --out out/{evidence}")).exits(2).says("Choose another --out");
    }
}

#[test]
fn name_of_the_page_is_reserved() {
    let recipe = flow(json!({
        "start": {"action": "app.network_capture", "phase": "start", "id": "cart"},
        "stop": {"action": "app.network_capture", "phase": "end", "id": "cart", "artifact_path": "Report.html"},
    }));
    let sandbox = Sandbox::new();
    sandbox.write("flow.json", recipe.to_string());
    sandbox.run("validate flow.json").exits(2).says("the run writes itself");
}

#[test]
fn manifest_cannot_lead_out_of_its_folder() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("run")).unwrap();
    sandbox.run("report run --out out.html").exits(2).says("holds no run");

    let outside = sandbox.path("outside.json");
    fs::write(&outside, plain_summary(Vec::new()).to_string()).unwrap();
    symlink(&outside, sandbox.path("run/link.json")).unwrap();
    symlink("..", sandbox.path("run/up")).unwrap();
    for path in ["../outside.json", outside.to_str().unwrap(), "link.json", "up/outside.json"] {
        let manifest = json!({"version": 1, "runStatus": "pass", "artifacts": [{"path": path, "type": "report"}]});
        sandbox.write("run/artifact-manifest.json", manifest.to_string());
        sandbox.run("report run --out out.html").exits(2).says("leaves the artifact folder");
    }
    assert_eq!(sandbox.files(), ["outside.json", "run"]);
}

#[test]
fn rows_say_what_was_not_sent_and_what_is_a_repeat() {
    let requests = [
        json!({"sent": false, "servedBy": "service_worker", "status": 200}),
        json!({"sent": true, "repeatOf": 0, "status": 204, "error": "net::ERR_ABORTED"}),
        json!({"sent": false, "blocked": "csp", "error": "failed"}),
        json!({"sent": true, "status": 200}),
    ];
    let sandbox = page_of(&plain_summary(requests.map(|it| with(request(1, "a.test", "/p"), it)).into()));
    let (_browser, tab) = open(&sandbox, "out.html");
    assert_eq!(texts(&tab, ".row em"), ["not sent", "repeat", "not sent"]);
    assert_eq!(texts(&tab, ".row > :nth-child(6)"), ["200", "204", "blocked", "200"]);
    assert_eq!(texts(&tab, ".row.failed").len(), 1);
    for words in ["served by service_worker", "repeat of requests[0]", "blocked by csp"] {
        assert_eq!(texts(&tab, &format!(".row[title*='{words}']")).len(), 1, "{words}");
    }
}
