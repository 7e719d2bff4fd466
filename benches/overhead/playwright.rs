//! Playwright's request listener, in one Node.js process that stays warm between turns.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::slowdown::FETCHES;
use crate::workload::Workload;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/node/listener.js");

pub struct Playwright {
    node: Child,
    mode: &'static str,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Playwright {
    /// `mode` is `listen`, or `route` to let each request go on from `page.route` as well.
    pub fn start(browser_url: String, mode: &'static str) -> Self {
        let node =
            Command::new("node").args([SCRIPT, &browser_url]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut node = node.expect("the benchmark needs Node.js 20 or later");
        Self { answers: BufReader::new(node.stdout.take().unwrap()).lines(), node, mode }
    }

    fn ask(&mut self, command: &str) -> String {
        let sent = writeln!(self.node.stdin.as_ref().unwrap(), "{command}");
        let answer = sent.ok().and_then(|()| self.answers.next()?.ok());
        answer.expect("Playwright stopped; `make overhead` installs what it needs")
    }

    pub fn time_loop(&mut self, workload: Workload) -> f64 {
        assert_eq!(self.ask(self.mode), "listening");
        let elapsed = workload.fetch(FETCHES);
        workload.assert_seen(serde_json::from_str(&self.ask("detach")).unwrap());
        elapsed
    }
}

impl Drop for Playwright {
    fn drop(&mut self) {
        let _ = self.node.kill();
        let _ = self.node.wait();
    }
}
