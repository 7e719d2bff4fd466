//! What is typed into a real browser's fields is followed, and is in no summary.

use netproof::{Assertion, Outcome, Status, Summary, Verdict, WindowSpec};
use serde_json::json;

use crate::support::{Rig, Tab, assert_complete, record, verdict_on, window};

pub const EMAIL: &str = "jane.doe@example.test";

pub fn following() -> WindowSpec {
    window().typed(true).protocols(["auto"])
}

/// As a driver's `fill` does it. `field` is an expression.
pub fn fill(tab: &Tab, field: &str, text: &str) {
    tab.run(&format!("const field = {field}; field.focus(); field.select?.()"));
    tab.cdp.call("Input.insertText", json!({"text": text}));
}

pub fn press_keys(tab: &Tab, field: &str, text: &str) {
    tab.run(&format!("{field}.focus()"));
    for key in text.chars() {
        tab.cdp.call("Input.dispatchKeyEvent", json!({"type": "char", "text": key}));
    }
}

pub fn names(summary: &Summary, path: &str) -> Vec<String> {
    record(summary, path).canaries.iter().map(|hit| hit.name.clone()).collect()
}

pub fn ban(summary: &Summary, pattern: &str) -> Verdict {
    verdict_on(summary, &Assertion::new().required_status(Status::Complete).forbidden_requests([pattern]))
}

#[track_caller]
pub fn assert_says(verdict: Verdict, outcome: Outcome, words: &str) {
    assert!(verdict.outcome == outcome && verdict.to_string().contains(words), "{verdict}");
}

#[test]
fn value_of_each_kind_of_field_is_found_and_never_stored() {
    let rig = Rig::witnessed();
    let frame = rig.server.page(
        "other.test/card.html",
        "<input autocomplete=cc-number oninput='fetch(`/card?n=${value}`)'>
        <script>onmessage = () => { document.querySelector('input').focus(); parent.postMessage(1, '*') }</script>",
    );
    let page = format!(
        "<input name='user[email]' id=a><input type=password name=pw id=b><div contenteditable id=note></div>
        <p id=host></p><iframe id=card src={frame}></iframe><iframe id=written></iframe><input id=early><script>
        host.attachShadow({{mode: 'open'}}).innerHTML = '<textarea name=story></textarea>';
        written.contentDocument.write('<body contenteditable id=editor>'); written.contentDocument.close()</script>"
    );
    rig.tab.navigate(&rig.server.page("app.test/form.html", &page));
    fill(&rig.tab, "early", "typed before the window");
    let globals = || rig.tab.run("return Object.getOwnPropertyNames(window).length");
    let before = globals();
    let summary = rig.capture(following(), || {
        fill(&rig.tab, "a", EMAIL);
        fill(&rig.tab, "b", "tr0ub4dor&3");
        fill(&rig.tab, "note", "my knee hurts");
        fill(&rig.tab, "host.shadowRoot.firstChild", "first line here\nsecond line there");
        fill(&rig.tab, "written.contentDocument.body", "written in a frame");
        rig.tab
            .run("card.focus(); card.contentWindow.postMessage(1, '*'); await new Promise(done => onmessage = done)");
        rig.tab.cdp.call("Input.insertText", json!({"text": "4111 1111 1111 1111"}));
        rig.server.wait_for("/card");
        rig.tab.run(&format!(
            "const post = async (path, body) => (await fetch(path, {{method: 'POST', body}})).text();
            await post('/u/' + note.innerText + '/save');
            await post('/login', JSON.stringify({{type: a.value, b: btoa(b.value)}}));
            await post('/story', 'second line there');
            await post('/editor', 'written in a frame');
            await post('/early', early.value);
            const socket = new WebSocket('{}');
            await new Promise(open => socket.onopen = open);
            for (const text of ['x'.repeat(21) + ' hi', a.value + ' hi', 'y'.repeat(21) + ' hi'])
                await new Promise(echoed => {{ socket.onmessage = echoed; socket.send(text) }})",
            rig.server.socket_url("ads.test/socket")
        ));
    });
    assert_complete(&summary);
    assert_eq!(globals(), before);
    for (path, expected) in [
        ("/u/<redacted>/save", &["typed.note"][..]),
        ("/login", &["typed.email", "typed.password"]),
        ("/story", &["typed.story"]),
        ("/editor", &["typed.editor"]),
        ("/early", &["typed.early"]),
        ("/card", &["typed.cc-number"]),
    ] {
        assert_eq!(names(&summary, path), expected, "{path}");
    }
    let count = |has_hit| summary.messages.iter().filter(move |it| it.canaries.is_empty() != has_hit);
    assert_eq!([true, false].map(|has_hit| count(has_hit).map(|it| it.count.unwrap_or(1)).sum::<u64>()), [1, 2]);
    let stored = json!(summary).to_string();
    assert!(["jane", "tr0ub", "knee", "line there", "4111 "].iter().all(|text| !stored.contains(text)), "{stored}");
    assert_says(ban(&summary, "canary=typed ads.test"), Outcome::Failed, "typed.email in a body");
    assert_says(ban(&summary, "canary=typed.password ads.test"), Outcome::Passed, "seen in a body to app.test");
    assert_says(ban(&summary, "canary=typed.pasword"), Outcome::Unproven, "a field that the window did not have");

    // The next window reads the fields again, and one that does not ask has no part in it.
    let send = || rig.tab.post("/again", "a.value");
    assert_eq!(names(&rig.capture(following(), send), "/again"), ["typed.email"]);
    assert!(names(&rig.capture(window().protocols(["auto"]), send), "/again").is_empty());
}

#[test]
fn half_typed_value_is_found_and_a_word_of_the_app_is_not() {
    let rig = Rig::witnessed();
    let page = "<input id=email><input id=q><input id=zip><input id=site><input type=password id=pw>
        <a href=/products>All</a><p id=host></p>";
    let summary = rig.capture(following(), || {
        rig.tab.navigate(&rig.server.page("app.test/form.html", page));
        press_keys(&rig.tab, "email", EMAIL);
        press_keys(&rig.tab, "q", "products");
        press_keys(&rig.tab, "zip", "94110");
        press_keys(&rig.tab, "site", "https://janes.test");
        press_keys(&rig.tab, "pw", "password-42");
        rig.fetch("ads.test/half?v=jane.doe%40ex");
        // This is the MD5 of `jane.doe@example.te`.
        rig.fetch("ads.test/hashed?v=fa659a9ce8a149df28f42f993aee6694");
        rig.fetch("cdn.test/products/1?field=password&from=https://app.test");
    });
    assert_complete(&summary);
    assert_eq!([names(&summary, "/half"), names(&summary, "/hashed")], [["typed.email"]; 2]);
    assert!(names(&summary, "/products/1").is_empty());
    let words = "typed.q had a word that the app itself sends, typed.zip had a value too short to search for";
    assert_says(ban(&summary, "canary=typed cdn.test"), Outcome::Passed, words);
    assert_says(ban(&summary, "canary=typed.zip"), Outcome::Unproven, "too short");

    rig.tab.run("(window.root = host.attachShadow({mode: 'closed'})).innerHTML = '<input>'");
    let summary = rig.capture(following(), || fill(&rig.tab, "root.firstChild", "in a closed root"));
    assert_says(ban(&summary, "canary=typed"), Outcome::Unproven, "typed.host could not be read");
}

#[test]
fn masks_and_repeated_values_are_followed_and_the_pages_own_text_is_not() {
    let rig = Rig::new();
    let page = "<input id=country value='United States'><input id=user><input id=email><input id=again><input id=say>
        <input id=phone onkeydown='event.preventDefault(); value += event.key'><input id=topic><input id=synced>";
    rig.tab.navigate(&rig.server.page("app.test/form.html", page));
    fill(&rig.tab, "synced", "kept by a framework");
    rig.tab.run("synced.defaultValue = synced.value; user.focus()");
    let summary = rig.capture(following(), || {
        press_keys(&rig.tab, "user", "janedoe1985");
        rig.fetch("ads.test/u/janedoe1985");
        press_keys(&rig.tab, "email", "janedoe1985@example.test");
        fill(&rig.tab, "again", "janedoe1985");
        press_keys(&rig.tab, "say", "Checkout is broken");
        fill(&rig.tab, "topic", "language");
        rig.tab.run("phone.focus()");
        for key in "6505551212".chars() {
            rig.tab.cdp.call("Input.dispatchKeyEvent", json!({"type": "keyDown", "key": key}));
        }
        rig.tab.run("await new Promise(done => setTimeout(done))");
        rig.tab.post("/phone", "phone.value");
        rig.tab.post("/synced", "synced.value");
        rig.tab.post_json("/own", json!({"type": "checkout_started", "country": "United States"}));
    });
    assert!(names(&summary, "/u/<redacted>").contains(&"typed.user".into()));
    assert_eq!([names(&summary, "/phone"), names(&summary, "/synced")], [["typed.phone"], ["typed.synced"]]);
    assert_eq!((names(&summary, "/own"), &record(&summary, "/own").unread), (vec![], &None));
}

#[test]
fn long_form_is_followed_past_the_limit_on_canaries_and_on_held_bytes() {
    let rig = Rig::new();
    rig.tab.navigate(&rig.server.page("app.test/form.html", "<body>"));
    let summary = rig.capture(window().typed(true), || {
        rig.tab.run(
            "for (let index = 0; index < 100; index++) {
                const field = document.body.appendChild(Object.assign(document.createElement('input'), {id: 'f' + index}));
                field.focus();
                document.execCommand('insertText', false, `answer-${index}-of-the-form`);
            }",
        );
        rig.tab.post("/first", "f0.value");
        rig.tab.run("for (let i = 0; i < 70; i++) await (await fetch('/filler', {method: 'POST', body: ' '.repeat(5e5)})).text()");
        rig.tab.post("/last", "f99.value");
    });
    assert_eq!([names(&summary, "/first"), names(&summary, "/last")], [["typed.f0"], ["typed.f99"]]);
    assert_eq!(summary.scope.unwrap().canary_names().count(), 100);
}
