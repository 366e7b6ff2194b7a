//! State, orders and systems that are declared at run time.

use phalanx_sim::reflect::{Deserialize, Role, TableId, Value};
use phalanx_sim::view::{ShownTo, Viewer};
use phalanx_sim::*;

use crate::support::Scene;

/// Stands for a script's record, which backs every table here.
#[derive(Clone, Debug, PartialEq, State, Deserialize)]
#[serde(transparent)]
struct Record(Vec<i64>);

fn scene(game: GameBuilder) -> Scene {
    let mut scene = Scene::new(16, 16, |_, _| false);
    scene.game = game.build().unwrap();
    scene.spawn(1, Vec2::int(8, 8), None);
    scene
}

fn unit() -> Entity {
    Entity::from_id(0).unwrap()
}

/// A component for each rate, with a system that gives it to the unit and adds the rate to it.
fn counters(rates: [i64; 2]) -> (GameBuilder, Vec<TableId>) {
    let mut game = Game::builder(&String::from("counters"), 1);
    let mut tables = Vec::new();
    for (number, rate) in rates.into_iter().enumerate() {
        let name = format!("counter{number}");
        let table = game.declare_component::<Record>(&name, 1);
        let count = System::new(&name, Phase::Late, move |context, commands| {
            let mut records = context.write_by_id::<Record>(table);
            commands.for_each_mut(&mut records, |_, _, record| record.0[0] += rate);
        });
        let count = count
            .set_up(move |_, commands| commands.add_by_id(unit(), table, Record(vec![0])))
            .writes_by_id(table);
        game = game.system(count);
        tables.push(table);
    }
    (game, tables)
}

fn run(scene: &Scene, ticks: u32) -> World {
    let mut world = scene.world();
    (0..ticks).for_each(|_| world.step(&[]));
    world
}

#[test]
fn two_components_of_one_type_are_stepped_hashed_saved_restored_and_dumped_apart() {
    let scene = scene(counters([1, 10]).0);
    let mut world = run(&scene, 3);
    let dump = |world: &World| world.dump_entities(&[unit()])[0].to_string();
    assert!(dump(&world).ends_with(r#""counter0":[3],"counter1":[30]}"#));

    let bytes = world.snapshot().encode();
    let setup = world.setup().clone();
    let mut restored = World::restore(&scene.game, setup, &Runtime::default(), &bytes).unwrap();
    world.step(&[]);
    restored.step(&[]);
    assert_eq!(restored.hash(), world.hash());
    assert!(dump(&restored).ends_with(r#""counter0":[4],"counter1":[40]}"#));

    for (rates, field) in [([2, 10], "counter0.0"), ([1, 11], "counter1.0")] {
        let other = run(&self::scene(counters(rates).0), 4);
        assert_ne!(other.hash(), world.hash());
        let fields = Vec::from_iter(world.diff(&other, 9).into_iter().map(|it| it.field));
        assert_eq!(fields, [field]);
    }
}

#[test]
fn a_table_has_the_same_hash_and_bytes_whether_it_is_found_by_type_or_by_id() {
    let by_type = Game::builder("one", 1)
        .component::<Record>("record")
        .on_added::<Unit>(|_, commands, unit| commands.add(unit, (Record(vec![7]),)));
    let mut by_id = Game::builder("one", 1);
    let table = by_id.declare_component::<Record>("record", 1);
    let units = by_id.table("unit").unwrap();
    let by_id = by_id.on_added_by_id(units, move |_, commands, unit| {
        commands.add_by_id(unit, table, Record(vec![7]));
    });
    let [left, right] = [by_type, by_id].map(|game| run(&scene(game), 1));
    assert_eq!(left.snapshot().encode(), right.snapshot().encode());
    let value = right.view().value_by_id(table, unit());
    assert_eq!(value, Some(Value::of(&vec![7_i64])));
}

#[test]
fn declared_orders_hooks_resources_and_events_each_reach_their_own_table() {
    let (mut game, tables) = counters([1, 10]);
    let total = game.declare_resource("total", 1, || Record(vec![100]));
    let lost = game.declare_event::<Record>("lost", 1);
    for (name, table) in [("Drop0", tables[0]), ("Drop1", tables[1])] {
        game = game.declare_order(
            name,
            |fields: &Record, _| fields.0.is_empty().then_some(()).ok_or("too long".into()),
            move |_, issued, _, commands| {
                commands.remove_by_id(issued.units[0], table);
                Ok(())
            },
        );
    }
    let game = game
        .on_removed_by_id(tables[1], move |context, commands, _, record: &Record| {
            context.resource_mut_by_id::<Record>(total).0[0] += record.0[0];
            commands.emit_by_id(lost, record.clone());
        })
        .show_by_id::<Record>(tables[0], ShownTo::All)
        .show_event_by_id(lost, |_: &Record, _| true);
    let mut world = run(&scene(game), 2);
    let orders = [("Drop0", "[1]"), ("Drop1", "[]")].map(|(name, fields)| {
        world
            .game()
            .order_from_json([unit()], name, fields)
            .unwrap()
    });
    let player = PlayerId(0);
    world.step(
        &orders
            .each_ref()
            .map(|bytes| Input::Order { player, bytes }),
    );

    assert_eq!(
        world.outcomes(),
        [Err(OrderError::Refused("too long".into())), Ok(())]
    );
    assert_eq!(world.view().resource_by_id::<Record>(total).0, [120]);
    assert_eq!(
        world.view().events_by_id::<Record>(lost),
        [Record(vec![20])]
    );
    let mut viewer = Viewer::new(&world, None);
    viewer.note_events(&world, 9);
    let changes = viewer.changes(&world, 9);
    assert_eq!(
        changes.details,
        [("counter0".into(), Value::of(&vec![3_i64]), vec![1])]
    );
    assert_eq!(
        changes.events,
        [(Tick(3), "lost".into(), Value::of(&vec![20_i64]))]
    );
    assert_eq!(
        world.game().tables().last(),
        Some((lost, "lost", Role::Event))
    );
}

#[test]
#[should_panic(expected = "the system peek must declare that it reads counter1")]
fn access_to_one_table_gives_none_to_another_of_its_type() {
    let (game, tables) = counters([1, 1]);
    let other = tables[1];
    let peek = System::new("peek", Phase::Script, move |context, _| {
        context.read_by_id::<Record>(other).len();
    });
    run(&scene(game.system(peek.reads_by_id(tables[0]))), 1);
}

#[test]
fn a_command_for_a_table_of_another_type_or_role_is_an_error() {
    let (mut game, tables) = counters([1, 1]);
    let event = game.declare_event::<Record>("event", 1);
    let misuse = System::new("misuse", Phase::Script, move |_, commands| {
        commands.add_by_id(unit(), tables[0], 5_u8);
        commands.emit_by_id(tables[0], Record(vec![]));
        commands.remove_by_id(unit(), event);
        commands.add(unit(), (Record(vec![]),));
    });
    let world = run(&scene(game.system(misuse)), 1);
    let is_unregistered = |error: &&_| matches!(error, CommandError::Unregistered(_));
    assert_eq!(
        world
            .command_errors()
            .iter()
            .filter(is_unregistered)
            .count(),
        4
    );
}

#[test]
fn a_game_that_names_a_foreign_id_or_the_wrong_type_is_refused() {
    let (game, tables) = counters([1, 1]);
    let wrong_type = game.on_removed_by_id(tables[0], |_, _, _, _: &u8| {});
    assert_eq!(
        wrong_type.build().unwrap_err().to_string(),
        "a hook watches TableId(2) of u8, which is no component"
    );
    let system = System::new("idle", Phase::Late, |_, _| {}).reads_by_id(tables[0]);
    assert!(Game::builder("empty", 1).system(system).build().is_err());
}

#[test]
fn the_deserialize_derive_honours_serdes_attributes_and_keeps_the_types_name() {
    #[derive(Clone, Debug, Default, PartialEq, State, Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Stance {
        #[default]
        Calm,
        Guard(u8),
    }
    #[derive(Clone, Debug, PartialEq, State, Deserialize)]
    #[state(version = 2)]
    #[serde(deny_unknown_fields)]
    struct Patrol<T> {
        by: Vec<T>,
        #[serde(default, rename = "as")]
        stance: Stance,
    }
    #[derive(Debug, Deserialize)]
    #[serde(rename = "Stop")]
    struct Halt;

    let read = serde_json::from_str::<Patrol<u8>>;
    assert_eq!(read(r#"{"by":[1]}"#).unwrap().stance, Stance::Calm);
    assert_eq!(
        read(r#"{"by":[],"as":{"guard":2}}"#).unwrap().stance,
        Stance::Guard(2)
    );
    assert!(read(r#"{"by":[],"to":1}"#).is_err());
    assert!(read("5").unwrap_err().to_string().contains("struct Patrol"));
    serde_json::from_str::<Halt>("null").unwrap();
}
