//! What `belay doctor` finds, and what it says to mend.

use belay_engine::Secrets;
use belay_models::Checkup;
use serde_json::json;

use crate::rig::{PROTOCOLS, Rig, SIGNATURE, Sample, block_on, rejects, says};
use crate::server::Response;

fn check_up(rig: &Rig) -> Checkup {
    block_on(rig.models.check_up("default", &Secrets::default()))
}

fn lists(name: &str) -> Response {
    Response::whole(200, json!({ "data": [{ "id": name }] }))
}

fn calls(protocol: &'static str) -> Response {
    Sample::new(protocol, "call").replace("look_up", "get_weather").streamed()
}

#[test]
fn a_sound_profile_passes_after_a_call_and_its_follow_up() {
    for protocol in PROTOCOLS {
        let rig = Rig::new(protocol, [calls(protocol), Sample::new(protocol, "answer").streamed(), lists("m")]);
        let checkup = check_up(&rig);
        assert!(checkup.works && checkup.advice.is_empty(), "{checkup:?}");
        let follow_up = &rig.server.received()[1].text;
        assert!(follow_up.contains("sunny") && follow_up.contains(SIGNATURE), "{follow_up}");
    }
}

#[test]
fn each_fault_gets_its_own_advice() {
    let twice = |response: Response| vec![response.clone(), response];
    let no_model = twice(rejects(404, "model_not_found", "The model `gpt-6-sool` does not exist"));
    for (profile, script, advice) in [
        ("api_key_env = \"CARGO_PKG_NAME\"", vec![rejects(401, "invalid_api_key", "no")], "the key in CARGO_PKG_NAME"),
        ("", vec![rejects(401, "", "no")], "none was sent"),
        ("", twice(rejects(400, "", "API key not valid")), "`api_key_env`"),
        ("", vec![rejects(429, "insufficient_quota", "no")], "no credit"),
        ("", twice(Response::whole(404, "File Not Found")), "`base_url`"),
        ("", vec![Response::whole(200, "<html>")], "`base_url`"),
        ("name = \"gpt-6-sool\"", [no_model, vec![lists("gpt-6-sol")]].concat(), "`gpt-6-sol`"),
        ("", twice(rejects(400, "", "The provided model identifier is invalid.")), "check `name`"),
        ("", vec![calls("chat"), rejects(500, "", "no")], "the fault is the server's"),
        ("", vec![Sample::new("chat", "answer").replace("\"stop\"", "\"length\"").whole()], "`max_tokens`"),
    ] {
        let checkup = check_up(&Rig::with_profile(profile, script));
        assert!(!checkup.works && checkup.advice.concat().contains(advice), "{advice}: {checkup:?}");
    }
}

#[test]
fn a_server_that_answers_under_any_name_and_never_calls_works_with_advice() {
    let checkup = check_up(&Rig::new("chat", [says(&["Sunny."]), says(&["Sunny."]), lists("360M.gguf")]));
    assert!(checkup.works, "{checkup:?}");
    assert!(
        checkup.advice[0].contains("choice = \"schema\"") && checkup.advice[1].contains("360M.gguf"),
        "{checkup:?}"
    );
}

#[test]
fn an_embedding_model_passes_on_its_vectors() {
    let vector = Response::whole(200, json!({ "data": [{ "embedding": [0.5, 1.0] }] }));
    let checkup = check_up(&Rig::new("chat", [rejects(403, "", "not a chat model"), vector, lists("m")]));
    assert!(checkup.works && checkup.finding.contains("embedding"), "{checkup:?}");
}
