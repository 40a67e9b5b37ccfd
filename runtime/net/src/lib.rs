//! HTTP for actions, MCP and models alike.

use std::sync::{Arc, OnceLock};

use belay_ir::time::{Duration, Time};
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Client, Response, Url};

use rustls::crypto::CryptoProvider;

/// The largest result or model reply, in bytes.
pub const MAX_RESULT: usize = 8 << 20;

/// Built at first use: loading the system's certificates would slow every start.
#[derive(Default)]
pub struct Clients([OnceLock<Result<Client, String>>; 4]);

impl Clients {
    pub fn for_url(&self, url: &Url) -> Result<Client, String> {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_local =
            host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback());
        let is_tls = url.scheme() == "https";
        let build = || {
            crypto();
            // A redirect could send a write twice, or a secret to another host.
            let mut builder =
                Client::builder().redirect(reqwest::redirect::Policy::none()).retry(reqwest::retry::never());
            builder = builder.user_agent(concat!("belay/", env!("CARGO_PKG_VERSION")));
            builder = if is_local { builder.no_proxy() } else { builder };
            if is_tls { builder } else { builder.tls_certs_only([]) }.build().map_err(|error| describe(&error))
        };
        self.0[usize::from(is_local) * 2 + usize::from(is_tls)].get_or_init(build).clone()
    }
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
    let (path, query) = path.split_once('?').map_or((path, None), |(path, query)| (path, Some(query)));
    let query: Vec<&str> = base.query().into_iter().chain(query).collect();
    let mut url = base.clone();
    url.set_path(&format!("{}{path}", base.path().trim_end_matches('/')));
    url.set_query(Some(query.join("&")).filter(|query| !query.is_empty()).as_deref());
    url
}

pub fn secret_header(value: &str) -> Result<HeaderValue, String> {
    let mut header = HeaderValue::from_str(value).map_err(|_| "a secret holds characters that no header can carry")?;
    header.set_sensitive(true);
    Ok(header)
}

pub enum Unread {
    TooLarge,
    Broken(String),
}

pub async fn read_body(response: Response) -> Result<Vec<u8>, Unread> {
    read_at_most(response, MAX_RESULT).await
}

pub async fn read_at_most(mut response: Response, limit: usize) -> Result<Vec<u8>, Unread> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| Unread::Broken(describe(&error)))? {
        if body.len() + chunk.len() > limit {
            return Err(Unread::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

pub fn too_large() -> String {
    format!("the reply is larger than the result size limit of {} MiB", MAX_RESULT >> 20)
}

/// In seconds or as a date. Some model providers give milliseconds in a header of their own.
pub fn retry_after(headers: &HeaderMap, now: Time) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let amount = |name, unit| Duration::parse(&format!("{}{unit}", header(name)?)).filter(|duration| duration.0 >= 0);
    let date = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header("retry-after")?).ok();
    amount("retry-after-ms", "ms")
        .or_else(|| amount("retry-after", "s"))
        .or_else(|| Some(Time(date()?.as_nanosecond()).since(now).max(Duration(0))))
}

/// The root cause. The outer errors only repeat the URL, which may hold a user's data.
pub fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
