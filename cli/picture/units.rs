//! Draws the bodies, each at its true size, and the buildings that a team remembers.

use phalanx_replay::{Figure, RulesError, Simulation};
use phalanx_sim::setup::Domain;
use phalanx_sim::{Fx, Shape, Vec2};
use tiny_skia::{Color, Path, PathBuilder, Point, Rect};

use super::canvas::{Canvas, line, number, point};
use super::knowledge::Knowledge;
use super::palette::{self, faded, mixed};

/// From this radius in pixels on, a unit has a rim, which tells it from its neighbours.
const RIMMED_RADIUS: f32 = 1.5;
/// From this radius in pixels on, a unit also has a line for its heading.
const HEADED_RADIUS: f32 = 3.0;
/// How much of its colour a remembered building loses.
const REMEMBERED_DIMMING: f32 = 0.55;

/// How a body is drawn, in order from the bottom of the picture to its top.
#[derive(Clone, Copy, PartialEq)]
enum Layer {
    Obstacle,
    Building,
    Walker,
    Aircraft,
    Sensor,
}

/// A body as it is drawn, in pixels.
struct Sprite {
    centre: Point,
    radius: f32,
    /// Its disc, or its collider's shapes.
    outline: Path,
    is_disc: bool,
    /// Where it faces, or else where it marches, of length 1.
    heading: Option<Point>,
    colour: Color,
}

pub(super) fn draw(
    canvas: &mut Canvas,
    simulation: &dyn Simulation,
    knowledge: &Knowledge,
) -> Result<(), RulesError> {
    for building in &knowledge.remembered {
        let colour = mixed(
            palette::of(building.player),
            palette::solid(palette::GROUND),
            REMEMBERED_DIMMING,
        );
        let position = building.position();
        if let Some(sprite) =
            Sprite::new(canvas, position, building.radius, &building.shapes, colour)
        {
            sprite.draw_building(canvas);
        }
    }
    for layer in [
        Layer::Obstacle,
        Layer::Building,
        Layer::Walker,
        Layer::Aircraft,
        Layer::Sensor,
    ] {
        let is_drawn = |it: &Figure| layer_of(it) == layer && knowledge.shows(it);
        for figure in simulation.figures()?.filter(is_drawn) {
            let Some(sprite) = Sprite::of(canvas, &figure, knowledge) else {
                continue;
            };
            match layer {
                Layer::Obstacle => canvas.fill(&sprite.outline, palette::solid(palette::WALL)),
                Layer::Building => sprite.draw_building(canvas),
                Layer::Walker => sprite.draw_walker(canvas),
                Layer::Aircraft => sprite.draw_aircraft(canvas),
                Layer::Sensor => sprite.draw_sensor(canvas),
            }
        }
    }
    Ok(())
}

fn layer_of(figure: &Figure) -> Layer {
    match figure.domain {
        _ if figure.is_sensor => Layer::Sensor,
        None => Layer::Obstacle,
        Some(Domain::Static) => Layer::Building,
        Some(Domain::Air) => Layer::Aircraft,
        Some(_) => Layer::Walker,
    }
}

impl Sprite {
    /// Gives `None` for a body outside the picture.
    fn new(
        canvas: &Canvas,
        position: Vec2,
        radius: Fx,
        shapes: &[Shape],
        colour: Color,
    ) -> Option<Self> {
        let centre = canvas.pixel(point(position));
        let radius = canvas.radius(number(radius));
        if shapes.is_empty() && !canvas.shows(centre, radius) {
            return None;
        }
        Some(Self {
            centre,
            radius,
            outline: match shapes {
                [] => PathBuilder::from_circle(centre.x, centre.y, radius)?,
                _ => outline(canvas, position, shapes)?,
            },
            is_disc: shapes.is_empty(),
            heading: None,
            colour,
        })
    }

    fn of(canvas: &Canvas, figure: &Figure, knowledge: &Knowledge) -> Option<Self> {
        let opacity = if figure.is_active { 1.0 } else { 0.35 };
        let colour = faded(palette::of(figure.player), opacity);
        let sprite = Self::new(
            canvas,
            figure.position,
            figure.radius,
            &figure.shapes,
            colour,
        )?;
        let mut course = point(figure.velocity);
        let course = (figure.is_marching && course.normalize()).then_some(course);
        Some(Self {
            heading: knowledge.facing(figure.entity).or(course),
            ..sprite
        })
    }

    fn draw_walker(&self, canvas: &mut Canvas) {
        canvas.fill(&self.outline, self.colour);
        if self.radius < RIMMED_RADIUS {
            return;
        }
        let dark = mixed(self.colour, Color::BLACK, 0.6);
        let rim = (self.radius / 4.0).min(self.line_width() * 0.7);
        canvas.stroke(&self.outline, dark, rim);
        self.draw_heading(canvas, dark);
    }

    fn draw_heading(&self, canvas: &mut Canvas, colour: Color) {
        if self.heading.is_some()
            && self.radius >= HEADED_RADIUS
            && let Some(path) = line([self.centre, self.ahead(1.0, 0.0)])
        {
            canvas.stroke(&path, colour, self.line_width());
        }
    }

    /// A dark disc with a bright rim and a square in it. Other shapes have no square.
    fn draw_building(&self, canvas: &mut Canvas) {
        canvas.fill(&self.outline, mixed(self.colour, Color::BLACK, 0.6));
        canvas.stroke(&self.outline, self.colour, self.line_width());
        self.draw_heading(canvas, self.colour);
        let Point { x, y } = self.centre;
        let half = self.radius * 0.42;
        if self.is_disc
            && let Some(square) = Rect::from_ltrb(x - half, y - half, x + half, y + half)
        {
            canvas.fill(&PathBuilder::from_rect(square), self.colour);
        }
    }

    /// A pale dart in a faint disc.
    fn draw_aircraft(&self, canvas: &mut Canvas) {
        canvas.fill(&self.outline, faded(self.colour, 0.35));
        let corners = [(1.0, 0.0), (-0.7, 0.7), (-0.3, 0.0), (-0.7, -0.7)];
        if let Some(dart) = line(corners.map(|(forward, right)| self.ahead(forward, right))) {
            canvas.fill(&dart, mixed(self.colour, Color::WHITE, 0.65));
        }
    }

    fn draw_sensor(&self, canvas: &mut Canvas) {
        canvas.fill(&self.outline, faded(self.colour, 0.07));
        let rim = self.line_width().min(2.0);
        canvas.stroke(&self.outline, faded(self.colour, 0.85), rim);
    }

    /// A point so many radii along its heading and to the right of it. At rest it faces up.
    fn ahead(&self, forward: f32, right: f32) -> Point {
        let Point { x, y } = self.heading.unwrap_or(Point::from_xy(0.0, -1.0));
        let mut offset = Point::from_xy(x * forward - y * right, y * forward + x * right);
        offset.scale(self.radius);
        self.centre + offset
    }

    fn line_width(&self) -> f32 {
        (self.radius / 7.0).clamp(1.0, 3.0)
    }
}

fn outline(canvas: &Canvas, position: Vec2, shapes: &[Shape]) -> Option<Path> {
    let pixel = |offset| canvas.pixel(point(position) + point(offset));
    let mut path = PathBuilder::new();
    for shape in shapes {
        match *shape {
            Shape::Circle { offset, radius } => {
                let centre = pixel(offset);
                path.push_circle(centre.x, centre.y, canvas.radius(number(radius)));
            }
            Shape::Rect { offset, size } => {
                let low = pixel(offset - size / 2);
                let high = pixel(offset + size / 2);
                path.push_rect(Rect::from_ltrb(low.x, low.y, high.x, high.y)?);
            }
            _ => return None,
        }
    }
    path.finish()
}
