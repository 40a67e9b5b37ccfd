//! What a user's correction does to writes that are made, under way or about to be undone.

use belay_engine::Answer;
use belay_engine::log::WaitKind;
use serde_json::json;

use crate::world::*;

fn payer(effect: &str, more: &str) -> World {
    let mut world = World::new(&format!(
        r#"agent a {{
          input budget: int = 100
          fact price: int {{ correctable }}
          fact receipt: string
          goal "g" {{ paid: known(receipt) }}
          action pay(tens: int = ceil(price / 10)) -> string {{ effect {effect}; via host; provides receipt = result }}
          action unpay(id: string) {{ effect write; via host }}
          {more}
        }}"#
    ));
    world.gives("pay", json!("R")).gives("unpay", json!(null));
    world
}

const UNDO: &str = "write; undo unpay(id: result)";
const PRICE: [(&str, &str); 1] = [("price", "15")];

fn paid(world: &World) -> Vec<i64> {
    world.args_of("pay").iter().map(|args| args["tens"].as_i64().unwrap()).collect()
}

#[test]
fn a_write_on_a_corrected_fact_is_redone_only_if_it_would_differ() {
    let mut world = payer(UNDO, "");
    world.start(&PRICE);
    assert_finished(&world.correct("price", "18"));
    assert_eq!(world.actions(), ["pay"]);
    assert_finished(&world.correct("price", "25"));
    assert_eq!(world.actions(), ["pay", "unpay", "pay"]);
}

#[test]
fn a_write_without_an_undo_stands_until_the_correction_is_taken_back() {
    let mut world = payer("write", "");
    world.start(&PRICE);
    assert_eq!(world.correct("price", "25").standing, ["pay(tens: 2)"]);
    assert_eq!((world.correct("price", "15").standing.len(), world.actions()), (0, vec!["pay"]));
}

#[test]
fn a_write_of_unknown_outcome_follows_a_correction_whichever_way_it_went() {
    let outcomes =
        [(Answer::NotDone, vec!["pay", "pay"]), (Answer::Done(Some("R".into())), vec!["pay", "unpay", "pay"])];
    for (outcome, actions) in outcomes {
        let mut world = payer(UNDO, "");
        world.gives_in_turn("pay", [timeout(), ok(json!("R"))]).start(&PRICE);
        assert_eq!(world.correct("price", "25").waiting.unwrap().kind, WaitKind::Outcome);
        assert_finished(&world.resume([outcome]));
        assert_eq!((world.actions(), paid(&world)), (actions, vec![2, 3]));
    }
}

#[test]
fn an_idempotent_write_that_a_crash_cut_short_is_settled_and_then_undone() {
    let mut world = payer("write idempotent; undo unpay(id: result)", "");
    world.crash_at = Some("pay");
    world.start(&PRICE);
    assert_finished(&world.correct("price", "25"));
    assert_eq!((world.actions(), paid(&world)), (vec!["pay", "pay", "unpay", "pay"], vec![2, 2, 3]));
}

#[test]
fn a_person_is_asked_when_a_correction_forbids_sending_it_again() {
    let mut world = payer("write idempotent", r#"hard cap "c" on pay: args.tens * 10 <= budget"#);
    world.crash_at = Some("pay");
    world.start(&PRICE);
    assert_eq!(world.correct("budget", "5").waiting.unwrap().kind, WaitKind::Outcome);
    assert_eq!(world.resume([Answer::Done(Some("R".into()))]).standing, ["pay(tens: 2)"]);
}

#[test]
fn an_undo_that_awaits_approval_is_dropped_when_the_correction_is_taken_back() {
    let mut world = payer(UNDO, "");
    world.rego(&["package belay.call\nask contains \"sure\" if input.action.name == \"unpay\""]).start(&PRICE);
    assert_eq!(world.correct("price", "25").waiting.unwrap().kind, WaitKind::Approval);
    assert_finished(&world.correct("price", "15"));
    assert_eq!(world.actions(), ["pay"]);
}

#[test]
fn a_write_is_reviewed_when_what_let_it_through_is_corrected() {
    for guard in
        [r#"hard cap "c" on pay: args.tens * 10 <= budget"#, "checkpoint c before pay { cap: price <= budget }"]
    {
        let mut world = payer("write", guard);
        world.start(&PRICE);
        assert!(world.correct("budget", "50").standing.is_empty());
        assert_eq!(world.correct("budget", "5").standing, ["pay(tens: 2)"]);
    }
}

#[test]
fn an_item_that_leaves_its_list_has_its_write_undone_and_no_other() {
    for list in ["items", "keys(cost)"] {
        let mut world = World::new(&format!(
            r#"agent a {{
              input items: [string]
              fact cost[item: string]: int
              fact order[item: string]: string
              goal "g" {{ all_ordered: all(known(cost[item]) and known(order[item]) for item in items) }}
              action quote(item: string = each items) -> int {{ effect read; via host; provides cost[args.item] = result }}
              action buy(item: string = each {list}, cost: int = cost[args.item]) -> string {{
                effect write; via host; provides order[args.item] = result; undo cancel(id: result)
              }}
              action cancel(id: string) {{ effect write; via host }}
            }}"#
        ));
        world.gives("quote", json!(5)).tool("buy", |args| ok(args["item"].clone())).gives("cancel", json!(null));
        world.start(&[("items", r#"["rope", "chalk"]"#)]);
        assert_finished(&world.correct("items", r#"["rope"]"#));
        assert_eq!((world.args_of("cancel"), world.args_of("buy").len()), (vec![json!({ "id": "chalk" })], 2));
    }
}

fn teller(effect: &str) -> World {
    let mut world = World::new(&format!(
        r#"agent a {{
          fact receipt: string
          goal "g" {{ paid: known(receipt) }}
          action pay(amount: number) -> string {{ effect {effect}; via http bank POST "/pay"; provides receipt = result; retry 1; fallback post }}
          action post(amount: number) -> string {{ effect write; via host; provides receipt = result }}
        }}"#
    ));
    world.gives("pay", json!("R")).gives("post", json!("P"));
    world
}

fn pays(amount: &str) -> belay_engine::model::ModelReply {
    calls([("pay", format!("{{\"amount\": {amount}}}"))])
}

#[test]
fn a_refused_finish_does_not_bring_a_second_payment() {
    let mut world = teller("irreversible");
    world.rego(&["package belay.finish\ndeny contains \"no\" if true"]).model(["1", "2", "3"].map(pays)).start(&[]);
    assert_eq!(world.actions(), ["pay"]);
}

#[test]
fn a_write_that_may_have_happened_gets_no_fallback() {
    for (effect, reply, sent) in [("write idempotent", timeout(), 2), ("write", http(303, ""), 1)] {
        let mut world = teller(effect);
        let waiting = world.gives_in_turn("pay", [reply]).model([pays("1")]).start(&[]).waiting.unwrap();
        assert_eq!(
            (waiting.kind, waiting.expects.as_deref(), world.actions()),
            (WaitKind::Outcome, Some("string"), vec!["pay"; sent])
        );
    }
}

#[test]
fn a_person_may_give_the_fact_of_a_write_whose_result_is_lost() {
    let mut world = payer("write", "");
    world.gives_in_turn("pay", [timeout()]).start(&PRICE);
    assert!(world.try_resume([Answer::Correct("receipt".into(), "R".into())]).is_err());
    world.resume([Answer::Done(None)]);
    assert_finished(&world.correct("receipt", "R"));
    assert_eq!(world.actions(), ["pay"]);
}

#[test]
fn a_long_number_is_sent_digit_for_digit() {
    for amount in ["12345678901234567.89", "12345678901234567890123", "1234567890123456789"] {
        let mut world = teller("write");
        world.model([pays(amount)]).start(&[]);
        assert_eq!(world.sent[0].1.args().to_string(), format!(r#"{{"amount":{amount}}}"#));
    }
}

#[test]
fn a_server_that_says_to_come_back_later_is_left_alone_until_then() {
    let mut world = World::new(
        r#"agent a {
          fact n: int
          goal "g" { read: known(n) }
          action read() -> int { effect read; via http s GET "/n"; provides n = result }
        }"#,
    );
    let later =
        http(429, "").map(|reply| belay_engine::Reply { retry_after: belay_ir::time::Duration::parse("1h"), ..reply });
    let report = world.gives_in_turn("read", [later]).start(&[]);
    assert_ended(&report, belay_engine::log::Status::Interrupted, "rests for 1h");
    assert_eq!(world.sent.len(), 1);
}

#[test]
fn what_may_have_happened_outlasts_any_later_attempt() {
    for later in [http(409, "in use"), http(401, "no"), http(503, "down"), http(429, "later")] {
        let mut world = teller("write idempotent");
        let report = world.gives_in_turn("pay", [timeout(), later]).model([pays("1"), pays("1")]).start(&[]);
        assert_eq!((report.unknown, world.actions()), (vec!["pay(amount: 1)".to_owned()], vec!["pay"; 2]));
    }
}

#[test]
fn a_lost_write_stays_unknown_when_its_retry_is_denied() {
    let mut world = teller("write idempotent");
    world.crash_at = Some("pay");
    world.model([pays("1")]).start(&[]);
    let report =
        world.rego(&["package belay.call\ndeny contains \"frozen\" if input.action.name == \"pay\""]).resume([]);
    assert_eq!(
        (report.waiting.unwrap().kind, report.unknown.len(), world.actions()),
        (WaitKind::Outcome, 1, vec!["pay"])
    );
}

fn ledger(effect: &str, clause: &str) -> World {
    let mut world = World::new(&format!(
        r#"agent a {{
          action pay(to: string, prose memo: string?) {{ effect {effect}; via http bank POST "/pay"; {clause} }}
          action wire(to: string, prose memo: string?) {{ effect write; via host }}
        }}"#
    ));
    world.gives("pay", json!({})).gives("wire", json!({}));
    world
}

fn pay_each(world: &mut World, all: &[serde_json::Value]) -> belay_engine::report::Report {
    world.model(all.iter().map(|args| picks("pay", args.clone()))).model([says("ok")]).start_with(&[], Some("Pay"))
}

#[test]
fn fails_when_cannot_turn_a_500_into_a_receipt() {
    let mut world = ledger("write", "fails when status == 402");
    let report = pay_each(world.gives_in_turn("pay", [http(500, "{}")]), &[json!({ "to": "ana" })]);
    assert_eq!(report.waiting.unwrap().kind, WaitKind::Outcome);
}

#[test]
fn case_spacing_and_prose_do_not_make_another_write() {
    let mut world = ledger("irreversible", "");
    let same = [json!({ "to": "Ana Li" }), json!({ "to": "ana  li " }), json!({ "to": "Ana Li", "memo": "again" })];
    pay_each(&mut world, &same);
    assert_eq!((world.actions(), world.refusals()), (vec!["pay"], vec!["repeated"; 2]));
}

#[test]
fn a_fallback_counts_as_the_write_that_it_stood_in_for() {
    let mut world = ledger("write", "fallback wire");
    pay_each(
        world.gives_in_turn("pay", [http(404, "no"), ok(json!({}))]),
        &[json!({ "to": "a" }), json!({ "to": "a" })],
    );
    assert_eq!((world.actions(), world.refusals()), (vec!["pay", "wire"], vec!["repeated"]));
}

#[test]
fn the_user_is_asked_before_an_idempotent_write_is_made_again_after_another() {
    let mut world = ledger("write idempotent", "");
    let waiting = pay_each(&mut world, &["a", "b", "a"].map(|to| json!({ "to": to }))).waiting.unwrap();
    assert_eq!((waiting.of.as_deref(), world.sent.len()), (Some("user"), 2));
    world.resume([Answer::Approve]);
    assert_eq!(world.sent.len(), 3);
}
