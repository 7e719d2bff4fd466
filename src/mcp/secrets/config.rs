//! The file of `--secret-config`. A mistake quotes no text that could be a value pasted in the wrong place.

use std::env::VarError;

use netproof_actors::{ExtensionId, Scrubber};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde::de::IgnoredAny;
use url::{Position, Url};

use super::{Secret, Secrets};

const MAX_SECRETS: usize = 64;
const MAX_VALUE_BYTES: usize = 4096;

#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub(crate) struct Mistake {
    place: String,
    problem: String,
}

impl Mistake {
    fn at(place: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { place: place.into(), problem: problem.into() }
    }

    fn in_json(path: &str, error: &serde_json::Error) -> Self {
        let message = error.to_string();
        if !error.is_data() {
            return Self::at("it must be plain JSON, without comments", message);
        }
        let problem = match message.rsplit_once(", expected ") {
            Some((found, wanted)) if found.starts_with("invalid ") => format!("expected {wanted}"),
            _ => message,
        };
        Self::at(if path == "." { "at the top" } else { path }, problem)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with `secrets`")]
struct File {
    #[serde(rename = "contextId")]
    _label: Option<IgnoredAny>,
    #[serde(default)]
    allow_sensitive_artifacts: bool,
    secrets: Vec<SecretEntry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with `name`, `env` and `allowedOrigins`")]
struct SecretEntry {
    name: String,
    #[serde(rename = "version")]
    _label: Option<IgnoredAny>,
    env: String,
    allowed_origins: Vec<String>,
    allowed_top_origins: Option<Vec<String>>,
}

pub(super) fn parse(text: &str, variable: impl Fn(&str) -> Result<String, VarError>) -> Result<Secrets, Mistake> {
    let mut json = serde_json::Deserializer::from_str(text);
    let file: File = serde_path_to_error::deserialize(&mut json)
        .map_err(|error| Mistake::in_json(&error.path().to_string(), error.inner()))?;
    json.end().map_err(|error| Mistake::in_json(".", &error))?;
    if file.secrets.len() > MAX_SECRETS {
        return Err(Mistake::at("secrets", format!("list at most {MAX_SECRETS}")));
    }
    let mut secrets = Vec::<Secret>::new();
    for (index, entry) in file.secrets.into_iter().enumerate() {
        let place = |field| format!("secrets[{index}].{field}");
        if entry.name.is_empty() || secrets.iter().any(|earlier| earlier.name == entry.name) {
            return Err(Mistake::at(place("name"), "give each secret a name of its own"));
        }
        let frame_origins = origins(&entry.allowed_origins, &place("allowedOrigins"))?;
        let top_origins = match &entry.allowed_top_origins {
            Some(listed) => origins(listed, &place("allowedTopOrigins"))?,
            None => frame_origins.clone(),
        };
        let value = usable(variable(&entry.env))
            .map_err(|problem| Mistake::at(place("env"), format!("{} {problem}", describe(&entry.env))))?;
        secrets.push(Secret { name: entry.name, value, frame_origins, top_origins });
    }
    // A URL leaves a `%41` in a value as it is, and the scrubber then decodes that along with the URL's own escapes.
    let values = secrets.iter().map(|secret| secret.value.as_str());
    let scrubber =
        Scrubber::new(values.flat_map(|value| [value.into(), percent_decode_str(value).decode_utf8_lossy()]));
    Ok(Secrets { secrets, scrubber, allows_sensitive_artifacts: file.allow_sensitive_artifacts, ..Secrets::none() })
}

fn usable(value: Result<String, VarError>) -> Result<String, String> {
    let value = value.map_err(|error| match error {
        VarError::NotPresent => "is not set; set it where the server starts",
        VarError::NotUnicode(_) => "is not UTF-8",
    })?;
    if value.trim().is_empty() {
        return Err("is empty".into());
    }
    if value.len() > MAX_VALUE_BYTES {
        return Err(format!("is longer than the limit of {MAX_VALUE_BYTES} bytes"));
    }
    Ok(value)
}

/// Quotes a name only in its usual form. Anything else may be the value itself.
fn describe(variable: &str) -> String {
    let is_usual = variable.starts_with(|first: char| first.is_ascii_uppercase())
        && variable.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
    format!("the environment variable {}", if is_usual { variable } else { "that it names" })
}

fn origins(listed: &[String], place: &str) -> Result<Vec<String>, Mistake> {
    const ADVICE: &str = "write an origin such as https://shop.test or chrome-extension://ID, with no path or wildcard";
    if listed.is_empty() {
        return Err(Mistake::at(place, "list at least one origin"));
    }
    let each = listed.iter().enumerate();
    each.map(|(index, text)| origin(text).ok_or_else(|| Mistake::at(format!("{place}[{index}]"), ADVICE))).collect()
}

/// As a page's `origin` spells it.
fn origin(text: &str) -> Option<String> {
    let url = Url::parse(text).ok().filter(|_| !text.contains('*'))?;
    let origin = match url.scheme() {
        "http" | "https" => url.origin().ascii_serialization(),
        "chrome-extension" => format!("chrome-extension://{}", ExtensionId::parse(url.host_str()?)?.as_str()),
        _ => return None,
    };
    (url[..Position::AfterPort] == origin && matches!(&url[Position::BeforePath..], "" | "/")).then_some(origin)
}
