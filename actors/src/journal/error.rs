//! Why a journal refuses.

/// Why a journal gave no body, or could not take a tab.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JournalError {
    /// The id was never given, or its response has been evicted.
    #[error("the journal has no response with this id, and keeps only the newest 200; list them again")]
    NotFound,
    /// The content type is not one of text.
    #[error("the content type is not text, JSON, XML, JavaScript or a form, and no other body can be read")]
    NotText,
    /// The response has no `Content-Length`.
    #[error(
        "the response declares no Content-Length; --allow-undeclared-length (in the library, \
        allow_undeclared_length) would let its counted size decide"
    )]
    UndeclaredLength,
    /// The `Content-Length` is over the limit.
    #[error("the response declares more than the 128 KiB that can be read; ask the site for less")]
    DeclaredTooLarge,
    /// The body did not finish in time.
    #[error("the body did not finish within 10 s; try again later. One that the page never reads may never finish")]
    Timeout,
    /// The body is over the limit once it is decompressed.
    #[error("the body is larger than the 128 KiB that can be read; ask the site for less")]
    TooLarge,
    /// The bytes are not UTF-8.
    #[error("the body is not UTF-8, and no other encoding can be read")]
    NotUtf8,
    /// The browser has lost or altered the body, or did not tell its size.
    #[error("the browser cannot give this body exactly as the server sent it; have the page request it again")]
    Unavailable,
    /// The device is a mobile app or a feed.
    #[error("a journal needs a browser; launch one or attach to one")]
    NotABrowser,
    /// The tab cannot be recorded.
    #[error("the tab is closed, does not answer or belongs to another journal; open a new one and pass its target id")]
    TabUnavailable,
}

impl JournalError {
    /// A stable name for programs, such as `RESPONSE_NOT_FOUND`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NotFound => "RESPONSE_NOT_FOUND",
            Self::NotText | Self::NotUtf8 => "RESPONSE_BODY_UNSUPPORTED",
            Self::UndeclaredLength | Self::DeclaredTooLarge => "RESPONSE_BODY_UNBOUNDED",
            Self::Timeout => "RESPONSE_BODY_TIMEOUT",
            Self::TooLarge => "RESPONSE_BODY_TOO_LARGE",
            Self::Unavailable => "RESPONSE_BODY_UNAVAILABLE",
            Self::NotABrowser | Self::TabUnavailable => "BROWSER_UNAVAILABLE",
        }
    }
}
