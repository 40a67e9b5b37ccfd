//! Tries the models and servers of a configuration, and says what to mend. It calls no action.

use std::path::Path;

use belay_actions::{Actions, Protocol};
use belay_compiler::internal::Workspace;
use belay_models::Models;
use belay_runtime::Disk;
use belay_runtime::internal::{actions_of, model_profiles};
use futures_util::future::{join, join_all};
use serde::Serialize;

use crate::{Config, Program, Project};

/// What came of trying one model or server.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Checkup {
    /// Its table in `belay.toml`, such as `models.default`.
    pub name: String,
    pub works: bool,
    /// What worked, or else what went wrong.
    pub finding: String,
    /// What to change. One that works may have some too.
    pub advice: Vec<String>,
}

/// Tries every model and server at the same time. `folder` is that of the configuration, and the agents in it tell
/// which servers speak MCP.
pub async fn check_up(config: &Config, folder: &Path) -> Vec<Checkup> {
    let actions = actions_of(config);
    let secrets = actions.secrets();
    let profiles = model_profiles(config);
    let models = Models::new(profiles.clone()).in_folder(folder);
    let programs = if actions.server_names().next().is_some() { programs_in(folder) } else { Vec::new() };

    let of_models = profiles.keys().map(async |name| {
        let belay_models::Checkup { works, finding, advice } = models.check_up(name, &secrets).await;
        Checkup { name: format!("models.{name}"), works, finding, advice }
    });
    let of_servers = actions.server_names().map(|name| check_server(&actions, name, &programs));
    let (mut checkups, servers) = join(join_all(of_models), join_all(of_servers)).await;
    checkups.extend(servers);
    checkups
}

/// Those that compile. What is wrong with the rest is for `check` to say.
fn programs_in(folder: &Path) -> Vec<Program> {
    let Ok(project) = Project::open(folder) else { return Vec::new() };
    let mut workspace = Workspace::new(&Disk, []);
    project.files().filter_map(|file| project.compile(&mut workspace, file).ok()).collect()
}

async fn check_server(actions: &Actions, name: &str, programs: &[Program]) -> Checkup {
    let protocol = programs.iter().find_map(|program| Protocol::used_by(program, name));
    let outcome = actions.probe(name, protocol.unwrap_or(Protocol::Http)).await;
    let (works, finding) = match outcome {
        Ok(probe) => (true, probe.to_string()),
        Err(error) => (false, error.to_string()),
    };
    Checkup { name: format!("servers.{name}"), works, finding, advice: Vec::new() }
}
