//! The edges between nodes: none leads nowhere or back, and every node is reached.

use std::collections::HashMap;

use serde_json::Value;

use crate::recipe::Recipe;
use crate::recipe::problem::{Problem, nearest};

/// Each suggestion compares a name with every id, so only the first problems get one.
const MAX_SUGGESTIONS: usize = 20;

/// Nodes are numbered in the order of the document.
pub struct Graph<'a> {
    pub ids: Vec<&'a str>,
    pub numbers: HashMap<&'a str, usize>,
    pub edges: Vec<Vec<usize>>,
    /// The nodes of the main graph and of the teardown, each after all that lead to it.
    pub orders: [Vec<usize>; 2],
}

impl<'a> Graph<'a> {
    pub fn new(recipe: &'a Recipe, problems: &mut Vec<Problem>) -> Self {
        let ids: Vec<_> = recipe.nodes.keys().map(String::as_str).collect();
        let numbers: HashMap<_, _> = ids.iter().copied().zip(0..).collect();
        let mut suggestions = 0..MAX_SUGGESTIONS;
        let mut resolve = |field: &str, target: &Value| {
            let target = target.as_str().ok_or_else(|| format!("{field} must be the id of a node"))?;
            numbers.get(target).copied().ok_or_else(|| {
                let hint = suggestions.next().map(|_| nearest(target, ids.iter().copied())).unwrap_or_default();
                format!("{field} names the missing node {target:?}{hint}")
            })
        };

        let workflow = &recipe.root["workflow"];
        let entry = resolve("workflow.entry", &workflow["entry"]);
        let teardown = workflow.get("teardown").map(|target| resolve("workflow.teardown", target));
        let roots = [Some(entry), teardown];
        let broken_roots: Vec<_> = roots.iter().flatten().filter_map(|root| root.clone().err()).collect();

        let mut edges = vec![Vec::new(); ids.len()];
        for ((id, node), edges) in recipe.nodes.iter().zip(&mut edges) {
            let cases = node["cases"].as_object().into_iter().flatten().map(|(_, target)| ("a case", target));
            let plain = ["next", "default"].into_iter().filter_map(|field| Some((field, node.get(field)?)));
            for (field, target) in plain.chain(cases) {
                match resolve(field, target) {
                    Ok(number) => edges.push(number),
                    Err(cause) => problems.push(Problem::at(id, cause)),
                }
            }
        }

        let mut graph = Self { ids, numbers, edges, orders: Default::default() };
        graph.orders = roots.map(|root| root.and_then(Result::ok).map_or_else(Vec::new, |it| graph.walk(it, problems)));
        if broken_roots.is_empty() {
            problems.extend(graph.unreachable());
        }
        problems.extend(broken_roots.into_iter().map(Problem::general));
        graph
    }

    /// Depth first, on a stack of its own: a chain can be 10,000 nodes long.
    fn walk(&self, root: usize, problems: &mut Vec<Problem>) -> Vec<usize> {
        let (mut seen, mut finished) = (vec![false; self.ids.len()], vec![false; self.ids.len()]);
        let (mut stack, mut order) = (vec![(root, self.edges[root].iter())], Vec::new());
        seen[root] = true;
        while let Some((node, targets)) = stack.last_mut() {
            match targets.next() {
                Some(&target) if !seen[target] => {
                    seen[target] = true;
                    stack.push((target, self.edges[target].iter()));
                }
                Some(&target) if !finished[target] => {
                    let cause = format!("it leads back to {:?}, which makes a cycle", self.ids[target]);
                    problems.push(Problem::at(self.ids[*node], cause));
                }
                Some(_) => {}
                None => {
                    finished[*node] = true;
                    order.push(*node);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// For each node, whether it can run after this one. The teardown can follow any node of the main graph.
    pub fn nodes_after(&self, node: usize) -> Vec<bool> {
        let [main, teardown] = &self.orders;
        let (mut follows, mut waiting) = (vec![false; self.ids.len()], self.edges[node].clone());
        waiting.extend(teardown.first().filter(|_| main.contains(&node)));
        while let Some(next) = waiting.pop() {
            if !std::mem::replace(&mut follows[next], true) {
                waiting.extend(&self.edges[next]);
            }
        }
        follows
    }

    fn unreachable(&self) -> impl Iterator<Item = Problem> {
        let mut reached = vec![false; self.ids.len()];
        self.orders.iter().flatten().for_each(|&node| reached[node] = true);
        let left = self.ids.iter().zip(reached).filter(|(_, reached)| !reached);
        left.map(|(id, _)| Problem::at(id, "it is unreachable from entry and teardown. Link it, or remove it"))
    }
}
