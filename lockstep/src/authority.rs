//! The server's own simulation, whose hashes are the truth, and the turns that led to it.

mod history;

use std::sync::Arc;
use std::time::Duration;

use phalanx_protocol::{Build, Entry, PackedSetup, Rules, Scene, ScenePresentation, Turn};
use phalanx_replay::Header;
use phalanx_sim::{Runtime, StateHash, Tick, World};

pub(crate) use history::{Base, History, Rebuild};

use crate::log::Log;
use crate::orders::EarlierRules;
use crate::output::Outputs;

pub(crate) struct Authority {
    world: World,
    /// The world's runtime, for building it again with other teams.
    runtime: Runtime,
    /// The tick of the lobby.
    pub(crate) first_tick: Tick,
    pub(crate) rules: Rules,
    pub(crate) build: Build,
    /// That of the compiled game alone. A replica is sent any scripts.
    pub(crate) host_build: Build,
    /// The rules that the match had before its upgrades. Thin clients of those may still play.
    pub(crate) earlier_rules: Vec<Arc<EarlierRules>>,
    pub(crate) setup: Arc<PackedSetup>,
    pub(crate) setup_id: u64,
    /// What a thin client needs before its first view.
    scene: Arc<Scene>,
    /// The scene for a client that has not asked for the ground.
    bare_scene: Arc<Scene>,
    history: History,
    /// The newest turn of the history, until it has been simulated.
    sealed: Option<Arc<Turn>>,
}

impl Authority {
    /// `offset` is the journal's length at the tick of `world`.
    pub(crate) fn new(mut world: World, runtime: &Runtime, header: Header, offset: u64) -> Self {
        world.lead();
        let scene = Scene::of(&world);
        let mut bare_scene = scene.clone();
        bare_scene.ground = None;
        bare_scene.presentation = ScenePresentation::default();
        Self {
            runtime: runtime.clone(),
            first_tick: header.start,
            rules: header.rules,
            build: Build::of(world.game()),
            host_build: Build::of(&world.game().host()),
            earlier_rules: Vec::new(),
            setup_id: header.setup.id(),
            setup: Arc::new(header.setup),
            scene: Arc::new(scene),
            bare_scene: Arc::new(bare_scene),
            history: History::new(&world, offset),
            sealed: None,
            world,
        }
    }

    pub(crate) fn world(&self) -> &World {
        &self.world
    }

    pub(crate) fn scene(&self, with_ground: bool) -> Arc<Scene> {
        match with_ground {
            true => self.scene.clone(),
            false => self.bare_scene.clone(),
        }
    }

    pub(crate) fn history(&self) -> &History {
        &self.history
    }

    /// An upgrade that a crash has interrupted is noted twice, and counts once.
    pub(crate) fn remember(&mut self, earlier: EarlierRules) {
        let earlier = Arc::new(earlier);
        if !self.earlier_rules.contains(&earlier) {
            self.earlier_rules.push(earlier);
        }
    }

    pub(crate) fn has_sealed_turn(&self) -> bool {
        self.sealed.is_some()
    }

    /// The hash at `tick`, unless that is forgotten or has not been simulated.
    pub(crate) fn hash(&self, tick: Tick) -> Option<StateHash> {
        if tick == self.world.tick() {
            return Some(self.world.hash());
        }
        let (next, _) = self.history.turn(Tick(tick.0.checked_add(1)?))?;
        Some(next.previous_hash)
    }

    /// Makes the next turn. Clients are sent turns only from the history, and a turn enters that
    /// only here, after its record has been given out. So none is sent before it is stored.
    pub(crate) fn seal(&mut self, entries: Vec<Entry>, log: &mut Log, out: &Outputs) {
        let turn = Turn::after(&self.world, entries);
        let bytes = log.append(out, |writer| writer.turn(&turn));
        self.seal_stored(turn, bytes, log.length());
    }

    /// Takes a turn that the journal has, in a record of so many `bytes` that ends at `offset`.
    pub(crate) fn seal_stored(&mut self, turn: Turn, bytes: usize, offset: u64) {
        assert!(self.sealed.is_none(), "the last turn is not simulated");
        let turn = Arc::new(turn);
        self.history.push(turn.clone(), bytes, offset);
        self.sealed = Some(turn);
    }

    /// Simulates the sealed turn, if there is one, and gives it.
    pub(crate) fn simulate(&mut self) -> Option<Arc<Turn>> {
        let turn = self.sealed.take()?;
        turn.apply(&mut self.world);
        Some(turn)
    }

    /// Adds a base if one is due, and forgets what leads neither to `needed` nor on from `wanted`.
    pub(crate) fn trim_history(&mut self, needed: Tick, wanted: Tick, spectator_delay: Duration) {
        self.history.add_base_if_due(&self.world, spectator_delay);
        self.history.trim(needed, wanted);
    }

    /// Starts the history again at the world's tick, where the journal has this length.
    pub(crate) fn restart_history(&mut self, offset: u64) {
        self.history = History::new(&self.world, offset);
    }

    /// Corrects the journal's length at the history's first tick, once a resumed match has read to it.
    pub(crate) fn correct_first_offset(&mut self, offset: u64) {
        self.history.first_offset = offset;
    }

    /// Builds the world again with other teams, and starts a new journal for it. Says whether the
    /// game accepted the teams.
    pub(crate) fn rebuild_with(&mut self, teams: &[u16], log: &mut Log, out: &Outputs) -> bool {
        let game = self.world.game();
        let rebuild = |setup| {
            let header = Header::new(game, &setup).ok()?;
            let world = World::new(game, Arc::new(setup), &self.runtime).ok()?;
            Some((world, header))
        };
        let Some((world, header)) = game.with_teams(self.world.setup(), teams).and_then(rebuild)
        else {
            return false;
        };
        log.start_over(&header, &world, out);
        self.world = world;
        self.setup_id = header.setup.id();
        self.setup = Arc::new(header.setup);
        true
    }

    /// The match time of so many ticks.
    pub(crate) fn time_of(&self, ticks: u32) -> Duration {
        Duration::from_secs(ticks.into()) / u32::from(self.world.setup().tick_rate)
    }
}
