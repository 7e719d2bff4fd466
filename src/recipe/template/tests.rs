use serde_json::json;

use super::*;

const AWKWARD: &str = "a  'b' \"c\" $(echo no) `echo no` * \\n ${HOME};\nEOF\n{{params.v}}";

fn with_scope<T>(value: Value, work: impl FnOnce(TemplateScope) -> T) -> T {
    work(TemplateScope::new(&json!({"v": value}), &json!({"n": {"list": [4]}})))
}

#[test]
fn whole_template_keeps_its_type_and_other_braces_stay() {
    let node = json!(["{{ outputs.n.list[0] }}", "{{outputs.n.list}} {{params.v}}", "{{.ID}}"]);
    assert_eq!(with_scope(json!("x"), |scope| scope.fill(&node)).unwrap(), json!([4, "[4] x", "{{.ID}}"]));
}

#[test]
fn missing_reference_is_named() {
    assert!(with_scope(json!(1), |scope| scope.fill(&json!("{{params.w}}"))).unwrap_err().starts_with("params.w is"));
}

#[test]
fn shell_gets_the_exact_value_in_every_quoting() {
    for script in [
        "printf %s @",
        "printf %s '@'",
        "printf %s \"@\"",
        "printf %s \"$(printf %s @)\"",
        "printf %s \"$(printf %s '@')\"",
        "printf %s \"$(case a in a) printf %s @;; esac)\"",
        "# it's @\nprintf %s @",
        ": $((1 << 2)) ${HOME} \\' `echo`; printf %s @",
        "v=@ sh -c 'printf %s \"$v\"'",
        "sh -c 'printf %s \"$1\"' sh @",
        "eval true; : eval @; printf %s @",
        "printf %s \"$(sh -c true)\"@",
        "cat <<EOF\n@\nEOF",
        "cat <<-EOF\n\t$(printf %s @)\n\tEOF",
        ": <<'A' <<B\nit's\nA\n\"\nB\nprintf %s @",
    ] {
        let command =
            with_scope(json!(AWKWARD), |scope| scope.fill_shell(&script.replace('@', "{{params.v}}"))).unwrap();
        let output =
            std::process::Command::new("/bin/sh").arg("-c").arg(command.script).envs(command.variables).output();
        assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap().trim_end(), AWKWARD, "{script}");
    }
}

#[test]
fn shell_takes_a_value_up_to_the_limit_and_a_longer_one_is_named() {
    let fill = |bytes| with_scope(json!("a".repeat(bytes)), |scope| scope.fill_shell(": {{params.v}}"));
    let variables = fill(MAX_SHELL_VALUE_BYTES).unwrap().variables;
    assert!(std::process::Command::new("/bin/sh").args(["-c", ":"]).envs(variables).status().unwrap().success());
    assert!(fill(MAX_SHELL_VALUE_BYTES + 1).err().unwrap().starts_with("params.v is over"));
}

#[test]
fn places_that_cannot_keep_a_value_as_data_are_refused() {
    let shell = [
        "echo $((@))",
        "echo `echo @`",
        "echo ${a:-\"@\"}",
        "echo $'@'",
        "echo \\@",
        "cat <<'E'\n@\nE",
        "echo $@",
        "sh -c 'echo @'",
        "env A=1 /bin/bash -e -lc \"echo $(echo a) @\"",
        "true && eval echo @",
        "node -e \"console.log('@')\"",
        "python3 -c @",
        "echo \"$(echo case x) @\"",
    ];
    for (field, code) in
        shell.map(|code| ("cmd", code)).into_iter().chain([("expression", "/@/"), ("expression", "'\\@'")])
    {
        assert!(check(field, &json!(code.replace('@', "{{params.v}}"))).is_err(), "{code}");
    }
}

#[test]
fn script_gets_a_literal_that_fits_its_place() {
    for (script, filled) in [
        ("f(@)", r#"f("a\u0027")"#),
        ("'x@' + \"@\"", r#"'xa\u0027' + "a\u0027""#),
        ("`$@ ${g({}, @)} ${'@'}`", r#"`$${"a\u0027"} ${g({}, "a\u0027")} ${'a\u0027'}`"#),
        ("/['/]/.test(@) // it's\n+ @", "/['/]/.test(\"a\\u0027\") // it's\n+ \"a\\u0027\""),
        ("(a) / @; if (b) /'/.test(@)", r#"(a) / "a\u0027"; if (b) /'/.test("a\u0027")"#),
    ] {
        let script = script.replace('@', "{{params.v}}");
        assert_eq!(with_scope(json!("a'"), |scope| scope.fill_script(&script)).unwrap(), filled);
    }
    assert_eq!(with_scope(json!(-1), |scope| scope.fill_script("2-{{params.v}}")).unwrap(), "2-(-1)");
}
