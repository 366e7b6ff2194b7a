//! What a replay's records add up to.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use phalanx_protocol::{Chat, End, Entry, Rules, SeatView, Turn};
use phalanx_replay::{Era, FileSource, Reader, Record, ReplayError, Ruleset};
use phalanx_sim::{Game, PlayerId, Runtime, Tick};

use crate::cli::Progress;

pub(super) struct Totals<'a> {
    game: &'a Game,
    /// The rules of the present era, once they have been looked for, if they are at hand.
    rules: OnceCell<Option<Box<dyn Ruleset>>>,
    pub start: Tick,
    pub last: Tick,
    pub end: Option<End>,
    pub players: BTreeMap<PlayerId, Player>,
    /// How many orders have each name, if the game is known.
    pub orders: BTreeMap<String, u64>,
    pub chat: Vec<Chat>,
    pub keyframes: u64,
    pub upgrades: Vec<(Tick, Rules)>,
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
    pub(super) fn new(reader: &Reader<FileSource>, game: &'a Game) -> Self {
        Self {
            game,
            start: reader.tick(),
            last: reader.tick(),
            rules: OnceCell::new(),
            end: None,
            players: BTreeMap::new(),
            orders: BTreeMap::new(),
            chat: Vec::new(),
            keyframes: 0,
            upgrades: Vec::new(),
            header_bytes: reader.bytes_read(),
            turn_bytes: 0,
            keyframe_bytes: 0,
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
                    self.add_turn(&turn, reader.era())?;
                }
                Record::Keyframe(_) => {
                    self.keyframe_bytes += reader.record_bytes();
                    self.keyframes += 1;
                }
                Record::Upgrade(upgrade) => {
                    self.keyframe_bytes += reader.record_bytes();
                    self.upgrades.push((self.last, upgrade.era.rules));
                    self.rules.take();
                }
                Record::Schema(_) => self.header_bytes += reader.record_bytes(),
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

    fn add_turn(&mut self, turn: &Turn, era: &Era) -> Result<(), ReplayError> {
        self.last = turn.tick;
        for entry in &turn.entries {
            let player = self.players.entry(entry.player()).or_default();
            let Entry::Order { bytes, .. } = entry else {
                player.forfeited.get_or_insert(turn.tick);
                continue;
            };
            player.orders += 1;
            let find = || era.ruleset(self.game, &Runtime::default()).ok();
            if let Some(rules) = self.rules.get_or_init(find)
                && let Some(name) = rules.order_name(bytes)?
            {
                *self.orders.entry(name).or_default() += 1;
            }
        }
        Ok(())
    }
}
