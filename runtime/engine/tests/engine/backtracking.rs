//! Root causes, failed paths, `undo` and the case library.

use belay_engine::Answer;
use belay_engine::log::Status;
use belay_engine::report::{Point, Report};
use serde_json::json;

use crate::world::*;

fn place(point: &Point) -> [&str; 3] {
    [&point.step, &point.name, &point.fact].map(|part| part.as_deref().unwrap_or_default())
}

fn causes(report: &Report) -> Vec<&str> {
    report.corrections.iter().filter_map(|correction| correction.root_cause.as_ref()?.fact.as_deref()).collect()
}

#[test]
fn the_advisor_rejects_one_option_backs_out_of_another_and_keeps_its_measurements() {
    let mut world = cache_advisor(&["redis_single", "redis_sentinel"]);
    world.start(&SERVICE);
    let report = world.answer("150000");
    assert_eq!(report.output, json!({ "cache": "redis_sentinel", "nodes": 3, "monthly_cost": 450 }));
    assert_eq!((world.refusals(), world.sent.len(), causes(&report)), (vec!["runnable"; 2], 3, vec!["choice"]));
    assert_eq!(report.corrections[0].kept, ["catalogue", "operable", "sale_qps", "usual_qps"]);
}

#[test]
fn a_tool_that_lacks_a_value_sends_the_run_back_to_the_step_that_should_have_collected_it() {
    let mut world = World::new(
        r#"agent deploy {
          fact version: string
          fact region: string
          fact image: string
          fact url: string
          goal "g" { live: known(url) }
          action read_version() -> string { effect read; via host; provides verified version = result }
          action ask_region() -> string { effect read; via user "Which region?"; provides region = result }
          action build(version: string = version) -> string { effect write; via host; provides image = result }
          action launch(image: string = image) -> string { effect write; via host; provides url = result }
          plan {
            step gather "Collect" { using read_version, ask_region; until known(version) }
            step make "Build" { after gather; using build; until known(image) }
            step ship "Launch" { after make; using launch; until known(url) }
          }
          on action_failed(launch) => rollback then interrupt
        }"#,
    );
    world.gives("read_version", json!("1.2")).gives("build", json!("img"));
    let report =
        world.gives_in_turn("launch", [error("no region was set"), ok(json!("https://example.com"))]).start(&[]);
    let correction = &report.corrections[0];
    assert_eq!(place(&correction.failed_at), ["ship", "launch", ""]);
    assert_eq!(place(correction.root_cause.as_ref().unwrap()), ["gather", "ask_region", "region"]);
    assert_eq!((correction.restart.as_deref(), &*report.waiting.unwrap().prompt), (Some("gather"), "Which region?"));
    assert!(!world.offers().last().unwrap().contains("launch"));
    assert_finished(&world.answer("eu"));
    assert_eq!(world.actions(), ["read_version", "build", "launch", "launch"]);
}

fn trip() -> World {
    let mut world = World::new(
        r#"agent trip {
          fact visa: bool
          fact city: "rome" | "oslo"
          fact flight: string
          fact hotel: string
          fact total: int
          goal "g" { cheap: total < 100; allowed: visa }
          output { city: city }
          action apply() -> bool { effect write; via host; provides visa = result }
          action pick(city: "rome" | "oslo") { effect read; via model; provides city = args.city }
          action fly(city: string = city) -> string { effect write; via host; provides flight = result; undo cancel(id: result) }
          action stay(flight: string = flight) -> string { effect write; via host; provides hotel = result; undo cancel(id: result) }
          action cancel(id: string) { effect write; via host }
          action add_up(hotel: string = hotel) -> int { effect read; via host; provides verified total = result }
          on goal_missed => rollback then interrupt
        }"#,
    );
    world.gives("apply", json!(true)).gives("cancel", json!(null));
    world.tool("fly", |args| ok(json!(format!("F-{}", args["city"].as_str().unwrap()))));
    world.tool("stay", |args| ok(json!(format!("H-{}", args["flight"].as_str().unwrap()))));
    world.tool("add_up", |args| ok(json!(if args["hotel"] == "H-F-rome" { 500 } else { 50 })));
    world
}

#[test]
fn a_rollback_undoes_the_writes_that_followed_in_reverse_order_and_no_other() {
    let mut world = trip();
    assert_eq!(world.start(&[]).output, json!({ "city": "oslo" }));
    assert_eq!(world.args_of("cancel"), [json!({ "id": "H-F-rome" }), json!({ "id": "F-rome" })]);
    assert_eq!(world.args_of("apply").len(), 1);
}

#[test]
fn a_failed_undo_stops_the_run_and_lists_what_still_stands() {
    let mut world = trip();
    let report = world.gives_in_turn("cancel", [ok(json!(null)), error("too late")]).start(&[]);
    assert_ended(&report, Status::Interrupted, "too late");
    assert_eq!((report.standing, world.args_of("fly").len()), (vec![r#"fly(city: "rome")"#.to_owned()], 1));
    assert_finished(&world.resume([Answer::Done(None)]));
    assert_eq!(world.args_of("cancel").len(), 2);
}

#[test]
fn an_undo_is_gated() {
    let mut world = trip();
    let report =
        world.rego(&["package belay.call\ndeny contains \"final\" if input.action.name == \"cancel\""]).start(&[]);
    assert_ended(&report, Status::Interrupted, "final");
    assert_eq!((report.standing.len(), world.args_of("cancel").len()), (2, 0));
}

fn two_readings() -> World {
    let mut world = World::new(
        r#"agent a {
          fact x: int
          fact y: int
          goal "g" { balanced: x == y }
          action read_x() -> int { effect read; via host; provides x = result }
          action read_y() -> int { effect read; via host; provides y = result }
          on goal_missed => rollback then interrupt
        }"#,
    );
    world.gives_in_turn("read_x", [ok(json!(9)), ok(json!(1))]).gives("read_y", json!(1));
    world
}

#[test]
fn a_past_case_jumps_straight_to_the_cause_that_it_had() {
    let mut first = two_readings();
    let report = first.start(&[]);
    // The other reading was suspected first, and came out the same.
    assert_eq!(causes(&report), ["x"]);
    assert_eq!(
        report.corrections.iter().map(|correction| correction.confirmed).collect::<Vec<_>>(),
        [Some(false), Some(true)]
    );
    let mut second = two_readings();
    second.experience = first.learnt();
    assert_eq!(causes(&second.start(&[])), ["x"]);
}

#[test]
fn a_model_only_chooses_between_causes_that_code_found() {
    let mut world = two_readings();
    let report = world.model([says(r#"{"cause": "z"}"#), says(r#"{"cause": "x"}"#)]).start(&[]);
    assert_eq!((causes(&report), world.purposes()), (vec!["x"], vec!["diagnose".to_owned(); 2]));
}

#[test]
fn each_further_failure_widens_by_one_checkpoint() {
    let mut world = World::new(
        r#"agent a {
          fact site: "a" | "b"
          fact size: "s" | "m" | "l"
          fact fits: bool
          goal "g" { fits: fits }
          output { site: site }
          action pick_site(site: "a" | "b") { effect read; via model; provides site = args.site }
          action pick_size(size: "s" | "m" | "l") { effect read; via model; provides size = args.size }
          action test(site: string = site, size: string = size) -> bool { effect read; via eval args.site == "b"; provides fits = result }
          plan {
            step locate "Site" { using pick_site; until known(site) }
            step scale "Size" { after locate; using pick_size, test; until known(fits) }
          }
          checkpoint located after locate { named: site != size_hint }
          checkpoint tested after scale { fits: fits }
          let size_hint = "none" if known(site) else ""
        }"#,
    );
    let report = world.start(&[]);
    assert_eq!(report.output, json!({ "site": "b" }));
    let restored: Vec<_> =
        report.corrections.iter().map(|correction| correction.restored.as_deref().unwrap()).collect();
    assert_eq!((restored[0], restored.last(), causes(&report).last()), ("located", Some(&"start"), Some(&"site")));
}

#[test]
fn a_missing_entry_of_a_keyed_fact_is_collected_and_the_others_are_kept() {
    let mut world = World::new(
        r#"agent a {
          fact field[key: string]: string
          fact filed: string
          goal "g" { filed: known(filed) }
          action ask(key: "name" | "city" | "zip") -> string { effect read; via user "{args.key}?"; provides field[args.key] = result }
          action file(fields: map<string> = field) -> string { effect write; requires known(field["name"]); via host; provides filed = result }
          on action_failed => rollback then interrupt
        }"#,
    );
    world.tool("file", |args| if args["fields"]["zip"].is_null() { error("缺少zip字段") } else { ok(json!("F")) });
    assert_eq!(world.start(&[]).waiting.unwrap().prompt, "name?");
    let report = world.answer("Ana");
    assert_eq!((causes(&report), &*report.waiting.as_ref().unwrap().prompt), (vec!["field[zip]"], "zip?"));
    assert_finished(&world.answer("100080"));
    assert_eq!(world.args_of("file")[1], json!({ "fields": { "name": "Ana", "zip": "100080" } }));
}

#[test]
fn the_solver_makes_the_missing_keyed_choice_and_leaves_the_made_one() {
    let mut world = World::new(
        r#"agent a {
          input jobs: [string] = ["web", "db"]
          fact host[job: string]: string
          fact up[job: string]: bool
          goal "g" { up: all(up[job] for job in jobs) }
          action pick(job: string in jobs, host: "a" | "b") { effect read; via model; provides host[args.job] = args.host }
          action start(job: string = each keys(host)) -> bool { effect write; via host; provides up[args.job] = result }
        }"#,
    );
    let report = world.gives("start", json!(true)).start(&[]);
    assert_finished(&report);
    assert_eq!((report.corrections.len(), &report.facts["host"].value), (0, &json!({ "web": "a", "db": "a" })));
}

#[test]
fn a_step_that_is_redone_stays_before_its_checkpoint() {
    let mut world = World::new(
        r#"agent a {
          input site: string
          fact lease: string
          fact size: "s" | "l"
          fact fits: bool
          goal "g" { fits: fits }
          action rent(site: string = site) -> string { effect write; via host; provides lease = result; undo leave(id: result) }
          action leave(id: string) { effect write; via host }
          action pick(size: "s" | "l") { effect read; via model; provides size = args.size }
          action test() -> bool { effect read; via eval lease == "a" or size == "l"; provides fits = result }
          plan {
            step locate "Site" { using rent; until known(lease) }
            step scale "Size" { after locate; using pick, test; until known(fits) }
          }
          checkpoint rented after locate { once: called(rent) == 1 }
          on goal_missed => rollback to rented then interrupt
        }"#,
    );
    world.tool("rent", |args| ok(args["site"].clone())).gives("leave", json!(null)).start(&[("site", "a")]);
    assert_finished(&world.correct("site", "b"));
    assert_eq!(world.actions(), ["rent", "leave", "rent"]);
}

#[test]
fn a_choice_behind_a_write_without_an_undo_is_not_taken_back() {
    let mut world = World::new(
        r#"agent a {
          fact city: "rome" | "oslo"
          fact fare: int
          goal "g" { cheap: fare < 100 }
          action pick(city: "rome" | "oslo") { effect read; via model; provides city = args.city }
          action fly(city: string = city) -> int { effect write; via host; provides fare = result }
          on goal_missed => rollback then interrupt
        }"#,
    );
    let report = world.gives("fly", json!(500)).start(&[]);
    assert_ended(&report, Status::Interrupted, "cheap");
    assert_eq!((causes(&report).len(), &report.facts["city"].value), (0, &json!("rome")));
}

#[test]
fn a_goal_that_no_choice_meets_names_its_criterion_and_blames_no_right_reading() {
    let mut world = cache_advisor(&["redis_single", "redis_sentinel"]);
    let report = world.start(&[("service", "orders"), ("budget", "10"), ("sale_qps", "150000")]);
    assert_ended(&report, Status::Interrupted, "no choice meets affordable (`sizing.monthly_cost <= budget`)");
    let mut blamed = report.corrections.iter().filter_map(|correction| correction.root_cause.as_ref()?.fact.as_deref());
    assert!(blamed.all(|fact| fact == "choice"));
}
