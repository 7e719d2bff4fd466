//! The parts of a request's URL.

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
}

/// What comes before the `?`, and the query as it was written. A fragment is never sent, and is in neither.
pub fn split_at_query(url: &str) -> (&str, &str) {
    let sent = &url[..memchr::memchr(b'#', url.as_bytes()).unwrap_or(url.len())];
    memchr::memchr(b'?', sent.as_bytes()).map_or((sent, ""), |at| (&sent[..at], &sent[at + 1..]))
}

/// They are raw, so this has no `Debug`.
pub struct UrlParts {
    /// `None` if the text is no URL, as what a React Native app gives to `fetch` need not be.
    url: Option<Url>,
}

impl UrlParts {
    pub fn of(before_query: &str) -> Self {
        Self { url: Url::parse(before_query).ok() }
    }

    pub fn scheme_and_port(&self) -> Option<(Scheme, u16)> {
        let url = self.url.as_ref()?;
        let scheme =
            [Scheme::Https, Scheme::Http, Scheme::Wss, Scheme::Ws].into_iter().find(|it| it.name() == url.scheme());
        scheme.zip(url.port_or_known_default())
    }

    /// Empty if there is none.
    pub fn host(&self) -> &str {
        self.url.as_ref().and_then(Url::host_str).unwrap_or_default()
    }

    pub fn path(&self) -> Option<&str> {
        self.url.as_ref().map(Url::path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_is_no_url_still_gives_its_query() {
        let (before, query) = split_at_query("http://me:pass/word@host/?a=1#b");
        let parts = UrlParts::of(before);
        assert_eq!((parts.scheme_and_port(), parts.host(), parts.path(), query), (None, "", None, "a=1"));
    }
}
