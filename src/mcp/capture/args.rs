//! What an agent may ask of a window. The doc comments of the fields are shown to the model.
//!
//! The fields are listed here, and not taken from a recipe's, so that a new one reaches no agent unawares. URL filters,
//! body fields and canaries would probe what is withheld, and `baseline` would read a file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::mcp::error::ToolError;
use crate::mcp::tools::parse;
use crate::{Assertion, Status, WindowSpec};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::mcp) struct CaptureArgs {
    pub session_id: String,
    pub phase: Phase,
    /// Your name for the capture: 1 to 100 of A-Z, a-z, 0-9, '.', '_' and '-'.
    pub id: String,
    /// At the start: record only these methods. A check on any other is then unproven.
    methods: Option<Vec<Method>>,
    /// At the start: past this many requests the capture is partial. By default 1000.
    max_requests: Option<u64>,
    /// At the start: past this time the capture closes and is partial. By default 300000.
    max_duration_ms: Option<u64>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(in crate::mcp) enum Phase {
    Start,
    End,
}

// A page can send any word as a method, so a free choice would be a way to test a guess at a secret.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Method {
    Get,
    Head,
    Post,
    Put,
    Patch,
    Delete,
    Options,
    Ws,
}

impl CaptureArgs {
    pub fn window(&self, id: &str) -> WindowSpec {
        let methods = self.methods.iter().flatten().filter_map(|method| json!(method).as_str().map(String::from));
        let spec = self.max_requests.into_iter().fold(WindowSpec::new(id).methods(methods), WindowSpec::max_requests);
        self.max_duration_ms.into_iter().fold(spec, WindowSpec::max_duration_ms)
    }

    pub fn check_end(&self) -> Result<(), ToolError> {
        if self.methods.is_some() || self.max_requests.is_some() || self.max_duration_ms.is_some() {
            return Err(ToolError::invalid("methods, max_requests and max_duration_ms go only with the phase start"));
        }
        Ok(())
    }
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::mcp) struct AssertArgs {
    #[serde(skip_serializing)]
    pub session_id: String,
    /// That of a capture which has ended.
    pub id: String,
    /// Every claim of an absence, an upper bound or an order needs "complete" here.
    required_status: Option<Status>,
    /// Patterns that nothing may match, such as "POST /orders/**".
    forbidden_requests: Option<Vec<String>>,
    /// Patterns that something must match.
    required_requests: Option<Vec<String>>,
    /// How often each pattern matches, such as {"POST /orders": 1, "GET /cart": "1..3"}.
    counts: Option<Map<String, Value>>,
    /// Patterns that are each first seen after the one before.
    required_order: Option<Vec<String>>,
    /// Patterns whose matches are left out of every check.
    ignore: Option<Vec<String>>,
    required_min_requests: Option<u64>,
    required_max_requests: Option<u64>,
    required_types: Option<Vec<String>>,
    forbidden_types: Option<Vec<String>>,
    /// The only hosts that may be contacted, such as "shop.test" or "*.shop.test".
    allowed_hosts: Option<Vec<String>>,
    forbidden_hosts: Option<Vec<String>>,
    /// Codes, classes such as "5xx", or "failed".
    forbidden_statuses: Option<Vec<StatusName>>,
    /// The most requests of any one type, or of each type that is named.
    max_per_type: Option<Most>,
    /// The most requests to any one path, or to each path that is named.
    max_per_path: Option<Most>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a code, a class such as \"5xx\", or \"failed\"")]
enum StatusName {
    Code(u64),
    Word(String),
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or an object of names and numbers")]
enum Most {
    OfAny(u64),
    ByName(Map<String, Value>),
}

impl AssertArgs {
    pub fn assertion(&self) -> Result<Assertion, ToolError> {
        let mut checks = json!(self).as_object().cloned().unwrap_or_default();
        checks.retain(|_, value| !value.is_null());
        let assertion: Assertion = parse(checks)?;
        assertion.validate().map_err(ToolError::invalid)?;
        Ok(assertion)
    }
}
