//! The gate's routes, in this process or on a server.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use belay::internal::{Served, Toolset, absolute, folder_of};
use belay_ir::sources::Sources;
use belay_net::{Clients, describe};
use belay_runtime::Disk;
use belay_server::{Direct, Options, Service};
use pyo3::prelude::*;
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderMap};

use crate::error::Failure;
use crate::order;
use crate::process::{executor, on_a_large_stack, open_store};

/// A call may wait for a write that another run has in flight.
const TIMEOUT: Duration = Duration::from_secs(60);

#[pyclass(frozen, module = "belay._native")]
pub(crate) struct Gate(Place);

enum Place {
    Here(Box<Local>),
    Server(Box<Remote>),
}

struct Local {
    options: Options,
    store: PathBuf,
    /// At the first request, so that a process may make its gates and then fork.
    started: tokio::sync::OnceCell<(Arc<Service>, Direct)>,
}

struct Remote {
    url: Url,
    headers: HeaderMap,
    clients: Clients,
}

#[pymethods]
impl Gate {
    /// With `tools`, `path` is a folder of policies. Without, it holds agents.
    #[staticmethod]
    fn here(
        py: Python,
        path: PathBuf,
        tools: Option<(String, String)>,
        store: PathBuf,
        config: Option<PathBuf>,
    ) -> Result<Self, Failure> {
        on_a_large_stack(py, || {
            let (path, config) = (absolute(&path)?, config.as_deref().map(absolute).transpose()?);
            let folder = if path.is_dir() && tools.is_none() { path.clone() } else { folder_of(&path)? };
            let served = Served { path: path.clone(), config_file: config.clone(), no_model: true };
            let toolset = match tools {
                Some((name, tools)) => Some(Toolset::new(&name, order::parse(&tools)?, &path, config.clone())?),
                None => None,
            };
            let compile = move |sources: &dyn Sources| match &toolset {
                Some(toolset) => toolset.compile(sources),
                None => served.compile(sources),
            };
            compile(&Disk)?;
            let options = Options {
                compile: Arc::new(move |sources| compile(sources).map_err(belay_cli::load_error)),
                identity: format!("{} in Python", path.display()),
                folder,
                config,
                listens: false,
                principal: None,
                policy: None,
                shadow: None,
                decision_log: None,
                tells_webhooks: false,
                logs_runs: false,
                dispatch: None,
            };
            Ok(Self(Place::Here(Local { options, store, started: Default::default() }.into())))
        })
    }

    #[staticmethod]
    fn server(url: &str, token: Option<&str>) -> Result<Self, Failure> {
        let url = Url::parse(url).map_err(|error| Failure::saying(format!("the gate's address is no URL: {error}")))?;
        let mut headers = HeaderMap::new();
        if let Some(token) = token {
            let bearer = belay_net::sensitive_header(&format!("Bearer {}", token.trim())).map_err(Failure::saying)?;
            headers.insert(AUTHORIZATION, bearer);
        }
        Ok(Self(Place::Server(Remote { url, headers, clients: Clients::default() }.into())))
    }

    /// Gives the status and the body.
    fn post(&self, py: Python, path: &str, body: String, traceparent: Option<&str>) -> Result<(u16, String), Failure> {
        let request = async {
            match &self.0 {
                Place::Here(local) => Ok(local.routes().await?.post(path, body, traceparent).await?),
                Place::Server(remote) => remote.post(path, body, traceparent).await,
            }
        };
        let (status, body) = py.detach(|| executor()?.block_on(request))?;
        Ok((status, String::from_utf8_lossy(&body).into()))
    }

    /// Writes out what the decision log still holds, and stops following the policies.
    fn close(&self, py: Python) {
        let Place::Here(local) = &self.0 else { return };
        // A fork must not wait for its parent's threads.
        if let Some((service, _)) = local.started.get().filter(|_| executor().is_ok()) {
            py.detach(|| service.close());
        }
    }
}

impl Local {
    async fn routes(&self) -> Result<&Direct, Failure> {
        let start = || async {
            let store = tokio::task::block_in_place(|| open_store(&self.store))?;
            let service = Service::start(self.options.clone(), store).await.map_err(Failure::saying)?;
            Ok::<_, Failure>((service.clone(), Direct::new(&service)?))
        };
        let (service, routes) = self.started.get_or_try_init(start).await?;
        if service.live().revision().is_err() {
            let why = service.live().last_error().unwrap_or_default();
            return Err(Failure::saying(format!("the policies do not load, so nothing may run: {why}")));
        }
        Ok(routes)
    }
}

impl Remote {
    async fn post(&self, path: &str, body: String, traceparent: Option<&str>) -> Result<(u16, Vec<u8>), Failure> {
        let client = self.clients.get(&self.url).map_err(Failure::saying)?;
        let mut request = client.post(belay_net::join(&self.url, path)).headers(self.headers.clone()).body(body);
        if let Some(traceparent) = traceparent {
            request = request.header("traceparent", traceparent);
        }
        let unreached = |error: reqwest::Error| {
            Failure::saying(format!("cannot reach {}: {}", self.url.origin().ascii_serialization(), describe(&error)))
        };
        let response = request.timeout(TIMEOUT).send().await.map_err(unreached)?;
        Ok((response.status().as_u16(), response.bytes().await.map_err(unreached)?.into()))
    }
}
