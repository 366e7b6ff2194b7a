//! The selection and the groups that the server keeps for a seat.

use std::collections::BTreeSet;

use phalanx_config::{Catalogue, Scenario};
use phalanx_lockstep::limits::ORDERED_UNITS_PER_SECOND;
use phalanx_protocol::{
    ClientMessage, Dismissal, Entry, Refusal, Request, ServerMessage, SquadCount, Squads,
};
use phalanx_sim::{Commands, Context, Issued, Order, OrderError, State};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::harness::{Harness, seconds, settings};

const RUNNER: u16 = 0;
const WALKER: u16 = 1;

/// Takes its units out of play.
#[derive(Clone, State, Deserialize)]
struct Board;

impl Order for Board {
    const NAME: &'static str = "Board";

    fn apply(
        &self,
        issued: Issued<'_>,
        _: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        for &unit in issued.units {
            commands.set_active(unit, false);
        }
        Ok(())
    }
}

/// Removes every third of its units.
#[derive(Clone, State, Deserialize)]
struct Thin;

impl Order for Thin {
    const NAME: &'static str = "Thin";

    fn apply(
        &self,
        issued: Issued<'_>,
        _: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        for &unit in issued.units.iter().step_by(3) {
            commands.despawn(unit);
        }
        Ok(())
    }
}

/// Player 0 is connection 0. It has `runners` in the west and 5 walkers in the east, beside 2 of the other's.
fn harness(runners: u32) -> Harness {
    let text = format!(
        r#"(
            map: Open(width: 400, height: 200), players: 2,
            kinds: {{"a_runner": (radius: 0.4, speed: 6), "a_walker": (radius: 0.4, speed: 2)}},
            spawns: [
                (player: 0, kind: "a_runner", count: {runners}, at: (100, 100)),
                (player: 0, kind: "a_walker", count: 5, at: (380, 100)),
                (player: 1, kind: "a_walker", count: 2, at: (386, 100)),
            ],
        )"#
    );
    let game = phalanx_game::builder("squads", 1);
    let game = game.order::<Board>().order::<Thin>().build().unwrap();
    let scenario = Scenario::parse("test", text.as_bytes(), &game, &Catalogue::standard());
    let setup = scenario.unwrap().setup;
    assert_eq!(setup.kind_named("a_runner").unwrap().0, RUNNER);
    assert_eq!(setup.kind_named("a_walker").unwrap().0, WALKER);
    let mut settings = settings(None);
    settings.bots.insert(1, "idle".to_owned());
    let mut harness = Harness::with(game, setup, settings);
    let client = harness.seat_interactive(0);
    harness.request(client, Request::Ready(true));
    harness.play(2, &[client]);
    harness
}

impl Harness {
    fn select(&mut self, client: usize, select: Value) {
        self.send_json(client, json!({ "Select": select }));
    }

    fn direct(&mut self, client: usize, command: Value) {
        self.send_json(client, json!({ "SquadCommand": command }));
    }

    /// The latest count of a squad, half a second from now.
    fn count(&mut self, client: usize, squad: u32) -> SquadCount {
        self.play(30, &[client]);
        let rosters = self.clients[client].pick(|message| match message {
            ServerMessage::Roster(roster) => Some(roster.squads.clone()),
            _ => None,
        });
        let mut counts = rosters.into_iter().flatten();
        counts.rfind(|count| count.squad == squad).unwrap()
    }

    fn kinds(&mut self, client: usize, squad: u32) -> Vec<(u16, u32)> {
        let kinds = self.count(client, squad).kinds.into_iter();
        kinds.map(|(kind, count)| (kind.0, count)).collect()
    }

    fn squads(&self, client: usize) -> Squads {
        let mut all = self.clients[client].pick(|message| match message {
            ServerMessage::Squads(squads) => Some(squads.clone()),
            _ => None,
        });
        all.pop().unwrap()
    }

    /// What the rosters add up to.
    fn selected(&self, client: usize) -> BTreeSet<u32> {
        let mut ids = BTreeSet::new();
        for message in &self.clients[client].received {
            if let ServerMessage::Roster(roster) = message {
                ids.retain(|_| !roster.complete);
                ids.extend(&roster.selected);
            }
        }
        ids
    }

    fn marching(&self) -> usize {
        let bodies = self.hosted.world().bodies();
        bodies.filter(|body| body.is_marching()).count()
    }

    fn ids_of_kind(&self, client: usize, player: u16, kind: u16) -> Vec<u32> {
        let screen = self.screen(client);
        let units = screen.units.values().map(|(unit, _)| unit);
        let fitting = units.filter(|unit| (unit.player.0, unit.kind.0) == (player, kind));
        fitting.map(|unit| unit.id).collect()
    }
}

fn look_at(area: [i32; 4]) -> Value {
    json!({ "Look": { "area": area } })
}

fn move_of(sequence: u32, squad: u32) -> Value {
    json!({ "sequence": sequence, "name": "Move", "squad": squad, "fields": { "to": [200, 20] } })
}

#[test]
fn an_army_out_of_view_is_selected_counted_found_and_ordered() {
    let mut harness = harness(40);
    harness.send_json(0, look_at([200, 0, 220, 20]));
    harness.play(5, &[0]);
    assert!(harness.screen(0).units.is_empty());
    harness.select(0, json!({ "squad": 1, "all": true }));
    assert_eq!(harness.kinds(0, 1), [(RUNNER, 40), (WALKER, 5)]);
    let [x, y] = harness.count(0, 1).centre.unwrap();
    assert!(x.abs_diff(100) < 8 && y.abs_diff(100) < 8, "{x} {y}");

    assert!(harness.selected(0).is_empty());
    harness.send_json(0, look_at([300, 0, 400, 200]));
    harness.play(5, &[0]);
    let walkers = harness.ids_of_kind(0, 0, WALKER);
    assert_eq!(Vec::from_iter(harness.selected(0)), walkers);

    let mut command = move_of(0, 1);
    command["kinds"] = json!([RUNNER]);
    harness.direct(0, command);
    harness.play(2, &[0]);
    assert_eq!(harness.marching(), 40);
}

#[test]
fn a_squad_is_made_of_slots_ids_and_an_area_and_never_of_strangers() {
    let mut harness = harness(40);
    let own = harness.ids_of_kind(0, 0, WALKER);
    let strangers = harness.ids_of_kind(0, 1, WALKER);
    assert_eq!(strangers.len(), 2);
    let steps = [
        (json!({ "units": [own[0], own[1], strangers[0], 999] }), 2),
        (json!({ "slot": 3, "slots": [0] }), 2),
        (json!({ "area": [0, 0, 200, 200] }), 40),
        (json!({ "slots": [0, 3], "except": [own[1]] }), 41),
        (json!({ "slots": [0], "kinds": [WALKER] }), 1),
        (json!({ "area": [300, 0, 400, 200] }), 5),
        (json!({}), 0),
    ];
    for (squad, (mut select, expected)) in (1..).zip(steps) {
        select["squad"] = json!(squad);
        harness.select(0, select);
        let count: u32 = harness.kinds(0, squad).iter().map(|kind| kind.1).sum();
        assert_eq!(count, expected, "squad {squad}");
    }
    harness.select(0, json!({ "squad": 7, "all": true }));
    assert_eq!(harness.kinds(0, 7), [], "a repeat changes nothing");
    harness.select(0, json!({ "squad": 8, "slot": 16 }));
    assert!(harness.clients[0].has_violated());
}

#[test]
fn a_count_follows_deaths_and_keeps_those_who_hold_or_are_carried() {
    let mut harness = harness(30);
    harness.select(0, json!({ "squad": 1, "all": true }));
    for (sequence, (name, kind)) in [("Thin", RUNNER), ("Hold", RUNNER), ("Board", WALKER)]
        .into_iter()
        .enumerate()
    {
        let command = json!({ "sequence": sequence, "name": name, "squad": 1, "kinds": [kind] });
        harness.direct(0, command);
        harness.play(2, &[0]);
    }
    assert_eq!(harness.kinds(0, 1), [(RUNNER, 20), (WALKER, 5)]);
    let count = harness.count(0, 1);
    assert_eq!((count.holding, count.inactive), (20, 5));
    harness.select(0, json!({ "squad": 2, "all": true, "kinds": [WALKER] }));
    assert_eq!(harness.kinds(0, 2), [(WALKER, 5)]);
}

#[test]
fn an_order_for_an_army_with_scattered_losses_stays_short_and_its_parts_reach_each_unit_once() {
    let mut harness = harness(9000);
    harness.select(0, json!({ "squad": 1, "all": true, "kinds": [RUNNER] }));
    harness.direct(0, json!({ "sequence": 0, "name": "Thin", "squad": 1 }));
    harness.play(2, &[0]);
    for part in 0..2 {
        let mut command = move_of(1 + part, 1);
        command["part"] = json!([part, 2]);
        harness.direct(0, command);
        harness.play(2, &[0]);
        let expected = [3269, 6000][part as usize];
        assert_eq!(harness.marching(), expected);
    }
    let entries = harness
        .disk
        .turns()
        .into_iter()
        .flat_map(|turn| turn.entries);
    let sizes = entries.filter_map(|entry| match entry {
        Entry::Order { bytes, .. } => Some(bytes.len()),
        _ => None,
    });
    assert!(sizes.max() < Some(40));
}

#[test]
fn squads_ids_and_an_order_that_waited_in_a_pause_outlast_a_kill() {
    let mut harness = harness(40);
    let walkers = harness.ids_of_kind(0, 0, WALKER);
    let before = harness.screen(0).units;
    harness.request(0, Request::Pause);
    harness.select(0, json!({ "squad": 1, "units": walkers }));
    harness.select(0, json!({ "squad": 2, "slot": 4, "slots": [0] }));
    harness.direct(0, move_of(0, 1));
    harness.select(0, json!({ "squad": 3, "all": true }));
    for _ in 0..2 {
        harness.restart(seconds(1));
    }

    // A client that looks at the east first would else give those units the first ids.
    let again = harness.seat_interactive(0);
    harness.send_json(again, look_at([300, 0, 400, 200]));
    harness.answer_and_wait(again);
    let squads = harness.squads(again);
    assert_eq!((squads.last, squads.kept_ids), (3, 47));
    assert_eq!(squads.slots[..5], [3, 0, 0, 0, 2]);
    let after = harness.screen(again).units;
    assert_eq!(after.len(), 7);
    assert!(after.iter().all(|(id, unit)| before[id] == *unit));
    harness.direct(again, move_of(0, 1));
    harness.request(again, Request::Resume);
    assert_eq!(harness.kinds(again, 2), [(WALKER, 5)]);
    assert_eq!(harness.marching(), 5);
}

#[test]
fn ids_from_turns_that_a_power_cut_took_are_never_kept() {
    let mut harness = harness(40);
    harness.disconnect(0);
    harness.disk.sync();
    let synced = harness.disk.journal.synced;
    // The first ids were noted at tick 0, so all are noted again as if of a later tick.
    let notes = String::from_utf8(harness.disk.notes.bytes.clone()).unwrap();
    assert!(notes.contains(r#"{"tick":0,"known":0"#));
    let later = notes.replace(r#"{"tick":0,"known":0"#, r#"{"tick":9,"known":0"#);
    harness.disk.notes.bytes = later.into_bytes();
    harness.disk.journal.cut(synced);
    harness.restart(seconds(1));
    harness.wait(seconds(20));
    assert!(harness.tick() > 9);
    harness.restart(seconds(1));
    let again = harness.seat_interactive(0);
    assert_eq!(harness.squads(again).kept_ids, 0);
}

#[test]
fn an_order_for_an_unknown_squad_is_refused_and_a_flood_of_selections_is_sent_away() {
    let mut harness = harness(40);
    harness.direct(0, move_of(0, 5));
    assert!(matches!(
        harness.clients[0].refused()[..],
        [(0, Refusal::Malformed(_))]
    ));
    for squad in 1..1000 {
        harness.select(0, json!({ "squad": squad, "all": true }));
    }
    assert!(matches!(
        harness.clients[0].dismissal(),
        Some(Dismissal::Busy(_))
    ));
    let again = harness.seat_interactive(0);
    assert!((100..200).contains(&harness.squads(again).last));
}

#[test]
fn a_flood_of_orders_that_find_nobody_is_cut_short_and_parts_cost_only_their_share() {
    let mut harness = harness(20_000);
    harness.select(0, json!({ "squad": 1, "all": true }));
    let mut sequence = 0;
    let mut flood = |harness: &mut Harness, parts: u16| {
        let refused = harness.clients[0].refused().len();
        for _ in 0..400 {
            let mut command = move_of(sequence, 1);
            command["kinds"] = json!([]);
            command["part"] = json!([0, parts]);
            harness.direct(0, command);
            sequence += 1;
        }
        let refusals = harness.clients[0].refused().split_off(refused);
        harness.play(120, &[0]);
        refusals
            .iter()
            .filter(|refused| refused.1 == Refusal::QueueFull)
            .count()
    };
    let affordable = ORDERED_UNITS_PER_SECOND as usize / 20_005;
    assert!(flood(&mut harness, 1).abs_diff(400 - affordable) <= 2);
    assert_eq!(flood(&mut harness, 5), 0);
}

#[test]
fn a_client_that_is_not_interactive_has_no_squads_and_costs_no_notes() {
    let mut harness = Harness::new(None);
    let client = harness.seat_thin(0);
    harness.seat_thin(1);
    let notes = harness.disk.notes.bytes.len();
    harness.play(10, &[client]);
    assert_eq!(harness.disk.notes.bytes.len(), notes);
    harness.send(client, ClientMessage::Select(Default::default()));
    assert!(harness.clients[client].has_violated());
}
