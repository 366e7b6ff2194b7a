//! Whom a client trusts, tried against mock servers on loopback.

use std::sync::Arc;

use phalanx_client::{ClientError, Connection};
use phalanx_protocol::{ALPN, Fingerprint, Invite, MatchId, Secret, Token};
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{Endpoint, ServerConfig};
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

fn connect(server: ServerConfig, pinned: &KeyPair) -> Result<(), ClientError> {
    let tokio = Runtime::new().unwrap();
    let address = "127.0.0.1:0".parse().unwrap();
    let endpoint = tokio
        .block_on(async { Endpoint::server(server, address) })
        .unwrap();
    let invite = Invite::new(
        endpoint.local_addr().unwrap(),
        fingerprint(pinned),
        Token {
            match_id: MatchId(1),
            secret: Secret([0; 16]),
        },
    );
    tokio.spawn(async move {
        if let Ok(connection) = endpoint.accept().await.unwrap().await {
            connection.closed().await;
        }
        endpoint.wait_idle().await;
    });
    Connection::open(tokio.handle(), &invite, true).map(drop)
}

#[test]
fn the_pinned_key_is_trusted_under_any_certificate() {
    let key = KeyPair::generate().unwrap();
    connect(mock(&key, &key, ALPN), &key).unwrap();
}

#[test]
fn another_key_is_refused_and_named() {
    let (pinned, other) = (KeyPair::generate().unwrap(), KeyPair::generate().unwrap());
    let error = connect(mock(&other, &other, ALPN), &pinned).unwrap_err();
    assert!(
        matches!(error, ClientError::WrongKey(shown) if shown == fingerprint(&other)),
        "{error}"
    );
}

#[test]
fn the_right_certificate_without_its_private_key_is_refused() {
    let (pinned, other) = (KeyPair::generate().unwrap(), KeyPair::generate().unwrap());
    let error = connect(mock(&pinned, &other, ALPN), &pinned).unwrap_err();
    assert!(error.to_string().contains("BadSignature"), "{error}");
}

#[test]
fn another_version_of_the_protocol_is_refused_by_name() {
    let key = KeyPair::generate().unwrap();
    let error = connect(mock(&key, &key, b"phalanx/2"), &key).unwrap_err();
    assert!(matches!(error, ClientError::WrongProtocol), "{error}");
}
