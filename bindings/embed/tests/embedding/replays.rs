//! Watching replays, of today's rules and of older ones.

use phalanx_embed::phalanx::protocol::Request;
use phalanx_embed::{ErrorKind, Origin};
use serde_json::json;

use crate::frames::{FRAME, Frames, in_repository};

fn watch(path: &str, options: serde_json::Value) -> Frames {
    Frames::of(Origin::Replay(in_repository(path)), options)
}

#[test]
fn a_replay_pauses_winds_both_ways_and_ends_with_its_hash() {
    for background in [false, true] {
        let options = json!({ "background": background });
        let mut frames = watch("tests/corpus/replays/scripts/homestead.replay", options);
        frames.until(|it| it.game.tick() > Some(40));
        frames.game.request(Request::Pause).unwrap();
        let hashes = [30, 90, 30].map(|tick| {
            frames.game.seek(tick).unwrap();
            frames.until(|it| it.game.tick() == Some(tick));
            (0..20).for_each(|_| frames.frame(FRAME));
            assert_eq!(frames.game.tick(), Some(tick));
            frames.game.hash()
        });
        assert!(hashes[0] == hashes[2] && hashes[0] != hashes[1]);
        assert_eq!(
            frames.game.order("Move", &[], "{}").unwrap_err().kind,
            ErrorKind::NotNow
        );

        frames.game.request(Request::Resume).unwrap();
        frames.game.set_speed(1000.0).unwrap();
        frames.until(|it| it.game.is_over());
        let end = frames.game.status().end.clone().unwrap();
        assert_eq!(frames.game.hash(), Some(end.hash.0));
        assert_eq!(frames.events_of("ended").len(), 1);
    }
}

#[test]
fn a_replay_of_older_rules_shows_its_units_and_its_map() {
    let mut frames = watch("tests/fixtures/0.1.0/duel.replay", json!({}));
    let first = Vec::from_iter(frames.game.poses());
    frames.until(|it| it.game.tick() == Some(90));
    assert!(!first.is_empty() && !frames.game.poses().eq(first));
    assert!(frames.game.terrain().unwrap().iter().any(|&tile| tile != 0));
    let error = frames.game.component(0, "health").unwrap_err();
    assert!(error.message.contains("older rules"), "{error}");
}

#[test]
fn a_damaged_replay_plays_up_to_the_damage_and_then_says_so() {
    let mut bytes =
        std::fs::read(in_repository("tests/corpus/replays/standard/duel.replay")).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 0xff;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("damaged.replay");
    std::fs::write(&path, bytes).unwrap();
    let mut frames = Frames::of(Origin::Replay(path), json!({}));
    frames.game.set_speed(1000.0).unwrap();
    let mut polls = (0..100_000).map(|_| frames.try_frame(FRAME));
    assert_eq!(
        polls.find_map(Result::err).unwrap().kind,
        ErrorKind::Content
    );
    assert!(frames.game.tick() > Some(0));
}

#[test]
fn a_replay_that_was_cut_short_ends_all_the_same() {
    let bytes = std::fs::read(in_repository("tests/corpus/replays/standard/duel.replay")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("short.replay");
    std::fs::write(&path, &bytes[..bytes.len() / 8]).unwrap();
    let mut frames = Frames::of(Origin::Replay(path), json!({}));
    frames.game.set_speed(1000.0).unwrap();
    frames.until(|it| it.game.is_over());
    assert_eq!(frames.events_of("ended")[0]["reason"], "cut");
}
