//! Key names, and what a US keyboard sends for them.

use super::DriverError;

const SHIFT: u8 = 8;
/// With their bits in CDP's `modifiers`.
const MODIFIERS: [(&str, u8); 5] = [("Alt", 1), ("Control", 2), ("Ctrl", 2), ("Meta", 4), ("Shift", SHIFT)];

/// The name, the virtual key code, and the text that the key types.
const NAMED_KEYS: [(&str, u32, &str); 14] = [
    ("Enter", 13, "\r"),
    ("Tab", 9, ""),
    ("Escape", 27, ""),
    ("Space", 32, " "),
    ("Backspace", 8, ""),
    ("Delete", 46, ""),
    ("ArrowLeft", 37, ""),
    ("ArrowUp", 38, ""),
    ("ArrowRight", 39, ""),
    ("ArrowDown", 40, ""),
    ("PageUp", 33, ""),
    ("PageDown", 34, ""),
    ("End", 35, ""),
    ("Home", 36, ""),
];

pub(super) struct Key {
    pub key: String,
    pub code: String,
    pub virtual_code: u32,
    pub text: String,
    pub modifiers: u8,
}

impl Key {
    /// Reads `a`, `Enter` or `Control+Shift+ArrowLeft`.
    pub fn parse(mut name: &str) -> Result<Self, DriverError> {
        let mut modifiers = 0;
        while let Some((modifier, rest)) = name.split_once('+').filter(|(modifier, _)| !modifier.is_empty()) {
            let known = MODIFIERS.iter().find(|(known, _)| known.eq_ignore_ascii_case(modifier));
            modifiers |= known.ok_or(DriverError::UnknownKey)?.1;
            name = rest;
        }
        let key = Self::named(name).or_else(|| Self::character(name, modifiers & SHIFT != 0));
        let key = key.ok_or(DriverError::UnknownKey)?;
        // A shortcut types nothing.
        let text = if modifiers & !SHIFT == 0 { key.text } else { String::new() };
        Ok(Self { modifiers, text, ..key })
    }

    fn named(name: &str) -> Option<Self> {
        let is_named = |(known, _, text): &(&str, u32, &str)| known.eq_ignore_ascii_case(name) || *text == name;
        let (code, virtual_code, text) = NAMED_KEYS.into_iter().find(is_named).filter(|_| !name.is_empty())?;
        let key = if text == " " { text } else { code };
        Some(Self { key: key.into(), code: code.into(), virtual_code, text: text.into(), modifiers: 0 })
    }

    fn character(name: &str, shifted: bool) -> Option<Self> {
        let character: char = name.parse().ok()?;
        let upper = character.to_ascii_uppercase();
        let (code, virtual_code) = match upper {
            'A'..='Z' => (format!("Key{upper}"), upper.into()),
            '0'..='9' => (format!("Digit{upper}"), upper.into()),
            _ => (String::new(), 0),
        };
        let key = String::from(if shifted { upper } else { character });
        Some(Self { text: key.clone(), key, code, virtual_code, modifiers: 0 })
    }
}

pub(super) fn key_names() -> String {
    NAMED_KEYS.map(|(name, ..)| name).join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_characters_and_modifiers() {
        for (name, expected) in [
            ("enter", ("Enter", "\r", 0)),
            (" ", (" ", " ", 0)),
            ("+", ("+", "+", 0)),
            ("Shift+a", ("A", "A", 8)),
            ("Control+Shift++", ("+", "", 10)),
        ] {
            let key = Key::parse(name).unwrap();
            assert_eq!((key.key.as_str(), key.text.as_str(), key.modifiers), expected, "{name}");
        }
        for name in ["", "Entr", "Control+", "Hyper+a"] {
            assert!(Key::parse(name).is_err(), "{name}");
        }
    }
}
