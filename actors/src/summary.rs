//! The summary of a window, as it is written to a file.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The format that this version writes, and the newest that it reads.
pub const SCHEMA_VERSION: u32 = 1;
/// The key in `requestsByType` of a request that has no type.
pub const UNKNOWN_TYPE: &str = "unknown";
/// The body field that names a request's type, unless a window chooses another.
pub const DEFAULT_TYPE_FIELD: &str = "type";
/// The values of a record's `resourceType`.
pub const RESOURCE_TYPES: &[&str] = &[
    "fetch",
    "xhr",
    "document",
    "script",
    "image",
    "stylesheet",
    "font",
    "preflight",
    "ping",
    "media",
    "texttrack",
    "prefetch",
    "eventsource",
    "websocket",
    "manifest",
    "signedexchange",
    "cspviolationreport",
    "fedcm",
    "other",
];
/// The values of a record's `target`.
pub const TARGETS: &[&str] =
    &["page", "frame", "worker", "shared_worker", "service_worker", "offscreen", "app", "other"];
/// The values of a record's `initiator`.
pub const INITIATORS: &[&str] = &["extension", "content_script", "page", "app", "metro"];
/// Why a socket message is unread that may never have been sent. Its record stands for any number of them.
pub const SOCKET_OPEN_AT_UNLOAD: &str = "what an unloading page may have sent on its open socket";

/// The requests of one window, and whether the list is whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Summary {
    /// The version of this format.
    pub schema_version: u32,
    /// The window's id.
    pub id: String,
    /// Whether the list is whole.
    pub status: Status,
    /// When the window started, in milliseconds since 1970.
    pub started_at_epoch_ms: u64,
    /// When the window ended, in milliseconds since 1970.
    pub ended_at_epoch_ms: u64,
    /// The window's duration cap.
    pub max_duration_ms: u64,
    /// How often a target was lost during the window.
    pub reconnects: u64,
    /// Matching requests that a cap refused.
    pub dropped_requests: u64,
    /// Why nothing was observed.
    pub unavailable_reasons: Vec<String>,
    /// For each kind of gap, what happened and what to do about it.
    pub coverage_gap_reasons: Vec<String>,
    /// Requests whose wanted body fields could not be read or kept.
    pub uninspectable_body_requests: u64,
    /// The body fields that the window asked for.
    pub projected_body_fields: Vec<String>,
    /// The number of records.
    pub total_requests: u64,
    /// Records by HTTP method.
    pub requests_by_method: BTreeMap<String, u64>,
    /// Records by host.
    pub requests_by_host: BTreeMap<String, u64>,
    /// Records by the value of the type field. Each element of a batch counts.
    pub requests_by_type: BTreeMap<String, u64>,
    /// The records, oldest first.
    pub requests: Vec<Record>,
    /// What was sent on WebSockets, with the method `WS`, oldest first. Only in a window that reads content.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Record>,
    /// Socket messages that a cap refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dropped_messages: Option<u64>,
    /// Requests that had a body but no type. Absent in the summaries of other hosts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub untyped_body_requests: Option<u64>,
    /// The reasons why the list may not be whole, with their times.
    #[serde(default)]
    pub gaps: Vec<Gap>,
    /// The WebSockets that sent in the window.
    #[serde(default)]
    pub sockets: Vec<Socket>,
    /// The exact claim. Absent in the summaries of other hosts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    /// The check against the browser's network log, if the witness was on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub witness: Option<Witness>,
    /// The recipe nodes of a run, on the same time axis as the requests. Only in a run summary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node_events: Option<Vec<NodeEvent>>,
    /// Node events that did not fit. They are the last of the run, and the records of their nodes have no `node`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dropped_node_events: Option<u64>,
}

impl Summary {
    /// The body field that names a request's type.
    pub fn type_field(&self) -> &str {
        self.scope.as_ref().map_or(DEFAULT_TYPE_FIELD, |scope| &scope.type_field)
    }
}

/// Whether a summary's list of requests is whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// Owned targets were observed from start to end, and there is no gap.
    Complete,
    /// What is listed happened. What is not listed may have.
    Partial,
    /// Nothing was observed.
    Unavailable,
}

/// One attempt at an HTTP request, redacted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Record {
    /// Milliseconds from the start of the window.
    pub elapsed_ms: u64,
    /// The host, without its port.
    pub host: String,
    /// The path, with secret-shaped segments replaced.
    pub path: String,
    /// The HTTP method.
    pub method: String,
    /// The wanted body fields that the request had.
    #[serde(default, deserialize_with = "without_spare_room", skip_serializing_if = "Option::is_none")]
    pub body: Option<Map<String, Value>>,
    /// In place of `body` when the body is a JSON array: the wanted fields of each element.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch: Option<Vec<Map<String, Value>>>,
    /// The types of all its elements, in order. Absent unless the window has `type_fields` or `protocols`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub types: Option<Vec<String>>,
    /// For a batch, the same types by element. If there is a `batch` too, the two have the same elements.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub element_types: Option<Vec<Vec<String>>>,
    /// The protocol whose shape it has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub protocol: Option<String>,
    /// The window's canaries that it holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub canaries: Vec<CanaryHit>,
    /// The parts that the window wanted and could not read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unread: Option<Box<Unread>>,
    /// Paths at which it has the last key of a type path, and which the window did not read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unread_type_paths: Vec<String>,
    /// Which of `query` and `body` it had. Only in a window that reads content.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub carries: Vec<String>,
    /// Whether it went to another site than that of the page that sent it. Only in a window that reads content.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub third_party: Option<bool>,
    /// The size of a socket message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// How many equal socket messages in a row it stands for, if more than one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    /// The kind of target that made the request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// Which of the window's targets made it, counted from 1. It tells two tabs or two workers apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target_number: Option<u32>,
    /// Whose code made the request: `extension`, `content_script` or `page`. On React Native it is `app`, or `metro` for
    /// a call to the development server. Absent if that is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub initiator: Option<String>,
    /// What the browser used the request for, such as `fetch` or `document`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource_type: Option<String>,
    /// The HTTP status of the response.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// Absent if the request had not finished.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// Why the request failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Whether the request went to the network. Absent if that is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent: Option<bool>,
    /// What answered a request that was not sent: `cache`, `service_worker`, `browser` for a redirect that the browser
    /// made up, or `interception` for a driver's mock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub served_by: Option<String>,
    /// Why the browser refused to send the request, such as `csp`, `mixed_content` or `client`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocked: Option<String>,
    /// The index of the record that this one repeats, as a resend or as a service worker passing a request on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeat_of: Option<u64>,
    /// `http`, `https`, `ws` or `wss`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scheme: Option<String>,
    /// The port, also if the URL left it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    /// The size of the request's body on the wire.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request_bytes: Option<u64>,
    /// The size of the response on the wire, with its headers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub response_bytes: Option<u64>,
    /// `witness`, if only the browser's network log had the request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The recipe node that was running. Only in a run summary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
}

impl Record {
    /// The request's types, or those of each element of a batch. `None` stands for one without a type.
    pub fn types(&self, type_field: &str) -> Vec<Option<String>> {
        let or_none = |names: &Vec<String>| match names.is_empty() {
            true => vec![None],
            false => names.iter().cloned().map(Some).collect(),
        };
        match (&self.element_types, &self.types) {
            (Some(elements), _) if !elements.is_empty() => return elements.iter().flat_map(or_none).collect(),
            (_, Some(names)) => return or_none(names),
            _ => {}
        }
        let type_of = |fields: &Map<String, Value>| match fields.get(type_field)? {
            Value::Null => None,
            Value::String(name) => Some(name.clone()),
            other => Some(other.to_string()),
        };
        match &self.batch {
            Some(batch) if !batch.is_empty() => batch.iter().map(type_of).collect(),
            _ => vec![self.body.as_ref().and_then(type_of)],
        }
    }
}

/// Where a message holds a canary, and in what form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CanaryHit {
    /// The canary's name.
    pub name: String,
    /// `host`, `path`, `query`, `header`, `cookie`, `referrer` or `body`. A socket message is all `body`.
    #[serde(rename = "in")]
    pub place: String,
    /// `plain`, or the encodings from the inside out, such as `sha256` or `base64+percent`.
    #[serde(rename = "as")]
    pub form: String,
    /// The index of the element of a batch. Absent if it is in no one element, and then it counts for each.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub element: Option<u64>,
}

/// Why parts of a message were not read, each in a few words such as `a streamed upload`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Unread {
    /// Its URL, or the query in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Its headers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub headers: Option<String>,
    /// Its body, or the payload of a socket message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}

/// Why a part that was searched for canaries gave no type or field.
pub const UNKNOWN_TEXT: &str = "text in no known form";
/// See [`UNKNOWN_TEXT`].
pub const UNKNOWN_VALUE: &str = "a file or a string in no known form on a type path";
/// See [`UNKNOWN_TEXT`].
pub const UNSAFE_VALUE: &str = "a wanted value that is an object, a list, repeated, too long or secret-shaped";
/// A host, path, method, field or type held a canary and was redacted. See [`UNKNOWN_TEXT`].
pub const HIDDEN_VALUE: &str = "a value that holds a canary";

impl Unread {
    /// The parts that may hold any canary, each with its reason. The other parts were searched in full, and are unread
    /// only for types and fields. The headers matter to nothing but canaries.
    pub fn unsearched(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let parts = [("url", &self.url), ("headers", &self.headers), ("body", &self.body)];
        let unread = parts.into_iter().filter_map(|(part, why)| Some((part, why.as_deref()?)));
        unread.filter(|(_, why)| ![UNKNOWN_TEXT, UNKNOWN_VALUE, UNSAFE_VALUE, HIDDEN_VALUE].contains(why))
    }
}

/// A reason why a summary may not be whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Gap {
    /// What kind of gap it is.
    pub reason: GapReason,
    /// The kind of target concerned, unless it was the whole device or the window itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// When it opened, in milliseconds from the start of the window.
    pub from_ms: u64,
    /// When it ended, in milliseconds from the start of the window.
    pub to_ms: u64,
}

/// The kinds of gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GapReason {
    /// A target crashed, stopped or rotated, or the connection dropped.
    TargetLost,
    /// A target refused or did not answer at the start or the end.
    TargetUnresponsive,
    /// Events were dropped or could not be read.
    EventsLost,
    /// The request cap was passed.
    MaxRequests,
    /// The size cap was passed.
    MaxBytes,
    /// The duration cap was passed.
    MaxDuration,
    /// Wanted body fields could not be read or kept.
    BodyUninspectable,
    /// A tab, frame or offscreen document closed in order.
    TargetClosed,
    /// A new target may have run before it was observed.
    TargetLate,
    /// A document navigated away.
    DocumentUnloaded,
    /// Something started that Chromium does not report, such as a download.
    UnreportedRequest,
    /// A kind that a later version wrote.
    #[serde(other)]
    Unknown,
}

/// A WebSocket that sent messages in the window.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Socket {
    /// Null if the socket opened before collection began.
    pub host: Option<String>,
    /// How many messages it sent.
    pub messages_sent: u64,
}

/// What a summary makes its claim about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Scope {
    /// `browser`, `extension`, `mobile` or `feed`.
    pub device: String,
    /// The browser's product and version, such as `Chrome/156.0.8078.73`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub browser: Option<String>,
    /// The window's `url_includes`, redacted.
    pub url_includes: Vec<String>,
    /// The window's `url_excludes`, redacted.
    pub url_excludes: Vec<String>,
    /// The window's `methods`.
    pub methods: Vec<String>,
    /// The body field that names a request's type.
    pub type_field: String,
    /// Every path at which types were read, from `type_fields` and `protocols`. Absent if the window had neither.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub type_fields: Vec<String>,
    /// The protocols whose types were read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub protocols: Vec<String>,
    /// The names of the canaries that were looked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub canaries: Vec<String>,
    /// Whether requests that a document sends as it navigates away are outside the claim.
    pub ignore_unload: bool,
    /// Whether the window was checked against the browser's network log.
    pub witnessed: bool,
    /// What this device cannot show.
    pub not_covered: Vec<String>,
    /// The `url_includes` that look like a glob or a regular expression, and that no request matched.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unmatched_globs: Vec<UnmatchedGlob>,
}

/// A filter that was probably meant as a pattern. Filters are plain text, so the requests that it meant are not listed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct UnmatchedGlob {
    /// The filter, redacted.
    pub filter: String,
    /// The plain text to use in its place, redacted. Empty if the filter has none.
    pub substring: String,
}

/// What the check against the browser's network log found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Witness {
    /// Owned requests that the log held during the window.
    pub checked: u64,
    /// Records that only the log had.
    pub added: u64,
    /// The parts of the window that the log does not cover.
    pub blind_intervals: Vec<BlindInterval>,
}

/// A part of a window that the browser's network log does not cover.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct BlindInterval {
    /// When it began, in milliseconds from the start of the window.
    pub from_ms: u64,
    /// When it ended, in milliseconds from the start of the window.
    pub to_ms: u64,
    /// Why the log is missing there.
    pub reason: String,
}

/// A recipe node starting or ending.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct NodeEvent {
    /// The node's action.
    pub action: String,
    /// Milliseconds from the start of the window.
    pub elapsed_ms: u64,
    /// The node's id.
    pub node_id: String,
    /// `running`, `passed` or `failed`.
    pub status: String,
}

/// The count maps that a list of records gives.
#[derive(Debug, Default)]
pub struct Counts {
    pub by_method: BTreeMap<String, u64>,
    pub by_host: BTreeMap<String, u64>,
    pub by_type: BTreeMap<String, u64>,
}

impl Counts {
    pub fn of(records: &[Record], type_field: &str) -> Self {
        let mut counts = Self::default();
        for record in records {
            *counts.by_method.entry(record.method.clone()).or_default() += 1;
            *counts.by_host.entry(record.host.clone()).or_default() += 1;
            for name in record.types(type_field) {
                *counts.by_type.entry(name.unwrap_or_else(|| UNKNOWN_TYPE.into())).or_default() += 1;
            }
        }
        counts
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for GapReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A map that grew as it was read has room for more fields, which adds up over many records.
fn without_spare_room<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<Map<String, Value>>, D::Error> {
    Ok(Option::<Map<String, Value>>::deserialize(input)?.map(|grown| {
        let mut exact = Map::with_capacity(grown.len());
        grown.into_iter().for_each(|(name, value)| drop(exact.insert(name, value)));
        exact
    }))
}
