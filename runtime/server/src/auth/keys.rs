//! An issuer's published keys, and the signatures that they verify.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use belay_ir::sources::{Unreadable, read_text};
use belay_runtime::{Config, Disk};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey};
use p521::ecdsa::signature::Verifier;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::fetch::{FetchError, Fetcher};

/// Keys are read again this often, so that a withdrawn one stops working.
const FRESH: Duration = Duration::from_secs(300);
/// A token with an unknown key has them read again, but not more often than this.
const PAUSE: Duration = Duration::from_secs(5);
const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_BYTES: usize = 8 << 20;

#[derive(Debug, thiserror::Error)]
enum KeysError {
    #[error(transparent)]
    File(#[from] Unreadable),
    #[error(transparent)]
    Fetch(#[from] FetchError),
    #[error("it is not a JSON object with a list of `keys`: {0}")]
    NotASet(#[from] serde_json::Error),
}

/// The part of a JWT that says how it is signed.
#[derive(Deserialize)]
pub(super) struct Header {
    alg: String,
    kid: Option<String>,
    /// Extensions that a reader must understand, of which this one knows none.
    pub(super) crit: Option<Json>,
}

pub(super) struct Key {
    id: Option<String>,
    algorithm: Option<String>,
    public: PublicKey,
}

enum PublicKey {
    Common(DecodingKey),
    /// For ES512, which `jsonwebtoken` lacks.
    P521(Box<p521::ecdsa::VerifyingKey>),
}

impl Key {
    /// `None` for a kind that is not known, and for a shared secret, with which any reader of the set could sign.
    fn read(written: &Json) -> Option<Self> {
        if written["kty"] == "oct" || written["use"] == "enc" {
            return None;
        }
        let public = if written["kty"] == "EC" && written["crv"] == "P-521" {
            PublicKey::P521(read_p521(written)?.into())
        } else {
            PublicKey::Common(DecodingKey::from_jwk(&Jwk::deserialize(written).ok()?).ok()?)
        };
        let text = |name: &str| written[name].as_str().map(str::to_owned);
        Some(Self { id: text("kid"), algorithm: text("alg"), public })
    }

    pub(super) fn fits(&self, header: &Header) -> bool {
        (header.kid.is_none() || self.id == header.kid) && self.algorithm.as_ref().is_none_or(|own| *own == header.alg)
    }

    /// `signature` is in Base64, as the token has it.
    pub(super) fn verifies(&self, header: &Header, message: &str, signature: &str) -> bool {
        match &self.public {
            PublicKey::Common(key) => {
                let Ok(algorithm) = header.alg.parse::<Algorithm>() else { return false };
                key.family().algorithms().contains(&algorithm)
                    && jsonwebtoken::crypto::verify(signature, message.as_bytes(), key, algorithm).unwrap_or(false)
            }
            PublicKey::P521(key) => {
                let bytes = URL_SAFE_NO_PAD.decode(signature).unwrap_or_default();
                let Ok(signature) = p521::ecdsa::Signature::from_slice(&bytes) else { return false };
                header.alg == "ES512" && key.verify(message.as_bytes(), &signature).is_ok()
            }
        }
    }
}

fn read_p521(jwk: &Json) -> Option<p521::ecdsa::VerifyingKey> {
    const UNCOMPRESSED: u8 = 4;
    let mut point = vec![UNCOMPRESSED];
    for coordinate in ["x", "y"] {
        point.extend(URL_SAFE_NO_PAD.decode(jwk[coordinate].as_str()?).ok()?);
    }
    p521::ecdsa::VerifyingKey::from_sec1_bytes(&point).ok()
}

enum Source {
    File(PathBuf),
    Url(Box<Fetcher>),
}

pub(super) struct KeySet {
    source: Source,
    keys: RwLock<Arc<[Key]>>,
    /// When they were last asked for. It is held while they are.
    asked: tokio::sync::Mutex<Option<Instant>>,
}

impl KeySet {
    pub(super) fn new(place: &str, config: &Config) -> Result<Self, FetchError> {
        let source = match place.contains("://") {
            true => Source::Url(Fetcher::new(place, TIMEOUT, MAX_BYTES)?.into()),
            false => Source::File(config.resolve(place)),
        };
        Ok(Self { source, keys: RwLock::new([].into()), asked: None.into() })
    }

    fn known(&self) -> Arc<[Key]> {
        self.keys.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// All the keys, read again if they are old or none fits. The last good ones stay if they cannot be read.
    pub(super) async fn keys_for(&self, header: &Header) -> Arc<[Key]> {
        let has_key = self.known().iter().any(|key| key.fits(header));
        // A caller whose key is known does not wait for another's request.
        let asked = if has_key { self.asked.try_lock().ok() } else { Some(self.asked.lock().await) };
        let longest = if has_key { FRESH } else { PAUSE };
        if let Some(mut asked) = asked
            && asked.is_none_or(|at| at.elapsed() > longest)
        {
            match self.read().await {
                Ok(keys) => *self.keys.write().unwrap_or_else(PoisonError::into_inner) = keys,
                Err(error) => tracing::warn!("cannot read the `jwks` of [auth.jwt]: {error}"),
            }
            *asked = Some(Instant::now());
        }
        self.known()
    }

    async fn read(&self) -> Result<Arc<[Key]>, KeysError> {
        #[derive(Deserialize)]
        struct Set {
            keys: Vec<Json>,
        }
        let set: Set = match &self.source {
            Source::File(path) => serde_json::from_str(&read_text(&Disk, path)?)?,
            Source::Url(fetcher) => serde_json::from_slice(&fetcher.get(Default::default()).await?.bytes)?,
        };
        Ok(set.keys.iter().filter_map(Key::read).collect())
    }
}
