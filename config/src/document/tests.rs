//! Reads the shapes that a game's own types may have, the way that a game gets them.

use std::collections::BTreeMap;

use phalanx_sim::Vec2;
use serde::Deserialize;

use super::{Node, PointNames, Stack};
use crate::error::ConfigError;
use crate::limits::ENTRIES;
use crate::source::Source;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Weapon {
    name: String,
    #[serde(alias = "reach")]
    range: Option<Range>,
    shots: Vec<Shot>,
    bonus: BTreeMap<String, i8>,
    arc: Arc,
    cost: Option<Cost>,
    silent: bool,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Range(u8);

#[derive(Debug, Default, PartialEq, Deserialize)]
struct Arc(i16, i16);

#[derive(Debug, PartialEq, Deserialize)]
enum Shot {
    Blank,
    Bullet(u8),
    Burst(u8, u8),
    Shell { damage: u8, splash: f32 },
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(untagged)]
enum Cost {
    Gold(u32),
    Named(String),
}

struct Nowhere;

impl PointNames for Nowhere {
    fn point(&self, _: Node) -> Result<Option<Vec2>, ConfigError> {
        Ok(None)
    }
}

fn read(text: &str) -> Result<Weapon, String> {
    let source = Source::new("w".to_owned(), text);
    Node::root(&source)
        .and_then(|node| {
            Stack::from(node).read_erased(&Nowhere, |from| erased_serde::deserialize(from))
        })
        .map_err(|error| error.to_string())
}

#[test]
fn every_shape_is_read() {
    let text = r#"Weapon /* big */ (
        name: "gun \"é\"", // comments go anywhere
        shots: [Blank /* here */, Bullet(3), Burst(1, 2), Shell (damage: 9, splash: 2),],
        bonus: { /* first */ "air" /* key */ : -2, "ground": 0x10 },
        arc: (-45, 45),
        cost: "free",
        silent: true // no comma
    ) // no newline"#;
    let shell = Shot::Shell {
        damage: 9,
        splash: 2.0,
    };
    let expected = Weapon {
        name: "gun \"é\"".to_owned(),
        range: None,
        shots: vec![Shot::Blank, Shot::Bullet(3), Shot::Burst(1, 2), shell],
        bonus: BTreeMap::from([("air".to_owned(), -2), ("ground".to_owned(), 16)]),
        arc: Arc(-45, 45),
        cost: Some(Cost::Named("free".to_owned())),
        silent: true,
    };
    assert_eq!(read(text), Ok(expected));
}

#[test]
fn wrappers_may_be_written_or_left_out() {
    for field in [
        "range: 7",
        "range: (7)",
        "range: Range(7)",
        "range: Some(7)",
        "range: Some(Range(7))",
        "reach: 7",
    ] {
        let range = read(&format!("({field})")).map(|weapon| weapon.range);
        assert_eq!(range, Ok(Some(Range(7))), "{field}");
    }
    assert_eq!(read("(range: None)"), Ok(Weapon::default()));
}

#[test]
fn a_mistake_deep_inside_a_type_has_its_own_line() {
    for (shot, message) in [
        (
            "Shell(damage: 1,\nsplsh: 2)",
            "w:3:1: unknown field `splsh`; did you mean `splash`?",
        ),
        (
            "Shell(damage: 1,\ndamage: 2)",
            "w:3:1: in `shots`: `damage` is given twice",
        ),
        (
            "Shell(splash: 1, damage:\n300)",
            "w:3:1: in `damage`: expected a whole number from 0 to 255, found `300`",
        ),
        (
            "Shell(damage: 1)",
            "w:2:1: in `shots`: the field `splash` is missing",
        ),
        (
            "Bulet(1)",
            "w:2:1: unknown name `Bulet`; did you mean `Bullet`?",
        ),
        (
            "Blank(1)",
            "w:2:6: in `shots`: expected the name alone, found `(1)`",
        ),
        (
            "Burst(1, 2, 3)",
            "w:2:6: in `shots`: expected 2 values in parentheses, found `(1, 2, 3)`",
        ),
    ] {
        let text = format!("(shots: [Blank,\n{shot}])");
        assert_eq!(read(&text), Err(message.to_owned()));
    }
}

#[test]
fn a_repeated_key_is_refused_however_it_is_spelt() {
    let message = "w:1:20: in `bonus`: `air` is given twice".to_owned();
    assert_eq!(read(r#"(bonus: {"air": 1, "\x61ir": 2})"#), Err(message));
}

#[test]
fn a_list_stops_at_its_limit() {
    let source = Source::new("w".to_owned(), &format!("[{}]", "0,".repeat(ENTRIES + 1)));
    let error = Node::root(&source).unwrap().list().err().unwrap();
    assert_eq!(error.cause(), "more than 1048576 entries");
}
