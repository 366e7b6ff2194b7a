//! What becomes of each match in the release's data folder.

use std::fs;
use std::path::Path;

use phalanx_protocol::{EndReason, Phase, Rules};
use phalanx_replay::Reader;
use phalanx_server::{MatchInfo, MatchState};
use phalanx_sim::{Game, Runtime, Tick};
use phalanx_testkit::patch::patch;
use phalanx_testkit::patched_game;

use crate::server::{Server, files_in, id_of, release_files, release_rules};

const JOURNAL: &str = "match.replay";
const RUNNING: [(&str, u32); 2] = [("suspended", 209), ("killed", 373)];

/// Asserts that every tick of a finished match's replay verifies, and that no replica disagreed.
fn assert_verifies(info: MatchInfo, game: &Game) {
    let status = info.status.unwrap();
    let report = phalanx_replay::verify(&info.replay, game, &Runtime::default()).unwrap();
    assert_eq!(report.steps, u64::from(status.tick.0));
    assert!(report.end.is_some() && report.end == status.end);
    assert_eq!(status.desyncs, 0);
}

#[test]
fn the_lobby_keeps_its_seats_and_plays_by_the_new_rules_from_its_first_tick() {
    let server = Server::on_release_folder(patched_game());
    let status = server.show("lobby").status.unwrap();
    let names = status.seats.iter().map(|it| it.seat.name.as_str());
    assert_eq!(Vec::from_iter(names), ["Ada", "Grace"]);
    assert_eq!(status.phase, Phase::Lobby);
    let kept = server.folder_of("lobby").join("before-upgrade-1");
    assert!(files_in(&kept) == release_files("lobby"));

    let info = server.play_out("lobby", 40);
    let journal = Reader::open(fs::File::open(&info.replay).unwrap()).unwrap();
    assert_eq!(journal.header().rules, Rules::of(&server.game));
    assert_verifies(info, &server.game);
}

#[test]
fn the_running_matches_go_on_from_their_last_tick_and_verify_from_their_first() {
    for game in [patched_game(), phalanx_game::standard()] {
        for (name, tick) in RUNNING {
            let server = Server::on_release_folder(game.clone());
            let info = server.show(name);
            assert_eq!(info.state, MatchState::Live);
            assert!(info.status.unwrap().tick >= Tick(tick));

            let info = server.play_out(name, tick + 40);
            let old_journal = &release_files(name)[Path::new(JOURNAL)];
            assert!(fs::read(&info.replay).unwrap().starts_with(old_journal));
            assert_verifies(info, &game);
        }
    }
}

#[test]
fn a_match_is_copied_once_before_its_upgrade_and_the_copy_sheds_its_secrets_at_the_end() {
    let server = Server::on_release_folder(patched_game()).restart_as(patched_game());
    let folder = server.folder_of("killed");
    let kept = folder.join("before-upgrade-1");
    assert!(files_in(&kept) == release_files("killed"));
    assert!(!folder.join("before-upgrade-2").exists());

    assert_verifies(server.play_out("killed", 380), &server.game);
    let names = Vec::from_iter(files_in(&kept).into_keys());
    assert_eq!(names, ["match.json", JOURNAL].map(Path::new));
}

#[test]
fn an_upgrade_that_is_made_again_keeps_the_first_copy_and_makes_no_other() {
    let server = Server::on_release_folder(patched_game());
    let folder = server.folder_of("suspended");
    let kept = folder.join("before-upgrade-1");
    let crash_before_the_journal_changes = || {
        fs::copy(kept.join(JOURNAL), folder.join(JOURNAL)).unwrap();
    };
    let server = server.restart_after(patched_game(), crash_before_the_journal_changes);
    let go_back = || {
        for name in files_in(&kept).keys() {
            fs::rename(kept.join(name), folder.join(name)).unwrap();
        }
    };
    assert!(!folder.join("before-upgrade-2").exists());
    let server = server.restart_after(patched_game(), go_back);
    assert_eq!(server.show("suspended").state, MatchState::Live);
    assert!(files_in(&kept) == release_files("suspended"));
    assert!(!folder.join("before-upgrade-2").exists());
}

#[test]
fn the_finished_match_keeps_its_result_and_its_replay() {
    let server = Server::on_release_folder(patched_game());
    let info = server.show("finished");
    assert_eq!(info.state, MatchState::Finished);
    let end = info.status.clone().unwrap().end.unwrap();
    assert_eq!((end.tick, end.reason), (Tick(600), EndReason::TickLimit));

    let files = release_files("finished");
    assert!(files_in(&server.folder_of("finished")) == files);
    let (_, bytes) = server.host.replay(id_of("finished"), false).unwrap();
    assert_eq!(bytes, files[Path::new(JOURNAL)].len() as u64);
    assert_verifies(info, &server.game);
}

#[test]
fn without_the_module_the_running_matches_stay_untouched_until_a_server_has_it() {
    let without_module = patch(phalanx_game::builder("phalanx", 2)).build().unwrap();
    let server = Server::on_release_folder(without_module);
    for (name, _) in RUNNING {
        let state = server.show(name).state;
        let MatchState::Unreadable(cause) = state else {
            panic!("{state:?}");
        };
        assert!(cause.contains(&release_rules().to_string()), "{cause}");
        assert!(cause.contains("--module"), "{cause}");
        assert!(files_in(&server.folder_of(name)) == release_files(name));
    }
    let server = server.restart_as(patched_game());
    for (name, _) in RUNNING {
        assert_eq!(server.show(name).state, MatchState::Live);
    }
}
