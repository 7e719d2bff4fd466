//! A window's requests, nodes and gaps, placed on one time axis.

use serde::Serialize;

use crate::assertion::{delivery, has_failed};
use crate::text::counted;
use crate::{Record, Summary};

/// In percent of the axis. Narrower bands cannot be told apart, and a run can have 15,000.
const MIN_BAND_WIDTH: f64 = 0.2;
const MAX_TICKS: u64 = 6;

#[derive(Serialize)]
pub struct Waterfall<'a> {
    pub length_ms: u64,
    ticks: Vec<Stretch<'a>>,
    bands: Vec<Stretch<'a>>,
    gaps: Vec<Stretch<'a>>,
    has_nodes: bool,
}

/// A stretch of the axis, in percent.
#[derive(Serialize)]
struct Stretch<'a> {
    left: f64,
    width: f64,
    from_ms: u64,
    label: &'a str,
    failed: bool,
}

#[derive(Serialize)]
pub struct Row<'a> {
    record: &'a Record,
    bar: Stretch<'a>,
    types: String,
    has_failed: bool,
    /// That it was not sent and why, or that it is a repeat.
    delivery: Option<String>,
    /// What has no column, for the tooltip and the filter.
    details: String,
}

/// A node from its start to its end, in milliseconds since 1970.
pub struct NodeSpan<'a> {
    id: &'a str,
    from: u64,
    to: Option<u64>,
    failed: bool,
}

/// Nodes run one at a time, so an event that is not `running` ends the latest.
pub fn node_spans(summary: &Summary) -> Vec<NodeSpan<'_>> {
    let mut spans: Vec<NodeSpan> = Vec::new();
    for event in summary.node_events.iter().flatten() {
        let at = summary.started_at_epoch_ms.saturating_add(event.elapsed_ms);
        if let Some(open) = spans.last_mut().filter(|span| span.to.is_none()) {
            (open.to, open.failed) = (Some(at), event.status == "failed");
        }
        if event.status == "running" {
            spans.push(NodeSpan { id: &event.node_id, from: at, to: None, failed: false });
        }
    }
    spans
}

struct Axis(u64);

impl Axis {
    fn mark<'a>(&self, from_ms: u64, to_ms: u64) -> Stretch<'a> {
        let percent = |ms: u64| (ms.min(self.0) as f64 / self.0 as f64 * 10_000.0).round() / 100.0;
        let width = percent(to_ms.min(self.0).saturating_sub(from_ms));
        Stretch { left: percent(from_ms), width, from_ms, label: "", failed: false }
    }

    fn ticks<'a>(&self) -> Vec<Stretch<'a>> {
        let mut round = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
        let step = round.find(|step| self.0 / step < MAX_TICKS).unwrap_or(self.0);
        let ticks = (0..=self.0 / step).map(|count| self.mark(count * step, 0));
        // A label needs room to its right.
        ticks.filter(|tick| tick.left < 92.0).collect()
    }

    fn bands<'a>(&self, nodes: &[NodeSpan<'a>], origin: u64) -> Vec<Stretch<'a>> {
        let mut bands: Vec<Stretch> = Vec::new();
        let end = origin.saturating_add(self.0);
        for node in nodes.iter().filter(|node| node.from < end && node.to.is_none_or(|to| to >= origin)) {
            let stretch = self.mark(node.from.saturating_sub(origin), node.to.unwrap_or(end) - origin);
            let is_covered = |last: &Stretch| last.failed && stretch.left - last.left < MIN_BAND_WIDTH;
            if stretch.width >= MIN_BAND_WIDTH || (node.failed && !bands.last().is_some_and(is_covered)) {
                bands.push(Stretch { label: node.id, failed: node.failed, ..stretch });
            }
        }
        bands
    }

    fn row<'a>(&self, record: &'a Record, type_field: &str) -> Row<'a> {
        let end = record.duration_ms.map_or(record.elapsed_ms, |duration| record.elapsed_ms.saturating_add(duration));
        let failed = has_failed(record) || record.status.is_some_and(|status| status >= 400);
        let types: Vec<_> = record.types(type_field).into_iter().flatten().collect();
        let notes = [&record.target, &record.resource_type, &record.error, &record.source, &record.protocol];
        let unread =
            record.unread.iter().flat_map(|it| [("URL", &it.url), ("headers", &it.headers), ("body", &it.body)]);
        let unread = unread.filter_map(|(part, why)| Some(format!("{part} not read: {}", why.as_ref()?)));
        let size = record.bytes.map(|bytes| counted(bytes, "byte"));
        let fields = record.body.iter().chain(record.batch.iter().flatten()).flatten();
        let fields = fields.map(|(name, value)| format!("{name}={value}"));
        let details: Vec<_> = delivery(record)
            .into_iter()
            .chain(notes.into_iter().flatten().cloned())
            .chain(size)
            .chain(unread)
            .chain(fields)
            .collect();
        let bar = Stretch { failed, ..self.mark(record.elapsed_ms, end) };
        Row {
            record,
            bar,
            has_failed: has_failed(record),
            delivery: delivery(record),
            types: types.join(", "),
            details: details.join(" · "),
        }
    }
}

pub fn rows<'a>(records: &[&'a Record], type_field: &str, length_ms: u64) -> Vec<Row<'a>> {
    records.iter().map(|record| Axis(length_ms.max(1)).row(record, type_field)).collect()
}

impl<'a> Waterfall<'a> {
    pub fn new(summary: &'a Summary, nodes: &[NodeSpan<'a>]) -> Self {
        let stated = summary.ended_at_epoch_ms.saturating_sub(summary.started_at_epoch_ms);
        let length_ms =
            summary.requests.iter().chain(&summary.messages).map(|record| record.elapsed_ms).fold(stated, u64::max);
        let axis = Axis(length_ms.max(1));
        Self {
            length_ms,
            ticks: axis.ticks(),
            bands: axis.bands(nodes, summary.started_at_epoch_ms),
            gaps: summary.gaps.iter().map(|gap| axis.mark(gap.from_ms, gap.to_ms)).collect(),
            has_nodes: summary.requests.iter().any(|record| record.node.is_some()),
        }
    }
}
