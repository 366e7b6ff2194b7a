//! A kind that is laid over a built-in one.

use phalanx_config::{ConfigError, Scenario};
use phalanx_sim::Fx;
use phalanx_sim::setup::{Filter, Kind, Layers, Setup};

use crate::game::{KINDS, Shot, Weapon, catalogue, game};
use crate::{assert_refused, edit};

/// Lays `kinds` over the built-in ones and a further built-in table.
fn over(built_in: &'static str, kinds: &str) -> Result<Setup, ConfigError> {
    let text = format!("(map: Open(width: 9, height: 9), kinds: {{ {kinds} }})");
    let catalogue = catalogue().with_kinds(built_in);
    Scenario::parse("test.ron", text.as_bytes(), &game(), &catalogue).map(|read| read.setup)
}

fn changed(name: &str, fields: &str) -> Kind {
    let setup = over("{}", &format!("{name:?}: ({fields})")).unwrap();
    setup.kinds.into_iter().find(|k| k.name == name).unwrap()
}

#[test]
fn none_takes_a_games_field_away() {
    let unarmed = changed("tank", "weapon: None");
    assert_eq!(unarmed.fields.get::<Weapon>(), None);
    assert_eq!(unarmed.mass, Fx::int(4));
}

#[test]
fn a_record_keeps_the_fields_that_are_not_given_at_any_depth() {
    let shell = |speed, splash| Some(Shot::Shell { speed, splash });
    for (written, damage, shot) in [
        ("(damage: 50)", 50, shell(20, 2)),
        ("Some(Weapon(damage: 50))", 50, shell(20, 2)),
        ("()", 30, shell(20, 2)),
        ("(shot: Shell(splash: 5))", 30, shell(20, 5)),
        (
            "(shot: Bullet(speed: 9))",
            30,
            Some(Shot::Bullet { speed: 9 }),
        ),
        ("(shot: None)", 30, None),
    ] {
        let range = Fx::int(8);
        let weapon = changed("tank", &format!("weapon: {written}")).fields.get();
        assert_eq!(
            weapon,
            Some(Weapon {
                damage,
                range,
                shot
            }),
            "{written}"
        );
    }
}

#[test]
fn flock_and_layers_merge_too() {
    let flock = changed("infantry", "flock: (radius: 9)").flock;
    assert_eq!(
        (flock.radius, flock.cohesion),
        (Fx::int(9), Fx::ratio(1, 2))
    );
    for (name, category) in [("aircraft", Layers(16)), ("tank", Layers::GROUND)] {
        let mask = Layers(3);
        let layers = changed(name, "layers: (mask: 3)").layers;
        assert_eq!(layers, Some(Filter { category, mask }), "{name}");
    }
    assert_eq!(changed("aircraft", "layers: None").filter(), Filter::AIR);
}

#[test]
fn nothing_is_inherited_through_none_or_from_another_variant() {
    let rearmed = over(
        r#"{ "tank": (weapon: None) }"#,
        "\"tank\": (weapon:\n(damage: 1))",
    );
    assert_refused(rearmed, "test.ron", 2, "`range` is missing");
    let refitted = over("{}", "\"tank\": (weapon: (shot:\nBullet()))");
    assert_refused(refitted, "test.ron", 2, "`speed` is missing");
}

#[test]
fn a_mistake_in_a_merged_record_is_traced_to_the_file_that_has_it() {
    for (weapon, cause) in [
        ("(\ndamage: -1)", "in `damage`: expected a whole number"),
        ("(\ndamge: 1)", "did you mean `damage`?"),
        ("\n(damage: 0)", "kind `tank`: damage is 0"),
    ] {
        let read = over("{}", &format!("\"tank\": (weapon: {weapon})"));
        assert_refused(read, "test.ron", 2, cause);
    }
    let broken = edit(KINDS, "range: 8", "range: far").leak();
    let read = over(broken, r#""tank": (weapon: (damage: 1))"#);
    assert_refused(read, "built-in kinds", 5, "in `range`");
}
