//! A round: forced moves, the solver, and a model that misbehaves.

use belay_engine::log::{Event, Status, WaitKind};
use belay_engine::model::{ModelReply, Stop};
use serde_json::json;

use crate::world::*;

#[test]
fn heats_are_counted_with_no_model_call_and_the_details_in_parallel() {
    let mut world = World::new(include_str!("../../../../examples/heats/heats.agent"));
    world
        .model([])
        .gives("search_plans", json!({ "count": 3, "items": [{ "id": "a" }, { "id": "bb" }, { "id": "cccc" }] }));
    world.tool("plan_detail", |args| ok(json!({ "id": args["id"], "heats": vec![json!({ "number": 1, "grade": "Q" }); args["id"].as_str().unwrap().len()] })));
    let report = world.start(&[("day", "2025-03-18")]);
    assert_eq!(
        (report.output, report.usage.model_calls, report.usage.rounds, world.widest),
        (json!({ "heats": 7 }), 0, 2, 3)
    );
}

#[test]
fn a_day_without_plans_has_no_heats() {
    let mut world = World::new(include_str!("../../../../examples/heats/heats.agent"));
    let report = world.gives("search_plans", json!({ "count": 0, "items": [] })).start(&[("day", "2025-03-18")]);
    assert_eq!(report.output, json!({ "heats": 0 }));
}

#[test]
fn one_unreadable_plan_gives_no_count() {
    let mut world = World::new(include_str!("../../../../examples/heats/heats.agent"));
    world.gives("search_plans", json!({ "count": 2, "items": [{ "id": "a" }, { "id": "b" }] }));
    world.tool(
        "plan_detail",
        |args| if args["id"] == "a" { ok(json!({ "id": "a", "heats": [] })) } else { error("gone") },
    );
    let report = world.start(&[("day", "2025-03-18")]);
    assert_ended(&report, Status::Interrupted, "detail[b]");
    assert!(report.output.is_null());
}

#[test]
fn the_run_finishes_as_soon_as_the_goal_holds() {
    let mut world = support();
    let report = world.model(looks_up()).model([refunds(40), says("never asked")]).start(&[]);
    assert_eq!((&report.output, report.usage.model_calls), (&json!({ "refund": "R-1" }), 3));
    assert_eq!(world.args_of("refund"), [json!({ "order_id": "A-1", "amount": 40 })]);
    assert_eq!(world.offers()[0], "find_customer ask");
}

#[test]
fn the_model_sees_listed_ids_but_no_bound_parameter_or_undeclared_field() {
    let mut world = support();
    world.profiles.entry("default".into()).or_default().has_grammar = true;
    world.model(looks_up()).start(&[]);
    let belay_engine::model::Wants::Call { tools, .. } = &world.asked[2].request().wants else { panic!() };
    let properties = |name: &str| &tools.iter().find(|tool| tool.name == name).unwrap().parameters["properties"];
    assert_eq!(properties("get_order")["id"]["enum"], json!(["A-1", "A-2"]));
    assert_eq!(properties("refund")["_evidence"]["items"]["enum"], json!(["customer", "order"]));
    assert!(properties("refund")["order_id"].is_null() && properties("refund")["amount"].is_object());
    assert!(!world.prompt(2).contains("hunter2"));
    assert_eq!(world.asked[0].request().system, world.asked[2].request().system);
}

#[test]
fn a_bad_proposal_has_no_effect_and_the_model_is_told_why() {
    let cut_off = ModelReply { stop: Stop::CutOff, ..refunds(40) };
    for (reply, told) in [
        (picks("refnd", json!({ "amount": 1 })), "did you mean `refund`"),
        (picks("get_order", json!({ "id": "Z-9" })), "Z-9"),
        (picks("refund", json!({ "amount": -1 })), "do not fit"),
        (picks("refund", json!({ "amount": "all" })), "do not fit"),
        (picks("refund", json!({ "amount": 1, "order_id": "Z-9" })), "order_id"),
        (picks("refund", json!({ "amount": 1, "_evidence": ["refund_id"] })), "not a usable fact"),
        (calls([("refund", r#"{"amount": 4"#.into())]), "cannot be read"),
        (refunds(301), "Refund at most what was paid"),
        (cut_off, "cut off"),
    ] {
        let mut world = support();
        let report = world.model(looks_up()).model([reply]).start(&[]);
        assert_eq!(
            (report.status, world.actions()),
            (Status::Interrupted, vec!["find_customer", "get_order"]),
            "{told}"
        );
        assert_has(&world.prompt(3), told);
    }
}

#[test]
fn an_action_that_was_not_offered_is_refused() {
    let mut world = support();
    world.model([refunds(1)]).start(&[]);
    assert_eq!((world.refusals(), world.actions().len()), (vec!["requires"], 0));
}

#[test]
fn malformed_json_is_repaired_where_that_is_safe() {
    let mut world = support();
    assert_finished(
        &world.model(looks_up()).model([calls([("refund", "```json\n{amount: 40,}\n```".into())])]).start(&[]),
    );
    assert_eq!(world.args_of("refund")[0]["amount"], 40);
}

#[test]
fn two_refunds_in_one_reply_make_one() {
    let mut world = support();
    let twice = calls([("refund", r#"{"amount": 40}"#.into()), ("refund", r#"{"amount": 41}"#.into())]);
    assert_finished(&world.model(looks_up()).model([twice]).start(&[]));
    assert_eq!(world.args_of("refund").len(), 1);
}

#[test]
fn plain_text_becomes_a_question_when_an_action_can_ask_one() {
    let mut world = support();
    let waiting = world.model([says("What is your address?")]).start(&[]).waiting.unwrap();
    assert_eq!((waiting.kind, &*waiting.prompt), (WaitKind::Question, "What is your address?"));
}

const NOTE: &str = r#"agent a {
  fact note: string
  goal "g" { clear: judge(note, "Is clear") >= 0.8 }
  output { note: note }
  reply "Say it kindly"
  action write(text: string) { effect read; via model; provides note = args.text }
  limits { rounds 6; tokens 1000 }
}"#;

#[test]
fn saying_done_is_not_success() {
    let mut world = World::new(NOTE);
    let report = world.model(vec![says("Done!"); 20]).start(&[]);
    assert!(report.status != Status::Finished && report.usage.rounds <= 6, "{report:?}");
    assert_has(&world.prompt(1), "Still missing: note");
}

#[test]
fn a_value_is_judged_once_so_a_retry_cannot_pass_by_luck() {
    let write = |text| picks("write", json!({ "text": text }));
    let score = |score: f64| says(json!({ "score": score, "reason": "" }));
    let mut world = World::new(NOTE);
    let report = world
        .model([write("vague"), score(0.3), write("vague"), write("clear"), score(0.8), says("Here it is")])
        .start(&[]);
    assert_eq!(world.purposes(), ["decide", "judge", "decide", "decide", "judge", "reply"]);
    assert_eq!((report.output, report.reply.as_deref()), (json!({ "note": "clear" }), Some("Here it is")));
}

#[test]
fn a_score_that_cannot_be_read_is_no_pass() {
    let report = World::new(NOTE)
        .model([picks("write", json!({ "text": "x" })), says("great"), says(r#"{"score": 9}"#)])
        .start(&[]);
    assert_ended(&report, Status::Interrupted, "could not be judged");
    assert_eq!(report.criteria["clear"], None);
}

#[test]
fn a_limit_ends_the_run_with_what_is_missing() {
    let report = World::new(NOTE).model([ModelReply { tokens: 1000, ..says("hm") }]).start(&[]);
    assert_ended(&report, Status::Failed, "limit of 1000 tokens, and still lacks note");
}

#[test]
fn giving_up_is_a_handoff_that_resumes() {
    let mut world = support();
    let report = world.model([picks("give_up", json!({ "reason": "no address" }))]).start(&[]);
    assert_ended(&report, Status::Interrupted, "no address");
    assert_finished(&world.model(looks_up()).model([refunds(1)]).resume([]));
}

#[test]
fn the_solver_asks_for_what_it_cannot_list_and_for_every_argument_of_a_write() {
    let mut world = support();
    assert_has(&world.start(&[]).waiting.unwrap().prompt, "`email`");
    assert_has(&world.answer("ana@example.com").waiting.unwrap().prompt, "`amount`");
    assert_has(&world.try_resume([belay_engine::Answer::Value("lots".into())]).unwrap_err(), "does not answer");
    assert_has(&world.answer("999").waiting.unwrap().prompt, "Refund at most what was paid");
    assert_finished(&world.answer("40"));
    assert_eq!(world.args_of("refund"), [json!({ "order_id": "A-1", "amount": 40 })]);
}

#[test]
fn a_conversation_waits_after_each_reply_and_counts_limits_from_each_message() {
    let mut world =
        World::new("agent chat {\n action clock() -> string { effect read; via host }\n limits { rounds 2 }\n}");
    world.gives("clock", json!("noon")).model([
        picks("clock", json!({})),
        says("Noon."),
        picks("clock", json!({})),
        says("还是中午。"),
    ]);
    let report = world.start_with(&[], Some("Time?"));
    assert_eq!((report.reply.as_deref(), report.waiting.unwrap().kind), (Some("Noon."), WaitKind::Message));
    assert_eq!(world.say("现在呢？").reply.as_deref(), Some("还是中午。"));
    assert_has(&world.prompt(2), "Time?");
}

#[test]
fn filters_drop_and_keep_actions() {
    let mut world = World::new(
        r#"agent a {
          fact intent: string
          action classify(intent: string) { effect read; via model; provides intent = args.intent }
          action pay(x: int) { tags #billing; effect write; via host }
          action chat(x: int) { effect read; via host }
          filter { drop #billing when not known(intent); only #billing when intent == "pay" }
        }"#,
    );
    world.model([picks("classify", json!({ "intent": "pay" })), says("ok")]).start_with(&[], Some("hi"));
    assert_eq!(world.offers(), ["classify chat", "pay"]);
}

#[test]
fn a_hidden_fact_never_reaches_a_prompt() {
    let mut world = World::new(
        r#"agent a {
          fact page: string { hidden }
          fact gist: string
          goal "g" { done: known(gist) }
          action fetch() -> { body: string } { effect read; via host; provides page = result.body }
          action sum(text: string) { effect read; requires known(page); via model; provides gist = args.text }
        }"#,
    );
    assert_finished(
        &world.gives("fetch", json!({ "body": "SECRET" })).model([picks("sum", json!({ "text": "x" }))]).start(&[]),
    );
    assert!(world.prompt(0).contains("page") && !world.prompt(0).contains("SECRET"));
}

#[test]
fn a_choice_that_failed_leaves_the_grammar() {
    let mut world = cache_advisor(&["redis_sentinel"]);
    world.model(["memcached", "redis_sentinel"].map(|cache| picks("choose", json!({ "cache": cache }))));
    world.profiles.get_mut("default").unwrap().has_grammar = true;
    assert_finished(&world.start(&[SERVICE[0], SERVICE[1], ("sale_qps", "150000")]));
    let offers = |call: usize, cache: &str| format!("{:?}", world.asked[call].request().wants).contains(cache);
    assert_eq!([offers(0, "memcached"), offers(1, "memcached"), offers(1, "redis_single")], [true, false, true]);
}

#[test]
fn a_goal_may_want_hundreds_of_calls() {
    let source = r#"agent a { goal "g" { many: called(tick) >= 200 }; action tick(n: int = called(tick)) { effect read; via eval 1 }; limits { rounds 200 } }"#;
    assert_finished(&World::new(source).start(&[]));
}

/// Each action needs the fact that the one before it gives, so each round withholds all but one.
#[test]
fn a_long_list_of_withheld_actions_is_recorded_as_its_changes() {
    let link = |n: usize| {
        let before = if n == 0 { "0".into() } else { format!("f{}", n - 1) };
        format!(
            "fact f{n}: int\naction a{n}(n: int = {before}) -> int {{ effect read; via host; provides f{n} = result }}\n"
        )
    };
    let links: String = (0..40).map(link).collect();
    let mut world = World::new(&format!("agent a {{\ngoal \"g\" {{ done: known(f39) }}\n{links}}}"));
    for n in 0..40 {
        world.gives(&format!("a{n}"), json!(n));
    }
    assert_finished(&world.start(&[]));

    let mut rounds = Vec::new();
    for (position, event) in world.events().enumerate() {
        let Event::Round { withheld, as_before, .. } = event else { continue };
        let run = belay_engine::Run::fold(world.catalog.clone(), &world.log[..=position]).unwrap();
        let rules = Vec::from_iter((0..40).map(|n| run.inspect().withheld(&format!("a{n}")).map(|each| &*each.rule)));
        let done = rounds.len();
        assert_eq!(rules, [vec![Some("known"); done], vec![None], vec![Some("requires"); 39 - done]].concat());
        rounds.push((withheld.len(), *as_before));
    }
    assert_eq!(rounds, [vec![(39, 0)], vec![(1, 38); 39]].concat());
}
