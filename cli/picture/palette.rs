//! The picture's colours.

use phalanx_sim::PlayerId;
use tiny_skia::Color;

pub(super) const GROUND: [u8; 3] = [0x14, 0x18, 0x20];
pub(super) const WALL: [u8; 3] = [0x3c, 0x44, 0x53];
pub(super) const NEUTRAL: [u8; 3] = [0xb4, 0xba, 0xc4];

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
