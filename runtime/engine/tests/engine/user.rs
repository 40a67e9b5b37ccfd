//! The user in the middle of a run, and after it.

use belay_engine::Answer;
use belay_engine::log::{ChangeKind, Event, Status};
use belay_engine::report::Trust;
use serde_json::json;

use crate::world::*;

const ALL: [&str; 3] = ["redis_cluster", "redis_single", "redis_sentinel"];
const KNOWN: [(&str, &str); 3] = [SERVICE[0], SERVICE[1], ("sale_qps", "150000")];

fn chooses(cache: &str) -> belay_engine::model::ModelReply {
    picks("choose", json!({ "cache": cache }))
}

#[test]
fn a_corrected_fact_redoes_only_what_rested_on_it() {
    let mut world = cache_advisor(&ALL[1..]);
    let before = world.start(&KNOWN);
    let after = world.correct("sale_qps", "220000");
    assert_eq!((&before.output["nodes"], &after.output["nodes"]), (&json!(3), &json!(4)));
    assert_eq!((after.usage.action_calls - before.usage.action_calls, world.sent.len()), (1, 3));
    assert_eq!(after.soft_misses, ["small"]);
}

#[test]
fn a_correction_that_breaks_the_choice_reopens_the_search() {
    let mut world = cache_advisor(&ALL[1..]);
    assert_eq!(world.start(&[SERVICE[0], SERVICE[1], ("sale_qps", "60000")]).output["cache"], "redis_single");
    assert_eq!(world.correct("sale_qps", "150000").output["cache"], "redis_sentinel");
    assert_ended(
        &world.correct("sale_qps", "9000000"),
        Status::Interrupted,
        "No cache that the team can run holds the peak",
    );
    assert_finished(&world.correct("sale_qps", "100000"));
}

#[test]
fn a_constraint_in_either_language_is_enforced_and_replans_locally() {
    for (message, quote) in [
        ("150000, and don't recommend Redis Cluster", "don't recommend Redis Cluster"),
        ("大促大概 150000，另外不要推荐 Redis Cluster。", "不要推荐 Redis Cluster"),
    ] {
        let mut world = cache_advisor(&ALL);
        let changes = json!({ "changes": [
            { "kind": "constraint", "name": "choice", "op": "!=", "value": "redis_cluster", "quote": quote },
            { "kind": "answer", "value": "150000", "quote": "150000" },
        ] });
        world.model([says(changes), chooses("redis_cluster"), chooses("redis_sentinel")]).start(&SERVICE);
        let report = world.say(message);
        assert_eq!((&report.output["cache"], world.refusals()), (&json!("redis_sentinel"), vec!["user_1"]));
        assert_eq!(report.constraints["user_1"], "choice != \"redis_cluster\"");
        assert_eq!(
            (&*report.corrections[0].correction, report.corrections.len(), world.sent.len()),
            ("replan local", 1, 3)
        );
        assert_has(&world.prompt(1), quote);
    }
}

#[test]
fn a_constraint_against_the_standing_choice_takes_back_only_that() {
    let mut world = cache_advisor(&ALL);
    assert_eq!(world.model([chooses("redis_cluster")]).start(&KNOWN).output["cache"], "redis_cluster");
    world.model([
        reads("constraint", ["choice", "!=", "redis_cluster"], "不要推荐 Redis Cluster"),
        chooses("redis_sentinel"),
    ]);
    let report = world.say("不要推荐 Redis Cluster");
    let correction = &report.corrections[0];
    let steps: Vec<_> = correction.steps.iter().map(|step| (&*step.step, step.change)).collect();
    assert_eq!(steps, [("survey", ChangeKind::Kept), ("ask", ChangeKind::Kept), ("evaluate", ChangeKind::Modified)]);
    assert_eq!(
        (&correction.redone, &report.output["cache"], world.sent.len()),
        (&vec!["choice".to_owned(), "sizing".into()], &json!("redis_sentinel"), 3)
    );
}

#[test]
fn the_same_constraint_works_without_a_model_and_can_be_lifted() {
    let mut world = cache_advisor(&["redis_cluster"]);
    world.start(&KNOWN);
    assert_has(&world.try_resume([Answer::Constrain("choice != redis_clustr".into())]).unwrap_err(), "redis_cluster");
    assert_eq!(world.resume([Answer::Constrain("choice != redis_cluster".into())]).status, Status::Interrupted);
    assert_has(&world.try_resume([Answer::Unconstrain("runnable".into())]).unwrap_err(), "no other can be lifted");
    assert_finished(&world.resume([Answer::Unconstrain("user_1".into())]));
}

#[test]
fn a_quote_that_the_user_never_wrote_changes_nothing() {
    for (kind, change) in [
        ("constraint", ["choice", "!=", "redis_cluster"]),
        ("input", ["budget", "", "1"]),
        ("fact", ["sale_qps", "", "1"]),
    ] {
        let mut world = cache_advisor(&ALL);
        let before = world.model([chooses("redis_cluster"), reads(kind, change, "change it")]).start(&KNOWN);
        let after = world.say("Thanks!");
        assert_eq!(
            (after.status, after.output, after.inputs, after.facts),
            (Status::Finished, before.output, before.inputs, before.facts)
        );
        assert!(after.constraints.is_empty());
        assert!(
            world
                .events()
                .any(|event| matches!(event, Event::MessageSorted { refused } if refused[0].contains("never wrote")))
        );
    }
}

#[test]
fn a_constraint_in_words_is_judged_before_finishing() {
    let score = |score: f64| says(json!({ "score": score, "reason": "" }));
    let mut world = cache_advisor(&ALL);
    world
        .model([chooses("redis_cluster"), reads("constraint", ["", "", ""], "nothing fancy"), score(0.1)])
        .start(&KNOWN);
    world.model([chooses("redis_sentinel"), score(0.9)]);
    assert_eq!(world.say("nothing fancy please").output["cache"], "redis_sentinel", "{:?}", world.purposes());
}

#[test]
fn a_corrected_input_changes_the_goal() {
    let mut world = cache_advisor(&ALL);
    world.start(&KNOWN);
    let report = world.correct("budget", "500");
    assert_eq!(
        (&*report.corrections[0].event, &report.output["cache"]),
        ("goal_changed(budget)", &json!("redis_sentinel"))
    );
}

#[test]
fn a_user_cannot_set_what_an_order_cost() {
    let mut world = support();
    world.model(looks_up()).model([says("Anything else?")]).start(&[]);
    world.model([picks("get_order", json!({ "id": "A-1" })), refunds(5000)]);
    let report = world.correct("order", r#"{"id": "A-1", "status": "delivered", "paid": 5000}"#);
    assert_eq!((&report.facts["order"].value["paid"], report.facts["order"].trust), (&json!(300), Trust::Verified));
    assert_eq!((world.args_of("get_order").len(), world.refusals()), (2, vec!["refund_cap"]));
}

#[test]
fn an_input_is_taken_from_the_message_only_with_a_quote() {
    let mut world = cache_advisor(&ALL);
    let changes = json!({ "changes": [
        { "kind": "input", "name": "service", "value": "orders", "quote": "orders" },
        { "kind": "input", "name": "budget", "value": "900", "quote": "900 a month" },
    ] });
    let report = world.model([says(changes)]).start_with(&[], Some("A cache for orders, please"));
    assert_eq!(report.inputs.into_iter().collect::<Vec<_>>(), [("service".into(), json!("orders"))]);
    assert_has(&report.waiting.unwrap().prompt, "`budget`");
}

#[test]
fn a_reply_that_was_being_written_when_the_user_spoke_again_is_not_used() {
    let mut world = World::new("agent chat { action pay() { effect write; via host } }");
    world.interjection = Some(Answer::Message("No, wait".into()));
    let report = world.model([picks("pay", json!({})), says("I have not paid")]).start_with(&[], Some("Pay"));
    assert_eq!((world.actions(), report.reply.as_deref()), (vec![], Some("I have not paid")));
    assert_has(&world.prompt(1), "No, wait");
}
