//! The picture's colours.

use phalanx_sim::setup::{LAND, Map, Terrain, TerrainId};
use phalanx_sim::{Fx, PlayerId};
use tiny_skia::Color;

pub(super) const GROUND: [u8; 3] = [0x14, 0x18, 0x20];
pub(super) const WALL: [u8; 3] = [0x3c, 0x44, 0x53];
pub(super) const NEUTRAL: [u8; 3] = [0xb4, 0xba, 0xc4];
pub(super) const CLIFF: [u8; 3] = [0x7a, 0x6c, 0x5c];
pub(super) const FOG: [u8; 3] = [0x02, 0x03, 0x06];

// Terrains without a colour of their own are dark, so that trails stand out on them.
const WATER: [u8; 3] = [0x12, 0x36, 0x5c];
const SHALLOWS: [u8; 3] = [0x1e, 0x4c, 0x66];
const WOODS: [u8; 3] = [0x14, 0x38, 0x22];
const BARRED: [u8; 3] = [0x40, 0x26, 0x28];
const FAST: [u8; 3] = [0x40, 0x3a, 0x2e];
const SLOW: [u8; 3] = [0x28, 0x2e, 0x1a];
const HIGHLAND: [u8; 3] = [0x62, 0x6c, 0x5e];
/// The share of the way to [`HIGHLAND`], or to black, that each level of height leaves.
const LEVEL_SHARE: f32 = 0.8;

/// The first two are told apart with any colour blindness.
const PLAYERS: [[u8; 3]; 8] = [
    [0x3d, 0xa5, 0xff],
    [0xff, 0x7a, 0x33],
    [0x4c, 0xd9, 0x7b],
    [0xe8, 0x62, 0xd6],
    [0xf5, 0xdc, 0x42],
    [0x3f, 0xe0, 0xdc],
    [0x98, 0x78, 0xff],
    [0xf0, 0x3e, 0x56],
];

pub(super) fn solid([red, green, blue]: [u8; 3]) -> Color {
    Color::from_rgba8(red, green, blue, u8::MAX)
}

pub(super) fn of(player: PlayerId) -> Color {
    match PLAYERS.get(usize::from(player.0)) {
        Some(&colour) => solid(colour),
        None if player == PlayerId::NEUTRAL => solid(NEUTRAL),
        None => {
            // Steps of the golden angle never come back to a hue.
            let hue = f32::from(player.0) * 137.508;
            let channel = |at: f32| (170.0 + 85.0 * (hue - at).to_radians().cos()) as u8;
            solid([0.0, 120.0, 240.0].map(channel))
        }
    }
}

/// Whether a terrain is as solid as rock.
pub(super) fn is_wall(terrain: &Terrain) -> bool {
    terrain.blocks_shots && !terrain.speed.contains_key(LAND)
}

/// A terrain's own colour, or else one that says what it does and how high it is.
pub(super) fn of_terrain(terrain: &Terrain, map: &Map) -> Color {
    if let Some(colour) = terrain.colour {
        return solid(colour);
    }
    let [ground, water] =
        [TerrainId::GROUND, TerrainId::WATER].map(|id| &map.terrains()[usize::from(id.0)]);
    let sails = |class| water.speed.contains_key(class) && !ground.speed.contains_key(class);
    let is_wet = terrain.name == water.name || terrain.speed.keys().any(sails);
    let colour = match terrain.speed.get(LAND) {
        _ if is_wall(terrain) => return solid(WALL),
        _ if terrain.blocks_sight => WOODS,
        None if is_wet => WATER,
        None => BARRED,
        Some(_) if is_wet => SHALLOWS,
        Some(&speed) if speed > Fx::ONE => FAST,
        Some(&speed) if speed < Fx::ONE => SLOW,
        Some(_) => GROUND,
    };
    let far = match terrain.height {
        ..0 => Color::BLACK,
        0.. => solid(HIGHLAND),
    };
    let levels = terrain.height.unsigned_abs();
    mixed(solid(colour), far, 1.0 - LEVEL_SHARE.powi(levels.into()))
}

pub(super) fn faded(mut colour: Color, opacity: f32) -> Color {
    colour.apply_opacity(opacity);
    colour
}

/// The colour that lies `share` of the way from one colour to the other.
pub(super) fn mixed(from: Color, to: Color, share: f32) -> Color {
    let mix = |channel: fn(&Color) -> f32| channel(&from) * (1.0 - share) + channel(&to) * share;
    let mut colour = from;
    colour.set_red(mix(Color::red));
    colour.set_green(mix(Color::green));
    colour.set_blue(mix(Color::blue));
    colour
}
