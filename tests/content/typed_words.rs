//! Which pieces of what is typed count as a leak, and that none of them is kept.

use netproof::{Assertion, Outcome};
use serde_json::json;

use super::typed::{EMAIL, assert_says, ban, fill, following, names, press_keys};
use crate::support::{Rig, Tab, outcome_of, record};

fn press(tab: &Tab, key: &str, code: u8) {
    tab.cdp.call("Input.dispatchKeyEvent", json!({"type": "keyDown", "key": key, "windowsVirtualKeyCode": code}));
}

#[test]
fn beginning_that_is_a_word_counts_only_by_itself() {
    let rig = Rig::new();
    rig.tab.navigate(&rig.server.page("app.test/form.html", "<input id=email><input id=say><input id=site>"));
    let summary = rig.capture(following(), || {
        press_keys(&rig.tab, "email", "customer@example.test");
        press_keys(&rig.tab, "say", "Subscription");
        press(&rig.tab, "Backspace", 8);
        press_keys(&rig.tab, "say", "n is broken");
        press_keys(&rig.tab, "site", "https://w");
        press(&rig.tab, "Backspace", 8);
        press_keys(&rig.tab, "site", "janes.test");
        let own = json!({"type": "subscription_started", "subscription_id": 7, "new-customer": "https://www.app.test"});
        rig.tab.post_json("/own", own);
        rig.tab.post("/named?e=Subscription%20Ended", "'a=Ended+Subscription&b=New%20customer&c=Customer Added'");
        rig.tab.post("/word", "'q=Subscription'");
        rig.tab.post("/less", "btoa(JSON.stringify({q: 'Subscrip'}))");
    });
    let own = record(&summary, "/own");
    assert_eq!((&own.canaries, &own.unread), (&vec![], &None));
    assert!(names(&summary, "/named").is_empty());
    assert_eq!(own.types, Some(vec!["subscription_started".into()]));
    assert_eq!([names(&summary, "/word"), names(&summary, "/less")], [["typed.say"]; 2]);
}

#[test]
fn word_that_is_erased_again_is_a_whole_value() {
    let rig = Rig::new();
    rig.tab.navigate(&rig.server.page("app.test/form.html", "<input id=q>"));
    let summary = rig.capture(following(), || {
        rig.tab.post_json("/known", json!({"about": "depression"}));
        press_keys(&rig.tab, "q", "depression");
        rig.tab.post("/leak", "'search_depression'");
        for _ in 0..10 {
            press(&rig.tab, "Backspace", 8);
        }
        assert_eq!(rig.tab.run("return q.value"), "");
    });
    assert_eq!(names(&summary, "/leak"), ["typed.q"]);
}

#[test]
fn text_and_time_zone_of_the_app_are_not_taken_for_typed() {
    let rig = Rig::new();
    rig.tab.cdp.call("Emulation.setTimezoneOverride", json!({"timezoneId": "America/Los_Angeles"}));
    rig.tab.navigate(&rig.server.page("app.test/form.html", "<input id=city><input id=share readonly>"));
    let summary = rig.capture(following(), || {
        fill(&rig.tab, "city", "Los Angeles");
        for link in ["", "https://app.test/blue-kettle"] {
            rig.tab.run(&format!("share.value = '{link}'; share.focus()"));
            press(&rig.tab, "Control", 17);
            rig.tab.run("await new Promise(done => setTimeout(done))");
        }
        rig.tab.post("/own", "JSON.stringify([share.value, Intl.DateTimeFormat().resolvedOptions().timeZone])");
    });
    assert!(names(&summary, "/own").is_empty());
}

#[test]
fn each_address_of_a_list_is_followed() {
    let rig = Rig::new();
    rig.tab.navigate(&rig.server.page("app.test/form.html", "<input id=invite>"));
    let summary = rig.capture(following(), || {
        fill(&rig.tab, "invite", &format!("{EMAIL}, Bob <bob@example.test> on react@18.2.0"));
        rig.tab.post("/package", "'react@18.2.0'");
        rig.tab.post("/first", &format!("'{EMAIL}'"));
        rig.tab.post("/second", "'bob@example.test'");
    });
    assert!(names(&summary, "/package").is_empty());
    assert_eq!([names(&summary, "/first"), names(&summary, "/second")], [["typed.invite"]; 2]);
}

#[test]
fn social_security_number_is_followed_and_a_date_is_named() {
    let rig = Rig::new();
    rig.tab.navigate(&rig.server.page("app.test/form.html", "<input id=ssn><input id=born><input id=phone>"));
    let summary = rig.capture(following(), || {
        press_keys(&rig.tab, "ssn", "078-05-1120");
        press_keys(&rig.tab, "phone", "1234567890");
        fill(&rig.tab, "born", "1990-05-17");
        rig.tab.post("/bare", "'n=078051120'");
        rig.tab.post("/longer", "'at=1078051120000&on=1990-05-17&id=123456789'");
    });
    assert_eq!(names(&summary, "/bare"), ["typed.ssn"]);
    assert_says(ban(&summary, "/longer canary=typed"), Outcome::Passed, "typed.born had a value too short");
}

#[test]
fn no_path_and_no_name_of_a_field_keeps_what_was_typed() {
    let rig = Rig::new();
    rig.tab
        .navigate(&rig.server.page("app.test/form.html", "<input id=user><input id=pw type=password><input id=note>"));
    let summary = rig.capture(following().origins(true).searched_types(["track", "order", "zab"]), || {
        press_keys(&rig.tab, "user", "zabriskie");
        fill(&rig.tab, "pw", "hunter2");
        rig.tab.run("note.name = `note[${user.value}]`");
        fill(&rig.tab, "note", "some long note");
        for path in [
            "free/za",
            "free/zab",
            "free/zabr.json",
            "free/zabrisk/now",
            "free/zabriskie",
            "free/all",
            "strength/hunter2",
        ] {
            rig.fetch(&format!("app.test/{path}"));
        }
        rig.fetch("app.test/e/order.zabriskie");
        for query in ["zabri", "zabriskie"] {
            rig.tab.run(&format!("history.replaceState(0, '', '/search/{query}')"));
            rig.tab.post("/note", "JSON.stringify({note: note.value})");
        }
    });
    let paths: Vec<_> = summary.requests.iter().map(|record| record.path.replace("<redacted>", "*")).collect();
    let free = ["/free/za", "/free/zab", "/free/*", "/free/*/now", "/free/*", "/free/all"];
    assert_eq!(paths, [&free[..], &["/strength/*", "/e/*", "/note", "/note"]].concat());
    assert!(summary.requests.last().unwrap().canaries.iter().any(|hit| hit.name == "typed.field"));
    assert!(!json!(summary).to_string().contains("zabr"));
    // A value in a path is no event, but which path it was is no longer known.
    assert_eq!(outcome_of(&summary, Assertion::new().forbidden_types(["track"])), Outcome::Passed);
    assert_eq!(outcome_of(&summary, Assertion::new().forbidden_types(["order"])), Outcome::Unproven);
    assert_eq!(outcome_of(&summary, Assertion::new().forbidden_requests(["/free/zabr"])), Outcome::Unproven);
}
