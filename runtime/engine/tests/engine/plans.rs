//! Templates, generated plans, triggers, replans, probes and supervision.

use belay_engine::Answer;
use belay_engine::log::{Event, PlanOrigin, Status, WaitKind};
use belay_engine::model::ModelReply;
use serde_json::{Value as Json, json};

use crate::world::*;

fn agent(rest: &str) -> World {
    let mut world = World::new(&format!(
        r#"agent a {{
          input kind: string = "new"
          fact raw: int
          fact clean: int
          goal "g" {{ done: clean > 0 }}
          action load() -> int {{ effect read; via host; provides verified raw = result }}
          action quick(n: int = raw) -> int {{ effect write; via host; provides clean = result }}
          action slow(n: int = raw) -> int {{ effect write; via host; provides clean = result; probe ping }}
          action manual(n: int = raw) -> int {{ effect write; via host; provides clean = result }}
          action ping() {{ effect read; via host }}
          {rest}
        }}"#
    ));
    world.gives("load", json!(1)).gives("quick", json!(2)).gives("slow", json!(3)).gives("manual", json!(4));
    world
}

fn origins(world: &World) -> Vec<Option<PlanOrigin>> {
    let plans =
        world.events().filter_map(|event| if let Event::Planned { plan, .. } = event { Some(plan) } else { None });
    plans.map(|plan| plan.as_ref().map(|plan| plan.origin)).collect()
}

fn template(head: &str, action: &str) -> String {
    format!(
        "plan {head} {{\n step get \"Get\" {{ using load; until known(raw) }}\n step fix \"Fix\" {{ after get; using {action}; until known(clean) }}\n}}\n"
    )
}

#[test]
fn the_first_template_that_applies_is_used() {
    for (kind, action) in [("old", "slow"), ("new", "quick")] {
        let mut world = agent(&(template("legacy when kind == \"old\"", "slow") + &template("usual", "quick")));
        assert_finished(&world.start(&[("kind", kind)]));
        assert_eq!(world.actions(), ["load", action]);
    }
}

#[test]
fn ready_steps_run_in_parallel() {
    let mut world = World::new(
        r#"agent a {
          fact x: int; fact y: int; fact z: int
          goal "g" { all_known: x + y + z > 0 }
          action get_x() -> int { effect read; via host; provides x = result }
          action get_y() -> int { effect read; via host; provides y = result }
          action get_z() -> int { effect read; via host; provides z = result }
          plan {
            step last "Z" { after one, two; using get_z; until known(z) }
            step one "X" { using get_x; until known(x) }
            step two "Y" { using get_y; until known(y) }
          }
        }"#,
    );
    world.gives("get_x", json!(1)).gives("get_y", json!(1)).gives("get_z", json!(1)).start(&[]);
    assert_eq!((world.offers(), world.widest), (vec!["get_x get_y".to_owned(), "get_z".into()], 2));
}

fn draft(edit: impl FnOnce(&mut Json)) -> ModelReply {
    let mut plan = json!({ "why": "w", "alternatives": [], "steps": [
        { "name": "get", "description": "d", "using": ["load"], "after": [], "facts": ["raw"] },
        { "name": "fix", "description": "d", "using": ["quick"], "after": ["get"], "facts": ["clean"] },
    ] });
    edit(&mut plan["steps"]);
    says(plan)
}

fn scores(score: f64) -> ModelReply {
    says(json!({ "score": score, "issues": ["too hasty"] }))
}

fn runs(action: &str) -> ModelReply {
    picks(action, json!({}))
}

const GENERATED: &str = "plan generated { steps 2..=3; verify 0.8; revisions 1 }";

#[test]
fn a_generated_plan_is_verified_revised_run_and_cached() {
    let mut world = agent(GENERATED);
    assert_finished(&world.model([draft(|_| ()), scores(0.5), draft(|_| ()), scores(0.9), runs("quick")]).start(&[]));
    assert_eq!(
        (world.purposes().join(" "), origins(&world)),
        ("plan verify plan verify decide".into(), vec![Some(PlanOrigin::Generated)])
    );
    assert_has(&world.prompt(2), "too hasty");
    let mut again = agent(GENERATED);
    again.experience = world.learnt();
    assert_finished(&again.model([runs("quick")]).start(&[]));
    assert_eq!(origins(&again), [Some(PlanOrigin::Cached)]);
}

#[test]
fn a_faulty_plan_never_runs_and_the_plain_loop_takes_over() {
    type Edit = fn(&mut Json);
    let faults: [(Edit, &str); 5] = [
        (|steps| steps[0]["after"] = json!(["fix"]), "cycle"),
        (|steps| steps[1]["using"] = json!(["hack"]), "hack"),
        (|steps| steps[1] = json!({ "name": "again", "using": ["load"], "after": [], "facts": ["raw"] }), "done"),
        (|steps| steps[1]["after"] = json!(["nowhere"]), "nowhere"),
        (
            |steps| {
                *steps = json!([{ "name": "all", "using": ["load", "quick"], "after": [], "facts": ["raw", "clean"] }])
            },
            "must have 2 to 3",
        ),
    ];
    for (fault, issue) in faults {
        let mut world = agent(GENERATED);
        assert_finished(&world.model([draft(fault), draft(fault), runs("quick")]).start(&[]));
        assert_eq!((world.purposes().join(" "), origins(&world)), ("plan plan decide".into(), vec![None]), "{issue}");
        assert_has(
            world.prompt(1).split("issues_to_mend").nth(1).unwrap().split("wants").next().unwrap_or_default(),
            issue,
        );
    }
}

#[test]
fn a_plan_under_review_waits_for_the_person() {
    let mut world = agent("plan generated { steps 2..=3; verify 0; revisions 1; review }");
    let waiting = world
        .model([draft(|_| ()), draft(|steps| steps[1]["using"] = json!(["slow"])), runs("slow")])
        .start(&[])
        .waiting
        .unwrap();
    assert!(waiting.kind == WaitKind::Approval && waiting.prompt.contains("quick") && world.sent.is_empty());
    assert_has(&world.resume([Answer::Reject]).waiting.unwrap().prompt, "slow");
    assert_finished(&world.resume([Answer::Approve]));
}

#[test]
fn refusing_every_plan_does_not_let_the_run_go_on_without_one() {
    let mut world = agent("plan generated { verify 0; revisions 0; review }");
    world.model([draft(|_| ()), runs("quick")]).start(&[]);
    assert_has(&world.resume([Answer::Reject]).waiting.unwrap().prompt, "Go on without one?");
    assert_ended(&world.resume([Answer::Reject]), Status::Interrupted, "no plan was approved");
    assert!(world.sent.is_empty());
    assert_eq!(world.resume([]).status, Status::Waiting);
    assert_finished(&world.resume([Answer::Approve]));
}

/// `quick` fails, and a model is asked what to do about it.
fn failing(ladder: &str) -> World {
    let mut world =
        agent(&format!("{} on action_failed => {ladder} then interrupt \"gave up\"", template("", "quick")));
    world.tool("quick", |_| error("broken")).model([runs("quick"), agrees()]);
    world
}

fn agrees() -> ModelReply {
    says(json!({ "replan": true, "scope": "global", "reason": "r" }))
}

fn change(step: &str, using: &str, evidence: &[&str]) -> Json {
    json!({ "why": "w", "steps": [{ "name": step, "change": "modified", "reason": "r", "evidence": evidence, "using": [using] }] })
}

#[test]
fn a_replan_is_judged_then_written_and_keeps_what_is_done() {
    let mut world = failing("replan local");
    let report = world.model([says(change("fix", "slow", &["quick"])), runs("slow")]).start(&[]);
    assert_finished(&report);
    assert_eq!(
        (world.purposes().join(" "), world.actions()),
        ("decide triage replan decide".into(), vec!["load", "quick", "slow"])
    );
    assert_eq!((report.usage.replans, &*report.corrections[0].correction), (1, "replan local"));
}

#[test]
fn a_bad_replan_is_refused() {
    let mut loosening = change("fix", "slow", &["quick"]);
    loosening["constraints"] = json!([]);
    for (reply, why) in [
        (change("fix", "slow", &[]), "needs a reason and evidence"),
        (change("fix", "slow", &["a hunch"]), "not evidence"),
        (change("get", "ping", &["quick"]), "outside the step scope"),
        (change("fix", "quick", &["quick"]), "oscillate"),
        (loosening, "cannot touch"),
    ] {
        let mut world = failing("replan step");
        assert_ended(&world.model([says(&reply), says(&reply)]).start(&[]), Status::Interrupted, "gave up");
        assert_eq!(origins(&world).len(), 1);
        assert_has(&world.prompt(3), why);
    }
}

#[test]
fn a_replan_cannot_switch_a_checkpoint_off() {
    let mut world = failing(
        "replan global then interrupt \"gave up\"\n checkpoint sane after get { positive: raw > 0 }\n on drift => retry",
    );
    let reply = json!({ "why": "w", "steps": [{ "name": "get", "change": "cancelled", "reason": "r", "evidence": ["quick"] }] });
    world.model([says(&reply), says(&reply)]).start(&[]);
    assert_has(&world.prompt(3), "loosen the checkpoint `sane`");
}

#[test]
fn going_back_to_a_plan_that_failed_is_oscillation() {
    let mut world = failing("replan local");
    let back = says(change("fix", "quick", &["slow"]));
    world.tool("slow", |_| error("broken")).model([
        says(change("fix", "slow", &["quick"])),
        runs("slow"),
        agrees(),
        back.clone(),
        back,
    ]);
    assert_ended(&world.start(&[]), Status::Interrupted, "gave up");
    assert_has(&world.prompt(6), "oscillate");
}

#[test]
fn the_replan_gate_and_the_replan_limit_come_before_any_model() {
    let mut gated = failing("replan local");
    gated.rego(&["package belay.replan\ndeny contains \"no\" if { input.replan.scope == \"local\"; input.replan.event == \"action_failed\" }"]);
    for mut world in
        [gated, failing("replan local then interrupt \"gave up\"\n limits { replans 0 }\n on drift => retry")]
    {
        assert_ended(&world.start(&[]), Status::Interrupted, "gave up");
        assert_eq!(world.purposes(), ["decide"]);
    }
}

#[test]
fn a_probe_confirms_a_plan_or_cancels_it_before_any_effect() {
    let mut world = failing("replan local with probe");
    world.gives("ping", json!("pong")).model([says(change("fix", "slow", &["quick"])), runs("slow")]).start(&[]);
    assert_eq!(world.actions(), ["load", "quick", "ping", "slow"]);
    let mut world = failing("replan local with probe");
    world.tool("ping", |_| error("down")).model([
        says(change("fix", "slow", &["quick"])),
        agrees(),
        says(change("fix", "manual", &["slow"])),
        runs("manual"),
    ]);
    assert_finished(&world.start(&[]));
    assert_eq!(world.actions(), ["load", "quick", "ping", "manual"]);
}

#[test]
fn a_checkpoint_before_an_action_stops_it() {
    let mut world = agent(
        &(template("", "quick") + "checkpoint sane before quick { big: raw > 5\n else interrupt \"only {raw}\" }"),
    );
    assert_ended(&world.start(&[]), Status::Interrupted, "only 1");
    assert_eq!(world.actions(), ["load"]);
}

#[test]
fn a_periodic_checkpoint_and_an_assumption_fire() {
    let every = agent("checkpoint sane every 1 rounds { big: raw > 5\n else interrupt \"small\" }").start(&[]);
    assert_ended(&every, Status::Interrupted, "small");
    let assumed =
        agent("assume big \"Big\": raw > 5\n on assumption_broken(big) => interrupt \"{error.message}\"").start(&[]);
    assert_ended(&assumed, Status::Interrupted, "Big");
}

#[test]
fn a_ladder_is_climbed_in_order_and_a_trigger_can_be_narrowed() {
    let ladder = "on action_failed(load) when error.kind == \"failed\" => retry then clarify \"What now?\" then interrupt \"gave up\"";
    let mut world = agent(ladder);
    assert_eq!(world.tool("load", |_| error("no")).start(&[]).waiting.unwrap().prompt, "What now?");
    assert_eq!(world.sent.len(), 4);
    assert_ended(&world.say("try again"), Status::Interrupted, "gave up");
    assert_ended(&agent(ladder).gives("load", json!("text")).start(&[]), Status::Interrupted, "stuck");
}

#[test]
fn rounds_without_progress_end_in_a_handoff() {
    let mut world = agent("");
    let report = world.gives("ping", json!("pong")).model(vec![runs("ping"); 30]).start(&[]);
    assert_ended(&report, Status::Interrupted, "no_progress");
    assert!(report.usage.rounds < 10);
}

#[test]
fn the_supervisor_fires_drift() {
    let mut world = agent("supervise every 2 rounds by small\n on drift => interrupt \"{error.message}\"");
    world
        .gives("ping", json!("pong"))
        .model([runs("ping"), says(json!({ "on_track": false, "reason": "only pings" }))]);
    assert_ended(&world.start(&[]), Status::Interrupted, "only pings");
    assert_eq!(world.asked[1].profile(), "small");
}
