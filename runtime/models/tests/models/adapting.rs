//! Belay changes what a provider refuses by name, unless the profile asked for it.

use serde_json::{Value as Json, json};

use crate::rig::{Rig, Sample, question, rejects};

fn sent(rig: &Rig, field: &str) -> Json {
    rig.server.received().iter().map(|request| request.body[field].clone()).collect()
}

#[test]
fn a_gateway_that_points_to_responses_is_asked_there_from_then_on() {
    let pointer = rejects(400, "", "Function tools are not supported in /v1/chat/completions. Use /v1/responses.");
    let answer = Sample::new("responses", "answer").whole();
    let rig = Rig::with_profile("options = { reasoning_effort = \"low\" }", [pointer, answer.clone(), answer]);
    rig.ask(&question()).unwrap();
    rig.ask(&question()).unwrap();
    assert_eq!(sent(&rig, "reasoning"), json!([null, { "effort": "low" }, { "effort": "low" }]));
}

#[test]
fn the_default_limit_leaves_room_to_think_and_comes_down_for_a_model_that_refuses_it() {
    let refusal = rejects(400, "invalid_parameter_error", "Range of max_tokens should be [1, 8192]");
    let answer = Sample::new("chat", "answer").whole();
    let rig = Rig::with_profile("provider = \"qwen\"", [refusal.clone(), refusal, answer.clone(), answer]);
    rig.ask(&question()).unwrap();
    rig.ask(&question()).unwrap();
    assert_eq!(sent(&rig, "max_tokens"), json!([32000, 16384, 8192, 8192]));
}

#[test]
fn one_long_prompt_does_not_lower_the_limit_for_the_next() {
    let said = "The maximum context length is 40000 tokens. You requested 42000 (10000 in the messages, 32000 in the completion)";
    let answer = Sample::new("chat", "answer").whole();
    let rig = Rig::with_profile("", [rejects(400, "", said), answer.clone(), answer]);
    rig.ask(&question()).unwrap();
    rig.ask(&question()).unwrap();
    assert_eq!(sent(&rig, "max_completion_tokens"), json!([32000, 16384, 32000]));
}

#[test]
fn a_server_that_refuses_to_stream_is_asked_for_a_whole_reply() {
    let refusal = rejects(400, "unsupported_value", "Your organization must be verified to stream this model.");
    let rig = Rig::with_profile("", [refusal, Sample::new("chat", "answer").whole()]);
    rig.ask(&question()).unwrap();
    assert_eq!(sent(&rig, "stream"), json!([true, null]));
}

#[test]
fn a_gateway_that_mislabels_its_stream_is_asked_for_a_whole_reply() {
    let [whole, mut streamed] = Sample::new("chat", "answer").both_ways();
    streamed.content_type = "text/plain".into();
    let rig = Rig::with_profile("", [streamed, whole]);
    rig.ask(&question()).unwrap();
    assert_eq!(sent(&rig, "stream"), json!([true, null]));
}

#[test]
fn what_the_profile_says_is_never_changed() {
    for (profile, message) in [
        ("max_tokens = 30000", "max_tokens is too large"),
        ("stream = true", "stream is not supported"),
        ("protocol = \"chat\"", "use /v1/responses"),
        ("", "the upstream provider refused"),
    ] {
        let rig = Rig::with_profile(profile, [rejects(400, "", message), Sample::new("chat", "answer").whole()]);
        assert!(rig.ask(&question()).unwrap_err().to_string().contains(message));
    }
}

#[test]
fn a_provider_that_refuses_everything_is_asked_a_few_times_only() {
    let rig = Rig::with_profile("", vec![rejects(400, "", "max_tokens, stream, /v1/responses, thinking"); 20]);
    assert!(!rig.ask(&question()).unwrap_err().is_transient());
    assert_eq!(rig.server.received().len(), 6);
}
