//! Text that is entered and never stands in an ordinary field of the page.

use netproof::Outcome;
use serde_json::json;

use super::typed::{EMAIL, assert_says, ban, fill, following, names};
use crate::support::Rig;

#[test]
fn text_that_the_page_takes_for_itself_is_followed() {
    let rig = Rig::new();
    let page = "<input id=chips onpaste='event.preventDefault()'><input id=dropped ondrop='event.preventDefault()'>
        <input id=cancelled><p id=card contenteditable><script>
        cancelled.onbeforeinput = event => { event.preventDefault(); fetch('/tag/' + event.data) }</script>";
    rig.tab.navigate(&rig.server.page("app.test/form.html", page));
    let summary = rig.capture(following(), || {
        rig.tab.run(
            "const holding = text => { const data = new DataTransfer(); data.setData('text', text); return data };
            chips.dispatchEvent(new ClipboardEvent('paste', {clipboardData: holding('pasted-value'), cancelable: true}));
            dropped.dispatchEvent(new DragEvent('drop', {dataTransfer: holding('dropped-value'), cancelable: true}));
            card.dispatchEvent(new DragEvent('drop', {dataTransfer: holding('card-of-the-app')}))",
        );
        fill(&rig.tab, "cancelled", "cancelled-value");
        rig.server.wait_for("/tag/cancelled-value");
        rig.tab.run("await new Promise(done => setTimeout(done))");
        rig.tab.post("/all", "'pasted-value dropped-value cancelled-value'");
        rig.tab.post("/own", "'card-of-the-app'");
    });
    let mut found = names(&summary, "/all");
    found.sort();
    assert_eq!(found, ["typed.cancelled", "typed.chips", "typed.dropped"]);
    assert!(names(&summary, "/own").is_empty());
}

#[test]
fn answer_to_a_prompt_is_followed_unless_the_page_suggested_it() {
    let rig = Rig::new();
    rig.tab.navigate(&rig.server.page("app.test/form.html", "<p>"));
    rig.tab.cdp.call("Page.enable", json!({}));
    for (answer, expected) in [(EMAIL, Outcome::Failed), ("Untitled document", Outcome::Passed)] {
        let summary = rig.capture(following(), || {
            let ask = "fetch('/answer', {method: 'POST', body: prompt('Name', 'Untitled document')})";
            rig.tab.cdp.send("Runtime.evaluate", json!({"expression": ask}));
            rig.tab.cdp.wait_for_event("Page.javascriptDialogOpening");
            rig.tab.cdp.call("Page.handleJavaScriptDialog", json!({"accept": true, "promptText": answer}));
            assert_eq!(rig.server.wait_for("/answer").body, answer);
        });
        assert_eq!(ban(&summary, "canary=typed").outcome, expected, "{answer}");
    }
}

#[test]
fn field_that_is_written_into_a_popup_is_followed() {
    let rig = Rig::witnessed();
    rig.tab.navigate(&rig.server.page("app.test/form.html", "<p>"));
    for open in ["open('')", "open('/form.html')"] {
        let summary = rig.capture(following(), || {
            rig.tab.cdp.call("Runtime.evaluate", json!({"expression": format!("self.popup = {open}; 0"), "userGesture": true}));
            rig.tab.run("while (!popup.document.body) await new Promise(done => setTimeout(done, 10))");
            if open.contains("form") {
                rig.tab.run("while (!popup.document.querySelector('p')) await new Promise(done => setTimeout(done, 10))");
            }
            rig.tab.run("popup.document.write('<input name=email>'); popup.document.close()");
            rig.tab.run(&format!(
                "popup.document.querySelector('input').focus(); popup.document.execCommand('insertText', false, '{EMAIL}')"
            ));
            rig.tab.post("/leak", "popup.document.querySelector('input').value");
            rig.tab.run("popup.close()");
        });
        assert_says(ban(&summary, "canary=typed"), Outcome::Failed, "typed.email in a body");
    }
}
