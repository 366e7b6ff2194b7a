//! Plays out outages and dials in virtual time.

use std::collections::BTreeSet;

use phalanx_protocol::{Dismissal, Encoding, Fingerprint};

use super::attempts::{FIRST_PAUSE, LONGEST_PAUSE};
use super::*;

const STEP: Duration = Duration::from_millis(100);

fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn welcome() -> ServerMessage {
    let json = br#"{ "Welcome": {
        "player": 0, "tenure": 1, "epoch": "0000000000000001", "next_sequence": 0,
        "delay": 0, "free_teams": false
    } }"#;
    Encoding::Json.decode_server(json).unwrap()
}

/// A policy with a `reconnect_time` of 3 s, and the clock and byte count that it is shown.
struct Rig {
    policy: ReconnectPolicy,
    now: Instant,
    bytes: u64,
}

impl Rig {
    fn connected() -> Self {
        let mut rig = Self {
            policy: ReconnectPolicy::new(seconds(3), Backoff::new(1)),
            now: Instant::now(),
            bytes: 0,
        };
        rig.policy.handle_connected(rig.now);
        rig
    }

    fn welcomed() -> Self {
        let mut rig = Self::connected();
        rig.receive(welcome());
        rig
    }

    fn receive(&mut self, message: ServerMessage) -> SourceEvent {
        self.bytes += 1;
        self.policy.handle_received(self.now, Ok(message)).unwrap()
    }

    fn lose(&mut self, cause: &str) {
        let lost = Err(ClientError::Lost(cause.to_owned()));
        let event = self.policy.handle_received(self.now, lost);
        assert!(matches!(event, Ok(SourceEvent::Disconnected)));
    }

    fn should_dial_after(&mut self, time: Duration) -> Result<bool, ClientError> {
        self.now += time;
        self.policy.should_dial(self.now, self.bytes)
    }

    /// Steps the clock until the policy wants a dial, and returns how long that took.
    fn time_to_dial(&mut self) -> Duration {
        let began = self.now;
        self.should_dial_after(Duration::ZERO).unwrap();
        while !self.should_dial_after(STEP).unwrap() {}
        self.now - began
    }

    /// Does `meanwhile` at each step until the policy gives up. Returns how long that took, and the error.
    fn give_up(&mut self, mut meanwhile: impl FnMut(&mut Self)) -> (Duration, String) {
        let began = self.now;
        for _ in 0..10_000 {
            meanwhile(self);
            if let Err(error) = self.should_dial_after(STEP) {
                return (self.now - began, error.to_string());
            }
        }
        panic!("it never gives up");
    }

    fn be_turned_away(&mut self) {
        self.policy.handle_connected(self.now);
        let event = self.receive(ServerMessage::Dismissed(Dismissal::Suspended));
        assert!(matches!(event, SourceEvent::Disconnected));
    }
}

#[test]
fn a_silent_connection_is_redialled_and_kept_if_it_recovers_first() {
    let mut rig = Rig::welcomed();
    assert_eq!(rig.time_to_dial(), SILENCE);
    assert_eq!(rig.policy.outage().unwrap().cause, "it has gone silent");
    rig.bytes += 1;
    assert!(!rig.should_dial_after(STEP).unwrap());
    assert_eq!(rig.policy.outage(), None);
}

#[test]
fn a_stopped_process_does_not_take_its_own_pause_for_silence() {
    let mut rig = Rig::welcomed();
    rig.should_dial_after(Duration::ZERO).unwrap();
    assert!(!rig.should_dial_after(seconds(3600)).unwrap());
    assert_eq!(rig.policy.outage(), None);
}

#[test]
fn an_outage_lasts_from_the_loss_to_the_next_welcome() {
    let mut rig = Rig::welcomed();
    let lost_at = rig.now;
    rig.lose("reset\n");
    assert!(rig.should_dial_after(STEP).unwrap());
    rig.policy.handle_connected(rig.now);
    assert!(!rig.should_dial_after(STEP).unwrap());
    let outage = rig.policy.outage().unwrap();
    assert_eq!((outage.since, outage.cause.as_str()), (lost_at, "reset\\n"));
    rig.receive(welcome());
    assert_eq!(rig.policy.outage(), None);
}

#[test]
fn a_client_gives_up_after_its_reconnect_time() {
    let mut rig = Rig::welcomed();
    rig.time_to_dial();
    let (time, error) = rig.give_up(|_| {});
    assert_eq!(time, seconds(3));
    assert!(error.ends_with("gone silent; gave up after 3 s"), "{error}");
}

#[test]
fn a_server_that_never_answers_the_hello_is_given_up() {
    let (time, error) = Rig::connected().give_up(|rig| rig.bytes += 1);
    assert_eq!(time, seconds(3));
    assert!(error.contains("does not answer the hello"), "{error}");
}

#[test]
fn a_server_that_keeps_saying_to_come_back_is_given_eight_times_as_long() {
    let (time, error) = Rig::welcomed().give_up(Rig::be_turned_away);
    assert_eq!(time, seconds(24));
    assert!(error.ends_with("gave up after 24 s"), "{error}");
}

#[test]
fn a_client_that_was_never_let_in_gets_no_more_time_for_being_turned_away() {
    let (time, _) = Rig::connected().give_up(Rig::be_turned_away);
    assert_eq!(time, seconds(3));
}

#[test]
fn each_outage_starts_with_the_plain_reconnect_time() {
    let mut rig = Rig::welcomed();
    for _ in 0..5 {
        rig.be_turned_away();
        rig.should_dial_after(seconds(2)).unwrap();
    }
    rig.policy.handle_connected(rig.now);
    rig.receive(welcome());
    rig.lose("reset");
    assert_eq!(rig.give_up(|_| {}).0, seconds(3));
}

#[test]
fn a_final_dismissal_or_a_violation_starts_no_outage() {
    let mut rig = Rig::welcomed();
    let kicked = rig.receive(ServerMessage::Dismissed(Dismissal::Kicked));
    assert!(matches!(kicked, SourceEvent::Message(_)));
    let violation = Err(ClientError::out_of_place());
    assert!(rig.policy.handle_received(rig.now, violation).is_err());
    assert_eq!(rig.policy.outage(), None);
}

#[test]
fn dials_are_paused_until_a_connection_has_lasted() {
    let mut rig = Rig::welcomed();
    let mut pause_after = |lifetime| {
        rig.policy.handle_connected(rig.now);
        rig.receive(welcome());
        rig.now += lifetime;
        rig.lose("reset");
        rig.policy.next_backoff().next_pause()
    };
    let pauses = [STEP; 8].map(&mut pause_after);
    assert!(pauses[0].is_zero() && pauses[7] >= LONGEST_PAUSE / 2);
    assert!(pause_after(STEADY_TIME).is_zero());
}

#[test]
fn pauses_grow_to_a_second_at_most_and_differ() {
    let pauses_of = |seed| {
        let mut backoff = Backoff::new(seed);
        [(); 40].map(|()| backoff.next_pause())
    };
    let pauses = pauses_of(1);
    assert!(pauses[0].is_zero() && pauses[1] <= FIRST_PAUSE);
    let late = &pauses[5..];
    let allowed = LONGEST_PAUSE / 2..=LONGEST_PAUSE;
    assert!(late.iter().all(|pause| allowed.contains(pause)));
    assert!(BTreeSet::from_iter(late).len() > 10);
    assert_ne!(pauses, pauses_of(2));
}

/// What became of a dial within a minute.
struct Dialled {
    /// When each attempt began.
    attempts: Vec<Duration>,
    new_ports: usize,
    error: Option<ClientError>,
}

/// Each attempt fails at once with what `answer` gives, or else gets no answer.
fn dial(connect_time: Option<Duration>, answer: fn() -> Option<DialError>) -> Dialled {
    let began = Instant::now();
    let mut schedule = Attempts::new(began, "host:1".to_owned(), connect_time, Backoff::new(1));
    let mut attempts = Vec::new();
    let mut new_ports = 0;
    let mut run = || loop {
        let now = schedule.poll_timeout();
        if now - began > seconds(60) {
            return Ok(());
        }
        new_ports += usize::from(schedule.begin(now)?);
        attempts.push(now - began);
        if let Some(error) = answer() {
            schedule.handle_failure(now, error)?;
        }
    };
    let error = run().err();
    Dialled {
        attempts,
        new_ports,
        error,
    }
}

#[test]
fn a_server_that_never_answers_is_tried_each_second_and_given_up_by_name() {
    let dialled = dial(Some(seconds(10)), || None);
    assert!(dialled.attempts[0].is_zero() && (10..=14).contains(&dialled.attempts.len()));
    assert_eq!(
        dialled.error.unwrap().to_string(),
        "cannot reach a server at host:1: it does not answer"
    );
}

#[test]
fn a_busy_server_is_tried_with_pauses_and_its_answer_is_the_error() {
    let busy = || Some(DialError::Transient("busy".to_owned()));
    let dialled = dial(Some(seconds(3)), busy);
    assert!(dialled.attempts[1] <= FIRST_PAUSE && dialled.attempts.len() < 12);
    assert!(dialled.error.unwrap().to_string().ends_with("busy"));
}

#[test]
fn a_wrong_name_ends_only_the_first_dial() {
    let no_such_host = || Some(DialError::Suspect("no such host".to_owned()));
    let first = dial(Some(Duration::MAX), no_such_host);
    assert!(first.attempts.len() == 1 && first.error.is_some());
    assert!(dial(None, no_such_host).error.is_none());
}

#[test]
fn a_wrong_key_ends_any_dial() {
    let wrong_key = || {
        Some(DialError::Final(ClientError::WrongKey(Fingerprint(
            [0; 32],
        ))))
    };
    let dialled = dial(None, wrong_key);
    assert!(matches!(dialled.error, Some(ClientError::WrongKey(_))));
}

#[test]
fn a_long_dial_changes_its_port_every_15_seconds() {
    assert_eq!(dial(None, || None).new_ports, 3);
}
