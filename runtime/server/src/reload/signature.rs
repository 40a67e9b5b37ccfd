//! Verifies `.signatures.json`, a JWT over the hashes of a bundle's files, as OPA does.

use std::collections::BTreeMap;

use belay_ir::sources::{Sources, Unreadable, read_text};
use belay_runtime::Config;
use jsonwebtoken::{DecodingKey, Validation};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::bundle::inside;

const SIGNATURES: &str = ".signatures.json";

#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("give `public_key` or `secret_env`, and not both")]
    Both,
    #[error("there is a key, and only a bundle can be signed; name one as its `source`")]
    NoBundle,
    #[error(transparent)]
    Unset(#[from] belay_net::Unset),
    #[error(transparent)]
    Secret(#[from] jsonwebtoken::errors::Error),
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    #[error("{0} is not an RSA or EC public key in PEM")]
    NotAKey(String),
}

#[derive(Debug, thiserror::Error)]
pub enum SignatureError {
    #[error("it is signed, and no key is set; add `public_key` or `secret_env` to [policy]")]
    NoKey,
    #[error("it is not signed; build it with `opa build --signing-key`")]
    Unsigned,
    #[error("its {SIGNATURES} must hold one signature: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("its signature does not fit the key ({0})")]
    WrongKey(#[from] jsonwebtoken::errors::Error),
    #[error("its signature is for another `scope` than [policy] names")]
    Scope,
    #[error("its signature does not cover {0}")]
    Uncovered(String),
    #[error("its signature hashes {path} with {algorithm}, and only SHA-256 is taken")]
    Algorithm { path: String, algorithm: String },
    #[error("{0} has changed since its signature was made")]
    Changed(String),
    #[error("its signature covers {0}, which it lacks")]
    Missing(String),
}

pub(super) struct Trust {
    key: Option<DecodingKey>,
    scope: Option<String>,
}

#[derive(Deserialize)]
struct Signatures {
    signatures: [String; 1],
}

#[derive(Deserialize)]
struct Claims {
    files: Vec<Signed>,
    scope: Option<String>,
}

#[derive(Deserialize)]
struct Signed {
    name: String,
    hash: String,
    algorithm: String,
}

impl Trust {
    pub(super) fn new(sources: &dyn Sources, config: &Config, can_be_signed: bool) -> Result<Self, KeyError> {
        let key = match (&config.policy.public_key, &config.policy.secret_env) {
            (None, None) => None,
            (Some(_), Some(_)) => return Err(KeyError::Both),
            (None, Some(name)) => Some(DecodingKey::from_secret(name.read()?.as_bytes())?),
            (Some(path), None) => {
                let pem = read_text(sources, &config.resolve(path))?.into_bytes();
                let key = DecodingKey::from_rsa_pem(&pem).or_else(|_| DecodingKey::from_ec_pem(&pem));
                Some(key.map_err(|_| KeyError::NotAKey(path.clone()))?)
            }
        };
        if key.is_some() && !can_be_signed {
            return Err(KeyError::NoBundle);
        }
        Ok(Self { key, scope: config.policy.scope.clone() })
    }

    pub(super) fn verify(&self, files: &BTreeMap<String, Vec<u8>>) -> Result<(), SignatureError> {
        let claims = match (&self.key, files.get(SIGNATURES)) {
            (None, None) => return Ok(()),
            (None, Some(_)) => return Err(SignatureError::NoKey),
            (Some(_), None) => return Err(SignatureError::Unsigned),
            (Some(key), Some(written)) => read_claims(key, written)?,
        };
        if claims.scope.as_deref().unwrap_or_default() != self.scope.as_deref().unwrap_or_default() {
            return Err(SignatureError::Scope);
        }
        let mut signed: BTreeMap<_, _> =
            claims.files.into_iter().map(|file| (inside(&file.name).unwrap_or_default(), file)).collect();
        for (path, bytes) in files.iter().filter(|(path, _)| *path != SIGNATURES) {
            let file = signed.remove(path).ok_or_else(|| SignatureError::Uncovered(path.clone()))?;
            if file.algorithm != "SHA-256" {
                return Err(SignatureError::Algorithm { path: path.clone(), algorithm: file.algorithm });
            }
            if !hash(path, bytes).is_some_and(|hash| hash.eq_ignore_ascii_case(&file.hash)) {
                return Err(SignatureError::Changed(path.clone()));
            }
        }
        match signed.into_keys().next() {
            Some(path) => Err(SignatureError::Missing(path)),
            None => Ok(()),
        }
    }
}

fn read_claims(key: &DecodingKey, written: &[u8]) -> Result<Claims, SignatureError> {
    let Signatures { signatures: [token] } = serde_json::from_slice(written)?;
    let mut rules = Validation::new_for_family(key.family());
    rules.required_spec_claims.clear();
    rules.validate_aud = false;
    Ok(jsonwebtoken::decode(token, key, &rules)?.claims)
}

/// Data is hashed as compact JSON with its keys sorted, and anything else as it is.
fn hash(path: &str, bytes: &[u8]) -> Option<String> {
    let json: Box<RawValue> = match path.rsplit('/').next()? {
        "data.json" | ".manifest" => serde_json::from_slice(bytes).ok()?,
        "data.yaml" => {
            serde_json::value::to_raw_value(&yaml_serde::from_slice::<serde_json::Value>(bytes).ok()?).ok()?
        }
        _ => return Some(belay_ir::digest(bytes)),
    };
    canonical(&json, 0).map(belay_ir::digest)
}

/// Numbers stay as they were written.
fn canonical(json: &RawValue, depth: usize) -> Option<String> {
    // Go escapes these two.
    let string =
        |text: &str| serde_json::json!(text).to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029");
    let (text, inner) = (json.get(), |part: &RawValue| canonical(part, depth + 1));
    Some(match text.as_bytes().first().filter(|_| depth <= 64)? {
        b'{' => {
            let fields: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
            let field = |(name, value): (&String, &&RawValue)| Some(format!("{}:{}", string(name), inner(value)?));
            format!("{{{}}}", fields.iter().map(field).collect::<Option<Vec<_>>>()?.join(","))
        }
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
            format!("[{}]", items.into_iter().map(inner).collect::<Option<Vec<_>>>()?.join(","))
        }
        b'"' => string(&serde_json::from_str::<String>(text).ok()?),
        _ => text.into(),
    })
}
