//! JWTs, checked against their issuer's published keys.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use belay_runtime::internal::Service;
use belay_runtime::internal::settings::Jwt;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{DecodingKey, Validation};
use serde_json::{Value as Json, json};

use crate::caller::Caller;
use crate::guard::unauthorized;
use crate::problem::{Outcome, Problem};

/// Keys are read again this often, so that a withdrawn one stops working.
const FRESH: Duration = Duration::from_secs(300);
/// A token with an unknown key has them read again, but not more often than this.
const PAUSE: Duration = Duration::from_secs(5);

struct Key {
    id: Option<String>,
    algorithm: Option<Json>,
    key: DecodingKey,
}

pub(crate) struct Verifier {
    settings: Jwt,
    keys: RwLock<Arc<[Key]>>,
    /// When they were last asked for. It is held while they are.
    asked: tokio::sync::Mutex<Option<Instant>>,
}

impl Verifier {
    pub(crate) fn new(settings: Jwt) -> Self {
        Self { settings, keys: RwLock::new([].into()), asked: None.into() }
    }

    pub(crate) async fn verify(&self, service: &Service, token: &str) -> Outcome<Caller> {
        let header =
            jsonwebtoken::decode_header(token).map_err(|_| unauthorized("the token is not known, and is not a JWT"))?;
        let fits = |key: &&Key| {
            (header.kid.is_none() || key.id == header.kid)
                && key.algorithm.as_ref().is_none_or(|own| *own == json!(header.alg))
        };
        self.refresh(service, self.keys().iter().any(|key| fits(&key))).await;
        let keys = self.keys();
        if keys.is_empty() {
            return Err(Problem::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "the issuer's keys cannot be read; the server's log says why",
            ));
        }
        let mut claims = Err("no key of its issuer fits it".to_owned());
        for Key { key, .. } in keys.iter().filter(fits) {
            claims = claims.or_else(|_| {
                jsonwebtoken::decode::<Json>(token, key, &self.rules(key)).map_err(|error| error.to_string())
            });
        }
        claims
            .and_then(|token| self.caller(&token.claims))
            .map_err(|why| unauthorized(format!("the token is refused: {why}")))
    }

    fn rules(&self, key: &DecodingKey) -> Validation {
        let mut rules = Validation::new_for_family(key.family());
        rules.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        rules.set_issuer(&[&self.settings.issuer]);
        rules.set_audience(&[&self.settings.audience]);
        (rules.validate_nbf, rules.leeway) = (true, 30);
        rules
    }

    fn caller(&self, claims: &Json) -> Result<Caller, String> {
        // A claim's own name may hold dots, as a URL does.
        let claim = |name: &str| {
            claims.get(name).unwrap_or_else(|| name.split('.').fold(claims, |inner, step| &inner[step])).clone()
        };
        let roles = match claim(self.settings.roles_claim.as_deref().unwrap_or("roles")) {
            Json::Null => json!([]),
            Json::String(words) => words.split_whitespace().collect(),
            other => other,
        };
        let attrs: Json =
            self.settings.attrs.iter().map(|name| (name, claim(name))).filter(|(_, value)| !value.is_null()).collect();
        let id = claims["sub"].as_str().filter(|id| !id.is_empty()).ok_or("its `sub` is empty")?;
        Caller::new(Some(&json!({ "id": id, "roles": roles, "attrs": attrs })), false)
    }

    fn keys(&self) -> Arc<[Key]> {
        self.keys.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The last good keys stay if they cannot be read.
    async fn refresh(&self, service: &Service, has_key: bool) {
        let asked = if has_key { self.asked.try_lock().ok() } else { Some(self.asked.lock().await) };
        let Some(mut asked) =
            asked.filter(|asked| asked.is_none_or(|at| at.elapsed() > if has_key { FRESH } else { PAUSE }))
        else {
            return;
        };
        match service.fetch(&self.settings.jwks).await.and_then(|document| read_keys(&document)) {
            Ok(keys) => *self.keys.write().unwrap_or_else(PoisonError::into_inner) = keys,
            Err(why) => service.log(true, &format!("cannot read the `jwks` of [auth.jwt]: {why}")),
        }
        *asked = Some(Instant::now());
    }
}

/// Keys of a kind that is not known are skipped. So are shared secrets, with which a reader of the set could sign.
fn read_keys(document: &[u8]) -> Result<Arc<[Key]>, String> {
    let set: Json = serde_json::from_slice(document).map_err(|error| format!("it is not JSON: {error}"))?;
    let read = |written: &Json| {
        let jwk: Jwk = serde_json::from_value(written.clone())
            .ok()
            .filter(|_| written["kty"] != "oct" && written["use"] != "enc")?;
        Some(Key {
            key: DecodingKey::from_jwk(&jwk).ok()?,
            id: jwk.common.key_id,
            algorithm: written.get("alg").cloned(),
        })
    };
    Ok(set["keys"].as_array().ok_or("it has no list of `keys`")?.iter().filter_map(read).collect())
}
