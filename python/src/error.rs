//! The library's errors as Python's exceptions.

use belay::Diagnostic;
use belay::internal::ServeError;
use pyo3::prelude::*;

pyo3::import_exception!(belay._errors, Error);
pyo3::import_exception!(belay._errors, CompileError);

pub(crate) enum Failure {
    Plain(String),
    Compile(Vec<Diagnostic>),
}

impl Failure {
    pub(crate) fn saying(problem: impl ToString) -> Self {
        Self::Plain(problem.to_string())
    }
}

impl From<belay::Error> for Failure {
    fn from(error: belay::Error) -> Self {
        match error {
            belay::Error::Compile { errors, .. } => Self::Compile(errors),
            other => Self::saying(other),
        }
    }
}

impl From<belay::RunError> for Failure {
    fn from(error: belay::RunError) -> Self {
        Self::saying(error)
    }
}

impl From<ServeError> for Failure {
    fn from(error: ServeError) -> Self {
        match error {
            ServeError::Compile(errors) => Self::Compile(errors),
            other => Self::saying(other),
        }
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Plain(message) => Error::new_err(message),
            Failure::Compile(errors) => {
                let shown = Vec::from_iter(errors.iter().map(|error| error.render(false))).join("\n");
                CompileError::new_err((shown, serde_json::json!(errors).to_string()))
            }
        }
    }
}
