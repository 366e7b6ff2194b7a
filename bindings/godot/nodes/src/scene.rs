//! Reads the map's size and the kinds from a match's scene.

use godot::prelude::*;
use phalanx_embed::phalanx::sim::spelling;
use phalanx_embed::{ErrorKind, Json};

use crate::Result;

/// The map's columns and rows.
pub(crate) fn tile_counts(scene: &Json) -> Vector2i {
    let count = |key| scene[key].as_i64().unwrap_or_default() as i32;
    Vector2i::new(count("columns"), count("rows"))
}

/// The map in world units.
pub(crate) fn map_rect(scene: &Json) -> Rect2 {
    let tile_size = scene["tile_size"].as_f64().unwrap_or_default() as f32;
    Rect2::new(Vector2::ZERO, tile_counts(scene).to_vector2() * tile_size)
}

pub(crate) fn kind_names(scene: &Json) -> impl Iterator<Item = &str> {
    let kinds = scene["kinds"].as_array().into_iter().flatten();
    kinds.map(|kind| kind["name"].as_str().unwrap_or_default())
}

/// The index of a kind.
pub(crate) fn kind_named(scene: &Json, name: &str) -> Result<usize> {
    let index = kind_names(scene).position(|known| known == name);
    let unknown = || spelling::unknown("kind", name, kind_names(scene));
    index.ok_or_else(|| ErrorKind::Argument.because(unknown()))
}
