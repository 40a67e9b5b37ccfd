//! What expressions mean, from source to value.

use belay_engine::log::Status;
use serde_json::{Value as Json, json};

use crate::world::*;

/// `None` is unknown. `gone` is a fact that stays missing.
fn value_of(expr: &str) -> Option<Json> {
    let source = format!(
        "agent a {{\n input n: int = 7\n input 名字: string = \"钢\"\n input maybe: int?\n input doc: json = {{ a: [1, 2] }}\n \
         fact gone: int {{ correctable }}\n fact by[k: string]: int {{ correctable }}\n goal \"g\" {{ ok: n > 0 }}\n output {{ v: {expr} }}\n}}"
    );
    let report = World::new(&source).start(&[]);
    (report.status == Status::Finished).then(|| report.output["v"].clone())
}

#[test]
fn expressions_have_the_values_that_the_manual_gives() {
    for (expr, value) in [
        ("0.1 + 0.2 == 0.3", json!(true)),
        ("1 + 2 * 3 - -n", json!(14)),
        ("n / 2", json!(3.5)),
        ("95% * 50_000", json!(47_500)),
        ("maybe ?? n + 1", json!(8)),
        ("not n in [1, 2] and n not in [3]", json!(true)),
        ("\"a\" if n > 9 else \"b\" if n > 5 else \"c\"", json!("b")),
        ("[x * y for x in [1, 2] for y in [10, 20] if x != 2 or y != 20]", json!([10, 20, 20])),
        ("sum(x for x in [1, 2, 3] if mod(x, 2) == 1)", json!(4)),
        ("[min(n, 3), max([1, 9]), abs(-2), ceil(1.1), floor(-1.1), round(2.5)]", json!([3, 9, 2, 2, -2, 3])),
        ("[count(名字), count(unique([1, 1, 2])), count(keys(by))]", json!([1, 2, 0])),
        ("split(lower(\"A,b\"), \",\")", json!(["a", "b"])),
        ("matches(\"AB12\", /^[A-Z]{2}\\d+$/) and contains(\"abc\", \"b\") and ends_with(\"abc\", \"c\")", json!(true)),
        ("\"{{{名字}:{n * 2}}}\"", json!("{钢:14}")),
        ("90s + 500ms > 1m", json!(true)),
        ("now() + 1d", json!("2025-01-02T00:00:00Z")),
        ("doc.a[1]", json!(2)),
        ("n < 0 and gone > 0", json!(false)),
        ("gone > 0 and n < 0", json!(false)),
        ("gone > 0 or n > 0", json!(true)),
        (
            "any(x > 5 for x in [1, n]) and not known(gone) and not verified(gone) and not known(1 / (n - 7))",
            json!(true),
        ),
    ] {
        assert_eq!(value_of(expr), Some(value), "{expr}");
    }
}

#[test]
fn what_is_missing_or_erroneous_is_unknown() {
    for expr in [
        "gone",
        "not gone > 0",
        "gone ?? 1",
        "n > 0 and gone > 0",
        "1 / (n - 7)",
        "[1][n]",
        "by[\"x\"]",
        "doc.a + 1",
        "1 if gone > 0 else 1",
    ] {
        assert_eq!(value_of(expr), None, "{expr}");
    }
}

#[test]
fn lists_are_sorted_grouped_and_keyed() {
    let rows = r#"[{ k: "b", n: 2 }, { k: "a", n: 9 }, { k: "b", n: 1 }, { k: "c", n: 9 }]"#;
    for (expr, value) in [
        ("sort([10, 9, -1.5])", Some(json!([-1.5, 9, 10]))),
        ("take(reverse(sort([\"b\", \"c\", \"a\"])), 2) + take([], 3)", Some(json!(["c", "b"]))),
        ("sort(r.n for r in ROWS by r.k)", Some(json!([9, 2, 1, 9]))),
        ("[max(r.k for r in ROWS by r.n), min(r.k for r in ROWS if r.n > 1 by r.n)]", Some(json!(["a", "b"]))),
        ("group(r.n for r in ROWS by r.k)", Some(json!({ "a": [9], "b": [2, 1], "c": [9] }))),
        ("{ r.k: r.n for r in ROWS if r.n > 1 }", Some(json!({ "a": 9, "b": 2, "c": 9 }))),
        ("{ x: x * 2 for x in [1, 1] }", Some(json!({ "1": 2 }))),
        ("{ r.k: r.n for r in ROWS }", None),
        ("max(r for r in ROWS if r.n > 9 by r.n)", None),
        ("sort(r for r in ROWS by gone)", None),
        ("sort(doc.a + [\"x\"])", None),
        ("take([1], -n)", None),
    ] {
        assert_eq!(value_of(&expr.replace("ROWS", rows)), value, "{expr}");
    }
}

#[test]
fn text_and_dates_are_taken_apart() {
    for (expr, value) in [
        ("join([1, 2.50], \"、\") + replace(trim(\" a-b-c\\n\"), \"-\", 名字)", Some(json!("1、2.5a钢b钢c"))),
        ("[number(\" 007.10 \"), number(\"-1e3\")]", Some(json!([7.1, -1000]))),
        ("number(\"1,5\")", None),
        ("number(\"1_000\")", None),
        ("replace(\"abc\", \"\", \"-\")", Some(json!("abc"))),
        ("number(\"\")", None),
        ("date(now() - 9h, \"Asia/Shanghai\").text", Some(json!("2024-12-31"))),
        ("date(now() - 8h, \"Asia/Shanghai\").weekday", Some(json!(3))),
        ("[date(now() + d, \"America/New_York\").hour for d in [0s, 181d]]", Some(json!([19, 20]))),
        ("date(now(), 名字)", None),
    ] {
        assert_eq!(value_of(expr), value, "{expr}");
    }
}
