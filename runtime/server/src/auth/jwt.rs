//! JWTs, checked against their issuer's published keys.

use axum::http::StatusCode;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use belay_runtime::Config;
use belay_runtime::internal::settings::Jwt;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::Caller;
use super::keys::{Header, KeySet};
use crate::fetch::FetchError;
use crate::problem::Problem;

/// How far the issuer's clock and this one may differ, in seconds.
const LEEWAY: f64 = 30.0;

#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("it is not known, and is not a JWT")]
    NotAJwt,
    #[error("the issuer's keys cannot be read; the server's log says why")]
    NoKeys,
    #[error("no key of its issuer verifies it")]
    Signature,
    #[error("its header has `crit`, which is not supported")]
    Critical,
    #[error("it has no valid `{0}`")]
    Lacks(&'static str),
    #[error("it has expired; sign in again")]
    Expired,
    #[error("it is not valid yet")]
    Early,
    #[error("its `iss` is not the `issuer` of [auth.jwt]")]
    Issuer,
    #[error("it is not for the `audience` of [auth.jwt]")]
    Audience,
    #[error(transparent)]
    Principal(#[from] belay_engine::BadInput),
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::NoKeys => Self::new(StatusCode::SERVICE_UNAVAILABLE, refusal.to_string()),
            _ => Self::unauthorized(format!("the token is refused: {refusal}")),
        }
    }
}

pub(super) struct Verifier {
    pub(super) settings: Jwt,
    keys: KeySet,
}

impl Verifier {
    pub(super) fn new(settings: Jwt, config: &Config) -> Result<Self, FetchError> {
        Ok(Self { keys: KeySet::new(&settings.jwks, config)?, settings })
    }

    pub(super) async fn verify(&self, token: &str) -> Result<Caller, Refusal> {
        let (message, signature) = token.rsplit_once('.').ok_or(Refusal::NotAJwt)?;
        let (header, claims) = message.split_once('.').ok_or(Refusal::NotAJwt)?;
        let header: Header = decode(header)?;
        if header.crit.is_some() {
            return Err(Refusal::Critical);
        }
        let keys = self.keys.keys_for(&header).await;
        if keys.is_empty() {
            return Err(Refusal::NoKeys);
        }
        if !keys.iter().any(|key| key.fits(&header) && key.verifies(&header, message, signature)) {
            return Err(Refusal::Signature);
        }
        let claims: Json = decode(claims)?;
        self.check(&claims)?;
        self.caller(&claims)
    }

    fn check(&self, claims: &Json) -> Result<(), Refusal> {
        let now = jsonwebtoken::get_current_timestamp() as f64;
        let time = |name: &'static str| claims[name].as_f64().ok_or(Refusal::Lacks(name));
        if time("exp")? < now - LEEWAY {
            return Err(Refusal::Expired);
        }
        if claims.get("nbf").is_some() && time("nbf")? > now + LEEWAY {
            return Err(Refusal::Early);
        }
        if claims["iss"] != self.settings.issuer {
            return Err(Refusal::Issuer);
        }
        let audience = &self.settings.audience;
        let is_for_us = match &claims["aud"] {
            // An access token of Cognito's names its app in `client_id`, and normally has no audience.
            Json::Null => claims["token_use"] == "access" && claims["client_id"] == *audience,
            Json::Array(several) => several.iter().any(|each| each == audience),
            one => one == audience,
        };
        if is_for_us { Ok(()) } else { Err(Refusal::Audience) }
    }

    fn caller(&self, claims: &Json) -> Result<Caller, Refusal> {
        let id = claims["sub"].as_str().filter(|id| !id.is_empty()).ok_or(Refusal::Lacks("sub"))?;
        let roles = match claim(claims, self.settings.roles_claim.as_deref().unwrap_or("roles")) {
            Json::Null => json!([]),
            Json::String(words) => words.split_whitespace().collect(),
            other => other.clone(),
        };
        let mut attrs = serde_json::Map::new();
        for name in &self.settings.attrs {
            let value = claim(claims, name);
            if !value.is_null() {
                attrs.insert(name.clone(), value.clone());
            }
        }
        Ok(Caller::new(Some(&json!({ "id": id, "roles": roles, "attrs": attrs })), false)?)
    }
}

fn decode<T: DeserializeOwned>(part: &str) -> Result<T, Refusal> {
    let json = URL_SAFE_NO_PAD.decode(part).map_err(|_| Refusal::NotAJwt)?;
    serde_json::from_slice(&json).map_err(|_| Refusal::NotAJwt)
}

/// Dots lead to a claim within a claim, unless a claim's own name holds them, as a URL does.
fn claim<'a>(claims: &'a Json, name: &str) -> &'a Json {
    claims.get(name).unwrap_or_else(|| name.split('.').fold(claims, |inner, step| &inner[step]))
}
