//! A replica's slow work, one piece at a time: loading a world, stepping it, uploading a wrong one.

use std::sync::Arc;

use phalanx_protocol::limits::{CHUNK_BYTES, state_bytes};
use phalanx_protocol::{ClientMessage, End, PackedState, Start, Transfer, Turn, WrongVerdict};
use phalanx_sim::setup::Setup;
use phalanx_sim::{StateHash, Tick, World};

use super::{LocalWorld, Replica, SyncState};
use crate::{ClientError, Event};

/// Hardly any state packs to less for each unit, so a larger one is not even tried.
const LEAST_BYTES_PER_UNIT: usize = 4;

fn unshared(world: &mut Arc<World>) -> &mut World {
    Arc::get_mut(world).expect("a source lets go of the world before it gives a turn")
}

impl Replica {
    pub(super) fn work(&mut self) -> Result<(), ClientError> {
        self.send_upload();
        let tick = self.world().map_or(Tick(0), World::tick);
        let receipts = self.state.orders.take_due(tick);
        if self.state.emit_receipts(receipts) || self.state.end.is_some() || self.is_holding_back()
        {
            return Ok(());
        }
        if self.load_if_complete()? {
            // A world that was kept from the last connection brings no event, so there is more to do.
            return match self.state.events.is_empty() {
                true => self.work(),
                false => Ok(()),
            };
        }
        let can_step = self.can_step();
        let Some(round) = self.round.as_mut().filter(|_| can_step) else {
            return Ok(());
        };
        match (round.take_turn_after(tick), round.end.clone()) {
            (Some(turn), _) => self.step(&turn),
            (None, Some(end)) if !self.state.awaits_forfeits() => self.finish(end),
            (None, _) => Ok(()),
        }
    }

    /// Loads the round's world if all of it has come, and returns whether it did.
    fn load_if_complete(&mut self) -> Result<bool, ClientError> {
        let Some(round) = &mut self.round else {
            return Ok(false);
        };
        let Some(state) = round.packed_state.take() else {
            return Ok(false);
        };
        let transfer = round.transfer;
        round.is_playing = true;
        self.load(&transfer, PackedState(state))?;
        Ok(true)
    }

    fn load(&mut self, transfer: &Transfer, state: PackedState) -> Result<(), ClientError> {
        let welcome = self.state.welcome.as_ref();
        let epoch = welcome.map_or(0, |welcome| welcome.epoch);
        if let (Some(local), Start::Held) = (&mut self.local, transfer.start) {
            local.epoch = epoch;
            self.state.release_orders(true);
        } else {
            let world = match self.provided.take() {
                Some(world) => world,
                None => Arc::new(self.build_world(transfer, state)?),
            };
            let has_same_scripts = self
                .world()
                .is_some_and(|old| old.game().has_scripts_of(world.game()));
            if let Some(player) = self
                .player()
                .filter(|_| self.bot.is_none() || !has_same_scripts)
            {
                self.bot = self.settings.make_bot(world.game(), player)?;
            }
            self.state.release_orders(has_same_scripts);
            self.state.events.push_back(Event::Loaded(world.tick()));
            self.local = Some(LocalWorld {
                world,
                setup: transfer.setup,
                epoch,
                sync: SyncState::InSync,
            });
        }
        let has_seat = |world: &World| self.player().is_none_or(|it| it.0 < world.setup().players);
        let fits = |world: &World| world.tick() == transfer.tick && has_seat(world);
        if !self.world().is_some_and(fits) {
            return Err(ClientError::violation(
                "its world has another tick, or not this seat",
            ));
        }
        self.hash_tick();
        // The server may not have got what an earlier connection asked for.
        if self.asked.take() == Some(transfer.tick) || self.settings.auto_step {
            self.ask_step();
        }
        self.send_ready();
        Ok(())
    }

    fn build_world(
        &mut self,
        transfer: &Transfer,
        state: PackedState,
    ) -> Result<World, ClientError> {
        let setup = self.unpacked_setup(transfer.setup)?;
        if let Start::Snapshot(_) = transfer.start {
            let bytes = state.unpack(state_bytes(&setup))?;
            World::restore(&self.game, setup, &self.runtime, &bytes).map_err(ClientError::Snapshot)
        } else {
            World::new(&self.game, setup, &self.runtime).map_err(ClientError::Setup)
        }
    }

    fn unpacked_setup(&mut self, id: u64) -> Result<Arc<Setup>, ClientError> {
        match (self.packed_setup.take(), &self.local) {
            (Some((known, packed)), _) if known == id => Ok(Arc::new(packed.unpack()?)),
            (None, Some(local)) if local.setup == id => Ok(local.world.setup().clone()),
            _ => Err(ClientError::violation("it has not sent its setup")),
        }
    }

    /// The hashes are compared before the step, so on a mismatch the replica still has the first wrong state.
    fn step(&mut self, turn: &Turn) -> Result<(), ClientError> {
        let Some(world) = self.world_with_hash(turn.previous_hash) else {
            return Ok(());
        };
        WrongVerdict::check(world, None)?;
        turn.apply(unshared(world));
        self.hash_tick();
        self.think();
        if self.settings.auto_step {
            self.ask_step();
        }
        self.state.events.push_back(Event::Tick(turn.tick));
        Ok(())
    }

    fn finish(&mut self, end: End) -> Result<(), ClientError> {
        let Some(world) = self.world_with_hash(end.hash) else {
            return Ok(());
        };
        WrongVerdict::check(world, end.verdict())?;
        self.state.finish(end);
        Ok(())
    }

    /// The world, unless its hash is another, which is a desync.
    fn world_with_hash(&mut self, expected: StateHash) -> Option<&mut Arc<World>> {
        if self.world()?.hash() != expected {
            self.record_desync(expected, SyncState::Mismatch);
            self.round.as_mut()?.report_at_once();
            return None;
        }
        self.local.as_mut().map(|local| &mut local.world)
    }

    pub(super) fn record_desync(&mut self, expected: StateHash, sync: SyncState) {
        let Some(local) = &mut self.local else {
            return;
        };
        if std::mem::replace(&mut local.sync, sync) == SyncState::InSync {
            self.desyncs += 1;
            self.state.events.push_back(Event::Desync {
                tick: local.world.tick(),
                expected,
                computed: local.world.hash(),
            });
        }
    }

    /// Adds the world's hash to the next report, after the drill if that is due.
    fn hash_tick(&mut self) {
        let (Some(LocalWorld { world, .. }), Some(round)) = (&mut self.local, &mut self.round)
        else {
            return;
        };
        if let Some(Tick(tick)) = self.settings.corrupt.take_if(|at| *at == world.tick()) {
            match unshared(world).corrupt() {
                Some(unit) => tracing::warn!(tick, unit = unit.id(), "drill: moved a unit"),
                None => tracing::warn!(tick, "drill: there is no unit to move"),
            }
        }
        round.add_hash(world.hash());
    }

    /// Runs the bot, unless it is catching up and would answer what is long past. A stepped match waits
    /// for it, and there its orders must not depend on how fast the turns come.
    fn think(&mut self) {
        let mut orders = Vec::new();
        let last = self.tick_limit();
        let is_awaited = self.step_length().is_some();
        if self.state.own_seat().is_some_and(|seat| !seat.forfeited)
            && let (Some(bot), Some(LocalWorld { world, .. }), Some(round)) =
                (&mut self.bot, &self.local, &self.round)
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

    /// Sends the wrong state that the server has asked for, or an empty one if it is too large.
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
            self.state
                .send(ClientMessage::Upload { round, last, bytes });
        }
    }
}
