//! The app in `tests/vite`, built by Vite and visited in a real browser.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use super::*;
use crate::support::{Rig, assert_complete, wait_until, window};

const PACKAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/vite");

/// Builds a release in which every asset differs from those of the others, and serves it.
fn deploy(rig: &Rig, release: u32, change: &str) {
    let app = tempfile::tempdir().unwrap();
    for source in fs::read_dir(format!("{PACKAGE}/app")).unwrap().map(Result::unwrap) {
        let text = fs::read_to_string(source.path()).unwrap();
        let text = text.replace("2rem", &format!("{release}rem")).replace("r=\"1\"", &format!("r=\"{release}\""));
        fs::write(app.path().join(source.file_name()), text).unwrap();
    }
    let mut vite = Command::new("node");
    vite.arg(format!("{PACKAGE}/node_modules/vite/bin/vite.js")).args(["build", "--assetsInlineLimit", "0"]);
    let built = vite.current_dir(&app).env("VITE_RELEASE", release.to_string()).env("VITE_CHANGE", change).output();
    let built = built.unwrap();
    assert!(built.status.success(), "`make test` installs Vite: {}", String::from_utf8_lossy(&built.stderr));

    let html = fs::read_to_string(app.path().join("dist/index.html")).unwrap();
    rig.server.route("shop.test/", move |_| ([("content-type", "text/html")], html.clone()));
    for asset in fs::read_dir(app.path().join("dist/assets")).unwrap().map(Result::unwrap) {
        let (name, bytes) = (asset.file_name().into_string().unwrap(), fs::read(asset.path()).unwrap());
        let media_type = match name.rsplit('.').next() {
            Some("js") => "text/javascript",
            Some("css") => "text/css",
            _ => "image/svg+xml",
        };
        rig.server.route(&format!("shop.test/assets/{name}"), move |_| ([("content-type", media_type)], bytes.clone()));
    }
}

/// Records a visit to a new release, by a new customer, into new.json.
fn visit(rig: &Rig, sandbox: &Sandbox, release: u32, change: &str) {
    deploy(rig, release, change);
    let email = format!("customer{release}@example.test");
    let (order, user) = (release * 7_919, format!("123e4567-e89b-12d3-a456-{release:012}"));
    let spec = window().protocols(["auto"]).type_fields(["type"]).canaries([("email", &email)]);
    let summary = rig.capture(spec, || {
        rig.tab.navigate(&format!("{}?order={order}&user={user}&email={email}", rig.server.url("shop.test/")));
        let title = format!("Release {release} is ready");
        wait_until("the order to show", || rig.tab.run("return document.title") == title);
    });
    assert_complete(&summary);
    netproof::write_summary(sandbox.path("new.json"), &summary).unwrap();
}

#[test]
fn rebuilds_give_the_same_baseline_and_each_addition_fails_against_it() {
    let (rig, sandbox) = (Rig::witnessed(), Sandbox::new());
    let assert = || sandbox.run("assert new.json --required-status complete --baseline b.json");
    let (mut baselines, mut assets) = (BTreeSet::new(), BTreeSet::new());
    for release in 1..=5 {
        visit(&rig, &sandbox, release, "");
        assets.extend(rig.server.listed().into_iter().filter(|line| line.contains("/assets/")));
        sandbox.run("baseline new.json --out b.json --counts").exits(0);
        baselines.insert(sandbox.read("b.json"));
        assert().exits(0);
        sandbox.run("diff b.json new.json").exits(0);
    }
    assert_eq!(assets.len(), 5 * 4, "{assets:#?}");
    assert_eq!(baselines.len(), 1, "{baselines:#?}");
    let hosts = json!({
        "analytics.test": {"endpoints": {"POST /collect": {"max": 1, "types": ["order_viewed", "page_viewed"]}}},
        "shop.test": {"canaries": ["email"], "endpoints": {
            "GET /": {"max": 1},
            "GET /api/orders/{id}": {"max": 1},
            "POST /api/users/{id}/receipt": {"max": 1, "types": ["unknown"]},
            "image": {}, "script": {}, "stylesheet": {},
        }},
    });
    assert_eq!(read_json(&sandbox, "b.json")["hosts"], hosts);

    // Without counts, only the addition itself can fail the check.
    sandbox.run("baseline new.json --out b.json").exits(0);
    for (release, change, named) in [
        (6, "host", "host ads.test"),
        (7, "endpoint", "endpoint POST shop.test/api/orders/{id}/cancel"),
        (8, "type", "type \"diagnosis_viewed\" at POST analytics.test/collect"),
        (9, "canary", "canary flow email to analytics.test"),
    ] {
        visit(&rig, &sandbox, release, change);
        assert().exits(1).says(&format!("new {named}"));
        sandbox.run("diff b.json new.json").exits(1).says(&format!("+ {named}")).says("0 gone");

        sandbox.run("assert new.json --required-status complete --baseline b.json --html page.html").exits(1);
        let page = sandbox.read("page.html");
        rig.tab.navigate(&rig.server.route("report.test/", move |_| ([("content-type", "text/html")], page.clone())));
        let shown = rig.tab.run("return document.body.innerText");
        assert!(shown.as_str().unwrap().contains(&format!("new {named}")), "{shown}");
    }
}
