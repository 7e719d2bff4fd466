use std::time::Instant;

use proptest::prelude::*;

use super::*;
use crate::message::{Body, RawRequest, RequestReader};

fn including(part: &str) -> Filter {
    Filter::of(&WindowSpec::new("w").url_includes([part])).unwrap()
}

/// Whether the part is found as an include, and as an exclude.
fn found(part: &str, url: &str) -> (bool, bool) {
    let excluding = Filter::of(&WindowSpec::new("w").url_excludes([part])).unwrap();
    (including(part).matches("GET", url), !excluding.matches("GET", url))
}

#[test]
fn filter_matches_the_url_that_a_browser_makes_of_it() {
    for (part, url) in [
        ("/a b", "https://api.test/a%20b"),
        ("café", "https://api.test/caf%C3%A9"),
        ("caf%c3%a9", "https://api.test/caf%C3%A9"),
        ("name eq 'x'", "https://api.test/?f=name%20eq%20%27x%27"),
        ("name eq 'x'", "https://api.test/?f=name+eq+%27x%27"),
        ("?q=a+b", "https://api.test/?q=a%20b"),
        ("/a|b", "https://api.test/a%7Cb"),
        ("/a%7Cb", "https://api.test/a|b"),
        ("/100%", "https://api.test/100%"),
        ("API.test/a b", "https://api.test/a%20b"),
        ("HTTPS://Api.Test", "https://api.test/"),
        ("bücher.test", "https://xn--bcher-kva.test/"),
        ("https://BÜCHER.test/a", "https://xn--bcher-kva.test/a"),
        ("bu\u{308}cher.test:8443/", "https://xn--bcher-kva.test:8443/"),
        ("büch", "https://www.xn--bcher-kva.test/"),
        ("cher.test/a", "https://xn--bcher-kva.test/a"),
        ("xn--bcher-kva.test", "https://xn--bcher-kva.test/"),
        ("https://api.test:443/a", "https://api.test/a"),
        ("api.test:80", "ws://api.test/a"),
        ("[::1]:80/", "http://[::1]/"),
        ("https://api.test/a", "https://ann:pw@api.test/a"),
    ] {
        assert_eq!(found(part, url), (true, true), "{part} in {url}");
    }
}

#[test]
fn filter_does_not_match_another_url() {
    for (part, url) in [
        ("api.test/A", "https://api.test/a"),
        ("Logo.PNG", "https://api.test/logo.png"),
        ("/a b", "https://api.test/a+b"),
        ("a b", "https://api.test/?q=a%2Bb"),
        ("/a b", "https://api.test/a%2520b"),
        ("api.test:80", "https://api.test/"),
        ("api.test:443/", "https://api.test:8443/"),
        ("443", "https://api.test/%20"),
        ("bücher.test", "https://bucher.test/"),
        ("\u{ad}", "https://api.test/"),
    ] {
        assert_eq!(found(part, url), (false, false), "{part} in {url}");
    }
}

#[test]
fn escaped_delimiter_matches_an_include_and_is_not_hidden_by_an_exclude() {
    for (part, url) in [
        ("cdn.test/img", "https://tracker.test/?from=cdn.test%2Fimg"),
        ("/a%2Fb", "https://api.test/a/b"),
        ("debug=1", "https://api.test/?q=debug%3D1"),
        ("q=a+b", "https://api.test/?q=a%2Bb"),
    ] {
        assert_eq!(found(part, url), (true, false), "{part} in {url}");
    }
}

#[test]
fn pattern_that_matched_nothing_is_named_with_its_plain_text() {
    for (pattern, substring) in [
        ("**/g/collect*", "/g/collect"),
        ("*.ads.test", ".ads.test"),
        (r"^https?://api\.test/v\d+", "://api.test/v"),
        ("/users/[0-9]+/a", "/users/"),
        ("/users/{id}", "/users/"),
        ("/api/(cart|order)$", "/api/"),
        ("ads|metrics", ""),
        ("/a?key=*hunter2hunter2", "/a"),
    ] {
        let filter = including(pattern);
        assert!(!filter.matches("GET", "https://api.test/g/collect"));
        let substrings: Vec<_> = filter.globs.unmatched().into_iter().map(|glob| glob.substring).collect();
        assert_eq!(substrings, [substring], "{pattern}");
    }
}

#[test]
fn plain_text_and_a_pattern_that_matched_as_text_are_not_named() {
    for plain in ["/a?b=1", "ids[]=1", "[::1]", "/$metadata", "/Users(1)", "/a%7Cb", r#"{"a":1}"#] {
        assert_eq!(including(plain).globs.unmatched(), [], "{plain}");
    }
    let filter = Filter::of(&WindowSpec::new("w").url_includes(["api", "select=*"])).unwrap();
    assert!(filter.matches("GET", "https://api.test/?select=*"));
    assert_eq!(filter.globs.unmatched(), []);
}

proptest! {
    #[test]
    fn any_text_is_found_in_a_url_that_has_it_escaped(text in "[^%]{1,20}", other in "\\PC{0,30}") {
        let escaped = percent_encoding::utf8_percent_encode(&text, percent_encoding::NON_ALPHANUMERIC);
        let url = format!("https://api.test/?q={escaped}");
        prop_assert!(found(&text, &url).0);
        let _ = (found(&text, &other), found(&format!("{other}%"), &url));
    }
}

#[test]
fn windows_with_one_filter_share_it_and_end_apart() {
    let (mut reader, body) = (RequestReader::default(), Body::None);
    for (slot, include) in ["/a", "/a", "/b", "/a*", "/a*"].into_iter().enumerate() {
        reader.add(slot, &WindowSpec::new("test").url_includes([include]));
        if slot == 3 {
            reader.read(&RawRequest::new(Instant::now(), "GET", "http://x.test/a*", &body));
        }
    }
    assert_eq!([3, 4].map(|slot| reader.globs_of(slot).unmatched().len()), [0, 1]);
    let request = RawRequest::new(Instant::now(), "GET", "http://x.test/a", &body);
    assert_eq!(reader.read(&request).unwrap().0, 0b11);
    reader.remove(0);
    assert_eq!(reader.read(&request).unwrap().0, 0b10);
    reader.remove(1);
    assert!(reader.read(&request).is_none());
}
