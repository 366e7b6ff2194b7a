//! The state of an armed unit, and the system that wakes those who are due to act.
//!
//! A fighter sleeps until the first tick on which anything could come of acting. That follows from
//! distances and speeds and not from its id, so of two that meet neither gets the first shot. With no
//! enemy within its horizon it is dormant, and costs nothing until one comes.

use phalanx_sim::{Body, Commands, Context, Entity, Phase, State, System, Tick, Timed, Vec2};
use serde::Deserialize;

use super::conduct::{Duty, Turn};
use super::targeting::{Aim, Battlefield};
use super::volley::{Incoming, Volley};
use crate::sight::SightCache;
use crate::{Agenda, Construction, Health, Projectile, Rules};

/// The `wake` of a dormant fighter.
const NEVER: Tick = Tick(u32::MAX);
/// The ticks between two checks of a fighter that has no body or no weapon.
const UNFIT_SLEEP: u32 = 16;

/// The state of an armed unit's weapon.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State)]
pub struct Fighter {
    /// What the unit shoots at or chases.
    pub target: Option<Entity>,
    /// The first tick at which the unit can fire.
    pub ready: Tick,
    pub(super) wake: Tick,
    /// The first tick at which the unit may change its target, or its way to that.
    pub(super) look: Tick,
    pub(super) tether: Tether,
    /// Whether the unit is on hold only to shoot, or to wait behind those who do. Otherwise those
    /// behind would shove it into the enemy.
    pub(super) braced: bool,
    /// An attack that it has yet to answer.
    #[state(default)]
    pub(super) alarm: Option<Alarm>,
    /// The first tick at which it calls for help again, or heeds a call.
    #[state(default)]
    pub(super) next_call: Tick,
    /// Whether it was hit, and shoots back already.
    #[state(default)]
    pub(super) is_answering: bool,
    #[state(default)]
    pub(super) flanking: Flanking,
    /// The ally that it waits behind.
    #[state(default)]
    pub(super) behind: Option<Entity>,
}

/// What a unit may do of its own accord, while it has no order to fight. One without this component
/// is [`Free`](Self::Free).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State, Deserialize)]
#[non_exhaustive]
pub enum Stance {
    /// The unit chases enemies, answers or flees when it is hit, and helps its friends.
    #[default]
    Free,
    /// The unit shoots at what is in range, and stays where it is.
    Stand,
    /// The unit neither shoots nor moves.
    HoldFire,
}

/// The point that the leash is tied to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State)]
pub(super) enum Tether {
    #[default]
    Free,
    /// Where the unit stood guard, and goes back to.
    Post(Vec2),
    /// Where the unit left its march, and the tick from which its patience runs.
    Road(Vec2, Tick),
    /// A chase from a march came to nothing. The unit begins no other until it has killed, or is past
    /// the enemy.
    Spent,
    /// The post of a guard that is on its way to where a shot came from.
    Sortie(Vec2),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
pub(super) struct Alarm {
    pub attacker: Entity,
    /// Whether the unit was hit itself, and not only called by a friend.
    pub is_own: bool,
}

/// How a unit has tried to get round a firing line since it last fired.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State)]
pub(super) struct Flanking {
    /// The side of its last step: -1 for the left, 1 for the right, or 0 if it stands.
    pub side: i8,
    /// Its steps, and its short waits for room to take one.
    pub tries: u8,
}

impl Timed for Fighter {
    fn due(&self) -> Tick {
        self.wake
    }
}

impl Fighter {
    /// Forgets the target and the post, as a new order requires. The weapon keeps its cooldown.
    pub fn disengage(&mut self) {
        *self = Self {
            ready: self.ready,
            ..Self::default()
        };
    }

    /// Whether an order to move has anything to undo. If not, the fighter may sleep on.
    pub(crate) fn is_engaged(&self) -> bool {
        self.has_target() || self.tether != Tether::Free || self.braced
    }

    /// Whether no enemy is near enough for any order to matter to it.
    pub(crate) fn is_dormant(&self) -> bool {
        self.wake == NEVER
    }

    /// Whether the unit is on hold only for a fight.
    pub(crate) fn is_braced(&self) -> bool {
        self.braced
    }

    pub(crate) fn has_target(&self) -> bool {
        self.target.is_some()
    }

    pub(crate) fn has_left_post(&self) -> bool {
        matches!(self.tether, Tether::Post(_) | Tether::Sortie(_))
    }
}

pub(crate) fn system() -> System {
    System::new("fight", Phase::Late, fight)
        .writes::<Fighter>()
        .reads::<Agenda>()
        .reads::<Stance>()
        .reads::<Health>()
        .reads::<Construction>()
        .reads::<Projectile>()
}

fn fight(context: &Context<'_>, commands: &mut Commands<'_>) {
    let rules = Rules::of(context);
    let now = context.tick();
    let agendas = &*context.read::<Agenda>();
    let stances = &*context.read::<Stance>();
    let fighters = &mut *context.write::<Fighter>();
    let battlefield = &Battlefield {
        context,
        rules,
        sight: SightCache::default(),
        sites: &context.read::<Construction>(),
        stances,
        healths: &context.read::<Health>(),
        incoming: Incoming::of(context),
    };
    if fighters.is_empty() {
        return;
    }
    let horizon_of = |body: &Body| {
        fighters.get(body.entity()).filter(|it| it.is_dormant())?;
        Some(body.radius() + rules.arms(body.kind())?.horizon)
    };
    for body in &commands.near_enemies(context, rules.longest_watch, horizon_of) {
        if let Some(fighter) = fighters.get_mut(body.entity()) {
            fighter.wake = now;
        }
    }
    let volley = Volley::default();
    commands.for_each_due(fighters, now, |commands, unit, fighter| {
        let Some(aim) = Aim::new(battlefield, unit) else {
            return fighter.wake = now.after(UNFIT_SLEEP);
        };
        let agenda = agendas.get(unit);
        let stance = stances.get(unit).copied().unwrap_or_default();
        let turn = Turn {
            duty: Duty::of(&aim, fighter, agenda, stance),
            aim,
            agenda,
            now,
            fighter,
            commands,
            volley: &volley,
        };
        fighter.wake = turn.take().map_or(NEVER, |sleep| now.after(sleep.max(1)));
    });
    volley.fire(context, commands, fighters);
}
