//! From flags to a project, its configuration and its store.

use std::path::{Path, PathBuf};

use belay::{Config, Error, Project, Store};
use belay_runtime::internal::Origin;

use crate::Outcome;
use crate::args::Shared;

pub(crate) fn project(paths: &[PathBuf], shared: &Shared) -> Outcome<Project> {
    let project = Project::open_all(paths)?;
    Ok(match &shared.config {
        Some(file) => project.with_config(file),
        None => project,
    })
}

pub(crate) fn project_at(path: &Path, shared: &Shared) -> Outcome<Project> {
    project(&[path.into()], shared)
}

/// The flag, else what the run was started with, else the nearest file.
pub(crate) fn config(shared: &Shared, origin: &Origin) -> Outcome<Config> {
    Ok(belay::internal::config_for(origin, shared.config.as_deref())?)
}

pub(crate) fn store(shared: &Shared) -> Outcome<Store> {
    Ok(belay::runs::open_store(&shared.store)?)
}

pub(crate) fn existing_store(shared: &Shared) -> Outcome<Store> {
    Ok(belay::runs::open_existing_store(&shared.store)?)
}

/// For commands to which a missing store is an empty one.
pub(crate) fn store_if_any(shared: &Shared) -> Outcome<Option<Store>> {
    match belay::runs::open_existing_store(&shared.store) {
        Err(Error::NoStore { .. }) => Ok(None),
        opened => Ok(Some(opened?)),
    }
}
