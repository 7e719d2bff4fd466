//! The `command` action.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::misuse;
use crate::recipe::template::ShellCommand;
use crate::recipe::trace::{Cause, Failure};
use crate::recipe::validate::Known;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
pub const MAX_STREAM_BYTES: usize = 256 << 10;
/// How long a stream may stay open once the shell has left. A process in the background can hold it for ever.
const LAST_OUTPUT: Duration = Duration::from_millis(250);

/// Kills the shell and all that it started, unless the shell has left by itself.
struct ProcessGroup(Child);

impl ProcessGroup {
    fn kill(&self) {
        // There is an id only until the shell is reaped, so it cannot be another process's.
        if let Some(leader) = self.0.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
    }
}

pub async fn run(shell: ShellCommand, node: &Known, cdp_url: Option<&str>, output: &mut Value) -> Result<(), Failure> {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(shell.script).envs(shell.variables).envs(cdp_url.map(|url| ("NETPROOF_CDP_URL", url)));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let cwd = node.text("cwd").unwrap_or(".");
    let spawned = command.current_dir(cwd).spawn();
    let mut group = ProcessGroup(spawned.map_err(|error| misuse(format!("cannot run a shell in {cwd:?}: {error}")))?);
    let (stdout, stderr) = (Capture::start(group.0.stdout.take()), Capture::start(group.0.stderr.take()));

    let limit = super::timeout(node, DEFAULT_TIMEOUT);
    let waited = timeout(limit, group.0.wait()).await;
    group.kill();
    let status = group.0.wait().await.map_err(|error| Cause::Environment.failure(error))?;
    let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default());
    *output = json!({"exitCode": code});
    let (stdout, stderr) = tokio::join!(stdout.finish(), stderr.finish());
    for (name, mut bytes) in [("stdout", stdout), ("stderr", stderr)] {
        if bytes.len() > MAX_STREAM_BYTES {
            bytes.truncate(MAX_STREAM_BYTES);
            output[format!("{name}Truncated")] = true.into();
        }
        output[name] = String::from_utf8_lossy(&bytes).into();
    }

    if waited.is_err() {
        let millis = limit.as_millis();
        return Err(Cause::Unknown.failure(format!("the command timed out after {millis} ms. Raise timeout_ms")));
    }
    if code == 0 || node.fields.get("allow_failure") == Some(&Value::Bool(true)) {
        return Ok(());
    }
    let last_line = output["stderr"].as_str().and_then(|text| text.trim_end().lines().next_back());
    let detail = last_line.map(|line| format!(": {line:.300}")).unwrap_or_default();
    Err(Cause::Subject.failure(format!("the command exited with code {code}{detail}")))
}

/// Keeps one byte more than the limit, and reads on so that the writer never blocks.
struct Capture {
    kept: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn start(stream: Option<impl AsyncRead + Unpin + Send + 'static>) -> Self {
        let kept = Arc::new(Mutex::new(Vec::new()));
        let sink = Arc::downgrade(&kept);
        let reader = tokio::spawn(async move {
            let (Some(mut stream), mut chunk) = (stream, vec![0; 64 << 10]) else { return };
            while let Ok(count @ 1..) = stream.read(&mut chunk).await {
                if let Some(sink) = sink.upgrade() {
                    let mut kept = sink.lock();
                    let room = MAX_STREAM_BYTES + 1 - kept.len();
                    kept.extend_from_slice(&chunk[..count.min(room)]);
                }
            }
        });
        Self { kept, reader }
    }

    async fn finish(self) -> Vec<u8> {
        let _ = timeout(LAST_OUTPUT, self.reader).await;
        std::mem::take(&mut self.kept.lock())
    }
}
