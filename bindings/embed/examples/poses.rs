//! Times the frames of a large local match: `poses [UNITS]`.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use phalanx_embed::phalanx::{Runtime, Scenario, sim::World};
use phalanx_embed::{EmbeddedMatch, GameData, Options, Origin, Pose};

const TICKS: u32 = 90;
/// Two frames a tick.
const FRAME: Duration = Duration::from_nanos(16_666_666);

fn scenario(units: u32) -> String {
    let side = (2.0 * f64::from(units).sqrt()) as u32 + 8;
    format!(
        r#"(
            map: Open(width: {width}, height: {side}),
            players: 2,
            kinds: {{ "walker": (radius: 0.5, speed: 4) }},
            spawns: [
                (player: 0, kind: "walker", count: {units}, at: ({middle}, {middle}), group: "all"),
                (player: 1, kind: "walker", at: ({far}, 2)),
            ],
            orders: [(tick: 0, group: "all", order: Move(to: ({goal}, {middle})))],
        )"#,
        width = 3 * side,
        middle = side / 2,
        goal = 2 * side,
        far = 3 * side - 2,
    )
}

fn timed<T>(times: &mut Vec<Duration>, work: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let result = work();
    times.push(began.elapsed());
    result
}

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort_unstable();
    let at = |percent: usize| times[(times.len() - 1) * percent / 100].as_secs_f64() * 1e3;
    println!(
        "{what:<40} median {:7.3} ms, 95th percentile {:7.3} ms",
        at(50),
        at(95)
    );
}

fn play(origin: Origin, background: bool) -> Result<(), Box<dyn Error>> {
    let options = Options {
        background,
        ..Options::default()
    };
    let mut game = EmbeddedMatch::open(&GameData::standard(), origin, options)?;
    let [mut polls, mut fills] = [Vec::new(), Vec::new()];
    let mut poses: Vec<Pose> = Vec::new();
    let mut now = Instant::now();
    while game.tick() < Some(TICKS) {
        let before = game.tick();
        now += FRAME;
        timed(&mut polls, || game.poll(now))?;
        if before.is_none() || game.tick() == before {
            polls.pop();
        }
        poses.resize(game.poses().len(), Pose::default());
        timed(&mut fills, || {
            for (place, pose) in poses.iter_mut().zip(game.poses()) {
                *place = pose;
            }
        });
        if black_box(&poses).is_empty() {
            fills.pop();
        }
        if background {
            std::thread::sleep(FRAME);
        }
    }
    let mode = if background {
        "in the background"
    } else {
        "inline"
    };
    report(&format!("a poll that brings a tick, {mode}"), polls);
    report(&format!("{} poses, {mode}", poses.len()), fills);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let units = std::env::args()
        .nth(1)
        .map_or(Ok(100_000), |it| it.parse())?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("march.ron");
    std::fs::write(&path, scenario(units))?;

    let GameData { game, catalogue } = GameData::standard();
    let setup = Scenario::load(&path, &game, &catalogue)?.setup;
    let mut world = World::new(&game, setup.into(), &Runtime::default())?;
    let mut steps = Vec::new();
    (0..TICKS).for_each(|_| timed(&mut steps, || world.step(&[])));
    report("a step of the world alone", steps);

    for background in [false, true] {
        play(Origin::Scenario(path.clone()), background)?;
    }
    Ok(())
}
