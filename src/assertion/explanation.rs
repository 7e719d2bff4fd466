//! What a check's record carried, and which code sent it.

use netproof_actors::message::site;
use netproof_actors::summary::{CanaryHit, Origin, Record, Summary, names_canary};
use serde::{Deserialize, Serialize};
use url::Url;

use super::message::ScriptAddress;
use super::pattern::Pattern;
use crate::text::listed;

/// How many scripts that loaded each other are named.
const MAX_LOADS: usize = 4;
const MAX_FRAMES: usize = 64;
const MAX_TYPES: usize = 100;

/// What to look at in one record of a check that did not pass.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Explanation {
    /// The record's types that the check names, or else those of the events that hold its canaries, or else all.
    pub types: Vec<String>,
    /// Where it holds the check's canaries, each as in `email in properties.email`.
    pub canaries: Vec<String>,
    /// The code that sent it, such as `src/report.ts:4`. For a third party's script, the code that loaded it follows.
    pub sent_by: Vec<String>,
    /// The page that sent it: its path, after its host if that is not the app's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    /// What `sent_by` is chosen from: the record's stack, then the one that loaded its third party's script, and so on.
    #[serde(skip)]
    pub(crate) stacks: Vec<Vec<Call>>,
}

/// One frame of a stack.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Call {
    pub url: String,
    pub line: u32,
    pub column: u32,
    /// Whether the app serves its script, or a source map shows that it built it.
    pub is_own: bool,
    pub is_library: bool,
    /// Whether netproof may ask its server for it.
    pub is_on_own_server: bool,
    /// Such as `src/report.ts:4`, once a source map has given it.
    pub source: Option<String>,
}

impl Explanation {
    pub(super) fn of(record: &Record, patterns: &[&Pattern], summary: &Summary) -> Self {
        let asked_canaries: Vec<_> = patterns.iter().flat_map(|pattern| pattern.canaries()).collect();
        let is_asked = |hit: &&CanaryHit| {
            asked_canaries.is_empty() || asked_canaries.iter().any(|name| names_canary(name, &hit.name))
        };
        let hits: Vec<_> = record.canaries.iter().filter(is_asked).collect();
        let mut this = Self {
            types: types_to_name(record, &hits, patterns, summary),
            canaries: distinct(hits.iter().map(|hit| describe_hit(hit))),
            ..Self::default()
        };
        if let Some(origin) = summary.origin_of(record) {
            this.page =
                origin.page.as_deref().and_then(ScriptAddress::of).map(|ScriptAddress { host, path, .. }| {
                    if is_own_host(host, origin, summary) { path.into() } else { format!("{host}{path}") }
                });
            this.stacks = stacks_from(origin, summary);
            if let Some((script, load)) = tag_of_pixel(record, origin, summary) {
                this.stacks = stacks_from(load, summary);
                this.stacks.insert(0, vec![Call::guessed(script)]);
            }
            this.choose_calls();
        }
        this
    }

    /// The [`sender`](Self::sender) of any record, with no check to go by.
    #[cfg(feature = "report")]
    pub(crate) fn sender_of(record: &Record, summary: &Summary) -> Option<String> {
        Self::of(record, &[], summary).sender()
    }

    /// Fills `sent_by`, which ends at the app's own code if there is any.
    pub(crate) fn choose_calls(&mut self) {
        self.sent_by.clear();
        for stack in &self.stacks {
            let of_the_app = stack.iter().find(|call| call.is_own && !call.is_library);
            let of_a_third_party = stack.iter().find(|call| !call.is_own);
            self.sent_by.extend(of_the_app.or(of_a_third_party).or(stack.first()).map(Call::describe));
            if of_the_app.is_some() || of_a_third_party.is_none() {
                return;
            }
        }
    }

    /// Such as `"viewed", email in properties.$current_url`.
    pub(crate) fn contents(&self) -> Option<String> {
        let parts = [listed(self.types.iter().map(|name| format!("{name:?}"))), listed(&self.canaries)];
        parts.into_iter().filter(|part| !part.is_empty()).reduce(|types, canaries| format!("{types}, {canaries}"))
    }

    /// Such as `from src/report.ts:4, on the page /signup`.
    pub(crate) fn sender(&self) -> Option<String> {
        let code = (!self.sent_by.is_empty()).then(|| format!("from {}", self.sent_by.join(", loaded by ")));
        let page = self.page.as_ref().map(|page| format!("on the page {page}"));
        code.into_iter().chain(page).reduce(|code, page| format!("{code}, {page}"))
    }
}

impl Call {
    fn guessed(script: &Record) -> Self {
        let source = Some(format!("{}{} (guessed from its name)", script.host, script.path));
        Self {
            url: String::new(),
            line: 0,
            column: 0,
            is_own: false,
            is_library: false,
            is_on_own_server: false,
            source,
        }
    }

    fn describe(&self) -> String {
        let script = ScriptAddress::of(&self.url).map_or(self.url.clone(), |it| format!("{}{}", it.host, it.path));
        self.source.clone().unwrap_or_else(|| format!("{script}:{}:{}", self.line, self.column))
    }
}

fn describe_hit(CanaryHit { name, place, path, .. }: &CanaryHit) -> String {
    match (path, place.as_str()) {
        (Some(path), "query") => format!("{name} in ?{path}"),
        (Some(path), _) => format!("{name} in {path}"),
        (None, "header" | "cookie") => format!("{name} in a {place}"),
        (None, _) => format!("{name} in the {place}"),
    }
}

fn types_to_name(record: &Record, hits: &[&CanaryHit], patterns: &[&Pattern], summary: &Summary) -> Vec<String> {
    let all = || record.types(summary.type_field()).into_iter().flatten();
    let named = distinct(all().filter(|name| patterns.iter().any(|pattern| pattern.asks_for("type", name))));
    if !named.is_empty() {
        return named;
    }
    let of_element = |hit: &&CanaryHit| record.element_types.as_ref()?.get(hit.element? as usize);
    let with_a_canary = distinct(hits.iter().filter_map(of_element).flatten().cloned());
    if with_a_canary.is_empty() { distinct(all()) } else { with_a_canary }
}

/// The first of each, in their order.
fn distinct(texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut kept = Vec::new();
    for text in texts {
        if kept.len() < MAX_TYPES && !kept.contains(&text) {
            kept.push(text);
        }
    }
    kept
}

/// The browser gives no stack for an image. A third party's pixel is put down to the last script that its page loaded
/// from a site of the same name, as `connect.facebook.net` is for `www.facebook.com`. No check relies on this guess.
fn tag_of_pixel<'a>(pixel: &Record, origin: &Origin, summary: &'a Summary) -> Option<(&'a Record, &'a Origin)> {
    if !origin.stack.is_empty() || pixel.third_party != Some(true) || pixel.resource_type.as_deref() != Some("image") {
        return None;
    }
    let has_its_name = |host: &str| {
        let is_address = host.ends_with(|letter: char| letter.is_ascii_digit());
        host == pixel.host || !is_address && site(host).split('.').next() == site(&pixel.host).split('.').next()
    };
    let earlier = summary.requests.iter().rev().filter(|it| it.elapsed_ms <= pixel.elapsed_ms);
    let scripts = earlier.filter(|it| it.resource_type.as_deref() == Some("script") && has_its_name(&it.host));
    scripts.filter_map(|script| Some((script, summary.origin_of(script)?))).find(|(_, load)| load.page == origin.page)
}

fn stacks_from(first: &Origin, summary: &Summary) -> Vec<Vec<Call>> {
    let (mut stacks, mut next) = (Vec::new(), Some(first));
    while let Some(origin) = next.take().filter(|_| stacks.len() <= MAX_LOADS) {
        let mut stack: Vec<Call> = Vec::new();
        for frame in origin.stack.iter().take(MAX_FRAMES) {
            let Some(script) = summary.scripts.get(frame.script as usize) else { continue };
            let url = script.url.clone();
            // These take a look at every record, so they are worked out once for each script.
            let (is_own, is_on_own_server) = match stack.iter().find(|call| call.url == url) {
                Some(same) => (same.is_own, same.is_on_own_server),
                None => {
                    let is_own = ScriptAddress::of(&url).is_some_and(|it| is_own_host(it.host, origin, summary));
                    (is_own, is_own && is_on_own_server(&url, origin, summary))
                }
            };
            if !is_own && stack.iter().all(|call| call.is_own) {
                next = script.loaded_by.first().and_then(|index| summary.origins.get(*index as usize));
            }
            let (line, column, is_library) = (frame.line, frame.column, url.contains("/node_modules/"));
            stack.push(Call { url, line, column, is_own, is_library, is_on_own_server, source: None });
        }
        stacks.push(stack);
    }
    stacks
}

/// A script can give itself any address, and a third party can be the top page for a while. So its server must be that of
/// its page or one that the browser asked, and never a third party.
fn is_on_own_server(script: &str, origin: &Origin, summary: &Summary) -> bool {
    let Ok(script) = Url::parse(script) else { return false };
    let of_host = || summary.requests.iter().filter(|record| Some(&*record.host) == script.host_str());
    let page = origin.page.as_deref().and_then(|page| Url::parse(page).ok());
    let was_asked =
        of_host().any(|record| record.port == script.port_or_known_default() && record.path == script.path());
    (was_asked || page.is_some_and(|page| page.origin() == script.origin()))
        && of_host().all(|record| record.third_party != Some(true))
}

/// If no record says which party a host is, it is the app's own if it is that of the page, or if there is no page.
fn is_own_host(host: &str, origin: &Origin, summary: &Summary) -> bool {
    let mut parties = summary.requests.iter().filter(|it| it.host == host).filter_map(|it| it.third_party).peekable();
    if parties.peek().is_some() {
        return parties.any(|is_third| !is_third);
    }
    origin.page.as_deref().and_then(ScriptAddress::of).is_none_or(|page| page.host == host)
}
