//! `run`, `resume`, `runs`, `show`, `replay` and `build`, with their store.

use std::process::Stdio;

use serde_json::json;

use crate::project::{Project, Running};
use crate::server::{Response, Server, model_picks, sends};

const START: &str = "run cache.agent --input service=orders --input budget=900";

#[test]
fn a_run_waits_resumes_and_reports_the_fixed_fields() {
    let project = Project::example("cache-advisor");
    let waiting = project.json(START, 3);
    assert_eq!(
        (&waiting["status"], &waiting["waiting"]["kind"], &waiting["criteria"]["fast"]),
        (&json!("waiting"), &json!("question"), &json!(null))
    );
    let id = waiting["run"].as_str().unwrap();
    project.belay(&format!("resume {id} --answer many")).exits(2).says("does not answer");
    project.belay(&format!("resume {id} --approve")).exits(2).says("give --answer");
    let done = project.json(&format!("resume {id} --answer 220,000"), 0);
    assert_eq!(
        (&done["status"], &done["reason"], &done["waiting"], &done["soft_misses"]),
        (&json!("finished"), &json!(null), &json!(null), &json!(["small"]))
    );
    assert_eq!(done["facts"]["usual_qps"], json!({ "value": 50_000, "trust": "available" }));
    assert_eq!(project.json("runs", 0), json!({ "runs": [done] }));
    project.belay("show last").exits(0).says("root cause  choice").says("withheld    choose").says("rests on");
}

#[test]
fn replay_needs_no_source_data_policy_or_model() {
    let project = Project::example("cache-advisor");
    let model =
        Server::new(["redis_single", "redis_sentinel"].map(|cache| model_picks("choose", json!({ "cache": cache }))));
    let report =
        project.write("belay.toml", model.as_model("openai")).json(&format!("{START} --fact sale_qps=150000"), 0);
    assert_eq!(model.received().len(), 2);
    ["data", "policies"].iter().for_each(|folder| std::fs::remove_dir_all(project.path(folder)).unwrap());
    project.write("cache.agent", "gone");
    assert_eq!((project.json("replay last", 0), model.received().len()), (report, 0));
}

#[test]
fn replay_finds_a_log_that_was_changed() {
    for (change, code, words) in [
        (
            "UPDATE belay_events SET record = replace(record, '\"monthly_cost\":450', '\"monthly_cost\":950')",
            2,
            "do not meet it",
        ),
        ("DELETE FROM belay_events WHERE seq = 5", 2, "event 5"),
        ("UPDATE belay_events SET record = '[-99999' || substr(record, 2) WHERE seq = 5", 2, "out of range"),
        ("UPDATE belay_runs SET report = replace(report, '\"rounds\":7', '\"rounds\":8')", 1, "`usage`"),
    ] {
        let project = Project::example("cache-advisor");
        project.json(&format!("{START} --fact sale_qps=150000"), 0);
        rusqlite::Connection::open(project.path(".belay/runs.db")).unwrap().execute(change, []).unwrap();
        project.belay("replay last").exits(code).says(words);
    }
}

#[test]
fn a_run_keeps_its_definition_and_takes_the_policies_of_the_day() {
    let project = Project::example("cache-advisor");
    project.json(START, 3);
    project.write("cache.agent", "broken").write("policies/caches.rego", "package belay.call\ndeny contains");
    project.belay("resume last --answer 150000").exits(2).says("caches.rego:2:");
    project.write("policies/caches.rego", "package belay.call");
    assert_eq!(project.json("resume last --answer 150000", 0)["output"]["cache"], "memcached");
}

#[test]
fn a_build_is_the_same_from_anywhere_and_runs_with_its_policies() {
    let (one, other) = (Project::example("cache-advisor"), Project::example("cache-advisor"));
    one.belay("build cache.agent -o built.json").exits(0);
    assert_eq!(one.read("built.json"), one.belay_with(&["build", other.path("cache.agent").to_str().unwrap()]).out);
    std::fs::remove_dir_all(one.path("policies")).unwrap();
    one.belay("check built.json").exits(0);
    one.belay(&format!("{} --fact sale_qps=150000", START.replace("cache.agent", "built.json")))
        .exits(0)
        .says("must_persist");
}

#[test]
fn what_cannot_start_exits_2_and_says_how_to_mend_it() {
    let project = Project::example("cache-advisor");
    project.write("other.db", "not a database, but long enough to have a header that is wrong".repeat(9));
    project
        .write("bad.toml", "[models.default]\nname = \"m\"\nbase_ulr = \"x\"")
        .write("bad.agent", "belay 1\nagent a { fact n: itn }");
    for (line, words) in [
        ("run nothing.agent", "it does not exist"),
        ("run bad.agent", "did you mean `int`?"),
        ("run cache.agent --input servce=x", "did you mean `service`?"),
        ("run cache.agent --input budget=lots", "not a value for `budget`"),
        ("run cache.agent --fact sizing={}", "a user cannot set `sizing`"),
        ("run cache.agent --principal {\"role\":1}", "no field `role`"),
        ("run cache.agent --config bad.toml", "bad.toml:3:1: unknown key `base_ulr`; did you mean `base_url`?"),
        ("run cache.agent --store other.db", "not a SQLite database"),
        ("run cache.agent --agent x", "cache_advisor"),
        ("show run_none", "there is no run"),
    ] {
        assert_eq!(project.belay(line).exits(2).says(words).out, "");
    }
    assert_eq!(project.json("runs", 0), json!({ "runs": [] }));
}

#[test]
fn a_tools_text_cannot_drive_the_terminal() {
    let project = Project::with_action("", "effect read; via http s GET \"/\"");
    let hostile = "\u{1b}[2J\u{9b}31m\rFinished";
    let server = Server::new([Response::Send(400, hostile.into()), sends(json!(hostile))]);
    project.write("belay.toml", server.as_server("s"));
    for line in ["run a.agent", "resume last", "show last", "show last --format json", "runs"] {
        let output = project.command(&line.split(' ').collect::<Vec<_>>()).env("CLICOLOR_FORCE", "1").output().unwrap();
        let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            shown.contains("[2J") && !shown.contains("\u{1b}[2J") && !shown.contains(['\u{9b}', '\r']),
            "{line}: {shown:?}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_run_that_is_stopped_or_killed_resumes_and_repeats_no_write() {
    for (signal, code, effect) in [("-INT", Some(130), "read"), ("-INT", Some(130), "write"), ("-KILL", None, "write")]
    {
        let project = Project::with_action("", &format!("effect {effect}; via http s POST \"/\""));
        let server = Server::new([Response::Hang, sends(json!(1))]);
        let mut run = Running(
            project
                .write("belay.toml", server.as_server("s"))
                .command(&["run", "a.agent"])
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        server.requests.recv().unwrap();
        project.belay("resume last").exits(2).says("being run by another process");
        std::process::Command::new("sh").args(["-c", &format!("kill {signal} {}", run.0.id())]).status().unwrap();
        assert_eq!(run.0.wait().unwrap().code(), code);
        if effect == "write" {
            assert_eq!(
                (&project.json("resume last", 3)["waiting"]["kind"], server.received().len()),
                (&json!("outcome"), 0)
            );
        }
        let go_on = if effect == "write" { "resume last --outcome not-done" } else { "resume last" };
        assert_eq!(project.json(go_on, 0)["output"], json!({ "got": 1 }));
    }
}
