//! A thin client's logic and the thin bots against a scripted server, which may be hostile.

use std::sync::Arc;
use std::time::Duration;

use phalanx_client::{ClientError, Event, Logic, Thin, ThinSettings};
use phalanx_config::{Catalogue, Scenario};
use phalanx_protocol::{Json, Receipt, Refusal, Scene, ServerMessage, View};
use phalanx_sim::view::Viewer;
use phalanx_sim::{Fx, PlayerId, Runtime, Tick, Vec2, World};
use serde_json::{Value, json};

use crate::script::{LOGIN, Script, TOKEN, end, welcome};

/// The scene of `duel`, and player 0's first view of it.
fn duel() -> [Value; 2] {
    let game = phalanx_game::standard();
    let scenario = Scenario::load("duel".as_ref(), &game, &Catalogue::standard()).unwrap();
    let world = World::new(&game, Arc::new(scenario.setup), &Runtime::default()).unwrap();
    let mut view = View::of(Viewer::new(&world, Some(PlayerId(0))).changes(&world, 99));
    view.number = 1;
    let scene = ServerMessage::Scene(Arc::new(Scene::of(&world)));
    [scene, ServerMessage::View(Box::new(view))].map(|it| serde_json::to_value(it).unwrap())
}

fn seats(ready: bool) -> Value {
    let seat = |n| {
        json!({
            "player": n, "name": "", "team": n, "occupant": "Client",
            "connected": true, "ready": ready, "forfeited": false,
        })
    };
    json!({ "Seats": [seat(0), seat(1)] })
}

/// A view that changes only what is in `fields`.
fn view(number: u32, tick: u32, fields: Value) -> Value {
    let mut view = serde_json::to_value(View::default()).unwrap();
    view["number"] = number.into();
    view["tick"] = tick.into();
    for (name, value) in fields.as_object().unwrap() {
        view[name] = value.clone();
    }
    json!({ "View": view })
}

fn greeted(change: impl FnOnce(&mut ThinSettings)) -> Script<Thin> {
    let game = phalanx_game::standard();
    let mut settings = ThinSettings::default();
    change(&mut settings);
    let mut script = Script::new(Thin::new(Some(&game), TOKEN, LOGIN, &settings).unwrap());
    script.connect();
    script
}

fn tell_all(script: &mut Script<Thin>, messages: &[Value]) -> Result<(), ClientError> {
    messages.iter().try_for_each(|it| script.tell(it).map(drop))
}

fn playing(change: impl FnOnce(&mut ThinSettings)) -> Script<Thin> {
    let mut script = greeted(change);
    let [scene, first] = duel();
    tell_all(
        &mut script,
        &[welcome(Some(0), 1, 0), seats(true), scene, first],
    )
    .unwrap();
    script.heard();
    script
}

fn seen(view: u32, answered: u32) -> Value {
    json!({ "Seen": { "view": view, "answered": answered } })
}

/// What it has said, but for `Seen`.
fn said(script: &mut Script<Thin>) -> Vec<Value> {
    Vec::from_iter(script.heard().into_iter().filter(|it| it["Seen"].is_null()))
}

#[test]
fn a_thin_client_is_ready_once_it_has_the_scene_and_again_after_a_change_of_teams() {
    let mut script = greeted(|_| {});
    let [scene, _] = duel();
    let lobby = [
        welcome(Some(0), 1, 0),
        seats(false),
        json!({ "Phase": "Lobby" }),
    ];
    tell_all(&mut script, &lobby).unwrap();
    assert_eq!(said(&mut script), ["Subscribe"]);
    for messages in [&[scene][..], &[seats(true), seats(false)]] {
        tell_all(&mut script, messages).unwrap();
        assert_eq!(said(&mut script), [json!({ "Request": { "Ready": true } })]);
    }
}

#[test]
fn a_thin_client_applies_and_answers_each_view_and_answers_each_pulse_and_each_second() {
    let mut script = playing(|_| {});
    let before = script.logic.observation().unwrap().clone();
    let changes = json!({
        "gone": [1], "moves": "AgQB",
        "details": [
            { "name": "health", "value": 7, "ids": [2] },
            { "name": "health", "value": null, "ids": [3] },
        ],
    });
    assert_eq!(
        script.tell(&view(2, 3, changes)).unwrap(),
        [Event::Tick(Tick(3))]
    );
    let now = script.logic.observation().unwrap();
    let step = Vec2::new(Fx::ratio(2, 32), Fx::ratio(-1, 32));
    assert_eq!(now.units[&2].position, before.units[&2].position + step);
    assert_eq!(
        [2, 3].map(|id| now.units[&id].detail("health")),
        [Some(&json!(7)), None]
    );
    assert_eq!((now.own().count(), &now.status), (14, &before.status));
    assert!(now.is_ally(PlayerId(0)) && now.is_enemy(PlayerId(1)));

    script.tell(&json!({ "Pulse": { "players": [] } })).unwrap();
    script.pass(Duration::from_millis(999)).unwrap();
    assert_eq!(script.heard(), [seen(2, 0), seen(2, 0)]);
    script.pass(Duration::from_millis(1)).unwrap();
    assert_eq!(script.heard(), [seen(2, 0)]);
}

/// A view with one piece of news of the map.
fn news(number: u32, name: &str, value: Value) -> Value {
    let details = json!([{ "name": name, "value": value, "ids": [] }]);
    view(number, 3 * number, json!({ "details": details }))
}

fn building(kind: u16, x: i32) -> Value {
    json!({ "player": 1, "kind": kind, "x": x, "y": 64, "radius": 2, "shapes": [] })
}

#[test]
fn news_of_the_map_holds_until_a_complete_view() {
    let mut script = playing(|_| {});
    let first_map = script.logic.observation().unwrap().map.clone();
    let water = first_map.terrain_named("water").unwrap();
    let both = json!([building(0, 320), building(0, 640)]);
    let messages = [
        news(2, "map.tiles", json!([[3, 4, 2, water]])),
        news(3, "map.remembered", both),
        news(4, "map.forgotten", json!([building(0, 320)])),
    ];
    tell_all(&mut script, &messages).unwrap();
    let known = script.logic.observation().unwrap();
    let is_water = |column| known.map.tile(column, 4) == Some(water);
    assert_eq!([2, 3, 4, 5].map(is_water), [false, true, true, false]);
    let places = known.remembered.iter().map(|it| it.position());
    assert_eq!(Vec::from_iter(places), [Vec2::int(20, 2)]);

    script
        .tell(&view(5, 15, json!({ "complete": true })))
        .unwrap();
    let known = script.logic.observation().unwrap();
    assert!(known.map == first_map && known.remembered.is_empty());
}

#[test]
fn orders_and_the_look_are_repeated_but_no_order_with_the_ids_of_another_epoch() {
    let mut script = playing(|settings| settings.look.area = Some([0, 0, 9, 9]));
    let stop = |script: &mut Script<Thin>| script.logic.command("Stop", &[1], &Json::default());
    assert_eq!([(); 3].map(|()| stop(&mut script)), [Ok(0), Ok(1), Ok(2)]);
    let orders = said(&mut script);
    let receipts = json!({ "Receipts": [{ "sequence": 0, "outcome": { "Ok": 0 } }] });
    assert_eq!(script.tell(&receipts).unwrap()[0].receipts().len(), 1);
    assert_eq!(script.tell(&receipts).unwrap(), []);

    script.connect();
    script.tell(&welcome(Some(0), 1, 2)).unwrap();
    let again = said(&mut script);
    assert_eq!(again[1]["Look"]["area"], json!([0, 0, 9, 9]));
    assert_eq!(again[2..], orders[1..]);

    script.connect();
    let events = script.tell(&welcome(Some(0), 2, 2)).unwrap();
    assert_eq!(events[1].receipts(), [Receipt::refused(2, Refusal::Lost)]);
    assert_eq!(said(&mut script), again[..3]);
    assert!(stop(&mut script).is_err(), "its ids are stale");
    tell_all(&mut script, &duel()).unwrap();
    assert_eq!(stop(&mut script), Ok(3));

    let overtaken = [1, 3].map(|sequence| Receipt::refused(sequence, Refusal::MatchOver));
    assert_eq!(script.tell(&end(0, 0)).unwrap()[0].receipts(), overtaken);
}

#[test]
fn a_step_that_is_shown_again_is_asked_for_again_without_new_orders() {
    let mut script = greeted(|it| it.bot = Some("rush".into()));
    let [scene, mut first] = duel();
    first["View"]["awaits_step"] = true.into();
    let opening = [welcome(Some(0), 1, 0), seats(true), scene, first];
    tell_all(&mut script, &opening).unwrap();
    let once = said(&mut script);
    assert!(once.len() > 1 && once.last() == Some(&json!({ "Step": 0 })));
    script.connect();
    tell_all(&mut script, &opening).unwrap();
    assert_eq!(said(&mut script), once);
}

#[test]
fn an_owner_may_take_the_steps_itself() {
    let mut script = playing(|settings| settings.auto_step = false);
    script
        .tell(&view(2, 15, json!({ "awaits_step": true })))
        .unwrap();
    assert!(script.logic.awaits_step() && said(&mut script).is_empty());
    assert!(script.logic.ask_step());
    assert!(!script.logic.ask_step());
    assert_eq!(said(&mut script), [json!({ "Step": 15 })]);
}

#[test]
fn a_flood_of_views_is_left_unread() {
    let mut script = playing(|_| {});
    let taken = (2..100).take_while(|&number| {
        script.deliver(&view(number, number, json!({}))).unwrap();
        !script.logic.is_full()
    });
    assert!(taken.count() < 10);
}

#[test]
fn a_view_that_no_match_could_show_is_an_error() {
    let unit = |kind, x| json!({ "units": [{ "id": 99, "player": 0, "kind": kind, "x": x, "y": 0, "radius": 1 }] });
    let detail = |name: u32, id| json!({ "name": name.to_string(), "value": 1, "ids": [id] });
    let names = Vec::from_iter((0..300).map(|name| detail(name, 1)));
    for (message, cause) in [
        (view(4, 9, json!({})), "does not follow"),
        (view(3, 4, json!({})), "does not follow"),
        (view(3, 9, unit(999, 0)), "impossible unit"),
        (view(3, 9, unit(0, i32::MAX)), "off the map"),
        (view(3, 9, json!({ "moves": "YwAA" })), "unknown unit"),
        (
            view(3, 9, json!({ "moves": "Af7///8PAA==" })),
            "off the map",
        ),
        (view(3, 9, json!({ "moves": "AQ==" })), "cut"),
        (
            view(3, 9, json!({ "details": [detail(0, 99)] })),
            "unknown unit",
        ),
        (view(3, 9, json!({ "details": names })), "too many details"),
        (news(3, "map.tiles", json!(7)), "malformed"),
        (news(3, "map.tiles", json!([[0, 0, 1, 99]])), "tile"),
        (news(3, "map.tiles", json!([[0, 9999, 1, 0]])), "tile"),
        (
            news(3, "map.remembered", json!([building(999, 0)])),
            "impossible building",
        ),
        (
            news(3, "map.remembered", json!([building(0, -9)])),
            "off the map",
        ),
        (duel()[0].clone(), "out of place"),
    ] {
        let told = tell_all(&mut playing(|_| {}), &[view(2, 5, json!({})), message]);
        assert!(told.unwrap_err().to_string().contains(cause), "{cause}");
    }
}

/// The pointers to all numbers in a value.
fn numbers(value: &Value, at: &str) -> Vec<String> {
    match value {
        Value::Number(_) => vec![at.to_owned()],
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(index, item)| numbers(item, &format!("{at}/{index}")))
            .collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(name, field)| numbers(field, &format!("{at}/{name}")))
            .collect(),
        _ => Vec::new(),
    }
}

#[test]
fn no_number_in_a_server_s_messages_makes_the_client_or_a_bot_panic() {
    let [scene, first] = duel();
    let opening = json!([
        welcome(Some(0), 1, 0),
        seats(true),
        scene,
        first,
        view(2, 30, json!({}))
    ]);
    let mut refused = 0;
    let mut played = 0;
    for pointer in numbers(&opening, "") {
        for number in [-32_768_i64, 0, 1, 4096, 32_767, 65_535, u32::MAX.into()] {
            let mut messages = opening.clone();
            *messages.pointer_mut(&pointer).unwrap() = number.into();
            for bot in ["rush", "wander"] {
                let mut script = greeted(|settings| settings.bot = Some(bot.into()));
                match tell_all(&mut script, messages.as_array().unwrap()) {
                    Ok(()) => played += said(&mut script).len().min(1),
                    Err(_) => refused += 1,
                }
            }
        }
    }
    assert!(refused > 100 && played > 100, "{refused} {played}");
}
