//! One table of the places where regorus by itself differs from OPA, in `tests/agreement`.

use std::path::{Path, PathBuf};

use belay_policy::{Ruling, Stage};
use serde_json::json;

use crate::{doc, load, load_files, rules};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/agreement")
}

#[test]
fn belay_passes_the_table() {
    let files =
        ["agreement_test.rego", "data.yaml"].map(|name| (name, std::fs::read_to_string(folder().join(name)).unwrap()));
    let policies = load_files(files.iter().map(|(name, text)| (name.to_string(), text.as_str()))).unwrap();
    let mut failures = Vec::new();
    for test in policies.tests() {
        failures.extend(policies.run_test(&test).err().map(|failure| format!("{}: {failure}", test.name)));
    }
    assert!(policies.tests().len() > 20 && failures.is_empty(), "{failures:#?}");
}

#[test]
#[ignore = "needs opa"]
fn opa_passes_the_table() {
    let said = std::process::Command::new("opa").arg("test").arg(folder()).output().unwrap();
    assert!(
        said.status.success(),
        "{}{}",
        String::from_utf8_lossy(&said.stdout),
        String::from_utf8_lossy(&said.stderr)
    );
}

/// OPA's own fractions are binary, so there the first three do not hold.
#[test]
fn arithmetic_is_exact_even_where_opas_is_not() {
    let input = belay_ir::Value::parse_json(
        r#"{"args": {"wei": 1.000000000000000001, "id": 123456789012345678901234567890123}}"#,
    );
    for test in [
        "1.1 + 2.2 == 3.3",
        "0.3 - 0.1 == 0.2",
        "input.args.id + 1 == 123456789012345678901234567890124",
        "input.args.wei > 1",
        "(input.args.wei - 1) * 1e18 == 1",
        "sprintf(\"%v %.2f\", [0.1 + 0.2, 2 / 3]) == \"0.3 0.67\"",
        "json.marshal(input.args.wei) == \"1.000000000000000001\"",
    ] {
        let policies = load(&[format!("package belay.call\ndeny contains \"holds\" if {test}")]).unwrap();
        assert_eq!(rules(&policies.decide(Stage::Call, &input.as_ref().unwrap().into())), ["holds"], "{test}");
    }
}

#[test]
fn rules_and_functions_may_use_each_other_hundreds_deep() {
    let mut module = String::from("package belay.call\nr0 := input.args.n\nf0(x) := x\n");
    for link in 1..=400 {
        module += &format!("r{link} := r{0} + 1\nf{link}(x) := f{0}(x) + 1\n", link - 1);
    }
    let policies = load(&[module + "deny contains \"long\" if f400(r400) == 801"]).unwrap();
    assert_eq!(rules(&policies.decide(Stage::Call, &doc(&json!({ "args": { "n": 1 } })))), ["long"]);
    assert_eq!(policies.decide(Stage::Call, &doc(&json!({ "args": { "n": 2 } }))).ruling(), Ruling::Allow);
}

#[test]
fn what_cannot_give_opas_answer_does_not_load_and_says_what_to_write() {
    for (rules, message, help) in [
        ("# Closed towns.\0\ndeny contains \"d\" if true", "NUL", "delete the byte"),
        ("import future.keywords.not\ndeny contains \"d\" if not input.a", "future keyword", "put them in a rule"),
        ("deny contains \"d\" if -(1 + input.a) < 0", "minus sign", "0 - (…)"),
        ("deny contains \"d\" if io.jwt.verify_hs256(input.a, \"k\")", "not available", "input.principal"),
        ("deny contains $\"{input.a\" if true", "never ends", "\\{"),
        ("deny contains \"d\" if not input.items[_]", "a loop cannot start here", "every"),
        ("deny contains \"d\" if { a := 1; a := 2 }", "already declared", "another name"),
        ("a := 1\nimport data.b deny contains \"d\"", "shares its line", "a line of its own"),
        (&format!("a if [{}] = input.a", "_, ".repeat(5000)), "limit of 1000", "split it"),
        ("a := 1\na contains 2", "another kind of rule", "all sets"),
    ] {
        let error = load(&[format!("package belay.call\n{rules}")]).err().expect(rules);
        assert!(error.message.contains(message) && error.help.contains(help), "{rules}: {error:?}");
    }
}

#[test]
fn data_that_cannot_be_held_is_refused_at_its_place() {
    let mut laughs = String::from("a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n");
    for level in 1..12 {
        laughs += &format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 10].join(", "));
    }
    for (name, text, message, at) in [
        ("data.yaml", laughs.as_str(), "aliases are expanded", 0),
        ("data.yaml", "a: 1\nb: .inf", "not a number", 8),
        ("data.yaml", "a: 1\n[b]: 2", "a key must be", 5),
        ("data.json", "{\"a\": 1,\n}", "line 2", 9),
        ("data.json", &format!("{{\"a\": {}{}}}", "[".repeat(200), "]".repeat(200)), "nesting limit", 0),
        ("data.json", "[1]", "must be an object", 0),
    ] {
        let error = load_files([(name.into(), text)]).err().expect(text);
        assert!(error.message.contains(message) && error.at.start == at, "{text}: {error:?}");
    }
}
