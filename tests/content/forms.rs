//! Bodies as only a browser makes them: their lengths, and forms in the charset of their page.

use netproof::{Assertion, Outcome, Record, Settings, Summary, Unreadable, WindowSpec};
use serde_json::json;

use crate::support::frames::{event, fed_observer};
use crate::support::{Rig, assert_complete, capture, outcome_of, window};

pub const EMAIL: &str = "jane@example.test";

pub fn watching(value: &str) -> WindowSpec {
    window().canaries([("who", value)])
}

pub fn never_sent_to(path: &str, summary: &Summary) -> Outcome {
    outcome_of(summary, Assertion::new().forbidden_requests([format!("{path} canary=who")]))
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
