//! What a release stored opens whole. `tests/formats` has a folder for each version, which is never edited.

use super::services::Postgres;
use crate::project::{Project, repository};

fn fixture(name: &str) -> String {
    std::fs::read_to_string(repository().join("tests/formats").join(name)).unwrap()
}

/// It holds a finished run, and what that remembered.
fn assert_2_opens(store: &str) {
    let belay = |line: &str| Project::new().json(&format!("{line} --store {store}"), 0);
    assert_eq!(belay("replay last")["output"]["city"], "北京");
    assert_eq!(belay("memory list")["memories"][0]["value"], "北京");
}

const VERSIONS: [fn(&str); 1] = [assert_2_opens];

#[test]
fn every_version_opens_in_sqlite() {
    for (version, assert_opens) in (2..).zip(VERSIONS) {
        let (project, dump) = (Project::new(), fixture(&format!("{version}/sqlite.sql")));
        rusqlite::Connection::open(project.path("runs.db")).unwrap().execute_batch(&dump).unwrap();
        assert_opens(project.path("runs.db").to_str().unwrap());
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_version_opens_in_postgresql() {
    for (version, assert_opens) in (2..).zip(VERSIONS) {
        let database = Postgres::start();
        database.folder.write("dump.sql", fixture(&format!("{version}/postgres.sql")));
        database.sql("\\i dump.sql");
        assert_opens(&database.url());
    }
}

#[test]
fn ir_version_1_runs() {
    let project = Project::example("cache-advisor");
    project.write("built.json", fixture("1/cache.json"));
    let report = project.json("run built.json --input service=orders --input budget=900 --fact sale_qps=150000", 0);
    assert_eq!(report["output"]["cache"], "redis_sentinel");
}
