//! Views are paced without a match, whoever makes them.

use std::sync::Arc;
use std::time::Instant;

use phalanx_lockstep::ViewPacer;
use phalanx_protocol::View;
use phalanx_replay::{Simulation, Spectator};
use phalanx_sim::{Runtime, Tick, World};

use crate::harness::{seconds, setup};

fn new_world() -> World {
    let game = phalanx_game::standard();
    World::new(&game, Arc::new(setup()), &Runtime::default()).unwrap()
}

fn poll(
    pacer: &mut ViewPacer,
    spectator: &mut Spectator,
    now: Instant,
    world: &World,
) -> Option<View> {
    pacer.due(world.tick(), false).filter(|&due| due <= now)?;
    let look = pacer.begin(now, world.tick(), false);
    let mut view = world.show(spectator, look).unwrap();
    pacer.number(now, &mut view, world.setup().tick_rate);
    Some(view)
}

#[test]
fn views_come_as_fast_as_they_are_answered_and_start_over_after_a_seek() {
    let mut world = new_world();
    let mut now = Instant::now();
    let mut pacer = ViewPacer::new(now);
    let mut spectator = Spectator::default();
    let first = poll(&mut pacer, &mut spectator, now, &world).unwrap();
    assert!(first.complete);
    assert_eq!(first.units.len(), 24);
    assert_eq!(first.hash, Some(world.hash()));
    assert_eq!(pacer.due(world.tick(), true), None);

    let mut numbers = Vec::new();
    for _ in 0..10 {
        now += seconds(1);
        world.step(&[]);
        let view = poll(&mut pacer, &mut spectator, now, &world);
        numbers.extend(view.filter(|view| !view.complete).map(|view| view.number));
    }
    assert_eq!(numbers, [2, 3, 4]);

    pacer.on_seen(now, 4).unwrap();
    let earlier = new_world();
    pacer.restart(now);
    spectator.restart(None);
    let after_seek = poll(&mut pacer, &mut spectator, now, &earlier).unwrap();
    assert!(after_seek.complete);
    assert_eq!(after_seek.number, 5);
    assert_eq!(after_seek.tick, Tick(0));
}
