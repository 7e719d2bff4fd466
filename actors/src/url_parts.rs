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

/// They are raw, so this has no `Debug`.
pub struct UrlParts<'a> {
    /// `None` if the text is no URL, as what a React Native app gives to `fetch` need not be.
    url: Option<Url>,
    /// As it was written, without the `?`, and without a fragment, which is never sent.
    pub query: &'a str,
}

impl<'a> UrlParts<'a> {
    pub fn of(text: &'a str) -> Self {
        let sent = &text[..memchr::memchr(b'#', text.as_bytes()).unwrap_or(text.len())];
        let (before, query) =
            memchr::memchr(b'?', sent.as_bytes()).map_or((sent, ""), |at| (&sent[..at], &sent[at + 1..]));
        Self { url: Url::parse(before).ok(), query }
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
        let parts = UrlParts::of("http://me:pass/word@host/?a=1#b");
        assert_eq!((parts.scheme_and_port(), parts.host(), parts.path(), parts.query), (None, "", None, "a=1"));
    }
}
