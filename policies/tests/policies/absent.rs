//! A `deny` or an `ask` never falls silent because something that it needs is absent.

use belay_ir::{Agent, Type};
use belay_policy::{FactTypes, Stage, Verdict};
use serde_json::{Value as Json, json};

use crate::{doc, load_files};

const DATA: &str = r#"{"limits": {"USD": 100}, "blocked": {"eve": "fraud"}, "allowed": {"admin": ["a"]}, "words": {}}"#;

pub(crate) fn fact_types() -> FactTypes {
    let record = Type::record([("name", Type::STRING)]);
    let facts = json!({
        "customer": { "type": Type::STRING },
        "risk": { "type": Type::NUMBER },
        "frozen": { "type": Type::Bool },
        "hold": { "type": Type::Json },
        "items": { "type": Type::list(Type::Json) },
        "account": { "type": record },
        "order": { "type": record, "key": Type::STRING },
    });
    FactTypes::of(&Agent { facts: serde_json::from_value(facts).unwrap(), ..Agent::default() })
}

/// A refund of 9,000 euros, of which nothing is known but that `hold` is null and that the order `old` has expired.
fn input() -> Json {
    json!({
        "action": { "name": "refund", "effect": "write", "tags": [] },
        "args": { "amount": 9000, "currency": "EUR", "to": "bob", "id": "A1", "lines": [{ "price": 500 }] },
        "principal": { "id": "u", "roles": ["clerk"], "attrs": {} },
        "inputs": {}, "history": [],
        "facts": { "order": { "fresh": { "status": "paid" } } },
        "trust": { "hold": "available", "account": "suspicious", "order": { "fresh": "verified", "old": "suspicious" } },
    })
}

fn decide(stage: Stage, rules: &str, input: &Json) -> Verdict {
    let module = format!("package belay.{}\n{rules}", stage.name());
    let policies = load_files([("a.rego".into(), module.as_str()), ("data.json".into(), DATA)]).expect(rules);
    let mut input = doc(input);
    input.set_fact_types(fact_types());
    policies.decide(stage, &input)
}

/// `allow`, `lacks FACT…`, or the ruling with its first message.
fn summary(verdict: &Verdict) -> String {
    let mut lacks = String::new();
    for fact in verdict.lacks() {
        lacks += &format!(" {}{}", fact.name, fact.key.as_ref().map(|key| format!("[{key}]")).unwrap_or_default());
    }
    match verdict.grounds().first() {
        None => "allow".into(),
        Some(_) if !lacks.is_empty() => format!("lacks{lacks}"),
        Some(finding) => format!("{}: {}", verdict.ruling().name(), finding.message),
    }
}

/// A case is some rules or, if it has no `deny` or `ask`, the body of one.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for (case, expected) in cases {
        let is_whole = case.contains("deny") || case.contains("ask");
        let rules = if is_whole { case.to_string() } else { format!("deny contains \"no\" if {{ {case} }}") };
        let said = summary(&decide(Stage::Call, &rules, &input()));
        if said != *expected {
            wrong.push(format!("{case}\n    gave `{said}`, not `{expected}`"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_rule_that_would_fire_but_for_a_fact_names_the_fact() {
    check(&[
        ("input.facts.frozen", "lacks frozen"),
        ("input.facts.account.frozen", "lacks account"),
        ("input.facts.risk > 5", "lacks risk"),
        ("input.facts.customer == \"eve\"", "lacks customer"),
        ("input.facts.order[input.args.id].status != \"paid\"", "lacks order[A1]"),
        ("input.facts.order[input.facts.customer].late", "lacks customer"),
        ("input.facts.risk > 5; input.facts.frozen", "lacks frozen risk"),
        ("score := input.facts.risk; score * 2 > 5", "lacks risk"),
        ("facts := input.facts; facts.frozen", "lacks frozen"),
        ("not input.facts.risk <= 5", "lacks risk"),
        ("not input.args.to in input.facts.items", "lacks items"),
        ("data.blocked[input.facts.customer]", "lacks customer"),
        ("object.get(input.facts.account, \"frozen\", false)", "lacks account"),
        ("some item in input.facts.items; item.banned", "lacks items"),
        ("input.facts.items[_].banned", "lacks items"),
        ("every item in input.facts.items { item.used }", "lacks items"),
        ("every line in input.args.lines { line.price > input.facts.risk }", "lacks risk"),
        ("count([item | some item in input.facts.items]) > 3", "lacks items"),
        ("sum([input.facts.order[id].total | some id in [\"A1\"]]) > 3", "lacks order[A1]"),
        ("some order in input.facts.order; order.status == \"held\"", "lacks order[old]"),
        ("[low, _] := input.facts.items; low > 1", "lacks items"),
        ("input.trust.customer != \"verified\"", "lacks customer"),
        ("ask contains \"big\" if input.facts.risk > 5", "lacks risk"),
        ("deny contains input.facts.customer", "lacks customer"),
    ]);
}

#[test]
fn it_does_so_through_any_helper() {
    check(&[
        ("risky if input.facts.risk > 5\ndeny contains \"no\" if risky", "lacks risk"),
        ("default risky := false\nrisky if input.facts.risk > 5\ndeny contains \"no\" if risky", "lacks risk"),
        ("default risky := false\nrisky := input.facts.risk > 5\ndeny contains \"no\" if risky", "lacks risk"),
        ("level := 2 if input.facts.frozen else := 1\ndeny contains \"no\" if level == 2", "lacks frozen"),
        ("safe if not risky\nrisky if input.facts.risk > 5\ndeny contains \"no\" if not safe", "lacks risk"),
        ("over(n) if n > 5\ndeny contains \"no\" if over(input.facts.risk)", "lacks risk"),
        ("order := input.facts.order[input.args.id]\ndeny contains \"no\" if order.late", "lacks order[A1]"),
        ("import input.facts as known\ndeny contains \"no\" if known.frozen", "lacks frozen"),
        ("bad contains \"x\" if input.facts.frozen\ndeny contains why if some why in bad", "lacks frozen"),
        ("bad contains \"x\" if input.facts.frozen\ndeny contains \"no\" if count(bad) > 0", "lacks frozen"),
        ("bad contains \"x\" if input.facts.frozen\ndeny contains \"no\" if bad.x", "lacks frozen"),
        ("bad contains \"x\" if input.facts.frozen\ndeny := bad", "lacks frozen"),
        (
            "by[key] := 1 if { some key in [\"a\"]; input.facts.frozen }\ndeny contains \"no\" if by.a == 1",
            "lacks frozen",
        ),
        ("risky if input.facts.frozen\ndeny contains \"no\" if risky with input.args as {}", "lacks frozen"),
    ]);
}

#[test]
fn a_rule_that_another_condition_rules_out_withholds_nothing() {
    check(&[
        ("input.facts.frozen; input.args.amount < 100", "allow"),
        ("input.args.amount < 100; input.facts.frozen", "allow"),
        ("input.facts.frozen; input.action.name == \"other\"", "allow"),
        ("input.facts.risk > input.args.left_out", "allow"),
        ("input.facts.frozen; 1 / 0", "allow"),
        ("count([line | some line in input.args.lines; input.facts.frozen; line.price < 5]) > 0", "allow"),
        ("risky if input.facts.frozen\nrisky if true\ndeny contains \"no\" if not risky", "allow"),
        ("bad contains \"x\" if input.facts.frozen\ndeny contains \"no\" if \"y\" in bad", "allow"),
        (
            "bad contains \"x\" if input.facts.frozen\ndeny contains \"no\" if { some why in bad; why == \"y\" }",
            "allow",
        ),
        ("deny contains \"a\" if input.facts.frozen\ndeny contains \"b\" if true", "deny: b"),
        ("warn contains \"w\" if input.facts.frozen\ndeny contains \"no\" if false", "allow"),
    ]);
}

#[test]
fn a_test_for_presence_keeps_its_meaning() {
    check(&[
        ("not input.facts.customer", "deny: no"),
        ("input.facts.risk != null; input.facts.risk > 5", "allow"),
        ("input.facts.frozen != null; input.facts.frozen", "allow"),
        ("input.facts.order[input.args.id] != null; input.facts.order[input.args.id].late", "allow"),
        ("data.limits[input.args.currency] != null; input.args.amount > data.limits[input.args.currency]", "allow"),
        ("most := input.principal.attrs.limit; most != null; input.args.amount > most", "allow"),
        ("input.facts.risk; input.facts.risk > 5", "allow"),
        ("_ = input.facts.frozen", "allow"),
        ("is_number(input.facts.risk); input.facts.risk > 5", "allow"),
        ("object.get(input.facts, \"risk\", 0) > 5", "allow"),
        ("input.trust.customer == \"verified\"", "allow"),
        ("input.facts.hold", "allow"),
        ("input.facts.hold.reason == \"x\"", "allow"),
        ("input.facts.order.fresh.discount > 5", "allow"),
        ("input.args.tip > 100", "allow"),
        ("not input.args.tip <= 100", "allow"),
        ("input.args.tip > data.limits[input.args.currency]", "allow"),
        ("input.args.amount > data.limits[input.args.left_out]", "allow"),
        ("input.args.amount > input.history[0].args.amount", "allow"),
        ("input.result.size > 10", "allow"),
        ("data.blocked[input.args.to]", "allow"),
        ("data.blocked[input.args.to] == \"fraud\"", "allow"),
        ("input.args.to in data.allowed[input.principal.id]", "allow"),
        ("role := data.blocked[input.args.to]; not role in input.principal.roles", "allow"),
        ("input.principal.attrs.tier == \"free\"", "allow"),
        ("default score := 0\nscore := input.facts.risk\ndeny contains \"no\" if score > 5", "allow"),
        ("default most := 1e6\nmost := data.limits.EUR\ndeny contains \"no\" if input.args.amount > most", "allow"),
        ("cheap if input.facts.risk < 5\nask contains \"dear\" if not cheap", "ask: dear"),
    ]);
}

#[test]
fn an_absent_limit_denies_and_is_named() {
    let absent = |name: &str| format!("deny: this rule needs the limit {name}, which is absent");
    let (attribute, euros) = (absent("input.principal.attrs.limit"), absent("data.limits.EUR"));
    check(&[
        ("input.args.amount > input.principal.attrs.limit", &attribute),
        ("not input.args.amount <= input.principal.attrs.limit", &attribute),
        ("input.args.currency != input.principal.attrs.limit", &attribute),
        ("input.args.amount > data.limits[input.args.currency]", &euros),
        ("most := data.limits[input.args.currency]; input.args.amount > most * 2", &euros),
        ("most := data.limits[input.args.currency]\ndeny contains \"no\" if input.args.amount > most", &euros),
        ("ask contains \"big\" if input.args.amount > data.limits[input.args.currency]", &euros),
        ("fits(n, most) if n <= most\ndeny contains \"no\" if not fits(input.args.amount, data.limits.EUR)", &euros),
        ("count([1 | some line in input.args.lines; line.price > data.limits.EUR]) > 0", &euros),
        ("attrs := input.principal.attrs; count(input.history) >= attrs.calls", &absent("attrs.calls")),
        (
            "attrs := input.principal.attrs\ndeny contains \"no\" if not input.args.to in attrs.payees",
            &absent("attrs.payees"),
        ),
        ("lists := data.allowed\ndeny contains \"no\" if not input.args.to in lists.clerk", &absent("lists.clerk")),
        (
            "all := {\"of\": data.limits}\ndeny contains \"no\" if count(input.history) >= all.of.EUR",
            &absent("all.of.EUR"),
        ),
        ("caps := {\"USD\": 1}\ndeny contains \"no\" if count(input.history) >= caps.EUR", &absent("caps.EUR")),
        ("not input.args.to in data.allowed[input.principal.id]", &absent("data.allowed[input.principal.id]")),
        ("input.args.amount > input.inputs.budget", &absent("input.inputs.budget")),
        ("input.args.amount > input.facts.order.fresh.most", &absent("input.facts.order.fresh.most")),
    ]);
}

#[test]
fn a_rule_whose_message_lacks_a_value_fires() {
    let over = "input.args.amount > 100";
    let rule = |entry: &str, more: &str| format!("deny contains {entry} if {{ {over}; {more} }}");
    let object = |message: &str| rule(&format!("{{\"rule\": \"cap\", \"message\": {message}}}"), "true");
    check(&[
        (&object("sprintf(\"%d for %s\", [input.args.amount, input.facts.customer])"), "deny: 9000 for <unknown>"),
        (&object("sprintf(\"100%% of %.2f\", [input.args.tip])"), "deny: 100% of <unknown>"),
        (&object("concat(\" \", [\"for\", upper(input.facts.account.name)])"), "deny: for <unknown>"),
        (&object("data.words[input.args.currency]"), "deny: cap"),
        (&object("input.facts.customer"), "deny: cap"),
        (&rule("why", "why := sprintf(\"超过 %v\", [data.limits.EUR])"), "deny: 超过 <unknown>"),
        (&rule("why", "who := input.facts.customer; why := sprintf(\"%s!\", [who])"), "deny: <unknown>!"),
        (&rule("why", "why := data.words[input.args.currency]"), "deny: unnamed_rule"),
        ("deny contains sprintf(\"%s\", [input.facts.customer]) if input.action.name == \"refund\"", "deny: <unknown>"),
        ("ask contains sprintf(\"%s?\", [input.facts.customer]) if input.args.amount > 1", "ask: <unknown>?"),
        (
            "say(who) := sprintf(\"for %s\", [who])\ndeny contains say(input.args.name) if input.args.amount > 1",
            "deny: for <unknown>",
        ),
        (
            "bad contains sprintf(\"%s\", [line.name]) if { some line in input.args.lines; line.price > 1 }\ndeny contains why if some why in bad",
            "deny: <unknown>",
        ),
        // Here what is absent is the condition.
        (&rule("why", "reason := data.blocked[input.args.to]; why := sprintf(\"%s\", [reason])"), "allow"),
        ("deny contains data.blocked[input.args.to]", "allow"),
        ("deny contains {\"rule\": \"r\", \"message\": data.blocked[input.args.to]}", "allow"),
        ("deny contains why if { copy := input.args.cc; why := sprintf(\"%s\", [copy]) }", "allow"),
        ("deny contains line.error if some line in input.args.lines", "allow"),
        (
            "fault(n) := \"low\" if n < 5\ndeny contains why if { input.args.amount > 1; why := fault(input.args.amount) }",
            "allow",
        ),
    ]);
}

#[test]
fn only_the_stages_that_a_run_can_wait_at_wait_for_a_fact() {
    for stage in Stage::ALL {
        let waits = !matches!(stage, Stage::Start | Stage::Model | Stage::Replan);
        let verdict = decide(stage, "deny contains \"no\" if input.facts.frozen", &input());
        assert_eq!(summary(&verdict), if waits { "lacks frozen" } else { "allow" }, "{stage:?}");
        let verdict = decide(stage, "deny contains \"no\" if 5 > input.principal.attrs.limit", &input());
        assert!(summary(&verdict).contains("needs the limit"), "{stage:?}");
    }
}

#[test]
fn a_finding_names_its_rule_and_the_fact_but_not_the_key_and_can_be_excused() {
    let rules = "deny contains {\"rule\": \"late\", \"message\": \"m\"} if input.facts.order[input.args.id].late";
    let mut verdict = decide(Stage::Call, rules, &input());
    let said = "this rule needs the fact order, which is not known, or no longer usable (late)";
    assert_eq!((verdict.deny[0].to_string().as_str(), verdict.deny[0].at.as_deref()), (said, Some("a.rego:2")));
    verdict.excuse(|fact| &*fact.name == "customer");
    assert_eq!(summary(&verdict), "lacks order[A1]");
    verdict.excuse(|fact| &*fact.name == "order");
    assert_eq!(summary(&verdict), "allow");
}
