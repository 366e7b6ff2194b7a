//! `phalanx bench link`, whose clients join over a simulated link.

use phalanx_testkit::Sandbox;

#[test]
fn the_benchmark_of_a_link_measures_turns_traffic_and_a_late_join() {
    let exit = Sandbox::new().run("bench link --units 50,500 --ticks 30 --round-trip 40");
    assert_eq!(exit.summary(0)["loss_percent"], 10);
    let measured = exit.events("measured");
    assert_eq!(measured.len(), 2);
    for stats in measured {
        let number = |name| stats[name].as_f64().unwrap();
        assert!(
            number("turns") == 30.0 && number("turn_ms_p50") >= 19.0,
            "{stats}"
        );
        assert!(number("wire_bytes_per_second") > number("payload_bytes_per_second"));
        assert!(number("welcome_seconds") > 0.0);
    }
}
