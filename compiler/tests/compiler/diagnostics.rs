//! Each snapshot shows a source and what is said about it.

use crate::{compile, compile_files};

fn check(name: &str, files: &[(&str, &str)]) {
    let compiled = compile_files(files);
    assert!(compiled.program.is_none());
    crate::snapshot(name, files, &compiled);
}

#[test]
fn a_half_written_file_gets_each_of_its_errors_once() {
    let source = r#"belay 1
agent a {
  input day string
  fact n: int
  goal "g" { big: n > }
  action get(id: string) -> int {
    effect reed
    via http shop "/n"
    provides n = reslt
  }
  limits { round 3 }
"#;
    check("syntax", &[("a.agent", source)]);
}

#[test]
fn full_width_punctuation_is_named_at_its_column() {
    check("full_width", &[("a.agent", "belay 1\nagent 顾问 {\n  fact 峰值：int\n  goal “够快” { 快: 峰植 < 10 }\n}")]);
}

#[test]
fn another_products_file_gets_one_message() {
    check("foreign", &[("a.agent", "system:\n  instructions: |\n    Be kind\nconfig:\n  name: x\n")]);
}

#[test]
fn unknown_and_duplicate_names() {
    let source = r#"belay 1
type Order = { paid: number }
agent a {
  fact order: Ordr
  fact total: Order
  fact total: int
  goal "g {totl}" { paid: total.payd > 0 and cont([1]) > 0 }
  hard cap on refnd: args.amount > 0
  action refund(amount: number) { effect write; via host; provides ordr = result; fallback by_hand }
  on action_faild => retry
}"#;
    check("names", &[("a.agent", source)]);
}

#[test]
fn faults_of_a_ledger() {
    let source = r#"belay 1
agent a {
  ledger paid: sum args.amout on refund, #money per args.custmer over 24h
  ledger calls: count on nope over day in "Mars/Olympus"
  ledger notes: sum args.note on refund over 400d
  goal "g" { done: calls > 1 }
  action refund(customer: string, amount: number, note: string) { effect write; tags #money; via host }
}"#;
    check("ledgers", &[("a.agent", source)]);
}

#[test]
fn a_ledger_that_a_sub_agent_cannot_keep() {
    let source = r#"belay 1
action refund(amount: number) { effect write; via host }
agent a {
  use refund
  input customer: string
  input most: number
  ledger paid: sum args.amount on refund per customer over 24h
  ledger all: sum args.amount on refund over 24h
  hard daily on refund: all + args.amount <= most
  action delegate() { effect write; via agent b }
}
agent b { use refund; goal "g" { done: called(refund) == 1 } }"#;
    check("inherited_ledgers", &[("a.agent", source)]);
}

#[test]
fn via_python_names_one_function() {
    let action = |(n, via)| format!("  action a{n}(name: string) {{ effect read; via python \"{via}\" }}\n");
    let actions = String::from_iter(["tools.py:go", "tools", "tools:{args.name}"].into_iter().enumerate().map(action));
    check("via_python", &[("a.agent", &format!("belay 1\nagent a {{\n{actions}}}"))]);
}

#[test]
fn types_that_do_not_fit() {
    let source = r#"belay 1
agent a {
  fact cache: "redis" | "memcached"
  fact p99: duration
  fact page[url: string]: string
  goal "g" {
    fast: p99 < 10
    chosen: cache == "reddis"
    whole: count(page)
  }
  action get(n: int = "three") -> string { effect read; via host; provides p99 = result; provides page = result }
}"#;
    check("types", &[("a.agent", source)]);
}

#[test]
fn cycles_and_a_goal_without_criteria() {
    let source = r#"belay 1
agent a {
  fact n: int
  let x = y + 1
  let y = x + 1
  goal "g" {}
  action again() -> json { effect read; via agent a }
  plan {
    step one "1" { after two; until known(n) }
    step two "2" { after one; until known(n) }
  }
}"#;
    check("cycles", &[("a.agent", source)]);
}

#[test]
fn faults_in_policies_and_imports_are_shown_in_their_own_files() {
    check(
        "other_files",
        &[
            (
                "a.agent",
                "belay 1\nimport \"lib/b.agent\"\nimport \"gone.agent\"\nagent a { policy \"rules\", \"missing\" }",
            ),
            ("lib/b.agent", "belay 1\ntype T = { a: strng }"),
            ("rules/one.rego", "package belay.calls\ndeny contains \"x\" if true"),
            ("rules/two.rego", "package belay.call\ndeny contains \"x\" if http.send({})"),
            ("rules/three.rego", "package belay.call\ndeny[msg] { msg := \"x\" }"),
        ],
    );
}

#[test]
fn a_place_is_counted_in_characters_whatever_the_line_ending() {
    for ending in ["\n", "\r\n", "\r"] {
        let compiled = compile(&["\u{feff}belay 1", "agent 甲 {", "  goal \"目标\" { 好: 未知 }", "}"].join(ending));
        let places: Vec<_> =
            compiled.diagnostics.iter().map(|diagnostic| (diagnostic.code(), diagnostic.line_column())).collect();
        assert_eq!(places, [("unknown-name", (3, 18))], "{ending:?}");
    }
}

#[test]
fn polls_pages_research_and_keys_say_what_is_wrong_with_them() {
    let action = |signature: &str, clauses: &str| format!("action f{signature} {{ via host; {clauses} }}");
    let read = |signature: &str, clauses: &str| action(signature, &format!("effect read; {clauses}"));
    for (members, words) in [
        (action("()", "effect write; poll every 1s for 1m until true"), "only a read"),
        (read("()", "poll every 1ms for 1d until true"), "limit of 10000"),
        (read("()", "poll every 0s for 1m until true"), "above zero"),
        (read("()", "poll every 1m for 1s until true"), "before its second request"),
        (read("(p: int = 1) -> { a: [int], b: [int] }", "pages by p up to 5"), "exactly one list"),
        (read("(p: int) -> [int]", "pages by p up to 5"), "no value for the first page"),
        (read("(p: string? = null) -> [int]", "pages by p up to 5"), "no page number"),
        (read("(p: int = 1) -> [int]", "pages by q up to 5"), "`q`"),
        (read("(p: int = 1) -> [int]", "pages by p up to 5000"), "limit of 1000"),
        (read("() -> [int]", "pages by link header up to 5"), "only a `via http`"),
        ("fact answer: string\nresearch".into(), "so does this agent"),
        ("goal \"g\" { a: known(answer) }\nresearch".into(), "what its question is"),
        ("research \"q\" { needs 500 }".into(), "limit of 64"),
        ("fact f[k: string]: int = 1".into(), "keyed fact has no default"),
        ("let a = sum(x for x in [1] by x)".into(), "takes no `by`"),
        ("let a = [x for x in [1] by x]".into(), "`by` is for"),
        ("let a = group(x for x in [true] by x)".into(), "cannot be a key"),
        ("let a = { 1 + 1: 2 }".into(), "cannot be computed"),
        ("let a = date(now(), \"Mars/Base\")".into(), "no such time zone"),
    ] {
        let compiled = compile(&format!("belay 1\nagent a {{\n{members}\n}}"));
        let said = Vec::from_iter(compiled.diagnostics.iter().map(ToString::to_string)).join("\n");
        assert!(compiled.program.is_none() && said.contains(words), "{members}: {said}");
    }
}
