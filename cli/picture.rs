//! `--picture`: follows a match, and draws its last state with the trails that led there.
//!
//! Only the output files use it, through the three methods of [`Picture`].

mod canvas;
mod frame;
mod ground;
mod palette;
mod tracks;
mod trails;
mod units;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use phalanx_sim::World;
use tiny_skia::Rect;

use crate::cli::Failure;
use canvas::Canvas;
use tracks::Tracks;

/// A PNG that is drawn when the match ends.
pub(crate) struct Picture {
    file: File,
    path: PathBuf,
    /// The longer side, in pixels.
    size: u32,
    frame: Option<Rect>,
    tracks: Tracks,
}

impl Picture {
    /// Creates the file now, so that a wrong path shows before the match and not after it.
    ///
    /// `frame` is the x, y, width and height of the part of the map to draw.
    pub(crate) fn create(path: &Path, size: u32, frame: Option<[f32; 4]>) -> Result<Self, Failure> {
        Ok(Self {
            file: File::create(path).map_err(Failure::write(path))?,
            path: path.to_owned(),
            size,
            frame: frame.and_then(|[x, y, width, height]| Rect::from_xywh(x, y, width, height)),
            tracks: Tracks::default(),
        })
    }

    /// Notes the world's present tick. Call it once for each tick.
    pub(crate) fn add(&mut self, world: &World) {
        if world.tick().0.is_multiple_of(tracks::SAMPLE_EVERY) {
            self.tracks.sample(world);
        }
    }

    /// Draws `world` over the trails, and writes the file.
    pub(crate) fn finish(mut self, world: &World) -> Result<(), Failure> {
        self.tracks.sample(world);
        let automatic = || frame::around_action(world, &self.tracks);
        let mut canvas = Canvas::new(self.frame.unwrap_or_else(automatic), self.size);
        ground::draw(&mut canvas, world);
        trails::draw(&mut canvas, &self.tracks, world.tick());
        units::draw(&mut canvas, world);
        let png = canvas.pixmap.encode_png().map_err(io::Error::other);
        png.and_then(|png| self.file.write_all(&png))
            .map_err(Failure::write(&self.path))
    }
}
