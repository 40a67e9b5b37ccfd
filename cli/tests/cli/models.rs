//! What each provider is sent, and how its replies and errors are read.

use serde_json::json;

use crate::project::{Project, repository};
use crate::server::{Response, Server, model_picks, model_says, openai, sends};

fn asking(server: &Server, provider: &str, more: &str) -> Project {
    let project = Project::with_action("n: int(1..)", "effect read; via model");
    project.write("belay.toml", server.as_model(provider) + more);
    project
}

#[test]
fn openai_gets_tools_and_hears_what_came_of_its_call() {
    let model = Server::new([
        model_picks("act", json!({ "n": 0 })),
        model_picks("act", json!({ "n": 2, "_reason": "why not" })),
    ]);
    let project = asking(&model, "openai", "price = { input = 1000, output = 2000 }");
    let report = project.json("run a.agent", 0);
    assert_eq!(
        (&report["output"]["got"], &report["usage"]["tokens"], &report["usage"]["cost"]),
        (&json!({ "n": 2 }), &json!(220), &json!(0.24))
    );
    let requests = model.received();
    assert!(
        requests[0].head.starts_with("POST /v1/chat/completions") && requests[0].head.contains("Bearer sk-very-secret")
    );
    assert_eq!([0, 1].map(|at| requests[0].body["tools"][at]["function"]["name"].clone()), ["act", "give_up"]);
    let observed =
        requests[1].body["messages"].as_array().unwrap().iter().find(|message| message["role"] == "tool").unwrap();
    assert!(
        observed["tool_call_id"] == "call_1" && observed["content"].as_str().unwrap().contains("refused"),
        "{observed}"
    );
    project.belay("show last").says("why not");
}

#[test]
fn anthropic_speaks_its_own_protocol() {
    let uses = |n| {
        sends(
            json!({ "content": [{ "type": "tool_use", "id": "toolu_1", "name": "act", "input": { "n": n } }], "stop_reason": "tool_use", "usage": { "input_tokens": 5, "cache_read_input_tokens": 90, "output_tokens": 5 } }),
        )
    };
    let model =
        Server::new([Response::Send(529, r#"{"error": {"type": "overloaded_error"}}"#.into()), uses(0), uses(2)]);
    assert_eq!(asking(&model, "anthropic", "").json("run a.agent", 0)["usage"]["tokens"], 200);
    let last = model.received().pop().unwrap();
    assert!(
        last.head.starts_with("POST /v1/messages")
            && last.head.contains("x-api-key: sk-very-secret")
            && last.head.contains("anthropic-version")
    );
    assert!(last.body["system"].is_string() && last.body["tools"][0]["input_schema"].is_object());
    assert_eq!(last.body["messages"][2]["content"][0]["tool_use_id"], "toolu_1");
}

#[test]
fn a_schema_choice_is_asked_for_in_the_form_that_the_provider_takes() {
    for (provider, form) in
        [("openai", "json_schema"), ("ollama", "json_schema"), ("deepseek", "json_object"), ("qwen", "json_object")]
    {
        let model =
            Server::new([model_says(r#"<think>hm</think>{"choice": {"action": "act", "arguments": {"n": 3}}}"#)]);
        assert_eq!(asking(&model, provider, "choice = \"schema\"").json("run a.agent", 0)["output"]["got"]["n"], 3);
        let body = model.received().remove(0).body;
        assert!(body["response_format"]["type"] == form && body["tools"].is_null(), "{body}");
    }
}

#[test]
fn deepseek_gets_its_reasoning_back() {
    let call = json!([{ "id": "c", "function": { "name": "act", "arguments": "{}" } }]);
    let model = Server::new([
        openai(json!({ "reasoning_content": "想想", "tool_calls": call }), "tool_calls"),
        model_picks("act", json!({ "n": 1 })),
    ]);
    asking(&model, "deepseek", "").json("run a.agent", 0);
    assert_eq!(model.received()[1].body["messages"][2]["reasoning_content"], "想想");
}

#[test]
fn a_chinese_action_name_travels_under_one_that_providers_accept() {
    let model = Server::new([model_says("?")]);
    let project = asking(&model, "qwen", "");
    project.write("a.agent", project.read("a.agent").replace("action act", "action 决定")).json("run a.agent", 1);
    let name = model.received()[0].body["tools"][0]["function"]["name"].as_str().unwrap().to_owned();
    assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)), "{name}");
    let model = Server::new([model_picks(&name, json!({ "n": 1 }))]);
    project.write("belay.toml", model.as_model("qwen")).belay("run a.agent").exits(0).says("决定(n: 1)");
}

#[test]
fn only_a_passing_error_is_retried() {
    let error = |status, code: &str| {
        Response::Send(status, json!({ "error": { "code": code, "message": "key sk-very-secret" } }).to_string())
    };
    for (provider, response, retried) in [
        ("openai", error(429, "rate_limit_exceeded"), true),
        ("openai", error(429, "insufficient_quota"), false),
        ("qwen", error(429, "insufficient_quota"), true),
        ("deepseek", error(402, "no_balance"), false),
        ("deepseek", Response::Send(200, "\n\n".into()), true),
        ("openai", error(401, "invalid_api_key"), false),
        ("openai", Response::Send(200, "<html>".into()), false),
    ] {
        let model = Server::new([response, model_picks("act", json!({ "n": 1 }))]);
        let project = asking(&model, provider, "");
        project.json("run a.agent", i32::from(!retried));
        assert!(!project.belay("show last --format json").out.contains("sk-very-secret"));
    }
}

#[test]
fn a_reply_that_was_cut_off_is_not_executed() {
    let cut = || {
        openai(
            json!({ "tool_calls": [{ "id": "c", "function": { "name": "act", "arguments": "{\"n\": 1}" } }] }),
            "length",
        )
    };
    assert_eq!(asking(&Server::new([cut(), cut()]), "openai", "").json("run a.agent", 1)["usage"]["action_calls"], 0);
}

#[test]
fn a_missing_key_is_reported_before_the_run_starts() {
    let model = Server::new([]);
    let project = asking(&model, "openai", "");
    project.write("belay.toml", project.read("belay.toml").replace("TEST_KEY", "BELAY_UNSET_KEY"));
    project.belay("run a.agent").exits(2).says("BELAY_UNSET_KEY is not set");
}

/// A reply from the files that the providers' own tests use.
fn sample(name: &str) -> Response {
    let text =
        std::fs::read_to_string(repository().join(format!("runtime/models/tests/replies/{name}.jsonl"))).unwrap();
    Response::Send(200, text.lines().next().unwrap().into())
}

fn conversation(config: String) -> Project {
    let project = Project::new();
    let action = "action look_up(word: string, id: number) -> string { effect read; via eval args.word }";
    project.write("a.agent", format!("belay 1\nagent a {{\n{action}\n}}")).write("belay.toml", config);
    project
}

fn with_spare(usual: &Server, provider: &str, spare: &Server) -> String {
    usual.as_model(provider) + "fallback = \"spare\"\n" + &spare.as_model("deepseek").replace("default", "spare")
}

#[test]
fn reasoning_outlives_the_process_goes_only_to_its_profile_and_is_shown_to_nobody() {
    let down = Response::Send(401, "{}".into());
    let claude = Server::new([sample("anthropic-call"), down, sample("anthropic-answer")]);
    let spare = Server::new([model_says("A drink.")]);
    let project = conversation(with_spare(&claude, "anthropic", &spare));
    let mut shown = project.belay("run a.agent --message Tea?").exits(3).says("A drink.").out;
    shown += &project.belay("resume last --message Again?").exits(3).says("一种饮料").out;
    assert_eq!(claude.received()[2].body["messages"][1]["content"][0]["signature"], "c2lnbmVk");
    let to_spare = spare.received()[0].body.to_string();
    assert!(to_spare.contains("look_up") && !to_spare.contains("c2lnbmVk") && !to_spare.contains("private thought"));
    for command in ["show last", "show last --format json", "show last --html", "replay last --format json"] {
        shown += &project.belay(command).out;
    }
    assert!(!shown.contains("private thought") && !shown.contains("c2lnbmVk"));
}

fn refusal() -> Response {
    sends(json!({ "content": [], "stop_reason": "refusal", "stop_details": { "explanation": "It may do harm." } }))
}

#[test]
fn a_refusal_goes_to_the_fallback_or_stops_the_run_with_its_reason() {
    let (claude, spare) = (Server::new([refusal(), refusal()]), Server::new([model_says("A drink.")]));
    conversation(with_spare(&claude, "anthropic", &spare))
        .belay("run a.agent --message Tea?")
        .exits(3)
        .says("A drink.");
    conversation(claude.as_model("anthropic")).belay("run a.agent --message Tea?").exits(1).says("It may do harm.");
    assert_eq!(claude.received().len(), 2);
}

#[test]
fn a_reply_that_thinking_used_up_stops_the_run_and_names_the_key() {
    let model = Server::new([(); 12].map(|()| openai(json!({ "reasoning_content": "Hm." }), "length")));
    asking(&model, "deepseek", "max_tokens = 50").belay("run a.agent").exits(1).says("max_tokens");
    assert!(model.received().len() <= 2);
}

#[test]
fn a_model_is_told_why_its_malformed_call_was_not_used() {
    let malformed = json!({ "error": { "code": "tool_use_failed", "message": "n is missing" } });
    let model = Server::new([Response::Send(400, malformed.to_string()), model_picks("act", json!({ "n": 1 }))]);
    asking(&model, "groq", "").json("run a.agent", 0);
    assert!(model.received()[1].body.to_string().contains("n is missing"));
}

#[test]
fn an_agent_with_more_actions_than_its_provider_takes_is_offered_as_many_as_fit() {
    let model = Server::new([model_says("Hello.")]);
    let actions: String = (0..200).map(|n| format!("action a{n}(x: string) {{ effect read; via model }}\n")).collect();
    let project = conversation(model.as_model("openai"));
    project.write("a.agent", format!("belay 1\nagent a {{\n{actions}}}")).belay("run a.agent --message Hi").exits(3);
    // Room is kept for the two tools that read a large value.
    assert_eq!(model.received()[0].body["tools"].as_array().unwrap().len(), 126);
}

#[test]
fn doctor_tries_every_model_and_server_and_says_what_to_mend() {
    let sound = Server::new([model_picks("get_weather", json!({ "city": "Paris" })), model_says("Sunny.")]);
    let locked = Server::new([Response::Send(401, r#"{"error": {"message": "Not sk-very-secret"}}"#.into())]);
    let shop = Server::new([Response::Send(404, String::new())]);
    let project = Project::with_action("", "effect write; via http shop POST \"/pay\"");
    project.write("belay.toml", with_spare(&sound, "openai", &locked) + &shop.as_server("shop"));
    let report = project.json("doctor", 1);
    let checkups = report["checkups"].as_array().unwrap();
    let verdicts: Vec<_> = checkups.iter().map(|checkup| json!([checkup["name"], checkup["works"]])).collect();
    assert_eq!(json!(verdicts), json!([["models.default", true], ["models.spare", false], ["servers.shop", true]]));
    assert_eq!(checkups[1]["finding"], "HTTP 401: Not [secret]");
    assert!(checkups[1]["advice"][0].as_str().unwrap().contains("TEST_KEY"));
    let requests = shop.received();
    assert!(requests.len() == 1 && requests[0].head.starts_with("HEAD / "));
}

#[test]
fn doctor_says_when_there_is_nothing_to_try() {
    let project = Project::new();
    project.belay("doctor").exits(2).says("there is no belay.toml");
    project.write("belay.toml", "").belay("doctor").exits(0).says("nothing to try");
}

#[test]
#[ignore = "needs the Python libraries in runtime/models/tests/vendors/requirements.txt"]
fn every_request_is_valid_by_its_vendors_definition_and_each_vendors_library_reads_our_replies() {
    let script = repository().join("runtime/models/tests/vendors/check.py");
    let status = std::process::Command::new("python3").arg("-B").arg(script).arg(env!("CARGO_BIN_EXE_belay")).status();
    assert!(status.unwrap().success());
}
