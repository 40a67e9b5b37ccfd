//! The encodings against the real evaluators. Each value is a symbol that a fact pins down, so nothing is folded.
//!
//! The real answer must be one that the encoding allows. The encoding is *exact* if it allows no other.

use std::collections::BTreeMap;
use std::sync::Arc;

use belay_engine::{Audit, Catalog, Recorded, Ruling, Start, Typed};
use belay_ir::time::Time;
use belay_ir::{Decimal, Evaluator, FactRef, Judgement, Move, Outcome, Unknown, Value, Var};
use fastrand::Rng;

use super::phrases::{Grammar, expand};
use super::{Built, deadline, for_each_seed};
use crate::admission::Call;
use crate::expr::Scope;
use crate::rego::input::record_of;
use crate::smt::{Effort, Query, Solver, Term, arena};
use crate::state::State;
use crate::subject::Subject;
use crate::value::{Size, Sym, same};

const AGENT: &str = r#"belay 1
agent a {
  POLICY
  input cap: number?
  fact n: number { correctable }
  fact flag: bool { correctable }
  fact r: { x: number, s: string, opt: number?, xs: [int] } { correctable }
  fact k[id: string]: number { correctable }
  fact j: json { correctable }
  action act(x: number, i: int, s: string, e: "a" | "b", xs: [int], ss: [string], opt: number?, m: map<int>, d: duration) {
    effect write
    via host
  }
}
"#;

const VALUES: &Grammar = &[
    ("N", &["0", "1", "2", "3", "-1", "0.5", "2.5", "-2.5", "10"]),
    ("I", &["0", "1", "2", "3", "-2"]),
    ("S", &["\"a\"", "\"b\"", "\"ab\"", "\"\"", "\"1\"", "\"é\\\"\""]),
    ("Is", &["[]", "[<I>]", "[<I>, <I>]", "[<I>, <I>, <I>]"]),
    ("J", &["<N>", "<S>", "null", "true", "<Is>", "{\"a\": <N>}"]),
    ("Opt", &[" ", ", \"opt\": <N>"]),
];
const ARGS: &str = r#"{"x": <N>, "i": <I>, "s": <S>, "e": "a", "xs": <Is>, "ss": [<S>, <S>], "m": {"a": <I>, "1": <I>}, "d": "90s"<Opt>}"#;
const FACTS: [(&str, &str); 6] = [
    ("cap", "<N>"),
    ("n", "<N>"),
    ("flag", "false"),
    ("r", r#"{"x": <N>, "s": <S>, "xs": <Is><Opt>}"#),
    ("k", r#"{"a": <N>, "ab": <N>}"#),
    ("j", "<J>"),
];

#[rustfmt::skip]
const EXPRESSIONS: &Grammar = &[
    ("num", &["<N>", "args.x", "args.i", "n", "r.x", "(args.opt ?? 2)", "(r.opt ?? n)", "(cap ?? 1)", "",
        "k[<str>]", "(<num> + <num>)", "(<num> - <num>)", "(<num> * <N>)", "(<num> / 4)", "(<num> / <num>)", "(0 - <num>)",
        "abs(<num>)", "floor(<num>)", "ceil(<num>)", "round(<num>)", "round(<num>, 1)", "mod(<num>, 2)", "mod(<num>, -3)",
        "min(<num>, <num>)", "max(<list>)", "sum(<list>)", "count(<list>)", "count(<str>)", "count(k)", "<list>[args.i]",
        "(<num> if <bool> else <num>)", "(args.m[<str>] ?? 7)", "args.m[args.i]", "(args.d / 1m)"]),
    ("str", &["<S>", "args.s", "r.s", "", "args.ss[args.i]", "(<str> + <str>)", "\"{args.s}-{args.i}\"", "lower(<str>)"]),
    ("list", &["args.xs", "r.xs", "values(k)", "", "[<num>, <num>]", "[v + <num> for v in <list>]",
        "[v for v in <list> if v > <num>]", "(args.xs + r.xs)", "[v * 2 for v in args.xs for w in <list> if v != w]",
        "unique(<list>)"]),
    ("bool", &["flag", "known(n)", "args.opt == null", "args.e == \"b\"", "args.d > 1m", "args.x < n", "",
        "args.i <= <I>", "args.i > <I>", "count(<list>) <= <I>", "<num> <= <num>",
        "<num> < <num>", "<num> >= <num>", "<num> == <num>", "<num> != <num>", "<str> == <str>", "<str> < <str>",
        "(<bool> and <bool>)", "(<bool> or <bool>)", "(not (<bool>))", "known(<num>)", "<num> in <list>", "<str> not in args.ss",
        "<str> in k", "contains(<str>, <str>)", "starts_with(<str>, <str>)", "ends_with(<str>, <str>)", "<list> == <list>",
        "all(v <= <num> for v in <list>)", "any(v == <num> for v in <list> if <bool>)", "any(k[v] > <num> for v in args.ss)",
        "j == <num>", "j.a == null", "(j.a ?? 1) > <num>", "<num> in j", "j == <list>", "{ a: <num> } == { a: <num> }"]),
];

#[rustfmt::skip]
const RULES: &Grammar = &[
    ("num", &["<N>", "input.args.x", "input.args.i", "input.args.x", "input.facts.n", "input.facts.r.x", "input.args.opt",
        "input.facts.r.opt", "input.inputs.cap", "data.most", "input.principal.attrs.limit", "",
        "input.facts.k[<str>]", "data.limits[<str>]", "data.limits[input.args.i]", "(<num> + <num>)", "(<num> - <num>)",
        "(<num> * 2)", "(<num> / 3)", "(input.args.i % 2)", "abs(<num>)", "round(<num>)", "count(<list>)", "sum(<list>)",
        "object.get(input.facts, \"n\", 1)", "amount", "fallback", "graded(<num>)", "input.args.xs[input.args.i]", "max(<list>)"]),
    ("str", &["<S>", "input.args.s", "input.facts.r.s", "", "concat(\"\", [input.args.s, <str>])", "input.args.ss[0]"]),
    ("list", &["input.args.xs", "input.facts.r.xs", "data.few", "", "[v | some v in <list>; v > <num>]",
        "{v | some v in <list>}", "[<num>, <num>]", "{<num>, 1}", "larger", "[v | some v in input.facts.k]"]),
    ("line", &["input.facts.flag", "not input.facts.n", "input.facts.n", "input.facts.n != null", "not input.facts.flag",
        "\"boss\" in input.principal.roles", "input.args.x > input.facts.n", "",
        "<num> > <num>", "<num> <= <num>", "<num> == <num>", "<num> != <num>", "not <num> > <num>", "not <num> == <num>",
        "<str> == <str>", "startswith(<str>, <str>)", "<num> in <list>", "not <num> in <list>", "<list> == <list>",
        "is_number(<num>)", "holds", "not holds", "above(<num>)", "not above(<num>)", "input.facts.j > <num>",
        "input.facts.j.a == <num>", "input.args.i, <str> in input.args.ss", "every item in <list> { item < <num> }"]),
    ("body", &["<line>", "<line>\n<line>", "<line>\n<line>", "some one in <list>\none > <num>", "it := <num>\n<line>\nit < <num>",
        "input.facts.r != null\n<line>", "input.facts.k[<str>] != null",
        "some key, one in input.args.m\none > data.limits[key]"]),
    ("base", &["input.facts.n", "input.args.x", "input.facts.r.x", "input.args.opt", "data.limits[input.args.s]", "<N>"]),
    ("simple", &["<base> > <base>", "<base> != <base>", "not <base> < <base>", "input.facts.flag", "not input.facts.r"]),
    ("head", &["deny contains \"no\"", "deny contains \"no\"", "ask contains \"sure?\"", "allow",
        "deny contains sprintf(\"%v\", [<base>])"]),
];
const POLICY: &str = "package belay.call
amount := <base>
default fallback := 1
fallback := <base> if <simple>
holds if <simple>
holds if { <simple>; <simple> }
above(value) if value > <base>
graded(value) := 3 if { value > <base> } else := <base> if { <simple> } else := 0
larger contains v if { some v in input.args.xs; v > <base> }
<head> if {
<body>
}
";
const DATA: &str = r#"{"most": 2, "limits": {"a": 1, "1": 2.5}, "few": [1, 2]}"#;

/// Real values for all that an expression or a rule can read.
struct World {
    args: Value,
    facts: BTreeMap<&'static str, Value>,
    principal: Value,
}

impl World {
    fn new(built: &Built, rng: &mut Rng) -> Self {
        let action = &built.program.agents[0].actions[0];
        let ty = belay_ir::Type::Record(action.params.iter().map(|param| param.field.clone()).collect());
        let known = Vec::from_iter(FACTS.into_iter().filter(|_| rng.u8(0..4) > 0));
        let principal = [r#"{"roles": ["boss"]}"#, r#"{"attrs": {"limit": <N>}}"#][rng.usize(0..2)];
        let mut json = |text| Value::parse_json(&expand(text, &[VALUES], rng, 3)).unwrap();
        let mut facts = BTreeMap::from([("cap", Value::Null), ("k", belay_ir::Map::new().into())]);
        facts.extend(known.into_iter().map(|(name, text)| (name, json(text))));
        let principal = belay_engine::principal(Some(&json(principal).to_json())).unwrap();
        Self { args: ty.conform(&json(ARGS)).unwrap(), facts, principal }
    }

    fn pins(&self, state: &State, call: &Call) -> Vec<Term> {
        let is = |symbolic: &Sym, real: &Value| symbolic.is_there() & same(symbolic, &real.into());
        let mut pins = vec![is(&record_of(&call.args), &self.args), is(&state.principal, &self.principal)];
        for (name, stored) in &state.stored {
            pins.push(self.facts.get(&**name).map_or(!stored.is_there(), |real| is(stored, real)));
        }
        pins
    }
}

impl belay_ir::Scope for World {
    fn fact(&self, fact: &FactRef) -> Option<Value> {
        let whole = self.facts.get(&*fact.name)?;
        fact.key.as_ref().map_or(Some(whole), |key| whole.get(key)).cloned()
    }

    fn is_verified(&self, _: &FactRef) -> bool {
        false
    }

    fn called(&self, _: &str) -> u32 {
        0
    }

    fn arg(&self, name: &str) -> Outcome {
        Ok(self.args.get(name).cloned().unwrap_or_default())
    }

    fn var(&self, _: Var) -> Outcome {
        Err(Unknown::Open)
    }

    fn now(&self) -> Time {
        Time::default()
    }

    fn score(&self, _: &Judgement) -> Option<Decimal> {
        None
    }
}

/// Whether the encoding is exact. It fails if that rules out what really happened.
fn judge(solver: &mut Solver, pins: &[Term], allows_the_real: Term, allows_another: Term, case: &str) -> bool {
    let mut is_ruled_out = |formula| {
        solver.rule_out(&Query { effort: Effort::Glance, ..Query::of([pins, &[formula]].concat()) }).is_some()
    };
    assert!(!is_ruled_out(allows_the_real), "the encoding rules out the real answer:\n{case}");
    let is_exact = is_ruled_out(allows_another);
    assert_eq!(solver.take_trouble(), None, "{case}");
    is_exact
}

fn report(what: &str, results: Vec<Option<bool>>, least_percent: usize) {
    let (all, results) = (results.len(), Vec::from_iter(results.into_iter().flatten()));
    let exact = results.iter().filter(|is_exact| **is_exact).count();
    println!(
        "{} of {all} random {what} compile; the encoding allows the real answer of each, and no other of {exact}",
        results.len()
    );
    assert!(results.len() * 2 > all && exact * 100 >= results.len() * least_percent);
}

#[test]
#[ignore = "needs Z3"]
fn random_expressions_are_encoded_as_they_are_evaluated() {
    let results = for_each_seed(600, |solver, seed| {
        let mut rng = Rng::with_seed(seed);
        let written = expand("<bool>", &[EXPRESSIONS, VALUES], &mut rng, 3);
        let source = format!("{}test \"t\" {{ always on act: {written} }}", AGENT.replace("POLICY", ""));
        let built = Built::of(&source, "", "").ok()?;
        let Move::Always { holds, .. } = &built.program.tests[0].lines[0].does else { return None };
        let world = World::new(&built, &mut rng);
        let real = Evaluator::new(&BTreeMap::new(), &world).truth(holds);

        arena::reset(deadline());
        let subject = Subject::new(&built.program, &built.policies, "a", None)?;
        let (state, call) =
            (State::any(&subject, Size::Unbounded), Call::unchecked(&subject, &subject.agent.actions[0]));
        let value = Scope::of(&state).with_args(&call.args).value(holds);
        let agrees = real.as_ref().map_or(!value.is_there(), |real| value.is(*real));
        let case = format!("seed {seed}: {written} is {real:?} for {} and {:?}", world.args, world.facts);
        Some(judge(solver, &world.pins(&state, &call), agrees, !agrees, &case))
    });
    report("expressions", results, 75);
}

#[test]
#[ignore = "needs Z3"]
fn random_rules_are_encoded_as_the_gate_decides_them() {
    let results = for_each_seed(600, |solver, seed| {
        let mut rng = Rng::with_seed(seed);
        let rules = expand(POLICY, &[RULES, VALUES], &mut rng, 3);
        // The compiler would refuse many of these rules, which the gate must decide all the same.
        let mut built = Built::of(&AGENT.replace("POLICY", "policy \"rules\""), "package none", DATA).unwrap();
        let set = &mut built.program.agents[0].policy;
        set.files.iter_mut().find(|file| file.path.ends_with(".rego"))?.text.clone_from(&rules);
        built.policies = vec![belay_policy::Policies::load(set).ok()?];
        let world = World::new(&built, &mut rng);
        let real = ruling(&built, &world);

        arena::reset(deadline());
        let subject = Subject::new(&built.program, &built.policies, "a", None)?;
        let (state, call) =
            (State::any(&subject, Size::Unbounded), Call::unchecked(&subject, &subject.agent.actions[0]));
        let encoded = call.rules(&subject, &state);
        let denies = Term::any(encoded.iter().map(|rule| rule.denies));
        let may_stop = Term::any(encoded.iter().map(|rule| rule.may_doubt | rule.may_fail));
        let asks = Term::any(encoded.iter().filter(|rule| !rule.demands.is_empty()).map(|rule| rule.fires));
        let (allows_it, is_it) = match real {
            Ruling::Allow => (!denies & !asks, !denies & !asks),
            Ruling::Ask => (!denies & (asks | may_stop), !denies & asks),
            Ruling::Deny => (denies | may_stop, denies),
        };
        let case = format!(
            "seed {seed}: {real:?} for {}, {:?} and {} under\n{rules}",
            world.args, world.facts, world.principal
        );
        Some(judge(solver, &world.pins(&state, &call), allows_it, !is_it, &case))
    });
    report("rules", results, 75);
}

fn ruling(built: &Built, world: &World) -> Ruling {
    let mut start = Start { principal: Some(world.principal.to_json()), ..Start::default() };
    for (name, value) in &world.facts {
        match *name {
            "cap" => start.inputs.push(("cap".into(), Typed::Json(value.to_json()))),
            // A null that is supposed is taken for no value, and an input that is null for one.
            "j" if *value == Value::Null => start.facts.push(("j".into(), Typed::Text("null".into()))),
            _ => start.facts.push(((*name).into(), Typed::Json(value.to_json()))),
        }
    }
    let catalog = Catalog::new(Arc::new(built.program.clone()), Some("a")).unwrap();
    let mut audit = Audit::supposing(catalog, (&built.policies[0], None), &start, Time::default()).unwrap();
    audit.call(&Recorded { action: "act", arguments: Ok(world.args.to_json()), result: None }).verdict.ruling()
}
