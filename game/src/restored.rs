//! What the state in a stranger's snapshot must keep to.
//!
//! Only what bounds work and memory is checked, and the verdict, which is passed on. All else may
//! have any value: a game that builds on this one can write it, so the systems take it as it comes.

use phalanx_sim::{Context, Verdict};

use crate::limits::{RESTORED_LIST, ZONES};
use crate::{Accounts, Agenda, Contest, Factory, Zone};

pub(crate) fn check(context: &Context<'_>) -> Result<(), &'static str> {
    let agendas = context.read::<Agenda>();
    let factories = context.read::<Factory>();
    let contest = context.resource::<Contest>();
    let players = context.setup().players;
    let is_short = |agenda: &Agenda| agenda.later.len() <= RESTORED_LIST;
    let has_room = |factory: &Factory| {
        factory.queue.len() <= RESTORED_LIST && factory.rally.len() <= RESTORED_LIST
    };
    let names_players = |verdict: &Verdict| {
        verdict.winners.is_sorted_by(|a, b| a < b)
            && verdict.winners.iter().all(|winner| winner.0 < players)
            && verdict.scores.len() <= usize::from(players)
    };
    let require = |name, holds| if holds { Ok(()) } else { Err(name) };
    require("agendas", agendas.iter().all(|(_, it)| is_short(it)))?;
    require("factories", factories.iter().all(|(_, it)| has_room(it)))?;
    require("zones", context.read::<Zone>().len() <= ZONES)?;
    require("accounts", context.resource::<Accounts>().is_sound())?;
    let Contest { holding, verdict } = &*contest;
    require("holders of zones", holding.len() <= usize::from(players))?;
    require("winners or scores", verdict.iter().all(names_players))
}
