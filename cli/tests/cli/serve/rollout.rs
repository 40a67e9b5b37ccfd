//! Seeing what a change would do: the decision log, shadow policies, and auditing stored runs.

use serde_json::{Value as Json, json};

use super::served::{Served, eventually};
use super::{paying, payments, project, rules};
use crate::project::Project;

fn entries(project: &Project, count: usize) -> Vec<Json> {
    let text = eventually(|| Some(project.read("log")).filter(|text| text.matches('\n').count() >= count).ok_or(()));
    text.lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn the_decision_log_is_in_opas_format_and_hides_what_it_is_told_to() {
    let project = project();
    project.write("belay.toml", "[decision_log]\npath = \"log\"\nerase = [\"/input/inputs/*\", \"/input/none\"]\nmask = [\"/input/args/amount\"]");
    let served = Served::new(&project, &[]);
    let revision = served.decide(4242)["revision"].take();
    let [entry] = &entries(&project, 1)[..] else { panic!() };
    assert_eq!((&entry["path"], &entry["bundles"]["belay"]["revision"]), (&json!("belay/call"), &revision));
    assert_eq!(
        entry["result"]["deny"],
        json!([{ "rule": "limit", "message": "Over 100", "at": "policies/rules.rego:3" }])
    );
    assert_eq!(
        (&entry["erased"], &entry["masked"]),
        (&json!(["/input/inputs/amount", "/input/inputs/pause"]), &json!(["/input/args/amount"]))
    );
    assert_eq!(
        (&entry["input"]["args"], &entry["input"]["inputs"], &entry["input"]["principal"]["id"]),
        (&json!({ "amount": "***" }), &json!({}), &json!("anonymous"))
    );
    assert!(
        entry["decision_id"].as_str().unwrap().len() == 36
            && entry["timestamp"].is_string()
            && entry["labels"]["id"].is_string()
    );

    std::fs::rename(project.path("log"), project.path("log.1")).unwrap();
    served.signal(rustix::process::Signal::HUP);
    eventually(|| project.path("log").metadata());
    served.run(paying(1));
    assert_eq!(entries(&project, 1)[0]["result"]["verdict"], "allow");
}

#[test]
fn a_policys_own_mask_applies_to_each_entry_and_one_that_fails_keeps_the_entry_out() {
    let project = project();
    let mask = r#"package system.log
mask contains "/input/inputs/amount"
mask contains {"op": "upsert", "path": "/input/args/amount", "value": "large"} if input.input.args.amount > 1000
mask contains 7 if input.input.args.amount == 13
"#;
    project.write("policies/mask.rego", mask).write("next/rules.rego", rules(20));
    project.write("belay.toml", "[decision_log]\npath = \"log\"\nerase = [\"/input/inputs/pause\"]");
    let served = Served::new(&project, &["--shadow", "next"]);
    served.decide(13);
    served.decide(4242);
    let all = entries(&project, 2);
    for entry in &all {
        assert_eq!((&entry["input"]["args"], &entry["input"]["inputs"]), (&json!({ "amount": "large" }), &json!({})));
        assert_eq!(entry["erased"], json!(["/input/inputs/amount", "/input/inputs/pause"]));
    }
    assert_eq!((all.len(), all[1]["shadow"].is_object()), (2, true));
    eventually(|| served.log().contains("`system.log.mask` failed").then_some(()).ok_or(()));
}

#[test]
fn a_shadow_is_asked_and_logged_and_binds_nothing() {
    let project = project();
    project
        .write("next/rules.rego", rules(20))
        .write("next/finish.rego", "package belay.finish\ndeny contains \"no\" if input.facts.receipt");
    let served = Served::new(&project, &["--shadow", "next", "--decision-log", "log"]);
    assert_eq!((&served.run(paying(30))["status"], payments(&project)), (&json!("finished"), 1));
    let all = entries(&project, 4);
    let shadow = all.iter().find(|entry| entry["shadow"]["differs"] == true && entry["path"] == "belay/call").unwrap();
    assert_eq!((&shadow["shadow"]["of"], &shadow["result"]["rules"]), (&all[0]["decision_id"], &json!(["limit"])));
    assert_eq!(
        served.policy()["counts"]["shadow_differences"],
        json!({ "finish: allow -> deny (no)": 1, "send: allow -> deny (limit)": 1 })
    );

    project.write("next/rules.rego", "broken").write("policies/rules.rego", rules(10));
    served.comes_to(11, "deny");
    eventually(|| served.policy()["shadow"]["last_error"].as_str().map(drop).ok_or(()));
}

#[test]
fn stored_runs_are_audited_against_other_policies() {
    let project = project();
    let runs = [(10, 0), (30, 0), (60, 3), (101, 1)]
        .map(|(amount, code)| project.json(&format!("run pay.agent --input amount={amount}"), code)["run"].take());
    project.belay("audit pay.agent --runs --against policies").exits(0).says("differ on 0");
    project.write("next/rules.rego", "package belay.call\ndeny contains \"mid\" if input.inputs.amount in {30, 60}");
    let lines = project.belay("audit pay.agent --runs --against next --format json").exits(1).lines();
    let changes: Json = lines
        .iter()
        .map(|line| json!([line["conversation"], line["action"], line["verdict"], line["against"]["verdict"]]))
        .collect();
    assert_eq!(
        changes,
        json!([
            [runs[3], "send", "deny", "allow"],
            [runs[2], "send", "ask", "deny"],
            [runs[1], "send", "allow", "deny"]
        ])
    );
}

#[test]
fn a_decision_log_that_nobody_reads_does_not_stop_the_server() {
    let project = project();
    let mut command = project.command(&["serve", ".", "--listen", "127.0.0.1:0", "--decision-log", "-"]);
    command.stdout(std::process::Stdio::piped());
    let served = Served::spawn(command);
    (0..4500).for_each(|_| assert_eq!(served.decide(101)["verdict"], "deny"));
    assert!(served.log().contains("nothing is reading the decision log"), "{}", served.log());
}
