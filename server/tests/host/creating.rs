//! What a host takes on, and what it tells about it.

use std::time::Duration;
use std::{fs, thread};

use phalanx_protocol::{Dismissal, MatchId};
use phalanx_replay::Reader;
use phalanx_server::{Command, ControlError, CreateError, NewMatch};
use phalanx_sim::PlayerId;

use crate::rig::{Rig, healthy, request};
use phalanx_testkit::wait_until;

fn keyed(key: &str, digest: u8) -> NewMatch {
    let mut request = healthy();
    request.idempotency = Some((key.to_owned(), [digest; 32]));
    request
}

#[test]
fn a_full_host_refuses_until_a_match_has_ended() {
    let rig = Rig::with(|settings| settings.matches = 2);
    let ids = [rig.create(healthy()), rig.create(healthy())];
    assert!(matches!(
        rig.host().create(healthy()),
        Err(CreateError::Full(2))
    ));
    assert!(!rig.host().health().ready);
    assert_eq!(rig.host().stats().refused_matches["full"], 1);
    rig.finish(ids[0]);
    wait_until("a free place", || rig.host().health().ready);
    rig.create(healthy());
}

#[test]
fn a_match_can_neither_start_nor_grow_beyond_the_limit_of_units() {
    let rig = Rig::with(|settings| settings.units_per_match = 10);
    assert!(matches!(
        rig.host().create(request(0, 11, None)),
        Err(CreateError::TooManyUnits {
            units: 11,
            limit: 10
        })
    ));
    let journal = fs::read(rig.show(rig.create(request(0, 10, None))).replay).unwrap();
    let reader = Reader::open(&journal[..]).unwrap();
    assert_eq!(reader.header().setup.unpack().unwrap().max_entities, 10);
}

#[test]
fn a_refused_request_leaves_no_file_slot_or_key() {
    let rig = Rig::with(|settings| settings.matches = 1);
    let mut bad = keyed("key", 1);
    bad.settings.bots.insert(0, "nobody".to_owned());
    assert!(matches!(
        rig.host().create(bad),
        Err(CreateError::Invalid(_))
    ));
    for folder in ["matches", "scratch"] {
        assert_eq!(
            fs::read_dir(rig.settings.data.join(folder))
                .unwrap()
                .count(),
            0
        );
    }
    assert!(rig.host().create(keyed("key", 2)).unwrap().fresh);
}

#[test]
fn one_key_makes_one_match_among_racing_requests_and_across_a_restart() {
    let mut rig = Rig::new();
    let answers = thread::scope(|scope| {
        let ask = || rig.host().create(keyed("key", 1)).unwrap();
        [(); 8]
            .map(|()| scope.spawn(ask))
            .map(|asker| asker.join().unwrap())
    });
    assert_eq!(answers.iter().filter(|answer| answer.fresh).count(), 1);
    assert!(answers.iter().all(|answer| answer.id == answers[0].id));

    rig.restart();
    rig.host().drain();
    assert_eq!(rig.create(keyed("key", 1)), answers[0].id);
    assert!(matches!(
        rig.host().create(keyed("key", 2)),
        Err(CreateError::KeyReused)
    ));
    assert_eq!(rig.host().list().len(), 1);
}

#[test]
fn a_draining_host_takes_clients_but_no_matches() {
    let rig = Rig::new();
    let id = rig.create(request(0, 5, None));
    rig.host().drain();
    assert!(matches!(
        rig.host().create(healthy()),
        Err(CreateError::Draining)
    ));
    let health = rig.host().health();
    assert!(health.alive && !health.ready);
    assert_eq!(rig.dismissal(&rig.seat(id)), None);
    rig.finish(id);
    wait_until("the drain's end", || rig.host().active() == 0);
}

#[test]
fn a_command_shows_its_effect_on_return_and_needs_a_live_match() {
    let rig = Rig::new();
    let id = rig.create(request(0, 5, None));
    let revoked = rig.seat(id);
    let command = |id, command| rig.host().command(id, command);
    command(id, Command::Kick(PlayerId(0))).unwrap();
    let renewed = rig.seat(id);
    assert_ne!(renewed, revoked);
    assert!(matches!(
        command(id, Command::Pause),
        Err(ControlError::Refused(_))
    ));
    assert!(matches!(
        command(MatchId(1), Command::End),
        Err(ControlError::NoMatch)
    ));

    rig.finish(id);
    assert!(matches!(
        command(id, Command::Pause),
        Err(ControlError::NotLive("finished"))
    ));
    assert_eq!(rig.host().invites(id), None);
    assert_eq!(rig.dismissal(&renewed), Some(Dismissal::NoMatch));
}

#[test]
fn a_download_is_held_back_like_a_spectator_until_the_end() {
    let mut rig = Rig::new();
    let mut delayed = healthy();
    delayed.settings.spectator_delay = Duration::from_secs(3600);
    let id = rig.create(delayed);
    let last_tick = |rig: &Rig, undelayed| {
        let (path, bytes) = rig.host().replay(id, undelayed).unwrap();
        let journal = fs::read(path).unwrap();
        Reader::open(&journal[..bytes as usize]).map_or(0, |mut reader| {
            while reader.next_record().unwrap().is_some() {}
            reader.tick().0
        })
    };
    rig.await_progress(id);
    assert!(last_tick(&rig, false) == 0 && last_tick(&rig, true) > 5);
    rig.settings.resume = false;
    rig.restart();
    assert_eq!(last_tick(&rig, false), 0);
    rig.settings.resume = true;
    rig.restart();
    rig.await_state(id, "live");
    rig.finish(id);
    assert!(last_tick(&rig, false) > 5);
}
