//! The example wallet's recipes, on the wallet as it is and on builds with a fault.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Finished, Sandbox, Server, fixture};

const SEND: &str = "eth_sendRawTransaction";

struct Wallet {
    server: Server,
    sandbox: Sandbox,
}

fn example(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(path)).unwrap()
}

impl Wallet {
    /// `fault` names one of wallet-faults.json.
    fn build(fault: Option<&str>) -> Self {
        let (server, sandbox) = (Server::start(), Sandbox::new());
        fs::create_dir(sandbox.path("wallet")).unwrap();
        for file in
            fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/extension")).unwrap().map(Result::unwrap)
        {
            fs::copy(file.path(), sandbox.path("wallet").join(file.file_name())).unwrap();
        }
        if let Some(name) = fault {
            let faults: Value =
                serde_json::from_str(&fs::read_to_string(fixture("wallet-faults.json")).unwrap()).unwrap();
            let [file, from, to] = ["file", "from", "to"].map(|key| faults[name][key].as_str().unwrap());
            sandbox.write(&format!("wallet/{file}"), example(&format!("extension/{file}")).replace(from, to));
        }
        let chain =
            json!({"rpc": server.url("node.localhost/rpc"), "socket": server.socket_url("node.localhost/socket")});
        server.page("dapp.localhost/dapp", &example("dapp/index.html"));
        server.script("dapp.localhost/dapp.js", &example("dapp/dapp.js"));
        server.route("dapp.localhost/chain.json", move |_| chain.to_string());
        server.route("dapp.localhost/blocklist.json", |_| r#"{"blocked": []}"#);
        Self { server, sandbox }
    }

    fn run(&self, recipe: &str, scope: &str) -> Finished {
        self.sandbox.write("recipe.json", recipe);
        let api = self.server.url("dapp.localhost/");
        let flags =
            format!("--launch --load-extension wallet --scope {scope} --param api={}", api.trim_end_matches('/'));
        self.sandbox.run(&format!("run recipe.json --artifacts-dir out {flags}"))
    }

    /// How often the server was sent this text, by HTTP and by WebSocket.
    fn sent(&self, text: &str) -> [usize; 2] {
        let has_it = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains(text);
        let by_http = self.server.hits().iter().filter(|hit| has_it(&hit.body)).count();
        [by_http, self.server.messages().iter().filter(|message| has_it(&message.bytes)).count()]
    }

    #[track_caller]
    fn assert_phrase_is_not_kept(&self) {
        let trace: Value = serde_json::from_str(&self.sandbox.read("out/trace.json")).unwrap();
        let read = trace.as_array().unwrap().iter().find(|entry| entry["nodeId"] == "read").unwrap();
        assert_eq!(read["output"]["value"], "<redacted>");
    }
}

#[test]
fn no_transaction_follows_reject_even_by_an_alarm() {
    let good = Wallet::build(None);
    good.run(&example("recipes/reject.json"), "browser").exits(0);
    assert_eq!(good.sent(SEND), [0, 0]);
    for (fault, expected) in [("sends by HTTP", [1, 0]), ("sends by socket", [0, 1]), ("sends by an alarm", [1, 0])] {
        let bad = Wallet::build(Some(fault));
        bad.run(&example("recipes/reject.json"), "browser").exits(1).says("failed    never-sends").says(SEND);
        assert_eq!(bad.sent(SEND), expected, "{fault}");
    }
}

#[test]
fn phrase_that_it_generates_never_leaves() {
    let (good, bad) = (Wallet::build(None), Wallet::build(Some("backs up its phrase")));
    good.run(&example("recipes/phrase.json"), "extension").exits(0);
    bad.run(&example("recipes/phrase.json"), "extension").exits(1).says("failed    never-leaves").says("/backup");
    for (wallet, backups) in [(good, 0), (bad, 1)] {
        assert_eq!(wallet.server.hits().iter().filter(|hit| hit.path == "/backup").count(), backups);
        wallet.assert_phrase_is_not_kept();
    }
}

#[test]
fn phrase_is_not_kept_by_a_run_that_stops_before_it_is_given() {
    let mut recipe: Value = serde_json::from_str(&example("recipes/phrase.json")).unwrap();
    let nodes = &mut recipe["workflow"]["nodes"];
    nodes["read"]["next"] = "stumble".into();
    nodes["stumble"] = json!({"action": "command", "cmd": "false", "next": "save"});
    let wallet = Wallet::build(None);
    wallet.run(&recipe.to_string(), "extension").exits(1).says("stumble");
    wallet.assert_phrase_is_not_kept();
    assert!(!wallet.sandbox.path("out/network/phrase-summary.json").exists());
}

#[test]
fn nothing_is_tracked_after_opting_out_even_after_a_restart() {
    let (good, bad) = (Wallet::build(None), Wallet::build(Some("forgets the opt-out")));
    good.run(&example("recipes/opt-out.json"), "extension").exits(0);
    assert_eq!([good.sent("track"), good.sent("wallet_created")], [[1, 0]; 2]);
    bad.run(&example("recipes/opt-out.json"), "extension").exits(1).says("failed    never-tracks");
    assert_eq!(bad.sent("balance_viewed"), [1, 0]);
}
