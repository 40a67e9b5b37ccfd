//! The window of recent rounds, and what is remembered from run to run.

use belay_engine::log::{Event, Memory};
use belay_engine::model::ModelError;
use belay_engine::report::Trust;
use belay_engine::{Answer, Route};
use serde_json::json;

use crate::world::*;

fn reader(more: &str) -> World {
    let mut world = World::new(&format!(
        r#"agent reader {{
          fact last: int
          goal "Read the book" {{ done: last >= 1499 }}
          hard short "Never go past the appendix": last < 2000
          action read(page: int) -> string {{ effect read; via host; provides last = args.page }}
          limits {{ rounds 600 }}
          {more}
        }}"#
    ));
    world.tool("read", |args| ok(json!(format!("Page {} says {}", args["page"], "words ".repeat(100)))));
    world
}

fn pages(range: std::ops::Range<usize>) -> impl Iterator<Item = belay_engine::model::ModelReply> {
    range.map(|page| picks("read", json!({ "page": page })))
}

#[test]
fn in_500_rounds_the_prompt_stops_growing_and_keeps_what_round_1_required() {
    for (setting, window) in [("memory { window 12 rounds }", 12), ("", 48)] {
        let mut world = reader(setting);
        assert_finished(&world.model(pages(1000..1500)).start_with(&[], Some("不要读第七章")));
        let largest = |rounds: std::ops::Range<usize>| rounds.map(|round| world.prompt(round).len()).max().unwrap();
        assert_eq!((world.asked.len(), largest(400..500)), (500, largest(150..250)));
        let last = world.prompt(499);
        ["不要读第七章", "Never go past the appendix", &format!("Page {}", 1499 - window)]
            .iter()
            .for_each(|kept| assert_has(&last, kept));
        assert!(!last.contains(&format!("Page {}", 1498 - window * 3 / 2)));
    }
}

#[test]
fn a_long_talk_keeps_the_users_first_words_and_their_latest() {
    let mut world = World::new("agent chat { memory { window 4 rounds } }");
    world.model((0..301).map(|_| says("Yes"))).start_with(&[], Some("Never write to my boss"));
    (100..400).for_each(|turn| drop(world.say(&format!("This is message {turn}, of the usual length"))));
    ["Never write to my boss", "message 380", "message 399"]
        .iter()
        .for_each(|kept| assert_has(&world.prompt(300), kept));
    assert_eq!(world.prompt(300).len(), world.prompt(240).len());
}

#[test]
fn a_model_summarises_only_if_one_is_named_for_it_and_the_gate_agrees() {
    let setting = "memory { window 2 rounds }\nmodel small for summarize";
    let mut world = reader(setting);
    world.model(pages(1494..1499).chain([says("It is about ropes")]).chain(pages(1499..1500))).start(&[]);
    assert_has(&world.prompt(5), "Page 1494");
    assert!(world.prompt(6).contains("about ropes") && !world.prompt(6).contains("Page 1494"));
    let mut world = reader(setting);
    world.rego(&["package belay.model\ndeny contains \"no\" if input.model.purpose == \"summarize\""]);
    assert_finished(&world.model(pages(1494..1500)).start(&[]));
    assert_has(&world.prompt(5), "read 2 ok");
}

#[test]
fn a_repeated_result_is_shown_once() {
    let mut world = reader("");
    world.model([5, 6, 5, 7, 1499].map(|page| picks("read", json!({ "page": page })))).start(&[]);
    assert_eq!([3, 4].map(|round| world.prompt(round).matches("Page 5 ").count()), [2, 1]);
}

#[test]
fn an_overflow_is_compressed_once_and_never_at_the_cost_of_the_goal_or_a_fact() {
    let overflow = || ModelError { overflow: true, ..ModelError::new("too long", false) };
    let mut world = reader("");
    world.model(pages(1000..1010)).model_errs(overflow()).model_errs(overflow());
    let report = world.start_with(&[], Some("Skip chapter 7"));
    assert_ended(&report, belay_engine::log::Status::Interrupted, "too long");
    assert!(world.asked.len() == 12 && world.prompt(11).len() < world.prompt(10).len() * 2 / 3);
    ["Read the book", "Never go past", "last = 1009", "Skip chapter 7", "Page 1009"]
        .iter()
        .for_each(|kept| assert_has(&world.prompt(11), kept));

    let mut world = reader("");
    world.profiles.insert("default".into(), Route { room: Some(1000), ..Route::default() });
    assert_finished(&world.model(pages(1460..1500)).start(&[]));
    assert!(world.prompt(39).len() < 6000 && world.prompt(39).contains("Page 1498"));
}

#[test]
fn old_replies_are_cut_too_and_a_size_that_was_refused_is_not_sent_again() {
    let mut world = World::new("agent chat {}");
    let essays = |count| (0..count).map(|_| says("words ".repeat(300)));
    let refusal = ModelError { overflow: true, prompt_tokens: Some(4000), ..ModelError::new("too long", false) };
    world.model(essays(10)).model_errs(refusal).model(essays(10)).start_with(&[], Some("Be kind"));
    (0..19).for_each(|_| drop(world.say("More")));
    assert!((11..21).all(|later| world.prompt(later).len() < world.prompt(10).len() * 2 / 3));
    assert_has(&world.prompt(20), "Be kind");
}

const TEAM: &str = r#"agent a {
  input city: string = "Oslo"
  fact size: int { correctable }
  fact other: int
  fact note[city: string]: string { correctable }
  goal "g" { big: size >= 5; has: known(other) }
  action count_team() -> int { effect read; via host; provides verified size = result }
  action look() -> int { effect read; via host; provides other = result }
  memory { remember size, note per principal for 90d }
}"#;

fn written(world: &World) -> Vec<Memory> {
    world
        .events()
        .filter_map(|event| if let Event::Remembered { facts, .. } = event { Some(facts.clone()) } else { None })
        .flatten()
        .collect()
}

fn after(earlier: &World, pause: &str, size: i64) -> World {
    let mut world = World::new(TEAM);
    world.gives("count_team", json!(size)).gives("look", json!(1)).wait(pause);
    world.memories = written(earlier);
    world
}

#[test]
fn only_what_is_named_is_remembered_and_it_comes_back_available_until_it_expires() {
    let mut first = after(&World::new(TEAM), "0s", 7);
    assert_eq!((first.start(&[]).facts["size"].trust, written(&first).len()), (Trust::Verified, 1));
    let mut second = after(&first, "89d", 8);
    assert_eq!(
        (second.start(&[]).facts["size"].trust, second.actions(), written(&second).len()),
        (Trust::Available, vec!["look"], 0)
    );
    second.resume([Answer::Dispute("size".into())]);
    assert_eq!(written(&second)[0].value.to_json(), 8);
    assert_eq!(after(&first, "91d", 8).start(&[]).facts["size"].value, 8);
    assert_eq!(after(&first, "1d", 8).start(&[("size", "9")]).facts["size"].value, 9);
}

#[test]
fn a_memory_that_leads_to_a_failure_is_read_afresh() {
    let mut first = after(&World::new(TEAM), "0s", 2);
    first.start(&[]);
    let mut second = after(&first, "1d", 6);
    assert_finished(&second.start(&[]));
    assert!(second.events().any(|event| matches!(event, Event::Doubted { .. })));
}

#[test]
fn of_many_keys_those_named_or_alike_or_fresh_are_recalled() {
    let mut first = after(&World::new(TEAM), "0s", 7);
    first.start(&[("note[Oslo]", "cold"), ("note[Bergen]", "the harbour floods"), ("note[Pisa]", "leans")]);
    first.wait("1d");
    (0..30).for_each(|town| drop(first.correct(&format!("note[town{town}]"), "plain")));
    let report = after(&first, "2d", 7).start_with(&[], Some("Is any harbour flooding?"));
    let has = |key: &str| report.facts["note"].keys.contains_key(key);
    assert_eq!((report.facts["note"].keys.len(), ["Oslo", "Bergen", "Pisa"].map(has)), (16, [true, true, false]));
}
