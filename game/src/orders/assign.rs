//! Puts a task on units' agendas.

use phalanx_sim::{Body, Commands, Context, Entity, Fx, OrderError, Store, Vec2};

use super::legs::{Legs, Style};
use super::refused;
use crate::{Agenda, Fighter, Task, Waypoint, limits};

/// The size of the sample by which a larger group is measured.
const SAMPLE: usize = 1024;
/// The slack of a waypoint that a unit has to itself.
const SLOT_SLACK: Fx = Fx::int(2);

/// Where a group is, and how wide a blob it makes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Group {
    centre: Vec2,
    radius: Fx,
}

impl Group {
    fn of(context: &Context<'_>, units: &[Entity]) -> Self {
        let stride = units.len().div_ceil(SAMPLE).max(1);
        let mut count = 0_i64;
        let mut x = 0_i64;
        let mut y = 0_i64;
        let mut area = 0_u64;
        let sample = units.iter().step_by(stride);
        for body in sample.filter_map(|&unit| context.body(unit)) {
            count += 1;
            x += i64::from(body.position().x.to_bits());
            y += i64::from(body.position().y.to_bits());
            area = area.saturating_add((body.radius().to_bits() as u64 >> 8).pow(2));
        }
        let mean = |sum: i64| Fx::from_bits((sum / count.max(1)) as i32);
        // The blob is half as wide again as at rest, since a marching crowd is looser.
        let radius = area.saturating_mul(stride as u64).isqrt() * 384;
        Self {
            centre: Vec2::new(mean(x), mean(y)),
            radius: Fx::from_bits(i32::try_from(radius).unwrap_or(i32::MAX)),
        }
    }

    /// Gives a task the slack for a leg from a point. On a short leg the group keeps closer to its end.
    fn fit(self, from: Vec2, mut task: Task) -> Task {
        match &mut task {
            Task::Move(point) | Task::AttackMove(point) | Task::Patrol(point) => {
                let room = if point.has_slot() {
                    SLOT_SLACK
                } else {
                    self.radius
                };
                point.slack = room.min(from.distance(point.to) / 3);
            }
            Task::Follow { slack, .. } => *slack = self.radius,
            _ => {}
        }
        task
    }

    /// Has a unit at a point pass the last waypoint of its agenda when the rest of the group does. A
    /// blob whose units all turned on one spot would be drawn out into a column. If they are to
    /// stand next, they go all the way.
    fn set_last_slack(self, agenda: &mut Agenda, at: Vec2, next: Task) {
        let earlier = agenda.later.iter().rev().chain([&agenda.current]).nth(1);
        let from = earlier.and_then(Task::place).unwrap_or(self.centre);
        let last = agenda.later.last_mut().unwrap_or(&mut agenda.current);
        let (Task::Move(point) | Task::AttackMove(point)) = last else {
            return;
        };
        if matches!(next, Task::Hold | Task::Stop) {
            point.slack = Fx::ZERO;
        } else if !point.has_slot() {
            let onward = (point.to - from).with_length(Fx::ONE);
            let behind = (self.centre - at).dot(onward);
            let slack = (self.radius * 3 / 4 + behind).clamp(self.radius / 4, self.radius * 3 / 2);
            point.slack = slack.min(from.distance(point.to) / 3);
        }
    }
}

/// What an order has each unit of a group do.
struct Assignment {
    group: Group,
    task: Task,
    /// By unit, if the group keeps together.
    legs: Option<Legs>,
}

impl Assignment {
    /// The task of the unit with this position in the order.
    #[inline]
    fn task_of(&self, index: usize) -> Task {
        match (self.task, self.legs.as_ref().map(|legs| legs.out[index])) {
            (Task::Move(_), Some(point)) => Task::Move(point),
            (Task::AttackMove(_), Some(point)) => Task::AttackMove(point),
            (Task::Patrol(_), Some(point)) => Task::Patrol(point),
            (task, _) => task,
        }
    }

    /// The leg of a patrol that leads back from one point to another.
    fn way_back(&self, index: usize, from: Vec2, to: Vec2) -> Task {
        let own = self.legs.as_ref().map(|legs| legs.back[index]);
        let point = own.unwrap_or(Waypoint::new(to));
        self.group.fit(from, Task::Patrol(point))
    }

    /// Adds the task of a unit at a point behind its others. The first leg of a patrol brings the way
    /// back with it.
    fn append(&self, index: usize, agenda: &mut Agenda, at: Vec2) {
        self.group.set_last_slack(agenda, at, self.task);
        let before = *agenda.last();
        let tasks = &mut agenda.later;
        let task = self.task_of(index);
        let from = before.place().unwrap_or(self.group.centre);
        tasks.push(self.group.fit(from, task));
        match (task, before) {
            (Task::Patrol(_), Task::Patrol(_)) => {
                // A further point belongs to the round before the way back to its start.
                let last = tasks.len() - 1;
                tasks.swap(last.saturating_sub(1), last);
            }
            (Task::Patrol(point), _) => tasks.push(self.way_back(index, point.to, from)),
            _ => {}
        }
    }

    fn agenda(&self, index: usize) -> Agenda {
        let task = self.task_of(index);
        let centre = self.group.centre;
        let mut agenda = Agenda::new(self.group.fit(centre, task));
        if let Task::Patrol(point) = task {
            agenda.later = vec![self.way_back(index, point.to, centre)];
        }
        agenda
    }
}

/// Gives units a task: in place of all that they were told, or after it.
pub(super) fn assign(
    context: &Context<'_>,
    commands: &mut Commands<'_>,
    units: &[Entity],
    task: Task,
    queue: bool,
) -> Result<(), OrderError> {
    assign_march(context, commands, units, task, Style::default(), queue)
}

/// [`assign`] for a task in which the units may keep together.
pub(super) fn assign_march(
    context: &Context<'_>,
    commands: &mut Commands<'_>,
    units: &[Entity],
    task: Task,
    style: Style,
    queue: bool,
) -> Result<(), OrderError> {
    if queue {
        refuse_full(&context.read::<Agenda>(), units, task)?;
    }
    if style.has_slots() && units.len() > limits::FORMATION {
        let most = limits::FORMATION;
        return Err(refused(format!(
            "a formation can't have more than {most} units"
        )));
    }
    let group = Group::of(context, units);
    let legs_to = |to| {
        let bodies = units.iter().filter_map(|&unit| context.body(unit));
        let start = |body: &Body| queue.then(|| last_place(context, body, group)).flatten();
        let starts = Vec::from_iter(bodies.map(|it| (it, start(it).unwrap_or(it.position()))));
        style.legs(context, &starts, to, matches!(task, Task::Patrol(_)))
    };
    let assignment = Assignment {
        group,
        task,
        legs: task
            .place()
            .filter(|_| style != Style::default())
            .map(legs_to),
    };
    let all = units.iter().copied().enumerate();
    if queue {
        let is_idle = |&(index, unit): &_| !append(context, commands, unit, &assignment, index);
        let idle = Vec::from_iter(all.filter(is_idle));
        begin(context, commands, idle.iter().copied(), &assignment);
    } else {
        begin(context, commands, all, &assignment);
    }
    Ok(())
}

/// The point that a unit marches to of its player's will, if it has no agenda.
fn bound_for(context: &Context<'_>, unit: Entity) -> Option<Waypoint> {
    let chases = context
        .read::<Fighter>()
        .get(unit)
        .is_some_and(Fighter::has_left_post);
    let marches = !chases && context.body(unit).is_some_and(Body::is_marching);
    let mut point = Waypoint::new(context.destination(unit).filter(|_| marches)?);
    point.station = context.station(unit);
    Some(point)
}

/// Where a unit's orders will leave it, if they say: on its slot, or as far from the point as it is
/// from its group's middle now.
fn last_place(context: &Context<'_>, body: &Body, group: Group) -> Option<Vec2> {
    let last = match context.read::<Agenda>().get(body.entity()) {
        Some(agenda) => *agenda.last(),
        None => Task::Move(bound_for(context, body.entity())?),
    };
    match last {
        Task::Move(point) | Task::AttackMove(point) | Task::Patrol(point) if point.has_slot() => {
            Some(point.to)
        }
        _ => Some(last.place()? + (body.position() - group.centre)),
    }
}

/// Queues a task. Returns false if the unit has nothing for it to wait behind.
fn append(
    context: &Context<'_>,
    commands: &mut Commands<'_>,
    unit: Entity,
    assignment: &Assignment,
    index: usize,
) -> bool {
    let at = context
        .body(unit)
        .map_or(assignment.group.centre, Body::position);
    if let Some(agenda) = context.write::<Agenda>().get_mut(unit) {
        assignment.append(index, agenda, at);
        return true;
    }
    let Some(point) = bound_for(context, unit) else {
        return false;
    };
    let group = assignment.group;
    let mut agenda = Agenda::new(group.fit(group.centre, Task::Move(point)));
    assignment.append(index, &mut agenda, at);
    commands.add(unit, (agenda,));
    true
}

/// Has units take up their tasks. Each comes with its position in the order.
fn begin(
    context: &Context<'_>,
    commands: &mut Commands<'_>,
    units: impl Iterator<Item = (usize, Entity)> + Clone,
    assignment: &Assignment,
) {
    // The marches get a loop of their own, since the engine applies a run of them together.
    for (index, unit) in units.clone() {
        match assignment.task_of(index) {
            Task::Move(point) | Task::AttackMove(point) | Task::Patrol(point) => {
                commands.move_to(unit, point.to)
            }
            Task::Follow { target, .. } => match context.body(target) {
                Some(target) => commands.move_to(unit, target.position()),
                None => commands.stop(unit),
            },
            Task::Hold => commands.hold(unit),
            _ => commands.stop(unit),
        }
    }
    if let Some(legs) = &assignment.legs {
        for (index, unit) in units.clone() {
            legs.out[index].keep_station(commands, unit);
        }
    }
    let task = assignment.task;
    let mut agendas = context.write::<Agenda>();
    let mut fighters = context.write::<Fighter>();
    // The body alone carries out the others.
    let needs_agenda = !matches!(task, Task::Move(_) | Task::Stop | Task::Hold);
    let shared = (needs_agenda && assignment.legs.is_none()).then(|| assignment.agenda(0));
    for (index, unit) in units {
        let must_reset = |fighter: &Fighter| match task {
            Task::Attack(_) => true,
            Task::Move(_) => fighter.is_engaged(),
            _ => !fighter.is_dormant(),
        };
        if fighters.get(unit).is_some_and(must_reset)
            && let Some(fighter) = fighters.get_mut(unit)
        {
            fighter.disengage();
        }
        let own = || needs_agenda.then(|| assignment.agenda(index));
        match (agendas.get_mut(unit), shared.clone().or_else(own)) {
            (Some(old), Some(agenda)) => *old = agenda,
            (Some(_), None) => commands.remove::<(Agenda,)>(unit),
            (None, Some(agenda)) => commands.add(unit, (agenda,)),
            (None, None) => {}
        }
    }
}

fn refuse_full(agendas: &Store<Agenda>, units: &[Entity], task: Task) -> Result<(), OrderError> {
    let most = limits::QUEUED_ORDERS;
    let is_full = |agenda: &Agenda| {
        let needs_way_back =
            matches!(task, Task::Patrol(_)) && !matches!(agenda.last(), Task::Patrol(_));
        agenda.later.len() + usize::from(needs_way_back) >= most
    };
    let mut queues = units.iter().filter_map(|&unit| agendas.get(unit));
    if queues.any(is_full) {
        let reason = format!("a unit can't queue more than {most} orders");
        return Err(refused(reason));
    }
    Ok(())
}
