//! What a person's client is told: each line of chat once, its standing, and the match once it is out.

use phalanx_lockstep::{Command, MatchSettings};
use phalanx_protocol::{Audience, ClientMessage, Denial, Mode, Request, ServerMessage, Standing};
use phalanx_sim::PlayerId;
use serde_json::json;

use crate::harness::{Harness, seconds};

impl Harness {
    /// Three people, who are the connections of their numbers.
    fn of_three(change: impl FnOnce(&mut MatchSettings)) -> Self {
        let mut harness = Self::to_the_last(change);
        for player in 0..3 {
            let client = harness.seat_interactive(player);
            harness.request(client, Request::Ready(true));
        }
        harness
    }

    fn watch_as_a_person(&mut self) -> usize {
        let client = self.enter(Mode::Thin, self.hosted.tokens().spectator);
        self.send_json(client, json!({ "Interactive": {} }));
        client
    }

    fn speak(&mut self, client: usize, id: u64, audience: &str, line: &str) {
        let say = json!({ "id": format!("{id:016x}"), "audience": audience, "line": line });
        self.send_json(client, json!({ "Say": say }));
    }

    fn lines(&self, client: usize) -> Vec<&str> {
        let batches = self.clients[client].pick(|message| match message {
            ServerMessage::Lines(lines) => Some(lines),
            _ => None,
        });
        let lines = batches.into_iter().flatten();
        lines.map(|line| line.chat.line.as_str()).collect()
    }

    fn standing(&self, client: usize) -> Standing {
        let mut all = self.clients[client].pick(|message| match message {
            ServerMessage::Standing(standing) => Some(*standing),
            _ => None,
        });
        all.pop().unwrap()
    }
}

#[test]
fn a_line_is_heard_once_and_by_the_same_clients_after_a_restart() {
    let mut harness = Harness::of_three(|_| {});
    harness.speak(0, 1, "All", "all");
    harness.speak(0, 1, "All", "all");
    harness.speak(0, 2, "Team", "secret");
    harness.speak(1, 1, "All", "same id");
    harness.request(2, Request::Chat(Audience::All, "plain".parse().unwrap()));
    let expected = [
        vec!["all", "secret", "same id", "plain"],
        vec!["all", "same id", "plain"],
    ];
    assert_eq!([harness.lines(0), harness.lines(1)], expected);
    assert!(harness.clients[1].heard().is_empty());

    harness.restart(seconds(1));
    let [first, second] = [0, 1].map(|player| harness.seat_interactive(player));
    harness.speak(first, 2, "Team", "secret");
    assert_eq!([harness.lines(first), harness.lines(second)], expected);
}

#[test]
fn a_stranger_who_takes_a_seat_of_the_lobby_reads_no_line_to_its_team() {
    let mut harness = Harness::new(None);
    let first = harness.seat_interactive(0);
    harness.speak(first, 1, "Team", "secret");
    harness.speak(first, 2, "All", "hello");
    harness.send(first, ClientMessage::Leave);
    let stranger = harness.enter(Mode::Thin, harness.open_token());
    harness.send_json(stranger, json!({ "Interactive": {} }));
    assert_eq!(harness.lines(stranger), ["hello"]);
}

#[test]
fn a_delayed_spectator_is_told_its_wait_and_reads_no_line_early_even_after_a_restart() {
    let mut harness = Harness::of_three(|settings| settings.spectator_delay = seconds(10));
    harness.play(90, &[0, 1, 2]);
    harness.speak(0, 1, "All", "early");
    harness.restart(seconds(1));
    harness.command(Command::Resume).unwrap();
    let spectator = harness.watch_as_a_person();
    assert!(harness.lines(spectator).is_empty());
    assert_eq!(harness.standing(spectator).starts_in, 7);
    harness.play(310, &[spectator]);
    assert_eq!(harness.lines(spectator), ["early"]);
    assert_eq!(harness.standing(spectator).starts_in, 0);
}

#[test]
fn a_pause_tells_everybody_its_end_and_each_its_own_budget() {
    let mut harness = Harness::of_three(|settings| settings.pause_budget = seconds(60));
    harness.request(0, Request::Pause);
    harness.wait(seconds(20));
    let clocks = |harness: &Harness, client| {
        let standing = harness.standing(client);
        (standing.pause_left, standing.pause_ends_in)
    };
    assert_eq!(clocks(&harness, 0), (40, Some(40)));
    assert_eq!(clocks(&harness, 1), (60, Some(40)));
    harness.request(0, Request::Resume);
    assert_eq!(clocks(&harness, 0), (40, None));
}

#[test]
fn a_persons_own_name_is_only_for_a_seat_without_one() {
    let mut harness = Harness::custom(2, |settings| {
        settings.names.insert(0, "Red".parse().unwrap());
    });
    for player in 0..2 {
        let client = harness.enter(Mode::Thin, harness.seat_token(player));
        harness.send_json(client, json!({ "Interactive": { "name": "Ada" } }));
    }
    let names = [0, 1].map(|player| harness.view(player).name.to_string());
    assert_eq!(names, ["Red", "Ada"]);
}

#[test]
fn a_stranger_in_the_lobby_does_not_inherit_a_name() {
    let mut harness = Harness::new(None);
    harness.seat_interactive(1);
    for name in ["Ada", "Bob"] {
        let client = harness.enter(Mode::Thin, harness.open_token());
        harness.send_json(client, json!({ "Interactive": { "name": name } }));
        assert_eq!(harness.view(0).name.as_str(), name);
        harness.disconnect(client);
    }
}

#[test]
fn a_player_who_spectates_is_sent_away_only_by_a_kick_of_its_own_seat() {
    let mut harness = Harness::to_the_last(|_| {});
    for _ in 0..3 {
        let client = harness.enter(Mode::Thin, harness.open_token());
        harness.send_json(client, json!({ "Interactive": {} }));
        harness.request(client, Request::Ready(true));
    }
    harness.request(0, Request::Resign);
    harness.send(0, ClientMessage::Spectate);
    harness.command(Command::Kick(PlayerId(1))).unwrap();
    assert!(!harness.clients[0].closed);
    harness.command(Command::Kick(PlayerId(0))).unwrap();
    assert!(harness.clients[0].closed);
}

#[test]
fn a_player_who_is_out_watches_everything_at_the_spectators_delay() {
    let mut harness = Harness::of_three(|settings| settings.spectator_delay = seconds(2));
    harness.send(0, ClientMessage::Spectate);
    assert_eq!(harness.clients[0].denials(), [Denial::NotNow]);
    harness.request(0, Request::Resign);
    harness.play(90, &[0, 1, 2]);
    assert!(harness.standing(0).may_spectate && !harness.standing(1).may_spectate);
    assert!(harness.screen(0).units.is_empty());

    harness.send(0, ClientMessage::Spectate);
    harness.play(30, &[0, 1, 2]);
    assert_eq!(harness.screen(0).units.len(), 24);
    assert_eq!(harness.tick() - harness.last_view(0).tick.0, 60);
    harness.speak(0, 1, "All", "psst");
    assert!(harness.lines(0) == ["psst"] && harness.lines(1).is_empty());

    let again = harness.seat_interactive(0);
    assert!(harness.clients[0].closed && harness.standing(again).may_spectate);
}

#[test]
fn nobody_watches_a_thin_only_match_or_beside_an_ally_who_plays_on() {
    let thin_only = Harness::of_three(|settings| settings.thin_only = true);
    let mut allied = Harness::to_the_last(|settings| settings.free_teams = true);
    let clients = [0, 1, 2].map(|player| allied.seat_interactive(player));
    allied.request(1, Request::Team(0));
    for client in clients {
        allied.request(client, Request::Ready(true));
    }
    for mut harness in [thin_only, allied] {
        harness.request(0, Request::Resign);
        harness.play(10, &[0, 1, 2]);
        harness.send(0, ClientMessage::Spectate);
        assert!(harness.view(0).forfeited && !harness.standing(0).may_spectate);
        assert_eq!(harness.clients[0].denials(), [Denial::NotNow]);
    }
}

#[test]
fn a_match_of_bots_goes_on_while_its_only_person_watches() {
    let mut harness = Harness::to_the_last(|settings| {
        settings.bots = [1, 2].map(|seat| (seat, "idle".to_owned())).into();
        settings.deserted_time = seconds(1);
    });
    let client = harness.seat_interactive(0);
    harness.request(client, Request::Ready(true));
    harness.request(client, Request::Resign);
    harness.send(client, ClientMessage::Spectate);
    harness.play(90, &[client]);
    assert!(harness.hosted.end().is_none());
    harness.disconnect(client);
    harness.advance(2);
    assert!(harness.hosted.end().is_some());
}
