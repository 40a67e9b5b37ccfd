//! Signed webhooks.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use rustix::process::Signal;
use serde_json::{Value as Json, json};

use super::served::{Served, eventually};
use super::{paying, project};
use crate::project::{Project, python};
use crate::server::answering;

const SECRET: &str = "whsec_bm90IGEgcmVhbCBzZWNyZXQsIGJ1dCBsb25nIGVub3VnaA==";

fn serve(project: &Project) -> Served {
    let mut command = project.command(&["serve", ".", "--listen", "127.0.0.1:0"]);
    command.env("HOOK_SECRET", SECRET);
    Served::spawn(command)
}

/// What a receiver has taken, after it was down while the server was killed with a write in flight.
fn told_across_a_crash(project: &Project) -> Vec<Json> {
    let (taken, is_up) = (Arc::new(Mutex::new(Vec::new())), Arc::new(AtomicBool::new(false)));
    let (kept, works) = (taken.clone(), is_up.clone());
    let url = answering(move |request| {
        if !works.load(Ordering::Relaxed) {
            return 503;
        }
        let headers: Json = request.head.lines().filter_map(|line| line.split_once(": ")).collect();
        kept.lock().unwrap().push(json!({ "headers": headers, "body": request.text }));
        204
    });
    project.write("belay.toml", format!("[[webhooks]]\nurl = \"{url}/hooks\"\nsecret_env = \"HOOK_SECRET\""));
    let server = serve(project);
    let runs = [paying(60), paying(5)].map(|body| server.run(body));
    std::fs::remove_file(project.path("started")).unwrap();
    let cut_off = server.post("/v1/runs", json!({ "inputs": { "amount": 6, "pause": 600 } })).is(201);
    eventually(|| project.path("started").exists().then_some(()).ok_or("no payment has begun"));
    server.signal(Signal::KILL);
    server.exit_code();

    is_up.store(true, Ordering::Relaxed);
    let _server = serve(project);
    let wanted = [("approval.requested", &runs[0]), ("run.ended", &runs[1]), ("outcome.unknown", &cut_off)];
    let wanted = BTreeSet::from(wanted.map(|(kind, run)| format!("{} {}", json!(kind), run["run"])));
    eventually(|| {
        let taken = taken.lock().unwrap().clone();
        let bodies = taken.iter().map(|each| each["body"].as_str().unwrap().parse::<Json>().unwrap());
        let told = BTreeSet::from_iter(bodies.map(|body| format!("{} {}", body["type"], body["data"]["run"])));
        if told == wanted { Ok(taken) } else { Err(told) }
    })
}

#[test]
fn none_is_lost_across_a_crash() {
    let taken = told_across_a_crash(&project());
    assert_eq!(BTreeSet::from_iter(taken.iter().map(|each| each["headers"]["webhook-id"].to_string())).len(), 3);
}

#[test]
#[ignore = "needs Python with standardwebhooks"]
fn the_standards_own_library_verifies_them() {
    let project = project();
    project.write("taken.json", json!(told_across_a_crash(&project)).to_string());
    let verified = python(&project, "cli/tests/webhooks.py", &[SECRET, "taken.json"]);
    assert_eq!(BTreeSet::from_iter(verified.lines()), ["approval.requested", "outcome.unknown", "run.ended"].into());
}

#[test]
fn a_secret_that_is_none_is_refused_at_the_start() {
    let project = project();
    project.write("belay.toml", "[[webhooks]]\nurl = \"http://127.0.0.1:9/\"\nsecret_env = \"TEST_KEY\"");
    project.belay("serve . --listen 127.0.0.1:0").exits(2).says("TEST_KEY must hold `whsec_`");
}
