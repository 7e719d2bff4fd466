//! How network nodes fit together. A node is refused only if no path to it can work.

use std::collections::{BTreeSet, HashMap};

use netproof_actors::summary::is_typed;
use serde_json::Value;

use super::graph::Graph;
use super::node::Known;
use crate::assertion::Pattern;
use crate::definitions::CHECKS;
use crate::recipe::problem::Problem;
use crate::run::{ASSERT, CAPTURE};

/// What may be true of a window on the way to a node.
const OPEN: u8 = 1;
const TYPED: u8 = 2;
const UNTYPED: u8 = 4;
const AWAITS_NO_CANARY: u8 = 8;

/// The slot for windows whose id waits for a template, and so may be any.
const ANY_WINDOW: usize = 0;

/// One set of flags for each window. Empty before any path has arrived.
type WindowStates = Vec<u8>;

pub fn check(graph: &Graph, nodes: &[Option<Known>], problems: &mut Vec<Problem>) {
    let mut slots = HashMap::new();
    for id in nodes.iter().flatten().filter_map(|node| node.text("id")) {
        let slot = slots.len() + 1;
        slots.entry(id).or_insert(slot);
    }
    problems.extend(unknown_names(graph, nodes));
    problems.extend(unpaired_canaries(graph, nodes));
    // The teardown can follow any node of the main graph.
    let mut anywhere = vec![AWAITS_NO_CANARY; slots.len() + 1];
    for order in &graph.orders {
        let mut arriving = vec![WindowStates::new(); nodes.len()];
        order.first().into_iter().for_each(|&root| arriving[root] = anywhere.clone());
        for &number in order {
            let mut windows = std::mem::take(&mut arriving[number]);
            if let Some(node) = nodes[number].as_ref().filter(|node| matches!(node.action.name, CAPTURE | ASSERT)) {
                let slot = node.text("id").map_or(ANY_WINDOW, |id| slots[id]);
                problems
                    .extend(pass_through(node, slot, &mut windows).map(|cause| Problem::at(graph.ids[number], cause)));
                anywhere[slot] |= windows[slot];
            }
            if let Some((&last, others)) = graph.edges[number].split_last() {
                others.iter().for_each(|&target| merge(&mut arriving[target], windows.clone()));
                merge(&mut arriving[last], windows);
            }
        }
    }
}

fn merge(into: &mut WindowStates, from: WindowStates) {
    if into.is_empty() {
        *into = from;
    } else {
        into.iter_mut().zip(from).for_each(|(flags, more)| *flags |= more);
    }
}

fn pass_through(node: &Known, slot: usize, windows: &mut WindowStates) -> Option<String> {
    let flags = match slot {
        ANY_WINDOW => windows.iter().fold(0, |all, flags| all | flags),
        _ => windows[slot] | windows[ANY_WINDOW],
    };
    let window = node.text("id").map_or("its window".into(), |id| format!("the window {id:?}"));
    match (node.action.name, node.text("phase")) {
        (ASSERT, _) if checks_types(node) && flags & (TYPED | UNTYPED) == UNTYPED => {
            return Some(format!(
                "it checks types, but the start node of {window} does not capture the type field. Add \"type\", or \
                 its type_field, to body_json_fields there, or give it type_fields or protocols"
            ));
        }
        (ASSERT, _) => {}
        (_, Some("end")) if flags & OPEN == 0 => {
            return Some(format!("it is an end without its start: no node before it leaves {window} open"));
        }
        (_, Some("end")) if slot == ANY_WINDOW => windows.iter_mut().for_each(|flags| *flags |= AWAITS_NO_CANARY),
        (_, Some("end")) => {
            windows[slot] = windows[slot] & !OPEN | AWAITS_NO_CANARY;
            if windows.iter().any(|other| other & AWAITS_NO_CANARY == 0) {
                return Some(format!(
                    "it ends {window} while another still awaits its canaries_later, so its summary could hold that \
                     value and would show nothing. End the other window first"
                ));
            }
        }
        _ => {
            windows[slot] |= OPEN | if may_capture_type(node) { TYPED } else { UNTYPED };
            if slot != ANY_WINDOW && !list(node, "canaries_later").is_empty() {
                windows[slot] &= !AWAITS_NO_CANARY;
            }
        }
    }
    None
}

fn list<'a>(node: &'a Known, name: &str) -> &'a [Value] {
    node.fields.get(name).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn patterns(node: &Known) -> impl Iterator<Item = Pattern> {
    let lists = CHECKS.iter().filter(|check| check.text("x-value") == Some("PATTERN"));
    let listed = lists.flat_map(|check| list(node, check.name)).filter_map(Value::as_str);
    let counted = node.fields.get("counts").and_then(Value::as_object).into_iter().flat_map(|counts| counts.keys());
    listed.chain(counted.map(String::as_str)).flat_map(Pattern::parse)
}

/// The patterns that name a canary or a field which no start node of their window has.
fn unknown_names(graph: &Graph, nodes: &[Option<Known>]) -> Vec<Problem> {
    let is_start = |node: &&Known| node.action.name == CAPTURE && node.text("phase") != Some("end");
    let all_starts: Vec<_> = nodes.iter().flatten().filter(is_start).collect();
    let problem = |node: &Known| {
        patterns(node).next()?;
        let is_its_own = |start: &&&Known| start.text("id").zip(node.text("id")).is_none_or(|(a, b)| a == b);
        let starts: Vec<_> = all_starts.iter().filter(is_its_own).collect();
        let lacks = |fields: &[&str], name: &str| {
            let has = |start: &Known, field: &str| {
                let is_key = start.fields.get(field).is_some_and(|names| names.get(name).is_some());
                is_key || start.is_pending(field) || list(start, field).iter().any(|it| it == name)
            };
            !starts.is_empty() && !starts.iter().any(|start| fields.iter().any(|field| has(start, field)))
        };
        patterns(node).find_map(|pattern| {
            let follows_typing = starts.iter().any(|start| start.fields.get("typed").is_some_and(|it| *it != false));
            for name in pattern.canaries().filter(|name| lacks(&["canaries", "canaries_env", "canaries_later"], name)) {
                if !is_typed(name) {
                    return Some(
                        "a pattern names a canary that its window lacks. Add it to canaries in the start node",
                    );
                } else if !follows_typing {
                    return Some("a pattern names a typed value. Add \"typed\": true to the start node of its window");
                }
            }
            let lacks_a_field = pattern.fields().any(|path| lacks(&["body_json_fields"], path));
            lacks_a_field.then_some("a pattern names a field that its window lacks. Add it to body_json_fields there")
        })
    };
    let asserts = nodes.iter().zip(&graph.ids).filter_map(|(node, id)| Some((node.as_ref()?, id)));
    asserts.filter_map(|(node, id)| Some(Problem::at(id, problem(node)?))).collect()
}

/// The end nodes that give other canaries than the start node of their window names in `canaries_later`.
fn unpaired_canaries(graph: &Graph, nodes: &[Option<Known>]) -> Vec<Problem> {
    let captures = || {
        nodes
            .iter()
            .zip(&graph.ids)
            .filter_map(|(node, id)| Some((node.as_ref().filter(|it| it.action.name == CAPTURE)?, id)))
    };
    let mut awaited = HashMap::<_, Vec<_>>::new();
    for (start, _) in captures().filter(|(node, _)| node.text("phase") != Some("end")) {
        let names = (!start.is_pending("canaries_later")).then(|| BTreeSet::from_iter(start.texts("canaries_later")));
        awaited.entry(start.text("id")).or_default().push(names);
    }
    let mut problems = Vec::new();
    for (end, id) in captures().filter(|(node, _)| node.text("phase") == Some("end") && !awaited.contains_key(&None)) {
        let Some(starts) = awaited.get(&end.text("id")) else { continue };
        let given = end.fields.get("canaries").and_then(Value::as_object).into_iter().flat_map(|it| it.keys());
        let given = BTreeSet::from_iter(given.map(String::as_str));
        // The names of values that wait for a template are not among the fields yet.
        let fits =
            |names: &BTreeSet<_>| if end.is_pending("canaries") { given.len() < names.len() } else { given == *names };
        if !starts.iter().any(|names| names.as_ref().is_none_or(fits)) {
            let cause =
                "its canaries must give a value for each name in the canaries_later of its start node, and no other";
            problems.push(Problem::at(id, cause));
        }
    }
    problems
}

fn checks_types(node: &Known) -> bool {
    node.fields.contains_key("max_per_type")
        || patterns(node).any(|pattern| pattern.names_types())
        || ["required_types", "forbidden_types", "max_per_type"]
            .iter()
            .any(|name| node.is_pending(name) || !list(node, name).is_empty())
}

fn may_capture_type(node: &Known) -> bool {
    let type_field = node.text("type_field").unwrap_or("type");
    ["body_json_fields", "type_field", "type_fields", "protocols"].iter().any(|name| node.is_pending(name))
        || ["type_fields", "protocols"].iter().any(|name| node.text(name).is_some() || !list(node, name).is_empty())
        || list(node, "body_json_fields").iter().any(|field| field == type_field)
}
