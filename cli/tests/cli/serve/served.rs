//! A running server, and a plain HTTP client for it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value as Json;

use crate::project::{Project, Running};

#[derive(Clone)]
pub(crate) struct Served {
    pub(crate) address: String,
    headers: String,
    process: Arc<Mutex<Running>>,
    log: Arc<Mutex<String>>,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) head: String,
    pub(crate) body: String,
}

/// The deadline only keeps a fault from hanging the tests.
#[track_caller]
pub(crate) fn eventually<T, E: std::fmt::Debug>(mut attempt: impl FnMut() -> Result<T, E>) -> T {
    let started = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(why) => assert!(started.elapsed() < Duration::from_secs(90), "it never happened: {why:?}"),
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Served {
    pub(crate) fn new(project: &Project, flags: &[&str]) -> Self {
        Self::spawn(project.command(&[&["serve", ".", "--listen", "127.0.0.1:0"], flags].concat()))
    }

    pub(crate) fn spawn(mut command: Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let (mut lines, mut said) =
            (BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok), String::new());
        let address = lines.find_map(|line| {
            said += &format!("{line}\n");
            Some(line.split_once("listening on http://")?.1.split(['/', '"']).next()?.to_owned())
        });
        let (address, log) =
            (address.unwrap_or_else(|| panic!("it did not start: {said}")), Arc::new(Mutex::new(said)));
        let kept = log.clone();
        std::thread::spawn(move || lines.for_each(|line| *kept.lock().unwrap() += &format!("{line}\n")));
        Self { headers: format!("Host: {address}\r\n"), address, process: Mutex::new(Running(child)).into(), log }
    }

    pub(crate) fn with(&self, header: &str) -> Self {
        let kept = if header.starts_with("Host:") { "" } else { &self.headers };
        Self { headers: format!("{kept}{header}\r\n"), ..self.clone() }
    }

    pub(crate) fn by(&self, token: &str) -> Self {
        self.with(&format!("Authorization: Bearer {token}"))
    }

    pub(crate) fn try_send(&self, method: &str, path: &str, body: &[u8]) -> Option<Reply> {
        let (mut stream, mut text) = (TcpStream::connect(&self.address).ok()?, String::new());
        let head = format!("{method} {path} HTTP/1.0\r\n{}Content-Length: {}\r\n\r\n", self.headers, body.len());
        stream.set_read_timeout(Some(Duration::from_secs(90))).unwrap();
        stream.write_all(&[head.as_bytes(), body].concat()).and_then(|()| stream.read_to_string(&mut text)).ok()?;
        let (head, body) = text.split_once("\r\n\r\n")?;
        Some(Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() })
    }

    #[track_caller]
    pub(crate) fn send(&self, method: &str, path: &str, body: &[u8]) -> Reply {
        self.try_send(method, path, body).unwrap_or_else(|| panic!("{method} {path} got no answer:\n{}", self.log()))
    }

    pub(crate) fn get(&self, path: &str) -> Reply {
        self.send("GET", path, b"")
    }

    pub(crate) fn post(&self, path: &str, body: Json) -> Reply {
        self.send("POST", path, body.to_string().as_bytes())
    }

    /// Starts a run, and gives it once it has stopped.
    #[track_caller]
    pub(crate) fn run(&self, body: Json) -> Json {
        self.post("/v1/runs?wait=60", body).is(201)
    }

    pub(crate) fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    pub(crate) fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.process.lock().unwrap().0), signal)
            .unwrap();
    }

    pub(crate) fn exit_code(&self) -> Option<i32> {
        self.process.lock().unwrap().0.wait().unwrap().code()
    }
}

impl Reply {
    /// Any error must be a problem document.
    #[track_caller]
    pub(crate) fn is(self, status: u16) -> Json {
        assert_eq!(self.status, status, "{}", self.body);
        let json: Json = serde_json::from_str(&self.body).unwrap_or_default();
        assert!(
            status < 400
                || (self.head.contains("application/problem+json")
                    && json["status"] == status
                    && json["detail"].is_string()),
            "{self:?}"
        );
        json
    }
}

pub(crate) fn path_of(run: &Json, rest: &str) -> String {
    format!("/v1/runs/{}{rest}", run["run"].as_str().unwrap())
}

pub(crate) fn approval_of(run: &Json) -> String {
    format!("/v1/approvals/{}?wait=60", run["waiting"]["id"].as_str().unwrap())
}
