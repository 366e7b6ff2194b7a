//! The hash covers every field that a snapshot holds, and a snapshot holds all that the future depends on.

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::runtime::Workers;
use crate::setup::{Domain, Filter};
use crate::support::{Scene, cents, runtime, terrain};
use crate::{
    Angle, Collider, Commands, Context, Entity, Fx, Kernel, KindId, Phase, PlayerId, Shape,
    Station, System, Unit, Vec2, Visibility,
};

#[derive(Clone, Debug, State)]
struct Lamp {
    until: Tick,
    lit_by: Option<Entity>,
}

#[derive(Clone, Debug, Default, State)]
struct Score(Vec<u32>);

/// Spawns and despawns all the time, so that the free lists are in use.
fn churn(context: &Context<'_>, commands: &mut Commands<'_>) {
    let now = context.tick();
    context
        .read::<Lamp>()
        .iter()
        .filter(|(_, lamp)| lamp.until == now)
        .for_each(|(old, _)| commands.despawn(old));
    let mut random = context.random(Entity::NONE, "lamp");
    let at = Vec2::int(random.below(300) as i32, random.below(300) as i32);
    let lamp = Lamp {
        until: now.after(2 + random.below(4)),
        lit_by: Some(Entity::first(0)),
    };
    let offset = Vec2::int(1, 0);
    let radius = Fx::int(9);
    let mut collider = Collider::of([
        Shape::Circle { offset, radius },
        Shape::Rect {
            offset,
            size: Vec2::int(1, 2),
        },
    ]);
    collider = collider.sensor().without_map().with_layers(Filter::GROUND);
    let unit = commands.spawn((lamp, Unit::new(KindId(0), PlayerId(1), at), collider));
    commands.move_to(unit, at + Vec2::int(0, 1));
    context.resource_mut::<Score>().0 = vec![now.0];
}

/// Changes the ground and the tower's outline before the match, so that all know of that.
fn set_up(_: &Context<'_>, commands: &mut Commands<'_>) {
    let hall = Shape::Circle {
        offset: Vec2::ZERO,
        radius: Fx::int(2),
    };
    commands.add(Entity::first(1), (Collider::of([hall]),));
    commands.set_terrain(Vec2::int(13, 12), terrain('%'));
}

/// Gives a unit every trait, and changes the ground and a building where the third player can't see.
fn transform(context: &Context<'_>, commands: &mut Commands<'_>) {
    let [obstacle, tower, unit] = [0, 1, 2].map(Entity::first);
    match context.tick().0 {
        0 => {
            commands.set_radius(tower, Fx::ONE);
            commands.set_terrain(context.body(obstacle).unwrap().position(), terrain('='));
            commands.set_sight(unit, Some(Fx::int(20)));
            commands.set_visibility(unit, Visibility::Hidden);
            commands.set_speed(unit, Some(Fx::ONE));
            let last = context
                .bodies()
                .filter(|it| it.is_marching())
                .last()
                .unwrap();
            let station = Station::new(0, Vec2::int(165, 206));
            commands.keep_station(last.entity(), station.with_slot(Vec2::ZERO));
        }
        _ => {
            commands.impulse(unit, Vec2::int(1, 1));
            commands.set_facing(unit, Angle::QUARTER);
            commands.turn_to(unit, Angle::HALF);
        }
    }
}

/// Has the first unit that marches press on.
fn press_on(context: &Context<'_>, commands: &mut Commands<'_>) {
    let leader = context.bodies().find(|body| body.is_marching());
    let leader = leader.map(|body| body.entity());
    if let Some((unit, to)) = leader.and_then(|it| Some((it, context.destination(it)?))) {
        commands.press_on(unit, to);
    }
}

/// More goals in walls than a tick's path work can serve, so that a search is left half done.
fn busy_scene() -> Scene {
    let mut scene = Scene::drawn(300, 300, |x, y| {
        let is_wall = x % 50 == 25 && y % 100 > 5 || y % 32 == 31 && x % 3 == 0;
        match (is_wall, x, y) {
            (true, ..) => '@',
            (_, 12, 12) | (_, 61, 60) => '%',
            _ => '.',
        }
    });
    scene.setup.players = 3;
    let system = System::new("churn", Phase::Late, churn)
        .reads::<Lamp>()
        .writes::<Score>();
    scene.game = Scene::game()
        .component::<Lamp>("lamp")
        .resource::<Score>("score")
        .system(system)
        .system(System::new("press", Phase::Late, press_on))
        .system(System::new("transform", Phase::Late, transform).set_up(set_up))
        .build()
        .unwrap();
    scene.obstacle(Vec2::int(60, 60), Fx::int(3));
    scene.kind("tower").domain = Domain::Static;
    scene.spawn(1, Vec2::int(290, 290), None).player = PlayerId::NEUTRAL;
    scene.kind("walker");
    scene.spawn(1, Vec2::int(280, 5), None);
    scene
        .spawn(300, Vec2::int(150, 150), Some(Vec2::int(10, 30)))
        .spread = Some(Fx::int(200));
    // Too near to their goals to borrow a route.
    for number in 0..900 {
        let to = Vec2::int(25 + number % 6 * 50, 10 + number / 6);
        scene.spawn(1, to - Vec2::int(15, 0), Some(to));
    }
    // A queue in front of an enemy, beside a gap between two towers.
    scene.spawn(40, Vec2::int(150, 206), Some(Vec2::int(165, 206)));
    scene.spawn(1, Vec2::int(154, 206), None).player = PlayerId(1);
    for y in [21_190, 21_410] {
        let tower = scene.spawn(1, Vec2::new(Fx::int(156), cents(y)), None);
        tower.kind = KindId(1);
        tower.player = PlayerId::NEUTRAL;
        tower.spread = Some(Fx::ZERO);
    }
    scene
}

/// Finds where each field lies in a snapshot's bytes. List items share their path.
#[derive(Default)]
struct Offsets {
    bytes: Vec<u8>,
    path: Vec<String>,
    fields: BTreeMap<String, Vec<usize>>,
    /// The lists and options that have no item somewhere, and those that have one somewhere.
    empty: BTreeSet<String>,
    filled: BTreeSet<String>,
}

impl Offsets {
    fn shape(&mut self, value: u64, bits: u32) {
        Writer(&mut self.bytes).unsigned(value, bits);
    }

    fn note(&mut self, is_filled: bool) {
        let paths = if is_filled {
            &mut self.filled
        } else {
            &mut self.empty
        };
        paths.insert(self.path.join("."));
    }

    fn leaf(&mut self) -> Writer<'_> {
        self.fields
            .entry(self.path.join("."))
            .or_default()
            .push(self.bytes.len());
        Writer(&mut self.bytes)
    }
}

impl Visitor for Offsets {
    fn unsigned(&mut self, value: u64, bits: u32) {
        self.leaf().unsigned(value, bits);
    }

    fn signed(&mut self, value: i64, bits: u32) {
        self.leaf().signed(value, bits);
    }

    fn optional(&mut self, present: bool) {
        self.shape(present.into(), 8);
        self.note(present);
    }

    fn list(&mut self, length: u32) {
        self.note(length > 0);
        self.shape(length.into(), 32);
        self.path.push("#".into());
    }

    fn variant(&mut self, index: u8, _name: &str) {
        self.unsigned(index.into(), 8);
        self.path.push(String::new());
    }

    fn record(&mut self) {
        self.path.push(String::new());
    }

    fn field(&mut self, name: &str) {
        *self.path.last_mut().unwrap() = name.into();
    }

    fn end(&mut self) {
        self.path.pop();
    }
}

/// Steps until every list of the state has an item, but for the table that stands for the bodies.
fn busiest(world: &mut World) -> Offsets {
    let mut empty = Vec::new();
    for _ in 0..20 {
        world.step(&[]);
        let mut offsets = Offsets::default();
        world.snapshot().visit(&mut offsets);
        empty = Vec::from_iter(offsets.empty.difference(&offsets.filled).cloned());
        if empty == ["unit"] {
            return offsets;
        }
    }
    panic!("the scene must fill every list, and these stayed empty: {empty:?}");
}

/// The fields come from the derive, so a new one is tried without being named here.
#[test]
fn changing_any_field_of_the_state_changes_the_hash() {
    let scene = busy_scene();
    let mut world = scene.world();
    let offsets = busiest(&mut world);
    assert_eq!(offsets.bytes, bare_snapshot(&world.snapshot().encode()));

    let hash_after = |offset: usize, bit: u32| {
        let mut bytes = offsets.bytes.clone();
        bytes[offset] ^= 1 << bit;
        let mut changed =
            World::empty(&scene.game, world.setup().clone(), &Runtime::default()).unwrap();
        changed
            .read(&mut Reader::new(&bytes))
            .ok()
            .map(|_| changed.hash)
    };
    assert_eq!(
        hash_after(offsets.fields["hash"][0], 0),
        Some(world.hash),
        "reading must recompute the hash"
    );
    let fields = offsets
        .fields
        .iter()
        .filter(|(path, _)| !path.starts_with("header") && *path != "hash");
    let mut locked = Vec::new();
    for (path, places) in fields.clone() {
        let tries = places
            .iter()
            .rev()
            .take(4)
            .flat_map(|&offset| (0..7).map(move |bit| (offset, bit)));
        let hashes: Vec<_> = tries
            .filter_map(|(offset, bit)| hash_after(offset, bit))
            .take(3)
            .collect();
        assert!(!hashes.contains(&world.hash), "{path} is not hashed");
        if hashes.is_empty() {
            locked.push(path.as_str());
        }
    }
    // No snapshot can be read with one of these changed alone: other parts name the same entity,
    // a marker has one value, and another shape has other fields.
    locked.retain(|path| !path.ends_with(".entity"));
    let expected = [
        "alive.#.value",
        "collider.#.value.shapes.#",
        "globals.ghosts.#.building.shapes.#",
    ];
    assert_eq!(locked, expected);
    assert!(fields.count() > 40);
}

#[test]
fn a_world_restored_again_and_again_keeps_the_hashes_of_one_left_alone() {
    let scene = busy_scene();
    let other = runtime(2, Kernel::Portable, &[("index.staggered", "true")]);
    let mut steady = scene.world();
    let mut restored = scene.world_on(&other);
    for tick in 0..260 {
        if tick < 12 || tick % 50 == 0 {
            let bytes = restored.snapshot().encode();
            assert_eq!(bytes, steady.snapshot().encode(), "tick {tick}");
            restored = World::restore(&scene.game, steady.setup().clone(), &other, &bytes).unwrap();
        }
        assert_eq!(restored.hash(), steady.hash(), "tick {tick}");
        steady.step(&[]);
        restored.step(&[]);
    }
}

#[test]
fn a_snapshot_keeps_its_tick_while_the_world_moves_on() {
    let mut world = busy_scene().world();
    world.step(&[]);
    let snapshot = world.snapshot();
    let bytes = world.snapshot().encode();
    (0..10).for_each(|_| world.step(&[]));
    assert_eq!((snapshot.tick(), snapshot.encode()), (Tick(1), bytes));
}

#[test]
fn a_damaged_or_foreign_snapshot_is_refused() {
    let scene = busy_scene();
    let world = scene.world();
    let runtime = Runtime::default();
    let bytes = world.snapshot().encode();
    let restore = |game: &Game, setup: &Setup, bytes: &[u8]| {
        World::restore(game, setup.clone().into(), &runtime, bytes)
    };
    for offset in (0..bytes.len()).step_by(97) {
        let mut damaged = bytes.clone();
        damaged[offset] ^= 4;
        assert!(
            restore(&scene.game, &scene.setup, &damaged).is_err(),
            "byte {offset}"
        );
        assert!(
            restore(&scene.game, &scene.setup, &bytes[..offset]).is_err(),
            "cut at {offset}"
        );
    }
    let other_game = Game::builder("other", 1).build().unwrap();
    assert!(matches!(
        restore(&other_game, &scene.setup, &bytes),
        Err(RestoreError::Foreign(_))
    ));
    let other_setup = Setup {
        seed: 1,
        ..scene.setup.clone()
    };
    assert_eq!(
        restore(&scene.game, &other_setup, &bytes).unwrap_err(),
        RestoreError::Foreign("another setup".into())
    );
}

#[test]
fn a_forged_snapshot_with_a_matching_hash_is_refused_or_steps_without_a_panic() {
    let scene = busy_scene();
    let mut world = scene.world();
    let offsets = busiest(&mut world);
    let mut refused = 0;
    for (places, bit) in offsets
        .fields
        .values()
        .flat_map(|places| [(places, 0), (places, 6)])
    {
        let mut bytes = offsets.bytes.clone();
        bytes[places[places.len() / 2]] ^= 1 << bit;
        let mut forged =
            World::empty(&scene.game, world.setup().clone(), &Runtime::default()).unwrap();
        if forged.read(&mut Reader::new(&bytes)).is_ok() {
            match forged.resume(Workers::ALONE) {
                Ok(()) => (0..2).for_each(|_| forged.step(&[])),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 10, "only {refused} were refused");
}
