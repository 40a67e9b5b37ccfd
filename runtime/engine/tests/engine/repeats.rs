//! Reads that poll, and reads that page.

use std::cell::Cell;
use std::rc::Rc;

use belay_engine::log::Status;
use belay_engine::{Audit, Catalog, Recorded, Reply, Start, Target};
use belay_ir::time::{Duration, Time};

use serde_json::{Value as Json, json};

use crate::world::*;

fn reader(params: &str, result: &str, clause: &str, provided: &str) -> World {
    World::new(&format!(
        r#"agent a {{
          fact got: json
          goal "g" {{ done: known(got) }}
          output got
          action read({params}) -> {result} {{
            effect read; via http s GET "/things"; {clause}
            provides verified got = {provided}
          }}
        }}"#
    ))
}

fn deploy() -> World {
    reader("", "{ state: string }", r#"poll every 10s for 2h until result.state == "done""#, "result.state")
}

fn by_cursor() -> World {
    let result = "{ data: { items: [int] }, next: string? }";
    reader("cursor: string? = null", result, "pages by cursor = result.next up to 5", "result.data.items")
}

fn page(items: &[i64], next: Option<&str>) -> Returned {
    ok(json!({ "data": { "items": items }, "next": next }))
}

fn paths(world: &World) -> Vec<&str> {
    let paths = world.sent.iter().map(|(_, call)| match call.target() {
        Target::Http { path, .. } => path.as_str(),
        other => panic!("{other:?}"),
    });
    paths.collect()
}

#[test]
fn a_poll_is_one_call_of_one_round_and_outlasts_the_time_limit() {
    let mut world = deploy();
    let running = std::iter::repeat_n(ok(json!({ "state": "running" })), 400);
    world.gives_in_turn("read", running.chain([ok(json!({ "state": "done" }))]));
    let report = world.start(&[]);
    assert_eq!(report.output, json!("done"));
    assert_eq!((report.usage.rounds, report.usage.action_calls, report.usage.model_calls), (1, 1, 0));
    assert!(world.sent.windows(2).all(|pair| pair[1].0.since(pair[0].0) == Duration::seconds(10)));
}

#[test]
fn a_poll_that_never_ends_stops_at_its_own_deadline_even_across_a_crash() {
    let mut world = deploy();
    world.gives("read", json!({ "state": "running" })).crash_at = Some("read");
    assert_eq!(world.start(&[]).status, Status::Running);
    world.wait("119m");
    let report = world.resume([]);
    assert_ended(&report, Status::Interrupted, r#"still not true after 2h: {"state":"running"}"#);
    assert_eq!(world.sent.len(), 8);
    assert!(report.facts.is_empty());
}

#[test]
fn each_request_of_a_poll_has_its_own_retries_and_passes_the_gate() {
    let mut world = deploy();
    let flaky = [timeout(), timeout(), ok(json!({ "state": "running" }))];
    world.gives_in_turn("read", flaky.iter().cycle().take(12).cloned().chain([ok(json!({ "state": "done" }))]));
    assert_finished(&world.start(&[]));

    let mut world = deploy();
    world.rego(&[r#"package belay.call
        deny contains "late" if input.now > "2025-01-01T00:00:25Z""#]);
    world.gives("read", json!({ "state": "running" }));
    assert_eq!((world.start(&[]).status, world.sent.len()), (Status::Interrupted, 3));
}

#[test]
fn a_poll_outlasts_the_fact_that_it_began_with() {
    let mut world = World::new(
        r#"agent a {
          fact id: string { expires 15s }
          fact state: string
          goal "g" { done: known(state) }
          action get() -> string { effect read; via host; provides id = result }
          action watch(of: string = id) -> string {
            effect read; via host; poll every 10s for 1m until result == "done"; provides state = result
          }
        }"#,
    );
    let report = world.gives("get", json!("x")).gives("watch", json!("running")).start(&[]);
    assert_ended(&report, Status::Interrupted, "still not true after 1m");
    assert_eq!(world.args_of("watch").len(), 7);
}

#[test]
fn pages_that_differ_only_in_undeclared_fields_are_no_repeat() {
    let mut world = reader("page: int = 1", "[{ kind: string }]", "pages by page up to 3", "count(result)");
    let pages = [json!([{ "id": 1, "kind": "a" }]), json!([{ "id": 2, "kind": "a" }]), json!([])];
    assert_eq!(world.gives_in_turn("read", pages.map(ok)).start(&[]).output, json!(2));
}

#[test]
fn a_cursor_may_come_in_a_header() {
    let clause = r#"pages by cursor = headers["x-next"] if "x-next" in headers else null up to 5"#;
    let mut world = reader("cursor: string? = null", "[int]", clause, "result");
    let first = Reply { raw: "[1]".into(), headers: [("x-next".into(), "b".into())].into(), ..Reply::default() };
    assert_eq!(world.gives_in_turn("read", [Ok(first), ok(json!([2]))]).start(&[]).output, json!([1, 2]));
}

#[test]
fn an_audit_joins_the_pages_of_a_log_and_takes_no_part_for_the_whole() {
    let source = r#"agent a {
      fact alerts: [string]
      hard quiet "No alerts" on close: count(alerts) == 0
      action list(cursor: string? = null) -> { items: [string], next: string? } {
        effect read; via host; pages by cursor = result.next up to 9; provides alerts = result.items
      }
      action close() { effect write; via host }
    }"#;
    let (alert, empty) = (r#"{"items": ["A"], "next": "b"}"#, r#"{"items": [], "next": "b"}"#);
    let last = (Some("b"), r#"{"items": []}"#);
    for (pages, denied) in [
        (vec![(None, alert), last], vec!["close"]),
        (vec![(None, empty), last], vec![]),
        (vec![(None, empty)], vec!["close"]),
        (vec![last], vec!["list", "close"]),
    ] {
        let (catalog, policies) = (Catalog::new(compile(source), None).unwrap(), crate::doors::policies(&[]));
        let mut audit =
            Audit::new(catalog, &policies, &Start::default(), Time::parse("2025-01-01T00:00:00Z").unwrap()).unwrap();
        let log = pages.iter().map(|(cursor, page)| ("list", json!({ "cursor": cursor }), *page));
        let log = log.chain([("close", json!({}), "{}")]).filter_map(|(action, args, result)| {
            let judged = audit.call(&Recorded { action, arguments: Ok(args), result: Some((result, false)) });
            (!judged.verdict.deny.is_empty()).then_some(action)
        });
        assert_eq!(Vec::from_iter(log), denied, "{pages:?}");
    }
}

#[test]
fn pages_are_joined_past_an_empty_one_and_a_crash() {
    let mut world = by_cursor();
    world.tool("read", |args| match args["cursor"].as_str() {
        None => page(&[1, 2], Some("a&b")),
        Some("a&b") => page(&[], Some("c")),
        _ => page(&[3], Some("")),
    });
    world.crash_at = Some("read");
    world.start(&[]);
    let report = world.resume([]);
    assert_eq!((report.output, report.usage.action_calls), (json!([1, 2, 3]), 1));
    assert_eq!(paths(&world), ["/things", "/things", "/things?cursor=a%26b", "/things?cursor=c"]);
}

#[test]
fn a_list_that_is_cut_short_gives_no_fact() {
    let endless = |cursor: &str| cursor.len() as i64;
    type Pager = Box<dyn Fn(&str) -> Returned>;
    let cases: [(&str, Pager); 4] = [
        ("more than 5 pages", Box::new(move |cursor| page(&[endless(cursor)], Some(&format!("{cursor}x"))))),
        ("repeats an earlier one", Box::new(move |cursor| page(&[endless(cursor)], Some("x")))),
        ("repeats an earlier one", Box::new(|cursor| page(&[1], Some(&format!("{cursor}x"))))),
        ("HTTP 404", Box::new(|cursor| if cursor.is_empty() { page(&[1], Some("x")) } else { http(404, "") })),
    ];
    for (why, reply) in cases {
        let mut world = by_cursor();
        world.tool("read", move |args| reply(args["cursor"].as_str().unwrap_or_default()));
        let report = world.start(&[]);
        assert_ended(&report, Status::Interrupted, why);
        assert!(report.facts.is_empty() && world.sent.len() <= 5, "{why}");
    }
}

#[test]
fn page_numbers_count_up_to_the_first_empty_page() {
    for (pages, is_whole) in [(0, true), (3, true), (4, false)] {
        let mut world = reader("page: int = 1", "[int]", "pages by page up to 3", "result");
        world.tool("read", move |args| ok(json!(Vec::from_iter(args["page"].as_i64().filter(|page| *page <= pages)))));
        let output = world.start(&[]).output;
        assert_eq!(output, if is_whole { json!(Vec::from_iter(1..=pages)) } else { Json::Null });
    }
}

#[test]
fn a_link_gives_only_the_next_query() {
    let mut world = reader("size: int = 2", "[int]", "pages by link header up to 5", "result");
    let linked = |body: &str, link: &str| {
        Ok(Reply { raw: body.into(), headers: [("link".into(), link.into())].into(), ..Reply::default() })
    };
    let first = r#"<https://s/things?p=9>; rel="last", <https://elsewhere.example/other?size=2&p=2,3>; rel="next""#;
    world.gives_in_turn("read", [linked("[1,2]", first), linked("[3]", r#"<https://s/things?p=1>; rel="prev first""#)]);
    assert_eq!(world.start(&[]).output, json!([1, 2, 3]));
    assert_eq!(paths(&world), ["/things?size=2", "/things?size=2&p=2,3"]);
}

#[test]
fn the_result_gate_sees_the_whole_list() {
    let mut world = by_cursor();
    world.rego(&["package belay.result\ndeny contains \"seven\" if 7 in input.result.data.items"]);
    world.gives_in_turn("read", [page(&[7], Some("a")), page(&[1], None)]);
    assert_ended(&world.start(&[]), Status::Interrupted, "seven");
}

/// Whatever fails or crashes on the way, the fact is the whole list or is missing.
#[test]
fn a_list_is_whole_or_absent_under_random_faults() {
    let mut wholes = 0;
    for seed in 0..300 {
        let (mut random, mut world) = (fastrand::Rng::with_seed(seed), by_cursor());
        let (pages, mut faults) = (random.i64(1..=6), random.fork());
        let requests = Rc::new(Cell::new(0));
        let counted = requests.clone();
        world.tool("read", move |args| {
            counted.set(counted.get() + 1);
            let number = args["cursor"].as_str().map_or(1, |cursor| cursor.parse().unwrap());
            match faults.u8(..12) {
                0..=2 => timeout(),
                3 => http(500, "down"),
                4 if faults.bool() => http(200, "not json"),
                _ => page(&[number], (number < pages).then(|| (number + 1).to_string()).as_deref()),
            }
        });
        world.crash_at = random.bool().then_some("read");
        let mut report = world.start(&[]);
        if report.status == Status::Running {
            report = world.resume([]);
        }
        match report.facts.get("got") {
            Some(got) => assert_eq!(got.value, json!(Vec::from_iter(1..=pages)), "seed {seed}"),
            None => assert_ne!(report.status, Status::Finished, "seed {seed}"),
        }
        wholes += usize::from(report.status == Status::Finished);
        assert!(requests.get() < 200, "seed {seed}");
    }
    assert!((150..300).contains(&wholes), "{wholes}");
}
