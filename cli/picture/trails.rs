//! Draws the past: trails that fade with age, and a cross where a unit vanished.

use phalanx_sim::Tick;
use tiny_skia::{Color, Point};

use super::canvas::{Canvas, line};
use super::palette::{self, faded, mixed};
use super::tracks::{Sample, Track, Tracks};

/// The steps in which a trail fades.
const SHADES: u32 = 24;
/// What is left of the oldest part's opacity.
const OLDEST: f32 = 0.35;
/// Trails take turns at these, so that a dense stream shows its lines and is no flat band.
const DIMMING: [f32; 4] = [0.25, 0.55, 0.4, 0.7];

pub(super) fn draw(canvas: &mut Canvas, tracks: &Tracks, now: Tick) {
    let trails = || tracks.iter().filter(|track| track.trail.len() > 1);
    // Measured from the last step that anyone took, so a long rest does not fade everything.
    let ends = trails().filter_map(|track| track.trail.last());
    let latest = ends.map(|end| end.tick.0).max().unwrap_or(1);
    // Many trails add up, and must stay darker than the units on them.
    let opacity = (10.0 / (trails().count() as f32).sqrt()).clamp(0.36, 0.9);
    for (track, dimming) in trails().zip(DIMMING.into_iter().cycle()) {
        let pallor = if track.flies { 0.4 } else { 0.0 };
        let colour = mixed(palette::of(track.player), Color::WHITE, pallor);
        let colour = mixed(colour, palette::solid(palette::GROUND), dimming);
        draw_trail(canvas, track, latest, faded(colour, opacity));
    }
    for track in tracks.iter().filter(|track| track.last.tick < now) {
        draw_cross(canvas, track);
    }
}

fn draw_trail(canvas: &mut Canvas, track: &Track, latest: u32, colour: Color) {
    let width = (canvas.radius(track.radius) / 4.0).clamp(1.0, 2.5);
    let trail = &track.trail[..];
    for shade in 0..SHADES {
        let [from, to] = [shade, shade + 1].map(|at| latest as f32 * at as f32 / SHADES as f32);
        let [first, end] =
            [from, to].map(|time| trail.partition_point(|at| at.tick.0 as f32 <= time));
        let between = trail[first..end].iter().map(|sample| sample.at);
        let points = [position_at(trail, first, from)]
            .into_iter()
            .chain(between)
            .chain([position_at(trail, end, to)]);
        if first < trail.len()
            && end > 0
            && let Some(path) = line(points.map(|at| canvas.pixel(at)))
        {
            let youth = (shade + 1) as f32 / SHADES as f32;
            canvas.stroke(&path, faded(colour, OLDEST + (1.0 - OLDEST) * youth), width);
        }
    }
}

/// Where the unit was at `time`, which is just before the sample with the index `next`.
fn position_at(trail: &[Sample], next: usize, time: f32) -> Point {
    let before = trail[next.saturating_sub(1)];
    let after = trail[next.min(trail.len() - 1)];
    let span = (after.tick.0 - before.tick.0).max(1) as f32;
    let mut way = after.at - before.at;
    way.scale((time - before.tick.0 as f32) / span);
    before.at + way
}

fn draw_cross(canvas: &mut Canvas, track: &Track) {
    let centre = canvas.pixel(track.last.at);
    let arm = (canvas.radius(track.radius) * 0.6).max(1.2);
    let colour = faded(mixed(palette::of(track.player), Color::WHITE, 0.3), 0.7);
    for reach in [arm, -arm].map(|rise| Point::from_xy(arm, rise)) {
        if let Some(path) = line([centre - reach, centre + reach]) {
            canvas.stroke(&path, colour, (arm / 3.0).clamp(0.8, 3.0));
        }
    }
}
