//! A page's text as the model may see it: secrets are hidden first, and only then is it reshaped and cut.

use serde_json::{Value, json};
use url::Url;

use super::secrets::Secrets;
use crate::driver::{Content, Label, Snapshot};

const MAX_TEXT_CHARS: usize = 12_000;
const MAX_NAME_CHARS: usize = 200;
const MAX_ROLE_CHARS: usize = 40;
/// Of all the selects in a snapshot together.
const MAX_OPTIONS: usize = 200;
const MAX_URL_CHARS: usize = 2_048;
/// Text that the driver had to clip could end in part of a secret, so this much more of it goes.
const CLIP_MARGIN_BYTES: usize = 64 << 10;

pub(super) fn cut(mut text: String, max_chars: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(max_chars) {
        text.truncate(end);
    }
    text
}

pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Without credentials, query or fragment.
pub(super) fn url(text: &str, secrets: &Secrets) -> String {
    let Ok(mut url) = Url::parse(text) else { return String::new() };
    let _ = (url.set_username(""), url.set_password(None));
    cut(secrets.hide(url.as_str()).split(['?', '#']).next().unwrap_or_default().into(), MAX_URL_CHARS)
}

pub(super) fn text_of(content: &Content, secrets: &Secrets) -> String {
    let mut text = secrets.hide(&content.text);
    if content.is_clipped {
        text.truncate(text.floor_char_boundary(text.len().saturating_sub(CLIP_MARGIN_BYTES)));
    }
    // Closing up the spaces can put a secret together.
    secrets.hide(&text.lines().map(one_line).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"))
}

pub(super) fn ref_name(index: usize) -> String {
    format!("r{}", index + 1)
}

fn label(text: &str, max_chars: usize, secrets: &Secrets) -> String {
    cut(secrets.hide(&one_line(&secrets.hide(text))), max_chars)
}

/// `room` is how many more options the snapshot takes. Also gives whether anything was cut.
fn element(index: usize, element: &Label, room: &mut usize, secrets: &Secrets) -> (Value, bool) {
    let short = |text: &str| label(text, MAX_NAME_CHARS, secrets);
    let role = label(&element.role, MAX_ROLE_CHARS, secrets);
    let mut shown =
        json!({"ref": ref_name(index), "role": role, "name": short(&element.name), "disabled": element.disabled});
    let mut is_cut = element.has_more_options;
    if let Some(value) = element.value.as_ref().filter(|_| element.options.is_some() || !secrets.may_be_edited()) {
        let hidden = secrets.hide(value);
        is_cut |= hidden.chars().count() > MAX_NAME_CHARS;
        shown["value"] = cut(hidden, MAX_NAME_CHARS).into();
    }
    if let Some(checked) = element.checked {
        shown["checked"] = checked.into();
    }
    if let Some(options) = &element.options {
        let listed = options.iter().take(*room).map(|it| {
            json!({"value": short(&it.value), "label": short(&it.label), "selected": it.selected, "disabled": it.disabled})
        });
        shown["options"] = listed.collect();
        is_cut |= options.len() > *room;
        *room = room.saturating_sub(options.len());
    }
    (shown, is_cut)
}

/// The keys of a snapshot that come from the page.
pub(super) fn page(snapshot: &Snapshot, secrets: &Secrets) -> Value {
    let contents = || snapshot.documents.iter().map(|document| &document.content);
    let texts: Vec<_> = contents().map(|content| text_of(content, secrets)).filter(|text| !text.is_empty()).collect();
    let text = texts.join("\n\n");
    let is_cut = text.chars().count() > MAX_TEXT_CHARS || contents().any(|content| content.is_clipped);
    let mut room = MAX_OPTIONS;
    let elements = snapshot.elements().enumerate().map(|(index, (_, each))| element(index, each, &mut room, secrets));
    let (elements, cuts): (Vec<_>, Vec<_>) = elements.unzip();
    json!({
        "title": contents().next().map(|content| label(&content.title, MAX_NAME_CHARS, secrets)),
        "text": cut(text, MAX_TEXT_CHARS),
        "elements": elements,
        "truncated": is_cut || snapshot.has_more || cuts.contains(&true),
    })
}
