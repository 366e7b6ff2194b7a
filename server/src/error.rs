//! Why a server cannot start or go on.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use phalanx_protocol::WireError;

/// A failure of the server itself. Nothing that a client does causes one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServerError {
    /// The socket cannot be opened.
    #[error("cannot listen on {address}: {cause}")]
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
    /// The journal cannot be made or written.
    #[error("cannot write the replay {}: {cause}", path.display())]
    Journal {
        /// The file, or the folder in which it should be made.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The system gives no random numbers for the match's token.
    #[error("the system gives no secure random numbers")]
    Random,
    /// The setup is too large to send.
    #[error("the scenario cannot be sent to clients: {0}")]
    Setup(WireError),
}
