//! Requests and replies, as they are on the wire.

use std::fmt::Display;
use std::time::Duration;

use netproof_actors::cdp::{CallError, parse};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::canaries::OF_PROCESS;
use crate::{DeviceError, Error, WindowError};

const DEFAULT_TIMEOUT_MS: f64 = 10_000.0;
const MAX_TIMEOUT_MS: f64 = 60_000.0;
/// A reply is given up on a fifth of its time early, and at most this early, so that the error arrives in time.
const MAX_MARGIN: Duration = Duration::from_millis(250);
/// Of a device id or a method.
const MAX_NAME_BYTES: usize = 256;

pub type Reply<T = Value> = Result<T, Refusal>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    #[serde(rename = "type")]
    pub request_type: RequestType,
    pub device_id: Option<String>,
    timeout_ms: Option<f64>,
    method: Option<String>,
    pub action: Option<Action>,
    #[serde(skip)]
    pub params: Value,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RequestType {
    Command,
    Subscribe,
    Unsubscribe,
    Control,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    CaptureStart,
    CaptureEnd,
    CaptureFinish,
    CaptureGive,
    CaptureUntilAct,
    RestartWorker,
    ListTargets,
    ListTargetIdentities,
    ResolveTargets,
    HudUpdate,
    Stats,
    Describe,
    ChooseDevice,
    RunStart,
    RunMark,
    Assert,
    PlanProof,
}

impl Request {
    /// The id to reply with, which is null if there is none, and the request.
    pub fn read(line: &[u8]) -> (Value, Reply<Self>) {
        let text = str::from_utf8(line).ok().map(|text| text.trim_start_matches('\u{feff}'));
        match text.and_then(parse) {
            Some(Value::Object(mut keys)) => {
                let (id, params) = (keys.remove("id"), keys.remove("params").filter(|params| !params.is_null()));
                let request = fields(keys.into()).and_then(|request: Self| request.checked(params));
                (id.unwrap_or_default(), request)
            }
            _ => (Value::Null, Err(Refusal::invalid("a line must be one JSON object, in UTF-8"))),
        }
    }

    fn checked(self, params: Option<Value>) -> Reply<Self> {
        if params.as_ref().is_some_and(|params| !params.is_object()) {
            return Err(Refusal::invalid("params must be an object"));
        }
        if self.timeout_ms.is_some_and(|timeout| timeout <= 0.0) {
            return Err(Refusal::invalid("timeoutMs must be above 0"));
        }
        if self.device_id.iter().chain(&self.method).any(|name| name.len() > MAX_NAME_BYTES) {
            return Err(Refusal::invalid(format_args!("deviceId and method can have at most {MAX_NAME_BYTES} bytes")));
        }
        let device_id = self.device_id.filter(|id| !id.is_empty());
        Ok(Self { params: params.unwrap_or_else(|| json!({})), device_id, ..self })
    }

    pub fn method(&self) -> Reply<String> {
        let method = self.method.clone().filter(|method| !method.is_empty());
        method.ok_or_else(|| Refusal::invalid("method is missing; give a CDP name, such as Runtime.evaluate"))
    }

    pub fn deadline(&self, received: Instant) -> RequestDeadline {
        let timeout = Duration::from_secs_f64(self.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).min(MAX_TIMEOUT_MS) / 1e3);
        RequestDeadline { at: received + timeout - (timeout / 5).min(MAX_MARGIN), timeout }
    }
}

/// Reads an object into `T`, and names the key that does not fit.
pub fn fields<T: DeserializeOwned>(object: Value) -> Reply<T> {
    serde_path_to_error::deserialize(object).map_err(|error| Refusal::invalid(format!("{:.400}", error.to_string())))
}

pub fn reply_line(id: Value, reply: Reply) -> String {
    let mut line = json!({});
    if !id.is_null() {
        line["id"] = id;
    }
    match reply {
        Ok(result) => line["result"] = result,
        Err(Refusal { code, message }) => (line["error"], line["code"]) = (message.into(), json!(code)),
    }
    format!("{line}\n")
}

#[derive(Clone, Copy)]
pub struct RequestDeadline {
    at: Instant,
    timeout: Duration,
}

impl RequestDeadline {
    pub async fn bound<T>(self, work: impl Future<Output = Reply<T>>) -> Reply<T> {
        self.wait(work).await.unwrap_or_else(|| Err(self.missed("the device did not answer")))
    }

    pub async fn wait<T>(self, work: impl Future<Output = T>) -> Option<T> {
        tokio::time::timeout_at(self.at, work).await.ok()
    }

    pub fn missed(self, why: impl Display) -> Refusal {
        Refusal::new(Code::Timeout, format_args!("timed out (timeoutMs is {}): {why}", self.timeout.as_millis()))
    }
}

#[derive(Debug)]
pub struct Refusal {
    code: Code,
    message: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InvalidRequest,
    TooLarge,
    Busy,
    Timeout,
    NoSuchDevice,
    Ambiguous,
    Unreachable,
    Refused,
    InvalidWindow,
    AlreadyOpen,
    TooMany,
    NotOpen,
    Stopped,
}

impl Refusal {
    pub fn new(code: Code, message: impl Display) -> Self {
        let mut message = message.to_string();
        OF_PROCESS.read().scrub_cut(&mut message);
        Self { code, message }
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new(Code::InvalidRequest, message)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let code = match &error {
            Error::Window(WindowError::Invalid { .. } | WindowError::CanaryNeverCame { .. }) => Code::InvalidWindow,
            Error::Restart { .. } => Code::Refused,
            Error::Window(WindowError::AlreadyOpen { .. }) => Code::AlreadyOpen,
            Error::Window(WindowError::TooMany { .. }) => Code::TooMany,
            Error::Window(WindowError::NotOpen { .. }) => Code::NotOpen,
            Error::Device(DeviceError::NoSuchDevice { .. }) => Code::NoSuchDevice,
            Error::Device(DeviceError::Ambiguous { .. }) => Code::Ambiguous,
            Error::Device(_) => Code::Unreachable,
            _ => Code::Stopped,
        };
        Self::new(code, error)
    }
}

impl From<CallError> for Refusal {
    fn from(error: CallError) -> Self {
        let code = match error {
            CallError::Closed | CallError::Detached => Code::Unreachable,
            CallError::Busy => Code::Busy,
            CallError::TimedOut { .. } => Code::Timeout,
            CallError::Refused { .. } => Code::Refused,
        };
        Self::new(code, error)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    use super::*;

    #[test]
    fn bad_request_is_refused_under_its_id_with_the_key_at_fault() {
        for (rest, key) in [
            (r#""type": "shout""#, "type"),
            (r#""type": "control", "action": "dance""#, "action"),
            (r#""type": "command", "timeoutMs": -1"#, "timeoutMs"),
            (r#""type": "command", "params": []"#, "params"),
        ] {
            let (id, request) = Request::read(format!("\u{feff}{{\"id\": 7, {rest}}}\r").as_bytes());
            assert_eq!(id, 7);
            assert!(request.err().unwrap().message.starts_with(key), "{rest}");
        }
    }

    #[test]
    fn deadline_comes_before_the_timeout_which_is_at_most_a_minute() {
        let now = Instant::now();
        for (timeout, expected_ms) in [("null", 9_750), ("500", 400), ("1e300", 59_750)] {
            let (_, request) = Request::read(format!(r#"{{"type": "command", "timeoutMs": {timeout}}}"#).as_bytes());
            assert_eq!((request.unwrap().deadline(now).at - now).as_millis(), expected_ms);
        }
    }

    /// An object with the keys of a request, whose values may or may not fit them.
    fn any_request() -> impl Strategy<Value = Value> {
        let value = prop_oneof![
            select(&["command", "control", "stats", "", "a\nb"][..]).prop_map(Value::from),
            prop::num::f64::ANY.prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            select(vec![json!(null), json!([]), json!({"a": 1}), json!("é".repeat(900))]),
        ];
        let key = select(&["type", "deviceId", "timeoutMs", "timeoutMs", "method", "action", "params", "other"][..]);
        (any::<i64>(), prop::collection::vec((key, value), 0..3)).prop_map(|(id, members)| {
            [("id", json!(id)), ("type", json!("command"))].into_iter().chain(members).collect()
        })
    }

    /// Whatever the line, the reply is one short line of JSON, and a request has a deadline within the limit.
    fn reply_to(line: &[u8]) -> Value {
        let ((id, request), now) = (Request::read(line), Instant::now());
        let reply = request.map(|request| {
            assert!(request.params.is_object() && request.deadline(now).at <= now + Duration::from_secs(60));
            json!({})
        });
        let reply = reply_line(id, reply);
        assert!(reply.len() < 2_000 && reply.find('\n') == Some(reply.len() - 1), "{reply}");
        serde_json::from_str(&reply).unwrap()
    }

    proptest! {
        #[test]
        fn any_object_is_answered_under_its_id_however_the_line_was_saved(request in any_request()) {
            let reply = reply_to(format!("{request}\n").as_bytes());
            prop_assert_eq!(&reply["id"], &request["id"]);
            prop_assert_eq!(reply_to(format!("\u{feff} {request}\r\n").as_bytes()), reply);
        }

        #[test]
        fn damaged_line_is_refused_unless_it_is_still_json(request in any_request(), at in any::<Index>(), byte: u8) {
            let mut line = request.to_string().into_bytes();
            *at.get_mut(&mut line) = byte;
            let reply = reply_to(&line);
            prop_assert!(reply["code"] == "invalid_request" || serde_json::from_slice::<Value>(&line).is_ok());
        }
    }
}
