//! The values that a model may have filled in by name, and may never see.

mod config;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::{env, fmt, io};

use netproof_actors::Scrubber;

use self::config::Mistake;
use crate::text_file::read_text;

const MAX_FILE_BYTES: u64 = 256 << 10;
const REDACTED: &str = "[redacted]";

#[derive(Debug, thiserror::Error)]
pub(crate) enum SecretsError {
    #[error("cannot read the secret config {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("cannot use the secret config {}: {mistake}", path.display())]
    Invalid { path: PathBuf, mistake: Mistake },
}

/// Why a secret is not filled.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum SecretRefusal {
    #[error("no secret is configured; the operator can name some with --secret-config")]
    NoneConfigured,
    #[error("no secret has that name; use one of: {}", known.join(", "))]
    Unknown { known: Vec<String> },
    #[error("the field's origin is not in `allowedOrigins` of the secret `{name}`")]
    FrameOrigin { name: String },
    #[error("the tab's origin is not in `allowedTopOrigins` of the secret `{name}`")]
    TopOrigin { name: String },
}

impl SecretRefusal {
    pub(crate) fn code(&self) -> &'static str {
        match self {
            Self::NoneConfigured | Self::Unknown { .. } => "SECRET_NOT_FOUND",
            Self::FrameOrigin { .. } | Self::TopOrigin { .. } => "SECRET_ORIGIN_BLOCKED",
        }
    }
}

struct Secret {
    name: String,
    value: String,
    frame_origins: Vec<String>,
    top_origins: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Secrets {
    secrets: Vec<Secret>,
    scrubber: Scrubber,
    allows_sensitive_artifacts: bool,
    may_be_edited: AtomicBool,
    /// These two are for all sessions, because a site can show one session what it was told in another.
    was_filled: AtomicBool,
    had_key_after_fill: AtomicBool,
}

impl fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Secrets").field("names", &self.names()).finish_non_exhaustive()
    }
}

impl Secrets {
    pub(crate) fn none() -> Self {
        Self::default()
    }

    /// Reads the config, and each value from the environment variable that it names.
    pub(crate) fn from_file(path: impl AsRef<Path>) -> Result<Self, SecretsError> {
        let path = path.as_ref();
        let text =
            read_text(path, MAX_FILE_BYTES).map_err(|cause| SecretsError::Unreadable { path: path.into(), cause })?;
        config::parse(&text, |name| env::var(name))
            .map_err(|mistake| SecretsError::Invalid { path: path.into(), mistake })
    }

    pub(crate) fn allows_sensitive_artifacts(&self) -> bool {
        self.allows_sensitive_artifacts
    }

    /// A key can copy a value to another field, or change one letter of it, and the rest would no longer be recognized.
    pub(crate) fn note_key(&self, key: &str, takes_lines: bool) {
        let is = |name: &str| name.eq_ignore_ascii_case(key);
        let only_moves_on = is("Tab") || is("Shift+Tab") || is("Escape") || is("Enter") && !takes_lines;
        self.may_be_edited.fetch_or(!only_moves_on && !self.secrets.is_empty(), SeqCst);
        self.had_key_after_fill.fetch_or(!only_moves_on && self.was_filled(), SeqCst);
    }

    pub(crate) fn note_fill(&self) {
        self.was_filled.store(true, SeqCst);
    }

    pub(crate) fn was_filled(&self) -> bool {
        self.was_filled.load(SeqCst)
    }

    /// Whether a key can have changed a value that was filled.
    pub(crate) fn had_key_after_fill(&self) -> bool {
        self.had_key_after_fill.load(SeqCst)
    }

    pub(crate) fn values(&self) -> Vec<String> {
        self.secrets.iter().map(|secret| secret.value.clone()).collect()
    }

    /// Whether a field may hold most of a value.
    pub(crate) fn may_be_edited(&self) -> bool {
        self.may_be_edited.load(SeqCst)
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.secrets.iter().map(|secret| secret.name.as_str()).collect()
    }

    /// Replaces every value. Values that overlap become one mark, so that no part of either is left.
    pub(crate) fn hide(&self, text: &str) -> String {
        let (mut hidden, mut done) = (String::with_capacity(text.len()), 0);
        for range in self.scrubber.ranges_in(text) {
            hidden.extend([&text[done..range.start], REDACTED]);
            done = range.end;
        }
        hidden + &text[done..]
    }

    /// The value to fill into a frame of `frame_origin`, in a tab of `top_origin`.
    pub(crate) fn value_for(&self, name: &str, frame_origin: &str, top_origin: &str) -> Result<&str, SecretRefusal> {
        let secret = self.secrets.iter().find(|secret| secret.name == name).ok_or_else(|| match &self.names()[..] {
            [] => SecretRefusal::NoneConfigured,
            names => SecretRefusal::Unknown { known: names.iter().map(ToString::to_string).collect() },
        })?;
        let is_among = |allowed: &[String], origin: &str| allowed.iter().any(|known| known == origin);
        if !is_among(&secret.frame_origins, frame_origin) {
            return Err(SecretRefusal::FrameOrigin { name: name.into() });
        }
        if !is_among(&secret.top_origins, top_origin) {
            return Err(SecretRefusal::TopOrigin { name: name.into() });
        }
        Ok(&secret.value)
    }
}
