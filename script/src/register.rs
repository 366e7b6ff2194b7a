//! Makes a game of what its scripts have declared.

mod hooks;
mod rules;
mod state;

use std::sync::{Arc, OnceLock};

use phalanx_game::fields::Teams;
use phalanx_sim::setup::Scope;
use phalanx_sim::{Bot, Game, GameBuilder, Scripts, World};

use crate::call::{self, Effects, Program};
use crate::declarations::{Declared, PagePart, Rule};
use crate::state::Bindings;
use crate::values::Whole;
use crate::{ScriptHost, limits};

/// The bot that every game has, so that one can be played before it has its own.
const IDLE_BOT: &str = "idle";

struct Idle;

impl Bot for Idle {
    fn think(&mut self, _: &World, _: &mut Vec<Vec<u8>>) {}
}

/// The parts of the game that some scripts make on a host.
pub(crate) fn game_of(host: &ScriptHost, scripts: &Scripts) -> Result<GameBuilder, String> {
    check_size(scripts)?;
    let program = Arc::new(Program {
        scripts: Arc::new(scripts.clone()),
        bindings: OnceLock::new(),
    });
    let declared = call::load(&program.scripts)?;
    let identity = &declared.identity;
    let (mut game, mut bindings) = if identity.extends {
        let (base, bindings) = host.base()?;
        (base.extended_as(&identity.name, identity.version), bindings)
    } else {
        let game = Game::builder(&identity.name, identity.version);
        (with_teams(game), Bindings::default())
    };
    let is_idle = |it: &Declared<Rule>| matches!(&it.0, Rule::Bot { name, .. } if name == IDLE_BOT);
    let lacks_idle_bot = !identity.extends && !declared.rules.iter().any(is_idle);
    game = state::register(game, &mut bindings, &program, declared.state).map_err(with_advice)?;
    for Declared(rule, place) in declared.rules {
        if let Rule::Order(name, fields, _) = &rule {
            bindings.orders.insert(name.clone(), fields.clone());
        }
        let registered = rules::register(game, &bindings, &program, rule);
        game = registered.map_err(|cause| with_advice(format!("{place}: {cause}")))?;
    }
    if lacks_idle_bot {
        game = game.bot(IDLE_BOT, |_| Box::new(Idle));
    }
    _ = program.bindings.set(bindings);
    Ok(declared
        .page
        .into_iter()
        .fold(game, |game, part| show(game, &program, part)))
}

/// A name that the scripts declare twice is refused sooner, so the other one is the host's.
fn with_advice(cause: String) -> String {
    match cause.strip_suffix("is registered twice") {
        Some(what) => format!(
            "{what}is the extended game's; choose another name, or take an order or a system out \
             with `game.without_order` or `game.without_system`"
        ),
        None => cause,
    }
}

/// The files may have come in a stranger's setup, and not from a folder.
fn check_size(scripts: &Scripts) -> Result<(), String> {
    let files = scripts.0.iter();
    let bytes: usize = files.map(|(path, bytes)| path.len() + bytes.len()).sum();
    let is_path =
        |path: &String| path.len() <= limits::TEXT_BYTES && !path.contains(char::is_control);
    if scripts.0.len() > limits::FILES
        || bytes > limits::FILE_BYTES
        || !scripts.0.keys().all(is_path)
    {
        return Err(format!(
            "a game has at most {} scripts and images, of {} MiB in all, with paths of {} bytes",
            limits::FILES,
            limits::FILE_BYTES >> 20,
            limits::TEXT_BYTES
        ));
    }
    Ok(())
}

/// A game that starts from nothing still has the scenario's `teams`.
fn with_teams(game: GameBuilder) -> GameBuilder {
    game.field::<Teams>(Scope::Scenario).teams(
        |setup| setup.fields.get::<Teams>().unwrap_or_default().0,
        |setup, teams| setup.fields.set(&Teams(teams)),
    )
}

fn show(game: GameBuilder, program: &Arc<Program>, part: PagePart) -> GameBuilder {
    match part {
        PagePart::Goal(goal) => game.goal(&goal),
        PagePart::Look(kind, look) => game.look(&kind, look),
        PagePart::Bar(bar) => game.bar(bar),
        PagePart::Button(button) => game.button(*button),
        PagePart::Counter(label, callback) => {
            let program = program.clone();
            game.counter(&label, move |context, player| {
                program.run(
                    &callback,
                    player.0,
                    context,
                    Effects::None,
                    |_, function| function.call(player.0).map(|Whole(count)| count),
                )
            })
        }
    }
}
