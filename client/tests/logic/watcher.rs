//! A watcher's logic against a scripted server.

use phalanx_client::{Event, Logic, Watcher};
use phalanx_protocol::Name;
use phalanx_sim::Tick;
use serde_json::{Value, json};

use crate::script::{LOGIN, Script, TOKEN, end, hash, welcome};

fn greeted() -> Script<Watcher> {
    let mut script = Script::new(Watcher::new(TOKEN, LOGIN, Name::default()));
    assert_eq!(script.connect()["rules"], Value::Null);
    script
}

fn hashes(first: u32, numbers: &[u64]) -> Value {
    let hashes = Vec::from_iter(numbers.iter().copied().map(hash));
    json!({ "Hashes": { "first": first, "hashes": hashes } })
}

#[test]
fn a_watcher_resumes_after_the_last_hash_that_came_and_tells_of_a_gap() {
    let mut script = greeted();
    script.tell(&welcome(None, 1, 0)).unwrap();
    script.deliver(&hashes(5, &[50, 60])).unwrap();
    let held = &script.connect()["resume"]["held"];
    assert_eq!(
        (&held["tick"], &held["hash"]),
        (&json!(6), &json!(hash(60)))
    );

    for message in [welcome(None, 1, 0), hashes(7, &[70]), hashes(900, &[1])] {
        script.deliver(&message).unwrap();
    }
    script.deliver(&end(900, 1)).unwrap();
    assert!(!script.logic.needs_server() && script.logic.end().is_none());
    let events = script.pass(std::time::Duration::ZERO).unwrap();
    let ticks = [
        Event::Loaded(Tick(5)),
        Event::Tick(Tick(6)),
        Event::Tick(Tick(7)),
        Event::Loaded(Tick(900)),
    ];
    assert_eq!(events[1..5], ticks);
    assert!(matches!(events[5..], [Event::Ended { .. }]));
}

#[test]
fn a_server_that_breaks_the_protocol_is_an_error() {
    let hello = || welcome(None, 1, 0);
    for (messages, cause) in [
        (vec![hashes(0, &[1])], "no welcome"),
        (vec![welcome(Some(0), 1, 0)], "a seat"),
        (vec![hello(), hello()], "out of place"),
        (vec![hello(), hashes(u32::MAX, &[1, 2])], "never end"),
        (vec![hello(), hashes(0, &[1]), end(0, 2)], "another hash"),
    ] {
        let mut script = greeted();
        let told = messages.iter().try_for_each(|it| script.tell(it).map(drop));
        assert!(told.unwrap_err().to_string().contains(cause), "{cause}");
    }
}
