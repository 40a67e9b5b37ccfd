//! A result in hand is kept until the store takes it.

use serde_json::json;

use super::bank::Bank;
use super::services::Postgres;
use crate::serve::served::{Served, eventually, path_of};

/// The first of the replicas makes the payment, whose reply comes while the store is down.
fn assert_outlasts(bank: &Bank, replicas: &[Served], fail: impl FnOnce(), mend: impl FnOnce()) {
    let served = &replicas[0];
    let run = served.post("/v1/runs", json!({})).is(201);
    let mut payment = bank.next_payment();
    served.get("/readyz").is(200);
    fail();
    payment.reply();
    served.get("/readyz").is(503);
    eventually(|| served.log().contains("waiting for the store").then_some(()).ok_or_else(|| served.log()));
    served.get("/healthz").is(200);
    bank.assert_told(0);

    // Long enough for every replica to have noticed.
    std::thread::sleep(std::time::Duration::from_secs(2));
    mend();
    let output = || served.get(&path_of(&run, "")).body.parse::<serde_json::Value>().unwrap();
    let ended = eventually(|| Some(output()).filter(|run| run["status"] == "finished").ok_or_else(|| served.log()));
    assert_eq!(ended["output"], json!({ "receipt": "R-1" }));
    bank.assert_told(1);
    eventually(|| Some(served.get("/readyz").status).filter(|status| *status == 200).ok_or(()));
}

#[test]
#[ignore = "waits ten seconds"]
fn a_receipt_outlasts_a_locked_store_and_the_server_is_not_ready_meanwhile() {
    let bank = Bank::new();
    let served = Served::new(&bank.project, &[]);
    let other = rusqlite::Connection::open(bank.project.path(".belay/runs.db")).unwrap();
    other.busy_timeout(std::time::Duration::from_secs(60)).unwrap();
    let run = |sql| other.execute_batch(sql).unwrap();
    assert_outlasts(&bank, &[served], || run("BEGIN IMMEDIATE"), || run("ROLLBACK"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_receipt_outlasts_a_database_that_is_down_and_no_other_replica_takes_its_run() {
    let (bank, database) = (Bank::new(), Postgres::start());
    let replicas = [(); 2].map(|()| Served::new(&bank.project, &["--store", &database.url()]));
    assert_outlasts(&bank, &replicas, || database.control("stop"), || database.control("start"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_receipt_outlasts_a_database_that_takes_no_writes() {
    let (bank, database) = (Bank::new(), Postgres::start());
    let served = Served::new(&bank.project, &["--store", &database.url()]);
    let read_only = |setting: &str| {
        database.sql(&format!("ALTER SYSTEM SET default_transaction_read_only = {setting}"));
        database.control("restart");
    };
    assert_outlasts(&bank, &[served], || read_only("on"), || read_only("off"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_write_in_flight_keeps_its_driver_when_the_database_restarts() {
    let (bank, database) = (Bank::new(), Postgres::start());
    let replicas = [(); 3].map(|()| Served::new(&bank.project, &["--store", &database.url()]));
    let run = replicas[0].post("/v1/runs", json!({})).is(201);
    let mut payment = bank.next_payment();
    database.control("restart");
    // Long enough for every replica to have looked for runs with no driver.
    let waited =
        eventually(|| Some(replicas[1].get(&path_of(&run, "?wait=8"))).filter(|reply| reply.status == 200).ok_or(()));
    assert_eq!(waited.is(200)["status"], "running");
    payment.reply();
    assert_eq!(replicas[2].get(&path_of(&run, "?wait=60")).is(200)["output"], json!({ "receipt": "R-1" }));
    bank.assert_told(1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_receipt_settles_the_outcome_that_another_process_had_counted_as_unknown() {
    let (bank, database) = (Bank::new(), Postgres::start());
    let store = database.url();
    let served = Served::new(&bank.project, &["--store", &store]);
    let run = served.post("/v1/runs", json!({})).is(201);
    let mut payment = bank.next_payment();
    database.control("stop");
    payment.reply();
    eventually(|| served.log().contains("waiting for the store").then_some(()).ok_or(()));
    served.signal(rustix::process::Signal::STOP);
    database.control("start");
    assert_eq!(bank.project.json(&format!("resume last --store {store}"), 3)["waiting"]["kind"], "outcome");

    served.signal(rustix::process::Signal::CONT);
    eventually(|| served.get(&path_of(&run, "")).body.contains("\"finished\"").then_some(()).ok_or(served.log()));
    bank.assert_told(1);
}
