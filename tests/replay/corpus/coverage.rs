//! Plays the corpus, and notes what happens in it against what the engine and the game have.

mod colliders;
mod ground;
mod kinds;
mod orders;
mod terrain;

use std::collections::BTreeSet;
use std::io::Cursor;

use phalanx_replay::{Playback, Reader};
use phalanx_sim::{Runtime, Tick, World};

/// The ways in which the standard game is decided.
const REASONS: [&str; 4] = ["elimination", "resignation", "score", "zones"];
const EVENTS: [&str; 9] = [
    "abandoned",
    "built",
    "burst",
    "captured",
    "died",
    "eliminated",
    "fired",
    "hit",
    "resigned",
];

/// Things that a match can show, each in words.
#[derive(Default)]
struct Checklist {
    wanted: BTreeSet<String>,
    seen: BTreeSet<String>,
}

impl Checklist {
    /// Wants `thing`, and ticks it off if it `shows`. That is asked only until it does.
    fn note(&mut self, thing: impl Into<String>, shows: impl FnOnce() -> bool) {
        let thing = thing.into();
        if !self.seen.contains(&thing) && shows() {
            self.seen.insert(thing.clone());
        }
        self.wanted.insert(thing);
    }
}

/// What none of these replays shows. Scripted ones don't count, since their rules are their own.
pub fn missing(files: &[Vec<u8>]) -> Vec<String> {
    let mut list = Checklist::default();
    let kinds = kinds::built_in();
    orders::want_all(&mut list);
    for file in files {
        let reader = Reader::open(&file[..]).unwrap();
        let game = phalanx_corpus::game_named(&reader.header().rules.game).unwrap();
        list.note("a late start", || reader.header().start > Tick(0));
        let mut playback = Playback::open(Cursor::new(file), &game, &Runtime::default()).unwrap();
        if playback.world().unwrap().game().is_scripted() {
            continue;
        }
        let mut walled = ground::Walled::default();
        while let Some(turn) = playback.check().unwrap().cloned() {
            orders::note(&mut list, playback.world().unwrap(), &turn);
            playback.advance().unwrap();
            let world = playback.world().unwrap();
            kinds::note(&mut list, world, &kinds);
            colliders::note(&mut list, world);
            ground::note(&mut list, world, &mut walled);
            terrain::note(&mut list, world);
            note_results(&mut list, world);
        }
    }
    list.wanted.difference(&list.seen).cloned().collect()
}

fn note_results(list: &mut Checklist, world: &World) {
    for event in EVENTS {
        let is_sent = || world.events().any(|(name, _)| name == event);
        list.note(format!("the event {event}"), is_sent);
    }
    for reason in REASONS {
        let decides = || {
            world
                .verdict()
                .is_some_and(|verdict| verdict.reason == reason)
        };
        list.note(format!("a verdict by {reason}"), decides);
    }
}
