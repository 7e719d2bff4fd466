//! On ordinary pages, the records that were sent are exactly what the server received.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use netproof::{Assertion, Device, Outcome, Record, Summary, WindowSpec};
use serde_json::{Value, json};

use crate::support::{Browser, Rig, assert_complete, listed_if, outcome_of, record, wait_until, window};

const PASS_ON: &str = "oninstall = () => skipWaiting();
    onactivate = event => event.waitUntil(clients.claim());
    onfetch = event => event.respondWith(event.request.url.endsWith('/local') ? new Response('') : fetch(event.request))";

fn rig(witness: bool, browser: Browser) -> Rig {
    let rig = Rig::of(Device::attach(browser.url()).witness(witness), browser);
    rig.tab.navigate(&rig.server.secure_url("shop.test/index.html"));
    rig
}

fn witnessed() -> Rig {
    rig(true, Browser::start())
}

fn open(rig: &Rig, html: &str) {
    rig.server.page("shop.test/page.html", html);
    rig.tab.navigate(&rig.server.secure_url("shop.test/page.html"));
}

#[track_caller]
fn assert_sent_is_the_log(rig: &Rig, summary: &Summary, count: usize) {
    assert_complete(summary);
    wait_until(&format!("{count} requests to reach the server"), || rig.server.hits().len() >= count);
    let sent = summary.requests.iter().filter(|record| record.sent == Some(true));
    let mut sent: Vec<_> = sent.map(|record| format!("{} {}{}", record.method, record.host, record.path)).collect();
    sent.sort();
    assert_eq!((&sent, sent.len()), (&rig.server.listed(), count), "{:#}", json!(summary.requests));
    assert!(summary.requests.iter().all(|record| record.sent.is_some()), "{:#}", json!(summary.requests));
}

/// These keys of each record with this path, with null for one that is absent.
fn keys(summary: &Summary, path: &str, names: &[&str]) -> Value {
    let pick = |record: &Record| Value::from_iter(names.iter().map(|name| json!(record)[name].clone()));
    summary.requests.iter().filter(|record| record.path == path).map(pick).collect()
}

#[test]
fn web_font_and_a_page_with_credentials_are_each_listed_once() {
    let rig = witnessed();
    let html = "<style>@font-face{font-family:f;src:url(/f.woff2)}p{font-family:f}</style><p>hi<img src=/a.png>";
    rig.server.page("shop.test/c.html", html);
    let summary = rig.capture(window(), || {
        rig.tab.navigate(&rig.server.secure_url("shop.test/c.html").replace("://", "://ann:pw@"));
        rig.tab.run("await document.fonts.ready");
    });
    assert_sent_is_the_log(&rig, &summary, 3);
    assert_eq!(summary.total_requests, 3);
}

#[test]
fn resends_after_a_401_a_dropped_connection_and_in_ranges_each_have_a_record() {
    let rig = witnessed();
    rig.server.route("shop.test/auth", |hit| match hit.headers.contains_key("authorization") {
        true => "welcome".into_response(),
        false => (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic realm=shop")]).into_response(),
    });
    let summary = rig.capture(window().body_json_fields(["type"]).searched_types(["ann"]), || {
        rig.tab.run(
            r#"const call = new XMLHttpRequest();
            call.open('POST', '/auth?as=ann', true, 'ann', 'pw');
            await new Promise(done => { call.onloadend = done; call.send('{"type":"login"}') })"#,
        );
    });
    assert_sent_is_the_log(&rig, &summary, 2);
    let body = json!({"type": "login"});
    let expected = json!([[401, null, body, 16], [200, 0, body, 16]]);
    assert_eq!(keys(&summary, "/auth", &["status", "repeatOf", "body", "requestBytes"]), expected);
    assert_eq!(outcome_of(&summary, Assertion::new().forbidden_statuses([401])), Outcome::Failed);
    assert_eq!(outcome_of(&summary, Assertion::new().forbidden_requests(["type=ann status=200"])), Outcome::Unproven);
    assert_eq!(outcome_of(&summary, Assertion::new().max_per_path(1).forbidden_statuses(["failed"])), Outcome::Passed);

    rig.server.route("shop.test/range", |hit| {
        let range = hit.headers["range"].to_str().unwrap().strip_prefix("bytes=").unwrap();
        let (from, to) = range.split_once('-').unwrap();
        let length = to.parse::<usize>().unwrap() + 1 - from.parse::<usize>().unwrap();
        let caching = [("etag", "\"a\""), ("cache-control", "max-age=600"), ("accept-ranges", "bytes")];
        (StatusCode::PARTIAL_CONTENT, caching, [("content-range", format!("bytes {range}/999"))], "x".repeat(length))
    });
    let summary = rig.capture(window(), || {
        rig.tab.run(
            "for (const part of ['100-199', '0-299'])
                await (await fetch('/range', {headers: {range: 'bytes=' + part}})).text()",
        );
    });
    assert_sent_is_the_log(&rig, &summary, 3);
    assert_eq!(keys(&summary, "/range", &["repeatOf"]), json!([[null], [null], [1]]));

    rig.tab.navigate(&rig.url("plain.test/index.html"));
    rig.server.drop_once("plain.test/order");
    let summary = rig.capture(window(), || rig.tab.post("/order", "'x'"));
    assert_sent_is_the_log(&rig, &summary, 2);
    let expected = json!([[null, "connection_dropped", null], [200, null, 0]]);
    assert_eq!(keys(&summary, "/order", &["status", "error", "repeatOf"]), expected);
}

#[test]
fn post_that_waits_for_its_preflight_does_not_hide_a_beacon_to_the_same_url() {
    let rig = witnessed();
    let (tab, url) = (rig.browser.cdp.open(&rig.url("closing.test/index.html")), rig.url("api.test/slow-preflight"));
    let summary = rig.capture(window().body_json_fields(["type"]), || {
        tab.run(&format!(
            r#"addEventListener('pagehide', () => navigator.sendBeacon({url:?}, '{{"type":"track"}}'));
            fetch({url:?}, {{method: 'POST', headers: {{'content-type': 'application/json'}}, body: '{{"type":"cart"}}'}})"#
        ));
        rig.server.wait_for("/slow-preflight");
        tab.close();
    });
    let expected = json!([["POST", false, null], ["OPTIONS", true, null], ["POST", true, "witness"]]);
    let mut found = keys(&summary, "/slow-preflight", &["method", "sent", "source"]);
    found.as_array_mut().unwrap().sort_by_key(|row| (row[2].is_string(), row[1] == true));
    assert_eq!(found, expected);
    assert_eq!(outcome_of(&summary, Assertion::new().forbidden_types(["track"])), Outcome::Failed);
}

#[test]
fn request_that_a_service_worker_passes_on_counts_once() {
    for witness in [true, false] {
        let rig = rig(witness, Browser::start());
        rig.server.script("shop.test/sw.js", PASS_ON);
        rig.tab.run(
            "await navigator.serviceWorker.register('/sw.js');
            while (!navigator.serviceWorker.controller) await new Promise(next => setTimeout(next, 10))",
        );
        let order = || rig.tab.post_json("/order", json!({"type": "order"}));
        let summary = rig.capture(window().body_json_fields(["type"]), || {
            order();
            rig.tab.fetch("/local");
        });
        assert_complete(&summary);
        let mut found = keys(&summary, "/order", &["target", "sent", "servedBy"]);
        found.as_array_mut().unwrap().sort_by_key(|row| row[1] == true);
        assert_eq!(found, json!([["page", false, "service_worker"], ["service_worker", true, null]]));
        assert_eq!(keys(&summary, "/local", &["sent", "servedBy"]), json!([[false, "service_worker"]]));
        let once = || Assertion::new().max_per_path([("/order", 1)]).ignore(["/sw.js"]);
        assert_eq!(outcome_of(&summary, once().max_per_type(1)), Outcome::Passed);
        assert_eq!(outcome_of(&rig.capture(window(), || (0..2).for_each(|_| order())), once()), Outcome::Failed);
    }
}

#[test]
fn what_the_browser_stops_or_answers_itself_is_not_sent() {
    let rig = witnessed();
    rig.server.route("shop.test/cached", |_| ([("cache-control", "max-age=600")], "{}"));
    rig.server.route("strict.test/hsts", |_| ([("strict-transport-security", "max-age=600")], "{}"));
    let policy = [("content-security-policy", "img-src data:"), ("content-type", "text/html")];
    rig.server.route("shop.test/strict.html", move |_| (policy, r#"<link rel="icon" href="data:,"><img src=/no.png>"#));
    rig.tab.fetch(&rig.server.secure_url("strict.test/hsts"));
    rig.tab.fetch("/cached");
    let summary = rig.capture(window(), || {
        rig.tab.navigate(&rig.server.secure_url("shop.test/strict.html"));
        rig.tab.fetch("/cached");
        for url in [rig.url("api.test/mixed"), "https://nowhere.invalid/unknown".into()] {
            rig.tab.run(&format!("await fetch({url:?}).catch(() => {{}})"));
        }
        rig.tab.navigate(&rig.server.secure_url("strict.test/up.html").replace("https:", "http:"));
    });
    assert_sent_is_the_log(&rig, &summary, 2);
    let why = |path| keys(&summary, path, &["sent", "servedBy", "blocked"]);
    assert_eq!(
        [why("/no.png"), why("/mixed")],
        [json!([[false, null, "csp"]]), json!([[false, null, "mixed_content"]])]
    );
    assert_eq!([why("/cached"), why("/unknown")], [json!([[false, "cache", null]]), json!([[false, null, null]])]);
    assert_eq!(keys(&summary, "/up.html", &["scheme", "servedBy"]), json!([["http", "browser"], ["https", null]]));
}

#[test]
fn prefetches_and_early_hints_are_sent_and_their_later_use_is_not() {
    let rig = witnessed();
    rig.server.early_hint("shop.test/page.html", "</hinted.js>; rel=preload; as=script");
    let cached_script = [("content-type", "text/javascript"), ("cache-control", "max-age=600")];
    rig.server.route("shop.test/hinted.js", move |_| (cached_script, ""));
    let summary = rig.capture(window(), || {
        let rules = r#"<script type=speculationrules>{"prefetch":[{"urls":["/next.html"]}]}</script>"#;
        open(&rig, &format!("<script src=/hinted.js></script>{rules}"));
        rig.server.wait_for("/next.html");
        rig.tab.run("location = '/next.html'");
        rig.tab.cdp.wait_for_event(r#"/next.html","domainAndRegistry""#);
    });
    assert_sent_is_the_log(&rig, &summary, 3);
    assert_eq!(keys(&summary, "/next.html", &["sent", "servedBy"]), json!([[true, null], [false, "cache"]]));
}

#[test]
fn drivers_mock_is_not_sent_and_its_rewrite_is_one_record_at_the_new_url() {
    let rig = witnessed();
    rig.tab.cdp.call("Fetch.enable", json!({}));
    let drive = |path: &str, method: &str, mut answer: Value| {
        rig.tab.run(&format!(r#"window.call = fetch({path:?}, {{method: 'POST', body: '{{"type":"a"}}'}})"#));
        let paused: Value = serde_json::from_str(&rig.tab.cdp.wait_for_event("Fetch.requestPaused")).unwrap();
        answer["requestId"] = paused["params"]["requestId"].clone();
        rig.tab.cdp.call(method, answer);
        rig.tab.run("await call.then(response => response.text(), () => {})");
    };
    rig.observer.start_blocking(WindowSpec::new("filtered").url_includes(["/new"])).unwrap();
    let summary = rig.capture(window().body_json_fields(["type"]), || {
        drive("/old", "Fetch.continueRequest", json!({"url": rig.server.secure_url("shop.test/new")}));
        drive("/mock", "Fetch.fulfillRequest", json!({"responseCode": 200, "body": ""}));
        drive("/ad", "Fetch.failRequest", json!({"errorReason": "BlockedByClient"}));
    });
    assert_sent_is_the_log(&rig, &summary, 1);
    assert_eq!((summary.total_requests, keys(&summary, "/new", &["body"])), (3, json!([[{"type": "a"}]])));
    assert_eq!(record(&summary, "/mock").served_by.as_deref(), Some("interception"));
    assert_eq!(record(&summary, "/ad").blocked.as_deref(), Some("client"));
    assert_sent_is_the_log(&rig, &rig.observer.end_blocking("filtered").unwrap(), 1);
}

#[test]
fn response_that_has_no_body_or_is_not_read_has_not_failed() {
    let rig = witnessed();
    rig.server.route("shop.test/done", |_| StatusCode::NO_CONTENT);
    let summary = rig.capture(window(), || {
        rig.tab.run("await fetch('/done', {method: 'DELETE'}); await fetch('/head', {method: 'HEAD'})");
        rig.tab.fetch("/read");
    });
    assert_sent_is_the_log(&rig, &summary, 3);
    assert_eq!(outcome_of(&summary, Assertion::new().forbidden_statuses(["failed"])), Outcome::Passed);
    let (read, url) = (record(&summary, "/read"), url::Url::parse(&rig.server.secure_url("shop.test/")).unwrap());
    assert_eq!((record(&summary, "/done").error.as_deref(), read.scheme.as_deref()), (None, Some("https")));
    assert!(read.port == url.port() && read.response_bytes > Some(2), "{read:?}");
}

#[test]
fn request_made_just_before_the_end_is_listed_once_and_never_as_unsent() {
    let rig = witnessed();
    for host in ["one", "two", "three"] {
        let url = rig.server.secure_url(&format!("{host}.test/hang"));
        let summary = rig.capture(window(), || drop(rig.tab.run(&format!("fetch({url:?})"))));
        rig.server.wait_for("/hang");
        assert_ne!(record(&summary, "/hang").sent, Some(false));
        assert_eq!(summary.total_requests, 1);
    }
}

#[test]
fn aborted_requests_over_http2_are_sent_only_if_the_server_got_them() {
    for witness in [true, false] {
        let rig = rig(witness, Browser::start());
        for _ in 0..5 {
            let summary = rig.capture(window(), || {
                rig.tab.run(
                    "for (let number = 0; number < 40; number++) {
                        const control = new AbortController();
                        fetch('/aborted/' + number, {signal: control.signal}).catch(() => {});
                        if (number % 8 == 7) await new Promise(next => setTimeout(next));
                        control.abort();
                    }",
                );
                // It takes the same connection, so the server has read all that went out before it.
                rig.tab.fetch("/last");
            });
            assert_complete(&summary);
            let (received, sent) = (rig.server.listed(), listed_if(&summary, |record| record.sent == Some(true)));
            let unsent = listed_if(&summary, |record| record.sent == Some(false));
            assert!(sent.iter().all(|line| received.contains(line)), "{sent:?} against {received:?}");
            assert!(!unsent.iter().any(|line| received.contains(line)), "{unsent:?} against {received:?}");
            if witness {
                assert_eq!(sent, received);
                let count = received.len().to_string();
                assert_eq!(outcome_of(&summary, Assertion::new().counts([("sent=yes", &*count)])), Outcome::Passed);
            }
        }
    }
}

#[test]
fn report_that_the_browser_sends_is_listed_or_named_as_outside_the_claim() {
    for witness in [true, false] {
        let rig = rig(witness, Browser::with_args(&["--short-reporting-delay"]));
        let endpoints = format!("csp={:?}", rig.server.secure_url("shop.test/report"));
        let policy = [("content-security-policy", "img-src data:; report-to csp"), ("content-type", "text/html")];
        let html = r#"<link rel="icon" href="data:,">"#;
        rig.server
            .route("shop.test/strict.html", move |_| (policy, [("reporting-endpoints", endpoints.clone())], html));
        rig.tab.navigate(&rig.server.secure_url("shop.test/strict.html"));
        let summary = rig.capture(window(), || {
            rig.tab.run("new Image().src = '/no.png'");
            rig.server.wait_for("/report");
        });
        let is_named = summary.scope.as_ref().unwrap().not_covered.contains(&"browser_initiated_requests".into());
        assert_eq!(is_named, !witness);
        if witness {
            assert_sent_is_the_log(&rig, &summary, 1);
        }
    }
}
