//! Who hears what.

use phalanx_lockstep::limits::{CHAT, SPECTATOR_CHAT};
use phalanx_protocol::{Audience, Denial, Request};
use phalanx_replay::Record;

use crate::harness::{Harness, seconds};

fn say(harness: &mut Harness, client: usize, audience: Audience, line: &str) {
    harness.request(client, Request::Chat(audience, line.parse().unwrap()));
}

#[test]
fn team_chat_reaches_only_the_team_and_spectators_reach_only_each_other() {
    let mut harness = Harness::custom(3, |settings| settings.free_teams = true);
    harness.join(None, None);
    harness.join(None, None);
    harness.join_with(harness.open_token(), |settings| settings.team = Some(0));
    harness.wait(seconds(1));
    let spectator = harness.watch();
    let _ = harness.watch();
    say(&mut harness, 0, Audience::All, "all");
    say(&mut harness, 0, Audience::Team, "team");
    say(&mut harness, spectator, Audience::All, "psst");
    say(&mut harness, spectator, Audience::Team, "hey");

    let heard: Vec<_> = harness
        .clients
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
    let recorded = harness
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
    let mut harness = Harness::new(None).started();
    (0..CHAT.burst).for_each(|_| say(&mut harness, 0, Audience::All, "spam"));
    let again = harness.reconnect(0);
    say(&mut harness, again, Audience::All, "spam");
    say(&mut harness, 1, Audience::All, "hello");
    assert_eq!(harness.clients[again].denials(), [Denial::TooOften]);
    harness.wait(CHAT.every);
    say(&mut harness, again, Audience::All, "sorry");
    assert_eq!(
        harness.clients[1].heard()[CHAT.burst as usize..],
        ["hello", "sorry"]
    );
}

#[test]
fn a_crowd_of_spectators_is_rationed_as_a_whole() {
    let mut harness = Harness::new(None).started();
    let listener = harness.watch();
    for _ in 0..2 * SPECTATOR_CHAT.burst {
        let spectator = harness.send_hello(harness.hosted.tokens().spectator);
        say(&mut harness, spectator, Audience::All, "hi");
    }
    assert_eq!(
        harness.clients[listener].heard().len() as u32,
        SPECTATOR_CHAT.burst
    );
}
