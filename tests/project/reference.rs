//! docs/options.md is made from the definitions of the window options and the checks.

use netproof::{Assertion, WindowSpec};
use schemars::schema_for;
use serde_json::{Value, json};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/options.md");
const OPENING: &str = "\
# Options and checks

<!-- `UPDATE_SCHEMA=1 cargo test is_current` writes this page from the fields of `Assertion` and `WindowSpec`. -->

A name is the same in a recipe, a checks file, Python and Rust. Node and the broker write it in camel case, as in
`forbiddenTypes`. A flag that takes a list or names is repeated for each entry. An agent may use those with a ✓.
";

#[test]
fn reference_is_current() {
    let checks = table(&json!(schema_for!(Assertion)));
    let options = table(&json!(schema_for!(WindowSpec)));
    let page = format!(
        "{OPENING}\n## Checks\n\nAll that are given must pass. See [patterns](patterns.md) for their form.\n\n{checks}\
         \n## Window options\n\nEach is off or empty unless it names a default. `check` and `prove` turn on what their checks need.\n\n{options}"
    );
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    let published = std::fs::read_to_string(PAGE).unwrap();
    assert!(published == page, "docs/options.md is stale: run `UPDATE_SCHEMA=1 cargo test is_current`");
}

fn table(schema: &Value) -> String {
    let mut table = String::from("| Name | Flag | Meaning | Agent |\n|---|---|---|---|\n");
    for (name, field) in schema["properties"].as_object().unwrap() {
        if name != "id" && field["x-internal"] != true {
            let meaning = field["description"].as_str().unwrap();
            let agent = if field["x-agent"] == true { "✓" } else { "" };
            table += &format!("| `{name}` | {} | {meaning} | {agent} |\n", flag(name, field));
        }
    }
    table
}

fn flag(name: &str, field: &Value) -> String {
    if field["x-no-flag"] == true {
        return "None".into();
    }
    let flag = field["x-flag"].as_str().unwrap_or(name).replace('_', "-");
    if field["type"] == "boolean" {
        return format!("`--{flag}`");
    }
    format!("`--{flag} {}`", field["x-value"].as_str().unwrap_or("N"))
}
