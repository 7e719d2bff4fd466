//! Whether a request goes to another site than that of the page that sent it.

/// The host of a URL or an origin as it is written, or nothing if it has none, like `about:blank`.
#[inline]
pub fn raw_host(url: &str) -> &str {
    let Some(rest) = url.bytes().position(|byte| byte == b'/').and_then(|at| url[at..].strip_prefix("//")) else {
        return "";
    };
    let (mut start, mut end) = (0, None);
    for (at, byte) in rest.bytes().enumerate() {
        match byte {
            b'/' | b'?' | b'#' => return &rest[start..end.unwrap_or(at)],
            b'@' => (start, end) = (at + 1, None),
            b':' => end = Some(at),
            b']' => end = None,
            _ => {}
        }
    }
    &rest[start..end.unwrap_or(rest.len())]
}

/// `None` if either is not known.
#[inline]
pub fn is_third_party(host: &str, page_host: &str) -> Option<bool> {
    (!host.is_empty() && !page_host.is_empty()).then(|| host != page_host && site(host) != site(page_host))
}

/// The part of a host that someone can register, or the whole of one that has none.
pub fn site(host: &str) -> &str {
    let is_address = host.ends_with(|letter: char| letter.is_ascii_digit() || letter == ']');
    if is_address { host } else { psl::domain_str(host).unwrap_or(host) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sites_are_told_apart_by_the_public_suffix_list() {
        for (url, page, expected) in [
            ("https://api.shop.co.uk/a", "https://me:pw@www.shop.co.uk:8443/b@c", Some(false)),
            ("https://other.co.uk/", "https://shop.co.uk", Some(true)),
            ("https://a.github.io/", "blob:https://b.github.io/1", Some(true)),
            ("http://10.1.0.1:1/", "http://10.2.0.1:1/", Some(true)),
            ("http://[::1]:1/", "http://[::1]/", Some(false)),
            ("https://shop.test/", "about:blank", None),
            ("https://shop.test/", "not an origin", None),
        ] {
            assert_eq!(is_third_party(raw_host(url), raw_host(page)), expected, "{url} from {page}");
        }
    }
}
