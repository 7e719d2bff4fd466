//! What a window is asked to record.
//!
//! A field here is the one definition of its option. `src/definitions.rs` makes the flag, the recipe field and the
//! agent's argument from it, and explains the `x-` keys.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Limits;
use crate::content::canary::{Named, Scrubber, Secret};
use crate::content::{AUTO, Plan};
use crate::redact::{is_safe_value, redact_filter};
use crate::restriction::{ContextId, Restriction, SharedRestriction};
use crate::summary::DEFAULT_TYPE_FIELD;

const DEFAULT_FAST_FORWARD_MS: u64 = 60_000;
pub const MAX_FAST_FORWARD_MS: u64 = 3_600_000;

/// What a window records. It reads from and writes to JSON under the names of its methods.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "Window", description = "What a window records.")]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct WindowSpec {
    /// Its name: up to 100 letters, digits, `.`, `_` or `-`.
    pub(crate) id: String,
    /// Record only requests whose full URL contains one of these.
    #[serde(default, alias = "urlIncludes")]
    #[schemars(extend("x-value" = "TEXT"))]
    pub(crate) url_includes: Vec<String>,
    /// Leave out requests whose full URL contains one of these.
    #[serde(default, alias = "urlExcludes")]
    #[schemars(extend("x-value" = "TEXT"))]
    pub(crate) url_excludes: Vec<String>,
    /// Record only these HTTP methods. A check on any other is then unproven.
    #[serde(default)]
    #[schemars(extend("x-value" = "METHOD", "x-agent" = true))]
    pub(crate) methods: Vec<String>,
    /// Keep these fields of request bodies, such as `type` or `order.item`.
    #[serde(default, alias = "bodyJsonFields")]
    #[schemars(extend("x-value" = "PATH"))]
    pub(crate) body_json_fields: Vec<String>,
    /// Only checks named the body fields. An unread body is then no gap, and counts against the checks that it could match.
    #[serde(default, alias = "fieldsAreImplied", skip_serializing_if = "std::ops::Not::not")]
    #[schemars(extend("x-internal" = true))]
    pub(crate) fields_are_implied: bool,
    /// Which of the body fields names a request's type, such as `method` for JSON-RPC. The default is `type`.
    #[serde(default, alias = "typeField")]
    #[schemars(extend("x-value" = "PATH"))]
    pub(crate) type_field: Option<String>,
    /// Read types at these paths, such as `events.*.name`, or `?en` for a query parameter.
    #[serde(default, alias = "typeFields")]
    #[schemars(extend("x-value" = "PATH"))]
    pub(crate) type_fields: Vec<String>,
    /// Read the types of these protocols, such as `jsonrpc` or `segment`, or with `auto` those of all.
    #[serde(default, deserialize_with = "one_or_many")]
    #[schemars(extend("type" = ["array", "string"], "x-value" = "NAME", "x-run" = true))]
    pub(crate) protocols: Vec<String>,
    /// Search for these types as whole values in every format, so that an unknown protocol cannot hide them.
    #[serde(default, alias = "searchedTypes")]
    #[schemars(extend("x-value" = "TYPE", "x-agent" = true))]
    pub(crate) searched_types: Vec<String>,
    /// Keep the names of the fields that go to third parties or are in a known protocol, for a baseline. No value is kept.
    #[serde(default, alias = "fieldNames", skip_serializing_if = "std::ops::Not::not")]
    pub(crate) field_names: bool,
    /// Follow what is typed into fields. Each value becomes a canary named after its field, such as `typed.email`.
    #[serde(default)]
    #[schemars(extend("x-run" = true))]
    pub(crate) typed: bool,
    /// Keep the page and the scripts that made each request, so that a failure leads to its code and `from=` can match.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) origins: bool,
    /// These hosts, and those below them, are first party beside the top page's site. An extension or a mobile app has no others.
    #[serde(default, alias = "firstPartyHosts")]
    #[schemars(extend("x-value" = "HOST", "x-agent" = true))]
    pub(crate) first_party_hosts: Vec<String>,
    /// Look for these named values in all that is sent, also encoded or hashed. Only the names are kept.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, String>")]
    #[schemars(extend("x-flag" = "canary", "x-value" = "NAME=VALUE", "x-run" = true, "x-agent" = true))]
    pub(crate) canaries: Named,
    /// Canaries whose values are in these environment variables, and so off the command line and out of files.
    #[serde(default, alias = "canariesEnv")]
    #[schemars(with = "BTreeMap<String, String>")]
    #[schemars(extend("x-flag" = "canary-env", "x-value" = "NAME=VARIABLE", "x-run" = true))]
    pub(crate) canaries_env: Named,
    /// Names of canaries whose values are made while the window is open. Give those as `canaries` when it ends.
    #[serde(default, alias = "canariesLater", skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-no-flag" = true))]
    pub(crate) canaries_later: Vec<String>,
    /// Values that are hidden like canaries, and not looked for.
    #[serde(default, alias = "hiddenCanaries")]
    #[schemars(with = "Vec<String>", extend("x-internal" = true, "x-run" = true))]
    pub(crate) hidden_canaries: Vec<Secret>,
    /// Past this many requests, up to 10000, the window is partial. The default is 1000.
    #[serde(default, alias = "maxRequests")]
    #[schemars(range(min = 1, max = Limits::HARD.max_requests), extend("x-agent" = true))]
    pub(crate) max_requests: Option<u64>,
    /// Past this many milliseconds, up to 3600000, the window closes and is partial. The default is 300000.
    #[serde(default, alias = "maxDurationMs")]
    #[schemars(range(min = 1, max = Limits::HARD.max_duration_ms), extend("x-value" = "MS", "x-agent" = true))]
    pub(crate) max_duration_ms: Option<u64>,
    /// Make no claim about requests that a page sends as it navigates away.
    #[serde(default, alias = "ignoreUnload")]
    pub(crate) ignore_unload: bool,
    /// How far finishing a visit runs the pages' time forward, up to 3600000. The default is 60000, and 0 only leaves them.
    #[serde(default, alias = "fastForwardMs", skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = MAX_FAST_FORWARD_MS), extend("x-value" = "MS"))]
    pub(crate) fast_forward_ms: Option<u64>,
    /// In a test or a recipe: whether absences are judged again with what the app sends after the window. The default is true.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-no-flag" = true))]
    pub(crate) tail: Option<bool>,
    /// The window over a whole run has a timeline, and a body that it cannot read is counted but is no gap.
    #[serde(skip)]
    pub(crate) spans_a_run: bool,
    #[serde(skip)]
    pub(crate) restriction: Option<SharedRestriction>,
}

fn strings(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}

/// People write `"auto"` as often as `["auto"]`.
fn one_or_many<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected \"auto\", or a list of names")]
    enum Names {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Names::deserialize(input)? {
        Names::One(name) => vec![name],
        Names::Many(names) => names,
    })
}

impl WindowSpec {
    /// A window that records every request and no body field. The id is 1 to 100 of `A-Za-z0-9._-`.
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    /// The window's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Keeps only requests whose full URL contains one of these.
    pub fn url_includes(self, parts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { url_includes: strings(parts), ..self }
    }

    /// Leaves out requests whose full URL contains any of these.
    pub fn url_excludes(self, parts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { url_excludes: strings(parts), ..self }
    }

    /// Keeps only requests with one of these methods, in any letter case.
    pub fn methods(self, methods: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { methods: strings(methods), ..self }
    }

    /// The dotted paths to keep from JSON request bodies, such as `req.coin` or `params.1`.
    pub fn body_json_fields(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { body_json_fields: strings(paths), ..self }
    }

    /// The one of the body fields that names a request's type. The default is `type`.
    pub fn type_field(self, path: impl Into<String>) -> Self {
        Self { type_field: Some(path.into()), ..self }
    }

    /// Paths whose values are a message's types, such as `events.*.event_type` or `?en`. They need not be body fields.
    pub fn type_fields(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { type_fields: strings(paths), ..self }
    }

    /// Reads the types of these protocols, such as `jsonrpc` or `segment`. `auto` stands for all of them.
    pub fn protocols(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { protocols: strings(names), ..self }
    }

    /// Types that are also searched for as whole values, in every format. Where one is nowhere, its absence is proved
    /// even in a protocol that nobody described.
    pub fn searched_types(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { searched_types: strings(names), ..self }
    }

    /// Keeps the names of the fields of each event that goes to a third party or is in a known protocol, and never
    /// their values. Unless [`protocols`](Self::protocols) names some, it reads all.
    pub fn field_names(self, field_names: bool) -> Self {
        Self { field_names, ..self }
    }

    /// Follows each value that is entered into a field of a browser's page, as a canary named after that field.
    pub fn typed(self, typed: bool) -> Self {
        Self { typed, ..self }
    }

    /// Keeps the page and the stack of each request.
    pub fn origins(self, origins: bool) -> Self {
        Self { origins, ..self }
    }

    /// Hosts that are first party, with those below them, beside the site of the top page. An extension and a mobile
    /// app have no such page, so the party of their requests is known only with these.
    pub fn first_party_hosts(self, hosts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { first_party_hosts: strings(hosts), ..self }
    }

    /// Names and values to look for in all that is sent, such as `("email", "jane@example.test")`. A summary has the
    /// names, and never a value. Up to 32, each of 8 to 4,096 characters, or of at least 9 digits.
    pub fn canaries(self, canaries: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        Self { canaries: Named::of(canaries), ..self }
    }

    /// Names of canaries, and the environment variables that hold their values. They are read as the window starts.
    pub fn canaries_env(self, variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        Self { canaries_env: Named::of(variables), ..self }
    }

    /// Names of canaries whose values the app makes while the window is open, such as a recovery phrase. All that is sent
    /// is held in memory until the end, and each value must have come by then, through `Observer::give_canaries`.
    pub fn canaries_later(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { canaries_later: strings(names), ..self }
    }

    /// Requests past this many are counted, not kept, and make the window `partial`.
    pub fn max_requests(self, count: u64) -> Self {
        Self { max_requests: Some(count), ..self }
    }

    /// After this long the window closes itself as `partial`.
    pub fn max_duration_ms(self, millis: u64) -> Self {
        Self { max_duration_ms: Some(millis), ..self }
    }

    /// Takes the requests that a document sends as it navigates away out of the claim.
    pub fn ignore_unload(self, ignore_unload: bool) -> Self {
        Self { ignore_unload, ..self }
    }

    /// How far the pages' time is run forward if the visit is finished in this window. With 0 they are only left.
    pub fn fast_forward_ms(self, millis: u64) -> Self {
        Self { fast_forward_ms: Some(millis), ..self }
    }

    pub(crate) fn fast_forward(&self) -> Duration {
        Duration::from_millis(self.fast_forward_ms.unwrap_or(DEFAULT_FAST_FORWARD_MS))
    }

    /// Whether it needs bodies and socket messages.
    pub(crate) fn reads_content(&self) -> bool {
        self.reads_values() || self.is_searched()
    }

    /// Whether everything that is sent is opened and searched, and not only what its paths lead to.
    pub(crate) fn is_searched(&self) -> bool {
        self.has_canaries() || !self.searched_types.is_empty()
    }

    pub(crate) fn has_canaries(&self) -> bool {
        self.typed || !self.canaries.is_empty() || !self.canaries_later.is_empty()
    }

    /// A name that is shaped like a secret is never a record's type, and must not be stored.
    pub(crate) fn safe_searched_types(&self) -> Vec<String> {
        self.searched_types.iter().filter(|name| is_safe_value(name)).cloned().collect()
    }

    /// Whether it wants fields or types.
    pub(crate) fn reads_values(&self) -> bool {
        self.field_names
            || !(self.body_json_fields.is_empty() && self.type_fields.is_empty() && self.protocols.is_empty())
    }

    /// The `first_party_hosts`, as a browser spells them.
    pub(crate) fn own_hosts(&self) -> impl Iterator<Item = String> {
        self.first_party_hosts.iter().filter_map(|host| canonical_host(host))
    }

    /// The browser context that it is confined to.
    pub(crate) fn context(&self) -> Option<ContextId> {
        self.restriction.as_ref()?.0.context()
    }

    pub(crate) fn canary_names(&self) -> Vec<String> {
        self.canaries.iter().map(|(name, _)| name.into()).chain(self.canaries_later.iter().cloned()).collect()
    }

    pub(crate) fn reads_socket_messages(&self) -> bool {
        let is_socket_method = |method: &String| method.eq_ignore_ascii_case("WS");
        self.reads_content() && (self.methods.is_empty() || self.methods.iter().any(is_socket_method))
    }

    /// Interception slows a page, so the summary that every run leaves has it only if the run asked for content.
    pub(crate) fn needs_unload_bodies(&self) -> bool {
        if self.spans_a_run { !self.protocols.is_empty() || self.has_canaries() } else { self.reads_content() }
    }

    pub(crate) fn plan(&self) -> Plan {
        // Only a protocol says which event a field belongs to, and whether it is the SDK's own.
        let all = [String::from(AUTO)];
        let protocols = if self.field_names && self.protocols.is_empty() { &all[..] } else { &self.protocols[..] };
        let mut plan = Plan::new(&self.body_json_fields, self.type_path(), &self.type_fields, protocols);
        plan.lists_field_names = self.field_names;
        plan.searching(self.safe_searched_types())
    }

    pub(crate) fn type_path(&self) -> &str {
        self.type_field.as_deref().unwrap_or(DEFAULT_TYPE_FIELD)
    }
}

/// Filters can quote a secret URL, so they are shown as a summary shows them.
impl fmt::Debug for WindowSpec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scrubber = Scrubber::new(canary_values(self));
        let shown = |texts: &[String]| texts.iter().map(|text| scrubber.scrub(text).into_owned()).collect::<Vec<_>>();
        formatter
            .debug_struct("WindowSpec")
            .field("id", &self.id)
            .field("url_includes", &redacted(&shown(&self.url_includes)))
            .field("url_excludes", &redacted(&shown(&self.url_excludes)))
            .field("methods", &self.methods)
            .field("body_json_fields", &shown(&self.body_json_fields))
            .field("type_fields", &shown(&self.type_fields))
            .field("canaries", &shown(&self.canary_names()))
            .field("protocols", &self.protocols)
            .finish_non_exhaustive()
    }
}

/// `None` if the text is not one host. A name covers the hosts below it, so `*.` adds nothing.
pub fn canonical_host(text: &str) -> Option<String> {
    let host = url::Host::parse(text.trim().trim_start_matches("*.").trim_matches('.')).ok()?.to_string();
    host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_[:]".contains(&byte)).then_some(host)
}

pub fn redacted(filters: &[String]) -> Vec<String> {
    filters.iter().map(|filter| redact_filter(filter)).collect()
}

/// The values that a window has all windows and journals hide. Those of `canaries_env` count once they are resolved.
///
/// A restricted window has none. Its reader chose its canaries, and could test a guess by whether it comes back hidden.
pub fn canary_values(spec: &WindowSpec) -> impl Iterator<Item = &str> {
    let own = spec.canaries.iter().filter(|_| spec.restriction.is_none());
    own.map(|(_, value)| value).chain(spec.hidden_canaries.iter().map(|value| value.0.as_str()))
}

/// Has a window hide up to 256 more values without looking for them, as does every window that is open beside it.
/// A run gives each of its windows the canaries of all the others.
pub fn hide_canaries(mut spec: WindowSpec, values: impl IntoIterator<Item = impl Into<String>>) -> WindowSpec {
    for value in values.into_iter().map(Into::into) {
        if !canary_values(&spec).any(|known| known == value) {
            spec.hidden_canaries.push(Secret(value));
        }
    }
    spec
}

/// The window that holds what `spec` does and then goes on into its tail. `None` if it wants no tail.
pub fn with_tail(spec: &WindowSpec, id: String) -> Option<WindowSpec> {
    (spec.tail != Some(false)).then(|| WindowSpec { id, ..spec.clone() })
}

/// Holds a window to what `restriction` allows. It does not reach a broker, so the observer must have its own device.
pub fn restrict(spec: WindowSpec, restriction: impl Restriction + 'static) -> WindowSpec {
    WindowSpec { restriction: Some(SharedRestriction(Arc::new(restriction))), ..spec }
}
