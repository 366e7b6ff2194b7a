//! What a unit and its friends do when it is hit, and the stances that forbid that.

use phalanx_game::Stance;
use phalanx_game::events::Fired;
use phalanx_game::orders::*;
use phalanx_sim::{Fx, Vec2};

use crate::table::{SECOND, STANDING, Table, attack};

/// A gun that outranges everything, and sees as far as it shoots.
const SNIPER: &str = r#"kinds: {"gunner": (health: 999), "sniper": (radius: 0.5, speed: 1, sight: 40, health: 50,
    weapon: (damage: 1, range: 17, cooldown: 1))}"#;

fn stand(table: &mut Table, player: u16, units: &[u64], stance: Stance) {
    table.order(player, units, &SetStance { stance });
}

#[test]
fn a_guard_goes_for_an_unseen_attacker_and_returns_to_its_post() {
    let mut table = Table::new(SNIPER, &[(0, "gunner", 20, 30), (1, "sniper", 37, 30)]);
    table.until(10, |table| table.health(1) == 0);
    table.until(5, |table| table.is_at(0, 20, 30));
}

#[test]
fn a_unit_or_a_building_that_is_hit_calls_the_idle_friends_near_it() {
    for victim in ["hut", "turret", "dummy", "gunner"] {
        let units = [
            (0, victim, 30, 30),
            (1, "sniper", 46, 30),
            (0, "gunner", 29, 37),
            (0, "gunner", 28, 46),
        ];
        let mut table = Table::new(&format!("{STANDING} {SNIPER}"), &units);
        table.pass(SECOND);
        assert_eq!(
            [2, 3].map(|friend| table.body(friend).is_marching()),
            [true, false],
            "{victim}"
        );
        table.until(10, |table| table.health(1) == 0);
    }
}

#[test]
fn a_unit_flees_from_what_it_cannot_reach_and_stays_away() {
    let beyond_leash = SNIPER.replace("range: 17", "range: 30");
    let cases = [("dummy", SNIPER, 17), ("gunner", &beyond_leash, 30)];
    for (victim, fields, range) in cases {
        let fields = fields.replace("range:", "leash: 0, range:");
        let mut table = Table::new(
            &fields,
            &[(0, victim, 40, 30), (1, "sniper", 38 + range, 30)],
        );
        table.pass(4 * SECOND);
        assert_eq!(table.watch::<Fired>(5), [], "{victim}");
        assert!(table.body(0).position().x < Fx::int(36) && !table.body(0).is_marching());
    }
}

#[test]
fn a_tank_flees_from_an_aircraft_along_a_wall_at_its_back() {
    let units = [(0, "tank", 62, 30), (1, "aircraft", 67, 30)];
    let mut table = Table::walled("", &units, |x, _| x == 60);
    table.until(3, |table| {
        !table
            .body(0)
            .position()
            .is_within(Fx::int(4), Vec2::int(62, 30))
    });
}

#[test]
fn a_stance_or_a_hold_keeps_a_unit_that_is_hit_where_it_is() {
    for victim in ["dummy", "gunner"] {
        for stance in [Some(Stance::Stand), Some(Stance::HoldFire), None] {
            let mut table = Table::new(SNIPER, &[(0, victim, 20, 30), (1, "sniper", 37, 30)]);
            match stance {
                Some(stance) => stand(&mut table, 0, &[0], stance),
                None => table.order(0, &[0], &Hold::default()),
            }
            table.pass(3 * SECOND);
            assert!(
                table.health(0) < 999 && table.is_at(0, 20, 30),
                "{victim} {stance:?}"
            );
        }
    }
}

#[test]
fn a_unit_that_holds_its_fire_shoots_only_when_it_is_told_to() {
    let mut table = Table::new("", &[(0, "gunner", 20, 30), (1, "hut", 26, 30)]);
    let shots = |table: &mut Table| table.watch::<Fired>(2).len();
    for (stance, fires) in [
        (Stance::HoldFire, false),
        (Stance::Stand, true),
        (Stance::HoldFire, false),
        (Stance::Free, true),
        (Stance::HoldFire, false),
    ] {
        stand(&mut table, 0, &[0], stance);
        assert_eq!(shots(&mut table) > 0, fires, "{stance:?}");
    }
    assert!(!table.body(0).is_holding());
    table.order(0, &[0], &attack(1));
    assert!(shots(&mut table) > 0);
}

#[test]
fn a_stance_ends_a_chase() {
    let mut table = Table::new(SNIPER, &[(0, "gunner", 20, 30), (1, "sniper", 37, 30)]);
    table.until(2, |table| table.body(0).is_marching());
    stand(&mut table, 0, &[0], Stance::Stand);
    table.pass(3 * SECOND);
    assert!(table.is_at(0, 20, 30));
}
