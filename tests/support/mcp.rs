//! `netproof mcp` behind the official SDK's client. Its calls must be made outside a tokio runtime.

use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::model::{CallToolRequestParams, Tool};
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::task::JoinHandle;

use super::{BACKGROUND, BROWSER_ARGS, PATIENCE, Sandbox, chromium, wait_for};

pub struct Mcp {
    client: RunningService<RoleClient, ()>,
    process: Process,
    stdout: Arc<Mutex<String>>,
    stdout_reader: JoinHandle<()>,
    pub sandbox: Sandbox,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[track_caller]
fn patiently<T>(what: &str, future: impl Future<Output = T>) -> T {
    let outcome = BACKGROUND.block_on(async { tokio::time::timeout(PATIENCE, future).await });
    outcome.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

impl Mcp {
    /// It launches a test browser, unless `flags` has `--cdp`.
    pub fn start(flags: &str) -> Self {
        Self::start_in(Sandbox::new(), flags, &[])
    }

    pub fn start_in(sandbox: Sandbox, flags: &str, variables: &[(&str, &str)]) -> Self {
        let mut command = sandbox.command(&format!("mcp {flags}"));
        if !flags.contains("--cdp") {
            command.env("NETPROOF_BROWSER", chromium()).args(BROWSER_ARGS.map(|arg| format!("--browser-arg={arg}")));
        }
        let stderr = std::fs::File::create(sandbox.path("stderr")).unwrap();
        command.envs(variables.iter().copied()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr);
        let mut process = Process(command.spawn().unwrap());
        let (input, output) = {
            let _context = BACKGROUND.enter();
            let input = ChildStdin::from_std(process.0.stdin.take().unwrap()).unwrap();
            (input, ChildStdout::from_std(process.0.stdout.take().unwrap()).unwrap())
        };
        // The client would skip a line that is not the protocol, so a copy of each is kept.
        let (mut to_client, from_server) = tokio::io::duplex(1 << 16);
        let stdout = Arc::<Mutex<String>>::default();
        let copy = stdout.clone();
        let stdout_reader = BACKGROUND.spawn(async move {
            let mut lines = BufReader::new(output).lines();
            while let Some(line) = lines.next_line().await.unwrap() {
                let line = line + "\n";
                copy.lock().push_str(&line);
                let _ = to_client.write_all(line.as_bytes()).await;
            }
        });
        let client = patiently("the handshake", ().serve((from_server, input)));
        let client = client.unwrap_or_else(|error| panic!("{error}: {}", sandbox.read("stderr")));
        Self { client, process, stdout, stdout_reader, sandbox }
    }

    pub fn tools(&self) -> Vec<Tool> {
        patiently("the tools", self.client.list_all_tools()).unwrap()
    }

    /// The result, whose text, structured content and error flag must agree. `None` for a protocol error.
    #[track_caller]
    pub fn try_call(&self, tool: &str, arguments: Value) -> Option<Value> {
        let mut request = CallToolRequestParams::new(tool.to_owned());
        request.arguments = arguments.as_object().cloned();
        let result = json!(patiently(tool, self.client.call_tool(request)).ok()?);
        let content: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
        assert_eq!(content, result["structuredContent"]);
        assert_eq!(content["ok"], result["isError"] != true, "{result}");
        Some(content)
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        let result = self.try_call(tool, arguments.clone());
        result.unwrap_or_else(|| panic!("no result for {tool} {arguments}: {}", self.sandbox.read("stderr")))
    }

    #[track_caller]
    pub fn ok(&self, tool: &str, arguments: Value) -> Value {
        succeeded(self.call(tool, arguments))
    }

    #[track_caller]
    pub fn open(&self, url: &str) -> Session<'_> {
        let opened = self.ok("tab_open", json!({"url": url}));
        Session { mcp: self, id: opened["session_id"].clone(), first_tab: opened["tab_id"].clone() }
    }

    /// Kills the browser that this server launched, which is its only child.
    pub fn kill_browser(&self) {
        let listing = Command::new("ps").args(["-A", "-o", "ppid=", "-o", "pid="]).output().unwrap().stdout;
        let ids: Vec<u32> = String::from_utf8(listing).unwrap().split_whitespace().flat_map(str::parse).collect();
        let child = ids.chunks(2).find(|pair| pair[0] == self.process.0.id()).expect("no browser was launched")[1];
        kill_process(Pid::from_raw(child.cast_signed()).unwrap(), Signal::KILL).unwrap();
    }

    /// Closes its input. It must exit with 0, leave nothing behind, and have written only the protocol.
    /// Gives all that it wrote, on both streams.
    #[track_caller]
    pub fn finish(mut self) -> String {
        patiently("the client to close", self.client.cancel()).unwrap();
        let status = wait_for("the server to exit", || self.process.0.try_wait().unwrap());
        let stderr = self.sandbox.read("stderr");
        assert!(status.success(), "{status}: {stderr}");
        self.sandbox.assert_nothing_left();
        patiently("its output to end", self.stdout_reader).unwrap();
        let stdout = self.stdout.lock().clone();
        for line in stdout.lines() {
            assert!(serde_json::from_str::<Value>(line).is_ok_and(|message| message["jsonrpc"] == "2.0"), "{line}");
        }
        stdout + &stderr
    }
}

/// One browser session.
pub struct Session<'a> {
    mcp: &'a Mcp,
    pub id: Value,
    pub first_tab: Value,
}

impl Session<'_> {
    #[track_caller]
    pub fn call(&self, tool: &str, mut arguments: Value) -> Value {
        arguments["session_id"] = self.id.clone();
        self.mcp.call(tool, arguments)
    }

    #[track_caller]
    pub fn ok(&self, tool: &str, arguments: Value) -> Value {
        succeeded(self.call(tool, arguments))
    }

    /// The first snapshot of `tab` that shows `text`.
    #[track_caller]
    pub fn snapshot_with(&self, tab: &Value, text: &str) -> Value {
        wait_for(&format!("the text {text:?}"), || {
            let snapshot = self.ok("tab_snapshot", json!({"tab_id": tab}));
            snapshot["text"].as_str().unwrap().contains(text).then_some(snapshot)
        })
    }

    #[track_caller]
    pub fn wait_for_text(&self, text: &str) -> Value {
        self.snapshot_with(&self.first_tab, text)
    }

    #[track_caller]
    pub fn try_act(&self, snapshot: &Value, actions: Value) -> Value {
        self.call("tab_act", json!({"snapshot_id": snapshot["snapshot_id"], "actions": actions}))
    }

    /// Every action must succeed. Gives the snapshot after them.
    #[track_caller]
    pub fn act(&self, snapshot: &Value, actions: Value) -> Value {
        let mut result = succeeded(self.try_act(snapshot, actions.clone()));
        assert_eq!((&result["completed"], &result["failed"]), (&json!(items(&actions).len()), &Value::Null));
        result["snapshot"].take()
    }

    /// The oldest record whose URL has `url_part`, once there is one.
    #[track_caller]
    pub fn record(&self, url_part: &str) -> Value {
        let first = || self.ok("tab_network", json!({"url_includes": url_part}))["records"].get(0).cloned();
        wait_for(&format!("a record of {url_part}"), first)
    }

    /// The URLs on the journal's first page.
    #[track_caller]
    pub fn urls(&self) -> Vec<Value> {
        column(&self.ok("tab_network", json!({}))["records"], "url")
    }

    /// The result of reading that record's body, with the parts of a long one joined.
    #[track_caller]
    pub fn read(&self, url_part: &str) -> Value {
        let id = self.record(url_part)["response_id"].take();
        let mut result = self.call("tab_network", json!({"response_id": id}));
        while result["truncated"] == true {
            assert!(result_chars(&result) > 24_000);
            let start = result["response"]["body"].as_str().unwrap().to_owned();
            let mut next = self.ok("tab_network", json!({"response_id": id, "offset": result["next_offset"]}));
            assert!(result_chars(&next) <= 25_000);
            next["response"]["body"] = (start + next["response"]["body"].as_str().unwrap()).into();
            result = next;
        }
        result
    }

    #[track_caller]
    pub fn click(&self, name: &str, then_shown: &str) {
        self.click_in(&self.wait_for_text(name), name, then_shown);
    }

    #[track_caller]
    pub fn click_in(&self, page: &Value, name: &str, then_shown: &str) {
        self.act(page, json!([{"type": "click", "ref": element(page, name)}, {"type": "wait", "text": then_shown}]));
    }

    #[track_caller]
    pub fn go_to(&self, url: &str) {
        self.ok("tab_navigate", json!({"action": "goto", "url": url}));
    }

    /// The end of a capture around `flow`.
    #[track_caller]
    pub fn capture(&self, id: &str, flow: impl FnOnce()) -> Value {
        self.ok("tab_capture", json!({"phase": "start", "id": id}));
        flow();
        let ended = self.ok("tab_capture", json!({"phase": "end", "id": id}));
        assert!(result_chars(&ended) < 2_000, "{ended}");
        ended
    }

    /// The verdict of `checks` on a capture that must be complete.
    #[track_caller]
    pub fn check(&self, id: &str, mut checks: Value) -> Value {
        (checks["id"], checks["required_status"]) = (id.into(), "complete".into());
        self.ok("tab_assert", checks)
    }

    /// The outcome of forbidding `pattern`.
    #[track_caller]
    pub fn forbid(&self, id: &str, pattern: &str) -> Value {
        self.check(id, json!({"forbidden_requests": [pattern]}))["outcome"].take()
    }
}

pub fn result_chars(result: &Value) -> usize {
    result.to_string().chars().count()
}

#[track_caller]
pub fn succeeded(result: Value) -> Value {
    assert_eq!(result["ok"], true, "{result}");
    result
}

/// Gives the error's message.
#[track_caller]
pub fn assert_error(result: &Value, code: &str) -> String {
    assert_eq!(result["error"]["code"], code, "{result}");
    result["error"]["message"].as_str().unwrap().into()
}

#[track_caller]
pub fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap_or_else(|| panic!("not an array: {array}"))
}

#[track_caller]
pub fn column(rows: &Value, key: &str) -> Vec<Value> {
    items(rows).iter().map(|row| row[key].clone()).collect()
}

/// The `ref` of the element with this name.
#[track_caller]
pub fn element(snapshot: &Value, name: &str) -> Value {
    let found = items(&snapshot["elements"]).iter().find(|element| element["name"] == name);
    found.unwrap_or_else(|| panic!("no element {name:?} in {snapshot}"))["ref"].clone()
}

/// A page that runs `script` as the body of an async function, and then shows `Finished`.
pub fn running(script: &str) -> String {
    format!("<script>(async () => {{ {script}; document.body.append('Finished') }})()</script>")
}
