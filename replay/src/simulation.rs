//! A match at one tick, whether this build simulates it or a rules module does.

mod figure;
mod spectator;

use std::sync::Arc;

use phalanx_protocol::{End, EndReason, Look, PackedSetup, Receipt, Scene, Turn, View};
use phalanx_sim::reflect::SmolStr;
use phalanx_sim::schema::bare_snapshot;
use phalanx_sim::state::Value;
use phalanx_sim::{Divergence, Entity, PlayerId, Runtime, StateHash, Tick, Verdict, World};

use crate::{RulesError, StateSummary};
pub use figure::Figure;
#[cfg(feature = "modules")]
pub(crate) use spectator::Shown;
pub use spectator::Spectator;

/// Items that are made as they are asked for, since a state may have millions.
pub type Items<'a, T> = Box<dyn Iterator<Item = T> + 'a>;

/// All that the tools for replays need of a match at one tick.
///
/// A [`World`] is one. The other kind lives in a [`Module`](crate::Module), and each of its methods
/// can fail with the module.
pub trait Simulation: Send {
    /// Its tick, hash and number of units.
    fn summary(&self) -> StateSummary;

    /// How many steps it has taken.
    fn tick(&self) -> Tick {
        self.summary().tick
    }

    /// The hash of the setup and the whole state.
    fn hash(&self) -> StateHash {
        self.summary().hash
    }

    /// The result, once the game has one, within the protocol's limits.
    fn verdict(&self) -> Option<Verdict>;

    /// Steps by `turn`, which must follow the present tick.
    fn take_turn(&mut self, turn: &Turn) -> Result<(), RulesError>;

    /// Each order's sender and receipt. `turn` must be the last that was taken.
    fn receipts(&self, turn: &Turn) -> Result<Vec<(PlayerId, Receipt)>, RulesError>;

    /// The bytes of its snapshot, without the schema.
    fn state(&self) -> Result<Vec<u8>, RulesError>;

    /// The records of [`World::dump`], and if asked those of [`World::dump_rest`].
    fn records(&self, with_rest: bool) -> Result<Items<'_, Value>, RulesError>;

    /// The records of [`World::dump_entities`].
    fn records_of(&self, entities: &[Entity]) -> Result<Items<'_, Value>, RulesError>;

    /// The last step's events, each with the name of its type.
    fn named_events(&self) -> Result<Items<'_, (SmolStr, Value)>, RulesError>;

    /// The first `most` fields in which a `state` of the same setup differs, even an impossible one.
    fn diff_state(&self, state: &[u8], most: usize) -> Result<Vec<Divergence>, RulesError>;

    /// The first `most` fields in which the `state` of another match under the same rules differs.
    fn diff_match(
        &self,
        setup: &PackedSetup,
        state: &[u8],
        most: usize,
    ) -> Result<Vec<Divergence>, RulesError>;

    /// The ground, the kinds and the orders, as a thin client is told them.
    fn scene(&self) -> Result<Scene, RulesError>;

    /// The number of each player's team.
    fn teams(&self) -> Result<Vec<u16>, RulesError>;

    /// Every body as a picture needs it, in the order of their entities.
    fn figures(&self) -> Result<Items<'_, Figure>, RulesError>;

    /// Keeps the last step's events for the spectator's next view.
    fn note_events(&self, spectator: &mut Spectator) -> Result<(), RulesError>;

    /// What has changed for the spectator since its last view. The view has no number yet.
    fn show(&self, spectator: &mut Spectator, look: Look) -> Result<View, RulesError>;

    /// The world, unless it is in a module.
    fn as_world(&self) -> Option<&World> {
        None
    }

    /// The world to play on with, unless it is in a module.
    fn into_world(self: Box<Self>) -> Option<World> {
        None
    }
}

impl Simulation for World {
    fn summary(&self) -> StateSummary {
        StateSummary::of(self)
    }

    fn verdict(&self) -> Option<Verdict> {
        End::at(self, EndReason::Stopped).verdict().cloned()
    }

    fn take_turn(&mut self, turn: &Turn) -> Result<(), RulesError> {
        turn.apply(self);
        Ok(())
    }

    fn receipts(&self, turn: &Turn) -> Result<Vec<(PlayerId, Receipt)>, RulesError> {
        Ok(turn.receipts(self).collect())
    }

    fn state(&self) -> Result<Vec<u8>, RulesError> {
        let mut bytes = self.snapshot().encode();
        bytes.drain(..bytes.len() - bare_snapshot(&bytes).len());
        Ok(bytes)
    }

    fn records(&self, with_rest: bool) -> Result<Items<'_, Value>, RulesError> {
        let rest = with_rest.then(|| self.dump_rest());
        Ok(Box::new(self.dump().chain(rest.into_iter().flatten())))
    }

    fn records_of(&self, entities: &[Entity]) -> Result<Items<'_, Value>, RulesError> {
        Ok(Box::new(self.dump_entities(entities).into_iter()))
    }

    fn named_events(&self) -> Result<Items<'_, (SmolStr, Value)>, RulesError> {
        Ok(Box::new(self.events()))
    }

    fn diff_state(&self, state: &[u8], most: usize) -> Result<Vec<Divergence>, RulesError> {
        Ok(self.diff_snapshot(state, most)?)
    }

    fn diff_match(
        &self,
        setup: &PackedSetup,
        state: &[u8],
        most: usize,
    ) -> Result<Vec<Divergence>, RulesError> {
        let setup = Arc::new(setup.unpack().map_err(RulesError::unpack)?);
        let other = World::restore(self.game(), setup, &Runtime::default(), state)?;
        Ok(self.diff(&other, most))
    }

    fn scene(&self) -> Result<Scene, RulesError> {
        Ok(Scene::of(self))
    }

    fn teams(&self) -> Result<Vec<u16>, RulesError> {
        Ok(self.game().teams(self.setup()))
    }

    fn figures(&self) -> Result<Items<'_, Figure>, RulesError> {
        Ok(Box::new(Figure::all_of(self)))
    }

    fn note_events(&self, spectator: &mut Spectator) -> Result<(), RulesError> {
        spectator.note_events_of(self);
        Ok(())
    }

    fn show(&self, spectator: &mut Spectator, look: Look) -> Result<View, RulesError> {
        Ok(spectator.view_of(self, look))
    }

    fn as_world(&self) -> Option<&World> {
        Some(self)
    }

    fn into_world(self: Box<Self>) -> Option<World> {
        Some(*self)
    }
}
