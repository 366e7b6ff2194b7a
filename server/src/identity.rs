//! The server's own key, which invites pin. No certificate of the page has a say in it.

mod adoption;

use std::error::Error;
use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use phalanx_protocol::{ALPN, Fingerprint, SERVER_NAME};
use quinn::crypto::rustls::QuicServerConfig;
use rcgen::{CertificateParams, KeyPair};
use ring::hmac::{self, HMAC_SHA256};
use rustls::pki_types::PrivateKeyDer;
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};

pub(crate) use self::adoption::last_unsettled_use;
use crate::disk::{private_draft, sync_folder};
use crate::{ServerError, sha256, tls};

const KEY_FILE: &str = "server.key";

/// What the server shows in a QUIC handshake, and the secrets that must outlive its process.
pub(crate) struct Identity {
    pub(crate) fingerprint: Fingerprint,
    pub(crate) tls: Arc<QuicServerConfig>,
    /// Proves to the clients of an earlier process that their connections are gone.
    pub(crate) reset_key: Arc<hmac::Key>,
    /// Tells the connection ids of an earlier process from noise.
    pub(crate) connection_id_key: u64,
}

impl Identity {
    /// Loads the key in `data`, or makes it. A damaged key is an error and is never replaced.
    ///
    /// A folder with a [`last_unsettled_use`] may adopt the key of the `certificate` in its place.
    /// The secrets never come from an adopted key: servers that shared one could be made to reset
    /// each other's connections.
    pub(crate) fn open(
        data: &Path,
        last_use: Option<SystemTime>,
        certificate: Option<&(PathBuf, PathBuf)>,
    ) -> Result<Self, ServerError> {
        let adopted = adoption::settle(data, last_use, certificate)?;
        let path = data.join(KEY_FILE);
        let own = own_key(data, &path)?;
        let pinned = match adopted {
            Some(adopted) => adopted.key,
            None => Arc::new(self_signed(&own).map_err(|cause| bad_key(&path, cause))?),
        };
        let root = hmac::Key::new(HMAC_SHA256, own.serialized_der());
        let reset = hmac::sign(&root, b"phalanx stateless reset");
        let ids = hmac::sign(&root, b"phalanx connection ids");
        let ids = ids.as_ref().first_chunk().expect("SHA-256 has 32 bytes");
        Ok(Self {
            fingerprint: fingerprint(&pinned).map_err(|cause| bad_key(&path, cause))?,
            tls: for_quic(pinned),
            reset_key: Arc::new(hmac::Key::new(HMAC_SHA256, reset.as_ref())),
            connection_id_key: u64::from_le_bytes(*ids),
        })
    }
}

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
fn self_signed(key: &KeyPair) -> Result<CertifiedKey, Box<dyn Error>> {
    let certificate = CertificateParams::new([SERVER_NAME.to_owned()])?.self_signed(key)?;
    let private = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    let chain = vec![certificate.into()];
    Ok(CertifiedKey::from_der(chain, private, &tls::provider())?)
}

fn fingerprint(pinned: &CertifiedKey) -> Result<Fingerprint, rustls::Error> {
    let key = ParsedCertificate::try_from(pinned.end_entity_cert()?)?.subject_public_key_info();
    Ok(Fingerprint(sha256(&key)))
}

fn for_quic(pinned: Arc<CertifiedKey>) -> Arc<QuicServerConfig> {
    let mut tls = tls::server(Arc::new(SingleCertAndKey::from(pinned)));
    tls.alpn_protocols = vec![ALPN.to_vec()];
    // A client checks the key on each connection, so it has no use for a session to resume.
    tls.send_tls13_tickets = 0;
    let tls = tls.try_into();
    Arc::new(tls.expect("ring has the cipher suite that QUIC starts with"))
}

/// The file appears whole or not at all, for its owner only. If two servers race, one wins.
fn create_key(data: &Path, path: &Path) -> io::Result<String> {
    let key = KeyPair::generate().map_err(io::Error::other)?;
    let file = private_draft(data, key.serialize_pem().as_bytes())?;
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
    use phalanx_testkit::rights::{is_open_to_others, open_to_all};

    use super::*;

    #[test]
    fn the_key_is_made_once_for_each_folder() {
        let [one, other] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let fingerprint = |data| Identity::open(data, None, None).unwrap().fingerprint;
        assert_eq!(fingerprint(one.path()), fingerprint(one.path()));
        assert_ne!(fingerprint(one.path()), fingerprint(other.path()));
    }

    #[test]
    fn only_its_owner_can_read_the_key() {
        let data = tempfile::tempdir().unwrap();
        open_to_all(data.path());
        Identity::open(data.path(), None, None).unwrap();
        assert!(!is_open_to_others(&data.path().join(KEY_FILE)));
    }

    #[test]
    fn a_damaged_key_is_an_error_and_stays_as_it_is() {
        let data = tempfile::tempdir().unwrap();
        let path = data.path().join(KEY_FILE);
        fs::write(&path, "no key").unwrap();
        assert!(matches!(
            Identity::open(data.path(), None, None),
            Err(ServerError::BadKey { .. })
        ));
        assert_eq!(fs::read_to_string(path).unwrap(), "no key");
    }
}
