//! The scenarios of `tests/scenarios.json` give the same runs however they are stored and driven.

use serde_json::{Value as Json, json};

use super::services::Postgres;
use crate::project::{Project, repository};
use crate::serve::served::{Served, approval_of, path_of};

const FLAGS: [&str; 1] = ["--no-model"];

/// The depot's ids are made from idempotency keys, and so from the run's id.
fn examples() -> Project {
    let (project, depot) = (Project::example(""), "support-ticket/depot.py");
    let source = project.read(depot).replace("os.environ[\"BELAY_IDEMPOTENCY_KEY\"]", "str(len(holds))");
    project.write(depot, source);
    project
}

fn assert_within(part: &Json, whole: &Json, name: &Json) {
    match part.as_object() {
        Some(fields) => fields.iter().for_each(|(key, value)| assert_within(value, &whole[key], name)),
        None => assert_eq!(whole, part, "in {name}"),
    }
}

/// The run after each step of each scenario, without its ids and times.
fn play(served: &Served) -> Vec<Json> {
    let scenarios: Json = std::fs::read_to_string(repository().join("tests/scenarios.json")).unwrap().parse().unwrap();
    let mut reports = Vec::new();
    for scenario in scenarios.as_array().unwrap() {
        let mut run = Json::Null;
        for step in scenario["steps"].as_array().unwrap() {
            let (route, body) = step.as_object().unwrap().iter().find(|(key, _)| *key != "expect").unwrap();
            run = match route.as_str() {
                "start" => served.run(body.clone()),
                "approve" => served.post(&approval_of(&run), json!({ "approve": body })).is(200),
                _ => served.post(&path_of(&run, &format!("/{route}?wait=60")), body.clone()).is(200),
            };
            assert_within(&step["expect"], &run, &scenario["name"]);
            let mut shown = run.clone();
            shown["run"].take();
            shown["waiting"]
                .as_object_mut()
                .into_iter()
                .for_each(|wait| wait.retain(|key, _| key != "id" && key != "expires"));
            reports.push(shown);
        }
    }
    reports
}

fn assert_as_on_sqlite(reports: &[Json]) {
    let project = examples();
    play(&Served::new(&project, &FLAGS))
        .iter()
        .zip(reports)
        .for_each(|(own, other)| assert_within(own, other, &own["agent"]));
}

#[test]
#[ignore = "needs PostgreSQL and Python"]
fn postgresql_gives_what_sqlite_does() {
    let (database, project) = (Postgres::start(), examples());
    assert_as_on_sqlite(&play(&Served::new(&project, &[FLAGS[0], "--store", &database.url()])));
}

#[test]
#[ignore = "needs PostgreSQL, Temporal and Python"]
#[cfg(feature = "temporal")]
fn so_does_temporal() {
    let (database, temporal, project) = (Postgres::start(), super::services::Temporal::start(), examples());
    let flags = [FLAGS[0], "--store", &database.url()];
    let _worker = temporal.worker(&project, &flags);
    assert_as_on_sqlite(&play(&temporal.server(&project, &flags)));
}
