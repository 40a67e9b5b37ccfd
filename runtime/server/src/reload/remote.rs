//! Polls a bundle server.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, IF_NONE_MATCH};
use tokio::sync::Notify;

use super::Nudge;
use super::bundle::MAX_PACKED;
use crate::fetch::{Download, FetchError, Fetcher};

const TIMEOUT: Duration = Duration::from_secs(30);
/// Until there are policies nothing can run, so it tries at least this often.
const FIRST_RETRY: Duration = Duration::from_secs(1);

pub(super) type Fetched = Result<Download, FetchError>;

pub(super) struct Remote {
    fetcher: Fetcher,
    token: Option<HeaderValue>,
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
    pub(super) fn start(
        url: &str,
        token: Option<HeaderValue>,
        every: Duration,
        nudge: Nudge,
    ) -> Result<Arc<Self>, FetchError> {
        let fetcher = Fetcher::new(url, TIMEOUT, MAX_PACKED)?;
        let remote = Arc::new(Self { fetcher, token, state: Mutex::default(), hurry: Notify::new() });
        tokio::spawn(remote.clone().poll(every, nudge));
        Ok(remote)
    }

    async fn poll(self: Arc<Self>, every: Duration, nudge: Nudge) {
        loop {
            let fetched = self.fetch().await;
            let pause = if self.state().active.is_some() { every } else { every.min(FIRST_RETRY) };
            self.state().latest = Some(fetched);
            nudge.scan();
            tokio::time::timeout(pause, self.hurry.notified()).await.ok();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Without what may be a secret.
    pub(super) fn name(&self) -> String {
        let url = &self.fetcher.url;
        format!("{}{}", url.origin().ascii_serialization(), url.path())
    }

    pub(super) fn latest(&self) -> Option<Fetched> {
        self.state().latest.clone()
    }

    pub(super) fn activated(&self, download: Download) {
        self.state().active = Some(download);
    }

    async fn fetch(&self) -> Fetched {
        let active = self.state().active.clone();
        let mut headers = HeaderMap::new();
        if let Some(token) = &self.token {
            headers.insert(AUTHORIZATION, token.clone());
        }
        if let Some(etag) = active.as_ref().and_then(|active| active.etag.clone()) {
            headers.insert(IF_NONE_MATCH, etag);
        }
        match (self.fetcher.get(headers).await, active) {
            (Err(FetchError::Status(StatusCode::NOT_MODIFIED)), Some(active)) => Ok(active),
            (fetched, _) => fetched,
        }
    }
}
