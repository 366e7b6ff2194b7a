//! A feed of views works without a match, on any world.

use std::sync::Arc;
use std::time::Instant;

use phalanx_lockstep::ViewFeed;
use phalanx_protocol::{ServerMessage, View};
use phalanx_sim::view::Viewpoint;
use phalanx_sim::{Runtime, Tick, World};

use crate::harness::{seconds, setup};

fn new_world() -> World {
    let game = phalanx_game::standard();
    World::new(&game, Arc::new(setup()), &Runtime::default()).unwrap()
}

fn poll(feed: &mut ViewFeed, now: Instant, world: &World) -> Option<View> {
    feed.poll_view(now, world, false)
        .map(|message| match message {
            ServerMessage::View(view) => *view,
            other => panic!("{other:?}"),
        })
}

#[test]
fn a_feed_shows_changes_as_fast_as_they_are_answered_and_starts_over_after_a_seek() {
    let mut world = new_world();
    let mut now = Instant::now();
    let mut feed = ViewFeed::new(now, Arc::new(Viewpoint::new(&world, None)));
    let first = poll(&mut feed, now, &world).unwrap();
    assert!(first.complete);
    assert_eq!(first.units.len(), 24);
    assert_eq!(first.hash, Some(world.hash()));
    assert_eq!(feed.due(world.tick(), true), None);

    let mut numbers = Vec::new();
    for _ in 0..10 {
        now += seconds(1);
        world.step(&[]);
        feed.record_events(&world);
        let view = poll(&mut feed, now, &world);
        numbers.extend(view.filter(|view| !view.complete).map(|view| view.number));
    }
    assert_eq!(numbers, [2, 3, 4]);

    feed.on_seen(now, 4).unwrap();
    let earlier = new_world();
    feed.restart(now, Arc::new(Viewpoint::new(&earlier, None)));
    let after_seek = poll(&mut feed, now, &earlier).unwrap();
    assert!(after_seek.complete);
    assert_eq!(after_seek.number, 5);
    assert_eq!(after_seek.tick, Tick(0));
}
