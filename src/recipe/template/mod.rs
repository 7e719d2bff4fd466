//! Filling `{{params.…}}` and `{{outputs.…}}` into a node.

mod script;
mod shell;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::path;

const MAX_FILLED_BYTES: usize = 8 << 20;
/// Linux takes 128 KiB for one environment variable, with its name.
const MAX_SHELL_VALUE_BYTES: usize = 127 << 10;

/// Stands for a template while code is scanned for the quoting around it.
const HOLE: char = '\0';

/// Other double braces, as in `docker ps --format '{{.ID}}'`, are plain text.
static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{\s*((?:params|outputs)[.\[][^{}]*?|params|outputs)\s*\}\}").expect("the pattern is valid")
});

/// A string as its templates, and the texts before, between and after them.
struct Template<'a> {
    texts: Vec<&'a str>,
    references: Vec<&'a str>,
}

impl<'a> Template<'a> {
    fn new(text: &'a str) -> Self {
        let references = TEMPLATE.captures_iter(text).map(|found| found.extract::<1>().1[0]).collect();
        Self { texts: TEMPLATE.split(text).collect(), references }
    }

    fn with_holes(&self) -> Result<String, String> {
        if self.texts.iter().any(|text| text.contains(HOLE)) {
            return Err("it holds a NUL character".into());
        }
        Ok(self.texts.join(&HOLE.to_string()))
    }

    fn join(&self, mut fill: impl FnMut(usize, &str) -> Result<String, String>) -> Result<String, String> {
        let mut joined = String::new();
        for (index, text) in self.texts.iter().enumerate() {
            joined += text;
            if let Some(reference) = self.references.get(index) {
                joined += &fill(index, reference)?;
            }
        }
        Ok(joined)
    }
}

/// What the templates of one node can refer to.
pub struct TemplateScope<'a> {
    params: &'a Value,
    outputs: &'a Value,
    filled_bytes: Cell<usize>,
}

/// A shell script, and the environment variables that carry its values.
pub struct ShellCommand {
    pub script: String,
    pub variables: Vec<(String, String)>,
}

impl<'a> TemplateScope<'a> {
    pub fn new(params: &'a Value, outputs: &'a Value) -> Self {
        Self { params, outputs, filled_bytes: Cell::new(0) }
    }

    pub fn fill(&self, value: &Value) -> Result<Value, String> {
        Ok(match value {
            Value::String(text) => {
                let template = Template::new(text);
                match (&template.texts[..], &template.references[..]) {
                    (["", ""], [whole]) => self.find(whole)?.clone(),
                    _ => template.join(|_, reference| Ok(as_text(self.find(reference)?).into()))?.into(),
                }
            }
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect::<Result<_, _>>()?,
            Value::Object(fields) => {
                let filled = fields.iter().map(|(name, field)| Ok((name.clone(), self.fill(field)?)));
                Value::Object(filled.collect::<Result<_, String>>()?)
            }
            other => other.clone(),
        })
    }

    /// No value is ever part of the script, so the shell cannot read one as code.
    pub fn fill_shell(&self, text: &str) -> Result<ShellCommand, String> {
        let template = Template::new(text);
        let quotings = shell::quotings(&template.with_holes()?)?;
        let mut variables = Vec::new();
        let script = template.join(|index, reference| {
            let (name, value) = (format!("NETPROOF_VALUE_{index}"), as_text(self.find(reference)?));
            if value.contains('\0') {
                return Err(format!("{reference} holds a NUL character, which a shell cannot take"));
            }
            if value.len() > MAX_SHELL_VALUE_BYTES {
                let limit = MAX_SHELL_VALUE_BYTES >> 10;
                return Err(format!("{reference} is over the {limit} KiB that a shell can take. Pass it in a file"));
            }
            let expansion = quotings.get(index).ok_or(UNCLEAR)?.expand(&name);
            variables.push((name, value.into_owned()));
            Ok(expansion)
        })?;
        Ok(ShellCommand { script, variables })
    }

    pub fn fill_script(&self, text: &str) -> Result<String, String> {
        let template = Template::new(text);
        let places = script::places(&template.with_holes()?)?;
        template.join(|index, reference| Ok(places.get(index).ok_or(UNCLEAR)?.literal(self.find(reference)?)))
    }

    fn find(&self, reference: &str) -> Result<&'a Value, String> {
        let (root, hint) = match reference.starts_with("params") {
            true => (self.params, "Pass it with --param, or give it a default in paramsSchema"),
            false => (self.outputs, "The node must have run, and its output must have that field"),
        };
        let value = path::find(root, &steps(reference)?).ok_or_else(|| format!("{reference} is missing. {hint}"))?;
        self.filled_bytes.set(self.filled_bytes.get() + as_text(value).len());
        if self.filled_bytes.get() > MAX_FILLED_BYTES {
            return Err(format!("the templates fill in more than the limit of {} MiB", MAX_FILLED_BYTES >> 20));
        }
        Ok(value)
    }
}

const UNCLEAR: &str = "the quoting around a template is unclear. Check that every quote and bracket is closed";

fn steps(reference: &str) -> Result<Vec<&str>, String> {
    let rest = reference.trim_start_matches(|character: char| character.is_ascii_alphabetic());
    path::parse(rest).ok_or_else(|| format!("{reference:?} is not a path such as outputs.NODE.a[0]"))
}

/// A string as it is, and anything else as JSON.
pub fn as_text(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::from)
}

pub fn has_template(value: &Value) -> bool {
    strings(value).any(|text| TEMPLATE.is_match(text))
}

/// The ids of the nodes whose outputs its templates read.
pub fn sources(value: &Value) -> Vec<&str> {
    let references = strings(value).flat_map(|text| Template::new(text).references);
    references.filter(|it| it.starts_with("outputs")).filter_map(|it| steps(it).ok()?.first().copied()).collect()
}

/// Whether a field is code, into which values are filled as data.
pub fn is_code(field: &str) -> bool {
    matches!(field, "cmd" | "expression")
}

/// Finds what is wrong with the templates of a field, whatever their values will be.
pub fn check(field: &str, value: &Value) -> Result<(), String> {
    for template in strings(value).map(Template::new) {
        template.references.iter().try_for_each(|reference| steps(reference).map(drop))?;
        let placed = match field {
            "cmd" => shell::quotings(&template.with_holes()?)?.len(),
            "expression" => script::places(&template.with_holes()?)?.len(),
            _ => continue,
        };
        if placed != template.references.len() {
            return Err(UNCLEAR.into());
        }
    }
    Ok(())
}

fn strings(value: &Value) -> impl Iterator<Item = &str> {
    let mut pending = vec![value];
    std::iter::from_fn(move || {
        loop {
            match pending.pop()? {
                Value::String(text) => return Some(text.as_str()),
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values()),
                _ => {}
            }
        }
    })
}

/// Takes `prefix` off `rest`, if it is there.
fn eat(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

fn next(rest: &mut &str) -> Option<char> {
    let character = rest.chars().next()?;
    *rest = &rest[character.len_utf8()..];
    Some(character)
}
