//! What all of a process's agents and gates share: threads, the log and traces.

use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use belay::Store;
use belay_server::log::{self, Level};
use pyo3::prelude::*;
use tokio::runtime::{Builder, Runtime};

use crate::error::Failure;

/// Each run has a thread. A limit would let the runs use them all up and wait for ever on work that needs another.
const MOST_THREADS: usize = 1 << 20;
/// The evaluators recurse to their nesting limits. Only what is used of it takes memory.
const STACK: usize = 16 << 20;

pub(crate) fn executor() -> Result<&'static Runtime, Failure> {
    static EXECUTOR: OnceLock<(u32, std::io::Result<Runtime>)> = OnceLock::new();
    let (process, executor) = EXECUTOR.get_or_init(|| {
        let mut builder = Builder::new_multi_thread();
        builder.thread_name("belay").thread_stack_size(STACK).max_blocking_threads(MOST_THREADS);
        (std::process::id(), builder.enable_all().build())
    });
    // A fork has none of the threads, and SQLite's locks do not carry over into one.
    if *process != std::process::id() {
        return Err(Failure::saying(
            "this process was forked after its parent had run an agent or asked a gate; fork before that, or use `spawn`",
        ));
    }
    executor.as_ref().map_err(Failure::saying)
}

/// For the compiler, which needs more than a Python thread may have.
pub(crate) fn on_a_large_stack<T: Send>(
    py: Python,
    work: impl FnOnce() -> Result<T, Failure> + Send,
) -> Result<T, Failure> {
    py.detach(|| {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(belay::STACK_SIZE).spawn_scoped(scope, work);
            thread.map_err(belay::Error::Thread)?.join().map_err(|_| belay::Error::Bug("the compiler stopped"))?
        })
    })
}

pub(crate) fn open_store(address: &Path) -> Result<Store, Failure> {
    Ok(if address == Path::new(":memory:") { Store::in_memory()? } else { belay::runs::open_store(address)? })
}

/// A thread of ours that is inside Python when the interpreter ends would crash the process.
static IS_ENDING: AtomicBool = AtomicBool::new(false);
static INSIDE_PYTHON: AtomicUsize = AtomicUsize::new(0);

/// Calls a function that returns at once, from any thread.
pub(crate) fn call<A: for<'py> pyo3::call::PyCallArgs<'py>>(function: &Py<PyAny>, args: A) {
    INSIDE_PYTHON.fetch_add(1, SeqCst);
    if !IS_ENDING.load(SeqCst) {
        Python::attach(|py| function.call1(py, args).map_err(|error| error.write_unraisable(py, None)).is_ok());
    }
    INSIDE_PYTHON.fetch_sub(1, SeqCst);
}

/// For `atexit`. From here on, no thread of ours enters Python.
#[pyfunction]
pub(crate) fn leave(py: Python) {
    IS_ENDING.store(true, SeqCst);
    py.detach(|| {
        // A fork may have been given a count that no thread of its own will lower.
        let deadline = Instant::now() + Duration::from_secs(2);
        while INSIDE_PYTHON.load(SeqCst) > 0 && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
    });
}

#[pyfunction]
pub(crate) fn forward_logs(logger: Py<PyAny>) {
    log::install(Level::INFO, move |line| call(&logger, (line.is_problem, line.message.as_str())));
}

#[pyfunction]
pub(crate) fn forward_spans(tracer: Py<PyAny>) {
    belay_runtime::internal::forward_traces(move |span| call(&tracer, (span.to_string(),)));
}

/// To the collector that the `OTEL_` variables name, if any.
#[pyfunction]
pub(crate) fn send_spans(py: Python) -> Result<(), Failure> {
    py.detach(belay_runtime::internal::start_traces).map_err(Failure::saying)
}
