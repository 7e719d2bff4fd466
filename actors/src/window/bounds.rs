//! The bounds on what a window may ask for.

use std::time::Duration;

use super::{Labels, WindowError};
use crate::Limits;
use crate::content::canary::{Refusal, Scrubber, check_all, read_variables};
use crate::content::{AUTO, protocol_names};
use crate::redact::sensitive_word_in;
use crate::window_spec::{MAX_FAST_FORWARD_MS, WindowSpec, canary_values, canonical_host};

pub const MAX_ID_CHARS: usize = 100;
const MAX_LIST_ENTRIES: usize = 20;
/// They come from the checks, which can name more than anyone would list by hand.
pub(super) const MAX_SEARCHED_TYPES: usize = 256;
pub(super) const MAX_ENTRY_CHARS: usize = 256;

impl Limits {
    pub(crate) fn max_duration_of(&self, spec: &WindowSpec) -> Duration {
        Duration::from_millis(spec.max_duration_ms.unwrap_or(self.default_max_duration_ms))
    }

    /// Refuses a window that is out of bounds. Nothing is clamped, and no environment variable is read.
    pub fn check(&self, spec: &WindowSpec) -> Result<(), WindowError> {
        check_canaries(spec)?;
        self.check_the_rest(spec).map_err(|error| match error {
            WindowError::Invalid { field, problem } => {
                refused((field, Scrubber::new(canary_values(spec)).scrub(&problem).into_owned()))
            }
            other => other,
        })
    }

    fn check_the_rest(&self, spec: &WindowSpec) -> Result<(), WindowError> {
        let is_id_char = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        if !(1..=MAX_ID_CHARS).contains(&spec.id.len()) || !spec.id.bytes().all(is_id_char) {
            return invalid("id", format!("must be 1 to {MAX_ID_CHARS} of A-Z, a-z, 0-9, '.', '_' and '-'"));
        }
        Labels::of(spec).check()?;
        check_list("url_includes", &spec.url_includes)?;
        check_list("url_excludes", &spec.url_excludes)?;
        check_list("methods", &spec.methods)?;
        check_list("body_json_fields", &spec.body_json_fields)?;
        check_list("type_fields", &spec.type_fields)?;
        check_list("protocols", &spec.protocols)?;
        check_list_of(MAX_SEARCHED_TYPES, "searched_types", &spec.searched_types)?;
        check_list("first_party_hosts", &spec.first_party_hosts)?;
        if let Some(index) = spec.first_party_hosts.iter().position(|host| canonical_host(host).is_none()) {
            let form = "such as api.shop.test, with no scheme, port or path";
            return invalid("first_party_hosts", format!("entry {} must be one host, {form}", index + 1));
        }
        if spec.url_includes.iter().any(|part| part.contains('#')) {
            return invalid("url_includes", "has a #, but a fragment is never sent; leave it out".into());
        }
        // `GET,POST` would match nothing, and so prove the absence of everything.
        if let Some(method) = spec.methods.iter().find(|method| !method.bytes().all(is_id_char)) {
            return invalid("methods", format!("has {method:?}, which is not one HTTP method; list each by itself"));
        }
        spec.body_json_fields.iter().try_for_each(|path| check_path("body_json_fields", path))?;
        spec.type_fields.iter().try_for_each(|path| check_path("type_fields", path))?;
        spec.protocols.iter().try_for_each(|name| check_protocol(name))?;
        if let Some(path) = spec.type_field.as_ref().filter(|path| !spec.body_json_fields.contains(path)) {
            return invalid(
                "type_field",
                format!("is {path:.MAX_ENTRY_CHARS$}, which must also be in body_json_fields"),
            );
        }
        if let Some(millis) = spec.fast_forward_ms.filter(|millis| *millis > MAX_FAST_FORWARD_MS) {
            return invalid("fast_forward_ms", format!("is {millis}; it must be 0 to {MAX_FAST_FORWARD_MS}"));
        }
        check_cap("max_requests", spec.max_requests, self.max_requests)?;
        check_cap("max_duration_ms", spec.max_duration_ms, self.max_duration_ms)
    }
}

/// Turns `canaries_env` into `canaries`, from the environment of this process.
pub fn resolve_canaries(mut spec: WindowSpec) -> Result<WindowSpec, WindowError> {
    check_canaries(&spec)?;
    let values = read_variables(&std::mem::take(&mut spec.canaries_env)).map_err(refused)?;
    spec.canaries.0.extend(values.0);
    check_canaries(&spec).map(|()| spec)
}

fn check_canaries(spec: &WindowSpec) -> Result<(), WindowError> {
    check_all(&spec.canaries, &spec.canaries_env, &spec.canaries_later, &spec.hidden_canaries).map_err(refused)
}

fn refused((field, problem): Refusal) -> WindowError {
    WindowError::Invalid { field, problem }
}

fn invalid(field: &'static str, problem: String) -> Result<(), WindowError> {
    Err(WindowError::Invalid { field, problem })
}

fn check_list(field: &'static str, entries: &[String]) -> Result<(), WindowError> {
    check_list_of(MAX_LIST_ENTRIES, field, entries)
}

fn check_list_of(limit: usize, field: &'static str, entries: &[String]) -> Result<(), WindowError> {
    if entries.len() > limit {
        return invalid(field, format!("has {} entries; the limit is {limit}", entries.len()));
    }
    match entries.iter().position(|entry| !(1..=MAX_ENTRY_CHARS).contains(&entry.chars().count())) {
        Some(index) => invalid(field, format!("entry {} must have 1 to {MAX_ENTRY_CHARS} characters", index + 1)),
        None => Ok(()),
    }
}

fn check_protocol(name: &str) -> Result<(), WindowError> {
    let known = protocol_names();
    if name == AUTO || known.contains(&name) {
        return Ok(());
    }
    invalid("protocols", format!("has {name:?}, which is not one of {}, or {AUTO} for all", known.join(", ")))
}

fn check_path(field: &'static str, path: &str) -> Result<(), WindowError> {
    let mut keys = path.strip_prefix('?').unwrap_or(path).split('.');
    let problem = match sensitive_word_in(path) {
        Some(word) => format!("which contains {word:?} and may hold a secret; choose another field"),
        None if keys.any(str::is_empty) || path.contains(['[', ',']) || path.trim() != path => {
            "which is not one dotted path such as req.coin, params.1, events.*.name or ?en".into()
        }
        None => return Ok(()),
    };
    invalid(field, format!("has {path:?}, {problem}"))
}

fn check_cap(field: &'static str, value: Option<u64>, limit: u64) -> Result<(), WindowError> {
    match value {
        Some(value) if !(1..=limit).contains(&value) => invalid(field, format!("is {value}; it must be 1 to {limit}")),
        _ => Ok(()),
    }
}
