//! Why a part of a message was not read.

use crate::summary::{SOCKET_OPEN_AT_UNLOAD, UNKNOWN_TEXT, UNKNOWN_VALUE, UNSAFE_VALUE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    TooLarge,
    TooLargeDecoded,
    TooManyLayers,
    UnknownText,
    UnknownBytes,
    UnknownValue,
    NotRetrievable,
    UnsafeValue,
    OnlyWitnessed,
    HeadersNotReported,
    Streamed,
    SocketBlob,
    SocketFrameOnlyWitnessed,
    SocketOpenAtUnload,
}

impl Unreadable {
    /// What the part was, for a record's `unread`.
    pub fn words(self) -> &'static str {
        match self {
            Self::TooLarge => "too large to read",
            Self::TooLargeDecoded => "too large or too deep once decoded",
            Self::TooManyLayers => "more than four layers of encoding",
            Self::UnknownText => UNKNOWN_TEXT,
            Self::UnknownBytes => "binary data in no known form",
            Self::UnknownValue => UNKNOWN_VALUE,
            Self::NotRetrievable => "not given by the device",
            Self::UnsafeValue => UNSAFE_VALUE,
            Self::OnlyWitnessed => "seen only by the witness",
            Self::HeadersNotReported => "cookies and headers that were never reported",
            Self::Streamed => "a streamed upload",
            Self::SocketBlob => "a Blob sent on a socket",
            Self::SocketFrameOnlyWitnessed => "a socket message that only the witness saw",
            Self::SocketOpenAtUnload => SOCKET_OPEN_AT_UNLOAD,
        }
    }
}
