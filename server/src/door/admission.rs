//! Counts handshakes and connections, in all and by address, and says which limit one more breaks.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use phalanx_protocol::Dismissal;

use super::NetworkSettings;
use super::limits::{HANDSHAKE_BURST, HANDSHAKES_WHEN_CROWDED};
use super::pace::Pace;

/// Addresses that have left are forgotten once there are this many, and then at each doubling.
const FIRST_SWEEP: usize = 1024;

/// A limit that a newcomer would break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Excess {
    Handshakes,
    HandshakesPerAddress,
    HandshakeRate,
    Connections(usize),
    ConnectionsPerAddress(usize),
}

impl Excess {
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

pub(crate) struct Admission {
    settings: NetworkSettings,
    counts: Mutex<Counts>,
}

#[derive(Default)]
struct Counts {
    all: Count,
    origins: HashMap<IpAddr, (Count, Pace)>,
    next_sweep: usize,
}

#[derive(Default, PartialEq)]
struct Count {
    handshakes: usize,
    connections: usize,
}

/// A connection's place in the counts: first as a handshake, then as a connection, until dropped.
pub(crate) struct Place {
    admission: Arc<Admission>,
    origin: IpAddr,
    established: bool,
}

impl Admission {
    pub(crate) fn new(settings: &NetworkSettings) -> Arc<Self> {
        Arc::new(Self {
            settings: settings.clone(),
            counts: Mutex::default(),
        })
    }

    /// Counts a handshake from an address that has been validated.
    pub(crate) fn begin(self: &Arc<Self>, now: Instant, address: IpAddr) -> Result<Place, Excess> {
        let settings = &self.settings;
        let origin = origin(address);
        let counts = &mut *self.lock();
        if counts.all.handshakes >= settings.handshakes {
            return Err(Excess::Handshakes);
        }
        counts.sweep(now);
        let fresh = || (Count::default(), Pace::new(now, HANDSHAKE_BURST));
        let (own, pace) = counts.origins.entry(origin).or_insert_with(fresh);
        let half = settings.handshakes.div_ceil(2);
        if counts.all.handshakes >= half && own.handshakes >= HANDSHAKES_WHEN_CROWDED.min(half) {
            return Err(Excess::HandshakesPerAddress);
        }
        let cost = Duration::from_secs(1) / settings.handshakes_per_second.max(1);
        if !pace.try_spend(now, cost) {
            return Err(Excess::HandshakeRate);
        }
        own.handshakes += 1;
        counts.all.handshakes += 1;
        Ok(Place {
            admission: self.clone(),
            origin,
            established: false,
        })
    }

    fn lock(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Counts {
    fn sweep(&mut self, now: Instant) {
        if self.origins.len() >= self.next_sweep {
            self.origins
                .retain(|_, (count, pace)| *count != Count::default() || !pace.is_rested(now));
            self.next_sweep = FIRST_SWEEP.max(2 * self.origins.len());
        }
    }

    /// The count of all addresses, and that of one which has a place.
    fn of(&mut self, origin: IpAddr) -> [&mut Count; 2] {
        let own = self.origins.get_mut(&origin);
        let (own, _) = own.expect("an address with a place is not swept");
        [&mut self.all, own]
    }
}

impl Place {
    /// Counts it as a connection from now on. If that is refused, it stays a handshake.
    pub(crate) fn establish(&mut self) -> Result<(), Excess> {
        let settings = &self.admission.settings;
        let mut counts = self.admission.lock();
        let [all, own] = counts.of(self.origin);
        if all.connections >= settings.connections {
            return Err(Excess::Connections(settings.connections));
        }
        if own.connections >= settings.connections_per_address {
            return Err(Excess::ConnectionsPerAddress(
                settings.connections_per_address,
            ));
        }
        for count in [all, own] {
            count.handshakes -= 1;
            count.connections += 1;
        }
        self.established = true;
        Ok(())
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        for count in self.admission.lock().of(self.origin) {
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

    fn admission(change: impl FnOnce(&mut NetworkSettings)) -> Arc<Admission> {
        let mut settings = NetworkSettings::new((Ipv4Addr::LOCALHOST, 0).into());
        change(&mut settings);
        Admission::new(&settings)
    }

    fn connect(admission: &Arc<Admission>, address: &str) -> Result<Place, Excess> {
        let mut place = admission.begin(Instant::now(), address.parse().unwrap())?;
        place.establish().map(|()| place)
    }

    #[test]
    fn an_ipv6_network_is_one_address_and_a_mapped_address_is_its_own() {
        let admission = admission(|settings| settings.connections_per_address = 1);
        let first = [
            "2001:db8:0:1::1",
            "2001:db8:0:2::1",
            "192.0.2.1",
            "::ffff:192.0.2.2",
        ];
        let _places = first.map(|address| connect(&admission, address).unwrap());
        for again in ["2001:db8:0:1:ffff::9", "::ffff:192.0.2.1", "192.0.2.2"] {
            let refusal = connect(&admission, again).err();
            assert_eq!(refusal, Some(Excess::ConnectionsPerAddress(1)), "{again}");
        }
    }

    #[test]
    fn one_address_gets_half_of_the_handshakes() {
        let admission = admission(|settings| settings.handshakes = 2);
        let begin = |host| admission.begin(Instant::now(), Ipv4Addr::new(192, 0, 2, host).into());
        let mut first = begin(1).unwrap();
        assert_eq!(begin(1).err(), Some(Excess::HandshakesPerAddress));
        let _second = begin(2).unwrap();
        assert_eq!(begin(3).err(), Some(Excess::Handshakes));
        first.establish().unwrap();
        assert!(begin(3).is_ok());
    }

    #[test]
    fn a_few_addresses_cannot_take_all_the_handshakes() {
        let admission = admission(|_| {});
        let now = Instant::now();
        let begin = |host| admission.begin(now, Ipv4Addr::new(192, 0, 2, host).into());
        let take_all = |host| Vec::from_iter(std::iter::from_fn(|| begin(host).ok()));
        let places = [1, 2, 3].map(take_all);
        assert_eq!(places.each_ref().map(Vec::len), [512, 8, 8]);
        assert!(begin(4).is_ok());
    }

    #[test]
    fn an_address_that_dials_too_often_waits_while_others_do_not() {
        let admission = admission(|settings| settings.handshakes_per_second = 2);
        let now = Instant::now();
        let begin = |now, host| admission.begin(now, Ipv4Addr::new(192, 0, 2, host).into());
        assert_eq!((0..100).filter(|_| begin(now, 1).is_ok()).count(), 20);
        assert_eq!(begin(now, 1).err(), Some(Excess::HandshakeRate));
        assert!(begin(now, 2).is_ok());
        assert!(begin(now + Duration::from_millis(500), 1).is_ok());
    }

    #[test]
    fn by_default_a_hall_of_512_can_dial_at_once() {
        let admission = admission(|_| {});
        let now = Instant::now();
        let begin = |_| admission.begin(now, Ipv4Addr::LOCALHOST.into()).unwrap();
        let mut places: Vec<Place> = (0..512).map(begin).collect();
        assert!(places.iter_mut().all(|place| place.establish().is_ok()));
    }

    #[test]
    fn addresses_that_have_left_are_forgotten() {
        let admission = admission(|_| {});
        let start = Instant::now();
        let _stays = connect(&admission, "192.0.2.1").unwrap();
        for number in 0..10_000 {
            let now = start + Duration::from_millis(number.into());
            admission
                .begin(now, Ipv4Addr::from_bits(number).into())
                .unwrap();
        }
        assert!(admission.lock().origins.len() <= FIRST_SWEEP);
    }
}
