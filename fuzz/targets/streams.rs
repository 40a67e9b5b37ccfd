//! Whatever a model's server sends gives a reply or an error, and the same one however it is cut into pieces.
//!
//! The first byte picks the protocol and the form, and the rest is the body. The server is this program's own.

#![no_main]

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::{LazyLock, Mutex};

use aws_smithy_types::event_stream::{Header, HeaderValue, Message as Frame};
use belay_engine::Secrets;
use belay_engine::model::{Message, ModelRequest, Tool, Wants};
use belay_ir::time::Duration;
use belay_models::{Error, Models};
use serde_json::json;

const PROTOCOLS: [&str; 5] = ["chat", "responses", "anthropic", "gemini", "converse"];
const FORMS: [&str; 3] = ["text/event-stream", "application/json", "application/vnd.amazon.eventstream"];

static RESPONSE: Mutex<Vec<u8>> = Mutex::new(Vec::new());
static EXECUTOR: LazyLock<tokio::runtime::Runtime> =
    LazyLock::new(|| tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap());
static MODELS: LazyLock<Models> = LazyLock::new(|| {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            let _ = connection.read(&mut [0; 1 << 16]);
            let _ = connection.write_all(&RESPONSE.lock().unwrap());
            let _ = std::io::copy(&mut connection, &mut std::io::sink());
        }
    });
    let profile = |protocol| serde_json::from_value(json!({ "name": "m", "base_url": url, "protocol": protocol }));
    Models::new(PROTOCOLS.into_iter().map(|protocol| (protocol.into(), profile(protocol).unwrap())).collect())
});

/// Each line is a kind of event, a space and a payload. A fuzzer would get nowhere with the checksums.
fn frames(body: &[u8]) -> Vec<u8> {
    let mut all = Vec::new();
    for (kind, payload) in String::from_utf8_lossy(body).lines().filter_map(|line| line.split_once(' ')) {
        let header = |name: &'static str, value: &str| Header::new(name, HeaderValue::String(value.to_owned().into()));
        let class = if kind.ends_with("Exception") { "exception" } else { "event" };
        let headers = vec![header(":message-type", class), header(":event-type", kind)];
        aws_smithy_eventstream::frame::write_message_to(&Frame::new_from_parts(headers, payload.to_owned()), &mut all)
            .unwrap();
    }
    all
}

fn ask(protocol: &str, form: &str, body: &[u8], piece: usize) -> Option<(String, Vec<(String, String)>)> {
    let mut response =
        format!("HTTP/1.1 200 OK\r\ncontent-type: {form}\r\ntransfer-encoding: chunked\r\n\r\n").into_bytes();
    for chunk in body.chunks(piece).chain([&[][..]]) {
        response.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
    }
    *RESPONSE.lock().unwrap() = response;
    let tools =
        vec![Tool { name: "search".into(), description: String::new(), parameters: json!({ "type": "object" }) }];
    let messages = vec![Message::User("Go".into()).into()];
    let request = ModelRequest { system: String::new(), messages, wants: Wants::Call { tools, or_text: true } };
    let outcome = EXECUTOR.block_on(MODELS.ask(protocol, &request, Duration::seconds(15), &Secrets::default()));
    assert!(
        !matches!(outcome, Err(Error::Timeout(_) | Error::Unreachable { .. } | Error::Unsendable(_))),
        "{outcome:?}"
    );
    let reply = outcome.ok()?;
    Some((reply.text, reply.calls.into_iter().map(|call| (call.name, call.arguments)).collect()))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, body)) = bytes.split_first() else { return };
    let (protocol, form) = (PROTOCOLS[usize::from(choice) % 5], FORMS[usize::from(choice) / 5 % 3]);
    let body = if form == FORMS[2] { frames(body) } else { body.to_vec() };
    assert_eq!(ask(protocol, form, &body, usize::MAX), ask(protocol, form, &body, 1 + body.len() / 7));
});
