//! Tells whether a stored match is the one that the command line asks for.

use std::error::Error;

use phalanx_replay::{Record, ReplayFile};
use phalanx_server::{MatchInfo, MatchSettings, NewMatch};
use phalanx_sim::setup::Setup;
use phalanx_sim::{Game, Runtime, StateHash, Tick};

use crate::cli::settings::ServerSettings;

/// The tick and the hash of the state that a match plays on from, unless that is tick 0.
type Start = Option<(Tick, StateHash)>;

/// What a match must start from and be set to, to be resumed in the place of a new one.
pub(crate) struct ResumeCriteria {
    game: Game,
    /// The setup, within the server's limit on units.
    setup: Setup,
    settings: MatchSettings,
    /// Whether the operator left `longest` alone, so that it rose with other settings.
    is_longest_derived: bool,
    /// Whether the operator left `deserted_time` alone, so that it rose with other settings.
    is_deserted_time_derived: bool,
    /// Whether any seed will do, since none was asked for.
    pub(crate) is_seed_drawn: bool,
    pub(crate) start: Start,
}

impl ResumeCriteria {
    /// The criteria for a match from tick 0 with the seed of `request`.
    pub(crate) fn new(game: &Game, server: &ServerSettings, request: &NewMatch) -> Self {
        let mut setup = request.setup.clone();
        setup.max_entities = setup.max_entities.min(server.host.units_per_match);
        Self {
            game: game.clone(),
            setup,
            settings: request.settings.clone(),
            is_longest_derived: !server.is_given("match.longest"),
            is_deserted_time_derived: !server.is_given("match.deserted_time"),
            is_seed_drawn: false,
            start: None,
        }
    }

    pub(super) fn are_met_by(&self, info: &MatchInfo) -> bool {
        self.has_settings(&info.settings)
            && self.starts_like(info).unwrap_or_else(|error| {
                tracing::warn!(id = %info.id, %error, "cannot tell what the match started from");
                false
            })
    }

    /// A stored match may have a derived limit at its plain default, and still be of the same flags.
    fn has_settings(&self, stored: &MatchSettings) -> bool {
        let defaults = MatchSettings::default();
        let mut wanted = self.settings.clone();
        if self.is_longest_derived && stored.longest == defaults.longest {
            wanted.longest = defaults.longest;
        }
        if self.is_deserted_time_derived && stored.deserted_time == defaults.deserted_time {
            wanted.deserted_time = defaults.deserted_time;
        }
        *stored == wanted
    }

    /// The journal holds the whole setup, so a scenario's name or file plays no part.
    fn starts_like(&self, info: &MatchInfo) -> Result<bool, Box<dyn Error>> {
        let (stored, start) = self.beginning_of(&ReplayFile::open(&info.replay)?)?;
        let mut wanted = self.setup.clone();
        if self.is_seed_drawn {
            wanted.seed = stored.seed;
        }
        let is_with_chosen_teams = || {
            let chosen = self.game.with_teams(&wanted, &self.game.teams(&stored));
            self.settings.free_teams && chosen.as_ref() == Some(&stored)
        };
        Ok(start == self.start && (wanted == stored || is_with_chosen_teams()))
    }

    /// A journal's setup and [start](Self::start), as they are under this build's rules.
    fn beginning_of(&self, journal: &ReplayFile) -> Result<(Setup, Start), Box<dyn Error>> {
        let era = journal.first_era()?;
        let first = match journal.header().start {
            Tick(0) => None,
            _ => match journal.reader()?.next_record()? {
                Some(Record::Keyframe(first)) => Some(first),
                _ => return Err("its journal lacks its first state".into()),
            },
        };
        if era.is_of(&self.game) {
            return Ok((era.setup.unpack()?, first.map(|it| (it.tick, it.hash))));
        }
        let mut migration = era.migration(&self.game)?;
        let Some(first) = first else {
            // A patch may have changed the scenario's kinds along with the rules.
            let mut migration = migration.with_todays_kinds(&self.setup);
            return Ok((migration.setup(&era.setup.inflate()?)?, None));
        };
        let state = first.state.unpack(usize::MAX)?;
        let world = era.world_by(&mut migration, &Runtime::default(), Some(&state))?;
        let start = (world.tick(), world.hash());
        Ok((Setup::clone(world.setup()), Some(start)))
    }
}
