//! What takes a forged schema to show: other engine rules than this build's, and hostile layouts.

use super::{Migration, MigrationError, StoredRules, release};
use crate::paths::PathCacheState;
use crate::schema::{Envelope, GameSchema, bare_snapshot};
use crate::state::{Layout, LayoutId, Reader, Record, encode};
use crate::support::Scene;
use crate::world::Header;
use crate::{Fx, Game, RULES_VERSION, RestoreError, Runtime, State, Vec2, World, limits};

#[test]
fn the_frozen_schema_of_rules_1_never_changes() {
    assert_eq!(crc32fast::hash(release::ENGINE_SCHEMA), 0x3e7a_80c3);
    let frozen = release::schema(String::new(), 1);
    let today = Game::builder("", 1).build().unwrap();
    // The engine's layouts can change only along with its rules.
    assert_eq!(frozen == *today.schema(), RULES_VERSION == release::RULES);
}

/// Twenty units on their way around a wall.
fn marching() -> (Scene, World) {
    let mut scene = Scene::new(90, 90, |x, y| x == 45 && y > 8);
    scene.spawn(20, Vec2::int(20, 70), Some(Vec2::int(70, 70)));
    let mut world = scene.world();
    (0..60).for_each(|_| world.step(&[]));
    (scene, world)
}

/// Migrates a world's snapshot as if `schema` had been the rules' when it was taken.
fn migrate_as(schema: GameSchema, world: &World) -> Result<(World, Vec<String>), MigrationError> {
    let bytes = world.snapshot().encode();
    let reader = &mut Reader::new(bare_snapshot(&bytes));
    let mut header = Header::read(reader).unwrap();
    header.rules = schema.rules_version();
    let state = [&encode(&header), reader.rest()].concat();
    let snapshot = Envelope::seal(&schema, |bytes| bytes.extend(state));
    let mut migration = Migration::new(world.game(), StoredRules::Schema(schema))?;
    let world = migration.world(&encode(&**world.setup()), &snapshot, &Runtime::default())?;
    let dropped = migration.dropped().iter().map(ToString::to_string);
    Ok((world, dropped.collect()))
}

fn earlier_rules(game: &Game) -> GameSchema {
    let mut schema = game.schema().clone();
    schema.0.rules -= 1;
    schema
}

fn rename_field(schema: &mut GameSchema, holder: &str, field: &str) {
    let record = schema.0.layouts.iter_mut().find_map(|layout| match layout {
        Layout::Record(record) if record.name == holder => Some(record),
        _ => None,
    });
    let mut fields = record.unwrap().fields.iter_mut();
    fields.find(|it| it.0 == field).unwrap().0 = format!("old_{field}");
}

fn has_paths(world: &World) -> bool {
    encode(&world.core.paths.cache_state()) != encode(&PathCacheState::default())
}

#[test]
fn other_engine_rules_lose_their_paths_and_marching_units_still_arrive() {
    let (scene, old) = marching();
    assert!(has_paths(&old));
    let (mut world, dropped) = migrate_as(earlier_rules(&scene.game), &old).unwrap();
    assert!(!has_paths(&world) && dropped.is_empty());
    assert!(world.bodies().eq(old.bodies()));
    (0..1200).for_each(|_| world.step(&[]));
    for body in world.bodies() {
        let is_there = body.position().is_within(Fx::int(6), Vec2::int(70, 70));
        assert!(body.has_arrived() && is_there, "{body:?}");
    }
}

#[test]
fn the_same_engine_rules_keep_their_paths_and_their_hash() {
    let (scene, old) = marching();
    let (world, _) = migrate_as(scene.game.schema().clone(), &old).unwrap();
    assert_eq!(world.hash(), old.hash());
}

#[test]
fn the_engines_own_state_and_setup_load_by_names() {
    let (scene, old) = marching();
    let mut schema = earlier_rules(&scene.game);
    rename_field(&mut schema, "Body", "review");
    rename_field(&mut schema, "Kind", "hard");
    rename_field(&mut schema, "PathCacheState", "routes");
    let (world, dropped) = migrate_as(schema, &old).unwrap();
    assert!(old.bodies().any(|body| body.review != 0));
    assert!(world.bodies().all(|body| body.review == 0));
    let expected = [
        r#"Body "old_review": 20 values"#,
        r#"Kind "old_hard": 1 value"#,
    ];
    assert_eq!(dropped, expected, "what is derived is no loss");
}

#[test]
fn newer_engine_rules_are_refused_as_such() {
    let (scene, old) = marching();
    let mut schema = scene.game.schema().clone();
    schema.0.rules += 1;
    let expected = MigrationError::NewerRules {
        stored: RULES_VERSION + 1,
        today: RULES_VERSION,
    };
    assert_eq!(migrate_as(schema, &old).unwrap_err(), expected);
}

/// Today's schema with more layouts, which `forge` makes given the id of the first. That one is
/// the layout of the setup.
fn with_setup_layout(game: &Game, forge: impl FnOnce(u32) -> Vec<Layout>) -> GameSchema {
    let mut schema = game.schema().clone();
    let first = schema.0.layouts.len() as u32;
    schema.0.setup = LayoutId(first);
    schema.0.layouts.extend(forge(first));
    schema
}

fn record(fields: &[(&str, u32)]) -> Layout {
    let fields = fields.iter().map(|&(name, id)| (name.into(), LayoutId(id)));
    Layout::Record(Record {
        name: "Setup".into(),
        fields: fields.collect(),
    })
}

#[test]
fn a_schema_that_no_build_could_have_written_is_refused() {
    let game = Scene::game().build().unwrap();
    let decode = |layout| GameSchema::decode(&with_setup_layout(&game, |_| vec![layout]).encode());
    assert!(decode(record(&[("seed", 0)])).is_ok());
    let forgeries = [
        Layout::List(LayoutId(u32::MAX)),
        Layout::Unsigned(0),
        Layout::Signed(200),
        Layout::Enum("Empty".into(), Vec::new()),
        record(&[("seed", 0), ("seed", 0)]),
        record(&[("\u{1b}[2J", 0)]),
        record(&[(&"x".repeat(limits::SCHEMA_NAME_BYTES + 1), 0)]),
    ];
    for layout in forgeries {
        assert!(decode(layout.clone()).is_err(), "{layout:?}");
    }
    let padded = with_setup_layout(&game, |_| vec![Layout::Boolean; limits::SCHEMA_BYTES]);
    assert!(GameSchema::decode(&padded.encode()).is_err());
}

fn migrate_setup(forge: impl FnOnce(u32) -> Vec<Layout>, bytes: &[u8]) -> String {
    let game = Scene::game().build().unwrap();
    let schema = GameSchema::decode(&with_setup_layout(&game, forge).encode()).unwrap();
    let mut migration = Migration::new(&game, StoredRules::Schema(schema)).unwrap();
    migration.setup(bytes).unwrap_err().to_string()
}

#[test]
fn a_layout_that_contains_itself_overflows_no_stack() {
    let dropped = migrate_setup(|first| vec![record(&[("gone", first)])], &[0]);
    assert!(dropped.contains("nested too deeply"), "{dropped}");
    let wrapped = migrate_setup(|first| vec![record(&[("0", first)])], &[0]);
    assert!(wrapped.contains("nested too deeply"), "{wrapped}");
    let chain =
        |first| Vec::from_iter((0..50_000).map(|it| record(&[("0", first + (it + 1) % 50_000)])));
    let chained = migrate_setup(chain, &[0]);
    assert!(chained.contains("too intricate"), "{chained}");
}

#[test]
fn a_layout_that_doubles_at_each_level_takes_no_more_work_than_its_bytes() {
    let doubling = |first: u32| {
        let level = |it| record(&[("a", first + it), ("b", first + it)]);
        let last = Layout::Trailing(LayoutId(0));
        (1..=100).map(level).chain([last]).collect()
    };
    let refusal = migrate_setup(doubling, &[]);
    assert!(refusal.contains("an early end"), "{refusal}");
}

#[test]
fn a_list_of_markers_cannot_grow_into_gigabytes_of_defaults() {
    #[derive(Clone, State)]
    struct Large([u8; 4096]);
    #[derive(Clone, State)]
    struct Marker;

    let mut scene = Scene::new(8, 8, |_, _| false);
    let mut old = Scene::game();
    old.declare_resource("list", 1, || vec![Marker; 1 << 20]);
    scene.game = old.build().unwrap();
    let new = Scene::game()
        .resource::<Vec<Large>>("list")
        .build()
        .unwrap();
    let bytes = scene.world().snapshot().encode();
    let refusal = World::restore(&new, scene.setup.into(), &Runtime::default(), &bytes);
    let is_too_large = |it: &str| it.contains("grows too large");
    assert!(matches!(refusal, Err(RestoreError::Unmigratable(it)) if is_too_large(&it)));
}
