//! Declares components, resources, events, timers and the fields of a scenario.

use std::sync::Arc;

use mlua::{Function, Lua, Result, Table, Value};
use phalanx_sim::reflect::{RecordField, RecordType, ValueType};
use phalanx_sim::schema::Part;

use super::{Callback, Collector, Library, Rule};
use crate::fault::{refuse, unknown};
use crate::values::{self, Field, Name, Options, Text};

/// The field of a timer that holds the tick at which it rings.
pub(crate) const DUE: &str = "due";

/// Which thin clients get a component or an event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shown {
    All,
    Team,
    /// Those who see the event's point.
    Seen,
}

/// Something whose values the engine stores.
pub(crate) struct StatePart {
    pub part: Part,
    pub name: String,
    pub value_type: Arc<ValueType>,
    pub shown: Option<Shown>,
    pub renamed_from: Option<String>,
    pub migrate: Option<Callback>,
    /// A resource's bytes in a new world.
    pub initial: Vec<u8>,
    pub is_timer: bool,
    pub place: String,
}

pub(super) fn add(game: &Library<'_>) -> Result<()> {
    let tables = [
        ("component", Part::Component),
        ("resource", Part::Resource),
        ("event", Part::Event),
    ];
    for (function, part) in tables {
        game.add(
            function,
            move |lua, collector, (Name(name), fields, options): (_, Table, _)| {
                let record = collector.types.record(&name, &fields)?;
                let declared = table(lua, collector, part, record, options)?;
                collector.state.push(declared);
                Ok(())
            },
        )?;
    }
    for (function, part) in [
        ("scenario_field", Part::ScenarioField),
        ("kind_field", Part::KindField),
    ] {
        game.add(
            function,
            move |_, collector, (Name(name), declared, options): (_, Value, Option<Table>)| {
                collector.claim(function, &name)?;
                let value_type = collector.types.any(&name, &declared)?;
                let options = Options::new(options.as_ref(), &["renamed_from", "migrate"])?;
                let declared = collector.part(part, name, value_type, &options)?;
                collector.state.push(declared);
                Ok(())
            },
        )?;
    }
    game.add("timer", timer)
}

impl Collector {
    fn part(
        &mut self,
        part: Part,
        name: String,
        value_type: ValueType,
        options: &Options,
    ) -> Result<StatePart> {
        let what = format!("the migration of {name:?}");
        Ok(StatePart {
            migrate: options.get("migrate")?.map(|it| self.callback(&what, it)),
            renamed_from: options.get("renamed_from")?.map(|Name(it)| it),
            part,
            name,
            value_type: Arc::new(value_type),
            shown: None,
            initial: Vec::new(),
            is_timer: false,
            place: self.place.clone(),
        })
    }
}

fn table(
    lua: &Lua,
    collector: &mut Collector,
    part: Part,
    record: RecordType,
    options: Option<Table>,
) -> Result<StatePart> {
    let name = record.name.to_string();
    collector.claim("component, resource or event", &name)?;
    let keys: &[&str] = match part {
        Part::Component => &["shown", "renamed_from", "migrate"],
        Part::Resource => &["renamed_from", "migrate"],
        _ => &["shown"],
    };
    let options = Options::new(options.as_ref(), keys)?;
    let mut declared = collector.part(part, name, ValueType::Record(record), &options)?;
    let shown = options
        .get("shown")?
        .map(|Text(name)| shown(&declared, &name));
    declared.shown = shown.transpose()?;
    if part == Part::Resource {
        let empty = Value::Table(lua.create_table()?);
        declared.initial = values::encode(&declared.value_type, &empty, None)?;
    }
    Ok(declared)
}

fn shown(declared: &StatePart, name: &str) -> Result<Shown> {
    let has = |field, wanted: ValueType| {
        let field = Field::of(&declared.value_type, Some(field));
        field.is_ok_and(|it| *it.value_type == wanted)
    };
    match (declared.part, name) {
        (_, "all") => Ok(Shown::All),
        (Part::Component, "team") => Ok(Shown::Team),
        (Part::Component, _) => refuse(unknown("value of `shown`:", name, ["all", "team"])),
        (_, "team") if has("player", ValueType::Signed(64)) => Ok(Shown::Team),
        (_, "seen") if has("at", ValueType::Point) => Ok(Shown::Seen),
        _ => refuse(
            "an event is shown to \"all\", to the \"team\" of its integer `player`, or where its point `at` is \"seen\"",
        ),
    }
}

/// A timer is an entity with a component of the timer's name.
fn timer(
    lua: &Lua,
    collector: &mut Collector,
    (Name(name), fields, function): (Name, Table, Function),
) -> Result<()> {
    let mut record = collector.types.record(&name, &fields)?;
    if record.fields.iter().any(|field| field.name == DUE) {
        return refuse(format!("every timer has the field `{DUE}` already"));
    }
    let due = RecordField {
        name: DUE.into(),
        value_type: ValueType::Signed(64),
        default: None,
    };
    record.fields.insert(0, due);
    let mut declared = table(lua, collector, Part::Component, record, None)?;
    declared.is_timer = true;
    collector.state.push(declared);
    collector.claim("system or timer", &name)?;
    let callback = collector.callback(&format!("the timer {name:?}"), function);
    collector.add_rule(Rule::Timer(name, callback))
}
