//! What a window is asked to record, and the bounds on that.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Limits;
use crate::request::{redact_filter, sensitive_word_in};
use crate::summary::DEFAULT_TYPE_FIELD;

const MAX_ID_CHARS: usize = 100;
const MAX_LIST_ENTRIES: usize = 20;
const MAX_ENTRY_CHARS: usize = 256;

/// What a window records. It reads from and writes to JSON under the names of its methods.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct WindowSpec {
    pub(crate) id: String,
    #[serde(default, alias = "urlIncludes")]
    pub(crate) url_includes: Vec<String>,
    #[serde(default, alias = "urlExcludes")]
    pub(crate) url_excludes: Vec<String>,
    #[serde(default)]
    pub(crate) methods: Vec<String>,
    #[serde(default, alias = "bodyJsonFields")]
    pub(crate) body_json_fields: Vec<String>,
    #[serde(default, alias = "typeField")]
    pub(crate) type_field: Option<String>,
    #[serde(default, alias = "maxRequests")]
    pub(crate) max_requests: Option<u64>,
    #[serde(default, alias = "maxDurationMs")]
    pub(crate) max_duration_ms: Option<u64>,
    #[serde(default, alias = "ignoreUnload")]
    pub(crate) ignore_unload: bool,
    /// The window over a whole run has a timeline, and a body that it cannot read is counted but is no gap.
    #[serde(skip)]
    pub(crate) spans_a_run: bool,
}

/// Why a window could not be started or ended. No open window is affected.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WindowError {
    /// A field is out of bounds.
    #[error("{field} {problem}")]
    Invalid {
        /// The field's name.
        field: &'static str,
        /// What is wrong with it, and what is accepted.
        problem: String,
    },
    /// The id is in use.
    #[error("a window with the id {id:?} is already open; end it first, or choose another id")]
    AlreadyOpen {
        /// The window's id.
        id: String,
    },
    /// Every slot of the device is in use.
    #[error("{limit} windows are already open on this device, which is the limit; end one first")]
    TooMany {
        /// The number of slots.
        limit: usize,
    },
    /// No window has the id.
    #[error("no window with the id {id:?} is open; start it first")]
    NotOpen {
        /// The id that was asked for.
        id: String,
    },
    /// The observer was closed, or the window had an internal fault.
    #[error("the window stopped before it could answer; the observer was closed, or had an internal fault")]
    Stopped,
}

fn strings(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}

impl WindowSpec {
    /// A window that records every request and no body field. The id is 1 to 100 of `A-Za-z0-9._-`.
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    /// The window's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Keeps only requests whose full URL contains one of these.
    pub fn url_includes(self, parts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { url_includes: strings(parts), ..self }
    }

    /// Leaves out requests whose full URL contains any of these.
    pub fn url_excludes(self, parts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { url_excludes: strings(parts), ..self }
    }

    /// Keeps only requests with one of these methods, in any letter case.
    pub fn methods(self, methods: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { methods: strings(methods), ..self }
    }

    /// The dotted paths to keep from JSON request bodies, such as `req.coin` or `params.1`.
    pub fn body_json_fields(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { body_json_fields: strings(paths), ..self }
    }

    /// The one of the body fields that names a request's type. The default is `type`.
    pub fn type_field(self, path: impl Into<String>) -> Self {
        Self { type_field: Some(path.into()), ..self }
    }

    /// Requests past this many are counted, not kept, and make the window `partial`.
    pub fn max_requests(self, count: u64) -> Self {
        Self { max_requests: Some(count), ..self }
    }

    /// After this long the window closes itself as `partial`.
    pub fn max_duration_ms(self, millis: u64) -> Self {
        Self { max_duration_ms: Some(millis), ..self }
    }

    /// Takes the requests that a document sends as it navigates away out of the claim.
    pub fn ignore_unload(self, ignore_unload: bool) -> Self {
        Self { ignore_unload, ..self }
    }

    pub(crate) fn type_path(&self) -> &str {
        self.type_field.as_deref().unwrap_or(DEFAULT_TYPE_FIELD)
    }
}

/// Filters can quote a secret URL, so they are shown as a summary shows them.
impl fmt::Debug for WindowSpec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("WindowSpec")
            .field("id", &self.id)
            .field("url_includes", &redacted(&self.url_includes))
            .field("url_excludes", &redacted(&self.url_excludes))
            .field("methods", &self.methods)
            .field("body_json_fields", &self.body_json_fields)
            .finish_non_exhaustive()
    }
}

pub fn redacted(filters: &[String]) -> Vec<String> {
    filters.iter().map(|filter| redact_filter(filter)).collect()
}

impl Limits {
    /// Refuses a window that is out of bounds. Nothing is clamped.
    pub fn check(&self, spec: &WindowSpec) -> Result<(), WindowError> {
        let is_id_char = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        if !(1..=MAX_ID_CHARS).contains(&spec.id.len()) || !spec.id.bytes().all(is_id_char) {
            return invalid("id", format!("must be 1 to {MAX_ID_CHARS} of A-Z, a-z, 0-9, '.', '_' and '-'"));
        }
        check_list("url_includes", &spec.url_includes)?;
        check_list("url_excludes", &spec.url_excludes)?;
        check_list("methods", &spec.methods)?;
        check_list("body_json_fields", &spec.body_json_fields)?;
        if spec.url_includes.iter().any(|part| part.contains('#')) {
            return invalid("url_includes", "has a #, but a fragment is never sent; leave it out".into());
        }
        // `GET,POST` would match nothing, and so prove the absence of everything.
        if let Some(method) = spec.methods.iter().find(|method| !method.bytes().all(is_id_char)) {
            return invalid("methods", format!("has {method:?}, which is not one HTTP method; list each by itself"));
        }
        spec.body_json_fields.iter().try_for_each(|path| check_path(path))?;
        if let Some(path) = spec.type_field.as_ref().filter(|path| !spec.body_json_fields.contains(path)) {
            return invalid(
                "type_field",
                format!("is {path:.MAX_ENTRY_CHARS$}, which must also be in body_json_fields"),
            );
        }
        check_cap("max_requests", spec.max_requests, self.max_requests)?;
        check_cap("max_duration_ms", spec.max_duration_ms, self.max_duration_ms)
    }
}

fn invalid(field: &'static str, problem: String) -> Result<(), WindowError> {
    Err(WindowError::Invalid { field, problem })
}

fn check_list(field: &'static str, entries: &[String]) -> Result<(), WindowError> {
    if entries.len() > MAX_LIST_ENTRIES {
        return invalid(field, format!("has {} entries; the limit is {MAX_LIST_ENTRIES}", entries.len()));
    }
    match entries.iter().position(|entry| !(1..=MAX_ENTRY_CHARS).contains(&entry.chars().count())) {
        Some(index) => invalid(field, format!("entry {} must have 1 to {MAX_ENTRY_CHARS} characters", index + 1)),
        None => Ok(()),
    }
}

fn check_path(path: &str) -> Result<(), WindowError> {
    let problem = match sensitive_word_in(path) {
        Some(word) => format!("which contains {word:?} and may hold a secret; choose another field"),
        None if path.split('.').any(str::is_empty) || path.contains(['[', ',']) || path.trim() != path => {
            "which is not one dotted path such as req.coin or params.1".into()
        }
        None => return Ok(()),
    };
    invalid("body_json_fields", format!("has {path:?}, {problem}"))
}

fn check_cap(field: &'static str, value: Option<u64>, limit: u64) -> Result<(), WindowError> {
    match value {
        Some(value) if !(1..=limit).contains(&value) => invalid(field, format!("is {value}; it must be 1 to {limit}")),
        _ => Ok(()),
    }
}
