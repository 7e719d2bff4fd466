//! The `assert_output` action.

use netproof_actors::redact::redact_url;
use serde_json::Value;

use super::command::MAX_STREAM_BYTES;
use super::pattern::Pattern;
use super::unproven;
use crate::recipe::document::{Fields, unknown_fields};
use crate::recipe::path;
use crate::recipe::problem::nearest;
use crate::recipe::template::{as_text, has_template};
use crate::recipe::trace::{Cause, Failure};

const OPERATORS: [&str; 9] = ["eq", "ne", "gt", "gte", "lt", "lte", "exists", "contains", "matches"];

pub struct OutputCheck<'a> {
    stream: Option<&'a str>,
    /// `None` for a check of the output's text.
    path: Option<&'a str>,
    operator: &'a str,
    expected: &'a Value,
}

impl<'a> OutputCheck<'a> {
    pub fn new(fields: &'a Fields) -> Result<Self, String> {
        let stream = fields.get("stream").and_then(Value::as_str);
        let Some(assert) = fields.get("assert") else {
            let text_check = |(field, operator)| Some((operator, fields.get(field)?));
            let found = [("contains", "contains"), ("match", "matches")].into_iter().find_map(text_check);
            let (operator, expected) = found.ok_or("it has no check")?;
            return Ok(Self { stream, path: None, operator, expected });
        };
        if let Some(unknown) = unknown_fields(assert, &["path", "operator", "value"], "assert").pop() {
            return Err(unknown);
        }
        let (Some(path), Some(operator)) = (assert["path"].as_str(), assert["operator"].as_str()) else {
            return Err("assert needs a path such as $.a[0] and an operator, both as strings".into());
        };
        if operator != "exists" && assert.get("value").is_none() {
            return Err(format!("assert needs a value for the operator {operator:?}"));
        }
        Ok(Self { stream, path: Some(path), operator, expected: &assert["value"] })
    }

    /// If `assert` is `pending`, its parts with a template are left for later.
    pub fn validate(fields: &'a Fields, pending: bool) -> Result<(), String> {
        if !["contains", "match", "assert"].iter().any(|name| fields.contains_key(*name)) {
            return Ok(());
        }
        let check = Self::new(fields)?;
        let is_known = |value: &Value| !(pending && has_template(value));
        check.path.filter(|path| is_known(&(*path).into())).map(steps).transpose()?;
        match check.operator {
            other if !OPERATORS.contains(&other) && is_known(&other.into()) => {
                Err(format!("unknown operator {other:?}{}", nearest(other, OPERATORS)))
            }
            _ if !is_known(check.expected) => Ok(()),
            "matches" => Pattern::parse(&as_text(check.expected)).map(drop),
            "gt" | "gte" | "lt" | "lte" if !check.expected.is_number() => Err("assert.value must be a number".into()),
            "exists" if !(check.expected.is_null() || check.expected.is_boolean()) => {
                Err("the operator exists takes true, false or no value".into())
            }
            _ => Ok(()),
        }
    }

    /// A failure quotes the node as it is `written`, because what its templates gave can be a secret.
    pub fn check(&self, output: &Value, written: &Value) -> Result<(), Failure> {
        let stream = self.stream.or((self.path.is_none() && output.get("stdout").is_some()).then_some("stdout"));
        let lacking = |name| super::misuse(format!("the source has no {name}: only a command has streams"));
        let whole = stream.map_or(Ok(output), |name| output.get(name).ok_or_else(|| lacking(name)))?;
        let steps = self.path.map(steps).transpose().map_err(super::misuse)?;
        let read_stream = stream.or(steps.as_ref().and_then(|steps| steps.first().copied()));
        let is_cut = read_stream.is_some_and(|name| output[format!("{name}Truncated")] == true);

        let derived = match &steps {
            None => Some(as_text(whole).into()),
            Some(_) if stream.is_some() => serde_json::from_str::<Value>(&as_text(whole)).ok(),
            Some(_) => None,
        };
        let is_unreadable = stream.is_some() && derived.is_none() && steps.as_ref().is_some_and(|it| !it.is_empty());
        let actual = path::find(derived.as_ref().unwrap_or(whole), steps.as_deref().unwrap_or_default());
        if !is_unreadable && self.holds(actual).map_err(super::misuse)? {
            return Ok(());
        }

        let subject = self.path.or(stream).unwrap_or("the output");
        let wanted = ["/contains", "/match", "/assert/value"].iter().find_map(|place| written.pointer(place));
        let claim = format!("expected {subject} {} {}", self.operator, wanted.map(shown).unwrap_or_default());
        let found = match actual {
            _ if is_cut => {
                let limit = MAX_STREAM_BYTES >> 10;
                return Err(unproven(format!("{claim}, but only the first {limit} KiB were kept. Print less")));
            }
            _ if is_unreadable => "the stream is not JSON".into(),
            None => "it is missing".into(),
            Some(_) if stream.is_none() && self.path.is_none() => "it does not".into(),
            Some(value) => format!("it is {}", shown(value)),
        };
        Err(Cause::Subject.failure(format!("{}, but {found}", claim.trim_end())))
    }

    fn holds(&self, actual: Option<&Value>) -> Result<bool, String> {
        let expected = self.expected;
        let order = || actual?.as_f64()?.partial_cmp(&expected.as_f64()?);
        Ok(match (self.operator, actual) {
            ("exists", _) => actual.is_some() == expected.as_bool().unwrap_or(true),
            // Not even `ne` holds of a missing value, or a misspelt path would pass.
            (_, None) => false,
            ("eq", Some(actual)) => equal(actual, expected),
            ("ne", Some(actual)) => !equal(actual, expected),
            ("gt", _) => order().is_some_and(|order| order.is_gt()),
            ("gte", _) => order().is_some_and(|order| order.is_ge()),
            ("lt", _) => order().is_some_and(|order| order.is_lt()),
            ("lte", _) => order().is_some_and(|order| order.is_le()),
            ("contains", Some(Value::Array(items))) => items.iter().any(|item| equal(item, expected)),
            ("contains", Some(actual)) => as_text(actual).contains(&*as_text(expected)),
            (_, Some(actual)) => Pattern::parse(&as_text(expected))?.is_match(&as_text(actual))?,
        })
    }
}

/// Equality of JSON values, in which 1 is 1.0.
pub fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) if left.is_f64() || right.is_f64() => {
            left.as_f64() == right.as_f64()
        }
        _ => left == right,
    }
}

fn steps(path: &str) -> Result<Vec<&str>, String> {
    path.strip_prefix('$').and_then(path::parse).ok_or_else(|| format!("{path:?} is not a path such as $.a[0]"))
}

/// Short, and with no whole URL. Lists and objects are in the trace.
fn shown(value: &Value) -> String {
    match value {
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "an object".into(),
        Value::String(text) if url::Url::parse(text).is_ok_and(|url| url.has_authority() || is_opaque_page(&url)) => {
            let redacted = redact_url(text);
            format!("{redacted:?}{}", if redacted == *text { "" } else { " (redacted)" })
        }
        Value::String(text) => format!("{:?}", format!("{text:.200}")),
        other => other.to_string(),
    }
}

fn is_opaque_page(url: &url::Url) -> bool {
    matches!(url.scheme(), "about" | "blob" | "data")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(node: Value, output: Value) -> Result<(), Failure> {
        OutputCheck::new(node.as_object().unwrap()).unwrap().check(&output, &node)
    }

    fn assert(path: &str, operator: &str, value: Value) -> Value {
        json!({"assert": {"path": path, "operator": operator, "value": value}})
    }

    #[test]
    fn each_operator_can_hold_and_can_fail() {
        let output = json!({"n": 2, "list": ["ab"]});
        for (path, operator, holds, fails) in [
            ("$.n", "eq", json!(2.0), json!("2")),
            ("$.n", "ne", json!(3), json!(2)),
            ("$.n", "gt", json!(1), json!(2)),
            ("$.n", "gte", json!(2), json!(3)),
            ("$.n", "lt", json!(3), json!(2)),
            ("$.n", "lte", json!(2), json!(1)),
            ("$.other", "exists", json!(false), json!(null)),
            ("$.list", "contains", json!("ab"), json!("a")),
            ("$.list[0]", "matches", json!("^a"), json!("^b")),
        ] {
            assert!(check(assert(path, operator, holds), output.clone()).is_ok(), "{operator}");
            assert!(check(assert(path, operator, fails), output.clone()).is_err(), "{operator}");
        }
    }

    #[test]
    fn stream_is_read_as_json_for_a_path() {
        let mut node = assert("$.a[0]", "eq", json!(1));
        node["stream"] = "stdout".into();
        assert!(check(node, json!({"stdout": "{\"a\": [1]}\n"})).is_ok());
    }

    #[test]
    fn text_missing_from_a_cut_stream_is_unproven() {
        assert!(check(json!({"contains": "z"}), json!({"stdout": "a", "stdoutTruncated": true})).unwrap_err().unproven);
        assert!(!check(json!({"contains": "z"}), json!({"stdout": "a"})).unwrap_err().unproven);
    }

    #[test]
    fn failure_shows_no_query() {
        let failure = check(assert("$.url", "eq", json!("x")), json!({"url": "http://a.test/p?k=secret"})).unwrap_err();
        assert_eq!(failure.error, r#"expected $.url eq "x", but it is "http://a.test/p" (redacted)"#);
    }
}
