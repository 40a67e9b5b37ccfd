//! Reads a reply's body, whole or as server-sent events, up to a limit.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::stream::{self, BoxStream, StreamExt};
use reqwest::Response;
use sse_stream::SseStream;

use crate::describe;

pub use sse_stream::Sse as Event;

/// The largest result or model reply, in bytes.
pub const MAX_RESULT: usize = 8 << 20;

#[derive(Clone, Debug, thiserror::Error)]
pub enum BodyError {
    /// Worded for [`MAX_RESULT`]. A caller with another limit says so itself.
    #[error("the reply is larger than the result size limit of {} MiB", MAX_RESULT >> 20)]
    TooLarge,
    #[error("the reply broke off: {0}")]
    Broken(String),
}

impl From<reqwest::Error> for BodyError {
    fn from(error: reqwest::Error) -> Self {
        Self::Broken(describe(&error))
    }
}

pub async fn read_body(response: Response) -> Result<Vec<u8>, BodyError> {
    read_at_most(response, MAX_RESULT).await
}

pub async fn read_at_most(mut response: Response, limit: usize) -> Result<Vec<u8>, BodyError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > limit {
            return Err(BodyError::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// The events of a `text/event-stream` reply.
pub struct Events {
    events: BoxStream<'static, Result<Event, sse_stream::Error>>,
    /// The bytes that have come since the last event.
    unparsed: Arc<AtomicUsize>,
}

impl Events {
    /// `limit` is the most bytes that one event may take.
    pub fn new(response: Response, limit: usize) -> Self {
        let unparsed = Arc::new(AtomicUsize::new(0));
        let chunks = stream::try_unfold((response, unparsed.clone()), move |(mut response, unparsed)| async move {
            let Some(chunk) = response.chunk().await? else { return Ok(None) };
            let earlier = unparsed.fetch_add(chunk.len(), Ordering::Relaxed);
            if earlier + chunk.len() > limit {
                return Err(BodyError::TooLarge);
            }
            Ok(Some((chunk, (response, unparsed))))
        });
        Self { events: SseStream::from_bytes_stream(chunks).boxed(), unparsed }
    }

    /// `None` once the stream has ended.
    pub async fn next(&mut self) -> Result<Option<Event>, BodyError> {
        let event = self.events.next().await.transpose();
        self.unparsed.store(0, Ordering::Relaxed);
        event.map_err(|error| {
            if let sse_stream::Error::Body(cause) = &error
                && let Some(own) = cause.downcast_ref::<BodyError>()
            {
                return own.clone();
            }
            BodyError::Broken(format!("it is not a stream of events: {error}"))
        })
    }
}
