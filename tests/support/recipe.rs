//! Writing recipes, running them, and reading what a run left.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use netproof::Summary;
use serde_json::{Map, Value, json};

use super::{Finished, Running, Sandbox, assert_valid};

pub const RUN_SUMMARY: &str = "network/run-summary.json";

/// A recipe that runs `nodes` in the order written, and then passes.
pub fn flow(nodes: Value) -> Value {
    let nodes = chain(nodes, "done");
    json!({"workflow": {"entry": nodes.keys().next(), "nodes": nodes}})
}

/// Adds a teardown that runs `nodes` in the order written.
pub fn with_teardown(mut recipe: Value, nodes: Value) -> Value {
    let nodes = chain(nodes, "torn-down");
    recipe["workflow"]["teardown"] = json!(nodes.keys().next());
    recipe["workflow"]["nodes"].as_object_mut().unwrap().extend(nodes);
    recipe
}

pub fn shell(cmd: &str) -> Value {
    json!({"action": "command", "cmd": cmd})
}

/// Gives a `next` to each node that leads nowhere.
fn chain(nodes: Value, end: &str) -> Map<String, Value> {
    let Value::Object(mut nodes) = nodes else { panic!("{nodes} is not a map of nodes") };
    nodes.insert(end.into(), json!({"action": "end", "status": "pass"}));
    let following: Vec<_> = nodes.keys().skip(1).cloned().collect();
    for (node, next) in nodes.values_mut().zip(following) {
        if node["action"] != "end" && node["next"].is_null() && node["cases"].is_null() {
            node["next"] = next.into();
        }
    }
    nodes
}

impl Sandbox {
    /// Saves `recipe` as flow.json, and gives the line that runs it into the folder `out`.
    pub fn recipe_line(&self, recipe: &Value, flags: &str) -> String {
        self.write("flow.json", format!("{recipe:#}"));
        format!("run flow.json --artifacts-dir out {flags}")
    }

    pub fn spawn_recipe(&self, recipe: &Value, flags: &str) -> Running {
        self.spawn(&self.recipe_line(recipe, flags))
    }

    #[track_caller]
    pub fn run_recipe(&self, recipe: &Value, flags: &str) -> Finished {
        self.spawn_recipe(recipe, flags).finish()
    }

    /// What the run left in `out`, whose files must all agree.
    #[track_caller]
    pub fn evidence(&self) -> Evidence {
        let read = |name: &str| serde_json::from_str::<Value>(&self.read(&format!("out/{name}"))).unwrap();
        let evidence = Evidence {
            folder: self.path("out"),
            trace: serde_json::from_value(read("trace.json")).unwrap(),
            summary: read("summary.json"),
            manifest: read("artifact-manifest.json"),
        };
        evidence.assert_summary_agrees_with_trace();
        evidence.assert_manifest_agrees_with_files();
        assert_private(&evidence.folder);
        evidence
    }
}

pub struct Evidence {
    folder: PathBuf,
    pub trace: Vec<Value>,
    pub summary: Value,
    pub manifest: Value,
}

impl Evidence {
    /// The ids of the nodes that ran, but for the `end` nodes.
    pub fn ran(&self) -> Vec<&str> {
        let steps = self.trace.iter().filter(|entry| entry["action"] != "end");
        steps.map(|entry| entry["nodeId"].as_str().unwrap()).collect()
    }

    #[track_caller]
    pub fn node(&self, id: &str) -> &Value {
        let found = self.trace.iter().find(|entry| entry["nodeId"] == id);
        found.unwrap_or_else(|| panic!("{id} is not among {:?}", self.ran()))
    }

    #[track_caller]
    pub fn indexed(&self, path: &str) -> &Value {
        let found = self.artifacts().iter().find(|artifact| artifact["path"] == path);
        found.unwrap_or_else(|| panic!("{path} is not in {}", self.manifest))
    }

    /// A network summary, which must be indexed as a report and agree with the schema.
    #[track_caller]
    pub fn network(&self, path: &str) -> Summary {
        assert_eq!(self.indexed(path)["type"], "report");
        assert_valid(&serde_json::from_slice(&fs::read(self.folder.join(path)).unwrap()).unwrap());
        netproof::read_summary(self.folder.join(path)).unwrap()
    }

    fn artifacts(&self) -> &[Value] {
        self.manifest["artifacts"].as_array().unwrap()
    }

    #[track_caller]
    fn assert_summary_agrees_with_trace(&self) {
        let count = |key: &str, value: Value| self.trace.iter().filter(|entry| entry[key] == value).count();
        let summary = &self.summary;
        assert_eq!(summary["total"], self.trace.len(), "{summary}");
        assert_eq!(summary["passed"], count("ok", true.into()), "{summary}");
        assert_eq!(summary["failed"], count("ok", false.into()), "{summary}");
        let causes = ["subject", "harness", "environment", "unknown"];
        for cause in causes {
            assert_eq!(summary["cause_counts"][cause], count("cause_class", cause.into()), "{summary}");
        }
        for entry in &self.trace {
            let explained = entry["error"].is_string() && causes.iter().any(|cause| entry["cause_class"] == *cause);
            assert_eq!(entry["ok"], !explained, "{entry}");
        }
        for timed in self.trace.iter().chain([summary]) {
            let time = |key: &str| timed[key].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
            assert!(time("startedAt") <= time("endedAt") && timed["durationMs"].is_u64(), "{timed}");
        }
    }

    #[track_caller]
    fn assert_manifest_agrees_with_files(&self) {
        assert_eq!((&self.manifest["version"], &self.manifest["runStatus"]), (&json!(1), &self.summary["status"]));
        for artifact in self.artifacts() {
            let path = artifact["path"].as_str().unwrap();
            assert!(self.folder.join(path).is_file(), "{path} is indexed but missing");
            assert_eq!(self.artifacts().iter().filter(|other| other["path"] == path).count(), 1, "{path}");
        }
    }
}

#[track_caller]
fn assert_private(folder: &Path) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let metadata = entry.metadata().unwrap();
        if metadata.is_dir() {
            assert_private(&entry.path());
        } else if metadata.is_file() {
            assert_eq!(metadata.permissions().mode() & 0o777, 0o600, "{:?}", entry.path());
        }
    }
}

/// A run summary's node events as lines such as `open running`.
pub fn node_events(summary: &Summary) -> Vec<String> {
    let line = |event: &Value| format!("{} {}", event["nodeId"].as_str().unwrap(), event["status"].as_str().unwrap());
    json!(summary.node_events).as_array().expect("the summary has no nodeEvents").iter().map(line).collect()
}

/// The first request for `path` names `node`, and lies between that node's two events.
#[track_caller]
pub fn assert_sent_during(summary: &Summary, path: &str, node: &str) {
    let (record, events) = (super::record(summary, path), json!(summary.node_events));
    let own = events.as_array().unwrap().iter().filter(|event| event["nodeId"] == node);
    let times: Vec<_> = own.map(|event| event["elapsedMs"].as_u64().unwrap()).collect();
    assert_eq!(json!(record)["node"], node, "{record:?} {events}");
    assert!(matches!(times[..], [from, to] if (from..=to).contains(&record.elapsed_ms)), "{record:?} {events}");
}
