//! A replica's slow work, one piece at a time: loading a world, stepping it, uploading a wrong one.

use std::sync::Arc;
use std::time::Instant;

use phalanx_protocol::limits::{CHUNK_BYTES, state_bytes};
use phalanx_protocol::{ClientMessage, End, PackedState, Start, Transfer, Turn, WrongVerdict};
use phalanx_sim::setup::Setup;
use phalanx_sim::{StateHash, Tick, World};

use super::{KnownSetup, Local, Replica, Standing};
use crate::{ClientError, Event};

/// Hardly any state packs to less for each unit, so a larger one is not even tried.
const LEAST_BYTES_PER_UNIT: usize = 4;

impl Replica {
    /// Does the next piece of work, and tells what came of it. On [`Event::Tick`] and
    /// [`Event::Loaded`] the world is at that tick.
    ///
    /// With `None` there is nothing to do until a message comes or the
    /// [timeout](Self::poll_timeout) is reached.
    ///
    /// # Errors
    ///
    /// If the server's setup, snapshot or result is wrong. The replica cannot go on.
    pub fn advance(&mut self, now: Instant) -> Result<Option<Event>, ClientError> {
        if self.guest.events.is_empty() {
            self.work()?;
        }
        self.report_if_due(now);
        Ok(self.guest.events.pop_front())
    }

    fn work(&mut self) -> Result<(), ClientError> {
        self.send_upload();
        let tick = self.world().map_or(Tick(0), World::tick);
        let receipts = self.ledger.take_due(tick);
        if !receipts.is_empty() {
            self.guest.give_out(receipts);
            return Ok(());
        }
        let is_idle = self.guest.end.is_some() || self.is_holding_back();
        let Some(round) = self.round.as_mut().filter(|_| !is_idle) else {
            return Ok(());
        };
        if let Some(state) = round.cargo.take() {
            let transfer = round.transfer;
            round.is_playing = true;
            self.load(&transfer, PackedState(state))?;
            return if self.guest.events.is_empty() {
                self.work()
            } else {
                Ok(())
            };
        }
        let is_trusted = |copy: &Local| copy.standing == Standing::Trusted;
        if !round.is_playing || !self.copy.as_ref().is_some_and(is_trusted) {
            return Ok(());
        }
        match (round.take_turn_after(tick), round.end.clone()) {
            (Some(turn), _) => self.step(&turn),
            (None, Some(end)) if !self.guest.awaits_forfeits() => self.finish(end),
            (None, _) => Ok(()),
        }
    }

    fn load(&mut self, transfer: &Transfer, state: PackedState) -> Result<(), ClientError> {
        let epoch = self
            .guest
            .welcome
            .as_ref()
            .map_or(0, |welcome| welcome.epoch);
        if let Some(copy) = self.copy.as_mut().filter(|_| transfer.start == Start::Held) {
            copy.epoch = epoch;
        } else {
            let setup = self.unpacked_setup(transfer.setup)?;
            let world = if let Start::Snapshot(_) = transfer.start {
                let bytes = state.unpack(state_bytes(&setup))?;
                World::restore(&self.game, setup, &self.runtime, &bytes)
                    .map_err(ClientError::Snapshot)?
            } else {
                World::new(&self.game, setup, &self.runtime).map_err(ClientError::Setup)?
            };
            self.guest.events.push_back(Event::Loaded(world.tick()));
            self.copy = Some(Local {
                world,
                setup: transfer.setup,
                epoch,
                standing: Standing::Trusted,
            });
        }
        let fits = |world: &World| {
            world.tick() == transfer.tick
                && self
                    .player()
                    .is_none_or(|player| player.0 < world.setup().players)
        };
        if !self.world().is_some_and(fits) {
            return Err(ClientError::violation(
                "its world has another tick, or not this seat",
            ));
        }
        self.hash_tick();
        self.ask_after_loading();
        self.say_ready();
        Ok(())
    }

    fn unpacked_setup(&mut self, id: u64) -> Result<Arc<Setup>, ClientError> {
        let setup = match self.setup.as_ref().filter(|(known, _)| *known == id) {
            Some((_, KnownSetup::Unpacked(setup))) => setup.clone(),
            Some((_, KnownSetup::Packed(setup))) => Arc::new(setup.unpack()?),
            None => return Err(ClientError::violation("it has not sent its setup")),
        };
        self.setup = Some((id, KnownSetup::Unpacked(setup.clone())));
        Ok(setup)
    }

    /// It compares before it steps, so on a mismatch it still has the first wrong state.
    fn step(&mut self, turn: &Turn) -> Result<(), ClientError> {
        let Some(world) = self.world_with_hash(turn.previous_hash) else {
            return Ok(());
        };
        WrongVerdict::check(world, None)?;
        turn.apply(world);
        self.hash_tick();
        self.think();
        self.ask_after_thinking();
        self.guest.events.push_back(Event::Tick(turn.tick));
        Ok(())
    }

    fn finish(&mut self, end: End) -> Result<(), ClientError> {
        let Some(world) = self.world_with_hash(end.hash) else {
            return Ok(());
        };
        WrongVerdict::check(world, end.verdict())?;
        self.guest.finish(end, self.ledger.close());
        Ok(())
    }

    /// The world, unless its hash is another, which is a desync.
    fn world_with_hash(&mut self, expected: StateHash) -> Option<&mut World> {
        if self.world()?.hash() != expected {
            self.note_desync(expected, Standing::Wrong);
            self.round.as_mut()?.report_at_once();
            return None;
        }
        self.copy.as_mut().map(|copy| &mut copy.world)
    }

    pub(super) fn note_desync(&mut self, expected: StateHash, standing: Standing) {
        let Some(copy) = &mut self.copy else {
            return;
        };
        if std::mem::replace(&mut copy.standing, standing) == Standing::Trusted {
            self.desyncs += 1;
            self.guest.events.push_back(Event::Desync {
                tick: copy.world.tick(),
                expected,
                computed: copy.world.hash(),
            });
        }
    }

    fn hash_tick(&mut self) {
        let (Some(Local { world, .. }), Some(round)) = (&mut self.copy, &mut self.round) else {
            return;
        };
        if let Some(Tick(tick)) = self.settings.corrupt.take_if(|at| *at == world.tick()) {
            match world.corrupt() {
                Some(unit) => tracing::warn!(tick, unit = unit.id(), "drill: moved a unit"),
                None => tracing::warn!(tick, "drill: there is no unit to move"),
            }
        }
        round.add_hash(world.hash());
    }

    /// A bot that is catching up would answer what is long past. A stepped match waits for it,
    /// and there its orders must not depend on how fast the turns come.
    fn think(&mut self) {
        let mut orders = Vec::new();
        let last = self.tick_limit();
        let is_awaited = self.step_length().is_some();
        if self.guest.own_seat().is_some_and(|seat| !seat.forfeited)
            && let (Some(bot), Some(Local { world, .. }), Some(round)) =
                (&mut self.bot, &self.copy, &self.round)
            && (is_awaited
                || round.received().0 - world.tick().0 <= u32::from(world.setup().tick_rate))
            && last != Some(world.tick())
            && world.verdict().is_none()
        {
            bot.think(world, &mut orders);
        }
        for bytes in orders {
            if let Err(error) = self.order(bytes) {
                tracing::warn!(%error, "the bot gave an order that cannot be sent");
            }
        }
    }

    pub(super) fn send_upload(&mut self) {
        let (Some((round, limit)), Some(world)) = (self.upload.take(), self.world()) else {
            return;
        };
        let may_fit = world.unit_count() * LEAST_BYTES_PER_UNIT <= limit as usize;
        let state = may_fit.then(|| PackedState::pack(&world.snapshot()).0);
        let state = state
            .filter(|state| state.len() <= limit as usize)
            .unwrap_or_default();
        let count = state.len().div_ceil(CHUNK_BYTES).max(1);
        let mut pieces = state.chunks(CHUNK_BYTES);
        for number in 1..=count {
            let last = number == count;
            let bytes = pieces.next().unwrap_or_default().to_vec();
            self.guest
                .send(ClientMessage::Upload { round, last, bytes });
        }
    }
}
