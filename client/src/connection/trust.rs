//! Whom a client trusts: the key that an invite names, or the authorities of an `https` link.

use std::sync::{Arc, OnceLock};

use phalanx_protocol::{ALPN, Fingerprint};
use quinn::crypto::rustls::QuicClientConfig;
use ring::digest::{SHA256, digest};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, PeerIncompatible, SignatureScheme};

/// The certificate authorities for `https` links. The default is the public ones that Mozilla trusts.
#[derive(Clone, Debug, Default)]
pub struct Authorities(Option<Arc<rustls::RootCertStore>>);

/// Why a text gives no authorities.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct AuthoritiesError(&'static str);

impl Authorities {
    /// Trusts only the authorities whose certificates are in this PEM text.
    ///
    /// # Errors
    ///
    /// If it holds none, or a damaged one.
    pub fn from_pem(pem: &[u8]) -> Result<Self, AuthoritiesError> {
        let damaged = AuthoritiesError("a certificate in it is damaged");
        let mut roots = rustls::RootCertStore::empty();
        for certificate in CertificateDer::pem_slice_iter(pem) {
            let certificate = certificate.map_err(|_| damaged.clone())?;
            roots.add(certificate).map_err(|_| damaged.clone())?;
        }
        match roots.is_empty() {
            true => Err(AuthoritiesError("it holds no PEM certificate")),
            false => Ok(Self(Some(Arc::new(roots)))),
        }
    }

    pub(super) fn tls(&self) -> Arc<rustls::ClientConfig> {
        let public = || Arc::new(webpki_roots::TLS_SERVER_ROOTS.iter().cloned().collect());
        let mut tls = rustls::ClientConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .expect("ring has TLS 1.3")
            .with_root_certificates(self.0.clone().unwrap_or_else(public))
            .with_no_client_auth();
        tls.alpn_protocols = vec![b"http/1.1".to_vec()];
        Arc::new(tls)
    }
}

/// Trusts exactly one server, for one attempt: the one that proves to have the invite's key.
///
/// The certificate only carries that key. Its name, issuer and dates mean nothing here, so a
/// server may renew it without breaking an invite.
#[derive(Debug)]
pub(super) struct PinnedKey {
    expected: Fingerprint,
    /// The other key that a server showed, if one did.
    pub(super) refused: OnceLock<Fingerprint>,
    provider: Arc<CryptoProvider>,
}

#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds anywhere"
)]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

impl PinnedKey {
    pub(super) fn new(expected: Fingerprint) -> Arc<Self> {
        Arc::new(Self {
            expected,
            refused: OnceLock::new(),
            provider: provider(),
        })
    }

    pub(super) fn tls(self: &Arc<Self>) -> Arc<QuicClientConfig> {
        let mut tls = rustls::ClientConfig::builder_with_provider(self.provider.clone())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .expect("ring has TLS 1.3")
            .dangerous()
            .with_custom_certificate_verifier(self.clone())
            .with_no_client_auth();
        tls.alpn_protocols = vec![ALPN.to_vec()];
        Arc::new(
            tls.try_into()
                .expect("ring has the cipher suite that QUIC starts with"),
        )
    }
}

impl ServerCertVerifier for PinnedKey {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp_response: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let key = ParsedCertificate::try_from(certificate)?.subject_public_key_info();
        let shown = digest(&SHA256, &key)
            .as_ref()
            .try_into()
            .expect("SHA-256 has 32 bytes");
        if Fingerprint(shown) != self.expected {
            self.refused.get_or_init(|| Fingerprint(shown));
            return Err(CertificateError::ApplicationVerificationFailure.into());
        }
        Ok(ServerCertVerified::assertion())
    }

    /// Anyone can copy a certificate. This signature shows that the server has its private key.
    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        verify_tls13_signature(message, certificate, signature, algorithms)
    }

    fn verify_tls12_signature(
        &self,
        _message: &[u8],
        _certificate: &CertificateDer<'_>,
        _signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(PeerIncompatible::Tls13RequiredForQuic.into())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider
            .signature_verification_algorithms
            .supported_schemes()
    }
}
