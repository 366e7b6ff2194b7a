//! Draws a match's ground and its fog as Godot's `Image`s.

use godot::classes::ClassDb;
use godot::prelude::*;
use phalanx_embed::{Area, EmbeddedMatch, ErrorKind, Json};

use crate::Result;
use crate::scene::tile_counts;

/// The values of `Image.Format`.
const FORMAT_L8: i32 = 0;
const FORMAT_RGB8: i32 = 4;

/// The longest side of a texture that graphics cards take, and of a map.
const LONGEST_SIDE: i32 = 16_384;

/// The colours of the terrains that every map begins with: ground, rock and water.
const BUILT_IN_COLOURS: [[u8; 3]; 3] = [[86, 112, 70], [72, 68, 66], [52, 96, 142]];
/// The colour of any other terrain that the scenario gives none.
const OTHER_COLOUR: [u8; 3] = [140, 126, 92];

pub(crate) fn area_of(rect: Rect2) -> Area {
    Area {
        from: rect.position.to_array(),
        to: rect.end().to_array(),
    }
}

pub(crate) fn terrain(embedded: &EmbeddedMatch) -> Result<Variant> {
    let scene = embedded.scene()?;
    let colours = Vec::from_iter((0..=u8::MAX).map(|it| colour_of(scene, it.into())));
    let tiles = embedded.terrain()?.into_iter();
    let pixels = Vec::from_iter(tiles.flat_map(|tile| colours[usize::from(tile)]));
    Ok(image(tile_counts(scene), FORMAT_RGB8, &pixels))
}

fn colour_of(scene: &Json, terrain: usize) -> [u8; 3] {
    let given = serde_json::from_value(scene["terrains"][terrain]["colour"].clone());
    given.unwrap_or(*BUILT_IN_COLOURS.get(terrain).unwrap_or(&OTHER_COLOUR))
}

pub(crate) fn fog(embedded: &EmbeddedMatch, rect: Rect2, size: Vector2i) -> Result<Variant> {
    let sides = 1..=LONGEST_SIDE;
    if !sides.contains(&size.x) || !sides.contains(&size.y) {
        let cause = format_args!("the size is {size}, but each side must be 1 to {LONGEST_SIDE}");
        return Err(ErrorKind::Argument.because(cause));
    }
    let mut cells = vec![0; size.x as usize * size.y as usize];
    embedded.fog(area_of(rect), size.x as usize, &mut cells)?;
    Ok(image(size, FORMAT_L8, &cells))
}

fn image(size: Vector2i, format: i32, pixels: &[u8]) -> Variant {
    let has_mipmaps = false;
    let pixels = PackedByteArray::from(pixels);
    let arguments = vslice![size.x, size.y, has_mipmaps, format, pixels];
    ClassDb::singleton().class_call_static("Image", "create_from_data", arguments)
}
