//! A server that Belay starts, and speaks to in lines of JSON.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use belay_engine::ActionError;
use belay_engine::log::ErrorKind;
use belay_net::{BodyError, MAX_RESULT};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStdout;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::{McpError, numbers};
use crate::content::ContentError;
use crate::outcome::not_sent;
use crate::process::{Process, Program, Started, Tail, write_lines};
use crate::server::Server;

/// What any program needs in order to run. A server gets any other variable only by its `env`.
#[cfg(not(windows))]
const BASIC_VARIABLES: &str = "HOME LANG LC_ALL LC_CTYPE LOGNAME PATH SHELL TERM TMPDIR TZ USER";
#[cfg(windows)]
const BASIC_VARIABLES: &str = "APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PATHEXT PROCESSOR_ARCHITECTURE \
                               PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE";
/// How much of a server's last output is kept, to say why it died.
const LAST_WORDS: usize = 600;

/// Dropping it ends the server.
pub(super) struct Child {
    pub(super) process: Process,
    last_words: Tail,
    has_flooded: Arc<AtomicBool>,
    _tasks: JoinSet<()>,
}

/// Tasks do the reading and writing, so that a call that is dropped never leaves half a line.
pub(super) struct Lines {
    outgoing: mpsc::UnboundedSender<String>,
    incoming: mpsc::Receiver<ServerJsonRpcMessage>,
}

pub(super) async fn start(server: &Server) -> Result<(Child, Lines), ActionError> {
    let config = &server.config;
    let mut program = Program::new(&config.command, &server.shared.folder);
    program.command.env_clear();
    let named = config.env.iter().chain(&config.token_env).map(|variable| variable.name());
    for variable in named.chain(BASIC_VARIABLES.split(' ')) {
        if let Some(value) = std::env::var_os(variable) {
            program.command.env(variable, value);
        }
    }
    let Started { process, gate, stdout, stderr } = program.start().map_err(|error| {
        let program = config.command.first().map_or("", String::as_str);
        not_sent(ErrorKind::Failed, format!("cannot start the MCP server `{}`: `{program}`: {error}", server.name))
    })?;

    let (outgoing, to_write) = mpsc::unbounded_channel();
    let (read, incoming) = mpsc::channel(16);
    let has_flooded = Arc::new(AtomicBool::new(false));
    let last_words = Tail::new(LAST_WORDS);
    let follower = last_words.clone();
    let mut tasks = JoinSet::new();
    tasks.spawn(write_lines(gate.open().await, to_write));
    tasks.spawn(read_lines(stdout, read, has_flooded.clone()));
    tasks.spawn(async move { follower.follow(stderr).await });
    Ok((Child { process, last_words, has_flooded, _tasks: tasks }, Lines { outgoing, incoming }))
}

impl Child {
    pub(super) async fn why_it_stopped(&self) -> McpError {
        if self.has_flooded.load(Ordering::Relaxed) {
            return ContentError::from(BodyError::TooLarge).into();
        }
        // What a dying process wrote arrives just after its stdout closes.
        tokio::time::sleep(Duration::from_millis(50)).await;
        McpError::BrokeOff(match self.last_words.text().trim() {
            "" => "it has exited".into(),
            words => format!("it has exited, and last wrote: {words}"),
        })
    }
}

impl Transport<RoleClient> for Lines {
    type Error = io::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let queued = self.outgoing.send(numbers::write(&message) + "\n");
        std::future::ready(queued.map_err(|_| io::ErrorKind::BrokenPipe.into()))
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

async fn read_lines(stdout: ChildStdout, messages: mpsc::Sender<ServerJsonRpcMessage>, has_flooded: Arc<AtomicBool>) {
    let mut stdout = BufReader::new(stdout);
    loop {
        let mut line = Vec::new();
        match (&mut stdout).take(MAX_RESULT as u64 + 1).read_until(b'\n', &mut line).await {
            Ok(0) | Err(_) => return,
            Ok(length) if length > MAX_RESULT => return has_flooded.store(true, Ordering::Relaxed),
            Ok(_) => {}
        }
        // Many servers let a banner or a log line slip onto stdout.
        if let Ok(line) = crate::content::text(&line, None)
            && let Ok(message) = serde_json::from_str(&numbers::quote_structured_content(&line))
        {
            messages.send(message).await.ok();
        }
    }
}
