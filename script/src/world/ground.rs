//! The functions of `world` for the terrain, and for ways across it.

use mlua::Result;
use phalanx_sim::Rect;
use phalanx_sim::setup::TerrainId;

use super::Library;
use crate::call::Call;
use crate::fault::{refuse, unknown};
use crate::values::{Id, Number, Point, Text, kind_named};

pub(super) fn add(world: &Library<'_>) -> Result<()> {
    world.add("size", |_, call, ()| {
        Ok(Point(call.context.terrain().size()))
    })?;
    world.add("terrain_at", |lua, call, Point(point)| {
        let map = call.context.terrain();
        let terrain = map.contains(point).then(|| map.terrain_at(point));
        let name = terrain.map(|it| &map.terrains()[usize::from(it.0)].name);
        name.map(|name| lua.create_string(name)).transpose()
    })?;
    world.add("height_at", |_, call, Point(point)| {
        let map = call.context.terrain();
        Ok(map.height_at(map.clamp(point)))
    })?;
    world.add("fits", |_, call, (Text(kind), Point(point))| {
        let setup = call.context.setup();
        let kind = kind_named(setup, &kind)?;
        let radius = setup.kinds[usize::from(kind.0)].radius;
        Ok(call.context.terrain().contains(point)
            && call.context.walls_for(kind).fits(point, radius))
    })?;
    world.add("is_sight_clear", |_, call, (Point(from), Point(to))| {
        let map = call.context.terrain();
        Ok(map.is_sight_clear(map.clamp(from), map.clamp(to)))
    })?;
    world.add("is_shot_clear", |_, call, (Point(from), Point(to))| {
        let map = call.context.terrain();
        Ok(map.is_shot_clear(map.clamp(from), map.clamp(to)))
    })?;
    world.add("set_terrain", |_, call, (Point(at), Text(name))| {
        let terrain = terrain_named(call, &name)?;
        call.command(|commands| commands.set_terrain(at, terrain))
    })?;
    world.add(
        "fill_terrain",
        |_, call, (Point(a), Point(b), Text(name))| {
            let terrain = terrain_named(call, &name)?;
            let map = call.context.terrain();
            let area = Rect::between(a, b);
            // The flush does this work, where no clock would see it.
            let [(left, top), (right, bottom)] =
                [area.min, area.max].map(|it| map.tile_at(map.clamp(it)));
            crate::budget::charge((right - left + 1) as u64 * (bottom - top + 1) as u64)?;
            call.command(|commands| commands.fill_terrain(area, terrain))
        },
    )?;
    add_ways(world)
}

fn add_ways(world: &Library<'_>) -> Result<()> {
    type Question = (Id, Point, Option<Number>);
    fn ask<'a>(call: &Call<'a>, (Id(unit), _, within): &Question) -> phalanx_sim::PathQuery<'a> {
        let path = call.context.path(*unit);
        within
            .as_ref()
            .map_or(path, |&Number(range)| path.within(range))
    }
    world.add("can_reach", |_, call, question: Question| {
        Ok(ask(call, &question).can_reach(question.1.0))
    })?;
    world.add("time_to", |_, call, question: Question| {
        Ok(ask(call, &question).time_to(question.1.0).ok().map(Number))
    })?;
    world.add("way_to", |lua, call, question: Question| {
        let way = ask(call, &question).way_to(question.1.0).ok();
        let list = |way: Vec<_>| lua.create_sequence_from(way.into_iter().map(Point));
        way.map(list).transpose()
    })
}

fn terrain_named(call: &Call<'_>, name: &str) -> Result<TerrainId> {
    let map = call.context.terrain();
    let names = map.terrains().iter().map(|it| it.name.as_str());
    let found = map.terrain_named(name);
    found.map_or_else(|| refuse(unknown("terrain", name, names)), Ok)
}
