//! Runs a user's expression in a React Native app.
//!
//! `awaitPromise` does not know React Native's own promises, so a result settles into a box that is polled.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use serde_json::{Value, json};

use super::DriverError;
use super::evaluate::{MAX_RESULT_BYTES, json_of_primitive, read_result, result_of, summarize};
use crate::Observer;
use crate::error::CommandError;

const POLL_INTERVAL: Duration = Duration::from_millis(10);
const RELEASE_TIMEOUT: Duration = Duration::from_millis(500);

impl From<CommandError> for DriverError {
    fn from(error: CommandError) -> Self {
        match error {
            CommandError::Observer(error) => error.into(),
            CommandError::Call(error) => error.into(),
        }
    }
}

/// The last statement gives the value, and anything with a `then` is waited for.
pub(crate) async fn evaluate_in_app(
    observer: &Observer,
    expression: &str,
    limit: Duration,
) -> Result<Value, DriverError> {
    let key = format!("netproof-{:x}", RandomState::new().hash_one(std::process::id()));
    let evaluation = Evaluation { observer, key: &key, limit };
    let value = tokio::time::timeout(limit, evaluation.value_of(expression)).await;
    let _ = observer.command("Runtime.releaseObjectGroup", json!({"objectGroup": key}), RELEASE_TIMEOUT).await;
    value.unwrap_or(Err(DriverError::NoAnswer(limit)))
}

struct Evaluation<'a> {
    observer: &'a Observer,
    /// Names its handles and its box. Other clients of a broker share the session, and a new runtime reuses ids.
    key: &'a str,
    limit: Duration,
}

impl Evaluation<'_> {
    async fn value_of(&self, expression: &str) -> Result<Value, DriverError> {
        let evaluate = |source: &str| self.call("Runtime.evaluate", json!({"expression": source}));
        // The first only parses it. In brackets, `{a: 1}` is an object and not a block.
        let bracketed = format!("({expression}\n)");
        let result = match evaluate(&format!("void function () {{ return {bracketed}; }}")).await {
            Ok(_) => evaluate(&bracketed).await?,
            Err(DriverError::Script(_)) => evaluate(expression).await?,
            Err(error) => return Err(error),
        };
        match result["objectId"].as_str() {
            Some(object) => self.settled(object).await,
            None => read_result(Some(json_of_primitive(&result))),
        }
    }

    async fn settled(&self, object: &str) -> Result<Value, DriverError> {
        let settling = self.call_on(object, &include_str!("settle.js").replace("export default", "")).await?;
        let settling = settling["objectId"].as_str().ok_or(DriverError::Reloaded)?;
        loop {
            let state = self.call_on(settling, "function (key) { return this[key]; }").await?;
            match state["value"].as_str().ok_or(DriverError::Reloaded)?.split_at_checked(1) {
                None => tokio::time::sleep(POLL_INTERVAL).await,
                Some(("v", json)) => return read_result(Some(json.into())),
                Some(("e", thrown)) => return Err(DriverError::Script(summarize(thrown))),
                Some(_) => return Err(DriverError::ResultTooLarge),
            }
        }
    }

    /// A runtime refuses the handle of its predecessor.
    async fn call_on(&self, object: &str, function: &str) -> Result<Value, DriverError> {
        let arguments = json!([{"value": self.key}, {"value": MAX_RESULT_BYTES}]);
        let params = json!({"objectId": object, "functionDeclaration": function, "arguments": arguments});
        self.call("Runtime.callFunctionOn", params).await.map_err(|error| match error {
            DriverError::Call(netproof_actors::cdp::CallError::Refused { .. }) => DriverError::Reloaded,
            error => error,
        })
    }

    async fn call(&self, method: &str, mut params: Value) -> Result<Value, DriverError> {
        params["objectGroup"] = self.key.into();
        // Longer than the whole evaluation has, so that running out of time always reads the same.
        result_of(self.observer.command(method, params, self.limit * 2).await?)
    }
}
