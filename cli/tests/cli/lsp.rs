//! `belay lsp`, driven over stdio.

use std::collections::BTreeMap;
use std::io::{BufReader, Read};
use std::process::{ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value as Json, json};

use crate::project::{Project, Running, repository};

struct Editor {
    project: Project,
    server: Running,
    replies: BufReader<ChildStdout>,
    buffers: BTreeMap<String, String>,
    diagnostics: BTreeMap<String, Json>,
}

impl Editor {
    fn new(project: Project) -> Self {
        let mut command = project.command(&["lsp"]);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut editor =
            Self { project, server: Running(server), replies, buffers: BTreeMap::new(), diagnostics: BTreeMap::new() };
        editor.ask("initialize", json!({ "rootUri": editor.uri(""), "capabilities": {} })).unwrap();
        editor.tell("initialized", json!({}));
        editor
    }

    fn uri(&self, file: &str) -> String {
        format!("file://{}", self.project.path("").canonicalize().unwrap().join(file).display())
    }

    fn send(&mut self, message: Message) {
        message.write(self.server.0.stdin.as_mut().unwrap()).unwrap();
    }

    fn tell(&mut self, method: &str, params: Json) {
        self.send(Notification::new(method.into(), params).into());
    }

    fn ask(&mut self, method: &str, params: Json) -> Result<Json, String> {
        self.send(Request::new(1.into(), method.into(), params).into());
        loop {
            let mut message = json!(Message::read(&mut self.replies).unwrap().unwrap());
            match (message["params"]["uri"].as_str(), message["error"]["message"].as_str()) {
                (Some(uri), _) => drop(self.diagnostics.insert(uri.into(), message["params"]["diagnostics"].clone())),
                (_, Some(error)) => return Err(error.into()),
                _ => return Ok(message["result"].take()),
            }
        }
    }

    /// The buffer holds this, and nothing is saved.
    fn type_in(&mut self, file: &str, text: &str) {
        let document = json!({ "uri": self.uri(file), "text": text, "version": 1 });
        match self.buffers.insert(file.into(), text.into()) {
            None => self.tell("textDocument/didOpen", json!({ "textDocument": document })),
            Some(_) => self.tell(
                "textDocument/didChange",
                json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
            ),
        }
    }

    /// Asks with the cursor just after the first `before`.
    fn at(&mut self, method: &str, file: &str, before: &str, mut params: Json) -> Result<Json, String> {
        let text = &self.buffers[file];
        let cursor = position(&text[..text.find(before).unwrap() + before.len()]);
        params["textDocument"] = json!({ "uri": self.uri(file) });
        (params["range"], params["position"]) = (json!({ "start": cursor, "end": cursor }), cursor);
        self.ask(&format!("textDocument/{method}"), params)
    }

    fn problems(&mut self, file: &str) -> Vec<Json> {
        self.ask("workspace/symbol", json!({ "query": "?" })).unwrap();
        self.diagnostics.get(&self.uri(file)).and_then(Json::as_array).cloned().unwrap_or_default()
    }

    fn apply(&mut self, file: &str, edits: &Json) -> String {
        let mut text = self.buffers[file].clone();
        let offset =
            |at: &Json| (0..=text.len()).find(|&end| text.get(..end).is_some_and(|before| position(before) == *at));
        let span = |edit: &Json| (offset(&edit["range"]["start"]).unwrap(), offset(&edit["range"]["end"]).unwrap());
        let edits: BTreeMap<_, _> =
            edits.as_array().unwrap().iter().map(|edit| (span(edit), &edit["newText"])).collect();
        edits.into_iter().rev().for_each(|((start, end), new)| text.replace_range(start..end, new.as_str().unwrap()));
        self.type_in(file, &text);
        text
    }

    fn quit(mut self) {
        self.ask("shutdown", Json::Null).unwrap();
        self.tell("exit", Json::Null);
        let mut complaints = String::new();
        self.server.0.stderr.take().unwrap().read_to_string(&mut complaints).unwrap();
        assert_eq!((complaints.as_str(), self.server.0.wait().unwrap().code()), ("", Some(0)));
    }
}

fn position(before: &str) -> Json {
    json!({ "line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count() })
}

fn labels<'a>(items: &'a Json, field: &str) -> Vec<&'a str> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

const AGENT: &str = r#"belay 1

agent shop {
  policy "p"
  fact order: { id: string, paid: number } "The order in hand"
  goal "🧗 退款" { read: order.paid > 0 }

  /// Reads it.
  action read_order() -> { id: string, paid: number } {
    effect read
    via host
    provides verified order = result
  }
}
"#;
const RULE: &str = "package belay.finish\n\ndeny contains \"big\" if input.facts.order.paid > 9\n";

fn shop() -> Editor {
    let project = Project::new();
    project.write("a.agent", AGENT).write("p/p.rego", RULE);
    let mut editor = Editor::new(project);
    editor.type_in("a.agent", AGENT);
    editor.type_in("p/p.rego", RULE);
    editor
}

#[test]
fn diagnostics_follow_unsaved_edits_and_a_quick_fix_clears_them() {
    let mut editor = shop();
    assert_eq!(editor.problems("a.agent"), [] as [Json; 0]);
    let start = position(&AGENT[..AGENT.find("paid > 0").unwrap()]);
    let change = json!({ "range": { "start": start, "end": start }, "text": "p" });
    editor.tell(
        "textDocument/didChange",
        json!({ "textDocument": { "uri": editor.uri("a.agent") }, "contentChanges": [change] }),
    );
    editor.buffers.insert("a.agent".into(), AGENT.replace("paid > 0", "ppaid > 0"));
    let [problem] = &editor.problems("a.agent")[..] else { panic!("{:?}", editor.diagnostics) };
    assert_eq!((&problem["code"], &problem["range"]["start"]), (&json!("unknown-name"), &start));

    let fixes = editor.at("codeAction", "a.agent", "ppa", json!({})).unwrap();
    assert_eq!(editor.apply("a.agent", &fixes[0]["edit"]["changes"][editor.uri("a.agent")]), AGENT);
    assert_eq!(editor.problems("a.agent"), [] as [Json; 0]);
    editor.quit();
}

#[test]
fn an_edit_on_either_side_marks_the_rego() {
    let mut editor = shop();
    editor.type_in("p/p.rego", &RULE.replace("paid", "piad"));
    assert_eq!(labels(&json!(editor.problems("p/p.rego")), "code"), ["policy-unknown-field"]);
    editor.type_in("a.agent", &AGENT.replace("paid", "piad"));
    assert_eq!(editor.problems("p/p.rego"), [] as [Json; 0]);
    editor.quit();
}

#[test]
fn completion_offers_fields_names_and_keywords() {
    let mut editor = shop();
    for (old, typed, wanted) in [
        ("order.paid > 0", "order.", "paid"),
        ("order.paid > 0", "1 < or", "order"),
        ("effect read", "effect ", "irreversible"),
        ("via host", "via host\n    ", "requires"),
        ("policy \"p\"", "policy \"p\"\n  hard h \"h\" on ", "read_order"),
    ] {
        editor.type_in("a.agent", &AGENT.replace(old, typed));
        let items = editor.at("completion", "a.agent", typed, json!({})).unwrap();
        assert!(labels(&items, "label").contains(&wanted), "after {typed:?}: {items}");
    }
    editor.quit();
}

#[test]
fn a_fact_is_explained_found_and_renamed_across_the_rego() {
    let mut editor = shop();
    let hover = editor.at("hover", "a.agent", "read: or", json!({})).unwrap()["contents"]["value"].to_string();
    assert!(["paid: number", "The order in hand", "read_order"].iter().all(|part| hover.contains(part)), "{hover}");
    let declared = position(&AGENT[..AGENT.find("order:").unwrap()]);
    for (file, before) in [("a.agent", "read: or"), ("p/p.rego", "facts.or")] {
        let found = editor.at("definition", file, before, json!({})).unwrap();
        assert_eq!((&found[0]["uri"], &found[0]["range"]["start"]), (&json!(editor.uri("a.agent")), &declared));
    }
    assert_eq!(labels(&editor.at("references", "a.agent", "fact or", json!({})).unwrap(), "uri").len(), 4);

    assert!(editor.at("rename", "a.agent", "fact or", json!({ "newName": "args" })).unwrap_err().contains("already"));
    let changes = editor.at("rename", "a.agent", "fact or", json!({ "newName": "订单" })).unwrap()["changes"].take();
    assert_eq!(editor.apply("a.agent", &changes[editor.uri("a.agent")]).matches("订单").count(), 3);
    assert!(editor.apply("p/p.rego", &changes[editor.uri("p/p.rego")]).contains("input.facts[\"订单\"].paid"));
    assert_eq!([editor.problems("a.agent"), editor.problems("p/p.rego")].concat(), [] as [Json; 0]);
    editor.quit();
}

#[test]
fn a_rename_that_would_break_the_project_is_refused() {
    let mut editor = shop();
    editor.type_in("lib.agent", "belay 1\ntype Order = int\naction peek() -> Order { effect read; via host }");
    editor.type_in("a.agent", &AGENT.replace("agent shop {", "import \"lib.agent\"\nagent shop {\nuse peek"));
    for (file, before, name) in
        [("lib.agent", "action pe", "read_order"), ("a.agent", "action re", "peek"), ("lib.agent", "type Or", "string")]
    {
        assert!(editor.at("rename", file, before, json!({ "newName": name })).unwrap_err().contains("already"));
    }
    editor.quit();
}

#[test]
fn a_document_is_outlined_and_formatted() {
    let mut editor = shop();
    let outline = editor.at("documentSymbol", "a.agent", "", json!({})).unwrap();
    assert_eq!(labels(&outline, "name"), ["shop", "order", "read", "read_order"]);
    assert_eq!(labels(&editor.ask("workspace/symbol", json!({ "query": "D_OR" })).unwrap(), "name"), ["read_order"]);
    editor.type_in("a.agent", &AGENT.replace("  ", "\t").replace('\n', "\r\n"));
    let edits = editor.at("formatting", "a.agent", "", json!({})).unwrap();
    assert_eq!(edits[0]["newText"], AGENT.replace('\n', "\r\n"));
    editor.quit();
}

/// `BELAY_STRIDE=1` tries every prefix.
#[test]
fn half_typed_examples_are_survived() {
    let stride = std::env::var("BELAY_STRIDE").map_or(401, |stride| stride.parse().unwrap());
    for example in
        repository().join("examples").read_dir().unwrap().map(Result::unwrap).filter(|each| each.path().is_dir())
    {
        let mut names =
            example.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let Some(file) = names.find(|name| name.ends_with(".agent")) else { continue };
        let mut editor = Editor::new(Project::example(example.file_name().to_str().unwrap()));
        let source = editor.project.read(&file);
        for (end, _) in source.char_indices().step_by(stride) {
            editor.type_in(&file, &source[..end]);
            for method in ["completion", "hover"] {
                editor.at(method, &file, &source[..end], json!({})).unwrap();
            }
        }
        editor.quit();
    }
}
