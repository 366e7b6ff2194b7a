//! A match whose lobby is at a later tick than 0.

use phalanx_lockstep::{Command, MatchSettings};
use phalanx_protocol::{Denial, EndReason, Entry, Phase, Request};
use phalanx_replay::Spacing;
use phalanx_sim::{Runtime, Tick, World};

use crate::table::{Table, seconds, settings};

const FIRST: u32 = 900;

fn wanderers(players: u16) -> Table {
    Table::custom(players, |settings| {
        settings
            .bots
            .extend((0..players).map(|player| (player, "wander".to_owned())));
    })
}

fn lobby_of(earlier: &Table, change: impl FnOnce(&mut MatchSettings)) -> Table {
    let world = earlier.hosted.world();
    let mut settings = settings(None);
    let setup = world.setup().clone();
    let state = world.snapshot().encode();
    change(&mut settings);
    let copy = World::restore(world.game(), setup, &Runtime::default(), &state);
    Table::around(copy.unwrap(), settings)
}

fn lobby(players: u16, change: impl FnOnce(&mut MatchSettings)) -> Table {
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
    for table in [&mut earlier, &mut plain, &mut killed] {
        table.advance(50);
        table.stop_and_agree(&[]);
    }
    assert_eq!(
        [plain.hosted.end(), killed.hosted.end()],
        [earlier.hosted.end(); 2]
    );
}

#[test]
fn the_lobby_is_still_a_lobby_after_a_kill_and_needs_its_first_keyframe_whatever_the_setting() {
    let mut table = lobby(2, |settings| settings.keyframes = Spacing::Never);
    let first = table.join(Some("wander"), None);
    assert_eq!(table.peers[first].tick(), FIRST);
    table.restart(seconds(1));
    let first = table.redial(first);
    table.wait(seconds(20));
    assert_eq!((table.hosted.phase(), table.tick()), (Phase::Lobby, FIRST));
    let second = table.join(None, None);
    table.advance(40);
    table.stop_and_agree(&[first, second]);
    assert_eq!(table.disk.keyframes(), [(FIRST, FIRST)]);
}

#[test]
fn a_checkpoint_from_before_the_first_tick_is_passed_over() {
    let mut earlier = Table::custom(2, |settings| settings.checkpoint_work = 1).started();
    earlier.advance(400);
    let mut table = lobby_of(&earlier, |_| {});
    table.disk.checkpoint = Some(earlier.disk.checkpoint.unwrap());
    table.restart(seconds(1));
    assert_eq!(table.tick(), 400);
}

#[test]
fn delayed_spectators_stay_at_the_first_tick_for_their_delay_also_across_a_restart() {
    let mut table = lobby(2, |settings| settings.spectator_delay = seconds(5));
    let early = table.watch();
    let mut table = table.started();
    table.advance(100);
    let late = table.watch();
    assert_eq!(
        [early, late].map(|client| table.peers[client].tick()),
        [FIRST; 2]
    );
    let public = table.status().public_bytes;
    assert_eq!(table.disk.told_by(public), Tick(FIRST));

    table.restart(seconds(1));
    assert_eq!(table.status().public_bytes, public);
    let clients = [
        table.redial(1),
        table.redial(2),
        table.redial(early),
        table.watch(),
    ];
    table.advance(60);
    let ticks = clients.map(|client| table.peers[client].tick() - FIRST);
    assert_eq!(ticks, [160, 160, 10, 10]);
    table.command(Command::End).unwrap();
    table.wait(seconds(6));
    table.assert_all_agree(&clients);
}

#[test]
fn a_desync_at_the_first_tick_or_soon_after_it_is_diagnosed() {
    let mut table = lobby(2, |_| {});
    let clients = [
        table.join(None, Some(FIRST)),
        table.join(None, Some(FIRST + 3)),
    ];
    table.advance(30);
    table.stop_and_agree(&clients);
    let reports = table.desyncs().into_iter();
    let found = reports.map(|report| (report.tick.0, report.differences[0].field.as_str()));
    assert_eq!(
        Vec::from_iter(found),
        [(FIRST, "position.x"), (FIRST + 3, "position.x")]
    );
}

#[test]
fn the_longest_duration_counts_only_what_was_played_here() {
    let mut table = lobby(2, |settings| settings.longest = seconds(10)).started();
    table.advance(150);
    table.restart(seconds(1));
    let clients = [table.redial(0), table.redial(1)];
    table.wait(seconds(6));
    let end = table.hosted.end().unwrap();
    assert_eq!(
        (end.tick, &end.reason),
        (Tick(FIRST + 299), &EndReason::Expired)
    );
    table.assert_all_agree(&clients);
}

#[test]
fn teams_stay_as_they_were() {
    let mut table = lobby(3, |settings| settings.free_teams = true);
    let client = table.join(None, None);
    table.ask(client, Request::Team(1));
    let denial = Denial::team("a match that plays on keeps its teams");
    assert_eq!(
        (table.peers[client].denials(), table.view(0).team),
        (vec![denial], 0)
    );
}

#[test]
fn a_player_who_was_out_has_no_invite_is_not_waited_for_and_does_not_forfeit_again() {
    let mut table = lobby(3, |settings| settings.out = [0].into());
    table
        .command(Command::Kick(phalanx_sim::PlayerId(0)))
        .unwrap();
    assert!(table.hosted.tokens().seats[0].is_none() && table.view(0).forfeited);
    let mut table = table.started();
    table.advance(5);
    table.restart(seconds(1));
    let clients = [table.redial(0), table.redial(1)];
    table.advance(5);
    table.stop_and_agree(&clients);
    let turns = table.disk.turns();
    let entries: Vec<&Entry> = turns.iter().flat_map(|turn| &turn.entries).collect();
    assert_eq!((turns.len(), entries), (10, Vec::new()));
}

#[test]
fn bots_play_on_beside_a_player_who_was_out_without_being_deserted() {
    let mut table = lobby(2, |settings| {
        settings.out = [0].into();
        settings.bots = [(1, "wander".to_owned())].into();
    });
    table.advance(20);
    assert_eq!(
        (table.hosted.phase(), table.tick()),
        (Phase::Running, FIRST + 20)
    );
}
