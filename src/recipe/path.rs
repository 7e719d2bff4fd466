//! Paths into JSON, such as `.a.b[0]`.

use serde_json::Value;

/// The keys and indexes of `text`, or `None` if it is no path.
pub fn parse(mut text: &str) -> Option<Vec<&str>> {
    let mut steps = Vec::new();
    while !text.is_empty() {
        let (step, rest) = match text.strip_prefix('.') {
            Some(rest) => rest.split_at(rest.find(['.', '[', ']']).unwrap_or(rest.len())),
            None => {
                let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
                let quoted = ['"', '\''].iter().find_map(|&quote| inside.strip_prefix(quote)?.strip_suffix(quote));
                (quoted.or(inside.parse::<usize>().is_ok().then_some(inside))?, rest)
            }
        };
        steps.push(Some(step).filter(|step| !step.is_empty())?);
        text = rest;
    }
    Some(steps)
}

pub fn find<'a>(root: &'a Value, steps: &[&str]) -> Option<&'a Value> {
    steps.iter().try_fold(root, |value, step| match value {
        Value::Array(items) => items.get(step.parse::<usize>().ok()?),
        _ => value.get(step),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_indexes_and_quoted_keys_lead_to_a_value() {
        let value = serde_json::json!({"a": [{"b.c": 7}]});
        assert_eq!(find(&value, &parse(".a[0]['b.c']").unwrap()).unwrap(), 7);
        assert_eq!(find(&value, &parse(".a[1]").unwrap()), None);
    }

    #[test]
    fn malformed_paths_are_refused() {
        for text in ["a", "..a", ".a[", ".a[*]", ".a]", ".a."] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
