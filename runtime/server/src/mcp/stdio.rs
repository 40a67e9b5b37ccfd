//! MCP on stdin and stdout. The process is one conversation, at any revision.

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

use super::conversation::{Conversation, Subject};
use super::handler::Handler;
use super::numbers;

#[derive(Debug, thiserror::Error)]
pub enum StdioError {
    #[error("no MCP client began a session: {0}")]
    NoClient(Box<ServerInitializeError>),
    #[error("this is a bug in Belay; please report it: {0}")]
    Bug(#[from] tokio::task::JoinError),
}

/// Until the client hangs up or the service stops. With a `name`, it goes on with the conversation of that name.
pub async fn serve_stdio(subject: Subject, name: Option<String>) -> Result<(), StdioError> {
    let service = subject.service.clone();
    let handler = Handler::lasting(Conversation::new(subject.into(), name), None);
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
