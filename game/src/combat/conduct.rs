//! An armed unit's conduct: when it looks for a target, chases, fires, answers an attack and goes back.

use phalanx_sim::{Body, Commands, Entity, Fx, Tick, Vec2};

use super::alarm::refuge;
use super::approach::Approach;
use super::fighter::{Alarm, Fighter, Flanking, Stance, Tether};
use super::targeting::{Aim, TargetSearch, Threat};
use super::volley::Volley;
use crate::{Agenda, Task};

/// The ticks between two checks of a unit that has an enemy near, and can do nothing about it.
const PASSIVE_INTERVAL: u32 = 8;
/// A unit that may not fight looks for enemies in one of so many checks.
const PASSIVE_LOOKS: u32 = 16;
/// The most ticks that a fighter sleeps while it chases or has no target, before any stagger.
pub(crate) const LONGEST_SLEEP: u32 = 16;
/// The most ticks that a fighter sleeps while it reloads.
const LONGEST_RELOAD: u32 = 32;
/// The ticks between two checks of a target that it can't shoot at for now.
const GLANCE: u32 = 4;
/// A unit that waits behind one that still stands looks for room only each time that it has slept so often.
const QUEUE_LOOKS: u32 = 6;
/// The same for one that waits beside another, for room to walk along a firing line.
const PAUSE_LOOKS: u32 = 4;
/// One shot in so many has the rear close up. That holds for [`Commands::PRESSING_TICKS`].
const SHOTS_A_CALL: u32 = 4;

/// How far a unit's orders and its stance let it fight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Duty {
    Passive,
    /// The unit shoots only at what is in range.
    Stand,
    Guard,
    Advance,
    /// The unit advances, and attacks this building while it has no armed enemy to fight.
    Breach(Entity),
    Ordered(Entity),
}

impl Duty {
    pub fn of(aim: &Aim<'_>, fighter: &Fighter, agenda: Option<&Agenda>, stance: Stance) -> Self {
        let body = aim.body;
        let is_fixed = body.is_holding() && !fighter.braced || !aim.rules.can_move(body);
        let standing = match stance {
            Stance::HoldFire => Self::Passive,
            _ => Self::Stand,
        };
        match agenda.map(|agenda| agenda.current) {
            _ if !body.is_active() => Self::Passive,
            Some(Task::Attack(target)) => Self::Ordered(target),
            Some(Task::Hold) => standing,
            _ if is_fixed => standing,
            Some(Task::AttackMove(_) | Task::Patrol(_)) => Self::Advance,
            Some(Task::Breach(building)) => Self::Breach(building),
            Some(Task::Follow { .. }) if !body.is_marching() => standing,
            Some(_) => Self::Passive,
            None if body.is_marching() && !fighter.has_left_post() => Self::Passive,
            None if stance == Stance::Free => Self::Guard,
            None => standing,
        }
    }

    fn advances(self) -> bool {
        matches!(self, Self::Advance | Self::Breach(_))
    }

    /// Whether the unit was told to attack this very target.
    fn names(self, target: &Body) -> bool {
        matches!(self, Self::Ordered(named) | Self::Breach(named) if named == target.entity())
    }
}

/// What one fighter does in one tick.
pub(super) struct Turn<'a, 'b, 'c> {
    pub aim: Aim<'a>,
    pub duty: Duty,
    pub agenda: Option<&'a Agenda>,
    pub now: Tick,
    pub fighter: &'b mut Fighter,
    pub commands: &'b mut Commands<'c>,
    pub volley: &'a Volley,
}

impl<'a> Turn<'a, '_, '_> {
    /// Returns the ticks to sleep, or `None` to be dormant.
    pub fn take(mut self) -> Option<u32> {
        if self.duty == Duty::Passive {
            return self.stand_by();
        }
        let alarm = self.fighter.alarm.take();
        let is_queueing = self.is_queueing();
        if is_queueing && alarm.is_none() && self.is_target_standing() {
            return Some(LONGEST_SLEEP);
        }
        let behind = self.fighter.behind.take();
        if behind.is_some() && !is_queueing {
            self.fighter.look = self.now;
        }
        let found = self.choose(alarm);
        let target = found.target().map(Body::entity);
        if target != self.fighter.target {
            self.fighter.target = target;
            self.fighter.is_answering = false;
            if !is_queueing {
                self.fighter.look = self.now;
            }
        }
        self.fighter.is_answering |= alarm.is_some() && self.aim.is_firing_on_us(found);
        match found {
            TargetSearch::InRange(target) => Some(self.shoot(target)),
            TargetSearch::Beyond(..) if is_queueing => {
                self.fighter.behind = behind;
                Some(LONGEST_SLEEP)
            }
            TargetSearch::Beyond(target, gap) => Some(self.chase(target, gap)),
            TargetSearch::Nothing { nearest } => self.stand_down(nearest, alarm),
        }
    }

    /// The turn of a unit that may not fight. It seldom looks for enemies, and only to become dormant.
    fn stand_by(&mut self) -> Option<u32> {
        self.unbrace();
        self.fighter.disengage();
        let turn = (self.now.0 / PASSIVE_INTERVAL).wrapping_add(self.aim.body.entity().id() as u32);
        let is_alone = turn.is_multiple_of(PASSIVE_LOOKS) && self.aim.nearest_enemy().is_none();
        (!is_alone).then_some(PASSIVE_INTERVAL - self.now.0 % PASSIVE_INTERVAL)
    }

    /// Whether the unit waits behind one that still stands, and is not due to look for room.
    fn is_queueing(&self) -> bool {
        let stands = |ally| self.aim.context.body(ally).is_some_and(Body::is_holding);
        self.now < self.fighter.look && self.fighter.behind.is_some_and(stands)
    }

    fn is_target_standing(&self) -> bool {
        let target = self.fighter.target.and_then(|it| self.aim.context.body(it));
        target.is_some_and(|it| it.is_holding() || !self.aim.rules.can_move(it))
    }

    fn choose(&mut self, alarm: Option<Alarm>) -> TargetSearch<'a> {
        if let Duty::Ordered(target) = self.duty
            && let Some(found) = self.aim.ordered(target)
        {
            return found;
        }
        let old = self.fighter.target.map(|it| self.aim.context.body(it));
        self.aim.leash = self.leash(old.is_some_and(|it| it.is_none()));
        let attacker = alarm.and_then(|alarm| self.aim.context.body(alarm.attacker));
        let mut found = self.keep_or_search(old.flatten());
        if let Some(attacker) = attacker.filter(|_| !self.aim.is_firing_on_us(found)) {
            found = match self.aim.weigh(attacker) {
                Some(answer @ TargetSearch::InRange(_)) => answer,
                Some(answer) => self.aim.worse_of(found, answer),
                None => found,
            };
        }
        if let Duty::Breach(building) = self.duty
            && self.aim.threat_in(found) <= Some(Threat::Harmless)
            && let Some(found) = self.aim.ordered(building)
        {
            self.fighter.tether = Tether::Free;
            return found;
        }
        found
    }

    /// The point that the leash is tied to, unless the unit may not chase. A kill frees a unit that
    /// advances from its old one.
    fn leash(&mut self, has_killed: bool) -> Option<Vec2> {
        let keeps = self.duty.advances() && !has_killed;
        match self.fighter.tether {
            Tether::Post(post) | Tether::Sortie(post) if self.duty == Duty::Guard => Some(post),
            Tether::Road(road, _) if keeps => Some(road),
            Tether::Spent if keeps => None,
            _ => {
                self.fighter.tether = Tether::Free;
                let may_chase = self.duty == Duty::Guard || self.duty.advances();
                may_chase.then_some(self.aim.body.position())
            }
        }
    }

    fn keep_or_search(&self, old: Option<&'a Body>) -> TargetSearch<'a> {
        let aim = &self.aim;
        match old.and_then(|target| aim.weigh(target)) {
            Some(kept @ TargetSearch::InRange(target))
                if aim.threat_of(target) == Threat::Dangerous =>
            {
                kept
            }
            Some(kept) if self.now < self.fighter.look => kept,
            Some(TargetSearch::Beyond(target, gap))
                if aim.threat_of(target) == Threat::Dangerous =>
            {
                aim.nearer_than(target, gap)
            }
            Some(kept) => aim.worse_of(aim.search(self.duty.advances()), kept),
            None => aim.search(self.duty.advances()),
        }
    }

    /// Has the unit stand firm, unless it does so anyway, or follows another.
    fn brace(&mut self) {
        let body = self.aim.body;
        let is_idle = self.agenda.is_none() && (self.fighter.braced || !body.is_holding());
        if self.aim.rules.can_move(body) && (self.duty != Duty::Stand || is_idle) {
            self.fighter.braced = true;
            if !body.is_holding() {
                self.commands.hold(body.entity());
            }
        } else {
            self.unbrace();
        }
        if let Tether::Road(_, since) = &mut self.fighter.tether {
            *since = self.now;
        }
    }

    fn unbrace(&mut self) {
        let is_told_to_hold = self.agenda.is_some_and(|it| it.current == Task::Hold);
        if std::mem::take(&mut self.fighter.braced)
            && self.aim.body.is_holding()
            && !is_told_to_hold
        {
            self.commands.stop(self.aim.body.entity());
        }
    }

    fn march_to(&mut self, to: Vec2) {
        self.fighter.braced = false;
        self.commands.move_to(self.aim.body.entity(), to);
    }

    fn shoot(&mut self, target: &Body) -> u32 {
        let makes_room = self.duty != Duty::Stand && self.aim.makes_room(target);
        if !makes_room {
            self.brace();
        }
        self.fighter.flanking = Flanking::default();
        if self.fighter.look <= self.now {
            self.fighter.look = self.now.after(LONGEST_SLEEP);
        }
        if self.fighter.ready <= self.now {
            if self.aim.is_doomed(target) {
                return GLANCE;
            }
            self.volley.add(&self.aim, target);
            self.call_up_rear();
            self.fighter.ready = self.now.after(self.aim.arms.cooldown);
        }
        let reload = self.fighter.ready.0 - self.now.0;
        if makes_room {
            return reload.min(GLANCE);
        }
        // It sets out after a target that gets away, so as to be there when it has reloaded.
        let is_left_behind = self.fighter.braced && self.aim.gets_away(target, reload);
        (reload >> u32::from(is_left_behind)).min(LONGEST_RELOAD)
    }

    /// Has the rest of an attack-move close up behind the fight. It would otherwise take the firing
    /// line for an obstacle, and wander from one crossing to the next.
    fn call_up_rear(&mut self) {
        let body = self.aim.body;
        let context = self.aim.context;
        let has_turn = || context.random(body.entity(), "call").below(SHOTS_A_CALL) == 0;
        let march = self.agenda.filter(|_| self.duty == Duty::Advance);
        if let Some(to) = march.and_then(|agenda| agenda.current.place())
            && has_turn()
        {
            self.commands.press_on(body.entity(), to);
        }
    }

    fn chase(&mut self, target: &Body, gap: Fx) -> u32 {
        let body = self.aim.body;
        let is_named = self.duty.names(target);
        self.fighter.tether = match self.fighter.tether {
            Tether::Free if self.duty == Duty::Guard => Tether::Post(body.position()),
            Tether::Free if !is_named => Tether::Road(body.position(), self.now),
            Tether::Sortie(post) => Tether::Post(post),
            tether => tether,
        };
        if self.now < self.fighter.look && body.is_marching() {
            let ticks = self.aim.ticks_to_range(target, gap).unwrap_or(GLANCE);
            return ticks.min(self.fighter.look.0 - self.now.0);
        }
        if self.loses_patience(target) {
            self.fighter.target = None;
            self.fighter.tether = Tether::Spent;
            return 1;
        }
        let approach = self
            .aim
            .approach(target, gap, self.fighter.flanking, is_named);
        let (sleep, look) = self.set_out(approach, target, gap);
        self.fighter.look = self.now.after(look);
        sleep.min(look)
    }

    /// Returns the ticks until the target may be in range, and those for which the way holds.
    fn set_out(&mut self, approach: Approach, target: &Body, gap: Fx) -> (u32, u32) {
        let body = self.aim.body;
        let until_range = self.aim.ticks_to_range(target, gap).unwrap_or(GLANCE);
        match approach {
            Approach::ByPath(to) => {
                let destination = self.aim.context.destination(body.entity());
                let bound_for = destination.filter(|_| body.is_marching());
                if !bound_for.is_some_and(|end| end.is_within(gap / 4 + body.radius(), to)) {
                    self.march_to(to);
                }
                (until_range, self.staggered(LONGEST_SLEEP))
            }
            Approach::Straight { to, walk } => {
                self.march_to(to);
                let ticks = self.aim.ticks_to_meet(target, walk);
                (ticks, (2 * ticks + 2 * GLANCE).min(LONGEST_SLEEP))
            }
            Approach::Sidestep { to, side } => {
                self.march_to(to);
                self.count_try(side);
                let ticks = self.aim.ticks_to_walk(body.position().distance(to));
                let ticks = ticks.clamp(GLANCE, 2 * LONGEST_SLEEP);
                (ticks, ticks)
            }
            Approach::Onward => (until_range, self.staggered(LONGEST_SLEEP)),
            Approach::Pause(None) => {
                self.brace();
                self.count_try(0);
                let ticks = self.staggered(PASSIVE_INTERVAL);
                (ticks, ticks)
            }
            Approach::Pause(beside) => {
                self.brace();
                self.count_try(0);
                self.fighter.behind = beside;
                let ticks = self.staggered(LONGEST_SLEEP);
                (ticks, ticks * PAUSE_LOOKS)
            }
            Approach::Wait(behind) => {
                self.brace();
                self.fighter.flanking.side = 0;
                self.fighter.behind = behind;
                let ticks = self.staggered(LONGEST_SLEEP);
                (ticks, behind.map_or(ticks, |_| ticks * QUEUE_LOOKS))
            }
            Approach::Hopeless => {
                self.give_up(target);
                (PASSIVE_INTERVAL, PASSIVE_INTERVAL)
            }
        }
    }

    fn count_try(&mut self, side: i8) {
        let tries = self.fighter.flanking.tries.saturating_add(1);
        self.fighter.flanking = Flanking { side, tries };
        // The leash is not to pull a unit out of a fight whose flank it walks along.
        if let Tether::Road(..) = self.fighter.tether {
            self.fighter.tether = Tether::Road(self.aim.body.position(), self.now);
        }
    }

    /// From so many ticks to half as many again, so that an army's units don't all look at once.
    fn staggered(&self, ticks: u32) -> u32 {
        ticks
            + self
                .aim
                .context
                .random(self.aim.body.entity(), "wait")
                .below(ticks / 2)
    }

    /// Drops a target that the unit can't get at, and an order to attack it.
    fn give_up(&mut self, target: &Body) {
        let unit = self.aim.body.entity();
        self.fighter.target = None;
        if let Some(agenda) = self.agenda.filter(|_| self.duty.names(target)) {
            self.fighter.braced = false;
            self.commands.stop(unit);
            agenda.skip(self.commands, unit);
        }
    }

    /// Whether a chase from its march has gone on too long, and not for a firing line in its way.
    fn loses_patience(&mut self, target: &Body) -> bool {
        match &mut self.fighter.tether {
            Tether::Road(_, since) if since.after(self.aim.patience()) < self.now => {
                *since = self.now;
                !self.aim.is_under_fire(target)
            }
            _ => false,
        }
    }

    fn stand_down(&mut self, nearest: Option<Fx>, alarm: Option<Alarm>) -> Option<u32> {
        self.unbrace();
        self.fighter.flanking = Flanking::default();
        let has_set_out = self.duty == Duty::Guard && alarm.is_some_and(|it| self.answer(it));
        if !has_set_out {
            self.go_back(nearest);
        }
        let is_busy = has_set_out || self.fighter.tether != Tether::Free;
        let Some(gap) = nearest else {
            return is_busy.then_some(PASSIVE_INTERVAL);
        };
        let ticks = self.aim.ticks_to_any(gap).unwrap_or(PASSIVE_INTERVAL);
        Some(ticks.min(LONGEST_SLEEP))
    }

    /// Has a guard go for an attacker that it can't aim at from here, or else flee from one that has
    /// hit it. Returns whether it does either.
    fn answer(&mut self, alarm: Alarm) -> bool {
        let aim = &self.aim;
        let Some((attacker, post)) = aim.context.body(alarm.attacker).zip(aim.leash) else {
            return false;
        };
        let (to, tether) = if aim.can_seek(attacker, alarm.is_own) {
            (Some(attacker.position()), Tether::Sortie(post))
        } else {
            let refuge = || refuge(aim.context, aim.body, attacker);
            (alarm.is_own.then(refuge).flatten(), Tether::Free)
        };
        if let Some(to) = to {
            self.march_to(to);
            self.fighter.tether = tether;
        }
        to.is_some()
    }

    fn go_back(&mut self, nearest: Option<Fx>) {
        let aim = &self.aim;
        let body = aim.body;
        match self.fighter.tether {
            Tether::Sortie(post) if body.is_marching() && aim.is_on_leash(post) => {}
            Tether::Post(post) | Tether::Sortie(post) => {
                let is_bound_there = aim.context.destination(body.entity()) == Some(post);
                self.fighter.tether = Tether::Post(post);
                if !is_bound_there {
                    self.march_to(post);
                } else if body.has_arrived() {
                    self.fighter.tether = Tether::Free;
                }
            }
            _ if nearest.is_none_or(|gap| gap > aim.arms.aggro) => {
                self.fighter.tether = Tether::Free
            }
            _ => {}
        }
    }
}
