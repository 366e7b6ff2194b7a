//! The TLS settings that the server's listeners and its own requests share.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use phalanx_config::settings::read_text;
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::server::ResolvesServerCert;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use crate::ServerError;

#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds anywhere"
)]
pub(crate) fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// A listener's settings: TLS 1.3, with whatever certificate `resolver` has at each handshake.
pub(crate) fn server(resolver: Arc<dyn ResolvesServerCert>) -> ServerConfig {
    ServerConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .expect("ring has TLS 1.3")
        .with_no_client_auth()
        .with_cert_resolver(resolver)
}

/// A client's settings, which trust the `authorities` in a PEM file, or else the public ones.
pub(crate) fn client(authorities: Option<&Path>) -> Result<TlsConfig, ServerError> {
    let roots = match authorities {
        None => RootCerts::WebPki,
        Some(path) => read_authorities(path).map_err(|cause| ServerError::Authorities {
            path: path.to_owned(),
            cause: cause.to_string(),
        })?,
    };
    Ok(TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider())
        .root_certs(roots)
        .build())
}

fn read_authorities(path: &Path) -> Result<RootCerts, Box<dyn Error>> {
    let mut certificates = Vec::new();
    for item in parse_pem(read_text(path)?.as_bytes()) {
        if let PemItem::Certificate(certificate) = item? {
            certificates.push(certificate);
        }
    }
    if certificates.is_empty() {
        return Err("it holds no certificate in PEM".into());
    }
    Ok(RootCerts::new_with_certs(&certificates))
}
