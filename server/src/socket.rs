//! Opens the server's sockets alike on every system.

use std::io;
use std::net::{SocketAddr, TcpListener, UdpSocket};

use socket2::{Domain, Socket, Type};

/// Connections that wait to be accepted, as in the standard library.
const BACKLOG: i32 = 128;

/// A UDP socket's buffers are large, since all clients answer a tick at once.
/// The system may grant less.
const SOCKET_BUFFER_BYTES: usize = 4 << 20;

pub(crate) fn udp(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = unbound(address, Type::DGRAM)?;
    socket.bind(&address.into())?;
    let enlarged = socket
        .set_recv_buffer_size(SOCKET_BUFFER_BYTES)
        .and(socket.set_send_buffer_size(SOCKET_BUFFER_BYTES));
    if let Err(error) = enlarged {
        tracing::debug!(%error, "the socket keeps the system's buffer sizes");
    }
    Ok(socket.into())
}

pub(crate) fn tcp(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = unbound(address, Type::STREAM)?;
    // A restart need not wait for old connections. On Windows this would share a port that is in use.
    socket.set_reuse_address(cfg!(unix))?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket.into())
}

/// `[::]` takes IPv4 too, which on Windows it would not by default.
fn unbound(address: SocketAddr, kind: Type) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), kind, None)?;
    if address.is_ipv6()
        && address.ip().is_unspecified()
        && let Err(error) = socket.set_only_v6(false)
    {
        tracing::warn!(%address, %error, "this address takes no IPv4 clients");
    }
    Ok(socket)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unspecified_ipv6_address_takes_ipv4_too() {
        for kind in [Type::DGRAM, Type::STREAM] {
            // A machine may have no IPv6.
            if let Ok(socket) = unbound("[::]:0".parse().unwrap(), kind) {
                assert!(!socket.only_v6().unwrap());
            }
        }
    }

    #[test]
    fn a_port_that_is_in_use_is_refused() {
        let any = "127.0.0.1:0".parse().unwrap();
        let listener = tcp(any).unwrap();
        let socket = udp(any).unwrap();
        assert!(tcp(listener.local_addr().unwrap()).is_err());
        assert!(udp(socket.local_addr().unwrap()).is_err());
    }
}
