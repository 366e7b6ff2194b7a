//! An input is a schema, a setup, a bare snapshot and an order, each as a list of bytes. Without a
//! schema, they are taken for a save of release 0.1.0.

use std::sync::{Arc, LazyLock};

use phalanx_game::orders::Move;
use phalanx_sim::schema::{GameSchema, Migration, Part, StoredRules, bare_snapshot};
use phalanx_sim::{Entity, Game, Random, Runtime, Vec2, World, state};

use super::{Depth, Harness, assert_printable, forgery, mutation, play, scenes};

/// Saves of an older version, followed by a few ticks.
pub const MIGRATIONS: Harness = Harness {
    name: "migrations",
    run,
    seeds,
    mutate,
};

type Pieces = (Vec<u8>, Vec<u8>, Vec<u8>, Vec<u8>);

const RELEASE_SETUP: &[u8] =
    include_bytes!("../../../sim-core/tests/migration/release/convoy.setup");
const RELEASE_SNAPSHOT: &[u8] =
    include_bytes!("../../../sim-core/tests/migration/release/convoy.snapshot");

/// The standard game, with state that the next version changes in every way.
mod old {
    use std::collections::BTreeMap;

    use phalanx_sim::{Fx, Game, State};

    #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, State)]
    enum Mood {
        Calm,
        Angry(u8),
    }

    #[derive(Clone, State)]
    struct Tribe {
        name: String,
        moods: BTreeMap<Mood, i16>,
        offspring: Vec<Tribe>,
    }

    pub fn game() -> Game {
        let tribe = |offspring| Tribe {
            name: "elders".into(),
            moods: [(Mood::Calm, -3), (Mood::Angry(9), 300)].into(),
            offspring,
        };
        let mut game = phalanx_game::builder("patched", 1);
        game.declare_resource("tribe", 1, move || tribe(vec![tribe(Vec::new())]));
        game.declare_resource("wind", 1, || (Fx::ONE, Some([true, false])));
        game.declare_resource("tolls", 1, || 7_u16);
        game.build().unwrap()
    }
}

mod new {
    use std::collections::BTreeMap;

    use phalanx_sim::{Entity, State};

    #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, State)]
    enum Mood {
        Angry(u32, bool),
        #[state(renamed_from = "Calm")]
        Content,
    }

    #[derive(Clone, Default, State)]
    #[state(renamed_from = "tribe")]
    pub struct Clan {
        offspring: Vec<Clan>,
        moods: BTreeMap<Mood, i32>,
        chief: Option<Entity>,
    }
}

static PATCHED: LazyLock<Game> = LazyLock::new(|| {
    let game = phalanx_game::builder("patched", 2)
        .resource::<new::Clan>("clan")
        .resource::<String>("tolls")
        .resource::<u64>("mortals");
    let game = game.migrate(|steps| {
        steps.convert(Part::Resource, "tolls", |old: u16| Ok(old.to_string()));
        steps.for_each("health", |context, _, _, _: phalanx_game::Health| {
            *context.resource_mut::<u64>() += 1;
        });
    });
    game.build().unwrap()
});

/// A game whose types have the bytes of those in the release's save.
static CONVOY: LazyLock<Game> = LazyLock::new(|| {
    Game::builder("convoy", 2)
        .declare_order::<Vec2>("Go", |_, _| Ok(()), |_, _, _, _| Ok(()))
        .component::<u16>("fuel")
        .component::<(u8, String, u8)>("cargo")
        .resource::<u32>("trips")
        .build()
        .unwrap()
});

fn seeds() -> Vec<Vec<u8>> {
    let game = old::game();
    let to = Vec2::int(9, 9);
    let order = game.order(Entity::from_id(3), &Move::to(to).queued());
    let mut seeds = Vec::new();
    for setup in [scenes::setup(scenes::MEADOW), scenes::skirmish()] {
        let mut world = World::new(&game, Arc::new(setup), &Runtime::default()).unwrap();
        for ticks in [0, 5, 10] {
            (0..ticks).for_each(|_| play::next_turn(&world).apply(&mut world));
            let setup = state::encode(&**world.setup());
            let snapshot = bare_snapshot(&world.snapshot().encode()).to_vec();
            seeds.push((game.schema().encode(), setup, snapshot, order.clone()));
        }
    }
    seeds.push((vec![], RELEASE_SETUP.into(), RELEASE_SNAPSHOT.into(), order));
    seeds.iter().map(state::encode::<Pieces>).collect()
}

/// Changes one of the pieces, and most often the schema.
fn mutate(input: &mut Vec<u8>, dice: &mut Random) {
    let Ok(mut pieces) = state::decode::<Pieces>(input) else {
        return mutation::of_numbers(input, dice);
    };
    let piece = match dice.below(8) {
        0..4 => &mut pieces.0,
        4 => &mut pieces.1,
        5 | 6 => &mut pieces.2,
        _ => &mut pieces.3,
    };
    mutation::of_numbers(piece, dice);
    *input = state::encode(&pieces);
}

fn run(input: &[u8]) -> Depth {
    let Ok((schema, setup, snapshot, order)) = state::decode::<Pieces>(input) else {
        return Depth::Unread;
    };
    let Some(mut migration) = migration(&schema) else {
        return Depth::Unread;
    };
    migration.order(&order).inspect_err(assert_printable).ok();
    let migrated = migration.setup(&setup).inspect_err(assert_printable);
    if !migrated.is_ok_and(|setup| play::is_small(&setup)) {
        return Depth::Read;
    }
    let runtime = Runtime::default();
    let migrated = migration.world(&setup, &snapshot, &runtime);
    let Ok(mut world) = migrated.inspect_err(assert_printable) else {
        return Depth::Read;
    };
    migration.dropped().iter().for_each(assert_printable);
    let bytes = world.snapshot().encode();
    let again = migration.world(&setup, &snapshot, &runtime).unwrap();
    assert_eq!(again.snapshot().encode(), bytes);
    let restored = forgery::restore(&world, &runtime, &bytes).unwrap();
    assert_eq!(restored.hash(), world.hash());
    match schema.is_empty() {
        true => world.step(&[]),
        false => play::a_few_ticks(&mut world),
    }
    Depth::Used
}

fn migration(schema: &[u8]) -> Option<Migration> {
    let migration = if schema.is_empty() {
        let game = "convoy".into();
        let game_version = 1;
        Migration::new(&CONVOY, StoredRules::Release { game, game_version })
    } else {
        let schema = GameSchema::decode(schema).ok()?;
        assert_eq!(GameSchema::decode(&schema.encode()).as_ref(), Ok(&schema));
        Migration::new(&PATCHED, StoredRules::Schema(schema))
    };
    migration.inspect_err(assert_printable).ok()
}
