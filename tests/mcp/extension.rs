//! `mcp --load-extension`: an agent follows a dapp into a wallet's approval window.

use serde_json::json;

use crate::support::mcp::{Mcp, Session, assert_error, element, items};
use crate::support::{Sandbox, Server, wait_for};

/// Its worker sends the transaction, and counts approvals in its storage.
fn wallet(server: &Server) -> Sandbox {
    let manifest = json!({"manifest_version": 3, "name": "Wallet", "version": "1", "permissions": ["storage"],
        "background": {"service_worker": "worker.js"},
        "content_scripts": [{"matches": ["http://dapp.test/*"], "js": ["content.js"], "run_at": "document_start"}]});
    let worker = format!(
        "chrome.runtime.onMessage.addListener((message, _, reply) => {{
          if (message === 'ask') chrome.windows.create({{url: 'approve.html', type: 'popup'}}).then(() => reply());
          else if (message === 'Reject') reply();
          else chrome.storage.local.set({{approvals: 1}}).then(() => fetch({:?}, {{method: 'POST', body}})).then(() => reply());
          return true;
        }});
        const body = JSON.stringify({{jsonrpc: '2.0', id: 1, method: 'eth_sendRawTransaction'}})",
        server.url("node.test/rpc")
    );
    let approve = "onclick = event => chrome.runtime.sendMessage(event.target.textContent).then(() => document.body.append('Done'));
        chrome.storage.local.get({approvals: 0}).then(kept => document.body.append(`${kept.approvals} approved`))";
    let sandbox = Sandbox::new();
    sandbox.write("manifest.json", manifest.to_string());
    sandbox.write("worker.js", worker);
    sandbox.write(
        "content.js",
        "onclick = () => chrome.runtime.sendMessage('ask').then(() => document.body.append('Asked'))",
    );
    sandbox.write("approve.html", "<button>Approve</button><button>Reject</button><script src=approve.js></script>");
    sandbox.write("approve.js", approve);
    sandbox
}

fn ask_and_answer(session: &Session, answer: &str) {
    let known = session.wait_for_text("Send")["tabs"].take();
    session.ok("tab_navigate", json!({"action": "reload"}));
    session.click("Send", "Asked");
    let new_tab = || items(&session.wait_for_text("Send")["tabs"]).get(items(&known).len()).cloned();
    let window = session.snapshot_with(&wait_for("the approval window", new_tab)["tab_id"], "approved");
    session.click_in(&window, answer, "Done");
}

#[test]
fn reject_sends_no_transaction_and_each_session_has_its_own_wallet() {
    let server = Server::start();
    let mcp = Mcp::start_in(wallet(&server), "--capture-network --protocols jsonrpc --load-extension .", &[]);
    let dapp = server.page("dapp.test/", "<button>Send</button>");
    let (rejecting, approving) = (mcp.open(&dapp), mcp.open(&dapp));

    rejecting.capture("flow", || {
        approving.capture("flow", || ask_and_answer(&approving, "Approve"));
        ask_and_answer(&rejecting, "Reject");
    });
    assert_eq!(server.listed().iter().filter(|line| *line == "POST node.test/rpc").count(), 1);
    let verdict =
        rejecting.check("flow", json!({"forbidden_types": ["eth_sendRawTransaction"], "counts": {"dapp.test": 1}}));
    assert_eq!(verdict["outcome"], "passed", "{verdict}");
    assert_eq!(approving.forbid("flow", "type=eth_sendRawTransaction initiator=extension"), "failed");

    approving.go_to("approve.html");
    approving.snapshot_with(&json!(null), "1 approved");
    approving.ok("tab_close", json!({}));
    mcp.open("approve.html").wait_for_text("0 approved");
    assert_error(&mcp.call("tab_open", json!({"url": "file:///"})), "INVALID_ARGUMENTS");
    mcp.finish();
}

#[test]
fn secret_is_filled_into_the_page_of_the_extension_that_it_is_for() {
    let sandbox = wallet(&Server::start());
    sandbox.write(
        "unlock.html",
        "<h1>Locked</h1><input type=password aria-label=Password><script src=unlock.js></script>",
    );
    sandbox.write("unlock.js", "oninput = event => document.body.append(`${event.target.value.length} letters`)");
    let folder = sandbox.path(".").canonicalize().unwrap();
    let id = netproof_actors::ExtensionId::of_unpacked(folder.to_str().unwrap(), None).unwrap();
    let secret = |name: &str, id: &str| json!({"name": name, "env": "UNLOCK", "allowedOrigins": [format!("chrome-extension://{id}")]});
    sandbox.write(
        "secrets.json",
        json!({"secrets": [secret("own", id.as_str()), secret("other", &"a".repeat(32))]}).to_string(),
    );
    let mcp = Mcp::start_in(sandbox, "--load-extension . --secret-config secrets.json", &[("UNLOCK", "correct horse")]);
    let session = mcp.open("unlock.html");
    let form = session.wait_for_text("Locked");
    let fill = |secret| json!([{"type": "fill_secret", "ref": element(&form, "Password"), "secret": secret}]);
    assert_eq!(session.try_act(&form, fill("other"))["failed"]["error"]["code"], "SECRET_ORIGIN_BLOCKED");
    let form = session.wait_for_text("Locked");
    session.act(&form, json!([{"type": "fill_secret", "ref": element(&form, "Password"), "secret": "own"}]));
    session.wait_for_text("13 letters");
    mcp.finish();
}
