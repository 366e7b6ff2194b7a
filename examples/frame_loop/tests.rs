//! Plays the example's loop in a local match and on a server.

use std::net::Ipv4Addr;
use std::sync::Arc;

use phalanx_server::{Host, HostSettings, MatchSettings, NewMatch};

use super::*;

/// Types the line, and takes frames until the picture has the text.
fn until(app: &mut App, mut clock: impl FnMut() -> Instant, line: &str, text: &str) -> String {
    let began = Instant::now();
    let mut line = Some(line).filter(|it| !it.is_empty());
    loop {
        let picture = app.frame(clock(), line.take()).unwrap();
        if picture.contains(text) {
            return picture;
        }
        assert!(began.elapsed().as_secs() < 180, "no {text:?} in\n{picture}");
    }
}

#[test]
fn a_local_match_is_fought_saved_and_loaded() {
    let mut app = App::open("duel").unwrap();
    let mut now = Instant::now();
    let mut clock = || {
        now += FRAME;
        now
    };
    until(&mut app, &mut clock, "", "running");
    until(&mut app, &mut clock, "attack 100 48", "The order applied");
    until(&mut app, &mut clock, "speed 8", "x.");
    let paused = until(&mut app, &mut clock, "pause", "paused");

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a b.replay").display().to_string();
    until(&mut app, &mut clock, &format!("save {path}"), "Saved tick");
    let tick = &paused[paused.find("Tick").unwrap()..paused.find(',').unwrap()];
    let mut loaded = App::open(&path).unwrap();
    assert!(loaded.frame(clock(), None).unwrap().contains(tick));
    until(&mut loaded, &mut clock, "resign", "Over: ");
    assert!(loaded.is_done());
}

#[test]
fn the_same_loop_plays_on_a_server() {
    let network = tokio::runtime::Runtime::new().unwrap();
    let data = tempfile::tempdir().unwrap();
    let game = phalanx::game::standard();
    let runtime = Runtime::default();
    let settings = HostSettings::new((Ipv4Addr::LOCALHOST, 0).into(), data.path());
    let host = Host::start(network.handle(), &game, &runtime, settings, Arc::new(())).unwrap();
    let duel = Scenario::load(Path::new("duel"), &game, &Catalogue::standard()).unwrap();
    let mut settings = MatchSettings::default();
    settings.bots.insert(1, "idle".to_owned());
    let created = host.create(NewMatch::new(duel.setup, settings, "duel"));
    let invite = host.invites(created.unwrap().id).unwrap().seats[0].clone();

    let mut app = App::open(&invite.unwrap().to_string()).unwrap();
    let clock = || {
        thread::sleep(FRAME);
        Instant::now()
    };
    until(&mut app, clock, "", "running");
    until(&mut app, clock, "attack 100 48", "The order applied");
    until(&mut app, clock, "speed 2", "Only a local match");
    until(&mut app, clock, "resign", "Over: ");
    assert!(app.is_done());
}
