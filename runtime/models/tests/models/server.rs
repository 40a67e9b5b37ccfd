//! An HTTP server that gives scripted replies and keeps what it was sent.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use serde_json::Value as Json;

#[derive(Clone, Default)]
pub(crate) struct Response {
    pub(crate) status: u16,
    pub(crate) content_type: String,
    pub(crate) chunks: Vec<Vec<u8>>,
    /// Before each chunk.
    pub(crate) pause: Duration,
    /// The connection stays open after the last chunk.
    pub(crate) hangs: bool,
}

impl Response {
    pub(crate) fn whole(status: u16, body: impl ToString) -> Self {
        let chunks = vec![body.to_string().into_bytes()];
        Self { status, content_type: "application/json".into(), chunks, ..Self::default() }
    }

    /// One chunk for each event, framed as the protocol does it.
    pub(crate) fn stream(protocol: &str, events: &[String]) -> Self {
        let (content_type, chunks) = match protocol {
            "converse" => ("application/vnd.amazon.eventstream", events.iter().map(|event| frame(event)).collect()),
            _ => ("text/event-stream", events.iter().map(|event| format!("data: {event}\n\n").into_bytes()).collect()),
        };
        Self { status: 200, content_type: content_type.into(), chunks, ..Self::default() }
    }
}

/// An event `{KIND: PAYLOAD}` as one of AWS's frames.
fn frame(event: &str) -> Vec<u8> {
    let event: Json = serde_json::from_str(event).unwrap();
    let (kind, payload) = event.as_object().unwrap().iter().next().unwrap();
    let class = if kind.ends_with("Exception") { "exception" } else { "event" };
    let message = Message::new(payload.to_string())
        .add_header(Header::new(":message-type", HeaderValue::String(class.into())))
        .add_header(Header::new(format!(":{class}-type"), HeaderValue::String(kind.clone().into())));
    let mut bytes = Vec::new();
    aws_smithy_eventstream::frame::write_message_to(&message, &mut bytes).unwrap();
    bytes
}

pub(crate) struct Request {
    /// The request line and the headers.
    pub(crate) head: String,
    pub(crate) text: String,
    pub(crate) body: Json,
}

pub(crate) struct Server {
    pub(crate) url: String,
    requests: Receiver<Request>,
}

impl Server {
    pub(crate) fn new(script: impl IntoIterator<Item = Response>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = channel();
        let script = Vec::from_iter(script);
        std::thread::spawn(move || {
            let mut held = Vec::new();
            for (response, stream) in script.into_iter().zip(listener.incoming()) {
                let mut stream = stream.unwrap();
                sender.send(read(&stream)).ok();
                write(&mut stream, &response).ok();
                if response.hangs {
                    held.push(stream);
                }
            }
            for mut stream in held {
                stream.read_to_end(&mut Vec::new()).ok();
            }
        });
        Self { url, requests }
    }

    pub(crate) fn received(&self) -> Vec<Request> {
        self.requests.try_iter().collect()
    }
}

fn read(stream: &TcpStream) -> Request {
    let mut stream = BufReader::new(stream);
    let mut head = String::new();
    while stream.read_line(&mut head).unwrap() > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut text = String::new();
    stream.take(length.unwrap_or(0)).read_to_string(&mut text).unwrap();
    Request { head, body: serde_json::from_str(&text).unwrap_or_default(), text }
}

fn write(stream: &mut TcpStream, response: &Response) -> std::io::Result<()> {
    let Response { status, content_type, .. } = response;
    stream.set_nodelay(true)?;
    write!(stream, "HTTP/1.1 {status} X\r\ncontent-type: {content_type}\r\nconnection: close\r\n\r\n")?;
    for chunk in &response.chunks {
        std::thread::sleep(response.pause);
        stream.write_all(chunk)?;
    }
    Ok(())
}
