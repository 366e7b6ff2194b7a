//! Puts a task on units' agendas.

use phalanx_sim::{Body, Commands, Context, Entity, Fx, OrderError, Store, Vec2};

use super::refused;
use crate::{Agenda, Fighter, Task, Waypoint, limits};

/// The size of the sample by which a larger group is measured.
const SAMPLE: usize = 1024;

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
        if let Task::Move(point) | Task::AttackMove(point) | Task::Patrol(point) = &mut task {
            point.slack = self.radius.min(from.distance(point.to) / 3);
        }
        task
    }

    /// Adds a task that begins at a point. The first leg of a patrol brings the way back with it.
    fn append(self, tasks: &mut Vec<Task>, before: Task, task: Task) {
        let from = before.place().unwrap_or(self.centre);
        tasks.push(self.fit(from, task));
        match (task, before) {
            (Task::Patrol(_), Task::Patrol(_)) => {
                // A further point belongs to the round before the way back to its start.
                let last = tasks.len() - 1;
                tasks.swap(last.saturating_sub(1), last);
            }
            (Task::Patrol(point), _) => {
                tasks.push(self.fit(point.to, Task::Patrol(Waypoint::new(from))))
            }
            _ => {}
        }
    }

    fn agenda(self, task: Task) -> Agenda {
        let mut agenda = Agenda::new(self.fit(self.centre, task));
        if let Task::Patrol(point) = task {
            agenda.later = vec![self.fit(point.to, Task::Patrol(Waypoint::new(self.centre)))];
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
    let group = Group::of(context, units);
    if queue {
        refuse_full(&context.read::<Agenda>(), units, task)?;
        let mut idle = units.to_vec();
        idle.retain(|&unit| !append(context, commands, unit, group, task));
        begin(context, commands, &idle, group, task);
    } else {
        begin(context, commands, units, group, task);
    }
    Ok(())
}

/// Queues a task. Returns false if the unit has nothing for it to wait behind.
fn append(
    context: &Context<'_>,
    commands: &mut Commands<'_>,
    unit: Entity,
    group: Group,
    task: Task,
) -> bool {
    if let Some(agenda) = context.write::<Agenda>().get_mut(unit) {
        let before = *agenda.last();
        group.append(&mut agenda.later, before, task);
        return true;
    }
    let chases = context
        .read::<Fighter>()
        .get(unit)
        .is_some_and(Fighter::has_left_post);
    let marches = !chases && context.body(unit).is_some_and(Body::is_marching);
    let Some(to) = context.destination(unit).filter(|_| marches) else {
        return false;
    };
    let mut agenda = group.agenda(Task::Move(Waypoint::new(to)));
    group.append(&mut agenda.later, agenda.current, task);
    commands.add(unit, (agenda,));
    true
}

fn begin(
    context: &Context<'_>,
    commands: &mut Commands<'_>,
    units: &[Entity],
    group: Group,
    task: Task,
) {
    // The marches get a loop of their own, since the engine applies a run of them together.
    for &unit in units {
        match task {
            Task::Move(point) | Task::AttackMove(point) | Task::Patrol(point) => {
                commands.move_to(unit, point.to)
            }
            Task::Hold => commands.hold(unit),
            _ => commands.stop(unit),
        }
    }
    let mut agendas = context.write::<Agenda>();
    let mut fighters = context.write::<Fighter>();
    // The body alone carries these out.
    let agenda =
        (!matches!(task, Task::Move(_) | Task::Stop | Task::Hold)).then(|| group.agenda(task));
    for &unit in units {
        let must_reset = |fighter: &Fighter| fighter.is_engaged() || !matches!(task, Task::Move(_));
        if fighters.get(unit).is_some_and(must_reset)
            && let Some(fighter) = fighters.get_mut(unit)
        {
            fighter.disengage();
        }
        match (agendas.get_mut(unit), agenda.clone()) {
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
