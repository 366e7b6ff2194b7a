//! A link on loopback that a test can cut, mend, make lossy, and point at another server.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use phalanx_protocol::Invite;

struct State {
    server: SocketAddr,
    cut: bool,
    /// Every packet of this number is lost.
    lose_every: u64,
}

/// Forwards for whichever client spoke last. Dropping it ends it.
pub struct Relay {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Relay {
    pub fn to(server: SocketAddr) -> Self {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        socket
            .set_read_timeout(Some(Duration::from_millis(50)))
            .unwrap();
        let address = socket.local_addr().unwrap();
        let state = Arc::new(Mutex::new(State {
            server,
            cut: false,
            lose_every: u64::MAX,
        }));
        let shared = Arc::downgrade(&state);
        thread::spawn(move || {
            let mut client = None;
            let mut packets = 0_u64;
            let mut buffer = [0; 2048];
            while let Some(state) = shared.upgrade() {
                let Ok((bytes, sender)) = socket.recv_from(&mut buffer) else {
                    continue;
                };
                let state = state.lock().unwrap();
                let target = if sender == state.server {
                    client
                } else {
                    client = Some(sender);
                    Some(state.server)
                };
                let passes = !state.cut && !packets.is_multiple_of(state.lose_every);
                if let Some(target) = target.filter(|_| passes) {
                    let _ = socket.send_to(&buffer[..bytes], target);
                }
                packets += 1;
            }
        });
        Self { address, state }
    }

    /// The same invite, by way of this link.
    pub fn invite(&self, invite: &Invite) -> Invite {
        Invite::new(self.address, invite.fingerprint, invite.token)
    }

    pub fn cut(&self) {
        self.state.lock().unwrap().cut = true;
    }

    pub fn mend(&self) {
        self.state.lock().unwrap().cut = false;
    }

    pub fn lose_every(&self, packets: u64) {
        self.state.lock().unwrap().lose_every = packets;
    }

    pub fn point_at(&self, server: SocketAddr) {
        self.state.lock().unwrap().server = server;
    }
}
