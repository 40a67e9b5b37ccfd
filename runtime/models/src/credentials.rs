//! What proves who is asking, and the other headers that a profile sets.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use belay_ir::text;
use belay_net::EnvName;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use tokio::sync::Mutex;

use crate::{Asking, Error, Profile};

/// Tools such as `az` print a token that they hold as long as it has five minutes left, so this is less.
const PRINTED_LASTS: Duration = Duration::from_secs(120);

/// It has no `Debug`, so that it cannot end up in a message.
#[derive(Clone)]
pub(crate) enum Credentials {
    None,
    /// Goes in the header that the protocol or the provider has for it.
    Key(String),
    Bearer(String),
    Aws(aws_credential_types::Credentials),
}

impl Credentials {
    /// The values that a provider's error must not repeat.
    pub(crate) fn values(&self) -> Vec<String> {
        match self {
            Self::None => Vec::new(),
            Self::Key(value) | Self::Bearer(value) => vec![value.clone()],
            Self::Aws(keys) => {
                keys.session_token().into_iter().chain([keys.secret_access_key()]).map(Into::into).collect()
            }
        }
    }
}

/// What the profile's `credentials_command` last printed, and when.
#[derive(Default)]
pub(crate) struct Printed(Mutex<Option<(Credentials, Instant)>>);

pub(crate) async fn of(Asking { model, folder, .. }: Asking<'_>) -> Result<Credentials, Error> {
    let profile = &model.profile;
    let Some((program, arguments)) = profile.credentials_command.split_first() else {
        return profile.provider.credentials(profile);
    };
    // The lock is held meanwhile, so that calls at the same time run the command once.
    let mut last = model.credentials.0.lock().await;
    if let Some((credentials, at)) = &*last
        && at.elapsed() < PRINTED_LASTS
    {
        return Ok(credentials.clone());
    }
    let credentials = profile.provider.printed_credentials(&run(program, arguments, folder).await?)?;
    *last = Some((credentials.clone(), Instant::now()));
    Ok(credentials)
}

async fn run(program: &str, arguments: &[String], folder: &Path) -> Result<String, Error> {
    let mut command = tokio::process::Command::new(program);
    command.args(arguments).current_dir(folder).stdin(Stdio::null()).kill_on_drop(true);
    let output =
        command.output().await.map_err(|cause| Error::Command(format!("cannot start `{program}`: {cause}")))?;
    if !output.status.success() {
        let complaint = text::clip(String::from_utf8_lossy(&output.stderr).trim(), 300);
        return Err(Error::Command(format!("{}: {complaint}", output.status)));
    }
    match String::from_utf8_lossy(&output.stdout).trim() {
        "" => Err(Error::Command("it printed nothing".into())),
        printed => Ok(printed.into()),
    }
}

pub(crate) fn variable(name: &str) -> Result<String, Error> {
    Ok(EnvName::new(name).read()?)
}

/// The key in the profile's variable, if it has one.
pub(crate) fn key(profile: &Profile) -> Result<Credentials, Error> {
    match profile.key_variable() {
        Some(name) => Ok(Credentials::Key(variable(&name)?)),
        None => Ok(Credentials::None),
    }
}

pub(crate) fn own_headers(profile: &Profile) -> Result<HeaderMap, Error> {
    let mut headers = HeaderMap::new();
    for (name, value) in &profile.headers {
        set_header(&mut headers, name, value)?;
    }
    for (name, variable) in &profile.headers_env {
        set_header(&mut headers, name, &variable.read()?)?;
    }
    Ok(headers)
}

pub(crate) fn set_header(headers: &mut HeaderMap, name: &str, value: &str) -> Result<(), Error> {
    let (Ok(header), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::from_str(value)) else {
        return Err(Error::Header(name.into()));
    };
    value.set_sensitive(true);
    headers.insert(header, value);
    Ok(())
}
