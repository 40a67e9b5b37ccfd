//! Replies that go well, whole and streamed.

use std::time::Duration;

use belay_engine::model::{ModelRequest, Stop, Wants};
use serde_json::json;

use crate::rig::{ANSWER, PROTOCOLS, Rig, Sample, after, question};
use crate::server::Response;

#[test]
fn a_call_reads_the_same_whole_and_streamed_with_every_digit() {
    for protocol in PROTOCOLS {
        let rig = Rig::new(protocol, Sample::new(protocol, "call").both_ways());
        let [whole, streamed] = [(); 2].map(|()| rig.ask(&question()).unwrap());
        for reply in [&whole, &streamed] {
            assert_eq!((reply.stop, reply.text.as_str(), reply.calls.len()), (Stop::Complete, "Looking.", 1));
            assert_eq!((reply.calls[0].name.as_str(), reply.prompt_tokens, reply.tokens), ("look_up", 100, 130));
            let arguments = belay_ir::Value::parse_json(&reply.calls[0].arguments).unwrap();
            assert_eq!(arguments.to_string(), r#"{"id":123456789012345678901,"word":"茶"}"#, "{protocol}");
        }
    }
}

#[test]
fn a_long_number_goes_back_in_the_history_with_every_digit() {
    for protocol in PROTOCOLS {
        let rig = Rig::new(protocol, Sample::new(protocol, "call").both_ways());
        rig.ask(&after(&rig.ask(&question()).unwrap())).unwrap();
        assert!(rig.server.received()[1].text.contains(":123456789012345678901"), "{protocol}");
    }
}

#[test]
fn text_is_shown_as_it_comes_and_also_when_the_server_ignores_stream() {
    for protocol in PROTOCOLS {
        let rig = Rig::new(protocol, Sample::new(protocol, "answer").both_ways());
        assert_eq!(rig.ask(&question()).unwrap().text, ANSWER);
        assert_eq!(rig.shown(), [ANSWER], "{protocol}");
        assert_eq!(rig.ask(&question()).unwrap().text, ANSWER);
        assert_eq!(rig.shown(), ["它是", "一种饮料。"], "{protocol}");
    }
}

#[test]
fn an_answer_for_code_is_not_shown() {
    let rig = Rig::new("chat", [Sample::new("chat", "answer").streamed()]);
    rig.ask(&ModelRequest { wants: Wants::Json(json!({ "type": "object" })), ..question() }).unwrap();
    assert!(rig.shown().is_empty());
}

#[test]
fn a_stream_may_be_split_anywhere() {
    for protocol in PROTOCOLS {
        let tidy = Sample::new(protocol, "call").streamed();
        let chunks = tidy.chunks.concat().chunks(7).map(<[u8]>::to_vec).collect();
        let split = Response { chunks, pause: Duration::from_micros(50), ..tidy.clone() };
        let rig = Rig::new(protocol, [tidy, split]);
        assert_eq!(rig.ask(&question()).unwrap(), rig.ask(&question()).unwrap(), "{protocol}");
    }
}

#[test]
fn a_reply_is_taken_at_its_last_event_though_the_connection_stays_open() {
    for protocol in ["chat", "responses", "anthropic", "converse"] {
        let rig = Rig::new(protocol, [Response { hangs: true, ..Sample::new(protocol, "answer").streamed() }]);
        assert_eq!(rig.ask(&question()).unwrap().text, ANSWER);
    }
}

#[test]
fn thinking_and_the_cache_are_costed() {
    for (protocol, price, cost) in [
        // 40 plain, 40 read, 20 written at a quarter more, and 30 out.
        ("chat", "", 0.129),
        ("responses", "", 0.129),
        ("anthropic", "", 0.129),
        ("converse", "", 0.129),
        ("anthropic", ", cache_write = 2000", 0.144),
        // Gemini charges nothing for writing.
        ("gemini", "", 0.124),
    ] {
        let profile =
            format!("protocol = \"{protocol}\"\nprice = {{ input = 1000, cached = 100, output = 2000{price} }}");
        let rig = Rig::with_profile(&profile, [Sample::new(protocol, "call").streamed()]);
        assert_eq!(rig.ask(&question()).unwrap().cost.to_json(), json!(cost), "{protocol}");
    }
}

#[test]
fn thinking_that_only_the_total_counts_is_counted() {
    let sample = Sample::new("chat", "answer").replace("\"total_tokens\":130", "\"total_tokens\":900");
    assert_eq!(Rig::new("chat", [sample.whole()]).ask(&question()).unwrap().tokens, 900);
}

#[test]
fn calls_that_share_an_index_in_a_stream_stay_apart() {
    let call = |id: &str| {
        let call = json!({ "index": 0, "id": id, "function": { "name": "look_up", "arguments": "{}" } });
        json!({ "choices": [{ "delta": { "tool_calls": [call] }, "finish_reason": "stop" }] }).to_string()
    };
    let rig = Rig::new("chat", [Response::stream("chat", &[call("a"), call("b"), "[DONE]".into()])]);
    let calls = rig.ask(&question()).unwrap().calls;
    assert_eq!(Vec::from_iter(calls.iter().map(|call| (&*call.id, &*call.arguments))), [("a", "{}"), ("b", "{}")]);
}

#[test]
fn a_cached_reply_costs_nothing_and_is_shown_too() {
    let rig = Rig::with_profile("cache = \"1h\"", [Sample::new("chat", "answer").whole()]);
    let first = rig.ask(&question()).unwrap();
    let second = rig.ask(&question()).unwrap();
    assert_eq!((second.cached, second.tokens, second.opaque), (true, 0, first.opaque));
    assert_eq!(rig.shown(), [ANSWER, ANSWER]);
}
