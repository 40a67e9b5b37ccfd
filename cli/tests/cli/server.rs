//! An HTTP server that gives scripted replies and keeps what it was sent.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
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
                let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
                while stream.read_line(&mut head).unwrap() > 2 {}
                let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                let mut body = vec![0; length.unwrap_or(0)];
                stream.read_exact(&mut body).unwrap();
                let text = String::from_utf8_lossy(&body).into_owned();
                sender.send(Request { head, body: serde_json::from_slice(&body).unwrap_or_default(), text }).ok();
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
