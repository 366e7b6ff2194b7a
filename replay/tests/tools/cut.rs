//! `cut`.

use phalanx_replay::{CutRange, FileError, cut, diff, verify};
use phalanx_sim::{Runtime, Tick};

use crate::{BAD, miscounting, new_path, record, sound};

fn around(tick: Tick) -> CutRange {
    CutRange {
        tick,
        before: 3,
        after: 2,
    }
}

#[test]
fn a_cut_verifies_alone_and_agrees_with_the_whole_replay() {
    let game = sound();
    let runtime = Runtime::default();
    let whole = record(&game);
    let output = new_path();
    let written = cut(&whole, &output, around(Tick(15)), &game, &runtime).unwrap();
    assert_eq!(written.start..=written.last, Tick(12)..=Tick(17));
    assert_eq!(written.bytes, output.metadata().unwrap().len());
    let report = verify(&output, &game, &runtime).unwrap();
    assert_eq!(report.reached.unwrap().hash, written.hash);
    let found = diff(&whole, &output, &game, &runtime).unwrap();
    assert_eq!(found.first_divergence(), None);
}

#[test]
fn a_cut_around_a_mismatch_grows_to_the_next_keyframe() {
    let whole = record(&miscounting());
    let runtime = Runtime::default();
    let written = cut(whole, new_path(), around(BAD), &sound(), &runtime).unwrap();
    assert_eq!(written.first_bad_tick, Some(BAD));
    assert_eq!(written.last, Tick(30));
}

#[test]
fn two_cuts_without_a_common_tick_cannot_be_compared() {
    let game = sound();
    let runtime = Runtime::default();
    let whole = record(&game);
    let [early, late] = [5, 35].map(|tick| {
        let output = new_path();
        cut(&whole, &output, around(Tick(tick)), &game, &runtime).unwrap();
        output
    });
    let compared = diff(early, late, &game, &runtime);
    assert!(matches!(compared, Err(FileError::NoCommonTick)));
}
