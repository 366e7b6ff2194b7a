//! The matches that seeds are taken from.

use std::sync::{Arc, LazyLock};

use phalanx_config::{Catalogue, Scenario};
use phalanx_sim::setup::{Filter, Setup};
use phalanx_sim::{
    Collider, Commands, Context, Fx, Game, KindId, Phase, PlayerId, Runtime, Shape, System, Unit,
    Vec2, World,
};

pub(super) const SKIRMISH: &str = include_str!("skirmish.ron");
pub(super) const MEADOW: &str = include_str!("meadow.ron");

/// The standard game.
pub static GAME: LazyLock<Game> = LazyLock::new(phalanx_game::standard);

/// The setup of a sound scenario.
pub fn setup(text: &str) -> Setup {
    let scenario = Scenario::parse("scene", text.as_bytes(), &GAME, &Catalogue::standard());
    scenario.unwrap().setup
}

/// The skirmish, with a wall and two gaps between the sides.
pub fn skirmish() -> Setup {
    let mut setup = setup(SKIRMISH);
    (4..16)
        .chain(22..28)
        .for_each(|row| setup.map.block(24, row));
    setup
}

pub(super) fn duel() -> Setup {
    let scenario = Scenario::built_in("duel", &GAME, &Catalogue::standard());
    scenario.unwrap().setup
}

/// Tick 0 of the standard game.
pub fn world(setup: Setup) -> World {
    World::new(&GAME, Arc::new(setup), &Runtime::default()).unwrap()
}

/// The same with shapes and an inactive unit, which the standard game never makes but a snapshot may bring.
pub(super) fn furnished(setup: Setup) -> World {
    let furniture = System::new("furniture", Phase::Script, |_, _| {}).set_up(furnish);
    let game = phalanx_game::builder("furnished", 1).system(furniture);
    let game = game.build().unwrap();
    World::new(&game, Arc::new(setup), &Runtime::default()).unwrap()
}

fn furnish(context: &Context<'_>, commands: &mut Commands<'_>) {
    let offset = Vec2::int(1, 0);
    let size = Vec2::int(3, 1);
    let radius = Fx::ONE;
    let shapes = [
        Shape::Rect { offset, size },
        Shape::Circle { offset, radius },
    ];
    let tank = context.setup().kind_named("tank").unwrap();
    let unit = |x, y| Unit::new(tank, PlayerId(1), Vec2::int(x, y));
    let rock = Unit::new(KindId::OBSTACLE, PlayerId::NEUTRAL, Vec2::int(14, 6));
    commands.spawn((rock, Collider::of(shapes).reporting()));
    let colliders = [
        Collider::of(shapes).reporting(),
        Collider::default().sensor().with_layers(Filter::PROJECTILE),
    ];
    for (row, collider) in (8..).step_by(3).zip(colliders) {
        let mover = commands.spawn((unit(18, row), collider));
        commands.move_to(mover, Vec2::int(2, 8));
    }
    let sleeper = commands.spawn((unit(28, 2),));
    commands.set_active(sleeper, false);
}
