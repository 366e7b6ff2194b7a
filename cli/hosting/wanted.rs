//! Tells whether a stored match is the one that the command line asks for.

use std::error::Error;
use std::fs::File;
use std::io::BufReader;

use phalanx_replay::{Reader, Record};
use phalanx_server::{MatchInfo, MatchSettings, NewMatch};
use phalanx_sim::setup::Setup;
use phalanx_sim::{Game, StateHash, Tick, World};

/// What a match must start from and be set to, to be resumed in the place of a new one.
pub(crate) struct Wanted {
    setup: Setup,
    settings: MatchSettings,
    pub(crate) derived: Derived,
    /// Whether any seed will do, since none was asked for.
    is_seed_drawn: bool,
    /// The state that it plays on from, unless that is tick 0.
    later: Option<(Tick, StateHash)>,
}

/// Which of the settings the operator has not given.
#[derive(Default)]
pub(crate) struct Derived {
    pub(crate) longest: bool,
    pub(crate) deserted_time: bool,
}

impl Wanted {
    pub(crate) fn of_scenario(request: &NewMatch, is_seed_drawn: bool) -> Self {
        Self {
            setup: request.setup.clone(),
            settings: request.settings.clone(),
            derived: Derived::default(),
            is_seed_drawn,
            later: None,
        }
    }

    pub(crate) fn playing_on(request: &NewMatch, world: &World) -> Self {
        Self {
            later: (world.tick() > Tick(0)).then(|| (world.tick(), world.hash())),
            ..Self::of_scenario(request, false)
        }
    }

    /// `units_per_match` is the server's limit.
    pub(super) fn is(&self, info: &MatchInfo, game: &Game, units_per_match: u32) -> bool {
        if !self.has_settings(&info.settings) {
            return false;
        }
        let compared = self.starts_like(info, game, units_per_match);
        compared.unwrap_or_else(|error| {
            tracing::warn!(id = %info.id, %error, "cannot tell what the match started from");
            false
        })
    }

    /// Two limits rise with others when the operator leaves them alone. A stored match may have
    /// them at their plain defaults, and still be of the same flags.
    fn has_settings(&self, stored: &MatchSettings) -> bool {
        let usual = MatchSettings::default();
        let mut wanted = self.settings.clone();
        if self.derived.longest && stored.longest == usual.longest {
            wanted.longest = usual.longest;
        }
        if self.derived.deserted_time && stored.deserted_time == usual.deserted_time {
            wanted.deserted_time = usual.deserted_time;
        }
        *stored == wanted
    }

    /// The journal holds the whole setup, so a scenario's name or file plays no part.
    fn starts_like(
        &self,
        info: &MatchInfo,
        game: &Game,
        units_per_match: u32,
    ) -> Result<bool, Box<dyn Error>> {
        let mut journal = Reader::open(BufReader::new(File::open(&info.replay)?))?;
        let stored = journal.header().unpack_setup()?;
        let later = match journal.header().start {
            Tick(0) => None,
            _ => match journal.next_record()? {
                Some(Record::Keyframe(first)) => Some((first.tick, first.hash)),
                _ => return Err("its journal lacks its first state".into()),
            },
        };

        let mut wanted = self.setup.clone();
        wanted.max_entities = wanted.max_entities.min(units_per_match);
        if self.is_seed_drawn {
            wanted.seed = stored.seed;
        }
        let is_with_chosen_teams = || {
            let chosen = game.with_teams(&wanted, &game.teams(&stored));
            self.settings.free_teams && chosen.as_ref() == Some(&stored)
        };
        Ok(later == self.later && (wanted == stored || is_with_chosen_teams()))
    }
}
