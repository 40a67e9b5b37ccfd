//! MCP on stdin and stdout. The process is one conversation, at any revision.

use std::sync::Arc;

use belay_engine::Start;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

use super::conversation::{Conversation, Subject};
use super::handler::Handler;
use super::numbers;
use crate::service::Service;

#[derive(Debug, thiserror::Error)]
pub enum StdioError {
    #[error("no MCP client began a session: {0}")]
    NoClient(Box<ServerInitializeError>),
    #[error("this is a bug in Belay; please report it: {0}")]
    Bug(#[from] tokio::task::JoinError),
}

/// Until the client hangs up or the service stops.
pub async fn serve_stdio(service: Arc<Service>, agent: String, start: Start) -> Result<(), StdioError> {
    let subject = Arc::new(Subject { service: service.clone(), agent, start });
    let handler = Handler::lasting(Conversation::new(subject, None), None);
    let (requests, feed) = tokio::io::duplex(64 << 10);
    tokio::spawn(read_stdin(feed));

    let served = async {
        let running = handler.serve((requests, tokio::io::stdout())).await;
        running.map_err(|error| StdioError::NoClient(error.into()))?.waiting().await?;
        Ok(())
    };
    tokio::select! {
        ended = served => ended,
        () = service.stopping() => Ok(()),
    }
}

async fn read_stdin(mut feed: DuplexStream) -> std::io::Result<()> {
    let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
    while let Some(line) = lines.next_segment().await? {
        feed.write_all(&numbers::tag(line)).await?;
        feed.write_all(b"\n").await?;
    }
    Ok(())
}
