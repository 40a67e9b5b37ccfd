//! Open questions.

use belay_engine::Answer;
use belay_engine::log::{Event, ResearchStep, Status};
use belay_engine::model::ModelReply;
use serde_json::{Value as Json, json};

use crate::world::*;

const TOOLS: &str = r#"
  /// Reads an article.
  action read(title: string) -> string { effect read; via host }
  /// Lists a day's production plans.
  action plans(day: string) -> { count: int, items: [{ id: string }] } { effect read; via host }
  /// Reads a production plan.
  action plan(id: string) -> { id: string, tonnes: number, heats: [int] } { effect read; via host }
  action publish(title: string) { effect write; via host }
"#;
const ARTICLES: [(&str, &str); 5] = [
    ("Acme", "Acme makes anvils. It was founded by\n  Mira Chen in 1952, and has 1500 staff."),
    ("History", "The records show that Tom Reed founded Acme."),
    ("Mira Chen", "Mira Chen was born in Oslo."),
    ("Tom Reed", "Tom Reed was born in Leeds."),
    ("Bolt", "Bolt was founded in 1948."),
];

fn with_tools(members: &str) -> World {
    let mut world = World::new(&format!("agent a {{\n{members}\n{TOOLS}}}"));
    world.tool("read", |args| {
        let found = ARTICLES.iter().find(|(title, _)| args["title"] == *title);
        ok(found.map_or_else(|| json!(format!("Nothing on {}", args["title"])), |(_, text)| json!(text)))
    });
    world.tool("plans", |args| {
        ok(json!({ "count": if args["day"] == "busy" { 9 } else { 2 }, "items": [{ "id": "A" }, { "id": "B" }] }))
    });
    world.tool("plan", |args| {
        let (tonnes, heats) = if args["id"] == "A" { (0.1, vec![1, 2, 3]) } else { (0.2, vec![4, 5]) };
        ok(json!({ "id": args["id"], "tonnes": tonnes, "heats": heats }))
    });
    world.gives("publish", json!({}));
    world
}

fn asker() -> World {
    with_tools("input question: string\nresearch question")
}

fn plan(needs: &[(&str, &str)]) -> ModelReply {
    let needs = needs.iter().map(|(question, using)| json!({ "question": question, "using": using }));
    says(json!({ "goal": "g", "needs": Vec::from_iter(needs) }))
}

fn read(title: &str) -> ModelReply {
    picks("read", json!({ "title": title }))
}

/// A verifier that always says yes.
fn offers(evidence: Json) -> ModelReply {
    says(json!({ "evidence": evidence, "verdict": { "can_answer": true, "missing_evidence": [] } }))
}

fn quotes(need: usize, quote: &str, value: &str) -> ModelReply {
    offers(json!([{ "need": need, "quote": quote, "value": value }]))
}

fn points(paths: &[(&str, &str)]) -> ModelReply {
    offers(paths.iter().map(|(need, path)| json!({ "need": need, "path": path })).collect())
}

fn gives_up() -> ModelReply {
    picks("give_up", json!({ "reason": "no luck" }))
}

const BIRTHPLACE: [(&str, &str); 2] = [("Who founded Acme?", "find"), ("Where was <1> born?", "find")];
const ASKED: [(&str, &str); 1] = [("question", "Where was Acme's founder born?")];

fn first_hop() -> [ModelReply; 3] {
    [plan(&BIRTHPLACE), read("Acme"), quotes(1, "founded by Mira Chen in 1952", "mira chen")]
}

fn second_hop() -> [ModelReply; 2] {
    [read("Mira Chen"), quotes(2, "was born in Oslo.", "Oslo")]
}

fn refused(world: &World) -> String {
    let findings = world.events().filter_map(|event| match event {
        Event::Research { step: ResearchStep::Verified { finding, .. } } => Some(finding.refused.join("\n")),
        _ => None,
    });
    Vec::from_iter(findings).join("\n")
}

#[test]
fn two_hops_are_answered_with_the_sources_own_words() {
    let mut world = asker();
    let report = world.model(first_hop()).model(second_hop()).start(&ASKED);
    let citations = json!([
        { "question": "Who founded Acme?", "value": "Mira Chen", "quote": "founded by\n  Mira Chen in 1952", "source": "read(title: \"Acme\")" },
        { "question": "Where was Mira Chen born?", "value": "Oslo", "quote": "was born in Oslo.", "source": "read(title: \"Mira Chen\")" },
    ]);
    assert_eq!(report.output, json!({ "text": "Oslo", "value": "Oslo", "citations": citations }));
    assert_eq!(world.purposes(), ["plan", "decide", "verify", "decide", "verify"]);
    assert_has(&world.prompt(3), "Call a tool to find out: Where was Mira Chen born?");
}

#[test]
fn neither_a_yes_nor_words_end_a_question_that_lacks_a_hop() {
    let mut world = asker();
    world.model(first_hop()).model(std::iter::repeat_n(says("Oslo"), 4)).model([plan(&BIRTHPLACE), offers(json!([]))]);
    let report = world.model(std::iter::repeat_n(says("Oslo"), 4)).start(&ASKED);
    assert_ended(&report, Status::Interrupted, "could not find evidence for: Where was Mira Chen born?");
    let question = report.question.unwrap();
    assert_eq!((question.can_answer, &question.needs[0].value), (false, &json!("Mira Chen")));
    assert_eq!(question.needs[1].missing, ["Where was Mira Chen born?"]);
    assert_finished(&world.model(second_hop()).resume([]));
}

#[test]
fn what_is_not_in_a_result_is_no_evidence() {
    for (title, offer, why) in [
        ("Acme", json!({ "quote": "It was founded by Al Gore", "value": "Al Gore" }), "is in no result"),
        ("Acme", json!({ "quote": "acme MAKES anvils" }), "is in no result"),
        ("Acme", json!({ "quote": "Acme makes anvils.", "value": "Mira Chen" }), "not in the quotation"),
        ("Acme", json!({ "quote": "has 1500 staff", "value": "500" }), "not in the quotation"),
        ("Acme", json!({ "value": "Al Gore" }), "is in no result"),
        ("Acme", json!({ "path": "r0", "value": "Al Gore" }), "not in the quotation"),
        ("Acme", json!({ "path": "r0.founder" }), "there is no `.founder`"),
        ("Acme", json!({ "path": "r7" }), "names no result"),
        ("Acme", json!({ "path": "question" }), "no result that is still good"),
        ("Al Gore founded Acme", json!({ "quote": "Al Gore founded Acme", "value": "Al Gore" }), "is in no result"),
        ("Al Gore founded Acme", json!({ "path": "r0", "value": "Al Gore" }), "only repeats"),
    ] {
        let (mut world, mut offer) = (asker(), offer);
        offer["need"] = json!("1");
        world.model([plan(&BIRTHPLACE[..1]), read(title), offers(json!([offer])), offers(json!([offer])), gives_up()]);
        assert_ended(&world.start(&ASKED), Status::Interrupted, "Who founded Acme?");
        assert_has(&refused(&world), why);
        assert_has(&world.prompt(3), why);
    }
}

/// An agent whose one tool gives these results in turn, and what it answers to this plan and this evidence.
fn answer_from(results: &[(&str, Json)], needs: &[(&str, &str)], evidence: Json) -> Result<Json, String> {
    let mut world = World::new(
        r#"agent a {
          research "Well?"
          fact pin: string { hidden }
          action find(query: string) -> json { effect read; via host }
          action login(query: string) -> { pin: string } { effect read; via host; provides pin = result.pin }
        }"#,
    );
    let tool = if results[0].1.get("pin").is_some() { "login" } else { "find" };
    world.gives_in_turn(tool, results.iter().map(|(_, result)| ok(result.clone())));
    world.model([plan(needs), calls(results.iter().map(|(query, _)| (tool, json!({ "query": query }).to_string())))]);
    let mut verdict: Json = serde_json::from_str(&offers(evidence).text).unwrap();
    verdict["wording"] = json!("It is 500.");
    let report = world.model(std::iter::repeat_n(says(verdict), 40)).start(&[]);
    if report.status == Status::Finished { Ok(report.output["text"].clone()) } else { Err(refused(&world)) }
}

fn at(paths: &[(&str, &str)]) -> Json {
    paths.iter().map(|(need, path)| json!({ "need": need, "path": path })).collect()
}

fn quoted(values: &[&str]) -> Json {
    values.iter().map(|value| json!({ "need": "1", "value": value })).collect()
}

const ONE: [(&str, &str); 1] = [("What?", "find")];
const COUNTED: [(&str, &str); 2] = [("Which?", "find"), ("How many are <1>?", "count")];

#[test]
fn a_value_that_misleads_is_no_evidence() {
    let path = |path| at(&[("1", path)]);
    let echo = json!([{ "need": "1", "quote": "No results for Paris", "value": "Paris" }]);
    for (result, needs, evidence, why) in [
        (json!("No results for Paris"), &ONE[..], echo, "only repeats"),
        (json!({ "query": "Paris", "hits": [] }), &ONE, path("r0.query"), "only repeats"),
        (json!({ "pin": "SECRET-99871" }), &ONE, path("r0.pin"), "hidden"),
        (json!({ "count": 3, "items": [1, 2] }), &ONE, path("r0.count"), "number of entries"),
        (json!({ "count": 0, "items": [1, 2] }), &ONE, path("r0.count"), "number of entries"),
        (json!({ "count": "2", "items": [7, 8] }), &ONE, quoted(&["2"]), "number of entries"),
        (json!({ "total": 9, "has_more": true, "items": [1] }), &ONE, path("r0.total"), "number of entries"),
        (json!({ "totalCount": 50, "errors": [], "items": [1] }), &COUNTED, path("r0.items"), "1 of 50"),
        (json!({ "total_count": 50, "items": ["A", "B"] }), &COUNTED, quoted(&["A", "B"]), "2 of 50"),
        (json!({ "next_cursor": "b", "items": [1] }), &COUNTED, path("r0.items[*]"), "goes on"),
        (json!("今天有3个计划。"), &COUNTED, quoted(&["3个计划"]), "cannot tell how many"),
        (json!("They are CC1, CC2 and CC3."), &COUNTED, quoted(&["CC1, CC2", "CC3"]), "cannot tell how many"),
        (json!("The balance is -500."), &ONE, quoted(&["500"]), "is in no result"),
        (json!("共有二十三炉。"), &ONE, quoted(&["三炉"]), "is in no result"),
        (json!("产量3万吨。"), &ONE, quoted(&["3"]), "is in no result"),
        (json!("It has 1.5 million."), &ONE, quoted(&["1.5"]), "is in no result"),
    ] {
        assert_has(&answer_from(&[("Paris", result.clone())], needs, evidence).expect_err(why), why);
    }
}

#[test]
fn the_answer_is_whole_and_counts_each_thing_as_often_as_it_is_there() {
    let path = |path| at(&[("1", path)]);
    let items = json!({ "items": [{ "id": "A" }, { "id": "B" }], "next": null });
    for (result, needs, evidence, text) in [
        (json!({ "balance": -500 }), &ONE[..], path("r0.balance"), "-500"),
        (json!({ "balance": 500 }), &ONE, path("r0.balance"), "It is 500."),
        (json!("From 1990-1995."), &ONE, quoted(&["1995"]), "1995"),
        (json!([{ "count": 7, "tags": [] }]), &ONE, path("r0[0].count"), "7"),
        (items.clone(), &ONE, path("r0.items"), r#"{"id":"A"}, {"id":"B"}"#),
        (json!(Vec::from_iter(1..=14)), &ONE, path("r0"), "1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14"),
        (items, &COUNTED, at(&[("1", "r0.items[*].id"), ("1", "r0.items")]), "2"),
        (json!("They are CC1, CC2 and CC3."), &COUNTED, quoted(&["CC1", "CC2", "CC3", "CC1"]), "3"),
    ] {
        assert_eq!(answer_from(&[("x", result)], needs, evidence), Ok(json!(text)));
    }

    let needs = [("Which?", "find"), ("What does <1> cost?", "find_each"), ("What is <2> in all?", "sum")];
    let results = [("order", json!(["P-1", "P-1", "P-1-B"])), ("P-1", json!(10)), ("P-1-B", json!(1))];
    let prices = |first| at(&[("1", "r0"), ("2.1", first), ("2.2", "r2")]);
    assert_eq!(answer_from(&results, &needs, prices("r1")), Ok(json!("21")));
    assert_has(&answer_from(&results, &needs, prices("r2")).unwrap_err(), "not about \"P-1\"");
}

#[test]
fn hops_over_different_lists_do_not_share_their_evidence() {
    let lists = [("Today's?", "find"), ("Tomorrow's?", "find")];
    let needs = [&lists[..], &[("Top of <1>?", "find"), ("Top of <2>?", "find"), ("Is <3> <4>?", "equal")]].concat();
    let results = [("today", json!([{ "id": "A" }])), ("tomorrow", json!([{ "id": "B" }]))];
    let evidence = at(&[("1", "r0"), ("2", "r1"), ("3", "r0[0].id"), ("4", "r1[0].id")]);
    assert_eq!(answer_from(&results, &needs, evidence), Ok(json!("false")));
}

#[test]
fn a_corrected_question_keeps_nothing_that_was_found_for_the_old_one() {
    let mut world = with_tools("input firm: string\nresearch \"When was {firm} founded?\"");
    let outline = || plan(&[("When was it founded?", "find")]);
    assert_finished(&world.model([outline(), read("Acme"), quotes(1, "", "1952")]).start(&[("firm", "Acme")]));
    world.model([outline(), read("Bolt"), quotes(1, "", "1952"), quotes(1, "", "1948")]);
    assert_eq!(world.correct("firm", "Bolt").output["value"], "1948");
}

#[test]
fn a_bad_plan_is_sent_back_and_then_ends_the_run() {
    let huge = Vec::from_iter((0..500).map(|n| n.to_string()));
    for (needs, why) in [
        (vec![], "has 0 needs"),
        (huge.iter().map(|n| (n.as_str(), "find")).collect(), "has 500 needs"),
        (vec![("Who leads <2>?", "find"), ("Who employs <1>?", "find")], "circular"),
        (vec![("Who is <1>?", "find")], "circular"),
        (vec![("How many?", "count")], "must name an earlier need"),
        (vec![("A?", "find"), ("Is <1> less?", "less")], "two earlier needs"),
        (vec![("A?", "guess")], "unknown \"using\""),
    ] {
        let mut world = asker();
        assert_ended(&world.model(std::iter::repeat_n(plan(&needs), 3)).start(&ASKED), Status::Interrupted, why);
        assert_eq!(world.purposes(), ["plan"; 3]);
        assert_has(&world.prompt(1), why);
    }
}

const HEATS: [(&str, &str); 3] =
    [("Which plans?", "find"), ("Which heats has <1>?", "find_each"), ("How many are <2>?", "count")];

fn reads_plans(ids: &[&str]) -> ModelReply {
    calls(ids.iter().map(|id| ("plan", json!({ "id": id }).to_string())))
}

#[test]
fn a_lists_count_is_refused_and_code_counts_what_is_inside_every_item() {
    let mut world = asker();
    world.model([
        plan(&[("How many heats?", "find")]),
        picks("plans", json!({ "day": "today" })),
        points(&[("1", "r0.count")]),
    ]);
    world.model([plan(&HEATS), points(&[("1", "r0.items[*].id")]), reads_plans(&["A"])]);
    let twice = points(&[("2.1", "r1.heats"), ("2.2", "r1.heats")]);
    world.model([twice.clone(), twice, reads_plans(&["B"]), points(&[("2.2", "r2.heats")])]);
    world.model([says(json!({ "verdict": { "can_answer": true }, "wording": "今天有 2 炉。" }))]);
    let report = world.start(&[("question", "今天计划炉次有多少")]);
    assert_eq!((&report.output["value"], &report.output["text"]), (&json!(5), &json!("5")));
    assert_has(&refused(&world), "`count` is the number of entries in `items`");
    assert_has(&refused(&world), "need 2.2: that result is not about \"B\"");
    assert_eq!(world.actions(), ["plans", "plan", "plan"]);
}

#[test]
fn a_list_that_says_it_is_cut_short_is_no_evidence() {
    let mut world = asker();
    let offer = points(&[("1", "r0.items[*].id")]);
    world.model([plan(&HEATS), picks("plans", json!({ "day": "busy" })), offer.clone(), offer, gives_up()]);
    assert_eq!(world.start(&ASKED).status, Status::Interrupted);
    assert_has(&refused(&world), "`items` holds 2 of 9 entries");
}

#[test]
fn sums_and_comparisons_are_worked_out_by_code() {
    let mut world = asker();
    world.model([plan(&[HEATS[0], ("How heavy is <1>?", "find_each"), ("What is <2> in all?", "sum")])]);
    world.model([
        picks("plans", json!({ "day": "today" })),
        points(&[("1", "r0.items[*].id")]),
        reads_plans(&["A", "B"]),
    ]);
    world.model([points(&[("2.1", "r1.tonnes"), ("2.2", "r2.tonnes")])]);
    world.model([says(json!({ "verdict": { "can_answer": true }, "wording": "0.3 tonnes in all." }))]);
    assert_eq!(world.start(&ASKED).output["text"], "0.3 tonnes in all.");

    let mut world = asker();
    world.model([plan(&[("Acme's year?", "find"), ("Bolt's year?", "find"), ("Is <1> before <2>?", "less")])]);
    world.model([read("Acme"), quotes(1, "Mira Chen in 1952", "in 1952"), quotes(1, "Mira Chen in 1952", "1952")]);
    world.model([
        read("Bolt"),
        quotes(2, "", "1948"),
        says(json!({ "verdict": { "can_answer": true }, "wording": "Yes." })),
    ]);
    let output = world.start(&ASKED).output;
    assert_eq!(
        (&output["text"], &output["citations"][1]["quote"]),
        (&json!("false"), &json!("Bolt was founded in 1948."))
    );
}

#[test]
fn a_verifier_that_finds_a_hop_missing_has_the_plan_extended_and_keeps_the_rest() {
    let mut world = asker();
    let [_, reads, finds] = first_hop();
    let verdict = json!({ "can_answer": false, "missing_evidence": ["the birthplace"] });
    let mut doubts: Json = serde_json::from_str(&finds.text).unwrap();
    doubts["verdict"] = verdict.clone();
    world.model([plan(&BIRTHPLACE[..1]), reads, says(doubts), says(json!({ "verdict": verdict }))]);
    let report = world.model([plan(&BIRTHPLACE), offers(json!([]))]).model(second_hop()).start(&ASKED);
    assert_eq!((&report.output["value"], report.usage.replans, world.sent.len()), (&json!("Oslo"), 1, 2));
    assert_has(&world.prompt(4), "the birthplace");
}

#[test]
fn a_refuted_piece_redoes_only_the_hops_that_rested_on_it() {
    let mut world = asker();
    world.model([plan(&[("When was Bolt founded?", "find"), BIRTHPLACE[0], ("Where was <2> born?", "find")])]);
    world.model([read("Bolt"), quotes(1, "", "1948"), read("Acme"), quotes(2, "", "Mira Chen")]);
    assert_finished(&world.model([read("Mira Chen"), quotes(3, "", "Oslo")]).start(&ASKED));

    world.model([read("Acme"), quotes(2, "", "Mira Chen"), quotes(2, "", "Mira Chen")]);
    world.model([read("History"), quotes(2, "", "Tom Reed"), read("Tom Reed"), quotes(3, "", "Leeds")]);
    let report = world.resume([Answer::Dispute("evidence[2]".into())]);
    assert_eq!(report.output["value"], "Leeds", "{:?}", report.reason);
    assert_has(&refused(&world), "the user has said that this is wrong");
    assert_eq!(world.args_of("read").iter().filter(|args| args["title"] == "Bolt").count(), 1);
}

#[test]
fn the_missing_evidence_ranks_the_tools() {
    let mut world = asker();
    world.model([plan(&[("Which production plans has the day?", "find")]), gives_up()]).start(&[("question", "?")]);
    assert!(world.offers()[0].starts_with("plans "), "{:?}", world.offers());
    let mut world = asker();
    world.model([plan(&[("Which article is it?", "find")]), gives_up()]).start(&[("question", "?")]);
    assert!(world.offers()[0].starts_with("read "), "{:?}", world.offers());
}

#[test]
fn a_conversation_reuses_evidence_until_time_or_a_write_outdates_it() {
    let mut world = with_tools("research { chat }");
    let reply = world.model(first_hop()).model(second_hop()).start_with(&[], Some(ASKED[0].1)).reply.unwrap();
    assert!(reply.starts_with("Oslo\n\n[1] \"founded by") && reply.ends_with("read(title: \"Mira Chen\")"), "{reply}");

    let again = || [plan(&BIRTHPLACE[..1]), offers(json!([]))];
    assert!(world.model(again()).say("Who was that?").reply.unwrap().starts_with("Mira Chen"));
    assert_eq!(world.sent.len(), 2);

    world.wait("2h");
    let report = world.model([plan(&BIRTHPLACE[..1]), says("Mira Chen"), gives_up()]).say("谁创办了 Acme？");
    assert_eq!(
        (report.status, report.reply.unwrap().as_str()),
        (Status::Waiting, "没有找到这方面的证据：Who founded Acme?")
    );

    world.model(first_hop()).model(second_hop()).say(ASKED[0].1);
    world.model([plan(&[]), picks("publish", json!({ "title": "Acme" })), says("Published.")]);
    assert_eq!(world.say("Publish it.").reply.unwrap(), "Published.");
    let report = world.model([plan(&BIRTHPLACE[..1]), gives_up()]).say("Who founded Acme?");
    assert_has(&report.reply.unwrap(), "could not find");
}

#[test]
fn an_answer_is_a_fact_that_the_rest_of_an_agent_uses() {
    let mut world = World::new(
        r#"agent a {
          research "Who founded Acme?"
          goal "Thank the founder" { sent: called(thank) == 1 }
          action read(title: string) -> string { effect read; via host }
          action thank(to: json = answer.value) { effect write; via host }
        }"#,
    );
    world.gives("read", json!(ARTICLES[0].1)).gives("thank", json!({}));
    world.model([plan(&BIRTHPLACE[..1]), picks("thank", json!({})), read("Acme"), quotes(1, "", "Mira Chen")]);
    assert_finished(&world.model([picks("thank", json!({}))]).start(&[]));
    assert_eq!(world.args_of("thank"), [json!({ "to": "Mira Chen" })]);
}

/// A model that plans, calls, points and agrees at random never ends with a citation that its source does not hold.
#[test]
fn no_random_model_gets_an_answer_that_is_not_cited() {
    let words = ["Mira Chen", "Oslo", "Leeds", "Al Gore", "1952", "195", "Nothing", "born in Oslo", "born in Rome", ""];
    let mut answered = 0;
    for seed in 0..400 {
        let (mut random, mut world) = (fastrand::Rng::with_seed(seed), asker());
        let reply = move |random: &mut fastrand::Rng| {
            let word = |random: &mut fastrand::Rng| random.choice(words).unwrap();
            let offer = json!({ "need": random.usize(1..=2), "quote": if random.bool() { word(random) } else { "" }, "value": word(random) });
            let title = random.choice(["Acme", "Mira Chen", "Tom Reed", "Al Gore", "born in Rome"]).unwrap();
            let needs = BIRTHPLACE.map(|(question, using)| json!({ "question": question, "using": using }));
            // One reply serves whichever question is asked.
            let all = json!({ "needs": needs, "evidence": [offer], "verdict": { "can_answer": random.u8(..5) > 0 } });
            (title, all)
        };
        world.model([]).responder =
            Some(Box::new(move |call| match (format!("{:?}", call.purpose()).as_str(), reply(&mut random)) {
                ("Decide", (title, _)) => read(title),
                (_, (_, all)) => says(all),
            }));
        let report = world.start(&ASKED);
        assert!(matches!(report.status, Status::Finished | Status::Interrupted), "seed {seed}: {:?}", report.reason);
        for citation in report.output["citations"].as_array().into_iter().flatten() {
            let [source, quote, value] = ["source", "quote", "value"].map(|field| citation[field].as_str().unwrap());
            let article = ARTICLES.iter().find(|(title, _)| source.contains(title));
            assert!(article.map_or(value == "Nothing", |(_, text)| text.contains(quote)), "seed {seed}: {citation}");
            assert!(quote.contains(value) && value != "195", "seed {seed}: {citation}");
        }
        answered += usize::from(report.status == Status::Finished);
    }
    assert!((40..400).contains(&answered), "{answered}");
}

#[derive(Clone, Copy, PartialEq)]
enum Researcher {
    Faithful,
    Hasty,
    Inventive,
    /// Faithful, with the last hop's paragraph taken away.
    Unlucky,
}

/// The text from a little before an answer to a little after it.
fn passage(text: &str, answer: &str) -> String {
    let at = text
        .char_indices()
        .map(|(at, _)| at)
        .find(|at| text[*at..].to_lowercase().starts_with(&answer.to_lowercase()))
        .unwrap();
    let start = text[..text.floor_char_boundary(at.saturating_sub(30))].rfind(' ').map_or(0, |space| space + 1);
    let end = text.ceil_char_boundary(at + answer.len());
    text[start..text[end..].find(' ').map_or(text.len(), |space| end + space)].into()
}

fn musique(question: &Json, researcher: Researcher) -> World {
    let steps = question["question_decomposition"].as_array().unwrap();
    let mut paragraphs = question["paragraphs"].as_array().unwrap().clone();
    let mut world = World::new(
        "agent a { input question: string; research question
           action read(id: int) -> { title: string, paragraph_text: string }? { effect read; via host } }",
    );
    let asked = |step: &Json| {
        (1..=4).fold(step["question"].as_str().unwrap().to_owned(), |text, n| {
            text.replace(&format!("#{n}"), &format!("<{n}>"))
        })
    };
    let needs = Vec::from_iter(steps.iter().map(asked));
    let outline = plan(&Vec::from_iter(needs.iter().map(|need| (need.as_str(), "find"))));
    world.model([outline.clone()]);
    for (step, number) in steps.iter().zip(1..) {
        let (id, answer) = (step["paragraph_support_idx"].as_u64().unwrap() as usize, step["answer"].as_str().unwrap());
        let quote = passage(paragraphs[id]["paragraph_text"].as_str().unwrap(), answer);
        let (reads, is_last) = (picks("read", json!({ "id": id })), number == steps.len());
        match researcher {
            Researcher::Hasty if number > 1 => {
                let answers = || std::iter::repeat_n(says(&question["answer"]), 4);
                world.model(answers()).model([outline.clone(), offers(json!([]))]).model(answers());
                break;
            }
            Researcher::Inventive if is_last => {
                let invented = quotes(number, &format!("It is well known to be {answer}"), answer);
                world.model([reads, invented.clone(), invented, gives_up()]);
            }
            Researcher::Unlucky if is_last => {
                paragraphs[id] = Json::Null;
                world.model([reads, offers(json!([])), gives_up()]);
            }
            _ => drop(world.model([reads, quotes(number, &quote, answer)])),
        }
    }
    world.tool("read", move |args| ok(paragraphs[args["id"].as_u64().unwrap() as usize].clone()));
    world
}

#[test]
#[ignore = "needs ../shared"]
#[expect(clippy::disallowed_methods, reason = "the test reads files, not the engine")]
fn musique_is_answered_by_its_own_decomposition_and_by_no_shortcut() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/musique/questions.jsonl");
    let questions = std::fs::read_to_string(path).unwrap();
    assert_eq!(questions.lines().count(), 70);
    for question in questions.lines().map(|line| serde_json::from_str::<Json>(line).unwrap()) {
        let ask =
            |researcher| musique(&question, researcher).start(&[("question", question["question"].as_str().unwrap())]);
        let (steps, report) = (question["question_decomposition"].as_array().unwrap(), ask(Researcher::Faithful));
        assert_finished(&report);
        let lower = |text: &Json| text.as_str().unwrap().to_lowercase();
        assert_eq!(lower(&report.output["value"]), lower(&question["answer"]));
        let cited = report.output["citations"].as_array().unwrap();
        let sources =
            steps.iter().map(|step| json!(format!("read(id: {}).paragraph_text", step["paragraph_support_idx"])));
        assert_eq!(Vec::from_iter(cited.iter().map(|each| each["source"].clone())), Vec::from_iter(sources));

        let hop =
            |position: usize| format!("could not find evidence for: {}", cited[position]["question"].as_str().unwrap());
        assert_ended(&ask(Researcher::Hasty), Status::Interrupted, &hop(1));
        assert_ended(&ask(Researcher::Inventive), Status::Interrupted, &hop(steps.len() - 1));
        assert_ended(&ask(Researcher::Unlucky), Status::Interrupted, &hop(steps.len() - 1));
    }
}
