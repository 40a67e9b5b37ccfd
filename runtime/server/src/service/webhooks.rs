//! Sends the store's notices to the webhooks of `belay.toml`, signed as Standard Webhooks are.

use std::sync::Arc;
use std::time::Instant;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use belay_ir::time::{Duration, Time};
use belay_net::Clients;
use belay_runtime::internal::{Notice, now};
use futures_util::future::join_all;
use hmac::Mac;

use super::Service;
use crate::reload::Endpoint;

const LOOK_EVERY: std::time::Duration = std::time::Duration::from_millis(500);
const RENEW_EVERY: std::time::Duration = std::time::Duration::from_secs(3600);
const TIMEOUT: Duration = Duration::seconds(10);
/// After this, an attempt is taken to have been lost with its process.
const PATIENCE: Duration = Duration::seconds(12);
/// The seconds before each further attempt. The last is repeated.
const PAUSES: [i64; 8] = [1, 2, 5, 15, 60, 300, 1800, 7200];
const GIVE_UP_AFTER: Duration = Duration::seconds(3 * 86_400);

impl Service {
    /// Until the service stops. The webhooks are in the store before it returns, so that no run's notice is missed.
    pub(super) fn keep_telling(self: &Arc<Self>) {
        let (service, mut subscribed) = (self.clone(), self.subscribe());
        tokio::spawn(async move {
            let clients = Clients::default();
            while !service.is_stopping() {
                let settings = service.settings();
                let is_current =
                    |(then, at): &(Arc<_>, Instant)| Arc::ptr_eq(then, &settings) && at.elapsed() < RENEW_EVERY;
                if !subscribed.as_ref().is_some_and(is_current) {
                    subscribed = service.subscribe();
                }
                let sent =
                    join_all(settings.webhooks.iter().map(|webhook| service.tell_webhook(&clients, webhook))).await;
                if sent.iter().all(|count| *count == 0) {
                    tokio::time::timeout(LOOK_EVERY, service.live().changes().changed()).await.ok();
                }
            }
        });
    }

    fn subscribe(&self) -> Option<(Arc<crate::reload::Settings>, Instant)> {
        let settings = self.settings();
        let addresses = Vec::from_iter(settings.webhooks.iter().map(|webhook| webhook.url.as_str()));
        (addresses.is_empty() || self.store.subscribe(&addresses).is_ok()).then(|| (settings.clone(), Instant::now()))
    }

    /// Gives how many notices it tried. A store that fails is tried again at the next look.
    async fn tell_webhook(&self, clients: &Clients, webhook: &Endpoint) -> usize {
        let notices = self.store.claim_notices(webhook.url.as_str(), PATIENCE).unwrap_or_default();
        let attempts = notices.iter().map(|notice| async move {
            let again =
                post(clients, webhook, notice).await.err().and_then(|problem| retry_time(webhook, notice, &problem));
            self.store.settle_notice(webhook.url.as_str(), notice, again).ok();
        });
        join_all(attempts).await.len()
    }
}

/// Only the host is logged, since the rest of such an address is often a secret.
fn retry_time(webhook: &Endpoint, notice: &Notice, problem: &str) -> Option<Time> {
    let (host, id) = (webhook.url.host_str().unwrap_or_default(), &notice.id);
    if now().since(notice.at) > GIVE_UP_AFTER {
        tracing::error!("the webhook at {host} has not taken {id} in {GIVE_UP_AFTER}, so it is given up: {problem}");
        return None;
    }
    if notice.attempts == 1 {
        tracing::warn!("the webhook at {host} did not take {id}, which will be sent again: {problem}");
    }
    Some(now().after(Duration::seconds(PAUSES[notice.attempts.clamp(1, PAUSES.len()) - 1])))
}

async fn post(clients: &Clients, webhook: &Endpoint, notice: &Notice) -> Result<(), String> {
    let timestamp = (now().0 / 1_000_000_000).to_string();
    let signature = webhook.key.clone().chain_update(format!("{}.{timestamp}.{}", notice.id, notice.body)).finalize();
    let request = (clients.get(&webhook.url).map_err(|error| error.to_string())?.post(webhook.url.clone()))
        .header("content-type", "application/json")
        .header("webhook-id", &notice.id)
        .header("webhook-timestamp", timestamp)
        .header("webhook-signature", format!("v1,{}", STANDARD.encode(signature.into_bytes())))
        .timeout(TIMEOUT.to_std())
        .body(notice.body.clone());
    let status = request.send().await.map_err(|error| belay_net::describe(&error.without_url()))?.status();
    if status.is_success() { Ok(()) } else { Err(format!("it answered {status}")) }
}
