//! Asks models: OpenAI, Azure, Anthropic, Gemini, Bedrock and the servers that imitate them.
//!
//! [`Models::call`] is the way in. A request becomes a `Prompt` in no vendor's terms, the profile's *provider* says
//! where it goes and with which credentials, and a *protocol* writes it and reads the reply.
//!
//! - To add a provider, write one file in `providers/` and list it in `providers::ALL`.
//! - To add a protocol, write one file in `protocols/` and list it in `protocols::ALL`.
//!
//! This crate decides nothing and stores nothing. Whatever a provider promises about its output, the engine checks
//! again, and trying a failed call again is the engine's choice too.

mod choice;
mod credentials;
mod doctor;
mod embed;
mod error;
mod exchange;
mod json;
mod markup;
mod names;
mod profile;
mod prompt;
mod protocols;
mod providers;
mod reply;
mod schema;
mod transport;
pub mod wire;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use belay_engine::model::{Attachment, ModelError, ModelReply, ModelRequest, Wants};
use belay_engine::{ModelCall, Route, Secrets};
use belay_ir::time::Duration;
use belay_net::Clients;
pub use doctor::Checkup;
pub use error::{Error, Rejection};
pub use profile::Profile;

/// The configured profiles. Making it does no I/O.
pub struct Models {
    models: BTreeMap<String, Model>,
    clients: Clients,
    folder: PathBuf,
}

/// One profile, and what this process keeps between its calls.
struct Model {
    name: String,
    profile: Profile,
    learned: exchange::Learned,
    credentials: credentials::Printed,
    vectors: embed::Vectors,
}

/// What one call needs from whoever makes it.
pub trait Host: Sync {
    /// Blanked in whatever a provider sends back.
    fn secrets(&self) -> &Secrets;

    /// The content of an attachment, or `None` if the store no longer has it.
    fn content(&self, _attachment: &Attachment) -> Option<Vec<u8>> {
        None
    }

    /// What [`Host::keep`] was given for this key, unless it has expired.
    fn cached(&self, _kind: Cached, _key: &str) -> Option<serde_json::Value> {
        None
    }

    fn keep(&self, _kind: Cached, _key: &str, _value: serde_json::Value, _lifetime: Duration) {}

    /// The next piece of the reply's text, without reasoning, markup or secrets. It is only for showing: the reply
    /// may yet fail, and what [`Models::call`] returns is what counts.
    fn text(&self, _piece: &str) {}
}

/// What a cache entry holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cached {
    /// The host must keep one principal's replies from another's.
    Reply,
    Vectors,
}

/// A host with no store and nobody watching.
impl Host for Secrets {
    fn secrets(&self) -> &Secrets {
        self
    }
}

/// One call in progress.
#[derive(Clone, Copy)]
struct Asking<'a> {
    model: &'a Model,
    clients: &'a Clients,
    folder: &'a Path,
    host: &'a dyn Host,
}

impl Models {
    pub fn new(profiles: BTreeMap<String, Profile>) -> Self {
        let mut models = BTreeMap::new();
        for (name, profile) in profiles {
            let model = Model {
                name: name.clone(),
                profile,
                learned: Default::default(),
                credentials: Default::default(),
                vectors: Default::default(),
            };
            models.insert(name, model);
        }
        Self { models, clients: Clients::default(), folder: ".".into() }
    }

    /// Where a `credentials_command` starts: the folder of `belay.toml`.
    pub fn in_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..self }
    }

    /// What the engine needs to know of each profile.
    pub fn routes(&self) -> BTreeMap<String, Route> {
        self.models.iter().map(|(name, model)| (name.clone(), model.profile.route())).collect()
    }

    /// Makes a call that the gate has cleared.
    pub async fn call(&self, call: &ModelCall, host: &dyn Host) -> Result<ModelReply, ModelError> {
        let outcome = self.ask(call.profile(), call.request(), call.time_left(), host).await;
        outcome.map_err(|error| error.for_engine(call.profile(), host.secrets()))
    }

    /// Sends a request that belongs to no run.
    pub async fn ask(
        &self,
        profile: &str,
        request: &ModelRequest,
        time_left: Duration,
        host: &dyn Host,
    ) -> Result<ModelReply, Error> {
        let asking = self.asking(profile, host)?;
        match &request.wants {
            Wants::Nearest { query, documents } => {
                // The run can go on without vectors, so it is left the time to.
                let limit = asking.model.profile.embedding_timeout().min(Duration(time_left.0 / 4));
                transport::within(limit, Box::pin(embed::nearest(asking, query, documents))).await
            }
            _ => transport::within(time_left, Box::pin(exchange::exchange(asking, request))).await,
        }
    }

    fn asking<'a>(&'a self, profile: &str, host: &'a dyn Host) -> Result<Asking<'a>, Error> {
        let model = self.models.get(profile).ok_or(Error::NotConfigured)?;
        Ok(Asking { model, clients: &self.clients, folder: &self.folder, host })
    }
}
