//! `belay serve`, `ui`, `mcp` and `worker`: start the service, and stop it gracefully at a signal.

mod compile;
mod log;
mod temporal;

use std::path::Path;
use std::sync::Arc;

use belay_ir::sources::Sources;
use belay_runtime::internal::{Compile, Flags, Origin, Service};
use belay_server::Access;
use serde_json::Value as Json;
use tokio::net::TcpListener;

use crate::args::{Format, Mcp, Serve, Serving, Shared, Ui, Worker};
use crate::{Exit, Failure, Outcome, load, signals, terminal};

/// The evaluators recurse to their nesting limits. Only what is used of it takes memory.
const WORKER_STACK: usize = 16 << 20;

pub(crate) fn serve(serve: &Serve, shared: &Shared) -> Outcome {
    let workers = serve.temporal.as_deref().map(|address| (address, &*serve.task_queue));
    with_service(Some(&serve.path), &serve.serving, workers, shared, async |service| {
        let (access, listener) = open(&service, serve.principal.as_ref(), &serve.listen, "").await?;
        service.keep_up();
        belay_server::serve(listener, access).await;
        Ok(())
    })
}

/// It takes up no run unasked, so that looking at a store changes nothing.
pub(crate) fn ui(ui: &Ui, shared: &Shared) -> Outcome {
    with_service(ui.path.as_deref(), &Serving::default(), None, shared, async |service| {
        let (access, listener) = open(&service, None, &ui.listen, "").await?;
        belay_server::serve(listener, access).await;
        Ok(())
    })
}

/// `anonymous` is every caller's principal if there is no `[auth]`.
async fn open(
    service: &Arc<Service>,
    anonymous: Option<&Json>,
    address: &str,
    route: &str,
) -> Outcome<(Access, TcpListener)> {
    let access = Access::new(service.clone(), anonymous).map_err(Failure)?;
    let listener = belay_server::bind(address, service.auth().is_none()).await.map_err(Failure)?;
    service.log(false, &format!("listening on http://{}{route}", listener.local_addr()?));
    Ok((access, listener))
}

pub(crate) fn mcp(mcp: &Mcp, shared: &Shared) -> Outcome {
    with_service(Some(&mcp.subject.file), &mcp.serving, None, shared, async |service| {
        if mcp.listen.is_none() && service.logs_to_stdout() {
            return Err(Failure("stdout carries MCP, so give the decision log a file".into()));
        }
        let revision =
            service.live().revision().map_err(|_| Failure("the policies do not load, so nothing may run".into()))?;
        let (agent, start) =
            (revision.select(mcp.subject.agent.as_deref()).map_err(Failure)?, mcp.subject.request().into_start());
        // What would fail for every client is said now.
        let name = service.client(agent, start.clone()).await?.agent().name.to_string();
        let Some(address) = &mcp.listen else {
            return belay_server::serve_mcp_stdio(service, name, start).await.map_err(Failure);
        };
        let (access, listener) = open(&service, start.principal.as_ref(), address, "/mcp").await?;
        belay_server::serve_mcp(listener, access, name, start).await;
        Ok(())
    })
}

pub(crate) fn worker(worker: &Worker, shared: &Shared) -> Outcome {
    let (address, queue) = (&worker.temporal, &worker.task_queue);
    with_service(Some(&worker.path), &worker.serving, Some((address, queue)), shared, async |service| {
        temporal::work(service, address, queue).await
    })
}

/// `workers` is Temporal's address and the task queue.
fn with_service(
    path: Option<&Path>,
    serving: &Serving,
    workers: Option<(&str, &str)>,
    shared: &Shared,
    front: impl AsyncFnOnce(Arc<Service>) -> Outcome<()>,
) -> Outcome {
    path.map(|path| crate::check::agent_files(&[path.into()])).transpose()?;
    let place = path.unwrap_or(Path::new("."));
    let folder = if place.is_dir() { load::absolute(place)? } else { load::folder_of(place)? };
    let config = load::config(shared, &Origin { folder, ..Origin::default() })?;
    let (store, compile) = match path {
        Some(path) => (load::store(shared)?, compile::compiler(path, shared, serving.no_model)?),
        None => (load::existing_store(shared)?, Arc::new(|_: &dyn Sources| Ok(Vec::new())) as Compile),
    };
    signals::raise_file_limit();
    // A rule may take all its time, and a few of those must not hold up every other request.
    let threads = std::thread::available_parallelism().map_or(1, usize::from) + 4;
    let mut executor = tokio::runtime::Builder::new_multi_thread();
    let executor = executor
        .worker_threads(threads)
        .max_blocking_threads(32)
        .thread_stack_size(WORKER_STACK)
        .enable_all()
        .build()?;
    let served = executor.block_on(async {
        let mut hangups = signals::Hangups::catch()?;
        let dispatch = match workers {
            Some((address, queue)) => Some(temporal::dispatcher(address, queue).await?),
            None => None,
        };
        let flags = Flags {
            policy: serving.policy.clone(),
            shadow: serving.shadow.clone(),
            decision_log: serving.decision_log.clone(),
            logs_runs: shared.format == Format::Json,
            dispatch,
        };
        let service = Service::start(compile, config, store, &flags, log::to_stderr(shared)).await?;
        let (mut front, mut stop) = (std::pin::pin!(front(service.clone())), std::pin::pin!(signals::stop(false)));
        let ended = loop {
            tokio::select! {
                biased;
                () = &mut stop => break None,
                ended = &mut front => break Some(ended),
                () = hangups.next() => service.reload(),
            }
        };
        let rest = async { if let Some(ended) = ended { ended } else { front.await } };
        let (cut, ended) = tokio::select! {
            both = async { tokio::join!(service.stop(), rest) } => both,
            () = signals::stop(false) => (service.active_runs(), Ok(())),
        };
        if cut > 0 {
            service.log(
                true,
                &format!(
                    "{} still had calls in flight, and will be taken up as after a crash",
                    terminal::count(cut, "run")
                ),
            );
        }
        service.flush();
        ended
    });
    // Dropping the tasks ends the commands that they started.
    executor.shutdown_timeout(std::time::Duration::from_millis(500));
    served.map(|()| Exit::Success)
}
