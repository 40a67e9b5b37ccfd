//! Reloading from a folder.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;
use serde_json::{Value as Json, json};

use super::served::{Served, approval_of, eventually, path_of};
use super::{PAY, paying, payments, project, rules};
use crate::project::Project;

const RULES: &str = "policies/rules.rego";

fn rename_save(project: &Project, file: &str, text: &str) {
    project.write(".swap", text);
    std::fs::rename(project.path(".swap"), project.path(file)).unwrap();
}

#[test]
fn a_bad_push_changes_nothing_and_says_why() {
    let project = project();
    project.write("policies/data.json", "{}");
    let served = Served::new(&project, &[]);
    let (before, loose) = (served.policy(), rules(999));
    for (text, words) in [
        (format!("{loose}deny contains"), "policy-syntax"),
        (loose.replace("args.amount > 50", "args.amont > 50"), "did you mean `amount`?"),
        (format!("{loose}test_sums if 1 + 1 == 3\n"), "`belay.call.test_sums` fails"),
        ("package belay.call\n".into(), "holds no rule"),
    ] {
        project.write(RULES, text);
        served.keeps(&before, words);
    }
    std::fs::remove_file(project.path(RULES)).and(std::fs::remove_file(project.path("policies/data.json"))).unwrap();
    served.keeps(&before, "holds no policy");
    std::fs::remove_dir(project.path("policies")).unwrap();
    served.keeps(&before, "does not exist");
    project.write(RULES, &loose).write("pay.agent", PAY.replace("number", "nmber"));
    served.keeps(&before, "pay.agent:4:");
    project.write("pay.agent", PAY);
    served.comes_to(101, "ask");
    assert_eq!(served.policy()["activations"], 2);
}

#[test]
fn it_is_not_ready_until_a_revision_has_loaded() {
    let project = project();
    let served = Served::new(project.write(RULES, "package belay.call\ndeny contains"), &[]);
    served.get("/healthz").is(200);
    served.get("/readyz").is(503);
    served.post("/v1/runs", paying(1)).is(503);
    served.post("/v1/decide", json!({ "action": "send" })).is(503);
    project.write(RULES, rules(100));
    eventually(|| Some(served.get("/readyz").status).filter(|status| *status == 200).ok_or(()));
    project.write("pay.agent", "belay 1\nagent").belay("serve . --listen 127.0.0.1:0").exits(2).says("pay.agent:2:");
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_is_not_loaded_while_it_is_open_for_writing() {
    let project = project();
    let served = Served::new(&project, &[]);
    let (before, mut file) = (served.policy(), std::fs::File::create(project.path(RULES)).unwrap());
    file.write_all(b"package belay.call\n\nwarn contains \"first\" if true\n").unwrap();
    served.keeps(&before, "still being written");
    file.write_all(b"deny contains \"second\" if input.args.amount > 5\n").unwrap();
    drop(file);
    served.comes_to(6, "deny");
    assert_eq!(served.policy()["activations"], 2);
}

#[test]
fn a_config_map_swap_and_a_rename_save_each_load_once() {
    let project = project();
    let publish = |version: &str, limit| {
        project.write(&format!("policies/{version}/rules.rego"), rules(limit));
        symlink(version, project.path("policies/..data_tmp")).unwrap();
        std::fs::rename(project.path("policies/..data_tmp"), project.path("policies/..data")).unwrap();
    };
    publish("..1", 100);
    std::fs::remove_file(project.path(RULES)).and(symlink("..data/rules.rego", project.path(RULES))).unwrap();
    let served = Served::new(&project, &[]);
    publish("..2", 20);
    std::fs::remove_dir_all(project.path("policies/..1")).unwrap();
    served.comes_to(21, "deny");
    rename_save(&project, RULES, &rules(10));
    served.comes_to(11, "deny");
    assert_eq!((&served.policy()["activations"], &served.policy()["failures"]), (&json!(3), &json!(0)));
}

#[test]
fn a_pending_approval_is_decided_again() {
    let project = project();
    let served = Served::new(&project, &[]);
    let (denied, kept) = (served.run(paying(90)), served.run(paying(60)));
    let events = project.json("show last", 0)["events"].take();
    project.write(RULES, rules(80));
    eventually(|| served.get(&path_of(&denied, "")).is(200)["waiting"].as_null().ok_or(()));
    served.post(&approval_of(&denied), json!({ "approve": true })).is(409);
    assert_eq!((payments(&project), project.json("show last", 0)["events"].take()), (0, events));
    project.belay_with(&["show", denied["run"].as_str().unwrap()]).says(&format!(
        "deny limit at policies/rules.rego:3, revision {}",
        served.policy()["revision"].as_str().unwrap()
    ));
    assert_eq!(served.post(&approval_of(&kept), json!({ "approve": true })).is(200)["status"], "finished");
}

#[test]
fn a_rule_binds_the_next_decision_of_a_run_that_is_under_way() {
    let project = project();
    let wait = "fact go: json\n action wait() { effect read; via command [\"sh\", \"-c\", \"until [ -e go ]; do sleep 0.05; done; echo 1\"]; provides go = result }\n goal";
    let served = Served::new(
        project.write(
            "pay.agent",
            PAY.replace("  goal", wait).replace("irreversible", "irreversible; requires known(go)"),
        ),
        &[],
    );
    let run = served.post("/v1/runs", paying(30)).is(201);
    project.write(RULES, rules(20));
    eventually(|| served.policy()["activations"].as_u64().filter(|count| *count == 2).ok_or(()));
    project.write("go", "");
    let ended = served.get(&path_of(&run, "?wait=60")).is(200);
    assert!(ended["reason"].as_str().unwrap().contains("Over 20") && payments(&project) == 0, "{ended}");
}

#[test]
fn a_live_run_keeps_its_agent_and_a_rename_does_not_free_it_from_a_rule() {
    let project = project();
    project.write(
        RULES,
        "package belay.call\ndeny contains \"old\" if { input.action.name == \"send\"; input.args.amount == 3 }\n",
    );
    let served = Served::new(&project, &[]);
    let asking = [1, 2, 3].map(|amount| (amount, served.run(json!({}))));
    project.write(
        "pay.agent",
        PAY.replace("action send", "action wire").replace("{ receipt: receipt }", "{ number: receipt }"),
    );
    project.write(RULES, "package belay.call\ndeny contains \"old\" if { input.action.name == \"wire\"; input.args.amount == 3 }\ndeny contains \"new\" if input.args.amount == 2\n");
    eventually(|| served.policy()["activations"].as_u64().filter(|count| *count == 2).ok_or(()));
    let outputs = asking.map(|(amount, run)| {
        served.post(&path_of(&run, "/answers?wait=60"), json!({ "answer": amount })).is(200)["output"].take()
    });
    assert_eq!(outputs, [json!({ "receipt": "R" }), Json::Null, Json::Null]);
    assert_eq!(served.run(paying(1))["output"], json!({ "number": "R" }));
}

#[test]
fn a_rule_that_shuts_an_action_off_loads() {
    let project = project();
    let served = Served::new(&project, &[]);
    project
        .write("policies/shut.rego", "package belay.call\ndeny contains \"shut\" if input.action.name == \"send\"\n");
    served.comes_to(1, "deny");
}

#[test]
fn a_policy_that_runs_away_denies() {
    let project = project();
    project.write("policies/slow.rego", "package belay.call\ndeny contains \"d\" if { input.args.amount == 2; count(numbers.range(1, 1000000000)) < 0 }\n");
    let served = Served::new(&project, &[]);
    assert_eq!(
        [served.decide(2)["rules"].take(), served.decide(1)["verdict"].take()],
        [json!(["policy_error"]), json!("allow")]
    );
}

/// Each good revision has a limit of its own, so a verdict shows which rules gave it.
fn reload_under_load(reloads: u32) -> usize {
    let project = project();
    let (served, is_over) = (Served::new(project.write(RULES, rules(1)), &[]), AtomicBool::new(false));
    let mut limits = BTreeMap::from([(served.policy()["revision"].to_string(), 1)]);
    let load = |seed: u32| {
        let amounts =
            (0..).map(|turn| (seed + turn * 7919) % (reloads + 1)).take_while(|_| !is_over.load(Ordering::Relaxed));
        amounts.map(|amount| (amount, served.decide(amount))).collect::<Vec<_>>()
    };
    let decisions: Vec<_> = std::thread::scope(|scope| {
        let clients = [1, 2].map(|seed| scope.spawn(move || load(seed)));
        let pushes = scope.spawn(|| {
            for limit in 2..reloads + 2 {
                let before = served.policy();
                let broken = [
                    format!("deny contains {limit} {{"),
                    format!("deny contains \"x\" if input.args.amount{limit}"),
                    format!("test_{limit} if false"),
                ];
                let fault = if limit % 3 == 0 { &broken[(limit / 3 % 3) as usize] } else { "" };
                rename_save(&project, RULES, &format!("{}{}{fault}\n", rules(limit), "\n".repeat(limit as usize % 7)));
                served.signal(Signal::HUP);
                let counter = if fault.is_empty() { "activations" } else { "failures" };
                let after = eventually(|| {
                    Some(served.policy()).filter(|status| status[counter] != before[counter]).ok_or(limit)
                });
                assert_eq!(after["revision"] == before["revision"], !fault.is_empty());
                limits.entry(after["revision"].to_string()).or_insert(limit);
            }
        });
        let pushed = pushes.join();
        is_over.store(true, Ordering::Relaxed);
        pushed.unwrap();
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    for (amount, decision) in &decisions {
        let limit = limits[&decision["revision"].to_string()];
        let message = (decision["verdict"] == "deny").then(|| decision["findings"][0]["message"].clone());
        assert_eq!(message, (*amount > limit).then(|| json!(format!("Over {limit}"))), "{amount}: {decision}");
    }
    let named: std::collections::BTreeSet<_> =
        decisions.iter().map(|(_, decision)| decision["revision"].to_string()).collect();
    assert!(named.len() > limits.len() / 2, "the load met only {} revisions", named.len());
    decisions.len()
}

#[test]
fn reloads_under_load_drop_nothing_and_each_decision_is_of_the_revision_it_names() {
    reload_under_load(30);
}

#[test]
#[ignore = "takes a minute"]
fn so_do_a_thousand() {
    println!("{} decisions", reload_under_load(1000));
}

#[test]
#[cfg(target_os = "linux")]
fn a_new_folder_is_not_loaded_half_written_and_a_lost_one_is_a_failure() {
    let project = project();
    let served = Served::new(&project, &[]);
    project.write("aside/more.rego", "");
    let mut file = std::fs::File::create(project.path("aside/more.rego")).unwrap();
    file.write_all(b"package belay.call\n\nwarn contains \"first\" if true\n").unwrap();
    let before = served.policy();
    symlink("../aside", project.path("policies/more")).unwrap();
    served.keeps(&before, "still being written");
    file.write_all(b"deny contains \"second\" if input.args.amount > 5\n").unwrap();
    drop(file);
    served.comes_to(6, "deny");
    let before = served.policy();
    std::fs::rename(project.path("aside"), project.path("gone")).unwrap();
    served.keeps(&before, "does not exist");
}

#[test]
fn a_server_leaves_alone_the_runs_that_other_policies_bind() {
    let project = project();
    project.write("loose/rules.rego", "package belay.call\ndeny contains \"never\" if input.args.amount < 0\n");
    let run = Served::new(&project, &[]).run(paying(90));
    let at_terminal = project.json("run pay.agent --input amount=60", 3);
    let loose = Served::new(&project, &["--policy", "loose"]);
    for (run, fix) in [(&run, "adopt = true"), (&at_terminal, "belay resume")] {
        let refusal = loose.post(&approval_of(run), json!({ "approve": true })).is(409);
        assert!(refusal["detail"].as_str().unwrap().contains(fix), "{refusal}");
    }
    assert_eq!((payments(&project), &loose.get(&path_of(&run, "")).is(200)["status"]), (0, &json!("waiting")));
    let adopting = Served::new(project.write("belay.toml", "[serve]\nadopt = true"), &["--policy", "loose"]);
    eventually(|| (adopting.get(&path_of(&run, "")).is(200)["status"] == "finished").then_some(()).ok_or(()));
}
