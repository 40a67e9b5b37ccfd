//! `belay mcp` through the official SDK, and the LangGraph example.

use serde_json::json;

use super::auth::with_tokens;
use super::served::Served;
use crate::project::{Project, python};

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

#[test]
#[ignore = "needs Python's mcp"]
fn the_sdk_lists_and_calls_tools_and_sees_a_denial() {
    let (belay, stdio, http) = (env!("CARGO_BIN_EXE_belay"), shop(), shop());
    python(&stdio, "cli/tests/mcp_client.py", &[belay]);
    let served = Served::spawn(http.command(&["mcp", "support.agent", "--listen", "127.0.0.1:0"]));
    python(&http, "cli/tests/mcp_client.py", &[belay, &format!("http://{}/mcp", served.address)]);
    for project in [stdio, http] {
        assert_eq!(project.read("paid"), "{\"amount\":40,\"order_id\":\"A\"}\n");
        project.belay("replay last").exits(0);
    }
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

#[test]
#[ignore = "needs Python's langgraph"]
fn a_langgraph_agent_is_gated() {
    let project = Project::example("support");
    let served = Served::new(&project, &[]);
    let said = python(&project, "examples/langgraph/gated.py", &[&format!("http://{}", served.address)]);
    let verdicts: Vec<_> = said.lines().map(|line| line.split_whitespace().next().unwrap()).collect();
    assert_eq!(verdicts, ["deny", "allow", "allow", "deny", "ask", "refunded"], "{said}");
}
