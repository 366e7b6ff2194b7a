//! What a person's client is told: each line of chat once, its standing, and the match once it is out.

use phalanx_lockstep::{Command, MatchSettings};
use phalanx_protocol::{Audience, ClientMessage, Denial, Mode, Request, ServerMessage, Standing};
use phalanx_sim::PlayerId;
use serde_json::json;

use crate::table::{Table, seconds};

impl Table {
    /// Three people, who are the connections of their numbers.
    fn of_three(change: impl FnOnce(&mut MatchSettings)) -> Self {
        let mut table = Self::to_the_last(change);
        for player in 0..3 {
            let client = table.seat_person(player);
            table.ask(client, Request::Ready(true));
        }
        table
    }

    fn watch_as_a_person(&mut self) -> usize {
        let client = self.enter(Mode::Thin, self.hosted.tokens().spectator);
        self.say_json(client, json!({ "Interactive": {} }));
        client
    }

    fn speak(&mut self, client: usize, id: u64, audience: &str, line: &str) {
        let say = json!({ "id": format!("{id:016x}"), "audience": audience, "line": line });
        self.say_json(client, json!({ "Say": say }));
    }

    fn lines(&self, client: usize) -> Vec<&str> {
        let batches = self.peers[client].pick(|message| match message {
            ServerMessage::Lines(lines) => Some(lines),
            _ => None,
        });
        let lines = batches.into_iter().flatten();
        lines.map(|line| line.chat.line.as_str()).collect()
    }

    fn standing(&self, client: usize) -> Standing {
        let mut all = self.peers[client].pick(|message| match message {
            ServerMessage::Standing(standing) => Some(*standing),
            _ => None,
        });
        all.pop().unwrap()
    }
}

#[test]
fn a_line_is_heard_once_and_by_the_same_clients_after_a_restart() {
    let mut table = Table::of_three(|_| {});
    table.speak(0, 1, "All", "all");
    table.speak(0, 1, "All", "all");
    table.speak(0, 2, "Team", "secret");
    table.speak(1, 1, "All", "same id");
    table.ask(2, Request::Chat(Audience::All, "plain".parse().unwrap()));
    let expected = [
        vec!["all", "secret", "same id", "plain"],
        vec!["all", "same id", "plain"],
    ];
    assert_eq!([table.lines(0), table.lines(1)], expected);
    assert!(table.peers[1].heard().is_empty());

    table.restart(seconds(1));
    let [first, second] = [0, 1].map(|player| table.seat_person(player));
    table.speak(first, 2, "Team", "secret");
    assert_eq!([table.lines(first), table.lines(second)], expected);
}

#[test]
fn a_stranger_who_takes_a_seat_of_the_lobby_reads_no_line_to_its_team() {
    let mut table = Table::new(None);
    let first = table.seat_person(0);
    table.speak(first, 1, "Team", "secret");
    table.speak(first, 2, "All", "hello");
    table.say(first, ClientMessage::Leave);
    let stranger = table.enter(Mode::Thin, table.open_token());
    table.say_json(stranger, json!({ "Interactive": {} }));
    assert_eq!(table.lines(stranger), ["hello"]);
}

#[test]
fn a_delayed_spectator_is_told_its_wait_and_reads_no_line_early_even_after_a_restart() {
    let mut table = Table::of_three(|settings| settings.spectator_delay = seconds(10));
    table.play(90, &[0, 1, 2]);
    table.speak(0, 1, "All", "early");
    table.restart(seconds(1));
    table.command(Command::Resume).unwrap();
    let spectator = table.watch_as_a_person();
    assert!(table.lines(spectator).is_empty());
    assert_eq!(table.standing(spectator).starts_in, 7);
    table.play(310, &[spectator]);
    assert_eq!(table.lines(spectator), ["early"]);
    assert_eq!(table.standing(spectator).starts_in, 0);
}

#[test]
fn a_pause_tells_everybody_its_end_and_each_its_own_budget() {
    let mut table = Table::of_three(|settings| settings.pause_budget = seconds(60));
    table.ask(0, Request::Pause);
    table.wait(seconds(20));
    let clocks = |table: &Table, client| {
        let standing = table.standing(client);
        (standing.pause_left, standing.pause_ends_in)
    };
    assert_eq!(clocks(&table, 0), (40, Some(40)));
    assert_eq!(clocks(&table, 1), (60, Some(40)));
    table.ask(0, Request::Resume);
    assert_eq!(clocks(&table, 0), (40, None));
}

#[test]
fn a_persons_own_name_is_only_for_a_seat_without_one() {
    let mut table = Table::custom(2, |settings| {
        settings.names.insert(0, "Red".parse().unwrap());
    });
    for player in 0..2 {
        let client = table.enter(Mode::Thin, table.seat_token(player));
        table.say_json(client, json!({ "Interactive": { "name": "Ada" } }));
    }
    let names = [0, 1].map(|player| table.view(player).name.to_string());
    assert_eq!(names, ["Red", "Ada"]);
}

#[test]
fn a_stranger_in_the_lobby_does_not_inherit_a_name() {
    let mut table = Table::new(None);
    table.seat_person(1);
    for name in ["Ada", "Bob"] {
        let client = table.enter(Mode::Thin, table.open_token());
        table.say_json(client, json!({ "Interactive": { "name": name } }));
        assert_eq!(table.view(0).name.as_str(), name);
        table.disconnect(client);
    }
}

#[test]
fn one_who_watches_on_is_sent_away_only_by_a_kick_of_its_own_seat() {
    let mut table = Table::to_the_last(|_| {});
    for _ in 0..3 {
        let client = table.enter(Mode::Thin, table.open_token());
        table.say_json(client, json!({ "Interactive": {} }));
        table.ask(client, Request::Ready(true));
    }
    table.ask(0, Request::Resign);
    table.say(0, ClientMessage::Spectate);
    table.command(Command::Kick(PlayerId(1))).unwrap();
    assert!(!table.peers[0].closed);
    table.command(Command::Kick(PlayerId(0))).unwrap();
    assert!(table.peers[0].closed);
}

#[test]
fn one_who_is_out_watches_everything_at_the_spectators_delay() {
    let mut table = Table::of_three(|settings| settings.spectator_delay = seconds(2));
    table.say(0, ClientMessage::Spectate);
    assert_eq!(table.peers[0].denials(), [Denial::NotNow]);
    table.ask(0, Request::Resign);
    table.play(90, &[0, 1, 2]);
    assert!(table.standing(0).may_spectate && !table.standing(1).may_spectate);
    assert!(table.screen(0).units.is_empty());

    table.say(0, ClientMessage::Spectate);
    table.play(30, &[0, 1, 2]);
    assert_eq!(table.screen(0).units.len(), 24);
    assert_eq!(table.tick() - table.last_view(0).tick.0, 60);
    table.speak(0, 1, "All", "psst");
    assert!(table.lines(0) == ["psst"] && table.lines(1).is_empty());

    let again = table.seat_person(0);
    assert!(table.peers[0].closed && table.standing(again).may_spectate);
}

#[test]
fn nobody_watches_a_thin_only_match_or_beside_an_ally_who_plays_on() {
    let thin_only = Table::of_three(|settings| settings.thin_only = true);
    let mut allied = Table::to_the_last(|settings| settings.free_teams = true);
    let clients = [0, 1, 2].map(|player| allied.seat_person(player));
    allied.ask(1, Request::Team(0));
    for client in clients {
        allied.ask(client, Request::Ready(true));
    }
    for mut table in [thin_only, allied] {
        table.ask(0, Request::Resign);
        table.play(10, &[0, 1, 2]);
        table.say(0, ClientMessage::Spectate);
        assert!(table.view(0).forfeited && !table.standing(0).may_spectate);
        assert_eq!(table.peers[0].denials(), [Denial::NotNow]);
    }
}

#[test]
fn a_match_of_bots_goes_on_while_its_only_person_watches() {
    let mut table = Table::to_the_last(|settings| {
        settings.bots = [1, 2].map(|seat| (seat, "idle".to_owned())).into();
        settings.deserted_time = seconds(1);
    });
    let client = table.seat_person(0);
    table.ask(client, Request::Ready(true));
    table.ask(client, Request::Resign);
    table.say(client, ClientMessage::Spectate);
    table.play(90, &[client]);
    assert!(table.hosted.end().is_none());
    table.disconnect(client);
    table.advance(2);
    assert!(table.hosted.end().is_some());
}
