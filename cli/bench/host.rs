//! `phalanx bench host`: many small live matches in one server, with clients over QUIC on loopback.

mod clients;
mod listener;
mod report;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use phalanx_config::{Catalogue, Scenario};
use phalanx_server::{Event, Host, Match, MatchSettings, NewMatch, Observer};
use phalanx_sim::setup::Setup;
use serde_json::json;

use self::clients::{Clients, Role};
use self::report::{Reading, Ticks, Usage};
use super::scenes;
use crate::cli::hosting::raise_file_limit;
use crate::cli::interrupt::{Interrupt, PATIENCE};
use crate::cli::lock;
use crate::cli::options::{NetworkOptions, SpeedOptions, start_network};
use crate::cli::{Console, Failure, Progress};

/// The least time from the last match's start to the first reading.
const WARM_UP: Duration = Duration::from_secs(2);

/// How much longer than the measuring the first match may have to run, while the others open.
const OPENING_TIME: Duration = Duration::from_secs(600);

/// The bot that plays both sides of a duel.
const BOT: &str = "rush";

/// How many readings follow the first.
const READINGS: u32 = 20;

#[derive(Args)]
pub(super) struct Arguments {
    /// How many matches run at once, each with two clients
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = value_parser!(u16).range(1..=2000))]
    matches: u16,
    /// How many units march in each
    #[arg(long, value_name = "N", default_value_t = 500)]
    #[arg(value_parser = value_parser!(u32).range(8..=1_000_000))]
    units: u32,
    /// Play real duels instead: a thin client's bot against the server's, with a thin spectator
    #[arg(long, conflicts_with = "units")]
    duels: bool,
    /// How long to measure
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = value_parser!(u32).range(1..=86_400))]
    seconds: u32,
    /// Where to make the data folder, which is deleted afterwards [default: among temporary files]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Be the process that the benchmark starts for its clients
    #[arg(long, hide = true)]
    as_clients: bool,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    speed: SpeedOptions,
}

/// Times the ticks, and once a second counts each match's units that march.
#[derive(Default)]
struct Stopwatch {
    /// A lock for every few matches, so that one which loses the processor holds up few others.
    ticks: [Mutex<Ticks>; 32],
}

impl Stopwatch {
    fn shard(&self, hosted: &Match) -> MutexGuard<'_, Ticks> {
        lock(&self.ticks[hosted.id().0 as usize % self.ticks.len()])
    }

    fn take(&self) -> Ticks {
        let mut all = Ticks::default();
        for shard in &self.ticks {
            all.add(std::mem::take(&mut lock(shard)));
        }
        all
    }
}

impl Observer for Stopwatch {
    fn event(&self, hosted: &Match, event: &Event) {
        if matches!(event, Event::Tick(tick) if tick.0.is_multiple_of(30)) {
            self.shard(hosted).count_units(hosted.world());
        }
    }

    fn ticked(&self, hosted: &Match, took: Duration) {
        self.shard(hosted).time(took);
    }
}

struct Bench<'a> {
    console: &'a Console,
    interrupt: Interrupt,
    /// The clients are dropped before the host, whose going would be a failure to them.
    clients: Clients,
    host: Host,
    stopwatch: Arc<Stopwatch>,
    options: &'a Arguments,
    setup: Setup,
}

pub(super) fn execute(console: &Console, options: &Arguments) -> Result<(), Failure> {
    if options.as_clients {
        return clients::execute(&options.network);
    }
    let matches = options.matches;
    let runtime = &options.speed.quiet_runtime()?;
    let length = Duration::from_secs(options.seconds.into());
    let warm_up = WARM_UP.max(length / READINGS);
    let game = phalanx_game::standard();
    let setup = match options.duels {
        true => Scenario::built_in("duel", &game, &Catalogue::standard())?.setup,
        false => scenes::back_and_forth(&game, options.units, OPENING_TIME + warm_up + length)?,
    };
    let parent = options.data.clone().unwrap_or_else(std::env::temp_dir);
    let data = tempfile::tempdir_in(&parent).map_err(Failure::write(&parent))?;
    let mut settings = options.network.loopback_host(data.path());
    settings.network.connections = settings.network.connections.max(4 * usize::from(matches));
    settings.network.connections_per_address = settings.network.connections;
    settings.matches = matches.into();

    raise_file_limit();
    let network = start_network()?;
    let tokio = network.handle();
    let stopwatch = Arc::new(Stopwatch::default());
    let mut bench = Bench {
        console,
        interrupt: Interrupt::catch()?,
        clients: Clients::start(&options.network, console.log_format)?,
        host: Host::start(tokio, &game, runtime, settings, stopwatch.clone())?,
        stopwatch,
        options,
        setup,
    };
    let mut progress = Progress::new(console, "opening", Some(matches.into()));
    for opened in 0..matches {
        if bench.interrupt.is_raised() {
            break;
        }
        bench.open()?;
        progress.show(opened.into(), String::new);
    }
    drop(progress);
    let (readings, ticks) = bench.measure(warm_up, length)?;

    let units = match options.duels {
        true => ticks.mean_units(),
        false => options.units,
    };
    let (fields, text) = report::sum_up(matches, units, &readings, &ticks);
    let fields = fields.and(json!({
        "duels": options.duels,
        "hash": null,
        "kernel": runtime.kernel().to_string(),
    }));
    let outcome = match bench.host.stats() {
        all if all.desyncs + all.storage_errors == 0 => bench.clients.finish(),
        _ => Err(Failure::Finding("a client or the disk failed".to_owned())),
    };
    console.finish(fields, text, outcome)
}

impl Bench<'_> {
    fn open(&mut self) -> Result<(), Failure> {
        let mut settings = MatchSettings::default();
        settings.longest = Duration::MAX;
        if self.options.duels {
            settings.bots.insert(1, BOT.to_owned());
            // Duels of one seed would all fight and end at the same moments.
            self.setup.seed += 1;
        }
        let request = NewMatch::new(self.setup.clone(), settings, "bench");
        let Some(invites) = self.host.invites(self.host.create(request)?.id) else {
            return Err(Failure::Finding("a match failed at its start".to_owned()));
        };
        let mut seats = invites.seats.iter().flatten();
        if self.options.duels {
            self.clients.join(Role::ThinSpectator, &invites.spectator)?;
            seats.try_for_each(|invite| self.clients.join(Role::ThinPlayer, invite))
        } else {
            seats.try_for_each(|invite| self.clients.join(Role::Listener, invite))
        }
    }

    /// Waits, and meanwhile starts a new duel for each one that ends.
    fn wait_until(&mut self, due: Instant) -> Result<(), Failure> {
        while Instant::now() < due && !self.interrupt.is_raised() {
            if self.options.duels && self.host.active() < usize::from(self.options.matches) {
                self.open()?;
            } else {
                thread::sleep(due.saturating_duration_since(Instant::now()).min(PATIENCE));
            }
        }
        Ok(())
    }

    fn measure(
        &mut self,
        warm_up: Duration,
        length: Duration,
    ) -> Result<(Vec<Reading>, Ticks), Failure> {
        let mut progress = Progress::new(self.console, "hosting", Some(READINGS.into()));
        self.wait_until(Instant::now() + warm_up)?;
        self.stopwatch.take();
        let first = self.read()?;
        let mut readings = vec![first];
        for number in 1..=READINGS {
            self.wait_until(first.at + length * number / READINGS)?;
            let reading = self.read()?;
            self.console.report_json("reading", reading.since(&first))?;
            progress.show(number.into(), || reading.describe_since(&first));
            readings.push(reading);
            if self.interrupt.is_raised() {
                break;
            }
        }
        Ok((readings, self.stopwatch.take()))
    }

    fn read(&mut self) -> Result<Reading, Failure> {
        let used_by_clients = self.clients.usage()?;
        let report = self.host.stats();
        let statuses = self.host.live().into_iter().filter_map(|info| info.status);
        let clients = statuses.flat_map(|status| status.clients);
        let behind: u32 = clients.map(|client| client.behind).sum();
        Ok(Reading {
            behind: f64::from(behind) / report.clients.max(1) as f64,
            at: Instant::now(),
            ticks: report.ticks,
            late_ticks: report.late_ticks,
            clients: report.clients,
            sent_bytes: report.network.sent_bytes,
            used_by_server: Usage::now(),
            used_by_clients,
        })
    }
}
