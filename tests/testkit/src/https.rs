//! An HTTPS client for the certificates that tests issue.

use ureq::Agent;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// It trusts only this certificate.
pub fn agent_that_trusts(pem: &[u8]) -> Agent {
    #[allow(deprecated, reason = "it is the provider that the product has")]
    let provider = rustls::crypto::ring::default_provider();
    let roots = RootCerts::new_with_certs(&[Certificate::from_pem(pem).unwrap()]);
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider.into())
        .root_certs(roots);
    let config = Agent::config_builder().proxy(None);
    config.tls_config(tls.build()).build().new_agent()
}
