//! How a target is taken in, and whether it is owned.

use super::*;

const RESUME: &str = "Runtime.runIfWaitingForDebugger";

#[test]
fn new_target_is_a_gap_only_if_it_may_have_run() {
    let cases: &[Case] = &[
        ("held popup", |b| _ = b.open_popup("tab", "new").answer("new"), &[]),
        ("held worker", |b| _ = b.attach("tab", "new", "worker", SITE, true).answer("new"), &[]),
        ("held frame", |b| _ = b.attach("tab", "new", "iframe", SITE, true).answer("new"), &[]),
        ("held extension worker", |b| _ = b.attach("", "new", "service_worker", EXTENSION, true).answer("new"), &[]),
        ("the browser's own interface", |b| _ = b.attach("", "new", "browser_ui", SITE, false), &[]),
        ("worker not held", |b| _ = b.attach("tab", "new", "worker", SITE, false).answer("new"), &["RanEarly worker"]),
        ("tab made at its URL", |b| _ = b.attach("", "new", "page", SITE, true), &["RanEarly page"]),
        ("site's worker", |b| _ = b.attach("", "new", "service_worker", SITE, true), &["RanEarly service_worker"]),
        (
            "tab that loaded before its frame tree was read",
            |b| _ = b.attach("", "new", "page", "", true).mark().list("new", "page", SITE).answer("new"),
            &["|", "RanEarly page"],
        ),
    ];
    check(Browser::with_tab, cases);
}

#[test]
fn targets_that_were_there_before_are_no_gap() {
    let mut browser = Browser::connecting(None);
    browser.attach("", "tab", "page", SITE, false).answer("").attach("tab", "child", "worker", SITE, false);
    browser.answer("tab").answer("child");
    assert_eq!((browser.results, browser.presence), (vec![], Some(Presence::Observed)));
}

#[test]
fn held_target_is_resumed_last_and_without_waiting() {
    let sent = Browser::with_tab().open_popup("tab", "new").sent("new");
    assert_eq!((sent[0], sent[sent.len() - 1]), ("Network.enable", RESUME));
    assert!(sent.contains(&"Target.setAutoAttach") && sent.contains(&"Page.enable"));
}

#[test]
fn foreign_worker_is_detached_only_after_it_has_resumed() {
    let mut browser = Browser::with_extension();
    browser.attach("", "new", "service_worker", SITE, true);
    assert_eq!((browser.sent("new"), browser.sent("")), (vec![RESUME], vec![]));
    assert_eq!(browser.answer("new").sent(""), ["Target.detachFromTarget"]);
}

#[test]
fn ownership_follows_the_url_the_parent_and_the_opener() {
    type Row = (&'static str, fn(&mut Browser) -> &mut Browser, bool);
    let rows: &[Row] = &[
        ("extension's page", |b| b.attach("", "new", "page", EXTENSION, true), true),
        ("site's page", |b| b.attach("", "new", "page", SITE, true), false),
        ("web frame in the extension", |b| b.attach("ours", "new", "iframe", SITE, true).navigate("new", SITE), true),
        ("web frame in the site", |b| b.attach("tab", "new", "iframe", SITE, true), false),
        ("extension's blank popup", |b| b.open_popup("ours", "new").navigate("new", BLANK), true),
        ("that popup on the web", |b| b.open_popup("ours", "new").navigate("new", SITE), false),
        ("site's blank popup", |b| b.open_popup("tab", "new"), false),
        ("that popup in the extension", |b| b.open_popup("tab", "new").navigate("new", EXTENSION), true),
        (
            "offscreen document, once it is listed",
            |b| b.attach("", "new", "other", "", true).list("new", "background_page", EXTENSION).barrier(),
            true,
        ),
        (
            "page that a listing says has left",
            |b| b.attach("", "new", "page", EXTENSION, true).list("new", "page", SITE).barrier(),
            true,
        ),
    ];
    for (name, play, is_owned) in rows {
        assert_eq!(play(&mut Browser::with_extension()).is_owned("new"), *is_owned, "{name}");
    }
}

#[test]
fn early_run_counts_once_the_target_turns_out_to_be_owned() {
    let cases: &[Case] = &[
        (
            "owned",
            |b| _ = b.attach("", "new", "page", "", false).mark().navigate("new", EXTENSION),
            &["|", "RanEarly page"],
        ),
        (
            "owned only after a foreign document",
            |b| _ = b.attach("", "new", "page", "", false).navigate("new", SITE).navigate("new", EXTENSION),
            &[],
        ),
    ];
    check(Browser::with_extension, cases);
}

#[test]
fn release_waits_until_nothing_is_held() {
    let mut browser = Browser::with_tab();
    browser.open_popup("tab", "new").targets.release();
    browser.take_actions().answer("").mark().answer("new");
    assert_eq!(browser.results, ["|", "released"]);
}

#[test]
fn page_that_no_journal_needs_has_nothing_enabled_until_a_window_does() {
    let endpoint = Endpoint::parse("ws://browser.test").unwrap();
    let source = BrowserSource::attached(endpoint);
    let mut browser = Browser::of(Targets::new(source, Demand::JournalsOnly));
    assert_eq!(browser.answer("").attach("", "tab", "page", SITE, true).sent("tab"), [RESUME]);
    browser.answer("tab").targets.serve_windows(Instant::now());
    assert_eq!(browser.take_actions().sent("tab")[0], "Network.enable");
    assert_eq!(browser.barrier().mark().answer("").results, ["|", "passed"]);
}

#[test]
fn page_that_refuses_to_attach_its_children_fails_every_barrier() {
    let mut browser = Browser::with_tab();
    browser
        .attach("", "new", "page", BLANK, true)
        .refuse("new", "Target.setAutoAttach", -32000)
        .answer("new")
        .barrier();
    assert_eq!(browser.results, ["Refused page", "failed: Refused page"]);
}

#[test]
fn late_response_to_a_service_workers_script_is_no_second_gap_and_a_shared_workers_is() {
    let mut browser = Browser::with_tab();
    browser.attach("", "service", "service_worker", SITE, true).attach("", "shared", "shared_worker", SITE, true);
    let newest = |session| browser.profiles.iter().rfind(|profile| profile.session == session).unwrap();
    assert_eq!(["service", "shared"].map(|session| newest(session).may_have_unseen_first_load), [false, true]);
    assert_eq!(browser.results, ["RanEarly service_worker"]);
}
