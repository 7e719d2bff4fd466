use serde_json::{Value, json};

use super::*;
use crate::Settings;

fn problems_of(text: String, device: DeviceKind) -> String {
    let problems = match Recipe::parse(text) {
        Ok(recipe) => validate(&recipe, &Params::partial(&recipe, &[]), Some(device), &Settings::default().limits),
        Err(problem) => vec![problem],
    };
    problems.iter().map(|problem| format!("{problem}\n")).collect()
}

/// The nodes in a row as n0, n1 and so on, with an end after them.
fn chain(nodes: impl IntoIterator<Item = Value>) -> Value {
    let mut all = json!({});
    let mut count = 0;
    for mut node in nodes {
        node["next"] = format!("n{}", count + 1).into();
        all[format!("n{count}")] = node;
        count += 1;
    }
    all[format!("n{count}")] = json!({"action": "end", "status": "pass"});
    json!({"workflow": {"entry": "n0", "nodes": all}})
}

fn problems(recipe: &Value) -> String {
    problems_of(recipe.to_string(), DeviceKind::Browser)
}

fn capture(phase: &str, id: &str) -> Value {
    json!({"action": "app.network_capture", "phase": phase, "id": id})
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in:\n{text}"));
}

#[test]
fn all_problems_come_at_once() {
    let mut recipe = chain([json!({"action": "ui.pres"}), json!({"action": "wait", "mss": 1}), capture("end", "w")]);
    recipe["workflow"]["nodes"]["lost"] = json!({"action": "app.hud", "next": "n9"});
    let expected = [
        r#""n0": unknown action "ui.pres"; the nearest is "ui.press""#,
        r#""n1": unknown field "mss" in wait; the nearest is "ms""#,
        r#""n2": it is an end without its start"#,
        r#""lost": it is unreachable"#,
        r#""lost": next names the missing node "n9""#,
        "needs a mobile device",
    ];
    assert_has(&problems(&recipe), &expected);
}

#[test]
fn longest_chain_is_walked_and_its_cycle_found() {
    let wait = || json!({"action": "wait", "ms": 0});
    let mut recipe = chain((1..10_000).map(|_| wait()));
    assert_eq!(problems(&recipe), "");
    recipe["workflow"]["nodes"]["n9998"]["next"] = "n0".into();
    assert_has(&problems(&recipe), &[r#""n9998": it leads back to "n0""#]);
    assert_has(&problems(&chain((0..10_000).map(|_| wait()))), &["limit is 10,000"]);
}

#[test]
fn document_faults_are_named() {
    let refusal = |text: &str| problems_of(text.into(), DeviceKind::Core);
    assert_has(&refusal("{\r\n \"a\": }"), &["line 2 column 7"]);
    assert_has(&refusal(r#"{"validate": {"workflow": {}}}"#), &["validate.workflow"]);
    assert_has(&refusal(r#"{"workflow": {"nodes": {"a": {}, "a": 1}}}"#), &[r#"node "a": duplicate id"#]);
    assert_has(&refusal(&chain([capture("start", "w")]).to_string()), &["undeclared with --no-device"]);
}

#[test]
fn teardown_may_end_a_window_of_the_main_graph() {
    let mut recipe = chain([capture("start", "w"), capture("end", "w")]);
    recipe["workflow"]["nodes"]["n0"]["next"] = "n2".into();
    recipe["workflow"]["teardown"] = "n1".into();
    assert_eq!(problems(&recipe), "");
}

#[test]
fn type_assertion_needs_a_start_that_captures_the_type() {
    let check = json!({"action": "app.network_assert", "id": "w", "required_types": ["{{params.type}}"]});
    let mut recipe = chain([capture("start", "w"), capture("end", "w"), check]);
    assert_has(&problems(&recipe), &[r#""n2": it checks types"#]);
    recipe["workflow"]["nodes"]["n0"]["body_json_fields"] = "{{params.fields}}".into();
    assert_eq!(problems(&recipe), "");
}

#[test]
fn templates_do_not_hide_the_faults_beside_them() {
    let mut start = capture("start", "{{params.id}}");
    start["body_json_fields"] = json!(["{{params.field}}", "password"]);
    let check = json!({"action": "app.network_assert", "id": "w", "required_max_requests": "{{params.most}}"});
    let found = problems(&chain([start, capture("end", "w"), check]));
    assert_has(&found, &["password", "claims an absence"]);
    assert_eq!(found.lines().count(), 2, "{found}");
}

#[test]
fn host_status_and_repeat_checks_are_validated_as_far_as_they_are_known() {
    let of = |field: &str, value: Value| {
        let check = json!({"action": "app.network_assert", "id": "w", "required_status": "complete", field: value});
        problems(&chain([capture("start", "w"), capture("end", "w"), check]))
    };
    let later = "{{outputs.n1.totalRequests}}";
    for field in ["allowed_hosts", "forbidden_hosts", "forbidden_statuses", "max_per_path"] {
        assert_eq!(of(field, json!(later)), "");
    }
    assert_eq!(of("forbidden_statuses", json!([500, "4xx", later])), "");
    assert_eq!(of("max_per_path", json!({"/a": 1, "/b": later})), "");
    assert_has(&of("forbidden_hosts", json!(["https://ads.test", later])), &["has a scheme"]);
    assert_has(&of("forbidden_statuses", json!([50])), &["is not a status"]);
    assert_has(&of("max_per_path", json!({"/a": -1})), &["must be a whole number"]);
    assert_has(&of("max_per_path", json!({"a": later})), &["such as /api/cart"]);
    assert_has(&of("max_per_path", json!({"/{{params.page}}": 1})), &["takes no template"]);
    assert_has(&of("max_per_type", json!(1)), &["does not capture the type field"]);
}

#[test]
fn template_reads_only_a_node_that_can_have_run() {
    let read = json!({"action": "app.evaluate", "expression": "phrase"});
    let given = |phase, source: &str| {
        let mut node = capture(phase, "w");
        node["canaries"] = json!({"phrase": format!("{{{{outputs.{source}.value}}}}")});
        node
    };
    let early = chain([given("start", "n1"), read.clone(), capture("end", "w")]);
    assert_has(
        &problems(&early),
        &[r#""n0": a template reads the output of "n1", which has not run"#, "canaries_later"],
    );
    assert_has(&problems(&chain([given("start", "n7")])), &[r#"the missing node "n7""#]);

    let mut start = capture("start", "w");
    start["canaries_later"] = json!(["phrase"]);
    assert_eq!(problems(&chain([start.clone(), read.clone(), given("end", "n1")])), "");
    let nested =
        |ends: [Value; 2]| chain([vec![start.clone(), read.clone(), capture("start", "inner")], ends.into()].concat());
    assert_eq!(problems(&nested([given("end", "n1"), capture("end", "inner")])), "");
    let inner_first = problems(&nested([capture("end", "inner"), given("end", "n1")]));
    assert_has(&inner_first, &[r#""n3": it ends the window "inner" while another still awaits"#]);
    for unpaired in [[start, read.clone(), capture("end", "w")], [capture("start", "w"), read, given("end", "n1")]] {
        assert_has(&problems(&chain(unpaired)), &[r#""n2": its canaries must give a value for each name"#]);
    }
}
