//! Poses, picking, state, the ground and the fog.

use std::f32::consts::PI;

use phalanx_embed::{Area, ErrorKind, Pose};
use serde_json::json;

use crate::frames::{FRAME, Frames};

const WHOLE: Area = Area {
    from: [0.0, 0.0],
    to: [80.0, 20.0],
};

#[test]
fn a_unit_moves_by_the_same_step_in_every_frame_and_looks_where_it_goes() {
    let mut frames = Frames::field(json!({}));
    frames.send_pawn(60);
    frames.until(|it| it.game.tick() == Some(30));
    for _ in 0..20 {
        let before = frames.pawn();
        frames.frame(FRAME);
        let step = frames.pawn().x - before.x;
        assert!((step - 0.05).abs() < 0.002, "{step}");
    }
    assert!(frames.pawn().facing.abs() < 0.01 && frames.pawn().flags == Pose::MARCHING);
    frames.send_pawn(12);
    frames.until(|it| it.pawn().flags == 0);
    assert!((frames.pawn().facing.abs() - PI).abs() < 0.1);
}

#[test]
fn the_fog_hides_units_and_a_building_is_remembered_once_it_is_left() {
    let mut frames = Frames::field(json!({}));
    let of_enemy =
        |frames: &Frames| Vec::from_iter(frames.game.poses().filter(|it| it.player == 1));
    let posts =
        |frames: &Frames| Vec::from_iter(of_enemy(frames).iter().map(|it| (it.id, it.flags)));
    assert!(
        of_enemy(&frames)
            .iter()
            .all(|it| it.flags == Pose::REMEMBERED)
    );
    assert_eq!(frames.game.pose(2), None);
    frames.send_pawn(38);
    frames.until(|it| it.pawn().x > 37.0);
    assert_eq!(posts(&frames), [(3, 0)]);
    frames.send_pawn(10);
    frames.until(|it| it.pawn().x < 11.0);
    assert_eq!(posts(&frames), [(Pose::NO_ID, Pose::REMEMBERED)]);
    assert_eq!(frames.game.pick_point([40.0, 3.0], 1.0), None);

    assert_eq!(
        Frames::field(json!({ "reveal": true })).game.poses().len(),
        4
    );
}

#[test]
fn the_fog_is_clear_around_the_teams_units() {
    let mut cells = [1; 8];
    Frames::field(json!({}))
        .game
        .fog(WHOLE, 8, &mut cells)
        .unwrap();
    assert_eq!(cells, [255, 255, 0, 0, 0, 0, 0, 0]);
    let revealed = Frames::field(json!({ "reveal": true }));
    revealed.game.fog(WHOLE, 8, &mut cells).unwrap();
    assert_eq!(cells, [255; 8]);
    assert!(revealed.game.fog(WHOLE, 3, &mut cells).is_err());
}

#[test]
fn a_point_and_a_box_pick_what_is_drawn_there() {
    let game = Frames::field(json!({ "reveal": true })).game;
    assert_eq!(game.pick_point([10.2, 10.2], 0.0), Some(0));
    assert_eq!(game.pick_point([11.0, 10.0], 0.0), None);
    assert_eq!(game.pick_point([6.5, 10.0], 5.0), Some(1));
    assert_eq!(game.pick_box(WHOLE, Some(1)), [2, 3]);
    let backward = Area {
        from: [9.6, 12.0],
        to: [5.9, 8.0],
    };
    assert_eq!(game.pick_box(backward, None), [0, 1]);
    let nowhere = Area {
        from: [f32::NAN; 2],
        to: [f32::NAN; 2],
    };
    assert!(game.pick_box(nowhere, None).is_empty());
}

#[test]
fn state_is_read_by_name_on_either_thread() {
    for background in [false, true] {
        let mut frames = Frames::field(json!({ "background": background }));
        frames.until(|it| it.game.tick() > Some(5));
        let game = &frames.game;
        let tick = game.tick().unwrap();
        assert_eq!(
            game.resource("clock").unwrap(),
            json!({ "ticks": tick - 1 })
        );
        assert_eq!(
            game.player_status().unwrap()["counters"][0]["values"],
            json!([tick])
        );
        assert_eq!(
            game.resource("scale").unwrap(),
            json!({ "fine": 1.0 / 1024.0, "whole": 3.0 })
        );
        assert_eq!(game.component(1, "life").unwrap(), json!(null));
        let numbers = game.numbers(&[0, 1, Pose::NO_ID], "life", "now").unwrap();
        assert!(numbers[0] == 7.0 && numbers[1].is_nan() && numbers[2].is_nan());
        assert!(game.numbers(&[0], "life", "then").is_err());
        assert_eq!(
            game.component(0, "clock").unwrap_err().kind,
            ErrorKind::Argument
        );
    }
}

#[test]
fn a_change_of_the_ground_is_told_once() {
    let mut frames = Frames::field(json!({}));
    frames.game.order("Flood", &[], "{}").unwrap();
    frames.until(|it| it.game.tick() == Some(30));
    assert_eq!(frames.events_of("terrain").len(), 1);
    let scene = frames.game.scene().unwrap();
    let tile = frames.game.terrain().unwrap()[80 + 12];
    assert_eq!(scene["terrains"][usize::from(tile)]["name"], "water");
    assert_eq!(
        [&scene["columns"], &scene["kinds"][0]["radius"]],
        [&json!(80), &json!(0.5)]
    );
}
