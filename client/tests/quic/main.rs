//! A client's connection, tried against mock servers on loopback.

mod lanes;
mod pinning;

use std::net::UdpSocket;
use std::sync::Arc;

use phalanx_client::{ClientError, Connection};
use phalanx_protocol::{ALPN, Fingerprint, Invite, MatchId, Secret, Token, endpoint};
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{EndpointConfig, ServerConfig};
use rcgen::{CertificateParams, KeyPair, PublicKeyData};
use ring::digest::{SHA256, digest};
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio::runtime::Runtime;

fn fingerprint(key: &KeyPair) -> Fingerprint {
    Fingerprint(
        digest(&SHA256, &key.subject_public_key_info())
            .as_ref()
            .try_into()
            .unwrap(),
    )
}

/// A server that shows a certificate for one key and signs with another, or with the same.
fn mock(shown: &KeyPair, signing: &KeyPair, alpn: &[u8]) -> ServerConfig {
    let names = ["any.name".to_owned()];
    let certificate = CertificateParams::new(names)
        .unwrap()
        .self_signed(shown)
        .unwrap();
    #[allow(deprecated, reason = "the client uses ring too")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let signing = PrivateKeyDer::Pkcs8(signing.serialize_der().into());
    let signing = provider.key_provider.load_private_key(signing).unwrap();
    let key = SingleCertAndKey::from(CertifiedKey::new(vec![certificate.into()], signing));
    let mut tls = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(key));
    tls.alpn_protocols = vec![alpn.to_vec()];
    ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls).unwrap()))
}

/// Starts a server that does `act` with each connection, and gives an invite that pins `pinned`.
fn serve<F: Future<Output = ()> + Send>(
    tokio: &Runtime,
    server: ServerConfig,
    pinned: &KeyPair,
    act: impl Fn(quinn::Connection) -> F + Send + 'static,
) -> Invite {
    let _context = tokio.enter();
    let bind = || UdpSocket::bind("127.0.0.1:0");
    let endpoint = endpoint::open(EndpointConfig::default(), Some(server), bind).unwrap();
    let token = Token {
        match_id: MatchId(1),
        secret: Secret([0; 16]),
    };
    let invite = Invite::new(endpoint.local_addr().unwrap(), fingerprint(pinned), token);
    tokio.spawn(async move {
        while let Some(incoming) = endpoint.accept().await {
            if let Ok(connection) = incoming.await {
                act(connection.clone()).await;
                tokio::spawn(async move { connection.closed().await });
            }
        }
    });
    invite
}
