//! `min_success`, `recall` and `shortlist`.

use belay_engine::log::Event;
use serde_json::json;

use crate::world::*;

fn desk(filter: &str) -> World {
    let action =
        |(name, about): (&str, &str)| format!("/// {about}\naction {name}() {{ effect read; via eval \"{name}\" }}\n");
    let actions = [
        ("list_invoices", "Lists a customer's invoices."),
        ("track_parcel", "Finds where a shipped parcel is."),
        ("reset_password", "Sends a link to reset a password."),
        ("close_account", "Closes an account for good."),
        ("查询炉次", "查询某天的计划炉次。"),
        ("检修记录", "读取设备的检修记录。"),
    ];
    World::new(&format!("agent desk {{\n{}filter {{ {filter} }}\n}}", actions.map(action).concat()))
}

#[test]
fn recall_reads_the_users_latest_words_in_english_and_chinese() {
    let mut world = desk("recall 1");
    world
        .model(["a", "b", "c"].map(says))
        .start_with(&[], Some("I am still waiting; where are my parcels being shipped?"));
    world.say("请问明天计划炼几个炉次呢，麻烦帮我看看");
    world.say("Never mind that. Resetting my password is what I need.");
    assert_eq!(world.offers(), ["track_parcel", "查询炉次", "reset_password"]);
    assert!(!world.prompt(0).contains("invoices"));
}

#[test]
fn the_model_can_ask_for_more_by_need_or_by_name() {
    let mut world = desk("recall 1");
    let script = [
        picks("_more_tools", json!({ "need": "invoices" })),
        picks("close_account", json!({})),
        picks("close_account", json!({})),
        says("Done"),
    ];
    world.model(script).start_with(&[], Some("Where is my parcel?"));
    let offers = world.offers();
    assert_eq!(
        (&*offers[1], offers[2].split(' ').count(), &*offers[3]),
        ("list_invoices track_parcel", 4, "track_parcel")
    );
    assert!(offers[2].starts_with("close_account") && world.refusals() == ["recall"]);
}

#[test]
fn vectors_outweigh_words_and_without_them_words_decide() {
    let mut world = desk("recall 1");
    world.profiles.insert("embeddings".into(), Default::default());
    world.model([says("[[3, 1000], [1, 0]]"), says("a")]).model_fails(true).model([says("b"), says("c")]);
    world.start_with(&[], Some("I want out, and stop every parcel"));
    world.say("Where is my parcel, the one that shipped?");
    world.say("And my invoices from the last quarter?");
    assert_eq!(world.offers(), ["close_account", "track_parcel", "list_invoices"]);
    assert_eq!(world.purposes(), ["embed", "decide", "embed", "decide", "decide"]);
}

#[test]
fn embeddings_and_shortlists_pass_the_model_gate() {
    let mut world = desk("recall 3; shortlist 1 by small");
    world.profiles.insert("embeddings".into(), Default::default());
    world.rego(&["package belay.model\ndeny contains \"private\" if input.model.purpose != \"decide\""]);
    world.model([says("a")]).start_with(&[], Some("Where is my parcel?"));
    assert_eq!((world.purposes(), world.offers()), (vec!["decide".to_owned()], vec!["track_parcel".to_owned()]));
    assert!(
        world
            .events()
            .any(|event| matches!(event, Event::Ranked { trouble: Some(why), .. } if why.contains("private")))
    );
}

#[test]
fn a_shortlist_takes_only_names_that_it_was_shown() {
    let mut world = desk("shortlist 2 by small");
    let listed = says(json!({ "actions": ["drop_tables", "close_account", "list_invoices", "track_parcel"] }));
    world.model([listed, picks("close_account", json!({})), says("Done")]).start_with(&[], Some("I want out"));
    assert_eq!((world.asked[0].profile(), world.purposes().len()), ("small", 3));
    assert_eq!(world.offers(), ["list_invoices close_account"; 2]);
}

#[test]
fn the_only_provider_of_a_missing_fact_is_never_cut() {
    let mut world = World::new(
        r#"agent a {
          fact x: int
          fact y: int
          goal "Track the parcel" { both: known(x) and known(y) }
          action track_parcel(id: int) { effect read; via eval 1 }
          action zig(n: int) { effect read; via model; provides x = args.n }
          action zag(n: int) { effect read; via model; provides y = args.n }
          filter { recall 1 }
        }"#,
    );
    assert_finished(&world.model([picks("zig", json!({ "n": 1 })), picks("zag", json!({ "n": 1 }))]).start(&[]));
    assert!(world.offers()[0].contains("zig") && world.offers()[0].contains("zag"), "{:?}", world.offers());
}

#[test]
fn an_action_that_keeps_failing_gives_way_unless_nothing_else_can_do_its_job() {
    let source = r#"agent a {
      fact x: int
      goal "g" { got: known(x) }
      action first() -> int { effect read; via host; provides x = result }
      action second() -> int { effect read; via host; provides x = result }
      filter { min_success 50% over 4 calls }
    }"#;
    for (first, second, chosen) in
        [("0010", "", "second"), ("0110", "", "first"), ("000", "", "first"), ("0000", "0000", "first")]
    {
        let mut world = World::new(source);
        world.experience.outcomes = [("first".into(), first.into()), ("second".into(), second.into())].into();
        assert_finished(&world.gives("first", json!(1)).gives("second", json!(2)).start(&[]));
        assert_eq!(world.actions(), [chosen], "{first} {second}");
    }
}
