//! `belay import`, and holding declarations to a live MCP server.

use serde_json::{Value as Json, json};

use crate::project::{Project, repository};
use crate::server::{Request, Server, model_picks, sends};

/// Imports into `tools.agent`, which must then be clean and formatted. Gives its text on one line.
fn import(project: &Project, args: &[&str]) -> String {
    project.belay_with(&[&["import", "-o", "tools.agent"], args].concat()).exits(0);
    project.belay("check tools.agent").exits(0);
    project.belay("fmt --check tools.agent").exits(0);
    project.read("tools.agent").split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_holds(source: &str, parts: &[&str]) {
    for part in parts {
        assert!(source.contains(part), "no {part:?} in:\n{source}");
    }
}

#[test]
fn listed_tools_get_types_and_effects() {
    let schema = json!({ "type": "object", "required": ["n", "mode"], "properties": {
        "n": { "type": "integer", "minimum": 1, "maximum": 9 },
        "mode": { "enum": ["a", "b{"] },
        "tags": { "type": "array", "items": { "type": "string" } },
        "either": { "anyOf": [{ "type": "string" }, { "type": "array" }] },
    } });
    let tools = json!({ "tools": [
        { "name": "get-sum", "description": "求和\n}", "inputSchema": schema, "annotations": { "readOnlyHint": true } },
        { "name": "wipe", "inputSchema": {}, "annotations": { "destructiveHint": true } },
        { "name": "unmarked", "inputSchema": {} },
        { "name": "browse", "inputSchema": {}, "annotations": { "readOnlyHint": true, "openWorldHint": true } },
    ] });
    let project = Project::new();
    let source = import(project.write("calc.json", format!("\u{feff}{tools}")), &["calc.json"]);
    assert_holds(
        &source,
        &[
            "/// 求和 /// } action `get-sum`(",
            "n: int(1..=9),",
            "mode: \"a\" | \"b{{\",",
            "tags: [string]?,",
            "either: json?,",
            "effect read via mcp calc \"get-sum\"",
            "effect irreversible via mcp calc \"wipe\"",
            "effect write via mcp calc \"unmarked\"",
            "effect read untrusted via mcp calc \"browse\"",
        ],
    );
    project.belay("import calc.json -o tools.agent").exits(2).says("--force");
}

const OPENAPI: &str = r##"
openapi: 3.0.0
paths:
  /pets/{petId}:
    parameters: [{ name: petId, in: path, required: true, schema: { type: string } }]
    put:
      operationId: renamePet
      requestBody: { content: { application/json: { schema: { required: [name], properties: { name: { type: string } } } } } }
      responses: { 200: { content: { application/json: { schema: { $ref: "#/components/schemas/Pet" } } } } }
    get: { summary: Reads a pet }
    delete: {}
    head: {}
components:
  schemas:
    Pet: { type: object, required: [name], properties: { name: { type: string }, mother: { $ref: "#/components/schemas/Pet" } } }
"##;

#[test]
fn an_openapi_operation_is_imported_and_can_be_called() {
    let (project, server) = (Project::new(), Server::new([sends(json!({ "name": "Rex" }))]));
    let source = import(project.write("pets.yaml", OPENAPI), &["pets.yaml"]);
    assert_holds(
        &source,
        &[
            "effect read via http pets GET \"/pets/{args.petId}\"",
            "effect write idempotent via http pets PUT",
            "effect irreversible idempotent via http pets DELETE",
            "`via http` has no HEAD",
        ],
    );
    let model = Server::new([model_picks("rename_pet", json!({ "petId": "a/b", "name": "Rex" }))]);
    project.write("belay.toml", server.as_server("pets") + &model.as_model("openai"));
    project.write(
        "a.agent",
        "belay 1\nimport \"tools.agent\"\nagent a { use #pets; goal \"g\" { done: called(rename_pet) == 1 } }",
    );
    project.belay("run a.agent").exits(0);
    let [request] = &server.received()[..] else { panic!() };
    assert!(request.head.starts_with("PUT /pets/a%2Fb "), "{}", request.head);
    assert_eq!(request.body, json!({ "name": "Rex" }));
}

#[test]
fn what_the_language_would_send_or_read_wrongly_is_declared_otherwise() {
    let body = |schema| json!({ "content": { "application/json": { "schema": schema } } });
    let form = |kind: &str, id: &str| json!({ "properties": { "kind": { "const": kind }, "id": { "type": id } } });
    let list = |name: &str, explode| json!({ "name": name, "in": "query", "explode": explode, "schema": { "type": "array", "items": { "type": "integer" } } });
    let (pet, job) = (body(json!({ "$ref": "#/components/schemas/A%20B" })), body(json!({ "type": "integer" })));
    let document = json!({ "openapi": "3.0.0", "components": { "schemas": { "A B": { "type": "boolean" } } }, "paths": {
        "/a": {
            "get": { "parameters": [list("csv", false), list("each", true), { "name": "deep", "in": "query", "schema": { "type": "object" } }] },
            "put": { "responses": { "200": pet, "204": {} }, "requestBody": body(json!({ "oneOf": [form("card", "string"), form("bank", "integer")] })) },
            "patch": { "responses": { "200": pet, "202": job }, "requestBody": body(json!({ "required": ["owner"], "properties": { "owner": { "type": "string", "nullable": true } } })) },
            "post": { "requestBody": body(json!({ "$ref": "other.yaml#/X" })) },
        },
        "/b": { "$ref": "paths/b.yaml" },
    } });
    let project = Project::new();
    assert_holds(
        &import(project.write("api.json", document.to_string()), &["api.json"]),
        &[
            "csv: string?, each: [int]?",
            "`deep` is an object",
            "id: json?, kind: (\"card\" | \"bank\")?, ) -> AB? {",
            "owner: json, ) -> json {",
            "other.yaml#/X is in another file",
            "`/b` is left out: paths/b.yaml is in another file",
        ],
    );
}

#[test]
fn a_file_that_holds_no_tools_is_refused() {
    for (content, words) in [("{\"tools\": [", "not valid JSON"), ("[]", "no tool"), ("{\"a\": 1}", "t.json")] {
        Project::new().write("t.json", content).belay("import t.json").exits(2).says(words);
    }
}

#[test]
#[ignore = "needs the shared data"]
fn real_tool_lists_import_clean() {
    for (file, count) in [("mcp-tools/github.json", 117), ("tau/retail/tools.json", 16)] {
        let project = Project::new();
        import(&project, &[repository().join("../shared").join(file).to_str().unwrap()]);
        assert_eq!(project.read("tools.agent").lines().filter(|line| line.starts_with("action ")).count(), count);
    }
}

#[test]
#[ignore = "needs mcp-server-everything"]
fn a_live_server_is_imported_and_a_declaration_that_drifts_is_refused() {
    let project = Project::new();
    project.write("belay.toml", "[servers.m]\ncommand = [\"mcp-server-everything\"]");
    assert_holds(&import(&project, &["m"]), &["action echo(", "message: string", "action `get-sum`("]);
    let needs_key = ["import", "m", "--", "sh", "-c", "test -n \"$TEST_KEY\" && exec mcp-server-everything"];
    assert_eq!(project.belay_with(&needs_key).exits(0).out, project.read("tools.agent"));
    project.write("a.agent", "belay 1\nimport \"tools.agent\"\nagent a { use #m; goal \"g\" { done: true } }");
    project.belay("run a.agent").exits(0);
    let drifted =
        project.read("tools.agent").replace("  message: string", "  text: string").replace("  a: number", "  a: bool");
    project
        .write("tools.agent", drifted)
        .belay("run a.agent")
        .exits(2)
        .says("`text` is declared, and the tool has no such argument")
        .says("the tool requires `message`")
        .says("`a` is declared bool, and the tool takes number");
}

#[test]
fn yaml_with_integers_beyond_64_bits_merges_and_tags_imports_as_its_json_does() {
    let yaml = "
openapi: 3.1.0
x-base: &base { in: query, required: false }
paths:
  /roll:
    get:
      parameters:
        - { name: seed, required: true, <<: *base, schema: { type: integer, minimum: -9223372036854776000 } }
        - { name: huge, <<: [*base], schema: !custom { type: integer, maximum: 18446744073709552000 } }
        - { name: vast, <<: *base, schema: { type: number, maximum: 1000000000000000000000000000000000000000000 } }
";
    let json = r#"{"openapi": "3.1.0", "paths": {"/roll": {"get": {"parameters": [
        {"name": "seed", "in": "query", "required": true, "schema": {"type": "integer", "minimum": -9223372036854776000}},
        {"name": "huge", "in": "query", "schema": {"type": "integer", "maximum": 18446744073709552000}},
        {"name": "vast", "in": "query", "schema": {"type": "number", "maximum": 1e42}}
    ]}}}}"#;
    let from_yaml = import(Project::new().write("dice.yaml", yaml), &["dice.yaml"]);
    assert_holds(&from_yaml, &["action get_roll(seed: int", "vast: number?"]);
    assert_eq!(from_yaml, import(Project::new().write("dice.json", json), &["dice.json"]));
}

/// Imports one operation, has a model call it with `args`, and gives the run's report with what the service was sent.
fn call_imported(document: Json, args: Json, reply: Json) -> (Json, Request) {
    let project = Project::new();
    import(project.write("api.json", document.to_string()), &["api.json"]);
    let service = Server::new([sends(reply)]);
    let model = Server::new([model_picks("send", args)]);
    project.write("belay.toml", service.as_server("api") + &model.as_model("openai"));
    let agent = "agent a { use #api; goal \"g\" { done: called(send) == 1 } }";
    project.write("a.agent", format!("belay 1\nimport \"tools.agent\"\n{agent}"));
    project.belay("run a.agent").exits(0);
    (project.json("show last", 0), service.received().remove(0))
}

#[test]
fn a_reply_that_strays_from_its_schema_is_not_lost() {
    let message = json!({ "type": "object", "required": ["sid", "status", "to", "parts"], "properties": {
        "sid": { "type": "string", "pattern": "^SM" },
        "status": { "type": "string", "enum": ["queued", "sent"] },
        "to": { "type": "string" },
        "parts": { "type": "integer", "minimum": 1 },
        "price": { "type": "number" },
    } });
    let body =
        json!({ "content": { "application/json": { "schema": { "properties": { "text": { "type": "string" } } } } } });
    let replies = json!({ "201": { "content": { "application/json": { "schema": message } } } });
    let operation = json!({ "operationId": "send", "requestBody": body, "responses": replies });
    let document = json!({ "openapi": "3.0.0", "paths": { "/messages": { "post": operation } } });

    let reply = json!({ "sid": "MM1", "status": "scheduled", "to": null, "parts": 0, "price": "-0.0075" });
    let (run, _) = call_imported(document, json!({ "text": "Hi" }), reply);
    assert!(run["events"].to_string().contains(r#"{"parts":0,"sid":"MM1","status":"scheduled"}"#), "{run}");
}

#[test]
fn a_form_is_sent_as_its_document_says_with_the_optional_query_of_the_write() {
    let strings = json!({ "type": "array", "items": { "type": "string" } });
    let form = json!({
        "schema": { "required": ["Body"], "properties": {
            "Body": { "type": "string" },
            "Media": strings,
            "csv": strings,
            "expand": strings,
            "meta": { "type": "object" },
            "vars": { "type": "object" },
            "unused": { "type": "string" },
        } },
        "encoding": { "csv": { "explode": false }, "expand": { "style": "deepObject" }, "meta": { "style": "deepObject" } },
    });
    let query = |name: &str, schema: &Json| json!({ "name": name, "in": "query", "schema": schema });
    let flag = json!({ "type": "boolean" });
    let operation = json!({
        "operationId": "send",
        "parameters": [query("dry_run", &flag), query("notify", &flag), query("tag", &strings)],
        "requestBody": { "content": { "application/x-www-form-urlencoded": form } },
    });
    let document = json!({ "openapi": "3.0.0", "paths": { "/texts": { "post": operation } } });
    let args = json!({
        "Body": "a&b=好", "Media": ["x", "y"], "csv": "1,2", "expand[]": ["e"], "meta": { "k": "v" }, "vars": "{}",
        "notify": true, "tag": ["p", "q"],
    });

    let (_, request) = call_imported(document, args, json!({}));
    assert!(request.head.starts_with("POST /texts?notify=true&tag=p&tag=q "), "{}", request.head);
    assert!(request.head.contains("application/x-www-form-urlencoded"), "{}", request.head);
    assert_eq!(
        request.text,
        "Body=a%26b%3D%E5%A5%BD&Media=x&Media=y&csv=1%2C2&expand%5B%5D=e&meta%5Bk%5D=v&vars=%7B%7D"
    );
}

#[test]
fn a_swagger_form_is_imported_unless_it_needs_a_file() {
    let field = |name: &str, kind: &str, required| json!({ "name": name, "in": "formData", "type": kind, "required": required });
    let post = |fields: Json| json!({ "post": { "parameters": fields } });
    let document = json!({ "swagger": "2.0", "paths": {
        "/say": post(json!([field("text", "string", true), field("picture", "file", false)])),
        "/upload": post(json!([field("picture", "file", true)])),
    } });
    assert_holds(
        &import(Project::new().write("chat.json", document.to_string()), &["chat.json"]),
        &[
            "// Left out: its `picture` is a file, and `via http` uploads none. action post_say(text: string)",
            "via http chat POST \"/say\" form",
            "`post_upload` is left out: its `picture` is a file",
        ],
    );
}

#[test]
fn a_reply_that_must_say_ok_is_a_failure_when_it_does_not() {
    let success = json!({ "required": ["ok"], "properties": { "ok": { "type": "boolean", "enum": [true] } } });
    let operation = json!({ "operationId": "send", "responses": { "200": { "schema": success } } });
    let project = Project::new();
    let document = json!({ "swagger": "2.0", "paths": { "/say": { "get": operation } } });
    import(project.write("chat.json", document.to_string()), &["chat.json"]);
    let service = Server::new([sends(json!({ "ok": false, "error": "not_authed" }))]);
    let model = Server::new([model_picks("send", json!({})), crate::server::model_says("It failed.")]);
    project.write("belay.toml", service.as_server("chat") + &model.as_model("openai"));
    project.write("a.agent", "belay 1\nimport \"tools.agent\"\nagent a { use #chat }");
    project.belay("run a.agent --message go").exits(3).says("the action reported an error");
}
