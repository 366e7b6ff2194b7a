//! Trusts exactly one server: the one that proves to have the key named in the invite.
//!
//! The certificate only carries that key. Its name, issuer and dates mean nothing here, so a
//! server may renew it without breaking an invite.

use std::sync::{Arc, OnceLock};

use phalanx_protocol::{ALPN, Fingerprint};
use quinn::crypto::rustls::QuicClientConfig;
use ring::digest::{SHA256, digest};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, PeerIncompatible, SignatureScheme};

/// Checks a server's key for one attempt, and remembers a wrong one for the error.
#[derive(Debug)]
pub(super) struct PinnedKey {
    expected: Fingerprint,
    refused: OnceLock<Fingerprint>,
    provider: Arc<CryptoProvider>,
}

#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds anywhere"
)]
pub(super) fn provider() -> Arc<CryptoProvider> {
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

    /// The other key that a server showed, if one did.
    pub(super) fn refused(&self) -> Option<Fingerprint> {
        self.refused.get().copied()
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
