//! Registers the state and the scenario fields that scripts have declared, and their migrations.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use mlua::Value;
use phalanx_sim::reflect::{Dynamic, Role, TableId, ValueType};
use phalanx_sim::schema::{Part, Steps};
use phalanx_sim::setup::{Scope, Setup};
use phalanx_sim::state::{Reader, decode};
use phalanx_sim::view::{ShownTo, Sight};
use phalanx_sim::{GameBuilder, PlayerId, State};

use crate::budget;
use crate::call::Program;
use crate::declarations::{Shown, StatePart};
use crate::limits::VALUE_BYTES;
use crate::state::{Binding, Bindings, Declared};
use crate::values::{self, Field, KIND_NAME};

pub(super) fn register(
    mut game: GameBuilder,
    bindings: &mut Bindings,
    program: &Arc<Program>,
    parts: Vec<StatePart>,
) -> Result<GameBuilder, String> {
    for part in parts {
        game = match part.part {
            Part::ScenarioField => field(game, bindings, Scope::Scenario, &part),
            Part::KindField => field(game, bindings, Scope::Kind, &part),
            _ => table(game, bindings, &part),
        };
        if let Some(former) = &part.renamed_from {
            game = game.renamed(part.part, former, &part.name);
        }
        game = game
            .checked()
            .map_err(|cause| format!("{}: {cause}", part.place))?;
        let program = program.clone();
        let version = game.version();
        game = game.migrate(move |steps| migrate(steps, version, &program, &part));
    }
    Ok(game)
}

/// Checks a value that comes from outside: a scenario's field, or a player's order.
pub(super) fn check_given(
    value_type: &ValueType,
    bytes: &[u8],
    setup: &Setup,
) -> Result<(), String> {
    if bytes.len() > VALUE_BYTES {
        return Err(format!(
            "it is larger than the limit of {VALUE_BYTES} bytes"
        ));
    }
    values::check_kinds(value_type, &mut Reader::new(bytes), setup)
        .map_err(|error| crate::fault::cause(&error))
}

fn field(
    game: GameBuilder,
    bindings: &mut Bindings,
    scope: Scope,
    part: &StatePart,
) -> GameBuilder {
    let value_type = part.value_type.clone();
    let known = &mut bindings.fields[usize::from(scope == Scope::Kind)];
    known.insert(part.name.clone(), value_type.clone());
    let check = move |bytes: &[u8], setup: &Setup| check_given(&value_type, bytes, setup);
    game.declare_dynamic_field(scope, &part.name, &part.value_type, check)
}

fn table(mut game: GameBuilder, bindings: &mut Bindings, part: &StatePart) -> GameBuilder {
    let StatePart {
        name, value_type, ..
    } = part;
    let (role, table) = match part.part {
        Part::Component => (Role::Component, game.declare_dynamic(name, value_type)),
        Part::Event => (Role::Event, game.declare_dynamic_event(name, value_type)),
        _ => {
            let initial =
                Dynamic::new(value_type, &part.initial).expect("it was encoded as this type");
            (Role::Resource, game.declare_dynamic_resource(name, initial))
        }
    };
    let binding = Binding {
        table,
        role,
        value_type: value_type.clone(),
        is_writable: true,
        is_timer: part.is_timer,
        storage: Arc::new(Declared(value_type.clone())),
    };
    bindings.tables.insert(name.clone(), binding);
    match (role, part.shown) {
        (_, None) => game,
        (Role::Event, Some(shown)) => show_event(game, table, shown),
        (_, Some(Shown::Team)) => game.show_by_id::<Dynamic>(table, ShownTo::Team),
        _ => game.show_by_id::<Dynamic>(table, ShownTo::All),
    }
}

fn show_event(game: GameBuilder, table: TableId, shown: Shown) -> GameBuilder {
    game.show_event_by_id(
        table,
        move |event: &Dynamic, sight: &Sight<'_>| match shown {
            Shown::All => true,
            Shown::Seen => {
                field_of(event, "at").is_some_and(|at| sight.is_in_view(at) && sight.sees(at))
            }
            Shown::Team => {
                let player = field_of::<i64>(event, "player").and_then(|it| it.try_into().ok());
                player.is_some_and(|player| sight.is_ally(PlayerId(player)))
            }
        },
    )
}

fn field_of<T: State>(value: &Dynamic, name: &str) -> Option<T> {
    let field = Field::of(value.value_type(), Some(name)).ok()?;
    decode(&value.bytes()[field.place_in(value.bytes())]).ok()
}

/// The path of a new field that has no value to start from, as an entity and a kind have none.
fn field_without_value(old: Option<&ValueType>, new: &ValueType) -> Option<String> {
    use ValueType::{List, Map, Optional, Record};

    let record = match (old, new) {
        (_, Record(record)) => record,
        (Some(List(old) | Optional(old)), List(new) | Optional(new)) => {
            return field_without_value(Some(old), new);
        }
        (Some(Map(old)), Map(new)) => return field_without_value(Some(&old[1]), &new[1]),
        (Some(old), Optional(new)) => return field_without_value(Some(old), new),
        _ => return None,
    };
    record.fields.iter().find_map(|field| {
        let was = old.and_then(|old| Field::of(old, Some(&field.name)).ok());
        let was = was.map(|it| it.value_type);
        match &field.value_type {
            _ if was.is_none() && field.default.is_some() => None,
            ValueType::Entity => was.is_none().then(|| field.name.to_string()),
            ValueType::Record(it) if it.name == KIND_NAME => {
                was.is_none().then(|| field.name.to_string())
            }
            inner => field_without_value(was, inner).map(|path| format!("{}.{path}", field.name)),
        }
    })
}

/// Has the script convert a part that an earlier version has stored. It gets each value as it was then.
fn migrate(steps: &mut Steps, version: u32, program: &Arc<Program>, part: &StatePart) {
    let stored_version = steps.stored_version();
    let mut names = [Some(&part.name), part.renamed_from.as_ref()]
        .into_iter()
        .flatten();
    let old_type = names.find_map(|name| steps.stored_schema().value_type(part.part, name));
    let Some(old_type) = old_type.filter(|_| part.part != Part::Event).map(Arc::new) else {
        return;
    };
    let Some(callback) = part.migrate.clone().filter(|_| stored_version < version) else {
        if let Some(field) = field_without_value(Some(&old_type), &part.value_type) {
            let cause = format!(
                "{}: the new field `{field}` needs a `?`, a default, or a `migrate` function and a higher version",
                part.place
            );
            steps.convert_bytes(part.part, &part.name, &part.value_type, move |_| {
                Err(cause.clone())
            });
        }
        return;
    };
    let new_type = part.value_type.clone();
    let program = program.clone();
    let work = AtomicU64::new(0);
    steps.convert_bytes(part.part, &part.name, &part.value_type, move |old| {
        let old = Dynamic::new(&old_type, old).map_err(|cause| cause.to_string())?;
        program.run_without_world(&callback, &work, |lua, function| {
            let old = values::decode(lua, &old_type, old.bytes(), None)?;
            let new = function.call::<Value>((old, stored_version))?;
            let bytes = values::encode(&new_type, &new, None)?;
            budget::charge(bytes.len() as u64).map(|()| bytes)
        })
    });
}
