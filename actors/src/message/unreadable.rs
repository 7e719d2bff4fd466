//! Why a part of a message was not read.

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
            Self::UnknownText => "text in no known form",
            Self::UnknownBytes => "binary data in no known form",
            Self::UnknownValue => "a file or a string in no known form on a type path",
            Self::NotRetrievable => "not given by the device",
            Self::UnsafeValue => "a wanted value that is an object, a list, repeated, too long or secret-shaped",
            Self::OnlyWitnessed => "seen only by the witness",
            Self::Streamed => "a streamed upload",
            Self::SocketBlob => "a Blob sent on a socket",
            Self::SocketFrameOnlyWitnessed => "a socket message that only the witness saw",
            Self::SocketOpenAtUnload => "what an unloading page may have sent on its open socket",
        }
    }
}
