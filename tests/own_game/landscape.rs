//! `--picture` of terrains, facings and one team's view, in a game whose ground can change.

use std::env;

use phalanx_sim::setup::TerrainId;
use phalanx_sim::{Commands, Context, Game, Issued, Order, OrderError, State, Vec2};
use phalanx_testkit::Sandbox;
use serde::Deserialize;

use crate::PLAYS;
use crate::files::{colour, picture};

/// Turns a tile into water.
#[derive(Clone, State, Deserialize)]
struct Flood {
    at: Vec2,
}

impl Order for Flood {
    const NAME: &'static str = "Flood";

    fn apply(
        &self,
        _: Issued<'_>,
        _: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        commands.set_terrain(self.at, TerrainId::WATER);
        Ok(())
    }
}

#[derive(Clone, State, Deserialize)]
struct Go {
    to: Vec2,
}

impl Order for Go {
    const NAME: &'static str = "Go";

    fn apply(
        &self,
        issued: Issued<'_>,
        _: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        for &unit in issued.units {
            commands.move_to(unit, self.to);
        }
        Ok(())
    }
}

pub fn game() -> Game {
    let orders = Game::builder("landscape", 1).order::<Flood>().order::<Go>();
    orders.build().unwrap()
}

const MAP: &str = "\
.HHH.....W
.HHH......
.H/H.....R
..........
..........
..........
..........
..........
..........
..........
";

/// A unit sees 12 world units far. Player 0's scout leaves player 1's camp, and then the ground changes there.
const VALE: &str = r##"(
    map: File(path: "vale.map", tile_size: 4, legend: {"H": "hill", "/": "ramp", "R": "road"}),
    terrain: {
        "hill": (speed: {"land": 1}, height: 2),
        "ramp": (speed: {"land": 1}, height: 1),
        "road": (speed: {"land": 2}, colour: "#C8A050"),
    },
    players: 2,
    kinds: {
        "scout": (radius: 1, speed: 20),
        "cart": (radius: 2, speed: 1, turn_rate: 90),
        "tower": (radius: 2, speed: 0, domain: Static),
    },
    spawns: [
        (group: "scout", player: 0, kind: "scout", at: (30, 26)),
        (player: 1, kind: "tower", at: (36, 30)),
        (player: 1, kind: "cart", at: (36, 22), facing: 90),
    ],
    orders: [
        (tick: 30, group: "scout", order: Go(to: (6, 26))),
        (tick: 100, group: "scout", order: Flood(at: (34, 38))),
    ],
)"##;

/// It has ten pixels a world unit.
const RUN: &str = "run vale.ron --picture-size 400 --picture-frame 0,0,40,40";

fn vale() -> Sandbox {
    let sandbox = Sandbox::of(env::current_exe().unwrap(), &[(PLAYS, "landscape")]);
    sandbox.write(
        "vale.map",
        format!("type octile\nheight 10\nwidth 10\nmap\n{MAP}"),
    );
    sandbox.write("vale.ron", VALE);
    sandbox
}

pub fn a_picture_shows_terrains_heights_cliffs_and_facing() {
    let picture = picture(&vale(), &format!("{RUN} --ticks 0"));
    let tile = |column: u32, row: u32| colour(&picture, 40 * column + 20, 40 * row + 20);
    assert_eq!(tile(9, 2), [0xc8, 0xa0, 0x50], "the road's own colour");
    let [red, _, blue] = tile(9, 0);
    assert!(blue > 2 * red, "water is blue");
    let reds = [tile(2, 3), tile(2, 2), tile(2, 1), tile(1, 1)].map(|it| it[0]);
    assert!(
        reds.is_sorted_by(|a, b| a < b),
        "ground, ramp, hill and cliff are ever lighter: {reds:?}"
    );
    let red = |x, y| colour(&picture, x, y)[0];
    assert!(
        red(360, 232) < 150 && red(360, 208) > 200,
        "a line points down"
    );
}

pub fn a_picture_shows_the_ground_as_it_is_at_its_tick() {
    let sandbox = vale();
    let is_flooded = |ticks| {
        let picture = picture(&sandbox, &format!("{RUN} --ticks {ticks}"));
        colour(&picture, 340, 380) == colour(&picture, 380, 20)
    };
    assert_eq!([90, 120].map(is_flooded), [false, true]);
}

pub fn a_players_picture_has_only_what_the_team_sees_and_remembers() {
    let sandbox = vale();
    let view = |ticks| {
        picture(
            &sandbox,
            &format!("{RUN} --ticks {ticks} --picture-player 0"),
        )
    };
    let [early, late] = [20, 150].map(view);
    let [tower, cart] =
        [(360, 300), (360, 208)].map(|(x, y)| [&early, &late].map(|it| colour(it, x, y)));
    let fog = colour(&late, 240, 380);
    assert!(
        tower[0][0] > 200 && (80..160).contains(&tower[1][0]),
        "{tower:?}"
    );
    assert!(cart[0][0] > 200 && cart[1] == fog, "{cart:?}");
    assert_eq!(
        colour(&late, 340, 380),
        fog,
        "the team has not seen the flood"
    );
    assert!(
        colour(&late, 60, 300)[2] > fog[2],
        "what the scout sees is lit"
    );

    let refused = sandbox.run(&format!("{RUN} --picture p.png --picture-player 2"));
    refused.assert_refused("there is no player 2");
}

pub fn a_players_picture_has_more_units_than_a_view_lists() {
    let sandbox = vale();
    sandbox.write(
        "host.ron",
        r#"(map: Open(width: 512, height: 512), kinds: { "dot": (radius: 0.5, speed: 1), "giant": (radius: 8, speed: 1) },
            spawns: [(kind: "giant", at: (16, 16)), (kind: "dot", count: 65536, at: (300, 300))])"#,
    );
    let run = "run host.ron --ticks 0 --picture-size 64 --picture-frame 0,0,512,512";
    let picture = picture(&sandbox, &format!("{run} --picture-player 0"));
    assert!(colour(&picture, 1, 1)[2] > 150);
}
