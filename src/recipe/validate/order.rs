//! A template can read only a node that has run. One is refused only if no path puts that node before it.

use super::graph::Graph;
use crate::recipe::problem::Problem;
use crate::recipe::{Recipe, template};
use crate::run::ROUTING_FIELDS;

pub fn check(recipe: &Recipe, graph: &Graph, problems: &mut Vec<Problem>) {
    // For each node that is read, the nodes that read it.
    let mut readers = vec![Vec::new(); graph.ids.len()];
    for (number, (id, node)) in recipe.nodes.iter().enumerate() {
        let fields =
            node.as_object().into_iter().flatten().filter(|(name, _)| !ROUTING_FIELDS.contains(&name.as_str()));
        for source in fields.flat_map(|(_, value)| template::sources(value)) {
            match graph.numbers.get(source) {
                Some(&read) if readers[read].last() != Some(&number) => readers[read].push(number),
                Some(_) => {}
                None => problems.push(Problem::at(id, format!("a template reads the missing node {source:?}"))),
            }
        }
    }
    for (source, readers) in readers.iter().enumerate().filter(|(_, readers)| !readers.is_empty()) {
        let follows = graph.nodes_after(source);
        for &reader in readers.iter().filter(|reader| !follows[**reader]) {
            let cause = format!("a template reads the output of {:?}, which has not run by then", graph.ids[source]);
            let remedy = "For a canary that is made later, use canaries_later";
            let is_canary = recipe.nodes[graph.ids[reader]].get("canaries").is_some();
            problems.push(Problem::at(graph.ids[reader], if is_canary { format!("{cause}. {remedy}") } else { cause }));
        }
    }
}
