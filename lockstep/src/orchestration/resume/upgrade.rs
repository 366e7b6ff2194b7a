//! Carries a match that was stored under older rules over to this build's, at its last tick.

use std::collections::VecDeque;
use std::io::{Read, Seek};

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
    /// The rules that it was stored under. They equal this build's if only the schema has changed.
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
    pub(super) fn upgrade(&self, journal: &mut (impl Read + Seek)) -> Result<Resumed, ResumeError> {
        let last = self.last_tick(journal)?;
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

    fn last_tick(&self, journal: &mut (impl Read + Seek)) -> Result<LastTick, ReplayError> {
        if self.scan.tick() == Tick(0) {
            return self.migrate_setup();
        }
        let Some(keyframe) = &self.scan.last_state else {
            return self.play_by_old_rules(journal);
        };
        let needs_receipts = self.scan.has_turns() && self.scan.end.is_none();
        match Note::receipts_at(self.notes, keyframe.tick, keyframe.hash) {
            None if needs_receipts => self.play_by_old_rules(journal),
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
            world: era.world_by(&mut migration, self.game, self.runtime, None)?,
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
    fn play_by_old_rules(&self, journal: &mut (impl Read + Seek)) -> Result<LastTick, ReplayError> {
        let answered = Note::last_answered(self.notes).unwrap_or(Tick(0));
        let latest = answered.clamp(self.scan.era_start, self.scan.tick());
        let whole = self.scan.whole(journal)?;
        let mut playback = Playback::open_near_by_reading(whole, self.game, self.runtime, latest)?;

        let noted = Note::receipts_at(self.notes, playback.tick(), playback.simulation().hash());
        let mut receipts = Vec::from_iter(noted.into_iter().flatten().map(VecDeque::from));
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
