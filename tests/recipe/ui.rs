//! The `ui.*` and `app.*` actions of `netproof run`, on real pages.

use serde_json::{Value, json};

use crate::support::recipe::{Evidence, RUN_SUMMARY, flow, with_teardown};
use crate::support::{Browser, Sandbox, Server, assert_complete, fixture, listed};

/// Long enough for a loaded machine. A node that passes does not use it up.
const AMPLE_MS: u64 = 20_000;

pub fn node(action: &str, mut fields: Value) -> Value {
    fields["action"] = action.into();
    fields.as_object_mut().unwrap().entry("timeout_ms").or_insert(AMPLE_MS.into());
    fields
}

pub fn press(by: &str, what: &str) -> Value {
    node("ui.press", json!({by: what}))
}

pub fn set(selector: &str, value: &str) -> Value {
    node("ui.set_input", json!({"selector": selector, "value": value}))
}

fn key(key: &str) -> Value {
    node("ui.key_press", json!({"key": key}))
}

pub fn go(url: &str) -> Value {
    node("ui.navigate", json!({"url": url}))
}

pub fn wait(selector: &str, expected: &str) -> Value {
    node("ui.wait_for", json!({"selector": selector, "expected": expected}))
}

pub fn evaluate(expression: &str) -> Value {
    json!({"action": "app.evaluate", "expression": expression})
}

pub fn status() -> Value {
    json!({"action": "app.status"})
}

/// Runs the recipe on a page with this HTML. The sandbox holds the evidence's files.
#[track_caller]
pub fn run_on(server: &Server, html: &str, recipe: &Value, exit_code: i32) -> (Evidence, Sandbox) {
    let (sandbox, page) = (Sandbox::new(), server.page("app.test/shop/index.html", html));
    sandbox.run_recipe(recipe, &format!("--launch --url {page}")).exits(exit_code);
    (sandbox.evidence(), sandbox)
}

#[track_caller]
pub fn value<'a>(evidence: &'a Evidence, id: &str) -> &'a Value {
    &evidence.node(id)["output"]["value"]
}

#[test]
fn press_waits_scrolls_and_sends_real_events() {
    let html = r#"<h1>Buy now</h1><button hidden>Buy now</button><div style="height: 3000px"></div>
        <button id="buy" disabled><b>Buy</b> now<i hidden>Buy now</i></button><x-card>Slotted</x-card>
        <div id="veil" style="position: fixed; inset: 0"></div>
        <script>
          const log = [];
          document.querySelector('x-card').attachShadow({mode: 'open'}).innerHTML =
            `<button id="inner" data-test='a"]b'>Inner</button><button id="slot"><slot></slot></button>`;
          onclick = (event) => log.push(`${event.composedPath().find((each) => each.id)?.id} ${event.isTrusted}`);
        </script>"#;
    let recipe = flow(json!({
        "later": evaluate("setTimeout(() => buy.disabled = false, 200); setTimeout(() => veil.remove(), 400)"),
        "text": press("text", "Buy now"),
        "test-id": press("test_id", "a\"]b"),
        "selector": press("selector", "#slot"),
        "slotted": press("text", "Slotted"),
        "log": evaluate("log"),
    }));
    let (evidence, _files) = run_on(&Server::start(), html, &recipe, 0);
    assert_eq!(value(&evidence, "log"), &json!(["buy true", "inner true", "slot true", "slot true"]));
    assert_complete(&evidence.network(RUN_SUMMARY));
}

#[test]
fn set_input_reaches_every_kind_of_field() {
    // The script watches `value` as React does: an event counts only if the value was not set through the property.
    let html = r#"<input id="name" value="old"><input id="gone" value="old"><input id="day" type="date">
        <textarea id="note">old</textarea><div id="rich" contenteditable>old <b>text</b></div>
        <select id="size"><option>Small<option value="l">Large</select>
        <script>
          const state = {};
          for (const field of document.querySelectorAll('input, textarea, select')) {
            const {get, set} = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), 'value');
            let known = field.value;
            Object.defineProperty(field, 'value', {get, set(value) { set.call(this, known = value) }});
            field.oninput = () => { if (field.value !== known) state[field.id] = known = field.value };
          }
          rich.oninput = () => state.rich = rich.textContent;
        </script>"#;
    let awkward = "'\"`${1}</script>\\ é😀";
    let recipe = flow(json!({
        "name": set("#name", awkward),
        "gone": set("#gone", ""),
        "day": set("#day", "2024-02-29"),
        "rich": set("#rich", "new"),
        "size": set("#size", "Large"),
        "note": set("#note", "replaced"),
        "all": key("Control+a"),
        "type": key("x"),
        "state": evaluate("state"),
    }));
    let (evidence, _files) = run_on(&Server::start(), html, &recipe, 0);
    let expected = json!({"name": awkward, "gone": "", "day": "2024-02-29", "rich": "new", "size": "l", "note": "x"});
    assert_eq!(value(&evidence, "state"), &expected);
}

#[test]
fn actions_wait_for_the_navigations_that_they_start() {
    let server = Server::start();
    server.route("app.test/empty", |_| axum::http::StatusCode::NO_CONTENT);
    let slow_to_load = "<script>for (const end = Date.now() + 300; Date.now() < end;); onload = () => document.title = 'Loaded'</script>";
    server.page("other.test/form.html", &format!("<form action='found.html'><input name='q'></form>{slow_to_load}"));
    server.page("other.test/found.html", slow_to_load);
    let html = format!(
        "<a href='/empty'>Stay</a> <a href='#top'>Top</a> <a href='{}'>Leave</a>",
        server.url("other.test/form.html")
    );
    let recipe = flow(json!({
        "stay": press("text", "Stay"),
        "top": press("text", "Top"),
        "leave": press("text", "Leave"),
        "left": status(),
        "query": set("input", "tea"),
        "submit": key("Enter"),
        "found": evaluate("[location.pathname + location.search, document.title]"),
        "relative": go("deep/../last.html"),
        "last": status(),
    }));
    let (evidence, _files) = run_on(&server, &html, &recipe, 0);
    assert_eq!(evidence.node("left")["output"], json!({"url": server.url("other.test/form.html"), "title": "Loaded"}));
    assert_eq!(value(&evidence, "found"), &json!(["/found.html?q=tea", "Loaded"]));
    assert_eq!(evidence.node("last")["output"]["url"], server.url("other.test/last.html"));
}

#[test]
fn driving_leaves_no_gap() {
    let (server, sandbox) = (Server::start(), Sandbox::new());
    let html = "<p id='note'>Note</p><script>onhashchange = () => fetch('/' + location.hash.slice(1)).then(() => note.hidden = true)</script>";
    let recipe = flow(json!({
        "open": go(&server.page("app.test/index.html", html)),
        "visible": wait("#note", "visible"),
        "hash": go("#orders"),
        "same-hash": go("#orders"),
        "hidden": wait("#note", "hidden"),
        "present": wait("#note", "present"),
        "absent": wait("#other", "absent"),
        "picture": {"action": "ui.screenshot", "path": "page.png"},
    }));
    sandbox.run_recipe(&recipe, "--launch").exits(0);
    let summary = sandbox.evidence().network(RUN_SUMMARY);
    assert_complete(&summary);
    assert_eq!(listed(&summary), ["GET app.test/index.html", "GET app.test/orders"]);
    assert_eq!(listed(&summary), server.listed());
    assert!(std::fs::read(sandbox.path("out/page.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn evaluate_gives_json() {
    let recipe = flow(json!({
        "promise": evaluate("new Promise((resolve) => setTimeout(resolve, 10, {a: [1, NaN]}))"),
        "object": evaluate("{a: 1} // a comment"),
        "statements": evaluate("const reply = await fetch('/info'); reply.json();"),
        "nothing": evaluate("undefined"),
    }));
    let (evidence, _files) = run_on(&Server::start(), "", &recipe, 0);
    let values = ["promise", "object", "statements", "nothing"].map(|id| value(&evidence, id));
    assert_eq!(json!(values), json!([{"a": [1, "NaN"]}, {"a": 1}, {}, null]));
}

#[test]
fn failure_names_its_cause_and_leaves_the_page_usable() {
    let (server, browser) = (Server::start(), Browser::start());
    let html = r#"<button id="ask" onclick="confirm('Sure?')">Ask</button><button id="off" disabled>Off</button>
        <input type="number">"#;
    let page = server.page("app.test/index.html", html);
    let briefly = |mut node: Value| {
        node["timeout_ms"] = 200.into();
        node
    };
    for (failing, cause) in [
        (press("selector", "#ask"), "dialog"),
        (briefly(press("selector", "#off")), "disabled"),
        (briefly(press("text", "Nowhere")), "no element matches"),
        (briefly(wait("#ask", "absent")), "still there"),
        (press("selector", "##"), "not valid CSS"),
        (set("input", "hunter2"), "does not fit"),
        (set("#ask", "hunter2"), "takes no text"),
        (key("Entr"), "unknown key"),
        (evaluate("'x'.repeat(200e6)"), "1024 KiB"),
        (evaluate("Promise.reject(new Error('at http://app.test/a?key=hunter' + 2))"), "Error: at http://app.test/a"),
    ] {
        let sandbox = Sandbox::new();
        let recipe = with_teardown(flow(json!({"failing": failing})), json!({"after": wait("#ask", "visible")}));
        let finished =
            sandbox.run_recipe(&recipe, &format!("--cdp {} --url {page}", browser.url())).exits(1).says(cause);
        assert_eq!(sandbox.evidence().node("after")["ok"], true, "{cause}");
        assert!(!(finished.output() + &sandbox.read("out/trace.json")).contains("hunter2"), "{cause}");
    }
}

#[test]
fn crash_ends_a_wait() {
    let (server, sandbox, browser) = (Server::start(), Sandbox::new(), Browser::start());
    let page = server.page("app.test/index.html", "");
    let recipe = flow(json!({"forever": evaluate("fetch('/waiting').then(() => new Promise(() => {}))")}));
    let running = sandbox.spawn_recipe(&recipe, &format!("--cdp {} --url {page}", browser.url()));
    server.wait_for("/waiting");
    let target = browser.cdp.wait_for_target("/index.html");
    browser.cdp.attach(target["targetId"].as_str().unwrap()).cdp.send("Page.crash", json!({}));
    running.finish().says("the page crashed");
    assert_eq!(sandbox.evidence().node("forever")["cause_class"], "environment");
}

#[test]
fn killed_browser_ends_a_press() {
    let (server, sandbox, browser) = (Server::start(), Sandbox::new(), Browser::start());
    let page = server.page("app.test/index.html", "<a href='/hang'>Leave</a>");
    let recipe = flow(json!({"leave": press("text", "Leave")}));
    let running = sandbox.spawn_recipe(&recipe, &format!("--cdp {} --url {page}", browser.url()));
    server.wait_for("/hang");
    drop(browser);
    running.finish();
    assert_eq!(sandbox.evidence().node("leave")["cause_class"], "environment");
}

#[test]
fn extension_has_its_own_pages_worker_and_offscreen_document() {
    let (server, sandbox) = (Server::start(), Sandbox::new());
    let fetch_in = |target: &str| {
        let url = server.url(&format!("api.test/{target}"));
        let expression = format!("fetch('{url}').then(() => location.pathname)");
        json!({"action": "app.evaluate", "target": target, "expression": expression})
    };
    let recipe = flow(json!({
        "open": go("page.html"),
        "page": fetch_in("page"),
        "worker": fetch_in("service_worker"),
        "create": evaluate("chrome.offscreen.createDocument({url: 'offscreen.html', reasons: ['BLOBS'], justification: 'A test'})"),
        "offscreen": fetch_in("offscreen"),
    }));
    sandbox.run_with(&sandbox.recipe_line(&recipe, "--launch --load-extension"), &[fixture("extension")]).exits(0);
    let evidence = sandbox.evidence();
    let paths = ["page", "worker", "offscreen"].map(|id| value(&evidence, id));
    assert_eq!(paths, ["/page.html", "/fixture-worker.js", "/offscreen.html"]);
    let summary = evidence.network(RUN_SUMMARY);
    assert_complete(&summary);
    assert_eq!(listed(&summary), server.listed());
}

#[test]
fn public_recipes_wait_for_a_text_in_an_element_and_go_to_a_hash() {
    let html = "<h1>Swap</h1><p>Home</p><script>onhashchange = () => document.querySelector('p').append(location.hash)</script>";
    let recipe = flow(json!({
        "go": node("ui.navigate", json!({"hash": "/swap"})),
        "there": node("ui.wait_for", json!({"selector": "p", "text": "#/swap"})),
        "elsewhere": node("ui.wait_for", json!({"selector": "p", "text": "Swap", "timeout_ms": 200})),
    }));
    let (evidence, _sandbox) = run_on(&Server::start(), html, &recipe, 1);
    assert_eq!(evidence.ran(), ["go", "there", "elsewhere"]);
}
