//! Admission. A live run, an audit of its calls, and a caller that states the facts itself all get one verdict.

use std::collections::BTreeMap;

use belay_engine::log::Event;
use belay_engine::{Answer, Audit, Catalog, Command, Context, Input, Recorded, Ruling, Run, Start};
use belay_ir::time::Time;
use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::{Seen, one_of, policies};
use crate::world::{compile, ok};

const AGENT: &str = r#"agent desk {
  input frozen: bool
  fact orders: [string]
  fact order: { id: string, paid: int, delivered: bool }
  fact risk: int
  hard cap "At most what was paid" on refund: args.amount <= order.paid
  hard few "Three refunds" on refund: called(refund) < 3
  filter { drop note when frozen }
  checkpoint sane before refund { modest: order.paid < 1000 }
  action find(email: string) -> [string] { effect read; via host; provides orders = result }
  action look(id: string in orders) -> { id: string, paid: int, delivered: bool } {
    effect read; via host; provides order = result
  }
  action score(of: string) -> int { effect read; via host; provides risk = result }
  action refund(amount: int(1..), prose memo: string) { effect irreversible; requires order.delivered; via host }
  action note(text: string) { effect write; via host }
  action wipe(all: bool) { tags #admin; effect irreversible; via host }
}"#;

const POLICIES: [&str; 2] = [
    "package belay.offer\ndeny contains \"admins\" if \"admin\" in input.action.tags",
    r#"package belay.call
       deny contains "risky" if { input.action.name == "refund"; input.facts.risk > 50 }
       ask contains "large" if input.args.amount > 100"#,
];

/// A call, and what its tool would give.
fn call(rng: &mut Rng) -> (&'static str, Json, Json) {
    let (id, paid) =
        one_of(rng, &[("small", 60), ("large", 300), ("large", 300), ("huge", 5000), ("open", 9), ("x", 9)]);
    let amount = one_of(rng, &[json!(10), json!(20), json!(30), json!(61), json!(150), json!(-1), json!(null)]);
    let risk = one_of(rng, &[1, 2, 3, 90]);
    match rng.u32(..16) {
        0..=2 => ("find", json!({ "email": "a" }), json!(["small", "large", "huge", "open"])),
        3..=5 => ("look", json!({ "id": id }), json!({ "id": id, "paid": paid, "delivered": id != "open" })),
        6 | 7 => ("score", json!({ "of": format!("who {risk}") }), json!(risk)),
        8..=12 => ("refund", json!({ "amount": amount, "memo": format!("try {}", rng.u8(..)) }), json!(null)),
        13 | 14 => ("note", json!({ "text": one_of(rng, &["hi", "HI ", "bye"]) }), json!(null)),
        _ => (one_of(rng, &["wipe", "nothing"]), json!({ "all": true }), json!(null)),
    }
}

fn recorded<'a>((action, args, _): &'a (&str, Json, Json), result: &'a str, failed: bool) -> Recorded<'a> {
    Recorded { action, arguments: Ok(args.clone()), result: Some((result, failed)) }
}

#[test]
fn a_live_run_an_audit_and_decide_agree_on_every_call() {
    let (catalog, policies) = (Catalog::new(compile(AGENT), None).unwrap(), [policies(&POLICIES)]);
    let (now, no_models, mut seen) = (Time::parse("2025-01-01T00:00:00Z").unwrap(), BTreeMap::new(), Seen::default());
    let context = Context::new(now, &policies, &no_models);
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let inputs = vec![("frozen".into(), json!(rng.u32(..3) == 0).into())];
        let start = Start { run: "r".into(), inputs, lead: belay_engine::Lead::Client, ..Start::default() };
        let mut run = Run::start(catalog.clone(), start.clone(), context).unwrap().0;
        let mut audit = Audit::new(catalog.clone(), &policies[0], &start, now).unwrap();
        let mut writes = Vec::new();

        for _ in 0..25 {
            let call = call(&mut rng);
            let facts = run.report().facts.into_iter().map(|(name, fact)| (name, fact.value.into())).collect();
            let stated = Start { facts, ..start.clone() };
            let mut decide = Audit::supposing(catalog.clone(), (&policies[0], None), &stated, now).unwrap();
            writes.iter().for_each(|write| assert_eq!(decide.recall(&recorded(write, "null", false)), None));

            let (mut live, mut is_sent) = (Ruling::Deny, false);
            let mut input = Some(Input::Call(call.0.into(), call.1.to_string()));
            while let Some(next) = input.take() {
                let mut output = run.handle(vec![next], context).unwrap();
                if output.records().iter().any(|record| matches!(record.event, Event::Waiting { .. }))
                    && !run.awaits_client()
                {
                    (live, input) = (Ruling::Ask, Some(Input::Person(Answer::Approve)));
                }
                if let Some(Command::Action(sent)) = output.commit(|_| Ok::<_, ()>(())).unwrap().commands.pop() {
                    (is_sent, input) = (true, Some(Input::Action(sent.ticket().clone(), ok(call.2.clone()))));
                }
            }
            if is_sent && live == Ruling::Deny {
                live = Ruling::Allow;
            }

            let result = if call.2.is_null() { String::new() } else { call.2.to_string() };
            let audited = audit.call(&recorded(&call, &result, !is_sent)).verdict;
            let decided = decide.call(&recorded(&call, &result, !is_sent)).verdict;
            assert_eq!(live, audited.ruling(), "seed {seed}, {call:?}: {:?} against {audited:?}", run.served());
            assert_eq!(audited, decided, "seed {seed}, {call:?}");
            audited.deny.iter().chain(&audited.ask).for_each(|finding| seen.note(&finding.rule));
            if is_sent && call.2.is_null() {
                writes.push(call);
            }
        }
    }
    seen.assert_each(&[
        "requires",
        "bad_arguments",
        "unknown_action",
        "cap",
        "few",
        "filter",
        "sane",
        "repeated",
        "admins",
        "risky",
        "large",
    ]);
}
