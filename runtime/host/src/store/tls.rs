//! Reads a PostgreSQL URL, giving `sslmode`, `sslrootcert` and `PGPASSWORD` their meanings in libpq.

use std::sync::Arc;
use std::time::Duration;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::Config;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::net::describe;

pub(super) fn read_url(url: &str) -> Result<(Config, MakeRustlsConnect), String> {
    let (place, query) = url.split_once('?').unwrap_or((url, ""));
    let (mut root, mut verifies, mut kept) = (None, false, Vec::new());
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        match pair.split_once('=') {
            Some(("sslrootcert", path)) => root = Some(percent_encoding::percent_decode_str(path).decode_utf8_lossy()),
            Some(("sslmode", "verify-ca" | "verify-full")) => verifies = true,
            _ => kept.push(pair),
        }
    }
    // A certificate to check must not be got round by offering no TLS.
    verifies |= root.is_some() && !kept.contains(&"sslmode=disable");
    kept.extend(verifies.then_some("sslmode=require"));
    let mut config: Config = format!("{place}?{}", kept.join("&"))
        .parse()
        .map_err(|error| format!("its URL is not valid: {}", describe(&error)))?;
    if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
        config.password(password);
    }
    config.connect_timeout(config.get_connect_timeout().copied().unwrap_or(Duration::from_secs(5)));
    config
        .application_name(config.get_application_name().unwrap_or("belay").to_owned())
        .keepalives_idle(Duration::from_secs(10));

    let provider = crate::net::crypto();
    let builder = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| error.to_string())?;
    let builder = match root.as_deref().filter(|path| *path != "system") {
        Some(path) => builder
            .with_root_certificates(roots(path).map_err(|why| format!("cannot read `sslrootcert` {path}: {why}"))?),
        None if verifies => builder.with_platform_verifier().map_err(|error| error.to_string())?,
        None => builder.dangerous().with_custom_certificate_verifier(Arc::new(AnyCertificate(provider))),
    };
    Ok((config, MakeRustlsConnect::new(builder.with_no_client_auth())))
}

fn roots(path: &str) -> Result<RootCertStore, Box<dyn std::error::Error>> {
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_file_iter(path)? {
        roots.add(certificate?)?;
    }
    if roots.is_empty() { Err("it holds no PEM certificate".into()) } else { Ok(roots) }
}

/// `prefer` and `require` encrypt without checking who answers.
#[derive(Debug)]
struct AnyCertificate(Arc<CryptoProvider>);

type Signed = Result<HandshakeSignatureValid, Error>;

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(&self, message: &[u8], by: &CertificateDer, signed: &DigitallySignedStruct) -> Signed {
        verify_tls12_signature(message, by, signed, &self.0.signature_verification_algorithms)
    }

    fn verify_tls13_signature(&self, message: &[u8], by: &CertificateDer, signed: &DigitallySignedStruct) -> Signed {
        verify_tls13_signature(message, by, signed, &self.0.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.signature_verification_algorithms.supported_schemes()
    }
}
