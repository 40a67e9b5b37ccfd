//! Runs whose server has hung, or has been replaced by another release.

use std::time::Instant;

use rustix::process::Signal;
use serde_json::{Value as Json, json};

use super::bank::Bank;
use super::services::Postgres;
use crate::project::Project;
use crate::serve::served::{Served, eventually, path_of};

fn assert_hung_replica_is_fenced(store: &str) {
    let bank = Bank::new();
    let [hung, healthy] = [(); 2].map(|()| Served::new(&bank.project, &["--store", store]));
    let run = hung.post("/v1/runs", json!({})).is(201);
    let mut payment = bank.next_payment();
    hung.signal(Signal::STOP);
    let since = Instant::now();
    assert_eq!(healthy.get(&path_of(&run, "?wait=60")).is(200)["waiting"]["kind"], "outcome");
    println!("taken up after {:.1?}", since.elapsed());
    let settled =
        healthy.post(&path_of(&run, "/answers?wait=60"), json!({ "outcome": "done", "answer": "R-0" })).is(200);

    payment.reply();
    hung.signal(Signal::CONT);
    eventually(|| hung.log().contains("another process has gone on").then_some(()).ok_or_else(|| hung.log()));
    assert_eq!((&settled["status"], &hung.get(&path_of(&run, "")).is(200)), (&json!("finished"), &settled));
    bank.assert_told(1);
}

#[test]
#[ignore = "waits ten seconds"]
fn a_hung_server_loses_its_runs_and_does_nothing_more_when_it_wakes() {
    assert_hung_replica_is_fenced("runs.db");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_hung_replica_loses_its_runs_on_postgresql() {
    assert_hung_replica_is_fenced(&Postgres::start().url());
}

fn assert_slow_call_keeps_its_driver(store: &str) {
    let bank = Bank::new();
    let [driver, other] = [(); 2].map(|()| Served::new(&bank.project, &["--store", store]));
    let run = driver.post("/v1/runs", json!({})).is(201);
    let mut payment = bank.next_payment();
    assert_eq!(other.get(&path_of(&run, "?wait=14")).is(200)["status"], "running");
    assert_eq!(other.get("/v1/runs").is(200)["runs"][0]["stalled"], Json::Null);
    payment.reply();
    assert_eq!(other.get(&path_of(&run, "?wait=60")).is(200)["status"], "finished");
}

#[test]
#[ignore = "waits fifteen seconds"]
fn a_server_that_only_waits_for_a_slow_call_keeps_its_run() {
    assert_slow_call_keeps_its_driver("runs.db");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_replica_that_only_waits_keeps_its_run_on_postgresql() {
    assert_slow_call_keeps_its_driver(&Postgres::start().url());
}

#[test]
#[ignore = "waits five seconds"]
fn a_run_that_nobody_can_drive_shows_as_stalled_until_someone_does() {
    let bank = Bank::new();
    let project = &bank.project;
    let first = Served::new(project, &[]);
    let run = first.post("/v1/runs", json!({})).is(201);
    let _payment = bank.next_payment();
    drop(first);

    let config = project.read("belay.toml");
    let served = Served::new(project.write("belay.toml", ""), &[]);
    let counts = |count| served.get("/metrics").body.contains(&format!("belay_stalled_runs {count}\n"));
    eventually(|| counts(1).then_some(()).ok_or(()));
    assert_eq!(served.get("/v1/runs").is(200)["runs"][0]["stalled"], true);
    project.belay("runs").says("stalled");
    let id = run["run"].as_str().unwrap();
    assert_eq!(served.log().matches(&format!("cannot take up {id}")).count(), 1, "{}", served.log());

    project.write("belay.toml", config);
    eventually(|| counts(0).then_some(()).ok_or(()));
    assert_eq!(served.get("/v1/runs").is(200)["runs"][0]["waiting"]["kind"], "outcome");
}

const REFUND: &str = r#"belay 1
agent refund {
  policy "policies"
  input amount: int
  fact receipt: string
  goal "Refund" { done: known(receipt) }
  output { release: receipt }
  action pay(amount: int = amount) -> string { effect write; via command ["cat", "release"]; provides receipt = result }
}"#;

fn denying(amounts: &str) -> String {
    format!("package belay.call\ndeny contains \"listed\" if input.args.amount in {{{amounts}}}\n")
}

fn serve_release(project: &Project, release: &str, agent: &str, denied: &str) -> Served {
    project.write(&format!("{release}/refund.agent"), agent).write(&format!("{release}/release"), release);
    project.write(&format!("{release}/policies/rules.rego"), denying(denied));
    Served::spawn(project.command(&["serve", release, "--listen", "127.0.0.1:0"]))
}

/// It takes the first release's runs, each of which was asked for its amount. That release denied 1 from the start,
/// and 2 since a push.
fn outputs_after(next: impl FnOnce(&Project) -> Served) -> Vec<Json> {
    let project = Project::new();
    let first = serve_release(&project, "v1", REFUND, "1");
    let runs = [(); 4].map(|()| first.run(json!({})));
    project.write("v1/policies/rules.rego", denying("1, 2"));
    let kept = || first.get("/v1/policy/revisions").is(200)["revisions"].as_array().unwrap().len();
    eventually(|| (kept() == 2).then_some(()).ok_or(()));
    drop(first);
    std::fs::remove_dir_all(project.path("v1")).unwrap();

    let next = next(&project);
    let answer = |(amount, run): (u32, &Json)| {
        next.post(&path_of(run, "/answers?wait=60"), json!({ "answer": amount })).is(200)["output"]["release"].take()
    };
    let outputs = (1..).zip(&runs).map(answer).collect();
    assert_eq!(next.run(json!({ "inputs": { "amount": 1 } }))["status"], "finished");
    outputs
}

#[test]
fn a_new_release_takes_up_runs_under_its_own_rules_and_the_last_of_the_old() {
    let outputs = outputs_after(|project| serve_release(project, "v2", REFUND, "3"));
    assert_eq!(outputs, [Json::Null, Json::Null, Json::Null, json!("v2")]);
}

#[test]
fn the_last_rules_of_a_replaced_definition_outlast_a_restart() {
    let outputs =
        outputs_after(|project| serve_release(project, "v1", &REFUND.replace("\"Refund\"", "\"Repay\""), "3"));
    assert_eq!(outputs, [Json::Null, Json::Null, Json::Null, json!("v1")]);
}

#[test]
fn adopting_holds_runs_to_the_new_rules_alone() {
    let outputs =
        outputs_after(|project| serve_release(project.write("v2/belay.toml", "serve.adopt = true"), "v2", REFUND, "3"));
    assert_eq!(outputs, [json!("v2"), json!("v2"), Json::Null, json!("v2")]);
}
