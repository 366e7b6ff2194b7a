//! Units that change their owner or their kind, in a game that builds on the standard one.

use phalanx_game::events::Hit;
use phalanx_game::orders::*;
use phalanx_game::{Factory, Fighter};
use phalanx_sim::view::Viewer;
use phalanx_sim::{
    Commands, Context, Fx, Game, Issued, Order, OrderError, PlayerId, Rect, State, Vec2, Visibility,
};
use serde::Deserialize;

use crate::table::{SECOND, Table, read, spawns, unit};

#[derive(Clone, State, Deserialize)]
pub enum Spell {
    Owner(u16),
    Kind(String),
    Hide,
    Kill,
    Fill {
        around: Vec2,
        reach: Fx,
        terrain: String,
    },
}

impl Spell {
    pub fn game() -> Game {
        let builder = phalanx_game::builder("spells", 1);
        builder.order::<Self>().build().unwrap()
    }
}

impl Order for Spell {
    const NAME: &'static str = "Spell";

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let unit = issued.units[0];
        match self {
            Self::Owner(player) => commands.set_owner(unit, PlayerId(*player)),
            Self::Kind(name) => commands.set_kind(unit, context.setup().kind_named(name).unwrap()),
            Self::Hide => commands.set_visibility(unit, Visibility::Hidden),
            Self::Kill => commands.emit(Hit::new(unit, u32::MAX, unit, issued.player)),
            Self::Fill {
                around,
                reach,
                terrain,
            } => {
                let terrain = context.terrain().terrain_named(terrain).unwrap();
                commands.fill_terrain(Rect::around(*around, *reach), terrain);
            }
        }
        Ok(())
    }
}

fn table_of(fields: &str, units: &[(u16, &str, i32, i32)]) -> Table {
    Table::playing(&Spell::game(), read(&(spawns(units) + fields)).unwrap())
}

#[test]
fn a_converted_unit_counts_and_fights_for_its_new_owner() {
    let units = [(0, "gunner", 10, 10), (0, "hut", 15, 10)];
    let mut table = table_of("", &units);
    table.order(0, &[0], &Move::to(Vec2::int(10, 60)));
    table.order(0, &[0], &Spell::Owner(1));
    table.pass(2 * SECOND);
    assert_eq!([0, 1].map(|player| table.account(player).units), [1, 1]);
    assert!(table.is_at(0, 10, 10), "it has kept its march");
    assert!(table.health(1) < 1000);
}

#[test]
fn a_captured_factory_pays_its_queue_back_to_its_old_owner() {
    let mut table = table_of("economy: (funds: 1000)", &[(0, "factory", 10, 10)]);
    table.order(0, &[0], &Produce::new("infantry", 3));
    table.order(0, &[0], &Spell::Owner(1));
    table.pass(10 * SECOND);
    let accounts = [0, 1].map(|player| table.account(player));
    assert_eq!(accounts.map(|it| it.funds), [1000, 1000]);
    assert_eq!(accounts.map(|it| (it.units, it.queued)), [(0, 0), (1, 0)]);
    assert_eq!(accounts.map(|it| it.buildings), [0, 1]);
}

#[test]
fn a_unit_of_another_kind_keeps_its_share_of_health_and_takes_that_kinds_components() {
    let units = [(0, "gunner", 10, 10), (1, "gunner", 16, 10)];
    let mut table = table_of("", &units);
    table.pass(2);
    assert_eq!(table.health(0), 20);

    table.order(0, &[0], &Spell::Kind("dummy".into()));
    assert_eq!(table.health(0), 667);
    assert!(table.get::<Fighter>(0).is_none());

    table.order(0, &[0], &Spell::Kind("factory".into()));
    assert!(table.get::<Factory>(0).is_some());
    let account = table.account(0);
    assert_eq!((account.units, account.buildings), (1, 1));
}

#[test]
fn an_attack_ends_when_its_target_is_converted_and_a_build_when_its_builder_is_changed() {
    let units = [
        (0, "gunner", 10, 10),
        (1, "dummy", 15, 10),
        (0, "engineer", 10, 40),
    ];
    let mut table = table_of("economy: (funds: 1000)", &units);
    let attack = Attack {
        target: unit(1),
        queue: false,
    };
    let build = Build {
        kind: "turret".into(),
        at: Vec2::int(60, 40),
        queue: false,
    };
    let then_move = |y| Move::to(Vec2::int(5, y)).queued();
    table.order(0, &[0], &attack);
    table.order(0, &[0], &then_move(20));
    table.order(0, &[2], &build);
    table.order(0, &[2], &then_move(50));
    table.order(1, &[1], &Spell::Owner(0));
    table.order(0, &[2], &Spell::Kind("dummy".into()));
    table.until(9, |table| table.is_at(0, 5, 20) && table.is_at(2, 5, 50));
}

#[test]
fn no_event_tells_of_a_hidden_unit() {
    let told = |is_hidden: bool| {
        let units = [
            (0, "dummy", 10, 10),
            (1, "gunner", 15, 10),
            (1, "hut", 99, 50),
        ];
        let mut table = table_of("", &units);
        if is_hidden {
            table.order(1, &[1], &Spell::Hide);
        }
        let mut viewer = Viewer::new(&table.world, Some(PlayerId(0)));
        let mut names = Vec::new();
        for tick in 0..2 * SECOND {
            match tick {
                40 => table.order(1, &[1], &Spell::Kill),
                _ => table.step(&[]),
            }
            viewer.note_events(&table.world, 99);
            let events = viewer.changes(&table.world, 99).events;
            names.extend(events.iter().map(|event| event.1.clone()));
        }
        names
    };
    assert!(
        ["fired", "died"]
            .iter()
            .all(|&it| told(false).contains(&it.into()))
    );
    assert!(told(true).is_empty());
}

#[test]
fn hidden_enemies_do_not_keep_a_unit_from_firing_at_one_that_it_sees() {
    let mut units = vec![(0, "gunner", 10, 10), (1, "dummy", 16, 10)];
    units.extend((0..20).map(|it| (1, "dummy", 6 + it % 3, 7 + it / 3)));
    let mut table = table_of("", &units);
    for hidden in 2..22 {
        table.order(1, &[hidden], &Spell::Hide);
    }
    table.until(3, |table| table.health(1) < 1000);
}
