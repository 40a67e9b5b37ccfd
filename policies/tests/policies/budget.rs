//! A decision is bounded in work and in memory, and the bound does not depend on the machine or its load.

use belay_policy::{Ruling, Stage, Verdict};
use serde_json::json;

use crate::{doc, load};

fn decide(rules: &str) -> Verdict {
    let input = json!({ "args": { "long": "x".repeat(50_000), "signs": "@".repeat(50_000), "list": vec![1; 50_000] } });
    load(&[format!("package belay.call\n{rules}")]).expect(rules).decide(Stage::Call, &doc(&input))
}

#[track_caller]
fn exceeds(rules: &str, limit: &str) {
    let verdict = decide(rules);
    let is_stopped =
        verdict.deny.first().is_some_and(|finding| finding.rule == "policy_error" && finding.message.contains(limit));
    assert!(is_stopped, "{rules}: {verdict:?}");
}

#[test]
fn no_function_builds_a_value_beyond_the_memory_limit() {
    for value in [
        "replace(input.args.signs, \"@\", input.args.long)",
        "strings.replace_n({\"@\": input.args.long}, input.args.signs)",
        "regex.replace(input.args.signs, \"@\", input.args.long)",
        "concat(input.args.long, split(input.args.signs, \"\"))",
        "sprintf(replace(input.args.signs, \"@\", \"%[1]s\"), [input.args.long])",
        "sprintf(replace(input.args.signs, \"@\", \"%999999d\"), input.args.list)",
        "json.marshal_with_options(input.args.list, {\"indent\": input.args.long})",
        "json.patch({\"a\": {}}, [{\"op\": \"copy\", \"from\": \"/a\", \"path\": [\"a\", n]} | some n in numbers.range(1, 60)])",
        "[input.args.long | some _ in numbers.range(1, 1000)]",
        "numbers.range(1, 1000000000000)",
        "net.cidr_expand(\"::/0\")",
    ] {
        exceeds(&format!("deny contains \"d\" if count({value}) > 0"), "memory limit");
    }
}

#[test]
fn a_value_that_doubles_by_sharing_is_stopped_before_it_is_compared() {
    let doubling: String = (1..60).map(|n| format!("a{n} := [a{0}, a{0}]\nb{n} := [b{0}, b{0}]\n", n - 1)).collect();
    exceeds(
        &format!("a0 := input.args.long\nb0 := input.args.long\n{doubling}deny contains \"d\" if a59 == b59"),
        "memory limit",
    );
    let squaring: String = (1..60).map(|n| format!("a{n} := a{0} * a{0}\n", n - 1)).collect();
    exceeds(&format!("a0 := 3\n{squaring}deny contains \"d\" if a59 > 0"), "too many digits");
}

#[test]
fn endless_work_is_stopped() {
    let spend = "some _ in input.args.list; some n in input.args.list";
    exceeds("deny contains \"d\" if { some _ in input.args.list; count(sort(input.args.list)) < 0 }", "work limit");
    exceeds("deny contains \"d\" if { some _ in input.args.list; lower(input.args.long) == \"\" }", "work limit");
    // The evaluation in doubt has the same budget.
    exceeds(&format!("deny contains \"d\" if {{ input.facts.a; {spend}; upper(input.args.long) == n }}"), "work limit");
    exceeds("a if b\nb if a\ndeny contains \"d\" if a", "in a circle");
}

#[test]
fn a_long_decision_is_the_same_on_more_threads_than_cores() {
    let rules = "package belay.call\ndeny contains \"d\" if { some n in numbers.range(1, 20000); n * n < 0 }";
    let policies = load(&[rules.into()]).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| assert_eq!(policies.decide(Stage::Call, &doc(&json!({}))).ruling(), Ruling::Allow));
        }
    });
}
