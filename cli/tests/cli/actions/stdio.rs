//! MCP servers that Belay starts.

use serde_json::json;

use super::commands::{start_paying, wait_until_ended};
use super::{LONG, Verdict, copying, paying, verdict};
use crate::project::Project;

/// A server with one tool, `tool`. At a call it runs `work`, which may `answer` with a result.
fn serve(project: &Project, work: &str, more_keys: &str) {
    let script = r#"
answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
echo "Starting up, on stdout"
while read -r line; do
  id=$(printf '%s' "$line" | sed -n 's/^{"id":\([0-9]*\).*/\1/p')
  case $line in
    *'"initialize"'*) answer '{"protocolVersion":"2024-11-05","capabilities":{},"serverInfo":{"name":"s","version":"1"}}' ;;
    *'"tools/list"'*) answer '{"tools":[{"name":"tool","inputSchema":{"type":"object"}}]}' ;;
    *'"tools/call"'*) . ./work.sh ;;
    *'"server/discover"'*) exit 1 ;;
  esac
done
"#;
    project.write("server.sh", script).write("work.sh", work);
    project.write("belay.toml", format!("[servers.s]\ncommand = [\"sh\", \"server.sh\"]\n{more_keys}"));
}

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
fn a_server_gets_basic_variables_and_those_that_it_names() {
    let project = Project::with_action("", "effect read; via mcp s \"tool\"");
    let work = r#"answer "{\"content\":[],\"structuredContent\":[\"$TZ\",\"$REGION\",\"$TEST_KEY\",\"$OTHER\"]}""#;
    serve(&project, work, "env = [\"REGION\", \"TEST_KEY\"]");
    let mut belay = project.command(&["run", "a.agent"]);
    belay.envs([("TZ", "Asia/Shanghai"), ("REGION", "eu-central-1"), ("OTHER", "not-its-own")]);
    assert!(belay.output().unwrap().status.success());
    assert_eq!(project.json("show last", 0)["output"]["got"], json!(["Asia/Shanghai", "eu-central-1", "[secret]", ""]));
}

#[test]
fn long_numbers_come_and_go_with_every_digit() {
    let project = copying("json", "mcp s \"tool\"", "mcp s \"tool\"");
    let work = format!(r#"printf '%s' "$line" > called; answer '{{"content":[],"structuredContent":{LONG}}}'"#);
    serve(&project, &work, "");
    project.belay("run a.agent").exits(0);
    assert!(project.read("called").contains(&format!("{{\"body\":{LONG}}}")), "{}", project.read("called"));
}

#[test]
fn a_server_that_dies_or_floods_in_a_write_leaves_it_unknown() {
    for work in ["exit 1", "head -c 9000000 /dev/zero"] {
        let project = paying("mcp s \"tool\"");
        serve(&project, work, "");
        assert_eq!(verdict(&project), Verdict::Unknown, "{work}");
    }
}

#[test]
fn a_server_and_all_that_it_started_end_when_belay_is_killed() {
    let project = paying("mcp s \"tool\"");
    serve(&project, "sh pay.sh", "");
    drop(start_paying(&project));
    wait_until_ended(&project, "the server's child outlived Belay");
}
