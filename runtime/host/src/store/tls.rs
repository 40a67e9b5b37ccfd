//! Connects to PostgreSQL, giving `sslmode`, `sslrootcert` and their variables the meanings that they have in libpq.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::config::SslMode;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Config, Socket};
use tokio_postgres_rustls::MakeRustlsConnect;

use belay_net as net;

/// The value of `sslrootcert` that stands for the system's own roots.
const SYSTEM: &str = "system";

#[derive(Debug, thiserror::Error)]
pub(crate) enum UrlError {
    #[error("its URL is not valid: {0}")]
    Invalid(String),
    #[error("its `sslmode` or PGSSLMODE is `{0}`; write disable, allow, prefer, require, verify-ca or verify-full")]
    UnknownMode(String),
    #[error("`sslrootcert=system` trusts anyone who has a public certificate, unless `sslmode` is verify-full")]
    WeakWithSystemRoots,
    #[error("cannot read `sslrootcert` {}: {cause}", path.display())]
    Roots { path: PathBuf, cause: String },
    #[error(transparent)]
    Tls(#[from] rustls::Error),
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl std::str::FromStr for Mode {
    type Err = UrlError;

    fn from_str(name: &str) -> Result<Self, UrlError> {
        Ok(match name {
            "disable" => Self::Disable,
            "allow" => Self::Allow,
            "prefer" => Self::Prefer,
            "require" => Self::Require,
            "verify-ca" => Self::VerifyCa,
            "verify-full" => Self::VerifyFull,
            _ => return Err(UrlError::UnknownMode(name.into())),
        })
    }
}

type Connection = tokio_postgres::Connection<Socket, <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream>;

#[derive(Clone)]
pub(super) struct Connector {
    config: Config,
    /// What to try if the server refuses that, or its certificate is not trusted.
    fallback: Option<SslMode>,
    tls: MakeRustlsConnect,
}

impl Connector {
    pub(super) fn new(url: &str) -> Result<Self, UrlError> {
        let (place, query) = url.split_once('?').unwrap_or((url, ""));
        let mut mode = variable("PGSSLMODE");
        let mut root = variable("PGSSLROOTCERT");
        let mut others = Vec::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", name)) => mode = Some(name.into()),
                Some(("sslrootcert", path)) => root = Some(percent_decode_str(path).decode_utf8_lossy().into()),
                _ => others.push(pair),
            }
        }
        let mode = match (mode, &root) {
            (Some(name), _) => name.parse()?,
            // Whoever names a root and no mode wants it checked, and libpq would go on without TLS.
            (None, Some(_)) => Mode::VerifyFull,
            (None, None) => Mode::Prefer,
        };
        let (first, fallback) = match mode {
            Mode::Disable => (SslMode::Disable, None),
            Mode::Allow => (SslMode::Disable, Some(SslMode::Require)),
            Mode::Prefer => (SslMode::Prefer, Some(SslMode::Disable)),
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => (SslMode::Require, None),
        };
        let mut config = read_config(&format!("{place}?{}", others.join("&")))?;
        config.ssl_mode(first);
        Ok(Self { config, fallback, tls: MakeRustlsConnect::new(tls_config(mode, root)?) })
    }

    pub(super) async fn connect(&self) -> Result<(Client, Connection), tokio_postgres::Error> {
        let error = match self.config.connect(self.tls.clone()).await {
            Ok(connected) => return Ok(connected),
            Err(error) => error,
        };
        let Some(mode) = self.fallback.filter(|_| is_about_encryption(&error)) else { return Err(error) };
        let mut config = self.config.clone();
        config.ssl_mode(mode);
        config.connect(self.tls.clone()).await.map_err(|_| error)
    }
}

/// Whether the handshake failed, or `pg_hba.conf` has no line for a connection of this kind.
fn is_about_encryption(error: &tokio_postgres::Error) -> bool {
    if let Some(said) = error.as_db_error() {
        return *said.code() == tokio_postgres::error::SqlState::INVALID_AUTHORIZATION_SPECIFICATION;
    }
    let cause = std::error::Error::source(error).and_then(|cause| cause.downcast_ref::<std::io::Error>());
    cause.and_then(std::io::Error::get_ref).is_some_and(|inner| inner.is::<rustls::Error>())
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn read_config(url: &str) -> Result<Config, UrlError> {
    let mut config: Config = url.parse().map_err(|error| UrlError::Invalid(net::describe(&error)))?;
    if let (None, Some(password)) = (config.get_password(), variable("PGPASSWORD")) {
        config.password(password);
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(Duration::from_secs(5));
    }
    if config.get_application_name().is_none() {
        config.application_name("belay");
    }
    config.keepalives_idle(Duration::from_secs(10));
    Ok(config)
}

fn tls_config(mode: Mode, root: Option<String>) -> Result<ClientConfig, UrlError> {
    let provider = net::crypto();
    let algorithms = provider.signature_verification_algorithms;
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let file = match root.as_deref() {
        Some(SYSTEM) if mode != Mode::VerifyFull => return Err(UrlError::WeakWithSystemRoots),
        Some(SYSTEM) => None,
        _ if mode == Mode::Disable => None,
        Some(path) => Some(PathBuf::from(path)),
        None => std::env::home_dir().map(|home| home.join(".postgresql/root.crt")).filter(|path| path.exists()),
    };
    // Anyone can have a certificate from a public root, so with those the name is always checked.
    if file.is_none() && matches!(mode, Mode::VerifyCa | Mode::VerifyFull) {
        return Ok(builder.with_platform_verifier()?.with_no_client_auth());
    }
    let roots = file.as_deref().map(read_roots).transpose()?;
    let verifier = Verifier { roots, checks_name: mode == Mode::VerifyFull, algorithms };
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth())
}

fn read_roots(path: &Path) -> Result<RootCertStore, UrlError> {
    let failed = |cause: &dyn std::fmt::Display| UrlError::Roots { path: path.into(), cause: cause.to_string() };
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_file_iter(path).map_err(|error| failed(&error))? {
        let certificate = certificate.map_err(|error| failed(&error))?;
        roots.add(certificate).map_err(|error| failed(&error))?;
    }
    if roots.is_empty() {
        return Err(failed(&"it holds no PEM certificate"));
    }
    Ok(roots)
}

#[derive(Debug)]
struct Verifier {
    /// With none, it encrypts without checking who answers.
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

type Signed = Result<HandshakeSignatureValid, rustls::Error>;

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, self.algorithms.all)?;
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(&self, message: &[u8], by: &CertificateDer, signed: &DigitallySignedStruct) -> Signed {
        verify_tls12_signature(message, by, signed, &self.algorithms)
    }

    fn verify_tls13_signature(&self, message: &[u8], by: &CertificateDer, signed: &DigitallySignedStruct) -> Signed {
        verify_tls13_signature(message, by, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
