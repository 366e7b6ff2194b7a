//! Keeps file descriptors back, so that connections starve neither a match nor a health probe.

use std::io;

use socket2::{SockRef, Socket};
use tokio::net::{TcpListener, TcpStream};

/// How many descriptors the API holds in reserve, for as many probes and scrapes at a time.
const SPARE: usize = 8;

/// What is logged when descriptors run short.
pub(crate) const SHORTAGE: &str =
    "out of file descriptors; raise their limit (`ulimit -n`, or LimitNOFILE under systemd)";

/// Whether a connection has one of the descriptors that are kept for the matches and the API:
/// the last quarter of those that the process may have, and at most 256.
///
/// The system always gives out the lowest free number, so that tells how many are in use.
#[cfg(unix)]
pub(crate) fn is_reserved(stream: &TcpStream) -> bool {
    use std::os::fd::AsRawFd;

    use nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit};

    getrlimit(RLIMIT_NOFILE).is_ok_and(|(limit, _)| {
        let first_reserved = limit - (limit / 4).min(256);
        i128::from(stream.as_raw_fd()) >= i128::from(first_reserved)
    })
}

/// Windows has no such limit on handles.
#[cfg(not(unix))]
pub(crate) fn is_reserved(_: &TcpStream) -> bool {
    false
}

#[cfg(unix)]
pub(crate) fn is_shortage(error: &io::Error) -> bool {
    use nix::errno::Errno;

    let errno = error.raw_os_error().map(Errno::from_raw);
    matches!(errno, Some(Errno::EMFILE | Errno::ENFILE))
}

#[cfg(not(unix))]
pub(crate) fn is_shortage(_: &io::Error) -> bool {
    false
}

/// Descriptors that are held only to be closed when a listener can get no other.
#[derive(Default)]
pub(crate) struct Spares(Vec<Socket>);

impl Spares {
    /// Takes as many as are missing, as copies of the listener. Returns whether it has them all.
    pub(crate) fn refill(&mut self, listener: &TcpListener) -> bool {
        while self.0.len() < SPARE {
            match SockRef::from(listener).try_clone() {
                Ok(copy) => self.0.push(copy),
                Err(error) => return !is_shortage(&error),
            }
        }
        true
    }

    /// Frees one, and returns whether there was any.
    pub(crate) fn release(&mut self) -> bool {
        self.0.pop().is_some()
    }
}
