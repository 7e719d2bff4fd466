//! The events of the Network domain, read down to the fields that are needed.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::json::{JsonReader, Malformed, Read, Text};

/// The Network events that say something about a request. Frames of all others are never parsed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Request,
    SentHeaders,
    ServedFromMemory,
    Response,
    Data,
    Finished,
    Failed,
    SocketCreated,
    SocketResponse,
    SocketSent,
    SocketError,
    SocketClosed,
}

impl Topic {
    #[inline]
    pub fn of(method: &str) -> Option<Self> {
        Some(match method.strip_prefix("Network.")? {
            "requestWillBeSent" => Self::Request,
            "requestWillBeSentExtraInfo" => Self::SentHeaders,
            "requestServedFromCache" => Self::ServedFromMemory,
            "responseReceived" => Self::Response,
            "dataReceived" => Self::Data,
            "loadingFinished" => Self::Finished,
            "loadingFailed" => Self::Failed,
            "webSocketCreated" => Self::SocketCreated,
            "webSocketHandshakeResponseReceived" => Self::SocketResponse,
            "webSocketFrameSent" => Self::SocketSent,
            "webSocketFrameError" => Self::SocketError,
            "webSocketClosed" => Self::SocketClosed,
            _ => return None,
        })
    }
}

/// The `params` of any such event. What an event does not have keeps its default.
#[derive(Default)]
pub struct Params<'a> {
    pub request_id: Text<'a>,
    /// Seconds on the device's monotonic clock.
    pub timestamp: Option<f64>,
    pub wall_time: Option<f64>,
    pub resource_type: Text<'a>,
    pub url: Option<Text<'a>>,
    pub document_url: Text<'a>,
    pub request: RequestParams<'a>,
    /// `response`, or `redirectResponse` in the event of the next hop.
    pub response: Option<ResponseParams<'a>>,
    pub error_text: Text<'a>,
    pub data_length: u64,
}

#[derive(Default)]
pub struct RequestParams<'a> {
    pub method: Option<Text<'a>>,
    pub post_data: Option<Text<'a>>,
    pub has_post_data: bool,
    /// The source text of the object.
    pub headers: &'a str,
}

#[derive(Default)]
pub struct ResponseParams<'a> {
    pub url: Text<'a>,
    pub status: u16,
    pub from_cache: bool,
    pub from_service_worker: bool,
    /// When the request began, on the clock of `timestamp`.
    pub request_time: Option<f64>,
    /// The source text of the object.
    pub headers: &'a str,
}

impl<'a> Params<'a> {
    pub fn of(frame: &'a str, topic: Topic) -> Read<Self> {
        let mut params = Self::default();
        JsonReader::new(frame)
            .object(|key, value| if key == "params" { params.read(value, topic) } else { value.skip() })?;
        if params.request_id.raw_len() == 0 { Err(Malformed) } else { Ok(params) }
    }

    fn read(&mut self, params: &mut JsonReader<'a>, topic: Topic) -> Read<()> {
        params.object(|key, value| {
            match key {
                "requestId" => {
                    self.request_id = value.string()?;
                    value.stop_if(matches!(topic, Topic::Finished | Topic::SocketSent));
                }
                "timestamp" => self.timestamp = Some(value.number()?),
                "wallTime" => self.wall_time = Some(value.number()?),
                "type" => self.resource_type = value.string()?,
                "url" => self.url = Some(value.string()?),
                "documentURL" => self.document_url = value.string()?,
                "request" => self.read_request(value)?,
                "response" | "redirectResponse" => {
                    let is_last_wanted = topic == Topic::Response && self.has_all_but_the_response();
                    self.response = Some(ResponseParams::read(value, is_last_wanted)?);
                }
                "errorText" | "errorMessage" => self.error_text = value.string()?,
                "dataLength" => self.data_length = value.number()? as u64,
                _ => value.skip()?,
            }
            Ok(())
        })
    }

    fn has_all_but_the_response(&self) -> bool {
        self.request_id.raw_len() > 0 && self.resource_type.raw_len() > 0 && self.timestamp.is_some()
    }

    fn read_request(&mut self, request: &mut JsonReader<'a>) -> Read<()> {
        request.object(|key, value| {
            match key {
                "url" => self.url = Some(value.string()?),
                "method" => self.request.method = Some(value.string()?),
                "postData" => self.request.post_data = Some(value.string()?),
                "hasPostData" => self.request.has_post_data = value.boolean()?,
                "headers" => self.request.headers = value.raw()?,
                _ => value.skip()?,
            }
            Ok(())
        })
    }
}

impl<'a> ResponseParams<'a> {
    /// If nothing after it is wanted, it stops at the last key that it wants, which is about half way.
    fn read(response: &mut JsonReader<'a>, is_last_wanted: bool) -> Read<Self> {
        let (mut this, mut keys_left) = (Self::default(), 7u32);
        response.object(|key, value| {
            match key {
                "url" => this.url = value.string()?,
                "status" => this.status = value.number()? as u16,
                "fromDiskCache" | "fromPrefetchCache" => this.from_cache |= value.boolean()?,
                "fromServiceWorker" => this.from_service_worker = value.boolean()?,
                "headers" => this.headers = value.raw()?,
                "timing" => value.object(|key, value| {
                    if key != "requestTime" {
                        return value.skip();
                    }
                    this.request_time = Some(value.number()?);
                    value.stop_if(is_last_wanted && keys_left == 1);
                    Ok(())
                })?,
                _ => return value.skip(),
            }
            keys_left = keys_left.saturating_sub(1);
            Ok(())
        })?;
        Ok(this)
    }
}

/// One value from the source text of a headers object.
pub fn header(headers: &str, name: &str) -> Option<String> {
    let mut found = None;
    let _ = JsonReader::new(headers).object(|key, value| match key.eq_ignore_ascii_case(name) {
        true => value.string().map(|text| found = Some(text.decode().into_owned())),
        false => value.skip(),
    });
    found
}

/// The request id and `Content-Length` in a `requestWillBeSentExtraInfo` frame, as Chromium lays it out.
///
/// The size only spares fetching a body that is too large, so a frame in another layout can go unread.
pub fn sent_body_size(frame: &str) -> Option<(Text<'_>, usize)> {
    const KEY: &str = r#""content-length":""#;
    const KEY_END: &str = r#"ength":""#;
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(KEY_END));
    let start = frame.strip_prefix(r#"{"method":"Network.requestWillBeSentExtraInfo","params":{"requestId":"#)?;
    let size = FINDER.find_iter(frame.as_bytes()).find_map(|at| {
        let (before, value) = frame.split_at(at + KEY_END.len());
        let key = before.get(before.len().checked_sub(KEY.len())?..)?;
        key.eq_ignore_ascii_case(KEY).then(|| value.split_once('"')?.0.parse().ok())?
    })?;
    Some((JsonReader::new(start).string().ok()?, size))
}
