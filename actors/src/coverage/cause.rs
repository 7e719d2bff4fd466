//! Everything that can put a window in doubt, with the gap that it opens and the words for it.

use super::LogFailure;
use crate::TargetKind;
use crate::message::Unreadable;
use crate::summary::GapReason;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Disconnected,
    Crashed,
    Stopped,
    Rotated,
    Evicted,
    ReportedLost,
    NoAnswer,
    Navigating,
    Refused,
    NoBarrier,
    UnreadableFrame,
    UnseenRequest,
    UnknownSession,
    SourcesDisagree,
    ExpoRelay,
    ExpoFetch,
    UnknownFetch,
    NoRuntime,
    RedirectedElsewhere,
    TooManyUnanswered,
    QueueFull,
    TooManyTargets,
    ActorPanicked,
    MaxRequests,
    MaxBytes,
    MaxDuration,
    Body(Unreadable),
    Closed,
    RanEarly,
    UnknownOwner,
    Unloaded,
    Download,
    HiddenRedirect,
    Unattributed,
}

impl Cause {
    pub fn reason(self) -> GapReason {
        match self {
            Self::Disconnected | Self::Crashed | Self::Stopped | Self::Rotated | Self::Evicted | Self::ReportedLost => {
                GapReason::TargetLost
            }
            Self::NoAnswer | Self::Navigating | Self::Refused | Self::NoBarrier => GapReason::TargetUnresponsive,
            Self::UnreadableFrame
            | Self::UnseenRequest
            | Self::UnknownSession
            | Self::SourcesDisagree
            | Self::ExpoRelay
            | Self::TooManyUnanswered
            | Self::QueueFull
            | Self::TooManyTargets
            | Self::ActorPanicked => GapReason::EventsLost,
            Self::NoRuntime => GapReason::TargetLost,
            Self::ExpoFetch | Self::UnknownFetch | Self::RedirectedElsewhere => GapReason::UnreportedRequest,
            Self::MaxRequests => GapReason::MaxRequests,
            Self::MaxBytes => GapReason::MaxBytes,
            Self::MaxDuration => GapReason::MaxDuration,
            Self::Body(_) => GapReason::BodyUninspectable,
            Self::Closed => GapReason::TargetClosed,
            Self::RanEarly | Self::UnknownOwner => GapReason::TargetLate,
            Self::Unloaded => GapReason::DocumentUnloaded,
            Self::Download | Self::HiddenRedirect | Self::Unattributed => GapReason::UnreportedRequest,
        }
    }

    /// Whether a document has gone, whose last requests may still be on their way.
    pub fn is_unload(self) -> bool {
        matches!(self, Self::Closed | Self::Unloaded)
    }

    /// Whether the browser's network log has the requests that this may have hidden.
    pub fn can_be_witnessed(self) -> bool {
        matches!(self, Self::Closed | Self::RanEarly | Self::Unloaded | Self::Download | Self::HiddenRedirect)
    }

    /// What happened, and what the user can do about it.
    pub fn message(self, target: Option<TargetKind>, witness: Option<LogFailure>) -> String {
        const NARROW: &str = "narrow the window with url_includes, and check patterns that lie inside those";
        const RERUN: &str = "run the flow again";
        let (happened, advice) = match self {
            Self::Disconnected => {
                ("the connection to the device was down", "keep the device running for the whole window")
            }
            Self::Crashed => ("the {} crashed", RERUN),
            Self::Stopped => ("the {} stopped", "start the window after any stop or reload"),
            Self::Rotated => ("the {} restarted, reloaded or reconnected", "start the window after that"),
            Self::Evicted => ("another debugger took the {}'s one connection", "close React Native DevTools"),
            Self::ExpoRelay => {
                ("a request came in the form of Expo's relay, and may be another device's", "please report it")
            }
            Self::ExpoFetch => (
                "the {} uses expo/fetch, whose requests are not reported before Expo SDK 59",
                "start Expo with EXPO_PUBLIC_USE_RN_FETCH=1, reload, and import nothing from expo/fetch",
            ),
            Self::UnknownFetch => ("the {} did not show whether its fetch is reported", "use React Native's own fetch"),
            Self::NoRuntime => ("the {} had no JavaScript runtime that answers", "let it load first, with Hermes"),
            Self::RedirectedElsewhere => (
                "a request was redirected to another host, and React Native does not report what that host got",
                "have the app use the final address",
            ),
            Self::TooManyUnanswered => ("the {} had too many unanswered requests to follow", RERUN),
            Self::ReportedLost => ("the host reported that it lost the {}", RERUN),
            Self::NoAnswer => ("the {} did not answer in time", "dismiss any dialog first, or raise edge_timeout_ms"),
            Self::NoBarrier => ("the feed has no barrier, so events may be on their way", "give the feed a barrier"),
            Self::UnreadableFrame => ("a frame from the {} could not be read", RERUN),
            Self::UnseenRequest => ("the {} got a response to a request that it never reported", RERUN),
            Self::UnknownSession => (
                "the feed got frames of a session that was not announced, or was reported lost",
                "call target_attached before feeding a session's frames",
            ),
            Self::SourcesDisagree => (
                "the browser's network log lacks a request that the browser reported as sent, or has a form that is not known",
                "please report it with the browser's version, and pass --no-witness meanwhile",
            ),
            Self::QueueFull => ("frames came faster than they could be read", "feed fewer frames, or more slowly"),
            Self::TooManyTargets => ("the device has more targets than can be observed", "close some and reconnect"),
            Self::ActorPanicked => ("netproof had an internal fault", "please report it"),
            Self::MaxRequests => {
                ("more requests matched than max_requests allows", "raise it, or use a shorter window")
            }
            Self::MaxBytes => ("the summary reached its size limit", NARROW),
            Self::MaxDuration => ("the window closed itself at max_duration_ms", "raise it, or end the window sooner"),
            Self::Body(Unreadable::TooLarge | Unreadable::TooLargeDecoded) => {
                ("a request body was too large to read", NARROW)
            }
            Self::Body(Unreadable::OnlyWitnessed) => {
                ("a request that only the witness saw had a body, which it cannot read", NARROW)
            }
            Self::Body(Unreadable::Streamed) => ("a request body was a streamed upload, which is not reported", NARROW),
            Self::Body(Unreadable::SocketBlob) => ("a Blob was sent on a socket, which is not reported", NARROW),
            Self::Body(Unreadable::SocketFrameOnlyWitnessed) => {
                ("only the witness saw a socket message, which it cannot read", NARROW)
            }
            Self::Body(Unreadable::TooManyLayers) => ("a request body had too many layers of encoding", NARROW),
            Self::Body(
                Unreadable::UnknownText | Unreadable::NoKnownType | Unreadable::UnknownBytes | Unreadable::UnknownValue,
            ) => ("a request body was not JSON or in another known form", NARROW),
            Self::Body(Unreadable::SocketOpenAtUnload) => ("a page unloaded with an open socket", NARROW),
            Self::Body(Unreadable::NotRetrievable | Unreadable::HeadersNotReported) => {
                ("the device did not give a request body", NARROW)
            }
            Self::Body(_) => (
                "a wanted body field was an object, a list, repeated, too long or secret-shaped",
                "ask for fields that hold short, plain values",
            ),
            Self::Closed => {
                ("a {} closed, and Chromium does not report what it sent last", "end the window before it closes")
            }
            Self::RanEarly => ("a new {} may have run before it was observed", "create it before the window starts"),
            Self::UnknownOwner => (
                "a {} that may be the extension's ran before it was observed",
                "pass --scope browser, which observes it whoever it belongs to",
            ),
            Self::Unloaded => (
                "a document navigated away, and Chromium does not report what it sent last",
                "start the window after the navigation",
            ),
            Self::Navigating => ("the {} could not answer while it waited for its next document", "let it load first"),
            Self::Refused => ("a {} refused to report its requests", "try a newer browser"),
            Self::HiddenRedirect => {
                ("a worker's script was redirected, which Chromium does not report", "load it directly")
            }
            Self::Unattributed => (
                "a request that only the browser's network log has may be this session's or another's",
                "close the other sessions and tabs, or keep navigations outside the window",
            ),
            Self::Download => ("a download started, which Chromium does not report", "keep it outside the window"),
        };
        let noun = match target {
            None => "device".into(),
            Some(TargetKind::Other) => "target".into(),
            Some(TargetKind::Offscreen) => "hidden offscreen document".into(),
            Some(kind) => kind.name().replace('_', " "),
        };
        let witness = match witness {
            _ if !self.can_be_witnessed() => String::new(),
            None => "drop --no-witness, or ".into(),
            Some(why) => format!("the witness could not close this gap, because {why}; run the flow again, or "),
        };
        format!("{}: {}; {witness}{advice}", self.reason(), happened.replace("{}", &noun))
    }
}
