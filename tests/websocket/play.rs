//! `phalanx play`, and the link that `demo` prints.

use phalanx_protocol::{ClientMessage, Occupant, ServerMessage};
use phalanx_sim::PlayerId;

use crate::caller::Caller;
use crate::modes::READY;
use crate::server::APART;
use phalanx_testkit::{Process, Sandbox};

fn start(sandbox: &Sandbox, line: &str) -> (Process, Caller) {
    let mut process = sandbox.start(&format!("{line} --http 127.0.0.1:0 --threads 1"));
    let listening = process.wait_for_event("listening");
    let link = listening["link"].as_str().unwrap();
    assert!(link.starts_with(listening["http"].as_str().unwrap()));
    (process, Caller::open(link))
}

#[test]
fn two_matches_of_play_run_at_once_and_ctrl_c_leaves_each_a_whole_replay() {
    let sandbox = Sandbox::new();
    let both = [("play", "rush"), ("play --bot idle --seed 5", "idle")];
    for ((process, mut caller), bot) in both.map(|(line, bot)| (start(&sandbox, line), bot)) {
        assert!(
            matches!(caller.hear(), ServerMessage::Welcome(it) if it.player == Some(PlayerId(0)))
        );
        let seats = caller.hear_until(|message| match message {
            ServerMessage::Seats(seats) => Some(seats),
            _ => None,
        });
        assert_eq!(
            (seats[1].occupant, seats[1].name.as_str()),
            (Occupant::Bot, bot)
        );
        caller.say(&READY);
        caller.hear_until(|it| {
            matches!(it, ServerMessage::View(view) if view.tick.0 > 0).then_some(())
        });
        process.signal("INT");
        caller.hear_until(|message| matches!(message, ServerMessage::End(_)).then_some(()));
        caller.say(&ClientMessage::Leave);
        let summary = process.wait().summary(0);
        assert!(summary["reason"] == "stopped" && sandbox.truth(&summary).len() > 1);
    }
}

#[test]
fn play_without_json_prints_the_link_and_then_the_way_to_the_replay() {
    let sandbox = Sandbox::new();
    let process = sandbox.start_with(&["play", "--http", "127.0.0.1:0"], &[]);
    phalanx_testkit::wait_until("the link", || sandbox.read("0.out").contains(&b'#'));
    process.signal("INT");
    let exit = process.wait();
    let (_, replay) = exit.stdout.split_once("phalanx replay view ").unwrap();
    assert!(
        exit.status == 0 && sandbox.path(replay.trim()).is_file(),
        "{exit:?}"
    );
}

#[test]
fn play_refuses_an_unknown_bot() {
    let exit = Sandbox::new().run("play --bot nobody --http 127.0.0.1:0");
    exit.assert_refused("nobody");
}

#[test]
fn the_demo_can_be_watched_by_its_link() {
    let sandbox = Sandbox::new();
    sandbox.write("apart.ron", APART);
    let (_demo, mut caller) = start(
        &sandbox,
        "demo --scenario apart.ron --bot idle --ticks 99999",
    );
    assert!(matches!(caller.hear(), ServerMessage::Welcome(it) if it.player.is_none()));
    let units = caller.hear_until(|message| match message {
        ServerMessage::View(view) => Some(view.units),
        _ => None,
    });
    assert_eq!(units.len(), 6);
}
