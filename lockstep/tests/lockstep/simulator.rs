//! Whole matches of the real logic among faults that a seed chooses.
//!
//! `SIMULATOR_SEEDS=0..10000` picks other seeds than the first 200, and `SIMULATOR_SEEDS=17` just one.

mod client;
mod faults;
mod invariants;
mod link;
mod rng;
mod server;

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};
use std::{env, panic, thread};

use phalanx_sim::Game;

use crate::harness::seconds;
use client::Client;
use link::Link;
use rng::Rng;
use server::Server;

const STEP: Duration = Duration::from_millis(20);
/// Faults begin within this time. It and the longest of them are less than the grace period.
const FAULT_TIME: Duration = Duration::from_secs(45);
/// A match that has not closed by then has hung.
const TIMEOUT: Duration = Duration::from_secs(600);

/// How often each thing has happened, which shows that the faults bite.
type Tally = BTreeMap<&'static str, u64>;

struct Simulation {
    rng: Rng,
    game: Game,
    now: Instant,
    server: Server,
    clients: Vec<Client>,
    /// By [`ClientId`](phalanx_lockstep::ClientId).
    links: Vec<Link>,
    tally: Tally,
}

impl Simulation {
    fn new(seed: u64, game: &Game) -> Self {
        let mut rng = Rng::new(seed);
        let now = Instant::now();
        let server = Server::open(&mut rng, game, now);
        let mut simulation = Self {
            rng,
            game: game.clone(),
            now,
            server,
            clients: Vec::new(),
            links: Vec::new(),
            tally: Tally::new(),
        };
        simulation.invite_clients();
        simulation.carry_out();
        simulation.server.disk.sync();
        simulation
    }

    fn run(mut self) -> Tally {
        let began = self.now;
        while !(self.server.is_closed && self.clients.iter().all(Client::is_done)) {
            self.now += STEP;
            assert!(self.now < began + TIMEOUT, "the match does not finish");
            if self.now < began + FAULT_TIME {
                self.inject_faults();
            }
            self.run_server();
            (0..self.clients.len()).for_each(|client| self.run_client(client));
        }
        self.check_invariants();
        self.tally
    }

    fn count(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }

    fn after_up_to(&mut self, most: u64) -> Instant {
        self.now + self.rng.time(seconds(most))
    }
}

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("SIMULATOR_SEEDS") else {
        return 0..200;
    };
    let number = |text: &str| text.parse().expect("SIMULATOR_SEEDS is N or FROM..TO");
    match text.split_once("..") {
        Some((from, to)) => number(from)..number(to),
        None => number(&text)..number(&text) + 1,
    }
}

fn simulate(seeds: impl Iterator<Item = u64>) -> Vec<Tally> {
    let game = phalanx_game::standard();
    let run = |seed| {
        let simulation = panic::AssertUnwindSafe(|| Simulation::new(seed, &game).run());
        let failed = |_| panic!("seed {seed} fails; repeat it with SIMULATOR_SEEDS={seed}");
        panic::catch_unwind(simulation).unwrap_or_else(failed)
    };
    seeds.map(run).collect()
}

#[test]
fn matches_finish_in_agreement_with_each_order_once_whatever_goes_wrong() {
    let seeds = seeds();
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let mut total = Tally::new();
    thread::scope(|scope| {
        let share = |first| seeds.clone().skip(first).step_by(threads);
        let spawn = |first| scope.spawn(move || simulate(share(first)));
        for worker in (0..threads).map(spawn).collect::<Vec<_>>() {
            let tallies = worker
                .join()
                .unwrap_or_else(|why| panic::resume_unwind(why));
            for (what, count) in tallies.into_iter().flatten() {
                *total.entry(what).or_default() += count;
            }
        }
    });
    println!("seeds {seeds:?}: {total:#?}");
    if seeds.end - seeds.start >= 200 {
        for what in invariants::MUST_HAPPEN {
            assert!(total.contains_key(what), "no seed has had any {what:?}");
        }
    }
}

#[test]
fn a_seed_repeats_exactly() {
    assert_eq!(simulate(0..4), simulate(0..4));
}
