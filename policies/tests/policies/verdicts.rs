//! The gate fails closed, and its shortcuts change no verdict.

use belay_policy::{Ruling, Stage};
use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::{doc, load, opa_eval, rules};

#[test]
fn each_kind_of_rule_gives_its_verdict() {
    let input = json!({ "action": { "name": "pay" }, "args": { "n": 5, "text": "x" }, "now_ns": 7 });
    for (body, ruling, named) in [
        ("", Ruling::Allow, &[][..]),
        ("warn contains \"w\" if true", Ruling::Allow, &[]),
        ("ask contains \"a\" if true", Ruling::Ask, &["a"]),
        (
            "ask contains \"a\" if true\ndeny contains {\"rule\": \"d\", \"message\": \"m\"} if true",
            Ruling::Deny,
            &["d"],
        ),
        ("allow if input.args.n == 5", Ruling::Allow, &[]),
        ("allow if input.args.n == 6", Ruling::Deny, &["not_allowed"]),
        ("allow if input.action.name == \"other\"", Ruling::Deny, &["not_allowed"]),
        ("deny contains \"t\" if time.now_ns() == 7", Ruling::Deny, &["t"]),
        // Whatever goes wrong is a denial.
        ("allow := \"yes\"", Ruling::Deny, &["policy_error"]),
        ("deny := true", Ruling::Deny, &["policy_error"]),
        ("deny contains 5 if true", Ruling::Deny, &["policy_error"]),
        ("ask contains {\"rule\": \"a\", \"of\": \"nobody\"} if true", Ruling::Deny, &["policy_error"]),
        ("deny contains \"d\" if 1 / (input.args.n - 5) > 0", Ruling::Deny, &["policy_error"]),
        ("deny contains \"d\" if to_number(input.args.text) > 0", Ruling::Deny, &["policy_error"]),
    ] {
        let verdict = load(&[format!("package belay.call.sub\n{body}")]).unwrap().decide(Stage::Call, &doc(&input));
        assert_eq!((verdict.ruling(), &rules(&verdict)[..]), (ruling, named), "{body}");
    }
}

#[test]
fn a_rule_that_reads_no_input_is_kept_but_still_yields_to_with() {
    let module = "package belay.call
        rate := 2
        twice(n) := n * rate
        most := twice(50)
        late := time.now_ns() + most
        deny contains \"over\" if input.args.n > most
        deny contains \"late\" if late > 105
        deny contains \"rate\" if { lower := most with data.belay.call.rate as 1; input.args.n > lower }
        deny contains \"stand-in\" if { lower := most with twice as 7; input.args.n > lower }";
    let policies = load(&[module.into()]).unwrap();
    for (n, now, named) in [
        (7, 0, &[][..]),
        (8, 6, &["late", "stand-in"]),
        (51, 0, &["rate", "stand-in"]),
        (101, 0, &["over", "rate", "stand-in"]),
    ] {
        let input = doc(&json!({ "args": { "n": n }, "now_ns": now }));
        assert_eq!(rules(&policies.decide(Stage::Call, &input)), named);
        assert_eq!(rules(&policies.decide_plainly(Stage::Call, &input)), named);
    }
}

#[test]
fn what_could_not_be_pure_or_would_never_be_asked_does_not_load() {
    for (module, words) in [
        ("package belay.call\ndeny contains \"d\" if http.send({})", "http.send"),
        ("package belay.call\ndeny contains \"d\" if rand.intn(\"a\", 2) == 1", "rand.intn"),
        ("package belay.call\ndeny contains \"d\" if no.such(1)", "no.such"),
        ("package belay.cal\ndeny contains \"d\" if true", "cal"),
    ] {
        let error = load(&[module.into()]).err().unwrap().message;
        assert!(error.contains(words), "{error}");
    }
}

/// Each denies `a` and `c`, though the head of some rule is undefined for one item.
const GAPPY_HEADS: [&str; 12] = [
    "deny contains item.name if { some item in input.args.items }",
    "deny contains item.name if some item in input.args.items",
    "deny contains input.args.items[_].name",
    "deny contains input.args.items[i].name if { some i; input.args.items[i].name }",
    "deny contains {\n\t\"rule\": item.name, # why\n\t\"message\": `if\nelse`,\n} if {\n\tsome item in input.args.items # each\n} # done",
    "deny contains name(item) if { some item in input.args.items }\nname(item) := lower(item.name)",
    "by[item.name] := item.n if { some item in input.args.items }\ndeny contains key if { some key, _ in by }",
    "by[item.n] := item.name if { some item in input.args.items }\ndeny contains name if { some name in by }",
    "by.n[item.n] contains item.name if { some item in input.args.items }\ndeny contains name if { some name in by.n[_] }",
    "has[item.name] if { some item in input.args.items }\ndeny contains key if { some key, _ in has }",
    "at(n) := item.name if { some item in input.args.items; item.n in {n, 2} } else := \"none\"\ndeny contains at(1)\ndeny contains at(3)",
    "one := 0 if input.args.contains else := item.name if { some item in input.args.items; item.n < 3 }\ndeny contains one\ndeny contains \"c\"",
];

fn gappy_inputs() -> [Json; 3] {
    let (a, b, c) = (json!({ "name": "a", "n": 1 }), json!({ "n": 2 }), json!({ "name": "c", "n": 3 }));
    [[&a, &c, &b], [&a, &b, &c], [&b, &a, &c]].map(|items| json!({ "args": { "items": items } }))
}

#[test]
fn a_head_that_is_undefined_for_one_item_keeps_what_the_others_gave() {
    for rule in GAPPY_HEADS {
        let policies =
            load(&[format!("package belay.call\n{rule}")]).unwrap_or_else(|error| panic!("{rule}: {error:?}"));
        for input in gappy_inputs() {
            assert_eq!(rules(&policies.decide(Stage::Call, &doc(&input))), ["a", "c"], "{rule} on {input}");
        }
    }
}

#[test]
fn a_finding_names_the_line_of_its_rule() {
    let rule = |name: &str, test: &str| format!("deny contains msg if {{\n\t{test}\n\tmsg := \"{name}\"\n}}\n");
    let module = format!("package belay.call\n{}{}{}", rule("x", "false"), rule("y", "true"), GAPPY_HEADS[4]);
    let verdict = load(&[module]).unwrap().decide(Stage::Call, &doc(&gappy_inputs()[0]));
    let places: Vec<_> = verdict.deny.iter().map(|finding| (&*finding.rule, finding.at.as_deref().unwrap())).collect();
    assert_eq!(places, [("a", "0.rego:10"), ("c", "0.rego:10"), ("y", "0.rego:6")]);
}

#[test]
fn an_error_after_such_a_head_names_its_own_line() {
    let module = format!("package belay.call\n{}\ndeny contains \"d\" if 1 / 0", GAPPY_HEADS[4]);
    let verdict = load(&[module]).unwrap().decide(Stage::Call, &doc(&gappy_inputs()[0]));
    assert!(verdict.deny[0].message.contains("0.rego:9:"), "{verdict:?}");
}

#[test]
#[ignore = "needs opa"]
fn opa_keeps_them_too() {
    let folder = tempfile::tempdir().unwrap();
    for (index, rule) in GAPPY_HEADS.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.rego")), format!("package sets.s{index}\n{rule}")).unwrap();
    }
    let names = r#"{name | some entry in set.deny; some name in ["a", "c"]; contains(json.marshal(entry), json.marshal(name))}"#;
    let query = format!(
        "[{names} | some case in {}; sets := data.sets with input as case; some set in sets]",
        json!(gappy_inputs())
    );
    assert_eq!(opa_eval(folder.path(), &query), json!(vec![["a", "c"]; 3 * GAPPY_HEADS.len()]));
}

const ACTIONS: [&str; 4] = ["a", "b", "c", "d"];

/// Guards that can be split on, beside look-alikes that cannot.
fn random_policies(rng: &mut Rng, root: &str) -> Vec<String> {
    let condition = |rng: &mut Rng| {
        let (one, other) = (rng.choice(&ACTIONS[..3]).unwrap(), rng.choice(&ACTIONS[..3]).unwrap());
        match rng.u8(..17) {
            0..=2 => format!("input.action.name == \"{one}\""),
            3 => format!("\"{one}\" == input.action.name"),
            4 => format!("input.action.name in {{\"{one}\", \"{other}\"}}"),
            5 => format!("not input.action.name == \"{one}\""),
            6 => format!("input.action.name != \"{one}\""),
            7 => format!("count([1 | input.action.name == \"{one}\"]) == 0"),
            8 => format!("helper with input.action.name as \"{one}\""),
            9 => rng.choice(["helper", "not helper", "level == 2"]).unwrap().into(),
            10..=11 => format!("\"{one}\" in input.action.tags"),
            12 => format!("input.action.effect == \"{one}\""),
            13 => format!("input.action.effect in [\"{one}\", \"{other}\"]"),
            14 => format!("not \"{one}\" in input.action.tags"),
            _ => format!("input.args.n > {}", rng.u8(..4)),
        }
    };
    let module = |package: &str| {
        let mut text = format!(
            "package {root}.{package}\nhelper if input.action.name == \"a\"\nlevel := 1 if input.action.name == \"b\" else := 2\n"
        );
        for index in 0..rng.usize(1..6) {
            let body: Vec<String> = (0..rng.usize(1..3)).map(|_| condition(rng)).collect();
            text += &format!(
                "{} contains \"{package}{index}\" if {{ {} }}\n",
                rng.choice(["deny", "deny", "ask", "warn"]).unwrap(),
                body.join("; ")
            );
        }
        text
    };
    ["call.one", "call.two"].map(module).into()
}

fn inputs() -> Vec<Json> {
    let input = |name: &str, n: usize| json!({ "action": { "name": name, "effect": ACTIONS[n % 3], "tags": ACTIONS[n / 2..2] }, "args": { "n": n } });
    ACTIONS.iter().flat_map(|name| [0, 2, 4].map(|n| input(name, n))).collect()
}

#[test]
fn splitting_rules_by_action_changes_no_verdict() {
    let mut rulings = Vec::new();
    for seed in 0..100 {
        let modules = random_policies(&mut Rng::with_seed(seed), "belay");
        let policies = load(&modules).unwrap();
        for input in inputs() {
            let verdict = policies.decide(Stage::Call, &doc(&input));
            assert_eq!(
                verdict,
                policies.decide_plainly(Stage::Call, &doc(&input)),
                "{input} under\n{}",
                modules.concat()
            );
            assert!(!rules(&verdict).contains(&"policy_error"), "{verdict:?}");
            rulings.push(verdict.ruling());
        }
    }
    assert!([Ruling::Allow, Ruling::Ask, Ruling::Deny].iter().all(|ruling| rulings.contains(ruling)));
}

#[test]
#[ignore = "needs opa"]
fn opa_gives_the_same_verdicts() {
    let folder = tempfile::tempdir().unwrap();
    for seed in 0..100 {
        for (index, module) in random_policies(&mut Rng::with_seed(seed), &format!("sets.s{seed}")).iter().enumerate() {
            std::fs::write(folder.path().join(format!("{seed}-{index}.rego")), module).unwrap();
        }
    }
    let query = format!("[said | some case in {}; said := data.sets with input as case]", json!(inputs()));
    let said = opa_eval(folder.path(), &query);
    for seed in 0..100 {
        let policies = load(&random_policies(&mut Rng::with_seed(seed), "belay")).unwrap();
        for (index, input) in inputs().iter().enumerate() {
            let verdict = policies.decide(Stage::Call, &doc(input));
            for (kind, findings) in [("deny", verdict.deny), ("ask", verdict.ask), ("warn", verdict.warn)] {
                let packages = said[index][format!("s{seed}")]["call"].as_object().unwrap().values();
                let theirs: Json = packages.filter_map(|package| package[kind].as_array()).flatten().cloned().collect();
                assert_eq!(
                    findings.iter().map(|finding| finding.rule.clone()).collect::<Json>(),
                    theirs,
                    "seed {seed}, {input}"
                );
            }
        }
    }
}

#[test]
fn a_kept_offer_is_always_what_a_plain_evaluation_gives() {
    let tests = [
        "input.facts.a > 1",
        "input.facts[\"b\"] == 0",
        "not input.facts.c",
        "known.a == 2",
        "data.lib.is_high",
        "data.lib.over(1)",
        "data.belay.call.is_low",
        "data[\"belay\"].call.below(1)",
        "time.now_ns() == 1",
        "count(input.facts) == 3",
        "input.facts[input.action.name] == 1",
        "object.get(input, [\"facts\", \"c\"], 0) == 2",
        "data.lib.is_high with input.facts.b as input.facts.c",
    ];
    let (mut reused, actions) = (0, ["a", "b", "c"]);
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let mut rule = |name: usize| {
            let guard =
                rng.choice(["input.action.name == \"a\"", "input.action.name in {\"b\", \"c\"}", "true"]).unwrap();
            format!("deny contains \"r{name}\" if {{ {guard}; {} }}\n", rng.choice(tests).unwrap())
        };
        let rules = rule(0) + &rule(1);
        let import = if rules.contains("known") { "import input.facts as known" } else { "" };
        let library =
            if rules.contains("lib") { "is_high if input.facts.b > 1\nover(n) if input.facts.c > n" } else { "" };
        let modules = [
            format!("package belay.offer\n{import}\n{rules}"),
            format!("package lib\n{library}"),
            "package belay.call\nis_low if input.facts.c < 1\nbelow(n) if input.facts.a < n".into(),
        ];
        let (policies, mut offers, mut state) =
            (load(&modules).unwrap(), belay_policy::Offers::default(), json!({ "facts": {}, "now_ns": 0 }));
        for _ in 0..20 {
            match actions.get(rng.usize(..4)) {
                Some(fact) => state["facts"][fact] = rng.u8(..3).into(),
                None => state["now_ns"] = rng.u8(..3).into(),
            }
            let base = doc(&state);
            offers.review(&[&policies], &base, actions.len());
            for (position, action) in actions.into_iter().enumerate() {
                let mut input = base.clone();
                input.set(None, "action", Some(doc(&json!({ "name": action }))));
                let plain = policies.decide_plainly(Stage::Offer, &input);
                reused += offers
                    .get(position)
                    .inspect(|kept| assert_eq!(**kept, plain, "{state} under\n{}", modules[0]))
                    .iter()
                    .count();
                offers.keep(position, action, &base, &plain);
            }
        }
    }
    assert!(reused > 9000, "only {reused} of 18,000 verdicts were reused");
}

#[test]
fn a_reference_through_an_import_evaluates_only_what_it_names() {
    let library = "package my.lib\ndefault level := 3\nlimits.low := 1\nlimits.high := 9\nby[key] := 1 if some key in [\"a\"]\nall contains 4\n";
    let broken = "package my.lib\nbroken := 1 / 0";
    for (test, uses_broken) in [
        ("lib.level == 3", false),
        ("count(lib.limits) == 2; lib.limits.high == 9", false),
        ("lib.by.a == 1; lib[\"by\"][\"a\"] == 1; lib.all[4]", false),
        ("\"好\" != lib.level; not lib.nothing; own.lib.level == 3", false),
        ("every lib in [{\"level\": 5}] { lib.level == 5 }", false),
        ("lib.broken", true),
    ] {
        let rule = format!(
            "package belay.call\nimport data.my.lib\nimport data.my as own\ndeny contains \"fired\" if {{ {test} }}"
        );
        let verdict = load(&[rule, library.into(), broken.into()]).expect(test).decide(Stage::Call, &doc(&json!({})));
        assert_eq!(rules(&verdict), [if uses_broken { "policy_error" } else { "fired" }], "{test}");
    }
}
