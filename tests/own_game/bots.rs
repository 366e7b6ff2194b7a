//! `phalanx run --bot`.

use phalanx_protocol::limits::SEAT_ORDERS_PER_TURN;
use serde_json::json;

use crate::sandbox;

pub fn a_match_of_bots_is_the_same_on_every_run_and_its_replay_verifies() {
    let sandbox = sandbox();
    let summary = sandbox
        .run("run track --bot foul --bot rush --record a --hashes played")
        .summary(0);
    assert_eq!(
        summary["bots"],
        json!([
            { "player": 0, "bot": "foul", "applied_orders": 0, "refused_orders": 90 },
            { "player": 1, "bot": "rush", "applied_orders": 3, "refused_orders": 0 },
        ])
    );
    assert_eq!(
        [&summary["applied_orders"], &summary["refused_orders"]],
        [3, 90]
    );

    sandbox
        .run("run track --bot foul,rush --record b --threads 3")
        .summary(0);
    assert_eq!(sandbox.read("a"), sandbox.read("b"));
    sandbox.run("replay verify a --hashes verified").summary(0);
    assert_eq!(sandbox.hashes("verified"), sandbox.hashes("played"));
}

pub fn neither_seat_wins_every_dead_heat() {
    let sandbox = sandbox();
    let first_seat_wins = |seed: &u32| {
        let summary = sandbox
            .run(&format!("run track --bot rush --seed {seed}"))
            .summary(0);
        assert_eq!(summary["result"]["scores"], json!([3, 3]));
        summary["result"]["winners"] == json!([0])
    };
    let wins = (0..40).filter(first_seat_wins).count();
    assert!((12..=28).contains(&wins), "{wins}");
}

pub fn a_bot_gets_no_more_into_a_turn_than_a_server_would_allow() {
    let sandbox = sandbox();
    let summary = sandbox
        .run("run track --bot flood,wander --ticks 2 --record r")
        .summary(0);
    assert_eq!(summary["refused_orders"], 100);
    assert_eq!(
        sandbox.run("replay info r").summary(0)["orders"],
        SEAT_ORDERS_PER_TURN
    );
}

pub fn wrong_bots_are_refused_before_a_file_is_touched() {
    let sandbox = sandbox();
    for (bots, cause) in [
        ("rush,rash", "no bot \"rash\"; the bots are wander, rush"),
        ("rush,rush,rush", "3 bots for 2 seats"),
    ] {
        sandbox
            .run(&format!("run track --bot {bots} --record r --hashes h"))
            .assert_refused(cause);
    }
    assert!(!sandbox.path("r").exists() && !sandbox.path("h").exists());
}
