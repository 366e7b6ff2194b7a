//! A game of one's own, whose fields and orders the loader has never heard of.

use phalanx_config::{Catalogue, ConfigError, Scenario};
use phalanx_sim::setup::{Field, Scope, Setup};
use phalanx_sim::{Commands, Context, Game, Issued, Order, OrderError, State, Vec2};
use serde::Deserialize;

use crate::{assert_refused, edit};

#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
struct Flags {
    at: Vec<Vec2>,
    to_win: u8,
}

impl Field for Flags {
    const NAME: &'static str = "flags";

    fn check(&self, _: &Setup) -> Result<(), String> {
        let enough = usize::from(self.to_win) <= self.at.len();
        enough
            .then_some(())
            .ok_or_else(|| "too few flags".to_owned())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
struct Pockets(u8);

impl Field for Pockets {
    const NAME: &'static str = "pockets";
}

#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
struct Fetch {
    flag: u8,
}

impl Order for Fetch {
    const NAME: &'static str = "Fetch";

    fn check(&self, setup: &Setup) -> Result<(), String> {
        let flags = setup
            .fields
            .get::<Flags>()
            .map_or(0, |flags| flags.at.len());
        let exists = usize::from(self.flag) < flags;
        exists
            .then_some(())
            .ok_or_else(|| "no such flag".to_owned())
    }

    fn apply(&self, _: Issued, _: &Context, _: &mut Commands) -> Result<(), OrderError> {
        unreachable!("no match is played")
    }
}

const SCENARIO: &str = r#"(
    map: Open(width: 16, height: 16),
    flags: (
        at: [(1, 2), (3, 4)],
        to_win: 2,
    ),
    kinds: { "thief": (radius: 0.5, speed: 6, pockets: 3) },
    spawns: [(group: "gang", kind: "thief", at: (8, 8))],
    orders: [(group: "gang", order: Fetch(flag: 1))],
)"#;

fn game() -> Game {
    Game::builder("flags", 1)
        .field::<Flags>(Scope::Scenario)
        .field::<Pockets>(Scope::Kind)
        .order::<Fetch>()
        .build()
        .unwrap()
}

fn parse(text: &str) -> Result<Setup, ConfigError> {
    Scenario::parse("own.ron", text.as_bytes(), &game(), &Catalogue::default())
        .map(|read| read.setup)
}

#[test]
fn its_fields_and_orders_are_read() {
    let setup = parse(SCENARIO).unwrap();
    let flags = Flags {
        at: vec![Vec2::int(1, 2), Vec2::int(3, 4)],
        to_win: 2,
    };
    assert_eq!(setup.fields.get(), Some(flags));
    assert_eq!(setup.kinds[0].fields.get(), Some(Pockets(3)));
    assert_eq!(setup.orders[0].action, game().action(&Fetch { flag: 1 }));
}

#[test]
fn its_mistakes_get_a_line_and_a_suggestion_too() {
    for (old, new, line, cause) in [
        ("flags", "flagz", 3, "did you mean `flags`?"),
        ("to_win", "towin", 5, "did you mean `to_win`?"),
        ("(3, 4)", "(3, NaN)", 4, "in `at`: NaN"),
        ("to_win: 2", "to_win: 3", 3, "too few flags"),
        ("pockets", "health", 7, "unknown field `health`"),
        ("Fetch", "Move", 9, "unknown order `Move`; expected `Fetch`"),
        ("flag: 1", "flag: 2", 9, "no such flag"),
    ] {
        assert_refused(parse(&edit(SCENARIO, old, new)), "own.ron", line, cause);
    }
}
