//! Where `Start`, `Centre` and `Site` fall, judged by a plain walk over the tiles.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use phalanx_config::{Catalogue, ConfigError, Scenario};
use phalanx_game::builtin::{LEGENDS, MAPS};
use phalanx_sim::setup::{Map, Setup};
use phalanx_sim::{Fx, Vec2};
use proptest::prelude::*;

use crate::assert_refused;
use crate::game::{KINDS, Zones, game};

/// A scenario may use the standard maps, and `Builtin(name: "drawn")`.
pub fn on(drawn: &str, text: &str) -> Result<Setup, ConfigError> {
    let maps = MAPS.iter().fold(Catalogue::default(), |all, (name, map)| {
        all.with_map(name, map)
    });
    let catalogue = LEGENDS
        .iter()
        .fold(maps, |all, (name, legend)| all.with_legend(name, legend))
        .with_map("drawn", drawn.to_owned().leak())
        .with_kinds(KINDS);
    Scenario::parse("test.ron", text.as_bytes(), &game(), &catalogue).map(|read| read.setup)
}

pub fn draw(width: i32, height: i32, is_wall: impl Fn(i32, i32) -> bool) -> String {
    let row = |y| {
        (0..width)
            .map(|x| if is_wall(x, y) { '@' } else { '.' })
            .collect()
    };
    let rows: Vec<String> = (0..height).map(row).collect();
    format!(
        "type octile\nheight {height}\nwidth {width}\nmap\n{}",
        rows.join("\n")
    )
}

/// Whether a disc is on the map and overlaps no wall. Tiles are 1 unit wide.
pub fn has_room(map: &Map, at: Vec2, radius: Fx) -> bool {
    let lines = |middle: Fx| (middle - radius).floor()..=(middle + radius).floor();
    let mut tiles = lines(at.x).flat_map(|x| lines(at.y).map(move |y| (x, y)));
    tiles.all(|(x, y)| {
        let nearest = at.clamp_to(Vec2::int(x, y), Vec2::int(x + 1, y + 1));
        !map.is_blocked(x as u32, y as u32) || nearest.distance(at) >= radius
    })
}

const DRAWN: &str = r#"Builtin(name: "drawn")"#;

#[derive(Debug)]
struct Found {
    map: Map,
    starts: Vec<Vec2>,
    centre: Vec2,
    sites: Vec<Vec2>,
}

fn read(drawn: &str, map: &str, players: usize, sites: usize) -> Result<Setup, ConfigError> {
    let starts = (0..players).map(|player| format!("(at: Start({player})),"));
    let sites = (0..sites).map(|site| format!("(at: Site({site})),"));
    let zones: String = starts.chain(sites).collect();
    on(
        drawn,
        &format!("(map: {map}, players: {players},\nzones: [{zones} (at: Centre)])"),
    )
}

fn found(setup: Setup) -> Found {
    let Zones(zones) = setup.fields.get().unwrap();
    let mut starts: Vec<Vec2> = zones.iter().map(|zone| zone.at).collect();
    let centre = starts.pop().unwrap();
    let sites = starts.split_off(setup.players.into());
    let map = setup.map;
    Found {
        map,
        starts,
        centre,
        sites,
    }
}

/// The ways to some points in tenths of a unit, cutting no corner. It panics if there is none.
fn walk(map: &Map, from: Vec2, to: &[Vec2]) -> Vec<i32> {
    let tile = |point: &Vec2| (point.x.floor(), point.y.floor());
    let free = |x: i32, y: i32| !map.is_blocked(x as u32, y as u32);
    let mut ways = BTreeMap::new();
    let mut front = BinaryHeap::from([Reverse((0, tile(&from)))]);
    while let Some(Reverse((way, (x, y)))) = front.pop() {
        if ways.contains_key(&(x, y)) {
            continue;
        }
        ways.insert((x, y), way);
        for (a, b) in (x - 1..=x + 1).flat_map(|a| (y - 1..=y + 1).map(move |b| (a, b))) {
            if free(a, b) && free(a, y) && free(x, b) && !ways.contains_key(&(a, b)) {
                front.push(Reverse((
                    way + if a == x || b == y { 10 } else { 14 },
                    (a, b),
                )));
            }
        }
    }
    to.iter().map(|point| ways[&tile(point)]).collect()
}

#[track_caller]
fn assert_even(ways: &[i32], least: i32) {
    let shortest = ways.iter().min().unwrap();
    let longest = ways.iter().max().unwrap();
    assert!(
        *shortest >= least * 10 && longest * 10 <= shortest * 12,
        "{ways:?}"
    );
}

#[test]
fn places_on_lopsided_ground_are_roomy_far_apart_and_fair() {
    let lake = |x: i32, y: i32| (x - 40).pow(2) + (y - 35).pow(2) < 300;
    let drawn = draw(150, 120, |x, y| {
        lake(x, y) || x / 4 == 25 && y > 70 || x - y > 120
    });
    for (players, apart) in [(2, 130), (3, 85), (4, 70)] {
        let Found {
            map,
            starts,
            centre,
            sites,
        } = found(read(&drawn, DRAWN, players, 2 * players).unwrap());
        assert_even(&walk(&map, centre, &starts), 40);
        let mut gaps = Vec::new();
        let mut expansions = Vec::new();
        for player in 0..players {
            let mut ways = walk(&map, starts[player], &starts);
            ways.sort();
            gaps.push(ways[1]);

            let mut ways = walk(&map, sites[player], &starts);
            let own = ways.remove(player);
            assert!(
                ways.iter().all(|&rival| rival > own * 5 / 4),
                "{own} {ways:?}"
            );
            expansions.push(own);

            let neighbours = [starts[player], starts[(player + 1) % players]];
            assert_even(&walk(&map, sites[players + player], &neighbours), 30);
        }
        assert_even(&gaps, apart);
        assert_even(&expansions, 20);
        let mut all = starts.iter().chain(&sites).chain([&centre]);
        assert!(all.all(|&at| has_room(&map, at, Fx::int(6))));
    }
}

#[test]
fn a_symmetric_map_gets_symmetric_places() {
    let duel = found(read("", r#"Builtin(name: "crossroads")"#, 2, 4).unwrap());
    assert_eq!(duel.centre, Vec2::int(64, 48));
    for pair in duel.starts.chunks(2).chain(duel.sites.chunks(2)) {
        assert_eq!(pair[0] + pair[1], duel.map.size());
    }
    let four = found(read("", r#"Builtin(name: "quarters")"#, 4, 4).unwrap());
    for pair in four.starts.windows(2).chain(four.sites.windows(2)) {
        assert_eq!(pair[1], Vec2::new(Fx::int(192) - pair[0].y, pair[0].x));
    }
}

#[test]
fn starts_go_clockwise_from_the_top_left_whatever_the_tile_size() {
    for (tiles, size) in [(100, "1"), (800, "0.125"), (1, "100")] {
        let map = format!("Open(width: {tiles}, height: {tiles}, tile_size: {size})");
        let found = found(read("", &map, 4, 0).unwrap());
        let corners = [(12, 12), (88, 12), (88, 88), (12, 88)];
        for (start, (x, y)) in found.starts.iter().zip(corners) {
            assert!(start.is_within(Fx::int(2), Vec2::int(x, y)), "{found:?}");
        }
        assert_eq!(found.centre, Vec2::int(50, 50));
    }
}

#[test]
fn no_way_leads_through_a_slit_or_between_walls_that_touch_at_a_corner() {
    // The small side would be the best place for a start. The larger maps have coarser grids.
    for side in [100, 200, 450] {
        let cut = side * 2 / 3;
        let beyond = |drawn: String| {
            let starts = found(read(&drawn, DRAWN, 4, 0).unwrap()).starts;
            starts.iter().any(|start| (start.x + start.y).floor() < cut)
        };
        assert!(!beyond(draw(side, side, |x, y| x + y == cut)), "{side}");
        let gate = |width| {
            let open = move |y| (cut / 2..cut / 2 + width).contains(&y);
            draw(side, side, move |x, y| (x + y - cut).abs() < 3 && !open(y))
        };
        assert!(!beyond(gate(1)) && beyond(gate(2)), "{side}");
    }
}

#[test]
fn the_island_with_the_most_room_is_played_on() {
    let thicket = |x: i32, y: i32| x < 100 && x > 16 && x % 4 == 0 && y % 4 == 0;
    let drawn = draw(160, 50, |x, y| x == 100 || thicket(x, y));
    let found = found(read(&drawn, DRAWN, 2, 2).unwrap());
    let mut all = found.starts.iter().chain(&found.sites);
    assert!(all.all(|place| place.x > Fx::int(100)), "{found:?}");
}

#[test]
fn a_map_without_room_is_refused_with_advice() {
    for (side, players, sites, cause) in [
        (1, 1, 0, "no room for 1 start, 6 units from any wall"),
        (20, 2, 0, "no room for 2 starts"),
        (32, 8, 0, "lower `players`, raise `tile_size`"),
        (32, 2, 16, "the map has room for only"),
    ] {
        let map = format!("Open(width: {side}, height: {side})");
        assert_refused(read("", &map, players, sites), "test.ron", 2, cause);
    }
}

#[test]
fn the_most_players_fit_where_they_must_pack_tightly() {
    let starts = found(read("", "Open(width: 400, height: 400)", 256, 0).unwrap()).starts;
    for (index, start) in starts.iter().enumerate() {
        let too_near = |other: &Vec2| start.is_within(Fx::int(14), *other);
        assert!(!starts[..index].iter().any(too_near));
    }
}

#[test]
fn the_largest_map_has_places() {
    let found = found(read("", "Open(width: 16384, height: 16384)", 1, 1).unwrap());
    assert_eq!(found.centre, Vec2::int(8192, 8192));
    assert!(found.starts[0].distance(found.centre) > Fx::int(11_000));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn on_any_ground_places_are_connected_and_roomy_or_refused(
        (width, height, players) in (1..170, 1..170, 1..6usize),
        walls in prop::collection::vec((0..170, 0..170, 1..90, any::<bool>()), 0..30),
    ) {
        let drawn = draw(width, height, |x, y| walls.iter().any(|&(a, b, length, upright)| {
            let (along, across) = if upright { (y - b, x - a) } else { (x - a, y - b) };
            across == 0 && i32::abs(along) < length
        }));
        match read(&drawn, DRAWN, players, players).map(found) {
            Ok(Found { map, starts, centre, sites }) => {
                walk(&map, centre, &[&starts[..], &sites].concat());
                prop_assert!(starts.iter().all(|&at| has_room(&map, at, Fx::int(6))));
                prop_assert!(sites.iter().all(|&at| has_room(&map, at, Fx::int(3))));
            }
            Err(error) => prop_assert!(error.cause().contains("room for"), "{error}"),
        }
    }
}
