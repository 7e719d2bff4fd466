//! Which bodies may be fetched, and whether what the browser then gives is what the server sent.

use base64::Engine;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{JournalError, ResponseBody, ResponseRecord};
use crate::cdp::BASE64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    Arriving,
    Finished,
    Failed,
}

/// What is known of a body without having it.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    is_text: bool,
    has_other_charset: bool,
    pub(super) declared: Option<u64>,
    /// The real size, where the headers settle it.
    known_size: Option<u64>,
    pub(super) counted: u64,
    pub(super) progress: Progress,
}

impl Transfer {
    pub const MAX_BYTES: u64 = 128 << 10;

    pub(super) fn new(content_type: &str, declared: Option<u64>, known_size: Option<u64>) -> Self {
        let content_type = content_type.to_ascii_lowercase();
        let mut parts = content_type.split([';', '\n']).map(str::trim);
        let is_text = parts.next().is_some_and(is_text);
        let mut charsets = parts.filter_map(|part| part.strip_prefix("charset="));
        let has_other_charset = charsets.any(|name| !matches!(name.trim_matches('"'), "utf-8" | "utf8"));
        Self { is_text, has_other_charset, declared, known_size, counted: 0, progress: Progress::Arriving }
    }

    pub fn is_over(&self) -> bool {
        self.progress != Progress::Arriving
    }

    pub fn check_headers(&self, allow_undeclared_length: bool) -> Result<(), JournalError> {
        match self.declared {
            _ if !self.is_text => Err(JournalError::NotText),
            None if !allow_undeclared_length => Err(JournalError::UndeclaredLength),
            Some(declared) if declared > Self::MAX_BYTES => Err(JournalError::DeclaredTooLarge),
            _ => Ok(()),
        }
    }

    /// The size of a body that is safe to fetch.
    pub fn size(&self) -> Result<u64, JournalError> {
        match (self.progress, self.counted) {
            (_, counted) if counted > Self::MAX_BYTES => Err(JournalError::TooLarge),
            // Nothing is counted of a body that the page read as a blob, however far it inflated.
            (Progress::Finished, 0) => self.known_size.ok_or(JournalError::Unavailable),
            (Progress::Finished, counted) => Ok(counted),
            _ => Err(JournalError::Unavailable),
        }
    }

    /// Checks a reply to `Network.getResponseBody`.
    ///
    /// What the browser's durable store lacks, the page answers from its own buffer, as text that it has decoded. That
    /// nearly always changes the size. The exceptions are a replacement character and a multi-byte charset.
    pub fn body(&self, record: ResponseRecord, reply: &Value) -> Result<ResponseBody, JournalError> {
        let text = reply["body"].as_str().ok_or(JournalError::Unavailable)?;
        let bytes = if reply["base64Encoded"] == true {
            BASE64.decode(text).map_err(|_| JournalError::Unavailable)?
        } else if text.contains(char::REPLACEMENT_CHARACTER) || self.has_other_charset && !text.is_ascii() {
            return Err(JournalError::Unavailable);
        } else {
            text.into()
        };
        let size = self.size()?;
        if bytes.len() as u64 != size {
            return Err(JournalError::Unavailable);
        }
        let sha256 = Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        let body = String::from_utf8(bytes).map_err(|_| JournalError::NotUtf8)?;
        Ok(ResponseBody { record, body, bytes: size, sha256 })
    }
}

fn is_text(essence: &str) -> bool {
    match essence.split_once('/') {
        Some(("text", _) | ("application", "json" | "xml" | "javascript" | "x-www-form-urlencoded")) => true,
        Some(("application", subtype)) => subtype.ends_with("+json") || subtype.ends_with("+xml"),
        _ => false,
    }
}
