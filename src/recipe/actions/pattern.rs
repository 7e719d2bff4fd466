//! A recipe's regular expressions. Reading one is cheap, and compiling one need not be.

use regex_automata::meta::Regex;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

pub struct Pattern(Hir);

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        regex_syntax::parse(text).map(Self).map_err(|error| {
            // The lines before the last quote the pattern.
            let cause = error.to_string().lines().next_back().unwrap_or_default().replace("error: ", "");
            format!("the regular expression is not valid: {cause}")
        })
    }

    pub fn is_match(&self, text: &str) -> Result<bool, String> {
        let others = text.chars().filter(|it| !it.is_ascii()).map(|it| ClassUnicodeRange::new(it, it));
        let alphabet = ClassUnicode::new(others.chain([ClassUnicodeRange::new('\0', '\x7f')]));
        let regex = Regex::builder().build_from_hir(&narrowed(&self.0, &alphabet));
        Ok(regex.map_err(|_| "the regular expression is too large. Use smaller counts in its {…}")?.is_match(text))
    }
}

/// The same pattern for a text that has only the characters of `alphabet`. Over all of Unicode, `\w{150}` compiles to
/// megabytes.
fn narrowed(pattern: &Hir, alphabet: &ClassUnicode) -> Hir {
    let each = |parts: &[Hir]| parts.iter().map(|part| narrowed(part, alphabet)).collect();
    match pattern.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            let mut class = class.clone();
            class.intersect(alphabet);
            Hir::class(Class::Unicode(class))
        }
        HirKind::Repetition(it) => Hir::repetition(Repetition { sub: narrowed(&it.sub, alphabet).into(), ..*it }),
        HirKind::Capture(group) => narrowed(&group.sub, alphabet),
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        _ => pattern.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narrowing_changes_no_answer() {
        for pattern in [r"^\w{3}$", r"(?i)É|k", r"\p{Greek}+\d", r"^[^a]*$", r"\bé\b", r"^(\p{Han}|x)?$", r"^.\W", ""]
        {
            for text in ["", "abc", "été", "é", "\u{212a}", "αβ٣", "日", "a b", "😀 "] {
                let expected = regex::Regex::new(pattern).unwrap().is_match(text);
                assert_eq!(Pattern::parse(pattern).unwrap().is_match(text), Ok(expected), "{pattern} on {text}");
            }
        }
    }

    #[test]
    fn pattern_that_is_too_large_is_an_error() {
        assert!(Pattern::parse("((a{999}){999}){999}").unwrap().is_match("a").unwrap_err().contains("too large"));
    }
}
