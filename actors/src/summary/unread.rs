//! The parts of a message that were not read, and why.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Why parts of a message were not read, each in a few words such as `a streamed upload`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Unread {
    /// Its URL, or the query in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub url: Option<Unreadable>,
    /// Its headers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub headers: Option<Unreadable>,
    /// Its body, or the payload of a socket message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub body: Option<Unreadable>,
    /// The largest piece of data that nobody could open, if that is why a part may hold a canary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unopened: Option<Unopened>,
    /// In an agent's capture: a part of it holds a secret, or may, and so was searched for no other value.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_hold_secret: bool,
    /// It is a form with a file that the visitor chose. That is no event of the app's, but it may hold any canary.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_file_from_disk: bool,
}

/// Data that is neither text nor an id, and in no format that netproof knows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Unopened {
    /// `url`, `headers` or `body`.
    #[serde(rename = "in")]
    pub part: String,
    /// Its path in that part. Empty if it is all of the part.
    pub path: String,
    /// Its size.
    pub bytes: u64,
}

impl Unread {
    /// The parts that may hold any canary, each with its reason. The other parts were searched in full, and are unread
    /// only for types and fields. The headers matter to nothing but canaries.
    pub fn unsearched(&self) -> impl Iterator<Item = (&'static str, Unreadable)> + use<> {
        let secret = self.may_hold_secret.then_some(Unreadable::BesideSecret);
        let file = self.has_file_from_disk.then_some(Unreadable::PieceMissing);
        let parts =
            [("content", secret), ("url", self.url), ("headers", self.headers), ("body", self.body), ("body", file)];
        parts.into_iter().filter_map(|(part, why)| Some((part, why?))).filter(|(_, why)| !why.was_searched())
    }
}

/// Why a part of a message was not read. `Display` gives the words that a summary has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the words of each say what it is")]
pub enum Unreadable {
    #[serde(rename = "too large to read")]
    TooLarge,
    #[serde(rename = "too large or too deep once decoded")]
    TooLargeDecoded,
    #[serde(rename = "too many layers of encoding", alias = "more than four layers of encoding")]
    TooManyLayers,
    #[serde(rename = "text in no known form")]
    UnknownText,
    #[serde(rename = "binary data in no known form")]
    UnknownBytes,
    #[serde(rename = "data that nobody could open")]
    Unopened,
    #[serde(rename = "data in which no type can be read")]
    NoKnownType,
    #[serde(rename = "an operation that does not say its name")]
    NamelessCall,
    #[serde(rename = "sent with more than the device gave, such as a file from disk")]
    PieceMissing,
    #[serde(rename = "a file or a string in no known form on a type path")]
    UnknownValue,
    #[serde(rename = "a wanted value that is an object, a list, repeated, too long or secret-shaped")]
    UnsafeValue,
    /// A host, path, method, field or type held a canary, and was redacted.
    #[serde(rename = "a value that holds a canary")]
    HiddenValue,
    #[serde(rename = "not given by the device")]
    NotRetrievable,
    #[serde(rename = "seen only by the witness")]
    OnlyWitnessed,
    #[serde(rename = "cookies and headers that were never reported")]
    HeadersNotReported,
    #[serde(rename = "a streamed upload")]
    Streamed,
    #[serde(rename = "a Blob sent on a socket")]
    SocketBlob,
    #[serde(rename = "a socket message that only the witness saw")]
    SocketFrameOnlyWitnessed,
    /// The message may never have been sent, and its record stands for any number of them.
    #[serde(rename = "what an unloading page may have sent on its open socket")]
    SocketOpenAtUnload,
    #[serde(rename = "the window read no socket messages")]
    SocketsNotRead,
    #[serde(rename = "dropped at a cap")]
    DroppedAtCap,
    #[serde(rename = "no longer held when a canary's value came")]
    NoLongerHeld,
    #[serde(rename = "it may hold a secret, beside which nothing else is looked for")]
    BesideSecret,
    /// Any words that this version does not write.
    #[serde(other, rename = "for a reason that this version does not know")]
    Unknown,
}

impl Unreadable {
    /// Whether the part is only in a format that no path fits, so that a search for a type's name would have found it.
    #[doc(hidden)]
    pub fn hides_only_unnamed_types(self) -> bool {
        matches!(self, Self::UnknownText | Self::NoKnownType | Self::UnknownValue)
    }

    /// Makes this the reason of a part, unless it has one already that hides as much.
    #[doc(hidden)]
    pub fn note_in(self, reason: &mut Option<Self>) {
        let reach = |why: Self| (!why.was_searched(), !why.hides_only_unnamed_types());
        if reason.is_none_or(|known| reach(known) < reach(self)) {
            *reason = Some(self);
        }
    }

    /// Whether the part was still searched for canaries in full, so that it lacks only types and fields.
    pub fn was_searched(self) -> bool {
        matches!(
            self,
            Self::UnknownText
                | Self::NoKnownType
                | Self::NamelessCall
                | Self::UnknownValue
                | Self::UnsafeValue
                | Self::HiddenValue
        )
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
