//! Approvals with reasons, changes and several people, and those that wait together.

use belay_engine::report::{Report, WaitKind};
use belay_engine::{Answer, Decision};
use serde_json::{Value as Json, json};

use crate::world::*;

fn desk(entry: &str) -> World {
    let mut world = World::new(
        r#"agent a {
          action pay(to: string, amount: number, from: string = "shop") { effect irreversible; via host }
        }"#,
    );
    let rules = format!(
        "package belay.call\nask contains {entry} if input.args.amount > 10\n\
         ask contains \"huge\" if input.args.amount > 500\ndeny contains \"limit\" if input.args.amount > 1000"
    );
    world.rego(&[&rules]).gives("pay", json!({}));
    world
}

fn asked(entry: &str) -> World {
    let mut world = desk(entry);
    world.model([picks("pay", json!({ "to": "ana", "amount": 90 })), says("Done.")]).start_with(&[], Some("Pay."));
    world
}

fn approves(by: &str, args: &[(&str, Json)]) -> [Answer; 1] {
    let args = args.iter().map(|(name, value)| (name.to_string(), value.clone().into())).collect();
    [Answer::Decide(Decision { approve: true, by: Some(by.into()), args, reason: None })]
}

fn paid(world: &World) -> Vec<Json> {
    world.args_of("pay").iter().map(|args| args["amount"].clone()).collect()
}

fn is_asking(report: &Report) -> bool {
    report.waiting.as_ref().is_some_and(|wait| wait.kind == WaitKind::Approval)
}

#[test]
fn changed_arguments_are_gated_again() {
    let mut world = asked("\"large\"");
    assert!(!is_asking(&world.resume(approves("bo", &[("amount", json!(40)), ("from", json!("shop"))]))));
    assert_eq!(paid(&world), [40]);
    assert_has(&world.prompt(1), "A person changed your call");

    let mut world = asked("\"large\"");
    world.resume(approves("bo", &[("amount", json!(5000))]));
    assert_eq!((paid(&world), world.refusals()), (vec![], vec!["limit"]));

    let mut world = asked("\"large\"");
    assert_eq!(world.resume(approves("bo", &[("amount", json!(600))])).waiting.unwrap().rules, ["huge", "large"]);
    for (change, why) in
        [(("from", json!("me")), "code fills"), (("amount", json!("x")), "`amount`"), (("x", json!(1)), "no parameter")]
    {
        assert_has(&world.try_resume(approves("bo", &[change])).unwrap_err(), why);
    }
    assert!(world.sent.is_empty());
}

#[test]
fn two_people_must_agree_to_the_same_call() {
    let mut world = asked(r#"{"rule": "large", "role": "finance", "people": 2}"#);
    assert_eq!(world.resume(approves("bo", &[])).waiting.unwrap().approved_by, ["bo"]);
    assert_has(&world.try_resume(approves("bo", &[])).unwrap_err(), "needs another person");
    let wait = world.resume(approves("cy", &[("amount", json!(80))])).waiting.unwrap();
    assert_eq!((wait.approved_by, &wait.args["amount"], world.sent.len()), (vec!["cy".into()], &json!(80), 0));
    world.resume(approves("bo", &[]));
    assert_eq!(paid(&world), [80]);
}

#[test]
fn an_approval_does_not_hold_once_a_rule_asks_for_more_people() {
    let mut world = asked(r#"{"rule": "large"}"#);
    world.rego(&["package belay.call\nask contains {\"rule\": \"large\", \"people\": 2}"]);
    assert!(is_asking(&world.resume(approves("bo", &[]))) && world.sent.is_empty());
}

#[test]
fn the_model_is_told_why_a_call_was_rejected() {
    let mut world = asked("\"large\"");
    world.resume([Answer::Decide(Decision { reason: Some("She was paid in May.".into()), ..Decision::default() })]);
    assert_has(&world.prompt(1), "She was paid in May.");
}

#[test]
fn the_calls_of_one_reply_wait_together_and_are_made_in_their_order() {
    let mut world = desk("\"large\"");
    let all = [20, 5, 30, 40].map(|amount| ("pay", json!({ "to": "ana", "amount": amount }).to_string()));
    let waits = world.model([calls(all), says("Done.")]).start_with(&[], Some("Pay.")).approvals;
    assert_eq!(Vec::from_iter(waits.iter().map(|wait| &wait.args["amount"])), [20, 30, 40]);
    let to = |position: usize, answer: Answer| [Answer::To(waits[position].id.clone(), answer.into())];
    assert_eq!(world.resume(to(2, Answer::Approve)).approvals, waits[..2]);
    assert!(world.try_resume(to(2, Answer::Approve)).is_err() && world.sent.is_empty());
    world.resume(to(1, Answer::Reject));
    assert_eq!(world.resume(to(0, Answer::Approve)).reply.unwrap(), "Done.");
    assert_eq!(paid(&world), [20, 5, 40]);
}

#[test]
fn an_earlier_turns_reply_is_not_the_answer_to_one_that_waits_for_approval() {
    let mut world = desk("\"large\"");
    world.model([says("Hello."), picks("pay", json!({ "to": "ana", "amount": 90 })), says("It waits.")]);
    let reports = [world.start_with(&[], Some("Hi.")), world.say("Pay."), world.say("Well?")];
    assert_eq!(reports.map(|report| report.is_reply_outdated), [false, true, false]);
}

#[test]
fn a_conversation_answers_while_an_approval_waits() {
    let mut world = desk("\"large\"");
    world.model([picks("pay", json!({ "to": "ana", "amount": 90 })), says("It waits for a manager."), says("Paid.")]);
    let before = world.start_with(&[], Some("Pay."));
    let after = world.say("Is it done yet?");
    assert_eq!((after.reply.unwrap().as_str(), &after.waiting), ("It waits for a manager.", &before.waiting));
    assert_eq!(world.resume([Answer::Approve]).reply.unwrap(), "Paid.");
    assert_eq!(
        (paid(&world), world.purposes()),
        (vec![json!(90)], ["decide", "reply", "decide"].map(String::from).into())
    );
}
