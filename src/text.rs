//! Wording for people, and captured text made safe to show.

use std::fmt::Display;

use netproof_actors::redact::redact_url;

/// `text` with every character that could drive a terminal, reorder a line or break XML spelled as an escape.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escape(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Indented JSON and a newline, with the same characters spelled as JSON's escapes.
pub fn printable_json(value: &serde_json::Value) -> String {
    let mut shown = String::new();
    for character in format!("{value:#}\n").chars() {
        if character != '\n' && needs_escape(character) {
            shown.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            shown.push(character);
        }
    }
    shown
}

fn needs_escape(character: char) -> bool {
    let is_layout =
        matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_barred_from_xml = matches!(character, '\u{fffe}' | '\u{ffff}');
    character.is_control() || is_layout || is_barred_from_xml
}

/// One word of someone else's message, redacted if it holds a URL.
pub fn redact_word(word: &str) -> String {
    if word.contains("://") { redact_url(word) } else { word.into() }
}

/// Such as "1 request" or "2 requests".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first ten, and how many more there are.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(10).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out_and_other_text_is_kept() {
        assert_eq!(printable("\u{1b}[2J\u{9b}é\n\u{202e}\"日\""), r#"\u{1b}[2J\u{9b}é\n\u{202e}"日""#);
    }
}
