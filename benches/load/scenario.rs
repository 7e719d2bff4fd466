//! A scenario file. `config/load/README.md` explains its keys.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::Path;

use netproof::WindowSpec;
use serde::Deserialize;

use crate::targets::Targets;
use crate::text_file::read_text;

/// A device's requests take turns on this many paths, one for each window that it can have.
pub const LANES: u64 = 16;
const MAX_FILE_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    Feed,
    WebSocket,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    pub transport: Transport,
    pub devices: u64,
    pub windows: u64,
    pub disjoint_windows: bool,
    pub requests: u64,
    pub rate: Option<f64>,
    pub overload: Option<f64>,
    pub burst: u64,
    pub body_bytes: Vec<usize>,
    pub path_bytes: usize,
    pub unfinished_percent: u64,
    pub target_losses: u64,
    pub probe_edges: bool,
    pub targets: Targets,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            transport: Transport::WebSocket,
            devices: 1,
            windows: 1,
            disjoint_windows: false,
            requests: 100_000,
            rate: None,
            overload: None,
            burst: 1,
            body_bytes: vec![90],
            path_bytes: 16,
            unfinished_percent: 0,
            target_losses: 0,
            probe_edges: false,
            targets: Targets::default(),
        }
    }
}

impl Scenario {
    pub fn read(path: &Path) -> Result<Self, String> {
        let read = || {
            let text = read_text(path, MAX_FILE_BYTES).map_err(|error| error.to_string())?;
            let scenario: Self = toml::from_str(&text).map_err(|error| error.to_string())?;
            scenario.check().map(|()| scenario)
        };
        read().map_err(|why| format!("{}: {}\nThe keys are in config/load/README.md.", path.display(), why.trim_end()))
    }

    fn check(&self) -> Result<(), String> {
        within("devices", self.devices, 1..=256)?;
        within("windows", self.windows, u64::from(self.requests > 0)..=LANES)?;
        within("requests", self.requests, 0..=1_000_000_000)?;
        self.rate.map_or(Ok(()), |rate| within("rate", rate, 1.0..=1e9))?;
        self.overload.map_or(Ok(()), |times| within("overload", times, 1.0..=1e3))?;
        within("burst", self.burst, 1..=1_000_000)?;
        within("the number of body_bytes", self.body_bytes.len(), 1..=64)?;
        self.body_bytes.iter().try_for_each(|bytes| within("an entry of body_bytes", *bytes, 64..=1 << 20))?;
        within("path_bytes", self.path_bytes, 16..=4_096)?;
        within("unfinished_percent", self.unfinished_percent, 0..=100)?;
        within("target_losses", self.target_losses, 0..=(self.requests / 2).min(1_000))?;
        let (targets, is_paced) = (&self.targets, self.rate.is_some() || self.overload.is_some());
        let conflicts = [
            (self.rate.is_some() && self.overload.is_some(), "rate and overload both set the pace; keep one"),
            (self.burst > 1 && !is_paced, "burst needs a pace; set rate or overload"),
            (self.overload.is_some() && self.requests == 0, "overload needs requests; set some"),
            (self.probe_edges && self.windows == LANES, "probe_edges needs a free slot; set windows to 15 or fewer"),
            (targets.min_overload.is_some() && self.overload.is_none(), "targets.min_overload needs overload"),
            (targets.max_edge_ms.is_some() && !self.probe_edges, "targets.max_edge_ms needs probe_edges = true"),
        ];
        conflicts.into_iter().find(|(applies, _)| *applies).map_or(Ok(()), |(_, why)| Err(why.into()))
    }

    /// A shorter and slower version, for a quick look or a debug build.
    pub fn scaled(self, scale: f64) -> Self {
        let requests = (self.requests as f64 * scale).ceil() as u64;
        Self {
            requests,
            rate: self.rate.map(|rate| rate * scale),
            burst: (self.burst as f64 * scale).ceil() as u64,
            target_losses: self.target_losses.min(requests / 2),
            ..self
        }
    }

    pub fn window(&self, index: u64) -> WindowSpec {
        let window = WindowSpec::new(format!("w{index}"))
            .body_json_fields(["type", "req.coin"])
            .max_requests(10_000)
            .max_duration_ms(3_600_000);
        let lane = [format!("/lane/{index:02}/")];
        if self.disjoint_windows { window.url_includes(lane) } else { window.url_excludes(lane) }
    }

    /// How many of a device's first `sent` requests pass the filter of that window.
    pub fn matching(&self, index: u64, sent: u64) -> u64 {
        let in_lane = sent.saturating_sub(index).div_ceil(LANES);
        if self.disjoint_windows { in_lane } else { sent - in_lane }
    }
}

fn within<T: PartialOrd + Display>(key: &str, value: T, range: RangeInclusive<T>) -> Result<(), String> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(format!("{key} is {value}; it must be {} to {}", range.start(), range.end()))
}
