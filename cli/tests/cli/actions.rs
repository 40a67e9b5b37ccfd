//! Each `via` that leaves the process.

#[cfg(unix)]
mod commands;
mod http;
mod mcp;
mod mock;
mod oauth;
pub(crate) mod sdks;
#[cfg(unix)]
mod stdio;

use serde_json::{Value as Json, json};

use crate::project::Project;
use crate::server::{Response, Server};

const AWKWARD: &str = "../a b/?#&=$(x)\"峰";

/// More digits than a float holds, in an integer and in a decimal.
const LONG: &str = r#"{"amount":12345678901234567.89,"id":123456789012345678901234567890123456789}"#;
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

/// What a run made of an irreversible write.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Happened,
    DidNot,
    /// A person is asked.
    Unknown,
}

fn paying(via: &str) -> Project {
    Project::with_action("", &format!("effect irreversible; retry 0; via {via}"))
}

#[track_caller]
fn verdict(project: &Project) -> Verdict {
    let report = project.belay("run a.agent --format json").json();
    match report["status"].as_str().unwrap() {
        "finished" => Verdict::Happened,
        "waiting" if report["waiting"]["kind"] == "outcome" => Verdict::Unknown,
        "interrupted" => Verdict::DidNot,
        _ => panic!("{report}"),
    }
}

/// An agent that reads a value of some type by one `via`, and passes it to another as `body`.
fn copying(kind: &str, from: &str, to: &str) -> Project {
    let project = Project::new();
    let read = format!("action read() -> {kind} {{ effect read; via {from}; provides got = result }}");
    let save = format!("action save(body: {kind} = got) {{ effect write; via {to}; provides saved = true }}");
    let head = format!("fact got: {kind}\nfact saved: bool\ngoal \"g\" {{ done: saved }}");
    project.write("a.agent", format!("belay 1\nagent a {{\n{head}\n{read}\n{save}\n}}"));
    project
}

fn run(project: &Project, text: &str, code: i32) -> Json {
    project.belay_with(&["run", "a.agent", "--input", &format!("text={text}"), "--format", "json"]).exits(code).json()
}

#[track_caller]
fn assert_fails(project: &Project, text: &str, words: &str) {
    let report = run(project, text, 1);
    assert!(report["reason"].as_str().unwrap().contains(words), "{report}");
}

#[test]
fn a_secret_is_stored_in_none_of_its_forms() {
    let project = Project::with_action("", "effect read; via http s GET \"/\"");
    let echo = r#"{"ab/cd+ef": ["ab\/cd+ef", "\u0061b/cd+ef", "ab%2Fcd%2Bef", "collector-key"]}"#;
    let server = Server::new([Response::Send(200, echo.into())]);
    project.write("belay.toml", server.as_server("s"));
    let mut command = project.command(&["run", "a.agent", "--message", "It is ab/cd+ef"]);
    command.env("TEST_KEY", "ab/cd+ef").env("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Bearer%20collector-key");
    assert!(command.output().unwrap().status.success());
    let shown = project.json("show last", 0);
    assert_eq!(shown["output"]["got"], json!({ "[secret]": vec!["[secret]"; 4] }));
    assert!(shown.to_string().contains("It is [secret]") && !shown.to_string().contains("cd+ef"), "{shown}");
}

#[test]
fn a_missing_server_is_reported_before_the_run_starts() {
    Project::with_action("", "effect read; via http shop GET \"/\"")
        .belay("run a.agent")
        .exits(2)
        .says("add [servers.shop]");
}

#[test]
fn a_file_is_read_as_it_was_saved_and_only_under_the_agents_folder() {
    let project = Project::with_action("name: string = text", "effect read; via file \"data/{args.name}\"");
    let utf16: Vec<u8> = "\u{feff}{\"a\": \"峰\"}\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    project
        .write("data/one.json", utf16)
        .write("data/two.toml", "\u{feff}a = \"峰\"\r\n")
        .write("data/bad.json", "{\n\"a\": }");
    for name in ["one.json", "two.toml"] {
        assert_eq!(run(&project, name, 0)["output"]["got"], json!({ "a": "峰" }));
    }
    assert_fails(&project, "bad.json", "data/bad.json is not valid JSON: expected value at line 2");
    assert!(run(&project, "../a.agent", 1)["facts"]["got"].is_null());
    #[cfg(unix)]
    {
        let outside = Project::new();
        std::os::unix::fs::symlink(outside.write("secret", "1").path("secret"), project.path("data/link")).unwrap();
        assert_fails(&project, "link", "outside the agent's folder");
    }
}

#[test]
fn a_file_is_passed_on_with_its_line_endings_and_digits() {
    let toml = "amount = 12_345_678_901_234_567.89\nid = +123456789012345678901234567890123456789";
    for (kind, name, content, sent) in [
        ("string", "a.csv", "a,b\r\n1,2\r3\n", r#""a,b\r\n1,2\r3\n""#),
        ("json", "a.json", LONG, LONG),
        ("json", "a.toml", toml, LONG),
    ] {
        let shop = mock::Mock::new(|_| mock::json("{}"));
        let project = copying(kind, &format!("file \"{name}\""), "http s POST \"/\"");
        project.write(name, content).write("belay.toml", shop.as_server("")).belay("run a.agent").exits(0);
        assert_eq!(shop.requests()[0].body, format!("{{\"body\":{sent}}}"));
    }
}

#[test]
fn a_header_is_a_secret_only_if_it_is_a_credential() {
    let shop = mock::Mock::new(|request| {
        mock::json(json!([request.header("x-stage"), request.header("x-api-key"), request.header("x-client")]))
    });
    let headers = r#"headers = { X-Client = "the-till" }
                     headers_env = { X-Stage = "STAGE", X-Api-Key = "SHOP" }"#;
    let project = Project::with_action("", "effect read; via http s GET \"/\"");
    let mut command = project.write("belay.toml", shop.as_server(headers)).command(&["run", "a.agent"]);
    assert!(command.env("STAGE", "production").env("SHOP", "opensesame").output().unwrap().status.success());
    assert_eq!(project.json("show last", 0)["output"]["got"], json!(["production", "[secret]", "the-till"]));
}

#[test]
fn keys_that_cannot_work_together_are_refused_with_their_place() {
    let url = "url = \"http://127.0.0.1:1\"";
    for (keys, said) in [
        (format!("{url}\nenv = [\"A\"]"), "belay.toml:1:1: the server `s` has `env`, which is only for"),
        (format!("{url}\ntoken_env = \"A\"\noauth = {{}}"), "both `oauth` and a fixed token"),
        (format!("{url}\noauth.client_secret_env = \"A\""), "needs `client_id`"),
        (format!("{url}\noauth.client_secret = \"opensesame\""), "secrets are never written here"),
        (format!("{url}\nheaders.Authorization = \"opensesame\""), "under `headers_env`"),
        (format!("{url}\nprotocol = \"2\""), "no revision of MCP"),
        ("command = [\"x\"]\nenv = { A = \"opensesame\" }".into(), "list the variables by name"),
        ("command = [\"x\"]\nenv = [\"NOT_SET\"]".into(), "NOT_SET is not set"),
    ] {
        let project = Project::with_action("", "effect read; via mcp s \"tool\"");
        let ran = project.write("belay.toml", format!("[servers.s]\n{keys}")).belay("run a.agent").exits(2).says(said);
        assert!(!ran.err.contains("opensesame"), "{ran:?}");
    }
}
