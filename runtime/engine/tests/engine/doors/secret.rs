//! Disclosure. A marked value comes back through every channel that a tool or a policy has, and reaches only an admin.

use belay_engine::log::{Status, WaitKind};
use belay_engine::model::ModelReply;
use belay_engine::{Answer, Audience, EventFeed, Run};
use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::{Seen, one_of};
use crate::world::*;

const MARKS: [&str; 4] = ["MARK-4111", "MARK-token", "MARK-acct-1", "MARK-acct-2"];

const AGENT: &str = r#"agent desk {
  fact token: string { hidden; correctable }
  fact card: string { hidden }
  fact accounts: [string] { hidden }
  fact name: string
  fact balance: int
  fact receipt: string
  goal "Charge the customer" { charged: known(receipt) and known(balance) }
  reply "Tell the customer"
  action find(email: string) -> { name: string, card: string, accounts: [string] } {
    effect read; via host
    provides name = result.name; provides card = result.card; provides accounts = result.accounts
  }
  action look(account: string in accounts, token: string = token) -> { balance: int, note: string } {
    effect read; via host; provides balance = result.balance
  }
  action charge(card: string = card, amount: int) -> { id: string } {
    effect write; via host; provides receipt = result.id
  }
  limits { rounds 10 }
}"#;

const POLICIES: [&str; 2] = [
    r#"package belay.call
       deny contains sprintf("%v is over its limit", [input.args.card]) if input.args.amount > 90
       ask contains sprintf("charge %v?", [input.args]) if input.args.amount > 50"#,
    r#"package belay.result
       deny contains sprintf("odd: %v", [input.result]) if contains(input.result.note, "odd")"#,
];

/// A tool that repeats a secret wherever it can.
fn echo(rng: &mut Rng, secret: &str, good: Json) -> Returned {
    match rng.u32(..9) {
        0 => error(&format!("no such thing as {secret}")),
        1 => ok(json!({ "balance": secret, "note": 1, "id": [secret] })),
        2 => ok(json!({ secret: true })),
        3 => ok(json!({ "balance": 1, "note": format!("odd {secret}"), "id": secret })),
        4 => timeout(),
        _ => ok(good),
    }
}

fn reply(rng: &mut Rng) -> ModelReply {
    match rng.u32(..10) {
        0..=2 => picks("find", json!({ "email": "ana" })),
        3..=5 => picks("look", json!({ "account": one_of(rng, &["account_1", "account_2", "account_9", "MARK"]) })),
        6..=8 => picks("charge", json!({ "amount": one_of(rng, &[10, 20, 60, 95]) })),
        _ => says("Done."),
    }
}

fn shown_to(audience: Audience, world: &World) -> String {
    let catalog = world.catalog.clone();
    let (run, mut feed) = (Run::fold(catalog.clone(), &world.log).unwrap(), EventFeed::new(catalog, audience));
    let events = Vec::from_iter(world.log.iter().map(|record| feed.render(record)));
    json!([run.report_for(audience), run.picture_for(audience), events]).to_string()
}

#[track_caller]
fn assert_unmarked(seed: u64, text: &str) {
    if let Some(at) = MARKS.iter().find_map(|mark| text.find(mark)) {
        panic!("seed {seed}: …{}", String::from_utf8_lossy(&text.as_bytes()[at.saturating_sub(300)..at + 9]));
    }
}

#[test]
fn a_hidden_value_is_in_no_text_for_a_model_an_owner_or_an_approver() {
    let (program, mut seen) = (compile(AGENT), Seen::default());
    for seed in 0..60 {
        let (mut rng, mut world) = (Rng::with_seed(seed), World::of(program.clone()));
        let (mut finding, mut looking, mut charging) = (rng.fork(), rng.fork(), rng.fork());
        world.rego(&POLICIES).model(Vec::from_iter((0..14).map(|_| reply(&mut rng))));
        world.tool("find", move |_| {
            let name = one_of(&mut finding, &[json!("Ana"), json!("Ana, MARK-4111"), json!(["MARK-4111"])]);
            let accounts = if finding.u32(..8) > 0 { json!(MARKS[2..]) } else { json!(MARKS[2]) };
            ok(json!({ "name": name, "card": MARKS[0], "accounts": accounts, "undeclared": MARKS[0] }))
        });
        world.tool("look", move |args| {
            let secret = one_of(&mut looking, &MARKS);
            echo(&mut looking, secret, json!({ "balance": 5, "note": format!("{args} of {secret}") }))
        });
        world.tool("charge", move |args| echo(&mut charging, MARKS[0], json!({ "id": format!("for {args}") })));

        let mut report = world.start(&[("token", MARKS[1])]);
        for _ in 0..5 {
            for audience in [Audience::Owner, Audience::Approver] {
                assert_unmarked(seed, &shown_to(audience, &world));
            }
            seen.note(
                report.waiting.as_ref().map_or(format!("{:?}", report.status), |wait| format!("{:?}", wait.kind)),
            );
            report = match report.waiting.as_ref().map(|wait| wait.kind) {
                Some(WaitKind::Approval) => world.resume([one_of(&mut rng, &[Answer::Approve, Answer::Reject])]),
                Some(WaitKind::Outcome) => world.resume([one_of(&mut rng, &[Answer::NotDone, Answer::Done(None)])]),
                None if report.status == Status::Interrupted && rng.bool() => world.resume([]),
                _ => break,
            };
        }
        (0..world.asked.len()).for_each(|index| assert_unmarked(seed, &world.prompt(index)));
        world.actions().iter().for_each(|action| seen.note(action));
        assert_has(&shown_to(Audience::Admin, &world), MARKS[1]);
    }
    seen.assert_each(&["look", "charge", "Approval", "Outcome", "Finished", "Interrupted"]);
}
