//! What a thin client may know of a setup: no seed, no spawns, and nothing that the scenario orders.

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use phalanx_sim::setup::{Domain, Map};
use phalanx_sim::{Fx, Vec2, World, view};
use serde::{Deserialize, Serialize};

use crate::{Ground, Json, Rules, ScenePresentation, WireError};

/// A map of 4096 by 4096 is packed in a few milliseconds at this level.
pub(crate) const LEVEL: u8 = 2;

/// The ground and the rules of a match, as far as they are no secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scene {
    /// The game and its versions.
    pub game: Rules,
    /// Ticks a second.
    pub tick_rate: u16,
    /// A view's coordinates are in world units times this.
    pub scale: u32,
    /// The map's columns.
    pub width: u32,
    /// The map's rows.
    pub height: u32,
    /// The side of a tile, in world units.
    pub tile_size: Fx,
    /// A bit for each tile that land units can't enter, under raw DEFLATE, or nothing if there is
    /// none. Rows are padded to 32 tiles, and a byte's lowest bit comes first.
    #[serde(with = "crate::json::bytes")]
    pub walls: Vec<u8>,
    /// The centre and the radius of each round obstacle.
    pub obstacles: Vec<(Vec2, Fx)>,
    /// The kinds, which a unit's `kind` indexes.
    pub kinds: Vec<SceneKind>,
    /// The game's orders.
    pub orders: Vec<SceneOrder>,
    /// What the game [shows](phalanx_sim::GameBuilder::show_rules) of its own fields.
    pub rules: Json,
    /// The game's looks, counters, bars and buttons, for a client in JSON that has asked for the ground.
    #[serde(default, skip_serializing_if = "ScenePresentation::is_empty")]
    pub presentation: ScenePresentation,
    /// The terrains and the tiles, for a client that has [asked](crate::Hello::ground) for them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ground: Option<Ground>,
}

/// What all units of one kind share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SceneKind {
    /// The kind's name.
    pub name: String,
    /// The usual radius of a unit's disc.
    pub radius: Fx,
    /// The speed, in world units a second.
    pub speed: Fx,
    /// Whether the kind walks, flies or stands.
    pub domain: Domain,
    /// How far a unit sees, unless the game has no fog.
    pub sight: Option<Fx>,
}

/// An order that a [command](crate::ClientMessage::Command) can give.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SceneOrder {
    /// The order's name.
    pub name: String,
    /// The names of the order's fields.
    pub fields: Vec<String>,
}

impl Scene {
    /// The scene of the match that `world` is in.
    pub fn of(world: &World) -> Self {
        let setup = world.setup();
        let game = world.game();
        let map = world.view().first_terrain();
        let walls = map.wall_bits();
        let sight = world.sight_ranges();
        let kinds = (0..).zip(&setup.kinds).map(|(number, kind)| SceneKind {
            name: kind.name.clone(),
            radius: kind.radius,
            speed: kind.speed,
            domain: kind.domain,
            sight: sight.as_ref().map(|ranges| ranges[number]),
        });
        let fields = |name| game.order_fields(name).iter().map(ToString::to_string);
        let orders = game.order_names().map(|name| SceneOrder {
            name: name.to_owned(),
            fields: fields(name).collect(),
        });
        let obstacles = setup.obstacles.iter().map(|it| (it.at, it.radius));
        Self {
            game: Rules::of(game),
            tick_rate: setup.tick_rate,
            scale: view::SCALE,
            width: map.width(),
            height: map.height(),
            tile_size: map.tile_size(),
            walls: match walls.is_empty() {
                true => walls,
                false => compress_to_vec(&walls, LEVEL),
            },
            obstacles: obstacles.collect(),
            kinds: kinds.collect(),
            orders: orders.collect(),
            rules: Json::from(&world.shown_rules()),
            presentation: ScenePresentation::of(game),
            ground: Some(Ground::of(map, &setup.kinds)),
        }
    }

    /// The map at tick 0. Without the [`ground`](Self::ground), every wall is rock.
    ///
    /// # Errors
    /// If its size is impossible, or its walls don't fit that.
    pub fn map(&self) -> Result<Map, WireError> {
        let malformed = |cause: &dyn ToString| WireError::Malformed(cause.to_string());
        let Self {
            width,
            height,
            tile_size,
            ..
        } = *self;
        let map = match &self.ground {
            Some(ground) => ground.map(width, height, tile_size)?,
            None => Map::open(width, height, tile_size).map_err(|error| malformed(&error))?,
        };
        if self.walls.is_empty() || self.ground.as_ref().is_some_and(|it| !it.tiles.is_empty()) {
            return Ok(map);
        }
        let bytes = self.width.div_ceil(32) as usize * 4 * self.height as usize;
        let bits = decompress_to_vec_with_limit(&self.walls, bytes).ok();
        let walled = bits.and_then(|bits| map.with_wall_bits(&bits));
        walled.ok_or_else(|| malformed(&"the walls don't fit the map"))
    }
}
