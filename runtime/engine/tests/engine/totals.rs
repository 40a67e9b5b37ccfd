//! Ledgers and caps, as far as one run shows them. `cli/tests/cli/durable/totals.rs` has many runs on a store.

use belay_engine::Answer;
use belay_engine::log::Status;
use belay_engine::model::ModelReply;
use serde_json::json;

use crate::world::*;

fn desk(ledger: &str, effect: &str) -> World {
    let mut world = World::new(&format!(
        r#"agent a {{
          ledger refunded: {ledger}
          hard daily "Already {{refunded}}" on refund: refunded + args.amount <= 200
          action refund(to: string, amount: number) {{ tags #money; effect {effect}; via http s POST "/r" }}
        }}"#
    ));
    world.gives("refund", json!({}));
    world
}

const DAILY: &str = "sum args.amount on refund per args.to over 24h";

fn refund(to: &str, amount: f64) -> ModelReply {
    picks("refund", json!({ "to": to, "amount": amount }))
}

fn amounts(world: &World) -> Vec<f64> {
    world.args_of("refund").iter().map(|args| args["amount"].as_f64().unwrap()).collect()
}

#[test]
fn a_ledger_has_a_total_for_each_key_however_it_is_spelt_and_nothing_lowers_it() {
    let mut world = desk(DAILY, "irreversible");
    world.model([refund("ana", 150.0), refund(" ANA", 51.0), refund("ana", -9.0), refund("bo", 60.0)]);
    world.model([refund("ana", 50.0), says("Done.")]).start_with(&[], Some("Go."));
    assert_eq!((amounts(&world), world.refusals()), (vec![150.0, 60.0, 50.0], vec!["daily", "refunded"]));
    assert_has(&world.prompt(2), "Already 150");
}

#[test]
fn a_window_rolls_or_follows_its_zones_calendar() {
    for (over, later, fits) in [
        ("24h", "23h", false),
        ("24h", "25h", true),
        (r#"day in "Asia/Shanghai""#, "15h", false),
        (r#"day in "Asia/Shanghai""#, "16h", true),
        (r#"month in "UTC""#, "30d", false),
        (r#"month in "UTC""#, "31d", true),
    ] {
        let mut world = desk(&format!("sum args.amount on #money over {over}"), "irreversible");
        world.model([refund("ana", 150.0), says("Done."), refund("bo", 100.0), says("Done.")]);
        world.start_with(&[], Some("Go."));
        world.wait(later);
        world.say("Again.");
        assert_eq!(world.sent.len(), 1 + usize::from(fits), "{over} {later}");
    }
}

#[test]
fn a_write_counts_unless_it_is_known_not_to_have_happened_and_never_against_itself() {
    for (effect, replies, answers, sent) in [
        ("irreversible", vec![http(400, "no"), ok(json!({}))], vec![], vec![150.0, 100.0]),
        ("irreversible", vec![timeout()], vec![Answer::Done(None)], vec![150.0]),
        ("irreversible", vec![timeout(), ok(json!({}))], vec![Answer::NotDone], vec![150.0, 150.0]),
        ("write idempotent", vec![timeout(), timeout(), ok(json!({}))], vec![], vec![150.0; 3]),
    ] {
        let mut world = desk(DAILY, effect);
        world.gives_in_turn("refund", replies).model([refund("ana", 150.0), refund("ana", 100.0), says("Done.")]);
        let mut report = world.start_with(&[], Some("Go."));
        if !answers.is_empty() {
            report = world.resume(answers);
        }
        assert_eq!((amounts(&world), report.reply.as_deref()), (sent, Some("Done.")));
    }
}

#[test]
fn an_undone_write_is_released_and_a_kept_one_is_not_held_against_itself() {
    for (correction, sent) in [(("to", "bo"), vec!["pay", "unpay", "pay"]), (("floor", "2"), vec!["pay"])] {
        let mut world = World::new(
            r#"agent a {
              input to: string
              input floor: int = 1
              fact receipt: json
              ledger payments: count on pay over 1h
              goal "g" { done: known(receipt) }
              hard once on pay: payments < 1 and floor < 5
              action pay(to: string = to) { effect write; via host; provides receipt = result; undo unpay() }
              action unpay() { effect write; via host }
            }"#,
        );
        world.gives("pay", json!(1)).gives("unpay", json!(1)).model([picks("pay", json!({})), picks("pay", json!({}))]);
        assert_finished(&world.start(&[("to", "ana")]));
        assert_finished(&world.correct(correction.0, correction.1));
        assert_eq!(world.actions(), sent);
    }
}

#[test]
fn a_run_gets_the_fact_that_a_key_is_made_from_and_rego_reads_the_total() {
    let mut world = World::new(
        r#"agent a {
          fact customer: string
          ledger paid: sum args.amount on pay per customer over 1h
          goal "g" { done: called(pay) == 3 }
          action find() -> string { effect read; via host; provides customer = result }
          action pay(amount: int = 60) { effect write; via host }
        }"#,
    );
    world.rego(&["package belay.call\ndeny contains \"over\" if input.ledgers.paid + input.args.amount > 150"]);
    world.gives("find", json!("ana")).gives("pay", json!(1)).model([]).responder =
        Some(Box::new(|_| picks("pay", json!({}))));
    assert_eq!(world.start(&[]).status, Status::Interrupted);
    assert_eq!((world.actions()[0], world.args_of("pay").len(), world.refusals()[0]), ("find", 2, "over"));
}

#[test]
fn a_sub_agent_is_held_to_its_callers_ledger_and_the_rules_on_it() {
    let over = "package belay.call\ndeny contains \"over\" if {\n\tinput.action.name != \"settle\"\n\
                \tinput.ledgers.paid + input.args.amount > 200\n}";
    let daily = "hard daily on pay: paid + args.amount <= 200";
    for (on, own, rule, rego) in
        [("pay", "pay", daily, None), ("#money", "wire", daily, None), ("pay", "pay", "", Some(over))]
    {
        let mut world = World::new(&format!(
            r#"agent boss {{
              ledger paid: sum args.amount on {on} per principal.id over 24h
              {rule}
              action settle(bill: string) -> json {{ effect irreversible; via agent clerk }}
              action pay(bill: string, amount: int) {{ tags #money; effect irreversible; via host }}
            }}
            agent clerk {{
              input bill: string
              goal "g" {{ done: called({own}) == 1 }}
              action {own}(bill: string = bill, amount: int = 100) {{ tags #money; effect irreversible; via host }}
            }}"#
        ));
        if let Some(rego) = rego {
            world.rego(&[rego]);
        }
        let (settle, pays) = (|bill: &str| picks("settle", json!({ "bill": bill })), || picks(own, json!({})));
        world.gives("pay", json!(1)).gives("wire", json!(1));
        world.model([picks("pay", json!({ "bill": "own", "amount": 50 })), settle("a"), pays(), settle("b"), pays()]);
        world.responder = Some(Box::new(|_| says("Done.")));
        world.start_with(&[], Some("Go."));
        assert_eq!(world.sent.len(), 2, "{on} {rule}");
    }
}

#[test]
fn a_runs_caps_cover_its_sub_agents_and_their_models() {
    let source = r#"
        agent boss {
          action settle(bill: string) -> json { effect irreversible; via agent clerk }
          action pay(bill: string, amount: int) { effect irreversible; via host }
        }
        agent clerk {
          input bill: string
          goal "g" { done: called(pay) == 1 }
          action pay(bill: string = bill, amount: int = 100) { effect irreversible; via host }
        }"#;
    let run = |caps| {
        let mut world = World::new(source);
        let (settle, pays) = (|bill: &str| picks("settle", json!({ "bill": bill })), || picks("pay", json!({})));
        world.ready_made("caps", caps).gives("pay", json!(1));
        world.model([picks("pay", json!({ "bill": "own", "amount": 50 })), settle("a"), pays(), settle("b"), pays()]);
        world.model([picks("pay", json!({ "bill": "own", "amount": 51 })), says("Done.")]);
        (world.start_with(&[], Some("Go.")), world.sent.len())
    };
    assert_eq!(run(json!({ "spend": { "pay": { "argument": "amount", "most": 200 } } })).1, 2);
    assert_eq!(run(json!({ "calls": { "pay": 2 } })).1, 2);
    let (report, sent) = run(json!({ "tokens": 30 }));
    assert_ended(&report, Status::Interrupted, "cap of 30 on tokens");
    assert_eq!(sent, 2);
}

#[test]
fn order_can_ask_for_the_same_argument() {
    let mut world = World::new(
        "agent a {\naction look(id: string) { effect read; via host }\naction refund(order: string) { effect write; via host }\n}",
    );
    world.ready_made("order", json!({ "refund": [{ "action": "look", "same": "order", "as": "id" }] }));
    world.tool("look", |args| if args["id"] == "A" { ok(json!(1)) } else { error("none") }).gives("refund", json!(1));
    let (look, refund) = (|id| picks("look", json!({ "id": id })), |id| picks("refund", json!({ "order": id })));
    world
        .model([refund("A"), look("A"), look("B"), refund("B"), refund("A"), says("Done.")])
        .start_with(&[], Some("Go."));
    assert_eq!((world.args_of("refund"), world.refusals()), (vec![json!({ "order": "A" })], vec!["out_of_order"; 2]));
}
