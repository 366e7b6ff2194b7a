//! Darkens the ground that a team does not see.

use phalanx_sim::{Fx, PlayerId, Vec2, World};
use tiny_skia::{FilterQuality, Pixmap, PixmapPaint, Transform};

use super::canvas::Canvas;
use super::palette::{FOG, faded, solid};

/// The most points along the picture's longer side whose sight is asked for. Each costs a search.
const SAMPLES: u32 = 512;
const OPACITY: f32 = 0.6;

pub(super) fn draw(canvas: &mut Canvas, world: &World, player: PlayerId) {
    let sides = [canvas.pixmap.width(), canvas.pixmap.height()];
    let stride = sides[0].max(sides[1]).div_ceil(SAMPLES);
    let [columns, rows] = sides.map(|side| side.div_ceil(stride));
    let mut veil = Pixmap::new(columns, rows).expect("it is no larger than the picture");
    let dark = faded(solid(FOG), OPACITY).premultiply().to_color_u8();
    let place = |start: f32, sample: u32| {
        let at = start + (sample as f32 + 0.5) * stride as f32 / canvas.scale;
        Fx::from_bits((at * Fx::ONE.to_bits() as f32) as i32)
    };
    let context = world.view();
    for (index, pixel) in (0..).zip(veil.pixels_mut()) {
        let x = place(canvas.frame.left(), index % columns);
        let y = place(canvas.frame.top(), index / columns);
        let point = Vec2::new(x, y);
        if !(context.terrain().contains(point) && context.sees_point(player, point)) {
            *pixel = dark;
        }
    }
    let paint = PixmapPaint {
        quality: FilterQuality::Bilinear,
        ..PixmapPaint::default()
    };
    let stretch = Transform::from_scale(stride as f32, stride as f32);
    let veil = veil.as_ref();
    canvas.pixmap.draw_pixmap(0, 0, veil, &paint, stretch, None);
}
