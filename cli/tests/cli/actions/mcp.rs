//! `via mcp` over HTTP, against servers that fail in ways that the SDKs cannot be made to.

use serde_json::{Value as Json, json};

use super::mock::{self, Mock, Request, Response};
use super::{LONG, Verdict, copying, paying, run, verdict};
use crate::project::Project;
use crate::server::{Server, model_picks, model_says};

const TOOL: &str = "mcp s \"tool\"";

fn message(request: &Request) -> Json {
    // A long number is beyond a float, and no test reads it here.
    serde_json::from_str(&request.body).unwrap_or_default()
}

fn envelope(request: &Request, key: &str, value: impl ToString) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{},"{key}":{}}}"#, message(request)["id"], value.to_string())
}

fn result(request: &Request, result: impl ToString) -> Response {
    mock::json(envelope(request, "result", result))
}

fn error(request: &Request, code: i64) -> Response {
    mock::json(envelope(request, "error", json!({ "code": code, "message": "no" })))
}

fn text(words: &str, is_error: bool) -> Json {
    json!({ "content": [{ "type": "text", "text": words }], "isError": is_error })
}

fn events(stream: String) -> Response {
    mock::bytes("text/event-stream", stream)
}

fn tools(request: &Request) -> Response {
    let schema = json!({ "type": "object", "additionalProperties": true,
                         "properties": { "city": { "type": "string", "x-mcp-header": "City" } } });
    result(request, json!({ "tools": [{ "name": "tool", "inputSchema": schema }] }))
}

/// A server of revision 2025-11-25, in which `call` answers each call and each GET.
fn with_sessions(mut call: impl FnMut(&Request) -> Response + Send + 'static) -> Mock {
    let mut sessions = 0;
    Mock::new(move |request| match message(request)["method"].as_str().unwrap_or(&request.method) {
        "initialize" => {
            sessions += 1;
            let about = json!({ "name": "s", "version": "1" });
            let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": about });
            result(request, hello).with("mcp-session-id", &sessions.to_string())
        }
        _ if request.header("mcp-session-id").is_empty() => mock::status(400),
        "tools/list" => tools(request),
        "tools/call" | "GET" => call(request),
        _ => mock::status(202),
    })
}

/// A server of revision 2026-07-28 alone.
fn stateless(mut call: impl FnMut(&Request) -> Response + Send + 'static) -> Mock {
    Mock::new(move |request| match request.header("mcp-method") {
        "server/discover" => result(
            request,
            json!({ "resultType": "complete", "supportedVersions": ["2026-07-28"], "capabilities": { "tools": {} },
                    "ttlMs": 0, "cacheScope": "private" }),
        ),
        "tools/list" => tools(request),
        "tools/call" => call(request),
        _ => error(request, -32020).status(400),
    })
}

/// What became of a write, and how often the server was sent it.
fn pay(server: &Mock) -> (Verdict, usize) {
    let verdict = verdict(paying(TOOL).write("belay.toml", server.as_server("")));
    (verdict, server.requests_with("tools/call").len())
}

#[test]
fn only_a_refusal_before_any_work_proves_that_a_write_did_not_happen() {
    let refusals = [-32700, -32600, -32601, -32602, -32021, -32022].map(|code| (code, Verdict::DidNot));
    let others =
        [-32603, -32000, -32001, -32002, -32019, -32023, -32042, 0, 1, 500].map(|code| (code, Verdict::Unknown));
    for (code, expected) in refusals.into_iter().chain(others) {
        assert_eq!(pay(&with_sessions(move |request| error(request, code))), (expected, 1), "{code}");
        assert_eq!(pay(&stateless(move |request| error(request, code).status(400))), (expected, 1), "{code} in a 400");
    }
}

#[test]
fn a_status_proves_what_it_would_for_any_request() {
    let refusals = [400, 401, 403, 413, 429].map(|status| (status, Verdict::DidNot));
    let others = [200, 202, 303, 408, 409, 500, 502, 504].map(|status| (status, Verdict::Unknown));
    for (status, expected) in refusals.into_iter().chain(others) {
        assert_eq!(pay(&with_sessions(move |_| mock::status(status))), (expected, 1), "{status}");
    }
    assert_eq!(pay(&with_sessions(|request| error(request, -32602).status(500))), (Verdict::Unknown, 1));
}

#[test]
fn a_tool_is_believed_when_it_says_that_it_failed_and_an_sdk_that_speaks_for_it_is_not() {
    for (words, expected) in [
        ("The card was declined", Verdict::DidNot),
        ("Error executing tool tool: the card was declined", Verdict::DidNot),
        ("MCP error -32602: Input validation error", Verdict::DidNot),
        ("Error executing tool tool", Verdict::Unknown),
        ("MCP error -32001: Request timed out", Verdict::Unknown),
        ("MCP error -32602: Output validation error: no structured content", Verdict::Unknown),
    ] {
        assert_eq!(pay(&with_sessions(move |request| result(request, text(words, true)))), (expected, 1), "{words}");
    }
}

#[test]
fn a_write_to_an_expired_session_is_made_in_a_new_one() {
    let restarted = with_sessions(|request| match request.header("mcp-session-id") {
        "1" => mock::status(404),
        _ => result(request, text("paid", false)),
    });
    assert_eq!(pay(&restarted), (Verdict::Happened, 2));
    assert_eq!(pay(&with_sessions(|_| mock::status(404))), (Verdict::DidNot, 2));
}

#[test]
fn a_session_outlasts_a_refusal_and_a_rate_limit() {
    let mut calls = 0;
    let server = with_sessions(move |request| {
        calls += 1;
        match calls {
            1 => mock::status(429),
            2 => error(request, -32602),
            _ => result(request, text("1", false)),
        }
    });
    let project = Project::with_action("", &format!("effect read; via {TOOL}; fallback again"));
    let again = format!("action again() {{ effect read; via {TOOL}; provides got = result }}");
    project.write("a.agent", project.read("a.agent").replace("\n}\n}", &format!("\n}}\n{again}\n}}")));
    run(project.write("belay.toml", server.as_server("")), "", 0);
    let sessions =
        Vec::from_iter(server.requests_with("tools/call").iter().map(|call| call.header("mcp-session-id").to_owned()));
    assert_eq!(sessions, ["1"; 3]);
}

#[test]
fn a_token_with_too_few_scopes_is_told_which_to_add() {
    let challenge = r#"Bearer error="insufficient_scope", scope="refunds:write""#;
    let server = stateless(move |_| mock::status(403).with("www-authenticate", challenge));
    paying(TOOL).write("belay.toml", server.as_server("")).belay("run a.agent").exits(1).says("scopes `refunds:write`");
}

#[test]
fn a_stream_that_breaks_off_is_resumed_and_its_write_is_never_sent_again() {
    for (has_expired, expected) in [(false, Verdict::Happened), (true, Verdict::Unknown)] {
        let mut answer = String::new();
        let server = with_sessions(move |request| match (request.method.as_str(), request.header("last-event-id")) {
            ("POST", _) => {
                answer = envelope(request, "result", text("paid", false));
                events("id: 7\nretry: 10\ndata:\n\n".into())
            }
            ("GET", "7") if !has_expired => events(format!("data: {answer}\n\n")),
            _ => mock::status(404),
        });
        assert_eq!(pay(&server), (expected, 1));
    }
    assert_eq!(pay(&with_sessions(|_| events(": working\n\n".into()))), (Verdict::Unknown, 1));
    assert_eq!(pay(&stateless(|_| events(": working\n\n".into()))), (Verdict::Unknown, 1));
}

#[test]
fn a_call_that_the_server_has_begun_is_continued_and_no_later_refusal_undoes_it() {
    for (is_refused, expected) in [(false, Verdict::Happened), (true, Verdict::Unknown)] {
        let server = stateless(move |request| match message(request)["params"]["requestState"].as_str() {
            None => result(request, json!({ "resultType": "input_required", "requestState": "half" })),
            Some("half") if !is_refused => result(request, text("paid", false)),
            Some(_) => error(request, -32020).status(400),
        });
        assert_eq!(pay(&server), (expected, 2));
    }
}

#[test]
fn a_stateless_call_carries_its_revision_and_the_headers_that_its_tool_asks_for() {
    let server = stateless(|request| result(request, text("ok", false)));
    let project = Project::with_action("city: string = text", &format!("effect read; via {TOOL}"));
    run(project.write("belay.toml", server.as_server("")), "上海", 0);
    let call = &server.requests_with("tools/call")[0];
    assert_eq!(message(call)["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"], "2026-07-28");
    assert_eq!([call.header("mcp-name"), call.header("mcp-param-city")], ["tool", "=?base64?5LiK5rW3?="]);
}

#[test]
fn every_kind_of_content_reaches_the_result() {
    let link = json!({ "type": "resource_link", "uri": "shop://terms", "name": "terms" });
    let resource = |fields: Json| json!({ "type": "resource", "resource": fields });
    for (content, expected) in [
        (
            json!([resource(json!({ "uri": "a:", "text": "30 days\r\n" })), link]),
            json!("30 days\r\n\n[terms](shop://terms)"),
        ),
        (
            json!([resource(json!({ "uri": "a:", "mimeType": "text/csv; charset=gbk", "blob": "tqm1pQ==" }))]),
            json!("订单"),
        ),
        (
            json!([{ "type": "image", "mimeType": "image/png", "data": "iVBORw0KGgo=" }]),
            json!("[tool: image/png, 8 bytes]"),
        ),
        (
            json!([{ "type": "audio", "mimeType": "audio/wav", "data": "UklGRg==" }]),
            json!("[tool: audio/wav, 4 bytes, which Belay cannot read]"),
        ),
        (json!([{ "type": "text", "text": "{\"id\": 7}" }, link]), json!({ "id": 7 })),
    ] {
        let server = with_sessions(move |request| result(request, json!({ "content": content })));
        let project = Project::with_action("", &format!("effect read; via {TOOL}"));
        assert_eq!(run(project.write("belay.toml", server.as_server("")), "", 0)["output"]["got"], expected);
    }
}

#[test]
fn long_numbers_come_and_go_with_every_digit() {
    for is_streamed in [false, true] {
        let server = stateless(move |request| {
            let answer = envelope(request, "result", format!(r#"{{"content":[],"structuredContent":{LONG}}}"#));
            if is_streamed { events(format!("data: {answer}\n\n")) } else { mock::json(answer) }
        });
        copying("json", TOOL, TOOL).write("belay.toml", server.as_server("")).belay("run a.agent").exits(0);
        assert_eq!(server.requests_with(&format!("{{\"body\":{LONG}}}")).len(), 1);
    }
}

#[test]
fn an_image_in_a_result_is_shown_to_the_model() {
    let image = json!({ "type": "image", "mimeType": "image/png", "data": "iVBORw0KGgo=" });
    let server = stateless(move |request| result(request, json!({ "content": [image] })));
    let model = Server::new([model_picks("chart", json!({})), model_says("It is empty.")]);
    let project = Project::new();
    project
        .write("a.agent", format!("belay 1\nagent a {{\n/// Draws.\naction chart() {{ effect read; via {TOOL} }}\n}}"));
    project.write("belay.toml", server.as_server("") + &model.as_model("openai"));
    project.belay("run a.agent --message Draw").says("It is empty.");
    assert!(model.received()[1].body.to_string().contains("data:image/png;base64,iVBORw0KGgo="));
}

/// JSON as Belay writes it: fields in order, and no zero at the end of a fraction.
fn random_json(random: &mut fastrand::Rng, depth: u32) -> String {
    let digits =
        |random: &mut fastrand::Rng| String::from_iter((0..random.usize(1..40)).map(|_| random.char('1'..='9')));
    let pieces = ["\r\n", "\r", "\n", "峰", "\"", "\\", "\u{2028}", " ", "data: ", "structuredContent"];
    match random.u32(0..if depth == 0 { 3 } else { 5 }) {
        0 => digits(random),
        1 => format!("-{}.{}", digits(random), digits(random)),
        2 => json!(String::from_iter((0..4).map(|_| pieces[random.usize(..pieces.len())]))).to_string(),
        3 => format!("[{},{}]", random_json(random, depth - 1), random_json(random, depth - 1)),
        _ => format!(r#"{{"$ref":{},"result":{}}}"#, random_json(random, depth - 1), random_json(random, depth - 1)),
    }
}

#[test]
fn random_results_are_sent_on_byte_for_byte() {
    let mut random = fastrand::Rng::with_seed(15);
    let values = format!("[{}]", Vec::from_iter((0..500).map(|_| random_json(&mut random, 3))).join(","));
    let content = format!(r#"{{"structuredContent":{values},"content":[]}}"#);
    let server = stateless(move |request| events(format!("data: {}\n\n", envelope(request, "result", &content))));
    copying("json", TOOL, TOOL).write("belay.toml", server.as_server("")).belay("run a.agent").exits(0);
    assert_eq!(server.requests_with(&format!("{{\"body\":{values}}}")).len(), 1);
}
