//! Opens a local match from a setup or a saved game, seats its bots and its player, and starts it.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use phalanx_client::{ClientError, Replica, ReplicaSettings, Source, SourceEvent};
use phalanx_lockstep::{Command, Match, MatchSecrets, MatchSettings};
use phalanx_protocol::{MatchId, Name, Occupant, Secret};
use phalanx_replay::Spacing;
use phalanx_sim::schema::Dropped;
use phalanx_sim::setup::Setup;
use phalanx_sim::{Game, PlayerId, Runtime, Tick, World};

use super::{LocalError, LocalMatch};
use crate::saved::SavedGame;

/// Nobody else can reach the match, so nothing of it is secret.
const SECRETS: MatchSecrets = MatchSecrets::new(MatchId(0), [0; 32], 0);

/// Who plays a local match, and for how long.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LocalSettings {
    /// The player's seat. By default it is the one of the saved game, or else the first.
    pub player: Option<PlayerId>,
    /// The player's name. By default it is the one of the saved game.
    pub name: Name,
    /// The names of the game's bots, by seat. They overrule those of a saved game.
    pub bots: BTreeMap<u16, String>,
    /// The bot of each seat that still has none. Without one, such a seat gives no orders.
    pub bot: Option<String>,
    /// A bot that gives orders for the player, as behind a title screen.
    pub autopilot: Option<String>,
    /// The last tick, unless the game gives a verdict first.
    pub tick_limit: Option<Tick>,
    /// A setup of today, whose kinds a loaded game takes in place of its own of the same names.
    /// Without one it keeps those that it was saved with.
    pub todays_kinds: Option<Setup>,
}

impl LocalMatch {
    /// A new match. It takes as long as building the world twice, and runs from the first poll on.
    ///
    /// # Errors
    ///
    /// If the setup is invalid, or the settings name a seat or a bot that there is not.
    pub fn start(
        game: &Game,
        runtime: &Runtime,
        setup: Setup,
        settings: &LocalSettings,
    ) -> Result<Self, LocalError> {
        let world = World::new(game, Arc::new(setup), runtime)?;
        Self::open(world, runtime, without_limits(), settings)
    }

    /// Plays on from the last tick of a [saved game](Self::save), or of any other replay.
    ///
    /// The save of an older version is migrated by names. See what was [`dropped`](Self::dropped).
    ///
    /// # Errors
    ///
    /// If the file is unreadable, damaged, of a decided game or cannot be migrated, or as [`start`](Self::start).
    pub fn load(
        game: &Game,
        runtime: &Runtime,
        path: &Path,
        settings: &LocalSettings,
    ) -> Result<Self, LocalError> {
        let mut hosting = without_limits();
        let mut settings = settings.clone();
        let saved = SavedGame::open(path, None)?;
        let kinds = settings.todays_kinds.take();
        let loaded = saved.load(game, runtime, kinds.as_ref(), &mut hosting, |_| true)?;
        let loaded = loaded.expect("it was never given up");
        let world = loaded.world;

        let players = world.setup().players;
        let seats = || saved.seats().filter(|seat| seat.player.0 < players);
        let own_seat = seats().find(|seat| {
            seat.occupant == Occupant::Client && !settings.bots.contains_key(&seat.player.0)
        });
        let saved_player = own_seat.map(|seat| seat.player).unwrap_or_default();
        let player = *settings.player.get_or_insert(saved_player);
        for seat in seats().filter(|seat| seat.occupant == Occupant::Bot && seat.player != player) {
            // A bot's seat bears the bot's name, unless it was given another.
            if let Some(bot) = world
                .game()
                .bot_names()
                .find(|&bot| bot == seat.name.as_str())
            {
                settings.bots.entry(seat.player.0).or_insert(bot.to_owned());
            }
        }
        let mut local = Self::open(world, runtime, hosting, &settings)?;
        let mut replica = local.take_replica();
        for (_, order) in loaded.waiting.into_iter().filter(|it| it.0 == player) {
            if let Err(error) = replica.order(order) {
                tracing::warn!(%error, "an order in the saved game is refused");
            }
        }
        local.prepare(replica)?;
        local.dropped = loaded.dropped;
        Ok(local)
    }

    /// The data in the [loaded](Self::load) game that this version has no place for.
    pub fn dropped(&self) -> &[Dropped] {
        &self.dropped
    }

    fn open(
        world: World,
        runtime: &Runtime,
        mut hosting: MatchSettings,
        settings: &LocalSettings,
    ) -> Result<Self, LocalError> {
        let game = world.game().clone();
        let clock = Instant::now();
        let player = settings.player.unwrap_or_default();
        let others = (0..world.setup().players).filter(|&seat| seat != player.0);
        hosting.bots = others
            .filter_map(|seat| Some((seat, settings.bot.clone()?)))
            .collect();
        hosting.bots.extend(settings.bots.clone());
        // A bot's seat must bear the bot's name, by which a save knows it.
        hosting
            .names
            .retain(|seat, _| !hosting.bots.contains_key(seat));
        hosting.tick_limit = settings.tick_limit;
        let hosted = Match::open(clock, world, runtime, SECRETS, hosting)?;

        let token = hosted.tokens().seats.get(usize::from(player.0)).copied();
        let token = token.flatten().ok_or(LocalError::Seat(player))?;
        let mut replica_settings = ReplicaSettings::default();
        replica_settings.name = settings.name.clone();
        replica_settings.bot = settings.autopilot.clone();
        let mut replica = Replica::new(&game, runtime, token, Secret([0; 16]), &replica_settings)?;
        let mut local = Self {
            hosted,
            replica: None,
            player,
            clock,
            polled: None,
            speed: 1.0,
            outbox: VecDeque::new(),
            resigning: None,
            saving: Weak::new(),
            dropped: Vec::new(),
        };
        replica.handle_connected(clock);
        local.prepare(replica)?;
        // A seat without a bot would be waited for.
        let started = local.hosted.handle_command(clock, Command::Start);
        started.map_err(|error| LocalError::Match(error.into()))?;
        local.run_server();
        Ok(local)
    }

    /// Passes messages both ways and loads the replica's world, so that the first frame need not.
    /// The replica then waits for its session.
    fn prepare(&mut self, mut replica: Replica) -> Result<(), ClientError> {
        loop {
            while let Some(SourceEvent::Message(message)) = self.outbox.pop_front() {
                replica.handle_message(self.clock, message)?;
            }
            replica.preload(self.clock)?;
            match replica.poll_transmit() {
                Some(message) => self.send(message)?,
                None => break,
            }
        }
        self.replica = Some(replica);
        Ok(())
    }
}

fn without_limits() -> MatchSettings {
    let mut settings = MatchSettings::default();
    settings.longest = Duration::MAX;
    settings.grace = Duration::MAX;
    settings.keyframes = Spacing::Never;
    settings.checkpoint_work = u64::MAX;
    settings
}
