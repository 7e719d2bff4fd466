//! How a recipe's `proofTargets` and the `proves` of its nodes fit together. They are notes, so a misfit stops no run.

use serde_json::Value;

use crate::recipe::Recipe;
use crate::recipe::problem::{Problem, nearest};

pub fn warnings(recipe: &Recipe) -> Vec<Problem> {
    let targets = ids_in(&recipe.root["proofTargets"]);
    let (mut warnings, mut proved) = (Vec::new(), Vec::new());
    for (id, node) in &recipe.nodes {
        for name in ids_in(&node["proves"]) {
            proved.push(name);
            if !targets.contains(&name) {
                let hint = nearest(name, targets.iter().copied());
                warnings.push(Problem::at(id, format!("proves names {name:?}, which is not in proofTargets{hint}")));
            }
        }
    }
    for target in targets.iter().filter(|target| !proved.contains(target)) {
        warnings.push(Problem::general(format!("no node proves the proof target {target:?}")));
    }
    warnings
}

/// One id, a list of ids or of objects that have an `id`, or an object by ids.
fn ids_in(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().filter_map(|item| item.as_str().or(item["id"].as_str())).collect(),
        Value::Object(by_id) => by_id.keys().map(String::as_str).collect(),
        other => Vec::from_iter(other.as_str()),
    }
}
