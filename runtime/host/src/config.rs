//! `belay.toml`: model profiles and servers. Secrets are only ever named, by environment variable.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use belay_actions::ServerConfig;
use belay_ir::sources::{Sources, read_text};
use belay_ir::text;
use belay_models::Profile;
use serde::Deserialize;
use toml::Spanned;

use crate::settings::{Auth, Limits, LogSettings, PolicySettings, Webhook};
use crate::{Disk, Error};

/// Model profiles and servers. The default has none, so the solver decides.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub(crate) models: BTreeMap<String, Profile>,
    pub(crate) servers: BTreeMap<String, Spanned<ServerConfig>>,
    pub(crate) cache: Cache,
    #[doc(hidden)]
    pub auth: Option<Auth>,
    #[doc(hidden)]
    pub serve: Limits,
    #[doc(hidden)]
    pub policy: PolicySettings,
    #[doc(hidden)]
    pub decision_log: LogSettings,
    #[doc(hidden)]
    pub webhooks: Vec<Webhook>,
    #[serde(rename = "lints")]
    written_lints: BTreeMap<Spanned<String>, LintLevel>,
    #[serde(skip)]
    lints: Vec<Lint>,
    /// The file's own path. Server commands start in its folder.
    #[serde(skip)]
    pub(crate) path: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Cache {
    /// A read's result serves the principal's later runs until its facts expire.
    pub(crate) reads: bool,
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

impl Config {
    /// Reads a `belay.toml`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        read_config(&Disk, path.as_ref())
    }

    /// Reads the nearest `belay.toml` in or above a folder. With none, gives the default.
    pub fn nearest(folder: impl AsRef<Path>) -> Result<Self, Error> {
        nearest_config(folder.as_ref()).map_or_else(|| Ok(Self::default()), Self::load)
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
        let links: Vec<_> = config.models.values().flat_map(Profile::links).collect();
        if let Some(link) = links.into_iter().find(|link| !config.models.contains_key(link.get_ref())) {
            let fix = text::suggest(link.get_ref(), config.models.keys().map(String::as_str)).unwrap_or_default();
            return Err(refuse(link.span().start, format!("there is no model profile `{link}`; {fix}")));
        }
        for (name, server) in &config.servers {
            let checked = server.get_ref().validate();
            checked.map_err(|problem| refuse(server.span().start, format!("the server `{name}` {problem}")))?;
        }
        Ok(config)
    }

    /// The variables that hold secrets. Commands do not inherit them, and their values are blanked in replies.
    pub(crate) fn secret_names(&self) -> Vec<String> {
        let tokens = self.auth.iter().flat_map(|auth| &auth.tokens).map(|token| &token.env);
        let own = tokens.chain(&self.policy.token_env).chain(&self.policy.secret_env);
        let own = own.chain(self.webhooks.iter().map(|webhook| &webhook.secret_env));
        let mut names: Vec<String> = own.map(|variable| variable.name().into()).collect();
        names.extend(self.servers.values().flat_map(|server| server.get_ref().secret_variables()));
        names.extend(self.models.values().flat_map(Profile::secret_names));
        names
    }

    /// A path in the file starts at its folder.
    #[doc(hidden)]
    pub fn resolve(&self, path: &str) -> PathBuf {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).join(path)
    }

    #[doc(hidden)]
    pub fn file_name(&self) -> String {
        self.path.as_ref().map_or("belay.toml".into(), |path| path.display().to_string())
    }
}

pub fn read_config(sources: &dyn Sources, path: &Path) -> Result<Config, Error> {
    let written = read_text(sources, path).map_err(|error| Error::Config(error.to_string()))?;
    let config = Config::parse(&written, &path.display().to_string())?;
    Ok(Config { path: Some(crate::agent::absolute(path)), ..config })
}

/// The nearest `belay.toml` in or above a folder.
pub fn nearest_config(folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().unwrap_or_else(|_| crate::agent::absolute(folder));
    folder.ancestors().map(|folder| folder.join("belay.toml")).find(|path| path.is_file())
}

/// The values of the secrets that these files name.
pub fn secrets_of<'a>(configs: impl Iterator<Item = &'a Config>) -> belay_engine::Secrets {
    belay_engine::Secrets::clone(&belay_actions::secret_values(configs.flat_map(Config::secret_names).collect()))
}

/// The file that a configuration was read from.
pub fn config_path(config: &Config) -> Option<PathBuf> {
    config.path.clone()
}

pub fn model_profiles(config: &Config) -> &BTreeMap<String, Profile> {
    &config.models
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
        Some((&"api_key" | &"token" | &"client_secret", _)) => {
            "secrets are never written here; name an environment variable with `api_key_env`, `token_env` or `client_secret_env`".into()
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
