//! `netproof check`: one step, with a window that reads what its checks need.

use netproof::Status;
use serde_json::{Value, json};

use crate::support::{Browser, Cdp, Finished, Metro, Running, Sandbox, Scripted, Server, Tab};

const SHOP: &str = r#"<input name="email"><script>
  const send = (url, body) => fetch(url, {method: 'POST', body});
  send('/api', JSON.stringify({type: 'page_view'}));
</script>"#;

/// Runs `check` in a browser that it launches, around a command that lasts as long as `act` does.
pub fn check_around(sandbox: &Sandbox, flags: &[&str], act: impl FnOnce(&Tab)) -> Finished {
    let script = "echo at $NETPROOF_CDP_URL >&2; until rm done 2>/dev/null; do sleep 0.05; done";
    let mut check = Running::start(sandbox.command("check --launch").args(flags).args(["--", "sh", "-c", script]));
    let browser = Cdp::connect(&check.wait_for_line("at ")["at ".len()..]);
    let tab = browser.open_blank();
    act(&tab);
    sandbox.write("done", "");
    check.finish()
}

pub fn type_into(tab: &Tab, selector: &str, text: &str) {
    tab.run(&format!("document.querySelector({}).focus()", json!(selector)));
    tab.cdp.call("Input.insertText", json!({"text": text}));
}

#[test]
fn page_alone_gets_suggestions_that_work_and_every_report() {
    let (server, sandbox) = (Server::start(), Sandbox::new());
    let line = format!("check --launch --url {}", server.page("shop.test/", SHOP));
    let unproven = sandbox.run(&line).exits(3).says("nothing was typed").says("--forbidden-types 'page_view'");
    assert!(unproven.stdout.starts_with("shop.test: first party, 2 requests\n  events  page_view\n"), "{unproven:?}");
    unproven.says("--allowed-hosts 'shop.test'");
    assert_eq!(sandbox.files(), [""; 0]);

    let flags = "--allowed-hosts shop.test --json --out s.json --html s.html --junit s.xml";
    let passed = sandbox.run(&format!("{line} {flags}")).exits(0).says("first party");
    assert_eq!(serde_json::from_str::<Value>(&passed.stdout).unwrap()["outcome"], "passed");
    assert_eq!(sandbox.summary("s.json").scope.unwrap().fast_forward_ms, Some(60_000));
    assert!(sandbox.read("s.html").contains("page_view") && sandbox.read("s.xml").contains("allowed_hosts"));

    sandbox.run(&format!("{line} --allowed-hosts shop.test --html f.html --junit f.xml -- false")).exits(1);
    assert!(sandbox.read("f.xml").contains("<failure") && sandbox.read("f.html").contains("false failed"));
    sandbox.run(&format!("{line} --out a --junit a")).exits(2).says("same file");
    sandbox.run(&format!("{line} --forbidden-requests /a,/b")).exits(2);
    sandbox.assert_nothing_left();
}

#[test]
fn flow_that_was_cut_off_or_closed_its_tab_proves_nothing() {
    let (server, sandbox) = (Server::start(), Sandbox::new());
    let page = server.page("shop.test/", SHOP);
    let line = format!("check --launch --url {page} --allowed-hosts shop.test");
    sandbox.run(&format!("{line} --for-ms 1500 -- sleep 60")).exits(3).says("still running");
    sandbox.run(&format!("{line} --max-requests 2")).exits(3).says("nearly full").says("--max-requests");
    let checked = check_around(
        &sandbox,
        &["--url", &page, "--allowed-hosts", "shop.test", "--allowed-hosts", "ads.test", "--out", "s.json"],
        |tab| {
            tab.navigate(&page);
            tab.fetch(&server.url("ads.test/bare?hunter2"));
            tab.close();
        },
    );
    checked.exits(3).says("a tab was closed");
    assert!(!sandbox.read("s.json").contains("hunter2"));
    sandbox
        .run("assert s.json --required-status complete --forbidden-hosts other.test")
        .exits(0)
        .says("queued_requests");

    let browser = Browser::start();
    let tab = browser.cdp.open(&page);
    let line = format!("check --cdp {} --allowed-hosts shop.test --for-ms 1", browser.url());
    sandbox.run(&line).exits(3).says("--no-finish");
    sandbox.run(&format!("{line} --no-finish")).exits(0);
    // The command may have used the other tab, which is not netproof's to finish.
    let line = format!("check --cdp {} --allowed-hosts shop.test --url {page}", browser.url());
    sandbox.run(&format!("{line} -- true")).exits(3).says("--no-finish");
    tab.close();
    sandbox.run(&format!("{line} -- true")).exits(0);
}

#[test]
fn named_field_and_type_are_read_and_an_unread_body_matters_only_where_it_could_match() {
    let (server, sandbox) = (Server::start(), Sandbox::new());
    let flags = [
        ["--forbidden-requests", "/api body.coin=BTC"],
        ["--required-requests", "body.coin=ETH"],
        ["--forbidden-requests", "/upload body.coin=BTC"],
        ["--forbidden-types", "order"],
        ["--forbidden-requests", "type=refund"],
        ["--out", "s.json"],
    ];
    let checked = check_around(&sandbox, &[flags.as_flattened(), &["--json"]].concat(), |tab| {
        tab.navigate(&server.page("shop.test/", SHOP));
        tab.post_json("/api", json!({"coin": "ETH", "action": "refund"}));
        tab.post("/upload", "'<note>Hello there</note>'");
    });
    let verdict: Value = serde_json::from_str(&checked.exits(3).stdout).unwrap();
    let outcomes: Vec<_> = verdict["checks"].as_array().unwrap().iter().map(|check| &check["outcome"]).collect();
    assert_eq!(outcomes, ["passed", "passed", "passed", "unproven", "unproven", "passed"], "{verdict:#}");
    assert_eq!(sandbox.summary("s.json").status, Status::Complete);
}

#[test]
fn person_has_until_ctrl_c_and_an_interrupted_command_proves_nothing() {
    let (server, sandbox) = (Server::start(), Sandbox::new());
    let line = format!("check --launch --url {} --allowed-hosts shop.test", server.page("shop.test/", SHOP));
    // The tests have no display.
    let mut check = sandbox.spawn(&format!("{line} --headed --browser-arg=--headless"));
    assert!(check.wait_for_line("recording").ends_with("until you press Ctrl-C"));
    server.wait_for("/api");
    check.interrupt().exits(0);

    let mut check = Running::start(sandbox.command(&line).args(["--", "sh", "-c", "echo begun >&2; exec sleep 600"]));
    check.wait_for_line("begun");
    check.interrupt().exits(3).says("interrupted before the flow had ended");
}

#[test]
fn mobile_app_has_no_typing_to_follow_and_its_checks_still_work() {
    let (metro, sandbox) = (Metro::start(), Sandbox::new());
    let device = Scripted::start(&metro, "Pixel");
    let check = |flags: &str| {
        let mut check = sandbox.spawn(&format!("check --metro {} {flags}", metro.url()));
        check.wait_for_line("recording");
        device.get("/info");
        check.interrupt()
    };
    check("").exits(3).says("typing cannot be followed on this device").says("--allowed-hosts 'api.test'");
    check("--forbidden-types track").exits(0);
    check("--canary email=jane@example.test").exits(0).says("'canary=email party=third'");
}
