//! What is refused as a canary.

use serde_json::json;

use crate::{Limits, WindowSpec, resolve_canaries};

const EMAIL: &str = "jane.doe@example.test";

#[test]
fn bad_canary_is_refused_without_its_value() {
    let spec = || WindowSpec::new("test");
    let watching = |value: &str| spec().canaries([("it", value)]);
    for (spec, value, words) in [
        (watching("tiny7ch"), "tiny7ch", "8 to 4096"),
        (watching("1234-5678-9"), "1234", "10 digits"),
        (spec().canaries([(EMAIL, "the-name")]), EMAIL, "entry 1"),
        (spec().canaries([("jane.doe", "JANE.DOE")]), "jane.doe", "holds a canary"),
        (WindowSpec::new("no-Marmalade").canaries([("it", "marmalade")]), "armalade", "holds a canary"),
        (spec().canaries_env([("it", EMAIL)]), EMAIL, "environment variable"),
        (spec().canaries_env([("it", "NETPROOF_UNSET")]), "NETPROOF_UNSET", "is not set"),
        (watching(EMAIL).methods([EMAIL]), EMAIL, "not one HTTP method"),
    ] {
        let error = resolve_canaries(spec).and_then(|spec| Limits::HARD.check(&spec)).unwrap_err().to_string();
        assert!(error.contains(words) && !error.contains(value), "{error}");
    }
    assert!(!format!("{:?}", watching("jane-doe").url_includes(["/jane-doe"])).contains("jane"));
    for canaries in [json!("4111111111"), json!({"card": 4111111111u64})] {
        let error = serde_json::from_value::<WindowSpec>(json!({"id": "a", "canaries": canaries})).unwrap_err();
        assert!(!error.to_string().contains("4111"), "{error}");
    }
}
