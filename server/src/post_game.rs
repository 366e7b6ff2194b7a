//! What the players and spectators of a finished match come back for: its result and its chat.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;
use std::{fs, io};

use bytes::Bytes;
use phalanx_lockstep::PostGame;
use phalanx_lockstep::chat_log::{Listener, Logged};
use phalanx_lockstep::limits::CHAT;
use phalanx_lockstep::rate_limiter::RateLimiter;
use phalanx_protocol::{
    Audience, Chat, ChatLine, Denial, Dismissal, End, Forfeit, Hello, Name, Say, SeatView,
    ServerMessage,
};
use phalanx_sim::PlayerId;
use serde::Serialize;

use crate::gateway::{Encoded, Outbox};
use crate::limits::{POST_GAME_CONNECTIONS, REPLAY_VIEWERS_PER_TOKEN};
use crate::{ClientId, disk, locked};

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

fn too_many(limit: usize) -> Dismissal {
    Dismissal::Busy(format!("this link has {limit} such tabs open already"))
}

pub(crate) fn store(post_game: &PostGame, path: &Path) -> io::Result<()> {
    disk::replace(path, &serde_json::to_vec(post_game)?).map(drop)
}

/// A finished match while anybody is connected to it. Its methods may wait for the disk, except
/// for [`watch_replay`](Self::watch_replay).
pub(crate) struct PostGameLobby {
    path: PathBuf,
    stored: Mutex<PostGame>,
    present: Mutex<BTreeMap<ClientId, Participant>>,
    /// An item for each page that shows the replay.
    watching: Mutex<Vec<Listener>>,
    /// The rate limiters of the chat, by player. All spectators share one.
    throttles: Mutex<BTreeMap<Option<PlayerId>, RateLimiter>>,
}

/// A page that is connected to the lobby.
struct Participant {
    listener: Listener,
    name: Name,
    outbox: Outbox,
}

/// Counts one page against its token's limit on replay viewers, until it is dropped.
pub(crate) struct ReplayPermit {
    lobby: Arc<PostGameLobby>,
    listener: Listener,
}

impl Drop for ReplayPermit {
    fn drop(&mut self) {
        let mut watching = locked(&self.lobby.watching);
        if let Some(index) = watching.iter().position(|who| *who == self.listener) {
            watching.swap_remove(index);
        }
    }
}

/// Keeps a page in its lobby, until it is dropped.
pub(crate) struct Presence {
    lobby: Arc<PostGameLobby>,
    client: ClientId,
}

impl Drop for Presence {
    fn drop(&mut self) {
        locked(&self.lobby.present).remove(&self.client);
    }
}

impl Participant {
    /// A full queue is ignored, since a page that reads nothing is soon dropped for its silence.
    fn send(&self, message: &impl Serialize) {
        let payload = serde_json::to_vec(message).expect("every message has a form in JSON");
        self.outbox
            .send(&Encoded::from_parts(&payload, Bytes::new()));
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
    pub(crate) fn authenticate(&self, hello: &Hello) -> Result<Listener, Dismissal> {
        let listener = locked(&self.stored).listener(hello);
        listener.ok_or(Dismissal::NoMatch)
    }

    pub(crate) fn check_capacity(&self, listener: Listener) -> Result<(), Dismissal> {
        let most = match listener {
            Listener::Player { .. } => POST_GAME_CONNECTIONS,
            Listener::Spectator(_) => locked(&self.stored).spectators.into(),
        };
        let present = locked(&self.present);
        let alike = present.values().filter(|other| other.listener == listener);
        match alike.count() < most {
            true => Ok(()),
            false => Err(too_many(most)),
        }
    }

    pub(crate) fn watch_replay(
        self: Arc<Self>,
        listener: Listener,
    ) -> Result<ReplayPermit, Dismissal> {
        let mut watching = locked(&self.watching);
        if watching.iter().filter(|who| **who == listener).count() >= REPLAY_VIEWERS_PER_TOKEN {
            return Err(too_many(REPLAY_VIEWERS_PER_TOKEN));
        }
        watching.push(listener);
        drop(watching);
        let lobby = self;
        Ok(ReplayPermit { lobby, listener })
    }

    /// Sends a page the result and the chat so far.
    pub(crate) fn enter(
        self: Arc<Self>,
        client: ClientId,
        listener: Listener,
        name: Name,
        outbox: Outbox,
        has_replay: bool,
    ) -> Presence {
        let stored = locked(&self.stored);
        let seat = listener.player().map(|player| usize::from(player.0));
        let seat = seat.and_then(|seat| stored.seats.get(seat));
        let participant = Participant {
            listener,
            name: seat.map_or(name, |seat| seat.name.clone()),
            outbox,
        };
        participant.send(&Notice::PostGame {
            player: listener.player(),
            seats: &stored.seats,
            end: &stored.end,
            forfeits: &stored.forfeits,
            tick_rate: stored.tick_rate,
            has_replay,
        });
        participant.send(&ServerMessage::Lines(stored.chat.heard_by(listener)));
        locked(&self.present).insert(client, participant);
        let lobby = self.clone();
        Presence { lobby, client }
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
        for participant in locked(&self.present).values() {
            if participant.listener.hears(&logged) {
                participant.send(&message);
            }
        }
    }

    /// Gives nothing for a repeat, or for a line that comes too soon.
    fn line_of(&self, client: ClientId, stored: &PostGame, say: Say) -> Option<Logged> {
        let present = locked(&self.present);
        let participant = present.get(&client)?;
        let player = participant.listener.player();
        if stored.chat.has(player, say.id) {
            return None;
        }
        let mut throttles = locked(&self.throttles);
        let throttle = throttles.entry(player).or_default();
        if !throttle.pass(Instant::now(), CHAT) {
            participant.send(&ServerMessage::Denied(Denial::TooOften));
            return None;
        }
        let audience = match (player, say.audience) {
            (None, _) => Audience::Spectators,
            (Some(_), Audience::All) => Audience::All,
            (Some(_), _) => Audience::Team,
        };
        let own = stored.seats.iter().find(|seat| Some(seat.player) == player);
        let team = own
            .filter(|_| audience == Audience::Team)
            .map(|own| own.team);
        let allies = stored.seats.iter().filter(|seat| Some(seat.team) == team);
        let chat = Chat {
            tick: stored.end.tick,
            player,
            name: participant.name.clone(),
            audience,
            line: say.line,
        };
        Some(Logged {
            line: ChatLine { id: say.id, chat },
            team: allies.map(|ally| (ally.player, u32::MAX)).collect(),
        })
    }
}
