//! What a release stored opens whole. `tests/formats` has a folder for each version, whose files are never edited.

use serde_json::{Value as Json, json};

use super::services::Postgres;
use crate::project::{Project, repository};
use crate::serve::served::{Served, path_of};

const STORE_VERSIONS: [u32; 2] = [2, 3];

fn fixture(name: &str) -> String {
    std::fs::read_to_string(repository().join("tests/formats").join(name)).unwrap()
}

/// The agent that the runs are of, and a dump in which they began in its folder.
fn shop(dump: &str) -> (Project, String) {
    let project = Project::new();
    for file in ["shop.agent", "policies/rules.rego"] {
        project.write(file, fixture(&format!("shop/{file}")));
    }
    let folder = project.path("").canonicalize().unwrap();
    let dump = fixture(dump).replace("/srv/shop", folder.to_str().unwrap());
    (project, dump)
}

/// `tests/formats/record` says what the runs are.
fn assert_replays_and_resumes(project: &Project, store: &str) {
    let belay = |line: &str, code| project.json(&format!("{line} --store {store}"), code);
    let listed = belay("runs", 0)["runs"].take();
    let [served, killed, approval, question, finished] = &listed.as_array().unwrap()[..] else { panic!("{listed}") };
    let on = |verb: &str, run: &Json, flags: &str, code| {
        belay(&format!("{verb} {}{flags}", run["run"].as_str().unwrap()), code)
    };
    for run in [served, approval, question, finished] {
        assert_eq!(on("replay", run, "", 0), *run);
    }
    assert_eq!(finished["output"], json!({ "receipt": "R-1", "reason": "太小了" }));

    assert_eq!(on("resume", killed, "", 3)["waiting"]["kind"], "outcome");
    assert_eq!(on("resume", killed, " --outcome done --answer R-0", 0)["output"]["receipt"], "R-0");
    assert_eq!(on("resume", question, " --answer torn", 0)["output"]["reason"], "torn");
    // The approval that was asked for may have expired by now, and is then asked for again.
    assert_eq!(on("resume", approval, "", 3)["waiting"]["kind"], "approval");
    on("resume", approval, " --approve", 0);
    assert_eq!(project.read("paid"), "{\"amount\":20}\n{\"amount\":60}\n");

    project.write("belay.toml", "[[auth.tokens]]\nenv = \"TEST_KEY\"\nprincipal = { id = \"ana\" }");
    let ana = Served::new(project, &["--store", store]).by("sk-very-secret");
    assert_eq!(ana.with("Idempotency-Key: k").post("/v1/runs", json!({})).is(200)["run"], served["run"]);
    assert_eq!(ana.get("/v1/runs").is(200)["runs"][0]["waiting"], served["waiting"]);
    assert_eq!(ana.get("/v1/runs?q=SHOP%20amount").is(200)["runs"][0]["run"], served["run"]);
    assert_eq!(ana.get("/v1/inbox").is(200)["requests"], json!([served["waiting"]["id"]]));
    let answer = |value: Json| ana.post(&path_of(served, "/answers?wait=60"), json!({ "answer": value })).is(200);
    answer(json!(5));
    assert_eq!(answer(json!("lost"))["status"], "finished");
    assert_eq!(belay("runs prune --older-than 0s", 0)["removed"].as_array().unwrap().len(), 5);
}

/// It holds a finished run, and what that remembered.
fn assert_remembers(store: &str) {
    let belay = |line: &str| Project::new().json(&format!("{line} --store {store}"), 0);
    assert_eq!(belay("replay last")["output"]["city"], "北京");
    assert_eq!(belay("memory list")["memories"][0]["value"], "北京");
}

fn in_sqlite(project: &Project, dump: &str) -> String {
    rusqlite::Connection::open(project.path("runs.db")).unwrap().execute_batch(dump).unwrap();
    project.path("runs.db").display().to_string()
}

fn in_postgresql(database: &Postgres, dump: &str) -> String {
    database.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
    database.folder.write("dump.sql", dump);
    database.sql("\\i dump.sql");
    database.url()
}

#[test]
fn every_version_opens_replays_and_resumes_in_sqlite() {
    for version in STORE_VERSIONS {
        let (project, dump) = shop(&format!("{version}/shop.sqlite.sql"));
        assert_replays_and_resumes(&project, &in_sqlite(&project, &dump));
    }
    assert_remembers(&in_sqlite(&Project::new(), &fixture("2/sqlite.sql")));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_version_opens_replays_and_resumes_in_postgresql() {
    let database = Postgres::start();
    for version in STORE_VERSIONS {
        let (project, dump) = shop(&format!("{version}/shop.postgres.sql"));
        assert_replays_and_resumes(&project, &in_postgresql(&database, &dump));
    }
    assert_remembers(&in_postgresql(&database, &fixture("2/postgres.sql")));
}

#[test]
fn a_new_cap_counts_the_calls_that_were_stored_before_there_were_totals() {
    let (project, dump) = shop("2/shop.sqlite.sql");
    // Each of its times begins with these digits, which count 10,000 seconds.
    let lately = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 10_000 - 1;
    let store = in_sqlite(&project, &dump.replace("179861", &lately.to_string()));
    let cap = json!({ "argument": "amount", "most": 100, "per": "principal", "over": "24h" });
    project.write("shop.agent", project.read("shop.agent").replace("policy ", "policy \"std:caps\", "));
    project.write("policies/data.json", json!({ "std": { "caps": { "spend": { "refund": cap } } } }).to_string());
    let served = Served::new(&project, &["--store", &store]);
    let is_capped = |amount: u32| {
        let amount = json!({ "amount": amount });
        let call = json!({ "action": "refund", "args": amount, "inputs": amount, "facts": { "reason": "torn" } });
        served.post("/v1/decide", call).is(200)["verdict"] == "deny"
    };
    // A refund of 10 was made, and one of 30 may have been.
    assert_eq!([is_capped(60), is_capped(61)], [false, true]);
}

#[test]
fn ir_version_1_runs() {
    let project = Project::example("cache-advisor");
    project.write("built.json", fixture("1/cache.json"));
    let report = project.json("run built.json --input service=orders --input budget=900 --fact sale_qps=150000", 0);
    assert_eq!(report["output"]["cache"], "redis_sentinel");
}
