//! `via agent`.

use belay_engine::Answer;
use belay_engine::log::{Status, WaitKind};
use serde_json::json;

use crate::world::*;

fn nested(limits: &str) -> World {
    let mut world = World::new(&format!(
        r#"agent outer {{
          input topic: string = "rope"
          fact ticket: string
          goal "g" {{ filed: known(ticket) }}
          output {{ ticket: ticket }}
          action delegate(topic: string = topic) -> {{ id: string }} {{ effect write; via agent inner; provides ticket = result.id }}
          limits {{ {limits} }}
        }}
        agent inner {{
          input topic: string
          fact count: int
          fact id: string
          goal "g" {{ filed: known(id) }}
          output {{ id: id }}
          action ask() -> int {{ effect read; via user "How much {{topic}}?"; provides count = result }}
          action file(count: int = count) -> string {{ effect write; via host; provides id = result }}
        }}"#
    ));
    world.gives("file", json!("T-1"));
    world
}

#[test]
fn a_sub_agents_question_reaches_the_user_and_its_output_is_the_result() {
    let mut world = nested("rounds 9");
    assert_eq!(world.start(&[]).waiting.unwrap().prompt, "How much rope?");
    let report = world.answer("3");
    assert_eq!((report.output, report.usage.rounds), (json!({ "ticket": "T-1" }), 3));
}

#[test]
fn the_parents_policies_and_principal_bind_it() {
    let mut world = nested("rounds 9");
    world.principal = Some(json!({ "id": "ana" }));
    world
        .rego(&["package belay.call\nask contains \"much\" if { input.args.count > 2; input.principal.id == \"ana\" }"])
        .start(&[]);
    assert_eq!((world.answer("3").waiting.unwrap().kind, world.sent.len()), (WaitKind::Approval, 0));
    assert_finished(&world.resume([Answer::Approve]));
}

#[test]
fn the_parents_limits_bind_it() {
    let mut world = nested("rounds 2");
    world.start(&[]);
    assert_ended(&world.answer("3"), Status::Failed, "limit of 2 rounds");
    assert!(world.sent.is_empty());
}

#[test]
fn a_crash_inside_it_repeats_no_write() {
    let mut world = nested("rounds 9");
    world.crash_at = Some("file");
    world.start(&[]);
    world.answer("3");
    assert_eq!(world.resume([]).waiting.unwrap().kind, WaitKind::Outcome);
    assert_eq!(world.resume([Answer::Done(Some("T-9".into()))]).output, json!({ "ticket": "T-9" }));
    assert_eq!(world.sent.len(), 1);
}

#[test]
fn a_correction_of_its_argument_starts_it_again() {
    let mut world = nested("rounds 9");
    world.start(&[]);
    assert_eq!(world.correct("topic", "chalk").waiting.unwrap().prompt, "How much chalk?");
}

fn two_writes() -> World {
    let mut world = World::new(
        r#"agent outer {
          input item: string = "rope"
          fact label: string
          goal "g" { sent: known(label) }
          output { label: label }
          action delegate(item: string = item) -> { label: string } { effect write; via agent inner; provides label = result.label }
        }
        agent inner {
          input item: string
          fact box: string
          fact label: string
          goal "g" { sent: known(label) }
          output { label: label }
          action pack(item: string = item) -> string { effect write; via host; provides box = result }
          action post(box: string = box) -> string { effect write; via host; provides label = result }
        }"#,
    );
    world.gives("pack", json!("B")).gives_in_turn("post", [error("closed"), ok(json!("L"))]);
    assert_ended(&world.start(&[]), Status::Interrupted, "already made pack");
    world
}

#[test]
fn one_that_stopped_after_a_write_goes_on_where_it_was() {
    let mut world = two_writes();
    assert_eq!((world.resume([]).output, world.actions()), (json!({ "label": "L" }), vec!["pack", "post", "post"]));
}

#[test]
fn a_person_may_give_the_result_of_one_that_stopped() {
    let mut world = two_writes();
    assert_eq!(world.resume([Answer::Done(Some(r#"{"label": "by hand"}"#.into()))]).output["label"], "by hand");
    assert_eq!(world.actions(), ["pack", "post"]);
}

#[test]
fn one_that_has_written_on_a_corrected_argument_is_reported_as_standing() {
    assert_eq!(two_writes().correct("item", "chalk").standing, [r#"delegate(item: "rope")"#]);
}
