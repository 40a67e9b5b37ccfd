//! Python processes that hold an agent's functions, one for each folder. `belay._worker` is the other side.
//!
//! Each request is a line of JSON with an `id`. Its answer has the same `id`, and either `reply` or `problem`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use belay_ir::{Agent, Expr, Via};
use belay_net::MAX_RESULT;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStdout;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use crate::Actions;
use crate::process::{Process, Program, Started, Tail, write_lines};

/// The folder joins the search path only afterwards, so that none of its files stands in for one of the worker's own.
const START: &str = "import sys; sys.path[:] = filter(None, sys.path); import belay._worker as w; w.main()";
/// A module may import large libraries.
const IMPORT_TIMEOUT: Duration = Duration::from_secs(120);
const LAST_WORDS: usize = 600;
/// A result is JSON text inside a string, in which each byte may be escaped again.
const LONGEST_LINE: u64 = 2 * MAX_RESULT as u64 + 1024;

static INTERPRETER: OnceLock<String> = OnceLock::new();

/// Workers run in this interpreter, in place of the one on the `PATH`.
pub fn use_python(interpreter: String) {
    INTERPRETER.set(interpreter).ok();
}

#[derive(Default)]
pub(crate) struct Workers(tokio::sync::Mutex<BTreeMap<PathBuf, Arc<Worker>>>);

/// `None` once the worker has gone.
type Pending = Option<BTreeMap<u64, oneshot::Sender<Json>>>;

/// Dropping it ends the process.
pub(crate) struct Worker {
    pub(crate) process: Process,
    requests: mpsc::UnboundedSender<String>,
    pending: Arc<Mutex<Pending>>,
    next_id: AtomicU64,
    imported: Mutex<BTreeSet<String>>,
    last_words: Tail,
    _tasks: JoinSet<()>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Workers {
    /// The folder's worker, once it has imported the function. One that has died is replaced.
    pub(crate) async fn with_function(
        &self,
        folder: &Path,
        function: &str,
        secrets: &[String],
    ) -> Result<Arc<Worker>, String> {
        let worker = {
            let mut all = self.0.lock().await;
            all.retain(|_, worker| lock(&worker.pending).is_some());
            if let Some(worker) = all.get(folder) {
                worker.clone()
            } else {
                let started = Arc::new(Worker::start(folder, secrets).await?);
                all.entry(folder.into()).or_insert(started).clone()
            }
        };
        if !lock(&worker.imported).contains(function) {
            worker.ask::<()>(json!({ "function": function })).await?;
            lock(&worker.imported).insert(function.into());
        }
        Ok(worker)
    }
}

impl Worker {
    async fn start(folder: &Path, secrets: &[String]) -> Result<Self, String> {
        let python = INTERPRETER.get().map_or(if cfg!(windows) { "python" } else { "python3" }, String::as_str);
        let mut program = Program::new(&[python, "-c", START].map(String::from), folder);
        for variable in secrets {
            program.command.env_remove(variable);
        }
        let Started { process, gate, stdout, stderr } =
            program.start().map_err(|error| format!("cannot start `{python}`: {error}"))?;
        let (requests, to_write) = mpsc::unbounded_channel();
        let (pending, last_words) = (Arc::new(Mutex::new(Some(BTreeMap::new()))), Tail::new(LAST_WORDS));
        let (mut tasks, follower) = (JoinSet::new(), last_words.clone());
        tasks.spawn(write_lines(gate.open().await, to_write));
        tasks.spawn(read_answers(stdout, pending.clone()));
        tasks.spawn(async move { follower.follow(stderr).await });
        Ok(Self {
            process,
            requests,
            pending,
            next_id: 0.into(),
            imported: Mutex::default(),
            last_words,
            _tasks: tasks,
        })
    }

    pub(crate) async fn ask<T: DeserializeOwned>(&self, mut request: Json) -> Result<T, String> {
        let (id, (sender, answer)) = (self.next_id.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        request["id"] = id.into();
        lock(&self.pending).as_mut().map(|pending| pending.insert(id, sender));
        self.requests.send(format!("{request}\n")).ok();
        let Ok(mut answer) = answer.await else { return Err(self.why_it_stopped().await) };
        match answer["problem"].as_str() {
            Some(problem) => Err(problem.into()),
            None => serde_json::from_value(answer["reply"].take()).map_err(|error| error.to_string()),
        }
    }

    async fn why_it_stopped(&self) -> String {
        // What a dying process wrote arrives just after its stdout closes.
        tokio::time::sleep(Duration::from_millis(50)).await;
        match self.last_words.text().trim() {
            "" => "Python has exited".into(),
            words if words.contains("No module named 'belay") => {
                "this Python lacks Belay's package; install `belay-agents` beside your functions".into()
            }
            words => format!("Python has exited, and last wrote: {words}"),
        }
    }
}

async fn read_answers(stdout: ChildStdout, pending: Arc<Mutex<Pending>>) {
    let (mut stdout, mut line) = (BufReader::new(stdout), Vec::new());
    while (&mut stdout).take(LONGEST_LINE).read_until(b'\n', &mut line).await.is_ok() && line.ends_with(b"\n") {
        // The interpreter's start-up files may print before the worker has taken stdout.
        let answer: Json = serde_json::from_slice(&line).unwrap_or_default();
        if let Some(waiting) = answer["id"].as_u64().and_then(|id| lock(&pending).as_mut()?.remove(&id)) {
            waiting.send(answer).ok();
        }
        line.clear();
    }
    *lock(&pending) = None;
}

async fn in_time<T>(work: impl Future<Output = Result<T, String>>) -> Result<T, String> {
    let late = || Err(format!("Python did not import it within {} seconds", IMPORT_TIMEOUT.as_secs()));
    tokio::time::timeout(IMPORT_TIMEOUT, work).await.unwrap_or_else(|_| late())
}

/// The public functions of a module, as MCP would list them.
pub async fn describe(folder: &Path, module: &str) -> Result<Json, String> {
    in_time(async { Worker::start(folder, &[]).await?.ask(json!({ "module": module })).await }).await
}

impl Actions {
    /// Imports each function that is `via python`, and holds its signature to its action.
    pub async fn check_python(&self, agents: &[&Agent], folder: &Path) -> Result<(), String> {
        for action in agents.iter().flat_map(|agent| &agent.actions) {
            let Via::Python(address) = &action.via else { continue };
            let [Expr::Const(function)] = &address[..] else { continue };
            let (function, folder) = (function.to_text(), folder.join(&action.folder));
            let check = async {
                let worker = self.workers.with_function(&folder, &function, &self.shared.keyring.variables).await?;
                worker.ask::<()>(json!({ "function": function, "action": action })).await
            };
            in_time(check)
                .await
                .map_err(|problem| format!("for `{}`, via python \"{function}\": {problem}", action.name))?;
        }
        Ok(())
    }
}
