//! The gaps of targets that navigate, stop, restart or go.

use super::*;

/// Adds a held target that is called `it`, and has it answer.
fn add<'a>(browser: &'a mut Browser, parent: &str, kind: &str) -> &'a mut Browser {
    browser.attach(parent, "it", kind, EXTENSION, true).answer("it")
}

#[test]
fn target_that_goes_or_stops_is_reported_once() {
    let cases: &[Case] = &[
        ("closed tab", |b| _ = b.detach("tab"), &["Closed page"]),
        ("crashed tab", |b| _ = b.crash("tab").crash("tab").detach("tab"), &["loss: Crashed page"]),
        ("dedicated worker", |b| _ = add(b, "tab", "worker").detach("it"), &[]),
        ("removed frame", |b| _ = add(b, "tab", "iframe").detach("it"), &["Closed frame"]),
        ("tab with a frame", |b| _ = add(b, "tab", "iframe").detach("tab"), &["Closed frame", "Closed page"]),
        ("removed worker", |b| _ = add(b, "", "service_worker").detach("it"), &["loss: Stopped service_worker"]),
        ("stopped worker", |b| _ = add(b, "", "service_worker").crash("it"), &["loss: Stopped service_worker"]),
        ("shared worker", |b| _ = add(b, "", "shared_worker").crash("it").detach("it"), &["Closed shared_worker"]),
    ];
    check(Browser::with_tab, cases);
}

#[test]
fn worker_that_stops_long_after_it_was_asked_to_is_a_loss() {
    for (seconds, expected) in [(9, "Closed service_worker"), (10, "loss: Stopped service_worker")] {
        let mut browser = Browser::with_tab();
        add(&mut browser, "", "service_worker");
        browser.targets.expect_stop("it", browser.now);
        browser.now += std::time::Duration::from_secs(seconds);
        assert_eq!(browser.crash("it").results, [expected]);
    }
}

#[test]
fn foreign_target_raises_no_gap() {
    let cases: &[Case] = &[
        ("closes", |b| _ = b.detach("tab"), &[]),
        ("crashes", |b| _ = b.crash("tab"), &[]),
        ("navigates", |b| _ = b.navigate("tab", BLANK), &[]),
    ];
    check(Browser::with_extension, cases);
}

#[test]
fn restart_is_a_gap_unless_the_worker_is_held() {
    let cases: &[Case] = &[
        (
            "service worker that was held before",
            |b| _ = add(b, "", "service_worker").crash("it").restart("it"),
            &["loss: Stopped service_worker"],
        ),
        (
            "service worker that was not",
            |b| _ = b.attach("", "it", "service_worker", EXTENSION, false).answer("it").crash("it").restart("it"),
            &["RanEarly service_worker", "loss: Stopped service_worker", "RanEarly service_worker"],
        ),
        (
            "shared worker",
            |b| _ = add(b, "", "shared_worker").crash("it").restart("it"),
            &["Closed shared_worker", "RanEarly shared_worker"],
        ),
    ];
    check(Browser::with_tab, cases);
    assert_eq!(Browser::with_tab().crash("tab").restart("tab").sent("tab"), ["Runtime.runIfWaitingForDebugger"]);
}

#[test]
fn document_that_goes_is_a_gap() {
    let cases: &[Case] = &[
        ("navigation", |b| _ = b.navigate("tab", BLANK), &["Unloaded page"]),
        ("from a blank page", |b| _ = b.open_popup("tab", "it").answer("it").navigate("it", SITE), &[]),
        (
            "frame of a page that navigates",
            |b| _ = add(b, "tab", "iframe").begin_navigating("tab").detach("it").navigate("tab", BLANK),
            &["Unloaded frame", "Unloaded page"],
        ),
        (
            "frame of a page whose navigation comes to nothing",
            |b| {
                add(b, "tab", "iframe").begin_navigating("tab").detach("it").begin_navigating("tab");
                b.event("tab", "Page.frameStoppedLoading", json!({"frameId": "tab"}));
            },
            &["Unloaded frame", "Closed frame"],
        ),
        (
            "download",
            |b| _ = b.event("tab", "Page.downloadWillBegin", json!({"url": SITE})),
            &["Download page", "download"],
        ),
    ];
    check(Browser::with_tab, cases);
}

#[test]
fn blank_document_that_goes_is_a_gap_if_a_script_could_reach_it() {
    fn popup(browser: &mut Browser) -> &mut Browser {
        let info = json!({"targetId": "it", "type": "page", "url": "", "openerId": "tab", "canAccessOpener": true});
        let params = json!({"sessionId": "it", "targetInfo": info, "waitingForDebugger": true});
        browser.event("", "Target.attachedToTarget", params).answer("it")
    }
    fn frame<'a>(browser: &'a mut Browser, tab: &str, urls: &[&str]) -> &'a mut Browser {
        browser.event(tab, "Page.frameAttached", json!({"frameId": "f", "parentFrameId": tab}));
        for url in urls {
            let frame = json!({"id": "f", "parentId": tab, "url": url, "loaderId": url});
            browser.event(tab, "Page.frameNavigated", json!({"frame": frame}));
        }
        browser
    }
    fn fresh_tab(browser: &mut Browser) -> &mut Browser {
        browser.attach("", "it", "page", BLANK, true).answer("it")
    }
    let cases: &[Case] = &[
        ("blank popup", |b| _ = popup(b).navigate("it", BLANK).mark().navigate("it", SITE), &["|", "Unloaded page"]),
        ("popup opened at a URL", |b| _ = popup(b).navigate("it", SITE), &["Unloaded page"]),
        ("blank frame", |b| _ = frame(b, "tab", &[BLANK, SITE]), &["Unloaded frame"]),
        ("frame with a source", |b| _ = frame(b, "tab", &[SITE]), &[]),
        ("fresh tab", |b| _ = fresh_tab(b).navigate("it", BLANK).navigate("it", SITE), &[]),
        ("tab that was given a frame", |b| _ = frame(fresh_tab(b), "it", &[]).navigate("it", SITE), &["Unloaded page"]),
        (
            "tab that was written to",
            |b| {
                _ = fresh_tab(b).event("it", "Page.documentOpened", json!({"frame": {"id": "it"}})).navigate("it", SITE)
            },
            &["Unloaded page"],
        ),
    ];
    check(Browser::with_tab, cases);
}

#[test]
fn stopped_worker_is_still_in_view_and_a_crashed_page_is_not() {
    let mut browser = Browser::with_tab();
    assert!(matches!(browser.crash("tab").presence, Some(Presence::Empty(_))));
    assert_eq!(
        browser.attach("", "it", "service_worker", SITE, true).answer("it").crash("it").presence,
        Some(Presence::Observed)
    );
}

#[test]
fn app_is_in_view_only_while_a_page_is_loaded() {
    let mut browser = Browser::with_tab();
    assert!(matches!(browser.navigate("tab", BLANK).presence, Some(Presence::Empty(_))));
    assert_eq!(browser.navigate("tab", "chrome-error://chromewebdata/").presence, Some(Presence::LoadFailed));
    assert_eq!(browser.navigate("tab", SITE).presence, Some(Presence::Observed));
}

#[test]
fn target_that_refused_is_asked_again_when_it_restarts() {
    let mut browser = Browser::with_tab();
    browser.attach("", "it", "service_worker", EXTENSION, true).refuse("it", "Network.enable", -32000).answer("it");
    assert!(browser.crash("it").restart("it").sent("it").contains(&"Network.enable"));
    assert_eq!(browser.results, ["Refused service_worker", "RanEarly service_worker"]);
}
