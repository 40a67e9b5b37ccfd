//! `belay mcp`, by hand and through the official SDKs.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::json;

use super::auth::with_tokens;
use super::served::{Reply, Served};
use crate::actions::sdks::{REVISIONS, listen, script};
use crate::project::{Project, Running};

fn shop() -> Project {
    let project = Project::example("support");
    let source = project.read("support.agent");
    let source = source.replace("via http shop GET \"/customers\"", "via eval { id: \"C\", orders: [\"A\"] }");
    let source = source.replace(
        "via http shop GET \"/orders/{args.id}\"",
        "via eval { id: args.id, status: \"delivered\", paid: 900 }",
    );
    let refund = "via command [\"sh\", \"-c\", \"cat >> paid; echo '{{\\\"id\\\": \\\"R\\\"}}'\"]";
    project
        .write("support.agent", source.replace("via http shop POST \"/orders/{args.order_id}/refunds\"", refund))
        .write("belay.toml", "");
    project
}

/// The client script drives the shop to one refund, on stdio and over HTTP behind OAuth.
fn assert_works_as_a_client(name: &str) {
    let [old, new] = REVISIONS;
    let issuer = listen("issuer.py", &[]);
    let auth = format!("[auth.jwt]\nissuer = \"{0}\"\njwks = \"{0}/jwks\"\naudience = \"belay\"", issuer.url);
    for (mode, path, revision) in [
        ("legacy", None, old),
        ("auto", None, new),
        (new, None, new),
        ("legacy", Some("/mcp"), old),
        ("auto", Some("/mcp"), old),
        (new, Some("/mcp/NAME"), new),
    ] {
        let project = shop();
        let [program, file] = script(name);
        let mut client = Command::new(program);
        client.args([&file, mode, env!("CARGO_BIN_EXE_belay")]).current_dir(project.path(""));
        let _served = path.map(|path| {
            let command =
                project.write("belay.toml", &auth).command(&["mcp", "support.agent", "--listen", "127.0.0.1:0"]);
            let served = Served::spawn(command);
            client.arg(format!("http://{}{path}", served.address)).arg(&issuer.url);
            served
        });
        let ran = client.output().unwrap();
        assert!(ran.status.success(), "{mode} at {path:?}: {}", String::from_utf8_lossy(&ran.stderr));
        assert_eq!(String::from_utf8_lossy(&ran.stdout).trim(), revision, "{mode} at {path:?}");
        assert_eq!(project.read("paid"), "{\"amount\":40,\"order_id\":\"A\"}\n");
        project.belay("replay last").exits(0);
    }
}

#[test]
#[ignore = "needs Python's mcp"]
fn the_python_sdk_works_as_a_client_at_both_revisions_with_oauth() {
    assert_works_as_a_client("client.py");
}

#[test]
#[ignore = "needs Python's mcp and Node's @modelcontextprotocol/client"]
fn the_typescript_sdk_works_as_a_client_at_both_revisions_with_oauth() {
    assert_works_as_a_client("client.cjs");
}

/// An agent that may pay once, and keeps what it was asked to pay.
fn till() -> Project {
    let project = Project::new();
    let pay = r#"effect irreversible; requires called(pay) == 0; via command ["tee", "-a", "paid"]"#;
    project.write("a.agent", format!("belay 1\nagent a {{\n/// Pays.\naction pay(order: json) {{ {pay} }}\n}}"));
    project
}

/// A call of revision 2026-07-28.
fn payment(order: &str) -> String {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = format!(r#"{{"name":"pay","arguments":{{"order":{order}}},"_meta":{meta}}}"#);
    format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#)
}

fn pay(served: &Served, path: &str, order: &str) -> Reply {
    let headers = "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n\
                   MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: pay";
    served.with(headers).send("POST", path, payment(order).as_bytes())
}

#[test]
fn a_named_conversation_keeps_its_limits_across_replicas_and_is_its_principals_alone() {
    let project = till();
    let replicas = [(); 2].map(|()| with_tokens(&project, &["mcp", "a.agent"], "[serve]\nmax_runs = 1"));
    let is_paid = |replica: usize, who, path, order| {
        pay(&replicas[replica].by(who), path, order).body.contains("\"isError\":false")
    };
    assert!(is_paid(0, "ana", "/mcp/one", "1"));
    assert!(!is_paid(0, "ana", "/mcp/one", "2"));
    assert!(!is_paid(1, "ana", "/mcp/one", "3"));
    assert!(is_paid(1, "bo", "/mcp/one", "4"));
    assert!(is_paid(1, "ana", "/mcp/two", "5"));
    assert!(!is_paid(1, "ana", "/mcp/one", "6"));
    assert_eq!(project.read("paid"), "{\"order\":1}\n{\"order\":4}\n{\"order\":5}\n");
}

#[test]
fn replicas_that_are_sent_a_new_name_at_once_begin_one_run() {
    let project = till();
    let replicas = [(); 2].map(|()| with_tokens(&project, &["mcp", "a.agent"], ""));
    std::thread::scope(|scope| {
        for (order, replica) in replicas.iter().cycle().take(8).enumerate() {
            scope.spawn(move || pay(&replica.by("ana"), "/mcp/one", &order.to_string()));
        }
    });
    assert_eq!(project.read("paid").lines().count(), 1);
}

#[test]
fn a_client_that_starts_the_server_for_each_call_keeps_its_session_and_can_list_every_tool() {
    let project = till();
    let ask = |flags: &[&str], request: &str| {
        let mut command = project.command(&[&["mcp", "a.agent"], flags].concat());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        writeln!(server.stdin.as_mut().unwrap(), "{request}").unwrap();
        let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
        let reply = lines.find(|line| line.contains("\"id\":1")).unwrap();
        server.wait().unwrap();
        reply
    };
    for (key, order) in [("one", "1"), ("one", "2"), ("two", "3")] {
        ask(&["--session", key], &payment(order));
    }
    assert_eq!(project.read("paid"), "{\"order\":1}\n{\"order\":3}\n");
    let list = payment("0").replace("tools/call", "tools/list");
    assert!(!ask(&["--session", "one"], &list).contains("Pays."));
    assert!(ask(&["--session", "one", "--all-tools"], &list).contains("Pays."));
}

#[test]
fn a_client_is_told_that_an_approver_changed_its_call() {
    let project = till();
    project.write("a.agent", project.read("a.agent").replace("agent a {", "agent a { policy \"p\""));
    project.write("p/p.rego", "package belay.call\nask contains \"each\" if true");
    let served = with_tokens(&project, &["mcp", "a.agent"], "").by("ana");
    assert!(pay(&served, "/mcp/one", "500").body.contains("needs approval"));
    project.belay("resume last --approve --arg order=40").exits(3);
    assert!(pay(&served, "/mcp/one", "500").body.contains("A person changed this call to pay(order: 40)"));
    assert_eq!(project.read("paid"), "{\"order\":40}\n");
}

#[test]
fn a_request_with_no_session_and_no_name_is_told_what_to_do() {
    let project = till();
    let served = with_tokens(&project, &["mcp", "a.agent"], "");
    let reply = pay(&served.by("ana"), "/mcp", "1");
    let error = &serde_json::from_str::<serde_json::Value>(&reply.body).unwrap()["error"];
    assert_eq!(reply.status, 400);
    assert_eq!(error["code"], -32022);
    assert!(error["message"].as_str().unwrap().contains("/mcp/chat-42"));
    assert!(!project.path("paid").exists());
}

#[test]
fn a_clients_long_number_is_passed_on_with_every_digit() {
    let long = "123456789012345678901234567890123456789.01";
    let project = till();
    let served = with_tokens(&project, &["mcp", "a.agent"], "");
    assert!(pay(&served.by("ana"), "/mcp/one", long).body.contains(long));

    let mut command = project.command(&["mcp", "a.agent"]);
    let mut belay = Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    writeln!(belay.0.stdin.as_mut().unwrap(), "{}", payment(long)).unwrap();
    let answer = BufReader::new(belay.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(answer.contains(long), "{answer}");
    assert_eq!(project.read("paid"), format!("{{\"order\":{long}}}\n").repeat(2));
}

#[test]
fn a_client_that_is_sent_for_a_token_keeps_its_connection() {
    let project = till();
    let served = with_tokens(&project, &["mcp", "a.agent"], "");
    let mut stream = std::net::TcpStream::connect(&served.address).unwrap();
    write!(stream, "POST /mcp HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\n").unwrap();
    // Python's HTTP clients send the body apart from the head.
    std::thread::sleep(std::time::Duration::from_millis(300));
    write!(stream, "{{}}GET /healthz HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n").unwrap();
    let answers = std::io::read_to_string(stream).unwrap();
    assert!(answers.starts_with("HTTP/1.1 401") && answers.contains("HTTP/1.1 200"), "{answers}");
}

#[test]
fn a_session_needs_a_credential_and_is_its_owners_alone() {
    let project = shop();
    let served = with_tokens(&project, &["mcp", "support.agent"], "[serve]\nmax_runs = 1");
    let served = served.with("Content-Type: application/json").with("Accept: application/json, text/event-stream");
    let hello =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
    let hello = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello });
    served.post("/mcp", hello.clone()).is(401);
    let head = served.by("ana").post("/mcp", hello.clone()).head;
    served.by("bo").post("/mcp", hello).is(503);
    let session = served.with(head.lines().find(|line| line.starts_with("mcp-session-id")).unwrap());
    let list = json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/list" });
    session.by("bo").post("/mcp", list.clone()).is(404);
    session.by("bo").send("DELETE", "/mcp", b"").is(404);
    session.by("ana").post("/mcp", json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).is(202);
    assert!(session.by("ana").post("/mcp", list).body.contains("find_customer"));
}
