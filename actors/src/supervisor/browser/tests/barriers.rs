//! What a barrier waits for, and what it says when an answer does not come.

use super::*;

const ATTACH: &str = "Target.attachToTarget";
const LATE: &str = "RanEarly service_worker";

#[test]
fn barrier_waits_for_the_browser_and_every_owned_target() {
    let cases: &[Case] = &[
        ("tab answers last", |b| _ = b.begin_barrier().answer("").mark().answer("tab"), &["|", "passed"]),
        ("browser answers last", |b| _ = b.begin_barrier().answer("tab").mark().answer(""), &["|", "passed"]),
        ("silent tab", |b| _ = b.begin_barrier().answer("").time_out(), &["failed: NoAnswer page"]),
        (
            "navigating tab",
            |b| _ = b.begin_navigating("tab").begin_barrier().answer("").time_out(),
            &["failed: Navigating page"],
        ),
        (
            "silent browser",
            |b| _ = b.begin_barrier().answer("tab").time_out(),
            &["failed: NoAnswer browser", "reconnect"],
        ),
        ("tab closes", |b| _ = b.begin_barrier().answer("").detach("tab"), &["Closed page", "passed"]),
        ("tab crashes", |b| _ = b.begin_barrier().answer("").crash("tab"), &["loss: Crashed page", "passed"]),
        (
            "ping fails once",
            |b| _ = b.begin_barrier().answer("").refuse("tab", PING, -32000).mark().answer("tab"),
            &["|", "passed"],
        ),
        ("ping is unknown", |b| _ = b.begin_barrier().answer("").refuse("tab", PING, -32601), &["passed"]),
        (
            "an answer counts only for barriers begun before its ping",
            |b| _ = b.begin_barrier().begin_barrier().answer("").answer_one("tab", PING).mark().answer("tab"),
            &["passed", "|", "passed"],
        ),
        (
            "target that is being set up",
            |b| _ = b.open_popup("tab", "it").barrier().mark().answer("it"),
            &["|", "passed"],
        ),
        (
            "target that refuses",
            |b| _ = b.open_popup("tab", "it").refuse("it", "Network.enable", -32000).barrier(),
            &["Refused page", "failed: Refused page"],
        ),
    ];
    check(Browser::with_tab, cases);
    check(
        Browser::with_extension,
        &[("foreign tab", |b| _ = b.begin_barrier().answer("").answer("ours"), &["passed"])],
    );
}

#[test]
fn ping_that_always_fails_is_given_up() {
    let mut browser = Browser::with_tab();
    browser.begin_barrier().answer("");
    for _ in 0..8 {
        browser.refuse("tab", PING, -32000);
    }
    assert!(browser.sent("tab").is_empty());
    assert_eq!(browser.time_out().results, ["failed: NoAnswer page"]);
}

#[test]
fn too_many_targets_fail_every_barrier() {
    let mut browser = Browser::with_tab();
    for id in (0..crate::supervisor::MAX_TARGETS).map(|number| number.to_string()) {
        browser.attach("tab", &id, "worker", SITE, true).answer(&id);
    }
    browser.begin_barrier();
    while let Some(session) = browser.unanswered.first().map(|command| command.session.clone()) {
        browser.answer(&session);
    }
    assert_eq!(browser.results, ["failed: TooManyTargets browser"]);
}

/// A barrier finds a worker that came with no attach event.
fn find(browser: &mut Browser) -> &mut Browser {
    browser.list("it", "service_worker", EXTENSION).barrier()
}

fn find_and_attach(browser: &mut Browser) -> &mut Browser {
    find(browser).attach("", "it", "service_worker", EXTENSION, false).answer_one("", ATTACH)
}

/// It stopped before the attach, so it says nothing, and is no longer listed.
fn find_dormant(browser: &mut Browser) -> &mut Browser {
    find_and_attach(browser).unlist("it").answer("")
}

#[test]
fn barrier_waits_for_a_listed_worker_that_is_attached_by_hand() {
    let cases: &[Case] = &[
        ("it runs", |b| _ = find_and_attach(b).answer("").mark().answer("it"), &[LATE, "|", LATE, "passed"]),
        ("it is busy", |b| _ = find_and_attach(b).answer("").time_out(), &[LATE, "failed: NoAnswer service_worker"]),
        ("it stays dormant", |b| _ = find_dormant(b).barrier(), &[LATE, "passed", "passed"]),
        (
            "it wakes as a window ends",
            |b| _ = find_dormant(b).list("it", "service_worker", EXTENSION).barrier().mark().answer("it"),
            &[LATE, "passed", "|", LATE, "passed"],
        ),
        (
            "it wakes and stops before it has answered",
            |b| _ = find_dormant(b).crash("it"),
            &[LATE, "passed", "loss: Stopped service_worker"],
        ),
    ];
    check(Browser::with_tab, cases);
}

#[test]
fn attach_that_fails_is_tried_again_while_the_worker_is_listed() {
    let cases: &[Case] = &[
        ("it is gone", |b| _ = find(b).refuse("", ATTACH, -32602).unlist("it").barrier(), &[LATE, "passed", "passed"]),
        (
            "it is still there",
            |b| _ = find(b).refuse("", ATTACH, -32000).barrier().refuse("", ATTACH, -32000),
            &[LATE, "failed: Refused service_worker", LATE, "failed: Refused service_worker"],
        ),
        (
            "it has stopped by the next barrier",
            |b| _ = find(b).refuse("", ATTACH, -32000).unlist("it").barrier(),
            &[LATE, "failed: Refused service_worker", "passed"],
        ),
        ("no answer", |b| _ = find(b).time_out(), &[LATE, "failed: NoAnswer browser", "reconnect"]),
    ];
    check(Browser::with_tab, cases);
}

#[test]
fn closed_shared_worker_that_is_still_listed_is_left_alone() {
    let mut browser = Browser::with_tab();
    browser.attach("", "it", "shared_worker", SITE, true).answer("it");
    browser.barrier().crash("it").barrier().barrier().detach("it").barrier();
    assert_eq!(browser.results, ["Closed shared_worker", "passed", "passed", "passed", "passed"]);
    assert!(browser.sent("").is_empty());
}
