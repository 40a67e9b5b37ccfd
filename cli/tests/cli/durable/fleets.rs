//! Several servers or workers on one store, some of which die.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value as Json, json};

use super::ledger::Ledger;
use super::services::Postgres;
#[cfg(feature = "temporal")]
use super::services::Temporal;
use crate::serve::served::{Served, eventually, path_of};

/// Starts each order on any server until one acknowledges it, and causes each mishap when that share has been started.
fn order_through(servers: &[Served], ledger: &Ledger, orders: usize, mishaps: &mut [(usize, &mut dyn FnMut())]) {
    let next = AtomicUsize::new(0);
    let client = || {
        let start = |order: usize| {
            let body = json!({ "inputs": { "id": format!("o{order}") } }).to_string();
            let mut turns = servers.iter().cycle().skip(order % servers.len());
            let mut send = || {
                turns.next()?.with(&format!("Idempotency-Key: {order}")).try_send(
                    "POST",
                    "/v1/runs?wait=2",
                    body.as_bytes(),
                )
            };
            eventually(|| send().filter(|reply| reply.status < 300).ok_or(order)).body.parse::<Json>().unwrap()
        };
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|order| *order < orders)
            .map(start)
            .collect::<Vec<_>>()
    };
    let acknowledged: Vec<Json> = std::thread::scope(|scope| {
        let clients: Vec<_> = (0..24).map(|_| scope.spawn(client)).collect();
        for (percent, mishap) in mishaps {
            while next.load(Ordering::Relaxed) * 100 < orders * *percent {
                std::thread::sleep(Duration::from_millis(5));
            }
            mishap();
        }
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    let (survivor, mut unknown) = (servers.last().unwrap(), 0);
    for run in &acknowledged {
        let stopped = |_| {
            survivor
                .get(&path_of(run, "?wait=60"))
                .body
                .parse::<Json>()
                .ok()
                .filter(|run| run["run"].is_string() && run["status"] != "running")
        };
        let report = (0..4).find_map(stopped).unwrap_or_else(|| panic!("{run} never stopped:\n{}", survivor.log()));
        ledger.assert_safe(&report);
        unknown += usize::from(report["status"] == "waiting");
    }
    assert_eq!(survivor.get("/v1/runs?limit=1000").is(200)["runs"].as_array().unwrap().len(), orders);
    println!("{orders} runs: {} finished, and {unknown} wait as outcome unknown", orders - unknown);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn three_replicas_run_a_thousand_runs_while_one_dies_and_the_database_restarts() {
    let (database, ledger) = (Postgres::start(), Ledger::new(Duration::from_millis(20)));
    let project = ledger.project();
    let replicas = [(); 3].map(|()| Served::new(&project, &["--store", &database.url()]));
    order_through(
        &replicas,
        &ledger,
        1000,
        &mut [(30, &mut || replicas[0].signal(Signal::KILL)), (60, &mut || database.control("restart"))],
    );
}

/// `BELAY_RUNS` sets how many runs.
#[test]
#[ignore = "needs PostgreSQL and Temporal"]
#[cfg(feature = "temporal")]
fn two_workers_do_likewise_while_one_dies() {
    let (database, temporal, ledger) = (Postgres::start(), Temporal::start(), Ledger::new(Duration::from_millis(20)));
    let (project, store) = (ledger.project(), ["--store", &database.url()]);
    let [mut doomed, _survivor] = [(); 2].map(|()| temporal.worker(&project, &store));
    let orders = std::env::var("BELAY_RUNS").map_or(100, |count| count.parse().unwrap());
    order_through(&[temporal.server(&project, &store)], &ledger, orders, &mut [(50, &mut || doomed.0.kill().unwrap())]);
}

#[test]
#[ignore = "needs Temporal"]
#[cfg(feature = "temporal")]
fn a_long_run_continues_as_new_and_its_history_holds_no_data() {
    let (temporal, project) = (Temporal::start(), crate::project::Project::new());
    let agent = "belay 1\nagent a {\ninput word: string\nfact seen[n: int]: json\nlet all = [a * 10 + b for a in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11] for b in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]]\n\
        goal \"g\" { done: all(known(seen[n]) for n in all) }\n\
        action see(word: string = word, n: int = each all) { effect write; via command [\"tee\", \"-a\", \"seen\"]; provides seen[args.n] = result }\n}";
    project.write("a.agent", agent);
    let (server, _worker) = (temporal.server(&project, &[]), temporal.worker(&project, &[]));
    let run = server.post("/v1/runs", json!({ "inputs": { "word": "confidential" } })).is(201);
    assert!((0..5).any(|_| server.get(&path_of(&run, "?wait=60")).is(200)["status"] == "finished"));
    assert_eq!(project.read("seen").lines().count(), 120);
    let history = temporal.ask(&["workflow", "show", "--workflow-id", run["run"].as_str().unwrap()]).unwrap();
    assert!(history.contains("continuedExecutionRunId"));
    // Payloads are in Base64, in which a word has three forms.
    assert!(
        history.contains("belay.call")
            && !["confidential", "Y29uZmlkZW50", "bmZpZGVudGlh", "b25maWRlbnRp"]
                .iter()
                .any(|form| history.contains(form))
    );
    project.belay("resume last").exits(2).says("runs on Temporal");
}
