//! What a host gives a journal, and what it gets.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

const MAX_PAGE: usize = 50;

type Hide = dyn Fn(&str) -> String + Send + Sync;

/// How a journal records and reads.
#[derive(Clone, Default)]
#[must_use]
#[non_exhaustive]
pub struct JournalOptions {
    pub(crate) allow_undeclared_length: bool,
    hide: Option<Arc<Hide>>,
}

impl JournalOptions {
    /// Lets a body with no `Content-Length` be read, if the bytes counted as it arrived are within the limit.
    pub fn allow_undeclared_length(mut self, allow: bool) -> Self {
        self.allow_undeclared_length = allow;
        self
    }

    /// Rewrites each URL, method and content type before it is cut to length and kept. Bodies do not go through it.
    ///
    /// It runs on the observer's thread and must not block.
    pub fn hide(mut self, hide: impl Fn(&str) -> String + Send + Sync + 'static) -> Self {
        self.hide = Some(Arc::new(hide));
        self
    }

    pub(super) fn shown(&self, text: &str, max_chars: usize) -> String {
        let hidden = self.hide.as_ref().map(|hide| hide(text));
        hidden.as_deref().unwrap_or(text).chars().take(max_chars).collect()
    }
}

impl fmt::Debug for JournalOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut options = formatter.debug_struct("JournalOptions");
        options.field("allow_undeclared_length", &self.allow_undeclared_length).finish_non_exhaustive()
    }
}

/// Which records to list. The default is the oldest 50.
#[derive(Clone, Debug)]
#[must_use]
#[non_exhaustive]
pub struct JournalQuery {
    pub(super) after_id: u64,
    pub(super) max_items: usize,
    pub(super) url_includes: String,
}

impl Default for JournalQuery {
    fn default() -> Self {
        Self { after_id: 0, max_items: MAX_PAGE, url_includes: String::new() }
    }
}

impl JournalQuery {
    /// Only records with a higher id.
    pub fn after_id(self, after_id: u64) -> Self {
        Self { after_id, ..self }
    }

    /// At most this many records. A number outside 1 to 50 counts as the nearest inside.
    pub fn max_items(self, max_items: usize) -> Self {
        Self { max_items: max_items.clamp(1, MAX_PAGE), ..self }
    }

    /// Only records whose URL, as it is shown, contains this text.
    pub fn url_includes(self, text: impl Into<String>) -> Self {
        Self { url_includes: text.into(), ..self }
    }
}

/// One response, without its headers or body.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ResponseRecord {
    /// Counts from 1 in each journal.
    pub response_id: u64,
    /// The CDP target id of the tab or popup.
    pub tab_id: String,
    /// Without credentials, query or fragment, and cut to 2,048 characters.
    pub url: String,
    /// The request's HTTP method.
    pub method: String,
    /// Such as `document` or `fetch`.
    pub resource_type: String,
    /// The HTTP status.
    pub status: u16,
    /// As declared, or empty.
    pub content_type: String,
    /// As declared, which is before decompression.
    pub content_length: Option<u64>,
    /// In ISO 8601.
    pub observed_at: String,
}

/// The answer to a [`JournalQuery`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct JournalPage {
    /// Oldest first.
    pub records: Vec<ResponseRecord>,
    /// The id that the next response will get. It is no cursor.
    pub next_response_id: u64,
    /// The `after_id` that gives the next page.
    pub next_after_id: u64,
    /// How many records have been evicted so far.
    pub dropped: u64,
    /// Responses after `after_id` were evicted, or may have been missed.
    pub gap: bool,
    /// More records match than this page holds.
    pub truncated: bool,
    /// How many requests have had no response and have not failed. They have no record.
    pub pending: u64,
    /// How many requests have failed without a response so far. They have no record either.
    pub failed: u64,
}

/// The page of a journal that is gone. A function, since a constructor would be part of the public surface.
pub fn lost_journal_page(query: &JournalQuery) -> JournalPage {
    let (next_after_id, next_response_id) = (query.after_id, query.after_id.saturating_add(1));
    JournalPage {
        records: Vec::new(),
        next_response_id,
        next_after_id,
        dropped: 0,
        gap: true,
        truncated: false,
        pending: 0,
        failed: 0,
    }
}

/// A body exactly as the server sent it, after decompression. `Debug` leaves the text out.
#[derive(Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ResponseBody {
    /// Whose body it is.
    #[serde(flatten)]
    pub record: ResponseRecord,
    /// The text, with its byte order mark if it had one.
    pub body: String,
    /// Its size.
    pub bytes: u64,
    /// Its SHA-256, in hexadecimal.
    pub sha256: String,
}

impl fmt::Debug for ResponseBody {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut body = formatter.debug_struct("ResponseBody");
        body.field("record", &self.record).field("bytes", &self.bytes).finish_non_exhaustive()
    }
}
