//! Whom a client trusts.

use super::*;

fn connect(server: ServerConfig, pinned: &KeyPair) -> Result<(), ClientError> {
    let tokio = Runtime::new().unwrap();
    let invite = serve(&tokio, server, pinned, |_| async {});
    Connection::open(tokio.handle(), &invite, true).map(drop)
}

#[test]
fn the_pinned_key_is_trusted_under_any_certificate() {
    let key = KeyPair::generate().unwrap();
    connect(mock(&key, &key, ALPN), &key).unwrap();
}

#[test]
fn another_key_is_refused_and_named() {
    let pinned = KeyPair::generate().unwrap();
    let other = KeyPair::generate().unwrap();
    let error = connect(mock(&other, &other, ALPN), &pinned).unwrap_err();
    assert!(
        matches!(error, ClientError::WrongKey(shown) if shown == fingerprint(&other)),
        "{error}"
    );
}

#[test]
fn the_right_certificate_without_its_private_key_is_refused() {
    let pinned = KeyPair::generate().unwrap();
    let other = KeyPair::generate().unwrap();
    let error = connect(mock(&pinned, &other, ALPN), &pinned).unwrap_err();
    assert!(error.to_string().contains("BadSignature"), "{error}");
}

#[test]
fn another_version_of_the_protocol_is_refused_by_name() {
    let key = KeyPair::generate().unwrap();
    let error = connect(mock(&key, &key, b"phalanx/2"), &key).unwrap_err();
    assert!(matches!(error, ClientError::WrongProtocol), "{error}");
}
