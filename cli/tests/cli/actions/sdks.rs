//! Belay as a client of the official SDKs, and of the reference server.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::json;

use super::oauth::{belay, log_in};
use super::{AWKWARD, Verdict, paying, run, verdict};
use crate::project::{Project, Running, repository};

pub(crate) const REVISIONS: [&str; 2] = ["2025-11-25", "2026-07-28"];

/// A script of `cli/tests/mcp` that listens on loopback until it is dropped.
pub(crate) struct Listening {
    pub(crate) url: String,
    _process: Running,
}

/// The words that run a script of `cli/tests/mcp`. Node finds the SDK by `NODE_PATH`.
pub(crate) fn script(name: &str) -> [String; 2] {
    let program = if name.ends_with(".py") { "python3" } else { "node" };
    [program.into(), repository().join("cli/tests/mcp").join(name).display().to_string()]
}

pub(crate) fn listen(name: &str, args: &[&str]) -> Listening {
    let [program, file] = script(name);
    let mut process = Running(Command::new(program).arg(file).args(args).stdout(Stdio::piped()).spawn().unwrap());
    let mut url = String::new();
    BufReader::new(process.0.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
    assert!(url.starts_with("http://127.0.0.1:"), "{name} did not start");
    Listening { url: url.trim().into(), _process: process }
}

/// Follows redirects, as a browser does.
fn visit(address: &str) {
    let fetch = "import sys, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(sys.argv[1]).read()";
    assert!(Command::new("python3").args(["-c", fetch, address]).status().unwrap().success());
}

fn looking_up() -> Project {
    Project::with_action("city: string = text", "effect read; via mcp s \"look_up\"")
}

/// The tool says which revision it was called at.
#[track_caller]
fn assert_speaks(project: &Project, settings: &str, revision: &str) {
    project.write("belay.toml", settings);
    let report = belay(project, "run a.agent --input text=上海 --format json").exits(0).json();
    assert_eq!(report["output"]["got"], json!({ "city": "上海", "revision": revision }), "{settings}");
}

fn assert_works_as_a_server(name: &str) {
    let on_stdio = format!("[servers.s]\ncommand = {}\n", json!(script(name)));
    let on_stdio = if name.ends_with(".py") { on_stdio } else { on_stdio + "env = [\"NODE_PATH\"]\n" };
    assert_speaks(&looking_up(), &on_stdio, REVISIONS[0]);
    assert_speaks(&looking_up(), &format!("{on_stdio}protocol = \"{}\"", REVISIONS[1]), REVISIONS[1]);

    let issuer = listen("issuer.py", &[]);
    let server = listen(name, &[&issuer.url]);
    let on_http = format!("[servers.s]\nurl = \"{}\"\n", server.url);
    let client =
        format!("oauth = {{ client_id = \"till\", client_secret_env = \"TEST_KEY\", issuer = \"{}\" }}", issuer.url);
    let person = looking_up();
    belay(person.write("belay.toml", &on_http), "run a.agent").exits(1).says("run `belay login s`");
    log_in(&person, visit).exits(0);
    // Left to itself, Belay picks the newer.
    for (pin, revision) in [(format!("protocol = \"{}\"\n", REVISIONS[0]), REVISIONS[0]), (String::new(), REVISIONS[1])]
    {
        assert_speaks(&looking_up(), &format!("{on_http}{pin}{client}"), revision);
        assert_speaks(&person, &format!("{on_http}{pin}"), revision);
        visit(&format!("{}/revoke-access-tokens", issuer.url));
        assert_speaks(&person, &format!("{on_http}{pin}"), revision);

        for (tool, expected) in [("decline", Verdict::DidNot), ("pay_and_crash", Verdict::Unknown)] {
            let project = paying(&format!("mcp s \"{tool}\""));
            assert_eq!(verdict(project.write("belay.toml", format!("{on_http}{pin}{client}"))), expected, "{tool}");
        }
    }
}

#[test]
#[ignore = "needs Python's mcp"]
fn the_python_sdk_works_as_a_server_at_both_revisions_with_oauth() {
    assert_works_as_a_server("server.py");
}

#[test]
#[ignore = "needs Python's mcp and Node's @modelcontextprotocol/server"]
fn the_typescript_sdk_works_as_a_server_at_both_revisions_with_oauth() {
    assert_works_as_a_server("server.cjs");
}

#[test]
#[ignore = "needs mcp-server-everything"]
fn the_reference_server_works_over_stdio_and_http() {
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
