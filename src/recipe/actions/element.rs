//! Reads what a node says about an element.

use serde_json::Value;

use crate::driver::{Condition, Direction, Expected, Locator, Scroll};
use crate::recipe::validate::Known;

/// `None` if the node names no element.
pub(super) fn locator(node: &Known) -> Option<Locator> {
    let by = |name, locate: fn(String) -> Locator| node.text(name).map(|text| locate(text.into()));
    by("selector", Locator::Selector).or_else(|| by("test_id", Locator::TestId)).or_else(|| by("text", Locator::Text))
}

/// What a `ui.wait_for` waits for. Fields that contradict each other are refused, so that none is ignored.
pub fn condition(node: &Known) -> Result<Condition, &'static str> {
    let flag = |name| node.fields.get(name).and_then(Value::as_bool);
    let named = node.text("expected").map(|name| match name {
        "visible" => Expected::Visible,
        "hidden" => Expected::Hidden,
        "absent" => Expected::Absent,
        _ => Expected::Present,
    });
    let mut expected = named;
    for is_visible in flag("visible").into_iter().chain(flag("hidden").map(|is_hidden| !is_hidden)) {
        expected = Some(match (expected, is_visible) {
            (None | Some(Expected::Present | Expected::Visible), true) => Expected::Visible,
            (None | Some(Expected::Hidden), false) => Expected::Hidden,
            (Some(Expected::Absent), false) => Expected::Absent,
            _ => return Err("expected, visible and hidden disagree. Give one of them"),
        });
    }
    let (expected, enabled) = (expected.unwrap_or(Expected::Present), flag("enabled"));
    let mut texts: Vec<String> = node.texts("text_contains").map(Into::into).collect();
    let (locator, has_texts) = (locator(node), node.fields.contains_key("text_contains"));
    let has_locator = locator.is_some() || ["selector", "test_id", "text"].iter().any(|name| node.is_pending(name));
    let is_blank = texts.is_empty() || texts.iter().any(|text| text.trim().is_empty());
    if !matches!(locator, Some(Locator::Text(_))) {
        texts.extend(node.text("text").map(Into::into));
    }
    match expected {
        _ if has_texts && is_blank && !node.is_pending("text_contains") => {
            Err("text_contains is empty, or has a blank text")
        }
        Expected::Hidden | Expected::Absent if has_texts => {
            Err("text_contains waits for text that is shown. To wait until a text has gone, give it as text")
        }
        Expected::Absent if enabled.is_some() => Err("an absent element is neither enabled nor disabled"),
        _ if enabled.is_some() && !has_locator => Err("enabled needs a selector, a test_id or a text"),
        _ => Ok(Condition { locator, expected, texts, enabled }),
    }
}

pub fn scroll(node: &Known) -> Result<Scroll, &'static str> {
    let pixels = node.fields.get("pixels").and_then(Value::as_u64);
    let direction = match node.text("direction") {
        Some("up") => Direction::Up,
        Some("left") => Direction::Left,
        Some("right") => Direction::Right,
        _ => Direction::Down,
    };
    match locator(node) {
        Some(_) if pixels.is_some() => Err("pixels goes with direction, and not with an element"),
        Some(locator) => Ok(Scroll::IntoView(locator)),
        None => Ok(Scroll::By { direction, pixels }),
    }
}
