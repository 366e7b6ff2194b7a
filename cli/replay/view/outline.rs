//! What one reading of a replay tells without simulating: its length, keyframes, seats and chat.

use std::collections::BTreeMap;

use phalanx_lockstep::limits::CHAT_LOG_LINES;
use phalanx_protocol::{ChatLine, End, Name, Occupant, SeatView};
use phalanx_replay::{FileSource, Reader, Record, ReplayError};
use phalanx_sim::{PlayerId, Tick};

/// The lines of chat that are kept of one tick. A lobby or a pause can last for hours.
const LINES_PER_TICK: usize = 256;

pub(super) struct Outline {
    pub(super) first: Tick,
    /// The last tick that can be read.
    pub(super) last: Tick,
    pub(super) end: Option<End>,
    pub(super) tick_rate: u16,
    pub(super) last_upgrade: Option<Tick>,
    /// What is wrong with the file after the last tick.
    pub(super) damage: Option<String>,
    /// The keyframes' ticks, rising.
    keyframes: Vec<Tick>,
    /// The seats as the setup has them. A replay that was made offline records none.
    usual_seats: Vec<SeatView>,
    seat_changes: BTreeMap<Tick, Vec<SeatView>>,
    /// The lines of chat, by tick.
    chat: Vec<ChatLine>,
}

impl Outline {
    /// Reads from the header up to the end or to the first damage. `teams` has each player's.
    pub(super) fn read(
        reader: &mut Reader<FileSource>,
        tick_rate: u16,
        teams: Vec<u16>,
    ) -> (Self, Option<ReplayError>) {
        let seat = |(player, team)| {
            let name = Name::new(&format!("Player {player}")).unwrap_or_default();
            SeatView::new(PlayerId(player), name, team, Occupant::Bot)
        };
        let mut outline = Self {
            first: reader.tick(),
            last: reader.tick(),
            end: None,
            tick_rate,
            last_upgrade: None,
            damage: None,
            keyframes: Vec::new(),
            usual_seats: (0..).zip(teams).map(seat).collect(),
            seat_changes: BTreeMap::new(),
            chat: Vec::new(),
        };
        loop {
            match reader.next_record() {
                Ok(Some(record)) => outline.add(record),
                Ok(None) => return (outline, None),
                Err(damage) => return (outline, Some(damage)),
            }
        }
    }

    fn add(&mut self, record: Record) {
        match record {
            Record::Turn(turn) => self.last = turn.tick,
            Record::End(end) => self.end = Some(end),
            Record::Keyframe(keyframe) => self.keyframes.push(keyframe.tick),
            Record::Upgrade(_) => {
                self.keyframes.push(self.last);
                self.last_upgrade = Some(self.last);
            }
            Record::Seats(seats) => {
                // The first names hold from the start, even where a cut has them at its end.
                let tick = match self.seat_changes.is_empty() {
                    true => self.first,
                    false => self.last,
                };
                self.seat_changes.entry(tick).or_default().extend(seats);
            }
            Record::Chat(mut chat) if self.chat_at(self.last).len() < LINES_PER_TICK => {
                chat.tick = self.last;
                let id = self.chat.len() as u64;
                self.chat.push(ChatLine { id, chat });
            }
            _ => {}
        }
    }

    /// The last tick up to `tick` that can be loaded without simulating.
    pub(super) fn keyframe_before(&self, tick: Tick) -> Tick {
        let before = self.keyframes.partition_point(|&keyframe| keyframe <= tick);
        self.keyframes[..before].last().map_or(self.first, |&it| it)
    }

    pub(super) fn seats_at(&self, tick: Tick) -> Vec<SeatView> {
        let mut seats = self.usual_seats.clone();
        let changes = self.seat_changes.range(..=tick);
        for changed in changes.flat_map(|(_, seats)| seats) {
            if let Some(seat) = seats.get_mut(usize::from(changed.player.0)) {
                *seat = changed.clone();
            }
        }
        seats
    }

    pub(super) fn seats_change_at(&self, tick: Tick) -> bool {
        self.seat_changes.contains_key(&tick)
    }

    pub(super) fn chat_at(&self, tick: Tick) -> &[ChatLine] {
        let first = self.chat.partition_point(|line| line.chat.tick < tick);
        &self.chat[first..self.lines_until(tick)]
    }

    /// The last lines up to and with those of `tick`.
    pub(super) fn chat_until(&self, tick: Tick) -> &[ChatLine] {
        let end = self.lines_until(tick);
        &self.chat[end.saturating_sub(CHAT_LOG_LINES)..end]
    }

    fn lines_until(&self, tick: Tick) -> usize {
        self.chat.partition_point(|line| line.chat.tick <= tick)
    }
}
