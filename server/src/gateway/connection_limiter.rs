//! Counts handshakes and connections, in all and by address, and says which limit one more breaks.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use phalanx_lockstep::rate_limiter::WeightedRateLimiter;
use phalanx_protocol::Dismissal;

use super::NetworkSettings;
use crate::limits::{HANDSHAKE_BURST, HANDSHAKES_WHEN_CROWDED};
use crate::locked;

/// Addresses that have left are forgotten once there are this many, and then at each doubling.
const FIRST_SWEEP: usize = 1024;

/// A limit that one more client would break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LimitExceeded {
    Handshakes,
    HandshakesPerAddress,
    HandshakeRate,
    Connections(usize),
    ConnectionsPerAddress(usize),
}

impl LimitExceeded {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Handshakes => "handshakes",
            Self::HandshakesPerAddress => "handshakes_per_address",
            Self::HandshakeRate => "handshake_rate",
            Self::Connections(_) => "connections",
            Self::ConnectionsPerAddress(_) => "connections_per_address",
        }
    }

    pub(crate) fn dismissal(self) -> Dismissal {
        Dismissal::Busy(match self {
            Self::Connections(limit) => format!("it is at its limit of {limit} connections"),
            Self::ConnectionsPerAddress(limit) => {
                format!("it is at its limit of {limit} connections from one address")
            }
            _ => "it is at its limit of handshakes".to_owned(),
        })
    }
}

/// Enforces the limits of a [`NetworkSettings`] on handshakes and connections.
pub(crate) struct ConnectionLimiter {
    settings: NetworkSettings,
    counts: Mutex<Counts>,
}

#[derive(Default)]
struct Counts {
    all: Count,
    /// Each address's count, and the limiter of its rate of handshakes.
    origins: HashMap<IpAddr, (Count, WeightedRateLimiter)>,
    next_sweep: usize,
}

#[derive(Default, PartialEq)]
struct Count {
    handshakes: usize,
    connections: usize,
}

/// Counts against the limits until it is dropped: first as a handshake, then as a connection.
pub(crate) struct ConnectionPermit {
    limiter: Arc<ConnectionLimiter>,
    origin: IpAddr,
    established: bool,
}

impl ConnectionLimiter {
    pub(crate) fn new(settings: &NetworkSettings) -> Arc<Self> {
        Arc::new(Self {
            settings: settings.clone(),
            counts: Mutex::default(),
        })
    }

    /// Counts a handshake from an address that has been validated.
    pub(crate) fn begin(
        self: &Arc<Self>,
        now: Instant,
        address: IpAddr,
    ) -> Result<ConnectionPermit, LimitExceeded> {
        let settings = &self.settings;
        let origin = origin(address);
        let counts = &mut *locked(&self.counts);
        if counts.all.handshakes >= settings.handshakes {
            return Err(LimitExceeded::Handshakes);
        }
        counts.sweep(now);
        let (own, rate) = counts.origins.entry(origin).or_default();
        let half = settings.handshakes.div_ceil(2);
        if counts.all.handshakes >= half && own.handshakes >= HANDSHAKES_WHEN_CROWDED.min(half) {
            return Err(LimitExceeded::HandshakesPerAddress);
        }
        let cost = Duration::from_secs(1) / settings.handshakes_per_second.max(1);
        if !rate.try_pay(now, cost, HANDSHAKE_BURST) {
            return Err(LimitExceeded::HandshakeRate);
        }
        own.handshakes += 1;
        counts.all.handshakes += 1;
        Ok(ConnectionPermit {
            limiter: self.clone(),
            origin,
            established: false,
        })
    }
}

impl Counts {
    fn sweep(&mut self, now: Instant) {
        if self.origins.len() >= self.next_sweep {
            self.origins.retain(|_, (count, rate)| {
                *count != Count::default() || !rate.has_room(now, Duration::ZERO)
            });
            self.next_sweep = FIRST_SWEEP.max(2 * self.origins.len());
        }
    }

    /// The count of all addresses, and that of one which holds a permit.
    fn of(&mut self, origin: IpAddr) -> [&mut Count; 2] {
        let own = self.origins.get_mut(&origin);
        let (own, _) = own.expect("an address with a permit is not swept");
        [&mut self.all, own]
    }
}

impl ConnectionPermit {
    /// Turns the handshake into a connection. If that is refused, it stays a handshake.
    pub(crate) fn establish(&mut self) -> Result<(), LimitExceeded> {
        let settings = &self.limiter.settings;
        let mut counts = locked(&self.limiter.counts);
        let [all, own] = counts.of(self.origin);
        if all.connections >= settings.connections {
            return Err(LimitExceeded::Connections(settings.connections));
        }
        let per_address = settings.connections_per_address;
        if own.connections >= per_address {
            return Err(LimitExceeded::ConnectionsPerAddress(per_address));
        }
        for count in [all, own] {
            count.handshakes -= 1;
            count.connections += 1;
        }
        self.established = true;
        Ok(())
    }
}

impl Drop for ConnectionPermit {
    fn drop(&mut self) {
        for count in locked(&self.limiter.counts).of(self.origin) {
            if self.established {
                count.connections -= 1;
            } else {
                count.handshakes -= 1;
            }
        }
    }
}

/// What counts as one address. An IPv6 host may choose any address of its /64.
fn origin(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        v4 => v4,
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    fn limiter(change: impl FnOnce(&mut NetworkSettings)) -> Arc<ConnectionLimiter> {
        let mut settings = NetworkSettings::new((Ipv4Addr::LOCALHOST, 0).into());
        change(&mut settings);
        ConnectionLimiter::new(&settings)
    }

    fn connect(
        limiter: &Arc<ConnectionLimiter>,
        address: &str,
    ) -> Result<ConnectionPermit, LimitExceeded> {
        let mut permit = limiter.begin(Instant::now(), address.parse().unwrap())?;
        permit.establish().map(|()| permit)
    }

    #[test]
    fn an_ipv6_network_is_one_address_and_a_mapped_address_is_its_own() {
        let limiter = limiter(|settings| settings.connections_per_address = 1);
        let first = [
            "2001:db8:0:1::1",
            "2001:db8:0:2::1",
            "192.0.2.1",
            "::ffff:192.0.2.2",
        ];
        let _permits = first.map(|address| connect(&limiter, address).unwrap());
        for again in ["2001:db8:0:1:ffff::9", "::ffff:192.0.2.1", "192.0.2.2"] {
            let refusal = connect(&limiter, again).err();
            assert_eq!(
                refusal,
                Some(LimitExceeded::ConnectionsPerAddress(1)),
                "{again}"
            );
        }
    }

    #[test]
    fn one_address_gets_half_of_the_handshakes() {
        let limiter = limiter(|settings| settings.handshakes = 2);
        let begin = |host| limiter.begin(Instant::now(), Ipv4Addr::new(192, 0, 2, host).into());
        let mut first = begin(1).unwrap();
        assert_eq!(begin(1).err(), Some(LimitExceeded::HandshakesPerAddress));
        let _second = begin(2).unwrap();
        assert_eq!(begin(3).err(), Some(LimitExceeded::Handshakes));
        first.establish().unwrap();
        assert!(begin(3).is_ok());
    }

    #[test]
    fn a_few_addresses_cannot_take_all_the_handshakes() {
        let limiter = limiter(|_| {});
        let now = Instant::now();
        let begin = |host| limiter.begin(now, Ipv4Addr::new(192, 0, 2, host).into());
        let take_all = |host| Vec::from_iter(std::iter::from_fn(|| begin(host).ok()));
        let permits = [1, 2, 3].map(take_all);
        assert_eq!(permits.each_ref().map(Vec::len), [512, 8, 8]);
        assert!(begin(4).is_ok());
    }

    #[test]
    fn an_address_that_dials_too_often_waits_while_others_do_not() {
        let limiter = limiter(|settings| settings.handshakes_per_second = 2);
        let now = Instant::now();
        let begin = |now, host| limiter.begin(now, Ipv4Addr::new(192, 0, 2, host).into());
        assert_eq!((0..100).filter(|_| begin(now, 1).is_ok()).count(), 20);
        assert_eq!(begin(now, 1).err(), Some(LimitExceeded::HandshakeRate));
        assert!(begin(now, 2).is_ok());
        assert!(begin(now + Duration::from_millis(500), 1).is_ok());
    }

    #[test]
    fn by_default_a_hall_of_512_can_dial_at_once() {
        let limiter = limiter(|_| {});
        let now = Instant::now();
        let begin = |_| limiter.begin(now, Ipv4Addr::LOCALHOST.into()).unwrap();
        let mut permits: Vec<ConnectionPermit> = (0..512).map(begin).collect();
        assert!(permits.iter_mut().all(|permit| permit.establish().is_ok()));
    }

    #[test]
    fn addresses_that_have_left_are_forgotten() {
        let limiter = limiter(|_| {});
        let start = Instant::now();
        let _stays = connect(&limiter, "192.0.2.1").unwrap();
        for number in 0..10_000 {
            let now = start + Duration::from_millis(number.into());
            limiter
                .begin(now, Ipv4Addr::from_bits(number).into())
                .unwrap();
        }
        assert!(locked(&limiter.counts).origins.len() <= FIRST_SWEEP);
    }
}
