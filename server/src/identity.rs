//! The server's key, which clients pin: a certificate's, or one that is kept in the data folder.

use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use phalanx_config::settings::read_text;
use phalanx_protocol::{ALPN, Fingerprint, SERVER_NAME};
use quinn::crypto::rustls::QuicServerConfig;
use rcgen::{CertificateParams, KeyPair};
use ring::digest::{SHA256, digest};
use ring::hmac::{self, HMAC_SHA256};
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::ParsedCertificate;
use tempfile::NamedTempFile;

use crate::ServerError;
use crate::disk::sync_folder;

const KEY_FILE: &str = "server.key";

/// What the server shows in a handshake, and the secrets that must outlive its process.
pub(crate) struct Identity {
    pub(crate) fingerprint: Fingerprint,
    pub(crate) tls: Arc<QuicServerConfig>,
    /// For the public HTTP side, if the certificate is a given one.
    pub(crate) https: Option<Arc<ServerConfig>>,
    /// Proves to the clients of an earlier process that their connections are gone.
    pub(crate) reset_key: Arc<hmac::Key>,
    /// Tells the connection ids of an earlier process from noise.
    pub(crate) connection_id_key: u64,
}

impl Identity {
    /// Whether [`open`](Self::open) would take these files.
    pub(crate) fn check((chain, key): &(PathBuf, PathBuf)) -> Result<(), ServerError> {
        certified(chain, key).map(drop)
    }

    /// Loads the key in `data`, or makes it. A damaged key is an error and is never replaced.
    ///
    /// With the files of a `certificate` chain and its key, that key is the one that clients pin.
    /// The secrets still come from the folder's: servers that shared them could be made to reset
    /// each other's connections.
    pub(crate) fn open(
        data: &Path,
        certificate: Option<&(PathBuf, PathBuf)>,
    ) -> Result<Self, ServerError> {
        let given = certificate.map(|(chain, key)| certified(chain, key));
        let given = given.transpose()?;
        let https = given.as_ref().map(|(_, tls)| for_https(tls.clone()));
        let path = data.join(KEY_FILE);
        let own = own_key(data, &path)?;
        let (fingerprint, tls) = match given {
            Some(given) => given,
            None => self_signed(&own).map_err(|cause| bad_key(&path, cause))?,
        };
        let root = hmac::Key::new(HMAC_SHA256, own.serialized_der());
        let reset = hmac::sign(&root, b"phalanx stateless reset");
        let ids = hmac::sign(&root, b"phalanx connection ids");
        let ids = ids.as_ref().first_chunk().expect("SHA-256 has 32 bytes");
        Ok(Self {
            fingerprint,
            tls: for_quic(tls),
            https,
            reset_key: Arc::new(hmac::Key::new(HMAC_SHA256, reset.as_ref())),
            connection_id_key: u64::from_le_bytes(*ids),
        })
    }
}

type Shown = (Fingerprint, ServerConfig);

fn own_key(data: &Path, path: &Path) -> Result<KeyPair, ServerError> {
    let pem = match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => create_key(data, path),
        read => read,
    };
    let pem = pem.map_err(|cause| ServerError::KeyFile {
        path: path.to_owned(),
        cause,
    })?;
    KeyPair::from_pem(&pem).map_err(|cause| bad_key(path, cause))
}

fn bad_key(path: &Path, cause: impl Display) -> ServerError {
    ServerError::BadKey {
        path: path.to_owned(),
        cause: cause.to_string(),
    }
}

/// The certificate is made anew at each start.
fn self_signed(key: &KeyPair) -> Result<Shown, Box<dyn std::error::Error>> {
    let certificate = CertificateParams::new([SERVER_NAME.to_owned()])?.self_signed(key)?;
    let private = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    let fingerprint = fingerprint(certificate.der())?;
    Ok((fingerprint, tls(vec![certificate.into()], private)?))
}

fn certified(chain_file: &Path, key_file: &Path) -> Result<Shown, ServerError> {
    let unusable = |path: &Path, cause: String| ServerError::Certificate {
        path: path.to_owned(),
        cause,
    };
    let read = |path| read_text(path).map_err(|cause| unusable(path, cause.to_string()));
    // The parser's own messages quote lines of the file, which may be the key's.
    let lacks = |path, expected| unusable(path, format!("it holds no {expected} in PEM form"));
    let chain: Vec<_> = CertificateDer::pem_slice_iter(read(chain_file)?.as_bytes())
        .collect::<Result<_, _>>()
        .unwrap_or_default();
    let first = (chain.first()).ok_or_else(|| lacks(chain_file, "certificate"))?;
    let fingerprint = fingerprint(first).map_err(|cause| {
        unusable(
            chain_file,
            format!("its first certificate is unusable ({cause})"),
        )
    })?;
    let key = PrivateKeyDer::from_pem_slice(read(key_file)?.as_bytes())
        .map_err(|_| lacks(key_file, "unencrypted private key"))?;
    let tls = tls(chain, key).map_err(|error| match error {
        rustls::Error::InconsistentKeys(_) => {
            let chain = chain_file.display();
            unusable(
                key_file,
                format!("it is not the key of the first certificate in {chain}"),
            )
        }
        other => unusable(key_file, other.to_string()),
    })?;
    Ok((fingerprint, tls))
}

fn fingerprint(certificate: &CertificateDer<'_>) -> Result<Fingerprint, rustls::Error> {
    let key = ParsedCertificate::try_from(certificate)?.subject_public_key_info();
    let hash = digest(&SHA256, &key).as_ref().try_into();
    Ok(Fingerprint(hash.expect("SHA-256 has 32 bytes")))
}

#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds anywhere"
)]
pub(crate) fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn tls(
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
) -> Result<ServerConfig, rustls::Error> {
    ServerConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_no_client_auth()
        .with_single_cert(chain, key)
}

fn for_https(mut tls: ServerConfig) -> Arc<ServerConfig> {
    tls.alpn_protocols = vec![b"http/1.1".to_vec()];
    Arc::new(tls)
}

fn for_quic(mut tls: ServerConfig) -> Arc<QuicServerConfig> {
    tls.alpn_protocols = vec![ALPN.to_vec()];
    // A client checks the key on each connection, so it has no use for a session to resume.
    tls.send_tls13_tickets = 0;
    let tls = tls.try_into();
    Arc::new(tls.expect("ring has the cipher suite that QUIC starts with"))
}

/// The file appears whole or not at all, for its owner only. If two servers race, one wins.
fn create_key(data: &Path, path: &Path) -> io::Result<String> {
    let key = KeyPair::generate().map_err(io::Error::other)?;
    fs::create_dir_all(data)?;
    let mut file = NamedTempFile::new_in(data)?;
    file.write_all(key.serialize_pem().as_bytes())?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Ok(_) => tracing::info!(path = %path.display(), "made the server's key"),
        Err(lost) if lost.error.kind() == ErrorKind::AlreadyExists => {}
        Err(failed) => return Err(failed.error),
    }
    sync_folder(data)?;
    fs::read_to_string(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_is_made_once_for_each_folder() {
        let root = tempfile::tempdir().unwrap();
        let fingerprint = |name| {
            Identity::open(&root.path().join(name), None)
                .unwrap()
                .fingerprint
        };
        assert_eq!(fingerprint("a"), fingerprint("a"));
        assert_ne!(fingerprint("a"), fingerprint("b"));
    }

    #[cfg(unix)]
    #[test]
    fn only_its_owner_can_read_the_key() {
        use std::os::unix::fs::PermissionsExt;

        let data = tempfile::tempdir().unwrap();
        Identity::open(data.path(), None).unwrap();
        let mode = fs::metadata(data.path().join(KEY_FILE))
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o777, 0o600);
    }

    #[test]
    fn a_damaged_key_is_an_error_and_stays_as_it_is() {
        let data = tempfile::tempdir().unwrap();
        let path = data.path().join(KEY_FILE);
        fs::write(&path, "no key").unwrap();
        assert!(matches!(
            Identity::open(data.path(), None),
            Err(ServerError::BadKey { .. })
        ));
        assert_eq!(fs::read_to_string(path).unwrap(), "no key");
    }

    #[test]
    fn a_certificate_that_cannot_be_used_is_an_error_that_names_its_file() {
        let folder = tempfile::tempdir().unwrap();
        let (key, other) = (KeyPair::generate().unwrap(), KeyPair::generate().unwrap());
        let chain = CertificateParams::default().self_signed(&key).unwrap();
        let (begin, end) = ("-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----");
        for (name, text) in [
            ("chain", format!("\u{feff}{}", chain.pem())),
            ("key", key.serialize_pem()),
            ("other", other.serialize_pem()),
            ("damaged", format!("{begin}\nAAAA\n{end}\n")),
            ("joined", key.serialize_pem().replace(['\r', '\n'], " ")),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let open = |chain, key| {
            let files = (folder.path().join(chain), folder.path().join(key));
            Identity::open(folder.path(), Some(&files))
        };
        for (chain, key, blamed, cause) in [
            ("absent", "key", "absent", "os error"),
            ("chain", "absent", "absent", "os error"),
            ("key", "chain", "key", "no certificate"),
            ("damaged", "key", "damaged", "first certificate is unusable"),
            ("chain", "chain", "chain", "no unencrypted private key"),
            ("chain", "joined", "joined", "no unencrypted private key"),
            (
                "chain",
                "other",
                "other",
                "not the key of the first certificate",
            ),
        ] {
            let Err(ServerError::Certificate { path, cause: said }) = open(chain, key) else {
                panic!("{chain} and {key} were not refused");
            };
            assert!(
                path.ends_with(blamed) && said.contains(cause),
                "{path:?}: {said}"
            );
        }
        let pinned = open("chain", "key").unwrap().fingerprint;
        assert_eq!(pinned, fingerprint(chain.der()).unwrap());
    }
}
