//! A server in the test's own process, and the means to play on it.

use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_client::{Client, ClientError, ClientSettings, Event};
use phalanx_config::{Catalogue, Scenario};
use phalanx_protocol::{Invite, MatchId};
use phalanx_server::{Host, HostSettings, Invites, MatchInfo, MatchSettings, NewMatch};
use phalanx_sim::{Kernel, Runtime, Tuning};
use tempfile::TempDir;

use phalanx_testkit::PATIENCE;

/// A server with one match.
pub struct Site {
    pub host: Host,
    pub id: MatchId,
    pub invites: Invites,
    pub data: TempDir,
}

/// The threads of a test's servers and clients. It must outlive them.
pub struct Network(tokio::runtime::Runtime);

fn runtime() -> Runtime {
    Runtime::new(1, Kernel::Auto, Tuning::default()).unwrap()
}

impl Network {
    pub fn new() -> Self {
        Self(tokio::runtime::Runtime::new().unwrap())
    }

    pub fn host(&self, data: &Path, change: impl FnOnce(&mut HostSettings)) -> Host {
        let mut settings = HostSettings::new((Ipv4Addr::LOCALHOST, 0).into(), data);
        change(&mut settings);
        let game = phalanx_game::standard();
        Host::start(self.0.handle(), &game, &runtime(), settings, Arc::new(())).unwrap()
    }

    /// A duel in which the server plays the second seat.
    pub fn duel(&self, change: impl FnOnce(&mut HostSettings)) -> Site {
        let mut settings = MatchSettings::default();
        settings.bots.insert(1, "idle".to_owned());
        self.site("duel", settings, change)
    }

    pub fn site(
        &self,
        scenario: &str,
        settings: MatchSettings,
        change: impl FnOnce(&mut HostSettings),
    ) -> Site {
        let data = tempfile::tempdir().unwrap();
        let game = phalanx_game::standard();
        let host = self.host(data.path(), change);
        let loaded = Scenario::load(Path::new(scenario), &game, &Catalogue::standard()).unwrap();
        let request = NewMatch::new(loaded.setup.clone(), settings, scenario);
        let id = host.create(request).unwrap().id;
        Site {
            invites: host.invites(id).unwrap(),
            host,
            id,
            data,
        }
    }

    pub fn join_with(
        &self,
        invite: &Invite,
        change: impl FnOnce(&mut ClientSettings),
    ) -> Result<Client, ClientError> {
        let mut settings = ClientSettings::default();
        change(&mut settings);
        Client::join(
            self.0.handle(),
            invite,
            &phalanx_game::standard(),
            &runtime(),
            &settings,
        )
    }

    /// A client that has simulated a few ticks.
    pub fn play(&self, invite: &Invite) -> Client {
        let mut client = self.join_with(invite, |_| {}).unwrap();
        play_on(&mut client);
        client
    }
}

impl Site {
    pub fn seat(&self, seat: usize) -> &Invite {
        self.invites.seats[seat].as_ref().unwrap()
    }

    pub fn info(&self) -> MatchInfo {
        self.host.show(self.id).unwrap()
    }
}

/// Polls until `done`, and gives the events up to then.
pub fn poll_until(
    client: &mut Client,
    mut done: impl FnMut(&Client, &[Event]) -> bool,
) -> Result<Vec<Event>, ClientError> {
    let began = Instant::now();
    let mut events = Vec::new();
    while !done(client, &events) {
        assert!(began.elapsed() < PATIENCE, "gave up waiting for the client");
        events.extend(client.poll(Duration::from_millis(20))?);
    }
    Ok(events)
}

/// Polls until the client has its server, and has then simulated ten more ticks.
pub fn play_on(client: &mut Client) -> Vec<Event> {
    let mut events = poll_until(client, |client, _| client.outage().is_none()).unwrap();
    events.extend(poll_until(client, |_, events| ticks(events) >= 10).unwrap());
    events
}

pub fn await_outage(client: &mut Client) {
    poll_until(client, |client, _| client.outage().is_some()).unwrap();
}

pub fn await_failure(client: &mut Client) -> ClientError {
    poll_until(client, |_, _| false).unwrap_err()
}

pub fn has_rejoined(events: &[Event]) -> bool {
    events
        .iter()
        .any(|event| matches!(event, Event::Joined { again: true, .. }))
}

pub fn ticks(events: &[Event]) -> usize {
    let is_tick = |event: &&Event| matches!(event, Event::Tick(_));
    events.iter().filter(is_tick).count()
}
