//! A patch to the standard game that changes its state, its outcome and the numbers of its orders.

use phalanx_game::orders::Move;
use phalanx_game::{Accounts, Health};
use phalanx_sim::{Commands, Context, Game, GameBuilder, Phase, State, System};

/// The seconds that a unit has served since the patch.
#[derive(Clone, Copy, Debug, State)]
pub struct Veteran(pub u32);

/// Version 2 of the standard game, with the rules modules of version 1.
pub fn patched_game() -> Game {
    let game = patch(phalanx_game::builder("phalanx", 2)).build().unwrap();
    let standard = phalanx_game::standard();
    standard.modules().fold(game, Game::with_module)
}

/// Makes every unit earn funds, and moves the first order to the end of the list.
pub fn patch(game: GameBuilder) -> GameBuilder {
    let pensions = System::new("pensions", Phase::Script, pay_pensions)
        .reads::<Health>()
        .writes::<Veteran>()
        .writes::<Accounts>();
    game.component::<Veteran>("veteran")
        .system(pensions)
        .without_order::<Move>()
        .order::<Move>()
}

fn pay_pensions(context: &Context<'_>, commands: &mut Commands<'_>) {
    let tick_rate = context.setup().tick_rate.into();
    if !context.tick().0.is_multiple_of(tick_rate) {
        return;
    }
    let mut veterans = context.write::<Veteran>();
    let mut accounts = context.resource_mut::<Accounts>();
    for (unit, _) in context.read::<Health>().iter() {
        match veterans.get_mut(unit) {
            Some(veteran) => veteran.0 += 1,
            None => commands.add(unit, (Veteran(1),)),
        }
        let owner = context.body(unit).map(|body| body.player());
        if let Some(account) = owner.and_then(|player| accounts.of_mut(player)) {
            account.funds = account.funds.saturating_add(5);
        }
    }
}
