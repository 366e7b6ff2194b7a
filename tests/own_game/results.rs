//! A match ends on its verdict, and every command tells it.

use phalanx_protocol::{End, EndReason, Turn};
use phalanx_replay::{Reader, Record, Writer};
use phalanx_sim::{PlayerId, Tick, Verdict};
use serde_json::{Value, json};

use crate::sandbox;
use phalanx_testkit::race::REASON;

#[track_caller]
fn assert_second_seat_won(summary: &Value) {
    assert_eq!(summary["reason"], "verdict");
    assert_eq!(
        summary["result"],
        json!({ "winners": [1], "reason": REASON, "scores": [0, 3] })
    );
}

#[track_caller]
fn assert_harmless(output: &str) {
    assert!(
        !output.contains(|c: char| c.is_control() && c != '\n'),
        "{output:?}"
    );
}

pub fn a_run_ends_on_the_verdict_and_every_summary_shows_it() {
    let sandbox = sandbox();
    for line in [
        "run track --bot wander,rush",
        "run track --bot wander,rush --ticks 99",
        "run track --bot wander,rush --ticks 31 --record r",
        "replay verify r",
        "replay info r",
    ] {
        let exit = sandbox.run(line);
        assert_eq!(exit.summary(0)["ticks"], 31, "{line}");
        assert_second_seat_won(&exit.summary(0));
        let text = sandbox
            .start_with(&Vec::from_iter(line.split(' ')), &[])
            .wait()
            .stdout;
        assert!(
            text.contains("player 1 won (three points") && text.contains("scores 0, 3"),
            "{text}"
        );
        assert_harmless(&(text + &exit.stdout));
    }
    let undecided = sandbox.run("run track --bot rush --ticks 30").summary(0);
    assert_eq!(
        (&undecided["reason"], undecided.get("result")),
        (&"tick_limit".into(), Some(&Value::Null))
    );
}

pub fn a_run_that_is_never_decided_says_when_it_will_stop_and_does() {
    let sandbox = sandbox();
    sandbox.write("slow.ron", "(map: Open(width: 8, height: 8), tick_rate: 2)");
    let exit = sandbox.run("run slow.ron");
    assert!(exit.log.contains("up to tick 7200"), "{exit:?}");
    assert_eq!(exit.summary(0)["ticks"], 7200);
}

pub fn a_replay_with_another_result_is_a_mismatch() {
    let sandbox = sandbox();
    sandbox
        .run("run track --bot wander,rush --record won")
        .summary(0);
    sandbox.run("run track --ticks 31 --record open").summary(0);
    let claim =
        |winner| EndReason::Verdict(Verdict::new([PlayerId(winner)], REASON).with_scores([0, 3]));
    // Without a reason, the replay plays on.
    for (name, reason) in [
        ("won", Some(claim(0))),
        ("won", Some(EndReason::Stopped)),
        ("won", None),
        ("open", Some(claim(1))),
    ] {
        let file = sandbox.read(name);
        let mut reader = Reader::open(&file[..]).unwrap();
        let mut writer = Writer::create(Vec::new(), reader.header()).unwrap();
        while let Some(record) = reader.next_record().unwrap() {
            let written = match (record, reason.clone()) {
                (Record::Turn(turn), _) => writer.turn(&turn),
                (Record::End(end), Some(reason)) => writer.end(&End { reason, ..end }),
                (Record::End(end), None) => writer.turn(&Turn {
                    tick: Tick(32),
                    previous_hash: end.hash,
                    entries: Vec::new(),
                }),
                (Record::Keyframe(keyframe), _) => writer.keyframe(&keyframe),
                (Record::Schema(schema), _) => writer.schema(&schema),
                other => panic!("{other:?}"),
            };
            written.unwrap();
        }
        sandbox.write("forged", writer.get_ref());
        let exit = sandbox.run("replay verify forged");
        let summary = exit.summary(1);
        assert_eq!(
            (&summary["first_bad_tick"], &summary["result"]),
            (&31.into(), &Value::Null)
        );
        assert!(exit.log.contains("wrong result"), "{exit:?}");
        assert_harmless(&exit.log);
    }
}

pub fn a_hosted_match_ends_on_the_verdict_and_refusals_are_counted_without_a_flood() {
    let sandbox = sandbox();
    let (server, invite) = sandbox.serve("track --once");
    let mut loser = sandbox.start(&format!("join {invite} --bot foul"));
    loser.wait_for_event("joined");
    let winner = sandbox.run(&format!("join {invite} --bot rush"));
    let loser = loser.wait();
    let hosted = server.wait().summary(0);
    let lost = loser.summary(0);
    let won = winner.summary(0);
    for summary in [&hosted, &lost, &won] {
        assert_eq!(
            (&summary["reason"], &summary["result"]["winners"]),
            (&"verdict".into(), &json!([1]))
        );
        assert_eq!(summary["result"], hosted["result"]);
    }

    assert_eq!(won["applied_orders"], hosted["result"]["scores"][1]);
    let ticks = hosted["ticks"].as_u64().unwrap();
    assert_eq!(
        [&lost["applied_orders"], &lost["refused_orders"]],
        [0, 3 * (ticks - 1)]
    );
    let reports = loser.events("order_refused");
    assert!(
        (20..=21 + ticks / 30).contains(&(reports.len() as u64)),
        "{loser:?}"
    );
    assert_eq!(
        loser.log.matches("an order was refused").count(),
        reports.len()
    );
    assert_harmless(&(loser.stdout + &loser.log));
}

pub fn the_demo_prefers_rush_and_may_end_early() {
    let summary = sandbox().run("demo").summary(0);
    assert_eq!(
        (&summary["reason"], &summary["verified"]),
        (&"verdict".into(), &true.into())
    );
    assert!(summary["ticks"].as_u64().unwrap() < 600);
    assert_eq!(summary["result"]["reason"], REASON);
}
