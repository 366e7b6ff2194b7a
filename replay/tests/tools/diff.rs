//! `diff`.

use phalanx_replay::diff;
use phalanx_sim::{Runtime, Tick};

use crate::{BAD, LAST, miscounting, record, sound};

#[test]
fn two_runs_of_one_build_agree() {
    let game = sound();
    let found = diff(record(&game), record(&game), &game, &Runtime::default()).unwrap();
    assert_eq!(found.first_divergence(), None);
    assert_eq!(found.shared, Tick(0)..=LAST);
    assert_eq!(found.to_string(), "The replays agree from tick 0 to 40");
}

#[test]
fn runs_of_two_builds_diverge_in_a_field_that_the_next_keyframe_shows() {
    let game = sound();
    let other = record(&miscounting());
    let found = diff(record(&game), other, &game, &Runtime::default()).unwrap();
    assert_eq!(found.first_divergence(), Some(("state", BAD)));
    let state = found.state.unwrap();
    assert_eq!(state.reproduces, Some([true, false]));
    let (tick, differences) = state.compared.unwrap();
    assert_eq!(tick, Tick(30));
    assert_eq!(differences.fields[0].field, "counter.steps");
}
