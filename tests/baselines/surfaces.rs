//! The `baseline` check in the library, a checks file, the broker and a recipe.

use netproof::{AdditionKind, Assertion, Outcome, Status};

use super::*;
use crate::support::broker::control;
use crate::support::recipe::flow;
use crate::support::{Broker, Browser, Metro, Server};

#[test]
fn library_checks_file_and_broker_agree() {
    let (sandbox, new) = (with_baseline(""), shop_and(&[plain("GET shop.test/admin")]));
    sandbox.write("new.json", new.to_string());
    let assertion = Assertion::new().required_status(Status::Complete).baseline(sandbox.path("b.json"));
    assert_eq!(assertion.check_file(sandbox.path("old.json")).unwrap().outcome, Outcome::Passed);
    let verdict = assertion.check_file(sandbox.path("new.json")).unwrap();
    assert_eq!(verdict.checks[1].new[0].kind, AdditionKind::Endpoint);

    sandbox.write("checks.json", r#"{"required_status": "complete", "baseline": "b.json"}"#);
    assert_eq!(printed_json(sandbox.run("assert new.json --checks checks.json --json").exits(1)), json!(verdict));

    let metro = Metro::start();
    let broker = Broker::on(&metro);
    let mut client = broker.client();
    let params = |baseline| json!({"summary": new, "requiredStatus": "complete", "baseline": baseline});
    for baseline in [json!(sandbox.path("b.json")), read_json(&sandbox, "b.json")] {
        assert_eq!(client.control("assert", params(baseline)), json!(verdict));
    }
    assert!(client.refusal(control("assert", params(json!("b.json")))).contains("absolute path"));
}

#[test]
fn recipe_is_held_to_the_baseline_of_an_earlier_run() {
    let (browser, server, sandbox) = (Browser::start(), Server::start(), Sandbox::new());
    let _tab = browser.cdp.open(&server.page("shop.test/", "<title>Shop</title>"));
    let run = |folder: &str, path: &str, check: Value| {
        let recipe = flow(json!({
            "start": {"action": "app.network_capture", "phase": "start", "id": "w"},
            "call": {"action": "app.evaluate", "expression": format!("fetch('{path}').then(() => 1)")},
            "stop": {"action": "app.network_capture", "phase": "end", "id": "w"},
            "check": with(json!({"action": "app.network_assert", "id": "w", "required_status": "complete"}), check),
        }));
        sandbox.write("flow.json", recipe.to_string());
        sandbox.run(&format!("run flow.json --artifacts-dir {folder} --cdp {}", browser.url()))
    };
    run("first", "/orders/1", json!({})).exits(0);
    sandbox.run("baseline first").exits(0).says("GET /orders/{id}");
    sandbox.run("baseline first/network/w-summary.json --out b.json").exits(0);
    run("same", "/orders/2", json!({"baseline": "b.json"})).exits(0);
    run("other", "/admin", json!({"baseline": "b.json"})).exits(1).says("new endpoint GET shop.test/admin");
    sandbox.run("diff first same").exits(0);
    sandbox.run("diff first other").exits(1).says("+ endpoint GET shop.test/admin");
}
