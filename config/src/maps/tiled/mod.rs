//! Reads a map from the Tiled editor, in XML or in JSON.
//!
//! Both are read into one [`model`], so they can't differ in meaning. The `tiled` crate would not
//! do: it reads no JSON, and it takes as much memory as a file asks for, which an upload must not.

mod cells;
mod element;
mod json;
mod meaning;
mod model;
mod objects;
mod paint;
mod project;
mod xml;

pub(super) use self::project::Project;
use super::{Ground, Reading, fill};
use crate::error::Result;
use crate::source::Source;

pub(super) fn read(source: &Source, reading: &Reading) -> Result<Ground> {
    let project = Project::load(source, reading.linked)?;
    let meaning = meaning::Meaning::new(&project, &reading.legend)?;
    let area = paint::area(&project, reading)?;
    let mut map = (reading.open)(area.width, area.height)?;
    fill(&mut map, &paint::tiles(&project, area, &meaning, reading)?);
    let markers = objects::markers(&project, area, map.tile_size());
    Ok(Ground { map, markers })
}
