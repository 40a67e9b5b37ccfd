//! Caches, prices, fallback and embeddings, against mock providers.

use serde_json::{Value as Json, json};

use crate::project::Project;
use crate::server::{Response, Server, model_picks, model_says, sends};

fn chooser(config: String) -> Project {
    let project = Project::with_action("n: int", "effect read\nvia eval args.n");
    project.write("belay.toml", config);
    project
}

#[test]
fn the_same_request_is_paid_for_once_by_each_principal() {
    let model = Server::new([1, 2].map(|n| model_picks("act", json!({ "n": n }))));
    let project = chooser(model.as_model("openai") + "cache = \"1h\"");
    let run = |id: &str| {
        let report = project.json(&format!("run a.agent --principal {}", json!({ "id": id })), 0);
        json!([report["output"]["got"], report["usage"]["tokens"]])
    };
    assert_eq!(["ana", "ana", "bo"].map(run), [json!([1, 110]), json!([1, 0]), json!([2, 110])]);
}

#[test]
fn a_reply_of_no_use_is_not_cached() {
    let model =
        Server::new([model_says(""), model_picks("act", json!({ "n": 1 })), model_picks("act", json!({ "n": 2 }))]);
    let project = chooser(model.as_model("openai") + "cache = \"1h\"");
    assert_eq!([(); 2].map(|()| project.json("run a.agent", 0)["output"]["got"].take()), [1, 2]);
}

#[test]
fn anthropic_is_told_what_to_cache_and_cached_tokens_have_their_price() {
    let usage = json!({ "input_tokens": 1000, "cache_read_input_tokens": 10_000, "cache_creation_input_tokens": 4000, "output_tokens": 100 });
    let model = Server::new([sends(
        json!({ "content": [{ "type": "tool_use", "id": "t", "name": "act", "input": { "n": 1 } }], "usage": usage }),
    )]);
    let report = chooser(model.as_model("anthropic") + "price = { input = 2, cached = 0.2, output = 10 }")
        .json("run a.agent", 0);
    assert_eq!(report["usage"]["cost"], 0.015);
    assert_eq!(model.received()[0].body["messages"][0]["content"][0]["cache_control"]["type"], "ephemeral");
}

#[test]
fn an_overflow_is_tried_once_more_and_then_goes_to_the_fallback() {
    let too_long =
        || Response::Send(400, json!({ "error": { "code": "context_length_exceeded", "message": "no" } }).to_string());
    let (first, second) = (Server::new([too_long(), too_long()]), Server::new([model_picks("act", json!({ "n": 1 }))]));
    let config = format!(
        "{}fallback = \"wide\"\n{}",
        first.as_model("openai"),
        second.as_model("qwen").replace("default", "wide")
    );
    chooser(config.clone()).belay("run a.agent").exits(0);
    assert_eq!((first.received().len(), second.received().len()), (2, 1));
    chooser(config.replace("\"wide\"", "\"wid\""))
        .belay("run a.agent")
        .exits(2)
        .says("belay.toml:6:")
        .says("did you mean `wide`?");
}

#[test]
fn a_read_is_reused_until_a_write_or_a_dispute() {
    let project = Project::new();
    let source = r#"belay 1
    agent a {
      input writes: bool = false
      fact level: int { expires 1h }
      fact done: json
      goal "g" { got: known(level) and (not writes or known(done)) }
      output { level: level }
      action read() -> int { effect read; via file "level.json"; provides level = result }
      action bump() { effect write; requires writes and known(level); via command ["echo", "1"]; provides done = result }
    }"#;
    project.write("a.agent", source).write("belay.toml", "[cache]\nreads = true");
    let level = |now: &str, line: &str| project.write("level.json", now).json(line, 0)["output"]["level"].take();
    assert_eq!(
        [level("1", "run a.agent"), level("2", "run a.agent"), level("2", "resume last --dispute level")],
        [1, 1, 2]
    );
    assert_eq!(level("3", r#"run a.agent --principal {"id":"bo"}"#), 3);
    assert_eq!([level("4", "run a.agent --input writes=true"), level("4", "run a.agent")], [2, 4]);
}

#[test]
fn vectors_are_kept_and_a_dead_service_leaves_recall_by_text() {
    let vectors = |all: &[[i32; 2]]| {
        sends(
            json!({ "data": all.iter().enumerate().rev().map(|(index, each)| json!({ "index": index, "embedding": each })).collect::<Json>() }),
        )
    };
    let passages = [[[1, 0]; 2], [[0, 1]; 2]].concat();
    let (embeddings, model) = (
        Server::new([vectors(&[[1, 9]]), vectors(&passages), vectors(&[[1, 9]])]),
        Server::new(["a", "b", "c"].map(model_says)),
    );
    let project = Project::new();
    let actions = "/// Tracks.\naction parcel() { effect read; via eval 1 }\n/// Closes.\naction account() { effect read; via eval 1 }";
    project.write("a.agent", format!("belay 1\nagent a {{\n{actions}\nfilter {{ recall 1 }}\n}}"));
    project.write(
        "belay.toml",
        model.as_model("openai") + &embeddings.as_model("openai").replace("default", "embeddings"),
    );
    let warned = [(); 3]
        .map(|()| project.belay("run a.agent --message parcel --format json").exits(3).err.contains("by text alone"));
    let offered: Vec<Json> =
        model.received().iter().map(|request| request.body["tools"][0]["function"]["name"].clone()).collect();
    assert_eq!((warned, json!(offered)), ([false, false, true], json!(["account", "account", "parcel"])));
    assert!(embeddings.received()[0].head.starts_with("POST /v1/embeddings"));
}

#[test]
fn a_hundred_small_rounds_are_stored_in_less_than_200_kb() {
    let (model, project) = (Server::new((0..100).map(|_| model_picks("step", json!({})))), Project::new());
    let agent = r#"belay 1
        agent counter {
          policy "p"
          fact count: int
          goal "Count" { done: count >= 100 }
          action step(n: int = called(step) + 1) -> int { effect write; via eval args.n; provides count = result }
          limits { rounds 200 }
        }"#;
    project.write("a.agent", agent).write("belay.toml", model.as_model("openai"));
    project.write("p/p.rego", "package belay.call\ndeny contains \"negative\" if input.args.n < 0");
    assert_eq!(project.json("run a.agent", 0)["usage"]["model_calls"], 100);
    let store = rusqlite::Connection::open(project.path(".belay/runs.db")).unwrap();
    let size = "SELECT sum(pgsize) FROM dbstat WHERE name = 'belay_events'";
    let bytes: i64 = store.query_row(size, [], |row| row.get(0)).unwrap();
    assert!(bytes < 200_000, "{bytes}");
}
