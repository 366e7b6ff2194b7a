//! `--picture`: follows a match, and draws its last state with the trails that led there.
//!
//! Only the output files use it, through the three methods of [`Picture`].

mod canvas;
mod fog;
mod frame;
mod ground;
mod knowledge;
mod palette;
mod tracks;
mod trails;
mod units;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use phalanx_replay::{Figure, Simulation};
use phalanx_sim::PlayerId;
use tiny_skia::Rect;

use crate::cli::Failure;
use canvas::Canvas;
use knowledge::Knowledge;
use tracks::Tracks;

/// A PNG that is drawn when the match ends.
pub(crate) struct Picture {
    path: PathBuf,
    /// The longer side, in pixels.
    size: u32,
    frame: Option<Rect>,
    /// The player whose team's view it is. Without one it shows everything.
    player: Option<PlayerId>,
    tracks: Tracks,
    /// The match's ticks a second, once it has been seen.
    tick_rate: Option<u16>,
}

impl Picture {
    /// Creates the file now, so that a wrong path shows before the match and not after it.
    ///
    /// `frame` is the x, y, width and height of the part of the map to draw.
    pub(crate) fn create(
        path: &Path,
        size: u32,
        frame: Option<[f32; 4]>,
        player: Option<PlayerId>,
    ) -> Result<Self, Failure> {
        // An earlier picture stays until there is a new one.
        let opened = File::options().append(true).create(true).open(path);
        opened.map_err(Failure::write(path))?;
        Ok(Self {
            path: path.to_owned(),
            size,
            frame: frame.and_then(|[x, y, width, height]| Rect::from_xywh(x, y, width, height)),
            player,
            tracks: Tracks::default(),
            tick_rate: None,
        })
    }

    /// Notes the match's present tick. Call it once for each tick.
    pub(crate) fn add(&mut self, simulation: &dyn Simulation) -> Result<(), Failure> {
        if simulation.tick().0.is_multiple_of(tracks::SAMPLE_EVERY) {
            self.sample(simulation)?;
        }
        Ok(())
    }

    fn sample(&mut self, simulation: &dyn Simulation) -> Result<(), Failure> {
        let tick_rate = match self.tick_rate {
            Some(known) => known,
            None => *self.tick_rate.insert(simulation.scene()?.tick_rate),
        };
        // A stranger's trail would tell where it went in the fog.
        let allies = self
            .player
            .map(|it| allies_of(simulation, it))
            .transpose()?;
        let is_followed =
            |unit: &Figure| allies.as_ref().is_none_or(|it| it.contains(&unit.player));
        let figures = simulation.figures()?.filter(is_followed);
        self.tracks.sample(figures, simulation.tick(), tick_rate);
        Ok(())
    }

    /// Draws the present tick over the trails, and writes the file.
    pub(crate) fn finish(mut self, simulation: &dyn Simulation) -> Result<(), Failure> {
        self.sample(simulation)?;
        let scene = simulation.scene()?;
        let knowledge = Knowledge::gather(simulation, &scene, self.player, self.frame)?;
        let frame = match self.frame {
            Some(frame) => frame,
            None => frame::around_action(simulation.figures()?, &knowledge, &self.tracks),
        };
        let mut canvas = Canvas::new(frame, self.size);
        ground::draw(&mut canvas, &knowledge.map);
        if let Some(player) = self.player
            && let Some(world) = simulation.as_world()
            && scene.kinds.iter().any(|kind| kind.sight.is_some())
        {
            fog::draw(&mut canvas, world, player);
        }
        trails::draw(&mut canvas, &self.tracks, simulation.tick());
        units::draw(&mut canvas, simulation, &knowledge)?;
        let png = canvas.pixmap.encode_png().map_err(io::Error::other);
        png.and_then(|png| fs::write(&self.path, png))
            .map_err(Failure::write(&self.path))
    }
}

/// The players of a player's team.
fn allies_of(simulation: &dyn Simulation, player: PlayerId) -> Result<BTreeSet<PlayerId>, Failure> {
    let teams = simulation.teams()?;
    let Some(own) = teams.get(usize::from(player.0)) else {
        let last = teams.len().saturating_sub(1);
        let cause = format!(
            "--picture-player: there is no player {}; choose from 0 to {last}",
            player.0
        );
        return Err(Failure::usage(cause));
    };
    let allies = (0..).zip(&teams).filter(|(_, team)| *team == own);
    Ok(allies.map(|(ally, _)| PlayerId(ally)).collect())
}
