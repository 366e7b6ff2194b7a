//! A host on loopback in a scratch folder, with matches that need no clients.

use std::fs::File;
use std::io::BufReader;
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{Client, ClientError, ClientSettings, Connection};
use phalanx_protocol::{ClientMessage, Dismissal, Hello, Invite, MatchId, ServerMessage};
use phalanx_replay::Playback;
use phalanx_server::{Command, Host, HostSettings, MatchInfo, MatchSettings, MatchState, NewMatch};
use phalanx_sim::setup::{Kind, Map, Setup, Spawn};
use phalanx_sim::{Fx, Game, Kernel, KindId, PlayerId, Runtime, Tuning, Vec2};
use tempfile::TempDir;

use crate::traps;
use phalanx_testkit::{PATIENCE, wait_for, wait_until};

pub struct Rig {
    pub game: Game,
    pub settings: HostSettings,
    host: Option<Host>,
    /// The network's runtime, which has one thread.
    pub tokio: tokio::runtime::Runtime,
    _data: TempDir,
}

/// A match of one seat, which `bot` plays if there is one. The seed names its trap.
pub fn request(seed: u64, units: u32, bot: Option<&str>) -> NewMatch {
    let mut setup = Setup::new(Map::open(256, 256, Fx::ONE).unwrap());
    setup.seed = seed;
    setup.players = 1;
    setup
        .kinds
        .push(Kind::new("dot", Fx::ratio(1, 2), Fx::int(6)));
    setup.spawns.push(Spawn::new(
        PlayerId(0),
        KindId(0),
        units,
        Vec2::int(128, 128),
    ));
    let mut settings = MatchSettings::default();
    settings.bots.extend(bot.map(|bot| (0, bot.to_owned())));
    settings.end_grace = Duration::from_millis(100);
    NewMatch::new(setup, settings, "test")
}

/// A match that runs by itself, and has no trap.
pub fn healthy() -> NewMatch {
    request(0, 5, Some("steps"))
}

impl Rig {
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    pub fn with(change: impl FnOnce(&mut HostSettings)) -> Self {
        let data = tempfile::tempdir().unwrap();
        let mut settings = HostSettings::new("127.0.0.1:0".parse().unwrap(), data.path());
        // No test's match is to count as stuck because the machine is busy.
        settings.stuck_time = PATIENCE;
        settings.longest_tick = PATIENCE;
        change(&mut settings);
        let mut tokio = tokio::runtime::Builder::new_multi_thread();
        let mut rig = Self {
            game: traps::game(1),
            settings,
            host: None,
            tokio: tokio.worker_threads(1).enable_all().build().unwrap(),
            _data: data,
        };
        rig.restart();
        rig
    }

    pub fn host(&self) -> &Host {
        self.host.as_ref().unwrap()
    }

    pub fn stop(&mut self) {
        self.host = None;
    }

    /// Suspends the host, and starts another on a new port.
    pub fn restart(&mut self) {
        self.stop();
        let runtime = Runtime::new(2, Kernel::Auto, Tuning::default()).unwrap();
        let tokio = self.tokio.handle();
        let settings = self.settings.clone();
        self.host = Some(Host::start(tokio, &self.game, &runtime, settings, Arc::new(())).unwrap());
    }

    pub fn create(&self, request: NewMatch) -> MatchId {
        self.host().create(request).unwrap().id
    }

    pub fn show(&self, id: MatchId) -> MatchInfo {
        self.host().show(id).unwrap()
    }

    pub fn await_state(&self, id: MatchId, name: &str) -> MatchState {
        wait_for(name, || {
            Some(self.show(id).state).filter(|it| it.name() == name)
        })
    }

    /// Waits until the match has taken a few more ticks.
    pub fn await_progress(&self, id: MatchId) {
        let tick = || self.show(id).status.map_or(0, |status| status.tick.0);
        let first = tick();
        wait_until("more ticks", || tick() > first + 5);
    }

    /// Ends the match, and verifies its whole replay.
    pub fn finish(&self, id: MatchId) {
        self.host().command(id, Command::End).unwrap();
        self.await_state(id, "finished");
        self.verify(id);
    }

    pub fn verify(&self, id: MatchId) {
        let info = self.show(id);
        let file = BufReader::new(File::open(info.replay).unwrap());
        let mut playback = Playback::open(file, &self.game, &Runtime::default()).unwrap();
        while playback.advance().unwrap() {}
        assert!(playback.end().is_some() && playback.end() == info.status.unwrap().end.as_ref());
    }

    pub fn seat(&self, id: MatchId) -> Invite {
        self.host().invites(id).unwrap().seats.remove(0).unwrap()
    }

    /// The invite may be from before a restart.
    pub fn join(&self, invite: &Invite, settings: &ClientSettings) -> Result<Client, ClientError> {
        let invite = Invite {
            port: self.host().address().port(),
            ..invite.clone()
        };
        let runtime = Runtime::default();
        Client::join(self.tokio.handle(), &invite, &self.game, &runtime, settings)
    }

    /// What the server says to a hello with this invite, if it is no welcome.
    pub fn dismissal(&self, invite: &Invite) -> Option<Dismissal> {
        let invite = Invite {
            port: self.host().address().port(),
            ..invite.clone()
        };
        let mut connection = Connection::open(self.tokio.handle(), &invite, true).unwrap();
        let hello = Hello::replica(&self.game, invite.token, invite.token.secret);
        connection.send(&ClientMessage::Hello(hello)).unwrap();
        match connection.receive(PATIENCE).unwrap().unwrap() {
            ServerMessage::Dismissed(dismissal) => Some(dismissal),
            _ => None,
        }
    }
}

/// Settings for a client whose orders spring its match's trap on every tick.
pub fn stepping() -> ClientSettings {
    let mut settings = ClientSettings::default();
    settings.replica.bot = Some("steps".to_owned());
    settings
}

/// Plays until the server sends the client away.
pub fn play_until_dismissed(mut client: Client) -> Dismissal {
    match wait_for("a dismissal", || {
        client.poll(Duration::from_millis(50)).err()
    }) {
        ClientError::Dismissed(dismissal) => dismissal,
        other => panic!("{other}"),
    }
}

/// Runs the calling test again in a process of its own.
#[cfg(unix)]
pub fn in_a_child(test: impl FnOnce()) {
    use std::{env, process, thread};

    const IS_CHILD: &str = "PHALANX_TESTS_CHILD";
    if env::var_os(IS_CHILD).is_some() {
        return test();
    }
    let mut child = process::Command::new(env::current_exe().unwrap());
    child.args(["--exact", thread::current().name().unwrap()]);
    let output = child.env(IS_CHILD, "1").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("ok. 1 passed"), "{printed}");
}
