//! Compiles what is served, each time that the server asks.

use std::path::Path;
use std::sync::Arc;

use belay::internal::{ServeError, Served, absolute};
use belay_server::{Compile, LoadError};

use crate::Outcome;
use crate::args::Shared;

pub(super) fn compiler(path: &Path, shared: &Shared, no_model: bool) -> Outcome<Compile> {
    let served = Served { path: absolute(path)?, config_file: shared.config.clone(), no_model };
    Ok(Arc::new(move |sources| served.compile(sources).map_err(load_error)))
}

/// Says whether a better push of the policies may mend it.
pub fn load_error(error: ServeError) -> LoadError {
    if error.is_in_policies() { LoadError::Policy(error.to_string()) } else { LoadError::Agent(error.to_string()) }
}
