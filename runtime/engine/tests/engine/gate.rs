//! Each stage of the gate within a run, and approvals.

use belay_engine::Answer;
use belay_engine::log::{Status, WaitKind};
use serde_json::json;

use crate::world::*;

fn denying(stage: &str, condition: &str) -> World {
    let mut world = support();
    world.rego(&[&format!(
        "package belay.{stage}\ndeny contains {{\"rule\": \"no\", \"message\": \"Not so\"}} if {{ {condition} }}"
    )]);
    world.model(looks_up()).model([refunds(40)]);
    world
}

#[test]
fn the_start_gate_ends_a_run_before_anything_happens() {
    let mut world = denying("start", r#"not "staff" in input.principal.roles"#);
    assert_ended(&world.start(&[]), Status::Failed, "Not so");
    assert!(world.asked.is_empty() && world.sent.is_empty());
    let mut world = denying("start", r#"not "staff" in input.principal.roles"#);
    world.principal = Some(json!({ "roles": ["staff"] }));
    assert_finished(&world.start(&[]));
}

#[test]
fn an_input_that_comes_late_still_meets_the_start_gate() {
    let mut world = cache_advisor(&[]);
    world.rego(&["package belay.start\ndeny contains \"too much\" if input.inputs.budget > 1000"]).start(&SERVICE[..1]);
    assert_ended(&world.answer("5000"), Status::Failed, "too much");
}

#[test]
fn the_offer_gate_hides_an_action_and_refuses_it_too() {
    let mut world = denying("offer", r#""billing" in input.action.tags"#);
    world.start(&[]);
    assert!(!world.offers()[2].contains("refund"));
    assert_eq!((world.refusals(), world.args_of("refund").len()), (vec!["no"], 0));
}

#[test]
fn the_model_gate_stops_the_model_call() {
    let mut world = denying("model", r#"input.model.purpose == "decide"; input.run.usage.model_calls >= 1"#);
    assert_ended(&world.start(&[]), Status::Interrupted, "the model gate refused");
    assert_eq!(world.asked.len(), 1);
}

#[test]
fn the_call_gate_sees_bound_arguments_facts_trust_and_history() {
    let seen = r#"input.args.order_id == "A-1"; input.facts.order.paid == 300; input.trust.order == "verified"
        input.history[1].action == "get_order"; input.history[1].ok; input.agent.name == "support"; input.now == "2025-01-01T00:00:00Z""#;
    let mut world = denying("call", seen);
    world.start(&[]);
    assert_eq!((world.refusals(), world.args_of("refund").len()), (vec!["no"], 0));
    assert_has(&world.prompt(3), "Not so");
}

#[test]
fn a_result_that_the_gate_refuses_reaches_neither_facts_nor_the_model() {
    let mut world = denying("result", r#"input.result.id == "C-1""#);
    assert!(world.start(&[]).facts.is_empty());
    assert!(!world.prompt(1).contains("A-2"));
}

#[test]
fn the_finish_gate_withholds_success() {
    let report = denying("finish", r#"input.output.refund == "R-1""#).start(&[]);
    assert!(report.status != Status::Finished && report.output.is_null());
}

#[test]
fn a_policy_that_errors_denies() {
    let mut world = support();
    world.rego(&["package belay.call\nlimit := 1 if input.args.amount\nlimit := 2 if input.args.amount\ndeny contains \"x\" if limit > 5"]);
    world.model(looks_up()).model([refunds(40)]).start(&[]);
    assert_eq!((world.refusals(), world.args_of("refund").len()), (vec!["policy_error"], 0));
}

#[test]
fn forced_moves_are_gated_and_a_denial_ends_with_its_revision() {
    let mut world = cache_advisor(&["memcached"]);
    world.rego(&["package belay.call\ndeny contains \"closed\" if input.action.name == \"query_team\""]);
    assert_ended(&world.start(&[SERVICE[0], SERVICE[1], ("sale_qps", "1")]), Status::Interrupted, "closed");
    assert!(!world.actions().contains(&"query_team"));
    assert_finished(&world.rego(&[]).resume([]));
}

const ASK: &str = "package belay.call\nask contains \"sure\" if input.action.effect == \"irreversible\"";

fn awaiting_approval() -> World {
    let mut world = support();
    let waiting = world.rego(&[ASK]).model(looks_up()).model([refunds(40)]).start(&[]).waiting.unwrap();
    assert_eq!(
        (waiting.kind, waiting.args, world.sent.len()),
        (WaitKind::Approval, json!({ "order_id": "A-1", "amount": 40 }), 2)
    );
    world
}

#[test]
fn an_approved_call_is_made_once() {
    let mut world = awaiting_approval();
    assert_eq!(world.resume([]).status, Status::Waiting);
    assert_finished(&world.resume([Answer::Approve]));
    assert!(world.try_resume([Answer::Approve]).is_err());
    assert_eq!(world.args_of("refund").len(), 1);
}

#[test]
fn a_rejected_call_is_not_made_and_other_arguments_are_asked_about_anew() {
    let mut world = awaiting_approval();
    let report = world.model([refunds(40), refunds(30)]).resume([Answer::Reject]);
    assert_eq!((report.waiting.unwrap().args["amount"].clone(), world.args_of("refund").len()), (json!(30), 0));
}

#[test]
fn an_approval_does_not_outrank_a_rule_added_since() {
    let mut world = awaiting_approval();
    world
        .rego(&[ASK, "package belay.call.freeze\ndeny contains \"frozen\" if input.args.amount > 0"])
        .resume([Answer::Approve]);
    assert_eq!((world.refusals(), world.args_of("refund").len()), (vec!["frozen"], 0));
}

#[test]
fn an_approval_that_comes_too_late_is_asked_for_again() {
    let mut world = awaiting_approval();
    world.wait("8d");
    assert_eq!(world.resume([Answer::Approve]).status, Status::Waiting);
    assert!(world.args_of("refund").is_empty());
    assert_finished(&world.resume([Answer::Approve]));
}
