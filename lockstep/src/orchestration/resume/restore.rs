//! Gives the parts of a resumed match what the journal and the session log hold for them.

use std::io::{Read, Seek};
use std::time::Instant;

use phalanx_protocol::Receipt;
use phalanx_replay::{Reader, Record, ReplayError};
use phalanx_sim::{PlayerId, StateHash};

use super::ResumeError;
use crate::clock::later;
use crate::lifecycle::{Pause, Stage};
use crate::limits::RESUME_WAIT;
use crate::log::{JournalScan, Note};
use crate::{Match, MatchError};

impl Match {
    /// Takes from the session log what depends on the world at the journal's end.
    pub(super) fn restore_notes(&mut self, notes: &[Note], scan: &JournalScan) {
        let core = &self.core;
        let answered = Note::last_answered(notes).unwrap_or(scan.first_tick);
        self.log.restore_answered(core, answered);
        self.chat.restore(core, notes);
        for player in core.roster.players() {
            let seat = self.views.seat_mut(player);
            seat.restore(core, notes, scan.tick());
        }
    }

    /// `receipts` are those from the turns up to the world's tick, by player.
    pub(super) fn restore_seats(
        &mut self,
        notes: &[Note],
        scan: &JournalScan,
        receipts: Vec<Vec<Receipt>>,
    ) -> Result<(), ResumeError> {
        for (line, note) in (1..).zip(notes) {
            let roster = &mut self.core.roster;
            match note {
                Note::Seat(player, note) => {
                    let restored = roster.restore_seat(PlayerId(*player), note);
                    restored.ok_or(ResumeError::Notes(line))?;
                }
                Note::Generations(generations) => roster.restore_generations(*generations),
                Note::Totals(totals) => self.restore_totals(totals),
                Note::Upgraded(earlier) => self.core.authority.remember(earlier.clone()),
                _ => {}
            }
        }
        self.core.roster.resume(&scan.forfeits, scan.tick());
        let mut receipts = receipts.into_iter();
        for player in self.core.roster.players() {
            let mut kept = receipts.next().unwrap_or_default();
            self.orders.set_bot(player, None);
            if let Some(name) = self.core.roster.seat(player).note.bot.clone() {
                self.seat_bot(player, &name).map_err(MatchError::from)?;
                // No bot would ever acknowledge them.
                kept.clear();
            }
            let last = scan.last_orders.get(&player).copied();
            self.orders.queue_mut(player).restore(last, kept);
        }
        Ok(())
    }

    /// Simulates from the world's tick on, and gathers receipts and history on the way.
    pub(super) fn play_journal(
        &mut self,
        journal: &mut (impl Read + Seek),
        scan: &JournalScan,
    ) -> Result<(), ReplayError> {
        let mut reader = Reader::open(scan.whole(journal)?)?;
        let from = self.world().tick();
        let public = self.core.public_at(scan.tick());
        let mut offset = reader.bytes_read();
        self.core.authority.correct_first_offset(offset);
        self.log.restore_public_length(offset);
        while let Some(record) = reader.next_record()? {
            let bytes = (reader.bytes_read() - offset) as usize;
            offset = reader.bytes_read();
            // A tick's part of the journal ends with its turn. The first tick has all before a turn.
            if matches!(record, Record::Turn(_)) || reader.tick() == self.first_tick() {
                if reader.tick() <= public {
                    self.log.restore_public_length(offset);
                }
                if reader.tick() == from {
                    self.core.authority.correct_first_offset(offset);
                }
            }
            match record {
                Record::Turn(turn) if turn.tick > from => {
                    self.simulate_stored(turn.previous_hash)?;
                    self.core.authority.seal_stored(turn, bytes, offset);
                }
                Record::End(end) if scan.era.is_of(self.world().game()) => {
                    self.simulate_stored(end.hash)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Simulates the sealed turn, if there is one, which must lead to the `recorded` hash.
    fn simulate_stored(&mut self, recorded: StateHash) -> Result<(), ReplayError> {
        if let Some(turn) = self.core.authority.simulate() {
            self.orders.answer_turn(&self.core, &turn);
            self.trim_history();
        }
        ReplayError::check_hash(self.world(), recorded)
    }

    /// Goes on in the stage that the match was in. The time that the server was down does not count.
    pub(super) fn restore_stage(&mut self, now: Instant, notes: &[Note], scan: &JournalScan) {
        self.core.time.now = now;
        if let Some(end) = scan.end.clone() {
            self.announce_end(end, None);
            // A migrated world has another hash than the end, so no client could be shown it.
            if !scan.era.is_of(self.world().game()) {
                self.stop_awaiting_acknowledgements();
            }
            return;
        }
        let played = scan.tick().0 - self.first_tick().0;
        if played == 0 && !notes.iter().any(|note| matches!(note, Note::Started)) {
            return self.start_if_ready();
        }
        let core = &mut self.core;
        // A power cut may have taken the note of a late change.
        if !core.roster.has_teams_of(core.world()) {
            core.roster.copy_teams_of(core.authority.world(), &core.out);
        }
        let elapsed = core.authority.time_of(played);
        let left = core.settings.longest.saturating_sub(elapsed);
        core.lifecycle.expires = later(now, left);
        if played == 0 {
            self.let_bots_begin();
        }
        let pause = Pause::restore(now, notes, &self.core.roster);
        self.enter(pause.map_or(Stage::Waiting(now + RESUME_WAIT), Stage::Paused));
        self.run_if_all_are_back();
    }
}
