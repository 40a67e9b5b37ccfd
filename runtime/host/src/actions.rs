//! Joins the transports to a configuration.

use belay_actions::Actions;
use belay_ir::text;
use serde_json::Value as Json;

use crate::{Config, Error};

/// The servers of a configuration, to try them or log in to them without a run.
pub fn actions_of(config: &Config) -> Actions {
    with_secrets(config, config.secret_names())
}

pub(crate) fn with_secrets(config: &Config, secret_variables: Vec<String>) -> Actions {
    let servers = config.servers.iter().map(|(name, server)| (name.clone(), server.get_ref().clone()));
    Actions::new(servers, &config.resolve("."), secret_variables)
}

/// The tools of one server, as `tools/list` gives them.
pub async fn tools_of(config: Config, server: &str) -> Result<Vec<Json>, Error> {
    let actions = actions_of(&config);
    if !config.servers.contains_key(server) {
        let fix = text::suggest(server, actions.server_names()).unwrap_or("check the path".into());
        let file = config.file_name();
        return Err(Error::Config(format!("`{server}` is neither a file nor a server of {file}; {fix}")));
    }
    actions.list_tools(server).await.map_err(|error| Error::Config(error.to_string()))
}
