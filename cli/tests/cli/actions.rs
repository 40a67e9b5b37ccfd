//! Each `via` that leaves the process.

use serde_json::{Value as Json, json};

use crate::project::{Project, Running};
use crate::server::{Response, Server, sends};

const AWKWARD: &str = "../a b/?#&=$(x)\"峰";

fn run(project: &Project, text: &str, code: i32) -> Json {
    project.belay_with(&["run", "a.agent", "--input", &format!("text={text}"), "--format", "json"]).exits(code).json()
}

#[track_caller]
fn assert_fails(project: &Project, text: &str, words: &str) {
    let report = run(project, text, 1);
    assert!(report["reason"].as_str().unwrap().contains(words), "{report}");
}

#[test]
fn http_values_stay_in_their_place() {
    let encoded = "..%2Fa%20b%2F%3F%23%26%3D%24%28x%29%22%E5%B3%B0";
    for (method, query, body) in
        [("GET", format!("?q={encoded}"), json!(null)), ("POST", String::new(), json!({ "q": AWKWARD }))]
    {
        let project = Project::with_action(
            "id: string = text, q: string = text",
            &format!("effect read; via http s {method} \"/items/{{args.id}}\""),
        );
        let server = Server::new([sends(json!("echo sk-very-secret"))]);
        assert_eq!(
            run(project.write("belay.toml", server.as_server("s")), AWKWARD, 0)["output"]["got"],
            "echo [secret]"
        );
        let request = server.requests.recv().unwrap();
        assert!(request.head.starts_with(&format!("{method} /items/{encoded}{query} HTTP")), "{}", request.head);
        assert!(
            request.head.contains("idempotency-key: ") && request.head.contains("authorization: Bearer sk-very-secret")
        );
        assert_eq!(request.body, body);
        assert_fails(&project, "..", "cannot be part of a URL path");
    }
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
fn a_server_that_hangs_dies_or_floods_ends_only_the_call() {
    for (response, words) in [
        (Response::Hang, "no reply within 500ms"),
        (Response::Close, "unavailable"),
        (Response::Send(200, "1".repeat(9 << 20)), "8 MiB"),
    ] {
        let timeout = if matches!(response, Response::Hang) { "500ms" } else { "30s" };
        let project =
            Project::with_action("", &format!("effect read; via http s GET \"/\"; retry 0; timeout {timeout}"));
        let server = Server::new([response, sends(json!(1))]);
        project.write("belay.toml", server.as_server("s")).belay("run a.agent").says(words);
    }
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

#[cfg(unix)]
#[test]
fn a_command_gets_its_arguments_as_data_and_none_of_the_secrets() {
    assert_eq!(
        run(&Project::with_action("q: string = text", "effect read; via command [\"cat\"]"), AWKWARD, 0)["output"]["got"],
        json!({ "q": AWKWARD })
    );
    let echo = Project::with_action("q: string = text", "effect read; via command [\"echo\", \"{args.q}\"]");
    assert_eq!(run(&echo, AWKWARD, 0)["output"]["got"], AWKWARD);
    assert_fails(&echo, "--help", "option");
    let env = Project::with_action("", "effect read; via command [\"sh\", \"-c\", \"echo key:$TEST_KEY\"]");
    assert_eq!(run(env.write("belay.toml", Server::new([]).as_server("s")), "", 0)["output"]["got"], "key:");
}

#[cfg(unix)]
#[test]
fn a_command_that_fails_or_hangs_ends_only_the_call() {
    for (words, said) in [
        ("\"sh\", \"-c\", \"echo why >&2; exit 3\"", "exit status 3: why"),
        ("\"sleep\", \"60\"", "no reply within 2s"),
        ("\"no-such-program\"", "cannot start"),
    ] {
        Project::with_action("", &format!("effect read; via command [{words}]; retry 0; timeout 2s"))
            .belay("run a.agent")
            .exits(1)
            .says(said);
    }
}

#[cfg(unix)]
#[test]
fn an_mcp_server_that_dies_or_never_answers_ends_only_the_call() {
    for (command, said) in
        [("\"sh\", \"-c\", \"echo no config >&2\"", "no config"), ("\"sleep\", \"60\"", "no reply within 1s")]
    {
        let project = Project::with_action("", "effect read; via mcp m \"tool\"; retry 0; timeout 1s");
        project
            .write("belay.toml", format!("[servers.m]\ncommand = [{command}]"))
            .belay("run a.agent")
            .exits(1)
            .says(said);
    }
}

#[test]
#[ignore = "needs mcp-server-everything"]
fn mcp_works_over_stdio_and_http() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    // The server has no setting for its address, so Node is made to listen on loopback.
    let loopback = Project::new();
    loopback.write("only.cjs", "const p = require('net').Server.prototype, listen = p.listen;\np.listen = function (port, done) { return listen.call(this, port, '127.0.0.1', done); };");
    let mut command = std::process::Command::new("mcp-server-everything");
    command
        .arg("streamableHttp")
        .env("PORT", port.to_string())
        .env("NODE_OPTIONS", format!("--require {}", loopback.path("only.cjs").display()));
    let mut server = Running(command.stdout(std::process::Stdio::null()).spawn().unwrap());
    while std::net::TcpStream::connect(("127.0.0.1", port)).is_err() {
        assert!(server.0.try_wait().unwrap().is_none(), "the server did not start");
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    for place in ["command = [\"mcp-server-everything\"]".into(), format!("url = \"http://127.0.0.1:{port}/mcp\"")] {
        let project = Project::with_action("message: string = text", "effect read; via mcp m \"echo\"");
        assert_eq!(
            run(project.write("belay.toml", format!("[servers.m]\n{place}")), AWKWARD, 0)["output"]["got"],
            format!("Echo: {AWKWARD}")
        );
        project.write("a.agent", project.read("a.agent").replace("\"echo\"", "\"no-such-tool\""));
        project.belay("run a.agent").exits(2).says("the server has no such tool");
    }
}
