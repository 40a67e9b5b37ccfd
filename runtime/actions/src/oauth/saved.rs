//! Where a login is kept: one file for each server's address, which only its owner can read.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Url;
use rmcp::transport::auth::StoredCredentials;
use serde::{Deserialize, Serialize};

use super::{OAuthError, Token};

#[derive(Deserialize, Serialize)]
pub(super) struct SavedLogin {
    /// They name their issuer, which is the only one that the refresh token goes back to.
    pub(super) credentials: StoredCredentials,
    /// What the issuer gave Belay when it registered itself. A secret that `belay.toml` names stays in its variable.
    pub(super) registered_secret: Option<String>,
}

impl SavedLogin {
    pub(super) fn token(&self) -> Option<Token> {
        let response = self.credentials.token_response.clone()?;
        Some(Token { response, received_at: self.credentials.token_received_at.unwrap_or_default() })
    }
}

pub(super) struct LoginFile(pub(super) PathBuf);

impl LoginFile {
    /// It goes by the address and not the name, so a `belay.toml` cannot point a login at another server.
    pub(super) fn of(server: &Url) -> Result<Self, OAuthError> {
        let folder = state_folder().ok_or(OAuthError::NoHome)?.join("belay").join("logins");
        Ok(Self(folder.join(format!("{}.json", &belay_ir::digest(server.as_str())[..32]))))
    }

    pub(super) fn read(&self, server: &str) -> Result<Option<SavedLogin>, OAuthError> {
        // A home that this user cannot even look into holds no login of theirs.
        if !self.0.exists() {
            return Ok(None);
        }
        let bytes = fs::read(&self.0).map_err(|cause| self.failed(cause))?;
        let damaged =
            |_| OAuthError::LoginEnded { server: server.into(), reason: format!("{} is damaged", self.0.display()) };
        serde_json::from_slice(&bytes).map_err(damaged)
    }

    /// Replaces the file in one step. The caller holds the lock.
    pub(super) fn write(&self, login: &SavedLogin) -> Result<(), OAuthError> {
        let draft = self.0.with_extension("new");
        let write = || {
            let mut file = create_private(&draft)?;
            file.write_all(&serde_json::to_vec_pretty(login)?)?;
            file.sync_all()?;
            fs::rename(&draft, &self.0)
        };
        write().map_err(|cause| self.failed(cause))
    }

    /// Gives whether there was a login.
    pub(super) fn remove(&self) -> Result<bool, OAuthError> {
        match fs::remove_file(&self.0) {
            Ok(()) => Ok(true),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(false),
            Err(cause) => Err(self.failed(cause)),
        }
    }

    /// Keeps other calls and processes from changing the login until the result is dropped.
    pub(super) async fn lock(&self) -> Result<File, OAuthError> {
        let file = create_private(&self.0.with_extension("lock")).map_err(|cause| self.failed(cause))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(20)).await,
                Err(TryLockError::Error(cause)) => return Err(self.failed(cause)),
            }
        }
    }

    fn failed(&self, cause: io::Error) -> OAuthError {
        OAuthError::Storage { path: self.0.clone(), cause }
    }
}

fn state_folder() -> Option<PathBuf> {
    let named = |variable| std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    if let Some(folder) = named("XDG_STATE_HOME") {
        return Some(folder);
    }
    if cfg!(windows) { named("LOCALAPPDATA") } else { Some(std::env::home_dir()?.join(".local/state")) }
}

fn create_private(path: &Path) -> io::Result<File> {
    let mut folders = DirBuilder::new();
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    if let Some(folder) = path.parent() {
        folders.recursive(true).create(folder)?;
    }
    options.write(true).create(true).truncate(true).open(path)
}
