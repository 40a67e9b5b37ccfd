//! Verifies `.signatures.json`, a JWT over the hashes of a bundle's files, as OPA does.

use std::collections::BTreeMap;

use jsonwebtoken::{DecodingKey, Validation};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::bundle::inside;
use crate::{Config, Disk, Error};

const SIGNATURES: &str = ".signatures.json";

#[derive(Clone)]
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
    pub(super) fn new(config: &Config) -> Result<Self, Error> {
        let refuse = |problem: String| Error::Config(format!("{}: in [policy], {problem}", config.file_name()));
        let key = match (&config.policy.public_key, &config.policy.secret_env) {
            (None, None) => None,
            (Some(_), Some(_)) => return Err(refuse("give `public_key` or `secret_env`, and not both".into())),
            (None, Some(name)) => Some(
                DecodingKey::from_secret(name.read().map_err(refuse)?.as_bytes())
                    .map_err(|error| refuse(error.to_string()))?,
            ),
            (Some(path), None) => {
                let pem = belay_ir::sources::read_text(&Disk, &config.resolve(path))
                    .map_err(|error| refuse(error.to_string()))?;
                let key =
                    DecodingKey::from_rsa_pem(pem.as_bytes()).or_else(|_| DecodingKey::from_ec_pem(pem.as_bytes()));
                Some(key.map_err(|_| refuse(format!("{path} is not an RSA or EC public key in PEM")))?)
            }
        };
        Ok(Self { key, scope: config.policy.scope.clone() })
    }

    pub(super) fn is_required(&self) -> bool {
        self.key.is_some()
    }

    pub(super) fn verify(&self, files: &BTreeMap<String, Vec<u8>>) -> Result<(), String> {
        let (key, written) = match (&self.key, files.get(SIGNATURES)) {
            (None, None) => return Ok(()),
            (None, Some(_)) => {
                return Err("it is signed, and no key is set; add `public_key` or `secret_env` to [policy]".into());
            }
            (Some(_), None) => return Err("it is not signed; build it with `opa build --signing-key`".into()),
            (Some(key), Some(written)) => (key, written),
        };
        let Signatures { signatures: [token] } = serde_json::from_slice(written)
            .map_err(|error| format!("its {SIGNATURES} must hold one signature: {error}"))?;
        let mut rules = Validation::new_for_family(key.family());
        rules.required_spec_claims.clear();
        rules.validate_aud = false;
        let claims: Claims = jsonwebtoken::decode(token, key, &rules)
            .map_err(|error| format!("its signature does not fit the key ({error})"))?
            .claims;
        if claims.scope.as_deref().unwrap_or_default() != self.scope.as_deref().unwrap_or_default() {
            return Err("its signature is for another `scope` than [policy] names".into());
        }
        let mut signed: BTreeMap<_, _> =
            claims.files.iter().map(|file| (inside(&file.name).unwrap_or_default(), file)).collect();
        for (path, bytes) in files.iter().filter(|(path, _)| *path != SIGNATURES) {
            let file = signed.remove(path).ok_or_else(|| format!("its signature does not cover {path}"))?;
            if file.algorithm != "SHA-256" {
                return Err(format!("its signature hashes {path} with {}, and only SHA-256 is taken", file.algorithm));
            } else if !hash(path, bytes).is_some_and(|hash| hash.eq_ignore_ascii_case(&file.hash)) {
                return Err(format!("{path} has changed since its signature was made"));
            }
        }
        signed.keys().next().map_or(Ok(()), |path| Err(format!("its signature covers {path}, which it lacks")))
    }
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
