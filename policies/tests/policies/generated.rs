//! Random rules on random inputs, against the real `opa`.
//!
//! OPA is asked each rule twice. Once it is as written. Once it is *as specified*: its sums are in whole cents, its
//! message reads nothing, and each condition also holds where it lacks a fact or a limit. Belay must stop exactly the
//! calls that the second stops.

use belay_policy::{Ruling, Stage};
use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::absent::fact_types;
use crate::{doc, load_files, opa_eval};

const DATA: &str =
    r#"{"limits": {"USD": 1.10, "人民币": 3.30}, "blocked": {"张三": "欺诈"}, "hosts": {"clerk": ["a", "李四"]}}"#;
const HELPERS: &str = "cents(amount) := round(amount * 100)
over(amount, most) if amount > most
order := input.facts.order[input.args.to]
default is_frozen := false
is_frozen if input.facts.frozen
";
const AMOUNTS: [&str; 10] = ["0", "0.1", "0.2", "0.3", "0.7", "1.1", "2.2", "3.3", "99.8", "900.3"];
const NAMES: [&str; 4] = ["a", "张三", "李四", "👍"];
const ROLES: [&str; 2] = ["clerk", "guest"];

struct Condition {
    written: String,
    /// The same test in whole cents, if it has arithmetic.
    exact: Option<String>,
    /// Where it lacks something that it needs.
    lacking: Option<&'static str>,
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn pattern(rng: &mut Rng) -> String {
    let atoms = [
        r"\b", r"\d{4}", r"\d+", r"\w{3}", r"\s", r"\W", "卡号", "password", r"[\w-.]+", r"[;&&|]", r"\>", r"\Q$(\E",
        ".{0,20}",
    ];
    (0..rng.usize(1..4)).map(|_| pick(rng, &atoms)).collect()
}

/// `n` keeps its variables apart from those of the rule's other conditions.
fn condition(rng: &mut Rng, n: usize) -> Condition {
    let order = pick(rng, &[">", ">=", "<", "<="]);
    let test = pick(rng, &[order, "==", "!="]);
    let cents = rng.choice([0, 30, 80, 220, 330, 990, 100_010]).unwrap();
    let number = f64::from(cents) / 100.0;
    let name = pick(rng, &NAMES);
    let not = pick(rng, &["", "", "not "]);
    let plain = |written: String| Condition { written, exact: None, lacking: None };
    let needing = |written: String, lacking| Condition { written, exact: None, lacking: Some(lacking) };
    let sum = |written: &str, exact: &str| Condition {
        written: format!("{not}{written} {test} {number}"),
        exact: Some(format!("{not}({exact}) + 0 {test} {cents}")),
        lacking: None,
    };
    let no_risk = "not input.facts.risk";
    let no_order = "input.args.to; not input.facts.order[input.args.to]";
    let no_limit = "input.args.amount; input.args.currency; not data.limits[input.args.currency]";
    let no_attribute = "input.args.amount; not input.principal.attrs.limit";
    let no_frozen = "not \"frozen\" in object.keys(input.facts)";
    match rng.u8(..34) {
        0 => sum("input.args.amount + input.args.fee", "cents(input.args.amount) + cents(input.args.fee)"),
        1 => sum("input.args.amount * 3", "cents(input.args.amount) * 3"),
        2 => sum("-input.args.fee + input.args.amount", "cents(input.args.amount) - cents(input.args.fee)"),
        3 => sum("sum([l.price | some l in input.args.lines])", "sum([cents(l.price) | some l in input.args.lines])"),
        4 => plain(format!("{not}input.args.amount {test} {number}")),
        5..=7 => plain(format!("{not}regex.match(`{}`, input.args.text)", pattern(rng))),
        8 => plain(format!(
            "{not}glob.match(\"{}\", [\"/\"], input.args.text)",
            pick(rng, &["**.pem", "*.pem", "**卡号**", "*/*"])
        )),
        9 => plain(format!("{not}count(input.args.text) {test} {}", rng.u8(..12))),
        10 => plain(format!("{not}contains(lower(input.args.text), \"password\")")),
        11 => plain(format!("{not}input.args.to in {{\"{name}\", \"a\"}}")),
        12 => plain(format!("{not}data.blocked[input.args.to]")),
        13 => plain(format!("[_, part{n}] := walk(input.args); part{n} == \"{name}\"")),
        14 => plain(format!("some line{n} in input.args.lines; line{n}.price {test} {number}")),
        15 => plain(format!("every line{n} in input.args.lines {{ line{n}.price {order} {number} }}")),
        16 => plain(format!("{not}input.action.name == \"{}\"", pick(rng, &["pay", "mail"]))),
        17 => plain(format!("not input.facts.{}", pick(rng, &["risk", "frozen", "customer"]))),
        18 => plain(format!("object.get(input.facts, \"risk\", 0) {test} {number}")),
        19 => plain(format!("input.facts.risk != null; input.facts.risk {test} {number}")),
        20 => plain(format!("{not}input.principal.attrs.team == \"{name}\"")),
        21 => needing(format!("input.facts.risk {test} {number}"), no_risk),
        22 => needing(format!("not input.facts.risk {order} {number}"), no_risk),
        23 => needing(format!("over(input.facts.risk, {number})"), no_risk),
        24 => needing(pick(rng, &["input.facts.frozen", "is_frozen"]).into(), no_frozen),
        25 => {
            needing(format!("input.facts.customer {} \"{name}\"", pick(rng, &["==", "!="])), "not input.facts.customer")
        }
        26 => needing(format!("input.facts.order[input.args.to].total {test} {number}"), no_order),
        27 => needing(format!("order.total {test} {number}"), no_order),
        28 => needing(format!("some item{n} in input.facts.items; item{n} == \"{name}\""), "not input.facts.items"),
        29 => {
            needing(format!("count([i | some i in input.facts.items; i != \"{name}\"]) > 0"), "not input.facts.items")
        }
        30 => needing(format!("{not}input.args.amount {order} data.limits[input.args.currency]"), no_limit),
        31 => {
            needing(format!("most{n} := data.limits[input.args.currency]; over(input.args.amount, most{n})"), no_limit)
        }
        32 => needing(format!("{not}input.args.amount {order} input.principal.attrs.limit"), no_attribute),
        _ => needing(
            "not input.args.to in data.hosts[input.principal.roles[0]]".into(),
            "input.args.to; input.principal.roles[0]; not data.hosts[input.principal.roles[0]]",
        ),
    }
}

struct Rule {
    written: String,
    specified: String,
    has_arithmetic: bool,
}

fn rule(rng: &mut Rng) -> Rule {
    let conditions: Vec<Condition> = (0..rng.usize(1..4)).map(|n| condition(rng, n)).collect();
    let quoted =
        pick(rng, &["input.action.name", "input.facts.customer", "input.args.fee", "order.total", "data.limits.EUR"]);
    let lines: Vec<&str> = conditions.iter().map(|condition| condition.written.as_str()).collect();
    let lines = lines.join(";\n");
    let written = match rng.u8(..3) {
        0 => format!("deny contains sprintf(\"拒绝 %v\", [{quoted}]) if {{\n{lines}\n}}"),
        1 => format!("deny contains why if {{\n{lines}\nwhy := sprintf(\"拒绝 %v\", [{quoted}])\n}}"),
        _ => {
            format!("found contains $\"拒绝 {{{quoted}}}\" if {{\n{lines}\n}}\ndeny contains why if some why in found")
        }
    };
    let mut specified = String::from("default stops := false\n");
    for (n, condition) in conditions.iter().enumerate() {
        specified += &format!("holds{n} if {{ {} }}\n", condition.exact.as_ref().unwrap_or(&condition.written));
        specified.extend(condition.lacking.map(|lacking| format!("holds{n} if {{ {lacking} }}\n")));
    }
    specified += &format!(
        "stops if {{ {} }}",
        (0..conditions.len()).map(|n| format!("holds{n}")).collect::<Vec<_>>().join("; ")
    );
    Rule { written, specified, has_arithmetic: conditions.iter().any(|condition| condition.exact.is_some()) }
}

/// An object that lacks about a quarter of these fields.
fn some_of(rng: &mut Rng, fields: Json) -> Json {
    fields.as_object().unwrap().clone().into_iter().filter(|_| rng.u8(..4) > 0).collect()
}

fn input(rng: &mut Rng) -> Json {
    let amount = |rng: &mut Rng| pick(rng, &AMOUNTS).parse::<Json>().unwrap();
    let pieces = [
        "卡号",
        "6222",
        "１２３４",
        "password",
        "PassWord",
        " ",
        "\u{3000}",
        "/",
        "a.pem",
        "&",
        ">",
        "$(",
        "👍",
        "请查收",
    ];
    let text: String = (0..rng.usize(..5)).map(|_| pick(rng, &pieces)).collect();
    let line = |rng: &mut Rng| {
        let line = json!({ "price": amount(rng), "name": pick(rng, &NAMES) });
        some_of(rng, line)
    };
    let lines: Json = (0..rng.usize(..4)).map(|_| line(rng)).collect();
    let args = json!({
        "amount": amount(rng), "fee": amount(rng), "text": text, "lines": lines, "to": pick(rng, &NAMES),
        "currency": pick(rng, &["USD", "人民币", "EUR"]),
    });
    let facts = json!({ "risk": amount(rng), "frozen": rng.bool(), "customer": pick(rng, &NAMES), "items": NAMES[rng.usize(..5)..] });
    let mut facts = some_of(rng, facts);
    facts["order"] = json!({ "张三": { "total": amount(rng) }, pick(rng, &NAMES): { "total": amount(rng) } });
    let attrs = json!({ "limit": amount(rng), "team": pick(rng, &NAMES) });
    json!({
        "action": { "name": pick(rng, &["pay", "mail"]) }, "args": some_of(rng, args), "facts": facts,
        "principal": { "attrs": some_of(rng, attrs), "roles": ROLES[rng.usize(..3)..] },
    })
}

#[derive(Debug, Default)]
struct Tally {
    decisions: usize,
    allowed_by_both: usize,
    denied_by_both: usize,
    lacks_a_fact: usize,
    lacks_a_limit: usize,
    only_its_message_lacks: usize,
    /// OPA's binary fractions tip a comparison, and OPA itself gives Belay's answer in whole cents.
    rounding_denies_in_opa: usize,
    rounding_allows_in_opa: usize,
}

/// One run of `opa` decides every rule on every input.
fn compare(seed: u64, tally: &mut Tally) {
    let mut rng = Rng::with_seed(seed);
    let rules: Vec<Rule> = (0..250).map(|_| rule(&mut rng)).collect();
    let inputs: Vec<Json> = (0..100).map(|_| input(&mut rng)).collect();
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("data.json", DATA);
    write("inputs.json", &json!({ "inputs": inputs }).to_string());
    for (number, rule) in rules.iter().enumerate() {
        write(&format!("{number}.rego"), &format!("package r{number}\n{HELPERS}{}\n{}", rule.written, rule.specified));
    }
    let asked: Vec<String> =
        (0..rules.len()).map(|number| format!("[data.r{number}.deny, data.r{number}.stops]")).collect();
    write("all.rego", &format!("package all\nsaid := [{}]", asked.join(", ")));
    let said = opa_eval(folder.path(), "[said | some case in data.inputs; said := data.all.said with input as case]");

    let mut docs: Vec<_> = inputs.iter().map(doc).collect();
    docs.iter_mut().for_each(|input| input.set_fact_types(fact_types()));
    for (number, rule) in rules.iter().enumerate() {
        let module = format!("package belay.call\n{HELPERS}{}", rule.written);
        let policies = load_files([("a.rego".into(), module.as_str()), ("data.json".into(), DATA)]).expect(&module);
        for (case, input) in docs.iter().enumerate() {
            let verdict = policies.decide(Stage::Call, input);
            let (theirs, is_to_stop) = (&said[case][number][0], said[case][number][1] == true);
            let context =
                || format!("seed {seed}\n{}\non {}\nBelay: {verdict:?}\nOPA: {theirs}", rule.written, inputs[case]);
            assert_eq!(verdict.ruling() == Ruling::Deny, is_to_stop, "{}", context());
            assert!(!verdict.rules().contains("policy_error"), "{}", context());
            let message = verdict.deny.first().map(|finding| finding.message.as_str());
            *match (message, theirs[0].as_str()) {
                (None, None) => &mut tally.allowed_by_both,
                (Some(own), Some(theirs)) if own == theirs => &mut tally.denied_by_both,
                (Some(_), None) if !verdict.lacks().is_empty() => &mut tally.lacks_a_fact,
                (Some(own), None) if own.contains("needs the limit") => &mut tally.lacks_a_limit,
                (Some("拒绝 <unknown>"), None) => &mut tally.only_its_message_lacks,
                (None, Some(_)) if rule.has_arithmetic => &mut tally.rounding_denies_in_opa,
                (Some(_), None) if rule.has_arithmetic => &mut tally.rounding_allows_in_opa,
                _ => panic!("{}", context()),
            } += 1;
            tally.decisions += 1;
        }
    }
}

#[test]
#[ignore = "needs opa"]
fn belay_denies_what_opa_does_and_more_only_for_what_is_absent() {
    let mut tally = Tally::default();
    for seed in 0..4 {
        compare(seed, &mut tally);
    }
    println!("{tally:#?}");
    let kinds = [
        tally.allowed_by_both,
        tally.denied_by_both,
        tally.lacks_a_fact,
        tally.lacks_a_limit,
        tally.only_its_message_lacks,
    ];
    assert!(tally.decisions == 100_000 && kinds.iter().all(|count| *count > 500), "{tally:?}");
}
