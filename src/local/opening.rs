//! Opens a local match from a setup or a saved game, seats its bots and its player, and starts it.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Instant;

use phalanx_client::{ClientError, Replica, ReplicaSettings, Source};
use phalanx_lockstep::{CommandError, MatchError, MatchSettings};
use phalanx_protocol::{
    MatchId, Name, Occupant, Phase, SeatView, Secret, ServerMessage, Start, Token, Transfer,
    Welcome,
};
use phalanx_sim::schema::Dropped;
use phalanx_sim::setup::Setup;
use phalanx_sim::{Game, PlayerId, Runtime, Tick, World};

use super::{LocalError, LocalMatch, Stage};
use crate::bots::Bots;
use crate::saved::SavedGame;

/// Nobody else can reach the match, so nothing of it is secret.
const NO_SECRET: Secret = Secret([0; 16]);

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
    /// A new match. It takes as long as building the world, and runs from the first poll on.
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
        Self::open(world, runtime, &MatchSettings::default(), settings)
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
        let mut hosting = MatchSettings::default();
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
        let mut local = Self::open(world, runtime, &hosting, &settings)?;
        let mut replica = local.take_replica();
        for (_, order) in loaded.waiting.into_iter().filter(|it| it.0 == player) {
            if let Err(error) = replica.order(order) {
                tracing::warn!(%error, "an order in the saved game is refused");
            }
        }
        while let Some(message) = replica.poll_transmit() {
            local.send(message)?;
        }
        local.replica = Some(replica);
        local.dropped = loaded.dropped;
        Ok(local)
    }

    /// The data in the [loaded](Self::load) game that this version has no place for.
    pub fn dropped(&self) -> &[Dropped] {
        &self.dropped
    }

    /// `saved` has the names of a saved game's players, and those who are out.
    fn open(
        world: World,
        runtime: &Runtime,
        saved: &MatchSettings,
        settings: &LocalSettings,
    ) -> Result<Self, LocalError> {
        let player = settings.player.unwrap_or_default();
        let bots = bot_names(&world, player, settings).map_err(MatchError::from)?;
        if player.0 >= world.setup().players
            || bots.contains_key(&player.0)
            || saved.out.contains(&player.0)
        {
            return Err(LocalError::Seat(player));
        }
        let seats = seats(&world, &bots, saved, settings);
        let playing = bots.iter().filter(|(seat, _)| !saved.out.contains(seat));
        let playing = playing.map(|(&seat, name)| (PlayerId(seat), name));
        let bots = Bots::at_seats(world.game(), playing).expect("the names have been checked");
        let world = Arc::new(world);
        Ok(Self {
            replica: Some(welcomed_replica(&world, runtime, &seats, settings)?),
            stage: Stage::Between(world),
            phase: Phase::Running,
            tick_limit: settings.tick_limit.unwrap_or(Tick(u32::MAX - 1)),
            speed: 1.0,
            player,
            seats,
            bots,
            waiting: Vec::new(),
            is_resigning: false,
            forfeits: Vec::new(),
            outbox: VecDeque::new(),
            saving: Weak::new(),
            dropped: Vec::new(),
        })
    }
}

/// The name of each seat's bot.
fn bot_names(
    world: &World,
    player: PlayerId,
    settings: &LocalSettings,
) -> Result<BTreeMap<u16, String>, CommandError> {
    let others = (0..world.setup().players).filter(|&seat| seat != player.0);
    let mut bots =
        BTreeMap::from_iter(others.filter_map(|seat| Some((seat, settings.bot.clone()?))));
    bots.extend(settings.bots.clone());
    for (&seat, name) in &bots {
        if seat >= world.setup().players {
            return Err(CommandError::NoSuchSeat(PlayerId(seat)));
        }
        if world.game().bot_names().all(|known| known != name) {
            return Err(CommandError::NoSuchBot(name.clone()));
        }
    }
    Ok(bots)
}

fn seats(
    world: &World,
    bots: &BTreeMap<u16, String>,
    saved: &MatchSettings,
    settings: &LocalSettings,
) -> Vec<SeatView> {
    let seat = |(number, team)| {
        let player = PlayerId(number);
        let saved_name = saved.names.get(&number).cloned().unwrap_or_default();
        let (occupant, name) = match bots.get(&number) {
            // A save knows a seat's bot by the seat's name.
            Some(bot) => (Occupant::Bot, Name::new(bot).unwrap_or_default()),
            None if player != settings.player.unwrap_or_default() => (Occupant::Vacant, saved_name),
            None if settings.name == Name::default() => (Occupant::Client, saved_name),
            None => (Occupant::Client, settings.name.clone()),
        };
        let mut seat = SeatView::new(player, name, team, occupant);
        seat.forfeited = saved.out.contains(&number);
        seat
    };
    let teams = world.game().teams(world.setup());
    (0..).zip(teams).map(seat).collect()
}

/// A replica that has been told all that a server would, and takes `world` at its first poll.
fn welcomed_replica(
    world: &Arc<World>,
    runtime: &Runtime,
    seats: &[SeatView],
    settings: &LocalSettings,
) -> Result<Replica, ClientError> {
    let mut replica_settings = ReplicaSettings::default();
    replica_settings.bot = settings.autopilot.clone();
    let token = Token {
        match_id: MatchId(0),
        secret: NO_SECRET,
    };
    let mut replica = Replica::new(world.game(), runtime, token, NO_SECRET, &replica_settings)?;
    replica.provide_world(world.clone());

    let mut welcome = Welcome::new(Some(settings.player.unwrap_or_default()), 1, 0);
    welcome.tick_limit = settings.tick_limit;
    let transfer = Transfer {
        round: 1,
        tick: world.tick(),
        setup: 0,
        setup_bytes: 0,
        start: Start::Setup,
    };
    let now = Instant::now();
    replica.handle_connected(now);
    for message in [
        ServerMessage::Welcome(welcome),
        ServerMessage::Seats(seats.to_vec()),
        ServerMessage::Phase(Phase::Running),
        ServerMessage::Transfer(transfer),
    ] {
        replica.handle_message(now, message)?;
    }
    Ok(replica)
}
