//! Canaries through the command, recipes and the broker: what is refused, and that no form of one is kept or shown.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use netproof::{Assertion, Outcome, Summary};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::broker::control;
use crate::support::recipe::{RUN_SUMMARY, flow, shell, with_teardown};
use crate::support::{Broker, Finished, Running, Sandbox, Server, outcome_of, record};

const EMAIL: &str = "jane.roe@example.test";
const ACCOUNT: &str = "janeroeaccount";
const NICKNAME: &str = "marmalade";

/// `leak` sends a text in a path, a type and a hashed query, logs it, and gives its other forms.
const SHOP: &str = r#"<input data-testid="email"><script>
  async function leak(text) {
    const bytes = new TextEncoder().encode(text);
    const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
    const hash = hex(new Uint8Array(await crypto.subtle.digest('SHA-256', bytes)));
    await (await fetch(`/users/${text}`, {method: 'POST', body: JSON.stringify({type: text})})).text();
    await (await fetch(`/pixel?em=${hash}`)).text();
    console.log('sent', text, hash);
    return {[text]: [text.toUpperCase(), encodeURIComponent(text), btoa(text), hex(bytes), hash]};
  }
</script>"#;

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[track_caller]
fn assert_hidden(place: &str, bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes).to_lowercase();
    for value in [EMAIL, ACCOUNT, NICKNAME] {
        let escaped = value.replace('@', "%40");
        let base64 = BASE64_STANDARD_NO_PAD.encode(value).to_lowercase();
        for form in [value.into(), escaped, base64, hex(value.as_bytes()), hex(&Sha256::digest(value))] {
            let line = text.lines().find(|line| line.contains(&form));
            assert!(line.is_none(), "{place} has {form}: {:.400}", line.unwrap());
        }
    }
}

/// Returns how many files it searched.
fn assert_hidden_under(path: &Path) -> usize {
    assert_hidden("a path", path.as_os_str().as_encoded_bytes());
    if path.is_dir() {
        return path.read_dir().unwrap().map(|entry| assert_hidden_under(&entry.unwrap().path())).sum();
    }
    assert_hidden(&path.to_string_lossy(), &std::fs::read(path).unwrap());
    1
}

fn run(sandbox: &Sandbox, line: &str) -> Finished {
    let mut command = sandbox.command(&format!("--log-level trace {line}"));
    let finished = Running::start(command.envs([("ACCOUNT", ACCOUNT), ("EMPTY", ""), ("SHORT", "hunter2")])).finish();
    assert_hidden(line, finished.output().as_bytes());
    finished
}

fn start(id: &str, field: &str, value: Value) -> Value {
    json!({"action": "app.network_capture", "phase": "start", "id": id, field: value})
}

fn end(id: &str) -> Value {
    json!({"action": "app.network_capture", "phase": "end", "id": id})
}

fn evaluate(expression: &str) -> Value {
    json!({"action": "app.evaluate", "expression": expression})
}

fn names_at<'a>(summary: &'a Summary, path: &str) -> Vec<&'a str> {
    let records = summary.requests.iter().filter(|record| record.path == path);
    let mut names: Vec<_> = records.flat_map(|record| &record.canaries).map(|hit| hit.name.as_str()).collect();
    names.sort_unstable();
    names
}

#[test]
fn bad_canary_is_refused_before_anything_starts_and_without_its_value() {
    let sandbox = Sandbox::new();
    sandbox.write("flow.json", flow(json!({})).to_string());
    for (flags, form) in [
        ("--canary pin=hunter2".into(), "8 to 4096 characters"),
        ("--canary pin=12345678".into(), "at least 9 digits"),
        ("--canary pin=".into(), "NAME=VALUE"),
        (format!("--canary {EMAIL}"), "NAME=VALUE"),
        ("--canary hunter2hunter2==".into(), "NAME=VALUE"),
        (format!("--canary email {EMAIL}"), "NAME=VALUE"),
        ("--canary name=Margaret hunter2".into(), "NAME=VALUE"),
        (format!("--canary {EMAIL}=something"), "must have a name"),
        (format!("--canary=email={EMAIL} --headed={EMAIL}"), "--headed"),
        (format!("--canary-env email={EMAIL}"), "environment variable"),
        ("--canary-env pin=EMPTY".into(), "is empty"),
        ("--canary-env pin=hunter2".into(), "is not set"),
        ("--canary-env pin=SHORT".into(), "8 to 4096 characters"),
    ] {
        for command in ["record --out s.json", "run flow.json --artifacts-dir out"] {
            let output = run(&sandbox, &format!("{command} --launch {flags}")).exits(2).says(form).output();
            assert!(!output.contains("hunter2") && !output.contains("123456789"), "{output}");
            assert!(!output.contains("launched"), "{output}");
        }
    }
    run(&sandbox, &format!("run flow.json --artifacts-dir out --no-device --canary a={EMAIL}"))
        .exits(2)
        .says("--no-device");
    for (node, form, validated) in [
        (start("w", "canaries", json!({"pin": "hunter2"})), "8 to 4096 characters", 2),
        (start("w", "canaries", json!({"pin": "{{params.pin}}", "b": "{{outputs.a.b}}"})), "8 to 4096 characters", 2),
        (start("w", "canaries", json!(EMAIL)), "an object of names and strings", 2),
        (start(EMAIL, "canaries", json!({"email": EMAIL})), "id must be", 2),
        (start("w", "canaries_env", json!({"pin": "EMPTY"})), "is empty", 0),
    ] {
        let line = sandbox.recipe_line(&flow(json!({"watch": node})), "--launch --param pin=hunter2");
        let output = run(&sandbox, &line).exits(2).says("watch").says(form).output();
        assert!(!output.contains("hunter2") && !output.contains("launched"), "{output}");
        run(&sandbox, "validate flow.json --param pin=hunter2").exits(validated);
    }
    assert_eq!(sandbox.files(), ["flow.json"]);
    sandbox.assert_nothing_left();
}

#[test]
fn no_form_of_a_canary_is_in_any_file_or_output_of_a_run() {
    let (server, sandbox) = (Server::start(), Sandbox::new());
    let url = server.page("shop.localhost/", SHOP);
    let leak_all = evaluate(&format!("Promise.all([leak('{EMAIL}'), leak('{ACCOUNT}'), leak('{NICKNAME}')])"));
    let recipe = flow(json!({
        "early": start("early", "type_fields", json!(["type"])),
        "type": {"action": "ui.set_input", "test_id": "email", "value": EMAIL, "intent": format!("Type {EMAIL}")},
        "leak": leak_all,
        "shot": {"action": "ui.screenshot", "label": format!("{EMAIL} {NICKNAME}")},
        "early-end": end("early"),
        "name": shell(&format!("printf {NICKNAME}; echo $ACCOUNT {EMAIL} >&2")),
        "late": start("late", "canaries", json!({"email": "{{params.email}}", "nickname": "{{outputs.name.stdout}}"})),
        "again": leak_all,
        "late-end": end("late"),
        "throw": evaluate(&format!("throw new Error('no {EMAIL}')")),
    }));
    let recipe = with_teardown(recipe, json!({"fail": shell(&format!("echo {NICKNAME} $ACCOUNT >&2; exit 1"))}));
    let flags = format!("--launch --url {url} --json --param email={EMAIL} --canary-env account=ACCOUNT");
    run(&sandbox, &sandbox.recipe_line(&recipe, &flags)).exits(1).says("no <redacted>").says("ended");

    assert_eq!(assert_hidden_under(&sandbox.path("out")), 10);
    assert!(server.listed().contains(&format!("POST shop.localhost/users/{NICKNAME}")));
    let evidence = sandbox.evidence();
    assert_eq!(names_at(&evidence.network("network/late-summary.json"), "/pixel"), ["email", "nickname"]);
    assert_eq!(names_at(&evidence.network(RUN_SUMMARY), "/pixel"), ["account"; 2]);
    let early = evidence.network("network/early-summary.json");
    assert_ne!(outcome_of(&early, Assertion::new().forbidden_types([NICKNAME])), Outcome::Passed);

    let mut copy: Value = serde_json::from_str(&sandbox.read("out/recipe.json")).unwrap();
    copy.sort_all_objects();
    assert!(sandbox.read("out/recipe-resolution.json").contains(&hex(&Sha256::digest(copy.to_string()))));
}

#[test]
fn record_says_where_each_canary_went() {
    let (server, sandbox) = (Server::start(), Sandbox::new());
    let url = server.page("shop.localhost/", &format!("<script>fetch('/pixel?to={EMAIL}')</script>"));
    let flags = format!("--canary email={EMAIL} --canary-env account=ACCOUNT --url-excludes {ACCOUNT}");
    run(&sandbox, &format!("record --launch --url {url} --out s.json {flags}"))
        .exits(0)
        .says("1  canary email to shop.localhost")
        .says("0  canary account, which was not seen");
    assert_eq!(record(&sandbox.summary("s.json"), "/pixel").canaries[0].place, "query");
    assert_hidden_under(&sandbox.path("s.json"));
}

#[test]
fn broker_takes_canaries_and_keeps_them_out_of_its_logs_and_errors() {
    let (server, sandbox) = (Server::start(), Sandbox::new());
    let broker = Broker::start(Sandbox::new(), "--launch --log-level trace --console-log console.log");
    let mut client = broker.client();
    for params in [
        json!({"id": "w", "canaries": {"email": EMAIL}, "maxRequests": EMAIL}),
        json!({"id": "w", "canaries": NICKNAME}),
        json!({"id": "w", "canariesEnv": {"email": NICKNAME}}),
    ] {
        assert_hidden("a refusal", client.refusal(control("capture-start", params)).as_bytes());
    }
    client.control("capture-start", json!({"id": "w", "canaries": {"nickname": NICKNAME}}));

    let recipe =
        flow(json!({"leak": evaluate(&format!("Promise.all([leak('{ACCOUNT}'), leak('{NICKNAME}')]).then(() => 1)"))}));
    let (socket, url) = (broker.socket.display(), server.page("shop.localhost/", SHOP));
    let flags = format!("--broker {socket} --url {url} --canary-env account=ACCOUNT");
    run(&sandbox, &sandbox.recipe_line(&recipe, &flags)).exits(0);
    assert_eq!(names_at(&sandbox.evidence().network(RUN_SUMMARY), "/pixel"), ["account"]);
    let summary = client.end("w");
    assert_eq!(names_at(&summary, "/pixel"), ["nickname"]);
    assert_hidden("the summary", json!(summary).to_string().as_bytes());

    assert_hidden("the broker's log", broker.process.interrupt().output().as_bytes());
    assert!(broker.sandbox.read("console.log").contains("sent <redacted> <redacted>"));
    assert_hidden_under(&broker.sandbox.path("console.log"));
}
