//! What can't be loaded is refused for what it is.

use std::collections::BTreeMap;

use phalanx_sim::schema::{MigrationError, bare_snapshot};
use phalanx_sim::{Fx, Game, Rect, RestoreError, Runtime, State, Tick, Vec2, World, state};

use crate::saves::{Save, assert_says, carried, giving, refusal, scene, version};
use crate::values::{ByHand, SHIELD, Shield, Stance};

#[test]
fn a_field_of_another_type_is_refused_by_its_type_and_name() {
    #[derive(Clone, Debug, State)]
    struct Fractional {
        charge: Fx,
    }

    let expected = "Shield.charge in the component \"it\" can't be migrated: it was a u16 and is now an Fx; convert it in the game's `migrate` hook";
    assert_eq!(refusal::<Vec<Fractional>>(vec![SHIELD]), expected);
    assert!(carried::<Vec<Fractional>>(Vec::<Shield>::new()).is_empty());
}

#[test]
fn a_number_that_no_longer_fits_is_refused_with_its_value() {
    #[derive(Clone, Debug, State)]
    struct Narrow {
        charge: u8,
    }

    assert_says(&refusal::<Narrow>(SHIELD), &["Shield.charge", "300", "u8"]);
    assert_says(&refusal::<u64>(-1_i8), &["-1 does not fit"]);
    assert_says(&refusal::<i8>(128_u8), &["128 does not fit"]);
}

#[test]
fn a_value_of_a_variant_that_is_gone_is_refused() {
    #[derive(Clone, Debug, State)]
    enum Fewer {
        Calm,
        Chase { prey: u32 },
    }

    let gone = refusal::<Fewer>(Stance::Guard { range: 1 });
    assert_says(&gone, &["Stance::Guard", "renamed_from"]);
    let named = refusal::<Fewer>(Stance::Chase(1));
    assert_says(&named, &["Stance::Chase", "gained or lost their names"]);
}

#[test]
fn a_value_is_never_swapped_for_the_defaults_of_an_unrelated_type() {
    assert_says(
        &refusal::<Rect>(Vec2::ZERO),
        &["struct Vec2", "struct Rect"],
    );
    assert_says(&refusal::<Shield>(Tick(3)), &["u32", "struct Shield"]);
    assert_says(&refusal::<Option<u8>>(0_u8), &["u8", "Option"]);
    assert_says(&refusal::<[u8; 3]>([1_u8, 2]), &["2 items", "array of 3"]);
}

#[test]
fn keys_that_have_become_equal_are_refused() {
    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, State)]
    struct Shorter(u8);

    let old = BTreeMap::from([((1_u8, 1_u8), true), ((1, 2), false)]);
    assert_says(&refusal::<BTreeMap<Shorter, bool>>(old), &["distinct"]);
}

#[test]
fn a_hand_written_type_is_refused_when_it_changes_goes_or_comes_without_a_default() {
    assert_says(&refusal::<ByHand<2>>(ByHand::<1>(1)), &["version 1", "2"]);
    let nested = refusal::<Vec<ByHand<2>>>(vec![ByHand::<1>(1)]);
    assert_says(&nested, &["hand-written type of version 1"]);
    let gone = refusal::<(u8, u8)>((1_u8, 2_u8, ByHand::<1>(1)));
    assert_says(&gone, &["only its hand-written type"]);
    let new = refusal::<(u8, u8, ByHand<1>)>((1_u8, 2_u8));
    assert_says(&new, &["has no default"]);
}

#[test]
fn a_save_of_another_game_or_a_newer_version_is_refused_as_such() {
    let save = Save::of_game(version(2));
    let newer = MigrationError::NewerGame {
        stored: 2,
        today: 1,
    };
    assert_eq!(save.load(version(1)).unwrap_err(), newer);
    let other = save.load(Game::builder("chess", 5)).unwrap_err();
    assert!(matches!(other, MigrationError::OtherGame { .. }), "{other}");

    let older = scene(version(1));
    let runtime = Runtime::default();
    let restored = World::restore(&older.game, older.setup.into(), &runtime, &save.snapshot);
    assert!(matches!(restored, Err(RestoreError::Foreign(it)) if it.contains("newer")));
}

#[test]
fn a_snapshot_is_refused_with_another_setup_or_schema_than_its_own() {
    let mut save = Save::of_game(version(1));
    let mut other = scene(version(2));
    other.setup.seed += 1;
    let another_setup = RestoreError::Foreign("another setup".into());
    let setup = other.setup.clone().into();
    let restored = World::restore(&other.game, setup, &Runtime::default(), &save.snapshot);
    assert_eq!(restored.unwrap_err(), another_setup);
    save.setup = state::encode(&other.setup);
    assert_eq!(save.load(version(2)).unwrap_err(), another_setup.into());

    let mut save = Save::of_game(version(1));
    save.rules = Save::of_game(version(1).event::<u8>("ping")).rules;
    assert_says(&save.load(version(2)).unwrap_err(), &["another schema"]);
    save.snapshot = bare_snapshot(&save.snapshot).to_vec();
    assert_says(&save.load(version(2)).unwrap_err(), &["other state"]);
}

#[test]
fn any_changed_or_missing_byte_of_an_older_snapshot_is_called_damage() {
    let sound = Save::of_game(giving(version(1), "it", SHIELD));
    let game = version(2).build().unwrap();
    let mut migration = sound.migration(&game);
    let runtime = Runtime::default();
    let mut load = |bytes: &[u8]| migration.world(&sound.setup, bytes, &runtime);
    load(&sound.snapshot).unwrap();
    for offset in 1..sound.snapshot.len() {
        let mut flipped = sound.snapshot.clone();
        flipped[offset] ^= 1;
        assert_says(&load(&flipped).unwrap_err(), &["a damaged snapshot"]);
        let cut = &sound.snapshot[..offset];
        assert_says(&load(cut).unwrap_err(), &["a damaged snapshot"]);
    }
}

#[test]
fn a_setup_that_is_cut_short_is_called_damaged() {
    let mut save = Save::of_game(version(1));
    save.setup.pop();
    assert_says(&save.load(version(2)).unwrap_err(), &["a damaged setup"]);
}

#[test]
fn a_migrated_world_must_pass_the_games_check_of_restored_state() {
    let strict = version(2).check_restored(|_| Err("luck"));
    let refusal = Save::of_game(version(1)).load(strict).unwrap_err();
    assert_eq!(refusal, RestoreError::Impossible("luck").into());
}
