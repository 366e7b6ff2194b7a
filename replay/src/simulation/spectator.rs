//! What somebody who watches a replay has been shown.

use phalanx_protocol::limits::{VIEW_EVENTS, VIEW_UNITS};
use phalanx_protocol::{Look, View};
use phalanx_sim::view::{Viewer, Viewpoint};
use phalanx_sim::{Entity, PlayerId, World};

/// Somebody who watches one [`Simulation`](super::Simulation) at ticks that never fall.
///
/// [`restart`](Self::restart) it after a seek. Every unit keeps its id for as long as this lasts.
#[derive(Default)]
pub struct Spectator {
    /// The player whose team's sight it has. Without one it sees everything.
    pub(crate) fog: Option<PlayerId>,
    /// The entity of each id, from 1 on.
    pub(crate) ids: Vec<Entity>,
    pub(crate) shown: Shown,
}

/// Where the spectator's last view is remembered.
#[derive(Default)]
pub(crate) enum Shown {
    #[default]
    Nothing,
    Here(Box<Viewer>),
    #[cfg(feature = "modules")]
    InModule,
}

impl Spectator {
    /// Makes the next view a complete one, of any simulation of the match, in the sight of `fog`.
    pub fn restart(&mut self, fog: Option<PlayerId>) {
        self.fog = fog;
        self.shown = Shown::Nothing;
    }

    /// The entity that has this id in its views.
    pub fn entity(&self, id: u32) -> Option<Entity> {
        self.ids.get(id.checked_sub(1)? as usize).copied()
    }

    pub(super) fn note_events_of(&mut self, world: &World) {
        self.viewer(world).note_events(world, VIEW_EVENTS);
    }

    pub(super) fn view_of(&mut self, world: &World, look: Look) -> View {
        let known = self.ids.len() as u32;
        let viewer = self.viewer(world);
        viewer.area = look.area;
        let most = look.most.map_or(VIEW_UNITS, |most| most.min(VIEW_UNITS));
        let mut view = View::of(viewer.changes(world, most as usize));
        view.hash = Some(world.hash());
        let minimap = || viewer.viewpoint.minimap(&world.view());
        view.minimap = look.minimap.then(minimap);
        let new_ids = viewer.viewpoint.ids_after(known);
        self.ids.extend(new_ids.into_iter().flatten());
        view
    }

    fn viewer(&mut self, world: &World) -> &mut Viewer {
        if !matches!(self.shown, Shown::Here(_)) {
            let mut viewer = Viewer::new(world, self.fog);
            let ids = self.ids.iter().copied().map(Some);
            viewer.viewpoint = Viewpoint::new(world, self.fog).with_lasting_ids(ids);
            self.shown = Shown::Here(Box::new(viewer));
        }
        match &mut self.shown {
            Shown::Here(viewer) => viewer,
            _ => unreachable!("it has just been made"),
        }
    }
}
