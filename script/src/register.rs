//! Makes a game of what its scripts have declared.

mod hooks;
mod rules;
mod state;

use std::sync::{Arc, OnceLock};

use phalanx_game::fields::Teams;
use phalanx_sim::setup::Scope;
use phalanx_sim::{Game, GameBuilder, Scripts};

use crate::call::{self, Effects, Program};
use crate::declarations::{Declared, PagePart};
use crate::state::Bindings;
use crate::values::Whole;
use crate::{ScriptHost, limits};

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
    game = state::register(game, &mut bindings, &program, declared.state)?;
    for Declared(rule, place) in declared.rules {
        let registered = rules::register(game, &bindings, &program, rule);
        game = registered.map_err(|cause| format!("{place}: {cause}"))?;
    }
    _ = program.bindings.set(bindings);
    Ok(declared
        .page
        .into_iter()
        .fold(game, |game, part| show(game, &program, part)))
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
                let subject = [player.0.into(), 0];
                program.run(callback, subject, context, Effects::None, |_, function| {
                    function.call(player.0).map(|Whole(count)| count)
                })
            })
        }
    }
}
