//! Why a server cannot start or go on.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

/// A failure of the server itself. Nothing that a client does causes one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServerError {
    /// The socket cannot be opened.
    #[error(
        "cannot listen on {address}: {cause}{}",
        privilege_hint(address, cause)
    )]
    Listen {
        /// The address that was asked for.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
    /// The key's file cannot be read or made.
    #[error("cannot read or create the server's key {}: {cause}", path.display())]
    KeyFile {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The key's file holds no usable key.
    #[error(
        "{} is no usable private key ({cause}); restore it, or delete it to get a new key",
        path.display()
    )]
    BadKey {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A file of the certificate or of its key is of no use.
    #[error("cannot use {} for the server's certificate: {cause}", path.display())]
    Certificate {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The public HTTP side is to use TLS, and there is no certificate for it.
    #[error("TLS for browsers needs a certificate and its key, since they take no self-signed one")]
    NoCertificate,
    /// A certificate is to come from an ACME authority, and there is no name to certify.
    #[error(
        "--acme needs the server's name in the DNS, and not an IP address; \
         give it with --public-address"
    )]
    NoDomain,
    /// The data folder cannot be made or read.
    #[error("cannot use the data folder {}: {cause}", path.display())]
    Data {
        /// The folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// Another server has this data folder.
    #[error(
        "another server is using the data folder {}; stop it, or choose another folder",
        .0.display()
    )]
    Locked(PathBuf),
    /// This text cannot stand in an invite.
    #[error("the public address {0:?} is no HOST or HOST:PORT")]
    PublicAddress(String),
    /// The file of the API's token or of the webhook's key is of no use.
    #[error("{}: {cause}; mend it, or delete it to get a new secret", path.display())]
    Credential {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: crate::CredentialError,
    },
    /// A file of certificate authorities is of no use.
    #[error("cannot use {} for certificate authorities: {cause}", path.display())]
    Authorities {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The system gives no thread.
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
}

fn privilege_hint(address: &SocketAddr, cause: &io::Error) -> &'static str {
    let is_privileged = cfg!(target_os = "linux") && address.port() < 1024;
    match is_privileged && cause.kind() == io::ErrorKind::PermissionDenied {
        true => "; allow this port with `sudo setcap cap_net_bind_service=+ep $(which phalanx)`",
        false => "",
    }
}
