//! Makes a match again of what it had stored.

use std::io::{self, Read, Seek};
use std::sync::Arc;
use std::time::Instant;

use phalanx_protocol::Receipt;
use phalanx_replay::{Checkpoint, Playback, Reader, Record, ReplayError};
use phalanx_sim::{Game, PlayerId, Runtime, StateHash, Tick, World};

use super::{Match, MatchError};
use crate::MatchSecrets;
use crate::clock::later;
use crate::lifecycle::{Pause, Stage};
use crate::limits::RESUME_WAIT;
use crate::log::{self, Journal, JournalScan, Note};

/// What a match has [stored](crate::Store).
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Stored<'a, R> {
    /// The session log, which is all that was stored as notes.
    pub notes: &'a [u8],
    /// The journal. It is read in small pieces, so it should be buffered.
    pub journal: R,
    /// The checkpoint, if there is one. One that is of no use is passed over.
    pub checkpoint: Option<&'a [u8]>,
}

impl<'a, R> Stored<'a, R> {
    /// The contents of a match's three files.
    pub fn new(notes: &'a [u8], journal: R, checkpoint: Option<&'a [u8]>) -> Self {
        Self {
            notes,
            journal,
            checkpoint,
        }
    }
}

/// A resumed match. Before its outputs are carried out, cut its files to these lengths.
#[non_exhaustive]
pub struct Resumed {
    /// The match.
    pub hosted: Match,
    /// The tick from which it was simulated: the checkpoint's, a keyframe's, or its first.
    pub from: Tick,
    /// The journal's length without a torn tail.
    pub journal_bytes: u64,
    /// The session log's length without a torn tail.
    pub notes_bytes: u64,
}

/// Why this build cannot resume a match.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ResumeError {
    /// The journal is damaged, of another game or version, or does not simulate as it was recorded.
    #[error(transparent)]
    Journal(#[from] ReplayError),
    /// This line of the notes is missing, damaged or of another version.
    #[error("line {0} of its notes is missing, damaged or of another version")]
    Notes(usize),
    /// Its settings don't fit this build's game.
    #[error(transparent)]
    Settings(#[from] MatchError),
}

impl From<io::Error> for ResumeError {
    fn from(error: io::Error) -> Self {
        Self::Journal(error.into())
    }
}

impl Match {
    /// Simulates a stored match up to where it stopped. `epoch` must differ from each earlier one.
    ///
    /// The last turn of an unfinished match is left for [`simulate`](Self::simulate), since it may be
    /// what stopped the server. A finished one serves its end again, to clients that missed it.
    ///
    /// This takes time, so `now` is asked again afterwards, when the wait for the players begins.
    ///
    /// # Errors
    ///
    /// If what was stored is damaged other than at its tail, or is not this build's.
    pub fn resume<R: Read + Seek>(
        now: impl Fn() -> Instant,
        game: &Game,
        runtime: &Runtime,
        epoch: u64,
        mut stored: Stored<'_, R>,
    ) -> Result<Resumed, ResumeError> {
        let (notes, notes_bytes) = Note::read_all(stored.notes).map_err(ResumeError::Notes)?;
        let Some(&Note::Opened {
            version: log::VERSION,
            id,
            key,
            ref settings,
        }) = notes.first()
        else {
            return Err(ResumeError::Notes(1));
        };
        let scan = JournalScan::of(&mut stored.journal)?;
        let recorded = scan.header.rules.clone();
        let ours = phalanx_protocol::Rules::of(game);
        if recorded != ours {
            return Err(ReplayError::NotOurs { recorded, ours }.into());
        }
        let setup = Arc::new(scan.header.unpack_setup()?);

        let secrets = MatchSecrets::new(id, key, epoch);
        let answered = Note::last_answered(&notes);

        let play_from = |journal: &mut R, world: World, receipts| {
            let from = world.tick();
            let settings = settings.clone();
            let header = scan.header.clone();
            let written = Journal::resume(scan.place);
            let mut hosted =
                Self::assemble(now(), world, runtime, secrets, settings, header, written)?;
            hosted.restore_seats(&notes, &scan, receipts)?;
            hosted.play_journal(journal, &scan)?;
            Ok::<_, ResumeError>(Resumed {
                hosted,
                from,
                journal_bytes: scan.place.offset(),
                notes_bytes,
            })
        };
        let from_checkpoint = |journal: &mut R| {
            let checkpoint = Checkpoint::from_bytes(stored.checkpoint?).ok()?;
            let state = checkpoint.state.unpack(usize::MAX).ok()?;
            let world = World::restore(game, setup.clone(), runtime, &state).ok()?;
            // Only a later turn shows that the state is this journal's.
            let is_followed = (scan.header.start..scan.tick()).contains(&world.tick());
            play_from(journal, is_followed.then_some(world)?, checkpoint.receipts).ok()
        };
        let from_keyframe = |journal: &mut R| {
            let latest = scan.latest_start(answered?, settings, setup.tick_rate)?;
            let whole = scan.whole(journal).ok()?;
            let playback = Playback::open_near_by_reading(whole, game, runtime, latest);
            let world = playback.ok()?.into_world().ok()?.world;
            play_from(journal, world, Vec::new()).ok()
        };
        let journal = &mut stored.journal;
        let mut resumed = match from_checkpoint(journal).or_else(|| from_keyframe(journal)) {
            Some(resumed) => resumed,
            None => {
                let world = Playback::open(scan.whole(journal)?, game, runtime)?
                    .into_world()?
                    .world;
                play_from(journal, world, Vec::new())?
            }
        };

        resumed.hosted.restore_notes(&notes, &scan, answered);
        resumed.hosted.restore_stage(now(), &notes, &scan);
        Ok(resumed)
    }

    /// Takes from the session log what depends on the world at the journal's end.
    fn restore_notes(&mut self, notes: &[Note], scan: &JournalScan, answered: Option<Tick>) {
        let core = &self.core;
        let answered = answered.unwrap_or(scan.header.start);
        self.log.restore_answered(core, answered);
        self.chat.restore(core, notes);
        for player in core.roster.players() {
            let seat = self.views.seat_mut(player);
            seat.restore(core, notes, scan.tick());
        }
    }

    /// `receipts` are the checkpoint's, by player.
    fn restore_seats(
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
                _ => {}
            }
        }
        self.core.roster.resume(&scan.forfeits, scan.tick());
        let mut receipts = receipts.into_iter();
        for player in self.core.roster.players() {
            self.orders.set_bot(player, None);
            if let Some(name) = self.core.roster.seat(player).note.bot.clone() {
                self.seat_bot(player, &name).map_err(MatchError::from)?;
            }
            let last = scan.last_orders.get(&player).copied();
            let kept = receipts.next().unwrap_or_default();
            self.orders.queue_mut(player).restore(last, kept);
        }
        Ok(())
    }

    /// Simulates from the world's tick on, and gathers receipts and history on the way.
    fn play_journal(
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
                Record::End(end) => self.simulate_stored(end.hash)?,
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
    fn restore_stage(&mut self, now: Instant, notes: &[Note], scan: &JournalScan) {
        self.core.time.now = now;
        if let Some(end) = scan.end.clone() {
            return self.announce_end(end, None);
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
