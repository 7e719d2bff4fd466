//! Why a part of a message was not read.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    TooLarge,
    NotJson,
    NotRetrievable,
    UnsafeValue,
    OnlyWitnessed,
    Streamed,
    SocketBlob,
    SocketFrameOnlyWitnessed,
}

impl Unreadable {
    /// What the part was, for a record's `unread`.
    pub fn words(self) -> &'static str {
        match self {
            Self::TooLarge => "too large to read",
            Self::NotJson => "text in no known form",
            Self::NotRetrievable => "not given by the device",
            Self::UnsafeValue => "a wanted value that is an object, a list, repeated, too long or secret-shaped",
            Self::OnlyWitnessed => "seen only by the witness",
            Self::Streamed => "a streamed upload",
            Self::SocketBlob => "a Blob sent on a socket",
            Self::SocketFrameOnlyWitnessed => "a socket message that only the witness saw",
        }
    }
}
