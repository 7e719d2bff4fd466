//! Takes canaries out of a summary. It is done last, since a window that opens later can name one that is already there.

use std::borrow::Cow;

use foldhash::HashSet;
use serde_json::{Map, Value};

use super::beginnings::hide_beginnings;
use crate::content::UNNAMED;
use crate::content::canary::Scrubber;
use crate::redact::{MAX_PATH_CHARS, REDACTED};
use crate::summary::{
    Counts, NO_EVENT, Record, Summary, TYPED_PASSWORD, TYPED_UNNAMED, TypeElsewhere, Unreadable, is_typed,
};

/// What hiding did to a record.
#[derive(Default)]
pub struct Hidden {
    pub lost_a_field: bool,
}

/// Hides in a finished summary the canaries that its window did not know of.
pub fn hide_in_summary(summary: &mut Summary, scrubber: &Scrubber) {
    if scrubber.is_empty() {
        return;
    }
    let searched_types = summary.scope.as_ref().map_or(&[][..], |scope| &scope.searched_types);
    for record in summary.requests.iter_mut().chain(&mut summary.messages) {
        hide_in_record(record, scrubber, searched_types);
    }
    hide_around_records(summary, scrubber);
    let Counts { by_method, by_host, by_type } = Counts::of(&summary.requests, summary.type_field());
    (summary.requests_by_method, summary.requests_by_host, summary.requests_by_type) = (by_method, by_host, by_type);
}

/// A field or type that holds a canary is left out and makes the body unread, so that no check passes for lack of it.
pub fn hide_in_record(record: &mut Record, scrubber: &Scrubber, searched_types: &[String]) -> Hidden {
    if scrubber.is_empty() {
        return Hidden::default();
    }
    let before = record.clone();
    hide_whole(&mut record.host, scrubber);
    hide_whole(&mut record.method, scrubber);
    if record.path.chars().count() >= MAX_PATH_CHARS {
        // It was cut, perhaps in the middle of a canary, whose beginning no search would find.
        record.path = REDACTED.into();
    } else if let Some(path) = scrubber.scrub_segments(&record.path) {
        record.path = path;
    }
    hide_across_url(record, scrubber);
    if (&record.path, &record.method) != (&before.path, &before.method) {
        Unreadable::HiddenValue.note_in(&mut record.unread.get_or_insert_default().url);
        // The name of a type can go with the value, as in `/track.<value>`.
        let has = |path: &str, name: &str| path.split(['/', '.']).any(|piece| piece.eq_ignore_ascii_case(name));
        for name in searched_types.iter().filter(|name| has(&before.path, name) && !has(&record.path, name)) {
            record.types_elsewhere.push(TypeElsewhere { name: name.clone(), path: REDACTED.into() });
        }
    }
    let elsewhere = record.types_elsewhere.iter_mut().flat_map(|found| [&mut found.name, &mut found.path]);
    let fields = record.canaries.iter_mut().flat_map(|hit| &mut hit.path);
    for text in elsewhere.chain(fields).chain(&mut record.unread_type_paths) {
        scrub(text, scrubber);
    }
    for hit in &mut record.canaries {
        hide_in_name_of_field(&mut hit.name, scrubber);
    }
    let holders = scrubber.holders_among(&kept_texts(record));
    let mut lost_a_field = false;
    for fields in record.body.iter_mut().chain(record.batch.iter_mut().flatten()) {
        let count = fields.len();
        *fields = without_canaries(std::mem::take(fields), &holders, scrubber);
        lost_a_field |= fields.len() < count;
    }
    // tRPC's types are pieces of the path, and a canary with a comma in it would be in none of them alone.
    let has_lost_calls = record.path != before.path && record.protocol.as_deref() == Some("trpc");
    let is_hidden = |name: &str| has_lost_calls || holders.contains(name);
    for names in record.types.iter_mut().chain(record.element_types.iter_mut().flatten()) {
        names.retain(|name| !is_hidden(name));
    }
    if let Some(shared) = &mut record.shared_types {
        shared.retain(|shared| !is_hidden(&shared.name));
    }
    for (event, names) in std::mem::take(&mut record.field_names) {
        let event = if is_hidden(&event) { NO_EVENT.into() } else { event };
        record.field_names.entry(event).or_default().extend(names);
    }
    hide_in_field_names(record, scrubber);
    if lost_a_field || record.types != before.types {
        Unreadable::HiddenValue.note_in(&mut record.unread.get_or_insert_default().body);
    }
    Hidden { lost_a_field }
}

/// A key that holds a canary is data. The keys can each be one word of a phrase, so they are judged together.
fn hide_in_field_names(record: &mut Record, scrubber: &Scrubber) {
    let keys = record.field_names.values().flatten().flat_map(|name| name.trim_start_matches('?').split('.'));
    let holders = scrubber.holders_among(&keys.map(String::from).collect::<Vec<_>>());
    let hide = |name: &String| {
        let (mark, path) = name.split_at(usize::from(name.starts_with('?')));
        let keys: Vec<_> = path.split('.').map(|key| if holders.contains(key) { UNNAMED } else { key }).collect();
        let path = keys.join(".");
        format!("{mark}{}", if scrubber.is_in(&path) { UNNAMED } else { &path })
    };
    for names in record.field_names.values_mut() {
        *names = names.iter().map(hide).collect();
    }
}

/// A canary can be a link, of which no part alone holds it. Reports and verdicts put the parts together again.
fn hide_across_url(record: &mut Record, scrubber: &Scrubber) {
    for port in [String::new()].into_iter().chain(record.port.map(|port| format!(":{port}"))) {
        let url = |it: &Record| format!("{}://{}{port}{}", it.scheme.as_deref().unwrap_or_default(), it.host, it.path);
        let Some(hidden) = scrubber.scrub_segments(&url(record)) else { continue };
        // The host stays if it can, since checks need it to say where the canary went.
        if let Some(path) = hidden.splitn(4, '/').nth(3) {
            record.path = format!("/{path}");
        }
        if scrubber.is_in(&url(record)) {
            record.host = REDACTED.into();
        }
    }
}

/// The values of a record's fields, and its types. Each can be one word of a phrase, so they are judged together.
fn kept_texts(record: &Record) -> Vec<String> {
    let fields = record.body.iter().chain(record.batch.iter().flatten()).flat_map(Map::values);
    let types = record.element_types.iter().flatten().chain(&record.types).flatten();
    let shared = record.shared_types.iter().flatten().map(|shared| &shared.name);
    fields.map(|value| text_of(value).into_owned()).chain(types.chain(shared).cloned()).collect()
}

fn text_of(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Into::into)
}

fn without_canaries(fields: Map<String, Value>, holders: &HashSet<String>, scrubber: &Scrubber) -> Map<String, Value> {
    let clean = fields.into_iter().filter(|(_, value)| !holders.contains(&*text_of(value)));
    clean.map(|(path, value)| (scrubber.scrub(&path).into_owned(), value)).collect()
}

/// The rest of a summary's text that came from the app, a window's fields or a run's nodes.
pub fn hide_around_records(summary: &mut Summary, scrubber: &Scrubber) {
    if scrubber.is_empty() {
        return;
    }
    for field in summary.scope.iter_mut().flat_map(|scope| &mut scope.typed).flatten() {
        hide_in_name_of_field(&mut field.name, scrubber);
    }
    summary.sockets.iter_mut().flat_map(|socket| &mut socket.host).for_each(|host| hide_whole(host, scrubber));
    let pages = summary.origins.iter_mut().flat_map(|origin| &mut origin.page);
    for url in pages.chain(summary.scripts.iter_mut().map(|script| &mut script.url)) {
        hide_in_url(url, scrubber);
    }
    hide_beginnings(summary, scrubber);
    let mut texts: Vec<&mut String> = Vec::new();
    texts.extend(summary.unavailable_reasons.iter_mut().chain(&mut summary.coverage_gap_reasons));
    texts.extend(&mut summary.projected_body_fields);
    texts.extend(summary.requests.iter_mut().chain(&mut summary.messages).flat_map(|record| &mut record.node));
    texts.extend(summary.node_events.iter_mut().flatten().flat_map(|event| [&mut event.node_id, &mut event.action]));
    if let Some(scope) = &mut summary.scope {
        texts.extend(scope.url_includes.iter_mut().chain(&mut scope.url_excludes).chain(&mut scope.methods));
        texts.extend(scope.type_fields.iter_mut().chain(&mut scope.searched_types).chain([&mut scope.type_field]));
        texts.extend(scope.first_party_hosts.iter_mut().flatten());
        texts.extend(scope.unmatched_globs.iter_mut().flat_map(|glob| [&mut glob.filter, &mut glob.substring]));
    }
    texts.into_iter().for_each(|text| scrub(text, scrubber));
}

/// A page can name a field after what was typed into another.
fn hide_in_name_of_field(name: &mut String, scrubber: &Scrubber) {
    if is_typed(name) && name != TYPED_PASSWORD && name.split_once('.').is_some_and(|(_, word)| scrubber.is_in(word)) {
        *name = TYPED_UNNAMED.into();
    }
}

/// Only the segments of the path that have a canary go, unless it reaches into the host.
fn hide_in_url(url: &mut String, scrubber: &Scrubber) {
    if let Some(hidden) = scrubber.scrub_segments(url) {
        let keeps_its_host = hidden.split('/').take(3).eq(url.split('/').take(3));
        *url = if keeps_its_host { hidden } else { REDACTED.into() };
    }
}

fn scrub(text: &mut String, scrubber: &Scrubber) {
    *text = scrubber.scrub(text).into_owned();
}

/// Checks take a redacted label of a host for a secret-shaped one, which a canary need not be. So no label is kept.
fn hide_whole(text: &mut String, scrubber: &Scrubber) {
    if scrubber.is_in(text) {
        *text = REDACTED.into();
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::redact::host_and_path;

    #[test]
    fn canary_that_spans_the_parts_of_a_url_cannot_be_put_together() {
        for (canary, host, path) in [
            ("https://a.test/reset/blue", "a.test", "/<redacted>/<redacted>/done"),
            ("a.test:8443/reset", "a.test", "/<redacted>/blue/done"),
            ("https://a.test", REDACTED, "/reset/blue/done"),
            ("https://a.test/other", "a.test", "/reset/blue/done"),
        ] {
            let record = json!({
                "elapsedMs": 0, "method": "GET", "scheme": "https", "host": "a.test", "port": 8443,
                "path": "/reset/blue/done",
            });
            let mut record: Record = serde_json::from_value(record).unwrap();
            hide_in_record(&mut record, &Scrubber::new([canary]), &[]);
            assert_eq!((&*record.host, &*record.path), (host, path), "{canary}");
            assert_eq!(record.unread.is_some(), path.contains(REDACTED), "{canary}");
        }
    }

    #[test]
    fn value_that_is_spread_over_segments_types_or_fields_is_hidden() {
        let hidden = |canary: &str, kept: Value| {
            let mut record = json!({"elapsedMs": 0, "host": "a.test", "method": "POST", "path": "/"});
            record.as_object_mut().unwrap().extend(kept.as_object().unwrap().clone());
            let mut record: Record = serde_json::from_value(record).unwrap();
            hide_in_record(&mut record, &Scrubber::new([canary]), &[]);
            record
        };
        let phrase = "legal winner thank year wave sausage worth useful";
        let record = hidden(phrase, json!({"path": "/v1/winner/thank/year/wave/sausage/worth/done"}));
        assert_eq!(record.path, format!("/v1/{}done", "<redacted>/".repeat(6)));
        assert_eq!(hidden("José Müller", json!({"path": "/u/Jos%E9+M%FCller"})).path, "/u/<redacted>");

        let record = hidden(phrase, json!({"types": ["legal", "sausage", "save", "thank", "wave", "winner", "year"]}));
        assert_eq!(record.types.unwrap(), ["save"]);
        assert_eq!(record.unread.unwrap().body, Some(Unreadable::HiddenValue));
        let record = hidden(phrase, json!({"types": ["legal", "year", "wave"]}));
        assert_eq!((record.types.unwrap().len(), record.unread), (3, None));

        let words = Vec::from_iter(phrase.split(' ').map(|word| json!({"word": word})));
        let bytes = [222, 173, 190, 239, 1, 35, 69, 103, 137, 171].map(|byte| json!({"byte": byte}));
        for (canary, batch) in [(phrase, json!(words)), ("0xdeadbeef0123456789ab", json!(bytes))] {
            assert!(hidden(canary, json!({"batch": batch})).batch.unwrap().iter().all(Map::is_empty), "{canary}");
        }
    }

    #[test]
    fn path_that_was_cut_inside_a_canary_keeps_none_of_it() {
        let (_, path) = host_and_path(&format!("http://a.test{}/wintergreen", "/abc".repeat(254)));
        assert!(path.ends_with("/winterg"), "{path}");
        let record = json!({"elapsedMs": 0, "host": "a.test", "method": "GET", "path": path.as_str()});
        let mut record: Record = serde_json::from_value(record).unwrap();
        hide_in_record(&mut record, &Scrubber::new(["wintergreen"]), &[]);
        assert_eq!((&*record.path, record.unread.unwrap().url), (REDACTED, Some(Unreadable::HiddenValue)));
    }
}
