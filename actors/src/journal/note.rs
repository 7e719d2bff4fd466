//! What a target actor tells a journal. These types hold raw text, so none has `Debug`.

use compact_str::CompactString;

use super::Transfer;
use crate::cdp::RequestKey;
use crate::cdp::network::{Params, ResponseParams, Topic, header};
use crate::redact::is_network_url;

pub enum Note {
    /// With its method.
    Request(RequestKey, CompactString),
    Response(RequestKey, Box<Head>),
    /// This many more bytes of the body, after decompression.
    Data(RequestKey, u64),
    Finished(RequestKey),
    Failed(RequestKey),
}

pub struct Head {
    pub request_id: CompactString,
    pub url: String,
    pub resource_type: String,
    pub status: u16,
    pub content_type: String,
    pub transfer: Transfer,
}

impl Note {
    /// Adds what one frame says.
    pub fn read(topic: Topic, key: RequestKey, params: &Params<'_>, notes: &mut Vec<Self>) {
        let response = || params.response.as_ref().and_then(|response| Head::of(params, response));
        match topic {
            Topic::Request => {
                // The hops of a redirect share one id, under which the browser keeps only the last one's body.
                if let Some(hop) = response() {
                    notes.extend([Self::Response(key, hop), Self::Failed(key)]);
                }
                let is_network = params.url.is_some_and(|url| is_network_url(&url.decode()));
                notes.extend(
                    params
                        .request
                        .method
                        .filter(|_| is_network)
                        .map(|method| Self::Request(key, method.decode().into())),
                );
            }
            Topic::Response => notes.extend(response().map(|head| Self::Response(key, head))),
            Topic::Data => notes.push(Self::Data(key, params.data_length)),
            Topic::Finished => notes.push(Self::Finished(key)),
            Topic::Failed => notes.push(Self::Failed(key)),
            _ => {}
        }
    }
}

impl Head {
    fn of(params: &Params<'_>, response: &ResponseParams<'_>) -> Option<Box<Self>> {
        let url = bare_url(&response.url.decode())?;
        let header = |name| header(response.headers, name);
        let content_type = header("content-type").unwrap_or_default();
        // A header that came twice has a line for each.
        let declared = header("content-length").and_then(|length| length.lines().next()?.trim().parse().ok());
        let is_as_declared = !response.from_service_worker
            && header("content-encoding").is_none_or(|coding| coding.eq_ignore_ascii_case("identity"))
            && header("transfer-encoding").is_none();
        let known_size = if response.status == 204 { Some(0) } else { declared.filter(|_| is_as_declared) };
        Some(Box::new(Self {
            request_id: params.request_id.decode().into(),
            url,
            resource_type: params.resource_type.decode().to_ascii_lowercase(),
            status: response.status,
            transfer: Transfer::new(&content_type, declared, known_size),
            content_type,
        }))
    }
}

/// An HTTP(S) URL without its credentials, query and fragment.
fn bare_url(url: &str) -> Option<String> {
    let (scheme, rest) = url.split_once("://").filter(|(scheme, _)| matches!(*scheme, "http" | "https"))?;
    let rest = rest.split(['?', '#']).next()?;
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    Some(format!("{scheme}://{}{path}", authority.rsplit('@').next()?))
}

#[cfg(test)]
mod tests {
    use super::bare_url;

    #[test]
    fn urls_lose_credentials_query_and_fragment() {
        assert_eq!(bare_url("https://me:pw@a.test:8/@b?c=d@e/#f").unwrap(), "https://a.test:8/@b");
        assert_eq!(bare_url("data:text/plain,http://a.test/"), None);
    }
}
