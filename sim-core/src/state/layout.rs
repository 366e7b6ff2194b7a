//! How each type's bytes are laid out, by the names of its fields and variants.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::marker::PhantomData;

use super::{DecodeError, Reader, encode};
use crate::State;
use crate::reflect::SmolStr;

/// Names one type's layout among some [`Layouts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, State)]
pub struct LayoutId(pub(crate) u32);

/// The form of one type's bytes. Schemas store it, so a new variant goes last.
#[derive(Clone, Debug, PartialEq, Eq, State)]
pub(crate) enum Layout {
    /// A hand-written type of this version, which only its own code can read.
    Opaque(u32),
    /// A number of so many bits.
    Unsigned(u8),
    Signed(u8),
    Boolean,
    Fixed,
    Text,
    Entity,
    Optional(LayoutId),
    List(LayoutId),
    Array(LayoutId, u32),
    Map(LayoutId, LayoutId),
    /// A value that is there only if bytes are left.
    Trailing(LayoutId),
    /// A struct or a tuple. One without fields takes the byte 1.
    Record(Record),
    /// An enum's name, and its variants.
    Enum(String, Vec<Record>),
}

/// A struct, a tuple or a variant. An unnamed field is named by its position.
#[derive(Clone, Debug, PartialEq, Eq, State)]
pub(crate) struct Record {
    pub name: String,
    pub fields: Vec<(String, LayoutId)>,
}

impl Record {
    /// Whether its fields have positions for names.
    pub fn is_tuple(&self) -> bool {
        self.fields.first().is_some_and(|(name, _)| name == "0")
    }

    /// What it wraps, if it is a newtype.
    pub fn wrapped(&self) -> Option<LayoutId> {
        (self.is_tuple() && self.fields.len() == 1).then(|| self.fields[0].1)
    }
}

impl Layout {
    /// Calls `each` with every layout that it refers to.
    pub fn for_each_child(&mut self, mut each: impl FnMut(&mut LayoutId)) {
        match self {
            Self::Optional(item)
            | Self::List(item)
            | Self::Array(item, _)
            | Self::Trailing(item) => each(item),
            Self::Map(key, value) => [key, value].into_iter().for_each(each),
            Self::Record(record) => record.fields.iter_mut().for_each(|(_, id)| each(id)),
            Self::Enum(_, variants) => {
                let fields = variants.iter_mut().flat_map(|variant| &mut variant.fields);
                fields.for_each(|(_, id)| each(id));
            }
            _ => {}
        }
    }

    /// The type in a few words, for a message.
    pub fn describe(&self) -> String {
        match self {
            Self::Opaque(version) => format!("a hand-written type of version {version}"),
            Self::Unsigned(bits) => format!("a u{bits}"),
            Self::Signed(bits) => format!("an i{bits}"),
            Self::Boolean => "a bool".into(),
            Self::Fixed => "an Fx".into(),
            Self::Text => "a String".into(),
            Self::Entity => "an Entity".into(),
            Self::Optional(_) | Self::Trailing(_) => "an Option".into(),
            Self::List(_) => "a list".into(),
            Self::Array(_, length) => format!("an array of {length}"),
            Self::Map(..) => "a map".into(),
            Self::Record(record) if record.name.is_empty() => "a tuple".into(),
            Self::Record(record) if record.is_tuple() => format!("the tuple {}", record.name),
            Self::Record(record) => format!("the struct {}", record.name),
            Self::Enum(name, _) => format!("the enum {name}"),
        }
    }
}

/// Gives the bytes of a default value.
type MakeDefault = fn() -> Vec<u8>;
type Sort = fn(&[u8]) -> Option<Vec<u8>>;
type Skip = fn(&mut Reader<'_>) -> Result<(), DecodeError>;

/// What this build knows of a type beyond its layout. No schema stores it.
#[derive(Debug, Default)]
pub(crate) struct Notes {
    pub default: Option<MakeDefault>,
    /// The default of a type that is described at run time.
    pub default_bytes: Option<Vec<u8>>,
    /// Reads past one value of an opaque type.
    pub skip: Option<Skip>,
    /// Puts the entries of an encoded map in the order of their keys, unless two keys are equal.
    pub sort: Option<Sort>,
    /// A struct's declaration, or each variant's.
    pub declared: Vec<DeclaredRecord>,
}

/// The layouts of some types, each listed once, so that a type can contain itself.
/// See [`State::layout`].
#[derive(Debug, Default)]
pub struct Layouts {
    pub(crate) layouts: Vec<Layout>,
    notes: Vec<Notes>,
    ids: BTreeMap<TypeId, LayoutId>,
}

impl Layouts {
    pub(crate) fn get(&self, id: LayoutId) -> &Layout {
        &self.layouts[id.0 as usize]
    }

    pub(crate) fn notes(&self, id: LayoutId) -> &Notes {
        &self.notes[id.0 as usize]
    }

    /// The layout of `T`, which `describe` gives if it is not yet listed.
    pub(crate) fn define<T: 'static>(
        &mut self,
        describe: fn(&mut Self) -> (Layout, Notes),
    ) -> LayoutId {
        self.define_by_id(TypeId::of::<T>(), &describe)
    }

    fn define_by_id(
        &mut self,
        rust_type: TypeId,
        describe: &dyn Fn(&mut Self) -> (Layout, Notes),
    ) -> LayoutId {
        if let Some(&id) = self.ids.get(&rust_type) {
            return id;
        }
        // The id is given out first, since the type's own fields may ask for it.
        let index = self.layouts.len();
        let id = LayoutId(index as u32);
        self.ids.insert(rust_type, id);
        self.layouts.push(Layout::Boolean);
        self.notes.push(Notes::default());
        (self.layouts[index], self.notes[index]) = describe(self);
        id
    }

    /// Lists a layout that belongs to no Rust type.
    pub(crate) fn push(&mut self, layout: Layout, notes: Notes) -> LayoutId {
        self.layouts.push(layout);
        self.notes.push(notes);
        LayoutId(self.layouts.len() as u32 - 1)
    }

    pub(crate) fn set_default(&mut self, id: LayoutId, bytes: Option<Vec<u8>>) {
        self.notes[id.0 as usize].default_bytes = bytes;
    }

    pub(crate) fn opaque<T: State>(&mut self) -> LayoutId {
        self.define::<T>(|_| {
            let notes = Notes {
                skip: Some(|reader| T::read(reader).map(drop)),
                ..Notes::default()
            };
            (Layout::Opaque(T::VERSION), notes)
        })
    }

    /// Adds the layouts of a schema. Returns what gives the new id for each of its own.
    pub(crate) fn import(&mut self, stored: &[Layout]) -> impl Fn(LayoutId) -> LayoutId + use<> {
        let offset = self.layouts.len() as u32;
        let moved = move |id: LayoutId| LayoutId(id.0 + offset);
        for mut layout in stored.iter().cloned() {
            layout.for_each_child(|child| *child = moved(*child));
            self.push(layout, Notes::default());
        }
        moved
    }

    /// For the derive: the layout of a struct.
    #[doc(hidden)]
    pub fn of_struct<T: 'static>(
        &mut self,
        default: Option<MakeDefault>,
        declare: fn(&mut Self) -> DeclaredRecord,
    ) -> LayoutId {
        self.define_by_id(TypeId::of::<T>(), &|layouts| {
            let declared = declare(layouts);
            let layout = Layout::Record(declared.record());
            (layout, Notes::of_declared(default, vec![declared]))
        })
    }

    /// For the derive: the layout of an enum.
    #[doc(hidden)]
    pub fn of_enum<T: 'static>(
        &mut self,
        name: &str,
        default: Option<MakeDefault>,
        declare: fn(&mut Self) -> Vec<DeclaredRecord>,
    ) -> LayoutId {
        self.define_by_id(TypeId::of::<T>(), &|layouts| {
            let declared = declare(layouts);
            let variants = declared.iter().map(DeclaredRecord::record).collect();
            let layout = Layout::Enum(name.into(), variants);
            (layout, Notes::of_declared(default, declared))
        })
    }
}

impl Notes {
    fn of_declared(default: Option<MakeDefault>, declared: Vec<DeclaredRecord>) -> Self {
        Self {
            default,
            declared,
            ..Self::default()
        }
    }
}

/// For the derive: a struct or a variant, with its attributes.
#[doc(hidden)]
#[derive(Debug)]
pub struct DeclaredRecord {
    pub name: SmolStr,
    pub renamed_from: &'static [&'static str],
    pub fields: Vec<DeclaredField>,
}

/// For the derive: a field, with its attributes.
#[doc(hidden)]
#[derive(Debug)]
pub struct DeclaredField {
    pub name: SmolStr,
    pub renamed_from: &'static [&'static str],
    pub default: Option<MakeDefault>,
    pub layout: LayoutId,
}

impl DeclaredRecord {
    pub(crate) fn record(&self) -> Record {
        let fields = self.fields.iter();
        Record {
            name: self.name.to_string(),
            fields: fields.map(|it| (it.name.to_string(), it.layout)).collect(),
        }
    }
}

impl DeclaredField {
    /// A field without attributes.
    pub(crate) fn plain(name: SmolStr, layout: LayoutId) -> Self {
        Self {
            name,
            renamed_from: &[],
            default: None,
            layout,
        }
    }
}

/// For the derive: `DefaultOf::<T>::MAKE` is `T`'s `Default`, if it has one. The inherent constant
/// is found where its bounds hold, and the trait's elsewhere.
#[doc(hidden)]
#[derive(Debug)]
pub struct DefaultOf<T>(PhantomData<T>);

impl<T: State + Default> DefaultOf<T> {
    pub const MAKE: Option<MakeDefault> = Some(|| encode(&T::default()));
}

/// For the derive: see [`DefaultOf`].
#[doc(hidden)]
pub trait NoDefault {
    const MAKE: Option<MakeDefault> = None;
}

impl<T> NoDefault for DefaultOf<T> {}
