//! An agent with a read, an idempotent write and two others, and a server that counts what it is sent.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::project::Project;

const ORDER: &str = r#"belay 1
agent order {
  input id: string
  fact stock: int
  fact hold: int
  fact receipt: int
  fact letter: int
  goal "Sell {id}" { told: known(letter) }
  action look(id: string = id) -> int { effect read; via http t POST "/look"; provides stock = result }
  action reserve(id: string = id) -> int { effect write idempotent; requires stock > 0; via http t POST "/reserve"; provides hold = result }
  action charge(id: string = id) -> int { effect irreversible; requires hold > 0; via http t POST "/charge"; provides receipt = result }
  action mail(id: string = id) -> int { effect write; requires receipt > 0; via http t POST "/mail"; provides letter = result }
}
"#;

#[derive(Clone)]
pub(super) struct Entry {
    pub(super) action: String,
    pub(super) order: String,
    pub(super) key: String,
}

pub(super) struct Ledger {
    url: String,
    pub(super) entries: Arc<Mutex<Vec<Entry>>>,
}

impl Ledger {
    /// It is the model too, and picks the first tool that it is offered.
    pub(super) fn new(delay: Duration) -> Self {
        let (listener, entries) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<Entry>>>::default());
        let ledger = Self { url: format!("http://{}", listener.local_addr().unwrap()), entries: entries.clone() };
        std::thread::spawn(move || {
            for (stream, entries) in listener.incoming().flatten().map(|stream| (stream, entries.clone())) {
                std::thread::spawn(move || answer(stream, &entries, delay));
            }
        });
        ledger
    }

    pub(super) fn project(&self) -> Project {
        let (project, url) = (Project::new(), &self.url);
        project.write("order.agent", ORDER).write(
            "belay.toml",
            format!("[servers.t]\nurl = \"{url}\"\n[models.default]\nname = \"m\"\nbase_url = \"{url}\""),
        );
        project
    }

    pub(super) fn count(&self, order: &str, action: &str) -> usize {
        self.entries.lock().unwrap().iter().filter(|entry| entry.order == order && entry.action == action).count()
    }

    /// The run has finished with each write made once, or waits to hear of one that was made at most once.
    #[track_caller]
    pub(super) fn assert_safe(&self, report: &Json) {
        let order = report["inputs"]["id"].as_str().unwrap();
        let writes = ["charge", "mail"].map(|action| self.count(order, action));
        let entries = self.entries.lock().unwrap();
        let keys: BTreeSet<_> = entries
            .iter()
            .filter(|entry| entry.order == order && entry.action == "reserve")
            .map(|entry| &entry.key)
            .collect();
        let is_safe =
            match (report["status"].as_str(), report["waiting"]["kind"].as_str(), report["waiting"]["action"].as_str())
            {
                (Some("finished"), ..) => writes == [1, 1],
                (_, Some("outcome"), Some("charge")) => writes[0] <= 1 && writes[1] == 0,
                (_, Some("outcome"), Some("mail")) => writes[0] == 1 && writes[1] <= 1,
                _ => false,
            };
        assert!(is_safe && keys.len() == 1, "writes {writes:?}, keys {keys:?}: {report}");
    }
}

fn answer(stream: TcpStream, entries: &Mutex<Vec<Entry>>, delay: Duration) -> Option<()> {
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut head).ok()? > 2 {}
    let header = |name: &str| head.lines().find_map(|line| line.strip_prefix(name));
    let mut body = vec![0; header("content-length: ")?.parse().ok()?];
    stream.read_exact(&mut body).ok()?;
    let body: Json = serde_json::from_slice(&body).ok()?;
    let (action, order, reply) = match body["tools"][0]["function"]["name"].as_str() {
        Some(tool) => {
            let order = body["messages"][0]["content"].as_str()?.split("Sell ").nth(1)?.split_whitespace().next()?;
            let message = json!({ "tool_calls": [{ "id": "c", "function": { "name": tool, "arguments": "{}" } }] });
            ("model", order, json!({ "choices": [{ "message": message, "finish_reason": "tool_calls" }] }))
        }
        None => (&head.split(' ').nth(1)?[1..], body["id"].as_str()?, json!(1)),
    };
    entries.lock().unwrap().push(Entry {
        action: action.into(),
        order: order.into(),
        key: header("idempotency-key: ").unwrap_or_default().into(),
    });
    std::thread::sleep(delay);
    write!(
        stream.get_mut(),
        "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{reply}",
        reply.to_string().len()
    )
    .ok()
}
