//! A unit's current and queued orders, and the system that walks it through them.

use phalanx_sim::{
    Body, Commands, Context, Entity, Fx, KindId, MarchEnd, Phase, State, Station, Store, System,
    Vec2,
};

use crate::events::Resigned;
use crate::ground::{gap, is_way_clear};
use crate::shared_list::SharedList;
use crate::{Fighter, Rules, breach, sees};

/// The ticks between two looks at an agenda, and twice that for a last task. Blocks of units take turns.
const INTERVAL: u32 = 4;
/// The gap that a lone unit leaves to one that it follows.
const FOLLOWING_GAP: Fx = Fx::ONE;
/// A unit that is held up within this distance of a fight waits for its end.
const DEEPEST_QUEUE: Fx = Fx::int(64);

/// A point on a unit's way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Waypoint {
    /// The point to march to.
    pub to: Vec2,
    /// If another task follows, the point counts as passed at this distance, since a crowd could not
    /// all walk through it.
    pub slack: Fx,
    /// The unit's station on the way there, if its group keeps together.
    #[state(default)]
    pub station: Option<Station>,
}

impl Waypoint {
    /// A point that a unit must arrive at.
    pub fn new(to: Vec2) -> Self {
        Self {
            to,
            slack: Fx::ZERO,
            station: None,
        }
    }

    pub(crate) fn with_station(self, station: Station) -> Self {
        let station = Some(station);
        Self { station, ..self }
    }

    /// Whether the point is the unit's own, in a formation.
    pub(crate) fn has_slot(&self) -> bool {
        self.station.is_some_and(|it| it.slot.is_some())
    }

    fn set_out(self, commands: &mut Commands<'_>, unit: Entity) {
        commands.move_to(unit, self.to);
        self.keep_station(commands, unit);
    }

    pub(crate) fn keep_station(self, commands: &mut Commands<'_>, unit: Entity) {
        if let Some(station) = self.station {
            commands.keep_station(unit, station);
        }
    }
}

/// One order, as one unit keeps it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub enum Task {
    /// March to the point without fighting.
    Move(Waypoint),
    /// March to the point, and fight whatever is met.
    AttackMove(Waypoint),
    /// Attack-move to the point, and then queue this task again unless another kind of task waits.
    Patrol(Waypoint),
    /// Chase and shoot a unit until it is dead or out of reach, or moves out of sight.
    Attack(Entity),
    /// Walk to a site and put up a building.
    Build {
        /// The kind of building.
        kind: KindId,
        /// The building's centre.
        at: Vec2,
    },
    /// Rest on the spot.
    Stop,
    /// Stand on the spot.
    Hold,
    /// Give up the match.
    Resign,
    /// Keep near a unit until it is dead or out of sight. If another task follows, only go to it.
    Follow {
        /// The unit to follow.
        target: Entity,
        /// The gap that is near enough, since a crowd could not all stand beside it.
        slack: Fx,
    },
    /// Destroy a building that cuts the unit off from the point of its next task, and fight whatever
    /// is met. An attack-move puts this before itself.
    Breach(Entity),
}

impl Task {
    /// The point that the task leads to, if it has one.
    pub fn place(&self) -> Option<Vec2> {
        match *self {
            Self::Move(point) | Self::AttackMove(point) | Self::Patrol(point) => Some(point.to),
            Self::Build { at, .. } => Some(at),
            _ => None,
        }
    }
}

/// A unit's order queue. An idle unit has none, and neither has one whose only order was `Move` or
/// `Hold`.
#[derive(Clone, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Agenda {
    /// What the unit is doing.
    pub current: Task,
    /// The tasks that follow, in order.
    pub later: Vec<Task>,
}

impl Agenda {
    /// An agenda of one task.
    pub fn new(current: Task) -> Self {
        Self {
            current,
            later: Vec::new(),
        }
    }

    pub(crate) fn last(&self) -> &Task {
        self.later.last().unwrap_or(&self.current)
    }

    /// Ends the current task.
    pub(crate) fn advance(&mut self, commands: &mut Commands<'_>, unit: Entity) {
        if self.later.is_empty() {
            return commands.remove::<(Self,)>(unit);
        }
        let done = std::mem::replace(&mut self.current, self.later.remove(0));
        let patrols = |task: &Task| matches!(task, Task::Patrol(_));
        if patrols(&done) && patrols(&self.current) && self.later.iter().all(patrols) {
            self.later.push(done);
        }
        match self.current {
            Task::Move(point) | Task::AttackMove(point) | Task::Patrol(point) => {
                point.set_out(commands, unit)
            }
            _ => commands.stop(unit),
        }
    }

    /// Gives up the current task at the flush, for a system that can only read agendas. A breach takes
    /// the march that it was for with it.
    pub(crate) fn skip(&self, commands: &mut Commands<'_>, unit: Entity) {
        let mut next = self.clone();
        if matches!(self.current, Task::Breach(_)) && !self.later.is_empty() {
            next.current = next.later.remove(0);
        }
        let goes_on = !next.later.is_empty();
        next.advance(commands, unit);
        if goes_on {
            commands.remove::<(Self,)>(unit);
            commands.add(unit, (next,));
        }
    }
}

/// What an agenda calls for now.
enum Step {
    March(Waypoint),
    /// The target went out of sight on the way to this point.
    Search(Vec2),
    Stop,
    Hold,
    Finish,
    /// No way leads to the point of an attack-move, which may be for enemy buildings.
    CutOff,
    /// The unit's fighter has yet to learn that it has a target to go for.
    Rouse,
}

pub(crate) fn system() -> System {
    System::new("agendas", Phase::Early, follow)
        .writes::<Agenda>()
        .writes::<Fighter>()
}

/// Whether this round of looks at the agendas is the one in so many that is a unit's own.
pub(crate) fn is_round_of(context: &Context<'_>, unit: Entity, rounds: u32) -> bool {
    let round = context.tick().0 / INTERVAL;
    round.wrapping_add(unit.id() as u32).is_multiple_of(rounds)
}

fn follow(context: &Context<'_>, commands: &mut Commands<'_>) {
    let fighters = &mut *context.write::<Fighter>();
    let step = |unit, agenda: &Agenda| next_step(context, fighters, unit, agenda);
    let agendas = &mut *context.write::<Agenda>();
    let cut_off = SharedList::default();
    let dormant = SharedList::default();
    commands.for_each_in_turn(
        agendas,
        context.tick(),
        INTERVAL,
        |unit, agenda| {
            // Those who follow one unit look in the same round, so that each block gets one goal and flocks.
            let turn = match agenda.current {
                Task::Follow { target, .. } => target,
                _ => unit,
            };
            let has_turn = !agenda.later.is_empty() || is_round_of(context, turn, 2);
            has_turn && step(unit, agenda).is_some()
        },
        |commands, unit, agenda| match step(unit, agenda) {
            Some(Step::March(point)) => point.set_out(commands, unit),
            Some(Step::Stop) => commands.stop(unit),
            Some(Step::Hold) => commands.hold(unit),
            Some(Step::Search(to)) => agenda.current = Task::AttackMove(Waypoint::new(to)),
            Some(Step::CutOff) => cut_off.add(unit),
            Some(Step::Rouse) => dormant.add(unit),
            _ => {
                finish(context, commands, unit, agenda.current);
                agenda.advance(commands, unit);
            }
        },
    );
    breach::break_through(context, commands, agendas, &cut_off.sorted());
    for unit in dormant.sorted() {
        if let Some(fighter) = fighters.get_mut(unit) {
            fighter.disengage();
        }
    }
}

fn next_step(
    context: &Context<'_>,
    fighters: &Store<Fighter>,
    unit: Entity,
    agenda: &Agenda,
) -> Option<Step> {
    if matches!(agenda.current, Task::AttackMove(_) | Task::Patrol(_))
        && fighters.get(unit).is_some_and(Fighter::has_target)
    {
        return None;
    }
    let body = context.body(unit).filter(|body| body.is_active())?;
    let rules = Rules::of(context);
    let is_dormant = || fighters.get(unit).is_some_and(Fighter::is_dormant);
    let rouse = || is_dormant().then_some(Step::Rouse);
    match agenda.current {
        Task::Move(point) => march(context, body, point, !agenda.later.is_empty()),
        Task::AttackMove(point) | Task::Patrol(point) => {
            fighting_march(context, fighters, body, point, !agenda.later.is_empty())
        }
        Task::Attack(target) => attack(context, body, target).or_else(rouse),
        Task::Breach(building) => {
            let to = agenda.later.first().and_then(Task::place);
            if breach::is_turn(context, unit)
                && to.is_none_or(|to| context.path(unit).can_reach(to))
            {
                return Some(Step::Finish);
            }
            attack(context, body, building).or_else(rouse)
        }
        Task::Follow { target, slack } => {
            let is_there = |it: &&Body| it.is_active() && sees(context, body.player(), it);
            match context.body(target).filter(is_there) {
                Some(target) if rules.can_move(body) => {
                    keep_near(context, body, target, slack, !agenda.later.is_empty())
                }
                _ => Some(Step::Finish),
            }
        }
        Task::Build { kind, .. } => {
            let own = rules.kind(body.kind());
            let can_build = own.is_some_and(|own| own.builds.contains(&kind));
            (!can_build).then_some(Step::Finish)
        }
        // The task stays on the agenda, which tells it from the hold of a unit that only stands to
        // shoot.
        Task::Hold if agenda.later.is_empty() => (!body.is_holding()).then_some(Step::Hold),
        Task::Stop | Task::Hold | Task::Resign => Some(Step::Finish),
    }
}

fn march(context: &Context<'_>, body: &Body, point: Waypoint, goes_on: bool) -> Option<Step> {
    let at = body.position();
    let to = context.terrain().clamp(point.to);
    if context.destination(body.entity()) != Some(to) {
        return Some(if Rules::of(context).can_move(body) {
            Step::March(Waypoint { to, ..point })
        } else {
            Step::Finish
        });
    }
    let is_open = || context.walls_for(body.kind()).cast(at, to).is_none();
    (body.has_arrived() || goes_on && at.is_within(point.slack, to) && is_open())
        .then_some(Step::Finish)
}

/// [`march`] for a unit that fights on its way, and that neither a fight nor enemy buildings stop.
fn fighting_march(
    context: &Context<'_>,
    fighters: &Store<Fighter>,
    body: &Body,
    point: Waypoint,
    goes_on: bool,
) -> Option<Step> {
    let step = march(context, body, point, goes_on);
    let unit = body.entity();
    let is_cut_off =
        || breach::may_breach(context, body) && !context.path(unit).can_reach(point.to);
    match (&step, body.march_end()) {
        (Some(Step::Finish), Some(MarchEnd::GaveUp)) if is_near_fight(context, fighters, body) => {
            Some(Step::March(point))
        }
        (Some(Step::Finish), Some(MarchEnd::OutOfReach)) if is_cut_off() => Some(Step::CutOff),
        (None, _) if breach::is_turn(context, unit) && is_cut_off() => Some(Step::CutOff),
        _ => step,
    }
}

fn is_near_fight(context: &Context<'_>, fighters: &Store<Fighter>, body: &Body) -> bool {
    let fights = |other: &Body| {
        other.is_holding() && fighters.get(other.entity()).is_some_and(Fighter::is_braced)
    };
    Rules::of(context).side(body.player()).is_some_and(|side| {
        let allies = context.query().of(&side.allies).matching(fights);
        allies.nearest(body.position(), DEEPEST_QUEUE).is_some()
    })
}

fn attack(context: &Context<'_>, body: &Body, target: Entity) -> Option<Step> {
    let rules = Rules::of(context);
    let player = body.player();
    let destination = context
        .destination(body.entity())
        .filter(|_| body.is_marching());
    match (context.body(target), destination) {
        (Some(it), _) if rules.stays_known(context, body, it) || sees(context, player, it) => {
            (!rules.can_attack(body, it)).then_some(Step::Finish)
        }
        (Some(_), Some(to)) => Some(Step::Search(to)),
        // The team learns that a target is gone by looking.
        (None, Some(to)) if !context.sees_point(player, to) => None,
        _ => Some(Step::Finish),
    }
}

fn keep_near(
    context: &Context<'_>,
    body: &Body,
    target: &Body,
    slack: Fx,
    goes_on: bool,
) -> Option<Step> {
    let gap = gap(body, target);
    let to = target.position();
    let is_bound_there = |end: Vec2| end.is_within(gap / 8 + body.radius(), to);
    let is_bound_there = context
        .destination(body.entity())
        .is_some_and(is_bound_there);
    // A unit that rests lets the gap grow, or it would start and stop all the time. Round a target
    // that rests too, a large group would push each other out and in for good.
    let near = match (body.is_marching(), target.is_marching()) {
        (true, _) => slack + FOLLOWING_GAP,
        (false, true) => slack + FOLLOWING_GAP * 2,
        (false, false) => (slack + FOLLOWING_GAP) * 2,
    };
    let is_near = gap <= near && is_way_clear(context, body, to);
    if goes_on && (is_near || is_bound_there && body.has_arrived()) {
        Some(Step::Finish)
    } else if is_near {
        body.is_marching().then_some(Step::Stop)
    } else {
        (!is_bound_there).then_some(Step::March(Waypoint::new(to)))
    }
}

fn finish(context: &Context<'_>, commands: &mut Commands<'_>, unit: Entity, task: Task) {
    match (task, context.body(unit)) {
        (Task::Attack(_) | Task::Breach(_) | Task::Follow { .. } | Task::Stop, _) => {
            commands.stop(unit)
        }
        (Task::Resign, Some(body)) => commands.emit(Resigned {
            player: body.player(),
        }),
        _ => {}
    }
}
