//! Times the ticks of one scene.

use std::iter::zip;
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_game::Fighter;
use phalanx_sim::{Input, PlayerId, Runtime, Tick, World};

use super::churn::{self, Churn, Counts, Event};
use super::report::{ChurnReport, Ending, Report, Times, median};
use super::usage::processor_time;
use super::workload::Workload;
use crate::cli::{Console, Failure, Progress};

const PHASES: [&str; 5] = ["early", "script", "collision", "late", "cleanup"];

/// One run through the timed ticks.
#[derive(Default)]
struct TimedRound {
    wall: Vec<Duration>,
    /// Empty unless the scene churns.
    processor: Vec<Duration>,
    counts: Counts,
    first_units: usize,
    /// These three are sums over the ticks.
    units: usize,
    fighting: usize,
    phases: [Duration; 5],
}

struct Stopwatch<'a> {
    workload: &'a Workload,
    runtime: &'a Runtime,
    ticks: u32,
    /// What an empty measurement takes.
    overhead: Duration,
    progress: Progress,
    steps: u64,
}

pub(super) fn measure(
    console: &Console,
    workload: &Workload,
    runtime: &Runtime,
    ticks: u32,
    rounds: u32,
) -> Result<Report, Failure> {
    let game = match workload.churns {
        true => churn::game(),
        false => phalanx_game::standard(),
    };
    let name = workload.name;
    let setup = Arc::new(workload.setup(&game)?);
    let unfit = |error| {
        Failure::Usage(format!(
            "the scene {name} can't hold so many units: {error}"
        ))
    };
    let new_world = |runtime: &Runtime| World::new(&game, setup.clone(), runtime).map_err(unfit);

    // Timing the phases would show in a small world's tick, so of several rounds none does it.
    let further = if rounds > 1 { rounds } else { 0 };
    let steps = u64::from(workload.warm_up + ticks) * u64::from(1 + further);
    let mut stopwatch = Stopwatch {
        workload,
        runtime,
        ticks,
        overhead: median((0..101).map(|_| Instant::now().elapsed()).collect()),
        progress: Progress::new(console, name, Some(steps)),
        steps: 0,
    };
    let mut world = new_world(runtime)?;
    let first = runtime.install(|| stopwatch.round(&mut world, true));
    let ending = Ending::of(world);
    let unclocked = runtime.clone().with_clock(Duration::default);
    let mut timed = Vec::new();
    for _ in 0..further {
        let mut world = new_world(&unclocked)?;
        timed.push(runtime.install(|| stopwatch.round(&mut world, false)));
    }

    let typical = |times: fn(&TimedRound) -> &[Duration]| -> Vec<Duration> {
        if timed.is_empty() {
            return times(&first).to_vec();
        }
        (0..times(&first).len())
            .map(|tick| median(timed.iter().map(|round| times(round)[tick]).collect()))
            .collect()
    };
    let wall = typical(|round| &round.wall);
    let start = Tick(workload.warm_up);
    let per_unit = |total: f64| total / first.units.max(1) as f64;
    Ok(Report {
        name,
        rounds,
        tile_size: setup.map.tile_size(),
        first_units: first.first_units,
        ending,
        fighting: per_unit(first.fighting as f64),
        ns_per_unit: per_unit(wall.iter().sum::<Duration>().as_secs_f64() * 1e9),
        wall: Times::of(&wall, start),
        phases: zip(PHASES, first.phases.map(|sum| sum / ticks)).collect(),
        churn: workload
            .churns
            .then(|| ChurnReport::of(&typical(|round| &round.processor), start, first.counts)),
    })
}

impl Stopwatch<'_> {
    fn round(&mut self, world: &mut World, in_detail: bool) -> TimedRound {
        for _ in 0..self.workload.warm_up {
            world.step(&[]);
            self.count_step();
        }
        let mut churn = Churn::default();
        let mut round = TimedRound {
            first_units: world.unit_count(),
            ..TimedRound::default()
        };
        for number in 0..self.ticks {
            round.units += world.unit_count();
            if self.workload.churns {
                self.churn_step(world, &mut churn, Event::of(number), &mut round);
            } else {
                round.wall.push(self.time(|| world.step(&[])));
            }
            if in_detail {
                for (sum, time) in zip(&mut round.phases, world.diagnostics().phases) {
                    *sum += time;
                }
                let fighters = world.view().read::<Fighter>();
                let busy = fighters.iter().filter(|(_, it)| it.target.is_some());
                round.fighting += busy.count();
            }
            self.count_step();
        }
        round.counts = churn.finish();
        round
    }

    /// Making the orders is a client's work, and is not timed. Taking the snapshot is.
    fn churn_step(
        &self,
        world: &mut World,
        churn: &mut Churn,
        event: Event,
        round: &mut TimedRound,
    ) {
        let orders = churn.prepare(world, event);
        let player = PlayerId(0);
        let inputs: Vec<_> = orders
            .iter()
            .map(|bytes| Input::Order { player, bytes })
            .collect();
        let before = processor_time(self.runtime);
        let mut snapshot = None;
        let wall = self.time(|| {
            world.step(&inputs);
            snapshot = (event == Event::Keyframe).then(|| world.snapshot());
        });
        round.processor.push(processor_time(self.runtime) - before);
        round.wall.push(wall);
        assert!(
            world.outcomes().iter().all(Result::is_ok),
            "an order was refused: {:?}",
            world.outcomes()
        );
        if let Some(snapshot) = snapshot {
            churn.encode(snapshot);
        }
    }

    fn time(&self, work: impl FnOnce()) -> Duration {
        let began = Instant::now();
        work();
        began.elapsed().saturating_sub(self.overhead)
    }

    fn count_step(&mut self) {
        self.steps += 1;
        self.progress.show(self.steps, String::new);
    }
}
