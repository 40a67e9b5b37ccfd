//! Uses a saved login, and renews it when it is due.

use std::sync::Arc;

use reqwest::Url;
use rmcp::transport::auth::{AuthError, CredentialStore, InMemoryCredentialStore, OAuthClientConfig};

use super::saved::{LoginFile, SavedLogin};
use super::{OAuthError, Token, client_secret, issuer};
use crate::config::OAuthConfig;
use crate::server::{Server, Shared};

/// `None` if nobody has logged in.
pub(super) async fn current_token(
    server: &Server,
    url: &Url,
    rejected: Option<&str>,
) -> Result<Option<Token>, OAuthError> {
    let Ok(file) = LoginFile::of(url) else { return Ok(None) };
    let Some(token) = file.read(&server.name)?.and_then(|login| login.token()) else { return Ok(None) };
    if token.is_usable(rejected) {
        return Ok(Some(token));
    }
    // A refusal may quote it.
    token.make_secret(server);
    let refresh = Refresh {
        file,
        name: server.name.clone(),
        url: url.clone(),
        oauth: server.config.oauth.clone().unwrap_or_default(),
        shared: server.shared.clone(),
        rejected: rejected.map(str::to_owned),
    };
    // A refresh token may work only once, so its successor must be saved even if this call times out.
    tokio::spawn(refresh.run()).await.map_err(|error| OAuthError::Unreachable(error.to_string()))?
}

struct Refresh {
    file: LoginFile,
    name: String,
    url: Url,
    oauth: OAuthConfig,
    shared: Arc<Shared>,
    rejected: Option<String>,
}

impl Refresh {
    async fn run(self) -> Result<Option<Token>, OAuthError> {
        let _lock = self.file.lock().await?;
        let Some(mut login) = self.file.read(&self.name)? else { return Ok(None) };
        // Another call or process may have been quicker.
        if !login.token().is_some_and(|token| token.is_usable(self.rejected.as_deref())) {
            self.renew(&mut login).await?;
            self.file.write(&login)?;
        }
        Ok(login.token())
    }

    async fn renew(&self, login: &mut SavedLogin) -> Result<(), OAuthError> {
        let ended = |reason: &str| OAuthError::LoginEnded { server: self.name.clone(), reason: reason.into() };
        let mut manager = issuer::discover(&self.shared, &self.url, &self.oauth).await?.manager;
        let store = InMemoryCredentialStore::new();
        store.save(login.credentials.clone()).await?;
        manager.set_credential_store(store.clone());
        if !manager.initialize_from_store().await? {
            return Err(ended("the server has another issuer now"));
        }
        if let Some(secret) = client_secret(&self.oauth)?.or_else(|| login.registered_secret.clone()) {
            // A refresh sends no redirect address.
            let client = OAuthClientConfig::new(&login.credentials.client_id, self.url.as_str());
            manager.configure_client(client.with_client_secret(secret))?;
        }
        match manager.refresh_token().await {
            Ok(_) => {}
            Err(AuthError::AuthorizationRequired) => return Err(ended("its token cannot be renewed")),
            Err(AuthError::TokenRefreshRejected(_)) => return Err(ended("its issuer will not renew it")),
            Err(error) => return Err(error.into()),
        }
        login.credentials = store.load().await?.ok_or_else(|| ended("its issuer gave no token"))?;
        Ok(())
    }
}
