//! A game whose orders bring down their match, or the whole server.

use std::{env, fs, process};

use phalanx_sim::{Bot, Commands, Context, Game, Issued, Order, OrderError, State, Tick, World};
use serde::Deserialize;

use crate::PLAYS;
use phalanx_testkit::Sandbox;

/// The status of a process that an order has ended.
const DOOMED: i32 = 70;

#[derive(Clone, State, Deserialize)]
struct Doom {
    fatal: bool,
}

impl Order for Doom {
    const NAME: &'static str = "Doom";

    fn apply(
        &self,
        _: Issued<'_>,
        _: &Context<'_>,
        _: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        if self.fatal {
            // Like an abort nothing can catch it, but it leaves no core dump.
            process::exit(DOOMED);
        }
        panic!("doom\u{1b}[2J");
    }
}

impl Bot for Doom {
    fn think(&mut self, world: &World, orders: &mut Vec<Vec<u8>>) {
        if world.tick() == Tick(5) {
            orders.push(world.game().order([], self));
        }
    }
}

pub fn game() -> Game {
    Game::builder("doom", 1)
        .order::<Doom>()
        .bot("exit", |_| Box::new(Doom { fatal: true }))
        .bot("panic", |_| Box::new(Doom { fatal: false }))
        .build()
        .unwrap()
}

fn sandbox() -> Sandbox {
    Sandbox::of(env::current_exe().unwrap(), &[(PLAYS, "doom")])
}

pub fn a_match_that_ends_the_process_twice_is_set_aside_and_the_server_goes_on() {
    let sandbox = sandbox();
    let (first, listening) = sandbox.serve_at("127.0.0.1:0", "track --bot 0=exit");
    let player = sandbox.start(&format!("join {}", listening["invite"].as_str().unwrap()));
    assert_eq!(first.wait().status, DOOMED);
    drop(player);
    let journal = || fs::read(listening["replay"].as_str().unwrap()).unwrap();
    let recorded = journal();
    let again = "serve --listen 127.0.0.1:0 --data data";
    assert_eq!(sandbox.run(again).status, DOOMED);

    let (third, fresh) = sandbox.serve_at("127.0.0.1:0", "track --ticks 1 --once");
    assert_ne!(fresh["match"], listening["match"]);
    assert!(third.log().contains("brought the server down twice"));
    let invite = fresh["invite"].as_str().unwrap();
    let _players = [sandbox.join(invite, ""), sandbox.join(invite, "")];
    assert_eq!(third.wait().summary(0)["ticks"], 1);
    assert_eq!(journal(), recorded);

    let id = listening["match"].as_str().unwrap();
    fs::remove_file(sandbox.path(&format!("data/matches/{id}/strikes"))).unwrap();
    assert_eq!(sandbox.run(again).status, DOOMED, "it is tried again");
}

pub fn a_panic_fails_the_match_for_good_and_the_command_with_it() {
    let sandbox = sandbox();
    let line = "track --bot 0=panic --bot 1=panic --once";
    let (mut server, first) = sandbox.serve_at("127.0.0.1:0", line);
    let summary = server.wait_for_event("finished");
    assert_eq!(summary["state"], "failed");
    assert_eq!(summary["error"], "the match failed: doom [2J");
    assert_eq!(server.status(), 1);

    let (_server, second) = sandbox.serve_at("127.0.0.1:0", "track");
    assert_ne!(second["match"], first["match"]);
}
