//! What a replay's records add up to.

use std::collections::BTreeMap;

use phalanx_protocol::{Chat, End, Entry, SeatView, Turn};
use phalanx_replay::{FileSource, Reader, Record, ReplayError};
use phalanx_sim::{Game, PlayerId, Tick};

use crate::cli::Progress;

#[derive(Default)]
pub(super) struct Totals<'a> {
    /// The replay's game, if this build has it.
    game: Option<&'a Game>,
    pub start: Tick,
    pub last: Tick,
    pub end: Option<End>,
    pub players: BTreeMap<PlayerId, Player>,
    /// How many orders have each name, if the game is known.
    pub orders: BTreeMap<&'static str, u64>,
    pub chat: Vec<Chat>,
    pub keyframes: u64,
    /// How many bytes of the file each part takes.
    pub header_bytes: u64,
    pub turn_bytes: u64,
    pub keyframe_bytes: u64,
}

#[derive(Clone, Default)]
pub(super) struct Player {
    /// Only a hosted match has seats.
    pub seat: Option<SeatView>,
    pub orders: u64,
    pub forfeited: Option<Tick>,
}

impl<'a> Totals<'a> {
    /// Starts from a `reader` that has read only the header.
    pub(super) fn new(reader: &Reader<FileSource>, game: Option<&'a Game>) -> Self {
        Self {
            game,
            start: reader.tick(),
            last: reader.tick(),
            header_bytes: reader.bytes_read(),
            ..Self::default()
        }
    }

    pub(super) fn read(
        &mut self,
        reader: &mut Reader<FileSource>,
        mut progress: Progress,
    ) -> Result<(), ReplayError> {
        while let Some(record) = reader.next_record()? {
            match record {
                Record::Turn(turn) => {
                    self.turn_bytes += reader.record_bytes();
                    self.add_turn(&turn);
                }
                Record::Keyframe(_) => {
                    self.keyframe_bytes += reader.record_bytes();
                    self.keyframes += 1;
                }
                Record::Seats(seats) => seats.into_iter().for_each(|seat| {
                    let player = self.players.entry(seat.player).or_default();
                    player.seat = Some(seat);
                }),
                Record::Chat(chat) => self.chat.push(chat),
                Record::End(end) => self.end = Some(end),
                _ => {}
            }
            progress.show(reader.bytes_read(), || format!("tick {}", self.last));
        }
        Ok(())
    }

    fn add_turn(&mut self, turn: &Turn) {
        self.last = turn.tick;
        for entry in &turn.entries {
            let player = self.players.entry(entry.player()).or_default();
            let Entry::Order { bytes, .. } = entry else {
                player.forfeited.get_or_insert(turn.tick);
                continue;
            };
            player.orders += 1;
            if let Some(name) = self.game.and_then(|game| game.order_name(bytes).ok()) {
                *self.orders.entry(name).or_default() += 1;
            }
        }
    }
}
