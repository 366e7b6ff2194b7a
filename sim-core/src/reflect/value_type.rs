//! Types that are described at run time, and the walk over their values' bytes.

use std::sync::Arc;

use super::SmolStr;
use crate::state::{DeclaredField, DeclaredRecord, DecodeError, Layout, LayoutId, Layouts, Notes};
use crate::state::{Reader, Record, Visitor};
use crate::{Entity, Fx, State, Vec2};

/// The most types that one is unfolded into. A type that contains itself has no end of them.
const PARTS: u32 = 1024;
/// How deep they may nest. It keeps a walk from overflowing the stack.
const DEPTH: u32 = 32;

/// The type of a value, for code that has no Rust type for it. A value has the bytes that
/// [`encode`](crate::state::encode) gives the like Rust type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ValueType {
    /// A `bool`.
    Boolean,
    /// A whole number of 8, 16, 32 or 64 bits, from zero up.
    Unsigned(u8),
    /// A whole number of so many bits, with a sign.
    Signed(u8),
    /// An [`Fx`].
    Fixed,
    /// A `String`.
    Text,
    /// An [`Entity`].
    Entity,
    /// A [`Vec2`].
    Point,
    /// An `Option`.
    Optional(Box<Self>),
    /// A `Vec`.
    List(Box<Self>),
    /// A list of keys, each followed by its value.
    Map(Box<[Self; 2]>),
    /// A struct.
    Record(RecordType),
    /// An enum's name, and its variants.
    Enum(SmolStr, Vec<RecordType>),
}

/// A struct, or a variant of an enum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordType {
    /// Its name.
    pub name: SmolStr,
    /// Its fields, in the order of their bytes. An unnamed one is named by its position.
    pub fields: Vec<RecordField>,
}

/// A field of a [`RecordType`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordField {
    /// Its name.
    pub name: SmolStr,
    /// Its type.
    pub value_type: ValueType,
    /// The bytes that it has in a text or a save that leaves it out.
    pub default: Option<Vec<u8>>,
}

impl RecordType {
    /// What it wraps, if it is a newtype.
    pub fn wrapped(&self) -> Option<&ValueType> {
        match &self.fields[..] {
            [only] if only.name == "0" => Some(&only.value_type),
            _ => None,
        }
    }

    fn walk<V: Visitor>(&self, walk: &mut Walk<'_, '_, V>) -> Result<(), DecodeError> {
        if let Some(wrapped) = self.wrapped() {
            return walk.value(wrapped);
        }
        walk.visitor.record();
        for field in &self.fields {
            walk.visitor.field(&field.name);
            walk.value(&field.value_type)?;
        }
        walk.visitor.end();
        Ok(())
    }

    fn declare(&self, layouts: &mut Layouts) -> DeclaredRecord {
        let declare = |field: &RecordField| {
            let layout = field.value_type.layout(layouts);
            layouts.set_default(layout, field.default.clone());
            DeclaredField::plain(field.name.clone(), layout)
        };
        DeclaredRecord {
            name: self.name.clone(),
            renamed_from: &[],
            fields: self.fields.iter().map(declare).collect(),
        }
    }
}

impl ValueType {
    /// The description of a Rust type, unless that is hand-written or contains itself.
    pub fn of<T: State>() -> Option<Arc<Self>> {
        let layouts = &mut Layouts::default();
        let id = T::layout(layouts);
        Self::of_layout(&layouts.layouts, id).map(Arc::new)
    }

    pub(crate) fn of_layout(layouts: &[Layout], id: LayoutId) -> Option<Self> {
        let mut unfolding = Unfolding {
            layouts,
            parts_left: PARTS,
        };
        unfolding.value(id, 0)
    }

    /// Reads past one value.
    ///
    /// # Errors
    /// If the bytes are none.
    pub fn skip(&self, reader: &mut Reader<'_>) -> Result<(), DecodeError> {
        self.walk(reader, &mut Blind, &mut |entity| entity)
    }

    /// Reads one value and shows it to a visitor, with each entity passed through `map`.
    pub(crate) fn walk(
        &self,
        reader: &mut Reader<'_>,
        visitor: &mut impl Visitor,
        map: &mut dyn FnMut(Entity) -> Entity,
    ) -> Result<(), DecodeError> {
        let mut walk = Walk {
            reader,
            visitor,
            map,
        };
        walk.value(self)
    }

    /// Lists it among some layouts. No two fields share an entry, so each can have its own default.
    pub(crate) fn layout(&self, layouts: &mut Layouts) -> LayoutId {
        let mut declared = Vec::new();
        let layout = match self {
            Self::Boolean => Layout::Boolean,
            Self::Unsigned(bits) => Layout::Unsigned(*bits),
            Self::Signed(bits) => Layout::Signed(*bits),
            Self::Fixed => Layout::Fixed,
            Self::Text => Layout::Text,
            Self::Entity => Layout::Entity,
            Self::Optional(inner) => Layout::Optional(inner.layout(layouts)),
            Self::List(item) => Layout::List(item.layout(layouts)),
            Self::Map(pair) => Layout::Map(pair[0].layout(layouts), pair[1].layout(layouts)),
            Self::Point => return Self::Record(point_record()).layout(layouts),
            Self::Record(record) => {
                declared.push(record.declare(layouts));
                Layout::Record(declared[0].record())
            }
            Self::Enum(name, variants) => {
                declared.extend(variants.iter().map(|it| it.declare(layouts)));
                let variants = declared.iter().map(DeclaredRecord::record);
                Layout::Enum(name.to_string(), variants.collect())
            }
        };
        let notes = Notes {
            declared,
            ..Notes::default()
        };
        layouts.push(layout, notes)
    }
}

fn point_record() -> RecordType {
    let field = |name| RecordField {
        name: SmolStr::new_static(name),
        value_type: ValueType::Fixed,
        default: None,
    };
    RecordType {
        name: "Vec2".into(),
        fields: ["x", "y"].map(field).into(),
    }
}

/// Turns the graph of a schema's layouts into a tree.
struct Unfolding<'a> {
    layouts: &'a [Layout],
    parts_left: u32,
}

impl Unfolding<'_> {
    fn value(&mut self, id: LayoutId, depth: u32) -> Option<ValueType> {
        self.parts_left = self.parts_left.checked_sub(1).filter(|_| depth < DEPTH)?;
        let layouts = self.layouts;
        let mut inner = |id: &LayoutId| self.value(*id, depth + 1);
        Some(match &layouts[id.0 as usize] {
            Layout::Opaque(_) | Layout::Trailing(_) => return None,
            Layout::Unsigned(bits) => ValueType::Unsigned(*bits),
            Layout::Signed(bits) => ValueType::Signed(*bits),
            Layout::Boolean => ValueType::Boolean,
            Layout::Fixed => ValueType::Fixed,
            Layout::Text => ValueType::Text,
            Layout::Entity => ValueType::Entity,
            Layout::Optional(id) => ValueType::Optional(inner(id)?.into()),
            Layout::List(id) | Layout::Array(id, _) => ValueType::List(inner(id)?.into()),
            Layout::Map(key, value) => ValueType::Map([inner(key)?, inner(value)?].into()),
            Layout::Record(record) => match self.record(record, depth)? {
                record if record == point_record() => ValueType::Point,
                record => ValueType::Record(record),
            },
            Layout::Enum(name, variants) => {
                let variants = variants.iter().map(|it| self.record(it, depth));
                ValueType::Enum(SmolStr::new(name), variants.collect::<Option<_>>()?)
            }
        })
    }

    fn record(&mut self, record: &Record, depth: u32) -> Option<RecordType> {
        self.parts_left = self.parts_left.checked_sub(1)?;
        let fields = record.fields.iter().map(|(name, id)| {
            Some(RecordField {
                value_type: self.value(*id, depth + 1)?,
                name: SmolStr::new(name),
                default: None,
            })
        });
        Some(RecordType {
            fields: fields.collect::<Option<_>>()?,
            name: SmolStr::new(&record.name),
        })
    }
}

/// A visitor that looks at nothing.
struct Blind;

impl Visitor for Blind {
    fn unsigned(&mut self, _: u64, _: u32) {}
}

/// It shows a visitor just what the derived [`State::visit`] of the like Rust type would.
struct Walk<'a, 'b, V> {
    reader: &'a mut Reader<'b>,
    visitor: &'a mut V,
    map: &'a mut dyn FnMut(Entity) -> Entity,
}

impl<V: Visitor> Walk<'_, '_, V> {
    fn value(&mut self, value_type: &ValueType) -> Result<(), DecodeError> {
        let Self {
            reader, visitor, ..
        } = self;
        match value_type {
            ValueType::Boolean => visitor.boolean(bool::read(reader)?),
            &ValueType::Unsigned(bits) => {
                visitor.unsigned(reader.unsigned(bits.into())?, bits.into());
            }
            &ValueType::Signed(bits) => visitor.signed(reader.signed(bits.into())?, bits.into()),
            ValueType::Fixed => visitor.fixed(Fx::read(reader)?),
            ValueType::Text => visitor.text(&String::read(reader)?),
            ValueType::Entity => (self.map)(Entity::read(reader)?).visit(*visitor),
            ValueType::Point => Vec2::read(reader)?.visit(*visitor),
            ValueType::Optional(inner) => {
                let is_present = bool::read(reader)?;
                visitor.optional(is_present);
                if is_present {
                    self.value(inner)?;
                }
            }
            ValueType::List(item) => self.list(|walk| walk.value(item))?,
            ValueType::Map(pair) => self.list(|walk| walk.entry(pair))?,
            ValueType::Record(record) if record.fields.is_empty() => {
                let is_marker = bool::read(reader)?;
                reader.require(is_marker, "a false marker")?;
                visitor.boolean(true);
            }
            ValueType::Record(record) => record.walk(self)?,
            ValueType::Enum(_, variants) => {
                let index = u8::read(reader)?;
                let variant = variants.get(usize::from(index));
                let variant = variant.ok_or_else(|| reader.error("an unknown variant"))?;
                visitor.variant(index, &variant.name);
                if !variant.fields.is_empty() {
                    variant.walk(self)?;
                }
                self.visitor.end();
            }
        }
        Ok(())
    }

    fn list(
        &mut self,
        item: impl Fn(&mut Walk<'_, '_, V>) -> Result<(), DecodeError>,
    ) -> Result<(), DecodeError> {
        self.visitor.list(u32::read(&mut self.reader.clone())?);
        self.reader.list(|reader| {
            item(&mut Walk {
                reader,
                visitor: &mut *self.visitor,
                map: &mut *self.map,
            })
        })?;
        self.visitor.end();
        Ok(())
    }

    fn entry(&mut self, pair: &[ValueType; 2]) -> Result<(), DecodeError> {
        self.visitor.record();
        for (name, value_type) in ["key", "value"].into_iter().zip(pair) {
            self.visitor.field(name);
            self.value(value_type)?;
        }
        self.visitor.end();
        Ok(())
    }
}
