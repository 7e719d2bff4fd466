//! The event `Fetch.requestPaused`, read down to the fields that are needed.

use base64::Engine;
use serde::Deserialize;

use super::BASE64;
use super::RequestKey;
use super::json::{JsonReader, Malformed, Read, Text};
use super::network::header;

/// Through this, the listener in a page gives the files that such an event leaves out.
pub const FILES_BINDING: &str = "netproofChosen";

#[derive(Default)]
pub struct PausedRequest<'a> {
    pub id: Text<'a>,
    pub method: Text<'a>,
    pub url: Text<'a>,
    pub is_navigation: bool,
    /// The id of the hop before, if it follows a redirect.
    pub redirected_from: Option<Text<'a>>,
    /// The Network domain's id, if that domain reports the request.
    network_id: Option<Text<'a>>,
    /// The source text of the list.
    parts: &'a str,
    /// The source text of the object.
    headers: &'a str,
}

/// A part without bytes is a stream, or a file from disk.
#[derive(Deserialize)]
struct PostDataEntry {
    bytes: Option<String>,
}

impl<'a> PausedRequest<'a> {
    pub fn of(frame: &'a str) -> Read<Self> {
        let mut this = Self::default();
        JsonReader::new(frame).object(|key, value| if key == "params" { this.read(value) } else { value.skip() })?;
        if this.id.raw_len() == 0 { Err(Malformed) } else { Ok(this) }
    }

    fn read(&mut self, params: &mut JsonReader<'a>) -> Read<()> {
        params.object(|key, value| {
            match key {
                "requestId" => self.id = value.string()?,
                "resourceType" => self.is_navigation = value.string()?.decode() == "Document",
                "redirectedRequestId" => self.redirected_from = Some(value.string()?),
                "networkId" => self.network_id = Some(value.string()?),
                "request" => value.object(|key, value| {
                    match key {
                        "url" => self.url = value.string()?,
                        "method" => self.method = value.string()?,
                        "headers" => self.headers = value.raw()?,
                        "postDataEntries" => self.parts = value.raw()?,
                        _ => value.skip()?,
                    }
                    Ok(())
                })?,
                _ => value.skip()?,
            }
            Ok(())
        })
    }

    /// The names and values of its headers.
    pub fn headers(&self) -> Vec<(String, String)> {
        let mut all = Vec::new();
        let _ = JsonReader::new(self.headers).object(|name, value| {
            all.push((name.to_owned(), value.string()?.decode().into_owned()));
            Ok(())
        });
        all
    }

    /// The values of the headers that the network log leaves out.
    pub fn credentials(&self) -> Vec<String> {
        ["cookie", "authorization"].into_iter().filter_map(|name| header(self.headers, name)).collect()
    }

    pub fn network_key(&self) -> Option<RequestKey> {
        self.network_id.map(|id| RequestKey::of(&id.decode()))
    }

    /// The parts of its body, with `None` for each that the event lacks. A body far past `max_bytes` has no parts.
    pub fn body_parts(&self, max_bytes: usize) -> Vec<Option<Vec<u8>>> {
        if self.parts.len() / 2 > max_bytes + 1_024 {
            return Vec::new();
        }
        let parts: Vec<PostDataEntry> = serde_json::from_str(self.parts).unwrap_or_default();
        parts.into_iter().map(|part| BASE64.decode(part.bytes?).ok()).collect()
    }
}
