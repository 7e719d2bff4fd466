//! Forms with a file from disk, which Chromium leaves out of the body that it reports.

use std::path::{Path, PathBuf};

use netproof::{Assertion, Outcome, Status, Summary, WindowSpec};
use serde_json::json;
use tempfile::TempDir;

use super::forms::{EMAIL, never_sent_to, watching};
use crate::support::{Rig, Tab, outcome_of, verdict_on, wait_until};

const FORM: &str =
    "<form method=post enctype=multipart/form-data action=/up><input type=file name=list><input name=note></form>";
const EVENT: &str = r#"{"type":"track"}"#;
const NO_EVENT: &str = r#"{"type":"other"}"#;

/// A window as `check --forbidden-types track` opens it, with a canary.
fn checking() -> WindowSpec {
    watching(EMAIL).typed(true).protocols(["auto"]).searched_types(["track"])
}

fn no_event(summary: &Summary) -> Outcome {
    outcome_of(summary, Assertion::new().forbidden_types(["track"]))
}

/// All have one name. The folder is removed once it is dropped.
fn file_with(text: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("list.json");
    std::fs::write(&path, text).unwrap();
    (folder, path)
}

fn put_in(tab: &Tab, field: &str, file: &Path) {
    let field = tab.cdp.call("Runtime.evaluate", json!({"expression": field, "userGesture": true}));
    tab.cdp.call("DOM.setFileInputFiles", json!({"objectId": field["result"]["objectId"], "files": [file]}));
}

fn upload(rig: &Rig, file: &str) -> String {
    rig.tab.run(&format!(
        "const body = new FormData(); body.set('list', {file}); await fetch('/up', {{method: 'POST', body}})"
    ));
    String::from_utf8_lossy(&rig.server.wait_for("/up").body).into()
}

#[test]
fn file_from_disk_lets_no_check_pass() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("name,email\nJane,{EMAIL}\n")).unwrap();
    let fetch = |path| format!("await (await fetch('{path}', {{method: 'POST', body: new FormData(form)}})).text()");
    let on_pagehide = "onpagehide = () => navigator.sendBeacon('/up', new FormData(form)); location = '/next.html'";
    for (rig, is_witnessed) in [(Rig::new as fn() -> Rig, false), (Rig::witnessed, true)] {
        let rig = rig();
        let page = rig.server.page("app.test/form.html", FORM);
        let mut ways = vec![fetch("/up"), fetch("/redirect/up"), "form.submit()".into()];
        ways.push("await (await fetch('/up', {method: 'POST', body: form.list.files[0]})).text()".into());
        ways.extend(is_witnessed.then(|| on_pagehide.into()));
        for way in ways {
            rig.tab.navigate(&page);
            put_in(&rig.tab, "document.forms[0].list", file.path());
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
fn chosen_file_is_searched_for_a_type_that_is_named() {
    let rig = Rig::witnessed();
    let page = rig.server.page("app.test/form.html", FORM);
    let as_all_of_a_body = "const call = new XMLHttpRequest(); call.open('POST', '/up'); call.send(form.list.files[0])";
    let under_another_name = "const body = new FormData(); body.set('list', form.list.files[0], 'other.txt');
        fetch('/redirect/up', {method: 'POST', body})";
    for (way, [without, with]) in [
        ("form.submit()", [Outcome::Passed, Outcome::Unproven]),
        ("fetch('/up', {method: 'POST', body: new FormData(form)})", [Outcome::Passed, Outcome::Unproven]),
        ("form.action = '/redirect/up'; form.submit()", [Outcome::Passed, Outcome::Unproven]),
        (under_another_name, [Outcome::Passed, Outcome::Unproven]),
        // Chromium shows this one.
        ("fetch('/up', {method: 'POST', body: form.list.files[0]})", [Outcome::Passed, Outcome::Failed]),
        (as_all_of_a_body, [Outcome::Unproven; 2]),
    ] {
        for (text, expected) in [(NO_EVENT, without), (EVENT, with)] {
            let (_folder, file) = file_with(text);
            let summary = rig.capture(checking(), || {
                rig.tab.navigate(&page);
                // The upload begins before the listener can have read the file.
                rig.tab.run(&format!("const form = document.forms[0]; form.onchange = () => {{ {way} }}"));
                put_in(&rig.tab, "document.forms[0].list", &file);
                assert!(String::from_utf8_lossy(&rig.server.wait_for("/up").body).contains(text));
            });
            // The next window would take in the file that is still in the field.
            rig.tab.navigate(&page);
            assert_eq!(no_event(&summary), expected, "{way}: {:#?}", summary.requests);
        }
    }
}

#[test]
fn file_from_memory_is_read_in_each_hop_of_a_form() {
    let rig = Rig::witnessed();
    let page = rig.server.page("app.test/form.html", &FORM.replace("/up", "/redirect/up"));
    // The second hop is reported and intercepted in either order.
    for _ in 0..5 {
        rig.tab.navigate(&page);
        let summary = rig.capture(checking(), || {
            rig.tab.spawn(
                "const [form] = document.forms, chosen = new DataTransfer();
                chosen.items.add(new File(['city,people'], 'list.csv'));
                form.list.files = chosen.files;
                form.submit()",
            );
            rig.server.wait_for("/up");
        });
        assert_eq!(never_sent_to("/up", &summary), Outcome::Passed, "{:#?}", summary.requests);
    }
}

#[test]
fn file_is_found_through_its_chooser_wherever_its_field_is() {
    let rig = Rig::witnessed();
    let page = rig.server.page("app.test/form.html", "<p id=host>");
    // Without this, the browser would show a chooser of its own.
    rig.tab.cdp.call("Page.setInterceptFileChooserDialog", json!({"enabled": true}));
    for open_chooser in [
        "field.click()",
        "field.showPicker()",
        "host.append(field); field.click(); field.remove()",
        "host.attachShadow({mode: 'closed'}).append(field); field.click()",
    ] {
        for (text, expected) in [(NO_EVENT, Outcome::Passed), (EVENT, Outcome::Unproven)] {
            let (_folder, file) = file_with(text);
            rig.tab.navigate(&page);
            let summary = rig.capture(checking(), || {
                rig.tab.run("self.field = Object.assign(document.createElement('input'), {type: 'file'})");
                rig.tab.cdp.call("Runtime.evaluate", json!({"expression": open_chooser, "userGesture": true}));
                wait_until_watched(&rig.tab);
                put_in(&rig.tab, "field", &file);
                assert!(upload(&rig, "field.files[0]").contains(text));
            });
            assert_eq!(no_event(&summary), expected, "{open_chooser}: {:#?}", summary.requests);
        }
    }
}

/// A person takes longer over a chooser than netproof does.
fn wait_until_watched(tab: &Tab) {
    let field = tab.cdp.call("Runtime.evaluate", json!({"expression": "field"}));
    let of_all_worlds = json!({"objectId": field["result"]["objectId"], "pierce": true, "depth": -1});
    wait_until("a listener on the field", || {
        tab.cdp.call("DOMDebugger.getEventListeners", of_all_worlds.clone())["listeners"] != json!([])
    });
}

#[test]
fn no_check_depends_on_which_file_of_one_name_and_size_was_sent() {
    let rig = Rig::witnessed();
    let page = rig.server.page("app.test/form.html", FORM);
    let (leak, clean) = (format!(r#"{{"who":"{EMAIL}","a":"track"}}"#), r#"{"who":"john@example.test","a":"other"}"#);
    for (seen, unseen) in [(clean, &*leak), (&leak, clean)] {
        let [(_one, seen_file), (_other, unseen_file)] = [seen, unseen].map(file_with);
        let cases = [
            (checking(), "/up canary=who"),
            (checking().type_fields(["list.a"]), "/up type=track"),
            (checking().body_json_fields(["list.a"]), "/up body.list.a=track"),
        ];
        for (spec, pattern) in cases {
            rig.tab.navigate(&page);
            let summary = rig.capture(spec, || {
                put_in(&rig.tab, "document.forms[0].list", &seen_file);
                // Nothing tells netproof of a field that is in no document and opens no chooser.
                put_in(&rig.tab, "self.field = document.forms[0].list.cloneNode()", &unseen_file);
                assert!(upload(&rig, "field.files[0]").contains(unseen));
            });
            for claim in [Assertion::new().forbidden_requests([pattern]), Assertion::new().required_requests([pattern])]
            {
                assert_eq!(outcome_of(&summary, claim), Outcome::Unproven, "{pattern}: {:#?}", summary.requests);
            }
        }
    }
}

#[test]
fn value_beside_a_file_is_found_and_one_for_the_first_party_is_no_obstacle() {
    let (rig, (_folder, file)) = (Rig::witnessed(), file_with(NO_EVENT));
    rig.tab.navigate(&rig.server.page("app.test/form.html", FORM));
    let summary = rig.capture(checking(), || {
        put_in(&rig.tab, "document.forms[0].list", &file);
        rig.tab.spawn(&format!("const form = document.forms[0]; form.note.value = '{EMAIL}'; form.submit()"));
        rig.server.wait_for("/up");
    });
    assert_eq!(never_sent_to("/up", &summary), Outcome::Failed);
    let claim = Assertion::new().required_status(Status::Complete).forbidden_requests(["party=third canary=who"]);
    let verdict = verdict_on(&summary, &claim);
    assert_eq!(verdict.outcome, Outcome::Passed);
    assert!(verdict.to_string().contains("not all that went to app.test could be searched"), "{verdict}");
}

#[test]
fn file_that_the_page_wrote_to_disk_is_not_taken_for_a_chosen_one() {
    let (rig, (_folder, file)) = (Rig::witnessed(), file_with("{}"));
    rig.tab.navigate(&rig.server.page("app.test/form.html", FORM));
    let write = format!(
        "const {{root}} = await new Promise(done => webkitRequestFileSystem(TEMPORARY, 1000, done));
        const entry = await new Promise(done => root.getFile('list.json', {{create: true}}, done));
        const writer = await new Promise(done => entry.createWriter(done));
        await new Promise(done => {{ writer.onwriteend = done; writer.write(new Blob(['{EVENT}'])) }});
        self.written = await new Promise(done => entry.file(done))"
    );
    let summary = rig.capture(checking(), || {
        put_in(&rig.tab, "document.forms[0].list", &file);
        rig.tab.run(&write);
        assert!(upload(&rig, "written").contains(EVENT));
    });
    assert_eq!(no_event(&summary), Outcome::Unproven, "{:#?}", summary.requests);
}
