//! The host API: the network evidence of one recipe run, whoever runs the other nodes.

mod copies;
mod error;
mod folder;
mod manifest;
mod network_node;
mod options;
mod tails;

use std::collections::BTreeMap;
use std::path::Path;

use netproof_actors::{Limits, Mark, NodeStatus, add_searched_types, canary_values, hide_canaries, window_not_open};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use self::copies::source_path;
pub use self::error::RunError;
pub(crate) use self::folder::{ArtifactPath, Folder, MANIFEST, REPORT, RESERVED, RUN_SUMMARY};
pub use self::manifest::Artifact;
use self::manifest::Manifest;
use self::network_node::default_path;
pub(crate) use self::network_node::{ASSERT, CAPTURE, NetworkNode, ROUTING_FIELDS};
pub use self::options::RunOptions;
use self::tails::{Overturned, Tails};
use crate::canaries::{Canaries, named_in};
use crate::observer::block_on;
use crate::visit::Reach;
use crate::{Assertion, Error, Observer, Outcome, Summary, WindowError, read_summary};

pub(crate) const RUN_WINDOW_ID: &str = "run-network";

/// The verdict of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunStatus {
    /// Every node passed.
    Pass,
    /// A node failed.
    Fail,
    /// The run could not tell.
    Unknown,
}

/// What a network node gave.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "an assertion that does not hold is no error: look at `outcome`"]
pub struct NodeResult {
    /// `Passed`, unless the node is an assertion that does not hold.
    pub outcome: Outcome,
    /// The node's output: a summary, or an assertion's checks.
    pub output: Value,
    /// The report of an assertion that does not hold.
    pub message: Option<String>,
    /// What the node wrote and indexed.
    pub artifacts: Vec<Artifact>,
}

impl NodeResult {
    fn passed(output: Value, artifacts: Vec<Artifact>) -> Self {
        Self { outcome: Outcome::Passed, output, message: None, artifacts }
    }
}

/// One recipe run's windows, summaries and timeline.
///
/// A host calls [`node_started`](Self::node_started) and [`node_ended`](Self::node_ended) around every node, hands the
/// network nodes to [`network_node`](Self::network_node), and calls [`finish`](Self::finish) however the run went.
/// Dropping it instead ends its open windows without writing them, and blocks until that is done.
#[derive(Debug)]
#[must_use = "the evidence is written by `finish`"]
#[non_exhaustive]
pub struct Run {
    folder: Folder,
    observer: Option<Observer>,
    has_run_window: bool,
    /// The id and action of the node that is running.
    running: Option<(String, String)>,
    /// The open windows, each with the node that started it.
    windows: Vec<(String, String)>,
    artifacts: Vec<Artifact>,
    /// The artifacts that were copied in, each with its size.
    copies: BTreeMap<String, usize>,
    /// Those of all its windows.
    canaries: Canaries,
    /// A host's run has none, since only the host knows when it acts on a page and which pages may be closed.
    tails: Option<Tails>,
    /// Types that will be checked, with the id of their window. Without an id they are for every window.
    searched_types: Vec<(Option<String>, Vec<String>)>,
}

impl Run {
    /// Begins a run that keeps its evidence in `folder`. A manifest that is there keeps its keys and entries.
    ///
    /// Without an observer there are no network actions and no network artifacts.
    pub async fn begin(
        folder: impl AsRef<Path>,
        observer: Option<&Observer>,
        options: RunOptions,
    ) -> Result<Self, RunError> {
        let (window, mut canaries) = (options.window().map_err(Error::from)?, Canaries::default());
        canaries.add(canary_values(&window));
        let folder = Folder::open(folder.as_ref())?;
        Manifest::read(&folder)?;
        let whole_run = observer.filter(|_| options.wants_run_summary());
        if let Some(observer) = whole_run {
            folder.reserve(RUN_SUMMARY)?;
            observer.start_run(window).await?;
        }
        let (observer, has_run_window) = (observer.cloned(), whole_run.is_some());
        Ok(Self {
            folder,
            observer,
            has_run_window,
            running: None,
            windows: Vec::new(),
            artifacts: Vec::new(),
            copies: BTreeMap::new(),
            canaries,
            tails: None,
            searched_types: Vec::new(),
        })
    }

    /// Says that a node is about to run. Requests from now on carry its id. An `end` node leaves no mark.
    pub async fn node_started(&mut self, node_id: &str, action: &str) {
        self.running = (action != "end").then(|| (node_id.into(), action.into()));
        self.mark(NodeStatus::Running).await;
    }

    /// Says how the running node ended. It returns once the requests that the node made are in.
    pub async fn node_ended(&mut self, passed: bool) {
        self.mark(if passed { NodeStatus::Passed } else { NodeStatus::Failed }).await;
        self.running = None;
    }

    /// Carries out an `app.network_capture` or `app.network_assert` node, given whole and with its templates filled.
    ///
    /// A window's summary is on disk and in the manifest when its end returns.
    pub async fn network_node(&mut self, node_id: &str, node: &Value) -> Result<NodeResult, RunError> {
        self.hide(named_in(node))?;
        let mut result = self.carry_out(node_id, node).await.map_err(|error| error.without(&self.canaries))?;
        result.message.as_mut().map(|message| self.canaries.scrub(message));
        Ok(result)
    }

    async fn carry_out(&mut self, node_id: &str, node: &Value) -> Result<NodeResult, RunError> {
        let observer = self.observer.clone().ok_or(RunError::NoDevice)?;
        match NetworkNode::parse(node)? {
            NetworkNode::Start(spec) => {
                let id = spec.id().to_owned();
                if self.canaries.are_in(&id) {
                    return Err(RunError::invalid_node("id holds a canary; ids are shown, so choose another"));
                }
                let mut spec = hide_canaries(spec, self.canaries.values());
                for (window, names) in &self.searched_types {
                    if window.as_ref().is_none_or(|window| *window == id) {
                        spec = add_searched_types(spec, names.clone());
                    }
                }
                self.end_tails(&Reach::default()).await;
                observer.start(spec.clone()).await?;
                self.windows.push((id.clone(), node_id.into()));
                if let Some(tails) = &mut self.tails {
                    tails.follow(&observer, &spec).await?;
                }
                Ok(NodeResult::passed(json!({"id": id, "status": "started"}), Vec::new()))
            }
            NetworkNode::End { id, path, canaries } => {
                if !canaries.is_empty() {
                    let tail = self.tails.as_ref().and_then(|tails| tails.beside(&id));
                    for window in [id.as_str()].into_iter().chain(tail) {
                        observer.give_canaries(window, canaries.iter()).await?;
                    }
                }
                let (summary, artifact) = self.end_window(&observer, &id, &path, node_id).await?;
                if let Some(tails) = &mut self.tails {
                    tails.note_end(&summary, path.as_str());
                }
                Ok(NodeResult::passed(json!(summary), vec![artifact]))
            }
            NetworkNode::Assert { path, assertion } => self.assert(node_id, &path, &assertion),
        }
    }

    /// Ends and writes the windows that are still open, then the run summary and the manifest.
    ///
    /// It returns what the run indexed. If one file cannot be written, the others still are.
    pub async fn finish(mut self, status: RunStatus) -> Result<Vec<Artifact>, RunError> {
        self.node_ended(false).await;
        let mut outcomes = Vec::new();
        if let Some(observer) = self.observer.clone() {
            for (id, node_id) in self.windows.clone() {
                outcomes.push(self.end_leftover(&observer, &id, &node_id).await);
            }
            if self.has_run_window {
                outcomes.push(self.end_run_window(&observer).await);
            }
        }
        let mut manifest = Manifest::read(&self.folder)?;
        self.artifacts.iter().for_each(|artifact| manifest.add(artifact));
        manifest.set_status(status);
        manifest.write(&self.folder)?;
        outcomes.into_iter().collect::<Result<(), _>>().map(|()| std::mem::take(&mut self.artifacts))
    }

    /// The blocking form of [`begin`](Self::begin).
    pub fn begin_blocking(
        folder: impl AsRef<Path>,
        observer: Option<&Observer>,
        options: RunOptions,
    ) -> Result<Self, RunError> {
        block_on(Self::begin(folder, observer, options))
    }

    /// The blocking form of [`node_started`](Self::node_started).
    pub fn node_started_blocking(&mut self, node_id: &str, action: &str) {
        block_on(self.node_started(node_id, action));
    }

    /// The blocking form of [`node_ended`](Self::node_ended).
    pub fn node_ended_blocking(&mut self, passed: bool) {
        block_on(self.node_ended(passed));
    }

    /// The blocking form of [`network_node`](Self::network_node).
    pub fn network_node_blocking(&mut self, node_id: &str, node: &Value) -> Result<NodeResult, RunError> {
        block_on(self.network_node(node_id, node))
    }

    /// The blocking form of [`finish`](Self::finish).
    pub fn finish_blocking(self, status: RunStatus) -> Result<Vec<Artifact>, RunError> {
        block_on(self.finish(status))
    }

    /// Has the window with this id, or every window, search for these types once it starts.
    pub(crate) fn search_for_types(&mut self, window: Option<&str>, names: Vec<String>) {
        self.searched_types.push((window.map(Into::into), names));
    }

    /// Gives a tail to each window that starts from now on.
    pub(crate) fn follow_tails(&mut self, limits: Limits) {
        self.tails = Some(Tails::new(limits));
    }

    /// Ends the tails that have begun, after finishing the visit of what is within `reach`.
    pub(crate) async fn end_tails(&mut self, reach: &Reach) {
        if let (Some(tails), Some(observer)) = (&mut self.tails, &self.observer) {
            tails.end(observer, reach).await;
        }
    }

    /// The assertions that passed, and that do not hold with their windows' tails.
    pub(crate) fn overturned(&mut self) -> Vec<Overturned> {
        self.tails.as_mut().map(Tails::judge_again).unwrap_or_default()
    }

    pub(crate) fn folder(&self) -> &Folder {
        &self.folder
    }

    /// Hides these values in all that the run has written and will write.
    pub(crate) fn hide(&mut self, values: Vec<String>) -> Result<(), RunError> {
        if self.canaries.add(values) { self.scrub_earlier_files() } else { Ok(()) }
    }

    pub(crate) fn canaries(&self) -> &Canaries {
        &self.canaries
    }

    /// Writes a file and indexes it.
    pub(crate) fn store(&mut self, artifact: Artifact, bytes: &[u8]) -> Result<(), RunError> {
        self.check_path(&artifact.path)?;
        self.folder.write(&artifact.path, bytes)?;
        self.index(artifact)
    }

    fn check_path(&self, path: &str) -> Result<(), RunError> {
        let problem = "holds a canary; paths are shown, so choose another";
        let refusal = || RunError::InvalidPath { path: self.canaries.scrubbed(path), problem };
        if self.canaries.are_in(path) { Err(refusal()) } else { Ok(()) }
    }

    fn scrub_earlier_files(&mut self) -> Result<(), RunError> {
        let copies = self.scrub_copies();
        let written = self.artifacts.iter().filter(|artifact| !self.copies.contains_key(&artifact.path));
        for artifact in written.cloned().collect::<Vec<_>>() {
            if artifact.kind == "report" {
                let mut summary = read_summary(self.folder.locate(&ArtifactPath::parse(&artifact.path)?)?)?;
                self.canaries.scrub_summary(&mut summary);
                self.folder.reserve(&artifact.path)?.write_json(&summary)?;
            }
            self.index(artifact)?;
        }
        copies
    }

    fn index(&mut self, mut artifact: Artifact) -> Result<(), RunError> {
        artifact.scrub(&self.canaries);
        let indexed = self.folder.index(&artifact);
        self.copies.remove(&artifact.path);
        self.artifacts.retain(|earlier| earlier.path != artifact.path);
        self.artifacts.push(artifact);
        indexed
    }

    async fn mark(&self, status: NodeStatus) {
        if self.has_run_window
            && let (Some(observer), Some((node_id, action))) = (&self.observer, self.running.clone())
        {
            // An observer that has gone is reported by `finish`.
            let _ = observer.mark(RUN_WINDOW_ID, Mark { node_id, action, status }).await;
        }
    }

    async fn end_window(
        &mut self,
        observer: &Observer,
        id: &str,
        path: &ArtifactPath,
        node_id: &str,
    ) -> Result<(Summary, Artifact), RunError> {
        if !self.windows.iter().any(|(open, _)| open == id) {
            return Err(RunError::Observer(window_not_open(id).into()));
        }
        // After a bad path the window is still open, and `finish` writes it to its default one.
        self.check_path(path.as_str())?;
        let destination = self.folder.reserve(path.as_str())?;
        let ended = observer.end(id).await;
        self.windows.retain(|(open, _)| open != id);
        let mut summary = ended?;
        self.canaries.scrub_summary(&mut summary);
        destination.write_json(&summary)?;
        let label = Some(format!("Network window {id}"));
        let artifact = Artifact { node_id: Some(node_id.into()), label, ..Artifact::new(path.as_str(), "report") };
        self.index(artifact.clone())?;
        Ok((summary, artifact))
    }

    /// An earlier window with the same id keeps its file.
    async fn end_leftover(&mut self, observer: &Observer, id: &str, node_id: &str) -> Result<(), RunError> {
        let mut path = default_path(id)?;
        if self.artifacts.iter().any(|artifact| artifact.path == path.as_str()) {
            path = default_path(&format!("{id}-unfinished"))?;
        }
        match self.end_window(observer, id, &path, node_id).await {
            // The run stopped before that value was known, and this is not why.
            Err(RunError::Observer(Error::Window(WindowError::CanaryNeverCame { .. }))) => Ok(()),
            ended => ended.map(drop),
        }
    }

    async fn end_run_window(&mut self, observer: &Observer) -> Result<(), RunError> {
        let ended = observer.end(RUN_WINDOW_ID).await;
        self.has_run_window = false;
        let mut summary = ended?;
        self.canaries.scrub_summary(&mut summary);
        self.folder.reserve(RUN_SUMMARY)?.write_json(&summary)?;
        let (label, category) = (Some("Network over the whole run".into()), Some("diagnostic".into()));
        self.index(Artifact { label, category, ..Artifact::new(RUN_SUMMARY, "report") })
    }

    fn assert(&mut self, node_id: &str, path: &ArtifactPath, assertion: &Assertion) -> Result<NodeResult, RunError> {
        if !Manifest::read(&self.folder)?.lists(path.as_str()) {
            return Err(RunError::NotIndexed { path: path.as_str().into() });
        }
        let verdict = assertion.check_file(self.folder.locate(path)?)?;
        if let Some(tails) = self.tails.as_mut().filter(|_| verdict.outcome == Outcome::Passed) {
            tails.note_pass(path.as_str(), node_id, assertion, &verdict);
        }
        let message = (verdict.outcome != Outcome::Passed).then(|| verdict.to_string());
        let mut output = json!(verdict);
        self.canaries.scrub_json(&mut output);
        Ok(NodeResult { outcome: verdict.outcome, output, message, artifacts: Vec::new() })
    }
}

impl Drop for Run {
    /// The observer can outlive the run, and the next run needs these ids.
    fn drop(&mut self) {
        let Some(observer) = &self.observer else { return };
        let open = self.windows.iter().map(|(id, _)| id.as_str()).chain(self.has_run_window.then_some(RUN_WINDOW_ID));
        for id in open.chain(self.tails.iter().flat_map(Tails::open)) {
            let _ = observer.end_blocking(id);
        }
    }
}
