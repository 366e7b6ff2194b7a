//! What a frame shows, and the events that come with it.

use std::collections::BTreeMap;
use std::time::Duration;

use phalanx::game::events::{Died, Fired};
use phalanx::sim::{Entity, Fx, Tick, Vec2};
use phalanx::{Catalogue, LocalMatch, Runtime, Scenario};

use crate::engine::{Engine, FRAME, start};

fn battle() -> Engine {
    Engine::duel(|settings| {
        settings.autopilot = Some("rush".to_owned());
        settings.tick_limit = Some(Tick(2400));
    })
}

#[test]
fn a_unit_is_drawn_between_its_last_two_positions_through_births_and_deaths() {
    let mut engine = battle();
    let positions = |engine: &Engine| -> BTreeMap<Entity, Vec2> {
        let bodies = engine.world().bodies();
        bodies.map(|it| (it.entity(), it.position())).collect()
    };
    let mut earlier = BTreeMap::new();
    let mut later = positions(&engine);
    let mut tick = 0;
    let mut born = 0;
    let mut died = 0;
    let mut moved = 0;
    while engine.tick() < 2300 {
        engine.frame(Duration::from_millis(21));
        if engine.tick() > tick {
            tick += 1;
            earlier = std::mem::replace(&mut later, positions(&engine));
            died += earlier.keys().filter(|it| !later.contains_key(it)).count();
        }
        let frame = engine.session.frame().unwrap();
        assert!(
            frame
                .units()
                .map(|it| it.body.entity())
                .eq(later.keys().copied())
        );
        for unit in frame.units() {
            assert_eq!(unit.previous, earlier.get(&unit.body.entity()).copied());
            assert_eq!(frame.pose(unit.body).position, unit.position);
            let to = unit.body.position();
            let from = unit.previous.unwrap_or(to);
            let x = from.x + (to.x - from.x) * Fx::ratio((frame.alpha() * 1e4) as i32, 10_000);
            assert!((unit.position[0] - x.to_bits() as f32 / 65536.0).abs() < 1e-3);
            born += usize::from(unit.previous.is_none());
            moved += usize::from(from != to);
        }
    }
    assert!(born > 0 && died > 0 && moved > 0, "{born} {died} {moved}");
}

#[test]
fn a_frame_of_many_ticks_has_the_positions_of_the_last_but_one() {
    let mut slow = battle();
    let mut fast = battle();
    fast.local().set_speed(15.0);
    (0..41).for_each(|_| fast.frame(FRAME));
    slow.until(|slow| slow.tick() == fast.tick());
    let previous = |engine: &Engine| -> Vec<_> {
        let units = engine.session.frame().unwrap().units();
        units.map(|unit| unit.previous).collect()
    };
    assert_eq!(previous(&fast), previous(&slow));
    assert!(previous(&fast).iter().any(Option::is_some));
}

#[test]
fn a_facing_is_drawn_turning_the_short_way_between_ticks() {
    let text = r#"(map: Open(width: 64, height: 64), players: 1,
        kinds: { "cart": (radius: 0.5, speed: 4, turn_rate: 300) },
        spawns: [(group: "cart", kind: "cart", at: (9, 30), facing: 335), (kind: "infantry", at: (9, 9))],
        orders: [(tick: 0, group: "cart", order: Move(to: (39, 60)))],
    )"#;
    let game = phalanx::game::standard();
    let scenario = Scenario::parse("cart", text.as_bytes(), &game, &Catalogue::standard());
    let setup = scenario.unwrap().setup;
    let local = LocalMatch::start(&game, &Runtime::default(), setup, &Default::default());
    let mut engine = Engine::new(local.unwrap());
    let mut turns = Vec::new();
    let mut last = 335.0;
    while engine.tick() < 20 {
        engine.frame(FRAME / 2);
        let frame = engine.session.frame().unwrap();
        let facings = Vec::from_iter(frame.units().map(|unit| unit.facing));
        assert_eq!(facings[1], None);
        let degrees = facings[0].unwrap().to_degrees();
        turns.push((degrees - last + 180.0).rem_euclid(360.0) - 180.0);
        last = degrees;
    }
    // A tick turns it by 10°, and has four frames.
    assert!(turns.iter().all(|turn| turn.abs() < 2.6), "{turns:?}");
    assert!((last - 45.0).abs() < 3.0, "{last}");
}

#[test]
fn without_interpolation_no_position_is_kept() {
    let mut engine = Engine::with(start("march", |_| {}).unwrap(), |it| it.interpolate = false);
    (0..9).for_each(|_| engine.frame(FRAME));
    let frame = engine.session.frame().unwrap();
    assert_eq!(
        frame.units().filter(|it| it.previous.is_none()).count(),
        2000
    );
}

#[test]
fn no_event_of_the_game_is_lost_when_a_frame_takes_many_ticks() {
    let mut slow = battle();
    let mut fired = Vec::new();
    let mut died = Vec::new();
    while !slow.session.is_over() {
        let before = slow.tick();
        slow.frame(FRAME);
        if slow.tick() > before {
            let tick = slow.world().tick();
            let view = slow.world().view();
            fired.extend(view.events::<Fired>().iter().map(|&it| (tick, it)));
            died.extend(view.events::<Died>().iter().map(|&it| (tick, it)));
        }
    }

    let mut fast = battle();
    let mut drained = Vec::new();
    fast.session.subscribe::<Fired>();
    fast.session.subscribe::<Died>();
    fast.local().set_speed(70.0);
    while !fast.session.is_over() {
        fast.frame(FRAME);
        drained.extend(fast.session.drain::<Fired>());
    }
    assert!(!died.is_empty());
    assert_eq!(drained, fired);
    assert_eq!(Vec::from_iter(fast.session.drain::<Died>()), died);
    assert_eq!(fast.finish(), slow.finish());
}
