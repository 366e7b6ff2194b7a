//! What a game's stored bytes mean, and how those of an earlier version are loaded.
//!
//! Two questions are kept apart. [`Game::fingerprint`] answers whether two builds may play
//! together. A [`Migration`] answers whether this build can load what another one stored, given
//! that build's [`GameSchema`].

mod envelope;
mod part;

pub(crate) use envelope::Envelope;
pub use envelope::bare_snapshot;
pub use part::Part;
pub(crate) use part::{StoredPart, TypeInfo, TypeSource};

pub use crate::migration::{Dropped, Migration, MigrationError, Steps, StoredRules};
use crate::reflect::ValueType;
use crate::setup::{Section, Setup};
use crate::state::{DecodeError, Layout, LayoutId, Layouts, Reader, Record, encode, hash_of};
use crate::world::engine_layout;
use crate::{Game, RULES_VERSION, Scripts, State, limits};

/// The layout of all that one version of a game stores: its setups, snapshots and orders.
///
/// ```
/// use phalanx_sim::{Game, schema::GameSchema};
///
/// let game = Game::builder("race", 3).resource::<u32>("laps").build()?;
/// let schema = GameSchema::decode(&game.schema().encode())?;
/// assert_eq!((schema.game(), schema.game_version()), ("race", 3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct GameSchema(pub(crate) Contents);

/// A schema's bytes. They are read by every later build, so this never changes.
#[derive(Clone, Debug, PartialEq, Eq, State)]
pub(crate) struct Contents {
    pub rules: u32,
    pub game: String,
    pub game_version: u32,
    pub setup: LayoutId,
    /// What a snapshot holds between its hash and its tables.
    pub engine: LayoutId,
    /// The tables in the order of a snapshot, and the orders in that of their numbers.
    pub parts: Vec<StoredPart>,
    pub layouts: Vec<Layout>,
}

impl GameSchema {
    fn of(game: &Game) -> Self {
        let layouts = &mut Layouts::default();
        let setup = Setup::layout(layouts);
        let engine = engine_layout(layouts);
        let parts = game.0.parts().map(|part| part.stored(layouts)).collect();
        Self(Contents {
            rules: RULES_VERSION,
            game: game.name().into(),
            game_version: game.version(),
            setup,
            engine,
            parts,
            layouts: std::mem::take(&mut layouts.layouts),
        })
    }

    /// The game's name.
    pub fn game(&self) -> &str {
        &self.0.game
    }

    /// The game's version.
    pub fn game_version(&self) -> u32 {
        self.0.game_version
    }

    /// The engine's [`RULES_VERSION`].
    pub fn rules_version(&self) -> u32 {
        self.0.rules
    }

    /// The type of a part, unless there is no such part, or its type is hand-written or contains itself.
    pub fn value_type(&self, part: Part, name: &str) -> Option<ValueType> {
        ValueType::of_layout(&self.0.layouts, self.part(part, name)?.layout)
    }

    /// The version of the game's [host](Game::host), if the game was made of scripts.
    pub fn host_version(&self) -> Option<u32> {
        Some(self.part(Part::Section, Scripts::TAG)?.version)
    }

    fn part(&self, part: Part, name: &str) -> Option<&StoredPart> {
        let mut parts = self.0.parts.iter();
        parts.find(|it| it.part == part && it.name == name)
    }

    /// Its bytes.
    pub fn encode(&self) -> Vec<u8> {
        encode(&self.0)
    }

    /// Reads what [`encode`](Self::encode) wrote, which may come from a stranger.
    ///
    /// # Errors
    /// If the bytes are no schema, or more than [`limits::SCHEMA_BYTES`].
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let reader = &mut Reader::new(bytes);
        let is_small = bytes.len() <= limits::SCHEMA_BYTES;
        reader.require(is_small, "a schema beyond its limit")?;
        let mut contents = Contents::read(reader)?;
        reader.finish()?;
        reader.require(contents.is_closed(), "a layout that the schema lacks")?;
        reader.require(contents.is_sound(), "an impossible layout or name")?;
        Ok(Self(contents))
    }

    /// The schema that a snapshot's bytes carry. A [bare](bare_snapshot) one has none.
    ///
    /// # Errors
    /// If it is damaged.
    pub fn of_snapshot(bytes: &[u8]) -> Result<Option<Self>, DecodeError> {
        let envelope = Envelope::open(bytes)?;
        envelope.map(|it| Self::decode(it.schema)).transpose()
    }
}

impl std::fmt::Debug for GameSchema {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let game = self.game();
        let version = self.game_version();
        write!(f, "GameSchema({game} {version}, rules {})", self.0.rules)
    }
}

/// Whether a name may be shown in a message.
pub(crate) fn is_printable(name: &str) -> bool {
    name.len() <= limits::SCHEMA_NAME_BYTES && !name.contains(char::is_control)
}

impl Contents {
    /// Whether every id names one of its layouts.
    fn is_closed(&mut self) -> bool {
        let roots = self.parts.iter().map(|part| part.layout);
        let mut highest = roots.fold(self.setup.max(self.engine), Ord::max);
        for layout in &mut self.layouts {
            layout.for_each_child(|child| highest = highest.max(*child));
        }
        (highest.0 as usize) < self.layouts.len()
    }

    fn is_sound(&self) -> bool {
        let is_sound_record = |record: &Record| {
            let names = record.fields.iter().map(|(name, _)| name.as_str());
            is_printable(&record.name) && names.clone().all(is_printable) && are_distinct(names)
        };
        let is_sound = |layout: &Layout| match layout {
            Layout::Unsigned(bits) | Layout::Signed(bits) => matches!(bits, 8 | 16 | 32 | 64),
            Layout::Record(record) => is_sound_record(record),
            Layout::Enum(name, variants) => {
                is_printable(name)
                    && (1..=256).contains(&variants.len())
                    && variants.iter().all(is_sound_record)
                    && are_distinct(variants.iter().map(|variant| &variant.name))
            }
            _ => true,
        };
        is_printable(&self.game)
            && self.layouts.iter().all(is_sound)
            && self.parts.iter().all(|part| is_printable(&part.name))
            && are_distinct(self.parts.iter().map(|part| (part.part, &part.name)))
    }
}

fn are_distinct<T: Ord>(mut items: impl Iterator<Item = T>) -> bool {
    let mut seen = std::collections::BTreeSet::new();
    items.all(|item| seen.insert(item))
}

impl Game {
    /// The layout of all that it stores.
    pub fn schema(&self) -> &GameSchema {
        self.0.schema.get_or_init(|| GameSchema::of(self))
    }

    /// Two builds may play together only if this is equal. It covers the [schema](Self::schema),
    /// with the versions and the list of orders, and the name, phase and order of the systems.
    ///
    /// It can't see what a system does, so a change to that still needs a new version.
    pub fn fingerprint(&self) -> u64 {
        let mut schema = self.schema().0.clone();
        // Renaming a Rust type changes no byte.
        for layout in &mut schema.layouts {
            if let Layout::Record(Record { name, .. }) | Layout::Enum(name, _) = layout {
                name.clear();
            }
        }
        let systems = self.0.systems.iter();
        let systems = systems.map(|system| (system.name.to_string(), system.phase as u8));
        hash_of(0, &(schema, Vec::from_iter(systems)))
    }
}
