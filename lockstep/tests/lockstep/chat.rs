//! Who hears what.

use phalanx_lockstep::limits::{CHAT, SPECTATOR_CHAT};
use phalanx_protocol::{Audience, Denial, Request};
use phalanx_replay::Record;

use crate::table::{Table, seconds};

fn say(table: &mut Table, client: usize, audience: Audience, line: &str) {
    table.ask(client, Request::Chat(audience, line.parse().unwrap()));
}

#[test]
fn team_chat_reaches_only_the_team_and_spectators_reach_only_each_other() {
    let mut table = Table::custom(3, |settings| settings.free_teams = true);
    table.join(None, None);
    table.join(None, None);
    table.join_with(table.open_token(), |settings| settings.team = Some(0));
    table.wait(seconds(1));
    let spectator = table.watch();
    let _ = table.watch();
    say(&mut table, 0, Audience::All, "all");
    say(&mut table, 0, Audience::Team, "team");
    say(&mut table, spectator, Audience::All, "psst");
    say(&mut table, spectator, Audience::Team, "hey");

    let heard: Vec<_> = table
        .peers
        .iter()
        .map(|peer| peer.heard().join(" "))
        .collect();
    assert_eq!(
        heard,
        [
            "all team",
            "all",
            "all team",
            "all psst hey",
            "all psst hey"
        ]
    );
    let recorded = table
        .disk
        .records()
        .into_iter()
        .filter_map(|record| match record {
            Record::Chat(chat) => Some(chat.line.to_string()),
            _ => None,
        });
    assert_eq!(Vec::from_iter(recorded), ["all"]);
}

#[test]
fn chat_is_rationed_by_seat_across_connections_and_others_are_still_heard() {
    let mut table = Table::new(None).started();
    (0..CHAT.burst).for_each(|_| say(&mut table, 0, Audience::All, "spam"));
    let again = table.redial(0);
    say(&mut table, again, Audience::All, "spam");
    say(&mut table, 1, Audience::All, "hello");
    assert_eq!(table.peers[again].denials(), [Denial::TooOften]);
    table.wait(CHAT.every);
    say(&mut table, again, Audience::All, "sorry");
    assert_eq!(
        table.peers[1].heard()[CHAT.burst as usize..],
        ["hello", "sorry"]
    );
}

#[test]
fn a_crowd_of_spectators_is_rationed_as_a_whole() {
    let mut table = Table::new(None).started();
    let listener = table.watch();
    for _ in 0..2 * SPECTATOR_CHAT.burst {
        let spectator = table.greet(table.hosted.tokens().spectator);
        say(&mut table, spectator, Audience::All, "hi");
    }
    assert_eq!(
        table.peers[listener].heard().len() as u32,
        SPECTATOR_CHAT.burst
    );
}
