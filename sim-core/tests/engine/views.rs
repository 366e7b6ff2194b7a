//! What a viewer shows of a game's own state.

use std::sync::Arc;

use phalanx_sim::reflect::SmolStr;
use phalanx_sim::setup::{Kind, Map, Setup, Spawn};
use phalanx_sim::state::Value;
use phalanx_sim::view::{ShownTo, Viewer};
use phalanx_sim::{
    Entity, Fx, Game, GameBuilder, KindId, Phase, PlayerId, Runtime, State, System, Unit, Vec2,
    World,
};

#[derive(Clone, State)]
struct Follows(Entity);

#[derive(Clone, State)]
struct Secret;

#[derive(Clone, State)]
struct Beep(u32);

/// Each unit follows the next. The viewer's is the last but one, and sees only the last.
fn world(show: impl FnOnce(GameBuilder) -> GameBuilder) -> World {
    let beep = System::new("beep", Phase::Late, |_, commands| {
        (0..100).for_each(|number| commands.emit(Beep(number)));
    });
    let game = Game::builder("chain", 1)
        .component::<Follows>("follows")
        .component::<Secret>("secret")
        .event::<Beep>("beep")
        .system(beep)
        .on_added::<Unit>(|_, commands, unit| {
            let next = Entity::from_id((unit.id() + 1) % 3).unwrap();
            commands.add(unit, (Follows(next), Secret));
        });
    let mut setup = Setup::new(Map::open(64, 8, Fx::ONE).unwrap());
    setup.kinds.push(Kind::new("link", Fx::ONE, Fx::ONE));
    let link = |(player, x)| Spawn::new(PlayerId(player), KindId(0), 1, Vec2::int(x, 4));
    setup.spawns.extend([(1, 60), (0, 4), (1, 10)].map(link));
    World::new(
        &show(game).build().unwrap(),
        Arc::new(setup),
        &Runtime::default(),
    )
    .unwrap()
}

fn details(world: &World) -> Vec<(SmolStr, Value, Vec<u32>)> {
    let mut details = Viewer::new(world, Some(PlayerId(0)))
        .changes(world, 9)
        .details;
    details.sort_by_key(|detail| detail.2.clone());
    details
}

#[test]
fn only_what_the_game_shows_is_shown_and_with_the_viewers_own_ids() {
    assert_eq!(details(&world(|game| game)), []);
    let own = ("follows".into(), Value::Integer(2), vec![1]);
    let theirs = ("follows".into(), Value::Integer(0), vec![2]);
    let to_all = world(|game| game.show::<Follows>(ShownTo::All));
    assert_eq!(details(&to_all), [own.clone(), theirs]);
    assert_eq!(
        details(&world(|game| game.show::<Follows>(ShownTo::Team))),
        [own]
    );
    let clear = world(|game| game.show::<Follows>(ShownTo::All).without_fog());
    assert_eq!(details(&clear).len(), 3);
}

#[test]
fn too_many_events_give_a_sample_of_those_that_are_shown() {
    let mut world = world(|game| game.show_event(|beep: &Beep, _| beep.0 % 2 == 1));
    let mut viewer = Viewer::new(&world, None);
    for (most, kept) in [(1000, 100), (20, 20)] {
        for _ in 0..2 {
            world.step(&[]);
            viewer.note_events(&world, most);
        }
        let events = viewer.changes(&world, 9).events;
        assert_eq!(events.len(), kept);
        assert!(
            events
                .iter()
                .all(|it| matches!(it.2, Value::Integer(n) if n % 2 == 1))
        );
        assert!(events.iter().any(|it| it.0 != events[0].0), "of both ticks");
    }
}

#[test]
fn to_show_what_is_not_registered_is_an_error() {
    let game = Game::builder("chain", 1).event::<Beep>("beep");
    let error = game.show::<Beep>(ShownTo::All).build().unwrap_err();
    assert!(
        error
            .to_string()
            .contains("Beep is shown, but is no Component"),
        "{error}"
    );
}
