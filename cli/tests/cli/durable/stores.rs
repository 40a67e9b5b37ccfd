//! A store that fails says why, and nothing runs that it has not recorded.

use std::time::Duration;

use serde_json::json;

use super::ledger::Ledger;
use super::services::Postgres;
use crate::project::Project;
use crate::serve::served::{Served, approval_of};

#[test]
fn a_store_that_fills_up_stops_the_run_before_the_next_call() {
    let (ledger, mut stopped_midway) = (Ledger::new(Duration::ZERO), 0);
    // A limit on the size of files fails writes as a full disk does.
    for blocks in (100..700).step_by(40) {
        let (project, order) = (ledger.project(), format!("o{blocks}"));
        project.json("run order.agent", 3);
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" resume last --quiet --answer {order}");
        let mut shell = std::process::Command::new("sh");
        let ran =
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_belay")]).current_dir(project.path("")).output().unwrap();
        if ran.status.code() == Some(2) && ledger.count(&order, "look") > 0 {
            assert!(String::from_utf8_lossy(&ran.stderr).contains("disk"), "{ran:?}");
            ledger.assert_safe(&project.belay("resume last --format json").json());
            stopped_midway += 1;
        }
    }
    assert!(stopped_midway > 0);
}

#[test]
fn a_newer_or_foreign_store_is_refused_and_left_as_it_is() {
    for (change, words) in [
        ("PRAGMA user_version = 99", "version 99"),
        ("PRAGMA user_version = 1", "no release wrote"),
        ("PRAGMA application_id = 7", "another program's"),
    ] {
        let project = Project::example("heats");
        project.json("run heats.agent", 3);
        rusqlite::Connection::open(project.path(".belay/runs.db")).unwrap().execute_batch(change).unwrap();
        let before = std::fs::read(project.path(".belay/runs.db")).unwrap();
        project.belay("run heats.agent").exits(2).says(words);
        assert!(std::fs::read(project.path(".belay/runs.db")).unwrap() == before);
    }
}

#[test]
#[ignore = "waits ten seconds"]
fn a_locked_store_is_named_and_nothing_runs() {
    let ledger = Ledger::new(Duration::ZERO);
    let project = ledger.project();
    project.json("run order.agent", 3);
    let other = rusqlite::Connection::open(project.path(".belay/runs.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    project.belay("resume last --answer o").exits(2).says("kept it locked");
    assert_eq!(ledger.count("o", "look"), 0);
}

#[test]
fn parallel_approvals_have_ids_of_their_own_and_outlive_the_agents_file() {
    let project = Project::new();
    let read = |name: &str| {
        format!(
            "fact {name}: int\naction get_{name}() -> int {{ effect read; via eval 1; provides {name} = result }}\n"
        )
    };
    project.write(
        "a.agent",
        format!("belay 1\nagent a {{\npolicy \"p\"\ngoal \"g\" {{ done: x == y }}\n{}{}}}", read("x"), read("y")),
    );
    project
        .write("b.agent", "belay 1\nagent b { goal \"g\" { done: true } }")
        .write("p/p.rego", "package belay.call\nask contains \"each\" if true");
    let first = Served::new(&project, &[]).run(json!({ "agent": "a" }));
    std::fs::remove_file(project.path("a.agent")).unwrap();
    let served = Served::new(&project, &[]);
    let second = served.post(&approval_of(&first), json!({ "approve": true })).is(200);
    served.post(&approval_of(&first), json!({ "approve": true })).is(409);
    assert_eq!([&first["waiting"]["action"], &second["waiting"]["action"]], ["get_x", "get_y"]);
    assert_eq!(served.post(&approval_of(&second), json!({ "approve": true })).is(200)["status"], "finished");
}

#[test]
fn the_store_and_its_side_files_are_their_owners_alone() {
    use std::os::unix::fs::PermissionsExt;
    let bank = super::bank::Bank::new();
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", "umask 0; exec \"$0\" serve --listen 127.0.0.1:0", env!("CARGO_BIN_EXE_belay")]);
    shell.current_dir(bank.project.path(""));
    let served = Served::spawn(shell);
    served.post("/v1/runs", json!({})).is(201);
    let _payment = bank.next_payment();
    let mode = |path: std::path::PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    let folder = bank.project.path(".belay");
    // The store, its write-ahead log, that log's index, and the lock of the run.
    let files = Vec::from_iter(folder.read_dir().unwrap().map(|entry| mode(entry.unwrap().path())));
    assert_eq!((mode(folder), files), (0o700, vec![0o600; 4]));
}

fn export_and_prune(store: &str) {
    let project = Project::example("heats");
    let belay = |line: &str, code| project.belay(&format!("{line} --store {store} --format json")).exits(code);
    let (done, waiting) =
        (belay("run heats.agent --input day=2025-03-18", 0).json(), belay("run heats.agent", 3).json());
    let lines = belay("runs export", 0).lines();
    assert_eq!([&lines[0]["report"], &lines[1]["report"]], [&waiting, &done]);
    assert_eq!(lines[0]["events"], belay("show last", 0).json()["events"]);
    assert_eq!(belay("runs prune --older-than 1h", 0).json()["removed"], json!([]));
    for flags in ["--dry-run", "--interrupted"] {
        assert_eq!(belay(&format!("runs prune --older-than 0s {flags}"), 0).json()["removed"], json!([done["run"]]));
    }
    assert_eq!(belay("runs", 0).json()["runs"], json!([waiting]));
    belay("resume last --answer 2025-03-18", 0);
}

#[test]
fn runs_are_exported_whole_and_only_ended_ones_are_pruned() {
    export_and_prune("runs.db");
}

#[test]
fn pruning_every_run_leaves_only_the_revisions() {
    let project = Project::example("cache-advisor");
    let served = Served::new(&project, &["--principal", r#"{"id":"ana"}"#]);
    served.get("/v1/policy/revisions").is(200);
    let start = json!({ "inputs": { "service": "orders", "budget": 900 }, "facts": { "sale_qps": 150_000 } });
    assert_eq!(served.run(start)["status"], "finished");
    drop(served);
    let store = rusqlite::Connection::open(project.path(".belay/runs.db")).unwrap();
    let expired = "INSERT INTO belay_cache VALUES ('read', 'k', '', 0, 1); \
                   INSERT INTO belay_memories VALUES ('o', 'a', 'f', '', 0, 1); \
                   INSERT INTO belay_outcomes VALUES (1, 'l', 'a', 1, 1)";
    store.execute_batch(expired).unwrap();
    let filled = || {
        let mut names = store.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name").unwrap();
        let names = names.query_map([], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap);
        Vec::from_iter(
            names.filter(|name| store.prepare(&format!("SELECT 1 FROM {name}")).unwrap().exists([]).unwrap()),
        )
    };

    project.belay("runs prune --older-than 1h").exits(0);
    let kept = ["belay_events", "belay_experience", "belay_programs", "belay_revisions", "belay_runs", "belay_texts"];
    assert_eq!(filled()[2..], kept);
    project.belay("runs prune --older-than 0s").exits(0);
    assert_eq!(filled(), ["belay_books", "belay_entries", "belay_revisions"]);
    store.execute_batch("UPDATE belay_books SET expires = 1; UPDATE belay_entries SET expires = 1").unwrap();
    project.belay("runs prune --older-than 0s").exits(0);
    assert_eq!(filled(), ["belay_revisions"]);
}

#[test]
#[ignore = "needs PostgreSQL and openssl"]
fn postgresql_works_over_tls_and_its_errors_hold_no_password() {
    let (database, project) = (Postgres::start(), Project::example("heats"));
    let runs = |url: String, code, words: &str| {
        assert!(!project.belay_with(&["runs", "--store", &url]).exits(code).says(words).err.contains("hunter"))
    };
    runs(database.url() + "?sslmode=require", 2, "TLS");
    database.make_certificates();
    database.shell(
        "echo 'ssl = on' >> data/postgresql.conf; echo 'hostssl all all 127.0.0.1/32 scram-sha-256' > data/pg_hba.conf",
    );
    database.control("restart");
    let verified = |root: &str| {
        format!("{}?sslmode=verify-full&sslrootcert={}", database.url(), database.folder.path(root).display())
    };
    runs(database.url(), 0, "No runs");
    runs(database.url() + "?sslmode=disable", 2, "no encryption");
    runs(verified("other.pem"), 2, "certificate");
    runs(verified("other.pem").replace("sslmode=verify-full&", ""), 2, "certificate");
    runs(database.url() + "?sslmode=require&sslrootcert=system", 2, "verify-full");
    runs(database.url() + "?sslmode=verify", 2, "`verify`");
    runs(database.url().replace("hunter2", "hunter3"), 2, "password authentication failed");
    export_and_prune(&verified("own.pem"));
    database.sql("UPDATE belay_version SET version = 99");
    runs(database.url(), 2, "version 99");
    database.control("stop");
    runs(database.url(), 2, "check that the server is up");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgresql_keeps_memories() {
    crate::memory::assert_remembers(&super::services::Postgres::start().url());
}
