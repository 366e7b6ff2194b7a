//! Makes the QUIC endpoint of a client or a server, also where the system refuses quinn's socket options.
//!
//! Wine and Proton refuse some, and so do some sandboxes. A plain socket does without ECN, offloading
//! and the probing for larger packets, and leaves the choice of an answer's source address to the system.

use std::fmt;
use std::io::{self, ErrorKind, IoSliceMut};
use std::net::{SocketAddr, UdpSocket};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use quinn::udp::{RecvMeta, Transmit};
use quinn::{
    AsyncUdpSocket, Endpoint, EndpointConfig, Runtime, ServerConfig, TokioRuntime, UdpPoller,
};
use tokio::io::ReadBuf;

/// `WSAEMSGSIZE`: Windows fails the receipt of a datagram that is longer than the buffer.
const TOO_LONG_ON_WINDOWS: i32 = 10040;

/// An endpoint on a socket from `bind`, which may be called twice. It must be called within a runtime.
///
/// # Errors
///
/// If `bind` fails, or the runtime takes no socket.
pub fn open(
    config: EndpointConfig,
    server: Option<ServerConfig>,
    bind: impl Fn() -> io::Result<UdpSocket>,
) -> io::Result<Endpoint> {
    let socket = best_socket(bind, set_options)?;
    Endpoint::new_with_abstract_socket(config, server, socket, Arc::new(TokioRuntime))
}

/// Moves an endpoint to a socket from `bind`, which is used as [`open`] uses it.
///
/// # Errors
///
/// As [`open`]. The old socket then stays in use.
pub fn rebind(endpoint: &Endpoint, bind: impl Fn() -> io::Result<UdpSocket>) -> io::Result<()> {
    endpoint.rebind_abstract(best_socket(bind, set_options)?)
}

fn set_options(socket: UdpSocket) -> io::Result<Arc<dyn AsyncUdpSocket>> {
    TokioRuntime.wrap_udp_socket(socket)
}

fn best_socket(
    bind: impl Fn() -> io::Result<UdpSocket>,
    set_options: impl FnOnce(UdpSocket) -> io::Result<Arc<dyn AsyncUdpSocket>>,
) -> io::Result<Arc<dyn AsyncUdpSocket>> {
    set_options(bind()?).or_else(|error| {
        tracing::debug!(%error, "the system refuses a socket option, so QUIC uses a plain socket");
        // The first socket may have got the option that joins datagrams, which a plain one can't part.
        let socket = bind()?;
        socket.set_nonblocking(true)?;
        let socket = tokio::net::UdpSocket::from_std(socket)?;
        Ok(Arc::new(PlainSocket(socket)))
    })
}

/// Sends and receives one datagram at a time.
#[derive(Debug)]
struct PlainSocket(tokio::net::UdpSocket);

impl AsyncUdpSocket for PlainSocket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(WritePoller {
            socket: self,
            waiting: None,
        })
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        match self.0.try_send_to(transmit.contents, transmit.destination) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Err(error),
            // quinn would give the connection up at an error, but it sends a lost packet again.
            Err(error) => tracing::debug!(%error, to = %transmit.destination, "a packet is lost"),
            Ok(_) => {}
        }
        Ok(())
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        received: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let mut buffer = ReadBuf::new(&mut buffers[0]);
        let addr = loop {
            match ready!(self.0.poll_recv_from(context, &mut buffer)) {
                // Anybody can send one, and an error would end the endpoint.
                Err(error) if is_too_long(&error) => {}
                sender => break sender?,
            }
        };
        let len = buffer.filled().len();
        received[0] = RecvMeta {
            addr,
            len,
            stride: len,
            ecn: None,
            dst_ip: None,
        };
        Poll::Ready(Ok(1))
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

fn is_too_long(error: &io::Error) -> bool {
    cfg!(windows) && error.raw_os_error() == Some(TOO_LONG_ON_WINDOWS)
}

/// Wakes one connection when the socket can be written to. `poll_send_ready` would wake only the
/// last that asked.
struct WritePoller {
    socket: Arc<PlainSocket>,
    waiting: Option<Writable>,
}

type Writable = Pin<Box<dyn Future<Output = io::Result<()>> + Send + Sync>>;

impl UdpPoller for WritePoller {
    fn poll_writable(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        let Self { socket, waiting } = self.get_mut();
        let writable = waiting.get_or_insert_with(|| {
            let socket = socket.clone();
            Box::pin(async move { socket.0.writable().await })
        });
        let outcome = ready!(writable.as_mut().poll(context));
        *waiting = None;
        Poll::Ready(outcome)
    }
}

impl fmt::Debug for WritePoller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WritePoller").field(&self.socket).finish()
    }
}

#[cfg(test)]
mod tests;
