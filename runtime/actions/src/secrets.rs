//! Says which values are secrets. The engine blanks them, and refuses to send on a value that held one, so calling
//! an ordinary value a secret does harm too.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, PoisonError, RwLock};

use belay_engine::Secrets;
use percent_encoding::percent_decode_str;
use reqwest::Url;

/// Each is `name=value,…`.
const HEADER_LISTS: [&str; 2] = ["OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS"];
const STORE: &str = "BELAY_STORE";
const STORE_PASSWORD: &str = "PGPASSWORD";
/// How many of a server's OAuth tokens are remembered. Older ones have been replaced several times over.
const TOKENS_KEPT: usize = 8;

/// A word of a name that ends in one of these, as `apikey` does, names a credential.
const CREDENTIAL_WORDS: &str = "key keys token tokens secret secrets password passwd passphrase pass pwd auth \
                                authorization authentication bearer cookie credential credentials session signature jwt";
/// A name that ends in one of these tells of a credential without holding it, as `AUTH_MODE` does.
const DESCRIBING_WORDS: &str = "mode method type scheme provider url uri endpoint sock file path dir";
/// A name that ends in one of these says which one is meant, and proves nothing.
const LABEL_WORDS: &str = "id account tenant org organization project workspace version region environment env \
                           agent host file path dir";

/// The secrets of one configuration.
pub(crate) struct Keyring {
    /// The variables that hold them, which commands do not inherit.
    pub(crate) variables: Vec<String>,
    fixed: Vec<String>,
    learnt: RwLock<Learnt>,
}

struct Learnt {
    /// By server, the newest last.
    tokens: BTreeMap<String, VecDeque<String>>,
    all: Arc<Secrets>,
}

impl Keyring {
    pub(crate) fn new(mut variables: Vec<String>) -> Self {
        variables.push(STORE_PASSWORD.into());
        if password_in(&read(STORE)).is_some() {
            variables.push(STORE.into());
        }
        let mut fixed = Vec::new();
        for variable in &variables {
            fixed.extend(with_parts(&read(variable)));
        }
        for variable in HEADER_LISTS {
            fixed.extend(secrets_in_header_list(&read(variable)));
            variables.push(variable.into());
        }
        let learnt = Learnt { tokens: BTreeMap::new(), all: Arc::new(Secrets::new(fixed.clone())) };
        Self { variables, fixed, learnt: RwLock::new(learnt) }
    }

    pub(crate) fn secrets(&self) -> Arc<Secrets> {
        self.learnt.read().unwrap_or_else(PoisonError::into_inner).all.clone()
    }

    /// Adds a token that was issued for a server.
    pub(crate) fn learn(&self, server: &str, token: &str) {
        let mut learnt = self.learnt.write().unwrap_or_else(PoisonError::into_inner);
        let tokens = learnt.tokens.entry(server.into()).or_default();
        let is_new = !tokens.iter().any(|known| known == token);
        tokens.retain(|known| known != token);
        tokens.push_back(token.into());
        if tokens.len() > TOKENS_KEPT {
            tokens.pop_front();
        }
        if is_new {
            let all = self.fixed.iter().chain(learnt.tokens.values().flatten());
            learnt.all = Arc::new(Secrets::new(all.cloned()));
        }
    }
}

/// The values of these variables, and of those that are secrets in any configuration.
pub fn secret_values(variables: Vec<String>) -> Arc<Secrets> {
    Keyring::new(variables).secrets()
}

fn read(variable: &str) -> String {
    std::env::var(variable).unwrap_or_default().trim().to_owned()
}

fn secrets_in_header_list(list: &str) -> Vec<String> {
    let mut secrets = Vec::new();
    for header in list.split(',') {
        let Some((name, value)) = header.split_once('=') else { continue };
        let value = percent_decode_str(value).decode_utf8_lossy();
        // Honeycomb calls its key a team.
        if is_secret(&[name], &value) || name.trim().eq_ignore_ascii_case("x-honeycomb-team") {
            secrets.extend(with_parts(value.trim()));
        }
    }
    secrets
}

/// A secret may come back in part: a credential without its scheme, or a password without its URL.
fn with_parts(value: &str) -> Vec<String> {
    let mut parts = vec![value.to_owned()];
    if let Some((_scheme, credential)) = value.split_once(' ')
        && !credential.contains(' ')
    {
        parts.push(credential.to_owned());
    }
    // A password such as `postgres` is also a word, which may stand anywhere for other reasons.
    parts.extend(password_in(value).filter(|password| !password.chars().all(|c| c.is_ascii_lowercase())));
    parts
}

fn password_in(value: &str) -> Option<String> {
    let url = Url::parse(value).ok()?;
    if let Some(password) = url.password() {
        return Some(percent_decode_str(password).decode_utf8_lossy().into_owned());
    }
    let (_, password) = url.query_pairs().find(|(name, _)| name == "password")?;
    Some(password.into_owned())
}

/// Judges a value by the names that it goes under, a header's or a variable's, and then by its look.
pub(crate) fn is_secret(names: &[&str], value: &str) -> bool {
    let mut is_label = false;
    for name in names {
        let name = name.trim().to_ascii_lowercase();
        let words: Vec<&str> = name.split(['-', '_', '.']).collect();
        let ends_in = |list: &str| list.split(' ').any(|word| words.last() == Some(&word));
        let names_credential =
            words.iter().any(|word| CREDENTIAL_WORDS.split(' ').any(|ending| word.ends_with(ending)));
        if names_credential && !ends_in(DESCRIBING_WORDS) {
            return true;
        }
        is_label |= ends_in(LABEL_WORDS);
    }
    password_in(value).is_some() || (!is_label && looks_generated(value))
}

/// Words, dates, versions and paths are made of short or even pieces. A key has a long piece that mixes letters with
/// digits, or changes case at random.
fn looks_generated(value: &str) -> bool {
    for piece in value.split(|c: char| !c.is_ascii_alphanumeric()) {
        let has_letter = piece.contains(|c: char| c.is_ascii_alphabetic());
        let has_digit = piece.contains(|c: char| c.is_ascii_digit());
        if piece.len() >= 20 || (piece.len() >= 12 && has_digit) {
            return true;
        }
        let changes = piece.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
        if has_letter && piece.len() >= 6 && changes.count() >= 3 {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_a_secret_by_its_name_or_its_look() {
        for (names, value) in [
            (["Authorization", "SHOP"], "Basic abc"),
            (["X-ApiKey", "SHOP"], "sesame"),
            (["X-Shop", "SHOP_TOKEN"], "sesame"),
            (["X-Session-Id", "SHOP"], "sesame"),
            (["X-Shop", "SHOP"], "sk_live_4eC39HqLyjWD"),
            (["X-Shop", "SHOP"], "3f2504e0-4f89-11d3-9a0c-0305e82c3301"),
            (["X-Hook", "AUTH_URL"], "https://hooks.example.com/T0A1B2C3D4E5F6G7"),
            (["X-Host", "DATABASE_HOST"], "postgres://app:sesame@db/shop"),
        ] {
            assert!(is_secret(&names, value), "{names:?}");
        }
    }

    #[test]
    fn an_ordinary_value_is_no_secret() {
        for (names, value) in [
            (["X-Environment", "DOCS_ENVIRONMENT"], "production"),
            (["X-Auth-Mode", "OAUTH_PROVIDER"], "browser"),
            (["X-Author", "AUTHOR"], "Ana Lima"),
            (["X-Stage", "STAGE"], "eu-central-1"),
            (["X-Api", "API"], "2026-07-28.basil"),
            (["Accept", "KIND"], "application/vnd.github+json"),
            (["X-City", "CITY"], "上海市浦东新区"),
            (["Stripe-Account", "SHOP"], "acct_1032D82eZvKYlo2C"),
            (["X-Tenant-Id", "SHOP"], "3f2504e0-4f89-11d3-9a0c-0305e82c3301"),
        ] {
            assert!(!is_secret(&names, value), "{names:?}");
        }
    }

    #[test]
    fn a_token_in_use_is_never_crowded_out() {
        let keyring = Keyring::new(Vec::new());
        keyring.learn("quiet", "the-only-token");
        for number in 0..100 {
            keyring.learn("busy", "the-refresh-token");
            keyring.learn("busy", &format!("access-{number}"));
        }
        let mut text = "the-only-token the-refresh-token access-99".to_owned();
        keyring.secrets().blank(&mut text);
        assert_eq!(text, "[secret] [secret] [secret]");
    }
}
