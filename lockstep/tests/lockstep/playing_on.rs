//! A match whose lobby is at a later tick than 0.

use phalanx_lockstep::{Command, MatchSettings};
use phalanx_protocol::{Denial, EndReason, Entry, Phase, Request};
use phalanx_replay::Spacing;
use phalanx_sim::{Runtime, Tick, World};

use crate::harness::{Harness, seconds, settings};

const FIRST: u32 = 900;

fn wanderers(players: u16) -> Harness {
    Harness::custom(players, |settings| {
        settings
            .bots
            .extend((0..players).map(|player| (player, "wander".to_owned())));
    })
}

fn lobby_of(earlier: &Harness, change: impl FnOnce(&mut MatchSettings)) -> Harness {
    let world = earlier.hosted.world();
    let mut settings = settings(None);
    let setup = world.setup().clone();
    let state = world.snapshot().encode();
    change(&mut settings);
    let copy = World::restore(world.game(), setup, &Runtime::default(), &state);
    Harness::around(copy.unwrap(), settings)
}

fn lobby(players: u16, change: impl FnOnce(&mut MatchSettings)) -> Harness {
    let mut earlier = wanderers(players);
    earlier.advance(FIRST);
    lobby_of(&earlier, change)
}

#[test]
fn the_same_bots_play_on_as_they_would_have_even_after_a_kill_before_the_first_turn() {
    let mut earlier = wanderers(2);
    earlier.advance(FIRST);
    let bots =
        |settings: &mut MatchSettings| settings.bots = earlier.hosted.settings().bots.clone();
    let mut plain = lobby_of(&earlier, bots);
    let mut killed = lobby_of(&earlier, bots);
    killed.restart(seconds(1));
    for harness in [&mut earlier, &mut plain, &mut killed] {
        harness.advance(50);
        harness.stop_and_agree(&[]);
    }
    assert_eq!(
        [plain.hosted.end(), killed.hosted.end()],
        [earlier.hosted.end(); 2]
    );
}

#[test]
fn the_lobby_is_still_a_lobby_after_a_kill_and_needs_its_first_keyframe_whatever_the_setting() {
    let mut harness = lobby(2, |settings| settings.keyframes = Spacing::Never);
    let first = harness.join(Some("wander"), None);
    assert_eq!(harness.clients[first].tick(), FIRST);
    harness.restart(seconds(1));
    let first = harness.reconnect(first);
    harness.wait(seconds(20));
    assert_eq!(
        (harness.hosted.phase(), harness.tick()),
        (Phase::Lobby, FIRST)
    );
    let second = harness.join(None, None);
    harness.advance(40);
    harness.stop_and_agree(&[first, second]);
    assert_eq!(harness.disk.keyframes(), [(FIRST, FIRST)]);
}

#[test]
fn a_checkpoint_from_before_the_first_tick_is_passed_over() {
    let mut earlier = Harness::custom(2, |settings| settings.checkpoint_work = 1).started();
    earlier.advance(400);
    let mut harness = lobby_of(&earlier, |_| {});
    harness.disk.checkpoint = Some(earlier.disk.checkpoint.unwrap());
    harness.restart(seconds(1));
    assert_eq!(harness.tick(), 400);
}

#[test]
fn delayed_spectators_stay_at_the_first_tick_for_their_delay_also_across_a_restart() {
    let mut harness = lobby(2, |settings| settings.spectator_delay = seconds(5));
    let early = harness.watch();
    let mut harness = harness.started();
    harness.advance(100);
    let late = harness.watch();
    assert_eq!(
        [early, late].map(|client| harness.clients[client].tick()),
        [FIRST; 2]
    );
    let public = harness.status().public_bytes;
    assert_eq!(harness.disk.told_by(public), Tick(FIRST));

    harness.restart(seconds(1));
    assert_eq!(harness.status().public_bytes, public);
    let clients = [
        harness.reconnect(1),
        harness.reconnect(2),
        harness.reconnect(early),
        harness.watch(),
    ];
    harness.advance(60);
    let ticks = clients.map(|client| harness.clients[client].tick() - FIRST);
    assert_eq!(ticks, [160, 160, 10, 10]);
    harness.command(Command::End).unwrap();
    harness.wait(seconds(6));
    harness.assert_all_agree(&clients);
}

#[test]
fn a_desync_at_the_first_tick_or_soon_after_it_is_diagnosed() {
    let mut harness = lobby(2, |_| {});
    let clients = [
        harness.join(None, Some(FIRST)),
        harness.join(None, Some(FIRST + 3)),
    ];
    harness.advance(30);
    harness.stop_and_agree(&clients);
    let reports = harness.desyncs().into_iter();
    let found = reports.map(|report| (report.tick.0, report.differences[0].field.as_str()));
    assert_eq!(
        Vec::from_iter(found),
        [(FIRST, "position.x"), (FIRST + 3, "position.x")]
    );
}

#[test]
fn the_longest_duration_counts_only_what_was_played_here() {
    let mut harness = lobby(2, |settings| settings.longest = seconds(10)).started();
    harness.advance(150);
    harness.restart(seconds(1));
    let clients = [harness.reconnect(0), harness.reconnect(1)];
    harness.wait(seconds(6));
    let end = harness.hosted.end().unwrap();
    assert_eq!(
        (end.tick, &end.reason),
        (Tick(FIRST + 299), &EndReason::Expired)
    );
    harness.assert_all_agree(&clients);
}

#[test]
fn teams_stay_as_they_were() {
    let mut harness = lobby(3, |settings| settings.free_teams = true);
    let client = harness.join(None, None);
    harness.request(client, Request::Team(1));
    let denial = Denial::team("a match that plays on keeps its teams");
    assert_eq!(
        (harness.clients[client].denials(), harness.view(0).team),
        (vec![denial], 0)
    );
}

#[test]
fn a_player_who_was_out_has_no_invite_is_not_waited_for_and_does_not_forfeit_again() {
    let mut harness = lobby(3, |settings| settings.out = [0].into());
    harness
        .command(Command::Kick(phalanx_sim::PlayerId(0)))
        .unwrap();
    assert!(harness.hosted.tokens().seats[0].is_none() && harness.view(0).forfeited);
    let mut harness = harness.started();
    harness.advance(5);
    harness.restart(seconds(1));
    let clients = [harness.reconnect(0), harness.reconnect(1)];
    harness.advance(5);
    harness.stop_and_agree(&clients);
    let turns = harness.disk.turns();
    let entries: Vec<&Entry> = turns.iter().flat_map(|turn| &turn.entries).collect();
    assert_eq!((turns.len(), entries), (10, Vec::new()));
}

#[test]
fn bots_play_on_beside_a_player_who_was_out_without_being_deserted() {
    let mut harness = lobby(2, |settings| {
        settings.out = [0].into();
        settings.bots = [(1, "wander".to_owned())].into();
    });
    harness.advance(20);
    assert_eq!(
        (harness.hosted.phase(), harness.tick()),
        (Phase::Running, FIRST + 20)
    );
}
