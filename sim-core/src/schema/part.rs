//! The named things of a game whose values are stored.

use std::fmt;
use std::sync::Arc;

use crate::State;
use crate::game::{Registry, Role};
use crate::reflect::{Dynamic, ValueType};
use crate::setup::Scope;
use crate::state::{Layout, LayoutId, Layouts};

/// A sort of thing that a game registers under a name, and whose values have a layout.
// Schemas store it, so a new variant goes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, State)]
#[non_exhaustive]
pub enum Part {
    /// A component.
    Component,
    /// A resource.
    Resource,
    /// An event.
    Event,
    /// A field at the top of a scenario.
    ScenarioField,
    /// A field of a kind.
    KindField,
    /// An order.
    Order,
    /// A section of a setup.
    Section,
}

impl Part {
    /// Whether a snapshot lists it.
    pub(crate) fn is_table(self) -> bool {
        matches!(self, Self::Component | Self::Resource | Self::Event)
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Component => "component",
            Self::Resource => "resource",
            Self::Event => "event",
            Self::ScenarioField => "scenario field",
            Self::KindField => "kind field",
            Self::Order => "order",
            Self::Section => "section",
        })
    }
}

/// A part as a schema has it.
#[derive(Clone, Debug, PartialEq, Eq, State)]
pub(crate) struct StoredPart {
    pub part: Part,
    pub name: String,
    pub version: u32,
    pub layout: LayoutId,
}

/// What a schema and a migration need of a registered type.
#[derive(Clone)]
pub(crate) struct TypeInfo {
    pub version: u32,
    pub renamed_from: &'static [&'static str],
    pub source: TypeSource,
}

/// Where a type's layout comes from.
#[derive(Clone)]
pub(crate) enum TypeSource {
    Rust(fn(&mut Layouts) -> LayoutId),
    Described(Arc<ValueType>),
}

impl TypeSource {
    pub fn layout(&self, layouts: &mut Layouts) -> LayoutId {
        match self {
            Self::Rust(layout) => layout(layouts),
            Self::Described(value_type) => value_type.layout(layouts),
        }
    }

    pub fn value_type(&self) -> Option<&Arc<ValueType>> {
        match self {
            Self::Rust(_) => None,
            Self::Described(value_type) => Some(value_type),
        }
    }
}

impl TypeInfo {
    pub fn of<T: State>() -> Self {
        Self {
            version: T::VERSION,
            renamed_from: T::RENAMED_FROM,
            source: TypeSource::Rust(T::layout),
        }
    }

    pub fn described(value_type: &Arc<ValueType>) -> Self {
        Self {
            source: TypeSource::Described(value_type.clone()),
            ..Self::of::<Dynamic>()
        }
    }

    /// The names of its fields, if it is a struct.
    pub fn field_names(&self) -> Vec<String> {
        let layouts = &mut Layouts::default();
        let id = self.source.layout(layouts);
        match layouts.get(id) {
            Layout::Record(record) => record.fields.iter().map(|it| it.0.clone()).collect(),
            _ => Vec::new(),
        }
    }
}

/// A part as this build has registered it.
#[derive(Clone, Copy)]
pub(crate) struct PartType<'a> {
    pub part: Part,
    pub name: &'a str,
    pub info: &'a TypeInfo,
}

impl PartType<'_> {
    pub fn stored(&self, layouts: &mut Layouts) -> StoredPart {
        StoredPart {
            part: self.part,
            name: self.name.into(),
            version: self.info.version,
            layout: self.info.source.layout(layouts),
        }
    }
}

impl Registry {
    /// Every part. The tables come first, so a table's position is its id.
    pub fn parts(&self) -> impl Iterator<Item = PartType<'_>> {
        let tables = self.tables.iter().map(|table| {
            let part = match table.role {
                Role::Component => Part::Component,
                Role::Resource => Part::Resource,
                Role::Event => Part::Event,
            };
            (part, &*table.name, &table.info)
        });
        let fields = self.fields.iter().map(|field| match field.scope {
            Scope::Scenario => (Part::ScenarioField, &*field.name, &field.info),
            Scope::Kind => (Part::KindField, &*field.name, &field.info),
        });
        let orders = self
            .orders
            .iter()
            .map(|it| (Part::Order, &*it.name, &it.info));
        let sections = self.sections.iter();
        let sections = sections.map(|it| (Part::Section, it.tag, &it.info));
        let all = tables.chain(fields).chain(orders).chain(sections);
        all.map(|(part, name, info)| PartType { part, name, info })
    }
}
