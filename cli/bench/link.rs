//! `phalanx bench link`: a real server and real clients, with a bad link between them.

mod relay;
mod report;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use phalanx_client::{Client, ClientSettings, Event};
use phalanx_protocol::{Invite, MatchId};
use phalanx_server::{Command, CongestionControl, Host, Match, MatchSettings, NewMatch, Observer};
use phalanx_sim::{Game, Runtime, Tick};
use serde_json::json;
use tokio::runtime::Handle;

use self::relay::{Conditions, Relay};
use self::report::Report;
use super::{scenes, unit_count};
use crate::cli::interrupt::PATIENCE;
use crate::cli::lock;
use crate::cli::options::{NetworkOptions, SpeedOptions, start_network};
use crate::cli::{Console, Failure, Progress};

/// The ticks before the timing starts, in which the setup's last packets settle.
const WARM_UP: u32 = 30;

#[derive(Args)]
pub(super) struct Arguments {
    /// The sizes of the matches, which are played one after the other
    #[arg(long, value_name = "N,..", default_value = "100,20000")]
    #[arg(value_delimiter = ',', value_parser = unit_count())]
    units: Vec<u32>,
    /// How many turns of each match to time
    #[arg(long, value_name = "N", default_value_t = 900)]
    #[arg(value_parser = value_parser!(u32).range(1..=500_000))]
    ticks: u32,
    /// The percentage of packets that is lost in each direction
    #[arg(long, value_name = "PERCENT", default_value_t = 10, value_parser = value_parser!(u8).range(..=50))]
    loss: u8,
    /// The round trip
    #[arg(long, value_name = "MS", default_value_t = 150, value_parser = value_parser!(u16).range(..=2000))]
    round_trip: u16,
    /// The most by which a packet is early or late, which reorders packets
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = value_parser!(u16).range(..=1000))]
    jitter: u16,
    /// The link's bandwidth in each direction [default: no limit]
    #[arg(long, value_name = "KBIT/S", value_parser = value_parser!(u32).range(64..))]
    bandwidth: Option<u32>,
    /// The server's congestion control: delay or cubic
    #[arg(long, value_name = "NAME", default_value_t)]
    congestion: CongestionControl,
    /// Decides which packets are lost, and their jitter
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// A bot of the standard game, whose orders then fill the turns [default: no orders]
    #[arg(long, value_name = "NAME")]
    bot: Option<String>,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    speed: SpeedOptions,
}

/// What only the server can see of its matches.
#[derive(Default)]
struct Log {
    sealed: Mutex<HashMap<(MatchId, Tick), Instant>>,
    snapshot_bytes: Mutex<HashMap<MatchId, u64>>,
}

impl Observer for Log {
    fn ticked(&self, hosted: &Match, took: Duration) {
        let turn = (hosted.id(), hosted.world().tick());
        lock(&self.sealed).insert(turn, Instant::now() - took);
    }

    fn event(&self, hosted: &Match, event: &phalanx_server::Event) {
        if let phalanx_server::Event::Snapshot { bytes, .. } = event {
            lock(&self.snapshot_bytes).insert(hosted.id(), *bytes);
        }
    }
}

struct Bench<'a> {
    console: &'a Console,
    tokio: &'a Handle,
    game: Game,
    runtime: Runtime,
    host: Host,
    log: Arc<Log>,
    settings: ClientSettings,
    conditions: Conditions,
    ticks: u32,
}

pub(super) fn execute(console: &Console, arguments: &Arguments) -> Result<(), Failure> {
    let game = phalanx_game::standard();
    let mut settings = arguments.network.client_settings();
    settings.replica.bot = arguments.bot.clone();
    settings.replica.check(&game)?;
    let data = tempfile::tempdir().map_err(Failure::system("make a data folder"))?;
    let mut hosting = arguments.network.loopback_host(data.path());
    hosting.network.congestion = arguments.congestion;
    let network = start_network()?;
    let tokio = network.handle();
    let server_runtime = arguments.speed.quiet_runtime()?;
    let log = Arc::<Log>::default();
    let bench = Bench {
        console,
        tokio,
        host: Host::start(tokio, &game, &server_runtime, hosting, log.clone())?,
        runtime: arguments.speed.quiet_runtime()?,
        game,
        log,
        settings,
        conditions: Conditions {
            loss: f64::from(arguments.loss) / 100.0,
            delay: Duration::from_millis(arguments.round_trip.into()) / 2,
            jitter: Duration::from_millis(arguments.jitter.into()),
            bits_per_second: arguments.bandwidth.map(|kbit| 1000 * u64::from(kbit)),
            seed: arguments.seed,
        },
        ticks: arguments.ticks,
    };

    let mut on_time = 1.0_f64;
    let mut traffic = 0;
    for &units in &arguments.units {
        let report = bench.measure(units)?;
        console.report("measured", report.fields(), &report)?;
        on_time = on_time.min(report.on_time());
        traffic = traffic.max(report.wire_bytes_per_second());
    }
    let fields = json!({
        "ticks": arguments.ticks,
        "hash": null,
        "on_time": on_time,
        "wire_bytes_per_second": traffic,
        "loss_percent": arguments.loss,
        "round_trip_ms": arguments.round_trip,
        "jitter_ms": arguments.jitter,
        "bandwidth_kbit": arguments.bandwidth,
        "seed": arguments.seed,
    });
    let text = format!(
        "loss {}%, round trip {} ms, jitter {} ms, seed {}",
        arguments.loss, arguments.round_trip, arguments.jitter, arguments.seed
    );
    console.finish(fields, text, Ok(()))
}

impl Bench<'_> {
    /// Plays one match: first its player is timed, and then a spectator who joins late.
    fn measure(&self, units: u32) -> Result<Report, Failure> {
        let id = self.open(units)?;
        let invites = self.host.invites(id).ok_or_else(ended)?;
        let seat = invites.seats.into_iter().flatten().next();
        let (mut player, relay) = self.join(&seat.ok_or_else(ended)?, &self.settings)?;
        let last = WARM_UP + self.ticks;
        let mut progress = Progress::new(self.console, "link", Some(last.into()));
        let mut reach = |goal: u32, times: &mut Vec<(Tick, Instant)>| loop {
            let tick = next_world(&mut player)?;
            times.push((tick, Instant::now()));
            progress.show(tick.0.into(), || format!("{units} units"));
            if tick.0 >= goal {
                return Ok::<_, Failure>((Instant::now(), relay.sent()));
            }
        };
        let mut simulated = Vec::new();
        let (began, before) = reach(WARM_UP, &mut Vec::new())?;
        let (finished, after) = reach(last, &mut simulated)?;

        let mut watching = self.settings.clone();
        watching.replica.bot = None;
        let (mut spectator, _relay) = self.join(&invites.spectator, &watching)?;
        let welcomed = Instant::now();
        next_world(&mut spectator)?;
        let load_time = welcomed.elapsed();
        let _ = self.host.command(id, Command::End);
        spectator.leave();
        player.leave();

        let sealed = lock(&self.log.sealed);
        let latency = |tick: u32| {
            // A turn that a snapshot skipped counts as simulated with the snapshot.
            let (_, time) = simulated.get(simulated.partition_point(|(at, _)| at.0 < tick))?;
            Some(time.saturating_duration_since(*sealed.get(&(id, Tick(tick)))?))
        };
        let latencies: Option<Vec<_>> = (WARM_UP + 1..=last).map(latency).collect();
        let mut latencies = latencies.ok_or_else(ended)?;
        latencies.sort_unstable();
        Ok(Report {
            units,
            delay: self.conditions.delay,
            latencies,
            packets: after.packets - before.packets,
            bytes: after.bytes - before.bytes,
            time: finished - began,
            welcome_time: welcomed - finished,
            load_time,
            snapshot_bytes: lock(&self.log.snapshot_bytes).get(&id).copied(),
        })
    }

    fn open(&self, units: u32) -> Result<MatchId, Failure> {
        let workload = scenes::march(units);
        let mut setup = workload.setup(&self.game)?;
        setup.players = 1;
        let request = NewMatch::new(setup, MatchSettings::default(), workload.name);
        let unopened = |error| Failure::Usage(format!("cannot open the match: {error}"));
        Ok(self.host.create(request).map_err(unopened)?.id)
    }

    fn join(&self, invite: &Invite, settings: &ClientSettings) -> Result<(Client, Relay), Failure> {
        let relay = Relay::start(self.tokio, self.host.address(), self.conditions);
        let relay = relay.map_err(Failure::system("start the relay"))?;
        let invite = Invite::new(relay.address, invite.fingerprint, invite.token);
        let client = Client::join(self.tokio, &invite, &self.game, &self.runtime, settings)?;
        Ok((client, relay))
    }
}

/// Polls until the client has loaded or simulated a tick.
fn next_world(client: &mut Client) -> Result<Tick, Failure> {
    loop {
        match client.poll(PATIENCE)? {
            Some(Event::Loaded(tick) | Event::Tick(tick)) => return Ok(tick),
            Some(Event::Ended { .. }) => return Err(ended()),
            _ => {}
        }
    }
}

fn ended() -> Failure {
    Failure::usage("the match ended before it was measured")
}
