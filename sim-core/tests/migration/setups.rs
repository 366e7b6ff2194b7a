//! A game's fields and orders, in a setup and from players.

use phalanx_sim::schema::{MigrationError, Part};
use phalanx_sim::setup::{Field, Scope, ScriptedOrder};
use phalanx_sim::{Commands, Context, Entity, Issued, Order, OrderError, State, Tick, Vec2};
use phalanx_sim::{GameBuilder, Runtime, World};
use serde::Deserialize;

use crate::saves::{Save, assert_says, scene, version};
use crate::support::{Go, Scene};

macro_rules! field {
    ($(#[$attribute:meta])* $type:ident($inner:ty), $name:literal) => {
        #[derive(Clone, Debug, PartialEq, State, Deserialize)]
        $(#[$attribute])*
        struct $type($inner);

        impl Field for $type {
            const NAME: &'static str = $name;
        }
    };
}

macro_rules! order {
    ($(#[$attribute:meta])* $type:ident $fields:tt) => {
        #[derive(Clone, State, Deserialize)]
        $(#[$attribute])*
        struct $type $fields

        impl Order for $type {
            const NAME: &'static str = stringify!($type);

            fn apply(&self, _: Issued<'_>, _: &Context<'_>, _: &mut Commands<'_>) -> Result<(), OrderError> {
                Ok(())
            }
        }
    };
}

field!(Prize(u8), "prize");
field!(Weather(u8), "weather");
field!(Cost(u8), "cost");
field!(
    #[state(renamed_from = "prize")]
    Reward(u32),
    "reward"
);
field!(WideCost(u32), "cost");
order!(Dig {
    depth: u8,
    width: u8
});
order!(Sing {});
order!(
    #[state(renamed_from = "Dig")]
    Excavate {
        shore: bool,
        depth: u32
    }
);

const DIG: Dig = Dig {
    depth: 200,
    width: 1,
};
const EXCAVATE: Excavate = Excavate {
    shore: false,
    depth: 200,
};
const GO: Go = Go(Vec2::int(30, 30));

fn old_scene() -> Scene {
    let game = version(1)
        .field::<Prize>(Scope::Scenario)
        .field::<Weather>(Scope::Scenario)
        .field::<Cost>(Scope::Kind);
    let mut scene = scene(game.order::<Sing>().order::<Dig>().order::<Go>());
    scene.setup.fields.set(&Prize(150));
    scene.setup.fields.set(&Weather(1));
    scene.setup.kinds[0].fields.set(&Cost(250));
    let game = &scene.game;
    let actions = [game.action(&Sing {}), game.action(&DIG), game.action(&GO)];
    let orders = actions.map(|action| ScriptedOrder::new(Tick(5), vec![0], action));
    scene.setup.orders = orders.into();
    scene
}

fn new_game() -> GameBuilder {
    version(2)
        .order::<Go>()
        .order::<Excavate>()
        .field::<WideCost>(Scope::Kind)
        .field::<Reward>(Scope::Scenario)
}

#[test]
fn a_setups_fields_and_orders_load_by_names() {
    let mut loaded = Save::of(&old_scene().world()).load(new_game()).unwrap();
    let setup = loaded.world.setup();
    assert_eq!(setup.fields.get(), Some(Reward(150)));
    assert_eq!(setup.kinds[0].fields.get(), Some(WideCost(250)));
    let game = loaded.world.game();
    let actions = Vec::from_iter(setup.orders.iter().map(|order| order.action.clone()));
    assert_eq!(actions, [game.action(&EXCAVATE), game.action(&GO)]);
    let dropped = [
        r#"Dig "width": 1 value"#,
        r#"order "Sing": 1 value"#,
        r#"scenario field "weather": 1 value"#,
    ];
    assert_eq!(loaded.dropped, dropped);
    (0..6).for_each(|_| loaded.world.step(&[]));
    assert!(loaded.world.bodies().all(|body| body.is_marching()));
}

#[test]
fn restoring_takes_todays_form_of_a_setup_whose_layout_has_changed() {
    let save = Save::of(&old_scene().world());
    let game = new_game().build().unwrap();
    let setup = save.migration(&game).setup(&save.setup).unwrap();
    let world = World::restore(&game, setup.into(), &Runtime::default(), &save.snapshot).unwrap();
    assert_eq!(world.hash(), save.load(new_game()).unwrap().world.hash());
}

#[test]
fn a_players_order_keeps_its_units_and_is_found_by_name() {
    let old = old_scene();
    let game = new_game().build().unwrap();
    let mut migration = Save::of(&old.world()).migration(&game);
    let units = [0, 1, 900].map(|id| Entity::from_id(id).unwrap());
    let migrated = migration.order(&old.game.order(units, &DIG));
    assert_eq!(migrated.unwrap(), game.order(units, &EXCAVATE));
    for _ in 0..2 {
        let gone = migration.order(&old.game.order(units, &Sing {}));
        assert_eq!(gone, Err(MigrationError::DroppedOrder("Sing".into())));
    }
    let dropped = migration.dropped().iter().map(ToString::to_string);
    assert!(dropped.eq([r#"Dig "width": 1 value"#, r#"order "Sing": 2 values"#]));
}

#[test]
fn bytes_that_were_no_order_are_called_damaged() {
    let old = old_scene();
    let game = new_game().build().unwrap();
    let mut migration = Save::of(&old.world()).migration(&game);
    let sound = old.game.order([], &DIG);
    let longer = [&sound[..], &[0]].concat();
    for bytes in [&[][..], &[9, 0], &sound[..sound.len() - 1], &longer] {
        assert_says(&migration.order(bytes).unwrap_err(), &["a damaged order"]);
    }
}

#[test]
fn the_hook_converts_fields_and_orders_too() {
    let game = new_game().migrate(|steps| {
        steps.convert(Part::KindField, "cost", |old: u32| Ok(WideCost(old * 10)));
        steps.convert(Part::Order, "Dig", |old: Dig| {
            Ok(Excavate {
                shore: old.width == 1,
                depth: old.depth.into(),
            })
        });
    });
    let world = Save::of(&old_scene().world()).load(game).unwrap().world;
    assert_eq!(world.setup().kinds[0].fields.get(), Some(WideCost(2500)));
    let shored = Excavate {
        shore: true,
        ..EXCAVATE
    };
    assert_eq!(world.setup().orders[0].action, world.game().action(&shored));
}
