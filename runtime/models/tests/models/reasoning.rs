//! Reasoning goes back to the profile that made it, and to nobody else.

use belay_engine::model::ModelReply;
use serde_json::{Value as Json, json};

use crate::rig::{PROTOCOLS, Rig, SIGNATURE, Sample, THOUGHT, after, after_a_strangers_call, question, rejects};
use crate::server::Response;

#[test]
fn signed_reasoning_returns_to_its_own_profile_and_to_no_other() {
    for protocol in PROTOCOLS {
        for first in Sample::new(protocol, "call").both_ways() {
            let answer = Sample::new(protocol, "answer").whole();
            let rig = Rig::new(protocol, [first, answer.clone(), answer]);
            let reply = rig.ask(&question()).unwrap();
            rig.ask(&after(&reply)).unwrap();
            rig.ask_profile("twin", &after(&reply)).unwrap();
            let requests = rig.server.received();
            assert!(requests[1].text.contains(SIGNATURE), "{}", requests[1].text);
            assert!(!requests[2].text.contains(SIGNATURE) && !requests[2].text.contains(THOUGHT), "{protocol}");
            assert!(
                !reply.text.contains(THOUGHT) && reply.reasoning.is_none() && !rig.shown().concat().contains(THOUGHT)
            );
        }
    }
}

#[test]
fn a_profile_that_now_names_another_model_gets_no_reasoning() {
    let reply = Rig::new("anthropic", [Sample::new("anthropic", "call").whole()]).ask(&question()).unwrap();
    let edited =
        Rig::with_profile("provider = \"anthropic\"\nname = \"other\"", [Sample::new("anthropic", "answer").whole()]);
    edited.ask(&after(&reply)).unwrap();
    assert!(!edited.last_body().to_string().contains(SIGNATURE));
}

fn second_body(protocol: &'static str, edit: impl Fn(ModelReply) -> ModelReply) -> Json {
    let rig = Rig::new(protocol, [Sample::new(protocol, "call").streamed(), Sample::new(protocol, "answer").whole()]);
    rig.ask(&after(&edit(rig.ask(&question()).unwrap()))).unwrap();
    rig.last_body()
}

#[test]
fn responses_gets_its_items_back_in_order_and_stores_nothing() {
    let body = second_body("responses", |reply| reply);
    let ids: Vec<&Json> = body["input"].as_array().unwrap().iter().map(|item| &item["id"]).collect();
    assert_eq!(json!(ids), json!([null, "rs_1", "msg_1", "fc_1", null, null]));
    assert_eq!((&body["input"][2]["phase"], &body["store"]), (&json!("commentary"), &json!(false)));
}

#[test]
fn a_signature_stays_on_the_part_that_had_it() {
    let parts = &second_body("gemini", |reply| reply)["contents"][1]["parts"];
    assert_eq!(parts[0], json!({ "text": "Looking." }));
    assert_eq!(
        (&parts[1]["functionCall"]["name"], &parts[1]["thoughtSignature"]),
        (&json!("look_up"), &json!(SIGNATURE))
    );
}

#[test]
fn text_that_the_engine_changed_goes_back_as_changed() {
    for protocol in PROTOCOLS {
        let body = second_body(protocol, |reply| ModelReply { text: "已隐藏的一段话".into(), ..reply }).to_string();
        assert!(body.contains("已隐藏的一段话") && !body.contains("Looking.") && body.contains(SIGNATURE), "{body}");
    }
}

#[test]
fn reasoning_whose_call_was_dropped_is_dropped_too() {
    let body = second_body("responses", |reply| ModelReply { calls: Vec::new(), ..reply });
    assert!(!body.to_string().contains("rs_1"));
}

#[test]
fn reasoning_that_the_provider_no_longer_takes_is_left_out() {
    let stale = rejects(400, "invalid_request_error", "messages.1.content.0: Invalid `signature` in `thinking` block");
    let call = Sample::new("anthropic", "call").whole();
    let rig = Rig::new("anthropic", [call.clone(), stale, call.clone(), call]);
    let reply = rig.ask(&after(&rig.ask(&question()).unwrap())).unwrap();
    rig.ask(&after(&reply)).unwrap();
    let has_it: Vec<bool> = rig.server.received().iter().map(|request| request.text.contains(SIGNATURE)).collect();
    assert_eq!(has_it, [false, true, false, true]);
}

#[test]
fn only_a_claude_that_binds_its_thinking_is_asked_to_drop_what_no_longer_fits() {
    for (name, options, is_asked) in [
        ("claude-sonnet-5-5", "", true),
        ("claude-fable-5-1", "options = { thinking = { type = \"adaptive\", display = \"omitted\" } }", true),
        ("claude-opus-6", "", true),
        ("claude-opus-5-5", "options = { thinking = { type = \"disabled\" } }", false),
        ("claude-sonnet-5", "", false),
        ("claude-sonnet-5-20260301", "", false),
        ("claude-haiku-4-5-20251001", "", false),
    ] {
        let profile =
            format!("provider = \"anthropic\"\nname = \"{name}\"\nheaders = {{ anthropic-beta = \"own\" }}\n{options}");
        let rig = Rig::with_profile(&profile, [Sample::new("anthropic", "answer").whole()]);
        rig.ask(&question()).unwrap();
        let request = rig.server.received().remove(0);
        assert_eq!(
            request.body["thinking"]["block_binding"]["prefix_mismatch_behavior"] == "drop_block",
            is_asked,
            "{name}"
        );
        assert_eq!(
            request.head.contains("anthropic-beta: own,thinking-binding-controls-2026-08-01"),
            is_asked,
            "{name}"
        );
    }
}

#[test]
fn another_models_call_gets_the_stand_ins_that_deepseek_and_gemini_need() {
    for (profile, protocol, pointer, expected) in [
        ("provider = \"deepseek\"", "chat", "/messages/2/reasoning_content", ""),
        ("name = \"deepseek-flash\"", "chat", "/messages/2/reasoning_content", ""),
        ("provider = \"gemini\"", "gemini", "/contents/1/parts/0/thoughtSignature", "skip_thought_signature_validator"),
        (
            "name = \"gemini-3-flash\"",
            "chat",
            "/messages/2/tool_calls/0/extra_content/google/thought_signature",
            "skip_thought_signature_validator",
        ),
    ] {
        let rig = Rig::with_profile(profile, [Sample::new(protocol, "answer").whole()]);
        rig.ask(&after_a_strangers_call()).unwrap();
        assert_eq!(rig.last_body().pointer(pointer), Some(&json!(expected)), "{profile}");
    }
}

#[test]
fn openrouters_streamed_details_go_back_joined() {
    let detail = |detail: Json| json!({ "choices": [{ "delta": { "reasoning_details": [detail] } }] }).to_string();
    let mut events = vec![
        detail(json!({ "type": "reasoning.text", "index": 0, "text": "one " })),
        detail(json!({ "type": "reasoning.text", "index": 0, "text": "two", "signature": "s" })),
    ];
    events.extend(Sample::new("chat", "call").events);
    let rig = Rig::new("chat", [Response::stream("chat", &events), Sample::new("chat", "answer").whole()]);
    rig.ask(&after(&rig.ask(&question()).unwrap())).unwrap();
    let joined = json!([{ "type": "reasoning.text", "index": 0, "text": "one two", "signature": "s" }]);
    assert_eq!(rig.last_body()["messages"][2]["reasoning_details"], joined);
}
