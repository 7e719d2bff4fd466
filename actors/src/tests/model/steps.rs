//! The random things that a host and its device do, and their frames.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

use crate::tests::frame;
use crate::{Limits, WindowSpec};

/// Planted in every part of a request that may not be kept. Only the second is secret-shaped.
pub const SECRETS: [&str; 2] = ["hunter2", "Zq7Rk2Lm9Xw4Tb8Yn3Vc6Hd1Js5"];
const MAX_BODY_BYTES: usize = 256;
const HOSTS: &[&str] = &["api.test", "cdn.test", "ads.test"];

#[derive(Clone, Debug)]
pub enum Step {
    Start(Wish, Answer),
    End(Index, Answer),
    Request(Call),
    Attach,
    /// The host hands over the frames that it has, and this many milliseconds pass.
    Wait(u64),
    /// A target is lost, along with the frames that were on their way.
    Lose(Index),
    /// The call meets a full queue.
    Overflow(Call),
    /// The call's frame is cut off.
    Garble(Call, Index),
}

/// What the host does with an edge's barrier.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Reached,
    Dropped,
}

#[derive(Clone, Debug)]
pub struct Wish {
    pub id: String,
    includes: Option<&'static str>,
    excludes: Option<&'static str>,
    method: Option<&'static str>,
    pub reads_type: bool,
    pub max_requests: u64,
    pub max_duration_ms: u64,
}

impl Wish {
    pub fn spec(&self) -> WindowSpec {
        let spec = WindowSpec::new(&self.id).url_includes(self.includes).url_excludes(self.excludes);
        let spec = spec.methods(self.method).body_json_fields(self.reads_type.then_some("type"));
        spec.max_requests(self.max_requests).max_duration_ms(self.max_duration_ms)
    }

    pub fn wants(&self, call: &Call) -> bool {
        self.includes.is_none_or(|host| host == call.host)
            && self.excludes != Some(call.host)
            && self.method.is_none_or(|method| method.eq_ignore_ascii_case(call.method()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Payload {
    None,
    Typed(&'static str),
    SecretType,
    NotJson,
    TooLarge,
    Withheld,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub target: Index,
    /// A target that reports the request too, if it is another one.
    pub echo: Option<Index>,
    pub host: &'static str,
    pub payload: Payload,
    /// Polls all have one URL.
    is_poll: bool,
    pub status: Option<u16>,
}

impl Call {
    pub fn method(&self) -> &'static str {
        if self.payload == Payload::None { "GET" } else { "POST" }
    }

    pub fn name(&self, serial: usize) -> String {
        if self.is_poll { "poll".into() } else { format!("call{serial}") }
    }

    pub fn request(&self, session: &str, serial: usize) -> String {
        let [plain, shaped] = SECRETS;
        let body = match self.payload {
            Payload::None | Payload::Withheld => None,
            Payload::Typed(name) => Some(json!({"pin": plain, "type": name}).to_string()),
            Payload::SecretType => Some(json!({"type": shaped}).to_string()),
            Payload::NotJson => Some(format!("<type>{plain}</type>")),
            Payload::TooLarge => Some(json!({"type": plain, "rest": " ".repeat(MAX_BODY_BYTES)}).to_string()),
        };
        let request = json!({
            "url": format!("https://me:{plain}@{}/{}/{shaped};s={plain}?q={plain}#{plain}", self.host, self.name(serial)),
            "method": self.method(),
            "headers": {"Authorization": plain},
            "postData": body,
            "hasPostData": self.payload != Payload::None,
        });
        frame(session, "Network.requestWillBeSent", json!({"requestId": format!("1.{serial}"), "request": request}))
    }

    pub fn outcome(&self, session: &str, serial: usize) -> String {
        let (id, secret) = (format!("1.{serial}"), SECRETS[0]);
        let Some(status) = self.status else {
            return frame(session, "Network.loadingFailed", json!({"requestId": id, "errorText": secret}));
        };
        let response = json!({"url": format!("https://a.test/{secret}"), "status": status, "headers": {"a": secret}});
        frame(session, "Network.responseReceived", json!({"requestId": id, "response": response}))
    }
}

pub fn limits() -> impl Strategy<Value = Limits> {
    (select(&[2, 16][..]), select(&[36 << 10, 4 << 20][..])).prop_map(|(max_open_windows, max_summary_bytes)| Limits {
        max_open_windows,
        max_summary_bytes,
        max_body_bytes: MAX_BODY_BYTES,
        ..Limits::HARD
    })
}

/// Half of the runs have no fault, so that long windows are `complete` too.
pub fn steps() -> impl Strategy<Value = Vec<Step>> {
    prop_oneof![prop::collection::vec(sound_step(), 0..120), {
        prop::collection::vec(prop_oneof![12 => sound_step(), 1 => fault()], 0..120)
    }]
}

fn sound_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        10 => call().prop_map(Step::Request),
        5 => wish().prop_map(|wish| Step::Start(wish, Answer::Reached)),
        2 => any::<Index>().prop_map(|window| Step::End(window, Answer::Reached)),
        1 => Just(Step::Attach),
        2 => (0..10u64).prop_map(|tens| Step::Wait(tens * 10)),
    ]
}

fn fault() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => any::<Index>().prop_map(Step::Lose),
        1 => call().prop_map(Step::Overflow),
        2 => (call(), any::<Index>()).prop_map(|(call, cut)| Step::Garble(call, cut)),
        2 => wish().prop_map(|wish| Step::Start(wish, Answer::Dropped)),
        2 => any::<Index>().prop_map(|window| Step::End(window, Answer::Dropped)),
    ]
}

fn wish() -> impl Strategy<Value = Wish> {
    let sometimes = |values: &'static [&'static str]| prop::option::weighted(0.3, select(values));
    // A duration ends between two waits, so that no step falls on the very moment.
    let caps = (select(&[1, 5, 1_000, 1_000][..]), select(&[15, 105, 60_005, 60_005, 60_005][..]));
    (0..24, sometimes(HOSTS), sometimes(HOSTS), sometimes(&["get", "POST"]), any::<bool>(), caps).prop_map(
        |(number, includes, excludes, method, reads_type, (max_requests, max_duration_ms))| Wish {
            id: format!("w{number}"),
            includes,
            excludes,
            method,
            reads_type,
            max_requests,
            // No more than sixteen can expire, so each keeps its summary.
            max_duration_ms: if number < 16 { max_duration_ms } else { 60_005 },
        },
    )
}

fn call() -> impl Strategy<Value = Call> {
    let payload = prop_oneof![
        6 => Just(Payload::None),
        6 => select(&["order", "track"][..]).prop_map(Payload::Typed),
        1 => select(&[Payload::SecretType, Payload::NotJson, Payload::TooLarge, Payload::Withheld][..]),
    ];
    let (echo, status) = (prop::option::weighted(0.2, any::<Index>()), prop::option::weighted(0.8, 200..600u16));
    (any::<Index>(), echo, select(HOSTS), payload, prop::bool::weighted(0.2), status).prop_map(
        |(target, echo, host, payload, is_poll, status)| Call { target, echo, host, payload, is_poll, status },
    )
}
