//! The scenario's numbers, in the form that the tick uses.

use phalanx_sim::setup::{Domain, Kind, Layers, MovementClass, Setup};
use phalanx_sim::{Body, Commands, Context, Fx, KindId, PlayerId, Players, State};

use crate::fields::{self, Economy, Teams, Victory, Weapon, ZoneSite, Zones};

/// How much farther than it shoots a unit goes for an enemy, unless its weapon says.
const USUAL_AGGRO: Fx = Fx::int(4);
/// How far beyond its aggro a unit looks at least, to learn how long it may sleep.
const LOOKOUT: Fx = Fx::int(4);

/// A team: those of `teams` count from 0, and the players in none follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, State)]
pub struct TeamId(pub u16);

/// All of a scenario's numbers, with the defaults filled in.
#[derive(Debug)]
#[non_exhaustive]
pub struct Rules {
    kinds: Vec<Stats>,
    /// Each player's side, by player.
    sides: Vec<Side>,
    /// The players of each team.
    pub teams: Vec<Vec<PlayerId>>,
    /// What players start with, earn and may own.
    pub economy: Economy,
    /// The capture zones.
    pub zones: Vec<ZoneSite>,
    /// The ways to win, if there are any.
    pub victory: Option<Victory>,
    /// How far from its centre any armed kind looks for enemies.
    pub(crate) longest_watch: Fx,
}

/// A player's team, allies and enemies.
#[derive(Debug)]
#[non_exhaustive]
pub struct Side {
    /// The player's team.
    pub team: TeamId,
    /// The players of that team, this one included.
    pub allies: Players,
    /// All other players. What is neutral is nobody's enemy.
    pub enemies: Players,
    /// The enemies and the neutral owner.
    pub(crate) strangers: Players,
}

/// What all units of one kind share. Times are in ticks.
#[derive(Debug)]
#[non_exhaustive]
pub struct Stats {
    /// Whether the kind walks, flies or stands.
    pub domain: Domain,
    /// The collision layers that the kind is on.
    pub layers: Layers,
    /// The radius of a unit's disc.
    pub radius: Fx,
    /// How far a unit walks in a tick, at its kind's speed on plain ground.
    pub step: Fx,
    /// How far it can walk in a tick, at its top speed on the quickest terrain.
    pub(crate) longest_step: Fx,
    /// The terrains that it can be on.
    pub class: MovementClass,
    /// The health that a unit starts with.
    pub health: u32,
    /// How far a unit sees.
    pub sight: Fx,
    /// The price of one unit.
    pub cost: u32,
    /// How long a unit takes to produce or build; at least 1.
    pub build_time: u32,
    /// What a unit earns each second.
    pub income: u32,
    /// The kinds that a unit makes as a factory.
    pub produces: Vec<KindId>,
    /// The kinds that a unit puts up as a builder.
    pub builds: Vec<KindId>,
    pub(crate) arms: Option<Arms>,
}

/// A weapon, and what follows from it.
#[derive(Debug)]
pub(crate) struct Arms {
    pub weapon: Weapon,
    pub layers: Layers,
    /// The ticks between two shots; at least 1.
    pub cooldown: u32,
    pub aggro: Fx,
    /// The gap up to which a unit looks for enemies. None comes in range from beyond it before a
    /// dormant unit is woken.
    pub horizon: Fx,
    /// How far the projectile flies in a tick.
    pub flight: Option<Fx>,
    /// The longest step of any kind that the weapon can shoot at.
    pub fastest_target: Fx,
}

/// Converts seconds to ticks, rounded to the nearest.
pub fn ticks(seconds: Fx, setup: &Setup) -> u32 {
    ((i64::from(seconds.to_bits().max(0)) * i64::from(setup.tick_rate) + (1 << 15)) >> 16) as u32
}

fn step_of(kind: &Kind, setup: &Setup) -> Fx {
    match kind.domain {
        Domain::Static => Fx::ZERO,
        _ => kind.speed / i32::from(setup.tick_rate),
    }
}

fn class_of(kind: &Kind, setup: &Setup) -> MovementClass {
    setup.map.class_named(&kind.moves).unwrap_or_default()
}

fn longest_step_of(kind: &Kind, setup: &Setup) -> Fx {
    let step = kind.top_speed.unwrap_or(kind.speed) / i32::from(setup.tick_rate);
    match kind.domain {
        Domain::Static => Fx::ZERO,
        Domain::Ground => step * setup.map.best_factor(class_of(kind, setup)),
        _ => step,
    }
}

impl Rules {
    /// The rules of the match being played.
    pub fn of<'a>(context: &Context<'a>) -> &'a Self {
        context.prepared()
    }

    pub(crate) fn new(setup: &Setup) -> Self {
        let stats = |kind| Stats::new(kind, setup);
        let kinds: Vec<Stats> = setup.kinds.iter().map(stats).collect();
        let teams = Teams::complete(setup);
        let players = (0..setup.players).map(PlayerId);
        let side = |player| {
            let team = teams.iter().position(|team| team.contains(&player));
            let team = team.unwrap_or(0);
            let allies: Players = teams[team].iter().copied().collect();
            let is_enemy = |&other: &PlayerId| !allies.contains(other);
            let enemies: Players = players.clone().filter(is_enemy).collect();
            Side {
                team: TeamId(team as u16),
                allies,
                enemies,
                strangers: enemies.with(PlayerId::NEUTRAL),
            }
        };
        let watch = |stats: &Stats| Some(stats.radius + stats.arms.as_ref()?.horizon);
        Self {
            longest_watch: kinds.iter().filter_map(watch).max().unwrap_or_default(),
            sides: players.clone().map(side).collect(),
            economy: setup.fields.get().unwrap_or_default(),
            zones: setup.fields.get::<Zones>().unwrap_or_default().0,
            victory: setup.fields.get(),
            teams,
            kinds,
        }
    }

    /// A kind's numbers. Obstacles and zones have none.
    #[inline]
    pub fn kind(&self, kind: KindId) -> Option<&Stats> {
        self.kinds.get(usize::from(kind.0))
    }

    /// A player's side. The neutral owner has none.
    #[inline]
    pub fn side(&self, player: PlayerId) -> Option<&Side> {
        self.sides.get(usize::from(player.0))
    }

    pub(crate) fn players_of(&self, team: TeamId) -> &[PlayerId] {
        self.teams
            .get(usize::from(team.0))
            .map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub(crate) fn is_enemy(&self, player: PlayerId, other: &Body) -> bool {
        self.side(player)
            .is_some_and(|side| side.enemies.contains(other.player()))
    }

    #[inline]
    pub(crate) fn arms(&self, kind: KindId) -> Option<&Arms> {
        self.kind(kind)?.arms.as_ref()
    }

    /// Whether a unit can take an order to move.
    #[inline]
    pub fn can_move(&self, body: &Body) -> bool {
        body.is_active() && self.moves(body.kind())
    }

    #[inline]
    pub(crate) fn moves(&self, kind: KindId) -> bool {
        self.kind(kind)
            .is_some_and(|stats| stats.domain != Domain::Static)
    }

    #[inline]
    pub(crate) fn flies(&self, body: &Body) -> bool {
        self.kind(body.kind())
            .is_some_and(|stats| stats.domain == Domain::Air)
    }

    /// Whether a unit that was told to attack another still knows where that is, once it is out of
    /// sight. It does if the other is a building that is not hidden.
    pub(crate) fn stays_known(&self, context: &Context<'_>, own: &Body, target: &Body) -> bool {
        !self.moves(target.kind()) && !context.is_hidden_from(own.player(), target.entity())
    }

    /// Whether one unit's weapon is made for another, and that is an enemy in play.
    #[inline]
    pub fn can_attack(&self, own: &Body, other: &Body) -> bool {
        let layers = self.arms(own.kind()).zip(self.kind(other.kind()));
        layers.is_some_and(|(arms, stats)| arms.layers.meets(stats.layers))
            && other.is_active()
            && self.is_enemy(own.player(), other)
    }
}

impl Stats {
    fn new(kind: &Kind, setup: &Setup) -> Self {
        let given = &kind.fields;
        let kind_named = |name: &String| setup.kind_named(name);
        let named = |names: Vec<String>| names.iter().filter_map(kind_named).collect();
        let build_time = given.get::<fields::BuildTime>().unwrap_or_default().0;
        Self {
            domain: kind.domain,
            layers: kind.filter().category,
            radius: kind.radius,
            step: step_of(kind, setup),
            longest_step: longest_step_of(kind, setup),
            class: class_of(kind, setup),
            health: given.get::<fields::MaxHealth>().unwrap_or_default().0,
            sight: given.get::<fields::Sight>().unwrap_or_default().0,
            cost: given.get::<fields::Cost>().unwrap_or_default().0,
            build_time: ticks(build_time, setup).max(1),
            income: given.get::<fields::Income>().unwrap_or_default().0,
            produces: named(given.get::<fields::Produces>().unwrap_or_default().0),
            builds: named(given.get::<fields::Builds>().unwrap_or_default().0),
            arms: given.get().map(|weapon| Arms::new(weapon, kind, setup)),
        }
    }

    /// The kind's weapon, as the scenario gives it.
    pub fn weapon(&self) -> Option<&Weapon> {
        Some(&self.arms.as_ref()?.weapon)
    }
}

impl Arms {
    fn new(weapon: Weapon, kind: &Kind, setup: &Setup) -> Self {
        let layers = weapon.layers();
        let is_target = |kind: &&Kind| kind.filter().category.meets(layers);
        let targets = setup.kinds.iter().filter(is_target);
        let longest_step = targets.map(|kind| longest_step_of(kind, setup)).max();
        let aggro = weapon.aggro.unwrap_or(weapon.range + USUAL_AGGRO);
        let aggro = aggro.max(weapon.range);
        let fastest_target = longest_step.unwrap_or_default();
        let closing =
            (longest_step_of(kind, setup) + fastest_target) * Commands::SWEEP_TICKS as i32;
        Self {
            layers,
            horizon: (aggro + LOOKOUT).max(weapon.range + closing * 2),
            cooldown: ticks(weapon.cooldown, setup).max(1),
            aggro,
            flight: weapon.speed.map(|speed| speed / i32::from(setup.tick_rate)),
            fastest_target,
            weapon,
        }
    }
}
