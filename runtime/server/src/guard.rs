//! What every request passes first: its host and origin, its credential, and its principal's rate.

use std::collections::HashMap;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use belay_ir::digest;
use belay_runtime::internal::Service;
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota};
use serde_json::Value as Json;

use crate::caller::Caller;
use crate::jwt::Verifier;
use crate::problem::{Outcome, Problem};

const DEFAULT_RATE: u32 = 1000;

pub(crate) struct Guard {
    pub(crate) service: Arc<Service>,
    /// Present if there is no `[auth]`.
    anonymous: Option<Arc<Caller>>,
    /// By a hash of the token, so that the time of a look-up says nothing of one.
    tokens: HashMap<String, Arc<Caller>>,
    jwt: Option<Verifier>,
    buckets: Option<DefaultKeyedRateLimiter<String>>,
}

impl Guard {
    pub(crate) fn new(service: Arc<Service>, anonymous: Option<&Json>) -> Result<Self, String> {
        let (auth, limits, mut tokens) = (service.auth(), service.limits(), HashMap::new());
        if auth.is_some_and(|auth| auth.tokens.is_empty() && auth.jwt.is_none()) {
            return Err("[auth] names no way to sign in; add [[auth.tokens]] or [auth.jwt]".into());
        } else if auth.is_some() && anonymous.is_some() {
            return Err("with [auth] the principal comes from the credential; leave out --principal".into());
        }
        for (position, token) in auth.iter().flat_map(|auth| &auth.tokens).enumerate() {
            let refuse = |problem: String| format!("for token {} of [[auth.tokens]], {problem}", position + 1);
            if token.principal["id"].as_str().is_none_or(str::is_empty) {
                return Err(refuse("the principal has no `id`; add one".into()));
            }
            let caller = Caller::new(Some(&token.principal), false).map_err(refuse)?;
            if tokens.insert(digest(token.env.read().map_err(refuse)?), caller.into()).is_some() {
                return Err(refuse("the value is that of an earlier one; give each its own".into()));
            }
        }
        let rate = limits.rate.or(auth.and(NonZeroU32::new(DEFAULT_RATE)));
        let quota = rate
            .map(|rate| Quota::per_second(rate).allow_burst(limits.burst.unwrap_or(rate.saturating_add(rate.get()))));
        Ok(Self {
            anonymous: auth.is_none().then(|| Caller::new(anonymous, true)).transpose()?.map(Arc::new),
            tokens,
            jwt: auth.and_then(|auth| auth.jwt.clone()).map(Verifier::new),
            buckets: quota.map(DefaultKeyedRateLimiter::keyed),
            service,
        })
    }

    async fn caller(&self, headers: &HeaderMap) -> Outcome<Arc<Caller>> {
        if let Some(anonymous) = &self.anonymous {
            return Ok(anonymous.clone());
        }
        let written = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let token = written.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        let token = token.ok_or_else(|| unauthorized("send a token, as `Authorization: Bearer TOKEN`"))?;
        match (self.tokens.get(&digest(token)), &self.jwt) {
            (Some(caller), _) => Ok(caller.clone()),
            (None, Some(jwt)) => jwt.verify(&self.service, token).await.map(Arc::new),
            (None, None) => Err(unauthorized("the token is not known")),
        }
    }

    fn charge(&self, caller: &Caller) -> Outcome<()> {
        let Some(buckets) = &self.buckets else { return Ok(()) };
        if self.jwt.is_some() && buckets.len() > 100_000 {
            buckets.retain_recent();
        }
        buckets.check_key(&caller.id).map_err(|empty| {
            let seconds = empty.wait_time_from(buckets.clock().now()).as_secs() + 1;
            Problem::new(StatusCode::TOO_MANY_REQUESTS, "you are over the rate limit; slow down")
                .with(header::RETRY_AFTER, seconds)
        })
    }
}

pub(crate) fn unauthorized(detail: impl Into<String>) -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, detail).with(header::WWW_AUTHENTICATE, "Bearer")
}

pub(crate) async fn sign_in(State(guard): State<Arc<Guard>>, mut request: Request, next: Next) -> Outcome {
    let caller = guard.caller(request.headers()).await?;
    guard.charge(&caller)?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

/// Without credentials, any web page that the user opens could otherwise call the server.
pub(crate) async fn refuse_foreigners(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Outcome {
    if guard.anonymous.is_some() {
        let text = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        let host = text(header::HOST).unwrap_or_default();
        if !is_loopback(host) || text(header::ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host))
        {
            return Err(Problem::forbidden(
                "with no [auth], only requests to localhost and from its own pages are taken",
            ));
        }
    }
    let mut response = next.run(request).await;
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    Ok(response)
}

fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    name.eq_ignore_ascii_case("localhost")
        || name.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
