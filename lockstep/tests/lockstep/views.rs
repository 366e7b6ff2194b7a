//! What thin clients are shown, and how often.

use std::collections::VecDeque;
use std::time::Duration;

use phalanx_game::Health;
use phalanx_lockstep::Command;
use phalanx_protocol::{
    ClientMessage, Encoding, Hello, Look, Mode, Refusal, Request, Secret, ServerMessage,
};
use phalanx_sim::{Body, Fx, PlayerId, Rect, Tick, Vec2};
use serde_json::json;

use crate::harness::{Harness, seconds};
use crate::thin_client::Screen;

pub const BATTLE: &str = r#"(map: Open(width: 160, height: 96), players: 3, teams: [[0, 2]],
    kinds: { "giant": (radius: 9, speed: 5, sight: 30) },
    spawns: [
        (group: "west", player: 0, kind: "infantry", count: 90, at: (50, 48), spread: 25),
        (group: "west", player: 2, kind: "aircraft", count: 6, at: (40, 80), spread: 10),
        (group: "east", player: 1, kind: "infantry", count: 90, at: (105, 48), spread: 25),
        (group: "east", player: 1, kind: "giant", at: (110, 12)),
        (player: 1, kind: "factory", at: (150, 48)),
    ],
    orders: [
        (tick: 0, group: "west", order: AttackMove(to: (140, 48))),
        (tick: 0, group: "east", order: AttackMove(to: (20, 48))),
    ],
)"#;

/// 2,000 units that march through each other.
pub const MARCH: &str = r#"(map: Open(width: 400, height: 128), players: 1,
    kinds: { "runner": (radius: 0.5, speed: 6) },
    spawns: [
        (group: "a", kind: "runner", count: 1000, at: (170, 64), spread: 36),
        (group: "b", kind: "runner", count: 1000, at: (230, 64), spread: 36),
    ],
    orders: [
        (tick: 0, group: "a", order: Move(to: (390, 64))),
        (tick: 0, group: "b", order: Move(to: (10, 64))),
    ],
)"#;

/// A unit's player, kind, place and health.
pub type Looks = (u16, u16, i32, i32, u64);

pub fn on_screen(screen: &Screen) -> Vec<Looks> {
    let units = screen.units.values().map(|(unit, details)| {
        let health = details["health"].as_u64().unwrap();
        (unit.player.0, unit.kind.0, unit.x, unit.y, health)
    });
    let mut units = Vec::from_iter(units);
    units.sort_unstable();
    units
}

/// By brute force.
pub fn to_be_seen(harness: &Harness, player: Option<u16>, area: Option<[i32; 4]>) -> Vec<Looks> {
    let world = harness.hosted.world();
    let [left, top, right, bottom] = area.unwrap_or([0, 0, 999, 999]);
    let view = world.view();
    let area = Rect::between(Vec2::int(left, top), Vec2::int(right, bottom));
    let is_seen = |body: &&Body| {
        area.meets(Rect::around(body.position(), body.radius()))
            && player.is_none_or(|player| phalanx_game::sees(&view, PlayerId(player), body))
    };
    let scaled = |part: Fx| (f64::from(part.to_bits()) / 2048.0).round() as i32;
    let mut units = Vec::from_iter(world.bodies().filter(is_seen).map(|body| {
        let health = view.read::<Health>().get(body.entity()).unwrap().0.into();
        let at = body.position();
        (
            body.player().0,
            body.kind().0,
            scaled(at.x),
            scaled(at.y),
            health,
        )
    }));
    units.sort_unstable();
    units
}

#[test]
fn views_add_up_to_what_the_team_sees_in_the_viewport() {
    let mut harness = Harness::of_scenario(BATTLE, |_| {});
    let spectator = harness.enter(Mode::Thin, harness.hosted.tokens().spectator);
    let clients = [
        harness.seat_thin(0),
        harness.seat_thin(1),
        harness.seat_thin(2),
        spectator,
    ];
    let mut compared = 0;
    let mut saw_enemies = false;
    for tick in 0..360 {
        let area = (tick / 40 % 2 == 1).then_some([40 + tick / 8, 20, 70 + tick / 5, 70]);
        for client in clients {
            harness.send(client, ClientMessage::Look(Look::new(area, None, false)));
        }
        harness.play(1, &clients);
        for (client, player) in clients.into_iter().zip([Some(0), Some(1), Some(2), None]) {
            let view = harness.last_view(client);
            if view.tick.0 == harness.tick() && tick % 6 == 5 {
                assert_eq!(view.hash, Some(harness.hosted.world().hash()));
                let screen = harness.screen(client);
                assert_eq!(
                    on_screen(&screen),
                    to_be_seen(&harness, player, area),
                    "{player:?} {tick}"
                );
                saw_enemies |= player == Some(0) && !screen.ids_of(1).is_empty();
                compared += 1;
            }
        }
    }
    assert!(compared == 240 && saw_enemies && harness.hosted.world().unit_count() < 150);
}

#[test]
fn orders_and_queues_are_shown_to_the_team_alone() {
    let mut harness = Harness::of_scenario(BATTLE, |_| {});
    let clients = [
        harness.seat_thin(0),
        harness.seat_thin(1),
        harness.seat_thin(2),
    ];
    harness.play(60, &clients);
    let screen = harness.screen(clients[0]);
    for (player, shown) in [(0, true), (1, false), (2, true)] {
        let ids = screen.ids_of(player);
        assert!(!ids.is_empty());
        let has_agenda = |id| screen.units[id].1.contains_key("agenda");
        assert_eq!(ids.iter().any(has_agenda), shown, "{player}");
    }
    let accounts = screen.status["accounts"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(accounts.iter().map(|account| &account["player"])),
        [0, 2]
    );
}

#[test]
fn too_many_units_give_an_overview_and_come_back_under_their_ids() {
    let mut harness = Harness::of_scenario(MARCH, |_| {});
    let client = harness.seat_thin(0);
    harness.command(Command::Pause).unwrap();
    let before = harness.screen(client);
    let look = |most| Look::new(None, Some(most), true);
    harness.send(client, ClientMessage::Look(look(1999)));
    harness.answer_and_wait(client);
    let view = harness.last_view(client);
    let overview = view.overview.as_ref().unwrap();
    assert_eq!(
        overview.counts.iter().map(|count| count.2).sum::<u32>(),
        2000
    );
    assert_eq!(
        (overview.cell, overview.columns, overview.rows),
        (7, 58, 19)
    );
    assert_eq!(view.minimap.as_ref(), Some(overview));
    assert!(harness.screen(client).units.is_empty());

    harness.send(client, ClientMessage::Look(look(2000)));
    harness.answer_and_wait(client);
    assert_eq!(harness.screen(client), before);
    assert_eq!(
        harness.views(client).len(),
        3,
        "a paused match shows nothing twice"
    );
}

#[test]
fn two_thousand_moving_units_take_under_100_kb_a_second_in_either_encoding() {
    let mut harness = Harness::of_scenario(MARCH, |_| {});
    let client = harness.seat_thin(0);
    harness.play(300, &[client]);
    let received = &harness.clients[client].received;
    let views = harness.views(client);
    assert!(
        views.len() >= 100
            && views[2..]
                .iter()
                .all(|view| view.moves().unwrap().len() > 1950)
    );
    for encoding in [Encoding::Bincode, Encoding::Json] {
        let bytes = received
            .iter()
            .map(|view| encoding.encode_server(view).unwrap().len() + 4);
        let each_second = bytes.sum::<usize>() / 10;
        println!("{encoding:?}: {each_second} bytes a second");
        assert!(each_second < 100_000);
    }
}

/// The views of 20 s over a link of so many bytes a second, and the most ticks by which one of the
/// last half was stale on its arrival.
fn over_a_link(bytes_a_second: usize, one_way_ticks: u32) -> (usize, u32) {
    let mut harness = Harness::of_scenario(MARCH, |_| {});
    let client = harness.seat_thin(0);
    let mut free_at = 0.0_f64;
    let mut taken = 0;
    let mut answers = VecDeque::new();
    let mut stale = 0;
    for tick in 0..600 {
        for view in &harness.views(client)[taken..] {
            let bytes = ServerMessage::View(Box::new((*view).clone()))
                .to_frame()
                .unwrap()
                .len();
            free_at = free_at.max(tick.into()) + 30.0 * bytes as f64 / bytes_a_second as f64;
            let arrival = free_at as u32 + one_way_ticks;
            answers.push_back((arrival + one_way_ticks, view.number));
            stale = stale.max((arrival - view.tick.0) * u32::from(tick > 300));
            taken += 1;
        }
        while let Some((_, view)) = answers.pop_front_if(|answer| answer.0 <= tick) {
            harness.send(client, ClientMessage::Seen { view, answered: 0 });
        }
        harness.advance(1);
    }
    (taken, stale)
}

#[test]
fn a_slow_link_gets_fewer_views_and_no_backlog_and_a_long_one_gets_all() {
    // Here a view takes 12 ticks to cross.
    let (views, stale) = over_a_link(15_000, 1);
    assert!((25..50).contains(&views) && stale <= 40, "{views} {stale}");
    let (views, stale) = over_a_link(1_000_000, 9);
    assert!(views > 190 && stale <= 10, "{views} {stale}");
}

#[test]
fn a_command_applies_once_across_a_reconnect_and_the_ids_stay() {
    let mut harness = Harness::custom(2, |_| {});
    let hello = harness.hello_as(Mode::Thin, harness.open_token());
    let first = harness.connect(ClientMessage::Hello(hello.clone()));
    harness.request(first, Request::Ready(true));
    let replica = harness.join(None, None);
    let ids = harness.screen(first).ids_of(0);
    assert_eq!(ids, Vec::from_iter(1..=12));
    harness.send_command(first, 0, "Move", &ids[..3], json!({ "to": [10, 4] }));
    harness.play(2, &[first]);
    harness.disconnect(first);

    let second = harness.connect(ClientMessage::Hello(hello));
    harness.send_command(second, 0, "Move", &ids[..3], json!({ "to": [10, 4] }));
    harness.play(120, &[second]);
    assert_eq!(harness.clients[replica].relayed(), [(0, 0)]);
    assert_eq!(harness.clients[second].receipts()[0].outcome, Ok(Tick(1)));
    let screen = harness.screen(second);
    let arrived = ids.iter().filter(|id| screen.units[id].0.y < 7 * 32);
    assert!(arrived.eq(&ids[..3]));
    harness.stop_and_agree(&[replica]);
    let last = harness.clients[second].received.last();
    assert!(matches!(last, Some(ServerMessage::End(_))), "{last:?}");
}

#[test]
fn the_scene_names_each_orders_fields() {
    let scene = phalanx_protocol::Scene::of(Harness::new(None).hosted.world());
    let fields = |name| {
        &scene
            .orders
            .iter()
            .find(|event| event.name == name)
            .unwrap()
            .fields
    };
    assert_eq!(*fields("Build"), ["kind", "at", "queue"]);
    assert!(fields("Cancel").is_empty());
}

#[test]
fn only_a_client_that_asks_for_the_ground_has_it_in_its_scene() {
    let mut harness = Harness::custom(2, |_| {});
    for (player, asks) in [false, true].into_iter().enumerate() {
        let login = Secret([player as u8; 16]);
        let mut hello = Hello::new(Mode::Thin, harness.seat_token(player), login);
        hello.ground = asks;
        let client = harness.connect(ClientMessage::Hello(hello));
        harness.run_until_idle();
        let mut received = harness.clients[client].received.iter();
        let has_ground = received.find_map(|message| match message {
            ServerMessage::Scene(scene) => Some(scene.ground.is_some()),
            _ => None,
        });
        assert_eq!(has_ground, Some(asks));
    }
}

#[test]
fn a_bad_command_is_refused_with_its_cause() {
    let mut harness = Harness::custom(2, |_| {});
    let client = harness.seat_thin(0);
    let cases = [
        ("Dance", json!({}), "no order \"Dance\""),
        ("Move", json!(null), "missing field `to`"),
        (
            "Move",
            json!({ "to": [1, 2], "fast": true }),
            "unknown field `fast`",
        ),
        ("Move", json!({ "to": [1e9, 2] }), "between -32768"),
    ];
    for (sequence, (name, fields, cause)) in (0..).zip(cases) {
        harness.send_command(client, sequence, name, &[1], fields);
        let (_, refusal) = harness.clients[client].refused().pop().unwrap();
        assert!(
            matches!(&refusal, Refusal::Malformed(text) if text.contains(cause)),
            "{refusal}"
        );
    }
}

#[test]
fn orders_for_a_whole_army_fill_the_queue_long_before_their_number_does() {
    let mut harness = Harness::of_scenario(MARCH, |_| {});
    let client = harness.seat_thin(0);
    let all = harness.screen(client).ids_of(0);
    (0..12).for_each(|sequence| harness.send_command(client, sequence, "Stop", &all, json!({})));
    assert_eq!(
        harness.clients[client].refused(),
        [10, 11].map(|sequence| (sequence, Refusal::QueueFull))
    );
}

#[test]
fn a_delayed_spectator_sees_the_past_and_after_the_end_the_last_stretch() {
    let mut harness =
        Harness::of_scenario(BATTLE, |settings| settings.spectator_delay = seconds(2));
    harness.command(Command::Start).unwrap();
    let mut past = vec![(
        harness.hosted.world().hash(),
        to_be_seen(&harness, None, None),
    )];
    let mut client = None;
    for tick in 1..=200 {
        if tick == 100 {
            client = Some(harness.enter(Mode::Thin, harness.hosted.tokens().spectator));
        }
        harness.play(1, client.as_slice());
        past.push((
            harness.hosted.world().hash(),
            to_be_seen(&harness, None, None),
        ));
        let shown = client.and_then(|client| Some(harness.views(client).last()?.tick.0));
        assert!(shown.is_none_or(|shown| (tick - 63..=tick - 60).contains(&shown)));
    }
    let client = client.unwrap();
    let view = harness.last_view(client);
    let seen = (view.hash.unwrap(), on_screen(&harness.screen(client)));
    assert_eq!(seen, past[view.tick.0 as usize]);
    assert!(
        harness
            .views(client)
            .iter()
            .any(|view| !view.events.is_empty())
    );
    harness.command(Command::End).unwrap();
    let had = harness.views(client).len();
    let mut waited = 0;
    while !matches!(
        harness.clients[client].received.last(),
        Some(ServerMessage::End(_))
    ) {
        let view = harness.last_view(client);
        assert_eq!(
            on_screen(&harness.screen(client)),
            past[view.tick.0 as usize].1
        );
        harness.play(1, &[client]);
        waited += 1;
    }
    let playout = &harness.views(client)[had..];
    assert!(waited >= 60 && playout.len() >= 20, "{waited}");
    assert!(playout.iter().any(|view| !view.events.is_empty()));
    assert_eq!(on_screen(&harness.screen(client)), past[200].1);
}

#[test]
fn the_pulse_says_who_keeps_up_and_how_long_an_answer_took() {
    let mut harness = Harness::custom(2, |_| {});
    let thin = harness.seat_thin(0);
    let replica = harness.join(None, None);
    let pulse_after = |harness: &mut Harness, answering: &[usize]| {
        harness.play(70, answering);
        let received = harness.clients[thin].received.iter().rev();
        let mut pulses = received.filter_map(|message| match message {
            ServerMessage::Pulse(pulse) => Some(pulse.clone()),
            _ => None,
        });
        let pulse = pulses.next().unwrap();
        let players = pulse
            .players
            .iter()
            .map(|player| (player.mode, player.in_sync));
        (pulse.round_trip_ms, Vec::from_iter(players))
    };
    let both = |in_sync| vec![(Mode::Thin, in_sync), (Mode::Replica, in_sync)];
    assert_eq!(pulse_after(&mut harness, &[thin]), (Some(0), both(true)));
    harness.clients[replica].frozen = true;
    assert_eq!(pulse_after(&mut harness, &[]).1, both(false));
    harness.answer(thin);
    let (round_trip, _) = pulse_after(&mut harness, &[]);
    assert!(Duration::from_millis(round_trip.unwrap().into()) > seconds(2));
}

#[test]
fn coming_again_and_again_gets_no_more_views_and_is_soon_refused() {
    let mut harness = Harness::custom(2, |_| {}).started();
    let clients = [(); 9].map(|()| harness.enter(Mode::Thin, harness.seat_token(0)));
    assert!(
        clients
            .iter()
            .all(|&client| harness.views(client).is_empty())
    );
    let last = harness.clients[clients[8]].dismissal();
    assert!(
        matches!(last, Some(phalanx_protocol::Dismissal::Busy(_))),
        "{last:?}"
    );
}
