//! An HTTP server that gives scripted replies and keeps what it was sent.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value as Json, json};

pub(crate) enum Response {
    Send(u16, String),
    Hang,
    Close,
}

pub(crate) struct Request {
    /// The request line and the headers.
    pub(crate) head: String,
    pub(crate) body: Json,
    /// The body as it was sent.
    pub(crate) text: String,
}

pub(crate) struct Server {
    pub(crate) url: String,
    pub(crate) requests: Receiver<Request>,
}

pub(crate) fn sends(body: Json) -> Response {
    Response::Send(200, body.to_string())
}

pub(crate) fn openai(message: Json, finish: &str) -> Response {
    sends(
        json!({ "choices": [{ "message": message, "finish_reason": finish }], "usage": { "prompt_tokens": 100, "completion_tokens": 10 } }),
    )
}

pub(crate) fn model_picks(action: &str, args: Json) -> Response {
    openai(
        json!({ "tool_calls": [{ "id": "call_1", "function": { "name": action, "arguments": args.to_string() } }] }),
        "tool_calls",
    )
}

pub(crate) fn model_says(text: impl ToString) -> Response {
    openai(json!({ "content": text.to_string() }), "stop")
}

impl Server {
    pub(crate) fn new(script: impl IntoIterator<Item = Response>) -> Self {
        let (listener, script) = (TcpListener::bind("127.0.0.1:0").unwrap(), Vec::from_iter(script));
        let (url, (sender, requests)) = (format!("http://{}", listener.local_addr().unwrap()), channel());
        std::thread::spawn(move || {
            let (mut script, mut held) = (script.into_iter(), Vec::new());
            for stream in listener.incoming() {
                let mut stream = BufReader::new(stream.unwrap());
                let Some(request) = read_request(&mut stream) else { continue };
                sender.send(request).ok();
                match script.next().unwrap_or(Response::Send(404, "the script has ended".into())) {
                    Response::Send(status, body) => {
                        let head = format!(
                            "HTTP/1.1 {status} X\r\ncontent-length: {}\r\nretry-after: 0\r\nconnection: close",
                            body.len()
                        );
                        stream.get_mut().write_all(format!("{head}\r\n\r\n{body}").as_bytes()).ok();
                    }
                    Response::Hang => held.push(stream),
                    Response::Close => {}
                }
            }
        });
        Self { url, requests }
    }

    pub(crate) fn received(&self) -> Vec<Request> {
        self.requests.try_iter().collect()
    }

    pub(crate) fn as_server(&self, name: &str) -> String {
        format!("[servers.{name}]\nurl = \"{}\"\ntoken_env = \"TEST_KEY\"\n", self.url)
    }

    pub(crate) fn as_model(&self, provider: &str) -> String {
        format!(
            "[models.default]\nprovider = \"{provider}\"\nname = \"m\"\nbase_url = \"{}/v1\"\napi_key_env = \"TEST_KEY\"\n",
            self.url
        )
    }
}

/// Answers requests side by side, each with the status that `answer` gives. Gives its URL.
pub(crate) fn answering(answer: impl Fn(&Request) -> u16 + Send + Sync + 'static) -> String {
    let (listener, answer) = (TcpListener::bind("127.0.0.1:0").unwrap(), std::sync::Arc::new(answer));
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (stream, answer) in listener.incoming().flatten().map(|stream| (stream, answer.clone())) {
            std::thread::spawn(move || {
                let mut stream = BufReader::new(stream);
                let status = answer(&read_request(&mut stream)?);
                write!(stream.get_mut(), "HTTP/1.1 {status} X\r\ncontent-length: 2\r\nconnection: close\r\n\r\n{{}}")
                    .ok()
            });
        }
    });
    url
}

fn read_request(stream: &mut BufReader<TcpStream>) -> Option<Request> {
    let mut head = String::new();
    while stream.read_line(&mut head).ok()? > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    stream.read_exact(&mut body).ok()?;
    let text = String::from_utf8_lossy(&body).into_owned();
    head.ends_with("\r\n\r\n").then(|| Request { head, body: serde_json::from_slice(&body).unwrap_or_default(), text })
}
