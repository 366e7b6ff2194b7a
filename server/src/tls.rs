//! Certificates in PEM, and the TLS settings that the server's listeners and its requests share.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use phalanx_config::settings::read_text;
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::ResolvesServerCert;
use rustls::sign::CertifiedKey;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use x509_parser::parse_x509_certificate;
use x509_parser::time::ASN1Time;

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

/// The text of a PEM file, with the path that errors name.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct PemFile {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

impl PemFile {
    pub(crate) fn read(path: &Path) -> Result<Self, ServerError> {
        let text = read_text(path).map_err(|cause| unusable(path, cause))?;
        Ok(Self {
            path: path.to_owned(),
            text,
        })
    }
}

/// A chain whose first certificate is for the key. It may have expired.
#[derive(Clone, Debug)]
pub(crate) struct Certificate {
    pub(crate) key: Arc<CertifiedKey>,
    pub(crate) not_before: SystemTime,
    pub(crate) not_after: SystemTime,
}

impl Certificate {
    /// The chain and the key may be in one file.
    pub(crate) fn read(chain: &Path, key: &Path) -> Result<Self, ServerError> {
        Self::parse(&PemFile::read(chain)?, &PemFile::read(key)?)
    }

    pub(crate) fn parse(chain: &PemFile, key: &PemFile) -> Result<Self, ServerError> {
        // The parser's own messages quote lines of the file, which may be the key's.
        let certificates: Vec<_> = CertificateDer::pem_slice_iter(chain.text.as_bytes())
            .collect::<Result<_, _>>()
            .unwrap_or_default();
        let Some(first) = certificates.first() else {
            return Err(unusable(&chain.path, "it holds no certificate in PEM form"));
        };
        let (_, first) = parse_x509_certificate(first).map_err(|cause| {
            let cause = format!("its first certificate is unusable ({cause})");
            unusable(&chain.path, cause)
        })?;
        let not_before = system_time(first.validity().not_before);
        let not_after = system_time(first.validity().not_after);
        let private = PrivateKeyDer::from_pem_slice(key.text.as_bytes())
            .map_err(|_| unusable(&key.path, "it holds no unencrypted private key in PEM form"))?;
        match CertifiedKey::from_der(certificates, private, &provider()) {
            Ok(certified) => Ok(Self {
                key: Arc::new(certified),
                not_before,
                not_after,
            }),
            Err(rustls::Error::InconsistentKeys(_)) => {
                let chain = chain.path.display();
                let cause = format!("it is not the key of the first certificate in {chain}");
                Err(unusable(&key.path, cause))
            }
            Err(cause @ rustls::Error::InvalidCertificate(_)) => {
                let cause = format!("its first certificate is unusable ({cause})");
                Err(unusable(&chain.path, cause))
            }
            Err(cause) => Err(unusable(&key.path, cause)),
        }
    }
}

fn system_time(time: ASN1Time) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(time.timestamp().try_into().unwrap_or(0))
}

fn unusable(path: &Path, cause: impl ToString) -> ServerError {
    ServerError::Certificate {
        path: path.to_owned(),
        cause: cause.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use rcgen::{CertificateParams, KeyPair};

    use super::*;

    #[test]
    fn a_certificate_that_cannot_be_used_is_an_error_that_names_its_file() {
        let folder = tempfile::tempdir().unwrap();
        let [key, other] = [(); 2].map(|()| KeyPair::generate().unwrap());
        let chain = CertificateParams::default().self_signed(&key).unwrap();
        let damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
        for (name, text) in [
            ("chain", format!("\u{feff}{}", chain.pem())),
            ("key", key.serialize_pem()),
            ("other", other.serialize_pem()),
            ("damaged", damaged.to_owned()),
            ("joined", key.serialize_pem().replace(['\r', '\n'], " ")),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let read =
            |chain, key| Certificate::read(&folder.path().join(chain), &folder.path().join(key));
        for (chain, key, blamed, cause) in [
            ("absent", "key", "absent", "os error"),
            ("chain", "absent", "absent", "os error"),
            ("key", "chain", "key", "no certificate"),
            ("damaged", "key", "damaged", "first certificate is unusable"),
            ("chain", "chain", "chain", "no unencrypted private key"),
            ("chain", "joined", "joined", "no unencrypted private key"),
            ("chain", "other", "other", "not the key of the first"),
        ] {
            let Err(ServerError::Certificate { path, cause: said }) = read(chain, key) else {
                panic!("{chain} and {key} were not refused");
            };
            assert!(
                path.ends_with(blamed) && said.contains(cause),
                "{path:?}: {said}"
            );
        }
        read("chain", "key").unwrap();
    }
}
