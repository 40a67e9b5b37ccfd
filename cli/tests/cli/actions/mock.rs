//! An HTTP server that answers by a function, and keeps what it was sent.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug)]
pub(super) struct Request {
    pub(super) method: String,
    /// With its query.
    pub(super) path: String,
    headers: BTreeMap<String, String>,
    pub(super) body: String,
}

#[derive(Clone)]
pub(super) struct Response {
    status: u16,
    headers: String,
    body: Vec<u8>,
}

pub(super) struct Mock {
    pub(super) url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

pub(super) fn bytes(content_type: &str, body: impl Into<Vec<u8>>) -> Response {
    Response { status: 200, headers: String::new(), body: body.into() }.with("content-type", content_type)
}

pub(super) fn json(body: impl ToString) -> Response {
    bytes("application/json", body.to_string())
}

pub(super) fn status(status: u16) -> Response {
    bytes("text/plain", "").status(status)
}

impl Response {
    pub(super) fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub(super) fn with(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }
}

impl Request {
    pub(super) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    /// The address that it was sent to, without a path.
    pub(super) fn origin(&self) -> String {
        format!("http://{}", self.header("host"))
    }

    fn read(stream: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines = (&mut reader).lines().map_while(Result::ok);
        let first = lines.next()?;
        let mut headers = BTreeMap::new();
        for line in lines.take_while(|line| !line.is_empty()) {
            let (name, value) = line.split_once(": ")?;
            headers.insert(name.to_owned(), value.to_owned());
        }
        let mut body = String::new();
        let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        reader.take(length).read_to_string(&mut body).ok()?;
        let mut words = first.split(' ');
        Some(Self { method: words.next()?.into(), path: words.next()?.into(), headers, body })
    }
}

impl Mock {
    pub(super) fn new(mut answer: impl FnMut(&Request) -> Response + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let kept = requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some(request) = Request::read(&stream) else { continue };
                kept.lock().unwrap().push(request.clone());
                let Response { status, headers, body } = answer(&request);
                let head = format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n", body.len());
                stream.write_all(&[head.as_bytes(), b"connection: close\r\n\r\n", &body].concat()).ok();
            }
        });
        Self { url, requests }
    }

    pub(super) fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The requests whose path or body holds the words.
    pub(super) fn requests_with(&self, words: &str) -> Vec<Request> {
        let mut requests = self.requests();
        requests.retain(|request| request.path.contains(words) || request.body.contains(words));
        requests
    }

    /// A `belay.toml` in which it is the server `s`.
    pub(super) fn as_server(&self, more_keys: &str) -> String {
        format!("[servers.s]\nurl = \"{}\"\n{more_keys}\n", self.url)
    }
}
