//! The server's key: made once, kept in the data folder, and pinned by clients through the invite.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;

use phalanx_protocol::{ALPN, Fingerprint, SERVER_NAME};
use quinn::crypto::rustls::QuicServerConfig;
use rcgen::{CertificateParams, KeyPair, PublicKeyData};
use ring::digest::{SHA256, digest};
use tempfile::NamedTempFile;

use crate::ServerError;

const KEY_FILE: &str = "server.key";

/// The key, ready for TLS under a certificate that is made anew at each start.
pub(crate) struct Identity {
    pub(crate) fingerprint: Fingerprint,
    pub(crate) tls: Arc<QuicServerConfig>,
}

impl Identity {
    /// Loads the key in `data`, or makes it. A damaged key is an error and is never replaced.
    pub(crate) fn open(data: &Path) -> Result<Self, ServerError> {
        let path = data.join(KEY_FILE);
        let pem = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => create_key(data, &path),
            read => read,
        };
        match pem {
            Ok(pem) => Self::from_pem(&pem).map_err(|cause| ServerError::BadKey {
                path,
                cause: cause.to_string(),
            }),
            Err(cause) => Err(ServerError::KeyFile { path, cause }),
        }
    }

    fn from_pem(pem: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let key = KeyPair::from_pem(pem)?;
        let public_key = key.subject_public_key_info();
        let fingerprint = Fingerprint(digest(&SHA256, &public_key).as_ref().try_into()?);
        let certificate = CertificateParams::new([SERVER_NAME.to_owned()])?.self_signed(&key)?;

        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds anywhere"
        )]
        let provider = rustls::crypto::ring::default_provider();
        let mut tls = rustls::ServerConfig::builder_with_provider(Arc::new(provider))
            .with_protocol_versions(&[&rustls::version::TLS13])?
            .with_no_client_auth()
            .with_single_cert(vec![certificate.into()], key.into())?;
        tls.alpn_protocols = vec![ALPN.to_vec()];
        Ok(Self {
            fingerprint,
            tls: Arc::new(tls.try_into()?),
        })
    }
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
    fs::read_to_string(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_is_made_once_for_each_folder() {
        let root = tempfile::tempdir().unwrap();
        let fingerprint = |name| Identity::open(&root.path().join(name)).unwrap().fingerprint;
        assert_eq!(fingerprint("a"), fingerprint("a"));
        assert_ne!(fingerprint("a"), fingerprint("b"));
    }

    #[cfg(unix)]
    #[test]
    fn only_its_owner_can_read_the_key() {
        use std::os::unix::fs::PermissionsExt;

        let data = tempfile::tempdir().unwrap();
        Identity::open(data.path()).unwrap();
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
            Identity::open(data.path()),
            Err(ServerError::BadKey { .. })
        ));
        assert_eq!(fs::read_to_string(path).unwrap(), "no key");
    }
}
