//! Finding a value however it is encoded.

use std::fmt::Write;
use std::iter;
use std::ops::Range;

use regex::Regex;

/// Encoders disagree on which characters to escape, so each character may be spelled in any way by itself.
///
/// It has no `Debug`, because the pattern spells the value out.
pub(super) struct Spellings(Regex);

impl Spellings {
    /// `None` if the pattern would be too large. The error is dropped, because it can quote the pattern.
    pub(super) fn of(value: &str) -> Option<Self> {
        Regex::new(&value.chars().map(any_spelling).collect::<String>()).ok().map(Self)
    }

    /// Every occurrence in order, overlapping ones too. For a given value, the time is linear in the text.
    pub(super) fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let next = move |last: &regex::Match| self.0.find_at(text, text.ceil_char_boundary(last.start() + 1));
        iter::successors(self.0.find(text), next).map(|found| found.range())
    }
}

/// The character itself comes last, so that `%25` and `\\` are taken whole.
fn any_spelling(character: char) -> String {
    let mut pattern = String::from("(?:(?i-u:");
    for byte in character.encode_utf8(&mut [0; 4]).bytes() {
        let _ = write!(pattern, "%{byte:02x}");
    }
    pattern.push('|');
    for unit in character.encode_utf16(&mut [0; 2]) {
        let _ = write!(pattern, r"\\u{unit:04x}");
    }
    let short_forms = match character {
        ' ' => r"\+|",
        '"' => r#"\\"|"#,
        '\\' => r"\\\\|",
        '/' => r"\\/|",
        '\u{8}' => r"\\b|",
        '\u{c}' => r"\\f|",
        // A form sends a line break as CR LF.
        '\n' => r"\\n|%0[dD]%0[aA]|",
        '\r' => r"\\r|",
        '\t' => r"\\t|",
        _ => "",
    };
    let _ = write!(pattern, r")|{short_forms}\x{{{:x}}})", u32::from(character));
    pattern
}
