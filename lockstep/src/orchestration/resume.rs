//! Makes a match again of what it had stored.

mod restore;
mod upgrade;

use std::io::{self, Read, Seek};
use std::sync::Arc;
use std::time::Instant;

use phalanx_protocol::Receipt;
use phalanx_replay::{Checkpoint, Header, Playback, ReplayError};
use phalanx_sim::{Game, Runtime, Tick, World};

pub use upgrade::Upgraded;

use super::{Match, MatchError};
use crate::log::{self, Journal, JournalScan, Note};
use crate::{MatchSecrets, MatchSettings};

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
    /// The tick from which this build simulated it: the checkpoint's, a keyframe's, or its first.
    pub from: Tick,
    /// The journal's length without a torn tail.
    pub journal_bytes: u64,
    /// The session log's length without a torn tail.
    pub notes_bytes: u64,
    /// What has changed, if the match was stored under other rules. Its outputs then make its files
    /// useless to the build that wrote them, so copy those first.
    pub upgraded: Option<Upgraded>,
}

/// Why this build cannot resume a match.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ResumeError {
    /// The journal is damaged, or is of rules that this build can neither play nor migrate.
    #[error(transparent)]
    Journal(ReplayError),
    /// The journal is whole and names rules that are at hand, which yet give other hashes.
    #[error(
        "this build plays the match otherwise than the one that stored it ({0}); if the game has \
         changed, raise its version and give it the rules module of the old one"
    )]
    Diverged(ReplayError),
    /// This line of the notes is missing, damaged or of another version.
    #[error("line {0} of its notes is missing, damaged or of another version")]
    Notes(usize),
    /// Its settings don't fit this build's game.
    #[error(transparent)]
    Settings(#[from] MatchError),
}

impl From<ReplayError> for ResumeError {
    fn from(error: ReplayError) -> Self {
        match error.is_mismatch() {
            true => Self::Diverged(error),
            false => Self::Journal(error),
        }
    }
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
    /// A match of older rules is [upgraded](Resumed::upgraded) at its last tick. Unless it was
    /// suspended, that takes the game's module of those rules. If it has ended, it closes at once.
    ///
    /// This takes time, so `now` is asked again afterwards, when the wait for the players begins.
    ///
    /// # Errors
    ///
    /// If what was stored is damaged other than at its tail, or this build cannot go on from it.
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
        let journal = &mut stored.journal;
        let scan = JournalScan::of(journal)?;
        let resumption = Resumption {
            began: now(),
            game,
            runtime,
            secrets: MatchSecrets::new(id, key, epoch),
            settings,
            notes: &notes,
            notes_bytes,
            scan: &scan,
        };
        let mut resumed = match scan.era.is_of(game) {
            true => resumption.play_on(journal, stored.checkpoint)?,
            false => resumption.upgrade(journal, stored.checkpoint)?,
        };
        resumed.hosted.restore_notes(&notes, &scan);
        resumed.hosted.restore_stage(now(), &notes, &scan);
        Ok(resumed)
    }
}

/// What is known of a stored match before anything is simulated.
struct Resumption<'a> {
    began: Instant,
    game: &'a Game,
    runtime: &'a Runtime,
    secrets: MatchSecrets,
    settings: &'a MatchSettings,
    notes: &'a [Note],
    notes_bytes: u64,
    scan: &'a JournalScan,
}

impl Resumption<'_> {
    /// Resumes a match of this build's rules, from the latest state that is fit for it.
    fn play_on(
        &self,
        journal: &mut (impl Read + Seek),
        checkpoint: Option<&[u8]>,
    ) -> Result<Resumed, ResumeError> {
        let shortcut = checkpoint
            .and_then(|bytes| self.play_from_checkpoint(journal, bytes))
            .or_else(|| self.play_from_answered(journal));
        if let Some(resumed) = shortcut {
            return Ok(resumed);
        }
        match self.play_from_keyframe(journal, self.scan.era_start) {
            Err(error @ ResumeError::Diverged(_)) => {
                let Some(mut resumed) = self.play_from_suspension(journal) else {
                    return Err(error);
                };
                tracing::warn!(%error, "the match goes on, but its replay will not verify");
                resumed.upgraded = Some(Upgraded {
                    from: self.scan.era.rules.clone(),
                    dropped: Vec::new(),
                });
                Ok(resumed)
            }
            outcome => outcome,
        }
    }

    fn play_from_checkpoint(
        &self,
        journal: &mut (impl Read + Seek),
        bytes: &[u8],
    ) -> Option<Resumed> {
        let checkpoint = self.fitting_checkpoint(bytes)?;
        let setup = Arc::new(self.scan.era.setup.unpack().ok()?);
        let state = checkpoint.state.unpack(usize::MAX).ok()?;
        let world = World::restore(self.game, setup, self.runtime, &state).ok();
        let world = world.filter(|world| world.tick() == checkpoint.tick)?;
        self.play_from(journal, world, checkpoint.receipts).ok()
    }

    /// Only a later turn shows that a state is this journal's, and one from before an upgrade has
    /// another layout.
    fn fitting_checkpoint(&self, bytes: &[u8]) -> Option<Checkpoint> {
        let checkpoint = Checkpoint::from_bytes(bytes).ok()?;
        let fits = checkpoint.tick > self.scan.era_start && checkpoint.tick < self.scan.tick();
        fits.then_some(checkpoint)
    }

    fn play_from_answered(&self, journal: &mut (impl Read + Seek)) -> Option<Resumed> {
        let answered = Note::last_answered(self.notes)?;
        let tick_rate = self.scan.era.setup.unpack().ok()?.tick_rate;
        let latest = self.scan.latest_start(answered, self.settings, tick_rate)?;
        self.play_from_keyframe(journal, latest).ok()
    }

    /// The turns before a suspension need not be simulated, so its state serves a game that has
    /// changed under the same version and schema.
    fn play_from_suspension(&self, journal: &mut (impl Read + Seek)) -> Option<Resumed> {
        let tick = Note::last_stopped(self.notes).filter(|&tick| tick > self.scan.era_start)?;
        let resumed = self.play_from_keyframe(journal, tick).ok();
        resumed.filter(|resumed| resumed.from == tick)
    }

    /// Starts from the last keyframe that is not after `latest`, or without one from the setup.
    fn play_from_keyframe(
        &self,
        journal: &mut (impl Read + Seek),
        latest: Tick,
    ) -> Result<Resumed, ResumeError> {
        let whole = self.scan.whole(journal)?;
        let playback = Playback::open_near_by_reading(whole, self.game, self.runtime, latest)?;
        let world = playback.into_world()?.world;
        let receipts = Note::receipts_at(self.notes, world.tick(), world.hash());
        self.play_from(journal, world, receipts.unwrap_or_default())
    }

    /// `receipts` are those from the turns up to the tick of `world`, by player.
    fn play_from(
        &self,
        journal: &mut (impl Read + Seek),
        world: World,
        receipts: Vec<Vec<Receipt>>,
    ) -> Result<Resumed, ResumeError> {
        let mut header = Header::new(self.game, world.setup()).map_err(MatchError::Setup)?;
        header.start = self.scan.first_tick;
        let written = Journal::resume(self.scan.place);
        let mut resumed = self.assemble(world, header, written, receipts)?;
        resumed.hosted.play_journal(journal, self.scan)?;
        Ok(resumed)
    }

    /// Gives the match at the tick of `world`, with its seats.
    fn assemble(
        &self,
        world: World,
        header: Header,
        journal: Journal,
        receipts: Vec<Vec<Receipt>>,
    ) -> Result<Resumed, ResumeError> {
        let from = world.tick();
        let mut hosted = Match::assemble(
            self.began,
            world,
            self.runtime,
            self.secrets,
            self.settings.clone(),
            header,
            journal,
        )?;
        hosted.restore_seats(self.notes, self.scan, receipts)?;
        Ok(Resumed {
            hosted,
            from,
            journal_bytes: self.scan.place.offset(),
            notes_bytes: self.notes_bytes,
            upgraded: None,
        })
    }
}
