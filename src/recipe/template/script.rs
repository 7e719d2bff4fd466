//! Where each template is in JavaScript, and the literal that stands for a value there.

use serde_json::Value;

use super::{HOLE, as_text, eat, next};

/// After these words a `/` opens a regular expression.
const KEYWORDS: [&str; 12] =
    ["await", "case", "delete", "do", "else", "in", "instanceof", "of", "return", "typeof", "void", "yield"];

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Code,
    String,
    TemplateLiteral,
}

impl Place {
    pub fn literal(self, value: &Value) -> String {
        match (self, value) {
            (Self::String, _) => escaped(&as_text(value)),
            (Self::TemplateLiteral, _) => format!("${{\"{}\"}}", escaped(&as_text(value))),
            (Self::Code, Value::String(text)) => format!("\"{}\"", escaped(text)),
            // In an object literal, a "__proto__" key would set the prototype.
            (Self::Code, Value::Array(_) | Value::Object(_)) => {
                format!("JSON.parse(\"{}\")", escaped(&value.to_string()))
            }
            (Self::Code, _) => format!("({value})"),
        }
    }
}

/// Leaves no quote, bracket or operator, so a value cannot end the literal that it is in, whichever that is.
fn escaped(text: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    text.encode_utf16().map(escape).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum ScriptNesting {
    Braces,
    /// `after_keyword` for the head of an `if`, `for` or `while`, after which a statement starts.
    Parentheses {
        after_keyword: bool,
    },
    Quoted(char),
    Regex {
        in_class: bool,
    },
}

/// The place of each [`HOLE`] of `script`.
pub fn places(script: &str) -> Result<Vec<Place>, String> {
    let (mut rest, mut frames, mut found) = (script, Vec::new(), Vec::new());
    let (mut after_value, mut word) = (false, "");
    loop {
        let from = rest;
        let Some(character) = next(&mut rest) else { return Ok(found) };
        match (frames.last_mut(), character) {
            (Some(ScriptNesting::Regex { .. }), HOLE) => {
                return Err("a template inside a regular expression cannot be kept as data. Use new RegExp(…)".into());
            }
            (Some(ScriptNesting::Quoted('`')), HOLE) => found.push(Place::TemplateLiteral),
            (Some(ScriptNesting::Quoted(_)), HOLE) => found.push(Place::String),
            (_, '\\') => {
                if next(&mut rest) == Some(HOLE) {
                    return Err(
                        "a template right after a backslash cannot be kept as data. Double the backslash".into()
                    );
                }
            }
            (Some(ScriptNesting::Quoted('`')), '$') if eat(&mut rest, "{") => {
                frames.push(ScriptNesting::Braces);
                after_value = false;
            }
            (Some(&mut ScriptNesting::Quoted(quote)), _) if quote != character => {}
            (Some(ScriptNesting::Quoted(_)), _) | (Some(ScriptNesting::Regex { in_class: false }), '/') => {
                frames.pop();
                after_value = true;
            }
            (Some(ScriptNesting::Regex { in_class }), '[' | ']') => *in_class = character == '[',
            (Some(ScriptNesting::Regex { .. }), _) => {}
            (_, '/') if rest.starts_with(['/', '*']) => {
                let end = if eat(&mut rest, "*") { "*/" } else { "\n" };
                let comment;
                (comment, rest) = rest.split_once(end).unwrap_or((rest, ""));
                found.extend(comment.matches(HOLE).map(|_| Place::String));
            }
            _ if character.is_whitespace() => {}
            _ if is_word(character) => {
                (word, rest) = from.split_at(from.find(|it| !is_word(it)).unwrap_or(from.len()));
                after_value = !KEYWORDS.contains(&word);
            }
            _ => {
                let mut ends_value = matches!(character, HOLE | ']');
                match character {
                    HOLE => found.push(Place::Code),
                    '\'' | '"' | '`' => frames.push(ScriptNesting::Quoted(character)),
                    '/' if !after_value => frames.push(ScriptNesting::Regex { in_class: false }),
                    '{' => frames.push(ScriptNesting::Braces),
                    '(' => frames
                        .push(ScriptNesting::Parentheses { after_keyword: matches!(word, "if" | "for" | "while") }),
                    ')' | '}' => ends_value = frames.pop() == Some(ScriptNesting::Parentheses { after_keyword: false }),
                    '+' | '-' if eat(&mut rest, &from[..1]) => ends_value = after_value,
                    _ => {}
                }
                (after_value, word) = (ends_value, "");
            }
        }
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}
