//! The pixels, and how world units map to them.

use phalanx_sim::{Fx, Vec2};
use tiny_skia::{
    Color, FillRule, LineJoin, Paint, Path, PathBuilder, Pixmap, Point, Rect, Stroke, Transform,
};

/// A unit is drawn with a radius of at least this many pixels, or it would fall between them.
const SMALLEST_RADIUS: f32 = 0.7;

pub(super) fn number(value: Fx) -> f32 {
    value.to_bits() as f32 / Fx::ONE.to_bits() as f32
}

pub(super) fn point(at: Vec2) -> Point {
    Point::from_xy(number(at.x), number(at.y))
}

/// The image that is being drawn. Its paths and widths are in pixels.
pub(super) struct Canvas {
    pub(super) pixmap: Pixmap,
    /// The part of the map that it shows, in world units.
    pub(super) frame: Rect,
    /// Pixels per world unit.
    pub(super) scale: f32,
}

impl Canvas {
    pub(super) fn new(frame: Rect, longer_side: u32) -> Self {
        let scale = longer_side as f32 / frame.width().max(frame.height());
        let [width, height] =
            [frame.width(), frame.height()].map(|side| ((side * scale).round() as u32).max(1));
        Self {
            pixmap: Pixmap::new(width, height).expect("each side is from 1 to the flag's limit"),
            frame,
            scale,
        }
    }

    pub(super) fn pixel(&self, at: Point) -> Point {
        Point::from_xy(
            (at.x - self.frame.left()) * self.scale,
            (at.y - self.frame.top()) * self.scale,
        )
    }

    /// Converts a radius from world units to pixels.
    pub(super) fn radius(&self, radius: f32) -> f32 {
        (radius * self.scale).max(SMALLEST_RADIUS)
    }

    /// Whether the square around a disc, in pixels, meets the picture.
    pub(super) fn shows(&self, centre: Point, radius: f32) -> bool {
        let within = |at: f32, side: u32| (-radius..side as f32 + radius).contains(&at);
        within(centre.x, self.pixmap.width()) && within(centre.y, self.pixmap.height())
    }

    pub(super) fn fill(&mut self, path: &Path, colour: Color) {
        let rule = FillRule::Winding;
        self.pixmap
            .fill_path(path, &paint(colour), rule, Transform::identity(), None);
    }

    pub(super) fn stroke(&mut self, path: &Path, colour: Color, width: f32) {
        let stroke = Stroke {
            width,
            line_join: LineJoin::Round,
            ..Stroke::default()
        };
        self.pixmap
            .stroke_path(path, &paint(colour), &stroke, Transform::identity(), None);
    }
}

fn paint(colour: Color) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color(colour);
    // Eight bits a channel would discolour faint trails where many cross.
    paint.force_hq_pipeline = true;
    paint
}

/// The open path through these points, if there are at least two.
pub(super) fn line(points: impl IntoIterator<Item = Point>) -> Option<Path> {
    let mut path = PathBuilder::new();
    for point in points {
        if path.is_empty() {
            path.move_to(point.x, point.y);
        } else {
            path.line_to(point.x, point.y);
        }
    }
    path.finish()
}
