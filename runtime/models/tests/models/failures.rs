//! Replies that are not whole, and errors wherever they come.

use std::time::Duration;

use belay_engine::model::{ModelRequest, Stop, Wants};
use belay_models::Error;
use serde_json::json;

use crate::rig::{ANSWER, PROTOCOLS, Rig, SECRET, Sample, question, rejects, tool};
use crate::server::Response;

/// The sample call, ended for another reason.
fn ended(protocol: &'static str, reason: &str) -> Sample {
    let (old, new) = match protocol {
        "chat" => (r#""finish_reason":"tool_calls""#, format!(r#""finish_reason":"{reason}""#)),
        "anthropic" => (r#""stop_reason":"tool_use""#, format!(r#""stop_reason":"{reason}""#)),
        "gemini" => (r#""finishReason":"STOP""#, format!(r#""finishReason":"{reason}""#)),
        "converse" => (r#""stopReason":"tool_use""#, format!(r#""stopReason":"{reason}""#)),
        _ => (
            r#""status":"completed","output""#,
            format!(r#""status":"incomplete","incomplete_details":{{"reason":"{reason}"}},"output""#),
        ),
    };
    Sample::new(protocol, "call").replace(old, &new)
}

#[test]
fn only_a_listed_stop_reason_means_a_whole_reply() {
    let known = [
        ("chat", "length", Stop::CutOff),
        ("chat", "model_length", Stop::CutOff),
        ("chat", "content_filter", Stop::Refused),
        ("responses", "max_output_tokens", Stop::CutOff),
        ("responses", "content_filter", Stop::Refused),
        ("anthropic", "max_tokens", Stop::CutOff),
        ("anthropic", "refusal", Stop::Refused),
        ("anthropic", "schema_enforcement_failed", Stop::Unreadable),
        ("anthropic", "pause_turn", Stop::Unreadable),
        ("gemini", "MAX_TOKENS", Stop::CutOff),
        ("gemini", "SAFETY", Stop::Refused),
        ("gemini", "MALFORMED_FUNCTION_CALL", Stop::Unreadable),
        ("converse", "max_tokens", Stop::CutOff),
        ("converse", "guardrail_intervened", Stop::Refused),
        ("converse", "malformed_tool_use", Stop::Unreadable),
    ];
    let unknown = PROTOCOLS.map(|protocol| (protocol, "invented_tomorrow", Stop::Unreadable));
    for (protocol, reason, stop) in known.into_iter().chain(unknown) {
        for response in ended(protocol, reason).both_ways() {
            let reply = Rig::new(protocol, [response]).ask(&question()).unwrap();
            assert_eq!((reply.stop, reply.tokens, reply.opaque), (stop, 130, None), "{protocol} {reason}");
            let detail = reply.stop_detail.unwrap();
            assert_eq!(detail.contains("`max_tokens`"), stop == Stop::CutOff, "{detail}");
        }
    }
}

#[test]
fn a_null_stop_reason_is_not_whole() {
    for (protocol, field) in [("chat", "finish_reason"), ("anthropic", "stop_reason")] {
        let sample = ended(protocol, "x").replace(&format!("{field}\":\"x\""), &format!("{field}\":null"));
        assert_eq!(Rig::new(protocol, [sample.whole()]).ask(&question()).unwrap().stop, Stop::Unreadable);
    }
}

#[test]
fn a_refusal_carries_the_providers_reason() {
    let details = r#""stop_details":{"type":"refusal","category":"cyber","explanation":"No."},"stop_sequence""#;
    let message =
        json!({ "type": "message", "role": "assistant", "content": [{ "type": "refusal", "refusal": "No." }] });
    for (protocol, response, reason) in [
        ("anthropic", ended("anthropic", "refusal").replace("\"stop_sequence\"", details).streamed(), "No. (cyber)"),
        ("responses", Response::whole(200, json!({ "status": "completed", "output": [message] })), "No."),
        (
            "gemini",
            Response::whole(200, json!({ "promptFeedback": { "blockReason": "SAFETY" } })),
            "the prompt was blocked (SAFETY)",
        ),
        ("chat", rejects(400, "content_filter", "No."), "No."),
        ("chat", rejects(400, "data_inspection_failed", "No."), "No."),
    ] {
        let reply = Rig::new(protocol, [response]).ask(&question()).unwrap();
        assert_eq!((reply.stop, reply.stop_detail.as_deref()), (Stop::Refused, Some(reason)));
    }
}

#[test]
fn a_stream_that_ends_at_any_byte_before_its_last_event_is_tried_again() {
    for protocol in PROTOCOLS {
        let whole = Sample::new(protocol, "call").streamed();
        let bytes = whole.chunks.concat();
        let ends: Vec<usize> = (0..bytes.len() - 2).rev().step_by(97).collect();
        let at_bytes = ends.iter().map(|end| vec![bytes[..*end].to_vec()]);
        let at_events = (0..whole.chunks.len()).map(|end| whole.chunks[..end].to_vec());
        let script: Vec<Response> =
            at_bytes.chain(at_events).map(|chunks| Response { chunks, ..whole.clone() }).collect();
        let rig = Rig::new(protocol, script.clone());
        for _ in script {
            assert!(matches!(rig.ask(&question()), Err(Error::BrokenOff(_))), "{protocol}");
        }
    }
}

#[test]
fn done_alone_does_not_make_a_stream_whole() {
    let mut events = Sample::new("chat", "call").events;
    events.retain(|event| !event.contains("\"finish_reason\":\"") && !event.contains("usage"));
    assert!(Rig::new("chat", [Response::stream("chat", &events)]).ask(&question()).unwrap_err().is_transient());
}

#[test]
fn an_error_after_the_200_is_that_error() {
    for (protocol, error, is_transient) in [
        ("chat", json!({ "error": { "code": 502, "message": "gone" } }), true),
        ("chat", json!({ "error": { "code": 401, "message": "gone" } }), false),
        (
            "chat",
            json!({ "choices": [{ "delta": {}, "finish_reason": "error", "error": { "code": 429, "message": "gone" } }] }),
            true,
        ),
        ("responses", json!({ "type": "error", "code": "server_error", "message": "gone" }), true),
        (
            "responses",
            json!({ "type": "response.failed", "response": { "status": "failed", "error": { "code": "invalid_image", "message": "gone" } } }),
            false,
        ),
        ("anthropic", json!({ "type": "error", "error": { "type": "overloaded_error", "message": "gone" } }), true),
        ("gemini", json!({ "error": { "code": 503, "message": "gone", "status": "UNAVAILABLE" } }), true),
        ("converse", json!({ "throttlingException": { "message": "gone" } }), true),
        ("converse", json!({ "validationException": { "message": "gone" } }), false),
    ] {
        let mut events = Sample::new(protocol, "call").events;
        events.insert(events.len() - 1, error.to_string());
        let error = Rig::new(protocol, [Response::stream(protocol, &events)]).ask(&question()).unwrap_err();
        assert!(error.to_string().ends_with(": gone") && error.is_transient() == is_transient, "{protocol}: {error}");
    }
}

#[test]
fn a_call_that_groq_could_not_parse_is_asked_for_again() {
    let rig = Rig::with_profile("provider = \"groq\"", [rejects(400, "tool_use_failed", "Failed to call a function")]);
    assert_eq!(rig.ask(&question()).unwrap().stop, Stop::Unreadable);
}

#[test]
fn a_call_that_lacks_a_field_spoils_its_reply() {
    for (protocol, field) in [("anthropic", "\"name\""), ("responses", "\"call_id\""), ("converse", "\"name\"")] {
        for response in Sample::new(protocol, "call").replace(field, "\"other\"").both_ways() {
            assert_eq!(Rig::new(protocol, [response]).ask(&question()).unwrap().stop, Stop::Unreadable, "{protocol}");
        }
    }
}

#[test]
fn silence_ends_a_call_and_comments_do_not_break_it() {
    let mut silent = Sample::new("chat", "answer").streamed();
    silent.chunks.truncate(2);
    silent.chunks.extend(vec![b": still here\n\n".to_vec(); 500]);
    let silent = Response { pause: Duration::from_millis(20), hangs: true, ..silent };
    let error = Rig::with_profile("timeout = \"1s\"", [silent]).ask(&question()).unwrap_err();
    assert!(matches!(error, Error::Silence(_)) && error.is_transient(), "{error}");
}

#[test]
fn a_reply_that_keeps_coming_may_outlast_the_timeout() {
    let mut slow = Sample::new("chat", "answer").streamed();
    slow.chunks.splice(..0, vec![slow.chunks[0].clone(); 100]);
    let rig = Rig::with_profile("timeout = \"2s\"", [Response { pause: Duration::from_millis(25), ..slow }]);
    assert_eq!(rig.ask(&question()).unwrap().text, ANSWER);
}

#[test]
fn a_streamed_reply_is_held_to_the_size_limit() {
    let megabyte = "a".repeat(1 << 20);
    let request = ModelRequest { wants: Wants::Json(json!({})), ..question() };
    let error = Rig::new("chat", [crate::rig::says(&[megabyte.as_str(); 9])]).ask(&request).unwrap_err();
    assert!(matches!(error, Error::TooLarge), "{error}");
}

#[test]
fn more_tools_than_a_provider_takes_are_never_sent() {
    let tools = (0..129).map(|number| tool(&format!("t{number}"))).collect();
    let request = ModelRequest { wants: Wants::Call { tools, or_text: true }, ..question() };
    let rig = Rig::new("chat", []);
    assert_eq!(rig.models.routes()["default"].max_tools, Some(128));
    assert!(matches!(rig.ask(&request), Err(Error::TooManyTools { offered: 129, most: 128 })));
    let roomy = Rig::with_profile("max_tools = 200", [Sample::new("chat", "answer").whole()]);
    assert_eq!(roomy.ask(&request).unwrap().text, ANSWER);
}

#[test]
fn no_part_of_a_secret_is_left_in_a_shortened_error() {
    for padding in [110, 390] {
        let said = format!("{}{SECRET}", "x".repeat(padding));
        for response in [rejects(401, "key", &said), rejects(200, "key", &said), Response::whole(200, &said)] {
            let error = Rig::new("chat", [response]).ask(&question()).unwrap_err().to_string();
            assert!(!error.contains("sk-"), "{error}");
        }
    }
}

#[test]
fn a_reply_in_another_protocol_is_an_error() {
    for protocol in PROTOCOLS {
        for other in PROTOCOLS.into_iter().filter(|other| *other != protocol) {
            for response in Sample::new(other, "call").both_ways() {
                assert!(Rig::new(protocol, [response]).ask(&question()).is_err(), "{other} read as {protocol}");
            }
        }
    }
}
