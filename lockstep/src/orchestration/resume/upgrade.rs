//! Carries a match that was stored under older rules over to this build's, at its last tick.

use std::collections::VecDeque;
use std::io::{Read, Seek, Take};

use phalanx_protocol::limits::ORDER_WINDOW;
use phalanx_protocol::{Receipt, Rules};
use phalanx_replay::{Header, Keyframe, Migrated, Playback, ReplayError, Upgrade};
use phalanx_sim::schema::Dropped;
use phalanx_sim::{Tick, World};

use super::{ResumeError, Resumed, Resumption};
use crate::log::{Journal, Note};
use crate::orders::EarlierRules;
use crate::{Match, MatchError, Store};

/// What resuming has done to a match of older rules.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Upgraded {
    /// The rules that it was stored under. They equal this build's if the game has changed and its
    /// version has not.
    pub from: Rules,
    /// The stored data that this build's game has no place for.
    pub dropped: Vec<Dropped>,
}

/// The journal's last tick under this build's rules.
struct LastTick {
    world: World,
    dropped: Vec<Dropped>,
    /// Tick 0 has no such record.
    upgrade: Option<Upgrade>,
    /// By player, the receipts that clients may lack.
    receipts: Vec<Vec<Receipt>>,
}

impl LastTick {
    fn new(migrated: Migrated, receipts: Vec<Vec<Receipt>>) -> Self {
        Self {
            world: migrated.world,
            dropped: migrated.dropped,
            upgrade: migrated.upgrade,
            receipts,
        }
    }
}

impl Resumption<'_> {
    /// The notes are stored before the journal changes, and mean nothing until it has. So a crash at
    /// any point leaves the old match, which is upgraded again, or the new one.
    pub(super) fn upgrade(
        &self,
        journal: &mut (impl Read + Seek),
        checkpoint: Option<&[u8]>,
    ) -> Result<Resumed, ResumeError> {
        let last = self.last_tick(journal, checkpoint)?;
        if self.scan.end.is_some() {
            return self.play_from(journal, last.world, Vec::new());
        }
        let earlier = EarlierRules::of(&self.scan.era, self.game).map_err(ReplayError::from)?;
        let mut resumed = match last.upgrade.filter(|_| self.scan.has_turns()) {
            Some(upgrade) => {
                let mut resumed = self.play_from(journal, last.world, last.receipts)?;
                resumed.hosted.append_upgrade(earlier, &upgrade)?;
                resumed
            }
            None => self.begin_anew(last.world, earlier)?,
        };
        resumed.upgraded = Some(Upgraded {
            from: self.scan.era.rules.clone(),
            dropped: last.dropped,
        });
        Ok(resumed)
    }

    /// A journal without a turn is replaced, so that its replay needs no older rules.
    fn begin_anew(&self, world: World, earlier: EarlierRules) -> Result<Resumed, ResumeError> {
        let mut header = Header::new(self.game, world.setup()).map_err(MatchError::Setup)?;
        header.start = world.tick();
        let (mut journal, mut bytes) = Journal::begin(&header, &world)?;
        bytes.append(&mut journal.copy(&self.scan.preface));
        let mut resumed = self.assemble(world, header, journal, Vec::new())?;
        resumed.hosted.note_earlier_rules(earlier);
        resumed.hosted.core.out.store(Store::Begin(bytes));
        Ok(resumed)
    }

    fn last_tick(
        &self,
        journal: &mut (impl Read + Seek),
        checkpoint: Option<&[u8]>,
    ) -> Result<LastTick, ReplayError> {
        if self.scan.tick() == Tick(0) {
            return self.migrate_setup();
        }
        let Some(keyframe) = &self.scan.last_state else {
            return self.play_by_old_rules(journal, checkpoint);
        };
        let needs_receipts = self.scan.has_turns() && self.scan.end.is_none();
        match Note::receipts_at(self.notes, keyframe.tick, keyframe.hash) {
            None if needs_receipts => self.play_by_old_rules(journal, checkpoint),
            receipts => Ok(LastTick::new(
                self.migrate_state(keyframe)?,
                receipts.unwrap_or_default(),
            )),
        }
    }

    fn migrate_setup(&self) -> Result<LastTick, ReplayError> {
        let era = &self.scan.era;
        let mut migration = era.migration(self.game)?;
        Ok(LastTick {
            world: era.world_by(&mut migration, self.runtime, None)?,
            dropped: migration.dropped().to_vec(),
            upgrade: None,
            receipts: Vec::new(),
        })
    }

    fn migrate_state(&self, keyframe: &Keyframe) -> Result<Migrated, ReplayError> {
        let tick = keyframe.tick;
        let state = keyframe.state.unpack(usize::MAX).map_err(|error| {
            let cause = error.to_string();
            ReplayError::Keyframe { tick, cause }
        })?;
        let era = &self.scan.era;
        era.migrate(self.game, self.runtime, &state, keyframe.hash)
    }

    /// Plays every turn whose receipts a client may lack, and migrates the state after the last.
    /// A module is slow, so that starts from the checkpoint if it can.
    fn play_by_old_rules(
        &self,
        journal: &mut (impl Read + Seek),
        checkpoint: Option<&[u8]>,
    ) -> Result<LastTick, ReplayError> {
        let answered = Note::last_answered(self.notes).unwrap_or(Tick(0));
        let latest = answered.clamp(self.scan.era_start, self.scan.tick());
        if let Some(checkpoint) = checkpoint.and_then(|bytes| self.fitting_checkpoint(bytes))
            && let Ok(state) = checkpoint.state.unpack(usize::MAX)
        {
            let mut playback = self.playback_near(journal, latest)?;
            if playback.tick() < checkpoint.tick && playback.skip_to(&state).is_ok() {
                return self.play_to_the_last_tick(playback, checkpoint.receipts);
            }
        }
        let playback = self.playback_near(journal, latest)?;
        let noted = Note::receipts_at(self.notes, playback.tick(), playback.simulation().hash());
        self.play_to_the_last_tick(playback, noted.unwrap_or_default())
    }

    fn playback_near<'j, R: Read + Seek>(
        &self,
        journal: &'j mut R,
        tick: Tick,
    ) -> Result<Playback<Take<&'j mut R>>, ReplayError> {
        Playback::open_near_by_reading(self.scan.whole(journal)?, self.game, self.runtime, tick)
    }

    /// `receipts` are those from the turns up to the tick of `playback`, by player.
    fn play_to_the_last_tick(
        &self,
        mut playback: Playback<impl Read + Seek>,
        receipts: Vec<Vec<Receipt>>,
    ) -> Result<LastTick, ReplayError> {
        let ticks = self.scan.tick().0 - playback.tick().0;
        tracing::info!(ticks, "playing the last turns by the old rules");
        let mut receipts = Vec::from_iter(receipts.into_iter().map(VecDeque::from));
        let players = playback.ruleset().summary().players;
        receipts.resize_with(players.into(), VecDeque::new);
        while let Some(turn) = playback.check()?.cloned() {
            playback.advance()?;
            for (player, receipt) in playback.simulation().receipts(&turn)? {
                if let Some(kept) = receipts.get_mut(usize::from(player.0)) {
                    if kept.len() == ORDER_WINDOW {
                        kept.pop_front();
                    }
                    kept.push_back(receipt);
                }
            }
        }
        let receipts = receipts.into_iter().map(Vec::from).collect();
        Ok(LastTick::new(playback.into_world()?, receipts))
    }
}

impl Match {
    fn append_upgrade(
        &mut self,
        earlier: EarlierRules,
        upgrade: &Upgrade,
    ) -> Result<(), MatchError> {
        let record = self.log.upgrade(upgrade)?;
        self.core.out.note(&Note::stopped(&self.core, &self.orders));
        self.note_earlier_rules(earlier);
        self.core.out.store(Store::Keyframe(record));
        Ok(())
    }

    /// Waits until this note and those before it are on the disk.
    fn note_earlier_rules(&mut self, earlier: EarlierRules) {
        self.core.out.note(&Note::Upgraded(earlier.clone()));
        self.core.out.store(Store::Sync);
        self.core.authority.remember(earlier);
    }
}
