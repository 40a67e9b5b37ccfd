//! Polls a bundle server.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, ETAG, HeaderValue, IF_NONE_MATCH};
use reqwest::{StatusCode, Url};
use tokio::sync::Notify;

use super::bundle::{MAX_PACKED, too_large};
use crate::net::{self, Clients, Unread};

#[derive(Clone, PartialEq)]
pub(super) struct Download {
    pub(super) bytes: Arc<[u8]>,
    etag: Option<HeaderValue>,
}

pub(super) type Fetched = Result<Download, String>;

pub(super) struct Remote {
    url: Url,
    token: Option<HeaderValue>,
    clients: Clients,
    state: Mutex<State>,
    pub(super) hurry: Notify,
}

#[derive(Default)]
struct State {
    latest: Option<Fetched>,
    /// Only its ETag is sent, so a bundle that was refused is fetched again.
    active: Option<Download>,
}

impl Remote {
    pub(super) fn start(url: Url, token: Option<HeaderValue>, every: Duration) -> Arc<Self> {
        let remote =
            Arc::new(Self { url, token, clients: Clients::default(), state: Mutex::default(), hurry: Notify::new() });
        let polled = remote.clone();
        tokio::spawn(async move {
            loop {
                let fetched = polled.fetch().await;
                // Until there are policies nothing can run, so it tries more often.
                let pause = if polled.state().active.is_some() { every } else { every.min(Duration::from_secs(1)) };
                polled.state().latest = Some(fetched);
                tokio::time::timeout(pause, polled.hurry.notified()).await.ok();
            }
        });
        remote
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Without what may be a secret.
    pub(super) fn name(&self) -> String {
        format!("{}{}", self.url.origin().ascii_serialization(), self.url.path())
    }

    pub(super) fn latest(&self) -> Option<Fetched> {
        self.state().latest.clone()
    }

    pub(super) fn activated(&self, download: Download) {
        self.state().active = Some(download);
    }

    async fn fetch(&self) -> Fetched {
        let active = self.state().active.clone();
        let etag = active.as_ref().and_then(|active| active.etag.clone());
        let headers = [(AUTHORIZATION, self.token.clone()), (IF_NONE_MATCH, etag)];
        let headers = headers.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        let request =
            self.clients.for_url(&self.url)?.get(self.url.clone()).headers(headers).timeout(Duration::from_secs(30));
        let response =
            request.send().await.map_err(|error| format!("its server cannot be reached: {}", net::describe(&error)))?;
        let etag = response.headers().get(ETAG).cloned();
        match (response.status(), active) {
            (StatusCode::NOT_MODIFIED, Some(active)) => Ok(active),
            (StatusCode::OK, _) => match net::read_at_most(response, MAX_PACKED).await {
                Ok(bytes) => Ok(Download { bytes: bytes.into(), etag }),
                Err(Unread::TooLarge) => Err(too_large()),
                Err(Unread::Broken(why)) => Err(format!("it was cut off: {why}")),
            },
            (status, _) if status.is_redirection() => {
                Err(format!("its server answered {status}; give the URL that it redirects to"))
            }
            (status, _) => Err(format!("its server answered {status}")),
        }
    }
}
