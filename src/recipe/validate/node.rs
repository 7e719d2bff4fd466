//! The checks of one node. They run before the run on what is known then, and again once the node is filled.

use netproof_actors::Limits;
use serde_json::{Value, json};

use crate::definitions::{CHECKS, Shape};
use crate::recipe::actions::{OutputCheck, element};
use crate::recipe::catalogue::Action;
use crate::recipe::document::{Fields, unknown_fields};
use crate::recipe::template::{self, TemplateScope};
use crate::run::{ASSERT, ArtifactPath, CAPTURE, NetworkNode, ROUTING_FIELDS, source_path};

/// What is wrong with a node as it is written, whatever its templates give.
pub fn written_problems(action: &Action, node: &Value) -> Vec<String> {
    let names: Vec<_> = action.fields.iter().map(|field| field.name).chain(ROUTING_FIELDS).collect();
    let mut causes = unknown_fields(node, &names, action.name);
    for field in action.fields {
        match node.get(field.name).map(|value| template::check(field.name, value)) {
            None if field.required => causes.push(format!("{} is missing: {}", field.name, field.shape)),
            Some(Err(cause)) => causes.push(format!("{}: {cause}", field.name)),
            _ => {}
        }
        // A name is never filled, and a limit on the unfilled one would always hold.
        let mut names = node[field.name].as_object().into_iter().flat_map(|limits| limits.keys());
        if matches!(field.shape, Shape::Limit | Shape::Counts)
            && names.any(|name| template::has_template(&name.as_str().into()))
        {
            causes.push(format!("{}: a name takes no template. Make the whole object a parameter", field.name));
        }
    }
    let given = action.one_of.iter().filter(|name| node.get(name).is_some()).count();
    // A wait may be for a text anywhere on the page, or for one in an element that is named too.
    let is_wait_for_text = action.name == "ui.wait_for"
        && (given == 0 && node.get("text_contains").is_some() || given == 2 && node.get("text").is_some());
    if !action.one_of.is_empty() && given != 1 && !is_wait_for_text {
        causes.push(format!("it needs exactly one of {}", action.one_of.join(", ")));
    }
    for note in ["intent", "description"].into_iter().filter(|note| node.get(note).is_some_and(|it| !it.is_string())) {
        causes.push(format!("{note} must be a string"));
    }
    causes.extend(routing_problem(action, node).map(Into::into));
    causes
}

fn routing_problem(action: &Action, node: &Value) -> Option<&'static str> {
    let only_match = node["cases"].as_object().is_some_and(|cases| cases.keys().eq(["match"]));
    match (action.name, ["next", "cases", "default"].map(|name| node.get(name).is_some())) {
        ("end", [false, false, false]) => None,
        ("end", _) => Some("nothing follows an end node. Remove its next, cases or default"),
        (_, [true, false, false]) => None,
        ("switch", [false, true, true]) if only_match => None,
        ("switch", _) => Some(r#"it needs either next, or cases with the one case "match" and a default"#),
        (_, [false, false, false]) => Some("next is missing. Only an end node closes a graph"),
        _ => Some("only a switch has cases and a default. Give next alone"),
    }
}

/// An action's fields, as far as their values are known.
pub struct Known {
    pub action: &'static Action,
    pub fields: Fields,
    /// Fields that wait for a template. Of a list or an object, `fields` has the parts that do not.
    pending: Vec<&'static str>,
}

impl Known {
    pub fn filled(action: &'static Action, fields: Fields) -> Self {
        Self { action, fields, pending: Vec::new() }
    }

    pub fn ahead_of_run(action: &'static Action, node: &Value, params: &Value) -> Self {
        let scope = TemplateScope::new(params, &Value::Null);
        let mut known = Self::filled(action, Fields::new());
        for (field, value) in action.fields.iter().filter_map(|field| Some((field, node.get(field.name)?))) {
            let name = field.name;
            let filled = if template::is_code(name) { Some(value.clone()) } else { scope.fill(value).ok() };
            let part = || match value {
                Value::Array(items) => Some(items.iter().filter(|it| !template::has_template(it)).cloned().collect()),
                Value::Object(limits) if matches!(field.shape, Shape::Limit | Shape::Counts) => {
                    let any = if matches!(field.shape, Shape::Counts) { json!("1..") } else { json!(1) };
                    let stand_in = |max: &Value| if template::has_template(max) { any.clone() } else { max.clone() };
                    Some(Value::Object(limits.iter().map(|(name, max)| (name.clone(), stand_in(max))).collect()))
                }
                Value::Object(texts) if matches!(field.shape, Shape::NamedTexts) => {
                    Some(texts.iter().filter_map(|(name, text)| Some((name, scope.fill(text).ok()?))).collect())
                }
                Value::Object(_) => Some(value.clone()),
                _ => None,
            };
            known.pending.extend(filled.is_none().then_some(name));
            known.fields.extend(filled.or_else(part).map(|value| (name.into(), value)));
        }
        known
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.fields.get(name)?.as_str()
    }

    /// Those of a field that is one string or a list of them.
    pub fn texts(&self, name: &str) -> impl Iterator<Item = &str> {
        let listed = self.fields.get(name).and_then(Value::as_array).into_iter().flatten();
        listed.filter_map(Value::as_str).chain(self.text(name))
    }

    pub fn is_pending(&self, name: &str) -> bool {
        self.pending.contains(&name)
    }

    /// What is wrong with the node in a mobile app, and not in a browser.
    pub fn mobile_problem(&self) -> Option<&'static str> {
        let is_elsewhere = self.action.name == "app.evaluate" && self.text("target").is_some_and(|it| it != "page");
        is_elsewhere.then_some("a mobile app has one runtime. Leave target out")
    }

    pub fn problems(&self, limits: &Limits) -> Vec<String> {
        let fields = self.action.fields.iter();
        let mistyped = fields.filter(|field| self.fields.get(field.name).is_some_and(|it| !field.shape.accepts(it)));
        let causes: Vec<_> = mistyped.map(|field| format!("{} must be {}", field.name, field.shape)).collect();
        if causes.is_empty() { self.check_meaning(limits).err().into_iter().collect() } else { causes }
    }

    fn check_meaning(&self, limits: &Limits) -> Result<(), String> {
        match self.action.name {
            CAPTURE if self.text("phase").is_none() => Ok(()),
            CAPTURE | ASSERT => match NetworkNode::parse(&self.network_stand_in()).map_err(|it| it.to_string())? {
                NetworkNode::Start(window) => limits.check(&window).map_err(|error| error.to_string()),
                NetworkNode::Assert { assertion, .. } => assertion.validate().map_err(|error| error.to_string()),
                NetworkNode::End { .. } => Ok(()),
            },
            "assert_output" => OutputCheck::validate(&self.fields, self.is_pending("assert")),
            "ui.wait_for" => Ok(element::condition(self).map(drop)?),
            "ui.scroll" => Ok(element::scroll(self).map(drop)?),
            "index_artifacts" => {
                self.texts("artifacts").try_for_each(|path| source_path(path).map(drop)).map_err(|it| it.to_string())
            }
            "ui.screenshot" => match self.text("path").map(ArtifactPath::parse) {
                Some(Err(error)) => Err(format!("path: {error}")),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    /// The node, with a valid stand-in for each field that waits for a template, so that the rest can be checked.
    fn network_stand_in(&self) -> Value {
        let mut node = Value::Object(self.fields.clone());
        node["action"] = self.action.name.into();
        if self.text("id").is_none() {
            node["id"] = "id".into();
        }
        for &name in &self.pending {
            let stand_in = match name {
                "body_json_fields" => Some(json!([self.text("type_field").unwrap_or("type")])),
                _ => CHECKS.iter().find(|check| check.name == name).map(|check| check.schema["x-stand-in"].clone()),
            };
            match (&mut node[name], stand_in) {
                (Value::Array(known), Some(Value::Array(more))) => known.extend(more),
                (slot @ Value::Null, Some(stand_in)) => *slot = stand_in,
                _ => {}
            }
        }
        if let Some(fields) = node.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        node
    }
}
