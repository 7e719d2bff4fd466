//! The scheme and port of a request's URL.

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

/// This runs for every request, where the `url` crate would cost as much as all the rest.
#[inline]
pub fn scheme_and_port(url: &str) -> Option<(Scheme, u16)> {
    let (name, rest) = url.split_at(url.bytes().position(|byte| byte == b':')?);
    let schemes = [(Scheme::Https, 443), (Scheme::Http, 80), (Scheme::Wss, 443), (Scheme::Ws, 80)];
    let (scheme, default_port) = schemes.into_iter().find(|(scheme, _)| scheme.name().eq_ignore_ascii_case(name))?;
    let rest = rest.strip_prefix("://")?;
    let authority = &rest[..rest.bytes().position(|byte| matches!(byte, b'/' | b'?' | b'#')).unwrap_or(rest.len())];
    let (before, digits) = authority.split_at(authority.trim_end_matches(|letter: char| letter.is_ascii_digit()).len());
    Some((scheme, if before.ends_with(':') && !digits.is_empty() { digits.parse().ok()? } else { default_port }))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn agrees_with_the_url_crate(
            url in r"(https?|wss?|HTTP)://(me:12@)?(a1\.test|10\.0\.0\.1|\[::1\])(:[0-9]{0,4})?(/a:1|\?b:2|#c:3)?",
        ) {
            let parsed = url::Url::parse(&url).unwrap();
            let found = super::scheme_and_port(&url).map(|(scheme, port)| (scheme.name(), port));
            prop_assert_eq!(found, Some((parsed.scheme(), parsed.port_or_known_default().unwrap())));
        }
    }
}
