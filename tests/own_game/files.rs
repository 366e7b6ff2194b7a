//! The files that commands write: `--events`, `--picture` and `init`.

use serde_json::json;
use tiny_skia::Pixmap;

use crate::sandbox;
use phalanx_testkit::Sandbox;

/// Player 0 walks along y = 10, and one of player 1's two vanishes.
const SCENE: &str = r#"(
    map: File(path: "yard.map", tile_size: 4),
    players: 2,
    kinds: {
        "walker": (radius: 1, speed: 10),
        "plane": (radius: 2, speed: 1, domain: Air),
        "tower": (radius: 3, speed: 0, domain: Static),
    },
    obstacles: [(at: (20, 20), radius: 2)],
    spawns: [
        (group: "goes", player: 0, kind: "walker", at: (5, 10.05)),
        (player: 1, kind: "walker", at: (5, 20)),
        (group: "vanishes", player: 1, kind: "walker", at: (10, 20)),
        (player: 1, kind: "plane", at: (5, 30)),
        (player: 1, kind: "tower", at: (15, 30)),
        (group: "senses", player: 1, kind: "tower", at: (30, 30)),
    ],
    orders: [
        (group: "goes", order: Go(to: (35, 10.05))),
        (group: "senses", order: Sense()),
        (tick: 20, group: "vanishes", order: Vanish()),
    ],
)"#;

fn scene() -> Sandbox {
    let sandbox = sandbox();
    let rows = format!("@.........\n{}", "..........\n".repeat(9));
    sandbox.write(
        "yard.map",
        format!("type octile\nheight 10\nwidth 10\nmap\n{rows}"),
    );
    sandbox.write("scene.ron", SCENE);
    sandbox
}

pub fn picture(sandbox: &Sandbox, line: &str) -> Pixmap {
    sandbox.run(&format!("{line} --picture p.png")).summary(0);
    Pixmap::decode_png(&sandbox.read("p.png")).unwrap()
}

pub fn colour(picture: &Pixmap, x: u32, y: u32) -> [u8; 3] {
    let pixel = picture.pixel(x, y).unwrap();
    [pixel.red(), pixel.green(), pixel.blue()]
}

pub fn each_event_is_a_line_whatever_its_form_and_field_names() {
    let sandbox = sandbox();
    sandbox
        .run("run track --bot wander,rush --events played --record r")
        .summary(0);
    let scored = |tick| json!({ "tick": tick, "event": "scored", "player": 1, "tick_": 7, "tick__": 8, "event_": true });
    let cheers = json!({ "tick": 31, "event": "crowd", "value": "Cheers" });
    assert_eq!(
        sandbox.dump("played"),
        [scored(11), scored(21), scored(31), cheers]
    );
    sandbox.run("replay verify r --events verified").summary(0);
    assert_eq!(sandbox.read("verified"), sandbox.read("played"));
}

pub fn a_picture_shows_each_thing_at_its_place_and_size() {
    // Ten pixels a unit.
    let picture = picture(&scene(), "run scene.ron --ticks 150 --picture-size 400");
    assert_eq!((picture.width(), picture.height()), (400, 400));
    let at = |x, y| colour(&picture, x, y);
    let ground = at(390, 10);
    let wall = at(10, 10);
    let first = at(350, 100);
    let second = at(50, 200);
    assert_ne!(wall, ground);
    assert_eq!([at(39, 39), at(40, 39), at(39, 40)], [wall, ground, ground]);
    assert_eq!([at(218, 200), at(222, 200)], [wall, ground], "the obstacle");
    assert!(first[2] > 200 && first[0] < 100 && second[0] > 200 && second[2] < 100);
    assert_eq!(
        [at(57, 200), at(62, 200)],
        [second, ground],
        "a unit's disc"
    );

    assert!(
        ground[2] < at(70, 100)[2] && at(70, 100)[2] < at(320, 100)[2],
        "a fading trail"
    );
    assert_eq!(at(200, 104), ground, "beside the trail");
    assert!(at(103, 203)[0] > 100 && at(105, 200) == ground, "a cross");
    assert!(
        at(50, 295)[2] > 150 && at(66, 300)[0] < 150,
        "a pale dart in a faint disc"
    );
    assert!(
        at(150, 300) == second && at(170, 300)[0] < 150,
        "a square in a dark disc"
    );
    assert!(at(329, 300)[0] > 150 && at(300, 300)[0] < 50, "a ring");
}

pub fn a_replay_gives_the_same_picture_as_its_run() {
    let sandbox = scene();
    let played = picture(
        &sandbox,
        "run scene.ron --ticks 50 --record r --picture-size 99",
    );
    assert!(played == picture(&sandbox, "replay verify r --picture-size 99"));
}

pub fn a_picture_is_framed_on_the_action_or_as_asked() {
    let sandbox = sandbox();
    sandbox.write(
        "vast.ron",
        r#"(map: Open(width: 16000, height: 8000), kinds: { "dot": (radius: 1, speed: 1) },
            spawns: [(kind: "dot", at: (9000, 7000))])"#,
    );
    let run = "run vast.ron --ticks 0 --picture-size 100";
    let near = picture(&sandbox, run);
    let unit = colour(&near, 50, 50);
    let ground = colour(&near, 0, 0);
    assert!(unit != ground && colour(&near, 56, 50) == unit);

    let asked = picture(&sandbox, &format!("{run} --picture-frame 8998,6998,20,10"));
    assert_eq!(
        (asked.width(), asked.height(), colour(&asked, 10, 10)),
        (100, 50, unit)
    );
    assert_eq!(
        picture(&sandbox, "run track --ticks 0").width(),
        1600,
        "without units"
    );
}

pub fn init_writes_a_scenario_of_this_game() {
    let sandbox = sandbox();
    sandbox.run("init").summary(0);
    let hash = |name| sandbox.run(&format!("check {name}")).events("checked")[0]["hash"].clone();
    assert_eq!(hash("scenario.ron"), hash("track"));
}
