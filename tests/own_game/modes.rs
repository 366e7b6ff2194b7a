//! Thin clients and watchers in a game that has made no provision for them.

use crate::sandbox;
use phalanx_testkit::Sandbox;

pub fn the_standard_binary_follows_the_game_unless_it_brings_a_bot() {
    let own = sandbox();
    let standard = Sandbox::new();
    let (server, invite) = own.serve("track --ticks 5 --once");
    let with_a_bot = standard.run(&format!("join {invite} --mode thin --bot idle"));
    assert_eq!(with_a_bot.summary(1)["dismissal"], "rules");
    let clients =
        ["watch", "thin", "thin"].map(|it| standard.join(&invite, &format!("--mode {it}")));
    let hash = server.wait().summary(0)["hash"].take();
    for client in clients {
        assert_eq!(client.wait().summary(0)["hash"], hash);
    }
}

pub fn a_bot_without_a_thin_form_is_refused_before_a_seat_is_taken() {
    let sandbox = sandbox();
    let game = phalanx_testkit::race::game();
    let bot = game.bot_names().next().unwrap();
    let (_server, invite) = sandbox.serve("track");
    let exit = sandbox.run(&format!("join {invite} --mode thin --bot {bot}"));
    exit.assert_refused(&format!("{bot:?} has no thin form; the thin bots are none"));
    let mut client = sandbox.join(&invite, "--mode thin");
    assert_eq!(client.wait_for_event("joined")["player"], 0);
}
