//! Reasoning, calls and secrets inside a reply's text.

use belay_engine::model::{ModelRequest, Stop, Wants};

use crate::rig::{Rig, SECRET, Sample, question, says};

const CALL: &str = "<tool_call>\n{\"name\": \"look_up\", \"arguments\": {\"word\": \"茶\"}}\n</tool_call>";

/// The text in random pieces.
fn split<'a>(mut text: &'a str, random: &mut fastrand::Rng) -> Vec<&'a str> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.ceil_char_boundary(random.usize(1..9)));
        pieces.push(piece);
        text = rest;
    }
    pieces
}

#[test]
fn however_a_text_is_split_exactly_its_answer_is_shown() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, text, answer) in [
        ("m", "\n<think>plan</think>\n\n你好 <b>".to_owned(), "你好 <b>"),
        ("Qwen3-Thinking-2507", "plan\n</think>\n\nHello".into(), "Hello"),
        ("Qwen3-Thinking-2507", "No tags at all".into(), "No tags at all"),
        ("m", "<think>never closed".into(), ""),
        ("m", format!("Let me see. {CALL} Done."), "Let me see."),
        ("m", format!("<think>{CALL}</think>Hi"), "Hi"),
        ("m", format!("The key is {SECRET}, or sk-very."), "The key is [secret], or sk-very."),
        ("m", "Write `<tool_call>` or `</think>` there. ".into(), "Write `<tool_call>` or `</think>` there. "),
    ] {
        let script: Vec<_> = (0..20).map(|_| says(&split(&text, &mut random))).collect();
        let rig = Rig::with_profile(&format!("name = \"{name}\""), script);
        for _ in 0..20 {
            let reply = rig.ask(&question()).unwrap();
            assert_eq!((reply.text.as_str(), rig.shown().concat().as_str()), (answer, answer), "{text}");
        }
    }
}

#[test]
fn a_model_that_was_seen_to_begin_inside_its_reasoning_is_held_back_from_then_on() {
    let rig = Rig::new("chat", [says(&["plan</think>Hi"]), says(&["another plan", "</think>", "Hello"])]);
    assert_eq!(rig.ask(&question()).unwrap().text, "Hi");
    rig.shown();
    assert_eq!(rig.ask(&question()).unwrap().text, "Hello");
    assert_eq!(rig.shown(), ["Hello"]);
}

#[test]
fn a_model_that_was_only_suspected_of_it_streams_once_it_has_answered_plainly() {
    let rig = Rig::with_profile("name = \"qwen3.6-flash\"", vec![says(&["One", " two"]); 2]);
    rig.ask(&question()).unwrap();
    rig.ask(&question()).unwrap();
    assert_eq!(rig.shown(), ["One two", "One", " two"]);
}

#[test]
fn reasoning_that_is_cut_off_before_its_closing_tag_is_no_text() {
    let cut = Sample::new("chat", "answer").replace("\"stop\"", "\"length\"");
    let reply = Rig::with_profile("name = \"Qwen3-Thinking-2507\"", [cut.whole()]).ask(&question()).unwrap();
    assert_eq!((reply.stop, reply.text.as_str()), (Stop::CutOff, ""));
}

#[test]
fn calls_in_the_text_become_calls() {
    let reply = Rig::new("chat", [says(&[CALL, "\n", CALL])]).ask(&question()).unwrap();
    assert_eq!((reply.stop, reply.text.as_str(), reply.calls.len()), (Stop::Complete, "", 2));
    assert_eq!((reply.calls[1].name.as_str(), reply.calls[1].arguments.as_str()), ("look_up", r#"{"word":"茶"}"#));
}

#[test]
fn a_call_in_the_text_that_cannot_be_read_is_asked_for_again() {
    for text in [
        "<tool_call>{\"name\": \"look_up\", \"argum",
        "<tool_call><function=look_up><parameter=word>tea</parameter></function></tool_call>",
        "[TOOL_CALLS]look_up{}",
        &format!("{CALL}<tool_call>?</tool_call>"),
    ] {
        let rig = Rig::new("chat", [says(&[text])]);
        let reply = rig.ask(&question()).unwrap();
        assert_eq!((reply.stop, reply.calls.len(), rig.shown().len()), (Stop::Unreadable, 0, 0), "{text}");
    }
}

#[test]
fn a_call_in_the_text_is_not_made_where_only_words_are_wanted() {
    let reply = Rig::new("chat", [says(&[CALL])]).ask(&ModelRequest { wants: Wants::Text, ..question() }).unwrap();
    assert_eq!((reply.stop, reply.text.as_str(), reply.calls.len()), (Stop::Unreadable, "", 0));
}

#[test]
fn a_schema_choice_shows_its_words_and_not_its_json() {
    let choice = r#"{"choice": {"action": "say_to_user", "arguments": {"text": "Hi </think> there"}}}"#;
    let rig = Rig::with_profile("choice = \"schema\"", [says(&[&choice[..20], &choice[20..]])]);
    assert_eq!(rig.ask(&question()).unwrap().text, "Hi </think> there");
    assert_eq!(rig.shown(), ["Hi </think> there"]);
}
