//! What the players and spectators of a finished match come back for: its result and its chat.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;
use std::{fs, io};

use phalanx_protocol::{
    Audience, Chat, ChatLine, Denial, Dismissal, End, Forfeit, Hello, Name, Say, SeatView,
    ServerMessage,
};
use phalanx_sim::PlayerId;
use serde::Serialize;

use crate::door::{Encoded, Outbox};
use crate::host::locked;
use crate::limits::{POST_GAME_TABS, REPLAY_TABS_PER_TOKEN};
use crate::{ClientId, disk};
use phalanx_lockstep::PostGame;
use phalanx_lockstep::chat_log::{Listener, Logged};
use phalanx_lockstep::limits::CHAT;
use phalanx_lockstep::throttle::Throttle;

/// The first message to a page. The two ship together, so it may change freely.
#[derive(Serialize)]
enum Notice<'a> {
    PostGame {
        player: Option<PlayerId>,
        seats: &'a [SeatView],
        end: &'a End,
        forfeits: &'a [Forfeit],
        tick_rate: u16,
        has_replay: bool,
    },
}

fn too_many(tabs: usize) -> Dismissal {
    Dismissal::Busy(format!("this link has {tabs} such tabs open already"))
}

pub(crate) fn store(post_game: &PostGame, path: &Path) -> io::Result<()> {
    disk::replace(path, &serde_json::to_vec(post_game)?).map(drop)
}

/// A finished match while anybody is connected to it. Only [`leave`](Self::leave) and
/// [`watch`](Self::watch) never wait for the disk.
pub(crate) struct PostGameLobby {
    path: PathBuf,
    stored: Mutex<PostGame>,
    present: Mutex<BTreeMap<ClientId, Guest>>,
    /// One for each tab that shows the replay.
    watching: Mutex<Vec<Listener>>,
    /// All spectators share one.
    throttles: Mutex<BTreeMap<Option<PlayerId>, Throttle>>,
}

struct Guest {
    listener: Listener,
    name: Name,
    outbox: Outbox,
}

/// One of a token's places for watching the replay. Dropping it gives that back.
pub(crate) struct ReplayPlace {
    lobby: Arc<PostGameLobby>,
    listener: Listener,
}

impl Drop for ReplayPlace {
    fn drop(&mut self) {
        let mut watching = locked(&self.lobby.watching);
        if let Some(place) = watching.iter().position(|it| *it == self.listener) {
            watching.swap_remove(place);
        }
    }
}

impl Guest {
    /// One that reads nothing is dropped for its silence soon enough.
    fn send(&self, message: &impl Serialize) {
        let payload = serde_json::to_vec(message).expect("every message has a form in JSON");
        self.outbox.send(&Encoded::of_payload(&payload));
    }
}

impl PostGameLobby {
    pub(crate) fn open(path: PathBuf) -> io::Result<Self> {
        Ok(Self {
            stored: Mutex::new(serde_json::from_slice(&fs::read(&path)?)?),
            path,
            present: Mutex::default(),
            watching: Mutex::default(),
            throttles: Mutex::default(),
        })
    }

    /// A stranger learns only what it would of any match that is gone.
    pub(crate) fn recognise(&self, hello: &Hello) -> Result<Listener, Dismissal> {
        let listener = locked(&self.stored).listener(hello);
        listener.ok_or(Dismissal::NoMatch)
    }

    pub(crate) fn check_room(&self, listener: Listener) -> Result<(), Dismissal> {
        let most = match listener {
            Listener::Player { .. } => POST_GAME_TABS,
            Listener::Spectator(_) => locked(&self.stored).spectators.into(),
        };
        let present = locked(&self.present);
        let alike = present.values().filter(|it| it.listener == listener);
        match alike.count() < most {
            true => Ok(()),
            false => Err(too_many(most)),
        }
    }

    pub(crate) fn watch(self: Arc<Self>, listener: Listener) -> Result<ReplayPlace, Dismissal> {
        let mut watching = locked(&self.watching);
        if watching.iter().filter(|it| **it == listener).count() >= REPLAY_TABS_PER_TOKEN {
            return Err(too_many(REPLAY_TABS_PER_TOKEN));
        }
        watching.push(listener);
        drop(watching);
        let lobby = self;
        Ok(ReplayPlace { lobby, listener })
    }

    pub(crate) fn enter(
        &self,
        client: ClientId,
        listener: Listener,
        name: Name,
        outbox: Outbox,
        has_replay: bool,
    ) {
        let stored = locked(&self.stored);
        let seat = listener.player().map(|player| usize::from(player.0));
        let seat = seat.and_then(|seat| stored.seats.get(seat));
        let guest = Guest {
            listener,
            name: seat.map_or(name, |seat| seat.name.clone()),
            outbox,
        };
        guest.send(&Notice::PostGame {
            player: listener.player(),
            seats: &stored.seats,
            end: &stored.end,
            forfeits: &stored.forfeits,
            tick_rate: stored.tick_rate,
            has_replay,
        });
        guest.send(&ServerMessage::Lines(stored.chat.heard_by(listener)));
        locked(&self.present).insert(client, guest);
    }

    /// The line is stored before anybody hears it.
    pub(crate) fn say(&self, client: ClientId, say: Say) {
        let mut stored = locked(&self.stored);
        let Some(logged) = self.line_of(client, &stored, say) else {
            return;
        };
        stored.chat.push(logged.clone());
        if let Err(error) = store(&stored, &self.path) {
            tracing::warn!(%error, "cannot store a finished match's chat");
        }
        let message = ServerMessage::Lines(vec![logged.line.clone()]);
        for guest in locked(&self.present).values() {
            if guest.listener.hears(&logged) {
                guest.send(&message);
            }
        }
    }

    /// Gives nothing for a repeat, or for a line that comes too soon.
    fn line_of(&self, client: ClientId, stored: &PostGame, say: Say) -> Option<Logged> {
        let present = locked(&self.present);
        let guest = present.get(&client)?;
        let player = guest.listener.player();
        if stored.chat.has(player, say.id) {
            return None;
        }
        let mut throttles = locked(&self.throttles);
        let throttle = throttles.entry(player).or_default();
        if !throttle.pass(Instant::now(), CHAT) {
            guest.send(&ServerMessage::Denied(Denial::TooOften));
            return None;
        }
        let audience = match (player, say.audience) {
            (None, _) => Audience::Spectators,
            (Some(_), Audience::All) => Audience::All,
            (Some(_), _) => Audience::Team,
        };
        let own = stored.seats.iter().find(|seat| Some(seat.player) == player);
        let team = own.filter(|_| audience == Audience::Team).map(|it| it.team);
        let allies = stored.seats.iter().filter(|it| Some(it.team) == team);
        let chat = Chat {
            tick: stored.end.tick,
            player,
            name: guest.name.clone(),
            audience,
            line: say.line,
        };
        Some(Logged {
            line: ChatLine { id: say.id, chat },
            team: allies.map(|ally| (ally.player, u32::MAX)).collect(),
        })
    }

    pub(crate) fn leave(&self, client: ClientId) {
        locked(&self.present).remove(&client);
    }
}
