//! Which builds of a game may join a match, and how the orders of an earlier one are read.

use phalanx_game::orders::{Move, Resign};
use phalanx_lockstep::Command;
use phalanx_protocol::{
    BuildDifference, ClientMessage, Dismissal, Entry, Hello, Mode, Refusal, Request, Rules,
    ServerMessage,
};
use phalanx_sim::{Entity, Game};
use phalanx_testkit::patch::patch;
use serde_json::json;

use crate::harness::{Harness, point};
use crate::upgrades::{retuned, saga};

/// Version 1 with another schema.
fn unversioned() -> Game {
    patch(phalanx_game::builder("saga", 1)).build().unwrap()
}

impl Harness {
    fn hello_of(&self, game: &Game, mode: Mode) -> Hello {
        self.hello_as(mode, self.seat_token(0)).with_game(game)
    }

    fn dismissal_of(&mut self, hello: Hello) -> Option<Dismissal> {
        let client = self.connect(ClientMessage::Hello(hello));
        self.clients[client].dismissal().cloned()
    }

    /// Has a thin client that says `hello` send its units somewhere, by the bytes of `game`. Gives
    /// the names of the orders that entered a turn.
    fn march_by(&mut self, game: &Game, hello: Hello) -> Vec<&str> {
        let client = self.connect(ClientMessage::Hello(hello));
        self.command(Command::Start).unwrap();
        self.command(Command::Resume).unwrap();
        self.advance(1);
        let ids = self.screen(client).ids_of(0).into_iter();
        let units = ids.filter_map(|id| Entity::from_id(id.into()));
        self.order(client, 0, &game.order(units, &Move::to(point(4, 4))));
        self.advance(1);
        assert!(self.clients[client].receipts()[0].outcome.is_ok());
        let destination = self.hosted.world().view().destination(self.units(0)[0]);
        assert_eq!(destination, Some(point(4, 4)));
        let entries = self.disk.turns().into_iter().flat_map(|turn| turn.entries);
        let name = |entry| match entry {
            Entry::Order { bytes, .. } => self.game.order_name(&bytes).ok(),
            _ => None,
        };
        entries.filter_map(name).collect()
    }
}

fn upgraded_to(game: Game) -> Harness {
    let mut harness = Harness::of_saga(|_| {}).started();
    harness.advance(10);
    harness.upgrade_to(game);
    harness
}

#[test]
fn a_replica_of_the_same_version_and_another_build_is_told_what_differs() {
    let mut harness = Harness::of_saga(|_| {});
    for (game, difference) in [
        (unversioned(), BuildDifference::Types),
        (retuned(), BuildDifference::Systems),
    ] {
        let dismissal = harness.dismissal_of(harness.hello_of(&game, Mode::Replica));
        assert_eq!(dismissal, Some(Dismissal::Build(difference)));
    }
    assert!(harness.status().clients.is_empty());
}

#[test]
fn a_replica_that_names_no_build_is_refused_in_words_that_the_first_release_knows() {
    let mut harness = Harness::of_saga(|_| {});
    let mut hello = harness.hello_of(&saga(1), Mode::Replica);
    hello.build = None;
    let rules = Rules::of(&saga(1));
    assert_eq!(harness.dismissal_of(hello), Some(Dismissal::Rules(rules)));
}

#[test]
fn a_replica_that_returns_after_an_upgrade_is_told_the_new_rules() {
    let mut harness = upgraded_to(saga(2));
    let client = harness.reconnect(0);
    let dismissal = Dismissal::Rules(Rules::of(&saga(2)));
    assert_eq!(harness.clients[client].dismissal(), Some(&dismissal));
}

#[test]
fn a_thin_client_may_have_other_systems_but_no_schema_that_the_match_never_had() {
    let mut harness = upgraded_to(saga(3));
    let rules = Dismissal::Rules(Rules::of(&saga(3)));
    let mut dismissal_of = |game| harness.dismissal_of(harness.hello_of(&game, Mode::Thin));
    assert_eq!(dismissal_of(retuned()), None);
    assert_eq!(dismissal_of(saga(2)), Some(rules.clone()));
    assert_eq!(dismissal_of(unversioned()), Some(rules));

    let mut harness = Harness::of_saga(|_| {});
    let dismissal = harness.dismissal_of(harness.hello_of(&unversioned(), Mode::Thin));
    assert_eq!(dismissal, Some(Dismissal::Build(BuildDifference::Types)));
}

#[test]
fn the_orders_of_an_earlier_thin_client_keep_their_meaning_although_their_numbers_have_changed() {
    for game in [saga(2), unversioned()] {
        let mut harness = upgraded_to(game);
        let hello = harness.hello_of(&saga(1), Mode::Thin);
        assert_eq!(harness.march_by(&saga(1), hello), ["Move"]);
    }
}

#[test]
fn a_thin_client_of_the_new_build_is_not_taken_for_an_earlier_one_of_the_same_version() {
    let mut harness = upgraded_to(unversioned());
    let mut hello = harness.hello_of(&unversioned(), Mode::Thin);
    assert_eq!(harness.march_by(&unversioned(), hello.clone()), ["Move"]);
    hello.build = None;
    let rules = Rules::of(&saga(1));
    assert_eq!(harness.dismissal_of(hello), Some(Dismissal::Rules(rules)));
}

#[test]
fn a_lobby_remembers_its_earlier_rules_across_a_restart() {
    let mut harness = Harness::of_saga(|_| {});
    harness.restart_as(saga(2));
    harness.restart_as(saga(2));
    let mut hello = harness.hello_of(&saga(1), Mode::Thin);
    hello.build = None;
    assert_eq!(harness.march_by(&saga(1), hello), ["Move"]);
}

#[test]
fn an_order_that_the_game_no_longer_has_is_refused_with_a_receipt() {
    let game = phalanx_game::builder("saga", 2).without_order::<Resign>();
    let mut harness = upgraded_to(game.build().unwrap());
    let hello = harness.hello_of(&saga(1), Mode::Thin);
    let client = harness.connect(ClientMessage::Hello(hello));
    harness.order(client, 0, &saga(1).order([], &Resign::default()));
    let [(0, Refusal::Malformed(cause))] = &harness.clients[client].refused()[..] else {
        panic!("{:?}", harness.clients[client].receipts());
    };
    assert!(cause.contains("no longer has the order"), "{cause}");
}

#[test]
fn a_page_keeps_its_ids_and_squads_and_its_repeated_orders_apply_once() {
    let mut harness = Harness::of_saga(|_| {});
    let page = harness.seat_interactive(0);
    harness.request(page, Request::Ready(true));
    harness.command(Command::Start).unwrap();
    harness.play(5, &[page]);
    let ids = harness.screen(page).ids_of(0);
    let select = json!({ "Select": { "squad": 1, "slot": 0, "units": ids[..5] } });
    harness.send_json(page, select);
    let march = |sequence: u32, x: u32| {
        let fields = json!({ "to": [x, 4] });
        json!({ "SquadCommand": { "sequence": sequence, "squad": 1, "name": "Move", "fields": fields } })
    };
    harness.send_json(page, march(0, 4));
    harness.advance(1);
    harness.send_json(page, march(1, 8));
    harness.upgrade_to(saga(2));

    let page = harness.seat_interactive(0);
    harness.send_json(page, march(0, 4));
    harness.send_json(page, march(1, 8));
    harness.play(5, &[page]);
    let is_kept = |it: &ServerMessage| matches!(it, ServerMessage::Squads(all) if all.last == 1);
    assert!(harness.clients[page].received.iter().any(is_kept));
    assert_eq!(harness.screen(page).ids_of(0), ids);
    let receipts = harness.clients[page].receipts().into_iter();
    let ticks = receipts.map(|it| (it.sequence, it.outcome.unwrap().0));
    assert_eq!(Vec::from_iter(ticks), [(0, 6), (1, 7)]);
    let view = harness.hosted.world().view();
    let is_marching = |&unit: &Entity| view.destination(unit) == Some(point(8, 4));
    assert_eq!(harness.units(0).into_iter().filter(is_marching).count(), 5);
}
