//! `phalanx replay view`, as its page drives it.

use std::collections::BTreeSet;
use std::time::Instant;

use phalanx_protocol::{
    Audience, Chat, ClientMessage, Dismissal, Encoding, Line, Mode, Name, Occupant, SeatView,
};
use phalanx_replay::{Reader, Record, Writer};
use phalanx_sim::PlayerId;
use phalanx_sim::view::SCALE;
use serde_json::{Value, json};

use crate::caller::{Caller, connect, hello};
use crate::server::APART;
use phalanx_testkit::{PATIENCE, Process, Sandbox, wait_for};

const TICKS: u32 = 200;

/// Records `whole.replay`, and gives its hashes.
fn record() -> (Sandbox, Vec<String>) {
    let sandbox = Sandbox::new();
    sandbox.write("apart.ron", APART);
    let outputs = "--record whole.replay --keyframe-every 50 --hashes h";
    sandbox
        .run(&format!("run apart.ron --ticks {TICKS} {outputs}"))
        .summary(0);
    let hashes = sandbox.hashes("h");
    (sandbox, hashes)
}

/// Writes `changed.replay`, in which `change` comes before each turn is written.
fn rewrite(sandbox: &Sandbox, change: impl Fn(&mut phalanx_protocol::Turn, &mut Writer<Vec<u8>>)) {
    let whole = sandbox.read("whole.replay");
    let mut reader = Reader::open(&whole[..]).unwrap();
    let mut writer = Writer::create(Vec::new(), reader.header()).unwrap();
    while let Some(record) = reader.next_record().unwrap() {
        match record {
            Record::Turn(mut turn) => {
                change(&mut turn, &mut writer);
                writer.turn(&turn).unwrap();
            }
            Record::End(end) => writer.end(&end).unwrap(),
            _ => {}
        }
    }
    sandbox.write("changed.replay", writer.get_ref());
}

fn view(sandbox: &Sandbox, file: &str) -> (Process, String) {
    let mut process = sandbox.start(&format!(
        "replay view {file} --http 127.0.0.1:0 --threads 1"
    ));
    let link = process.wait_for_event("listening")["link"].take();
    (process, link.as_str().unwrap().to_owned())
}

struct Page(Caller);

impl Page {
    /// Paused at this tick, with its view.
    fn at(link: &str, tick: u32) -> (Self, Value) {
        let mut page = Self(Caller::open(link));
        page.ask(json!("Pause"));
        page.wait_for("Timeline", |timeline| timeline["playing"] == false);
        let view = page.seek(tick);
        (page, view)
    }

    fn ask(&mut self, control: Value) {
        self.0.send(json!({ "Replay": control }).to_string());
    }

    /// The next message of this name that `fits`. It answers every view.
    fn wait_for(&mut self, wanted: &str, fits: impl Fn(&Value) -> bool) -> Value {
        let began = Instant::now();
        loop {
            let (name, body) = self.0.hear_json();
            assert!(began.elapsed() < PATIENCE && name != "End");
            if name == "View" {
                self.0
                    .send(json!({ "Seen": { "view": body["number"] } }).to_string());
            }
            if name == wanted && fits(&body) {
                return body;
            }
        }
    }

    fn next(&mut self, name: &str) -> Value {
        self.wait_for(name, |_| true)
    }

    fn seek(&mut self, tick: u32) -> Value {
        self.ask(json!({ "Seek": tick }));
        self.wait_for("Timeline", |timeline| timeline["tick"] == tick.min(TICKS));
        self.next("View")
    }
}

fn dump(sandbox: &Sandbox, tick: u32) -> Vec<Value> {
    let exit = sandbox.run(&format!("replay dump whole.replay --tick {tick}"));
    let mut records = exit.events("state");
    for record in &mut records {
        record.as_object_mut().unwrap().remove("event");
    }
    records
}

/// Each unit's owner and place, in a view's coordinates.
fn places(units: &[Value], scale: u32) -> BTreeSet<[i64; 3]> {
    let part = |value: &Value| (value.as_f64().unwrap() * f64::from(scale)).round() as i64;
    let place = |it: &Value| {
        [
            it["player"].as_i64().unwrap(),
            part(&it["x"]),
            part(&it["y"]),
        ]
    };
    units.iter().map(place).collect()
}

fn units(view: &Value) -> &[Value] {
    view["units"].as_array().unwrap()
}

#[test]
fn the_viewer_greets_as_a_match_does_and_plays_to_a_pause_at_the_last_tick() {
    let (sandbox, hashes) = record();
    rewrite(&sandbox, |turn, writer| {
        let chat = Chat {
            tick: turn.tick,
            player: None,
            name: Name::default(),
            audience: Audience::All,
            line: Line::new("well played").unwrap(),
        };
        (turn.tick.0 == 150).then(|| writer.chat(&chat).unwrap());
    });
    let (_process, link) = view(&sandbox, "changed.replay");
    let mut page = Page(Caller::open(&link));
    let names = [(); 5].map(|()| page.0.hear_json().0);
    assert_eq!(names, ["Welcome", "Seats", "Phase", "Scene", "Timeline"]);
    page.ask(json!({ "Speed": 1000 }));
    assert_eq!(page.next("Lines")[0]["chat"]["line"], "well played");
    let timeline = page.wait_for("Timeline", |timeline| timeline["playing"] == false);
    let figures = ["first", "last", "tick", "speed"].map(|name| &timeline[name]);
    assert_eq!(json!(figures), json!([0, TICKS, TICKS, 16.0]));
    assert_eq!(timeline["end"]["hash"], hashes[TICKS as usize]);
    assert_eq!(
        page.wait_for("View", |view| view["tick"] == TICKS)["hash"],
        hashes[TICKS as usize]
    );
    for (tick, lines) in [(148, 0), (149, 1), (180, 1)] {
        page.ask(json!({ "Seek": tick }));
        assert_eq!(page.next("ChatLog").as_array().unwrap().len(), lines);
    }
}

#[test]
fn an_excerpt_has_its_names_before_its_first_turn() {
    let (sandbox, _) = record();
    rewrite(&sandbox, |turn, writer| {
        let seat = SeatView::new(PlayerId(0), "Ada".parse().unwrap(), 0, Occupant::Client);
        (turn.tick.0 == 1).then(|| writer.seats(&[seat]).unwrap());
    });
    let cut = "replay cut changed.replay --tick 120 --before 10 --output piece";
    sandbox.run(cut).summary(0);
    let piece = sandbox.read("piece");
    let mut reader = Reader::open(&piece[..]).unwrap();
    let mut records = std::iter::from_fn(|| reader.next_record().unwrap());
    let first = records.find(|record| matches!(record, Record::Seats(_) | Record::Turn(_)));
    assert!(matches!(first, Some(Record::Seats(_))));
    let (_process, link) = view(&sandbox, "piece");
    assert_eq!(Page(Caller::open(&link)).next("Seats")[0]["name"], "Ada");
}

#[test]
fn a_seek_either_way_shows_what_dump_prints() {
    let (sandbox, hashes) = record();
    let (_process, link) = view(&sandbox, "whole.replay");
    let (mut page, _) = Page::at(&link, 199);
    for tick in [120, 130, 37, 100, 0, 9999] {
        let view = page.seek(tick);
        let tick = tick.min(TICKS);
        assert!(
            view["complete"] == true && view["hash"] == hashes[tick as usize],
            "{view}"
        );
        assert_eq!(
            places(units(&view), 1),
            places(&dump(&sandbox, tick), SCALE)
        );
    }
}

#[test]
fn a_replay_of_the_first_release_is_shown_by_its_module() {
    let sandbox = Sandbox::new();
    let drill = include_bytes!("../fixtures/0.1.0/drill.replay");
    sandbox.write("whole.replay", drill);
    let hashes = Vec::from_iter(include_str!("../fixtures/0.1.0/expected/drill.hashes").lines());
    let (_process, link) = view(&sandbox, "whole.replay");
    let (mut page, first) = Page::at(&link, 199);
    for tick in [120, 37, TICKS] {
        let view = page.seek(tick);
        let hash = view["hash"].as_str().unwrap();
        assert_eq!(format!("{tick} {hash}"), hashes[tick as usize]);
        let dumped = places(&dump(&sandbox, tick), SCALE);
        assert_eq!(places(units(&view), 1), dumped);
    }

    // The module has been started anew since this id was given.
    let unit = &units(&first)[0];
    page.ask(json!({ "Inspect": unit["id"] }));
    let inspected = page.next("Inspected")["fields"].take();
    assert!(dump(&sandbox, TICKS).contains(&inspected), "{inspected}");
    assert_eq!(inspected["player"], unit["player"]);

    page.ask(json!({ "Fog": 0 }));
    let fogged = page.next("View");
    assert!(fogged["complete"] == true && units(&fogged).len() < units(&first).len());
    page.ask(json!("Play"));
    page.wait_for("View", |view| view["events"] != json!([]));
}

#[test]
fn a_new_seek_takes_over_from_a_long_one() {
    let sandbox = Sandbox::new();
    sandbox.write("apart.ron", APART);
    sandbox
        .run("run apart.ron --ticks 50000 --record long.replay --keyframe-every 0")
        .summary(0);
    let (_process, link) = view(&sandbox, "long.replay");
    let (mut page, _) = Page::at(&link, 100);
    // In one write, so that no delay of this process lets the first one finish.
    for control in [json!({ "Seek": 50_000 }), json!({ "Seek": 7 })] {
        let text = json!({ "Replay": control }).to_string();
        page.0.socket.write(text.into()).unwrap();
    }
    page.0.socket.flush().unwrap();
    assert_eq!(page.next("Timeline")["tick"], 7);
}

#[test]
fn a_players_fog_and_the_viewport_hide_the_rest() {
    let (sandbox, _) = record();
    let (_process, link) = view(&sandbox, "whole.replay");
    let (mut page, _) = Page::at(&link, 120);
    for (fog, owners) in [
        (json!(1), vec![1; 3]),
        (Value::Null, vec![0, 0, 0, 1, 1, 1]),
    ] {
        page.ask(json!({ "Fog": fog }));
        assert_eq!(page.next("Timeline")["fog"], fog);
        let view = page.next("View");
        assert!(view["complete"] == true && view["tick"] == 120);
        assert!(
            places(units(&view), 1)
                .iter()
                .map(|place| place[0])
                .eq(owners)
        );
    }
    page.0
        .send(r#"{"Look":{"area":[0,0,60,32],"minimap":true}}"#);
    let view = page.next("View");
    assert!(
        view["gone"] == json!([4, 5, 6]) && view["minimap"].is_object(),
        "{view}"
    );
}

#[test]
fn an_inspected_unit_is_a_record_of_dump_now_and_as_it_plays() {
    let (sandbox, _) = record();
    let (_process, link) = view(&sandbox, "whole.replay");
    let (mut page, view) = Page::at(&link, 120);
    page.ask(json!({ "Inspect": 99 }));
    assert_eq!(
        page.next("Inspected"),
        json!({ "id": 99, "tick": 120, "fields": null })
    );
    page.ask(json!({ "Inspect": units(&view)[0]["id"] }));
    let first = page.next("Inspected")["fields"].take();
    assert!(dump(&sandbox, 120).contains(&first), "{first}");
    assert_eq!(
        places(std::slice::from_ref(&first), SCALE),
        places(&units(&view)[..1], 1)
    );
    page.ask(json!("Play"));
    let later = page.wait_for("Inspected", |it| it["tick"] == TICKS)["fields"].take();
    assert!(dump(&sandbox, TICKS).contains(&later) && later["id"] == first["id"]);
    page.ask(json!({ "Seek": 120 }));
    assert_eq!(page.next("Inspected")["fields"], first);
}

#[test]
fn a_page_that_does_not_answer_gets_no_more_views() {
    let (sandbox, _) = record();
    let (_process, link) = view(&sandbox, "whole.replay");
    let mut caller = Caller::open(&link);
    let mut views = 0;
    caller.send(r#"{"Replay":{"Speed":8}}"#);
    loop {
        match caller.hear_json() {
            (name, _) if name == "View" => views += 1,
            (_, timeline) if timeline["playing"] == false => break,
            _ => {}
        }
    }
    // A feed begins with a window of four views.
    assert!(views <= 4, "{views}");
}

#[test]
fn the_viewer_is_for_its_own_link_and_origin_and_a_few_tabs() {
    let (sandbox, _) = record();
    let (_process, link) = view(&sandbox, "whole.replay");
    let address = link.split('/').nth(2).unwrap();
    let dial = |headers| Caller::over(connect(address), address, headers);
    assert_eq!(dial(&[("Origin", "https://a.example")]).err(), Some(403));
    let wrong = format!("{}/{}", link.rsplit_once('/').unwrap().0, "0".repeat(32));
    assert_eq!(Caller::open(&wrong).dismissal(), Dismissal::WrongToken);
    let mut binary = dial(&[]).unwrap();
    binary.encoding = Encoding::Bincode;
    binary.say(&ClientMessage::Hello(hello(&link, Mode::Thin)));
    assert!(binary.dismissal().to_string().contains("JSON"));

    let enter = || {
        let mut caller = dial(&[]).unwrap();
        caller.greet(&link, Mode::Thin).map(|()| caller)
    };
    let mut tabs = Vec::from_iter((0..8).map(|_| enter().unwrap()));
    assert!(matches!(enter(), Err(Dismissal::Busy(_))));
    tabs.pop();
    wait_for("a free place", || enter().ok());
}

#[test]
fn a_damaged_or_mismatching_replay_is_shown_up_to_its_problem() {
    let (sandbox, hashes) = record();
    rewrite(&sandbox, |_, _| {});
    let mut damaged = sandbox.read("changed.replay");
    let late = damaged.len() - 500;
    damaged[late] ^= 1;
    sandbox.write("damaged.replay", damaged);
    rewrite(&sandbox, |turn, _| {
        turn.previous_hash.0 ^= u64::from(turn.tick.0 == 101)
    });

    for (file, problem) in [
        ("damaged.replay", "damaged"),
        ("changed.replay", "tick 100"),
    ] {
        let (process, link) = view(&sandbox, file);
        let mut page = Page(Caller::open(&link));
        page.ask(json!({ "Speed": 16 }));
        assert!(page.next("Problem").as_str().unwrap().contains(problem));
        let stop = page.wait_for("Timeline", |timeline| timeline["playing"] == false);
        assert!(
            (100..TICKS.into()).contains(&stop["tick"].as_u64().unwrap()),
            "{stop}"
        );
        assert_eq!(page.seek(60)["hash"], hashes[60]);
        process.signal("INT");
        assert!(
            process.wait().summary(1)["error"]
                .as_str()
                .unwrap()
                .contains(problem)
        );
    }
}

#[test]
fn what_is_no_replay_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("apart.ron", APART);
    let exit = sandbox.run("replay view apart.ron --http 127.0.0.1:0");
    exit.assert_refused("not a Phalanx replay");
}
