//! Replicas in stepped matches.

use std::num::NonZero;
use std::time::Duration;

use phalanx_client::Replica;
use phalanx_sim::Tick;

use crate::engine::Engine;
use crate::wire::Wire;

/// No seat is ever passed over, so a step that is not asked for hangs the test.
fn stepped(jitter_ms: u64, step: u32, bot: Option<&str>) -> Engine {
    Engine::new(Wire::duel(jitter_ms, |settings, own| {
        settings.step = NonZero::new(step);
        settings.step_timeout = Duration::MAX;
        settings.tick_limit = Some(Tick(1500));
        own.bot = bot.map(str::to_owned);
        own.auto_step = bot.is_some();
    }))
}

#[test]
fn a_bot_gives_one_hash_on_any_link_however_long_the_step() {
    for step in [1, 15, 100, 700] {
        let ends = [(0, "rush"), (80, "rush"), (0, "idle")].map(|(jitter, bot)| {
            let mut engine = stepped(jitter, step, Some(bot));
            let end = engine.finish();
            assert_eq!(engine.wire().troubles(), 0, "with steps of {step}");
            end
        });
        assert!(ends[0] == ends[1] && ends[0] != ends[2], "{step}: {ends:?}");
    }
}

#[test]
fn a_bot_gives_the_same_hash_across_lost_connections() {
    let mut engine = stepped(80, 15, Some("rush"));
    for tick in [0, 15, 22, 300, 601, 900] {
        engine.until(|engine| engine.session.frame().is_some() && engine.tick() >= tick);
        engine.wire().reconnect();
    }
    assert_eq!(engine.finish(), stepped(0, 15, Some("rush")).finish());
}

#[test]
fn an_owner_asks_for_each_step_and_its_orders_enter_the_first_turn() {
    let mut engine = stepped(50, 15, None);
    assert!(!engine.session.ask_step());
    for tick in [0, 15, 30] {
        engine.until(|engine| engine.session.replica().is_some_and(Replica::awaits_step));
        engine.play(2);
        assert_eq!(engine.wire().hosted.world().tick(), Tick(tick));
        let order = engine.march();
        assert!(engine.session.ask_step() && !engine.session.ask_step());
        if tick == 15 {
            engine.wire().reconnect();
        }
        engine.until(|engine| engine.tick() == tick + 15);
        assert_eq!(engine.applied(order), Some(tick + 1));
    }
}
