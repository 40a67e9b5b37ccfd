//! The edges of each lint. A case is the inside of an agent, and what one code marks in it.

use crate::{compile, marks};

#[track_caller]
fn check(code: &str, common: &str, cases: &[(&str, &[&str])]) {
    let mut wrong = Vec::new();
    for (own, expected) in cases {
        let source = format!("belay 1\nagent a {{\n{common}\n{own}\n}}");
        let all = marks(&[("a.agent", &source)], &compile(&source));
        let is_broken = all
            .iter()
            .any(|mark| ["syntax", "unknown-name", "type-mismatch"].iter().any(|code| mark.starts_with(code)));
        let found: Vec<&str> = all.iter().filter_map(|mark| mark.strip_prefix(code)?.strip_prefix(' ')).collect();
        wrong.extend((is_broken || found != *expected).then(|| format!("{own}\n  gave {all:?}, not {expected:?}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

const FACTS: &str = r#"fact a: int; fact b: int; fact page[url: string]: string
action get_a() -> int { effect read; via host; provides a = result }"#;

#[test]
fn a_goal_is_unreachable_only_if_every_way_to_it_is_broken() {
    check(
        "unreachable-goal",
        FACTS,
        &[
            (r#"goal "g" { one: b > 0; two: b < 9 }"#, &["b > 0"]),
            (r#"goal "g" { one: a > 0 or b > 0; two: not known(b) }"#, &[]),
            (r#"let both = a + b; goal "g" { one: both > 0 }"#, &["both > 0"]),
            (r#"goal "g" { one: a > 0 }; output { b: b }"#, &["{ b: b }"]),
            (r#"goal "g" { one: count(page) > 0 }"#, &["count(page) > 0"]),
            (r#"goal "g" { one: count(page) == 0 and known(a) }"#, &[]),
            (r#"goal "g" { one: verified(a) }"#, &["verified(a)"]),
            (
                r#"goal "g" { one: verified(a) }; action again() -> int { effect read; via host; provides a = result }"#,
                &[],
            ),
            (
                r#"goal "g" { one: b > 0 }; action get_b(x: int = b) -> int { effect read; via host; provides b = result }"#,
                &["b > 0"],
            ),
            (
                r#"goal "g" { one: called(pay) > 0 }; action pay() { effect write; requires b > 0; via host }"#,
                &["called(pay) > 0"],
            ),
            (r#"goal "g" { one: called(pay) == 0 }; action pay() { effect write; requires b > 0; via host }"#, &[]),
            (r#"goal "g" { one: a > 0 }; filter { drop get_a }"#, &["a > 0"]),
            (r#"goal "g" { one: a > 0 }; filter { drop get_a when known(a) }"#, &[]),
            (
                r#"goal "g" { one: a > 0 }; action other() { effect read; via host }; plan { step s "s" { using other; until known(a) } }"#,
                &["s"],
            ),
        ],
    );
}

const VALUES: &str = r#"input n: int(1..=5); input x: number; input y: number; input wait: duration; input ok: bool
input size: "s" | "m" | "l"; input note: string?; input tags: [string]"#;

#[test]
fn contradictions_are_found_by_ranges_and_choices() {
    check(
        "contradiction",
        VALUES,
        &[
            (r#"hard h: n > 5"#, &["n > 5"]),
            (r#"hard h: n > 2 and n < 3"#, &["n > 2 and n < 3"]),
            (r#"hard h: x > 2 and x < 3"#, &[]),
            (r#"hard h: wait < 10ms; hard i: 1s <= wait"#, &["1s <= wait"]),
            (r#"hard h: x >= 5; hard i: x <= 5"#, &[]),
            (r#"hard h: x >= 5; hard i: x <= 5; hard j: x != 5"#, &["x != 5"]),
            (r#"hard h: size != "s"; hard i: size not in ["m", "l"]"#, &[r#"size not in ["m", "l"]"#]),
            (r#"hard h: x < y; hard i: y <= x"#, &["y <= x"]),
            (r#"let big = x > 2 * 50; hard h: big or ok; hard i: not ok; hard j: x < 7"#, &["x < 7"]),
            (r#"hard h: count(tags) < 0"#, &["count(tags) < 0"]),
            (r#"goal "g" { good: judge(note, "Names a risk") >= 80 }"#, &[r#"judge(note, "Names a risk") >= 80"#]),
            (
                r#"action pay(sum: int) { effect write; requires args.sum > 9; via host }; hard h on pay: args.sum < 5"#,
                &["args.sum < 5"],
            ),
            (r#"action pay() { effect write; requires x > 9; via host }; goal "g" { paid: x < 5 }"#, &[]),
        ],
    );
}

#[test]
fn a_condition_is_constant_only_if_its_type_settles_it() {
    check(
        "constant-condition",
        VALUES,
        &[
            (r#"hard h: n >= 1"#, &["n >= 1"]),
            (r#"hard h: n >= 2"#, &[]),
            (r#"hard h: x > 1 and count(tags) >= 0"#, &["count(tags) >= 0"]),
            (r#"hard h: size != "s" or size != "m""#, &[r#"size != "s" or size != "m""#]),
            (r#"hard h: x == x"#, &["x == x"]),
            (r#"hard h: n > 5"#, &[]),
            (r#"soft s: n > 5"#, &["n > 5"]),
            (r#"hard h: x > 9; soft s: x < 3"#, &["x < 3"]),
            (r#"hard h: note != null"#, &[]),
            (r#"action pay() { effect write; requires true; via host; fails when false }"#, &["true"]),
        ],
    );
}

#[test]
fn a_rubric_is_vague_where_a_clause_has_no_figure() {
    let goal = |rubric: &str| format!("goal \"g\" {{ c: judge(text, \"{rubric}\") > 0.5 }}");
    let is_vague = |rubric: &str| {
        compile(&format!("belay 1\nagent a {{ input text: string; {} }}", goal(rubric)))
            .diagnostics
            .iter()
            .any(|each| each.code() == "vague-criterion")
    };
    for rubric in ["High availability", "性能好", "Costs under 5 dollars, and is fast", "方案要高可用，成本低于500元"]
    {
        assert!(is_vague(rubric), "{rubric}");
    }
    for rubric in [
        "Names the cache, its cost and one risk",
        "Mentions breakfast",
        "High availability of 99.9%",
        "写明缓存名称和一个风险",
    ] {
        assert!(!is_vague(rubric), "{rubric}");
    }
}

#[test]
fn a_goal_is_self_certified_unless_something_outside_the_model_bears_on_it() {
    let said = format!("{FACTS}\naction say(n: int) {{ effect read; via model; provides b = args.n }}");
    check(
        "self-certified-goal",
        &said,
        &[
            (r#"goal "g" { one: b > 0 }"#, &["\"g\""]),
            (
                r#"fact c: int; goal "g" { one: c > 0 }; action double() -> int { effect read; via eval b * 2; provides c = result }"#,
                &["\"g\""],
            ),
            (r#"goal "g" { one: b > 0; two: a > 0 }"#, &[]),
            (r#"goal "g" { one: known(b) }; hard h: b <= a"#, &[]),
            (r#"goal "g" { one: known(b) }; hard h on say: args.n <= a"#, &[]),
            (r#"goal "g" { one: judge(b, "Is a prime") > 0.5 }"#, &[]),
            (r#"input n: int; goal "g" { one: b == n * n }"#, &[]),
        ],
    );
}

#[test]
fn any_one_guard_gates_a_write() {
    check(
        "ungated-write",
        "input ok: bool; fact b: int; action pay() -> int { tags #money; effect write; via host; provides b = result }",
        &[
            ("soft s: b < 5", &["pay"]),
            ("hard h: b < 5", &[]),
            ("hard h: called(pay) <= 1", &[]),
            ("hard h on #money: ok", &[]),
            ("checkpoint c before pay { fine: ok }", &[]),
            ("filter { drop pay when not ok }", &[]),
            ("policy \"std:approvals\"", &["pay"]),
        ],
    );
}

#[test]
fn a_rollback_crosses_only_the_writes_between_its_ends() {
    let plan = r#"fact a: int; fact b: int; fact c: int; goal "g" { done: known(c) }
      action one() -> int { effect write; via host; provides a = result }
      action two(a: int = a) -> int { effect read; via host; provides b = result }
      action three(b: int = b) -> int { effect write; via host; provides c = result }
      plan { step x "x" { until known(a) }; step y "y" { after x; until known(b) }; step z "z" { after y; until known(c) } }"#;
    check(
        "missing-undo",
        plan,
        &[
            ("", &[]),
            ("checkpoint k after y { fine: b > 0 }", &["one"]),
            ("checkpoint k after y { fine: b > 0; else interrupt }", &[]),
            (
                "checkpoint j after x { fine: a > 0; else interrupt }; checkpoint k after z { fine: c > 0; else rollback to j }",
                &["three"],
            ),
            ("on action_failed(three) => rollback", &["one"]),
            ("on goal_missed => rollback", &["one", "three"]),
        ],
    );
}

#[test]
fn a_plan_is_long_from_five_steps() {
    let plan = |count: usize| {
        let steps: String = (0..count).map(|step| format!("step s{step} \"s\" {{ until known(a) }}\n")).collect();
        format!("goal \"g\" {{ done: known(a) }}; plan {{\n{steps}}}\n")
    };
    check(
        "missing-checkpoint",
        FACTS,
        &[(&plan(4), &[]), (&plan(5), &["plan"]), (&(plan(5) + "checkpoint k after s2 { fine: a > 0 }"), &[])],
    );
}

#[test]
fn descriptions_overlap_in_any_language_unless_the_actions_are_linked() {
    let pair = |first: &str, second: &str, clause: &str| {
        format!(
            "/// {first}\naction one() {{ effect read; via host; {clause} }}\n/// {second}\naction two() {{ effect read; via host }}"
        )
    };
    check(
        "overlapping-actions",
        "",
        &[
            (&pair("查询订单的物流状态", "查询订单物流状态。", ""), &["two"]),
            (&pair("查询订单的物流状态", "查询订单的退款金额", ""), &[]),
            (&pair("Reads the order.", "Reads the customer.", ""), &[]),
            (&pair("Reads the order.", "Reads an order", "fallback two"), &[]),
        ],
    );
}

#[test]
fn one_missing_provider_gives_one_diagnostic() {
    let source = crate::CACHE.replace("    provides verified catalogue = result\n", "");
    assert_eq!(marks(&[("a.agent", &source)], &compile(&source)), ["unreachable-goal sizing.p99 < 10ms"]);
}

#[test]
fn a_comment_allows_its_own_line_or_the_next_item() {
    check(
        "unused-fact",
        "",
        &[
            ("fact a: int // belay: allow(unused-fact)\nfact b: int", &["b"]),
            ("// belay: allow(dead-action, unused-fact) Kept for later.\n\n/// Doc.\nfact a: int\nfact b: int", &["b"]),
            ("// belay: allow(dead-action)\nfact a: int", &["a"]),
            ("instructions \"// belay: allow(unused-fact)\"; fact a: int", &["a"]),
        ],
    );
    let codes = |source: &str| compile(source).diagnostics.iter().map(|each| each.code()).collect::<Vec<_>>();
    assert_eq!(codes("// belay: allow(unused-fact)\nbelay 1\nagent a {\nfact a: int\n}"), [""; 0]);
    assert_eq!(
        codes("belay 1\n// belay: allow(unused-fact)\nagent a {\n  fact a: int\n}\nagent b {\n  fact b: int\n}"),
        ["unused-fact"]
    );
    assert_eq!(
        codes("belay 1\n// belay: allow(unused-fcat)\n// belay: allow(syntax)\nagent a {}"),
        ["unknown-name"; 2]
    );
}

#[test]
fn a_fact_is_removed_with_its_description_and_nothing_else() {
    for (written, left) in [
        ("  /// Card.\n  fact card: string // old\n", "  // old\n"),
        ("  /// Card.\n\n  fact card: string; input b: int\n", "  input b: int\n"),
        ("  // Inputs.\n  input b: int; fact card: string\n", "  // Inputs.\n  input b: int\n"),
    ] {
        let mut source = format!("belay 1\nagent a {{\n{written}}}");
        let fix = compile(&source).diagnostics[0].fix().unwrap().clone();
        source.replace_range(fix.span.start..fix.span.end, &fix.text);
        assert_eq!(source, format!("belay 1\nagent a {{\n{left}}}"));
    }
}
