//! `phalanx replay info`.

use phalanx_protocol::{Audience, Chat, Occupant, SeatView};
use phalanx_replay::{Reader, Record, Writer};
use phalanx_sim::{PlayerId, Tick};
use serde_json::json;

use crate::plant::Plan;
use crate::{TICKS, record};
use phalanx_testkit::Sandbox;

#[test]
fn info_describes_the_match() {
    let (sandbox, hashes) = record();
    let info = sandbox.run("replay info whole.replay").summary(0);
    assert_eq!(info["hash"], hashes[TICKS]);
    assert_eq!(info["reason"], "tick_limit");
    assert_eq!(info["game"], phalanx_game::standard().name());
    let numbers = [
        ("ticks", TICKS),
        ("seed", 41),
        ("players", 1),
        ("spawned", 6),
        ("map_width", 16),
        ("map_height", 12),
        ("orders", 0),
        ("bytes", sandbox.read("whole.replay").len()),
    ];
    for (field, value) in numbers {
        assert_eq!(info[field], value, "{field}");
    }
}

#[test]
fn the_parts_add_up_to_the_file_and_grow_with_what_they_hold() {
    let sandbox = Sandbox::new();
    let parts = |flags: &str| {
        sandbox
            .run(&format!("run duel --record r {flags}"))
            .summary(0);
        let info = sandbox.run("replay info r").summary(0);
        let parts = ["header", "turns", "keyframes", "other"];
        let parts = parts.map(|part| info["bytes_by_part"][part].as_u64().unwrap());
        assert_eq!(parts.iter().sum::<u64>(), sandbox.read("r").len() as u64);
        (info["keyframes"].as_u64().unwrap(), parts)
    };
    let (none, bare) = parts("--ticks 100 --keyframe-every 0");
    let (four, framed) = parts("--ticks 100 --keyframe-every 30");
    let (one, longer) = parts("--ticks 200");
    assert_eq!((none, four, one, bare[2]), (0, 4, 1, 0));
    assert_eq!(
        (bare[0], bare[1], bare[3]),
        (framed[0], framed[1], framed[3])
    );
    assert!(framed[2] > 3 * longer[2] && longer[1] >= 2 * bare[1] - 20);
}

#[test]
fn info_tells_who_played_what_they_ordered_and_what_they_said() {
    let sandbox = Sandbox::new();
    let plan = Plan {
        orders: vec![5, 9],
        forfeit: Some(150),
        ..Plan::default()
    };
    let plain = plan.record();
    let mut reader = Reader::open(&plain[..]).unwrap();
    let mut writer = Writer::create(Vec::new(), reader.header()).unwrap();
    let name = "Red \u{1b}[2J".parse().unwrap();
    let seat = SeatView::new(PlayerId(0), name, 3, Occupant::Client);
    let chat = Chat {
        tick: Tick(7),
        player: Some(seat.player),
        name: seat.name.clone(),
        audience: Audience::All,
        line: "good luck".parse().unwrap(),
    };
    writer.seats(&[seat]).and(writer.chat(&chat)).unwrap();
    while let Some(record) = reader.next_record().unwrap() {
        if let Record::Turn(turn) = record {
            writer.turn(&turn).unwrap();
        }
    }
    sandbox.write("r", writer.get_ref());

    let info = sandbox.run("replay info r").summary(0);
    let name = "Red ?[2J";
    let seats = json!([
        { "player": 0, "name": name, "team": 3, "occupant": "client", "orders": 2, "forfeited": null },
        { "player": 1, "name": null, "team": null, "occupant": null, "orders": 0, "forfeited": 150 },
    ]);
    assert_eq!(info["seats"], seats);
    assert_eq!(info["orders_by_name"], json!({ "Move": 2 }));
    let said = json!([{ "tick": 7, "player": 0, "name": name, "line": "good luck" }]);
    assert_eq!((&info["chat"], &info["seconds"]), (&said, &6.into()));

    let text = sandbox
        .start_with(&["replay", "info", "r"], &[])
        .wait()
        .stdout;
    for part in ["Red ?[2J (client), team 3, orders 2", "Move 2", "good luck"] {
        assert!(text.contains(part), "{text}");
    }
}
