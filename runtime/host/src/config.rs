//! `belay.toml`: model profiles and servers. Secrets are only ever named, by environment variable.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use belay_ir::sources::read_text;
use belay_ir::text;
use belay_ir::time::Duration;
use serde::Deserialize;
use toml::Spanned;

use crate::models::provider::Provider;
use crate::service::settings::{Auth, Limits, LogSettings, PolicySettings};
use crate::{Disk, Error};

/// Model profiles and servers. The default has none, so the solver decides.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub(crate) models: BTreeMap<String, Profile>,
    pub(crate) servers: BTreeMap<String, Spanned<Server>>,
    pub(crate) cache: Cache,
    pub(crate) auth: Option<Auth>,
    pub(crate) serve: Limits,
    pub(crate) policy: PolicySettings,
    pub(crate) decision_log: LogSettings,
    #[serde(rename = "lints")]
    written_lints: BTreeMap<Spanned<String>, LintLevel>,
    #[serde(skip)]
    lints: Vec<Lint>,
    /// The file's own path. Server commands start in its folder.
    #[serde(skip)]
    pub(crate) path: Option<PathBuf>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Profile {
    #[serde(default)]
    pub(crate) provider: Provider,
    pub(crate) name: String,
    pub(crate) base_url: Option<Url>,
    pub(crate) api_key_env: Option<EnvName>,
    #[serde(default)]
    pub(crate) choice: Choice,
    pub(crate) max_tokens: Option<std::num::NonZeroU32>,
    pub(crate) context_tokens: Option<u64>,
    pub(crate) temperature: Option<f64>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) price: Option<Price>,
    pub(crate) fallback: Option<Spanned<String>>,
    pub(crate) escalate: Option<Spanned<String>>,
    /// How long a reply answers the same request from the same principal.
    pub(crate) cache: Option<Duration>,
    /// Added to each request as it is.
    #[serde(default)]
    pub(crate) options: serde_json::Map<String, serde_json::Value>,
}

/// How a model gives its decision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Choice {
    #[default]
    Tools,
    Schema,
}

/// For a million tokens.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Price {
    pub(crate) input: f64,
    #[serde(default)]
    pub(crate) output: f64,
    /// For input that the provider had cached.
    pub(crate) cached: Option<f64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Cache {
    /// A read's result serves the principal's later runs until its facts expire.
    pub(crate) reads: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Server {
    pub(crate) url: Option<Url>,
    pub(crate) command: Vec<String>,
    /// Sent as a bearer token.
    pub(crate) token_env: Option<EnvName>,
    /// Each header with the variable that holds its value.
    pub(crate) headers_env: BTreeMap<String, EnvName>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LintLevel {
    Allow,
    #[serde(alias = "warning")]
    Warn,
    #[serde(alias = "error")]
    Deny,
}

/// One line of `[lints]`. Only the compiler knows the names, so its place is kept for an error.
#[derive(Clone, Debug)]
pub struct Lint {
    pub name: String,
    pub level: LintLevel,
    pub place: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Url(pub(crate) reqwest::Url);

impl TryFrom<String> for Url {
    type Error = &'static str;

    fn try_from(written: String) -> Result<Self, Self::Error> {
        match reqwest::Url::parse(written.trim()) {
            Ok(url) if url.password().is_some() => {
                Err("a URL must not hold a password; name a variable with `token_env`, `headers_env` or `api_key_env`")
            }
            Ok(url) if matches!(url.scheme(), "http" | "https") && url.has_host() => Ok(Self(url)),
            _ => Err("this is not a URL; write one like \"http://127.0.0.1:8080\""),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct EnvName(pub(crate) String);

impl TryFrom<String> for EnvName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        // The value is not repeated, since it may be the secret itself.
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_name {
            Ok(Self(name))
        } else {
            Err("this must be the name of an environment variable, such as \"OPENAI_API_KEY\", not its value")
        }
    }
}

impl EnvName {
    pub fn read(&self) -> Result<String, String> {
        let value = std::env::var(&self.0).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        value.ok_or_else(|| format!("the environment variable {} is not set", self.0))
    }
}

impl Config {
    /// Reads a `belay.toml`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let written = read_text(&Disk, path).map_err(|error| Error::Config(error.to_string()))?;
        Ok(Self { path: Some(crate::agent::absolute(path)), ..Self::parse(&written, &path.display().to_string())? })
    }

    /// Reads the nearest `belay.toml` in or above a folder. With none, gives the default.
    pub fn nearest(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref().canonicalize().unwrap_or_else(|_| crate::agent::absolute(folder.as_ref()));
        folder
            .ancestors()
            .map(|folder| folder.join("belay.toml"))
            .find(|path| path.is_file())
            .map_or_else(|| Ok(Self::default()), Self::load)
    }

    /// Leaves decisions to the solver.
    pub fn without_models(self) -> Self {
        Self { models: BTreeMap::new(), ..self }
    }

    fn parse(written: &str, file: &str) -> Result<Self, Error> {
        let place = |at: usize| {
            let (line, column) = text::line_column(written, at);
            format!("{file}:{line}:{column}")
        };
        let refuse = |at: usize, problem: String| Error::Config(format!("{}: {problem}", place(at)));
        let mut config: Self = toml::from_str(written).map_err(|error| {
            let at = error.span().map_or(0, |span| span.start);
            refuse(at, reword(error.message(), written.get(at..).and_then(|rest| rest.chars().next())))
        })?;
        let lint = |(name, level): (Spanned<String>, LintLevel)| Lint {
            place: place(name.span().start),
            name: name.into_inner(),
            level,
        };
        config.lints = std::mem::take(&mut config.written_lints).into_iter().map(lint).collect();
        let mut links = config.models.values().flat_map(|profile| profile.fallback.iter().chain(&profile.escalate));
        if let Some(link) = links.find(|link| !config.models.contains_key(link.get_ref())) {
            let fix = text::suggest(link.get_ref(), config.models.keys().map(String::as_str)).unwrap_or_default();
            return Err(refuse(link.span().start, format!("there is no model profile `{link}`; {fix}")));
        }
        match config
            .servers
            .iter()
            .find(|(_, server)| server.get_ref().url.is_some() != server.get_ref().command.is_empty())
        {
            Some((name, server)) => Err(refuse(
                server.span().start,
                format!("the server `{name}` needs either `url` or `command`, and not both"),
            )),
            None => Ok(config),
        }
    }

    pub(crate) fn server(&self, name: &str) -> Option<&Server> {
        self.servers.get(name).map(Spanned::get_ref)
    }

    /// The variables that hold secrets. Commands do not inherit them, and their values are blanked in replies.
    pub(crate) fn secret_names(&self) -> Vec<String> {
        let servers = self
            .servers
            .values()
            .map(Spanned::get_ref)
            .flat_map(|server| server.token_env.iter().chain(server.headers_env.values()));
        let named = servers.chain(self.auth.iter().flat_map(|auth| &auth.tokens).map(|token| &token.env));
        let named = named.chain(&self.policy.token_env).chain(&self.policy.secret_env).cloned();
        named.chain(self.models.values().filter_map(Profile::key_env)).map(|name| name.0).collect()
    }

    /// A path in the file starts at its folder.
    pub(crate) fn resolve(&self, path: &str) -> PathBuf {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).join(path)
    }

    pub(crate) fn file_name(&self) -> String {
        self.path.as_ref().map_or("belay.toml".into(), |path| path.display().to_string())
    }
}

/// The file that a configuration was read from.
pub fn config_path(config: &Config) -> Option<PathBuf> {
    config.path.clone()
}

pub fn lints(config: &Config) -> &[Lint] {
    &config.lints
}

impl std::str::FromStr for Config {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self, Error> {
        Self::parse(written, "belay.toml")
    }
}

/// serde lists every name that it knows. The nearest is more use.
fn reword(message: &str, found: Option<char>) -> String {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    match quoted.split_first() {
        Some((&"api_key" | &"token", _)) => {
            "secrets are never written here; name an environment variable with `api_key_env` or `token_env`".into()
        }
        Some((name, known)) if message.starts_with("unknown ") => {
            let kind = if message.starts_with("unknown field") { "key" } else { "value" };
            format!(
                "unknown {kind} `{name}`; {}",
                text::suggest(name, known.iter().copied()).unwrap_or_else(|| "remove it".into())
            )
        }
        _ => match found.filter(|c| !c.is_ascii() && !c.is_alphanumeric()) {
            Some(blank) if blank.is_whitespace() => {
                format!("U+{:04X} is not an ordinary space; replace it with one", u32::from(blank))
            }
            Some(wide) => format!("`{wide}` is curly or full-width punctuation; replace it with its ASCII form"),
            None => message.trim().replace('\n', "; "),
        },
    }
}
