//! Filling the page's template.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::value::Serde;
use minijinja::{Environment, Error, Value, context, escape_formatter};
use sha2::{Digest, Sha256};

use super::headline::{self, Headline};
use super::run_folder::{RunFolder, Step};
use super::timestamp;
use super::waterfall::{NodeSpan, Waterfall, node_spans};
use crate::Summary;
use crate::text::{counted, printable};

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("filter.js");

pub fn of_summary(summary: &Summary) -> Result<String, Error> {
    render(&summary.id, Headline::of_summary(summary), std::slice::from_ref(summary), &[])
}

pub fn of_run(run: &RunFolder) -> Result<String, Error> {
    render(run.title.as_deref().unwrap_or("Recipe run"), Headline::of_run(run), &run.windows, &run.steps)
}

fn render(title: &str, headline: Headline, windows: &[Summary], steps: &[Step]) -> Result<String, Error> {
    let nodes = windows.first().map(node_spans).unwrap_or_default();
    // A browser turns CRLF into LF before it checks the hash.
    let script = SCRIPT.replace("\r\n", "\n");
    let page = context! {
        title => title,
        headline => Value::from(Serde(&headline)),
        started => windows.first().and_then(|first| timestamp(first.started_at_epoch_ms)).map(|at| format!("{at:.0}")),
        windows => windows.iter().map(|summary| window(summary, &nodes)).collect::<Value>(),
        steps => Value::from(Serde(steps)),
        version => env!("CARGO_PKG_VERSION"),
        style => Value::from_safe_string(STYLE.into()),
        script_hash => Value::from_safe_string(BASE64_STANDARD.encode(Sha256::digest(&script))),
        script => Value::from_safe_string(script),
    };
    // The name's extension turns on escaping.
    environment().render_named_str("page.html", TEMPLATE, page)
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.add_filter("duration", duration);
    environment.add_filter("counted", |count: u64, noun: String| counted(count, &noun));
    // Escaping stops markup, but not the characters that hide or reorder text.
    environment.set_formatter(|out, state, value| match value.as_str() {
        Some(text) if !value.is_safe() => escape_formatter(out, state, &Value::from(printable(text))),
        _ => escape_formatter(out, state, value),
    });
    environment
}

fn window<'a>(summary: &'a Summary, nodes: &[NodeSpan<'a>]) -> Value {
    context! {
        id => summary.id.as_str(),
        status => summary.status.to_string(),
        total => summary.total_requests,
        doubts => Value::from(Serde(headline::doubts(summary))),
        limits => Value::from(Serde(headline::limits(summary))),
        gaps => Value::from(Serde(&summary.gaps)),
        sockets => Value::from(Serde(&summary.sockets)),
        witness => Value::from(Serde(&summary.witness)),
        uninspectable => summary.uninspectable_body_requests,
        hosts => ranked(&summary.requests_by_host),
        types => ranked(&summary.requests_by_type),
        waterfall => Value::from(Serde(Waterfall::new(summary, nodes))),
    }
}

fn ranked(counts: &BTreeMap<String, u64>) -> Value {
    let mut ranked: Vec<_> = counts.iter().collect();
    ranked.sort_by_key(|(_, count)| Reverse(**count));
    Value::from(Serde(ranked))
}

fn duration(ms: u64) -> String {
    match ms {
        0..1_000 => format!("{ms} ms"),
        _ => format!("{} s", (ms / 10) as f64 / 100.0),
    }
}
