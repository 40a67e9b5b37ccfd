//! Finds what would make a call fail, without making one.

use std::fmt;
use std::time::Duration;

use belay_engine::log::ErrorKind;
use belay_ir::{Action, Program, Via, text};
use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::Value as Json;

use crate::Actions;
use crate::outcome::Delivery;
use crate::server::{Request, Server, SettingError};

/// A stdio server may have to be downloaded before it starts.
const TIMEOUT: Duration = Duration::from_secs(60);

/// What an action needs and the configuration lacks.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unready {
    #[error(
        "the action `{0}` is `via host`, so a program must serve it: with `@agent.action` in Python, or `Runtime::with_action` in Rust"
    )]
    NoFunction(String),
    #[error("{file} has no server `{server}`{near}; add [servers.{server}] with {needs}")]
    NoServer { file: String, server: String, near: String, needs: &'static str },
    #[error("{file}: the server `{server}` is used `via http`, so it needs a `url`")]
    NoUrl { file: String, server: String },
    #[error("{file}: for the server `{server}`, {problem}")]
    Setting { file: String, server: String, problem: SettingError },
}

/// How actions speak to a server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Http,
    Mcp,
}

/// What a server that works said of itself.
#[derive(Debug)]
pub enum Probe {
    Http { status: u16 },
    Mcp { revision: String, tools: Vec<Json> },
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProbeError {
    #[error("there is no server `{0}`")]
    NoServer(String),
    #[error("for the server `{0}`, {1}")]
    Setting(String, SettingError),
    #[error("the server `{0}` did not answer within a minute; check its `url` or `command`")]
    Silent(String),
    /// Worded as a failed call would be, with what to mend.
    #[error("{0}")]
    Failed(String),
}

impl Protocol {
    /// `None` if no action of the program uses the server.
    pub fn used_by(program: &Program, server: &str) -> Option<Self> {
        let mut uses = program.agents.iter().flat_map(|agent| &agent.actions).filter_map(server_of);
        uses.find(|(name, _)| *name == server).map(|(_, protocol)| protocol)
    }
}

fn server_of(action: &Action) -> Option<(&str, Protocol)> {
    match &action.via {
        Via::Http { server, .. } => Some((server, Protocol::Http)),
        Via::Mcp { server, .. } => Some((server, Protocol::Mcp)),
        _ => None,
    }
}

impl Actions {
    /// Reads only the configuration and the environment. `file` is what to call `belay.toml`.
    pub fn check(&self, action: &Action, file: &str) -> Result<(), Unready> {
        if matches!(action.via, Via::Host) && !self.functions.contains_key(&*action.name) {
            return Err(Unready::NoFunction(action.name.to_string()));
        }
        let Some((name, protocol)) = server_of(action) else { return Ok(()) };
        let Some((server, _)) = self.servers.get(name) else {
            let near = text::nearest(name, self.server_names()).map(|near| format!(" (it has `{near}`)"));
            let needs = if protocol == Protocol::Http { "a `url`" } else { "a `command` or a `url`" };
            return Err(Unready::NoServer {
                file: file.into(),
                server: name.into(),
                near: near.unwrap_or_default(),
                needs,
            });
        };
        if protocol == Protocol::Http && server.url().is_err() {
            return Err(Unready::NoUrl { file: file.into(), server: name.into() });
        }
        check_variables(server).map_err(|problem| Unready::Setting { file: file.into(), server: name.into(), problem })
    }

    /// Tries a server with its credentials, and calls no action: it lists an MCP server's tools, and sends an HTTP
    /// server a HEAD. One with a `command` can only be MCP's, whatever `protocol` says.
    pub async fn probe(&self, name: &str, protocol: Protocol) -> Result<Probe, ProbeError> {
        let (server, _) = self.servers.get(name).ok_or_else(|| ProbeError::NoServer(name.into()))?;
        check_variables(server).map_err(|problem| ProbeError::Setting(name.into(), problem))?;
        let probe = async {
            match server.url() {
                Ok(url) if protocol == Protocol::Http => probe_http(server, url).await,
                _ => self.probe_mcp(name).await,
            }
        };
        tokio::time::timeout(TIMEOUT, probe).await.map_err(|_| ProbeError::Silent(name.into()))?
    }

    /// An MCP server's tools, as `tools/list` gives them.
    pub async fn list_tools(&self, name: &str) -> Result<Vec<Json>, ProbeError> {
        match self.probe(name, Protocol::Mcp).await? {
            Probe::Mcp { tools, .. } => Ok(tools),
            Probe::Http { .. } => Ok(Vec::new()),
        }
    }

    async fn probe_mcp(&self, name: &str) -> Result<Probe, ProbeError> {
        let (server, client) = self.servers.get(name).ok_or_else(|| ProbeError::NoServer(name.into()))?;
        match client.list_tools().await {
            Ok((revision, tools)) => Ok(Probe::Mcp { revision, tools }),
            Err(error) => Err(failed(server, error.into_action_error(name).error.message)),
        }
    }
}

fn check_variables(server: &Server) -> Result<(), SettingError> {
    server.fixed_headers()?;
    let client_secret = server.config.oauth.as_ref().and_then(|oauth| oauth.client_secret_env.as_ref());
    for variable in server.config.env.iter().chain(client_secret) {
        variable.read()?;
    }
    Ok(())
}

/// A server's own address is seldom one of its routes, so most statuses only show that it is there.
async fn probe_http(server: &Server, url: &reqwest::Url) -> Result<Probe, ProbeError> {
    let request = Request { method: Method::HEAD, url: url.clone(), headers: HeaderMap::new(), body: None };
    let response = server.send(&request, &Delivery::default()).await.map_err(|failure| {
        let mut problem = failure.error.message;
        if failure.error.kind == ErrorKind::Unavailable {
            problem += "; check the address, and that the server is running";
        }
        failed(server, problem)
    })?;
    let status = response.status().as_u16();
    let fix = match status {
        401 => server.credential_fix(),
        502..=504 => "it is down, or the proxy before it cannot reach it".into(),
        _ => return Ok(Probe::Http { status }),
    };
    Err(failed(server, format!("the server `{}` answered HTTP {status}; {fix}", server.name)))
}

fn failed(server: &Server, mut problem: String) -> ProbeError {
    server.shared.keyring.secrets().blank(&mut problem);
    ProbeError::Failed(problem)
}

impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Http { status } => write!(f, "it answers (HTTP {status} at its own address)"),
            Self::Mcp { revision, tools } if tools.len() == 1 => write!(f, "it speaks MCP {revision}, and has 1 tool"),
            Self::Mcp { revision, tools } => write!(f, "it speaks MCP {revision}, and has {} tools", tools.len()),
        }
    }
}
