//! An armed unit's conduct: when it looks for a target, chases, fires and goes back.
//!
//! A fighter sleeps until the first tick on which anything could come of acting. That follows from
//! distances and speeds and not from its id, so of two that meet neither gets the first shot.

use std::hint::black_box;

use phalanx_sim::{Body, Commands, Context, Entity, Fx, Phase, State, System, Tick, Vec2};

use super::shot;
use super::targeting::{Aim, TargetSearch};
use crate::sight::SightCache;
use crate::{Agenda, Rules, Task};

/// The ticks between two checks of a unit that was told not to fight.
const PASSIVE_INTERVAL: u32 = 8;
/// The most ticks that a fighter sleeps while it chases or has no target.
const LONGEST_SLEEP: u32 = 16;
/// The most ticks that a fighter sleeps while it reloads.
const LONGEST_RELOAD: u32 = 32;
/// The fewest ticks that a fighter sleeps while its chase is blocked, as behind a firing line.
const HELD_UP_SLEEP: u32 = 16;
/// The ticks before a unit looks for a better target than one that is out of range or harmless.
/// It is twice that while it is held up.
const LOYALTY: u32 = 15;

/// The state of an armed unit's weapon.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State)]
pub struct Fighter {
    /// What the unit shoots at or chases.
    pub target: Option<Entity>,
    /// The first tick at which the unit can fire.
    pub ready: Tick,
    wake: Tick,
    /// The first tick at which the unit may change its target.
    look: Tick,
    tether: Tether,
    /// Whether the unit is on hold only to shoot. Otherwise those behind would shove it into the enemy.
    braced: bool,
}

/// The point that the leash is tied to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State)]
enum Tether {
    #[default]
    Free,
    /// Where the unit stood guard, and goes back to.
    Post(Vec2),
    /// Where the unit left its march, and the tick from which its patience runs.
    Road(Vec2, Tick),
    /// A chase from a march came to nothing. The unit begins no other until it has killed, or is past
    /// the enemy.
    Spent,
}

/// How far a unit's orders let it fight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stance {
    Passive,
    /// The unit shoots only at what is in range.
    Stand,
    Guard,
    Advance,
    Ordered(Entity),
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

    /// Whether the unit is on hold only to shoot.
    pub(crate) fn is_braced(&self) -> bool {
        self.braced
    }

    pub(crate) fn has_target(&self) -> bool {
        self.target.is_some()
    }

    pub(crate) fn has_left_post(&self) -> bool {
        matches!(self.tether, Tether::Post(_))
    }

    /// Makes the fighter consider an attacker in the next tick.
    pub(super) fn provoke(&mut self, attacker: Entity) {
        self.target = Some(attacker);
        self.wake = Tick(0);
    }

    fn stance(&self, rules: &Rules, body: &Body, agenda: Option<&Agenda>) -> Stance {
        match agenda.map(|agenda| agenda.current) {
            _ if !body.is_active() => Stance::Passive,
            Some(Task::Attack(target)) => Stance::Ordered(target),
            Some(Task::Hold) => Stance::Stand,
            _ if body.is_holding() && !self.braced || !rules.can_move(body) => Stance::Stand,
            Some(Task::AttackMove(_) | Task::Patrol(_)) => Stance::Advance,
            Some(Task::Follow { .. }) if !body.is_marching() => Stance::Stand,
            Some(_) => Stance::Passive,
            None if body.is_marching() && !self.has_left_post() => Stance::Passive,
            None => Stance::Guard,
        }
    }
}

pub(crate) fn system() -> System {
    System::new("fight", Phase::Late, fight)
        .writes::<Fighter>()
        .reads::<Agenda>()
}

fn fight(context: &Context<'_>, commands: &mut Commands<'_>) {
    let rules = Rules::of(context);
    let now = context.tick();
    let agendas = &*context.read::<Agenda>();
    let sight = &SightCache::default();
    commands.for_each_where(
        &mut context.write::<Fighter>(),
        |unit, fighter| {
            if fighter.wake > now {
                return false;
            }
            // Looking for the bodies here, in a short loop, lets the processor fetch several at once.
            let target = fighter.target.and_then(|target| context.body(target));
            black_box(target.is_some());
            context.body(unit).is_some()
        },
        |commands, unit, fighter| {
            let Some(aim) = Aim::new(context, rules, sight, unit) else {
                return fighter.wake = now.after(LONGEST_SLEEP);
            };
            let stance = fighter.stance(rules, aim.body, agendas.get(unit));
            let turn = Turn {
                aim,
                stance,
                now,
                fighter,
                commands,
            };
            let sleep = turn.take();
            fighter.wake = now.after(sleep.max(1));
        },
    );
}

struct Turn<'a, 'b, 'c> {
    aim: Aim<'a>,
    stance: Stance,
    now: Tick,
    fighter: &'b mut Fighter,
    commands: &'b mut Commands<'c>,
}

impl<'a> Turn<'a, '_, '_> {
    /// Returns the ticks to sleep.
    fn take(mut self) -> u32 {
        if self.stance == Stance::Passive {
            self.fighter.disengage();
            return PASSIVE_INTERVAL - self.now.0 % PASSIVE_INTERVAL;
        }
        let found = self.choose();
        self.fighter.target = found.target().map(Body::entity);
        self.brace(matches!(found, TargetSearch::InRange(_)));
        match found {
            TargetSearch::InRange(target) => self.shoot(target),
            TargetSearch::Beyond(target, gap) => self.chase(target, gap),
            TargetSearch::Nothing { nearest } => self.stand_down(nearest),
        }
    }

    fn choose(&mut self) -> TargetSearch<'a> {
        let here = self.aim.body.position();
        let aim = &mut self.aim;
        let fighter = &mut *self.fighter;
        if let Stance::Ordered(target) = self.stance
            && let Some(found) = aim.ordered(target)
        {
            return found;
        }
        let old = fighter.target.map(|target| aim.context.body(target));
        aim.leash = match (self.stance, fighter.tether) {
            (Stance::Guard, Tether::Post(post)) => Some(post),
            (Stance::Advance, Tether::Road(road, _)) if old != Some(None) => Some(road),
            (Stance::Advance, Tether::Spent) if old != Some(None) => None,
            (stance, _) => {
                fighter.tether = Tether::Free;
                matches!(stance, Stance::Guard | Stance::Advance).then_some(here)
            }
        };
        let kept = old.flatten().and_then(|target| aim.weigh(target));
        match kept {
            Some(kept @ TargetSearch::InRange(target)) if aim.is_threat(target) => kept,
            Some(kept) if self.now < fighter.look => kept,
            _ => {
                fighter.look = self.now.after(LOYALTY << u32::from(aim.is_held_up()));
                match aim.search() {
                    nothing @ TargetSearch::Nothing { .. } => kept.unwrap_or(nothing),
                    found => found,
                }
            }
        }
    }

    fn brace(&mut self, shoots: bool) {
        let body = self.aim.body;
        let is_free = self.stance != Stance::Stand && self.aim.rules.can_move(self.aim.body);
        match (is_free, shoots, body.is_holding()) {
            (true, true, false) => self.commands.hold(body.entity()),
            (true, false, true) => self.commands.stop(body.entity()),
            _ => {}
        }
        self.fighter.braced = is_free && shoots;
    }

    fn shoot(&mut self, target: &Body) -> u32 {
        if let Tether::Road(_, since) = &mut self.fighter.tether {
            *since = self.now;
        }
        if self.fighter.ready <= self.now {
            shot::fire(&self.aim, self.commands, target);
            self.fighter.ready = self.now.after(self.aim.arms.cooldown);
        }
        (self.fighter.ready.0 - self.now.0).min(LONGEST_RELOAD)
    }

    fn chase(&mut self, target: &Body, gap: Fx) -> u32 {
        let body = self.aim.body;
        let to = self.aim.approach(target);
        if self.fighter.tether == Tether::Free {
            self.fighter.tether = match self.stance {
                Stance::Guard => Tether::Post(body.position()),
                _ => Tether::Road(body.position(), self.now),
            };
        }
        if self.loses_patience(target) {
            self.fighter.target = None;
            self.fighter.tether = Tether::Spent;
            return 1;
        }
        let aim = &self.aim;
        let destination = aim.context.destination(body.entity());
        let bound_for = destination.filter(|_| body.is_marching());
        if !bound_for.is_some_and(|end| end.is_within(gap / 4 + body.radius(), to)) {
            self.commands.move_to(body.entity(), to);
        }
        let stats = aim.rules.kind(target.kind());
        let ticks = aim.ticks_to_range(gap, stats.map_or(Fx::ZERO, |stats| stats.longest_step));
        let least = if aim.is_held_up() { HELD_UP_SLEEP } else { 1 };
        let ticks = ticks.unwrap_or(PASSIVE_INTERVAL / 2);
        ticks.clamp(least, LONGEST_SLEEP)
    }

    /// Whether a chase from its march has gone on too long, and not for a firing line in its way.
    fn loses_patience(&mut self, target: &Body) -> bool {
        match &mut self.fighter.tether {
            Tether::Road(_, since)
                if self.stance == Stance::Advance
                    && since.after(self.aim.patience()) < self.now =>
            {
                *since = self.now;
                !self.aim.is_behind_firing_line(target)
            }
            _ => false,
        }
    }

    fn stand_down(&mut self, nearest: Option<Fx>) -> u32 {
        let aim = &self.aim;
        let unit = self.aim.body.entity();
        match self.fighter.tether {
            Tether::Post(post) if aim.context.destination(unit) != Some(post) => {
                self.commands.move_to(unit, post)
            }
            Tether::Post(_) if aim.body.has_arrived() => self.fighter.tether = Tether::Free,
            Tether::Road(..) | Tether::Spent if nearest.is_none_or(|gap| gap > aim.arms.aggro) => {
                self.fighter.tether = Tether::Free
            }
            _ => {}
        }
        let ticks = aim.ticks_to_range(nearest.unwrap_or(aim.horizon()), aim.arms.fastest_target);
        let ticks = ticks.unwrap_or(PASSIVE_INTERVAL).min(LONGEST_SLEEP);
        // With nobody near, waking early is harmless, and keeps an army from looking all at once.
        match nearest {
            None => ticks - unit.id() as u32 % (ticks / 2 + 1),
            Some(_) => ticks,
        }
    }
}
