//! The commands on a small game of the tests' own.
//!
//! This program is also that game's binary, which is why it has its own `main`.

mod bots;
mod doom;
mod files;
#[path = "../support/race.rs"]
mod race;
mod results;
#[path = "../support/mod.rs"]
mod support;

use std::env;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use phalanx::Catalogue;
use support::Sandbox;

/// Set for the processes that play the game.
const PLAYS: &str = "PHALANX_TESTS_PLAY";

fn sandbox() -> Sandbox {
    Sandbox::of(env::current_exe().unwrap(), &[(PLAYS, "race")])
}

macro_rules! trials {
    ($($test:path,)*) => {
        vec![$(Trial::test(stringify!($test), || {
            $test();
            Ok(())
        })),*]
    };
}

fn main() -> ExitCode {
    if let Some(name) = env::var_os(PLAYS) {
        let game = if name == "doom" {
            doom::game
        } else {
            race::game
        };
        let track = "(map: Open(width: 8, height: 8), players: 2)";
        return phalanx::main(game(), Catalogue::default().with_scenario("track", track));
    }
    let trials = trials![
        bots::a_match_of_bots_is_the_same_on_every_run_and_its_replay_verifies,
        bots::neither_seat_wins_every_dead_heat,
        bots::a_bot_gets_no_more_into_a_turn_than_a_server_would_allow,
        bots::wrong_bots_are_refused_before_a_file_is_touched,
        doom::a_match_that_ends_the_process_twice_is_set_aside_and_the_server_goes_on,
        doom::a_panic_fails_the_match_for_good_and_the_command_with_it,
        files::each_event_is_a_line_whatever_its_form_and_field_names,
        files::a_picture_shows_each_thing_at_its_place_and_size,
        files::a_replay_gives_the_same_picture_as_its_run,
        files::a_picture_is_framed_on_the_action_or_as_asked,
        results::a_run_ends_on_the_verdict_and_every_summary_shows_it,
        results::a_run_that_is_never_decided_says_when_it_will_stop_and_does,
        results::a_replay_with_another_result_is_a_mismatch,
        results::a_hosted_match_ends_on_the_verdict_and_refusals_are_counted_without_a_flood,
        results::the_demo_prefers_rush_and_may_end_early,
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
