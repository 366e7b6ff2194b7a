//! Small files that would take memory out of all proportion.

use std::io::Cursor;

use miniz_oxide::deflate::compress_to_vec;
use phalanx_fuzz_harness::scenes::{self, GAME};
use phalanx_game::fields::Teams;
use phalanx_protocol::limits::state_bytes;
use phalanx_protocol::{PackedSetup, PackedState};
use phalanx_replay::{Header, Keyframe, Playback, Writer};
use phalanx_sim::setup::Setup;
use phalanx_sim::{Runtime, StateHash, Tick, limits};

/// Why a replay that starts from this packed state is refused.
fn refusal_of_keyframe(setup: &Setup, packed: Vec<u8>) -> String {
    let tick = Tick(1);
    let hash = StateHash(0);
    let state = PackedState(packed);
    let mut header = Header::new(&GAME, setup).unwrap();
    header.start = tick;
    let mut writer = Writer::create(Vec::new(), &header).unwrap();
    writer.keyframe(&Keyframe { tick, hash, state }).unwrap();
    let playback = Playback::open(Cursor::new(writer.get_ref()), &GAME, &Runtime::default());
    playback.err().unwrap().to_string()
}

#[test]
fn a_keyframe_is_unpacked_only_in_proportion_to_its_bytes() {
    let mut setup = scenes::skirmish();
    setup.max_entities = limits::ENTITIES;
    let refusal = refusal_of_keyframe(&setup, compress_to_vec(&vec![0; 4 << 20], 6));
    assert!(refusal.contains("more than its limit"), "{refusal}");
}

#[test]
fn a_keyframe_is_unpacked_only_as_far_as_its_setup_allows() {
    let setup = scenes::skirmish();
    let most = state_bytes(&setup);
    assert!(most < 40 << 20);
    let refusal = refusal_of_keyframe(&setup, compress_to_vec(&vec![0; most + 1], 0));
    assert!(refusal.contains(&format!("limit of {most} ")), "{refusal}");
}

#[test]
fn a_setup_with_a_list_beyond_its_limit_is_refused_as_it_is_unpacked() {
    let sound = scenes::skirmish();
    let lengthen: [fn(&mut Setup, usize); 4] = [
        |it, more| it.kinds = vec![it.kinds[0].clone(); limits::KINDS + more],
        |it, more| it.obstacles = vec![it.obstacles[0]; limits::OBSTACLES + more],
        |it, more| it.spawns = vec![it.spawns[0]; limits::SPAWNS + more],
        |it, more| it.orders = vec![it.orders[0].clone(); limits::SCRIPTED_ORDERS + more],
    ];
    for lengthen in lengthen {
        let unpacked = |more| {
            let mut setup = sound.clone();
            lengthen(&mut setup, more);
            PackedSetup::pack(&setup)
                .unwrap()
                .unpack()
                .map(|it| it == setup)
        };
        assert_eq!(unpacked(0), Ok(true));
        let refusal = unpacked(1).unwrap_err().to_string();
        assert!(refusal.contains("beyond its limit"), "{refusal}");
    }
}

#[test]
fn a_field_beyond_its_limit_is_refused_before_it_is_decoded() {
    let mut setup = scenes::skirmish();
    setup
        .fields
        .set(&Teams(vec![Vec::new(); limits::FIELD_BYTES]));
    let refusal = setup.check(&GAME).unwrap_err().to_string();
    assert!(refusal.starts_with("teams takes"), "{refusal}");
}
