//! What `netproof run` and `netproof validate` refuse, before a browser starts.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Map, Value, json};

use crate::support::Sandbox;
use crate::support::recipe::{flow, shell};

/// Runs flow.json with a browser that only notes that it was started, which it must not be.
#[track_caller]
fn refusal(sandbox: &Sandbox) -> String {
    sandbox.write("browser", "#!/bin/sh\ntouch launched\n");
    fs::set_permissions(sandbox.path("browser"), PermissionsExt::from_mode(0o700)).unwrap();
    let output = sandbox.run("run flow.json --artifacts-dir out --browser ./browser").exits(2).output();
    assert!(!sandbox.path("launched").exists(), "a browser was started: {output}");
    output
}

/// Both commands refuse `text`, and say each of `words`.
#[track_caller]
fn assert_refused(text: impl ToString, words: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write("flow.json", text.to_string());
    for output in [refusal(&sandbox), sandbox.run("validate flow.json").exits(2).output()] {
        assert!(words.iter().all(|word| output.contains(word)), "{words:?} are not all in: {output}");
    }
    assert!(!sandbox.path("out").exists());
}

fn start() -> Value {
    json!({"action": "app.network_capture", "phase": "start", "id": "cart"})
}

fn stop() -> Value {
    json!({"action": "app.network_capture", "phase": "end", "id": "cart"})
}

fn with(mut node: Value, field: &str, value: impl Into<Value>) -> Value {
    node[field] = value.into();
    node
}

#[test]
fn unknown_names_come_all_at_once_with_the_nearest_known_one() {
    let recipe = flow(json!({
        "click-it": {"action": "ui.pres", "selector": "a"},
        "await-it": {"action": "ui.wait_for", "selector": "a", "timeout_sm": 5},
        "open-it": with(start(), "url_include", json!(["/api"])),
        "close-it": stop(),
    }));
    assert_refused(recipe, &["click-it", "ui.press", "await-it", "timeout_ms", "open-it", "url_includes"]);
}

#[test]
fn action_of_another_host_is_named_as_such() {
    assert_refused(flow(json!({"unlock": {"action": "metamask.wallet.unlock"}})), &["another host", "host API"]);
}

#[test]
fn fields_that_would_be_ignored() {
    let wait = |field, value: Value| with(json!({"action": "ui.wait_for", "text": "a", "hidden": true}), field, value);
    for (node, cause) in [
        (wait("visible", json!(true)), "disagree"),
        (wait("text_contains", json!("b")), "text that is shown"),
        (wait("text_contains", json!([])), "is empty"),
        (json!({"action": "ui.wait_for", "text_contains": "a", "enabled": true}), "needs a selector"),
        (json!({"action": "ui.scroll", "selector": "a", "pixels": 1}), "goes with direction"),
    ] {
        assert_refused(flow(json!({"node": node})), &[cause]);
    }
}

#[test]
fn validate_checks_against_a_kind_of_device() {
    let sandbox = Sandbox::new();
    for (node, codes) in [
        (json!({"action": "ui.open_popup"}), [0, 2, 2]),
        (json!({"action": "app.hud"}), [2, 0, 2]),
        (start(), [0, 0, 2]),
        (shell("true"), [0, 0, 0]),
    ] {
        sandbox.write("flow.json", flow(json!({"node": with(node, "description", "A note")})).to_string());
        for (device, code) in ["browser", "mobile", "none"].into_iter().zip(codes) {
            sandbox.run(&format!("validate flow.json --device {device}")).exits(code);
        }
    }
}

#[test]
fn broken_graphs() {
    let to = |next| with(shell("true"), "next", next);
    assert_refused(flow(json!({"lost": to("nowhere")})), &["lost", "nowhere"]);
    assert_refused(flow(json!({"first": to("done"), "island": to("done")})), &["island", "reach"]);
    assert_refused(flow(json!({"ping": to("pong"), "pong": to("ping")})), &["pong", "cycle"]);
    let mut recipe = flow(json!({"first": shell("true")}));
    recipe["workflow"]["teardown"] = "absent".into();
    assert_refused(recipe, &["teardown", "absent"]);
}

#[test]
fn broken_windows_and_assertions() {
    assert_refused(flow(json!({"close-it": stop()})), &["close-it", "cart", "start"]);
    let too_many = with(start(), "max_requests", 10_001);
    assert_refused(flow(json!({"open-it": too_many, "close-it": stop()})), &["open-it", "max_requests"]);
    let secret = with(start(), "body_json_fields", json!(["password"]));
    assert_refused(flow(json!({"open-it": secret, "close-it": stop()})), &["open-it", "password"]);

    let check = json!({"action": "app.network_assert", "id": "cart"});
    let checking = |check| flow(json!({"open-it": start(), "close-it": stop(), "prove-it": check}));
    assert_refused(checking(check.clone()), &["prove-it", "check"]);
    assert_refused(checking(with(check.clone(), "required_max_requests", 0)), &["prove-it", "required_status"]);
    assert_refused(checking(with(check, "required_types", json!(["order"]))), &["prove-it", "body_json_fields"]);
}

#[test]
fn fields_out_of_range() {
    assert_refused(flow(json!({"nap": {"action": "wait", "ms": 60_001}})), &["nap", "60"]);
    assert_refused(flow(json!({"click-it": {"action": "ui.press"}})), &["click-it", "selector"]);
}

#[test]
fn action_that_the_device_lacks() {
    let sandbox = Sandbox::new();
    let recipe = flow(json!({
        "first": shell("touch ran"),
        "open-it": start(),
        "click-it": {"action": "ui.press", "selector": "a"},
        "where-to": {"action": "app.status"},
        "close-it": stop(),
    }));
    sandbox.run_recipe(&recipe, "--no-device").exits(2).says("open-it").says("click-it").says("where-to");
    sandbox.run("validate flow.json").exits(0);
    assert_eq!(sandbox.files(), ["flow.json"]);

    sandbox.write("flow.json", flow(json!({"banner": {"action": "app.hud", "text": "hello"}})).to_string());
    assert!(refusal(&sandbox).contains("banner"));
}

#[test]
fn older_shape_is_told_what_to_move() {
    assert_refused(json!({"validate": flow(json!({"first": shell("true")}))}), &["validate.workflow", "ove"]);
}

#[test]
fn syntax_error_has_its_line_and_column() {
    let text = "{\n  \"title\": \"a\",\n  \"workflow\": ]\n}";
    assert_refused(text, &["line 3", "column 15"]);
    assert_refused(format!("\u{feff}{}", text.replace('\n', "\r\n")), &["line 3", "column 15"]);
}

#[test]
fn recipe_past_a_limit() {
    assert_refused(with(flow(json!({"first": shell("true")})), "description", "a".repeat(4 << 20)), &["4 MiB"]);

    let waits = |count| {
        let nodes: Map<_, _> = (0..count).map(|n| (format!("n{n}"), json!({"action": "wait", "ms": 0}))).collect();
        flow(nodes.into())
    };
    assert_refused(waits(10_000), &["nodes", "10"]);
    let sandbox = Sandbox::new();
    sandbox.write("flow.json", waits(9_999).to_string());
    sandbox.run("validate flow.json").exits(0);
}

#[test]
fn path_that_leaves_the_folder_or_takes_a_reserved_name() {
    for path in ["../outside.json", "a/../../outside.json", "/outside.json", "trace.json"] {
        let recipe = flow(json!({"open-it": start(), "close-it": with(stop(), "artifact_path", path)}));
        assert_refused(recipe, &["close-it", path]);
        assert_refused(flow(json!({"shoot-it": {"action": "ui.screenshot", "path": path}})), &["shoot-it", path]);
    }
}

#[test]
fn path_that_leaves_the_folder_through_a_link_or_a_template() {
    for path in ["link/stray.json", "link/deeper/stray.json", "{{params.path}}"] {
        let sandbox = Sandbox::new();
        fs::create_dir(sandbox.path("out")).unwrap();
        fs::create_dir(sandbox.path("elsewhere")).unwrap();
        symlink("../elsewhere", sandbox.path("out/link")).unwrap();
        let recipe = flow(json!({"open-it": start(), "close-it": with(stop(), "artifact_path", path)}));
        let finished = sandbox.run_recipe(&recipe, "--launch --param path=../elsewhere/stray.json").says("close-it");
        assert!(matches!(finished.code, Some(1..=3)), "{finished:?}");
        assert_eq!(fs::read_dir(sandbox.path("elsewhere")).unwrap().count(), 0, "{path}");
    }
}

#[test]
fn folder_that_holds_a_run_is_left_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.run_recipe(&flow(json!({"first": shell("true")})), "--no-device").exits(0);
    let trace = sandbox.read("out/trace.json");
    assert!(refusal(&sandbox).contains("already"));
    assert_eq!(sandbox.read("out/trace.json"), trace);
}

#[test]
fn validate_takes_several_files_and_warns_of_proof_targets() {
    let sandbox = Sandbox::new();
    let mut recipe = flow(json!({"pause": {"action": "wait", "ms": 0, "proves": ["AC1", "AC3"]}}));
    recipe["proofTargets"] = json!([{"id": "AC1", "claim": "It waits"}, {"id": "AC2", "claim": "It ends"}]);
    sandbox.write("noted.json", recipe.to_string());
    sandbox.write("broken.json", "{");
    let both = sandbox.run("validate broken.json noted.json").exits(2).says("noted.json is valid");
    both.says("broken.json: it is not valid JSON").says("1 of 2 recipes");
    let noted = sandbox.run("validate noted.json noted.json").exits(0);
    let noted = noted.says(r#"proves names "AC3""#).says(r#"no node proves the proof target "AC2""#);
    assert!(!noted.output().contains("target \"AC1"), "{noted:?}");
}
