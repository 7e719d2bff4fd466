//! The actions that need a React Native app.

use serde_json::{Map, Value, json};

use super::page::LOAD_TIMEOUT;
use super::{Context, Product, misuse, timeout};
use crate::Observer;
use crate::driver::evaluate_in_app;
use crate::hud;
use crate::recipe::trace::{Cause, Failure};
use crate::recipe::validate::Known;

impl Context<'_> {
    pub(super) async fn drive_app(&self, app: &Observer, node: &Known, product: &mut Product) -> Result<(), Failure> {
        match node.action.name {
            _ if app.platform().is_none() => Err(Cause::Environment.failure("the broker does not answer")),
            _ if let Some(problem) = node.mobile_problem() => Err(misuse(problem)),
            "app.evaluate" => {
                let expression =
                    self.scope().fill_script(node.text("expression").unwrap_or_default()).map_err(misuse)?;
                product.output =
                    json!({"value": evaluate_in_app(app, &expression, timeout(node, LOAD_TIMEOUT)).await?});
                Ok(())
            }
            "app.hud" => {
                let mut step = step_of(node);
                step.as_mut().map(|step| self.run.canaries().scrub_json(step));
                show(app, step).await
            }
            other => Err(misuse(format!("a mobile app does not have the action {other}"))),
        }
    }
}

/// `None` clears the screen.
fn step_of(node: &Known) -> Option<Value> {
    let shown = node.fields.iter().filter(|(name, _)| *name != "clear");
    let step: Map<_, _> = shown.map(|(name, value)| (name.clone(), value.clone())).collect();
    (node.fields.get("clear") != Some(&Value::Bool(true))).then(|| step.into())
}

/// An app with no HUD, or one that throws, fails no run.
async fn show(app: &Observer, step: Option<Value>) -> Result<(), Failure> {
    step.iter().try_for_each(hud::check).map_err(misuse)?;
    hud::show(app, step).await.map_err(|error| Cause::Environment.failure(error))
}
