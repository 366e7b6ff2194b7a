//! A game's own tests of its determinism, as its author would write them.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use phalanx::bots::{BotError, Bots};
use phalanx::protocol::{End, EndReason};
use phalanx::replay::{Recorder, Spacing};
use phalanx::sim::setup::{Map, Setup};
use phalanx::sim::{Commands, Context, Fx, Phase, State, System, Tick, World};
use phalanx::synctest::{Observer, Subject, SynctestError, synctest_with};
use phalanx::{Game, Runtime, SynctestSettings};
use phalanx_testkit::race;

#[derive(Clone, Default, State)]
struct Weather {
    wind: u32,
}

fn game_with(blow: fn(&Context<'_>, &mut Commands<'_>)) -> Game {
    Game::builder("weather", 1)
        .resource::<Weather>("weather")
        .system(System::new("blow", Phase::Script, blow).writes::<Weather>())
        .build()
        .unwrap()
}

fn sound() -> Game {
    game_with(|context, _| context.resource_mut::<Weather>().wind += 1)
}

/// From the step to tick 5 on, its system reads a static.
fn faulty() -> Game {
    static GUSTS: AtomicU32 = AtomicU32::new(0);
    game_with(|context, _| {
        if context.tick() >= Tick(4) {
            context.resource_mut::<Weather>().wind = GUSTS.fetch_add(1, Ordering::Relaxed);
        }
    })
}

fn setup() -> Setup {
    let mut setup = Setup::new(Map::open(8, 8, Fx::ONE).unwrap());
    setup.players = 2;
    setup
}

fn for_ticks(ticks: u32) -> SynctestSettings {
    let mut settings = SynctestSettings::default();
    settings.ticks = Some(ticks);
    settings
}

#[test]
fn a_sound_game_passes_its_own_synctest() -> Result<(), SynctestError> {
    let report = phalanx::synctest(&sound(), setup(), &for_ticks(10))?;
    assert_eq!(report.agreed.unwrap().tick, Tick(10));
    assert!(report.untried.iter().any(|it| it.name == "orders"));
    Ok(())
}

#[test]
fn a_games_own_synctest_finds_a_planted_fault_and_prints_its_system_and_field() {
    let error = phalanx::synctest(&faulty(), setup(), &for_ticks(10)).unwrap_err();
    let printed = format!("{error:?}");
    let headline =
        r#"at tick 5 the twin "repeat" first differs in the system "blow", at field weather.wind"#;
    assert!(printed.starts_with(headline), "{printed}");
    assert!(printed.contains("a static"), "it has no hint: {printed}");
    let SynctestError::Failed(report) = error else {
        panic!("{error}");
    };
    assert_eq!(report.agreed.unwrap().tick, Tick(4));
    assert_eq!(report.finding.unwrap().system(), Some("blow"));
}

#[test]
fn an_interrupted_synctest_does_not_pass() {
    struct StopAt(u32);
    impl Observer for StopAt {
        fn on_step(&mut self, step: u32, _: &World) -> ControlFlow<()> {
            assert!(step <= self.0, "the test went on");
            if step == self.0 {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        }
    }
    let tested = synctest_with(&sound(), setup().into(), &for_ticks(10), &mut StopAt(3));
    assert!(matches!(tested, Err(SynctestError::Interrupted)));
}

#[test]
fn a_synctest_with_an_unknown_bot_is_refused_with_the_known_ones() {
    let mut settings = for_ticks(1);
    settings.bots = vec!["nobody".to_owned()];
    let error = phalanx::synctest(&sound(), setup(), &settings).unwrap_err();
    assert!(matches!(
        error,
        SynctestError::Bots(BotError::Unknown { .. })
    ));
    assert!(error.to_string().ends_with("the bots are none"), "{error}");
}

#[test]
fn a_recorded_match_of_bots_verifies_and_passes_a_synctest() {
    let game = race::game();
    let runtime = Runtime::default();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("race.replay");
    let mut world = World::new(&game, Arc::new(setup()), &runtime).unwrap();
    let mut bots = Bots::new(&game, 2, &["rush".to_owned()]).unwrap();
    let mut recorder = Recorder::create(&path, &world, Spacing::Auto).unwrap();
    while world.verdict().is_none() {
        let turn = bots.next_turn(&world);
        recorder.turn(&world, &turn).unwrap();
        turn.apply(&mut world);
        bots.count_orders(&turn, &world);
    }
    let end = End::at(&world, EndReason::TickLimit);
    recorder.end(&world, &end).unwrap();
    assert_eq!(bots.seats()[0].counts.applied, 3);

    let verified = phalanx::replay::verify(&path, &game, &runtime).unwrap();
    assert_eq!(verified.end, Some(end));
    let settings = SynctestSettings::default();
    let tested = phalanx::synctest(&game, Subject::Replay(path), &settings).unwrap();
    assert_eq!(tested.agreed, verified.reached);
}
