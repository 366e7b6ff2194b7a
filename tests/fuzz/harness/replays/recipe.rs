//! Makes a replay whose hashes, packing and checksums are right, whatever it holds.
//!
//! A recipe is parts with a [`BREAK`] between them. The first is an unpacked setup. Each other
//! begins with a byte that says what it is.

use std::sync::Arc;

use miniz_oxide::deflate::compress_to_vec;
use phalanx_protocol::{
    End, EndReason, Entry, PackedSetup, PackedState, Rules, ServerMessage, Turn,
};
use phalanx_replay::{FilePosition, Header, Keyframe, Writer};
use phalanx_sim::setup::Setup;
use phalanx_sim::{PlayerId, Runtime, StateHash, Tick, World, state};

use super::super::scenes::{self, GAME};
use super::super::{forgery, frames, play};

/// A length before each part would be spoilt by most changes to it.
const BREAK: &[u8] = b"\x7e\x7d\x7e";
const MOST_PARTS: usize = 64;

/// A seat and its order, or a seat alone that forfeits.
const ENTRY: u8 = 0;
/// The turn with the entries since the last.
const TURN: u8 = 1;
/// A keyframe of the state that follows, or without one of the true state.
const KEYFRAME: u8 = 2;
/// The true keyframe, written after the next turn as a server may.
const LATE_KEYFRAME: u8 = 3;
/// The same as a keyframe, but the replay starts afresh with it, as a cut one does.
const CUT: u8 = 4;
/// A server's message with seats or chat.
const MESSAGE: u8 = 5;
const END: u8 = 6;

pub struct Made {
    pub file: Vec<u8>,
    /// The last tick and its hash, if the replay is one that must verify.
    pub last: Option<(Tick, StateHash)>,
}

struct Forger {
    world: World,
    header: Header,
    writer: Writer<Vec<u8>>,
    entries: Vec<Entry>,
    late: Option<(Keyframe, FilePosition)>,
    is_honest: bool,
}

pub fn follow(recipe: &[u8]) -> Option<Made> {
    let mut parts = parts_of(recipe).take(MOST_PARTS);
    let bytes = parts.next()?;
    let setup = Setup::decode(bytes).ok().filter(play::is_small)?;
    let header = Header {
        rules: Rules::of(&GAME),
        start: Tick(0),
        setup: PackedSetup(compress_to_vec(bytes, 1)),
    };
    let writer = Writer::create(Vec::new(), &header).unwrap();
    let Ok(world) = World::new(&GAME, Arc::new(setup), &Runtime::default()) else {
        let file = writer.get_ref().clone();
        return Some(Made { file, last: None });
    };
    let mut forger = Forger {
        world,
        header,
        writer,
        entries: Vec::new(),
        late: None,
        is_honest: true,
    };
    for (&kind, rest) in parts.filter_map(<[u8]>::split_first) {
        forger.add(kind % (END + 1), rest);
        if kind % (END + 1) == END {
            break;
        }
    }
    let last = (forger.world.tick(), forger.world.hash());
    Some(Made {
        file: forger.writer.get_ref().clone(),
        last: forger.is_honest.then_some(last),
    })
}

fn parts_of(recipe: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut left = Some(recipe);
    std::iter::from_fn(move || {
        let rest = left?;
        let end = rest.windows(BREAK.len()).position(|bytes| bytes == BREAK);
        left = end.map(|end| &rest[end + BREAK.len()..]);
        Some(&rest[..end.unwrap_or(rest.len())])
    })
}

impl Forger {
    fn add(&mut self, kind: u8, bytes: &[u8]) {
        match (kind, bytes) {
            (ENTRY, &[seat]) => self.entries.push(Entry::Forfeit {
                player: PlayerId(seat.into()),
            }),
            (ENTRY, &[seat, ref order @ ..]) => self
                .entries
                .push(play::entry(PlayerId(seat.into()), order.to_vec())),
            (TURN, _) => self.turn(),
            (KEYFRAME, _) => {
                let keyframe = self.keyframe(bytes);
                // The writer refuses a second one of a tick, and one of another tick.
                self.writer.keyframe(&keyframe).ok();
            }
            (LATE_KEYFRAME, _) => {
                self.late = Some((self.keyframe(&[]), self.writer.file_position()))
            }
            (CUT, _) => {
                let keyframe = self.keyframe(bytes);
                self.header.start = keyframe.tick;
                self.late = None;
                self.writer = Writer::create(Vec::new(), &self.header).unwrap();
                self.writer.keyframe(&keyframe).unwrap();
            }
            (MESSAGE, _) => match ServerMessage::decode(bytes) {
                Ok(ServerMessage::Seats(seats)) => self.writer.seats(&seats).unwrap(),
                Ok(ServerMessage::Chat(chat)) => self.writer.chat(&chat).unwrap(),
                _ => {}
            },
            (END, _) => self
                .writer
                .end(&End::at(&self.world, EndReason::TickLimit))
                .unwrap(),
            _ => {}
        }
    }

    fn turn(&mut self) {
        self.is_honest &= self.world.verdict().is_none();
        let turn = Turn::after(&self.world, std::mem::take(&mut self.entries));
        self.writer.turn(&turn).unwrap();
        turn.apply(&mut self.world);
        if let Some((keyframe, position)) = self.late.take() {
            self.writer.keyframe_taken_at(&keyframe, position).ok();
        }
    }

    /// The match goes on from a forged state if that can be restored.
    fn keyframe(&mut self, state: &[u8]) -> Keyframe {
        if state.is_empty() {
            return Keyframe::of(&self.world.snapshot());
        }
        self.is_honest = false;
        let (header, _) = forgery::parts(&self.world);
        let (hash, bytes) = forgery::snapshot(&self.world, &header, state);
        if let Ok(world) = forgery::restore(&self.world, &Runtime::default(), &bytes) {
            self.world = world;
        }
        Keyframe {
            tick: self.world.tick(),
            hash,
            state: PackedState(compress_to_vec(&bytes, 1)),
        }
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let meadow = || scenes::setup(scenes::MEADOW);
    let whole = [
        TURN,
        MESSAGE,
        KEYFRAME,
        TURN,
        LATE_KEYFRAME,
        TURN,
        TURN,
        KEYFRAME,
        END,
    ];
    vec![
        seed(meadow(), false, &whole),
        seed(meadow(), false, &[TURN, CUT, TURN, KEYFRAME, TURN, TURN]),
        seed(meadow(), true, &[TURN, KEYFRAME, TURN, TURN, END]),
        seed(
            scenes::skirmish(),
            false,
            &[TURN, TURN, TURN, TURN, KEYFRAME, TURN, END],
        ),
        seed(
            scenes::skirmish(),
            true,
            &[TURN, TURN, CUT, TURN, TURN, END],
        ),
    ]
}

fn seed(setup: Setup, spells_out_states: bool, kinds: &[u8]) -> Vec<u8> {
    let mut parts = vec![state::encode(&setup)];
    let mut world = scenes::world(setup);
    for &kind in kinds {
        let mut part = vec![kind];
        match kind {
            TURN => {
                let turn = play::next_turn(&world);
                for entry in &turn.entries {
                    if let Entry::Order { player, bytes, .. } = entry {
                        parts.push([&[ENTRY, player.0 as u8], &bytes[..]].concat());
                    }
                }
                turn.apply(&mut world);
            }
            KEYFRAME | CUT if spells_out_states => part.extend(forgery::parts(&world).1),
            MESSAGE => {
                let messages = frames::server_messages(&world).into_iter();
                let kept = messages
                    .filter(|it| matches!(it, ServerMessage::Seats(_) | ServerMessage::Chat(_)));
                parts.extend(kept.map(|it| [&[MESSAGE], &it.to_datagram().unwrap()[..]].concat()));
                continue;
            }
            _ => {}
        }
        parts.push(part);
    }
    parts.join(BREAK)
}
