//! The canaries of a recipe's windows, as far as they are known.

use std::collections::BTreeSet;

use netproof_actors::resolve_canaries;
use serde_json::{Value, json};

use super::template::{self, TemplateScope};
use super::validate::Known;
use super::{Params, Problem, Recipe, catalogue};
use crate::canaries::named_in;
use crate::run::CAPTURE;

/// As many as a window can be told to hide.
const MAX_VALUES: usize = 256;

/// The canary fields of each capture node, by its id.
fn windows<'a>(recipe: &'a Recipe, params: &'a Params) -> impl Iterator<Item = (&'a str, Value)> {
    recipe.nodes.iter().filter(|(_, node)| node["action"] == CAPTURE).filter_map(|(id, node)| {
        let mut fields = Known::ahead_of_run(catalogue::find(CAPTURE)?, node, &params.values).fields;
        fields.retain(|name, _| matches!(name.as_str(), "canaries" | "canaries_env"));
        fields.insert("id".into(), json!("id"));
        Some((id.as_str(), fields.into()))
    })
}

/// The values that capture nodes will take from the output of the node `id`. That output is in the trace even if the run
/// never gets to them.
pub(super) fn read_from(id: &str, recipe: &Recipe, scope: &TemplateScope<'_>) -> Vec<String> {
    let captures = recipe.nodes.values().filter(|node| node["action"] == CAPTURE);
    let written = captures.filter_map(|node| node["canaries"].as_object()).flat_map(|canaries| canaries.values());
    let filled =
        written.filter(|value| template::sources(value).contains(&id)).filter_map(|value| scope.fill(value).ok());
    filled.filter_map(|value| value.as_str().map(Into::into)).collect()
}

fn distinct(recipe: &Recipe, params: &Params) -> BTreeSet<String> {
    windows(recipe, params).flat_map(|(_, fields)| named_in(&fields)).collect()
}

pub fn values(recipe: &Recipe, params: &Params) -> Vec<String> {
    distinct(recipe, params).into_iter().take(MAX_VALUES).collect()
}

/// What keeps a valid recipe from running in this environment.
pub fn problems(recipe: &Recipe, params: &Params) -> Vec<Problem> {
    let unreadable = windows(recipe, params).filter_map(|(id, fields)| {
        Some(Problem::at(id, resolve_canaries(serde_json::from_value(fields).ok()?).err()?.to_string()))
    });
    let count = distinct(recipe, params).len();
    let too_many =
        Problem::general(format!("it has {count} canaries, and the limit is {MAX_VALUES}. Split the recipe"));
    unreadable.chain((count > MAX_VALUES).then_some(too_many)).collect()
}
