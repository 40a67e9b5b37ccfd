//! `belay._native`: the library as the Python package calls it. Values cross as JSON text, and no call holds the GIL
//! while it works or waits. `python/belay/_native.pyi` has the Python side of these signatures.

mod agent;
mod error;
mod gate;
mod order;
mod process;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use belay::Project;
    use belay::test::TestOptions;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::agent::{Agent, Job, Reply};
    use crate::error::Failure;
    #[pymodule_export]
    use crate::gate::Gate;
    use crate::process::on_a_large_stack;
    #[pymodule_export]
    use crate::process::{forward_logs, forward_spans, send_spans};

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        if let Some(interpreter) = module.py().import("sys")?.getattr("executable")?.extract()? {
            belay_runtime::internal::use_python(interpreter);
        }
        let leave = wrap_pyfunction!(crate::process::leave, module)?;
        module.py().import("atexit")?.call_method1("register", (leave,))?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }

    #[pyfunction]
    fn main(py: Python, args: Vec<OsString>) -> u8 {
        py.detach(|| belay_cli::main(args))
    }

    #[pyfunction]
    fn flush_spans(py: Python) {
        py.detach(belay_runtime::internal::flush_traces);
    }

    #[pyfunction]
    fn test_names(py: Python, file: PathBuf) -> Result<Vec<String>, Failure> {
        on_a_large_stack(py, || {
            Ok(Project::open(file)?.build()?.tests.iter().map(|test| test.name.to_string()).collect())
        })
    }

    /// Gives why it failed, if it did.
    #[pyfunction]
    fn run_test(py: Python, file: PathBuf, name: String) -> Result<Option<String>, Failure> {
        on_a_large_stack(py, || {
            let report =
                Project::open(file)?.test(&TestOptions { filters: vec![name.clone()], ..Default::default() })?;
            let failure = report.tests.iter().filter(|test| test.name == name).find_map(|test| test.explain());
            Ok(failure.map(|why| belay::story::without_colour(&why)))
        })
    }
}
