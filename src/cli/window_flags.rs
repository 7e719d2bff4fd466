//! The flags that describe a window.

use netproof_actors::resolve_canaries;

use super::canary_flags::CanaryFlags;
use super::exit::CliError;
use crate::WindowSpec;

#[derive(clap::Args)]
#[command(next_help_heading = "Window")]
pub struct WindowFlags {
    /// The window's name in the summary
    #[arg(long, default_value = "capture")]
    id: String,

    /// Record only requests whose URL contains this. Repeat it for alternatives
    #[arg(long, value_name = "TEXT")]
    url_includes: Vec<String>,

    /// Leave out requests whose URL contains this. Repeat it for more
    #[arg(long, value_name = "TEXT")]
    url_excludes: Vec<String>,

    /// Record only this HTTP method. Repeat it for more
    #[arg(long, value_name = "METHOD")]
    methods: Vec<String>,

    /// Keep this field of JSON request bodies, such as type or req.coin. Repeat it for more
    #[arg(long, value_name = "PATH")]
    body_json_fields: Vec<String>,

    /// Which of the body fields names a request's type: method for JSON-RPC, operationName for GraphQL [default: type]
    #[arg(long, value_name = "PATH")]
    type_field: Option<String>,

    /// Read types at this path, such as events.*.name, or ?en for a query parameter. Repeat it for more
    #[arg(long, value_name = "PATH")]
    type_fields: Vec<String>,

    /// Read the types of this protocol, such as jsonrpc or segment, or with auto those of all. Repeat it for more
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    protocols: Vec<String>,

    #[command(flatten)]
    canaries: CanaryFlags,

    /// Past this many requests, up to 10000, the window is partial [default: 1000]
    #[arg(long, value_name = "N")]
    max_requests: Option<u64>,

    /// Past this duration, up to 3600000, the window closes and is partial [default: 300000]
    #[arg(long, value_name = "MS")]
    max_duration_ms: Option<u64>,

    /// Make no claim about requests that a page sends as it navigates away
    #[arg(long)]
    ignore_unload: bool,
}

impl WindowFlags {
    pub fn into_spec(self) -> Result<WindowSpec, CliError> {
        let mut spec = WindowSpec::new(self.id)
            .url_includes(self.url_includes)
            .url_excludes(self.url_excludes)
            .methods(self.methods)
            .body_json_fields(self.body_json_fields)
            .type_fields(self.type_fields)
            .protocols(self.protocols)
            .canaries(self.canaries.values()?)
            .canaries_env(self.canaries.variables()?)
            .ignore_unload(self.ignore_unload);
        spec = self.type_field.into_iter().fold(spec, WindowSpec::type_field);
        spec = self.max_requests.into_iter().fold(spec, WindowSpec::max_requests);
        Ok(resolve_canaries(self.max_duration_ms.into_iter().fold(spec, WindowSpec::max_duration_ms))?)
    }
}
