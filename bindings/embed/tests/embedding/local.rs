//! Opening a match, its orders, its events, its saves and its failures.

use std::time::Duration;

use phalanx_embed::phalanx::protocol::Request;
use phalanx_embed::{ErrorKind, Origin};
use serde_json::json;

use crate::frames::{FRAME, Frames, open};

#[test]
fn what_cannot_be_opened_has_its_sort_of_error_and_names_its_cause() {
    let duel = || Origin::Scenario("duel".into());
    for (origin, options, kind, words) in [
        (
            duel(),
            json!({ "bott": "rush" }),
            ErrorKind::Argument,
            "bott",
        ),
        (
            duel(),
            json!({ "bot": "clever" }),
            ErrorKind::Argument,
            "clever",
        ),
        (
            duel(),
            json!({ "player": 2 }),
            ErrorKind::Argument,
            "seat 2",
        ),
        (
            duel(),
            json!({ "game": "nowhere" }),
            ErrorKind::Content,
            "nowhere",
        ),
        (
            Origin::Scenario("dual".into()),
            json!({}),
            ErrorKind::Content,
            "dual",
        ),
        (
            Origin::Save("no.replay".into()),
            json!({}),
            ErrorKind::Content,
            "no.replay",
        ),
        (
            Origin::Replay("no.replay".into()),
            json!({}),
            ErrorKind::Content,
            "no.replay",
        ),
        (
            Origin::Server("hello".into()),
            json!({}),
            ErrorKind::Argument,
            "invite",
        ),
    ] {
        let error = open(origin, options).err().unwrap();
        assert!(
            error.kind == kind && error.message.contains(words),
            "{error:?}"
        );
    }
}

#[test]
fn a_misspelt_event_is_an_error_and_not_silence() {
    let mut duel = open(
        Origin::Scenario("duel".into()),
        json!({ "events": ["dide"] }),
    )
    .unwrap();
    let error = duel.poll(std::time::Instant::now()).unwrap_err();
    assert!(error.message.contains("did you mean `died`?"), "{error}");
}

#[test]
fn each_order_is_answered_under_its_number() {
    let mut frames = Frames::field(json!({}));
    let refused = frames.game.order("Sulk", &[], "{}").unwrap();
    let applied = frames.send_pawn(20);
    frames.until(|it| it.game.tick() == Some(2));
    let answer = json!({ "type": "order_applied", "order": applied, "tick": 1 });
    assert_eq!(frames.events_of("order_applied"), [&answer]);
    assert_eq!(frames.events_of("order_refused")[0]["order"], refused);
    for (name, fields, words) in [("Goo", "{}", "did you mean `Go`?"), ("Go", "{}", "`to`")] {
        let error = frames.game.order(name, &[0], fields).unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
}

#[test]
fn no_event_of_the_game_is_lost_in_a_frame_of_many_ticks() {
    let mut frames = Frames::field(json!({ "events": ["rang"] }));
    frames.frame(Duration::from_millis(200));
    let ticks = Vec::from_iter(frames.events_of("game").iter().map(|it| it["tick"].clone()));
    assert_eq!(ticks, [1, 2, 3, 4, 5, 6]);
}

#[test]
fn a_save_loads_with_its_scripts_and_its_hash() {
    let mut frames = Frames::field(json!({}));
    frames.send_pawn(30);
    frames.until(|it| it.game.tick() == Some(20));
    let path = frames.folder.path().join("quick.replay");
    frames.game.save(&path).unwrap();
    frames.wait(|it| !it.events_of("saved").is_empty());
    let loaded = Frames::of(Origin::Save(path), json!({}));
    assert_eq!(loaded.game.hash(), frames.game.hash());
    assert_eq!(
        loaded.game.component(0, "life").unwrap(),
        json!({ "now": 7 })
    );

    frames
        .game
        .save(&frames.folder.path().join("no/such/folder"))
        .unwrap();
    frames.wait(|it| !it.events_of("save_failed").is_empty());
}

#[test]
fn a_save_just_before_closing_is_written() {
    for background in [false, true] {
        let Frames {
            mut game, folder, ..
        } = Frames::field(json!({ "background": background }));
        let path = folder.path().join("last.replay");
        game.save(&path).unwrap();
        drop(game);
        assert_eq!(
            Frames::of(Origin::Save(path), json!({})).game.tick(),
            Some(0)
        );
    }
}

#[test]
fn a_script_that_fails_is_one_error_and_leaves_the_last_poses() {
    let mut frames = Frames::field(json!({}));
    frames.game.order("Fail", &[], "{}").unwrap();
    let error = frames.try_frame(FRAME).unwrap_err();
    assert!(
        error.kind == ErrorKind::Rules && error.message.contains("it broke"),
        "{error}"
    );
    frames.frame(FRAME);
    assert!(frames.game.is_over() && frames.pawn().x == 10.0);
    assert_eq!(
        frames.game.resource("clock").unwrap_err().kind,
        ErrorKind::NotNow
    );
}

#[test]
fn a_resignation_ends_the_match_with_its_winner() {
    let mut frames = Frames::of(
        Origin::Scenario("duel".into()),
        json!({ "bot": "idle", "name": "Blue" }),
    );
    assert_eq!(frames.game.status().to_json()["seats"][0]["name"], "Blue");
    frames.game.request(Request::Resign).unwrap();
    frames.until(|it| it.game.is_over());
    assert_eq!(frames.events_of("ended")[0]["winners"], json!([1]));
    assert_eq!(frames.events_of("ended")[0]["verdict"], "resignation");
    assert_eq!(frames.game.status().to_json()["phase"], "over");
}

#[test]
fn the_outcome_of_a_save_is_told_though_the_match_fails() {
    let mut frames = Frames::field(json!({}));
    frames
        .game
        .save(&frames.folder.path().join("no/such/folder"))
        .unwrap();
    frames.game.order("Fail", &[], "{}").unwrap();
    frames.try_frame(FRAME).unwrap_err();
    assert_eq!(frames.events_of("save_failed").len(), 1);
}

#[test]
fn a_script_cannot_overflow_a_small_stack_of_the_hosts() {
    let mut frames = Frames::field(json!({}));
    frames.game.order("Recurse", &[], "{}").unwrap();
    let small = std::thread::Builder::new().stack_size(128 << 10);
    let polling = small.spawn(move || frames.try_frame(FRAME)).unwrap();
    let error = polling.join().unwrap().unwrap_err();
    assert!(error.message.contains("stack overflow"), "{error}");
}
