//! `phalanx bench host`: many small live matches in one server, with clients over QUIC on loopback.

mod figures;
mod listener;
mod scene;

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use cpu_time::{ProcessTime, ThreadTime};
use phalanx_server::{Event, Host, HostSettings, Match, MatchSettings, NewMatch, Observer};
use phalanx_sim::Game;
use phalanx_sim::setup::Setup;
use serde_json::json;

use self::figures::{Reading, Ticks};
use self::listener::Listener;
use super::usage::resident_memory;
use crate::console::{Console, Fields};
use crate::failure::Failure;
use crate::hosting::raise_file_limit;
use crate::interrupt::{Interrupt, PATIENCE};
use crate::options::{NetworkOptions, SpeedOptions};
use crate::progress::Progress;

/// From the last match's start to the first reading.
const WARM_UP: Duration = Duration::from_secs(2);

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
    /// How long to measure
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = value_parser!(u32).range(1..=86_400))]
    seconds: u32,
    /// Where to make the data folder, which is deleted afterwards [default: among temporary files]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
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
    fn add(&self, hosted: &Match, add: impl FnOnce(&mut Ticks)) {
        let shard = &self.ticks[hosted.id().0 as usize % self.ticks.len()];
        add(&mut shard.lock().expect("adding does not panic"));
    }

    fn take(&self) -> Ticks {
        let mut all = Ticks::default();
        for shard in &self.ticks {
            all.take_from(&mut shard.lock().expect("adding does not panic"));
        }
        all
    }
}

impl Observer for Stopwatch {
    fn event(&self, hosted: &Match, event: &Event) {
        if matches!(event, Event::Tick(tick) if tick.0.is_multiple_of(30)) {
            self.add(hosted, |ticks| ticks.count_units(hosted.world()));
        }
    }

    fn ticked(&self, hosted: &Match, took: Duration) {
        self.add(hosted, |ticks| ticks.time(took));
    }
}

struct Bench<'a> {
    console: &'a Console,
    interrupt: Interrupt,
    game: Game,
    host: Host,
    stopwatch: Arc<Stopwatch>,
    /// It has one thread, whose processor time is the clients'.
    client_network: &'a tokio::runtime::Runtime,
    /// The processor time of the thread that answers for all clients, in nanoseconds.
    answering: AtomicU64,
}

pub(super) fn execute(console: &Console, options: &Arguments) -> Result<(), Failure> {
    let (matches, units) = (options.matches, options.units);
    let runtime = &options.speed.without_warnings().runtime()?;
    let length = Duration::from_secs(options.seconds.into());
    let game = phalanx_game::standard();
    let setup = scene::setup(&game, units, length)?;
    let parent = options.data.clone().unwrap_or_else(std::env::temp_dir);
    let data = tempfile::tempdir_in(&parent).map_err(Failure::write(&parent))?;
    let mut settings = HostSettings::new((Ipv4Addr::LOCALHOST, 0).into(), data.path());
    settings.network.segmentation_offload = options.network.segmentation_offload();
    settings.network.connections = settings.network.connections.max(4 * usize::from(matches));
    settings.network.connections_per_address = settings.network.connections;
    settings.matches = matches.into();

    raise_file_limit();
    let network = options.network.start()?;
    let client_network = options.network.start_with(1)?;
    let stopwatch = Arc::new(Stopwatch::default());
    let bench = Bench {
        console,
        interrupt: Interrupt::catch()?,
        host: Host::start(
            network.handle(),
            &game,
            runtime,
            settings,
            stopwatch.clone(),
        )?,
        game,
        stopwatch,
        client_network: &client_network,
        answering: AtomicU64::new(0),
    };
    let (readings, ticks) = thread::scope(|scope| {
        let (joiners, joined) = mpsc::channel();
        let answer = || listener::answer_all(joined, &bench.answering);
        let answering = thread::Builder::new().spawn_scoped(scope, answer);
        let answering = answering.map_err(Failure::system("start the clients"))?;
        bench.open(matches, &setup, &joiners)?;
        let measured = bench.measure(length, || answering.is_finished())?;
        drop(joiners);
        answering.join().expect("the clients do not panic")?;
        Ok::<_, Failure>(measured)
    })?;

    let (fields, text) = figures::sum_up(matches, units, &readings, &ticks);
    let fields = fields.and(json!({ "hash": null, "kernel": runtime.kernel().to_string() }));
    let outcome = match bench.host.figures() {
        all if all.desyncs + all.storage_errors == 0 => Ok(()),
        _ => Err(Failure::Finding("a client or the disk failed".to_owned())),
    };
    console.finish(fields, text, outcome)
}

impl Bench<'_> {
    fn open(
        &self,
        matches: u16,
        setup: &Setup,
        joiners: &mpsc::Sender<Listener>,
    ) -> Result<(), Failure> {
        let mut progress = Progress::new(self.console, "opening", Some(matches.into()));
        let mut settings = MatchSettings::default();
        settings.longest = Duration::MAX;
        let offload = self.host.settings().network.segmentation_offload;
        for opened in (0..matches).take_while(|_| !self.interrupt.is_raised()) {
            let request = NewMatch::new(setup.clone(), settings.clone(), "bench");
            let invites = self.host.invites(self.host.create(request)?.id);
            for invite in invites.iter().flat_map(|it| it.seats.iter().flatten()) {
                let tokio = self.client_network.handle();
                // If the clients have failed, their thread says why.
                let _ = joiners.send(Listener::join(tokio, invite, &self.game, offload)?);
            }
            progress.show(opened.into(), String::new);
        }
        Ok(())
    }

    fn measure(
        &self,
        length: Duration,
        has_failed: impl Fn() -> bool,
    ) -> Result<(Vec<Reading>, Ticks), Failure> {
        let is_cut_short = || self.interrupt.is_raised() || has_failed();
        let wait_until = |due: Instant| {
            while Instant::now() < due && !is_cut_short() {
                thread::sleep(due.saturating_duration_since(Instant::now()).min(PATIENCE));
            }
        };
        let mut progress = Progress::new(self.console, "hosting", Some(READINGS.into()));
        wait_until(Instant::now() + WARM_UP);
        self.stopwatch.take();
        let first = self.read();
        let mut readings = vec![first];
        for number in 1..=READINGS {
            wait_until(first.at + length * number / READINGS);
            let reading = self.read();
            let fields = Fields::of(reading.since(&first));
            self.console.report_json("reading", fields)?;
            progress.show(number.into(), || reading.describe_since(&first));
            readings.push(reading);
            if is_cut_short() {
                break;
            }
        }
        Ok((readings, self.stopwatch.take()))
    }

    fn read(&self) -> Reading {
        let task = (self.client_network).spawn(async { ThreadTime::now().as_duration() });
        let carrying = self.client_network.block_on(task).unwrap_or_default();
        let figures = self.host.figures();
        let statuses = self.host.live().into_iter().filter_map(|info| info.status);
        let clients = statuses.flat_map(|status| status.clients);
        let behind: u32 = clients.map(|client| client.behind).sum();
        Reading {
            behind: f64::from(behind) / figures.clients.max(1) as f64,
            at: Instant::now(),
            ticks: figures.ticks,
            late_ticks: figures.late_ticks,
            clients: figures.clients,
            sent_bytes: figures.network.sent_bytes,
            processor: ProcessTime::now().as_duration(),
            clients_processor: carrying + Duration::from_nanos(self.answering.load(Relaxed)),
            memory: resident_memory(),
        }
    }
}
