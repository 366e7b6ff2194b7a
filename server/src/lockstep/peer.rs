//! One connection that has been let in, and how far its feed has come.

use std::sync::Arc;
use std::time::Duration;

use phalanx_protocol::{
    Mode, Name, PackedSetup, PackedState, Secret, Standing, Start, Token, Transfer,
};
use phalanx_sim::Tick;

use super::views::Viewing;
use super::watchers::Watching;
use crate::throttle::Throttles;

pub(super) struct Peer {
    /// A spectator has none.
    pub(super) seat: Option<usize>,
    pub(super) login: Secret,
    /// What it came in with.
    pub(super) token: Token,
    /// A spectator's. A seat has its own.
    pub(super) name: Name,
    /// Likewise.
    pub(super) throttles: Throttles,
    /// The id of the setup that it has.
    pub(super) setup: Option<u64>,
    /// How many rounds it has had.
    pub(super) rounds: u32,
    pub(super) feed: Feed,
    /// The uptime of its last message.
    pub(super) heard: Duration,
    /// The uptime at which it last made progress, or had none to make.
    pub(super) advanced: Duration,
    /// Whether it has said that it leaves, and only its upload is waited for.
    pub(super) leaving: bool,
    /// Whether it has asked for its seat's token and for the forfeits.
    pub(super) is_subscribed: bool,
    /// What it was last told. Only an interactive client has one.
    pub(super) standing: Option<Standing>,
    /// The seat that it has left to spectate.
    pub(super) former_seat: Option<usize>,
}

pub(super) enum Feed {
    /// A replica needs a snapshot of this tick or a later one.
    Waiting(Tick),
    Streaming(Round),
    Viewing(Box<Viewing>),
    Watching(Watching),
}

pub(super) struct Round {
    pub(super) transfer: Transfer,
    /// What the chunks are cut from, until all are sent.
    pub(super) cargo: Option<Cargo>,
    pub(super) chunk_bytes_sent: u64,
    pub(super) loaded: u64,
    /// The last turn that was sent.
    pub(super) sent: Tick,
    pub(super) received: Tick,
    pub(super) agreed: Option<Tick>,
    /// The fewest ticks that it has been behind since its first hash.
    pub(super) least_behind: u32,
    pub(super) end_sent: bool,
}

pub(super) struct Cargo {
    pub(super) setup: Option<Arc<PackedSetup>>,
    pub(super) state: Option<Arc<PackedState>>,
}

impl Peer {
    pub(super) fn is_player(&self) -> bool {
        self.seat.is_some()
    }

    pub(super) fn mode(&self) -> Mode {
        match self.feed {
            Feed::Waiting(_) | Feed::Streaming(_) => Mode::Replica,
            Feed::Viewing(_) => Mode::Thin,
            Feed::Watching(_) => Mode::Watch,
        }
    }

    /// A watcher is none: it may have a player's token, and hears no chat.
    pub(super) fn is_spectator(&self) -> bool {
        !self.is_player() && self.mode() != Mode::Watch
    }

    /// Whether it is a replica that has yet to report on the world that it is being given.
    pub(super) fn is_loading(&self) -> bool {
        self.mode() == Mode::Replica && self.round().is_none_or(|round| round.agreed.is_none())
    }

    /// Whether it has been sent all of the match.
    pub(super) fn has_end(&self) -> bool {
        match &self.feed {
            Feed::Waiting(_) => false,
            Feed::Streaming(round) => round.end_sent && round.cargo.is_none(),
            Feed::Viewing(viewing) => viewing.end_sent,
            Feed::Watching(watching) => watching.end_sent,
        }
    }

    pub(super) fn viewing(&self) -> Option<&Viewing> {
        match &self.feed {
            Feed::Viewing(viewing) => Some(viewing),
            _ => None,
        }
    }

    pub(super) fn viewing_mut(&mut self) -> Option<&mut Viewing> {
        match &mut self.feed {
            Feed::Viewing(viewing) => Some(viewing),
            _ => None,
        }
    }

    pub(super) fn round(&self) -> Option<&Round> {
        match &self.feed {
            Feed::Streaming(round) => Some(round),
            _ => None,
        }
    }

    pub(super) fn round_mut(&mut self) -> Option<&mut Round> {
        match &mut self.feed {
            Feed::Streaming(round) => Some(round),
            _ => None,
        }
    }
}

impl Round {
    pub(super) fn new(transfer: Transfer, cargo: Cargo) -> Self {
        Self {
            transfer,
            cargo: (transfer.bytes() > 0).then_some(cargo),
            chunk_bytes_sent: 0,
            loaded: 0,
            sent: transfer.tick,
            received: transfer.tick,
            agreed: None,
            least_behind: u32::MAX,
            end_sent: false,
        }
    }

    /// The tick at which the replica stands, as far as is known.
    pub(super) fn position(&self) -> Tick {
        self.agreed.unwrap_or(self.transfer.tick)
    }

    pub(super) fn next_hash(&self) -> Tick {
        self.agreed.map_or(self.transfer.tick, |tick| tick.after(1))
    }

    pub(super) fn is_loading(&self) -> bool {
        self.loaded < self.transfer.bytes()
    }

    /// Whether the replica brought the state of `tick` from an earlier connection.
    pub(super) fn was_held_at(&self, tick: Tick) -> bool {
        self.transfer.start == Start::Held && self.transfer.tick == tick
    }
}

impl Cargo {
    /// The bytes from `offset` to the end of the part that it lies in.
    pub(super) fn at(&self, offset: usize) -> &[u8] {
        let setup = self.setup.as_ref().map_or(&[][..], |setup| &setup.0);
        let state = self.state.as_ref().map_or(&[][..], |state| &state.0);
        match offset.checked_sub(setup.len()) {
            Some(offset) => &state[offset..],
            None => &setup[offset..],
        }
    }
}
