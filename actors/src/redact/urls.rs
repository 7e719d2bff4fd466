//! What is kept of a URL.

use std::borrow::Cow;

use compact_str::CompactString;
use percent_encoding::percent_decode_str;
use url::Url;

use super::shapes::{is_kept_segment, is_safe_label, is_safe_segment, is_safe_value};
use crate::url_parts::{UrlParts, split_at_query};

pub const REDACTED: &str = "<redacted>";
pub const MAX_PATH_CHARS: usize = 1_024;
const MAX_HOST_BYTES: usize = 253;

/// Whether loading `url` is a request. `data:`, `blob:` and extension URLs are not.
pub fn is_network_url(url: &str) -> bool {
    let starts_with = |scheme: &str| url.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme));
    ["https:", "http:", "wss:", "ws:"].into_iter().any(starts_with)
}

/// The host without its port, and the path, both redacted.
pub fn host_and_path(url: &str) -> (CompactString, CompactString) {
    redact_parts(&UrlParts::of(split_at_query(url).0))
}

/// The same, of a URL that is already split.
pub fn redact_parts(url: &UrlParts) -> (CompactString, CompactString) {
    let host = if (1..=MAX_HOST_BYTES).contains(&url.host().len()) { redact_host(url.host()) } else { REDACTED.into() };
    (CompactString::new(host), CompactString::new(url.path().map_or(REDACTED.into(), redact_path)))
}

pub fn host_of(url: &str) -> CompactString {
    host_and_path(url).0
}

/// Replaces only the labels that could be secrets, so that a check can still tell the site.
fn redact_host(host: &str) -> Cow<'_, str> {
    redact_pieces(host, b'.', |label| if is_safe_label(label) { label } else { REDACTED })
}

/// Drops `;` parameters, replaces segments that could be secrets, and cuts a long path.
fn redact_path(path: &str) -> Cow<'_, str> {
    // A list of people looks like one of tRPC's calls, so it takes the path to tell them apart.
    let is_kept = if path.contains("/trpc/") { is_kept_segment } else { is_safe_segment };
    let redacted = redact_pieces(path, b'/', |segment| redact_segment(segment, is_kept));
    if redacted.len() > MAX_PATH_CHARS { redacted.chars().take(MAX_PATH_CHARS).collect() } else { redacted }
}

/// Allocates only if a piece changes, and stops once it has more than any caller keeps.
fn redact_pieces(text: &str, separator: u8, redact: impl Fn(&str) -> &str) -> Cow<'_, str> {
    let (mut redacted, mut start) = (None::<String>, 0);
    for length in text.as_bytes().split(|byte| *byte == separator).map(<[u8]>::len) {
        let (piece, end) = (&text[start..start + length], text.len().min(start + length + 1));
        let kept = redact(piece);
        if redacted.is_some() || kept != piece {
            redacted.get_or_insert_with(|| text[..start].into()).extend([kept, &text[start + length..end]]);
        }
        start = end;
        if redacted.as_ref().map_or(start, String::len) > MAX_PATH_CHARS * size_of::<char>() {
            break;
        }
    }
    redacted.map_or(text[..start].into(), Cow::Owned)
}

fn redact_segment(segment: &str, is_kept: fn(&str) -> bool) -> &str {
    let segment = &segment[..segment.bytes().position(|byte| byte == b';').unwrap_or(segment.len())];
    if is_kept(&percent_decode_str(segment).decode_utf8_lossy()) { segment } else { REDACTED }
}

/// A whole URL as it may be shown: scheme, host, port and redacted path.
pub fn redact_url(text: &str) -> String {
    match Url::parse(text) {
        Ok(url) if url.has_authority() => {
            let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
            let host = redact_host(url.host_str().unwrap_or_default());
            format!("{}://{host}{port}{}", url.scheme(), redact_path(url.path()))
        }
        Ok(url) if url.scheme() == "about" => format!("about:{}", redact_path(url.path())),
        Ok(url) => format!("{}:{REDACTED}", url.scheme()),
        Err(_) => redact_filter(text),
    }
}

/// Any piece of a URL as it may be shown. The piece need not show which part of the URL it is from.
pub fn redact_filter(filter: &str) -> String {
    // A password can hold any character, so all that comes before the last `@` of a whole URL goes.
    let filter = match (filter.split_once("://"), filter.rsplit_once('@')) {
        (Some((scheme, rest)), Some((_, after)))
            if rest.split('/').next().is_some_and(|host| host.contains([':', '@'])) =>
        {
            format!("{scheme}://{after}")
        }
        _ => filter.into(),
    };
    let (before, tail) = filter.split_at(filter.find(['?', '#']).unwrap_or(filter.len()));
    let mut shown = Vec::new();
    for segment in before.split('/') {
        let is_in_place_of_host = shown.is_empty() || shown.len() == 2 && shown.last() == Some(&"");
        if is_in_place_of_host && is_host_name(segment) {
            shown.push(segment);
            continue;
        }
        let segment = if segment.contains('@') { REDACTED } else { segment };
        if segment.split(';').next().is_some_and(|name| name.contains(['=', '&'])) {
            shown.push(REDACTED);
            return shown.join("/");
        }
        shown.push(redact_segment(segment, is_safe_segment));
    }
    shown.join("/") + &tail.get(..1).map(|mark| format!("{mark}{REDACTED}")).unwrap_or_default()
}

fn is_host_name(text: &str) -> bool {
    let is_plain = text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' | b':'));
    is_plain && text.matches('.').count() >= 2 && is_safe_value(text)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_host_and_path_are_kept() {
        for (url, host, path) in [
            ("https://api.test:8443/a/b?token=x#y", "api.test", "/a/b"),
            ("https://me:pw@API.test/a;jsessionid=1/b;x", "api.test", "/a/b"),
            ("https://me:12@api.test", "api.test", "/"),
            ("http://[::1]:80/v3/0123456789abcdefghij/x", "[::1]", "/v3/<redacted>/x"),
            (
                "https://a.test/u/mary.smith,john.brown,alice.jones,robert.taylor,emma.wilson,oliver.davies",
                "a.test",
                "/u/<redacted>",
            ),
            ("wss://feed.test/u/a%40b.co", "feed.test", "/u/<redacted>"),
            ("http://me:pass/word@host/", "<redacted>", "<redacted>"),
        ] {
            assert_eq!(host_and_path(url), (host.into(), path.into()), "{url}");
        }
    }

    #[test]
    fn long_path_is_cut() {
        assert_eq!(host_and_path(&format!("http://a.test{}", "/abc".repeat(9_000))).1.len(), MAX_PATH_CHARS);
    }

    #[test]
    fn filters_are_redacted_like_urls() {
        for (filter, shown) in [
            ("api.test/info", "api.test/info"),
            ("https://me:pw@api.test/x?key=1", "https://api.test/x?<redacted>"),
            ("https://me:pa/ss@h.test/x", "https://h.test/x"),
            ("api-gateway-production-1.example.com/v1", "api-gateway-production-1.example.com/v1"),
            ("token=abc/def", "<redacted>"),
            ("me:pw@api.test", "<redacted>"),
            ("/v3/0123456789abcdefghij", "/v3/<redacted>"),
        ] {
            assert_eq!(redact_filter(filter), shown);
        }
    }

    proptest! {
        #[test]
        fn host_and_path_agree_with_the_url_crate(url in "https?://[a-z]{1,5}(\\.[a-w]{1,4})?(:[1-9][0-9]{0,3})?(/[a-zJ0-9@;=_-]{0,24}){1,4}(\\?[a-z/=]*)?") {
            let parsed = Url::parse(&url).unwrap();
            let path: Vec<_> = parsed.path().split('/').map(|it| redact_segment(it, is_safe_segment)).collect();
            prop_assert_eq!(host_and_path(&url), (parsed.host_str().unwrap().into(), path.join("/").into()));
        }

        #[test]
        fn planted_secret_never_survives(before in "[ -~é]{0,20}", after in "[ -~é]{0,20}") {
            let secret = "Zq7Rk2Lm9Xw4Tb8Yn3Vc6Hd1Js5";
            let url = format!("https://a.test/{before}x{secret}{after}");
            let shown = format!("{:?} {} {}", host_and_path(&url), redact_url(&url), redact_filter(&url));
            prop_assert!(!shown.contains(secret), "{shown}");
        }

        #[test]
        fn any_text_is_read_without_a_panic(scheme in "(https?://)?", rest in "\\PC{0,60}") {
            let url = scheme + &rest;
            prop_assert!(!host_and_path(&url).1.contains(['?', '#', ';']));
            let _ = (is_network_url(&url), redact_url(&url), redact_filter(&url));
        }
    }
}
