//! The legs that a patrol puts on an agenda.

use phalanx_game::orders::*;
use phalanx_game::{Agenda, Task, Waypoint, limits};
use phalanx_sim::{Fx, Vec2};

use crate::table::Table;

fn queued(x: i32, y: i32) -> Patrol {
    Patrol::to(Vec2::int(x, y)).queued()
}

fn leg(x: i32, y: i32, slack: Fx) -> Task {
    let mut point = Waypoint::new(Vec2::int(x, y));
    point.slack = slack;
    Task::Patrol(point)
}

#[test]
fn a_group_comes_back_to_its_middle_with_slack_for_its_size_and_the_leg() {
    let corners = [(10, 20), (14, 20), (10, 24), (14, 24)].map(|(x, y)| (0, "dummy", x, y));
    for (x, slack) in [(60, Fx::int(3) / 2), (15, Fx::ONE)] {
        let mut table = Table::new("", &corners);
        table.order(0, &[0, 1, 2, 3], &Patrol::to(Vec2::int(x, 22)));
        let agenda = table.get::<Agenda>(0).unwrap();
        assert_eq!(agenda.current, leg(x, 22, slack));
        assert_eq!(agenda.later, [leg(12, 22, slack)]);
    }
}

#[test]
fn a_patrol_after_a_march_comes_back_to_the_marchs_end() {
    let mut table = Table::new("", &[(0, "dummy", 10, 10)]);
    table.order(0, &[0], &Move::to(Vec2::int(40, 10)));
    table.order(0, &[0], &queued(40, 40));
    let slack = Fx::int(3) / 4;
    assert_eq!(
        table.get::<Agenda>(0).unwrap().later,
        [leg(40, 40, slack), leg(40, 10, slack)]
    );
}

#[test]
fn only_a_patrols_first_point_needs_two_places_in_the_queue() {
    let mut table = Table::new("", &[(0, "dummy", 10, 10), (0, "dummy", 10, 30)]);
    let march = Move::to(Vec2::int(120, 10)).queued();
    for _ in 0..limits::QUEUED_ORDERS {
        table.order(0, &[0], &march);
        table.order(0, &[1], &queued(120, 30));
    }
    assert!(table.try_order(0, &[0], &queued(120, 30)).is_err());
    let agenda = table.get::<Agenda>(1).unwrap();
    assert_eq!(agenda.later.len(), limits::QUEUED_ORDERS);
}
