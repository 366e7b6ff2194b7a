//! What `join` refuses before it connects.

use crate::Hosted;
use phalanx_testkit::Sandbox;

#[test]
fn a_flag_that_cannot_apply_is_refused_before_a_seat_is_taken_or_a_file_is_touched() {
    let sandbox = Sandbox::new();
    let hosted = Hosted::open(&sandbox, "march --ticks 1 --once");
    let invite = hosted.said("invite");
    let link = hosted.said("link");
    let refuse = |address: &str, flags: &str, cause: &str| {
        let exit = sandbox.run(&format!("join {address} --hashes never {flags}"));
        exit.assert_refused(cause);
        assert!(!exit.log.contains(&invite[invite.len() - 30..]));
    };
    for (mode, flags) in [
        ("replica", "--viewport 0,0,9,9"),
        ("thin", "--corrupt 3"),
        ("thin", "--threads 2"),
        ("thin", "--kernel portable"),
        ("thin", "--set sleep=false"),
        ("thin", "--picture never"),
        ("thin", "--dump-all --dump never"),
        ("watch", "--corrupt 3"),
        ("watch", "--viewport 0,0,9,9"),
        ("watch", "--bot idle"),
        ("watch", "--team 1"),
        ("watch", "--no-ready"),
        ("watch", "--dump never"),
        ("watch", "--events never"),
    ] {
        let cause = format!("{} does not apply", flags.split(' ').next().unwrap());
        refuse(invite, &format!("--mode {mode} {flags}"), &cause);
    }
    for area in ["1,2,3", "0,0,0,5", "0.5,0,4,4", "0,0,4,2147483647"] {
        refuse(
            invite,
            &format!("--mode thin --viewport {area}"),
            "X,Y,WIDTH,HEIGHT",
        );
    }
    refuse(invite, "--mode thin --bot genius", "idle, wander, rush");
    sandbox.write("empty.pem", "nothing");
    let secure = link.replace("http:", "https:");
    refuse(link, "--ca-file empty.pem", "only to an https link");
    refuse(&secure, "--ca-file empty.pem", "no PEM certificate");
    refuse(&secure, "--ca-file missing.pem", "missing.pem");
    refuse(link, "--no-segmentation-offload", "uses no UDP");
    refuse(&format!("{link}0"), "", "32 hex digits");

    assert!(!sandbox.path("never").exists());
    let summary = sandbox
        .run(&format!("join {invite} --mode thin"))
        .summary(0);
    assert_eq!(summary["player"], 0);
}
