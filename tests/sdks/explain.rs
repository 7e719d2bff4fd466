//! A failure on a minified Vite build with real libraries leads to the event, the field and the line.

use std::fs;
use std::process::Command;

use netproof::{Assertion, Outcome, Status};

use super::EMAIL;
use super::collector::{answer_as, any_has};
use crate::support::{Rig, Sandbox, Server, verdict_on, window};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const TAG: &str = "navigator.sendBeacon(`//tags.test:${location.port}/t?data=${document.currentScript.dataset.email}`);
    new Image().src = `//www.tags.test:${location.port}/pixel?data=${document.currentScript.dataset.email}`";

/// Builds the app into `dist`, and serves it.
fn deploy(server: &Server, sandbox: &Sandbox) -> String {
    let mut vite = Command::new("node");
    vite.arg(format!("{ROOT}/tests/vite/node_modules/vite/bin/vite.js")).args(["build", "--sourcemap", "--outDir"]);
    let built = vite.arg(sandbox.path("dist")).current_dir(format!("{ROOT}/tests/sdks/signup")).output().unwrap();
    assert!(built.status.success(), "`make test` installs Vite: {}", String::from_utf8_lossy(&built.stderr));
    for asset in fs::read_dir(sandbox.path("dist/assets")).unwrap().map(Result::unwrap) {
        let place = format!("127.0.0.1/assets/{}", asset.file_name().into_string().unwrap());
        server.script(&place, &fs::read_to_string(asset.path()).unwrap());
    }
    server.route("127.0.0.1/me", |_| EMAIL);
    server.script("tags.test/tag.js", TAG);
    for host in ["posthog.test", "mixpanel.test"] {
        answer_as(host, &server.url("127.0.0.1/"), server);
    }
    server.page("127.0.0.1/signup", &sandbox.read("dist/index.html"))
}

/// The line of the request to `place`, and the one after it.
#[track_caller]
fn lines_about<'a>(report: &'a str, place: &str) -> (&'a str, &'a str) {
    let mut lines = report.lines().skip_while(|line| !line.contains(&format!("T {place}")));
    lines.next().zip(lines.next()).unwrap_or_else(|| panic!("no request to {place} in {report}"))
}

#[test]
fn failure_names_the_event_the_field_and_the_line() {
    let (server, sandbox) = (Server::start(), Sandbox::new());
    let url = deploy(&server, &sandbox);
    let map_requests = || server.hits().iter().filter(|hit| hit.path.ends_with(".map")).count();
    // netproof itself asks the app for its maps, so the app needs an address that not only the browser knows.
    let rules = "--browser-arg=--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
    let check = format!("check --launch --url {url} --canary email={EMAIL} --out s.json");
    let leak = sandbox.run_with(&check, &[rules]).exits(1);
    assert!(any_has(&server.hits(), "signed_up") && !leak.output().contains("jane"), "{leak:?}");
    assert!(map_requests() == 1 && !sandbox.read("s.json").contains(".map"), "{leak:?}");
    println!("{}", leak.stdout);

    let complete = "assert s.json --required-status complete";
    let ban = |pattern: &str, more: &str| {
        sandbox.run_with(format!("{complete} {more}").trim_end(), &["--forbidden-requests", pattern])
    };
    let from_folder = ban("canary=email party=third", "--source-maps dist").exits(1);
    for report in [&leak.stdout, &from_folder.stdout] {
        for (place, event, field, sender) in [
            ("ads.test/e", r#""viewed", email in "#, " properties.page", "src/report.js:4, on the page /signup"),
            ("posthog.test", r#""asked", email in "#, "properties.message", "src/main.js:12, on"),
            (
                "mixpanel.test",
                r#"  "signed_up", email in "#,
                "properties.detail",
                "from node_modules/mixpanel-browser/",
            ),
            ("tags.test/t", "email in ", "?data", "src/main.js:18, on"),
            ("www.tags.test/pixel", "email in ", "?data", "src/main.js:18, on"),
        ] {
            let (request, origin) = lines_about(report, place);
            assert!(
                request.contains(event) && request.ends_with(field) && origin.contains(sender),
                "{place}: {report}"
            );
        }
        assert!(lines_about(report, "tags.test/t").1.contains("from tags.test/tag.js:1:11, loaded by "), "{report}");
        assert!(lines_about(report, "www.tags.test/pixel").1.contains("from tags.test/tag.js (guessed"), "{report}");
    }
    ban("canary=email party=third", "").exits(1).says("from 127.0.0.1/assets/index-");
    ban("party=third", "--source-maps nowhere").exits(2).says("needs the folder");

    ban("from=tags.test canary=email", "").exits(1).says("saw 1 request");
    ban("tags.test/t from=/assets/*.js", "").exits(1);
    ban("from=tag.js canary=email", "").exits(3);
    ban("from=src/main.js", "").exits(2).says("not its source");
    let pass = ban("ads.test from=tags.test", "--proof").exits(0);
    assert!((1..=3).contains(&pass.stdout.matches("not covered").count()), "{pass:?}");
    assert_eq!(map_requests(), 1, "only a proof that prints an origin asks the app");
}

#[test]
fn origin_keeps_no_secret_and_what_it_does_not_know_proves_nothing() {
    let rig = Rig::witnessed();
    let token = "Zq7Rk2Lm9Xw4Tb8Yn3Vc6Hd1Js5";
    let code = "function send() { fetch('/sent') } new Image().src = '/pixel'; new Worker('/worker.js');";
    let script = rig.server.script(&format!("tags.test/wintergreen/{token}/tag.js"), code);
    rig.server.script("shop.test/worker.js", "importScripts('/library.js'); work()");
    rig.server.script("shop.test/library.js", "function work() { fetch('/worked') }");
    let html = format!("<script src='{script}?key={token}'></script>\n<script>send()</script>");
    let page = rig.server.page("shop.test/wintergreen/home", &html);
    let summary = rig.capture(window().origins(true).canaries([("word", "wintergreen")]), || {
        rig.tab.navigate(&page);
        for path in ["/sent", "/pixel", "/worked"] {
            rig.server.wait_for(path);
        }
    });
    let stored = serde_json::json!(summary).to_string();
    assert!(!stored.contains("wintergreen") && !stored.contains(token), "{stored}");
    assert_eq!(stored.matches("/<redacted>/<redacted>/tag.js").count(), 2, "its request and its entry: {stored}");

    let ban = |pattern: &str| Assertion::new().required_status(Status::Complete).forbidden_requests([pattern]);
    for (pattern, expected) in [
        ("/sent from=tags.test", Outcome::Failed),
        ("/sent from=other.test", Outcome::Passed),
        ("/worked from=/worker.js", Outcome::Failed),
        ("/pixel from=tags.test", Outcome::Unproven),
    ] {
        let verdict = verdict_on(&summary, &ban(pattern));
        assert_eq!(verdict.outcome, expected, "{verdict}\n{stored}");
    }
    let later = rig.capture(window().origins(true), || drop(rig.tab.run("send()")));
    assert_eq!(verdict_on(&later, &ban("/sent from=other.test")).outcome, Outcome::Unproven);
}
