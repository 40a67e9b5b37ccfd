//! A run that is stopped anywhere repeats no write, and loses nothing that it told anyone.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::Value as Json;

use super::ledger::Ledger;
use crate::project::Project;

fn resumed(project: &Project) -> Json {
    project.belay("resume last --format json").json()
}

/// What the events say was sent, with `model` for a reply that was recorded.
fn recorded(events: &[Json]) -> Vec<&str> {
    let proposed: Vec<_> = events.iter().filter_map(|record| record["event"]["proposal"]["action"].as_str()).collect();
    let what = |record: &Json| match record["event"]["type"].as_str()? {
        "sent" => Some(proposed[record["event"]["call"].as_u64()? as usize]),
        "model_replied" => Some("model"),
        _ => None,
    };
    events.iter().filter_map(what).collect()
}

#[test]
fn a_run_cut_off_after_any_event_goes_on_safely() {
    let ledger = Ledger::new(Duration::ZERO);
    let whole = ledger.project();
    whole.json("run order.agent --input id=o", 0);
    let (events, made) =
        (whole.json("show last", 0)["events"].take(), std::mem::take(&mut *ledger.entries.lock().unwrap()));
    let (events, mut endings) = (events.as_array().unwrap(), BTreeSet::new());
    for kept in 1..events.len() {
        let project = ledger.project();
        project.write(".belay/runs.db", std::fs::read(whole.path(".belay/runs.db")).unwrap());
        let cut = format!(
            "DELETE FROM belay_events WHERE seq >= {kept}; UPDATE belay_runs SET events = {kept}, status = 'running', report = NULL"
        );
        rusqlite::Connection::open(project.path(".belay/runs.db")).unwrap().execute_batch(&cut).unwrap();
        // At worst, every intent that was stored had reached the server.
        let earlier = recorded(&events[..kept]);
        *ledger.entries.lock().unwrap() = made[..earlier.len()].to_vec();
        let report = resumed(&project);
        ledger.assert_safe(&report);
        // A crash between a reply and what it leads to cannot happen, since they are one commit.
        let is_torn = events[kept - 1]["event"]["type"] == "model_replied";
        assert!(
            ledger.count("o", "model") <= 3 + usize::from(is_torn),
            "a reply was paid for twice after event {kept}"
        );
        endings.insert(report["waiting"]["action"].to_string());
    }
    assert_eq!(Vec::from_iter(endings), ["\"charge\"", "\"mail\"", "null"]);
}

fn kill_at_seeded_instants(count: u64, store: &str) {
    let ledger = Ledger::new(Duration::from_millis(10));
    let (project, mut endings) = (ledger.project(), BTreeSet::new());
    let start = |order: &str| {
        let mut command = project.command(&["run", "order.agent", "--store", store, "--input", &format!("id={order}")]);
        command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    };
    for seed in 0..count {
        // The instant is some way after one of the run's requests, or before them all.
        let (mut rng, order) = (fastrand::Rng::with_seed(seed), format!("o{seed}"));
        let (requests, mut child, since) = (rng.usize(0..=7), start(&order), Instant::now());
        while ledger.entries.lock().unwrap().iter().filter(|entry| entry.order == order).count() < requests {
            assert!(since.elapsed() < Duration::from_secs(90));
            std::thread::sleep(Duration::from_micros(200));
        }
        std::thread::sleep(Duration::from_micros(rng.u64(0..if requests == 0 { 60_000 } else { 20_000 })));
        child.kill().unwrap();
        let told = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        let shown = project.belay(&format!("show last --format json --store {store}"));
        if shown.code != 0 || shown.json()["inputs"]["id"] != order {
            assert!(told.is_empty() && ledger.count(&order, "look") == 0, "{order} was lost: {told}{}", shown.err);
            continue;
        }
        let shown = shown.json();
        let stored = recorded(shown["events"].as_array().unwrap());
        for action in ["look", "reserve", "charge", "mail"] {
            assert!(
                ledger.count(&order, action) <= stored.iter().filter(|each| **each == action).count(),
                "{action} ran with no intent"
            );
        }
        for fact in told.lines().filter_map(|line| line.trim().strip_prefix("learnt")?.split_whitespace().next()) {
            assert!(shown["facts"][fact].is_object(), "{order} lost {fact}");
        }
        let report = crate::serve::served::eventually(|| {
            let ran = project.belay(&format!("resume last --format json --store {store}"));
            // PostgreSQL frees a dead process's lock a moment after it has died.
            if ran.code == 2 { Err(ran) } else { Ok(ran.json()) }
        });
        ledger.assert_safe(&report);
        assert!(ledger.count(&order, "model") <= 4, "only a reply that was in flight may be asked for again");
        endings.insert(report["status"].to_string());
    }
    assert_eq!(Vec::from_iter(endings), ["\"finished\"", "\"waiting\""]);
}

#[test]
#[ignore = "takes a minute"]
fn two_hundred_kills_repeat_no_write() {
    kill_at_seeded_instants(200, "runs.db");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn nor_do_kills_on_postgresql() {
    let database = super::services::Postgres::start();
    kill_at_seeded_instants(50, &database.url());
}

#[test]
fn of_many_processes_that_resume_one_run_only_one_acts() {
    let ledger = Ledger::new(Duration::from_millis(50));
    let project = ledger.project();
    project.json("run order.agent", 3);
    let resume = |_| {
        project
            .command(&["resume", "last", "--answer", "o", "--quiet"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let mut codes = Vec::from_iter(
        (0..6).map(resume).collect::<Vec<_>>().into_iter().map(|mut child| child.wait().unwrap().code()),
    );
    codes.sort();
    assert_eq!(codes, [0, 2, 2, 2, 2, 2].map(Some));
    ledger.assert_safe(&resumed(&project));
}
