//! What a prompt holds: each thing once, a start that stays the same, and no large value.

use belay_engine::model::Wants;
use serde_json::json;

use crate::world::*;

fn tools(world: &World, index: usize) -> Vec<&str> {
    let Wants::Call { tools, .. } = &world.asked[index].request().wants else { panic!("not a decision") };
    tools.iter().map(|tool| tool.name.as_str()).collect()
}

const DESK: &str = r#"agent desk {
  fact order[id: string]: { id: string, note: string }
  fact size[id: string]: int
  fact closed: bool
  action read(id: string) -> { id: string, note: string } {
    effect read; via host; provides order[args.id] = result; provides size[args.id] = count(result.note)
  }
  action close() { effect write; requires not known(closed); via host; provides closed = true; invalidates order }
}"#;

#[test]
fn a_fact_that_a_result_shows_is_not_said_again_and_one_that_code_worked_out_is() {
    let mut world = World::new(DESK);
    world.gives("read", json!({ "id": "A", "note": "fragile" })).gives("close", json!({}));
    world.model([picks("read", json!({ "id": "A" })), picks("close", json!({})), says("Done.")]);
    world.start_with(&[], Some("Close A."));
    assert_eq!(world.prompt(1).matches("fragile").count(), 1);
    assert_has(&world.prompt(1), "size = {A:7}");
    assert_has(&world.prompt(2), "No longer to be relied on: order[A]");
}

#[test]
fn each_prompt_starts_with_the_last_and_a_tool_that_is_still_listed_is_refused() {
    let mut world = World::new(DESK);
    world.tool("read", |args| ok(json!({ "id": args["id"], "note": "x".repeat(200) }))).gives("close", json!({}));
    world.model((0..6).map(|id| picks("read", json!({ "id": id.to_string() }))));
    world.model([picks("close", json!({})), picks("close", json!({})), says("Done.")]);
    world.start_with(&[], Some("Go."));
    for (index, pair) in world.asked.windows(2).enumerate() {
        let (earlier, later) = (pair[0].request(), pair[1].request());
        let kept = earlier.messages.len() - usize::from(index > 0);
        assert_eq!(format!("{:?}", &earlier.messages[..kept]), format!("{:?}", &later.messages[..kept]));
        assert_eq!((&earlier.system, tools(&world, index)), (&later.system, tools(&world, index + 1)));
    }
    assert_has(&world.prompt(7), "Not to be called now: close");
    assert_eq!((world.args_of("close").len(), world.refusals()), (1, vec!["requires"]));
}

#[test]
fn a_tool_that_a_policy_withholds_leaves_the_list() {
    let mut world = World::new(DESK);
    world.rego(&[
        "package belay.offer\ndeny contains \"enough\" if { input.action.name == \"close\"; input.run.round > 6 }",
    ]);
    world.tool("read", |args| ok(json!({ "id": args["id"], "note": "" })));
    world.model((0..8).map(|id| picks("read", json!({ "id": id.to_string() })))).model([says("Done.")]);
    world.start_with(&[], Some("Go."));
    assert_eq!(tools(&world, 8), ["read", "give_up"]);
}

#[test]
fn three_large_documents_are_searched_and_read_within_a_small_context() {
    let mut world = World::new(
        r#"agent a {
          fact doc[name: string]: string
          fact code: string
          goal "Find the code" { read: count(doc) == 3; quoted: any(contains(text, code) for text in values(doc)) }
          action load(name: string = each ["a", "b", "c"]) -> string { effect read; via host; provides doc[args.name] = result }
          action say(code: string) { effect read; requires count(doc) == 3; via model; provides code = args.code }
        }"#,
    );
    let filler = "Nothing of note happened in this part of the report.\n".repeat(1000);
    world.tool("load", move |args| {
        let middle = if args["name"] == "b" { "门禁密码是 7319。\n" } else { "" };
        ok(json!(format!("{filler}{middle}{filler}")))
    });
    world.model([
        picks("_search", json!({ "handle": "doc", "query": "门禁的密码" })),
        picks("_read", json!({ "handle": "doc[b]", "from": 52_990 })),
        picks("_read", json!({ "handle": "doc[z]" })),
        picks("say", json!({ "code": "7319" })),
    ]);
    world.profiles.get_mut("default").unwrap().room = Some(64_000);
    assert_finished(&world.start(&[]));
    assert!((0..4).all(|index| world.prompt(index).len() < 16_000));
    assert_has(&world.prompt(0), "a text of 106000 characters");
    assert!(!world.prompt(0).contains("7319") && tools(&world, 0).contains(&"_search"));
    assert_has(&world.prompt(1), "7319");
    assert_has(&world.prompt(2), "It goes on from");
    assert_has(&world.prompt(3), "refused: there is no `.z`");
}

#[test]
fn no_handle_leads_to_a_hidden_value() {
    let mut world = World::new(
        r#"agent a {
          fact card: string { hidden }
          action read() -> { card: string, text: string } { effect read; via host; provides card = result.card }
        }"#,
    );
    world.gives("read", json!({ "card": "4111222233334444", "text": "The card is 4111222233334444. ".repeat(2000) }));
    let looks = ["card", "r0", "r0.card", "r0.text"].map(|handle| ("_read", json!({ "handle": handle }).to_string()));
    let search = picks("_search", json!({ "handle": "r0", "query": "card" }));
    world.model([picks("read", json!({})), calls(looks), search, says("Done.")]);
    world.start_with(&[], Some("Go."));
    assert_has(&world.prompt(3), "The card is (hidden: card)");
    assert!(!world.prompt(3).contains("41112222"));
}

#[test]
fn the_model_hears_which_item_failed_and_why_the_judge_said_so() {
    let mut world = World::new(
        r#"agent a {
          fact note[topic: string]: string
          goal "g" { two: count(note) >= 2; clear: all(judge(note[topic], "Is clear") >= 0.8 for topic in keys(note)) }
          action write(topic: string, text: string) { effect read; via model; provides note[args.topic] = args.text }
        }"#,
    );
    let write = |topic: &str, text: &str| picks("write", json!({ "topic": topic, "text": text }));
    let score = |score: f64, reason: &str| says(json!({ "score": score, "reason": reason }));
    world.model([write("a", "fine"), write("b", "hmm"), score(0.9, "good"), score(0.1, "it says nothing")]);
    world.model([write("b", "better"), score(1.0, "good")]);
    assert_finished(&world.start(&[]));
    assert_has(&world.prompt(4), r#"it fails for topic = "b"; the judge gave 0.1 (it says nothing)"#);
}

#[test]
fn each_generated_step_over_a_keyed_fact_gets_its_own_entry() {
    let mut world = World::new(
        r#"agent a {
          fact finding[topic: string]: string
          fact answer: string
          goal "Answer" { cited: count(finding) > 0 and known(answer) }
          plan generated { verify 0 }
          action note(topic: string) { effect read; via model; provides finding[args.topic] = "x" }
          action conclude(text: string) { effect read; via model; provides answer = args.text }
        }"#,
    );
    let step = |name: &str, after: &[&str], using: &str, fact: &str| json!({ "name": name, "after": after, "using": [using], "facts": [fact] });
    let steps = [
        step("left", &[], "note", "finding"),
        step("right", &[], "note", "finding"),
        step("both", &["left", "right"], "note", "finding"),
        step("end", &["both"], "conclude", "answer"),
    ];
    let note = |topic: &str| ("note", json!({ "topic": topic }).to_string());
    world.model([says(json!({ "steps": steps })), calls([note("a"), note("b")]), calls([note("c")])]);
    world.model([picks("conclude", json!({ "text": "y" }))]);
    assert_finished(&world.start(&[]));
    assert_eq!(world.offers(), ["note", "note", "conclude"]);
}

#[test]
fn a_default_returns_on_expiry_only_if_no_read_could_say_better() {
    let mut world = World::new(
        r#"agent a {
          fact spent: int = 0 { expires 1m }
          fact blocked: bool = false { expires 1m }
          action pay(amount: int) { effect write; via host; provides spent = spent + args.amount }
          action check() -> bool { effect read; via host; provides blocked = result }
        }"#,
    );
    world.gives("pay", json!({})).gives("check", json!(true));
    world.model([picks("pay", json!({ "amount": 6 })), picks("check", json!({})), says("Done."), says("Yes.")]);
    world.start_with(&[], Some("Go."));
    world.wait("2m");
    let facts = world.say("Still there?").facts;
    assert_eq!((&facts["spent"].value, facts["blocked"].trust.name()), (&json!(0), "suspicious"));
}

#[test]
fn a_default_stands_until_a_source_speaks_and_is_never_verified() {
    let mut world = World::new(
        r#"agent a {
          fact spent: number = 0
          fact limit: number = 10
          hard cap on pay: spent + args.amount <= limit
          action pay(amount: number) { effect write; via host; provides spent = spent + args.amount }
          action read_limit() -> number { effect read; via host; provides limit = result }
        }"#,
    );
    world.gives("pay", json!({})).gives("read_limit", json!(20));
    let pay = |amount: i64| picks("pay", json!({ "amount": amount }));
    world.model([pay(6), pay(7), picks("read_limit", json!({})), pay(8), says("Done.")]);
    let report = world.start_with(&[], Some("Go."));
    assert_eq!((world.refusals(), &report.facts["spent"].value), (vec!["cap"], &json!(14)));
    assert_eq!(report.facts["limit"].trust.name(), "available");
}
