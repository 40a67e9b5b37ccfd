//! Downloads what the configuration names by URL: a bundle, or an issuer's keys.

use std::time::Duration;

use belay_net::{Address, BodyError, Clients};
use reqwest::header::{ETAG, HeaderMap, HeaderValue};
use reqwest::{StatusCode, Url};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FetchError {
    #[error("{0}")]
    BadUrl(String),
    #[error("its server cannot be reached: {0}")]
    Unreachable(String),
    #[error("its server answered {0}; give the URL that it redirects to")]
    Redirect(StatusCode),
    #[error("its server answered {0}")]
    Status(StatusCode),
    #[error("it is over the limit of {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("it was cut off: {0}")]
    CutOff(String),
}

#[derive(Clone, PartialEq)]
pub(crate) struct Download {
    pub(crate) bytes: std::sync::Arc<[u8]>,
    pub(crate) etag: Option<HeaderValue>,
}

pub(crate) struct Fetcher {
    pub(crate) url: Url,
    clients: Clients,
    timeout: Duration,
    max_bytes: usize,
}

impl Fetcher {
    pub(crate) fn new(url: &str, timeout: Duration, max_bytes: usize) -> Result<Self, FetchError> {
        let url = Address::try_from(url.to_owned());
        let url = url.map_err(|error| FetchError::BadUrl(error.to_string()))?.0;
        Ok(Self { url, clients: Clients::default(), timeout, max_bytes })
    }

    pub(crate) async fn get(&self, headers: HeaderMap) -> Result<Download, FetchError> {
        let client = self.clients.get(&self.url).map_err(|error| FetchError::Unreachable(error.to_string()))?;
        let response = client.get(self.url.clone()).headers(headers).timeout(self.timeout).send().await;
        let response = response.map_err(|error| FetchError::Unreachable(belay_net::describe(&error)))?;
        match response.status() {
            StatusCode::OK => {}
            status if status.is_redirection() && status != StatusCode::NOT_MODIFIED => {
                return Err(FetchError::Redirect(status));
            }
            status => return Err(FetchError::Status(status)),
        }
        let etag = response.headers().get(ETAG).cloned();
        match belay_net::read_at_most(response, self.max_bytes).await {
            Ok(bytes) => Ok(Download { bytes: bytes.into(), etag }),
            Err(BodyError::TooLarge) => Err(FetchError::TooLarge(self.max_bytes)),
            Err(BodyError::Broken(cause)) => Err(FetchError::CutOff(cause)),
        }
    }
}
