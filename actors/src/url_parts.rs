//! The parts of a request's URL, found in one pass.

use std::borrow::Cow;

use url::Url;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scheme {
    Http,
    Https,
    Ws,
    Wss,
}

impl Scheme {
    pub fn name(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Https => "https",
            Self::Ws => "ws",
            Self::Wss => "wss",
        }
    }

    /// The scheme that a URL begins with, and what follows its `://`.
    #[inline(always)]
    fn take(url: &str) -> Option<(Self, &str)> {
        let after = |start, scheme| Some((scheme, url.strip_prefix(start)?));
        after("https://", Self::Https)
            .or_else(|| after("http://", Self::Http))
            .or_else(|| after("wss://", Self::Wss))
            .or_else(|| after("ws://", Self::Ws))
    }

    fn default_port(self) -> u16 {
        if matches!(self, Self::Https | Self::Wss) { 443 } else { 80 }
    }
}

/// They are raw, so this has no `Debug`.
pub struct UrlParts<'a> {
    pub scheme_and_port: Option<(Scheme, u16)>,
    /// Empty if there is none.
    pub host: Cow<'a, str>,
    /// `None` if the text is no URL.
    pub path: Option<Cow<'a, str>>,
    /// As it was written, without the `?`, and without a fragment, which is never sent.
    pub query: &'a str,
}

impl<'a> UrlParts<'a> {
    #[inline(always)]
    pub fn of(url: &'a str) -> Self {
        Self::of_plain(url).unwrap_or_else(|| Self::of_any(url))
    }

    /// For a URL that has a lower-case host and no credentials, as nearly all do. The `url` crate is 20 times slower.
    #[inline(always)]
    fn of_plain(url: &'a str) -> Option<Self> {
        let (scheme, rest) = Scheme::take(url)?;
        let in_host = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-');
        let (host, rest) = rest.split_at(rest.bytes().position(|byte| !in_host(byte))?);
        let (port, rest) = match rest.strip_prefix(':') {
            Some(rest) => take_port(rest)?,
            None => (scheme.default_port(), rest),
        };
        let (path, query) = split_at_query(rest);
        (!host.is_empty() && path.starts_with('/')).then_some(Self {
            scheme_and_port: Some((scheme, port)),
            host: host.into(),
            path: Some(path.into()),
            query,
        })
    }

    #[cold]
    fn of_any(text: &'a str) -> Self {
        let url = Url::parse(text).ok();
        let url = url.as_ref();
        Self {
            scheme_and_port: url.and_then(|url| Some((Scheme::take(url.as_str())?.0, url.port_or_known_default()?))),
            host: url.and_then(Url::host_str).unwrap_or_default().to_owned().into(),
            path: url.map(|url| url.path().to_owned().into()),
            query: split_at_query(text).1,
        }
    }
}

#[inline(always)]
fn take_port(text: &str) -> Option<(u16, &str)> {
    let (mut port, mut length) = (0u32, 0);
    for digit in text.bytes().take(5).take_while(u8::is_ascii_digit) {
        (port, length) = (10 * port + u32::from(digit - b'0'), length + 1);
    }
    Some((port.try_into().ok().filter(|_| length > 0)?, &text[length..]))
}

/// What comes before the query or the fragment, and the query.
#[inline(always)]
fn split_at_query(text: &str) -> (&str, &str) {
    let (before, rest) = text.split_at(memchr::memchr2(b'?', b'#', text.as_bytes()).unwrap_or(text.len()));
    let end_of = |query: &str| memchr::memchr(b'#', query.as_bytes()).unwrap_or(query.len());
    (before, rest.strip_prefix('?').map_or("", |query| &query[..end_of(query)]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn text_that_is_no_url_still_gives_its_query() {
        let parts = UrlParts::of("http://me:pass/word@host/?a=1#b");
        assert_eq!((parts.scheme_and_port, &*parts.host, parts.path, parts.query), (None, "", None, "a=1"));
    }

    proptest! {
        #[test]
        fn agrees_with_the_url_crate(
            url in r"(https?|wss?|HTTP)://(me:12@)?(a1\.test|A\.test|10\.0\.0\.1|\[::1\])(:[0-9]{0,4})?(/a:1)?(\?b:2\??)?(#c:3\?d)?",
        ) {
            let (parts, parsed) = (UrlParts::of(&url), Url::parse(&url).unwrap());
            let found = parts.scheme_and_port.map(|(scheme, port)| (scheme.name(), port));
            prop_assert_eq!(found, Some((parsed.scheme(), parsed.port_or_known_default().unwrap())));
            prop_assert_eq!(Some(&*parts.host), parsed.host_str());
            prop_assert_eq!(parts.path.as_deref(), Some(parsed.path()));
            prop_assert_eq!(parts.query, parsed.query().unwrap_or_default());
        }
    }
}
