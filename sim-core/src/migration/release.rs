//! Reads what Phalanx 0.1.0 stored, which has no schema.

use super::names::heirs;
use super::route::Route;
use super::steps::Describe;
use super::{Migration, MigrationError};
use crate::entity::Allocator;
use crate::goals::GoalTable;
use crate::schema::{GameSchema, Part, StoredPart, is_printable};
use crate::state::{DecodeError, Layouts, Reader, hash_of};
use crate::world::Header;
use crate::{Game, GameBuilder, Order, RestoreError, State, Store, Tick, limits};

/// The rules version of the release.
pub(super) const RULES: u32 = 1;
/// The schema that the release would have written for a game without parts of its own.
pub(super) const ENGINE_SCHEMA: &[u8] = include_bytes!("rules-1.schema");

/// A type of today's, and the one that the release stored in its stead, if any.
#[derive(Clone, Copy)]
pub(crate) struct ReleasedType {
    today: Describe,
    then: Option<Describe>,
    /// Reads a table of such components, whose entities have been checked, and gives the hash that it had.
    pub(super) hash_table: Option<HashTable>,
}

pub(super) type HashTable = fn(&mut Reader<'_>) -> Result<u64, DecodeError>;

impl ReleasedType {
    /// What the game has said of a part's type.
    pub(super) fn of(part: &StoredPart, game: &Game, layouts: &mut Layouts) -> Option<Self> {
        let mut known = game.0.released_types.iter().copied();
        known.find(|it| (it.today)(layouts) == part.layout)
    }

    /// The part as the release stored it, if it was there.
    pub(super) fn stored(self, part: &StoredPart, layouts: &mut Layouts) -> Option<StoredPart> {
        Some(StoredPart {
            layout: self.then?(layouts),
            ..part.clone()
        })
    }
}

/// Saves of Phalanx 0.1.0, which have no schema. A game's types are taken to be today's, but for these.
impl GameBuilder {
    /// Says that a component or an order of the type `Today` was stored as `Then`.
    /// Its values are loaded by names.
    pub fn released_as<Today: State, Then: State>(mut self) -> Self {
        self.registry.released_types.push(ReleasedType {
            today: Today::layout,
            then: Some(Then::layout),
            hash_table: Some(|reader| Ok(Store::<Then>::read(reader, &|_| true)?.rehash())),
        });
        self
    }

    /// Says that the order of this type did not exist then, so that those after it keep their numbers.
    /// A game that builds on this one may have had an order of that name, which then takes its place.
    pub fn unreleased<Today: Order>(mut self) -> Self {
        for order in &mut self.registry.orders {
            order.gives_way |= order.name == Today::NAME;
        }
        self.registry.released_types.push(ReleasedType {
            today: Today::layout,
            then: None,
            hash_table: None,
        });
        self
    }
}

/// The engine's part of the schema of a game on the release.
pub(super) fn schema(game: String, game_version: u32) -> GameSchema {
    let mut schema = GameSchema::decode(ENGINE_SCHEMA).expect("the frozen schema is sound");
    schema.0.game = game;
    schema.0.game_version = game_version;
    schema
}

/// The hash of the release's path cache, from the start of the engine's state. Only the widths of
/// its numbers count, so tuples stand for its types.
pub(super) fn paths_hash(reader: &mut Reader<'_>) -> Result<u64, DecodeError> {
    type Subsector = (u32, u16);
    type RouteKey = (u16, u8, Subsector, (i32, i32));
    type FieldKey = (RouteKey, Subsector);
    type Seed = ((u32, [u32; 32]), [[i32; 32]; 4], (i32, i32), bool);
    type Turns = (u32, bool, Option<FieldKey>, u16);

    <(Tick, Allocator, GoalTable)>::read(reader)?;
    let turns = Turns::read(reader)?;
    let routes = Vec::<(RouteKey, Tick, u32)>::read(reader)?;
    let fields = Vec::<(FieldKey, Tick, Seed)>::read(reader)?;
    let hash = hash_of(0, &(turns, routes.len() as u32));
    let hash = routes.iter().fold(hash, hash_of);
    let fields = fields.iter();
    let fields = fields.map(|(key, until, seed)| (*key, *until, hash_of(0, seed)));
    Ok(fields.fold(hash, |hash, lease| hash_of(hash, &lease)))
}

impl Migration {
    pub(super) fn needs_schema(&self, place: String, reason: String) -> MigrationError {
        MigrationError::NeedsSchema {
            place,
            reason,
            version: self.schema.game_version(),
        }
    }

    /// Takes the game's orders and fields to be today's. A field may have any of its names.
    pub(super) fn assume_todays_parts(&mut self) {
        let assumed_for = Some(self.schema.game_version());
        let parts = self.today.iter();
        let parts = parts.filter_map(|it| Some((it.released.as_ref()?, &it.former)));
        let parts = parts.filter(|(it, _)| !it.part.is_table());
        let renamed = parts.clone().filter(|(it, _)| it.part != Part::Order);
        let former = Vec::from_iter(renamed.flat_map(|(it, former)| {
            former.iter().map(|name| StoredPart {
                name: name.to_string(),
                ..it.clone()
            })
        }));
        self.add_routes(parts.map(|(it, _)| it.clone()).collect(), assumed_for);
        for part in former {
            self.add_routes(vec![part], assumed_for);
        }
    }

    /// Makes the routes of the game's tables from the names and versions in a header.
    ///
    /// The header has no roles. A name that the game has lost is taken for an event's, which has no
    /// bytes; if it was anything else, the snapshot won't end where it should.
    pub(super) fn assume_tables(&mut self, header: &Header) -> Result<(), MigrationError> {
        let of_engine = self.schema.0.parts.len();
        let is_sound = header.tables.len() <= limits::TABLES
            && header.tables.iter().all(|(name, _)| is_printable(name));
        let checked = Reader::new(&[]).require(is_sound, "an impossible list of tables");
        checked.map_err(RestoreError::Damaged)?;
        let mut position = 0;
        self.routes.retain(|route| {
            position += 1;
            position <= of_engine || !route.stored.part.is_table()
        });
        let nothing = bool::layout(&mut self.plans.layouts);
        let today = self.today.iter().take(self.game.0.tables.len());
        let today = Vec::from_iter(today.map(|it| (&*it.described.name, &*it.former)));
        let listed = header.tables.iter().skip(of_engine);
        let heirs = heirs(listed.clone().map(|(name, _)| name.as_str()), &today);
        let parts = listed.zip(heirs).map(|((name, version), heir)| {
            let today = heir.and_then(|heir| self.today[heir].released.as_ref());
            StoredPart {
                part: today.map_or(Part::Event, |it| it.part),
                name: name.clone(),
                version: *version,
                layout: today.map_or(nothing, |it| it.layout),
            }
        });
        self.add_routes(parts.collect(), Some(self.schema.game_version()));
        Ok(())
    }

    /// The error for a snapshot of the release whose tables today's types have misread. A table
    /// that the game has lost is the likeliest cause.
    pub(super) fn misread(&self, error: MigrationError) -> MigrationError {
        let is_lost = |it: &&Route| it.stored.part.is_table() && it.heir.is_none();
        let lost = self.routes.iter().filter(is_lost).take(8);
        let lost = Vec::from_iter(lost.map(|route| format!("{:?}", route.stored.name)));
        let is_assumed = |it: &Route| it.is(Part::Component) || it.is(Part::Resource);
        let mut own = self.routes.iter().skip(self.schema.0.parts.len());
        if lost.is_empty() && !own.any(is_assumed) {
            return error;
        }
        let reason = match error {
            MigrationError::Restore(RestoreError::Damaged(cause)) => {
                format!("today's types find {cause}")
            }
            MigrationError::Restore(RestoreError::Hash { .. }) => {
                "today's types give another hash than it was saved with".into()
            }
            MigrationError::NeedsSchema { .. } if !lost.is_empty() => String::new(),
            other => return other,
        };
        match lost.is_empty() {
            true => self.needs_schema("the game's state".into(), reason),
            false => self.needs_schema(
                format!("the state {}", lost.join(", ")),
                "the game no longer has it, and only its type can tell where it ends".into(),
            ),
        }
    }
}
