//! Makes clients, and the addresses that they are pointed at.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

use reqwest::header::{ACCEPT_ENCODING, HeaderMap, HeaderValue};
use reqwest::{Client, Url};
use rustls::crypto::CryptoProvider;

#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot set up an HTTP client: {0}")]
pub struct ClientError(String);

/// One client for each kind of address. Each is built at first use, since loading the system's certificates would
/// slow every start.
#[derive(Default)]
pub struct Clients([[OnceLock<Result<Client, ClientError>>; 2]; 2]);

impl Clients {
    pub fn get(&self, url: &Url) -> Result<Client, ClientError> {
        let is_local = is_loopback(url);
        let is_tls = url.scheme() == "https";
        let slot = &self.0[usize::from(is_local)][usize::from(is_tls)];
        slot.get_or_init(|| build(is_local, is_tls)).clone()
    }
}

fn build(is_local: bool, is_tls: bool) -> Result<Client, ClientError> {
    crypto();
    // A request that names no coding allows any.
    let uncompressed = HeaderMap::from_iter([(ACCEPT_ENCODING, HeaderValue::from_static("identity"))]);
    let mut builder = Client::builder()
        // A redirect could send a write twice, or a secret to another host.
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .default_headers(uncompressed)
        .user_agent(concat!("belay/", env!("CARGO_PKG_VERSION")));
    if is_local {
        builder = builder.no_proxy();
    }
    if !is_tls {
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(|error| ClientError(describe(&error)))
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

pub fn crypto() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
    let own = rustls::crypto::ring::default_provider();
    own.clone().install_default().ok();
    // An embedding program may have installed its own provider, which is as good.
    CryptoProvider::get_default().cloned().unwrap_or_else(|| own.into())
}

/// `path` is already encoded, and may hold a query. The base's own query is kept.
pub fn join(base: &Url, path: &str) -> Url {
    let (path, own_query) = path.split_once('?').unwrap_or((path, ""));
    let mut queries = vec![base.query().unwrap_or_default(), own_query];
    queries.retain(|query| !query.is_empty());

    let mut url = base.clone();
    url.set_path(&format!("{}{path}", base.path().trim_end_matches('/')));
    if !queries.is_empty() {
        url.set_query(Some(&queries.join("&")));
    }
    url
}

/// The root cause. The outer errors only repeat the URL, which may hold a user's data.
pub fn describe(mut error: &(dyn std::error::Error + 'static)) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
