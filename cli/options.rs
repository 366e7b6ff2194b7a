//! The flags that several commands share, and what is made of them.

use std::net::Ipv4Addr;
use std::num::NonZero;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use phalanx_client::ClientSettings;
use phalanx_config::Scenario;
use phalanx_server::HostSettings;
use phalanx_sim::{Game, Kernel, Runtime, Tuning, World};

use crate::cli::{Context, Failure};

/// The folder for the server's key and replays, unless `--data` names another.
pub(crate) const DEFAULT_DATA: &str = "phalanx-data";

/// The limit of `--threads`: more than any processor has cores, too few to exhaust the system.
const THREADS: i64 = 1024;

/// Two threads are enough, since the network only moves a few small messages a tick.
const NETWORK_THREADS: usize = 2;

#[derive(Args)]
#[command(next_help_heading = "Speed (none of these changes a hash)")]
pub(crate) struct SpeedOptions {
    /// Threads that simulate [default: one a core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=THREADS))]
    threads: Option<u16>,
    /// The vector kernel: auto, portable, avx2, avx512 or neon
    #[arg(long, value_name = "NAME", default_value = "auto")]
    kernel: Kernel,
    /// Change a tuning key of the engine; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    set: Vec<(String, String)>,
}

impl SpeedOptions {
    pub(crate) fn runtime(&self) -> Result<Runtime, Failure> {
        let cores = || thread::available_parallelism().map_or(1, NonZero::get);
        self.runtime_with(self.threads.map_or_else(cores, usize::from))
    }

    /// The first of its flags that asks for more than the default.
    pub(crate) fn first_given(&self) -> Option<&'static str> {
        self.threads
            .map(|_| "--threads")
            .or((self.kernel != Kernel::Auto).then_some("--kernel"))
            .or(self.set.first().map(|_| "--set"))
    }

    /// A runtime that logs no phase as slow, unless `--set` asks for that.
    #[cfg(feature = "bench")]
    pub(crate) fn quiet_runtime(&self) -> Result<Runtime, Failure> {
        let never = ("diagnostics.slow_ms".to_owned(), u64::MAX.to_string());
        let set = [&[never], &self.set[..]].concat();
        Self { set, ..*self }.runtime()
    }

    /// The same kernel and tuning on another number of threads.
    pub(crate) fn runtime_with(&self, threads: usize) -> Result<Runtime, Failure> {
        let mut tuning = Tuning::default();
        for (key, value) in &self.set {
            tuning.set(key, value)?;
        }
        Ok(Runtime::new(threads, self.kernel, tuning)?.with_clock(clock))
    }
}

/// The time since this was first called.
fn clock() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

pub(crate) fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

#[derive(Args)]
pub(crate) struct SeedOption {
    /// Use this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl SeedOption {
    pub(crate) fn is_given(&self) -> bool {
        self.seed.is_some()
    }

    /// The scenario with this name or path.
    pub(crate) fn scenario(&self, context: &Context, scenario: &Path) -> Result<Scenario, Failure> {
        let mut scenario = Scenario::load(scenario, &context.game, &context.catalogue)?;
        scenario.setup.seed = self.seed.unwrap_or(scenario.setup.seed);
        Ok(scenario)
    }
}

/// The scenario's tick 0. A mistake in its setup is given its line.
pub(crate) fn first_world(
    game: &Game,
    scenario: &Scenario,
    runtime: &Runtime,
) -> Result<World, Failure> {
    let world = World::new(game, Arc::new(scenario.setup.clone()), runtime);
    Ok(world.map_err(|error| scenario.explain(error))?)
}

#[derive(Args, Default)]
pub(crate) struct NetworkOptions {
    /// Send packets one by one, for hosts on which UDP segmentation offload fails
    #[arg(long)]
    no_segmentation_offload: bool,
}

impl NetworkOptions {
    pub(crate) fn segmentation_offload(&self) -> bool {
        !self.no_segmentation_offload
    }

    pub(crate) fn client_settings(&self) -> ClientSettings {
        let mut settings = ClientSettings::default();
        settings.segmentation_offload = self.segmentation_offload();
        settings
    }

    /// The settings of a host on a free port of loopback.
    pub(crate) fn loopback_host(&self, data: &Path) -> HostSettings {
        let mut settings = HostSettings::new((Ipv4Addr::LOCALHOST, 0).into(), data);
        settings.network.segmentation_offload = self.segmentation_offload();
        settings
    }
}

/// The threads that run QUIC. No simulation runs on them.
pub(crate) fn start_network() -> Result<tokio::runtime::Runtime, Failure> {
    start_network_with(NETWORK_THREADS)
}

pub(crate) fn start_network_with(threads: usize) -> Result<tokio::runtime::Runtime, Failure> {
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads)
        .thread_name("phalanx-network")
        .enable_all()
        .build()
        .map_err(Failure::system("start the network's threads"))
}
