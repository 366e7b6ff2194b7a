//! A team is told the same in any two worlds that differ only in what is hidden from it.

use phalanx_lockstep::Command;
use phalanx_protocol::{ClientMessage, Dismissal, Look, Mode, ServerMessage};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::harness::Harness;

const KINDS: [&str; 5] = ["infantry", "tank", "aircraft", "turret", "factory"];

/// Some units of one player and kind, and where.
type Group = (u16, &'static str, u32, (u32, u32));

/// Player 0 and what it sees lie left of 60, and the rest stays right of 130.
fn groups(players: &[u16], left: u32) -> impl Strategy<Value = Vec<Group>> + use<> {
    let place = (left..left + 30, 10..50_u32);
    vec(
        (
            select(players.to_vec()),
            select(&KINDS[..]),
            1..5_u32,
            place,
        ),
        0..5,
    )
}

#[derive(Clone, Debug)]
struct Hidden {
    seed: u32,
    groups: Vec<Group>,
    /// Where those are sent.
    goal: (u32, u32),
}

fn hidden() -> impl Strategy<Value = Hidden> {
    let parts = (
        any::<u32>(),
        groups(&[1, 2], 160),
        (160..190_u32, 10..50_u32),
    );
    parts.prop_map(|(seed, groups, goal)| Hidden { seed, groups, goal })
}

fn spawns(name: &str, groups: &[Group]) -> String {
    let spawn = |(player, kind, count, at): &Group| {
        format!(
            r#"(group: "{name}", player: {player}, kind: "{kind}", count: {count}, at: {at:?}),"#
        )
    };
    groups.iter().map(spawn).collect()
}

/// All that player 0 is sent. It looks about, and names every id that it has and more in its orders.
fn told(spawns: &str, hidden: &Hidden, look: Look, ticks: u32) -> Vec<ServerMessage> {
    let seed = hidden.seed;
    let goal = hidden.goal;
    let text = format!(
        r#"(map: Open(width: 220, height: 60), players: 3, seed: {seed}, economy: (funds: 900),
            zones: [(at: (175, 30), radius: 20, capture_time: 60)],
            spawns: [{spawns} (group: "far", player: 2, kind: "tank", at: (200, 30))],
            orders: [(tick: 0, group: "far", order: AttackMove(to: {goal:?}))])"#
    );
    let mut harness = Harness::of_scenario(&text, |settings| {
        settings.thin_only = true;
        settings
            .bots
            .extend([1, 2].map(|player| (player, "idle".to_owned())));
    });
    let client = harness.seat_thin(0);
    let own = harness.screen(client).ids_of(0);
    let all = Vec::from_iter(0..60);
    harness.send(client, ClientMessage::Look(look));
    for id in 0..60 {
        // An attack on what is in sight would move units, whose ways depend on their ids.
        let units = if ticks > 2 { &own[..] } else { &[id + 100] };
        harness.send_command(client, 2 * id, "Attack", units, json!({ "target": id }));
        harness.send_command(
            client,
            2 * id + 1,
            "Cancel",
            &all[id as usize..],
            json!(null),
        );
    }
    harness.play(ticks, &[client]);
    harness.clients.swap_remove(client).received
}

fn look() -> impl Strategy<Value = Look> {
    let area = proptest::option::of((0..60_i32, 0..220_i32).prop_map(|(x, w)| [x, 0, x + w, 60]));
    let most = proptest::option::of(0..12_u32);
    (area, most, any::<bool>()).prop_map(|(area, most, minimap)| Look::new(area, most, minimap))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    /// The hidden fight each other, die and take a zone, while player 0 fights too.
    #[test]
    fn hidden_armies_and_what_they_do_change_nothing_that_a_team_is_told(
        seen in groups(&[0, 0, 1], 10),
        [one, mut other] in [hidden(), hidden()],
        look in look(),
    ) {
        other.seed = one.seed;
        let told = |hidden: &Hidden| {
            told(&(spawns("near", &seen) + &spawns("far", &hidden.groups)), hidden, look, 90)
        };
        prop_assert_eq!(told(&one), told(&other));
    }

    /// The hidden come first here, so the seen have other entities in each world.
    #[test]
    fn neither_the_seed_nor_the_number_of_entities_shows_in_ids(
        [one, other] in [hidden(), hidden()],
        look in look(),
    ) {
        let seen = r#"(player: 0, kind: "engineer", count: 9, at: (20, 20)),
            (player: 0, kind: "factory", at: (40, 40)), (player: 1, kind: "engineer", count: 4, at: (28, 20)),"#;
        let told = |hidden: &Hidden| told(&(spawns("far", &hidden.groups) + seen), hidden, look, 2);
        prop_assert_eq!(told(&one), told(&other));
    }
}

#[test]
fn the_same_comparison_tells_a_unit_that_is_just_in_sight_from_one_just_out_of_it() {
    let nothing = Hidden {
        seed: 0,
        groups: Vec::new(),
        goal: (170, 30),
    };
    let [inside, outside, far] = [32.4, 32.6, 90.0].map(|x| {
        let spawns = format!(
            r#"(player: 0, kind: "engineer", at: (20, 20)), (player: 1, kind: "engineer", at: ({x}, 20)),"#
        );
        told(&spawns, &nothing, Look::default(), 9)
    });
    assert_eq!(outside, far);
    assert_ne!(inside, far);
}

#[test]
fn a_gun_in_the_dark_shows_in_its_bursts_and_not_in_its_shots() {
    let text = r#"(map: Open(width: 64, height: 32), spawns: [
        (player: 0, kind: "refinery", at: (10, 16)),
        (player: 1, kind: "engineer", at: (18, 10)),
        (player: 1, kind: "artillery", at: (30, 16)),
    ])"#;
    let mut harness = Harness::of_scenario(text, |_| {});
    let clients = [harness.seat_thin(0), harness.seat_thin(1)];
    harness.play(90, &clients);
    let [victim, gunner] = clients.map(|client| {
        let events = harness
            .views(client)
            .into_iter()
            .flat_map(|view| &view.events);
        Vec::from_iter(events.map(|event| event.name.clone()))
    });
    assert_eq!(victim, ["burst"]);
    assert_eq!(gunner, ["fired", "burst"]);
    assert_eq!(harness.screen(clients[0]).ids_of(1).len(), 1);
}

#[test]
fn a_target_that_has_gone_out_of_sight_is_refused_like_one_that_never_was() {
    let text = r#"(map: Open(width: 128, height: 32), spawns: [
        (player: 0, kind: "turret", at: (10, 16)),
        (group: "spy", player: 1, kind: "engineer", at: (23, 16)),
    ], orders: [(tick: 0, group: "spy", order: Move(to: (100, 16)))])"#;
    let mut harness = Harness::of_scenario(text, |_| {});
    let clients = [harness.seat_thin(0), harness.seat_thin(1)];
    let [own, spy] = [0, 1].map(|player| harness.screen(clients[0]).ids_of(player)[0]);
    harness.play(60, &clients);
    for (sequence, target) in (0..).zip([spy, 77]) {
        harness.send_command(
            clients[0],
            sequence,
            "Attack",
            &[own],
            json!({ "target": target }),
        );
    }
    harness.play(1, &clients);
    let refusals = harness.clients[clients[0]].refused();
    assert_eq!(refusals[0].1, refusals[1].1);
    let turn = harness.disk.turns().pop().unwrap();
    let theirs = turn.entries.iter().filter(|entry| entry.player().0 == 0);
    let bytes = Vec::from_iter(theirs.map(|entry| match entry {
        phalanx_protocol::Entry::Order { bytes, .. } => bytes,
        other => panic!("{other:?}"),
    }));
    assert_eq!(bytes[0], bytes[1], "not even the game can tell them apart");
}

#[test]
fn a_thin_only_match_gives_players_tokens_nothing_but_views() {
    let mut harness = Harness::custom(2, |settings| settings.thin_only = true);
    for token in [harness.seat_token(0), harness.open_token()] {
        for client in [harness.send_hello(token), harness.enter(Mode::Watch, token)] {
            assert_eq!(
                harness.clients[client].dismissal(),
                Some(&Dismissal::ThinOnly)
            );
            assert_eq!(harness.clients[client].received.len(), 1);
        }
    }
    let spectator = harness.watch();
    let players = [harness.seat_thin(0), harness.seat_thin(1)];
    harness.play(40, &players);
    assert_eq!(harness.status().public_bytes, 0);
    harness.command(Command::End).unwrap();
    harness.assert_all_agree(&[spectator]);
    assert!(harness.status().public_bytes > 0);

    assert_eq!(harness.views(players[0]).len(), 41);
    for message in &harness.clients[players[0]].received {
        match message {
            ServerMessage::View(view) => assert_eq!(view.hash, None),
            ServerMessage::Welcome(_)
            | ServerMessage::Seats(_)
            | ServerMessage::Phase(_)
            | ServerMessage::Scene(_)
            | ServerMessage::Pulse(_)
            | ServerMessage::End(_) => {}
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn a_lobby_shows_nothing_and_the_first_view_is_the_chosen_teams() {
    let mut harness = Harness::custom(3, |settings| settings.free_teams = true);
    let client = harness.enter(Mode::Thin, harness.seat_token(2));
    for team in [0, 1] {
        harness.request(client, phalanx_protocol::Request::Team(team));
        harness.send(
            client,
            ClientMessage::Look(Look::new(None, None, team == 0)),
        );
        harness.answer_and_wait(client);
    }
    assert!(harness.views(client).is_empty());
    harness.command(Command::Start).unwrap();
    let screen = harness.screen(client);
    assert_eq!([0, 1].map(|player| screen.ids_of(player).len()), [0, 12]);
}

#[test]
fn the_pace_at_which_orders_apply_does_not_tell_the_worlds_size() {
    let [few, many] = [1000, 1800].map(|count| {
        let text = format!(
            r#"(map: Open(width: 256, height: 64), spawns: [(player: 0, kind: "engineer", count: 200, at: (20, 32)),
                (player: 1, kind: "engineer", count: {count}, at: (200, 32))])"#
        );
        let mut harness = Harness::of_scenario(&text, |settings| settings.thin_only = true);
        let clients = [harness.seat_thin(0), harness.seat_thin(1)];
        let own = harness.screen(clients[0]).ids_of(0);
        (0..40).for_each(|sequence| harness.send_command(clients[0], sequence, "Stop", &own, json!({})));
        harness.play(3, &clients);
        harness.clients[clients[0]].receipts()
    });
    assert!(few.len() < 40, "the budget binds");
    assert_eq!(few, many);
}
