//! Real replies that pydantic-ai recorded, read by Belay and by each vendor's own library.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use belay_engine::model::{ModelReply, Stop};
use belay_ir::Value;
use belay_models::Error;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::rig::{Rig, question};
use crate::server::Response;

/// A line that `vendors/recorded.py` prints.
#[derive(Deserialize)]
struct Recording {
    place: String,
    protocol: String,
    status: u16,
    content_type: String,
    /// In base64.
    body: String,
    /// What the vendor's library made of it: `{"error": …}`, or else the fields of [`summary`].
    expected: Json,
}

fn summary(reply: &ModelReply) -> Json {
    let mut calls = Vec::new();
    for call in &reply.calls {
        let arguments = if call.arguments.is_empty() { "{}" } else { &call.arguments };
        calls.push(json!([call.name, serde_json::from_str(arguments).unwrap_or(json!(arguments))]));
    }
    json!({
        "whole": reply.stop == Stop::Complete,
        "text": reply.text,
        "calls": calls,
        "input": reply.prompt_tokens,
        "output": reply.tokens - reply.prompt_tokens,
    })
}

fn read(recording: &Recording) -> Result<ModelReply, Error> {
    let response = Response {
        status: recording.status,
        content_type: recording.content_type.clone(),
        chunks: vec![BASE64_STANDARD.decode(&recording.body).unwrap()],
        ..Response::default()
    };
    let profile = format!("protocol = \"{}\"\nmax_tokens = 1\nstream = true", recording.protocol);
    Rig::with_profile(&profile, [response]).ask(&question())
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Same,
    BothFail,
    /// Belay departs from the library on purpose, in this way.
    Excepted(&'static str),
    Differs(String),
}

fn compare(recording: &Recording) -> Outcome {
    let expected = &recording.expected;
    let reply = match (read(recording), expected["error"].as_str()) {
        (Ok(reply), None) => reply,
        (Err(error), None) => return Outcome::Differs(error.to_string()),
        (Ok(reply), Some(error)) if reply.stop == Stop::Complete => {
            return match error.contains("Expected list delta entry to have an `index`") {
                true => Outcome::Excepted("the library cannot join OpenRouter's annotations"),
                false => Outcome::Differs(format!("whole, but the library says {error}")),
            };
        }
        (_, Some(_)) => return Outcome::BothFail,
    };
    let mut outcome = Outcome::Same;
    let read = summary(&reply);
    for (field, theirs) in expected.as_object().unwrap() {
        let ours = &read[field];
        if Value::from_json(ours) == Value::from_json(theirs) {
            continue;
        }
        let Some(exception) = exception(recording, field, ours, theirs) else {
            return Outcome::Differs(format!("{field} is {:.200}, not {:.200}", ours.to_string(), theirs.to_string()));
        };
        outcome = Outcome::Excepted(exception);
    }
    outcome
}

fn exception(recording: &Recording, field: &str, ours: &Json, theirs: &Json) -> Option<&'static str> {
    match field {
        "text" => {
            let thought = theirs.as_str()?.trim_start().strip_prefix("<think>")?;
            let answer = thought.split_once("</think>").map_or("", |(_, answer)| answer.trim_start());
            (ours == answer).then_some("reasoning in <think> tags is taken out")
        }
        "output" => {
            let body: Json = serde_json::from_slice(&BASE64_STANDARD.decode(&recording.body).ok()?).ok()?;
            let total = ours.as_u64()? + recording.expected["input"].as_u64()?;
            (body["usage"]["total_tokens"] == total).then_some("thinking that only the total holds is counted")
        }
        "whole" => recording.place.starts_with("test_snowflake/").then_some("Snowflake gives no stop reason"),
        _ => None,
    }
}

#[test]
#[ignore = "needs the vendors' Python libraries, and PYDANTIC_AI set to a clone of pydantic/pydantic-ai"]
fn recorded_replies_give_the_calls_text_and_usage_that_the_vendors_libraries_read() {
    let clone = std::env::var("PYDANTIC_AI").expect("PYDANTIC_AI must name a clone of pydantic/pydantic-ai");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/vendors/recorded.py");
    let mut python = Command::new("python3").args(["-B", script, &clone]).stdout(Stdio::piped()).spawn().unwrap();
    let mut forms = BTreeMap::<_, u32>::new();
    let mut outcomes = BTreeMap::<_, Vec<String>>::new();
    let mut calls = 0;
    for line in BufReader::new(python.stdout.take().unwrap()).lines() {
        let recording: Recording = serde_json::from_str(&line.unwrap()).unwrap();
        let form = match recording.content_type.contains("event") {
            _ if recording.status != 200 => "error",
            true => "streamed",
            false => "whole",
        };
        *forms.entry((recording.protocol.clone(), form)).or_default() += 1;
        calls += recording.expected["calls"].as_array().map_or(0, Vec::len);
        let outcome = compare(&recording);
        if outcome == Outcome::BothFail && recording.status == 200 {
            println!("both fail inside a 200: {} {}", recording.place, recording.expected);
        }
        outcomes.entry(outcome).or_default().push(recording.place);
    }
    assert!(python.wait().unwrap().success());
    println!("{forms:?}, with {calls} calls");
    for (outcome, places) in &outcomes {
        println!("{}: {outcome:?}, such as {}", places.len(), places[0]);
    }
    assert_eq!(forms.len(), 15, "each protocol has whole replies, streams and errors");
    assert!(!outcomes.keys().any(|outcome| matches!(outcome, Outcome::Differs(_))));
}
