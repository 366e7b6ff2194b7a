//! Registers the callbacks that scripts have declared for things that happen, and for questions.

use std::sync::Arc;

use mlua::{IntoLuaMulti, Lua, Result, Table};
use phalanx_sim::reflect::Role;
use phalanx_sim::{
    Commands, Context, Entity, Fx, GameBuilder, Phase, PlayerId, System, Unit, Verdict,
};

use crate::call::{Effects, Program};
use crate::declarations::{Callback, Hook};
use crate::fault::{cause, refuse};
use crate::state::Bindings;
use crate::values::{self, Id, Name, Number, Options, Whole, contents, name_of_kind};
use crate::world::describe_unit;

/// The name by which a hook watches units come and go.
const UNIT: &str = "unit";

/// One callback of a game.
#[derive(Clone)]
struct Caller {
    program: Arc<Program>,
    callback: Callback,
}

impl Caller {
    #[inline]
    fn tell<A: IntoLuaMulti>(
        &self,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
        arguments: impl FnOnce(&Lua) -> Result<A>,
    ) {
        self.program
            .run_with(&self.callback, context, commands, |lua, function| {
                function.call(arguments(lua)?)
            })
    }

    fn ask<T>(
        &self,
        subject: u16,
        context: &Context<'_>,
        invoke: impl FnOnce(&mlua::Function) -> Result<T>,
    ) -> T {
        self.program.run(
            &self.callback,
            subject,
            context,
            Effects::None,
            |_, function| invoke(function),
        )
    }
}

pub(super) fn register(
    game: GameBuilder,
    bindings: &Bindings,
    program: Arc<Program>,
    hook: Hook,
    callback: Callback,
) -> std::result::Result<GameBuilder, String> {
    let number = callback.number;
    let caller = Caller { program, callback };
    Ok(match hook {
        Hook::Start => {
            let name = format!("on_start {number}");
            let start = System::new(&name, Phase::Script, |_, _| {});
            game.system(
                start.set_up(move |context, commands| caller.tell(context, commands, |_| Ok(()))),
            )
        }
        Hook::Upgrade => on_upgrade(game, caller),
        Hook::Added(name) => on_added(game, bindings, &name, caller).map_err(|it| cause(&it))?,
        Hook::Removed(name) => {
            on_removed(game, bindings, &name, caller).map_err(|it| cause(&it))?
        }
        Hook::Altered => game.on_altered(move |context, commands, unit, [was, _]| {
            caller.tell(context, commands, |lua| {
                Ok((Id(unit), describe_unit(lua, context, was)?))
            });
        }),
        Hook::Contact(touch) => game.on_contact(move |context, commands, contact| {
            if contact.touch == touch {
                let pair = (Id::number(contact.entity), contact.other.map(Id::number));
                caller.tell(context, commands, |_| Ok(pair));
            }
        }),
        Hook::Forfeit => game.on_forfeit(move |context, commands, player| {
            caller.tell(context, commands, |_| Ok(player.0));
        }),
        Hook::Sight => game.sight(move |context, kind| {
            let name = name_of_kind(context.setup(), kind);
            let range = caller.ask(kind.0, context, |it| it.call::<Option<Number>>(name));
            range.map_or(Fx::ZERO, |Number(range)| range)
        }),
        Hook::Verdict => game.verdict_first(move |context| {
            caller.ask(0, context, |function| {
                let given = function.call::<Option<Table>>(())?;
                given
                    .map(|table| verdict(&table, context.setup().players))
                    .transpose()
            })
        }),
        Hook::IsOut => game
            .is_out(move |context, player| caller.ask(player.0, context, |it| it.call(player.0))),
    })
}

fn on_upgrade(game: GameBuilder, caller: Caller) -> GameBuilder {
    let version = game.version();
    game.migrate(move |steps| {
        let stored = steps.stored_version();
        let caller = caller.clone();
        if stored < version {
            steps.update_world(move |context, commands| {
                caller.tell(context, commands, |_| Ok(stored))
            });
        }
    })
}

fn on_added(
    game: GameBuilder,
    bindings: &Bindings,
    name: &str,
    caller: Caller,
) -> Result<GameBuilder> {
    let hook = move |context: &Context<'_>, commands: &mut Commands<'_>, entity: Entity| {
        caller.tell(context, commands, |_| Ok(Id(entity)));
    };
    Ok(match name {
        UNIT => game.on_added::<Unit>(move |context, commands, entity| {
            let is_obstacle =
                |tag: phalanx_sim::Tag| name_of_kind(context.setup(), tag.kind).is_none();
            if !context.tag(entity).is_some_and(is_obstacle) {
                hook(context, commands, entity);
            }
        }),
        _ => game.on_added_by_id(bindings.find(Role::Component, name)?.table, hook),
    })
}

fn on_removed(
    game: GameBuilder,
    bindings: &Bindings,
    name: &str,
    caller: Caller,
) -> Result<GameBuilder> {
    if name == UNIT {
        return Ok(
            game.on_removed(move |context, commands, entity, was: &Unit| {
                caller.tell(context, commands, |lua| {
                    Ok((Id(entity), describe_unit(lua, context, was)?))
                });
            }),
        );
    }
    let binding = bindings.find(Role::Component, name)?;
    let value_type = binding.value_type.clone();
    let hook =
        move |context: &Context<'_>, commands: &mut Commands<'_>, entity: Entity, bytes: &[u8]| {
            caller.tell(context, commands, |lua| {
                Ok((
                    Id(entity),
                    values::decode(lua, &value_type, bytes, Some(context.setup()))?,
                ))
            });
        };
    Ok(binding
        .storage
        .clone()
        .on_removed(game, binding.table, Box::new(hook)))
}

fn verdict(table: &Table, players: u16) -> Result<Verdict> {
    let options = Options::new(Some(table), &["winners", "reason", "scores"])?;
    let mut winners = Vec::new();
    for winner in contents(&options.require("winners")?).sequence_values() {
        let Whole(winner) = winner?;
        match u16::try_from(winner) {
            Ok(winner) if winner < players => winners.push(PlayerId(winner)),
            _ => return refuse(format!("the winner {winner} is no player")),
        }
    }
    let Name(reason) = options.require("reason")?;
    let verdict = Verdict::new(winners, &reason);
    let Some(scores) = options.get::<Table>("scores")?.as_ref().map(contents) else {
        return Ok(verdict);
    };
    let score_of = |player: u16| {
        let score = scores.raw_get::<Option<Whole>>(player)?;
        Ok(score.map_or(0, |Whole(it)| it.max(0) as u64))
    };
    Ok(verdict.with_scores((0..players).map(score_of).collect::<Result<Vec<_>>>()?))
}
