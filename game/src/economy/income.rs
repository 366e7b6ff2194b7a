//! Pays each player once a second.

use phalanx_sim::{Commands, Context, Phase, PlayerId, State, System};

use crate::{Accounts, Rules, Zone};

/// A unit that earns its owner so much each second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
pub struct Earner(pub u32);

pub(crate) fn system() -> System {
    System::new("income", Phase::Script, pay)
        .set_up(endow)
        .reads::<Earner>()
        .reads::<Zone>()
        .writes::<Accounts>()
}

fn credit(accounts: &mut Accounts, player: PlayerId, funds: u32, score: u32) {
    if let Some(account) = accounts.of_mut(player).filter(|account| !account.out) {
        account.funds = account.funds.saturating_add(funds.into());
        account.score = account.score.saturating_add(score.into());
    }
}

fn endow(context: &Context<'_>, _: &mut Commands<'_>) {
    let accounts = &mut context.resource_mut::<Accounts>();
    let funds = Rules::of(context).economy.funds;
    (0..context.setup().players).for_each(|player| credit(accounts, PlayerId(player), funds, 0));
}

fn pay(context: &Context<'_>, _: &mut Commands<'_>) {
    let setup = context.setup();
    let reached = context.tick().after(1);
    if !reached.0.is_multiple_of(setup.tick_rate.into()) {
        return;
    }
    let rules = Rules::of(context);
    let accounts = &mut context.resource_mut::<Accounts>();
    (0..setup.players)
        .for_each(|player| credit(accounts, PlayerId(player), rules.economy.income, 0));
    for (unit, earner) in context.read::<Earner>().iter() {
        if let Some(body) = context.body(unit).filter(|body| body.is_active()) {
            credit(accounts, body.player(), earner.0, 0);
        }
    }
    for (_, zone) in context.read::<Zone>().iter() {
        if let Some((site, team)) = rules.zones.get(usize::from(zone.number)).zip(zone.owner) {
            for &player in rules.players_of(team) {
                credit(accounts, player, site.income, site.score);
            }
        }
    }
}
