//! What the standard game offers to the scripts that extend it.

use phalanx_game::events::{
    Abandoned, Built, Burst, Captured, Died, Eliminated, Fired, Hit, Resigned,
};
use phalanx_game::{Account, Accounts, Agenda, Construction, Factory, Health, Stance, Zone};
use phalanx_sim::{Game, GameBuilder};

use crate::Permission::{Read, Write};
use crate::ScriptHost;

/// The [standard game](phalanx_game::standard), as a host of games in Lua.
pub fn standard() -> Game {
    let rules = phalanx_game::standard();
    let name = rules.name().to_owned();
    let version = rules.version();
    let parts = move || phalanx_game::builder(&name, version);
    let host = standard_host(parts).build();
    let host = host.expect("the standard game has what it offers");
    rules.modules().fold(host, Game::with_module)
}

/// A host with the standard game's offers, for a Rust game that is made of [its parts](phalanx_game::builder).
pub fn standard_host(parts: impl Fn() -> GameBuilder + Send + Sync + 'static) -> ScriptHost {
    let host = ScriptHost::new(parts)
        .offer::<Health>("health", Write)
        .offer::<Stance>("combat_stance", Write)
        .offer::<Agenda>("agenda", Read)
        .offer::<Construction>("construction", Read)
        .offer::<Factory>("factory", Read)
        .offer::<Zone>("zone", Read)
        .offer::<Hit>("hit", Write)
        .offer::<Burst>("burst", Write)
        .offer::<Fired>("fired", Read)
        .offer::<Died>("died", Read)
        .offer::<Built>("built", Read)
        .offer::<Abandoned>("abandoned", Read)
        .offer::<Captured>("captured", Read)
        .offer::<Resigned>("resigned", Read)
        .offer::<Eliminated>("eliminated", Read);
    let host = offer_account(host, "funds", |account| &mut account.funds);
    offer_account(host, "score", |account| &mut account.score)
}

fn offer_account(host: ScriptHost, name: &str, value: fn(&mut Account) -> &mut u64) -> ScriptHost {
    host.offer_player_value(
        name,
        move |context, player| {
            let mut account = context.resource::<Accounts>().of(player);
            (*value(&mut account)).try_into().unwrap_or(i64::MAX)
        },
        move |context, player, new| {
            if let Some(account) = context.resource_mut::<Accounts>().of_mut(player) {
                *value(account) = new.max(0) as u64;
            }
        },
    )
}
