//! Keeps a result short enough for a model's context.

use serde_json::Value;

pub(super) const MAX_RESULT_CHARS: usize = 25_000;
/// What every result gains on its way out.
const OK_CHARS: usize = r#""ok":true,"#.len();

/// The result with as many of `count` items as fit. `with` must not give a shorter one for more items.
pub(super) fn fitted(count: usize, max_chars: usize, with: impl Fn(usize) -> Value) -> Value {
    let fits = |result: &Value| result.to_string().chars().count() + OK_CHARS <= max_chars;
    let whole = with(count);
    if fits(&whole) {
        return whole;
    }
    let (mut enough, mut too_many) = (0, count);
    while enough + 1 < too_many {
        let middle = enough.midpoint(too_many);
        if fits(&with(middle)) { enough = middle } else { too_many = middle }
    }
    with(enough)
}
