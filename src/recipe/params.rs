//! The values behind `{{params.…}}`: what the user gave, over the schema's defaults.

use jsonschema::error::ValidationErrorKind;
use serde_json::{Value, json};

use super::Recipe;
use super::problem::Problem;

/// As deep as JSON is read.
const MAX_NAME_PARTS: usize = 100;

pub struct Params {
    pub(super) values: Value,
    pub(super) problems: Vec<Problem>,
}

impl Params {
    /// The parameters of a run, from `NAME=VALUE` texts.
    pub fn complete(recipe: &Recipe, given: &[String]) -> Self {
        Self::new(recipe, given, true)
    }

    /// The same, but required ones may be left out: a recipe is checked before anyone knows them.
    pub fn partial(recipe: &Recipe, given: &[String]) -> Self {
        Self::new(recipe, given, false)
    }

    fn new(recipe: &Recipe, given: &[String], complete: bool) -> Self {
        let schema = recipe.params_schema().unwrap_or(&Value::Bool(true));
        let mut values = json!({});
        let mut problems: Vec<_> = given.iter().filter_map(|pair| set(&mut values, schema, pair).err()).collect();
        apply_defaults(&mut values, schema);
        problems.extend(check(&values, schema, complete));
        Self { values, problems: problems.into_iter().map(Problem::general).collect() }
    }
}

/// No message quotes a value, which can be a secret.
fn set(values: &mut Value, mut schema: &Value, pair: &str) -> Result<(), String> {
    let is_name = |name: &str| !name.split('.').any(str::is_empty) && name.split('.').count() <= MAX_NAME_PARTS;
    let (name, text) = pair.split_once('=').filter(|(name, _)| is_name(name)).ok_or("--param takes NAME=VALUE")?;
    let mut slot = values;
    for part in name.split('.') {
        if !(slot.is_null() || slot.is_object()) {
            return Err(format!("--param {name} lies inside another parameter that is not an object"));
        }
        (slot, schema) = (&mut slot[part], &schema["properties"][part]);
    }
    *slot = typed(text, schema);
    Ok(())
}

/// The text itself, unless the schema asks for another type and the text is JSON.
fn typed(text: &str, schema: &Value) -> Value {
    let Ok(parsed) = serde_json::from_str::<Value>(text) else { return text.into() };
    let wants_json = match (&schema["type"], &schema["enum"], &schema["default"]) {
        (Value::String(kind), ..) => kind != "string",
        (Value::Array(kinds), ..) => !kinds.contains(&json!("string")),
        (_, Value::Array(choices), _) => choices.contains(&parsed),
        (.., default) => !(default.is_null() || default.is_string()),
    };
    if wants_json { parsed } else { text.into() }
}

fn apply_defaults(values: &mut Value, schema: &Value) {
    let (Some(values), Some(properties)) = (values.as_object_mut(), schema["properties"].as_object()) else { return };
    for (name, property) in properties {
        let mut value = values.get(name).or(property.get("default")).cloned();
        let mut nested = json!({});
        apply_defaults(value.as_mut().unwrap_or(&mut nested), property);
        if let Some(value) = value.or((nested != json!({})).then_some(nested)) {
            values.insert(name.clone(), value);
        }
    }
}

fn check(values: &Value, schema: &Value, complete: bool) -> Vec<String> {
    let validator = match jsonschema::validator_for(schema) {
        Ok(validator) => validator,
        Err(error) => return vec![format!("paramsSchema is not a usable JSON Schema: {error}")],
    };
    let describe = |error: jsonschema::ValidationError<'_>| {
        let place = error.instance_path().to_string().replace('/', ".");
        match error.kind() {
            ValidationErrorKind::Required { .. } if !complete => None,
            ValidationErrorKind::Required { .. } => Some(format!("params{place}: {error}. Pass --param NAME=VALUE")),
            _ => Some(format!("params{place}: {}", error.masked())),
        }
    };
    validator.iter_errors(values).filter_map(describe).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn params(given: &[&str], complete: bool) -> Params {
        let schema = json!({"required": ["pin"], "properties": {
            "pin": {"type": "string"}, "count": {"type": "integer", "default": 1},
            "deep": {"properties": {"on": {"type": "boolean", "default": true}}},
        }});
        let recipe = Recipe::parse(json!({"paramsSchema": schema, "workflow": {"nodes": {}}}).to_string()).unwrap();
        Params::new(&recipe, &given.iter().map(ToString::to_string).collect::<Vec<_>>(), complete)
    }

    #[test]
    fn schema_gives_types_and_defaults() {
        let params = params(&["pin=1234", "count=3", "deep.note=a=b"], true);
        assert_eq!(params.values, json!({"pin": "1234", "count": 3, "deep": {"note": "a=b", "on": true}}));
        assert_eq!(params.problems, []);
    }

    #[test]
    fn only_a_run_needs_the_required_ones() {
        assert_eq!(params(&[], false).problems, []);
        assert!(params(&[], true).problems[0].to_string().contains("\"pin\""));
    }

    #[test]
    fn wrong_value_is_named_and_not_quoted() {
        let problem = params(&["count=hunter2"], false).problems[0].to_string();
        assert!(problem.starts_with("params.count") && !problem.contains("hunter2"), "{problem}");
    }
}
