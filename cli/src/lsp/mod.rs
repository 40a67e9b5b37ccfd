//! `belay lsp`: the language server, over stdio. Only this module knows the protocol.

mod complete;
mod diagnose;
mod documents;
mod navigate;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use documents::Documents;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value as Json, json};

use crate::args::Shared;
use crate::{Exit, Failure, Outcome};

struct Server<'a> {
    shared: &'a Shared,
    documents: Documents,
    /// The files that have diagnostics in the editor, which must be cleared when they have none.
    marked: BTreeSet<PathBuf>,
    /// Something changed since diagnostics were last sent.
    is_stale: bool,
}

/// A result, or a message for the user.
type Answer = Result<Json, String>;

pub(crate) fn serve(shared: &Shared) -> Outcome {
    let (connection, threads) = Connection::stdio();
    let (id, params) = connection.initialize_start()?;
    connection.initialize_finish(id, json!({ "capabilities": capabilities(), "serverInfo": { "name": "belay", "version": env!("CARGO_PKG_VERSION") } }))?;
    let mut server = Server { shared, documents: Documents::new(&params), marked: BTreeSet::new(), is_stale: false };
    let send = |message: Message| connection.sender.send(message).map_err(|_| Failure("the editor has gone".into()));
    let mut is_shut_down = false;
    for message in &connection.receiver {
        match message {
            Message::Request(request) if request.method == "shutdown" => {
                is_shut_down = true;
                send(Response::new_ok(request.id, ()).into())?;
            }
            Message::Request(request) => {
                server.publish().into_iter().try_for_each(|note| send(note.into()))?;
                send(server.answer(request).into())?;
            }
            Message::Notification(note) if note.method == "exit" => break,
            Message::Notification(note) => server.hear(&note),
            Message::Response(_) => {}
        }
        // While edits are still arriving, what would be said of this one is already out of date.
        if connection.receiver.is_empty() {
            server.publish().into_iter().try_for_each(|note| send(note.into()))?;
        }
    }
    drop(connection);
    threads.join()?;
    Ok(if is_shut_down { Exit::Success } else { Exit::Short })
}

fn capabilities() -> Json {
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": { "openClose": true, "change": 2, "save": true },
        "completionProvider": { "triggerCharacters": [".", "#"] },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
    })
}

impl Server<'_> {
    fn hear(&mut self, Notification { method, params }: &Notification) {
        match method.as_str() {
            "textDocument/didOpen" => self.documents.open(&params["textDocument"]),
            "textDocument/didChange" => self.documents.change(params),
            "textDocument/didClose" => self.documents.close(params),
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => self.documents.rescan(),
            _ => return,
        }
        self.is_stale = true;
    }

    fn publish(&mut self) -> Vec<Notification> {
        let found = std::mem::take(&mut self.is_stale)
            .then(|| catch_unwind(AssertUnwindSafe(|| self.diagnostics())).unwrap_or_default());
        found
            .into_iter()
            .flatten()
            .map(|params| Notification::new("textDocument/publishDiagnostics".into(), params))
            .collect()
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        let handler: fn(&mut Self, &Json) -> Answer = match method.as_str() {
            "textDocument/completion" => Self::complete,
            "textDocument/hover" => Self::hover,
            "textDocument/definition" => Self::definition,
            "textDocument/references" => Self::references,
            "textDocument/prepareRename" => Self::prepare_rename,
            "textDocument/rename" => Self::rename,
            "textDocument/documentSymbol" => Self::outline,
            "workspace/symbol" => Self::search,
            "textDocument/formatting" => Self::format,
            "textDocument/codeAction" => Self::fixes,
            _ => {
                return Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("there is no method {method}"));
            }
        };
        match catch_unwind(AssertUnwindSafe(|| handler(self, &params))) {
            Ok(Ok(result)) => Response::new_ok(id, result),
            Ok(Err(problem)) => Response::new_err(id, ErrorCode::RequestFailed as i32, problem),
            Err(_) => Response::new_err(
                id,
                ErrorCode::InternalError as i32,
                "this is a bug in Belay; please report it".into(),
            ),
        }
    }

    /// A file that does not parse is left as it is.
    fn format(&mut self, params: &Json) -> Answer {
        let (path, text) = self.documents.text(params)?;
        let formatted = belay_dsl::format(&text).ok().filter(|new| *new != text && documents::is_agent(&path));
        let edit = |new: String| json!({ "range": documents::range(&text, 0..text.len()), "newText": self.documents.with_own_ending(&path, &new) });
        Ok(formatted.into_iter().map(edit).collect())
    }
}
