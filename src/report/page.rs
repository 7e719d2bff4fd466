//! Filling the page's template.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::value::Serde;
use minijinja::{Environment, Value, context, escape_formatter};
use sha2::{Digest, Sha256};

use super::headline::{self, Headline};
use super::run_folder::{RunFolder, Step};
use super::timestamp;
use super::waterfall::{NodeSpan, Waterfall, node_spans, rows};
use crate::Summary;
use crate::assertion::{counts_by_type, describe_record};
use crate::text::{counted, printable};

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("filter.js");
/// A browser lays out only the chunks that are near the screen.
const ROWS_PER_CHUNK: usize = 100;

pub fn write_summary(summary: Summary, out: impl Write) -> io::Result<()> {
    let summary = Arc::new(summary);
    render(&summary.id, Headline::of_summary(&summary), std::slice::from_ref(&summary), &[], out)
}

pub fn write_run(run: &RunFolder, out: impl Write) -> io::Result<()> {
    render(run.title.as_deref().unwrap_or("Recipe run"), Headline::of_run(run), &run.windows, &run.steps, out)
}

fn render(
    title: &str,
    headline: Headline,
    windows: &[Arc<Summary>],
    steps: &[Step],
    out: impl Write,
) -> io::Result<()> {
    let nodes = windows.first().map(|first| node_spans(first)).unwrap_or_default();
    // A browser turns CRLF into LF before it checks the hash.
    let script = SCRIPT.replace("\r\n", "\n");
    let page = context! {
        title => title,
        headline => Value::from(Serde(&headline)),
        started => windows.first().and_then(|first| timestamp(first.started_at_epoch_ms)).map(|at| format!("{at:.0}")),
        windows => windows.iter().map(|summary| window(summary, &nodes)).collect::<Value>(),
        steps => Value::from(Serde(steps)),
        assertions => steps.iter().filter_map(assertion).collect::<Value>(),
        version => env!("CARGO_PKG_VERSION"),
        style => Value::from_safe_string(STYLE.into()),
        script_hash => Value::from_safe_string(BASE64_STANDARD.encode(Sha256::digest(&script))),
        script => Value::from_safe_string(script),
    };
    // The name's extension turns on escaping.
    let environment = environment();
    let template = environment.template_from_named_str("page.html", TEMPLATE);
    template.and_then(|template| template.render_captured_to(page, out).map(drop)).map_err(io::Error::other)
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

fn assertion(step: &Step) -> Option<Value> {
    let verdict = step.verdict.as_ref()?;
    let checks = verdict.checks.iter().map(|check| {
        let requests: Value = check.requests.iter().map(describe_record).collect();
        Value::from(vec![Value::from(Serde(check)), requests])
    });
    Some(context! {
        node => step.node_id.as_str(),
        window => verdict.id.as_str(),
        checks => checks.collect::<Value>(),
        not_covered => Value::from(Serde(verdict.not_covered_lines())),
    })
}

/// Each chunk of rows is made as the template comes to it, since all of them would take many times the summary's memory.
fn chunks(summary: &Arc<Summary>, length_ms: u64) -> Value {
    Value::make_object_iterable(summary.clone(), move |summary| {
        let mut records: Vec<_> = summary.requests.iter().chain(&summary.messages).collect();
        if !summary.messages.is_empty() {
            records.sort_by_key(|record| record.elapsed_ms);
        }
        Box::new((0..records.len()).step_by(ROWS_PER_CHUNK).map(move |start| {
            let chunk = &records[start..records.len().min(start + ROWS_PER_CHUNK)];
            Value::from(Serde(rows(chunk, summary.type_field(), length_ms)))
        }))
    })
}

fn window<'a>(summary: &'a Arc<Summary>, nodes: &[NodeSpan<'a>]) -> Value {
    let waterfall = Waterfall::new(summary, nodes);
    context! {
        id => summary.id.as_str(),
        status => summary.status.to_string(),
        total => summary.total_requests,
        has_rows => summary.requests.len() + summary.messages.len() > 0,
        dropped_messages => summary.dropped_messages,
        doubts => Value::from(Serde(headline::doubts(summary))),
        limits => Value::from(Serde(headline::limits(summary))),
        gaps => Value::from(Serde(&summary.gaps)),
        sockets => Value::from(Serde(&summary.sockets)),
        witness => Value::from(Serde(&summary.witness)),
        uninspectable => summary.uninspectable_body_requests,
        hosts => ranked(&summary.requests_by_host),
        types => ranked(&counts_by_type(summary)),
        chunks => chunks(summary, waterfall.length_ms),
        waterfall => Value::from(Serde(&waterfall)),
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
