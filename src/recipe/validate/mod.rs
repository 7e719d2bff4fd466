//! Everything that can be known to be wrong before a run.

mod graph;
mod node;
mod order;
mod proof_targets;
#[cfg(test)]
mod tests;
mod windows;

use netproof_actors::Limits;

use self::graph::Graph;
pub(super) use self::node::Known;
pub use self::proof_targets::warnings;
use super::document::unknown_fields;
use super::problem::{Problem, nearest};
use super::{DeviceKind, Params, Recipe, catalogue};

const RECIPE_FIELDS: [&str; 6] = ["$schema", "title", "description", "paramsSchema", "proofTargets", "workflow"];

/// All of a recipe's problems. With no `device`, an action of any device will do.
pub fn validate(recipe: &Recipe, params: &Params, device: Option<DeviceKind>, limits: &Limits) -> Vec<Problem> {
    let mut problems = [&recipe.problems[..], &params.problems].concat();
    let in_workflow = unknown_fields(&recipe.root["workflow"], &["entry", "nodes", "teardown"], "workflow");
    let in_recipe = unknown_fields(&recipe.root, &RECIPE_FIELDS, "the recipe");
    problems.extend(in_recipe.into_iter().chain(in_workflow).map(Problem::general));

    let mut nodes = Vec::new();
    for (id, node) in &recipe.nodes {
        let mut causes = Vec::new();
        let name = node["action"].as_str();
        let known = name.and_then(catalogue::find).map(|action| Known::ahead_of_run(action, node, &params.values));
        match (&known, name) {
            (Some(known), _) => {
                causes.extend(device.and_then(|device| lacks(device, known.action)));
                causes.extend(known.mobile_problem().filter(|_| device == Some(DeviceKind::Mobile)).map(Into::into));
                causes.extend(node::written_problems(known.action, node));
                causes.extend(known.problems(limits));
                let source = known.text("source").filter(|source| !recipe.nodes.contains_key(*source));
                causes.extend(source.map(|source| format!("source names the missing node {source:?}")));
            }
            (None, Some(name)) => causes.push(unknown_action(name)),
            (None, None) => causes.push("it needs an \"action\". netproof actions lists them".into()),
        }
        problems.extend(causes.into_iter().map(|cause| Problem::at(id, cause)));
        nodes.push(known);
    }
    let graph = Graph::new(recipe, &mut problems);
    windows::check(&graph, &nodes, &mut problems);
    // Broken edges would make any order look wrong.
    if problems.is_empty() {
        order::check(recipe, &graph, &mut problems);
    }
    problems
}

fn unknown_action(name: &str) -> String {
    let hint = nearest(name, catalogue::actions().map(|action| action.name));
    let unknown = format!("unknown action {name:?}{hint}");
    if !name.contains('.') && name != "call" {
        return unknown;
    }
    let lead = if hint.is_empty() { "It is" } else { "If that is no slip, it is" };
    format!(
        "{unknown}. {lead} another host's action. Run the recipe in that host, which gets the network actions from \
         netproof's host API (docs/recipes.md#the-host-api)"
    )
}

fn lacks(device: DeviceKind, action: &catalogue::Action) -> Option<String> {
    let owners = action.devices.iter().map(ToString::to_string).collect::<Vec<_>>().join(" or ");
    let here = if device == DeviceKind::Core { "with --no-device".into() } else { format!("on a {device} device") };
    let cause = format!("the action {:?} is undeclared {here}: it needs a {owners} device", action.name);
    (!action.devices.contains(&device)).then_some(cause)
}
