//! The commands on a small game of the tests' own.
//!
//! This program is also that game's binary, which is why it has its own `main`.

mod bots;
mod doom;
mod faults;
mod files;
mod landscape;
mod modes;
mod outpost;
mod replays;
mod results;
mod synctest;

use std::env;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use phalanx::Catalogue;
use phalanx_testkit::Sandbox;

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
        if name == "outpost" {
            return phalanx::main(faults::game(), outpost::catalogue());
        }
        let game = match name.to_str() {
            Some("doom") => doom::game,
            Some("landscape") => landscape::game,
            _ => phalanx_testkit::race::game,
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
        files::init_writes_a_scenario_of_this_game,
        landscape::a_picture_shows_terrains_heights_cliffs_and_facing,
        landscape::a_picture_shows_the_ground_as_it_is_at_its_tick,
        landscape::a_players_picture_has_only_what_the_team_sees_and_remembers,
        landscape::a_players_picture_has_more_units_than_a_view_lists,
        modes::the_standard_binary_follows_the_game_unless_it_brings_a_bot,
        modes::a_bot_without_a_thin_form_is_refused_before_a_seat_is_taken,
        replays::every_command_reads_the_replays_of_the_game,
        replays::a_fault_leads_from_two_replays_to_its_system,
        replays::twins_that_agree_go_on_past_a_recording_that_differs,
        results::a_run_ends_on_the_verdict_and_every_summary_shows_it,
        results::a_run_that_is_never_decided_says_when_it_will_stop_and_does,
        results::a_replay_with_another_result_is_a_mismatch,
        results::a_hosted_match_ends_on_the_verdict_and_refusals_are_counted_without_a_flood,
        results::the_demo_prefers_rush_and_may_end_early,
        synctest::a_sound_game_passes_with_the_hash_of_a_plain_run,
        synctest::state_outside_the_snapshot_is_named,
        synctest::the_order_of_a_hash_map_is_named,
        synctest::a_system_that_reads_the_clock_is_named,
        synctest::dependence_on_the_thread_is_named_even_in_a_small_world,
        synctest::a_fault_that_never_recurs_is_named,
        synctest::a_command_is_blamed_on_its_system_among_those_that_share_its_flush,
        synctest::a_spawn_is_not_blamed_on_the_systems_whose_ids_it_shifts,
        synctest::commands_in_another_order_are_named_when_ids_or_hooks_can_tell,
        synctest::an_event_is_blamed_on_its_sender_and_not_on_the_system_that_acts_on_it,
        synctest::code_that_is_no_system_is_named_by_its_stage,
        synctest::a_panic_in_one_twin_is_a_finding,
        synctest::a_failed_restore_is_a_finding_with_the_field_that_was_lost,
        synctest::the_text_has_the_twins_and_the_whole_finding,
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
