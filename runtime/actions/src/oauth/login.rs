//! `belay login`: a person consents in a browser, which brings a code back to loopback (RFC 8252, with PKCE).

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use belay_ir::text;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use oauth2::url::form_urlencoded;
use reqwest::Url;
use rmcp::transport::auth::{AuthorizationManager, CredentialStore, InMemoryCredentialStore, OAuthClientConfig};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use super::issuer::{Issuer, discover};
use super::saved::{LoginFile, SavedLogin};
use super::{OAuthError, client_secret};
use crate::Actions;
use crate::config::Grant;
use crate::server::Server;

/// The most that is read of a browser's request.
const MAX_REQUEST: u64 = 64 << 10;

/// A login that waits for a person to open [`Login::address`].
pub struct Login {
    address: Url,
    state: String,
    listener: TcpListener,
    manager: AuthorizationManager,
    issuer: Option<String>,
    /// Where the manager puts the tokens.
    store: InMemoryCredentialStore,
    registered_secret: Option<String>,
    file: LoginFile,
}

type Query = BTreeMap<String, String>;

impl Actions {
    pub async fn begin_login(&self, server: &str) -> Result<Login, OAuthError> {
        let (server, url) = self.server_for_login(server)?;
        if server.config.has_fixed_token() {
            return Err(OAuthError::NeedsNoLogin("belay.toml names its token"));
        }
        if server.config.oauth.as_ref().is_some_and(|oauth| oauth.grant() == Grant::ClientCredentials) {
            return Err(OAuthError::NeedsNoLogin(
                "it uses client credentials; for a person's login, set `grant = \"authorization_code\"` under its `oauth`",
            ));
        }
        Login::begin(server, url).await
    }

    /// Deletes a server's tokens from this machine. Gives whether there were any.
    pub async fn forget_login(&self, server: &str) -> Result<bool, OAuthError> {
        let (_, url) = self.server_for_login(server)?;
        let file = LoginFile::of(url)?;
        let _lock = file.lock().await?;
        file.remove()
    }

    fn server_for_login(&self, name: &str) -> Result<(&Arc<Server>, &Url), OAuthError> {
        let Some((server, _)) = self.servers.get(name) else {
            let fix = text::suggest(name, self.server_names()).unwrap_or_else(|| "add it to belay.toml".into());
            return Err(OAuthError::NoSuchServer(fix));
        };
        let url = server.url().map_err(|_| OAuthError::NeedsNoLogin("a `command` gets its credentials by `env`"))?;
        Ok((server, url))
    }
}

impl Login {
    async fn begin(server: &Server, url: &Url) -> Result<Self, OAuthError> {
        let oauth = server.config.oauth.clone().unwrap_or_default();
        let file = LoginFile::of(url)?;
        let Issuer { mut manager, metadata } = discover(&server.shared, url, &oauth).await?;
        let store = InMemoryCredentialStore::new();
        manager.set_credential_store(store.clone());
        let scopes =
            if oauth.scopes.is_empty() { manager.select_initial_scopes(&[]).await } else { oauth.scopes.clone() };
        let scopes = Vec::from_iter(scopes.iter().map(String::as_str));

        let port = oauth.redirect_port.unwrap_or(0);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(OAuthError::Listen)?;
        let redirect = format!("http://{}/callback", listener.local_addr().map_err(OAuthError::Listen)?);
        let mut registered_secret = None;
        if let Some(client_id) = &oauth.client_id {
            let mut client = OAuthClientConfig::new(client_id, redirect);
            client.client_secret = client_secret(&oauth)?;
            manager.configure_client(client)?;
        } else if metadata.registration_endpoint.is_some() {
            registered_secret = manager.register_client("Belay", &redirect, &scopes).await?.client_secret;
        } else {
            return Err(OAuthError::NoRegistration);
        }

        let address = manager.get_authorization_url(&scopes).await?;
        let mut address = Url::parse(&address).map_err(|error| OAuthError::Protocol(error.to_string()))?;
        let mut query: Query = address.query_pairs().into_owned().collect();
        address.query_pairs_mut().extend_pairs(oauth.params.iter().filter(|(name, _)| !query.contains_key(*name)));
        let state = query.remove("state").unwrap_or_default();
        Ok(Self { address, state, listener, manager, issuer: metadata.issuer, store, registered_secret, file })
    }

    /// The page on which the person consents.
    pub fn address(&self) -> &str {
        self.address.as_str()
    }

    /// Waits for the browser, however long that takes, and gives the file that the tokens were saved in.
    pub async fn finish(self) -> Result<PathBuf, OAuthError> {
        let (browser, query) = self.wait_for_browser().await?;
        let outcome = self.redeem(query).await;
        match outcome {
            Ok(()) => respond(browser, "200 OK", "Belay is logged in. You can close this page.").await,
            Err(_) => respond(browser, "400 Bad Request", "The login failed. The terminal says why.").await,
        }
        outcome.map(|()| self.file.0)
    }

    /// Browsers open connections that they never use, and ask for icons, so several are read at once.
    async fn wait_for_browser(&self) -> Result<(TcpStream, Query), OAuthError> {
        let mut visits = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => visits.push(read_query(accepted.map_err(OAuthError::Listen)?.0)),
                Some((browser, query)) = visits.next() => {
                    if query.get("state") == Some(&self.state) {
                        return Ok((browser, query));
                    }
                    respond(browser, "404 Not Found", "This is not the login that Belay is waiting for.").await;
                }
            }
        }
    }

    async fn redeem(&self, query: Query) -> Result<(), OAuthError> {
        let issuer = query.get("iss").map(String::as_str);
        let Some(code) = query.get("code") else {
            // Another issuer's words are not shown (RFC 9207).
            let is_own = issuer.is_none() || issuer == self.issuer.as_deref();
            let words = query.get("error_description").or(query.get("error")).filter(|_| is_own);
            return Err(OAuthError::Refused(words.map_or("it gave no code".into(), |words| text::clip(words, 600))));
        };
        self.manager.exchange_code_for_token_with_issuer(code, &self.state, issuer).await?;
        let credentials = self.store.load().await?.ok_or_else(|| OAuthError::Refused("it gave no token".into()))?;

        let _lock = self.file.lock().await?;
        self.file.write(&SavedLogin { credentials, registered_secret: self.registered_secret.clone() })
    }
}

async fn read_query(mut browser: TcpStream) -> (TcpStream, Query) {
    let mut lines = BufReader::new((&mut browser).take(MAX_REQUEST)).lines();
    let request_line = lines.next_line().await.ok().flatten().unwrap_or_default();
    // Hanging up on headers that were not read would reset the connection.
    while lines.next_line().await.is_ok_and(|header| header.is_some_and(|header| !header.is_empty())) {}

    let target = request_line.split(' ').nth(1).unwrap_or_default();
    let (_, query) = target.split_once('?').unwrap_or_default();
    (browser, form_urlencoded::parse(query.as_bytes()).into_owned().collect())
}

async fn respond(mut browser: TcpStream, status: &str, words: &str) {
    let head = format!("HTTP/1.1 {status}\r\ncontent-type: text/plain\r\ncontent-length: {}", words.len());
    browser.write_all(format!("{head}\r\nconnection: close\r\n\r\n{words}").as_bytes()).await.ok();
}
