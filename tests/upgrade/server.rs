//! A host on a copy of the data folder that version 0.1.0 left.

use std::collections::BTreeMap;
use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{Client, ClientSettings, Event, Logic};
use phalanx_protocol::{Invite, MatchId, Rules};
use phalanx_server::{Command, Host, HostSettings, MatchInfo, MatchState, WebSettings};
use phalanx_sim::{Game, Runtime};
use phalanx_testkit::{wait_for, wait_until};
use serde_json::Value;
use tempfile::TempDir;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/0.1.0");
const ANY_PORT: &str = "127.0.0.1:0";

pub fn release_rules() -> Rules {
    Rules {
        game: "phalanx".to_owned(),
        game_version: 1,
        rules_version: 1,
    }
}

/// What `invites.json` has for the match of this name.
fn invites_of(name: &str) -> Value {
    let text = fs::read(Path::new(FIXTURES).join("invites.json")).unwrap();
    serde_json::from_slice::<Value>(&text).unwrap()[name].take()
}

pub fn id_of(name: &str) -> MatchId {
    invites_of(name)["match"].as_str().unwrap().parse().unwrap()
}

/// The files of the match of this name, as the release left them.
pub fn release_files(name: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    files_in(&Path::new(FIXTURES).join(format!("data/matches/{}", id_of(name))))
}

/// The contents of every file under `folder`, by its path from there.
pub fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    let read = |file: walkdir::DirEntry| {
        let name = file.path().strip_prefix(folder).unwrap().to_owned();
        (name, fs::read(file.path()).unwrap())
    };
    files.map(read).collect()
}

/// The fields are dropped in their order.
pub struct Server {
    pub host: Host,
    pub game: Game,
    pub tokio: Arc<tokio::runtime::Runtime>,
    data: TempDir,
}

impl Server {
    pub fn on_release_folder(game: Game) -> Self {
        let data = tempfile::tempdir().unwrap();
        for (name, bytes) in files_in(&Path::new(FIXTURES).join("data")) {
            let path = data.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        Self::on(data, game)
    }

    pub fn on(data: TempDir, game: Game) -> Self {
        let tokio = Arc::new(tokio::runtime::Runtime::new().unwrap());
        Self::start(tokio, ANY_PORT.parse().unwrap(), data, game)
    }

    /// Suspends the matches, and starts a host of `game` at the same address.
    pub fn restart_as(self, game: Game) -> Self {
        self.restart_after(game, || {})
    }

    /// Like [`restart_as`](Self::restart_as), with a change to the folder while no host runs.
    pub fn restart_after(self, game: Game, change: impl FnOnce()) -> Self {
        let address = self.host.address();
        self.host.suspend();
        drop(self.host);
        change();
        wait_until("the port", || std::net::UdpSocket::bind(address).is_ok());
        Self::start(self.tokio, address, self.data, game)
    }

    fn start(
        tokio: Arc<tokio::runtime::Runtime>,
        address: SocketAddr,
        data: TempDir,
        game: Game,
    ) -> Self {
        let mut web = WebSettings::new(&[]);
        web.listen = ANY_PORT.parse().ok();
        let mut settings = HostSettings::new(address, data.path());
        settings.web = Some(web);
        let runtime = Runtime::default();
        let host = Host::start(tokio.handle(), &game, &runtime, settings, Arc::new(())).unwrap();
        let is_resumed = |info: &MatchInfo| info.state != MatchState::Resuming;
        wait_until("the matches", || host.list().iter().all(is_resumed));
        Self {
            host,
            game,
            tokio,
            data,
        }
    }

    pub fn show(&self, name: &str) -> MatchInfo {
        self.host.show(id_of(name)).unwrap()
    }

    pub fn folder_of(&self, name: &str) -> PathBuf {
        self.show(name).replay.parent().unwrap().to_owned()
    }

    /// The invites that the release gave out for the seats of a match, at this server's address.
    pub fn seat_invites(&self, name: &str) -> Vec<Invite> {
        let invite = |path| format!("phalanx://{}/{path}", self.host.address());
        let seats = invites_of(name)["seats"].take();
        let paths = seats.as_array().unwrap().iter().filter_map(Value::as_str);
        paths.map(|path| invite(path).parse().unwrap()).collect()
    }

    /// A replica of the server's own build, with a bot.
    pub fn join(&self, invite: &Invite) -> Client {
        let mut settings = ClientSettings::default();
        settings.replica.bot = Some("wander".to_owned());
        let runtime = Runtime::default();
        Client::join(self.tokio.handle(), invite, &self.game, &runtime, &settings).unwrap()
    }

    /// Has a replica in each seat play up to `tick`, ends the match, and gives it once it has closed.
    pub fn play_out(&self, name: &str, tick: u32) -> MatchInfo {
        let invites = self.seat_invites(name).into_iter();
        let mut clients = Vec::from_iter(invites.map(|invite| self.join(&invite)));
        let mut wait_for_all = |what, holds: &dyn Fn(&Client) -> bool| {
            wait_until(what, || {
                clients.iter_mut().for_each(|client| drop(poll(client)));
                clients.iter().all(holds)
            });
        };
        wait_for_all("the tick", &|client| {
            let world = client.replica().world();
            world.is_some_and(|world| world.tick().0 >= tick)
        });
        self.host.command(id_of(name), Command::End).unwrap();
        wait_for_all("the end", &|client| client.replica().end().is_some());
        clients.into_iter().for_each(Client::leave);
        self.await_close(id_of(name))
    }

    pub fn await_close(&self, id: MatchId) -> MatchInfo {
        let is_finished = |info: &MatchInfo| info.state == MatchState::Finished;
        wait_for("the close", || self.host.show(id).filter(is_finished))
    }
}

/// Works off what has come for a client.
pub fn poll<L: Logic>(client: &mut Client<L>) -> Vec<Event> {
    std::iter::from_fn(|| client.poll(Duration::ZERO).unwrap()).collect()
}
