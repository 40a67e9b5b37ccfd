//! Who may call, and how often. It is made again each time that `belay.toml` changes.

mod caller;
pub(crate) mod guard;
mod jwt;
mod keys;

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode, header};
use belay_ir::digest;
use belay_runtime::Config;
use belay_runtime::internal::settings::Token;
pub(crate) use caller::{Caller, owner_of};
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota};
use jwt::Verifier;
use serde_json::Value as Json;

use crate::problem::{Outcome, Problem};

const DEFAULT_RATE: u32 = 1000;
/// Beyond this many, the buckets of principals who have been quiet are dropped.
const MOST_BUCKETS: usize = 100_000;

#[derive(Debug, thiserror::Error)]
pub enum AccessError {
    #[error("[auth] names no way to sign in; add [[auth.tokens]] or [auth.jwt]")]
    NoWayIn,
    #[error("with [auth] the principal comes from the credential; leave out --principal")]
    PrincipalFlag,
    #[error("for token {number} of [[auth.tokens]], {cause}")]
    Token { number: usize, cause: TokenError },
    #[error("for the `jwks` of [auth.jwt], {0}")]
    Jwks(#[from] crate::fetch::FetchError),
    #[error(transparent)]
    Principal(#[from] belay_engine::BadInput),
}

#[derive(Debug, thiserror::Error)]
pub enum TokenError {
    #[error("the principal has no `id`; add one")]
    NoId,
    #[error("the value is that of an earlier one; give each its own")]
    Repeated,
    #[error(transparent)]
    Unset(#[from] belay_net::Unset),
    #[error(transparent)]
    Principal(#[from] belay_engine::BadInput),
}

/// The default lets nobody in.
#[derive(Default)]
pub(crate) struct Access {
    /// Present if the server has never had an `[auth]`.
    anonymous: Option<Arc<Caller>>,
    /// By a hash of the token, so that the time of a look-up says nothing of one.
    tokens: HashMap<String, Arc<Caller>>,
    jwt: Option<Arc<Verifier>>,
    buckets: Option<DefaultKeyedRateLimiter<String>>,
}

impl Access {
    /// `principal` is every caller's if there is no `[auth]`.
    pub(crate) fn new(config: &Config, principal: Option<&Json>, earlier: Option<&Self>) -> Result<Self, AccessError> {
        let rate = config.serve.rate.or(config.auth.as_ref().and(NonZeroU32::new(DEFAULT_RATE)));
        let buckets = rate.map(|rate| {
            let burst = config.serve.burst.unwrap_or(rate.saturating_add(rate.get()));
            DefaultKeyedRateLimiter::keyed(Quota::per_second(rate).allow_burst(burst))
        });
        let mut access = Self { buckets, ..Self::default() };
        let Some(auth) = &config.auth else {
            // Removing the last token must shut its holder out, and not let everyone in.
            if earlier.is_none_or(Self::is_open) {
                access.anonymous = Some(Caller::new(principal, true)?.into());
            }
            return Ok(access);
        };
        if auth.tokens.is_empty() && auth.jwt.is_none() && earlier.is_none() {
            return Err(AccessError::NoWayIn);
        }
        if principal.is_some() {
            return Err(AccessError::PrincipalFlag);
        }
        for (number, token) in (1..).zip(&auth.tokens) {
            access.add(token).map_err(|cause| AccessError::Token { number, cause })?;
        }
        if let Some(settings) = &auth.jwt {
            // The keys that were fetched stay, in case the issuer is down just now.
            let same = earlier.and_then(|earlier| earlier.jwt.clone()).filter(|jwt| jwt.settings == *settings);
            access.jwt = Some(match same {
                Some(verifier) => verifier,
                None => Verifier::new(settings.clone(), config)?.into(),
            });
        }
        Ok(access)
    }

    fn add(&mut self, token: &Token) -> Result<(), TokenError> {
        if token.principal["id"].as_str().is_none_or(str::is_empty) {
            return Err(TokenError::NoId);
        }
        let caller = Caller::new(Some(&token.principal), false)?;
        let value = token.env.read()?;
        match self.tokens.insert(digest(value), caller.into()) {
            Some(_) => Err(TokenError::Repeated),
            None => Ok(()),
        }
    }

    /// Whether it asks for no credential.
    pub(crate) fn is_open(&self) -> bool {
        self.anonymous.is_some()
    }

    pub(crate) fn is_shut(&self) -> bool {
        !self.is_open() && self.tokens.is_empty() && self.jwt.is_none()
    }

    async fn caller(&self, headers: &HeaderMap) -> Outcome<Arc<Caller>> {
        if let Some(anonymous) = &self.anonymous {
            return Ok(anonymous.clone());
        }
        let token = bearer_token(headers);
        let token = token.ok_or_else(|| Problem::unauthorized("send a token, as `Authorization: Bearer TOKEN`"))?;
        match (self.tokens.get(&digest(token)), &self.jwt) {
            (Some(caller), _) => Ok(caller.clone()),
            (None, Some(jwt)) => Ok(jwt.verify(token).await?.into()),
            (None, None) => Err(Problem::unauthorized("the token is not known")),
        }
    }

    fn charge(&self, caller: &Caller) -> Outcome<()> {
        let Some(buckets) = &self.buckets else { return Ok(()) };
        if self.jwt.is_some() && buckets.len() > MOST_BUCKETS {
            buckets.retain_recent();
        }
        buckets.check_key(&caller.id).map_err(|empty| {
            let seconds = empty.wait_time_from(buckets.clock().now()).as_secs() + 1;
            Problem::new(StatusCode::TOO_MANY_REQUESTS, "you are over the rate limit; slow down")
                .with(header::RETRY_AFTER, seconds)
        })
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}
