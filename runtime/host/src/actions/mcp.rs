//! `via mcp`, over stdio or streamable HTTP. A server is started at first use, and again if it dies.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use belay_engine::log::ErrorKind;
use belay_engine::{ActionCall, ActionError, Reply};
use rmcp::model::{CallToolRequestParams, ErrorCode};
use rmcp::service::{RunningService, ServiceError};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{RoleClient, ServiceExt};
use serde_json::Value as Json;
use tokio::io::AsyncReadExt;

use super::command::{Group, prepare};
use super::{broke, unsent};
use crate::config::{Config, Server};
use crate::net::{self, MAX_RESULT};
use crate::{Error, Runtime, Store};

/// How much of a server's last output is kept, to say why it died.
const LAST_WORDS: usize = 600;

struct Connection {
    service: RunningService<RoleClient, ()>,
    last_words: LastWords,
    _group: Group,
}

#[derive(Clone, Default)]
struct LastWords(Arc<Mutex<Vec<u8>>>);

/// One lock for each server, so that a slow start holds up only its own calls.
pub(crate) struct Connections(BTreeMap<String, Slot>);

type Slot = tokio::sync::Mutex<Option<Arc<Connection>>>;

impl Connections {
    pub(crate) fn new(config: &Config) -> Self {
        Self(config.servers.keys().map(|name| (name.clone(), Default::default())).collect())
    }
}

impl LastWords {
    fn listen(&self, mut stderr: tokio::process::ChildStderr) {
        let kept = self.0.clone();
        tokio::spawn(async move {
            let mut chunk = [0; 4096];
            while let Ok(read @ 1..) = stderr.read(&mut chunk).await {
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                kept.extend_from_slice(&chunk[..read]);
                let excess = kept.len().saturating_sub(LAST_WORDS);
                kept.drain(..excess);
            }
        });
    }

    async fn quote(&self) -> String {
        // What a dying process wrote arrives just after its stdout closes.
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        let words = String::from_utf8_lossy(&self.0.lock().unwrap_or_else(PoisonError::into_inner)).trim().to_owned();
        if words.is_empty() { words } else { format!("; it last wrote: {words}") }
    }
}

impl Runtime {
    pub(super) async fn call_mcp(
        &self,
        call: &ActionCall,
        name: &str,
        tool: &str,
        sent: &AtomicBool,
    ) -> Result<Reply, ActionError> {
        let (slot, connection) = self.connection(name).await?;
        let mut request = CallToolRequestParams::new(tool.to_owned())
            .with_arguments(call.args().to_json().as_object().cloned().unwrap_or_default());
        if let Some(parent) = crate::telemetry::traceparent(call) {
            request.meta.get_or_insert_default().set_traceparent(parent);
        }
        sent.store(true, Ordering::Relaxed);
        match connection.service.call_tool(request).await {
            Ok(result) => {
                let raw = result
                    .content
                    .iter()
                    .filter_map(|block| Some(block.as_text()?.text.as_str()))
                    .collect::<Vec<_>>()
                    .join("\n");
                let failed = result.is_error == Some(true);
                Ok(Reply {
                    raw,
                    data: result.structured_content.map(|data| data.to_string()),
                    status: failed.into(),
                    failed,
                    ..Reply::default()
                })
            }
            // An internal error may have come after the work was done. Other refusals come before it.
            Err(ServiceError::McpError(error)) if error.code == ErrorCode::INTERNAL_ERROR => Err(broke(
                ErrorKind::Failed,
                format!("the MCP server `{name}` failed: {}", belay_ir::text::clip(&error.message, LAST_WORDS)),
            )),
            Err(ServiceError::McpError(error)) => Ok(Reply {
                raw: error.message.into_owned(),
                status: error.code.0.into(),
                failed: true,
                ..Reply::default()
            }),
            Err(error) => {
                slot.lock().await.take_if(|current| Arc::ptr_eq(current, &connection));
                Err(broke(
                    ErrorKind::Unavailable,
                    format!(
                        "the MCP server `{name}` broke off: {}{}",
                        net::describe(&error),
                        connection.last_words.quote().await
                    ),
                ))
            }
        }
    }

    /// Every page of `tools/list`.
    pub(crate) async fn list_tools(&self, name: &str) -> Result<Vec<Json>, String> {
        let (_, connection) = self.connection(name).await.map_err(|broke| broke.error.message)?;
        let tools = connection.service.list_all_tools().await;
        let tools = tools
            .map_err(|error| format!("the MCP server `{name}` does not list its tools: {}", net::describe(&error)))?;
        Ok(tools.iter().map(|tool| serde_json::json!(tool)).collect())
    }

    async fn connection(&self, name: &str) -> Result<(&Slot, Arc<Connection>), ActionError> {
        let (slot, server) = self
            .connections
            .0
            .get(name)
            .zip(self.config.server(name))
            .ok_or_else(|| unsent(ErrorKind::Failed, format!("there is no server `{name}`")))?;
        let connection = {
            let mut slot = slot.lock().await;
            let live = slot.take().filter(|connection| !connection.service.is_transport_closed());
            let connection = match live {
                Some(connection) => connection,
                None => Arc::new(self.connect(name, server).await?),
            };
            slot.insert(connection).clone()
        };
        Ok((slot, connection))
    }

    async fn connect(&self, name: &str, server: &Server) -> Result<Connection, ActionError> {
        let misconfigured =
            |problem: String| unsent(ErrorKind::Failed, format!("cannot start the MCP server `{name}`: {problem}"));
        let (last_words, mut group) = (LastWords::default(), Group(None));
        let service = match &server.url {
            Some(url) => {
                let headers = net::server_headers(server)
                    .map_err(misconfigured)?
                    .iter()
                    .map(|(name, value)| (name.clone(), value.clone()))
                    .collect();
                // On an expired session the library would send the call again by itself, past the gate.
                let settings = StreamableHttpClientTransportConfig::with_uri(url.0.as_str())
                    .custom_headers(headers)
                    .reinit_on_expired_session(false);
                let settings = settings.max_sse_event_size(MAX_RESULT).max_json_response_size(MAX_RESULT);
                ().serve(StreamableHttpClientTransport::with_client(
                    self.clients.for_url(&url.0).map_err(misconfigured)?,
                    settings,
                ))
                .await
            }
            None => {
                let folder = self.config.path.as_deref().and_then(Path::parent).unwrap_or(Path::new("."));
                // A stdio server gets the secrets that its own entry names, and no others.
                let withheld: Vec<String> = self
                    .secrets
                    .names
                    .iter()
                    .filter(|name| server.token_env.as_ref().is_none_or(|own| own.0 != **name))
                    .cloned()
                    .collect();
                let builder = TokioChildProcess::builder(prepare(&server.command, folder, &withheld))
                    .stderr(Stdio::piped())
                    .max_line_length(MAX_RESULT);
                let (process, stderr) = builder.spawn().map_err(|error| {
                    misconfigured(format!("`{}`: {error}", server.command.first().map_or("", String::as_str)))
                })?;
                group.0 = process.id();
                stderr.into_iter().for_each(|stderr| last_words.listen(stderr));
                ().serve(process).await
            }
        };
        match service {
            Ok(service) => Ok(Connection { service, last_words, _group: group }),
            Err(error) => Err(unsent(
                ErrorKind::Unavailable,
                format!("cannot reach the MCP server `{name}`: {}{}", net::describe(&error), last_words.quote().await),
            )),
        }
    }
}

/// The tools of one server, as `tools/list` gives them.
pub async fn tools_of(config: Config, server: &str) -> Result<Vec<Json>, Error> {
    if config.server(server).is_none() {
        let fix = belay_ir::text::suggest(server, config.servers.keys().map(String::as_str))
            .unwrap_or("check the path".into());
        return Err(Error::Config(format!(
            "`{server}` is neither a file nor a server of {}; {fix}",
            config.file_name()
        )));
    }
    let (runtime, patience) = (Runtime::new(config, Store::in_memory()?), std::time::Duration::from_secs(60));
    let listed = tokio::time::timeout(patience, runtime.list_tools(server)).await;
    listed
        .unwrap_or_else(|_| Err(format!("the MCP server `{server}` did not list its tools within a minute")))
        .map_err(Error::Config)
}
