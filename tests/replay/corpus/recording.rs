//! Records the corpus from its scenarios, and the wrong replays that every verifier must refuse.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use phalanx_config::{Catalogue, Scenario};
use phalanx_corpus::yard;
use phalanx_protocol::{Audience, Chat, End, EndReason, Entry, Name, Occupant, SeatView, Turn};
use phalanx_replay::{Header, Keyframe, Reader, Record, Spacing, Writer};
use phalanx_sim::{Game, PlayerId, Runtime, Tick, World};

use super::{drill, in_corpus};
use phalanx_testkit::Sandbox;

/// Every scenario is decided long before this.
const LAST_TICK: Tick = Tick(3000);
/// The tick whose hash is wrong in `wrong/hash`. `.ci/cross` expects it too.
pub const WRONG_TICK: u32 = 17;

/// Each file's bytes, by its path under `tests/corpus/`.
pub fn record_all() -> BTreeMap<&'static str, Vec<u8>> {
    let standard = phalanx_game::standard();
    let yard = yard::game();
    let scripted = |game, name, every| record(game, name, every, |_| Vec::new());
    let sandbox = Sandbox::new();
    for line in [
        "run duel --bot rush --seed 3 --keyframe-every 1500 --record duel",
        "replay cut duel --tick 2700 --output late",
    ] {
        sandbox.run(line).summary(0);
    }
    let [wrong_hash, wrong_bytes] = [Flaw::Hash, Flaw::Bytes].map(record_wrongly);
    BTreeMap::from([
        ("replays/standard/duel.replay", sandbox.read("duel")),
        ("replays/standard/late.replay", sandbox.read("late")),
        (
            "replays/standard/drill.replay",
            record(&standard, "standard/drill", 120, drill::entries),
        ),
        (
            "replays/standard/army.replay",
            scripted(&standard, "standard/army", 150),
        ),
        (
            "replays/standard/crowd.replay",
            scripted(&standard, "standard/crowd", 150),
        ),
        (
            "replays/standard/giants.replay",
            scripted(&standard, "standard/giants", 120),
        ),
        (
            "replays/standard/traffic.replay",
            scripted(&standard, "standard/traffic", 150),
        ),
        (
            "replays/standard/siege.replay",
            scripted(&standard, "standard/siege", 150),
        ),
        (
            "replays/standard/rout.replay",
            scripted(&standard, "standard/rout", 120),
        ),
        (
            "replays/yard/colliders.replay",
            scripted(&yard, "yard/colliders", 100),
        ),
        (
            "replays/yard/terrain.replay",
            scripted(&yard, "yard/terrain", 70),
        ),
        (
            "replays/scripts/homestead.replay",
            record_in_lua(
                "examples/homestead",
                "homestead.ron",
                &["--bot", "settler", "--keyframe-every", "400"],
            ),
        ),
        (
            "replays/scripts/portability.replay",
            record_in_lua(
                "tests/corpus/replays/scripts/portability",
                "portability/scenario.ron",
                &["--keyframe-every", "20"],
            ),
        ),
        ("wrong/hash.replay", wrong_hash),
        ("wrong/bytes.replay", wrong_bytes),
    ])
}

fn start(game: &Game, scenario: Scenario) -> (World, Writer<Vec<u8>>) {
    let header = Header::new(game, &scenario.setup).unwrap();
    let world = World::new(game, Arc::new(scenario.setup), &Runtime::default()).unwrap();
    (world, Writer::create(Vec::new(), &header).unwrap())
}

fn finish(world: &World, mut writer: Writer<Vec<u8>>) -> Vec<u8> {
    writer.end(&End::at(world, EndReason::TickLimit)).unwrap();
    std::mem::take(writer.get_mut())
}

fn record(game: &Game, name: &str, every: u32, players: fn(&World) -> Vec<Entry>) -> Vec<u8> {
    let path = in_corpus(&format!("replays/{name}.ron"));
    let scenario = Scenario::load(&path, game, &Catalogue::standard());
    let (mut world, mut writer) = start(game, scenario.unwrap_or_else(|error| panic!("{error}")));
    let spacing = Spacing::of_ticks(Some(every));
    let mut given = BTreeMap::new();
    // As in a hosted match, so that the bytes of these records are pinned too.
    let player = PlayerId(1);
    let speaker = Name::new("Zoë").unwrap();
    let seat = SeatView::new(player, speaker.clone(), 1, Occupant::Client);
    let chat = Chat {
        tick: Tick(0),
        player: Some(player),
        name: speaker,
        audience: Audience::All,
        line: "gl hf".parse().unwrap(),
    };
    writer.seats(&[seat]).and(writer.chat(&chat)).unwrap();
    while world.verdict().is_none() {
        assert!(world.tick() < LAST_TICK, "{name} is never decided");
        let mut entries = players(&world);
        for entry in &mut entries {
            if let Entry::Order {
                player, sequence, ..
            } = entry
            {
                *sequence = *given
                    .entry(*player)
                    .and_modify(|last| *last += 1)
                    .or_default();
            }
        }
        let turn = Turn::after(&world, entries);
        writer.turn(&turn).unwrap();
        turn.apply(&mut world);
        if writer.wants_keyframe(spacing, &world) || world.verdict().is_some() {
            writer.keyframe(&Keyframe::of(&world.snapshot())).unwrap();
        }
    }
    finish(&world, writer)
}

/// `game` is a folder of the repository, and `scenario` a file under `replays/scripts`.
fn record_in_lua(game: &str, scenario: &str, flags: &[&str]) -> Vec<u8> {
    let game = Path::new(env!("CARGO_MANIFEST_DIR")).join(game);
    let path = in_corpus("replays/scripts").join(scenario);
    let line = format!("run --json --record replay --ticks {LAST_TICK} --game");
    let mut arguments = Vec::from_iter(line.split(' '));
    arguments.extend([&game, &path].map(|it| it.to_str().unwrap()));
    arguments.extend(flags);
    let sandbox = Sandbox::new();
    let summary = sandbox.start_with(&arguments, &[]).wait().summary(0);
    assert_eq!(summary["reason"], "verdict", "{scenario} is never decided");
    sandbox.read("replay")
}

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    /// One bit of one tick's hash is flipped.
    Hash,
    /// The keyframe has the right hash, and the state of the tick before.
    Bytes,
}

/// A short match with right checksums and one flaw.
fn record_wrongly(flaw: Flaw) -> Vec<u8> {
    let text = br#"(
        map: Open(width: 16, height: 16),
        spawns: [(kind: "infantry", count: 3, at: (8, 8), spread: 0)],
    )"#;
    let game = phalanx_game::standard();
    let scenario = Scenario::parse("wrong", text, &game, &Catalogue::standard());
    let (mut world, mut writer) = start(&game, scenario.unwrap());
    let mut before = world.snapshot();
    while world.tick() < Tick(WRONG_TICK + 3) {
        let mut turn = Turn::after(&world, Vec::new());
        turn.previous_hash.0 ^= u64::from(flaw == Flaw::Hash && world.tick().0 == WRONG_TICK) << 63;
        writer.turn(&turn).unwrap();
        before = world.snapshot();
        turn.apply(&mut world);
    }
    let mut keyframe = Keyframe::of(&world.snapshot());
    if flaw == Flaw::Bytes {
        keyframe.state = Keyframe::of(&before).state;
    }
    writer.keyframe(&keyframe).unwrap();
    finish(&world, writer)
}

/// Whether the file at `path` holds the same match, however either is compressed.
pub fn is_stored(path: &Path, file: &[u8]) -> bool {
    let contents = |file: &[u8]| {
        let mut reader = Reader::open(file).ok()?;
        let header = reader.header();
        let start = (header.rules.clone(), header.setup.unpack().ok()?);
        let mut records = Vec::new();
        while let Some(mut record) = reader.next_record().ok()? {
            if let Record::Keyframe(keyframe) = &mut record {
                keyframe.state.0 = keyframe.state.unpack(usize::MAX).ok()?;
            }
            records.push(record);
        }
        Some((start, records))
    };
    let stored = fs::read(path).ok().and_then(|stored| contents(&stored));
    stored.is_some() && stored == contents(file)
}
