//! Retries, fallbacks, rates, crashes and writes of unknown outcome.

use belay_engine::log::{Status, WaitKind};
use belay_engine::{Answer, Reply};
use belay_ir::time::Duration;
use serde_json::json;

use crate::world::*;

fn reader(clauses: &str, more: &str) -> World {
    World::new(&format!(
        r#"agent a {{
          fact n: int
          goal "g" {{ got: known(n) }}
          action get() -> int {{ effect read; via http s GET "/n"; provides n = result; {clauses} }}
          {more}
        }}"#
    ))
}

fn pauses(world: &World) -> Vec<i64> {
    world.sent.windows(2).map(|pair| pair[1].0.since(pair[0].0).0 / 1_000_000_000).collect()
}

#[test]
fn a_transient_error_is_retried_after_one_two_and_four_seconds_with_one_key() {
    let mut world = reader("", "");
    assert_finished(&world.gives_in_turn("get", [timeout(), http(503, ""), http(429, ""), http(200, "7")]).start(&[]));
    assert_eq!(pauses(&world), [1, 2, 4]);
    assert!(world.sent.iter().all(|(_, call)| call.idempotency_key() == world.sent[0].1.idempotency_key()));
}

#[test]
fn retry_after_is_honoured() {
    let mut world = reader("", "");
    let busy = Reply { retry_after: Some(Duration::seconds(20)), ..http(429, "").unwrap() };
    world.gives_in_turn("get", [Ok(busy), http(200, "7")]).start(&[]);
    assert_eq!(pauses(&world), [20]);
}

#[test]
fn a_server_that_stays_down_opens_the_breaker_and_the_run_resumes_later() {
    let mut world = reader("", "");
    assert_ended(&world.tool("get", |_| http(503, "")).start(&[]), Status::Interrupted, "rests for 30s");
    assert_eq!(world.sent.len(), 4);
    world.wait("31s");
    assert_finished(&world.tool("get", |_| http(200, "7")).resume([]));
}

#[test]
fn a_result_of_the_wrong_type_gives_no_fact_and_names_the_action() {
    for body in ["<html>", "\"seven\"", "7.5", ""] {
        let mut world = reader("", "");
        let report = world.tool("get", move |_| http(200, body)).start(&[]);
        assert_ended(&report, Status::Interrupted, "the result of `get` is not int");
        assert_eq!((report.facts.len(), world.sent.len()), (0, 1));
    }
}

#[test]
fn fails_when_replaces_the_default_test() {
    assert_finished(&reader("fails when result < 0", "").tool("get", |_| http(404, "0")).start(&[]));
    assert!(reader("fails when result < 0", "").tool("get", |_| http(200, "-1")).start(&[]).facts.is_empty());
}

const SPARE: &str = "action spare() -> int { effect read; via host; provides n = result }";

#[test]
fn the_fallback_comes_after_the_retries_and_is_gated() {
    let mut world = reader("retry 1; fallback spare", SPARE);
    assert_finished(&world.tool("get", |_| timeout()).gives("spare", json!(1)).start(&[]));
    assert_eq!(world.actions(), ["get", "get", "spare"]);
    let mut world = reader("fallback spare", SPARE);
    world
        .rego(&["package belay.call\ndeny contains \"no\" if input.action.name == \"spare\""])
        .tool("get", |_| http(404, ""))
        .start(&[]);
    assert_eq!((world.actions(), world.refusals()), (vec!["get"], vec!["no"]));
}

#[test]
fn a_rate_spaces_calls() {
    let mut world = World::new(
        r#"agent a {
          fact seen[id: int]: int
          goal "g" { all_seen: all(known(seen[i]) for i in [1, 2, 3, 4, 5]) }
          action see(id: int = each [1, 2, 3, 4, 5]) -> int { effect read; via host; provides seen[args.id] = result; rate 2 per 10s }
        }"#,
    );
    assert_finished(&world.gives("see", json!(0)).start(&[]));
    assert_eq!(pauses(&world), [0, 10, 0, 10]);
}

#[test]
fn waiting_for_a_person_does_not_count_towards_the_time_limit() {
    let mut world = cache_advisor(&["memcached"]);
    world.start(&SERVICE);
    world.wait("30m");
    assert_finished(&world.answer("60000"));
}

fn refunding() -> World {
    let mut world = support();
    world.model(looks_up()).model([refunds(40)]);
    world
}

#[test]
fn a_write_that_may_have_been_sent_is_never_retried() {
    for outcome in [timeout(), http(500, ""), http(200, "<html>")] {
        let mut world = refunding();
        assert_eq!(world.gives_in_turn("refund", [outcome]).start(&[]).waiting.unwrap().kind, WaitKind::Outcome);
        assert_eq!(world.resume([]).status, Status::Waiting);
        let report = world.resume([Answer::Done(Some(r#"{"id": "R-7"}"#.into()))]);
        assert_eq!((report.output, world.args_of("refund").len()), (json!({ "refund": "R-7" }), 1));
    }
}

#[test]
fn after_a_crash_a_write_waits_for_a_person_and_goes_again_only_on_their_word() {
    let mut world = refunding();
    world.crash_at = Some("refund");
    assert_eq!(world.start(&[]).status, Status::Running);
    assert_eq!(world.resume([]).waiting.unwrap().kind, WaitKind::Outcome);
    assert_finished(&world.resume([Answer::NotDone]));
    assert_eq!(world.sent[2].1.idempotency_key(), world.sent[3].1.idempotency_key());
}

#[test]
fn a_write_that_happened_without_a_result_is_not_made_again() {
    let mut world = refunding();
    world.tool("refund", |_| timeout()).model([refunds(41)]).start(&[]);
    assert_ne!(world.resume([Answer::Done(None)]).status, Status::Finished);
    assert_eq!(world.args_of("refund").len(), 1);
}

#[test]
fn after_a_crash_a_read_is_simply_made_again() {
    let mut world = refunding();
    world.crash_at = Some("get_order");
    world.start(&[]);
    assert_finished(&world.resume([]));
    assert_eq!(world.actions(), ["find_customer", "get_order", "get_order", "refund"]);
}

#[test]
fn a_busy_model_is_asked_again_and_a_broken_one_is_a_handoff() {
    assert_finished(&support().model_fails(true).model(looks_up()).model([refunds(1)]).start(&[]));
    assert_ended(&support().model_fails(false).model(looks_up()).start(&[]), Status::Interrupted, "overloaded");
}
