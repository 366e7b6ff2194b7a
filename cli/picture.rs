//! `--picture`: follows a match, and draws its last state with the trails that led there.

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

use clap::{Args, value_parser};
use phalanx_sim::World;
use tiny_skia::Rect;

use crate::cli::failure::Failure;
use canvas::Canvas;
use tracks::Tracks;

#[derive(Args)]
pub(crate) struct PictureOptions {
    /// Draw the last tick as a PNG, with the trails of units
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
    /// The picture's longer side
    #[arg(
        long,
        value_name = "PIXELS",
        default_value_t = 1600,
        value_parser = value_parser!(u32).range(64..=8192),
        requires = "picture"
    )]
    picture_size: u32,
    /// The part of the map to draw, in units [default: where units have been]
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT", value_parser = frame::parse, requires = "picture")]
    picture_frame: Option<Rect>,
}

impl PictureOptions {
    pub(crate) fn path(&self) -> Option<&Path> {
        self.picture.as_deref()
    }

    /// Creates the file now, so that a wrong path shows before the match and not after it.
    pub(crate) fn create(&self) -> Result<Option<Picture>, Failure> {
        let create = |path: &Path| {
            Ok(Picture {
                file: File::create(path).map_err(Failure::write(path))?,
                path: path.to_owned(),
                size: self.picture_size,
                frame: self.picture_frame,
                tracks: Tracks::default(),
            })
        };
        self.path().map(create).transpose()
    }
}

pub(crate) struct Picture {
    file: File,
    path: PathBuf,
    size: u32,
    frame: Option<Rect>,
    tracks: Tracks,
}

impl Picture {
    /// Notes the world's present tick. Call it once for each tick.
    pub(crate) fn add(&mut self, world: &World) {
        if world.tick().0.is_multiple_of(tracks::LOOK_EVERY) {
            self.tracks.look(world);
        }
    }

    pub(crate) fn finish(mut self, world: &World) -> Result<(), Failure> {
        self.tracks.look(world);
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
