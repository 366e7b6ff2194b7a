//! Makes a match again of what it had stored.

mod survey;

use std::io::{self, Read, Seek};
use std::sync::Arc;
use std::time::Instant;

use phalanx_protocol::{Receipt, Turn};
use phalanx_replay::{Checkpoint, Playback, Reader, Record, ReplayError};
use phalanx_sim::{Game, Runtime, StateHash, Tick, World};

use crate::limits::RESUME_WAIT;
use crate::notes::{self, Note};
use crate::{Journal, Match, MatchError, MatchSecrets, Stage, later};
use survey::Survey;

/// What a match has [stored](super::Store).
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Stored<'a, R> {
    /// The notes.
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
    /// The journal without a torn tail.
    pub journal_bytes: u64,
    /// The notes without a torn tail.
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
    pub fn resume(
        now: impl Fn() -> Instant,
        game: &Game,
        runtime: &Runtime,
        epoch: u64,
        mut stored: Stored<'_, impl Read + Seek>,
    ) -> Result<Resumed, ResumeError> {
        let (notes, notes_bytes) = Note::read_all(stored.notes).map_err(ResumeError::Notes)?;
        let Some(&Note::Opened {
            version: notes::VERSION,
            id,
            key,
            ref settings,
        }) = notes.first()
        else {
            return Err(ResumeError::Notes(1));
        };
        let survey = Survey::of(&mut stored.journal)?;
        survey.header.check_rules(game)?;
        let setup = Arc::new(survey.header.unpack_setup()?);

        let play_from = |journal: &mut _, world: World, receipts: Vec<Vec<Receipt>>| {
            let draw = MatchSecrets { id, key, epoch };
            let written = Journal::resume(survey.place);
            let from = world.tick();
            let settings = settings.clone();
            let header = survey.header.clone();
            let mut hosted =
                Self::assemble(now(), world, runtime, draw, settings, header, written)?;
            hosted.restore_seats(&notes, &survey, receipts)?;
            hosted.play_journal(journal, &survey)?;
            Ok::<_, ResumeError>(Resumed {
                hosted,
                from,
                journal_bytes: survey.place.offset(),
                notes_bytes,
            })
        };
        let journal = &mut stored.journal;
        let start = survey.header.start;
        let answered = notes.iter().rev().find_map(|note| match note {
            Note::Answered(tick) => Some(*tick),
            _ => None,
        });
        let from_checkpoint = stored.checkpoint.and_then(|bytes| {
            let checkpoint = Checkpoint::from_bytes(bytes).ok()?;
            let state = checkpoint.state.unpack(usize::MAX).ok()?;
            let world = World::restore(game, setup.clone(), runtime, &state).ok()?;
            // Only a later turn shows that the state is this journal's.
            let is_followed = |world: &World| (start..survey.tick()).contains(&world.tick());
            play_from(
                journal,
                Some(world).filter(is_followed)?,
                checkpoint.receipts,
            )
            .ok()
        });
        let shortcut = from_checkpoint.or_else(|| {
            let latest = survey.latest_start(answered?, settings, setup.tick_rate)?;
            let playback =
                Playback::open_near_by_reading(survey.whole(journal).ok()?, game, runtime, latest);
            let world = playback.ok()?.into_world();
            play_from(journal, world, Vec::new()).ok()
        });
        let mut resumed = match shortcut {
            Some(resumed) => resumed,
            None => {
                let world = Playback::open(survey.whole(journal)?, game, runtime)?.into_world();
                play_from(journal, world, Vec::new())?
            }
        };
        resumed.hosted.restore_answered(answered.unwrap_or(start));
        resumed.hosted.restore_chat(&notes);
        resumed.hosted.restore_squads(&notes, survey.tick());
        resumed.hosted.restore_stage(now(), &notes, &survey);
        Ok(resumed)
    }

    fn restore_seats(
        &mut self,
        notes: &[Note],
        survey: &Survey,
        receipts: Vec<Vec<Receipt>>,
    ) -> Result<(), ResumeError> {
        for (line, note) in (1..).zip(notes) {
            match note {
                Note::Seat(player, note) => {
                    let seat = self.seats.get_mut(usize::from(*player));
                    seat.ok_or(ResumeError::Notes(line))?.note = note.clone();
                }
                Note::Generations(generations) => self.keys.generations = *generations,
                Note::Totals(totals) => self.restore_totals(totals),
                Note::Opened { .. }
                | Note::Started
                | Note::Held(_)
                | Note::Paused(_)
                | Note::Answered(_)
                | Note::Chat(_)
                | Note::Ids(..)
                | Note::Squad(..) => {}
            }
        }
        for seat in &mut self.seats {
            seat.restored = true;
            seat.bot = None;
            if let Some(bot) = seat.note.bot.clone() {
                seat.give_to_bot(self.world.game(), &bot)
                    .map_err(MatchError::from)?;
            }
            if let Some(&sequence) = survey.last_orders.get(&seat.player) {
                seat.orders.count(sequence);
            }
            let sealed = survey.forfeits.get(&seat.player);
            seat.forfeit_tick = sealed.copied().unwrap_or(survey.tick().after(1));
            seat.forfeit_sealed |= sealed.is_some();
            seat.note.forfeited |= seat.forfeit_sealed;
        }
        for (seat, receipts) in self.seats.iter_mut().zip(receipts) {
            receipts
                .into_iter()
                .for_each(|receipt| seat.orders.keep(receipt));
        }
        Ok(())
    }

    /// Simulates from the world's tick on, and gathers receipts and history on the way.
    fn play_journal(
        &mut self,
        journal: &mut (impl Read + Seek),
        survey: &Survey,
    ) -> Result<(), ReplayError> {
        let mut reader = Reader::open(survey.whole(journal)?)?;
        let from = self.world.tick();
        let public = self.public_at(survey.tick());
        let mut offset = reader.bytes_read();
        self.history.begin_at(offset);
        self.counts.public_at_resume = offset;
        while let Some(record) = reader.next_record()? {
            let bytes = (reader.bytes_read() - offset) as usize;
            offset = reader.bytes_read();
            // A tick's part of the journal ends with its turn. The first tick has all before a turn.
            if matches!(record, Record::Turn(_)) || reader.tick() == self.first_tick {
                if reader.tick() <= public {
                    self.counts.public_at_resume = offset;
                }
                if reader.tick() == from {
                    self.history.begin_at(offset);
                }
            }
            match record {
                Record::Turn(turn) if turn.tick > from => {
                    self.take_stored_turn(turn.previous_hash)?;
                    let turn: Arc<Turn> = Arc::new(turn);
                    self.history.push(turn.clone(), bytes, offset);
                    self.sealed = Some(turn);
                }
                Record::End(end) => self.take_stored_turn(end.hash)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Simulates the sealed turn, if there is one, which must lead to the `recorded` hash.
    fn take_stored_turn(&mut self, recorded: StateHash) -> Result<(), ReplayError> {
        if let Some(turn) = self.sealed.take() {
            turn.apply(&mut self.world);
            self.answer_orders(&turn);
            self.keep_history();
        }
        ReplayError::check_hash(&self.world, recorded)
    }

    /// The time that the server was down counts for nothing.
    fn restore_stage(&mut self, now: Instant, notes: &[Note], survey: &Survey) {
        let played = survey.tick().0 - self.first_tick.0;
        let has_started = played > 0 || notes.iter().any(|note| matches!(note, Note::Started));
        if let Some(end) = survey.end.clone() {
            return self.await_acknowledgements(now, end);
        }
        if !has_started {
            return self.start_if_ready(now);
        }
        // A power cut may have taken the note of a late change.
        if !self.has_the_worlds_teams() {
            self.take_the_worlds_teams();
        }
        if played == 0 {
            self.let_bots_begin();
        }
        let left = self.settings.longest.saturating_sub(self.time_of(played));
        self.expires = later(now, left);
        let stage = match self.noted_pause(now, notes) {
            Some(pause) => Stage::Paused(pause),
            None => Stage::Waiting(now + RESUME_WAIT),
        };
        self.enter(now, stage);
        self.run_if_all_are_back(now);
    }
}
