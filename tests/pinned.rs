//! A recorded match pins the rules: every build, debug or release, must give its hashes.
//!
//! It is what `phalanx run duel --bot rush --seed 3 --record FILE` writes.

mod support;

use support::Sandbox;

#[test]
fn the_recorded_duel_keeps_its_hashes() {
    let sandbox = Sandbox::new();
    sandbox.write("duel.replay", include_bytes!("replays/duel.replay"));
    let info = sandbox.run("replay info duel.replay").summary(0);
    assert!(info["orders"].as_u64().unwrap() > 30, "{info}");
    for flags in ["", "--kernel portable --threads 3 --set parallel_from=0"] {
        let summary = sandbox
            .run(&format!("replay verify duel.replay {flags}"))
            .summary(0);
        assert_eq!(
            (&summary["ticks"], &summary["complete"]),
            (&5190.into(), &true.into())
        );
        assert_eq!(summary["hash"], "f2801d7c4eee6fe1");
    }
}
