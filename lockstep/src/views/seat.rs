//! What a seat keeps for its thin clients across connections and restarts: its ids and its squads.

use std::sync::Arc;

use phalanx_protocol::limits::SQUAD_SLOTS;
use phalanx_protocol::{Dismissal, Happening, Select};
use phalanx_sim::view::Viewpoint;
use phalanx_sim::{Entity, PlayerId, Tick, World};
use serde::{Deserialize, Serialize};

use super::baseline::Baseline;
use super::batch::Step;
use super::squads::Squads;
use crate::ClientId;
use crate::core::Core;
use crate::log::Note;
use crate::roster::Side;

#[derive(Default)]
pub(crate) struct ThinSeat {
    player: PlayerId,
    /// The seat's sight and ids. It has them whenever a thin client is connected.
    pub(super) viewpoint: Option<Arc<Viewpoint>>,
    pub(crate) squads: Squads,
    /// The ids up to this one are in the session log.
    noted_ids: u32,
    /// The ids up to this one were restored from the session log.
    kept_ids: u32,
    /// The events of the last step, for a client that has lost that view.
    pub(super) step_events: Option<(Tick, Vec<Happening>)>,
}

/// The entities of the ids after `known`. It replaces all that was noted of those ids.
#[derive(Serialize, Deserialize)]
pub(crate) struct IdsNote {
    /// A power cut may take the turns up to this tick, and other units may then be these entities.
    tick: Tick,
    known: u32,
    entities: Vec<Option<Entity>>,
}

impl ThinSeat {
    pub(super) fn new(player: PlayerId) -> Self {
        Self {
            player,
            squads: Squads::new(player),
            ..Self::default()
        }
    }

    pub(crate) fn viewpoint(&self) -> &Viewpoint {
        self.viewpoint.as_ref().expect("its client is thin")
    }

    /// The most units that one order of the seat's thin client can name.
    pub(crate) fn known_units(&self) -> u32 {
        self.viewpoint().ids_given().max(self.squads.largest)
    }

    /// The baseline of a connection that has been shown nothing.
    pub(super) fn first_baseline(&mut self, world: &World) -> Arc<Baseline> {
        let new = || Arc::new(Viewpoint::new(world, Some(self.player)));
        Baseline::new(self.viewpoint.get_or_insert_with(new).clone(), None)
    }

    /// What the seat's next view says of its step, if the match takes steps.
    pub(super) fn step(&self, core: &Core) -> Option<Step> {
        let events = self.step_events.as_ref();
        let kept = events.filter(|(tick, _)| *tick == core.world().tick());
        core.cadence(Side::Players).is_stepping().then(|| Step {
            is_awaited: core.awaits_step_of(self.player),
            events: kept.map(|(_, events)| events.clone()),
        })
    }

    pub(super) fn send_squads(&mut self, core: &Core, client: ClientId) {
        self.note_ids(core);
        core.out.send(client, self.squads.message(self.kept_ids));
    }

    /// Forms a squad, and says whether it did. In the lobby it does not, since there are no ids yet
    /// and the world may be built again.
    pub(super) fn select(&mut self, core: &Core, select: &Select) -> Result<bool, Dismissal> {
        if usize::from(select.slot) >= SQUAD_SLOTS || select.slots.len() > SQUAD_SLOTS {
            let what = format!("a seat has {SQUAD_SLOTS} slots for its squads");
            return Err(Dismissal::violation(what));
        }
        if core.lifecycle.is_in_lobby() {
            return Ok(false);
        }
        let viewpoint = self.viewpoint.as_ref().expect("its client is thin");
        self.squads.select(core, viewpoint, select)
    }

    /// Notes the ids that have been given out since the last such note.
    pub(super) fn note_ids(&mut self, core: &Core) {
        let known = self.noted_ids;
        let entities = self.viewpoint().ids_after(known);
        if !entities.is_empty() {
            self.noted_ids += entities.len() as u32;
            self.note(core, known, entities);
        }
    }

    fn note(&self, core: &Core, known: u32, entities: Vec<Option<Entity>>) {
        let tick = core.world().tick();
        let note = IdsNote {
            tick,
            known,
            entities,
        };
        core.out.note(&Note::Ids(self.player, note));
    }

    /// Takes the seat's ids and squads from the session log of a journal whose last turn is `last`.
    pub(crate) fn restore(&mut self, core: &Core, notes: &[Note], last: Tick) {
        self.squads.restore(notes);
        let mut ids = Vec::new();
        let mut has_lost_ids = false;
        for note in notes {
            if let Note::Ids(player, note) = note
                && *player == self.player
            {
                has_lost_ids = note.tick > last || note.known as usize > ids.len();
                if !has_lost_ids {
                    ids.truncate(note.known as usize);
                    ids.extend(&note.entities);
                }
            }
        }
        self.kept_ids = ids.len() as u32;
        self.noted_ids = self.kept_ids;
        if !ids.is_empty() {
            let viewpoint = Viewpoint::new(core.world(), Some(self.player));
            self.viewpoint = Some(Arc::new(viewpoint.with_ids(ids)));
        }
        // At a later restart the match will have come to their tick again, so cancel them.
        if has_lost_ids {
            self.note(core, self.kept_ids, Vec::new());
        }
    }
}
