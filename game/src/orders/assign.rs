//! Puts a task on units' agendas.

use phalanx_sim::{Body, Commands, Context, Entity, Fx, OrderError, Store, Vec2};

use super::refused;
use crate::{Agenda, Fighter, Task, Waypoint, limits};

/// Where a group is, and how wide a blob it makes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Group {
    centre: Vec2,
    radius: Fx,
}

impl Group {
    fn of<'a>(units: impl Iterator<Item = &'a Body>) -> Self {
        let (mut count, mut x, mut y, mut area) = (0_i64, 0_i64, 0_i64, 0_u64);
        for body in units {
            count += 1;
            x += i64::from(body.position().x.to_bits());
            y += i64::from(body.position().y.to_bits());
            area = area.saturating_add((body.radius().to_bits() as u64 >> 8).pow(2));
        }
        let mean = |sum: i64| Fx::from_bits((sum / count.max(1)) as i32);
        Self {
            centre: Vec2::new(mean(x), mean(y)),
            // Half as wide again as at rest, since a marching crowd is looser.
            radius: Fx::from_bits(i32::try_from(area.isqrt() * 384).unwrap_or(i32::MAX)),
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
    fn append(self, tasks: &mut Vec<Task>, before: Option<Task>, task: Task) {
        let from = before
            .and_then(|before| before.place())
            .unwrap_or(self.centre);
        tasks.push(self.fit(from, task));
        match (task, before) {
            (Task::Patrol(_), Some(Task::Patrol(_))) => {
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
        let back = |point: Waypoint| self.fit(point.to, Task::Patrol(Waypoint::new(self.centre)));
        Agenda {
            current: self.fit(self.centre, task),
            later: if let Task::Patrol(point) = task {
                vec![back(point)]
            } else {
                Vec::new()
            },
        }
    }
}

/// Gives units a task: in place of all that they were told, or after it.
pub(super) fn assign<'a>(
    context: &Context<'_>,
    commands: &mut Commands<'_>,
    units: impl Iterator<Item = &'a Body> + Clone,
    task: Task,
    queue: bool,
) -> Result<(), OrderError> {
    let (mut agendas, mut fighters) = (context.write::<Agenda>(), context.write::<Fighter>());
    // The body alone carries these out.
    let is_plain = matches!(task, Task::Move(_) | Task::Stop | Task::Hold);
    let group = Group::of(units.clone().take_while(|_| queue || !is_plain));
    if queue {
        refuse_full(&agendas, units.clone(), task)?;
    }
    for body in units {
        let unit = body.entity();
        let chases = || fighters.get(unit).is_some_and(Fighter::has_left_post);
        if let Some(agenda) = queue.then(|| agendas.get_mut(unit)).flatten() {
            let before = *agenda.last();
            group.append(&mut agenda.later, Some(before), task);
        } else if let Some(to) = (queue && body.is_marching() && !chases())
            .then(|| context.destination(unit))
            .flatten()
        {
            let mut agenda = group.agenda(Task::Move(Waypoint::new(to)));
            group.append(&mut agenda.later, Some(agenda.current), task);
            commands.add(unit, (agenda,));
        } else {
            fighters
                .get_mut(unit)
                .into_iter()
                .for_each(Fighter::disengage);
            begin(
                commands,
                &mut agendas,
                unit,
                task,
                (!is_plain).then(|| group.agenda(task)),
            );
        }
    }
    Ok(())
}

fn begin(
    commands: &mut Commands<'_>,
    agendas: &mut Store<Agenda>,
    unit: Entity,
    task: Task,
    agenda: Option<Agenda>,
) {
    match task {
        Task::Move(point) | Task::AttackMove(point) | Task::Patrol(point) => {
            commands.move_to(unit, point.to)
        }
        Task::Hold => commands.hold(unit),
        _ => commands.stop(unit),
    }
    match (agendas.get_mut(unit), agenda) {
        (Some(old), Some(agenda)) => *old = agenda,
        (Some(_), None) => commands.remove::<(Agenda,)>(unit),
        (None, Some(agenda)) => commands.add(unit, (agenda,)),
        (None, None) => {}
    }
}

fn refuse_full<'a>(
    agendas: &Store<Agenda>,
    units: impl Iterator<Item = &'a Body>,
    task: Task,
) -> Result<(), OrderError> {
    let most = limits::QUEUED_ORDERS;
    let is_full = |agenda: &Agenda| {
        let needs_way_back =
            matches!(task, Task::Patrol(_)) && !matches!(agenda.last(), Task::Patrol(_));
        agenda.later.len() + usize::from(needs_way_back) >= most
    };
    if units
        .filter_map(|body| agendas.get(body.entity()))
        .any(is_full)
    {
        return Err(refused(format!(
            "a unit can't queue more than {most} orders"
        )));
    }
    Ok(())
}
