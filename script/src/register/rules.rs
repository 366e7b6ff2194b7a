//! Registers the systems, timers, orders and bots that scripts have declared.

use std::cell::RefCell;
use std::sync::Arc;

use mlua::Value;
use phalanx_sim::reflect::{Role, ValueType};
use phalanx_sim::state::Reader;
use phalanx_sim::{
    Bot, Commands, Context, GameBuilder, Issued, OrderError, Phase, PlayerId, State, System, World,
};

use super::hooks;
use super::state::check_given;
use crate::call::{Effects, Program};
use crate::declarations::{Callback, Rule};
use crate::fault::refuse;
use crate::limits::TEXT_BYTES;
use crate::state::Bindings;
use crate::values::{self, Id, Text};

pub(super) fn register(
    game: GameBuilder,
    bindings: &Bindings,
    program: &Arc<Program>,
    rule: Rule,
) -> Result<GameBuilder, String> {
    let program = program.clone();
    let game = match rule {
        Rule::System {
            name,
            phase,
            every,
            before,
            callback,
        } => {
            let run = move |context: &Context<'_>, commands: &mut Commands<'_>| {
                if context.tick().0.is_multiple_of(every) {
                    program.run_with(&callback, context, commands, |_, it| it.call(()))
                }
            };
            let system = System::new(&name, phase, run).exclusive();
            match before {
                Some(other) => game.system_before(&other, system),
                None => game.system(system),
            }
        }
        Rule::Timer(name, callback) => game.system(timer(program, name, callback)),
        Rule::Order(name, fields, callback) => order(game, program, &name, fields, callback),
        Rule::Bot {
            name,
            every,
            memory,
            blank_memory,
            callback,
        } => game.bot(&name, move |player| {
            Box::new(ScriptBot {
                program: program.clone(),
                callback: callback.clone(),
                player,
                every,
                memory_type: memory.clone(),
                memory: blank_memory.clone(),
            })
        }),
        Rule::Hook(hook, callback) => hooks::register(game, bindings, program, hook, callback)?,
        Rule::WithoutSystem(name) => game.without_system(&name),
        Rule::WithoutOrder(name) => game.without_order_named(&name),
        Rule::WithoutFog => game.without_fog(),
    };
    game.checked().map_err(|error| error.to_string())
}

/// The system that rings the timers of one name, in the order of their entities.
fn timer(program: Arc<Program>, name: String, callback: Callback) -> System {
    let system_name = name.clone();
    let ring = move |context: &Context<'_>, commands: &mut Commands<'_>| {
        let bindings = program.bindings.get().expect("the game has been built");
        let binding = bindings
            .find(Role::Component, &name)
            .expect("a timer has its component");
        let now = i64::from(context.tick().0);
        let mut ringing = Vec::new();
        binding
            .storage
            .each(context, binding.table, &mut |timer, bytes| {
                // The tick at which it is due comes first.
                if i64::read(&mut Reader::new(bytes)).is_ok_and(|due| due <= now) {
                    ringing.push((timer, bytes.to_vec()));
                }
            });
        for (timer, bytes) in ringing {
            commands.despawn(timer);
            program.run_with(&callback, context, commands, |lua, function| {
                function.call::<()>(values::decode(
                    lua,
                    &binding.value_type,
                    &bytes,
                    Some(context.setup()),
                )?)
            });
        }
    };
    System::new(&system_name, Phase::Script, ring).exclusive()
}

fn order(
    game: GameBuilder,
    program: Arc<Program>,
    name: &str,
    fields: Arc<ValueType>,
    callback: Callback,
) -> GameBuilder {
    let [to_check, to_decode] = [fields.clone(), fields.clone()];
    let apply = move |bytes: &[u8],
                      issued: Issued<'_>,
                      context: &Context<'_>,
                      commands: &mut Commands<'_>| {
        let refusal = program.run_with(&callback, context, commands, |lua, function| {
            let order = values::decode(lua, &to_decode, bytes, Some(context.setup()))?;
            let units = lua.create_sequence_from(issued.units.iter().copied().map(Id::number))?;
            match function.call((order, issued.player.0, units))? {
                Value::Nil => Ok(None),
                reason @ Value::String(_) => Text::of(&reason).map(|Text(it)| Some(it)),
                _ => refuse("an order's function returns nothing, or the reason for refusing it"),
            }
        });
        refusal.map_or(Ok(()), |mut reason| {
            reason.truncate(reason.floor_char_boundary(TEXT_BYTES));
            Err(OrderError::Refused(reason.into()))
        })
    };
    let check = move |bytes: &[u8], setup: &_| check_given(&to_check, bytes, setup);
    game.declare_dynamic_order(name, &fields, check, apply)
}

struct ScriptBot {
    program: Arc<Program>,
    callback: Callback,
    player: PlayerId,
    every: u32,
    memory_type: Arc<ValueType>,
    memory: Vec<u8>,
}

impl Bot for ScriptBot {
    fn think(&mut self, world: &World, orders: &mut Vec<Vec<u8>>) {
        if !world.tick().0.is_multiple_of(self.every) {
            return;
        }
        let given = RefCell::default();
        let effects = Effects::Orders(self.player, &given);
        let setup = Some(&**world.setup());
        self.memory = self.program.run(
            &self.callback,
            self.player.0,
            &world.view(),
            effects,
            |lua, function| {
                let memory = values::decode(lua, &self.memory_type, &self.memory, setup)?;
                function.call::<()>((self.player.0, &memory))?;
                values::encode(&self.memory_type, &memory, setup)
            },
        );
        orders.extend(given.into_inner());
    }
}
