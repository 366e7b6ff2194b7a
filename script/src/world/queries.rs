//! The functions of `world` that search among the units.

use mlua::{Lua, Result, Table};
use phalanx_sim::reflect::Role;
use phalanx_sim::{Body, Entity, Hit, KindId, PlayerId, Players, Query, Rect};

use super::Library;
use crate::call::Call;
use crate::fault::refuse;
use crate::state::Binding;
use crate::values::{Id, Number, Options, Point, Text, Whole, kind_named};

const KEYS: [&str; 7] = [
    "owner",
    "allies_of",
    "enemies_of",
    "kind",
    "with",
    "except",
    "sensors",
];

pub(super) fn add(world: &Library<'_>) -> Result<()> {
    world.add("units", |lua, call, filter| {
        let filter = Filter::new(call, filter)?;
        let is_owned = |body: &&Body| filter.owners.contains(body.player());
        let bodies = call.context.bodies().filter(is_owned);
        ids(lua, bodies.filter(|body| filter.admits(body)))
    })?;
    world.add(
        "in_radius",
        |lua, call, (Point(centre), Number(radius), filter)| {
            ids(
                lua,
                &Filter::new(call, filter)?.query().in_radius(centre, radius),
            )
        },
    )?;
    world.add("in_rect", |lua, call, (Point(a), Point(b), filter)| {
        ids(
            lua,
            &Filter::new(call, filter)?
                .query()
                .in_rect(Rect::between(a, b)),
        )
    })?;
    world.add(
        "nearest",
        |_, call, (Point(point), Number(range), filter)| {
            Ok(id_and_distance(
                Filter::new(call, filter)?.query().nearest(point, range),
            ))
        },
    )?;
    world.add(
        "nearest_k",
        |lua, call, (Point(point), Number(range), Whole(count), filter)| {
            let count = count.clamp(0, u32::MAX.into()) as usize;
            ids(
                lua,
                &Filter::new(call, filter)?
                    .query()
                    .nearest_k(point, range, count),
            )
        },
    )?;
    world.add("cast", |_, call, (Point(from), Point(to), filter)| {
        Ok(id_and_distance(
            Filter::new(call, filter)?.query().cast(from, to),
        ))
    })
}

fn ids<'a>(lua: &Lua, bodies: impl IntoIterator<Item = &'a Body>) -> Result<Table> {
    let ids = bodies.into_iter().map(|body| Id::number(body.entity()));
    lua.create_sequence_from(Vec::from_iter(ids))
}

fn id_and_distance(hit: Option<Hit>) -> (Option<Id>, Option<Number>) {
    hit.map(|hit| (Id(hit.body.entity()), Number(hit.distance)))
        .unzip()
}

/// Which units a search is for. The scenario's obstacles are never among them.
struct Filter<'a> {
    call: &'a Call<'a>,
    owners: Players,
    kind: Option<KindId>,
    with: Option<&'a Binding>,
    except: Option<Entity>,
    has_sensors: bool,
}

impl<'a> Filter<'a> {
    fn new(call: &'a Call<'a>, table: Option<Table>) -> Result<Self> {
        let options = Options::new(table.as_ref(), &KEYS)?;
        let player = |key| options.get(key)?.map(|it| call.player(it)).transpose();
        let owners: [Option<PlayerId>; 3] = [
            player("owner")?,
            player("allies_of")?,
            player("enemies_of")?,
        ];
        let owners = match owners {
            [None, None, None] => Players::ALL,
            [Some(owner), None, None] => Players::default().with(owner),
            [None, Some(player), None] => call.context.allies_of(player),
            [None, None, Some(player)] => *call.context.enemies_of(player),
            _ => return refuse("give only one of `owner`, `allies_of` and `enemies_of`"),
        };
        let kind = |Text(name)| kind_named(call.context.setup(), &name);
        let component = |Text(name)| call.bindings.find(Role::Component, &name);
        Ok(Self {
            call,
            owners,
            kind: options.get("kind")?.map(kind).transpose()?,
            with: options.get("with")?.map(component).transpose()?,
            except: options.get("except")?.map(|Id(entity)| entity),
            has_sensors: options.get("sensors")?.unwrap_or(false),
        })
    }

    fn admits(&self, body: &Body) -> bool {
        let has = |it: &Binding| it.storage.has(&self.call.context, it.table, body.entity());
        body.kind() != KindId::OBSTACLE
            && self.kind.is_none_or(|kind| kind == body.kind())
            && self.except != Some(body.entity())
            && self.with.is_none_or(has)
    }

    fn query(&self) -> Query<'_, impl Fn(&Body) -> bool + Copy> {
        let query = self.call.context.query().of(&self.owners);
        let query = if self.has_sensors {
            query.with_sensors()
        } else {
            query
        };
        query.matching(|body| self.admits(body))
    }
}
