//! Whom a client trusts to vouch for the server of an `https` link.

use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

/// The certificate authorities for `https` links. The default is the public ones that Mozilla trusts.
#[derive(Clone, Debug, Default)]
pub struct Authorities(Option<Arc<RootCertStore>>);

/// Why a text gives no authorities.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct AuthoritiesError(String);

impl Authorities {
    /// Trusts only the authorities whose certificates are in this PEM text.
    ///
    /// # Errors
    ///
    /// If it holds none, or a damaged one.
    pub fn from_pem(pem: &[u8]) -> Result<Self, AuthoritiesError> {
        let damaged = |_| AuthoritiesError("a certificate in it is damaged".to_owned());
        let mut roots = RootCertStore::empty();
        for certificate in CertificateDer::pem_slice_iter(pem) {
            let added = certificate
                .map_err(drop)
                .and_then(|certificate| roots.add(certificate).map_err(drop));
            added.map_err(damaged)?;
        }
        match roots.is_empty() {
            true => Err(AuthoritiesError("it holds no PEM certificate".to_owned())),
            false => Ok(Self(Some(Arc::new(roots)))),
        }
    }

    pub(super) fn tls(&self) -> Arc<ClientConfig> {
        let public = || Arc::new(webpki_roots::TLS_SERVER_ROOTS.iter().cloned().collect());
        let mut tls = ClientConfig::builder_with_provider(super::pinning::provider())
            .with_safe_default_protocol_versions()
            .expect("ring has TLS 1.3")
            .with_root_certificates(self.0.clone().unwrap_or_else(public))
            .with_no_client_auth();
        tls.alpn_protocols = vec![b"http/1.1".to_vec()];
        Arc::new(tls)
    }
}
