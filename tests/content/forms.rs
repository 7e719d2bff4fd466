//! Forms as only a browser makes them: with a file from disk, or in the charset of their page.

use std::path::Path;

use netproof::{Assertion, Outcome, Record, Settings, Summary, Unreadable, WindowSpec};
use serde_json::json;

use crate::support::frames::{event, fed_observer};
use crate::support::{Rig, assert_complete, capture, outcome_of, window};

const EMAIL: &str = "jane@example.test";

fn watching(value: &str) -> WindowSpec {
    window().canaries([("who", value)])
}

fn never_sent_to(path: &str, summary: &Summary) -> Outcome {
    outcome_of(summary, Assertion::new().forbidden_requests([format!("{path} canary=who")]))
}

#[test]
fn file_from_disk_lets_no_check_pass() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("name,email\nJane,{EMAIL}\n")).unwrap();
    let form = "<form method=post enctype=multipart/form-data action=/up><input type=file name=list></form>";
    let fetch = |path| format!("await (await fetch('{path}', {{method: 'POST', body: new FormData(form)}})).text()");
    let on_pagehide = "onpagehide = () => navigator.sendBeacon('/up', new FormData(form)); location = '/next.html'";
    for (rig, is_witnessed) in [(Rig::new as fn() -> Rig, false), (Rig::witnessed, true)] {
        let rig = rig();
        let page = rig.server.page("app.test/form.html", form);
        let mut ways = vec![fetch("/up"), fetch("/redirect/up"), "form.submit()".into()];
        ways.push("await (await fetch('/up', {method: 'POST', body: form.list.files[0]})).text()".into());
        ways.extend(is_witnessed.then(|| on_pagehide.into()));
        for way in ways {
            rig.tab.navigate(&page);
            let input = rig.tab.cdp.call("Runtime.evaluate", json!({"expression": "document.forms[0].list"}));
            let files = json!({"objectId": input["result"]["objectId"], "files": [file.path()]});
            rig.tab.cdp.call("DOM.setFileInputFiles", files);
            let summary = rig.capture(watching(EMAIL), || {
                rig.tab.spawn(&format!("const form = document.forms[0]; {way}"));
                assert!(String::from_utf8_lossy(&rig.server.wait_for("/up").body).contains(EMAIL));
            });
            let uploads: Vec<_> = summary.requests.iter().filter(|record| record.method == "POST").collect();
            for upload in &uploads {
                let is_unread =
                    upload.unread.as_ref().is_some_and(|unread| unread.unsearched().any(|it| it.0 == "body"));
                assert!(is_unread || !upload.canaries.is_empty(), "{way}: {upload:#?}");
            }
            assert!(!uploads.is_empty() && never_sent_to("/up", &summary) != Outcome::Passed, "{way}");
        }
    }
}

#[test]
fn chosen_file_is_read_in_a_window_that_follows_typing() {
    let (rig, folder) = (Rig::witnessed(), tempfile::tempdir().unwrap());
    let form = "<form method=post enctype=multipart/form-data action=/up><input type=file name=list></form>";
    let page = rig.server.page("app.test/form.html", form);
    let ways = [
        "form.submit()",
        "fetch('/up', {method: 'POST', body: new FormData(form)})",
        "fetch('/up', {method: 'POST', body: form.list.files[0]})",
        "const call = new XMLHttpRequest(); call.open('POST', '/up'); call.send(form.list.files[0])",
    ];
    for (who, expected) in [(EMAIL, Outcome::Failed), ("john@example.test", Outcome::Passed)] {
        let file = folder.path().join("people.csv");
        std::fs::write(&file, format!("name,email\nJane,{who}\n")).unwrap();
        for way in ways {
            let summary = rig.capture(watching(EMAIL).typed(true), || {
                rig.tab.navigate(&page);
                // The upload begins before the listener can have read the file.
                rig.tab.run(&format!("const form = document.forms[0]; form.onchange = () => {{ {way} }}"));
                let input = rig.tab.cdp.call("Runtime.evaluate", json!({"expression": "document.forms[0].list"}));
                rig.tab
                    .cdp
                    .call("DOM.setFileInputFiles", json!({"objectId": input["result"]["objectId"], "files": [file]}));
                assert!(String::from_utf8_lossy(&rig.server.wait_for("/up").body).contains(who));
            });
            // The next window would take in the file that is still in the field.
            rig.tab.navigate(&page);
            // This body has no file name, so nothing says which file it is.
            let expected = if way.contains("XMLHttpRequest") { Outcome::Unproven } else { expected };
            assert_eq!(never_sent_to("/up", &summary), expected, "{way}: {:#?}", summary.requests);
        }
    }
}

#[test]
fn file_that_was_read_does_not_stand_in_for_one_of_the_same_name_and_size() {
    let (rig, folders) = (Rig::witnessed(), [(); 2].map(|()| tempfile::tempdir().unwrap()));
    let [clean, leaking] = folders.each_ref().map(|folder| folder.path().join("people.csv"));
    std::fs::write(&clean, "john@example.test").unwrap();
    std::fs::write(&leaking, EMAIL).unwrap();
    let page = rig.server.page("app.test/form.html", "<input type=file id=seen><p id=host>");
    let choose = |field: &str, after_click: &str, file: &Path| {
        // Without the first command, the browser would show a chooser of its own.
        rig.tab.cdp.call("Page.setInterceptFileChooserDialog", json!({"enabled": true}));
        let expression = format!("{field}.click(); {after_click}; {field}");
        let field = rig.tab.cdp.call("Runtime.evaluate", json!({"expression": expression, "userGesture": true}));
        rig.tab.cdp.call("DOM.setFileInputFiles", json!({"objectId": field["result"]["objectId"], "files": [file]}));
    };
    let append = "document.body.append(other)";
    for (place, after_click, file, expected) in [
        (append, "", &clean, Outcome::Passed),
        (append, "", &leaking, Outcome::Unproven),
        (append, "other.remove()", &clean, Outcome::Passed),
        (append, "other.remove()", &leaking, Outcome::Unproven),
        ("host.attachShadow({mode: 'closed'}).append(other)", "", &leaking, Outcome::Unproven),
        ("", "", &leaking, Outcome::Unproven),
    ] {
        rig.tab.navigate(&page);
        let summary = rig.capture(watching(EMAIL).typed(true), || {
            rig.tab.run(&format!("self.other = seen.cloneNode(); other.id = ''; {place}"));
            choose("seen", "", &clean);
            choose("other", after_click, file);
            rig.tab.run("const body = new FormData(); body.set('list', other.files[0]); await fetch('/up', {method: 'POST', body})");
            assert_eq!(String::from_utf8_lossy(&rig.server.wait_for("/up").body).contains(EMAIL), *file == leaking);
        });
        assert_eq!(never_sent_to("/up", &summary), expected, "{place}; {after_click}: {:#?}", summary.requests);
    }
}

#[test]
fn length_counts_for_each_hop_in_whatever_order_it_is_reported() {
    let hop = |path: &str, redirect| {
        let request = json!({"url": format!("http://a.test{path}"), "method": "POST", "postData": "a=1"});
        let mut params = json!({"requestId": "1", "request": request});
        if redirect {
            params["redirectResponse"] = json!({"status": 307, "connectionId": 1, "remoteIPAddress": "127.0.0.1"});
        }
        event("Network.requestWillBeSent", params)
    };
    let (first, second) = (hop("/first", false), hop("/second", true));
    for (length, expected) in [("3", Outcome::Passed), ("40", Outcome::Unproven)] {
        let headers = json!({"requestId": "1", "headers": {"Content-Length": length}});
        let sent = event("Network.requestWillBeSentExtraInfo", headers);
        for frames in [[&first, &sent, &sent, &second], [&first, &second, &sent, &sent]] {
            let (observer, feed) = fed_observer(Settings::default());
            let summary = capture(&observer, watching(EMAIL), || frames.iter().for_each(|frame| feed.frame(frame)));
            assert_eq!(["/first", "/second"].map(|path| never_sent_to(path, &summary)), [expected; 2]);
        }
    }
}

#[test]
fn empty_body_is_told_from_a_streamed_one_in_whatever_order_its_hops_are_reported() {
    let hop = |method: &str, status: Option<u16>| {
        let redirect =
            status.map(|status| json!({"status": status, "connectionId": 1, "remoteIPAddress": "127.0.0.1"}));
        let request = json!({"url": "http://a.test/up", "method": method});
        event("Network.requestWillBeSent", json!({"requestId": "1", "request": request, "redirectResponse": redirect}))
    };
    let sent = |headers| event("Network.requestWillBeSentExtraInfo", json!({"requestId": "1", "headers": headers}));
    let (first, empty, no_length) = (hop("POST", None), sent(json!({"Content-Length": "0"})), sent(json!({})));
    for (second, [of_first, of_second], expected) in [
        (hop("GET", Some(303)), [&empty, &no_length], [Some(0), None]),
        (hop("POST", Some(307)), [&empty, &empty], [Some(0), Some(0)]),
        (hop("GET", Some(303)), [&no_length, &no_length], [None, None]),
    ] {
        for frames in [
            [&first, of_first, &second, of_second],
            [&first, of_first, of_second, &second],
            [&first, &second, of_first, of_second],
            [of_first, of_second, &first, &second],
        ] {
            let (observer, feed) = fed_observer(Settings::default());
            let summary = capture(&observer, window().body_json_fields(["type"]), || {
                frames.iter().for_each(|frame| feed.frame(frame));
                let response = json!({"url": "http://a.test/up", "status": 200, "connectionId": 1, "remoteIPAddress": "127.0.0.1"});
                feed.frame(&event("Network.responseReceived", json!({"requestId": "1", "response": response})));
            });
            assert_eq!(
                Vec::from_iter(summary.requests.iter().map(|record| record.request_bytes)),
                expected,
                "{frames:#?}"
            );
            assert_eq!(summary.uninspectable_body_requests, u64::from(expected[0].is_none()), "{frames:#?}");
        }
    }
}

#[test]
fn ordinary_bodies_have_the_length_that_was_sent() {
    let with_file = "(form => (form.append('note', 'Grüße\\n日本'), \
                     form.append('file', new File(['é\\r\\n'], 'ü.txt')), form))(new FormData())";
    let bodies = [
        "''",
        "'Grüße 日本 😀'",
        r"'half of a pair: \ud83d'",
        r"'\ufeffa mark, and\r\nlines\n'",
        "'é'.repeat(100_000)",
        "new Uint8Array([71, 114, 252, 223, 101, 32, 97, 117, 115, 32, 75, 246, 108, 110])",
        "new Blob(['é', new Blob(['日本'])])",
        "new URLSearchParams({name: 'Grüße'})",
        "new FormData()",
        with_file,
    ];
    for rig in [Rig::new, Rig::witnessed].into_iter().map(|rig| rig()) {
        rig.server.route("app.test/see-other", |_| axum::response::Redirect::to("/done"));
        let summary = rig.capture(watching(EMAIL), || {
            for body in bodies {
                for path in ["/sent", "/redirect/sent", "/see-other"] {
                    rig.tab.post(path, body);
                }
            }
        });
        assert_complete(&summary);
        let unread: Vec<_> = summary.requests.iter().filter(|record| record.unread.is_some()).collect();
        let outcomes = ["/sent", "/redirect/sent", "/done"].map(|path| never_sent_to(path, &summary));
        assert_eq!(outcomes, [Outcome::Passed; 3], "{}", json!(unread));
        // Chromium forgets a Blob or a large body once a redirect has turned its request into a GET.
        let is_forgotten = |it: &&Record| it.unread.as_ref().unwrap().body == Some(Unreadable::NotRetrievable);
        assert!(unread.iter().all(is_forgotten), "{}", json!(unread));
    }
}

#[test]
fn value_is_found_as_a_form_writes_it() {
    let rig = Rig::witnessed();
    for (charset, kind, value, on_the_wire) in [
        ("windows-1252", "text", "José Müller", "Jos%E9+M%FCller"),
        ("shift_jis", "text", "山田太郎左衛門さま", "%8ER%93c%91%BE%98Y"),
        ("windows-1251", "text", "Иван Петров", "%C8%E2%E0%ED+"),
        ("windows-1252", "text", "Иван Петров", "%26%231048%3B"),
        ("utf-8", "email", "jane@bücher.test", "jane%40xn--bcher-kva.test"),
    ] {
        let form = format!("<form method=post action=/sent.html accept-charset={charset}><input type={kind} name=who>");
        let page = rig.server.page("app.test/form.html", &form);
        for (typed, expected) in [("zoë@münchen.test", Outcome::Passed), (value, Outcome::Failed)] {
            rig.tab.navigate(&page);
            rig.tab.run("document.forms[0].who.focus()");
            rig.tab.cdp.call("Input.insertText", json!({"text": typed}));
            let summary = rig.capture(watching(value), || {
                rig.tab.spawn("document.forms[0].submit()");
                let body = rig.server.wait_for("/sent.html").body;
                assert_eq!(String::from_utf8_lossy(&body).contains(on_the_wire), typed == value, "{body:?}");
            });
            assert_eq!(never_sent_to("/sent.html", &summary), expected, "{typed} in {charset}");
        }
    }
}
