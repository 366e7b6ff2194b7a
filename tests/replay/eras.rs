//! A replay that begins under the first release's rules, and goes on under this build's.

use std::io::Cursor;

use phalanx_protocol::{End, EndReason, Turn};
use phalanx_replay::{Keyframe, Playback, Reader, Record, Upgrade, Writer};
use phalanx_sim::{Game, RULES_VERSION, Runtime, StateHash, Tick};
use phalanx_testkit::Sandbox;
use serde_json::json;

use crate::released::{fixture, with_replays};

/// `other-duel.replay` has a keyframe at the first, and none at the second.
const AT_A_KEYFRAME: u32 = 200;
const BETWEEN_KEYFRAMES: u32 = 230;
const LATER_KEYFRAME: u32 = 260;
const LAST: u32 = 290;

/// The start of `other-duel.replay`, upgraded at `tick` as `change` leaves that, and played on.
fn upgraded(tick: u32, change: impl Fn(&mut Upgrade)) -> Vec<u8> {
    let old = std::fs::read(fixture("other-duel.replay")).unwrap();
    let mut reader = Reader::open(&old[..]).unwrap();
    let mut place = reader.file_position();
    while reader.next_record().unwrap().is_some() && reader.tick() <= Tick(tick) {
        place = reader.file_position();
    }
    let mut playback = play(&old, &phalanx_game::standard());
    playback.seek(Tick(tick)).unwrap();
    let migrated = playback.into_world().unwrap();
    let mut upgrade = migrated.upgrade.unwrap();
    change(&mut upgrade);

    let mut writer = Writer::resume(old[..place.offset() as usize].to_vec(), place);
    writer.upgrade(&upgrade).unwrap();
    let mut world = migrated.world;
    while world.tick() < Tick(LAST) {
        let turn = Turn::after(&world, Vec::new());
        writer.turn(&turn).unwrap();
        turn.apply(&mut world);
        if world.tick() == Tick(LATER_KEYFRAME) {
            writer.keyframe(&Keyframe::of(&world.snapshot())).unwrap();
        }
    }
    writer.end(&End::at(&world, EndReason::Stopped)).unwrap();
    writer.get_ref().clone()
}

fn play<'a>(file: &'a [u8], game: &Game) -> Playback<Cursor<&'a [u8]>> {
    Playback::open(Cursor::new(file), game, &Runtime::default()).unwrap()
}

fn with_upgrade_at(tick: u32) -> Sandbox {
    let sandbox = with_replays();
    sandbox.write("both.replay", upgraded(tick, |_| {}));
    sandbox
}

#[test]
fn it_verifies_from_its_first_tick_to_its_last() {
    for tick in [AT_A_KEYFRAME, BETWEEN_KEYFRAMES] {
        let sandbox = with_upgrade_at(tick);
        for flags in ["--jobs 3", "--hashes h"] {
            let summary = sandbox
                .run(&format!("replay verify both.replay {flags}"))
                .summary(0);
            assert_eq!(
                (&summary["ticks"], &summary["complete"]),
                (&json!(LAST), &json!(true))
            );
        }
        assert_eq!(sandbox.hashes("h").len(), LAST as usize + 1);
    }
}

#[test]
fn a_seek_either_way_finds_the_rules_of_its_tick_with_or_without_an_end() {
    for upgrade in [AT_A_KEYFRAME, BETWEEN_KEYFRAMES] {
        let whole = upgraded(upgrade, |_| {});
        for file in [&whole[..], &whole[..whole.len() - 1]] {
            let mut playback = play(file, &phalanx_game::standard());
            for tick in [
                LAST - 1,
                upgrade - 1,
                upgrade,
                199,
                upgrade + 1,
                LATER_KEYFRAME,
                2,
            ] {
                playback.seek(Tick(tick)).unwrap();
                let is_new = tick >= upgrade;
                assert_eq!(playback.tick(), Tick(tick));
                assert_eq!(playback.world().is_some(), is_new, "{tick}");
                assert_eq!(playback.era().rules.rules_version == RULES_VERSION, is_new);
            }
        }
    }
}

#[test]
fn info_lists_the_upgrade() {
    let sandbox = with_upgrade_at(BETWEEN_KEYFRAMES);
    let info = sandbox.run("replay info both.replay").summary(0);
    assert_eq!(info["rules_version"], 1);
    assert_eq!(info["upgrades"][0]["tick"], BETWEEN_KEYFRAMES);
    assert_eq!(info["upgrades"][0]["rules_version"], RULES_VERSION);
}

#[test]
fn the_units_are_the_same_on_both_sides_of_the_upgrade() {
    let sandbox = with_upgrade_at(BETWEEN_KEYFRAMES);
    let units = |file| {
        let exit = sandbox.run(&format!("replay dump {file} --tick {BETWEEN_KEYFRAMES}"));
        let fields = ["id", "player", "kind", "x", "y", "health"];
        let records = exit.events("state").into_iter();
        Vec::from_iter(records.map(|record| fields.map(|name| record[name].clone())))
    };
    let before = units("other-duel.replay");
    assert!(before.len() > 10);
    assert_eq!(units("both.replay"), before);
}

#[test]
fn a_cut_keeps_the_upgrades_within_it_and_starts_in_the_era_of_its_first_tick() {
    for upgrade in [AT_A_KEYFRAME, BETWEEN_KEYFRAMES] {
        let sandbox = with_upgrade_at(upgrade);
        for (tick, rules, upgrades) in [
            (upgrade - 6, 1, 0),
            (upgrade - 5, 1, 1),
            (upgrade, 1, 1),
            (upgrade + 5, RULES_VERSION, 0),
        ] {
            let line = format!("replay cut both.replay --tick {tick} --before 5 --after 5 -o c");
            let cut = sandbox.run(&line).summary(0);
            let verified = sandbox.run("replay verify c").summary(0);
            assert_eq!(verified["ticks"], tick + 5);
            assert_eq!(verified["hash"], cut["hash"]);
            let info = sandbox.run("replay info c").summary(0);
            let listed = info["upgrades"].as_array().map_or(0, Vec::len);
            assert_eq!(
                (&info["rules_version"], listed),
                (&json!(rules), upgrades),
                "{tick}"
            );
        }
    }
}

#[test]
fn an_upgrade_whose_state_is_not_the_migrated_one_fails_at_its_tick() {
    let sandbox = Sandbox::new();
    let changes: [fn(&mut Upgrade); 2] = [
        |upgrade| upgrade.previous_hash = StateHash(1),
        |upgrade| upgrade.keyframe.hash = StateHash(1),
    ];
    for change in changes {
        sandbox.write("forged.replay", upgraded(BETWEEN_KEYFRAMES, change));
        let summary = sandbox.run("replay verify forged.replay").summary(1);
        assert_eq!(summary["first_bad_tick"], BETWEEN_KEYFRAMES);
    }
}

#[test]
fn the_ticks_after_an_upgrade_need_no_module() {
    let standard = phalanx_game::standard();
    let bare = phalanx_game::builder("phalanx", standard.version());
    let bare = bare.build().unwrap();
    let file = upgraded(BETWEEN_KEYFRAMES, |_| {});
    let open =
        |tick| Playback::open_near(Cursor::new(&file), &bare, &Runtime::default(), Tick(tick));
    assert!(open(BETWEEN_KEYFRAMES - 1).is_err());
    open(BETWEEN_KEYFRAMES).unwrap().seek(Tick(LAST)).unwrap();
}

#[test]
fn the_reader_gives_the_upgrade_that_was_written() {
    let file = upgraded(AT_A_KEYFRAME, |_| {});
    let mut reader = Reader::open(&file[..]).unwrap();
    let upgrade = loop {
        assert_eq!(reader.era().rules.rules_version, 1);
        if let Record::Upgrade(upgrade) = reader.next_record().unwrap().unwrap() {
            break upgrade;
        }
    };
    assert_eq!(**reader.era(), upgrade.era);
    assert_eq!(
        upgrade.era.schema.as_ref(),
        Some(phalanx_game::standard().schema())
    );
    assert_eq!(upgrade.keyframe.tick, Tick(AT_A_KEYFRAME));
}
