//! `belay serve`, `ui`, `mcp` and `worker`: start the service, and stop it gracefully at a signal.

pub(crate) mod compile;
pub(crate) mod log;
mod temporal;

use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use belay::internal::{absolute, folder_of};
use belay_ir::sources::Sources;
use belay_runtime::Store;
use belay_server::{Compile, McpSubject, Options, Service};
use serde_json::Value as Json;

use crate::args::{Format, Mcp, Serve, Serving, Shared, Ui, Worker};
use crate::{Exit, Failure, Outcome, load, signals};

/// The evaluators recurse to their nesting limits. Only what is used of it takes memory.
const WORKER_STACK: usize = 16 << 20;
/// For runs that compute and for waits on the store. The service lets far fewer than this compute at once.
const BLOCKING_THREADS: usize = 256;

/// What one of the commands serves, and how.
struct Setup<'a> {
    /// `None` serves the store's runs and no agent.
    path: Option<&'a Path>,
    serving: &'a Serving,
    listens: bool,
    tells_webhooks: bool,
    /// With no `[auth]`, the principal of every caller.
    principal: Option<Json>,
    /// Temporal's address and the task queue.
    workers: Option<(&'a str, &'a str)>,
}

impl<'a> Setup<'a> {
    fn new(path: Option<&'a Path>, serving: &'a Serving) -> Self {
        Self { path, serving, listens: true, tells_webhooks: false, principal: None, workers: None }
    }
}

pub(crate) fn serve(serve: &Serve, shared: &Shared) -> Outcome {
    let setup = Setup {
        tells_webhooks: true,
        principal: serve.principal.clone(),
        workers: serve.temporal.as_deref().map(|address| (address, &*serve.task_queue)),
        ..Setup::new(Some(&serve.path), &serve.serving)
    };
    with_service(setup, shared, async |service| {
        let listener = belay_server::bind(&service, &serve.listen, "").await?;
        service.keep_up();
        belay_server::serve(listener, service).await;
        Ok(())
    })
}

/// It takes up no run unasked, so that looking at a store changes none.
pub(crate) fn ui(ui: &Ui, shared: &Shared) -> Outcome {
    with_service(Setup::new(ui.path.as_deref(), &Serving::default()), shared, async |service| {
        let listener = belay_server::bind(&service, &ui.listen, "").await?;
        belay_server::serve(listener, service).await;
        Ok(())
    })
}

pub(crate) fn mcp(mcp: &Mcp, shared: &Shared) -> Outcome {
    let mut start = mcp.subject.request().into_start();
    start.lead = belay_server::Lead::Client;
    let setup = Setup {
        listens: mcp.listen.is_some(),
        principal: start.principal.clone(),
        ..Setup::new(Some(&mcp.subject.file), &mcp.serving)
    };
    with_service(setup, shared, async |service| {
        if mcp.listen.is_none() && service.logs_to_stdout() {
            return Err(Failure("stdout carries MCP, so give the decision log a file".into()));
        }
        let revision = service.live().revision();
        let revision = revision.map_err(|_| Failure("the policies do not load, so nothing may run".into()))?;
        let agent = revision.select(mcp.subject.agent.as_deref())?;
        // What would fail for every client is said now.
        let name = service.client(agent, start.clone()).await?.agent().name.to_string();
        let subject = McpSubject { service: service.clone(), agent: name, start, lists_all_tools: mcp.all_tools };
        let Some(address) = &mcp.listen else {
            let served = belay_server::serve_mcp_stdio(subject, mcp.session.clone()).await;
            return served.map_err(|error| Failure(error.to_string()));
        };
        let listener = belay_server::bind(&service, address, "/mcp").await?;
        belay_server::serve_mcp(listener, subject).await;
        Ok(())
    })
}

pub(crate) fn worker(worker: &Worker, shared: &Shared) -> Outcome {
    let (address, queue) = (&worker.temporal, &worker.task_queue);
    let setup =
        Setup { listens: false, workers: Some((address, queue)), ..Setup::new(Some(&worker.path), &worker.serving) };
    with_service(setup, shared, async |service| temporal::work(service, address, queue).await)
}

fn with_service(setup: Setup, shared: &Shared, front: impl AsyncFnOnce(Arc<Service>) -> Outcome<()>) -> Outcome {
    let workers = setup.workers;
    let (mut options, store) = prepare(setup, shared)?;
    signals::raise_file_limit();
    let executor = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(BLOCKING_THREADS)
        .thread_stack_size(WORKER_STACK)
        .enable_all()
        .build()?;
    let served = executor.block_on(async {
        let hangups = signals::Hangups::catch()?;
        if let Some((address, queue)) = workers {
            options.dispatch = Some(temporal::dispatcher(address, queue).await?);
        }
        let service = Service::start(options, store).await?;
        attend(&service, front(service.clone()), hangups).await
    });
    // Dropping the tasks ends the commands that they started.
    executor.shutdown_timeout(Duration::from_millis(500));
    served.map(|()| Exit::Success)
}

fn prepare(setup: Setup, shared: &Shared) -> Outcome<(Options, Store)> {
    let Setup { path, serving, listens, tells_webhooks, principal, .. } = setup;
    let (compile, store) = match path {
        Some(path) => {
            belay::Project::open(path)?;
            (compile::compiler(path, shared, serving.no_model)?, load::store(shared)?)
        }
        None => (Arc::new(|_: &dyn Sources| Ok(Vec::new())) as Compile, load::existing_store(shared)?),
    };
    let place = absolute(path.unwrap_or(Path::new(".")))?;
    let options = Options {
        compile,
        identity: format!(
            "{} {}",
            path.map_or(Path::new(""), |_| place.components().as_path()).display(),
            serving.no_model
        ),
        folder: if place.is_dir() { place } else { folder_of(&place)? },
        config: shared.config.as_deref().map(absolute).transpose()?,
        listens,
        principal,
        policy: serving.policy.clone(),
        shadow: serving.shadow.clone(),
        decision_log: serving.decision_log.clone(),
        tells_webhooks,
        logs_runs: shared.format == Format::Json,
        dispatch: None,
    };
    Ok((options, store))
}

/// Until the front ends or a signal stops it, and then until the calls in flight have ended.
async fn attend(
    service: &Service,
    front: impl Future<Output = Outcome<()>>,
    mut hangups: signals::Hangups,
) -> Outcome<()> {
    let mut front = pin!(front);
    let mut stop = pin!(signals::stop(false));
    let ended = loop {
        tokio::select! {
            biased;
            () = &mut stop => break None,
            ended = &mut front => break Some(ended),
            () = hangups.next() => service.reload(),
        }
    };
    let rest = async { if let Some(ended) = ended { ended } else { front.await } };
    let ended = tokio::select! {
        ((), ended) = async { tokio::join!(service.stop(), rest) } => ended,
        () = signals::stop(false) => Ok(()),
    };
    service.close();
    ended
}
