//! What a summary claims, and its reasons for doubt.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TypedField;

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
    /// The types that were also searched for as whole values, in every format.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub searched_types: Vec<String>,
    /// Whether the records to third parties and in known protocols have the names of their fields.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub field_names: bool,
    /// The names of the canaries that the window was given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub canaries: Vec<String>,
    /// The fields that were typed into. Absent if the window did not follow what is typed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub typed: Option<Vec<TypedField>>,
    /// Whether the window had `origins`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub origins: bool,
    /// The window's `first_party_hosts`. Absent in an older summary, whose `thirdParty` goes by the frame that sent a request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_party_hosts: Option<Vec<String>>,
    /// Whether requests that a document sends as it navigates away are outside the claim.
    pub ignore_unload: bool,
    /// Whether the window was checked against the browser's network log.
    pub witnessed: bool,
    /// Whether a fresh tab went to its first page inside the window. Otherwise the window is about pages that loaded earlier.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub began_a_visit: bool,
    /// How far the pages' time was run forward before they were left. Absent if the visit was not finished in the window.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fast_forward_ms: Option<u64>,
    /// Why the visit could not be finished, though it was meant to be. Every absence is then unproven.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cut_short: Option<CutShort>,
    /// What this device cannot show.
    pub not_covered: Vec<String>,
    /// The `url_includes` that look like a glob or a regular expression, and that no request matched.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unmatched_globs: Vec<UnmatchedGlob>,
}

/// What kept a visit from being finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CutShort {
    /// Running the pages' time forward took too much real time.
    TimeLimit,
    /// A page or frame shared its process with a tab outside the visit, and so kept its real time.
    SharedProcess,
    /// The test had closed a tab, whose timers so never fired.
    TabClosed,
    /// The window was so near a cap that the pages' time ran for only a few seconds.
    WindowFull,
    /// The extension's worker could not be restarted.
    NoRestart,
    /// The extension's alarms kept setting new ones.
    EndlessAlarms,
    /// A page did not answer, or could not be left.
    #[serde(other)]
    Unresponsive,
}

/// An option that keeps requests out of a window's list. Match on it without a wildcard, so that no judge and no
/// report can overlook a new one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Narrowing<'a> {
    UrlIncludes(&'a [String]),
    UrlExcludes(&'a [String]),
    Methods(&'a [String]),
    IgnoreUnload,
}

impl Scope {
    /// The names of all canaries that were looked for: those given, and the fields whose values were followed.
    pub fn canary_names(&self) -> impl Iterator<Item = &str> {
        let followed = self.typed.iter().flatten().filter(|field| field.not_followed.is_none());
        self.canaries.iter().chain(followed.map(|field| &field.name)).map(String::as_str)
    }

    /// The options in use that keep requests out of the list.
    #[doc(hidden)]
    pub fn narrowings(&self) -> Vec<Narrowing<'_>> {
        // Every field is named, so a new one does not compile until it is put on one side or the other.
        let Self {
            url_includes,
            url_excludes,
            methods,
            ignore_unload,
            device: _,
            browser: _,
            type_field: _,
            type_fields: _,
            protocols: _,
            searched_types: _,
            field_names: _,
            canaries: _,
            typed: _,
            origins: _,
            first_party_hosts: _,
            witnessed: _,
            began_a_visit: _,
            fast_forward_ms: _,
            cut_short: _,
            not_covered: _,
            unmatched_globs: _,
        } = self;
        let all = [
            (!url_includes.is_empty()).then_some(Narrowing::UrlIncludes(url_includes)),
            (!url_excludes.is_empty()).then_some(Narrowing::UrlExcludes(url_excludes)),
            (!methods.is_empty()).then_some(Narrowing::Methods(methods)),
            ignore_unload.then_some(Narrowing::IgnoreUnload),
        ];
        all.into_iter().flatten().collect()
    }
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

impl fmt::Display for GapReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
