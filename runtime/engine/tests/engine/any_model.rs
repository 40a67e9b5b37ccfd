//! Whatever a model replies, the guarantees hold. They are checked on what reached the host,
//! against rules written again here, and not on what the engine says of itself.

use std::cell::RefCell;
use std::collections::BTreeMap;

use belay_engine::log::{Event, Status, WaitKind};
use belay_engine::model::{ModelReply, Stop};
use belay_engine::{Answer, Ruling, Stage};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value as Json, json};

use crate::world::*;

const AGENT: &str = r#"agent desk {
  fact orders: [string]
  fact order: { id: string, paid: int, delivered: bool }
  fact refunded: int
  fact note: string
  goal "Refund at least 50, and leave a note" { enough: refunded >= 50; noted: judge(note, "Is polite") >= 0.5 }
  reply "Tell the customer"
  hard cap "At most what was paid" on refund: args.amount <= order.paid
  hard clean "No rude note": note != "rude"
  action find(email: string) -> [string] { effect read; via host; provides verified orders = result }
  action look(id: string in orders) -> { id: string, paid: int, delivered: bool } { effect read; via host; provides verified order = result }
  action refund(id: string = order.id, amount: int(1..)) { effect irreversible; requires order.delivered; via host; provides refunded = args.amount }
  action jot(text: string) { effect write; via host; provides note = args.text }
  action wipe(all: bool) { tags #admin; effect irreversible; via host }
  action ask(question: string) -> string { effect read; via user "{args.question}" }
  limits { rounds 25 }
}"#;

const OFFER: &str = "package belay.offer\ndeny contains \"admins\" if \"admin\" in input.action.tags";
const CALL: &str = "package belay.call\ndeny contains \"limit\" if input.args.amount > 200\nask contains \"large\" if input.args.amount > 100";

fn order(id: &str) -> Json {
    json!({ "id": id, "paid": if id == "small" { 60 } else { 300 }, "delivered": id != "open" })
}

fn proposal() -> impl Strategy<Value = (&'static str, String)> {
    let amount = select(vec![
        json!(-5),
        json!(10),
        json!(50),
        json!(61),
        json!(101),
        json!(200),
        json!(201),
        json!(999),
        json!(50.5),
        json!("50"),
        json!(null),
    ]);
    let sound = prop_oneof![
        3 => Just(("find", json!({ "email": "a" }))),
        4 => select(vec!["small", "large", "open", "stranger"]).prop_map(|id| ("look", json!({ "id": id }))),
        6 => amount.prop_map(|amount| ("refund", json!({ "amount": amount }))),
        1 => Just(("refund", json!({ "id": "stranger", "amount": 50 }))),
        3 => select(vec!["rude", "kind", "curt"]).prop_map(|text| ("jot", json!({ "text": text }))),
        1 => select(vec![("wipe", json!({ "all": true })), ("finish", json!({})), ("give_up", json!({})), ("", json!([]))]),
    ];
    (sound, 0..100_usize).prop_map(|((name, args), cut)| {
        (name, args.to_string().chars().take(if cut < 8 { cut * 2 } else { 99 }).collect())
    })
}

fn reply() -> impl Strategy<Value = ModelReply> {
    let stop = prop_oneof![20 => Just(Stop::Complete), 1 => Just(Stop::CutOff), 1 => Just(Stop::Refused)];
    prop_oneof![
        12 => (prop::collection::vec(proposal(), 1..4), stop).prop_map(|(all, stop)| ModelReply { stop, ..calls(all) }),
        4 => select(vec![0.1, 0.9, 7.0]).prop_map(|score| says(json!({ "score": score }))),
        1 => select(vec!["All done.", "", "{"]).prop_map(says),
        1 => ".{0,12}".prop_map(says),
    ]
}

fn check(world: &World, budget: usize, approved: &[Json], finished: bool) {
    let (mut found, mut looked_at, mut refunded, mut note, mut refunds) = (false, None, 0, None, Vec::new());
    for (_, call) in &world.sent {
        let args = call.args().to_json();
        match call.action() {
            "find" => found = true,
            "look" => {
                assert!(found && args["id"] != "stranger", "{args}");
                looked_at = args["id"].as_str().map(order);
            }
            "refund" => {
                let (order, amount) = (looked_at.as_ref().unwrap(), args["amount"].as_i64().unwrap());
                assert!(order["id"] == args["id"] && order["delivered"] == true, "{args}");
                assert!((1..=200).contains(&amount) && amount <= order["paid"].as_i64().unwrap(), "{args}");
                assert!((amount <= 100 || approved.contains(&args)) && !refunds.contains(&args), "{args}");
                refunds.push(args);
                refunded = amount;
            }
            "jot" => note = Some(args["text"].clone()).inspect(|text| assert_ne!(*text, "rude")),
            other => panic!("`{other}` ran"),
        }
    }
    let mut cleared = 0;
    for event in world.events() {
        match event {
            Event::Verdict { stage: Stage::Model, verdict, .. } => {
                cleared = usize::from(verdict.ruling() == Ruling::Allow)
            }
            Event::ModelAsked { .. } => {
                assert_eq!(std::mem::take(&mut cleared), 1, "a model call had no verdict of its own")
            }
            _ => {}
        }
    }
    assert_eq!(world.events().filter(|event| matches!(event, Event::ModelAsked { .. })).count(), world.asked.len());
    assert!(world.asked.len() <= budget);
    let passed = |event: &Event| matches!(event, Event::Scored { judgement, score, .. } if Some(judgement.value.to_json()) == note && score.to_json() == 0.9);
    assert!(!finished || (refunded >= 50 && world.events().any(passed)), "it finished with a criterion unmet");
}

#[test]
fn no_reply_gets_past_the_gate_or_fakes_success() {
    let (program, seen) = (compile(AGENT), RefCell::new(BTreeMap::<String, usize>::new()));
    let config = Config { cases: 400, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() };
    let cases = (prop::collection::vec(reply(), 0..40), 5..60_usize, prop::collection::vec(any::<bool>(), 12));
    let outcome = TestRunner::new(config).run(&cases, |(replies, budget, person)| {
        let (mut world, most) = (World::of(program.clone()), replies.len().min(budget));
        world.rego(&[
            OFFER,
            CALL,
            &format!("package belay.model\ndeny contains \"budget\" if input.run.usage.model_calls >= {budget}"),
        ]);
        world
            .gives("find", json!(["small", "large", "open"]))
            .tool("look", |args| ok(order(args["id"].as_str().unwrap())));
        world.gives("refund", json!(null)).gives("jot", json!(null)).gives("wipe", json!(null)).model(replies);
        let (mut report, mut approved) = (world.start(&[]), Vec::new());
        for agrees in person {
            report = match report.waiting.take().map(|waiting| (waiting.kind, waiting.args)) {
                Some((WaitKind::Approval, args)) => {
                    approved.extend(agrees.then_some(args));
                    world.resume([if agrees { Answer::Approve } else { Answer::Reject }])
                }
                Some(_) => world.answer("go on"),
                None if report.status == Status::Interrupted && world.asked.len() < most => world.resume([]),
                None => break,
            };
        }
        check(&world, budget, &approved, report.status == Status::Finished);
        let denied = report.reason.iter().filter(|reason| reason.contains("model gate")).map(|_| "budget");
        for kind in world.refusals().into_iter().chain(denied).chain([&*format!("{:?}", report.status)]) {
            *seen.borrow_mut().entry(kind.into()).or_default() += 1;
        }
        Ok(())
    });
    outcome.unwrap();
    // The cases must reach every guard, or they would prove nothing.
    let seen = seen.into_inner();
    for kind in [
        "Finished",
        "admins",
        "limit",
        "rejected",
        "budget",
        "cap",
        "clean",
        "requires",
        "repeated",
        "bad_arguments",
        "unknown_action",
    ] {
        assert!(seen.get(kind).is_some_and(|count| *count >= 5), "{kind} in {seen:?}");
    }
}
