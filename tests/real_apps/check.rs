//! `check --forbidden-types track` needs no `ignore` on ordinary use of the real apps.

use serde_json::json;

use super::{App, DATASETTE, JUPYTERLITE, MKDOCS, Upstream, visit};
use crate::cli::check::{check_around, type_into};
use crate::support::{Finished, Sandbox, Server, Tab, wait_until};

fn check(act: impl FnOnce(&Tab)) -> Finished {
    let checked = check_around(&Sandbox::new(), &["--forbidden-types", "track"], act);
    println!("{}", checked.stdout);
    checked
}

fn visit_all(app: &App, tab: &Tab, proxy: &Server) {
    for (path, condition) in app.visits {
        visit(tab, &proxy.secure_url(&format!("app.test{path}")), condition);
    }
}

/// Submits a form as its button would, and waits for the page that answers.
fn submit(tab: &Tab, selector: &str) {
    tab.run(&format!(
        "window.isOld = true; setTimeout(() => document.querySelector({}).requestSubmit())",
        json!(selector)
    ));
    tab.wait_across_navigation("!window.isOld && document.readyState == 'complete'");
}

#[test]
#[ignore = "run `make real-apps`"]
fn manual_with_a_search() {
    let (_upstream, proxy) = Upstream::start(MKDOCS.args);
    let checked = check(|tab| {
        visit_all(&MKDOCS, tab, &proxy);
        type_into(tab, "#rtd-search-form input", "project layout");
        submit(tab, "#rtd-search-form");
    });
    checked.exits(0);
}

#[test]
#[ignore = "run `make real-apps`"]
fn notebooks_with_an_upload() {
    let (_upstream, proxy) = Upstream::start(JUPYTERLITE.args);
    let checked = check(|tab| {
        let (path, condition) = JUPYTERLITE.visits[0];
        visit(tab, &proxy.secure_url(&format!("app.test{path}")), condition);
        let drop = "const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File(['city,people\\nOslo,700000'], 'cities.csv'));
            const drop = new DragEvent('drop', {dataTransfer, bubbles: true, cancelable: true});
            document.querySelector('.jp-DirListing').dispatchEvent(drop)";
        wait_until("the file browser", || tab.run("return !!document.querySelector('.jp-DirListing-content')") == true);
        tab.run(drop);
    });
    checked.exits(0);
}

#[test]
#[ignore = "run `make real-apps`"]
fn database_with_a_login_forms_and_uploads() {
    let (upstream, proxy) = Upstream::start(&format!("{} --root", DATASETTE.args));
    let url = |path: &str| proxy.secure_url(&format!("app.test{path}"));
    let login = url(&upstream.wait_for_output(r"(/-/auth-token\S+)\s"));
    // Datasette has no page for uploads, so its form for messages gets a field for files.
    let add_file_field = |tab: &Tab| {
        visit(tab, &url("/-/messages"), "document.querySelector('input[name=message]')");
        tab.run(
            "const {form} = document.querySelector('input[name=message]');
            Object.assign(form, {id: 'upload', enctype: 'multipart/form-data'});
            form.insertAdjacentHTML('beforeend', '<input type=file multiple name=files>')",
        );
    };
    let checked = check(|tab| {
        visit(tab, &login, "document.querySelector('.actor')");
        visit_all(&DATASETTE, tab, &proxy);
        visit(tab, &url("/-/messages"), "document.querySelector('input[name=message]')");
        type_into(tab, "input[name=message]", "Keep track of the orders");
        submit(tab, "form[action$=messages]");
        add_file_field(tab);
        tab.run(
            "const canvas = new OffscreenCanvas(64, 64), chosen = new DataTransfer();
            canvas.getContext('2d').fillText('A picture', 0, 32);
            chosen.items.add(new File([await canvas.convertToBlob()], 'photo.png'));
            chosen.items.add(new File(['city,people\\nOslo,700000'], 'cities.csv'));
            upload.files.files = chosen.files;
            await (await fetch(upload.action, {method: 'POST', body: new FormData(upload)})).text()",
        );
        visit(tab, &url("/-/logout"), "document.forms.length");
        submit(tab, "form[action$=logout]");
    });
    let posts: Vec<_> = proxy.hits().into_iter().filter(|hit| hit.method == "POST").collect();
    assert_eq!(posts.iter().map(|hit| &hit.path).collect::<Vec<_>>(), ["/-/messages", "/-/messages", "/-/logout"]);
    assert!(String::from_utf8_lossy(&posts[1].body).contains("Oslo"));
    checked.exits(0);

    // A file from disk, in a form that navigates.
    let checked = check(|tab| {
        add_file_field(tab);
        let field = tab.cdp.call("Runtime.evaluate", json!({"expression": "upload.files"}));
        let files = [concat!(env!("CARGO_MANIFEST_DIR"), "/docs/report.png")];
        tab.cdp.call("DOM.setFileInputFiles", json!({"objectId": field["result"]["objectId"], "files": files}));
        submit(tab, "#upload");
    });
    assert!(proxy.hits().iter().any(|hit| hit.body.windows(4).any(|mark| mark == b"IEND") && hit.body.len() > 10_000));
    checked.exits(0);
}
