//! `belay lsp`: the language server, over stdio. Only this module knows the protocol.

mod complete;
mod diagnose;
mod documents;
mod navigate;
mod params;
mod positions;
mod rename;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use belay_ir::sources::Unreadable;
use documents::Documents;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notes, Notification as _};
use lsp_types::request::{self as requests, Request as _};
use lsp_types::{
    CodeActionKind, CodeActionOptions, CompletionOptions, InitializeResult, OneOf, PositionEncodingKind, RenameOptions,
    ServerCapabilities, ServerInfo, TextDocumentSyncKind, TextDocumentSyncOptions, TextEdit,
};
use params::{OnDocument, Open};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, from_value};

use crate::args::Shared;
use crate::{Exit, Failure, Outcome};

struct Server {
    config_file: Option<PathBuf>,
    documents: Documents,
    /// The files that have diagnostics in the editor, which must be cleared when they have none.
    marked: BTreeSet<PathBuf>,
    /// Something changed since diagnostics were last sent.
    is_stale: bool,
}

/// Why a request has no result. The editor shows it to the user.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("there is no method {0}")]
    UnknownMethod(String),
    #[error("the request cannot be read: {0}")]
    BadParams(#[from] serde_json::Error),
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    #[error("there is no name here that can be renamed")]
    NothingToRename,
    #[error("a name cannot be empty, or hold a quote, a backslash, a brace or a line break")]
    BadName,
    #[error("`{0}` already means something there; choose another name")]
    NameTaken(String),
    #[error("this is a bug in Belay; please report it")]
    Bug,
}

impl Refusal {
    fn code(&self) -> ErrorCode {
        match self {
            Self::UnknownMethod(_) => ErrorCode::MethodNotFound,
            Self::BadParams(_) => ErrorCode::InvalidParams,
            Self::Bug => ErrorCode::InternalError,
            _ => ErrorCode::RequestFailed,
        }
    }
}

pub(crate) fn serve(shared: &Shared) -> Outcome {
    let (connection, threads) = Connection::stdio();
    let (id, params) = connection.initialize_start()?;
    connection.initialize_finish(id, serde_json::to_value(introduction())?)?;
    let mut server = Server {
        config_file: shared.config.clone(),
        documents: Documents::new(from_value(params).unwrap_or_default()),
        marked: BTreeSet::new(),
        is_stale: false,
    };
    let mut is_shut_down = false;
    for message in &connection.receiver {
        match message {
            Message::Request(request) if request.method == requests::Shutdown::METHOD => {
                is_shut_down = true;
                send(&connection, Response::new_ok(request.id, ()).into())?;
            }
            Message::Request(request) => {
                server.publish(&connection)?;
                send(&connection, server.respond(request).into())?;
            }
            Message::Notification(note) if note.method == notes::Exit::METHOD => break,
            // A notification has no reply, so one that cannot be read can only be dropped.
            Message::Notification(note) => _ = server.hear(note),
            Message::Response(_) => {}
        }
        // While edits are still arriving, what would be said of this one is already out of date.
        if connection.receiver.is_empty() {
            server.publish(&connection)?;
        }
    }
    drop(connection);
    threads.join()?;
    Ok(Exit::unless(!is_shut_down))
}

fn send(connection: &Connection, message: Message) -> Outcome<()> {
    connection.sender.send(message).map_err(|_| Failure("the editor has gone".into()))
}

fn introduction() -> InitializeResult {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(true.into()),
        ..Default::default()
    };
    let completion = CompletionOptions { trigger_characters: Some(vec![".".into(), "#".into()]), ..Default::default() };
    let rename = RenameOptions { prepare_provider: Some(true), work_done_progress_options: Default::default() };
    let fixes = CodeActionOptions { code_action_kinds: Some(vec![CodeActionKind::QUICKFIX]), ..Default::default() };
    let capabilities = ServerCapabilities {
        position_encoding: Some(PositionEncodingKind::UTF16),
        text_document_sync: Some(sync.into()),
        completion_provider: Some(completion),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Right(rename)),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        code_action_provider: Some(fixes.into()),
        ..Default::default()
    };
    let server_info = ServerInfo { name: "belay".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
    InitializeResult { capabilities, server_info: Some(server_info) }
}

impl Server {
    fn hear(&mut self, Notification { method, params }: Notification) -> Result<(), serde_json::Error> {
        match method.as_str() {
            notes::DidOpenTextDocument::METHOD => self.documents.open(from_value::<Open>(params)?.text_document),
            notes::DidChangeTextDocument::METHOD => self.documents.change(from_value(params)?),
            notes::DidCloseTextDocument::METHOD => {
                self.documents.close(&from_value::<OnDocument>(params)?.text_document)
            }
            notes::DidSaveTextDocument::METHOD | notes::DidChangeWatchedFiles::METHOD => self.documents.rescan(),
            _ => return Ok(()),
        }
        self.is_stale = true;
        Ok(())
    }

    fn publish(&mut self, connection: &Connection) -> Outcome<()> {
        if !self.is_stale {
            return Ok(());
        }
        self.is_stale = false;
        for params in catch_unwind(AssertUnwindSafe(|| self.diagnostics())).unwrap_or_default() {
            send(connection, Notification::new(notes::PublishDiagnostics::METHOD.into(), params).into())?;
        }
        Ok(())
    }

    fn respond(&mut self, Request { id, method, params }: Request) -> Response {
        match catch_unwind(AssertUnwindSafe(|| self.answer(method, params))).unwrap_or(Err(Refusal::Bug)) {
            Ok(result) => Response::new_ok(id, result),
            Err(refusal) => Response::new_err(id, refusal.code() as i32, refusal.to_string()),
        }
    }

    fn answer(&mut self, method: String, params: Json) -> Result<Json, Refusal> {
        match method.as_str() {
            requests::Completion::METHOD => self.handle(params, Self::complete),
            requests::HoverRequest::METHOD => self.handle(params, Self::hover),
            requests::GotoDefinition::METHOD => self.handle(params, Self::definition),
            requests::References::METHOD => self.handle(params, Self::references),
            requests::PrepareRenameRequest::METHOD => self.handle(params, Self::prepare_rename),
            requests::Rename::METHOD => self.handle(params, Self::rename),
            requests::DocumentSymbolRequest::METHOD => self.handle(params, Self::outline),
            requests::WorkspaceSymbolRequest::METHOD => {
                self.documents.rescan();
                self.handle(params, Self::search)
            }
            requests::Formatting::METHOD => self.handle(params, Self::format),
            requests::CodeActionRequest::METHOD => self.handle(params, Self::fixes),
            _ => Err(Refusal::UnknownMethod(method)),
        }
    }

    fn handle<P: DeserializeOwned, R: Serialize>(
        &self,
        params: Json,
        handler: fn(&Self, P) -> Result<R, Refusal>,
    ) -> Result<Json, Refusal> {
        Ok(serde_json::to_value(handler(self, from_value(params)?)?)?)
    }

    /// A file that does not parse is left as it is.
    fn format(&self, params: OnDocument) -> Result<Vec<TextEdit>, Refusal> {
        let (path, text) = self.documents.path_and_text(&params.text_document)?;
        Ok(match belay_dsl::format(&text) {
            Ok(new) if new != text && documents::is_agent(&path) => {
                vec![self.documents.edit(&path, &text, 0..text.len(), &new)]
            }
            _ => Vec::new(),
        })
    }
}
