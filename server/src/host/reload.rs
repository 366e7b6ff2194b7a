//! Gives a live match other scripts. It is suspended, and resumed as after an upgrade of the server.

use std::sync::mpsc;

use phalanx_protocol::MatchId;
use phalanx_replay::{Era, catch};
use phalanx_sim::{Game, Runtime, World};

use super::mailbox::Mail;
use super::{ANSWER_TIME, Host};
use crate::Match;

/// Why a match keeps its scripts.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ReloadError(String);

impl Host {
    /// Has a live match go on by the scripts of `game`. Its state is migrated to them, its replay gets
    /// an upgrade, and its clients join again by themselves.
    ///
    /// # Errors
    ///
    /// If the match does not run, its state does not fit the scripts, or they fail within a second on a
    /// copy of it. The match is then as it was.
    pub fn reload(&self, id: MatchId, game: &Game) -> Result<(), ReloadError> {
        let (reply, answer) = mpsc::channel();
        if let Some(entry) = self.registry().get(id) {
            entry.post(Mail::Reload(game.clone(), reply));
        } else {
            drop(reply);
        }
        let outcome = answer.recv_timeout(ANSWER_TIME);
        let outcome = outcome.unwrap_or_else(|_| Err("the match does not run just now".to_owned()));
        outcome.map_err(ReloadError)
    }
}

/// Whether a match could go on by the scripts of `game`.
pub(super) fn try_out(hosted: &Match, game: &Game) -> Result<(), String> {
    if hosted.end().is_some() {
        return Err("the match is over".to_owned());
    }
    let mut copy = catch(|| migrated(hosted.world(), game))??;
    catch(|| {
        let players = (0..copy.setup().players).map(phalanx_sim::PlayerId);
        let bots =
            players.flat_map(|player| game.bot_names().filter_map(move |it| game.bot(it, player)));
        let mut bots = Vec::from_iter(bots);
        for _ in 0..copy.setup().tick_rate {
            copy.step(&[]);
            copy.verdict();
            bots.iter_mut()
                .for_each(|bot| bot.think(&copy, &mut Vec::new()));
        }
        phalanx_sim::view::Viewer::new(&copy, None).changes(&copy, 0);
    })
}

fn migrated(world: &World, game: &Game) -> Result<World, String> {
    let era = Era::of(world).map_err(|error| error.to_string())?;
    let state = world.snapshot().encode();
    let migrated = era.migrate(game, &Runtime::default(), &state, world.hash());
    Ok(migrated.map_err(|error| error.to_string())?.world)
}
