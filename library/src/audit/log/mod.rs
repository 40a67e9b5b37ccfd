//! Reading the logs that frameworks and vendors' libraries write.
//!
//! A log is JSON Lines or one JSON array, in UTF-8 or UTF-16. It may hold OpenAI chat or Responses, Anthropic, Gemini
//! or Bedrock messages, LangChain's or the Vercel AI SDK's, ShareGPT, or OpenTelemetry GenAI spans. Each message is
//! read by its own shape, so nothing needs to be said about the format.
//!
//! Whatever is not understood might be a call, so it makes its conversation [`Unread`] and is never skipped.

mod entry;
mod gemini;
mod langchain;
mod message;
mod parts;
mod problem;
mod responses;
mod spans;
mod split;
mod transcript;
mod vercel;

use std::collections::VecDeque;
use std::io::Read;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
pub use problem::{Problem, Unread};
use spans::Traces;
use split::{Entry, Piece, Splitter};
use transcript::Transcript;

use crate::gate::ToolCall;

/// The calls of one conversation, in order.
#[derive(Debug)]
#[non_exhaustive]
pub struct Conversation {
    /// Its own id or, if it has none, its position in the log from 1.
    pub id: String,
    pub calls: Vec<LoggedCall>,
}

/// A call with its recorded result, if it has one.
#[derive(Debug)]
#[non_exhaustive]
pub struct LoggedCall {
    /// The position of its message in the conversation, from 0.
    pub message: usize,
    /// Its position among the calls of that message.
    pub position: usize,
    /// What the user said since the call before it.
    pub user_said: Vec<String>,
    pub call: ToolCall,
    id: Option<String>,
}

/// The conversations of a log, one at a time as they are read. Those that are made of spans come last.
pub struct Conversations<R> {
    pieces: Splitter<DecodeReaderBytes<R, Vec<u8>>>,
    /// Messages that stand by themselves are one conversation.
    loose: Option<Result<Transcript, Unread>>,
    traces: Traces,
    ready: VecDeque<Result<Conversation, Unread>>,
    count: usize,
}

impl<R: Read> Conversations<R> {
    pub fn new(log: R) -> Self {
        let utf8 = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(log);
        Self { pieces: Splitter::new(utf8), loose: None, traces: Traces::default(), ready: VecDeque::new(), count: 0 }
    }

    fn take_entry(&mut self, entry: &Entry) {
        if entry::is_message(&entry.json) {
            let loose = self.loose.get_or_insert_with(|| Ok(Transcript::default()));
            if let Ok(transcript) = loose
                && let Err(problem) = transcript.add_message(&entry.json)
            {
                *loose = Err(entry.unread(problem));
            }
            return;
        }
        self.finish_loose();
        if spans::are_spans(&entry.json) {
            if let Err(problem) = self.traces.add(&entry.json, entry.line) {
                self.ready.push_back(Err(entry.unread(problem)));
            }
            return;
        }
        let transcript = entry::read(&entry.json).map_err(|problem| entry.unread(problem));
        self.finish(entry::id(&entry.json), transcript);
    }

    fn finish_loose(&mut self) {
        if let Some(transcript) = self.loose.take() {
            self.finish(None, transcript);
        }
    }

    fn finish(&mut self, id: Option<String>, transcript: Result<Transcript, Unread>) {
        self.count += 1;
        let id = id.unwrap_or_else(|| self.count.to_string());
        self.ready.push_back(transcript.map(|transcript| Conversation { id, calls: transcript.into_calls() }));
    }
}

impl<R: Read> Iterator for Conversations<R> {
    type Item = Result<Conversation, Unread>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            match self.pieces.next() {
                Some(Ok(Piece::Entry(entry))) => self.take_entry(&entry),
                Some(Ok(Piece::EndOfArray)) => self.finish_loose(),
                Some(Err(unread)) => {
                    self.finish_loose();
                    self.ready.push_back(Err(unread));
                }
                None => {
                    self.finish_loose();
                    self.ready.extend(std::mem::take(&mut self.traces).into_conversations());
                    break;
                }
            }
        }
        self.ready.pop_front()
    }
}
