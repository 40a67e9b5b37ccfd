//! What is counted for an operator: calls, the shadow's differences, runs over time, and totals.

use serde_json::{Value as Json, json};

use super::auth::with_tokens;
use super::served::{Served, approval_of, eventually};
use super::{paying, project, rules};
use crate::project::Project;
use crate::server::{Server, model_picks, model_says};

const DESK: &str = r#"belay 1
agent desk {
  policy "std:caps", "policies"
  ledger refunded: sum args.amount on refund per args.customer over 24h
  hard daily "At most 200 a day" on refund: refunded + args.amount <= 200
  action refund(customer: string, amount: number(0..)) { effect irreversible; via command ["cat"] }
}"#;

/// One refund is made at once, one after approval, one is refused by the constraint, and one is for another customer.
fn desk() -> (Project, Served) {
    let project = Project::new();
    let cap = json!({ "argument": "amount", "most": 500, "per": "principal", "over": "7d" });
    project
        .write("desk.agent", DESK)
        .write("policies/data.json", json!({ "std": { "caps": { "spend": { "refund": cap } } } }).to_string());
    project.write("policies/call.rego", "package belay.call\nask contains \"large\" if input.args.amount == 120");
    project
        .write("policies/offer.rego", "package belay.offer\ndeny contains \"never\" if input.principal.id == \"eve\"");
    let refunds = [("mei", 30.5), ("mei", 120.0), ("mei", 60.0), ("lu", 7.0)];
    let picks =
        refunds.map(|(customer, amount)| model_picks("refund", json!({ "customer": customer, "amount": amount })));
    let model = Server::new(picks.into_iter().chain([model_says("Done")]));
    let served = with_tokens(&project, &["serve"], &model.as_model("openai"));
    let run = served.by("ana").run(json!({ "message": "Refund them" }));
    served.by("cy").post(&approval_of(&run), json!({ "approve": true })).is(200);
    (project, served)
}

#[test]
fn a_call_counts_once_in_the_server_and_in_an_audit_whoever_refused_it() {
    let (project, served) = desk();
    let counts = served.by("ops").policy()["counts"].take();
    assert_eq!(counts["calls"], json!({ "refund": { "allow": 3, "ask": 1, "deny": 1 } }));
    assert_eq!(counts["denials"], json!({ "daily": 1 }));

    project
        .belay("audit desk.agent --runs")
        .exits(1)
        .says("4 calls in 1 conversation: 2 allowed, 1 denied, 1 to ask about");
    project.belay("audit desk.agent --runs --html audit.html").exits(1);
    assert!(project.read("audit.html").contains(r#""args":{"amount":60,"customer":"mei"}"#));
    project.write("next/data.json", project.read("policies/data.json"));
    project.write("next/start.rego", "package belay.start\ndeny contains \"closed\" if input.principal.id == \"ana\"");
    project.belay("audit desk.agent --runs --policy next").exits(1).says("4 calls").says("1 denial at other stages");
}

#[test]
fn ledgers_and_caps_are_shown_against_their_limits_and_outlast_their_runs() {
    let (project, served) = desk();
    let shown = || -> Json {
        let ledgers = served.by("ops").get("/v1/policy/ledgers").is(200)["ledgers"].take();
        ledgers.as_array().unwrap().iter().map(|each| json!([each["name"], each["most"], each["totals"]])).collect()
    };
    let expected = |[mei, lu, ana]: [Json; 3]| {
        json!([
            ["refunded", "200", [{ "key": mei, "total": "150.5" }, { "key": lu, "total": "7" }]],
            ["refund.amount", "500", [{ "key": ana, "total": "157.5" }]],
        ])
    };
    assert_eq!(shown(), expected(["mei", "lu", "ana"].map(Json::from)));
    let run = served.by("ana").get("/v1/runs").is(200)["runs"][0].take();
    served.by("ana").post(&super::served::path_of(&run, "/cancel"), json!({})).is(200);
    project.belay("runs prune --older-than 0s").exits(0);
    assert_eq!(shown(), expected(Default::default()));
}

#[test]
fn a_shadows_differences_start_again_with_its_next_revision() {
    let project = project();
    project.write("next/rules.rego", rules(20));
    let served = Served::new(&project, &["--shadow", "next"]);
    let comes_to = |expected: Json| {
        eventually(|| {
            Some(served.policy())
                .filter(|now| now["counts"]["shadow_differences"] == expected)
                .ok_or_else(|| served.policy())
        })
    };
    served.decide(30);
    comes_to(json!({ "send: allow -> deny (limit)": 1 }));
    project.write("next/rules.rego", "package belay.call\ndeny contains \"odd\" if input.args.amount == 3");
    comes_to(json!({}));
    served.decide(3);
    assert_eq!(comes_to(json!({ "send: allow -> deny (odd)": 1 }))["counts"]["shadow_decisions"], 1);
}

#[test]
fn the_overview_covers_exactly_its_range_and_gives_the_true_median() {
    let project = project();
    let served = Served::new(&project, &[]);
    let database = rusqlite::Connection::open(project.path(".belay/runs.db")).unwrap();
    // Each is how many minutes ago a run began, and how many seconds it took.
    for (minutes, seconds) in [(30 * 1440 + 10, 900), (30 * 1440 - 10, 1), (5, 2), (4, 4), (3, 50)] {
        let run = served.run(paying(1));
        let sql = "UPDATE belay_runs SET started = started - ?2 * 60000, updated = started - ?2 * 60000 + ?3 * 1000 WHERE id = ?1";
        database.execute(sql, (run["run"].as_str(), minutes, seconds)).unwrap();
    }
    let overview = served.get("/v1/overview?since=30d").is(200);
    let runs: u64 = overview["periods"].as_array().unwrap().iter().map(|period| period["runs"].as_u64().unwrap()).sum();
    assert_eq!((runs, &overview["seconds"], &overview["periods"][23]["seconds"]), (4, &json!(3.0), &json!(4.0)));
}
