//! A run that computes for a long time harms only itself.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::served::{Served, eventually, path_of};
use crate::project::{Project, Running};

/// Each of its 5,000 calls is computed in place, and passes a rule that takes a while. It would run for minutes.
fn busy_project(limits: &str) -> Project {
    let project = Project::new();
    let agent = format!(
        r#"belay 1
agent busy {{
  policy "slow.rego"
  limits {{ {limits} }}
  fact items: [int]
  fact cost[i: int]: int
  goal "Price all" {{ done: count(cost) == count(items) }}
  action read() -> [int] {{ effect read; via file "list.json"; provides items = result }}
  action price(i: int = each items) -> int {{ effect read; via eval args.i; provides cost[args.i] = result }}
}}
agent quick {{ goal "g" {{ done: true }} }}"#
    );
    let rule = "package belay.call\ndeny contains \"never\" if {\n\tinput.action.name == \"price\"\n\
                \tsome n in numbers.range(1, 10000)\n\tn + input.args.i < 0\n}\n";
    project.write("a.agent", agent).write("slow.rego", rule);
    project.write("list.json", json!(Vec::from_iter(0..5000)).to_string());
    project
}

fn start(project: &Project) -> Running {
    let mut command = project.command(&["run", "a.agent", "--agent", "busy", "--quiet"]);
    Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
}

#[test]
fn the_time_limit_ends_a_long_computation() {
    let project = busy_project("time 1s");
    let mut run = start(&project);
    assert_eq!(eventually(|| run.0.try_wait().unwrap().ok_or(())).code(), Some(1));
    let report = project.json("runs", 0)["runs"][0].take();
    assert!(report["reason"].as_str().unwrap().contains("time"), "{}", report["reason"]);
    assert!(report["usage"]["action_calls"].as_u64().unwrap() < 5000);
}

#[test]
fn sigterm_stops_a_long_computation_where_it_is() {
    let project = busy_project("time 1h");
    let mut run = start(&project);
    eventually(|| project.belay("show last --format json").out.contains("\"items\"").then_some(()).ok_or(()));
    kill_process(Pid::from_child(&run.0), Signal::TERM).unwrap();
    assert_eq!(eventually(|| run.0.try_wait().unwrap().ok_or(())).code(), Some(130));
    assert_eq!(project.json("runs", 0)["runs"][0]["status"], "running");
}

#[test]
fn a_server_answers_cancels_and_stops_while_runs_compute() {
    let project = busy_project("time 1h");
    let served = Served::new(&project, &[]);
    let runs = [(); 4].map(|()| served.post("/v1/runs", json!({ "agent": "busy" })).is(201));
    served.get("/healthz").is(200);
    assert_eq!(served.run(json!({ "agent": "quick" }))["status"], "finished");
    assert_eq!(served.post(&path_of(&runs[0], "/cancel"), json!({})).is(200)["status"], "failed");
    served.signal(Signal::TERM);
    assert_eq!(served.exit_code(), Some(0));
    assert!(!served.log().contains("still had calls"), "{}", served.log());
    assert_eq!(project.json("runs", 0)["runs"][1]["status"], "running");
}
