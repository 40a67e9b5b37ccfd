//! Runs an agent on a thread of its own, and calls Python for the actions that are `via host`.

use std::cell::RefCell;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use belay::internal::Interface;
use belay::story::{Detail, Story, without_colour};
use belay::{Project, Runtime, Store};
use belay_engine::log::{Event, Record};
use belay_engine::model::{ModelReply, ToolCall};
use belay_runtime::internal::{FunctionCall, FunctionEnding};
use pyo3::prelude::*;
use serde_json::json;
use tokio::sync::{Notify, oneshot};

use crate::error::Failure;
use crate::order::{self, Order};
use crate::process::{call, executor, on_a_large_stack, open_store};

#[pyclass(frozen, module = "belay._native")]
pub(crate) struct Agent {
    #[pyo3(get)]
    interface: String,
    loaded: Arc<Loaded>,
}

struct Loaded {
    project: Project,
    agent: belay::Agent,
    address: PathBuf,
    /// Made at the first run, so that a process may load its agents and then fork.
    opened: Mutex<Option<Opened>>,
    /// For a benchmark: the action that stands in for every model's choice.
    always_picks: Option<String>,
}

struct Opened {
    store: Store,
    functions: Vec<String>,
    runtime: Arc<Runtime>,
}

#[pyclass(frozen, module = "belay._native")]
pub(crate) struct Job(Arc<Notify>);

#[pyclass(frozen, module = "belay._native")]
pub(crate) struct Reply(Mutex<Option<oneshot::Sender<String>>>);

#[pymethods]
impl Reply {
    /// Takes the call's ending as JSON. The run may have stopped waiting for it.
    fn send(&self, ending: String) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take().map(|sender| sender.send(ending));
    }
}

/// The Python side of one run.
struct Caller {
    /// Takes a call as JSON and its `Reply`, and hands them to another thread.
    serve: Py<PyAny>,
    /// Takes a kind of news, and the news.
    tell: Py<PyAny>,
    /// Present if events are wanted.
    story: Option<RefCell<Story>>,
}

tokio::task_local! {
    static CALLER: Caller;
}

#[pymethods]
impl Agent {
    #[new]
    fn new(
        py: Python,
        path: PathBuf,
        name: Option<String>,
        store: PathBuf,
        config: Option<PathBuf>,
        no_model: bool,
        always_picks: Option<String>,
    ) -> Result<Self, Failure> {
        on_a_large_stack(py, || {
            let project = config.into_iter().fold(Project::open(path)?, Project::with_config);
            let project = if no_model { project.without_models() } else { project };
            let agent = project.agent(name.as_deref())?;
            let interface = json!(Interface::of(&project, &agent)?).to_string();
            let loaded = Loaded { project, agent, address: store, opened: Mutex::default(), always_picks };
            Ok(Self { interface, loaded: loaded.into() })
        })
    }

    /// `tell` hears `started` and any `event`, and then exactly one of `report`, `error` and `stopped`.
    fn start(
        &self,
        order: &str,
        functions: Vec<String>,
        serve: Py<PyAny>,
        tell: Py<PyAny>,
        streams: bool,
        py: Python,
    ) -> Result<Job, Failure> {
        let (order, executor): (Order, _) = (order::parse(order)?, executor()?);
        let (loaded, stop, last_word) = (self.loaded.clone(), Arc::new(Notify::new()), tell.clone_ref(py));
        let caller = Caller { serve, tell, story: streams.then(|| Story::new(Detail::Live).into()) };
        let job = Job(stop.clone());
        let work = CALLER.scope(caller, async move {
            let run = async { order.carry_out(&*loaded.runtime(functions)?, &loaded.agent).await };
            tokio::select! {
                biased;
                () = stop.notified() => None,
                outcome = run => Some(outcome),
            }
        });
        executor.spawn_blocking(move || match std::panic::catch_unwind(AssertUnwindSafe(|| executor.block_on(work))) {
            Ok(None) => call(&last_word, ("stopped", "")),
            Ok(Some(Ok(report))) => call(&last_word, ("report", serde_json::to_string(&report).unwrap_or_default())),
            Ok(Some(Err(failure))) => call(&last_word, ("error", PyErr::from(failure))),
            Err(_) => call(&last_word, ("error", PyErr::from(Failure::from(belay::Error::Bug("a run stopped"))))),
        });
        Ok(job)
    }
}

#[pymethods]
impl Job {
    /// The run stops where it is, and can be resumed.
    fn stop(&self) {
        self.0.notify_one();
    }
}

impl Loaded {
    fn runtime(&self, functions: Vec<String>) -> Result<Arc<Runtime>, Failure> {
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        let store = match &*opened {
            Some(opened) if opened.functions == functions => return Ok(opened.runtime.clone()),
            Some(opened) => opened.store.clone(),
            None => open_store(&self.address)?,
        };
        let runtime = self.project.runtime(store.clone())?.with_observer(observe);
        let mut runtime = functions.iter().fold(runtime, |runtime, name| runtime.with_function(name, serve));
        if let Some(name) = self.always_picks.clone() {
            let call = ToolCall { id: "c".into(), name, arguments: "{}".into() };
            runtime = runtime.with_stand_in(move |_| ModelReply { calls: vec![call.clone()], ..ModelReply::default() });
        }
        Ok(opened.insert(Opened { store, functions, runtime: runtime.into() }).runtime.clone())
    }
}

async fn serve(request: FunctionCall) -> FunctionEnding {
    let (sender, answer) = oneshot::channel();
    CALLER.with(|caller| call(&caller.serve, (request.to_json().to_string(), Reply(Some(sender).into()))));
    let ending = answer.await.ok().and_then(|answer| serde_json::from_str(&answer).ok());
    ending.unwrap_or_else(|| FunctionEnding::Raised("the function gave no answer".into()))
}

fn observe(Record { event, .. }: &Record) {
    CALLER.with(|Caller { tell, story, .. }| {
        if let Event::Started { run, .. } = event {
            call(tell, ("started", &**run));
        }
        if let Some(story) = story {
            let text = without_colour(&story.borrow_mut().tell(event));
            call(tell, ("event", json!({ "data": event, "text": text }).to_string()));
        }
    });
}
