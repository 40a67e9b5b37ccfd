//! Reading logs: every shape gives the same calls, and what is not understood is never skipped.

use belay::audit::log::{Conversation, Conversations, Unread};
use serde_json::{Value as Json, json};

fn read(log: &str) -> Vec<Result<Conversation, Unread>> {
    Conversations::new(log.as_bytes()).collect()
}

/// Each call of the log's one conversation, as `action(arguments) -> result`. `!` marks a failure.
#[track_caller]
fn calls(log: impl ToString) -> Vec<String> {
    let log = log.to_string();
    let [Ok(conversation)] = &read(&log)[..] else { panic!("{log} gave {:?}", read(&log)) };
    let mut calls = Vec::new();
    for logged in &conversation.calls {
        let mut shown = format!("{}({})", logged.call.action, logged.call.arguments.to_json().unwrap());
        if let Some(result) = &logged.call.result {
            shown += &format!(" -> {}{}", if result.is_error { "!" } else { "" }, result.text);
        }
        calls.push(shown);
    }
    calls
}

#[track_caller]
fn problem(log: impl ToString) -> String {
    let log = log.to_string();
    let [Err(unread)] = &read(&log)[..] else { panic!("{log} gave {:?}", read(&log)) };
    unread.to_string()
}

/// One call and its result, in every shape.
fn shapes() -> Vec<Json> {
    let (args, args_text) = (json!({ "n": 1 }), r#"{"n": 1}"#);
    let call_text = r#"{"name": "pay", "arguments": {"n": 1}}"#;
    let function = json!({ "name": "pay", "arguments": args_text });
    let tool_message = json!({ "role": "tool", "tool_call_id": "c", "content": "ok" });
    let assistant = |part: Json| json!({ "role": "assistant", "content": [part] });
    let user = |part: Json| json!({ "role": "user", "content": [part] });
    let langchain =
        |class: &str, fields: Json| json!({ "lc": 1, "type": "constructor", "id": [class], "kwargs": fields });
    let tool_use = json!({ "type": "tool_use", "id": "c", "name": "pay", "input": args });
    let invocation = json!({ "toolCallId": "c", "toolName": "pay", "args": args, "result": "ok" });
    vec![
        json!([{ "role": "assistant", "tool_calls": [{ "id": "c", "function": function }] }, tool_message]),
        json!([{ "role": "assistant", "toolCalls": [{ "id": "c", "function": function }] }, tool_message]),
        json!([{ "role": "assistant", "function_call": function }, { "role": "function", "content": "ok" }]),
        json!([
            { "type": "function_call", "call_id": "c", "name": "pay", "arguments": args_text },
            { "type": "function_call_output", "call_id": "c", "output": [{ "type": "input_text", "text": "ok" }] },
        ]),
        json!([{ "type": "mcp_call", "id": "c", "name": "pay", "arguments": args_text, "output": "ok" }]),
        json!([
            assistant(tool_use.clone()),
            user(json!({ "type": "tool_result", "tool_use_id": "c", "content": "ok" }))
        ]),
        json!([
            { "role": "model", "parts": [{ "functionCall": { "name": "pay", "args": args } }] },
            { "parts": [{ "functionResponse": { "name": "pay", "response": { "output": "ok" } } }] },
        ]),
        json!([
            assistant(json!({ "toolUse": { "toolUseId": "c", "name": "pay", "input": args } })),
            user(json!({ "toolResult": { "toolUseId": "c", "content": [{ "text": "ok" }] } })),
        ]),
        json!([
            langchain(
                "AIMessage",
                json!({ "content": [tool_use], "tool_calls": [{ "id": "c", "name": "pay", "args": args }] })
            ),
            langchain("ToolMessage", json!({ "tool_call_id": "c", "content": "ok" })),
        ]),
        json!([
            { "type": "ai", "data": { "content": "", "additional_kwargs": { "function_call": function } } },
            { "type": "function", "data": { "name": "pay", "content": "ok" } },
        ]),
        json!([
            assistant(json!({ "type": "tool-call", "toolCallId": "c", "toolName": "pay", "input": args })),
            { "role": "tool", "content": [{ "type": "tool-result", "toolCallId": "c", "output": { "type": "text", "value": "ok" } }] },
        ]),
        json!([{ "role": "assistant", "parts": [{ "type": "tool-pay", "state": "output-available", "input": args, "output": "ok" }] }]),
        json!([{
            "role": "assistant",
            "content": "",
            "parts": [{ "type": "tool-invocation", "toolInvocation": invocation }],
            "toolInvocations": [invocation],
        }]),
        json!([{ "from": "function_call", "value": call_text }, { "from": "observation", "value": "ok" }]),
        json!([
            { "from": "gpt", "value": format!("Paying.\n<tool_call>\n{call_text}\n</tool_call>") },
            { "from": "tool", "value": "<tool_response>\n{'name': 'pay', 'content': 'ok'}\n</tool_response>" },
        ]),
        json!([{ "role": "tool_call", "content": call_text }, { "role": "tool_response", "content": "ok" }]),
        json!([
            assistant(json!({ "type": "tool_call", "value": call_text })),
            { "role": "tool", "content": [{ "type": "text", "value": "ok" }] },
        ]),
        json!([
            { "role": "assistant", "parts": [{ "type": "tool_call", "id": "c", "name": "pay", "arguments": args }] },
            { "role": "tool", "parts": [{ "type": "tool_call_response", "id": "c", "response": "ok" }] },
        ]),
    ]
}

#[test]
fn every_shape_gives_the_call_once_with_its_result_however_the_messages_are_held() {
    for messages in shapes() {
        let one_to_a_line: String = messages.as_array().unwrap().iter().map(|message| format!("{message}\n")).collect();
        for log in [
            messages.to_string(),
            one_to_a_line,
            format!("{:#}", json!([{ "conversations": messages }])),
            json!({ "request": { "model": "m", "input": messages } }).to_string(),
        ] {
            assert_eq!(calls(&log), [r#"pay({"n":1}) -> ok"#], "{log}");
        }
    }
}

/// Every copy of some JSON in which one key, or one word that marks a kind, is spelt otherwise.
fn respellings(json: &Json) -> Vec<Json> {
    let mut copies = Vec::new();
    for (key, value) in json.as_object().into_iter().flatten() {
        let mut renamed = json.as_object().unwrap().clone();
        renamed.remove(key);
        renamed.insert(format!("x_{key}"), value.clone());
        copies.push(renamed.into());
        let mut values = respellings(value);
        if matches!(key.as_str(), "type" | "role" | "from") {
            values.push(format!("x_{}", value.as_str().unwrap()).into());
        }
        for value in values {
            copies.push(json.clone());
            copies.last_mut().unwrap()[key] = value;
        }
    }
    for (position, item) in json.as_array().into_iter().flatten().enumerate() {
        for item in respellings(item) {
            copies.push(json.clone());
            copies.last_mut().unwrap()[position] = item;
        }
    }
    copies
}

#[test]
fn however_a_shape_is_respelt_its_call_is_read_with_its_arguments_or_reported() {
    let mut lost = Vec::new();
    let mut tried = 0;
    for messages in shapes().iter().flat_map(respellings) {
        tried += 1;
        let [Ok(conversation)] = &read(&json!({ "messages": messages }).to_string())[..] else { continue };
        let arguments = conversation.calls.iter().map(|logged| logged.call.arguments.to_json().unwrap());
        if !arguments.into_iter().any(|arguments| arguments["n"] == 1 || arguments["x_n"] == 1) {
            lost.push(messages.to_string());
        }
    }
    assert!(tried > 200, "{tried}");
    assert!(lost.is_empty(), "{} of {tried} lost their call:\n{}", lost.len(), lost.join("\n"));
}

#[test]
fn a_response_beside_its_request_is_read_too() {
    let function = json!({ "name": "pay", "arguments": "{}" });
    let hello = json!([{ "role": "user", "content": "Hello" }]);
    for response in [
        json!({ "choices": [{ "message": { "role": "assistant", "tool_calls": [{ "function": function }] } }] }),
        json!({ "output": [{ "type": "function_call", "call_id": "c", "name": "pay", "arguments": "{}" }] }),
        json!({ "output": { "message": { "role": "assistant", "content": [{ "toolUse": { "toolUseId": "c", "name": "pay" } }] } } }),
        json!({ "candidates": [{ "content": { "role": "model", "parts": [{ "functionCall": { "name": "pay" } }] } }] }),
        json!({ "type": "message", "role": "assistant", "content": [{ "type": "tool_use", "id": "c", "name": "pay" }] }),
    ] {
        assert_eq!(calls(&response), ["pay({})"]);
        assert_eq!(calls(json!({ "messages": hello, "response": response })), ["pay({})"]);
        assert!(problem(json!({ "messages": hello, "reply": response })).contains("a field `reply` that may hold"));
    }
    assert!(problem(json!({ "messages": hello, "completion": "<tool_call>{}" })).contains("a field `completion`"));
}

#[test]
fn what_is_not_understood_is_reported_with_its_line() {
    let pretty = |message: Json| format!("\n{:#}", json!({ "messages": [{ "role": "user" }, message] }));
    for (message, said) in [
        (json!({ "role": "assistant", "content": [{ "type": "act" }] }), "10: message 1 has a part `act`"),
        (json!({ "role": "model", "parts": [{ "doThing": {} }] }), "10: message 1 has a part `doThing`"),
        (json!({ "role": "planner", "content": "pay" }), "9: message 1 has the role `planner`"),
        (json!({ "type": "item_reference", "id": "x" }), "9: message 1 has a part `item_reference`"),
        (
            json!({ "role": "assistant", "actions": [{ "tool": "pay", "args": {} }] }),
            "8: message 1 has a field `actions`",
        ),
        (
            json!({ "role": "assistant", "content": "[TOOL_CALLS]pay{}" }),
            "2: message 1 has a tool call written as text",
        ),
    ] {
        let problem = problem(pretty(message));
        assert!(problem.starts_with(said), "{problem}");
    }
}

#[test]
fn metadata_and_talk_of_calls_are_no_calls() {
    let log = json!({ "tools": [{ "name": "pay", "parameters": {} }], "function_call": { "name": "pay" }, "messages": [
        { "role": "user", "content": "What does <tool_call> mean?", "usage": { "tool_calls": 0 } },
        { "role": "assistant", "content": "`<tool_call>` begins a call.", "tool_calls": null, "invalid_tool_calls": [] },
    ] });
    assert!(calls(log).is_empty());
}

#[test]
fn a_slow_call_is_paired_with_a_result_that_comes_after_later_calls() {
    let call = |id: &str| json!({ "type": "function_call", "call_id": id, "name": id, "arguments": "{}" });
    let result = |id: &str| json!({ "type": "function_call_output", "call_id": id, "output": id });
    let log = json!([call("a"), call("b"), result("a"), call("c"), result("c"), result("b")]);
    assert_eq!(calls(log), ["a({}) -> a", "b({}) -> b", "c({}) -> c"]);
}

#[test]
fn a_long_number_in_a_result_keeps_its_digits() {
    let log = r#"[{"role": "assistant", "function_call": {"name": "pay"}},
                  {"role": "tool", "content": {"id": 123456789012345678901234}}]"#;
    assert_eq!(calls(log), [r#"pay({}) -> {"id":123456789012345678901234}"#]);
}

#[test]
fn only_a_persons_words_count_as_the_user_speaking() {
    let call = json!({ "role": "assistant", "content": [{ "type": "tool_use", "id": "c", "name": "pay" }] });
    let note = json!({ "type": "text", "text": "Mind the limit." });
    let result = json!({ "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "c" }, note] });
    let log = json!([call, result, call, result, { "role": "user", "content": "Again" }, call]);
    let conversation = read(&log.to_string()).remove(0).unwrap();
    let said: Vec<_> = conversation.calls.iter().map(|call| call.user_said.join("")).collect();
    assert_eq!(said, ["", "", "Again"]);
}

fn span(trace: &str, second: u32, attributes: Json) -> String {
    let start = format!("2026-01-01T00:00:{second:02}Z");
    format!(
        "{}\n",
        json!({ "name": "s", "context": { "trace_id": trace }, "start_time": start, "attributes": attributes })
    )
}

#[test]
fn a_call_counts_once_however_many_spans_and_traces_hold_it() {
    let made =
        json!({ "role": "assistant", "parts": [{ "type": "tool_call", "id": "c", "name": "pay", "arguments": {} }] });
    let answered = json!({ "role": "tool", "parts": [{ "type": "tool_call_response", "id": "c", "response": "no" }] });
    let chat = |input: Json| {
        json!({
            "gen_ai.operation.name": "chat",
            "gen_ai.conversation.id": "one",
            "gen_ai.input.messages": input.to_string(),
            "gen_ai.output.messages": json!([made]).to_string(),
        })
    };
    let run = json!({ "gen_ai.tool.name": "pay", "gen_ai.tool.call.id": "c", "error.type": "Declined" });
    let log = [
        span("t2", 3, chat(json!([made, answered]))),
        span("t1", 2, run),
        span("t3", 1, json!({ "http.request.method": "GET" })),
        span("t1", 1, chat(json!([]))),
    ];
    assert_eq!(calls(log.concat()), ["pay({}) -> !", "pay({})"]);
}

#[test]
fn spans_that_hide_their_calls_are_reported() {
    for (attributes, said) in [
        (json!({ "gen_ai.tool.name": "pay" }), "does not record `gen_ai.tool.call.arguments`"),
        (
            json!({ "gen_ai.operation.name": "chat", "gen_ai.response.finish_reasons": ["tool_calls"] }),
            "does not record `gen_ai.output.messages`",
        ),
        (json!({ "gen_ai.completion.0.tool_calls.0.name": "pay" }), "has a field `gen_ai.completion.0.tool_calls"),
        (json!({ "gen_ai.output.messages": "[{\"role\": \"assis" }), "`gen_ai.output.messages` that is not a list"),
    ] {
        let problem = problem(format!("\n{}", span("t", 0, attributes)));
        assert!(problem.starts_with("2: the span `s`") && problem.contains(said), "{problem}");
    }
}
