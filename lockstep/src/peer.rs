//! One connection that has been let in, and how far its feed has come.

use std::sync::Arc;
use std::time::Duration;

use phalanx_protocol::{
    Mode, Name, PackedSetup, PackedState, Secret, Standing, Start, Token, Transfer,
};
use phalanx_sim::Tick;

use crate::throttle::Throttles;
use crate::views::Viewing;
use crate::watchers::Watching;

pub(crate) struct Peer {
    /// A spectator has none.
    pub(crate) seat: Option<usize>,
    pub(crate) login: Secret,
    /// What it came in with.
    pub(crate) token: Token,
    /// A spectator's. A seat has its own.
    pub(crate) name: Name,
    /// Likewise.
    pub(crate) throttles: Throttles,
    /// The id of the setup that it has.
    pub(crate) setup: Option<u64>,
    /// How many rounds it has had.
    pub(crate) rounds: u32,
    pub(crate) feed: Feed,
    /// The uptime of its last message.
    pub(crate) heard: Duration,
    /// The uptime at which it last made progress, or had none to make.
    pub(crate) advanced: Duration,
    /// Whether it has said that it leaves, and only its upload is waited for.
    pub(crate) leaving: bool,
    /// Whether it has asked for its seat's token and for the forfeits.
    pub(crate) is_subscribed: bool,
    /// What it was last told. Only an interactive client has one.
    pub(crate) standing: Option<Standing>,
    /// The seat that it has left to spectate.
    pub(crate) former_seat: Option<usize>,
}

pub(crate) enum Feed {
    /// A replica needs a snapshot of this tick or a later one.
    Waiting(Tick),
    Streaming(Round),
    Viewing(Box<Viewing>),
    Watching(Watching),
}

pub(crate) struct Round {
    pub(crate) transfer: Transfer,
    /// What the chunks are cut from, until all are sent.
    pub(crate) cargo: Option<Cargo>,
    pub(crate) chunk_bytes_sent: u64,
    pub(crate) loaded: u64,
    /// The last turn that was sent.
    pub(crate) sent: Tick,
    pub(crate) received: Tick,
    pub(crate) agreed: Option<Tick>,
    /// The fewest ticks that it has been behind since its first hash.
    pub(crate) least_behind: u32,
    pub(crate) end_sent: bool,
}

pub(crate) struct Cargo {
    pub(crate) setup: Option<Arc<PackedSetup>>,
    pub(crate) state: Option<Arc<PackedState>>,
}

impl Peer {
    pub(crate) fn is_player(&self) -> bool {
        self.seat.is_some()
    }

    pub(crate) fn mode(&self) -> Mode {
        match self.feed {
            Feed::Waiting(_) | Feed::Streaming(_) => Mode::Replica,
            Feed::Viewing(_) => Mode::Thin,
            Feed::Watching(_) => Mode::Watch,
        }
    }

    /// A watcher is none: it may have a player's token, and hears no chat.
    pub(crate) fn is_spectator(&self) -> bool {
        !self.is_player() && self.mode() != Mode::Watch
    }

    /// Whether it is a replica that has yet to report on the world that it is being given.
    pub(crate) fn is_loading(&self) -> bool {
        self.mode() == Mode::Replica && self.round().is_none_or(|round| round.agreed.is_none())
    }

    /// Whether it has been sent all of the match.
    pub(crate) fn has_end(&self) -> bool {
        match &self.feed {
            Feed::Waiting(_) => false,
            Feed::Streaming(round) => round.end_sent && round.cargo.is_none(),
            Feed::Viewing(viewing) => viewing.end_sent,
            Feed::Watching(watching) => watching.end_sent,
        }
    }

    pub(crate) fn viewing(&self) -> Option<&Viewing> {
        match &self.feed {
            Feed::Viewing(viewing) => Some(viewing),
            _ => None,
        }
    }

    pub(crate) fn viewing_mut(&mut self) -> Option<&mut Viewing> {
        match &mut self.feed {
            Feed::Viewing(viewing) => Some(viewing),
            _ => None,
        }
    }

    pub(crate) fn round(&self) -> Option<&Round> {
        match &self.feed {
            Feed::Streaming(round) => Some(round),
            _ => None,
        }
    }

    pub(crate) fn round_mut(&mut self) -> Option<&mut Round> {
        match &mut self.feed {
            Feed::Streaming(round) => Some(round),
            _ => None,
        }
    }
}

impl Round {
    pub(crate) fn new(transfer: Transfer, cargo: Cargo) -> Self {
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
    pub(crate) fn position(&self) -> Tick {
        self.agreed.unwrap_or(self.transfer.tick)
    }

    pub(crate) fn next_hash(&self) -> Tick {
        self.agreed.map_or(self.transfer.tick, |tick| tick.after(1))
    }

    pub(crate) fn is_loading(&self) -> bool {
        self.loaded < self.transfer.bytes()
    }

    /// Whether the replica brought the state of `tick` from an earlier connection.
    pub(crate) fn was_held_at(&self, tick: Tick) -> bool {
        self.transfer.start == Start::Held && self.transfer.tick == tick
    }
}

impl Cargo {
    /// The bytes from `offset` to the end of the part that it lies in.
    pub(crate) fn at(&self, offset: usize) -> &[u8] {
        let setup = self.setup.as_ref().map_or(&[][..], |setup| &setup.0);
        let state = self.state.as_ref().map_or(&[][..], |state| &state.0);
        match offset.checked_sub(setup.len()) {
            Some(offset) => &state[offset..],
            None => &setup[offset..],
        }
    }
}
