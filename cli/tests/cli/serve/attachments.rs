//! Images and PDFs, from a request to the store and the model.

use serde_json::{Value as Json, json};

use super::served::{Served, path_of};
use crate::durable::services::Postgres;
use crate::project::Project;
use crate::server::{Server, model_picks, model_says};

/// `%PDF-1.7\n` and `GIF89a`, in Base64. Each is a whole number of groups, so that more can follow it.
const PDF: &str = "JVBERi0xLjcK";
const GIF: &str = "R0lGODlh";

const CHAT: &str = r#"belay 1
agent a {
  /// Fetches the invoice.
  action invoice() { effect read; via file "invoice.pdf" }
}"#;

fn message(name: &str, data: &str) -> Json {
    json!({ "message": "What is this?", "attachments": [{ "name": name, "data": data }] })
}

fn assert_kept_with_their_runs(store: &str, count_stored: impl Fn(&Project) -> String) {
    let model = Server::new((0..4).map(|_| model_says("A bill.")));
    let project = Project::new();
    project.write("a.agent", CHAT).write("belay.toml", model.as_model("openai"));
    let start = || Served::new(&project, &["--store", store]);
    let (one, other) = (start(), start());
    let large = format!("{PDF}{}", "QUJD".repeat(400_000));
    let (first, second) = (one.run(message("发票.pdf", &large)), one.run(message("same.pdf", &large)));
    other.post(&path_of(&first, "/messages?wait=60"), message("photo.gif", GIF)).is(200);

    let asked = model.received().pop().unwrap().body.to_string();
    assert!(asked.contains(&large) && asked.contains(&format!("data:image/gif;base64,{GIF}")));
    assert_eq!(count_stored(&project), "2");
    let belay = |line: &str| project.belay(&format!("{line} --store {store}")).exits(0);
    let exported = belay(&format!("runs export {}", first["run"].as_str().unwrap())).lines().remove(0);
    let mut contents = Vec::from_iter(exported["attachments"].as_object().unwrap().values().cloned());
    contents.sort_by_key(Json::to_string);
    assert!(contents == [json!(large), json!(GIF)] && !exported["events"].to_string().contains(PDF));

    for (run, left) in [(&first, "1"), (&second, "0")] {
        one.post(&path_of(run, "/cancel"), json!({})).is(200);
        belay("runs prune --older-than 0s");
        assert_eq!(count_stored(&project), left);
    }
}

#[test]
fn an_attachment_is_stored_once_and_is_exported_and_pruned_with_its_runs() {
    assert_kept_with_their_runs("runs.db", |project| {
        let store = rusqlite::Connection::open(project.path("runs.db")).unwrap();
        store.query_row("SELECT count(*) || '' FROM belay_attachments", [], |row| row.get(0)).unwrap()
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn attachments_are_kept_in_postgresql() {
    let database = Postgres::start();
    assert_kept_with_their_runs(&database.url(), |_| database.sql("SELECT count(*) FROM belay_attachments"));
}

#[test]
fn an_actions_pdf_reaches_the_model_through_the_store() {
    let model = Server::new([model_picks("invoice", json!({})), model_says("It is paid.")]);
    let project = Project::new();
    project.write("a.agent", CHAT).write("belay.toml", model.as_model("openai")).write("invoice.pdf", "%PDF-1.7\n");
    project.json("run a.agent --message invoice", 3);
    assert!(model.received()[1].body.to_string().contains(PDF));
    assert!(project.belay("runs export").lines()[0]["attachments"].to_string().contains(PDF));
}

#[test]
fn a_file_that_is_too_large_or_of_another_kind_is_refused_by_name() {
    let (project, model) = (Project::new(), Server::new([]));
    project.write("a.agent", CHAT).write("belay.toml", model.as_model("openai"));
    let served = Served::new(&project, &[]);
    let too_large = format!("{PDF}{}", "QUJD".repeat((8 << 20) / 3));
    for (data, words) in [("not base64!", "Base64"), ("QUJD", "PDF"), (&too_large, "8 MiB")] {
        let detail = served.post("/v1/runs", message("bill.pdf", data)).is(422)["detail"].to_string();
        assert!(detail.contains("bill.pdf") && detail.contains(words), "{detail}");
    }
    served.post("/v1/runs", message("bill.pdf", &too_large.repeat(2))).is(413);
    assert_eq!(served.get("/v1/runs").is(200)["runs"], json!([]));
}
