//! A balance patch reaches a save that takes today's kinds.

use phalanx_sim::schema::MigrationError;
use phalanx_sim::setup::{Domain, Field, Kind, Scope, Setup};
use phalanx_sim::{Fx, GameBuilder, KindId, Phase, PlayerId, State, System, Unit, Vec2, World};
use serde::Deserialize;

use crate::convoy::v1;
use crate::saves::{Save, assert_says, scene, version};
use crate::support::{Scene, cents};
use crate::versions::{assert_all_arrive, under_way};

#[derive(Clone, Debug, PartialEq, State, Deserialize)]
struct Summons(Vec<KindId>);

impl Field for Summons {
    const NAME: &'static str = "summons";
}

fn with_kinds(old: &World, game: GameBuilder, kinds: Vec<Kind>) -> Result<World, MigrationError> {
    let mut todays = Setup::clone(old.setup());
    todays.kinds = kinds;
    let save = Save::of(old);
    let game = game.build().unwrap();
    let migration = save.migration(&game).with_todays_kinds(&todays);
    save.load_with(migration).map(|loaded| loaded.world)
}

fn kind(name: &str) -> Kind {
    Kind::new(name, cents(50), Fx::int(6))
}

#[test]
fn marching_units_take_their_kinds_new_size_and_speed_and_arrive() {
    let patched = Kind::new("runner", cents(120), Fx::int(4));
    let mut world = with_kinds(&under_way(), v1::game(), vec![patched]).unwrap();
    assert!(world.bodies().all(|body| body.radius() == cents(120)));
    assert_eq!(world.setup().kinds[0].speed, Fx::int(4));
    assert_all_arrive(&mut world);
}

#[test]
fn a_unit_that_is_now_too_fast_for_its_kind_still_loads() {
    let mut scene = Scene::new(200, 20, |_, _| false);
    scene.setup.kinds[0].speed = Fx::int(60);
    scene.spawn(1, Vec2::int(10, 10), Some(Vec2::int(190, 10)));
    let mut old = scene.world();
    (0..30).for_each(|_| old.step(&[]));
    assert!(old.bodies().all(|body| body.velocity().x > Fx::ONE));
    let mut world = with_kinds(&old, Scene::game(), vec![kind("runner")]).unwrap();
    world.step(&[]);
    assert!(
        world
            .bodies()
            .all(|body| body.velocity().x < Fx::ratio(1, 3))
    );
}

#[test]
fn a_unit_with_a_radius_of_its_own_keeps_it() {
    let giant = System::new("giant", Phase::Script, |_, _| {}).set_up(|_, commands| {
        let unit = Unit::new(KindId(0), PlayerId(0), Vec2::int(30, 30));
        commands.spawn((unit.with_radius(Fx::int(3)),));
    });
    let old = scene(version(1).system(giant)).world();
    let patched = Kind::new("runner", Fx::ONE, Fx::int(6));
    let world = with_kinds(&old, version(1), vec![patched]).unwrap();
    let radii = Vec::from_iter(world.bodies().map(|body| body.radius()));
    assert_eq!(radii, [1, 1, 1, 3].map(Fx::int));
}

#[test]
fn new_kinds_go_last_and_the_ids_in_todays_fields_follow() {
    let mut old = scene(version(1));
    old.setup.kinds.push(kind("retired"));
    let mut runner = kind("runner");
    runner.fields.set(&Summons(vec![KindId(0), KindId(1)]));
    let game = version(2).field::<Summons>(Scope::Kind);
    let world = with_kinds(&old.world(), game, vec![kind("imp"), runner]).unwrap();
    let kinds = &world.setup().kinds;
    let names = Vec::from_iter(kinds.iter().map(|kind| kind.name.as_str()));
    assert_eq!(names, ["runner", "retired", "imp"]);
    let summons = Summons(vec![KindId(2), KindId(0)]);
    assert_eq!(kinds[0].fields.get(), Some(summons));
}

#[test]
fn a_kind_changes_its_domain_only_while_it_has_no_units() {
    let mut old = scene(version(1));
    old.setup.kinds.push(kind("unused"));
    let flying = |name| {
        let mut kind = kind(name);
        kind.domain = Domain::Air;
        with_kinds(&old.world(), version(1), vec![kind])
    };
    flying("unused").unwrap();
    assert_says(&flying("runner").unwrap_err(), &["Kind.domain", "runner"]);
}
