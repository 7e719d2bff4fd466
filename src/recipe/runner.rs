//! Walking a recipe's two graphs, through the same [`Run`] that any host uses.

use serde_json::{Value, json};
use tokio::sync::watch;

use super::actions::{Context, Product, RunSetup, failure_of};
use super::trace::{self, Cause, Entry, Failure, Stopwatch};
use super::{Params, Recipe, named_types};
use crate::run::{ASSERT, Artifact, CAPTURE, Run, RunError, RunStatus};

/// Of all nodes together. Outputs are held until the run ends.
const MAX_OUTPUT_BYTES: usize = 128 << 20;

pub struct Report {
    pub status: RunStatus,
    pub trace: Vec<Entry>,
    pub artifacts: Vec<Artifact>,
}

/// Runs a valid recipe and writes its evidence. `interrupts` counts the user's requests to stop: the first ends the
/// main graph, and only a second ends the teardown.
pub async fn execute(
    recipe: &Recipe,
    params: &Params,
    mut run: Run,
    setup: RunSetup<'_>,
    interrupts: watch::Receiver<u32>,
    on_node: impl FnMut(&Entry),
) -> Result<Report, RunError> {
    let stopwatch = Stopwatch::start();
    trace::write_recipe(&run, recipe)?;
    named_types::announce(recipe, params, &mut run);
    if setup.observer.is_some_and(|observer| observer.cdp_url().is_some()) {
        run.follow_tails(*setup.limits);
    }
    let context = Context { run, setup, params: &params.values, outputs: json!({}), page: None };
    let mut runner =
        Runner { recipe, context, interrupts, on_node, trace: Vec::new(), output_bytes: 0, rewritten: Ok(()) };

    let start_failure = tokio::select! {
        biased;
        () = reached(&mut runner.interrupts, 1) => None,
        opened = runner.context.open_start_page() => opened.err(),
    };
    let main = runner.walk(recipe.entry(), 1, start_failure).await;
    let teardown = runner.walk(recipe.teardown(), 2, None).await;
    let tails = if [main, teardown] == [RunStatus::Pass; 2] { runner.judge_tails().await } else { RunStatus::Pass };
    let worst = [RunStatus::Fail, RunStatus::Unknown].into_iter().find(|it| [main, teardown, tails].contains(it));
    let status = worst.unwrap_or(RunStatus::Pass);

    let Runner { context: Context { run, page, .. }, trace, rewritten, .. } = runner;
    let written = trace::write_results(&run, &trace, status, stopwatch.stop()).and(rewritten);
    let artifacts = run.finish(status).await;
    // Only now, because a tab that closes is a gap in an open window.
    if let Some(page) = page {
        page.close().await;
    }
    written.and(artifacts).map(|artifacts| Report { status, trace, artifacts })
}

struct Runner<'a, OnNode> {
    recipe: &'a Recipe,
    context: Context<'a>,
    interrupts: watch::Receiver<u32>,
    on_node: OnNode,
    trace: Vec<Entry>,
    output_bytes: usize,
    /// Whether the copy of the recipe could be written again, without a canary that came from a node's output.
    rewritten: Result<(), RunError>,
}

impl<'a, OnNode: FnMut(&Entry)> Runner<'a, OnNode> {
    /// With a `blocker`, the first node fails with it and is not performed.
    async fn walk(&mut self, mut next: Option<&'a str>, stop_at: u32, mut blocker: Option<Failure>) -> RunStatus {
        while let Some((id, node)) = next.and_then(|id| self.recipe.nodes.get_key_value(id)) {
            // Lets a signal be counted, even between nodes that never wait.
            tokio::task::yield_now().await;
            let canaries_before = self.context.run.canaries().values().len();
            let mut entry = self.run_node(id, node, stop_at, blocker.take()).await;
            let verdict = match entry.ok {
                false => Some(RunStatus::Fail),
                true => (entry.action == "end" && entry.output["status"] == "unknown").then_some(RunStatus::Unknown),
            };
            let branch = if entry.output["matched"] == true { &node["cases"]["match"] } else { &node["default"] };
            next = node["next"].as_str().or(branch.as_str());
            let canaries = self.context.run.canaries();
            if canaries.values().len() > canaries_before {
                self.trace.iter_mut().for_each(|earlier| earlier.scrub(canaries));
                self.rewritten = trace::write_recipe(&self.context.run, self.recipe);
            }
            entry.scrub(canaries);
            (self.on_node)(&entry);
            self.trace.push(entry);
            if let Some(verdict) = verdict {
                return verdict;
            }
        }
        RunStatus::Pass
    }

    /// Finishes the visit, and fails each assertion node that does not hold with its window's tail.
    async fn judge_tails(&mut self) -> RunStatus {
        let Context { run, setup, page, .. } = &mut self.context;
        let own_tab = page.as_ref().and_then(|page| page.own_tab()).into_iter().collect();
        run.end_tails(&setup.observer.map(|observer| observer.own_reach(own_tab)).unwrap_or_default()).await;
        let mut status = RunStatus::Pass;
        for overturned in run.overturned() {
            status = RunStatus::Fail;
            let node_id = run.canaries().scrubbed(&overturned.node_id);
            if let Some(entry) = self.trace.iter_mut().rfind(|entry| entry.node_id == node_id) {
                entry.output["outcome"] = json!(overturned.outcome);
                (entry.ok, entry.failure) = (false, failure_of(overturned.outcome, overturned.message).err());
                entry.scrub(run.canaries());
                (self.on_node)(entry);
            }
        }
        status
    }

    async fn run_node(&mut self, id: &str, node: &Value, stop_at: u32, blocker: Option<Failure>) -> Entry {
        let [action, intent] = ["action", "intent"].map(|name| node[name].as_str().unwrap_or_default());
        let stopwatch = Stopwatch::start();
        self.context.run.node_started(id, action).await;
        let mut product = Product { output: json!({}), artifacts: Vec::new() };
        let interrupted = || Err(Cause::Harness.failure("the run was interrupted"));
        let mut result = match blocker {
            Some(failure) => Err(failure),
            None if *self.interrupts.borrow() >= stop_at => interrupted(),
            // The edges of a window are bounded, and one that was dropped halfway would lose its summary.
            None if matches!(action, CAPTURE | ASSERT) => self.context.perform(id, node, &mut product).await,
            None => tokio::select! {
                biased;
                () = reached(&mut self.interrupts, stop_at) => interrupted(),
                result = self.context.perform(id, node, &mut product) => result,
            },
        };

        let Product { mut output, artifacts } = product;
        let bytes = self.output_bytes + output.to_string().len();
        if bytes > MAX_OUTPUT_BYTES {
            let limit = MAX_OUTPUT_BYTES >> 20;
            output = Value::Null;
            result =
                result.and(Err(Cause::Harness.failure(format!("the run's outputs pass the limit of {limit} MiB"))));
        } else {
            self.output_bytes = bytes;
        }
        self.context.outputs[id] = output.clone();
        let canaries = super::canaries::read_from(id, self.recipe, &self.context.scope());
        result = result.and(self.context.run.hide(canaries).map_err(Failure::from));
        self.context.run.node_ended(result.is_ok()).await;
        Entry {
            node_id: id.into(),
            action: action.into(),
            intent: intent.into(),
            ok: result.is_ok(),
            span: stopwatch.stop(),
            output: super::actions::as_traced(action, output),
            artifacts,
            failure: result.err(),
        }
    }
}

async fn reached(interrupts: &mut watch::Receiver<u32>, count: u32) {
    if interrupts.wait_for(|seen| *seen >= count).await.is_err() {
        std::future::pending().await
    }
}
