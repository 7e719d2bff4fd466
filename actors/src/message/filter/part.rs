//! Finds a piece of a URL, as a person writes it, in a URL as a browser sends it.

use std::borrow::Cow;

use memchr::memmem::Finder;
use percent_encoding::percent_decode;

/// The characters that give a URL its structure. Escaped, they are data and mean something else.
const DELIMITERS: &[u8] = b"/?#&=+;:@%";

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// One that could never match would prove the absence of anything, so every escape is decoded.
    Include,
    /// It must hide no more than was written, so `/a/b` is not found in `?next=%2Fa%2Fb`.
    Exclude,
}

impl Role {
    fn decode(self, text: &str) -> Vec<u8> {
        let (mut decoded, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
        while let Some(&first) = rest.first() {
            let escape = rest.get(..3).filter(|_| first == b'%').map(|escape| Cow::from(percent_decode(escape)));
            let byte = escape.and_then(|bytes| (bytes.len() == 1).then(|| bytes[0]));
            match byte {
                Some(byte) if self == Self::Exclude && DELIMITERS.contains(&byte) => {
                    decoded.extend(rest[..3].to_ascii_uppercase());
                }
                _ => decoded.push(byte.unwrap_or(first)),
            }
            rest = &rest[if byte.is_some() { 3 } else { 1 }..];
        }
        decoded
    }
}

/// The entries of one list of filters.
pub struct UrlPieces {
    pub texts: Vec<String>,
    parts: Vec<UrlPiece>,
    role: Role,
    /// The mark of a Punycode label, if any entry could name a host.
    punycode: Option<Finder<'static>>,
    has_default_port: bool,
}

impl UrlPieces {
    pub fn of(texts: &[String], role: Role) -> Self {
        let parts: Vec<_> = texts.iter().map(|text| UrlPiece::of(text, role)).collect();
        let may_name_a_host = texts.iter().any(|text| !text.starts_with('/') || text.starts_with("//"));
        let has_default_port = parts.iter().any(|part| part.has_default_port);
        Self {
            texts: texts.to_vec(),
            parts,
            role,
            punycode: may_name_a_host.then(|| Finder::new("xn--")),
            has_default_port,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    #[inline]
    pub fn any_in(&self, url: &str) -> bool {
        let bytes = url.as_bytes();
        let has_other_spellings = || {
            self.has_default_port
                || memchr::memchr3(b'%', b'+', b'@', bytes).is_some()
                || self.punycode.as_ref().is_some_and(|mark| mark.find(bytes).is_some())
        };
        self.parts.iter().any(|part| part.is_in(bytes)) || has_other_spellings() && self.any_in_other_spellings(url)
    }

    #[cold]
    fn any_in_other_spellings(&self, url: &str) -> bool {
        let (origin, rest) = url.split_at(origin_len(url.as_bytes()));
        let (scheme, authority) = origin.split_once("://").unwrap_or(("", origin));
        // Credentials are not sent as part of the URL.
        let host = authority.rsplit('@').next().unwrap_or_default();
        let unicode_host = host.contains("xn--").then(|| idna::domain_to_unicode(host).0);
        let has_port = host.rsplit(']').next().is_some_and(|end| end.contains(':'));
        let default_port = if matches!(scheme, "https" | "wss") { ":443" } else { ":80" };
        let ports = [Some(""), (self.has_default_port && !has_port).then_some(default_port)];
        let with_spaces = with_spaces_after(rest, &['?']).map(|rest| self.role.decode(&rest));
        let rests = [Some(self.role.decode(rest)), with_spaces];
        [Some(host), unicode_host.as_deref()].into_iter().flatten().any(|host| {
            ports.iter().flatten().any(|port| {
                rests.iter().flatten().any(|rest| {
                    let spelled = [scheme.as_bytes(), b"://", host.as_bytes(), port.as_bytes(), rest].concat();
                    self.parts.iter().any(|part| (port.is_empty() || part.has_default_port) && part.is_in(&spelled))
                })
            })
        })
    }
}

struct UrlPiece {
    spellings: Vec<Finder<'static>>,
    /// With its front in the form of a host, if that is another spelling. It counts only where a URL has its host.
    as_host: Option<Finder<'static>>,
    has_default_port: bool,
}

impl UrlPiece {
    fn of(text: &str, role: Role) -> Self {
        let finder = |bytes: &Vec<u8>| Finder::new(bytes).into_owned();
        let query_marks: &[char] = if role == Role::Include { &['?', '='] } else { &['?'] };
        let mut spellings = vec![text.as_bytes().to_vec(), role.decode(text)];
        spellings.extend(with_spaces_after(text, query_marks).map(|text| role.decode(&text)));
        spellings.dedup();
        let (front, rest) = text.split_at(origin_len(text.as_bytes()));
        let front = String::from_utf8_lossy(&role.decode(front)).into_owned();
        let host = if front.is_ascii() { front.to_ascii_lowercase() } else { idna::domain_to_unicode(&front).0 };
        Self {
            spellings: spellings.iter().map(finder).collect(),
            as_host: (host != front && !host.is_empty())
                .then(|| finder(&[host.as_bytes(), &role.decode(rest)].concat())),
            has_default_port: front.ends_with(":80") || front.ends_with(":443"),
        }
    }

    #[inline]
    fn is_in(&self, url: &[u8]) -> bool {
        self.spellings.iter().any(|spelling| spelling.find(url).is_some())
            || self.as_host.as_ref().and_then(|host| host.find(url)).is_some_and(|at| at < origin_len(url))
    }
}

/// The length of what comes before the path, in a URL or a piece of one.
fn origin_len(text: &[u8]) -> usize {
    let end_after = |start: usize| memchr::memchr2(b'/', b'?', &text[start..]).map_or(text.len(), |at| start + at);
    let first = end_after(0);
    if text[first..].starts_with(b"//") { end_after(first + 2) } else { first }
}

/// A form writes a space in a query as `+`. `None` if there is none after one of the marks.
fn with_spaces_after(text: &str, marks: &[char]) -> Option<String> {
    let (before, query) = text.split_at(text.find(marks)?);
    query.contains('+').then(|| format!("{before}{}", query.replace('+', " ")))
}
