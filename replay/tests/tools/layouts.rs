//! A game whose layout has changed while its version has not. The hashes say whether it plays alike.

use phalanx_replay::{FileError, ReplayError, ReplayFile, verify};
use phalanx_sim::{Game, GameBuilder, Phase, Runtime, State, System, Tick};

use crate::{Counter, LAST, record, sound};

fn counting<T: State + Default>(steps: fn(&mut T) -> &mut u32) -> GameBuilder {
    let count = System::new("count", Phase::Script, move |context, _| {
        *steps(&mut context.resource_mut::<T>()) += 1;
    });
    Game::builder("counter", 1)
        .resource::<T>("counter")
        .system(count.writes::<T>())
}

#[track_caller]
fn assert_plays_the_old_replay(game: GameBuilder) {
    let game = game.build().unwrap();
    assert_ne!(game.schema(), sound().schema());
    let report = verify(record(&sound()), &game, &Runtime::default()).unwrap();
    assert_eq!(report.steps, u64::from(LAST.0));
}

#[test]
fn a_renamed_field_strands_no_replay() {
    #[derive(Clone, Default, State)]
    struct Tally {
        #[state(renamed_from = "steps")]
        count: u32,
    }

    assert_plays_the_old_replay(counting(|tally: &mut Tally| &mut tally.count));
}

#[test]
fn an_unused_event_strands_no_replay() {
    #[derive(Clone, State)]
    struct Rang;

    let game = counting(|counter: &mut Counter| &mut counter.steps);
    assert_plays_the_old_replay(game.event::<Rang>("rang"));
}

#[test]
fn a_new_field_is_called_a_forgotten_version_and_not_damage() {
    #[derive(Clone, Default, State)]
    struct Longer {
        steps: u32,
        #[state(default = 1)]
        laps: u32,
    }

    let game = counting(|it: &mut Longer| &mut it.steps).build().unwrap();
    let path = record(&sound());
    let file = ReplayFile::open(&path).unwrap();
    let error = file.playback_at(&game, &Runtime::default(), Tick(20)).err();
    let Some(FileError::Unusable { cause, .. }) = error else {
        panic!("{error:?}");
    };
    assert!(matches!(cause, ReplayError::Unversioned(_)), "{cause}");
}
