//! Declares systems, orders, hooks, the verdict and bots.

use std::sync::Arc;

use mlua::{Function, Lua, Result, Table, Value};
use phalanx_sim::reflect::ValueType;
use phalanx_sim::{Phase, Touch};

use super::{Callback, Collector, Library};
use crate::fault::{refuse, unknown};
use crate::values::{self, Name, Options, Text, Whole};

const PHASES: [&str; 5] = ["early", "script", "collision", "late", "cleanup"];

/// Something that runs, or no longer does.
pub(crate) enum Rule {
    System {
        name: String,
        phase: Phase,
        every: u32,
        before: Option<String>,
        callback: Callback,
    },
    Timer(String, Callback),
    Order(String, Arc<ValueType>, Callback),
    Bot {
        name: String,
        every: u32,
        memory: Arc<ValueType>,
        blank_memory: Vec<u8>,
        callback: Callback,
    },
    Hook(Hook, Callback),
    WithoutSystem(String),
    WithoutOrder(String),
    WithoutFog,
}

/// When a plain callback is called.
#[derive(Clone)]
pub(crate) enum Hook {
    Start,
    Upgrade,
    Added(String),
    Removed(String),
    Altered,
    Contact(Touch),
    Forfeit,
    Sight,
    Verdict,
    IsOut,
}

pub(super) fn add(game: &Library<'_>) -> Result<()> {
    game.add("system", system)?;
    game.add("bot", bot)?;
    game.add(
        "order",
        |_, collector, (Name(name), fields, function): (_, Table, _)| {
            collector.claim("order", &name)?;
            let fields = ValueType::Record(collector.types.record(&name, &fields)?);
            let callback = collector.callback(&format!("the order {name:?}"), function);
            collector.add_rule(Rule::Order(name, Arc::new(fields), callback))
        },
    )?;
    game.add("without_system", |_, it, Text(name)| {
        it.add_rule(Rule::WithoutSystem(name))
    })?;
    game.add("without_order", |_, it, Text(name)| {
        it.add_rule(Rule::WithoutOrder(name))
    })?;
    game.add("without_fog", |_, it, ()| it.add_rule(Rule::WithoutFog))?;
    add_hooks(game)
}

fn add_hooks(game: &Library<'_>) -> Result<()> {
    let hooks = [
        ("on_start", Hook::Start),
        ("on_upgrade", Hook::Upgrade),
        ("on_altered", Hook::Altered),
        ("on_enter", Hook::Contact(Touch::Enter)),
        ("on_stay", Hook::Contact(Touch::Stay)),
        ("on_leave", Hook::Contact(Touch::Leave)),
        ("on_forfeit", Hook::Forfeit),
        ("sight", Hook::Sight),
        ("verdict", Hook::Verdict),
        ("is_out", Hook::IsOut),
    ];
    for (name, hook) in hooks {
        game.add(name, move |_, collector, function| {
            if matches!(hook, Hook::Sight | Hook::IsOut) {
                collector.claim("function", name)?;
            }
            let callback = collector.callback(name, function);
            collector.add_rule(Rule::Hook(hook.clone(), callback))
        })?;
    }
    for (name, hook) in [
        ("on_added", Hook::Added as fn(_) -> _),
        ("on_removed", Hook::Removed),
    ] {
        game.add(name, move |_, collector, (Name(component), function)| {
            let callback = collector.callback(&format!("{name} of {component:?}"), function);
            collector.add_rule(Rule::Hook(hook(component), callback))
        })?;
    }
    Ok(())
}

/// The arguments of a declaration whose options, between its name and its function, may be left out.
type WithOptions = (Name, Value, Option<Function>);

fn split(
    (Name(name), second, third): WithOptions,
    keys: &[&str],
) -> Result<(String, Options, Function)> {
    match (second, third) {
        (Value::Function(function), None) => Ok((name, Options::new(None, keys)?, function)),
        (Value::Table(options), Some(function)) => {
            Ok((name, Options::new(Some(&options), keys)?, function))
        }
        _ => refuse("expected a name, perhaps a table of options, and a function"),
    }
}

fn every(options: &Options) -> Result<u32> {
    match options
        .get("every")?
        .map_or(Ok(1), |Whole(it)| u32::try_from(it))
    {
        Ok(ticks @ 1..) => Ok(ticks),
        _ => refuse("`every` is a number of ticks, from 1 up"),
    }
}

fn system(_: &Lua, collector: &mut Collector, arguments: WithOptions) -> Result<()> {
    let (name, options, function) = split(arguments, &["phase", "every", "before"])?;
    collector.claim("system or timer", &name)?;
    let phase = match options.get("phase")? {
        None => Phase::Script,
        Some(Text(phase)) => match PHASES.iter().position(|it| *it == phase) {
            Some(index) => Phase::ALL[index],
            None => return refuse(unknown("phase", &phase, PHASES)),
        },
    };
    let rule = Rule::System {
        callback: collector.callback(&format!("the system {name:?}"), function),
        name,
        phase,
        every: every(&options)?,
        before: options.get("before")?.map(|Text(it)| it),
    };
    collector.add_rule(rule)
}

fn bot(lua: &Lua, collector: &mut Collector, arguments: WithOptions) -> Result<()> {
    let (name, options, function) = split(arguments, &["every", "memory"])?;
    collector.claim("bot", &name)?;
    let empty = lua.create_table()?;
    let fields = options.get("memory")?.unwrap_or_else(|| empty.clone());
    let memory = ValueType::Record(collector.types.record(&name, &fields)?);
    let rule = Rule::Bot {
        callback: collector.callback(&format!("the bot {name:?}"), function),
        name,
        every: every(&options)?,
        blank_memory: values::encode(&memory, &Value::Table(empty), None)?,
        memory: Arc::new(memory),
    };
    collector.add_rule(rule)
}
