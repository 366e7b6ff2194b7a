//! A match on a thread of its own.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use phalanx_embed::phalanx::sim::{Phase, System};
use phalanx_embed::phalanx::{Catalogue, game};
use phalanx_embed::{EmbeddedMatch, ErrorKind, GameData, Options, Origin};
use serde_json::json;

use crate::frames::{FRAME, Frames, open};

#[test]
fn a_match_in_the_background_ends_as_one_that_is_not() {
    let [inline, background] = [false, true].map(|background| {
        let options = json!({ "bot": "rush", "autopilot": "wander", "tick_limit": 200, "background": background });
        let mut frames = Frames::of(Origin::Scenario("duel".into()), options);
        frames.until(|it| it.game.is_over());
        (frames.game.tick(), frames.game.hash())
    });
    assert!(inline == background && inline.0 == Some(200));
}

#[test]
fn frames_and_readings_go_on_while_a_tick_hangs() {
    let gate = Arc::new(Mutex::new(()));
    let closed = gate.lock().unwrap();
    let (entered, has_entered) = std::sync::mpsc::channel();
    let passed = gate.clone();
    let hang = System::new("hang", Phase::Late, move |_, _| {
        _ = entered.send(());
        drop(passed.lock());
    });
    let data = GameData {
        game: game::builder("hanging", 1).system(hang).build().unwrap(),
        catalogue: Catalogue::standard(),
    };
    let options = Options {
        background: true,
        ..Options::default()
    };
    let mut duel = EmbeddedMatch::open(&data, Origin::Scenario("duel".into()), options).unwrap();
    let mut now = Instant::now();
    while has_entered.try_recv().is_err() {
        now += FRAME;
        duel.poll(now).unwrap();
    }
    duel.poll(now + FRAME).unwrap();
    let unit = duel.poses().next().unwrap();
    assert_eq!(duel.tick(), Some(0));
    assert!(!duel.component(unit.id, "health").unwrap().is_null());
    drop(closed);
}

#[test]
fn a_failure_to_open_comes_with_a_poll() {
    let mut duel = open(
        Origin::Scenario("dual".into()),
        json!({ "background": true }),
    )
    .unwrap();
    let mut polls = std::iter::repeat_with(|| duel.poll(Instant::now()));
    assert_eq!(
        polls.find_map(Result::err).unwrap().kind,
        ErrorKind::Content
    );
    assert!(duel.is_over());
}
