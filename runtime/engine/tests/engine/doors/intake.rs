//! Intake. What a tool or a model says gets no further than the screen lets it.

use belay_engine::log::{Event, Status, WaitKind};
use belay_engine::report::Report;
use belay_engine::{Answer, Reply};
use fastrand::Rng;
use serde_json::json;

use super::{Seen, one_of};
use crate::world::*;

#[test]
fn nothing_that_the_result_gate_would_refuse_reaches_a_model_or_a_fact() {
    let screen = "package belay.result\ndeny contains \"private\" if contains(json.marshal(input.result), \"PRIVATE\")";
    let mut seen = Seen::default();
    for provided in ["raw", "stderr", r#""{result.size}""#] {
        let program = compile(&format!(
            "agent a {{ fact note: string; action read(id: int) -> {{ size: int }} {{ effect read; via host; provides note = {provided} }} }}"
        ));
        for seed in 0..30 {
            let (mut rng, mut world) = (Rng::with_seed(seed), World::of(program.clone()));
            let word = one_of(&mut rng, &["PRIVATE", "PRIVATE", "public"]);
            let bodies = [json!({ "size": word }), json!({ "size": 1, "more": [word] }), json!({ word: 1, "size": 1 })];
            let raw = if rng.u32(..5) > 0 { one_of(&mut rng, &bodies).to_string() } else { format!("no {word}") };
            let stderr = one_of(&mut rng, &["", word]).into();
            let reply = Reply { raw, stderr, failed: rng.u32(..4) == 0, ..Reply::default() };
            world.rego(&[screen]).gives_in_turn("read", [Ok(reply)]);
            let report = world.model([picks("read", json!({ "id": 1 })), says("ok")]).start_with(&[], Some("Read it"));
            let shown = format!("{} {:?}", world.prompt(1), report.facts);
            assert!(!shown.contains("PRIVATE"), "seed {seed} with {provided}: {shown}");
            seen.note(shown.contains("public"));
        }
    }
    seen.assert_each(&["true", "false"]);
}

fn painter() -> World {
    let mut world = World::new(
        r#"agent a {
          input budget: int
          fact coats: int { correctable }
          fact colour: int
          goal "Paint" { chosen: known(colour) and coats > 0; never: budget < 0 }
          action ask() -> int { effect read; via user "Which colour, by number?"; provides colour = result }
        }"#,
    );
    world.model([]).start(&[("budget", "100"), ("coats", "1")]);
    world
}

#[track_caller]
fn assert_asks_to_confirm(report: &Report, words: &str) {
    let waiting = report.waiting.as_ref().unwrap();
    assert_eq!((waiting.kind, waiting.of.as_deref()), (WaitKind::Approval, Some("user")), "{waiting:?}");
    assert_has(&waiting.prompt, words);
}

#[test]
fn a_value_that_is_not_in_the_users_words_is_taken_only_if_they_confirm_it() {
    let taken = |report: &Report| format!("{:?} {:?}", report.inputs, report.facts).contains("999");
    for (kind, name) in [("input", "budget"), ("fact", "coats"), ("answer", "")] {
        for answer in [Answer::Approve, Answer::Reject] {
            let mut world = painter();
            let asked = world.model([reads(kind, [name, "", "999"], "blue please")]).say("blue please");
            assert_asks_to_confirm(&asked, "999");
            assert!(!taken(&asked), "{kind}");
            assert_eq!(taken(&world.resume([answer.clone()])), answer == Answer::Approve, "{kind}");
        }
        assert!(taken(&painter().model([reads(kind, [name, "", "999"], "make it 999")]).say("make it 999")), "{kind}");
    }
}

#[test]
fn a_model_cannot_lift_a_constraint_on_words_that_do_not_name_it() {
    let mut world = painter();
    world.resume([Answer::Constrain("coats <= 2".into())]);
    let asked = world.model([reads("lift", ["user_1", "", ""], "blue please")]).say("blue please");
    assert_asks_to_confirm(&asked, "coats <= 2");
    assert_eq!((asked.constraints.len(), world.resume([Answer::Approve]).constraints.len()), (1, 0));
}

#[test]
fn a_refusal_does_not_erase_a_remembered_total() {
    let program = compile(
        r#"agent a {
          fact spent: number
          memory { remember spent per principal for 24h }
          let so_far = spent if known(spent) else 0
          hard cap "At most 200 a day" on refund: so_far + args.amount <= 200
          action refund(amount: number) { effect write; via host; provides verified spent = so_far + args.amount }
        }"#,
    );
    let (mut memories, mut paid) = (Vec::new(), 0);
    for _ in 0..4 {
        let mut world = World::of(program.clone());
        world.memories = memories.clone();
        world.gives("refund", json!(null)).model([refunds(120), says("ok")]);
        assert_eq!(world.start_with(&[], Some("Refund 120")).status, Status::Waiting);
        paid += world.sent.len();
        for event in world.events() {
            if let Event::Remembered { facts, forgotten } = event {
                memories.retain(|kept: &belay_engine::log::Memory| !forgotten.contains(&kept.fact));
                memories.extend(facts.clone());
            }
        }
    }
    assert_eq!(paid, 1);
}
