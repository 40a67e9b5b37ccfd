//! Finding a run by its words, on each store.

use serde_json::{Value as Json, json};

use super::served::{Served, path_of};
use crate::durable::services::Postgres;
use crate::project::Project;
use crate::server::{Response, Server, model_says};

fn assert_finds(flags: &[&str]) {
    let project = Project::new();
    let model =
        Server::new([model_says("Hello"), model_says("It ships from Zürich"), model_says("Ok"), Response::Hang]);
    project.write("chat.agent", "belay 1\nagent chat {\ninput topic: string\n}");
    project.write("belay.toml", model.as_model("openai"));
    let served = Served::new(&project, flags);
    let talk = served.run(json!({ "inputs": { "topic": "lamps" }, "message": "发票 is \"50%\" off" }));
    served.post(&path_of(&talk, "/messages?wait=60"), json!({ "message": "Where is my ПОСЫЛКА\u{0} now?" })).is(200);
    let other = served.run(json!({ "inputs": { "topic": "lamps" }, "message": "500 off" }));
    let running = served.post("/v1/runs", json!({ "inputs": { "topic": "Kettles" }, "message": "Wait" })).is(201);

    let page = |words: &str, more: &str| {
        let encoded: String = words.bytes().map(|byte| format!("%{byte:02X}")).collect();
        served.get(&format!("/v1/runs?q={encoded}{more}")).is(200)
    };
    let ids = |runs: &[&Json]| Vec::from_iter(runs.iter().map(|run| run["run"].clone()));
    let id = talk["run"].as_str().unwrap();
    let cases: [(&str, &[&Json]); 16] = [
        ("kettles", &[&running]),
        ("посылка", &[&talk]),
        ("ZÜRICH", &[&talk]),
        ("now 发票  LAMPS", &[&talk]),
        ("off lamps", &[&other, &talk]),
        ("lamps kettles", &[]),
        ("\"50%\"", &[&talk]),
        ("5_0", &[]),
        ("' OR 1=1 --", &[]),
        ("rounds", &[]),
        ("  ", &[&running, &other, &talk]),
        (&id[..12], &[&talk]),
        (&format!(" {} \n", id.to_uppercase()), &[&talk]),
        (&format!("`{id}`,"), &[&talk]),
        (&format!("{id}.a12"), &[&talk]),
        (&format!("http://localhost:8700/#/runs/{id}"), &[&talk]),
    ];
    for (words, expected) in cases {
        assert_eq!(ids(&Vec::from_iter(page(words, "")["runs"].as_array().unwrap())), ids(expected), "{words}");
    }
    assert_eq!(page("kettles", "")["runs"][0]["status"], "running");
    let second = page("off lamps", &format!("&limit=1&before={}", page("off lamps", "&limit=1")["next"]));
    assert_eq!((&second["runs"][0]["run"], &second["next"]), (&talk["run"], &Json::Null));
}

#[test]
fn a_run_is_found_by_any_of_its_words_in_sqlite() {
    assert_finds(&[]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_run_is_found_by_any_of_its_words_in_postgresql() {
    let database = Postgres::start();
    assert_finds(&["--store", &database.url()]);
}
